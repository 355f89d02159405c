// The queue of jobs, the driver's waits, and the wires as calls.
#include <algorithm>

#include "models/accelerator_platform.h"

namespace tcgen05::tb {
namespace {

class AcceleratorQueue : public Simulation {
protected:
    using Damage = void (*)(tcgen05_dev_job&);

    std::uint64_t place(Damage change = [](tcgen05_dev_job&) {}) {
        const std::uint64_t address = memory_.place(operands_.request());
        change(memory_.job(address));
        return address;
    }
    std::uint64_t place_bad() {
        return place([](tcgen05_dev_job& job) { job.kind = 99; });
    }

    int wait_for(std::uint64_t job, std::uint32_t number) {
        return tcgen05_dev_wait(platform_.cpu(), &memory_.job(job), number);
    }
    /// Tells the device nothing, unlike the driver's waits.
    void until_idle() const {
        while (platform_.device.busy()) sc_core::wait(platform_.device.idle_event());
    }
    /// The code in the job's completion, or -1 without one.
    int code_of(std::uint64_t job) {
        const std::uint32_t status = memory_.job(job).completion.status;
        return (status & TCGEN05_DEV_DONE) != 0 ? static_cast<int>(status & 0xff) : -1;
    }
    /// Submits the job, and gives its code once the device is idle.
    int outcome_of(std::uint64_t job) {
        platform_.submit(job);
        until_idle();
        return code_of(job);
    }
    /// Makes a descriptor unreadable.
    void hide(std::uint64_t job) {
        memory_.accepts = [job](const auto& burst) { return burst.get_address() != job; };
    }
    bool halted() { return platform_.read(TCGEN05_DEV_REG_HALTED) == 1; }
    static std::size_t fault_reports() { return take_reports(models::report_job_fault).size(); }

    Platform<> platform_{"platform"};
    Memory<32>& memory_ = platform_.memory;
    tb::Operands operands_ = operands_for("bf16", 16, 16, 32);
};

TEST_F(AcceleratorQueue, EachOfFourBadJobsGetsItsOwnCode) {
    const std::vector<std::pair<int, Damage>> cases{
        {TCGEN05_DEV_ERROR_OPERATION, [](tcgen05_dev_job& job) { job.kind = 99; }},
        {TCGEN05_DEV_ERROR_VERSION, [](tcgen05_dev_job& job) { job.version = 3; }},
        {TCGEN05_DEV_ERROR_SHAPE, [](tcgen05_dev_job& job) { job.m = 0; }},
        {TCGEN05_DEV_ERROR_OVERLAP, [](tcgen05_dev_job& job) { job.d.address = job.a.address; }}};
    simulate([&] {
        std::vector<std::uint64_t> jobs;
        for (const auto& each : cases) {
            jobs.push_back(place(each.second));
            memory_.job(jobs.back()).flags |= TCGEN05_DEV_FLAG_INDEPENDENT;
            platform_.submit(jobs.back());
        }
        until_idle();
        for (std::uint32_t i = 0; i < cases.size(); ++i) {
            EXPECT_EQ(wait_for(jobs[i], i + 1), cases[i].first);
            EXPECT_EQ(memory_.job(jobs[i]).completion.job, i + 1);
            EXPECT_EQ(halted(), i + 1 < cases.size()) << "a later job has failed too";
        }
        platform_.expect_next_job_works();
    });
    EXPECT_EQ(fault_reports(), 4U);
}

TEST_F(AcceleratorQueue, NoJobRunsOnTheOutputOfOneThatFailed) {
    simulate([&] {
        const std::uint64_t bad = place([](tcgen05_dev_job& job) { job.b.address = 0x4000; });
        const std::uint64_t before = place();
        const std::uint64_t after = place();
        bool touched = false;
        memory_.accepts = [&](const auto& burst) {
            const auto in_descriptor = [&](std::uint64_t job) {
                return burst.get_address() - job < sizeof(tcgen05_dev_job);
            };
            touched |=
                burst.get_address() >= before && !in_descriptor(before) && !in_descriptor(after);
            return true;
        };
        platform_.submit(bad);
        EXPECT_EQ(outcome_of(before), TCGEN05_DEV_ERROR_CANCELLED);
        EXPECT_EQ(outcome_of(after), TCGEN05_DEV_ERROR_CANCELLED);
        EXPECT_FALSE(touched);
        memory_.accepts = {};
        EXPECT_EQ(platform_.read(TCGEN05_DEV_REG_FAULT_STATUS), TCGEN05_DEV_ERROR_READ);
        EXPECT_EQ(platform_.read(TCGEN05_DEV_REG_FAULT_JOB), 1U);

        EXPECT_EQ(outcome_of(place([](auto& job) { job.flags |= TCGEN05_DEV_FLAG_INDEPENDENT; })),
                  TCGEN05_DEV_OK);
        EXPECT_EQ(outcome_of(place([](auto& job) { job.version = 1; })), TCGEN05_DEV_OK);
        // Neither a job before the failure nor one that has not ended can have shown it.
        for (const std::uint32_t number : {0U, 6U}) platform_.write(TCGEN05_DEV_REG_HALTED, number);
        EXPECT_TRUE(halted());
        EXPECT_EQ(wait_for(after, 3), TCGEN05_DEV_ERROR_CANCELLED);
        platform_.expect_next_job_works();
    });
    EXPECT_EQ(fault_reports(), 3U);
}

TEST_F(AcceleratorQueue, JobsQueuedBeforeTheErrorIsSeenAreCancelledAndDoNotHaltAnew) {
    memory_.read_latency = nanoseconds(1000);
    simulate([&] {
        const std::uint64_t bad = place_bad();
        const std::uint64_t first = place();
        const std::uint64_t second = place();
        for (const std::uint64_t job : {bad, first, second}) platform_.submit(job);
        EXPECT_EQ(wait_for(bad, 1), TCGEN05_DEV_ERROR_OPERATION);
        EXPECT_EQ(platform_.read(TCGEN05_DEV_REG_COMPLETED), 1U);
        EXPECT_EQ(outcome_of(place()), TCGEN05_DEV_OK);
        EXPECT_EQ(code_of(first), TCGEN05_DEV_ERROR_CANCELLED);
        EXPECT_EQ(code_of(second), TCGEN05_DEV_ERROR_CANCELLED);
        EXPECT_FALSE(halted());
    });
    EXPECT_EQ(fault_reports(), 3U);
}

TEST_F(AcceleratorQueue, VersionOneJobsNeitherGetNewCompletionsNorAreCancelled) {
    const Damage old = [](tcgen05_dev_job& job) { job.version = 1; };
    simulate([&] {
        const std::uint64_t bad = place(old);
        memory_.job(bad).kind = 99;
        const std::vector<std::uint8_t> before = memory_.bytes;
        EXPECT_EQ(outcome_of(bad), -1);
        EXPECT_TRUE(memory_.bytes == before);
        const std::uint64_t good = place(old);
        EXPECT_EQ(outcome_of(good), TCGEN05_DEV_OK);
        EXPECT_EQ(platform_.words_of_d(good), expected_words(operands_.request()));
        EXPECT_EQ(wait_for(bad, 1), TCGEN05_DEV_ERROR_OPERATION);

        const std::uint64_t queued = place(old);
        platform_.submit(good);
        platform_.submit(queued);
        tcgen05_dev_stop(platform_.cpu(), TCGEN05_DEV_CONTROL_ABORT);
        EXPECT_EQ(code_of(queued), -1);
        EXPECT_EQ(wait_for(queued, 4), TCGEN05_DEV_ERROR_ABORTED);
    });
    EXPECT_EQ(fault_reports(), 1U);
}

TEST_F(AcceleratorQueue, AfterAResetAWaitNeverGivesAnotherJobsError) {
    simulate([&] {
        const std::uint64_t dropped = place();
        const std::uint32_t number = platform_.submit(dropped);
        tcgen05_dev_stop(platform_.cpu(), TCGEN05_DEV_CONTROL_RESET);
        const std::uint64_t unreadable = place();
        hide(unreadable);
        EXPECT_EQ(platform_.submit(unreadable), number);
        EXPECT_EQ(wait_for(dropped, number), TCGEN05_DEV_ERROR_UNKNOWN);
        EXPECT_TRUE(halted());
        EXPECT_EQ(wait_for(unreadable, number), TCGEN05_DEV_ERROR_FETCH);
        EXPECT_FALSE(halted());
    });
    EXPECT_EQ(fault_reports(), 1U);
}

TEST_F(AcceleratorQueue, AnErrorFromBeforeAResetLeavesALaterHaltInPlace) {
    simulate([&] {
        for (const bool own_tags : {false, true}) {
            std::uint32_t tag = 0;
            const auto fail_and_cancel = [&] {
                tcgen05_dev_stop(platform_.cpu(), TCGEN05_DEV_CONTROL_RESET);
                const std::pair jobs{place_bad(), place()};
                for (const std::uint64_t job : {jobs.first, jobs.second}) {
                    if (own_tags) memory_.job(job).tag = ++tag;
                    outcome_of(job);
                }
                return jobs;
            };
            const auto [old_bad, old_cancelled] = fail_and_cancel();
            const std::uint64_t cancelled = fail_and_cancel().second;
            EXPECT_EQ(wait_for(old_bad, 1), TCGEN05_DEV_ERROR_OPERATION);
            EXPECT_EQ(wait_for(old_cancelled, 2), TCGEN05_DEV_ERROR_CANCELLED);
            EXPECT_TRUE(halted()) << own_tags;
            EXPECT_EQ(wait_for(cancelled, 2), TCGEN05_DEV_ERROR_CANCELLED);
            EXPECT_FALSE(halted()) << own_tags;
        }
    });
    EXPECT_EQ(fault_reports(), 8U);
}

TEST_F(AcceleratorQueue, AnUnreadableJobWithItsOwnTagGetsItsFault) {
    simulate([&] {
        const std::uint64_t dropped = place([](auto& job) { job.tag = 7; });
        const std::uint64_t unreadable = place([](auto& job) { job.tag = 8; });
        const std::uint32_t number = platform_.submit(dropped);
        tcgen05_dev_stop(platform_.cpu(), TCGEN05_DEV_CONTROL_RESET);
        hide(unreadable);
        EXPECT_EQ(platform_.submit(unreadable), number);
        EXPECT_EQ(wait_for(dropped, number), TCGEN05_DEV_ERROR_UNKNOWN);
        EXPECT_EQ(wait_for(unreadable, number), TCGEN05_DEV_ERROR_FETCH);
        EXPECT_FALSE(halted());
    });
    EXPECT_EQ(fault_reports(), 1U);
}

TEST_F(AcceleratorQueue, ATagIsTheJobsOwnOrANewOneEachTime) {
    simulate([&] {
        const auto tag_after = [&](std::uint64_t job) {
            outcome_of(job);
            return platform_.read(TCGEN05_DEV_REG_COMPLETED_TAG);
        };
        const std::uint64_t job = place();
        EXPECT_EQ(tag_after(job), 0x8000'0000U);
        platform_.device.reset_now();
        EXPECT_EQ(tag_after(job), 0x8000'0001U);
        EXPECT_EQ(memory_.job(job).tag, 0x8000'0001U);
        EXPECT_EQ(tag_after(place([](auto& old) { old.version = 1; })), 0x8000'0002U);
        memory_.job(job).tag = 77;
        memory_.job(job).kind = 99;
        EXPECT_EQ(tag_after(job), 77U);
        EXPECT_EQ(platform_.read(TCGEN05_DEV_REG_FAULT_TAG), 77U);
    });
    EXPECT_EQ(fault_reports(), 1U);
}

TEST_F(AcceleratorQueue, AJobCanDoWithoutAnInterruptUnlessItFails) {
    simulate([&] {
        const auto pending_after = [&](std::uint64_t job) {
            memory_.job(job).flags |= TCGEN05_DEV_FLAG_NO_IRQ;
            outcome_of(job);
            return tcgen05_dev_acknowledge_irq(platform_.cpu());
        };
        EXPECT_EQ(pending_after(place()), 0U);
        EXPECT_EQ(pending_after(place_bad()), TCGEN05_DEV_IRQ_DONE | TCGEN05_DEV_IRQ_FAULT);
        EXPECT_EQ(pending_after(place()), TCGEN05_DEV_IRQ_DONE) << "it is cancelled";
    });
    EXPECT_EQ(fault_reports(), 2U);
}

TEST_F(AcceleratorQueue, TheWaitsAndTheStopTimeOutAndCanBeRepeated) {
    simulate([&] {
        sc_core::sc_event release;
        bool holds = true;
        memory_.accepts = [&](const auto& /*burst*/) {
            if (std::exchange(holds, false)) sc_core::wait(release);
            return true;
        };
        const std::uint64_t job = place();
        const std::uint32_t number = platform_.submit(job);
        const auto wait_polls = [&](std::uint32_t polls) {
            return tcgen05_dev_wait_timeout(platform_.cpu(), &memory_.job(job), number, polls);
        };
        const auto stop_polls = [&](std::uint32_t polls) {
            return tcgen05_dev_stop_timeout(platform_.cpu(), TCGEN05_DEV_CONTROL_ABORT, polls);
        };
        for (const std::uint32_t polls : {0U, 1U, 50U}) {
            const std::uint64_t start = sc_core::sc_time_stamp().value();
            EXPECT_EQ(wait_polls(polls), TCGEN05_DEV_ERROR_TIMEOUT);
            // A poll is two reads of 10 ns.
            EXPECT_EQ(sc_core::sc_time_stamp().value() - start,
                      nanoseconds(20).value() * std::max(polls, 1U));
            EXPECT_EQ(stop_polls(polls), TCGEN05_DEV_ERROR_TIMEOUT);
        }
        release.notify();
        EXPECT_EQ(stop_polls(1000), TCGEN05_DEV_OK);
        EXPECT_FALSE(halted());
        EXPECT_EQ(wait_polls(1), TCGEN05_DEV_ERROR_ABORTED);
        platform_.expect_next_job_works();
    });
}

TEST_F(AcceleratorQueue, TheRegistersShowTheSettings) {
    models::AcceleratorConfig config = with_tile_bytes(8192);
    config.cores = 3;
    config.timing_only = true;
    Platform<> timed("timed", config);
    config.timing_only = false;
    config.datapath.emplace().fraction_bits = 20;
    Platform<> own("own", config);
    simulate([&] {
        const std::uint32_t usual = platform_.read(TCGEN05_DEV_REG_FEATURES);
        EXPECT_EQ(timed.read(TCGEN05_DEV_REG_FEATURES) - usual, TCGEN05_DEV_FEATURE_TIMING_ONLY);
        EXPECT_EQ(own.read(TCGEN05_DEV_REG_FEATURES) - usual, TCGEN05_DEV_FEATURE_OWN_DATAPATH);
        EXPECT_EQ(timed.read(TCGEN05_DEV_REG_CORES), 3U);
        EXPECT_EQ(timed.read(TCGEN05_DEV_REG_TILE_BYTES), 8192U);
    });
}

TEST_F(AcceleratorQueue, ADecoupledCpuSeesOneInterruptForEachJobThroughTheCallback) {
    bool level = false;
    int changes = 0;
    platform_.device.on_irq([&](bool high) {
        level = high;
        ++changes;
    });
    simulate([&] {
        tcgen05_dev_enable_irq(platform_.cpu(), TCGEN05_DEV_IRQ_DONE);
        const std::uint64_t job = place();
        for (int count = 0; count < 100; ++count) {
            platform_.submit(job);
            while (!level) sc_core::wait(nanoseconds(10'000));
            EXPECT_EQ(code_of(job), TCGEN05_DEV_OK);
            // The handler acknowledges, and runs on in its quantum without yielding.
            std::uint32_t bit = TCGEN05_DEV_IRQ_DONE;
            tlm::tlm_generic_payload clear;
            Cpu::prepare(clear, tlm::TLM_WRITE_COMMAND, TCGEN05_DEV_REG_IRQ_PENDING, &bit, 4);
            sc_core::sc_time ahead;
            platform_.socket->b_transport(clear, ahead);
            EXPECT_FALSE(level);
            EXPECT_TRUE(platform_.irq.read()) << "a signal lags";
            sc_core::wait(ahead);
        }
    });
    EXPECT_EQ(changes, 200);
}

TEST_F(AcceleratorQueue, TheResetMethodActsInsideTheCall) {
    std::vector<bool> levels;
    platform_.device.on_irq([&](bool high) { levels.push_back(high); });
    platform_.device.reset_now();  // Frameworks also reset before the simulation starts.
    simulate([&] {
        platform_.expect_next_job_works();
        const std::uint64_t job = place();
        platform_.submit(job);
        platform_.device.reset_now();
        EXPECT_EQ(levels, (std::vector{true, false}));
        until_idle();
        EXPECT_EQ(code_of(job), -1);
        EXPECT_EQ(platform_.read(TCGEN05_DEV_REG_SUBMITTED), 0U);
        EXPECT_FALSE(platform_.irq.read());
        platform_.expect_next_job_works();
    });
}

TEST_F(AcceleratorQueue, TheIdleEventComesOnceWhenTheLastJobHasEnded) {
    std::vector<sc_core::sc_time> times;
    sc_core::sc_spawn([&] {
        for (;;) {
            sc_core::wait(platform_.device.idle_event());
            times.push_back(sc_core::sc_time_stamp());
        }
    });
    simulate([&] {
        tcgen05_dev_enable_irq(platform_.cpu(), TCGEN05_DEV_IRQ_DONE);
        platform_.submit(place([](auto& job) { job.flags |= TCGEN05_DEV_FLAG_NO_IRQ; }));
        platform_.submit(place());
        sc_core::wait(platform_.irq.posedge_event());
        const std::vector expected{sc_core::sc_time_stamp()};
        tcgen05_dev_acknowledge_irq(platform_.cpu());
        EXPECT_EQ(times, expected);
    });
}

TEST_F(AcceleratorQueue, AWriteDuringResetDrawsAWarning) {
    simulate([&] {
        platform_.reset.write(true);
        sc_core::wait(nanoseconds(1));
        tcgen05_dev_enable_irq(platform_.cpu(), TCGEN05_DEV_IRQ_DONE);
        EXPECT_EQ(platform_.read(TCGEN05_DEV_REG_IRQ_ENABLE), 0U);
    });
    EXPECT_EQ(take_reports(models::report_register_access),
              std::vector<std::string>{
                  "platform.device: ignored a write to IRQ_ENABLE: the reset input is high"});
}

}  // namespace
}  // namespace tcgen05::tb
