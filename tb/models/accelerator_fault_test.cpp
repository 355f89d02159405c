// The registers, and all that a guest or a bus can do wrong.
#include <array>
#include <deque>

#include "models/accelerator_platform.h"

namespace tcgen05::tb {
namespace {

using Payload = tlm::tlm_generic_payload;

constexpr std::uint32_t done = TCGEN05_DEV_DONE;
constexpr std::uint32_t partial = TCGEN05_DEV_PARTIAL;

class AcceleratorFaults : public Simulation {
protected:
    void expect_fault(std::uint32_t status, std::uint32_t number, std::uint64_t address) {
        EXPECT_EQ(platform_.read(TCGEN05_DEV_REG_FAULT_STATUS), status);
        EXPECT_EQ(platform_.read(TCGEN05_DEV_REG_FAULT_JOB), number);
        EXPECT_EQ(tcgen05_dev_read64(platform_.cpu(), TCGEN05_DEV_REG_FAULT_ADDRESS_LOW), address);
        EXPECT_NE(platform_.read(TCGEN05_DEV_REG_IRQ_PENDING) & TCGEN05_DEV_IRQ_FAULT, 0U);
    }

    static void expect_report(const std::string& message) {
        EXPECT_EQ(take_reports(models::report_job_fault),
                  std::vector{"platform.device: " + message});
    }

    /// Every register, by debug transport, but for NEXT_TAG, which outlasts a reset.
    std::array<std::uint32_t, 29> registers() {
        std::array<std::uint32_t, 29> words{};
        Payload payload;
        Cpu::prepare(payload, tlm::TLM_READ_COMMAND, 0, words.data(), sizeof words);
        EXPECT_EQ(platform_.socket->transport_dbg(payload), sizeof words);
        words[TCGEN05_DEV_REG_NEXT_TAG / 4] = 0;
        return words;
    }

    /// A job of many tiles.
    std::uint64_t place_job() { return memory_.place(operands_.request()); }

    /// Holds the worker inside the memory's `b_transport`, at its first write, until `release_`.
    void stall_in_first_write() {
        bool stalled = false;
        memory_.accepts = [&, first = true](const Payload& payload) mutable {
            if (payload.is_write() && std::exchange(first, false)) {
                stalled = true;
                sc_core::wait(release_);
            }
            return true;
        };
        while (!stalled) sc_core::wait(nanoseconds(100));
    }

    Platform<> platform_{"platform"};
    Memory<32>& memory_ = platform_.memory;
    tb::Operands operands_ = operands_for("f16.sp", 40, 40, 256);
    sc_core::sc_event release_;
};

TEST_F(AcceleratorFaults, ABadConfigurationNamesTheInstanceAndTheSetting) {
    models::AcceleratorConfig config;
    config.dma.boundary_bytes = 48;
    EXPECT_EQ(verdict_of([&] { const models::Accelerator<> device("bad", config); }).reason,
              "bad: accelerator.dma.boundary_bytes is 48, but must be a power of two, or 0");
}

TEST_F(AcceleratorFaults, AMemoryThatTakesShorterBurstsIsToldTheSetting) {
    memory_.line_bytes = 4;
    simulate([&] { EXPECT_EQ(platform_.run(place_job()), TCGEN05_DEV_ERROR_FETCH); });
    expect_report(
        "job 1 at 0x1200000008: a bus error on a read of 0x1200000008: 56 bytes got "
        "TLM_BURST_ERROR_RESPONSE; see dma.max_burst_bytes and dma.boundary_bytes");
}

TEST_F(AcceleratorFaults, AMemoryThatAssignsTheDelayDrawsOneWarning) {
    memory_.assigns_delay = true;
    platform_.dma_monitor.tolerate(rule::time_reversed);
    simulate([&] {
        platform_.expect_next_job_works();
        platform_.expect_next_job_works();
    });
    const std::vector<std::string> reports = take_reports(models::report_protocol);
    ASSERT_EQ(reports.size(), 1U);
    EXPECT_NE(reports[0].find("must add its latency"), std::string::npos);
}

TEST_F(AcceleratorFaults, AMemoryThatAssignsTheDelayGivesLaterJobsTheRightTime) {
    Platform<> assigning("assigning");
    assigning.memory.assigns_delay = true;
    assigning.dma_monitor.tolerate(rule::time_reversed);
    const auto second_job = [&](Platform<>& platform) {
        platform.expect_exact(operands_.request());
        return platform.memory.job(platform.expect_exact(operands_.request())).completion.cycles;
    };
    simulate([&] { EXPECT_EQ(second_job(assigning), second_job(platform_)); });
    EXPECT_EQ(take_reports(models::report_protocol).size(), 1U);
}

TEST_F(AcceleratorFaults, AFalseDmiGrantEndsDmiAndDrawsOneWarning) {
    using Damage = void (*)(tlm::tlm_dmi&);
    const std::vector<Damage> cases{
        [](tlm::tlm_dmi& dmi) { dmi.set_start_address(dmi.get_start_address() - 256); },
        [](tlm::tlm_dmi& dmi) { dmi.set_end_address(dmi.get_start_address()); },
        [](tlm::tlm_dmi& dmi) { dmi.set_dmi_ptr(nullptr); }};
    std::deque<Platform<>> platforms;
    for (const Damage damage : cases) {
        Platform<>& platform = platforms.emplace_back(sc_core::sc_gen_unique_name("top"));
        platform.memory.dmi_bytes = platform.memory.bytes.size();
        platform.memory.on_grant = damage;
        platform.dma_monitor.tolerate(rule::dmi_range);
        platform.dma_monitor.tolerate(rule::dmi_grant);
    }
    simulate([&] {
        for (Platform<>& platform : platforms) {
            platform.expect_next_job_works();
            platform.expect_next_job_works();
            EXPECT_EQ(platform.memory.grants, 1U);
        }
    });
    const std::vector<std::string> reports = take_reports(models::report_protocol);
    ASSERT_EQ(reports.size(), cases.size());
    EXPECT_NE(reports[0].find("must translate its range"), std::string::npos);
}

TEST_F(AcceleratorFaults, ARefusedRegisterAccessChangesNothing) {
    std::array<unsigned char, 4> enables{0xff, 0xff, 0, 0xff};
    struct Case {
        std::uint64_t offset;
        unsigned length;
        tlm::tlm_response_status status;
        std::function<void(Payload&)> change{};
    };
    const std::vector<Case> cases{
        {TCGEN05_DEV_REG_ID, 4, tlm::TLM_COMMAND_ERROR_RESPONSE},
        {TCGEN05_DEV_REG_MACS_LOW, 8, tlm::TLM_COMMAND_ERROR_RESPONSE},
        {TCGEN05_DEV_REG_CONTROL, 8, tlm::TLM_COMMAND_ERROR_RESPONSE},
        {0x74, 4, tlm::TLM_ADDRESS_ERROR_RESPONSE},
        {0x1'0000'0018, 4, tlm::TLM_ADDRESS_ERROR_RESPONSE},
        {TCGEN05_DEV_REG_IRQ_ENABLE + 1, 4, tlm::TLM_ADDRESS_ERROR_RESPONSE},
        {TCGEN05_DEV_REG_IRQ_PENDING, 8, tlm::TLM_ADDRESS_ERROR_RESPONSE},
        {TCGEN05_DEV_REG_IRQ_ENABLE, 1, tlm::TLM_BURST_ERROR_RESPONSE},
        {TCGEN05_DEV_REG_DOORBELL_LOW, 16, tlm::TLM_BURST_ERROR_RESPONSE},
        {TCGEN05_DEV_REG_DOORBELL_LOW, 8, tlm::TLM_BURST_ERROR_RESPONSE,
         [](Payload& payload) { payload.set_streaming_width(4); }},
        {TCGEN05_DEV_REG_IRQ_ENABLE, 4, tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE, [&](Payload& payload) {
             payload.set_byte_enable_ptr(enables.data());
             payload.set_byte_enable_length(4);
         }}};
    simulate([&] {
        platform_.expect_next_job_works();
        const auto before = registers();
        for (const Case& each : cases) {
            std::array<std::uint32_t, 4> ones{~0U, ~0U, ~0U, ~0U};
            EXPECT_EQ(platform_.access(tlm::TLM_WRITE_COMMAND, each.offset, ones.data(),
                                       each.length, each.change),
                      each.status)
                << each.offset;
            EXPECT_EQ(registers(), before) << each.offset;
            EXPECT_EQ(take_reports(models::report_register_access).size(), 1U);
        }
        platform_.expect_next_job_works();
    });
}

TEST_F(AcceleratorFaults, WholeEnabledRegistersAndWideStreamsArePlainAccesses) {
    platform_.register_monitor.tolerate(rule::no_streaming_width);
    simulate([&] {
        EXPECT_TRUE(tcgen05_dev_probe(platform_.cpu()));
        const auto read = [&](unsigned width, std::vector<unsigned char> enables) {
            std::uint64_t both = ~std::uint64_t{0};
            EXPECT_EQ(platform_.access(tlm::TLM_READ_COMMAND, TCGEN05_DEV_REG_ID, &both, 8,
                                       [&](Payload& payload) {
                                           payload.set_streaming_width(width);
                                           payload.set_byte_enable_ptr(enables.data());
                                           payload.set_byte_enable_length(
                                               static_cast<unsigned>(enables.size()));
                                       }),
                      tlm::TLM_OK_RESPONSE);
            return both;
        };
        EXPECT_EQ(read(0, {}), 0x2'3530'4354U);
        EXPECT_EQ(read(64, {0xff}), 0x2'3530'4354U);
        EXPECT_EQ(read(8, {0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff}), 0x2'ffff'ffffU);
    });
}

TEST_F(AcceleratorFaults, NonBlockingCallsCompleteEarlyAndDebugCallsChangeNothing) {
    struct Manager : tlm::tlm_mm_interface {
        void free(Payload* /*payload*/) override {}
    } manager;
    simulate([&] {
        std::uint64_t job = place_job();
        Payload payload(&manager);
        payload.acquire();
        Cpu::prepare(payload, tlm::TLM_WRITE_COMMAND, TCGEN05_DEV_REG_DOORBELL_LOW, &job, 8);
        const auto before = registers();
        EXPECT_EQ(platform_.socket->transport_dbg(payload), 0U);
        tlm::tlm_dmi dmi;
        EXPECT_FALSE(platform_.socket->get_direct_mem_ptr(payload, dmi));
        EXPECT_EQ(registers(), before);

        tlm::tlm_phase phase = tlm::BEGIN_REQ;
        sc_core::sc_time delay;
        EXPECT_EQ(platform_.socket->nb_transport_fw(payload, phase, delay), tlm::TLM_COMPLETED);
        EXPECT_EQ(tcgen05_dev_wait(platform_.cpu(), &memory_.job(job), 1), TCGEN05_DEV_OK);

        Cpu::prepare(payload, tlm::TLM_READ_COMMAND, 0x71, &job, 8);
        EXPECT_EQ(platform_.socket->transport_dbg(payload), 3U);
    });
}

TEST_F(AcceleratorFaults, TheInterruptIsALevelThatFollowsEnableAndClear) {
    simulate([&] {
        const std::uint64_t job = place_job();
        tcgen05_dev_wait(platform_.cpu(), &memory_.job(job), platform_.submit(job));
        for (const std::uint32_t mask : {0U, 1U, 2U, 3U}) {
            tcgen05_dev_enable_irq(platform_.cpu(), mask);
            sc_core::wait(nanoseconds(1000));
            EXPECT_EQ(platform_.irq.read(), (mask & TCGEN05_DEV_IRQ_DONE) != 0);
        }
        platform_.write(TCGEN05_DEV_REG_IRQ_PENDING, TCGEN05_DEV_IRQ_FAULT);
        EXPECT_TRUE(platform_.irq.read());
        EXPECT_EQ(tcgen05_dev_acknowledge_irq(platform_.cpu()), TCGEN05_DEV_IRQ_DONE);
        EXPECT_FALSE(platform_.irq.read());
    });
}

TEST_F(AcceleratorFaults, AFaultInAVersionOneOrUnreadableDescriptorWritesNothing) {
    simulate([&] {
        const std::uint64_t job = place_job();
        memory_.job(job).version = 1;
        memory_.job(job).flags |= TCGEN05_DEV_FLAG_NO_IRQ;
        const std::vector<std::uint8_t> before = memory_.bytes;
        EXPECT_EQ(platform_.run(job), TCGEN05_DEV_ERROR_RESERVED);
        expect_fault(TCGEN05_DEV_ERROR_RESERVED, 1, job);
        expect_report(
            "job 1 at 0x1200000008: the reserved part of the flags is 0x4, but must be 0");

        std::uint32_t number = 1;
        for (const std::uint64_t address : {std::uint64_t{0x1000}, job + 4, ~std::uint64_t{7}}) {
            platform_.ring(address);
            sc_core::wait(nanoseconds(1000));
            expect_fault(TCGEN05_DEV_ERROR_FETCH, ++number, address);
        }
        EXPECT_EQ(take_reports(models::report_job_fault).size(), 3U);
        EXPECT_EQ(tcgen05_dev_wait(platform_.cpu(), &memory_.job(job), 1),
                  TCGEN05_DEV_ERROR_UNKNOWN);
        EXPECT_TRUE(memory_.bytes == before);
        platform_.write(TCGEN05_DEV_REG_HALTED, number);
        platform_.expect_next_job_works();
    });
}

TEST_F(AcceleratorFaults, AnUnmappedOperandEndsTheJobBeforeDIsTouched) {
    simulate([&] {
        const std::uint64_t job = place_job();
        memory_.job(job).b.address = 0x4000;
        EXPECT_EQ(platform_.run(job), TCGEN05_DEV_ERROR_READ);
        expect_fault(TCGEN05_DEV_ERROR_READ, 1, 0x4000);
        expect_report(
            "job 1 at 0x1200000008: a bus error on a read of 0x4000: 32 bytes got "
            "TLM_ADDRESS_ERROR_RESPONSE");
        EXPECT_EQ(memory_.job(job).completion.status, done | TCGEN05_DEV_ERROR_READ);
        EXPECT_EQ(platform_.words_of_d(job), tb::words_of(operands_.d));
        platform_.expect_next_job_works();
    });
}

TEST_F(AcceleratorFaults, ABusErrorHalfwayLeavesDPartialAndSaysSo) {
    simulate([&] {
        const std::uint64_t job = place_job();
        const tcgen05_dev_job& descriptor = memory_.job(job);
        std::uint32_t number = 0;
        for (const auto& [address, code] :
             {std::pair(descriptor.a.address + 39 * 128 * 2, TCGEN05_DEV_ERROR_READ),
              std::pair(descriptor.d.address + 39 * 40 * 4, TCGEN05_DEV_ERROR_WRITE)}) {
            memory_.accepts = [bad = address](const Payload& payload) {
                return payload.get_address() != bad;
            };
            EXPECT_EQ(platform_.run(job), code);
            const std::uint32_t status = code | partial;
            expect_fault(status, ++number, address);
            EXPECT_EQ(descriptor.completion.status, done | status);
            EXPECT_EQ(descriptor.completion.fault_address, address);
            EXPECT_EQ(descriptor.completion.job, number);
            EXPECT_EQ(platform_.words_of_d(job).front(), dot(operands_.request()));
            EXPECT_EQ(platform_.words_of_d(job).back(), 0U);
        }

        const std::uint64_t completion = job + offsetof(tcgen05_dev_job, completion);
        memory_.accepts = [&](const Payload& payload) {
            return payload.get_address() != completion;
        };
        EXPECT_EQ(platform_.run(job), TCGEN05_DEV_ERROR_WRITE);
        EXPECT_EQ(descriptor.completion.status, 0U);
        EXPECT_EQ(take_reports(models::report_job_fault).size(), 3U);
        platform_.expect_next_job_works();
    });
}

TEST_F(AcceleratorFaults, ABadNibbleIsNamedInTheJobsTerms) {
    operands_.metadata.set(37, 6, operands_.metadata.get(37, 6) | 0xf000);
    simulate([&] {
        const std::uint64_t job = place_job();
        EXPECT_EQ(platform_.run(job), TCGEN05_DEV_ERROR_METADATA);
        expect_fault(TCGEN05_DEV_ERROR_METADATA | partial, 1,
                     memory_.job(job).metadata.address + (37 * 8 + 6) * 4);
        EXPECT_EQ(memory_.job(job).completion.fault_row, 37U);
        EXPECT_EQ(memory_.job(job).completion.fault_chunk, 6 * 8 + 3U);
        EXPECT_NE(take_reports(models::report_job_fault).at(0).find("row 37, chunk 51"),
                  std::string::npos);
        platform_.expect_next_job_works();
    });
}

TEST_F(AcceleratorFaults, AFullQueueDropsTheDoorbellAndTheRestRunInOrder) {
    simulate([&] {
        std::vector<std::uint64_t> jobs(platform_.read(TCGEN05_DEV_REG_JOB_QUEUE_DEPTH));
        for (std::uint64_t& job : jobs) platform_.submit(job = place_job());
        const std::uint64_t extra = place_job();
        std::uint32_t number = 0;
        EXPECT_EQ(tcgen05_dev_submit(platform_.cpu(), &memory_.job(extra), extra, &number),
                  TCGEN05_DEV_ERROR_QUEUE_FULL);
        platform_.ring(extra);
        expect_fault(TCGEN05_DEV_ERROR_QUEUE_FULL, 0, extra);
        EXPECT_EQ(take_reports(models::report_job_fault).size(), 1U);
        for (const std::uint64_t job : jobs) {
            EXPECT_EQ(memory_.job(job).completion.status, 0U);
            EXPECT_EQ(tcgen05_dev_wait(platform_.cpu(), &memory_.job(job), ++number), 0);
            EXPECT_EQ(platform_.words_of_d(job), expected_words(operands_.request()));
        }
        EXPECT_EQ(number, 8U);
        EXPECT_EQ(platform_.read(TCGEN05_DEV_REG_STATUS), 0U);
        EXPECT_EQ(platform_.run(extra), TCGEN05_DEV_OK);
    });
}

TEST_F(AcceleratorFaults, AbortEndsTheQueueWhileTheWorkerIsInsideACall) {
    simulate([&] {
        const std::uint64_t running = place_job();
        const std::uint64_t queued = place_job();
        const std::uint64_t later = place_job();
        memory_.job(later).flags |= TCGEN05_DEV_FLAG_INDEPENDENT;
        platform_.submit(running);
        platform_.submit(queued);
        stall_in_first_write();
        platform_.write(TCGEN05_DEV_REG_CONTROL, TCGEN05_DEV_CONTROL_ABORT);
        platform_.submit(later);
        EXPECT_EQ(platform_.read(TCGEN05_DEV_REG_COMPLETED), 0U);
        release_.notify();

        EXPECT_EQ(tcgen05_dev_wait(platform_.cpu(), &memory_.job(later), 3), TCGEN05_DEV_OK);
        EXPECT_EQ(memory_.job(running).completion.status,
                  done | partial | TCGEN05_DEV_ERROR_ABORTED);
        EXPECT_EQ(memory_.job(queued).completion.status, done | TCGEN05_DEV_ERROR_ABORTED);
        expect_fault(TCGEN05_DEV_ERROR_ABORTED, 2, queued);
        EXPECT_EQ(platform_.words_of_d(later), expected_words(operands_.request()));
    });
}

TEST_F(AcceleratorFaults, ResetDropsAllJobsWhileTheWorkerIsInsideACall) {
    simulate([&] {
        const auto at_power_on = registers();
        for (const bool by_wire : {true, false}) {
            platform_.expect_next_job_works();
            platform_.submit(place_job());
            platform_.submit(place_job());
            stall_in_first_write();
            EXPECT_TRUE(platform_.irq.read());
            if (by_wire) {
                platform_.reset.write(true);
                sc_core::wait(nanoseconds(1));
                platform_.ring(place_job());
                EXPECT_EQ(take_reports(models::report_register_access).size(), 2U);
                platform_.reset.write(false);
            } else {
                platform_.write(TCGEN05_DEV_REG_CONTROL, TCGEN05_DEV_CONTROL_RESET);
            }
            EXPECT_FALSE(platform_.irq.read());
            EXPECT_EQ(platform_.read(TCGEN05_DEV_REG_STATUS), TCGEN05_DEV_STATUS_BUSY);

            const std::size_t bursts = memory_.bursts;
            release_.notify();
            sc_core::wait(nanoseconds(1'000'000));
            EXPECT_EQ(memory_.bursts, bursts);
            EXPECT_EQ(registers(), at_power_on);
        }

        // A job that is rung before the dropped one has stopped.
        platform_.submit(place_job());
        stall_in_first_write();
        platform_.write(TCGEN05_DEV_REG_CONTROL, TCGEN05_DEV_CONTROL_RESET);
        release_.notify(nanoseconds(1000));
        platform_.expect_next_job_works();
        EXPECT_EQ(platform_.read(TCGEN05_DEV_REG_COMPLETED), 1U);
    });
}

TEST_F(AcceleratorFaults, AGiantJobYieldsAndCanBeAborted) {
    memory_.dmi_bytes = memory_.bytes.size();
    simulate([&] {
        // 2^48 products of one broadcast element, so deep that no part of D is stored for long.
        const std::uint64_t address = memory_.allocate(sizeof(tcgen05_dev_job), 0);
        tcgen05_dev_job& job = memory_.job(address);
        tcgen05_dev_init_job(&job, 1 << 14, 1 << 14, 1 << 20);
        job.a_type = job.b_type = TCGEN05_DEV_TF32;
        tcgen05_dev_set_operand(&job.a, Guest::base + 512, 32, 0, 0);
        tcgen05_dev_set_operand(&job.b, Guest::base + 512, 32, 0, 0);
        tcgen05_dev_set_operand(&job.d, Guest::base + 1024, 32, 1 << 14, 1);
        platform_.submit(address);
        sc_core::wait(nanoseconds(20'000));
        tcgen05_dev_stop(platform_.cpu(), TCGEN05_DEV_CONTROL_ABORT);
        EXPECT_EQ(job.completion.status, done | TCGEN05_DEV_ERROR_ABORTED);
        EXPECT_GT(platform_.read(TCGEN05_DEV_REG_MACS_LOW), 0U);
        platform_.expect_next_job_works();
    });
}

}  // namespace
}  // namespace tcgen05::tb
