// Random queues of jobs, some of them broken, aborted or reset. Each burst must be one that the
// running job has named.
#include <algorithm>
#include <array>
#include <optional>
#include <random>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "models/accelerator_platform.h"
#include "support/named_bytes.h"
#include "support/random_job.h"

namespace tcgen05::tb {
namespace {

struct SoakJob {
    RandomJob job;
    tcgen05_dev_error expected = TCGEN05_DEV_OK;
    std::uint32_t number = 0;
};

/// A guest that gives its device one round of jobs after another.
class SoakGuest {
public:
    SoakGuest(const char* name, std::size_t cores)
        : platform_(name, config_with(cores)), random_(static_cast<unsigned>(cores)) {
        memory_.bytes.resize(std::size_t{1} << 19);
        memory_.accepts = [this](const tlm::tlm_generic_payload& burst) { return watch(burst); };
    }

    /// Returns the count of its jobs.
    std::size_t run_round() {
        memory_.used = 0;
        memory_.dmi_bytes = one_in(2) ? 4096 : 0;
        memory_.waits = one_in(8);
        memory_.socket->invalidate_direct_mem_ptr(0, ~std::uint64_t{0});
        if (one_in(4)) {
            run_scrambled();
        } else {
            run_queue();
        }
        expect_only_named_changes();
        EXPECT_EQ(platform_.read(TCGEN05_DEV_REG_STATUS), 0U);
        EXPECT_EQ(platform_.read(TCGEN05_DEV_REG_HALTED), 0U);
        return std::exchange(jobs_, {}).size();
    }

    /// How many intact or damaged jobs have ended with each code.
    std::array<std::size_t, 256> endings{};

private:
    static models::AcceleratorConfig config_with(std::size_t cores) {
        // Sparse fp4 with an MX output cannot be cut into less than about 5 KiB.
        models::AcceleratorConfig config = with_tile_bytes(6144);
        config.dma.outstanding = 16;  // Few, so that all their threads exist early on.
        config.cores = cores;
        return config;
    }

    bool one_in(unsigned count) { return random_() % count == 0; }

    /// Any result will do, and the job may have become endless.
    void run_scrambled() {
        jobs_.push_back({RandomJob(memory_, random_)});
        jobs_[0].job.scramble(random_);
        submit_all();
        sc_core::wait(nanoseconds(20'000));
        stop(TCGEN05_DEV_CONTROL_ABORT);
    }

    void run_queue() {
        bool halted = false;
        for (auto count = 1 + random_() % 4; count > 0; --count) {
            SoakJob& each = jobs_.emplace_back(SoakJob{RandomJob(memory_, random_)});
            if (one_in(10)) each.expected = each.job.damage(random_);
            const tcgen05_dev_job& job = each.job.descriptor();
            if (halted && job.version == 2 && (job.flags & TCGEN05_DEV_FLAG_INDEPENDENT) == 0) {
                each.expected = TCGEN05_DEV_ERROR_CANCELLED;
            }
            halted = halted || each.expected != TCGEN05_DEV_OK;
        }
        tcgen05_dev_acknowledge_irq(platform_.cpu());
        submit_all();
        if (one_in(6)) return interrupt_queue();

        sc_core::wait(nanoseconds(1'000'000), platform_.device.idle_event());
        ASSERT_EQ(platform_.read(TCGEN05_DEV_REG_COMPLETED), jobs_.back().number);
        bool interrupts = halted;
        for (const SoakJob& each : jobs_) {
            const tcgen05_dev_job& job = each.job.descriptor();
            const int code = tcgen05_dev_wait(platform_.cpu(), &job, each.number);
            // Version 1 has no completion after a failed check, and a later fault hides its code.
            if (job.version != 1 || code != TCGEN05_DEV_ERROR_UNKNOWN || !halted) {
                expect_ending(each, code);
            }
            interrupts = interrupts || (job.flags & TCGEN05_DEV_FLAG_NO_IRQ) == 0;
        }
        EXPECT_EQ(platform_.read(TCGEN05_DEV_REG_IRQ_PENDING) & TCGEN05_DEV_IRQ_DONE,
                  interrupts ? 1U : 0U);
        if (const tcgen05_dev_job& last = jobs_.back().job.descriptor(); last.version != 1) {
            EXPECT_EQ(platform_.read(TCGEN05_DEV_REG_COMPLETED_TAG), last.tag);
        }
    }

    /// Stops the queue at a random moment. The jobs that had ended by then keep their results.
    void interrupt_queue() {
        sc_core::wait(nanoseconds(random_() % 3000));
        const bool resets = one_in(2);
        if (resets && one_in(2)) {
            platform_.device.reset_now();
            while (platform_.read(TCGEN05_DEV_REG_STATUS) != 0) sc_core::wait(nanoseconds(10));
        } else {
            stop(resets ? TCGEN05_DEV_CONTROL_RESET : TCGEN05_DEV_CONTROL_ABORT);
        }
        const std::size_t bursts = memory_.bursts;
        sc_core::wait(nanoseconds(10'000));
        EXPECT_EQ(memory_.bursts, bursts);
        for (const SoakJob& each : jobs_) {
            const tcgen05_dev_job& job = each.job.descriptor();
            const std::uint32_t code = job.completion.status & TCGEN05_DEV_ERROR_MASK;
            if ((job.completion.status & TCGEN05_DEV_DONE) == 0) {
                EXPECT_TRUE(resets || job.version == 1);
            } else if (code == TCGEN05_DEV_ERROR_ABORTED && !resets) {
                EXPECT_TRUE((job.completion.status & TCGEN05_DEV_PARTIAL) != 0 ||
                            each.job.is_untouched());
                ++endings[code];
            } else {
                expect_ending(each, static_cast<int>(code));
            }
        }
    }

    void stop(std::uint32_t command) {
        EXPECT_EQ(tcgen05_dev_stop_timeout(platform_.cpu(), command, 10'000), TCGEN05_DEV_OK);
    }

    void submit_all() {
        named_.clear();
        running_.reset();
        for (const SoakJob& each : jobs_) {
            named_.emplace_back(memory_.bytes, Guest::base, each.job.address());
        }
        before_ = memory_.bytes;
        for (SoakJob& each : jobs_) each.number = platform_.submit(each.job.address());
    }

    void expect_ending(const SoakJob& each, int code) {
        EXPECT_EQ(code, each.expected) << "job " << each.number;
        const std::uint32_t status = each.job.descriptor().completion.status;
        if (code == TCGEN05_DEV_OK) {
            EXPECT_TRUE(each.job.has_results()) << "job " << each.number;
        } else if ((status & TCGEN05_DEV_PARTIAL) == 0) {
            EXPECT_TRUE(each.job.is_untouched()) << "job " << each.number;
        }
        ++endings.at(static_cast<std::size_t>(code));
    }

    /// A job runs from the fetch of its descriptor, which DMI can hide, to that of a later one.
    bool watch(const tlm::tlm_generic_payload& burst) {
        const auto allows = [&](const NamedBytes& named) {
            return named.allows(burst.is_write(), burst.get_address(), burst.get_data_length());
        };
        for (std::size_t i = running_.value_or(0); i < jobs_.size(); ++i) {
            if (burst.get_address() == jobs_[i].job.address()) running_ = i;
        }
        const bool is_named = running_ && (memory_.dmi_bytes == 0
                                               ? allows(named_[*running_])
                                               : std::any_of(named_.begin(), named_.end(), allows));
        EXPECT_TRUE(is_named) << burst.get_data_length() << " bytes at " << std::hex
                              << burst.get_address();
        return true;
    }

    /// This also covers the writes through DMI.
    void expect_only_named_changes() {
        for (const SoakJob& each : jobs_) {
            // The driver has written that.
            const std::size_t tag =
                each.job.address() - Guest::base + offsetof(tcgen05_dev_job, tag);
            std::memcpy(&before_[tag], &memory_.bytes[tag], sizeof(tcgen05_dev_job::tag));
        }
        EXPECT_EQ(first_unnamed_change(named_, before_, memory_.bytes, Guest::base), std::nullopt);
    }

    Platform<> platform_;
    Memory<32>& memory_ = platform_.memory;
    std::mt19937 random_;
    std::vector<SoakJob> jobs_;
    std::vector<NamedBytes> named_;
    std::optional<std::size_t> running_;
    std::vector<std::uint8_t> before_;
};

class AcceleratorSoak : public Simulation {
protected:
    void run_jobs(std::size_t count) {
        for (std::size_t ended = 0; ended < count && !HasFailure();) {
            ended += one_core_.run_round() + three_cores_.run_round();
            take_reports(models::report_job_fault);
            take_reports(models::report_unconfirmed_rule);  // A scrambled job can have a c_shift.
        }
    }

    void expect_every_ending() {
        for (const tcgen05_dev_error code :
             {TCGEN05_DEV_OK, TCGEN05_DEV_ERROR_VERSION, TCGEN05_DEV_ERROR_OPERATION,
              TCGEN05_DEV_ERROR_OVERLAP, TCGEN05_DEV_ERROR_READ, TCGEN05_DEV_ERROR_WRITE,
              TCGEN05_DEV_ERROR_ABORTED, TCGEN05_DEV_ERROR_CANCELLED, TCGEN05_DEV_ERROR_PAGE,
              TCGEN05_DEV_ERROR_EPILOGUE}) {
            const std::size_t count = one_core_.endings[code] + three_cores_.endings[code];
            RecordProperty("code_" + std::to_string(code), static_cast<int>(count));
            EXPECT_GT(count, 0U) << "code " << code;
        }
    }

    SoakGuest one_core_{"one_core", 1};
    SoakGuest three_cores_{"three_cores", 3};
};

TEST_F(AcceleratorSoak, RandomJobsEndAsTheyShouldAndKeepToTheirBytes) {
    simulate([&] { run_jobs(1500); });
    expect_every_ending();
}

#ifdef __GLIBC__
using SlowAcceleratorSoak = AcceleratorSoak;

TEST_F(SlowAcceleratorSoak, AHundredThousandJobsInFlatMemory) {
    const auto heap_bytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
    simulate([&] {
        run_jobs(10'000);
        const std::size_t warm = heap_bytes();
        run_jobs(90'000);
        RecordProperty("heap_growth", static_cast<int>(heap_bytes() - warm));
        // Less than a byte for each job.
        EXPECT_LT(heap_bytes(), warm + 65'536);
    });
    expect_every_ending();
}
#endif

}  // namespace
}  // namespace tcgen05::tb
