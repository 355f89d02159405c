// The accelerator on a realistic memory: bursts in flight, a guest's races, and page tables.
#include <deque>
#include <numeric>
#include <random>

#include "models/accelerator_platform.h"

namespace tcgen05::tb {
namespace {

using AcceleratorMemory = Simulation;

/// The same device on each kind of memory of 100 ns. The first adds to the delay, without DMI.
struct SlowMemories : std::deque<Platform<>> {
    explicit SlowMemories(const models::AcceleratorConfig& config, std::size_t bytes) {
        const auto add = [&](const char* name, std::size_t dmi_bytes) -> Memory<32>& {
            Memory<32>& memory = emplace_back(name, config).memory;
            memory.bytes.resize(bytes);
            memory.read_latency = memory.write_latency = nanoseconds(100);
            memory.dmi_bytes = dmi_bytes;
            memory.on_grant = [](tlm::tlm_dmi& dmi) {
                dmi.set_read_latency(sc_core::SC_ZERO_TIME);
                dmi.set_write_latency(sc_core::SC_ZERO_TIME);
            };
            return memory;
        };
        add("plain", 0);
        add("direct", bytes);
        add("paged", 4096);
        add("waiting", 0).waits = true;
        add("waiting_direct", bytes).waits = true;
    }
};

double nanoseconds_so_far() { return sc_core::sc_time_stamp() / nanoseconds(1); }

TEST_F(AcceleratorMemory, ALargeJobKeepsTheCoreHalfBusyAndTakesAsLongOnEveryKindOfMemory) {
    models::AcceleratorConfig config;
    config.timing_only = true;
    SlowMemories platforms(config, std::size_t{13} << 20);
    const Matrix input(Format::bf16, 1024, 1024);
    const Matrix c(Format::f32, 1024, 1024);
    Matrix d(Format::f32, 1024, 1024);
    simulate([&] {
        for (Platform<>& platform : platforms) {
            const std::uint64_t job =
                platform.memory.place({parse_operation("bf16"), input, input, c, d});
            EXPECT_EQ(platform.run(job), TCGEN05_DEV_OK);
            const auto cycles = static_cast<double>(platform.memory.job(job).completion.cycles);
            // 4096 products a cycle, and 12 MiB at 64 bytes a cycle.
            EXPECT_EQ(platform.device.statistics().busy, 262'144U);
            EXPECT_NEAR(cycles, 262'144 + 196'608, 2000) << platform.name();
        }
    });
}

TEST_F(AcceleratorMemory, TheBurstsInFlightBoundTheBandwidthAcrossRowsAndTransfers) {
    std::deque<Platform<>> platforms;
    for (const std::size_t outstanding : {1U, 8U}) {
        models::AcceleratorConfig config = with_tile_bytes(1 << 20);
        config.dma.outstanding = outstanding;
        for (const bool waits : {false, true}) {
            Memory<32>& memory =
                platforms.emplace_back(sc_core::sc_gen_unique_name("top"), config).memory;
            memory.read_latency = memory.write_latency = nanoseconds(99);
            memory.operand_skew = 0;
            memory.waits = waits;
        }
    }
    // Rows of one burst, with gaps between those of A: 4 of A, 16 of B and 4 of D.
    tb::Operands operands = operands_for("bf16", 4, 16, 32);
    const Matrix wide(Format::bf16, 4, 64);
    Request request = operands.request();
    request.a = wide;
    request.a.columns = 32;
    request.c = {};
    simulate([&] {
        for (Platform<>& platform : platforms) {
            const std::uint64_t job = platform.expect_exact(request);
            const Statistics all = platform.device.statistics();
            const Cycles core = all.cycles() - all.idle - all.dma_stall;
            // A burst takes 100 cycles, but the descriptor's four are half a cycle short.
            const Cycles in_turn = (4 + 20 + 4) * 100;
            const Cycles in_eights = (100 + 3) + (3 * 100 + 3) + (100 + 3);
            EXPECT_EQ(platform.memory.job(job).completion.cycles - core,
                      platform.device.config().dma.outstanding == 1 ? in_turn : in_eights)
                << platform.name();
        }
    });
}

TEST_F(AcceleratorMemory, BurstsThatEndOutOfOrderGiveTheRightWordsAndTheFirstError) {
    Platform<> platform("platform");
    std::mt19937 random(1);
    std::size_t in_flight = 0;
    std::size_t most_in_flight = 0;
    std::uint64_t unmapped = ~std::uint64_t{0};
    platform.memory.accepts = [&](const tlm::tlm_generic_payload& burst) {
        most_in_flight = std::max(most_in_flight, ++in_flight);
        sc_core::wait(nanoseconds(1 + random() % 300));
        --in_flight;
        return burst.get_address() < unmapped;
    };
    tb::Operands operands = operands_for("mxfp8", 50, 60, 200);
    simulate([&] {
        const std::uint64_t job = platform.expect_exact(operands.request());
        EXPECT_GT(most_in_flight, 16U);
        EXPECT_EQ(in_flight, 0U);
        unmapped = platform.memory.job(job).b.address;
        EXPECT_EQ(platform.run(job), TCGEN05_DEV_ERROR_READ);
        EXPECT_EQ(platform.memory.job(job).completion.fault_address, unmapped);
        EXPECT_EQ(in_flight, 0U);
    });
    EXPECT_EQ(take_reports(models::report_job_fault).size(), 1U);
}

/// At 1 GHz and 4 bytes a cycle, A and B take 8.2 us each to read, and D 16.4 us to write.
class AcceleratorRaces : public Simulation {
protected:
    static models::AcceleratorConfig narrow_port() {
        models::AcceleratorConfig config = with_tile_bytes(1 << 20);
        config.dma.bytes_per_cycle = 4;
        return config;
    }

    /// Calls `race` once on each memory, as the job starts.
    template <typename Race>
    void on_each_memory(const Race& race) {
        operands_.c = {};
        simulate([&] {
            for (Platform<>& platform : platforms_) {
                SCOPED_TRACE(platform.name());
                platform.expect_next_job_works();  // So that it has its grants.
                const std::uint64_t job = platform.memory.place(operands_.request());
                race(platform, job, platform.submit(job));
            }
        });
    }

    SlowMemories platforms_{narrow_port(), std::size_t{1} << 20};
    tb::Operands operands_ = operands_for("bf16", 128, 128, 128);
};

TEST_F(AcceleratorRaces, AnOperandIsReadAtItsModelledTime) {
    on_each_memory([&](Platform<>& platform, std::uint64_t job, std::uint32_t number) {
        const tcgen05_dev_job& descriptor = platform.memory.job(job);
        // Half of A has been read by now, and none of B.
        sc_core::wait(nanoseconds(4300));
        std::memset(platform.memory.at(descriptor.a.address), 0, 128 * 128 * 2);
        EXPECT_EQ(tcgen05_dev_wait(platform.cpu(), &platform.memory.job(job), number), 0);
        const std::vector<std::uint32_t> words = platform.words_of_d(job);
        const std::vector<std::uint32_t> intact = expected_words(operands_.request());
        EXPECT_TRUE(std::equal(intact.begin(), intact.begin() + 60 * 128, words.begin()));
        EXPECT_EQ(std::count(words.begin() + 76 * 128, words.end(), 0U), (128 - 76) * 128);
    });
}

TEST_F(AcceleratorRaces, DAppearsAtItsModelledTime) {
    on_each_memory([&](Platform<>& platform, std::uint64_t job, std::uint32_t /*number*/) {
        const View d = platform.memory.d_of(job);
        while (d.get(0, 0) == 0) sc_core::wait(nanoseconds(50));
        const double first = nanoseconds_so_far();
        while (d.get(127, 127) == 0) sc_core::wait(nanoseconds(50));
        EXPECT_NEAR(nanoseconds_so_far() - first, 16'384, 700);
        const double last = nanoseconds_so_far();
        sc_core::wait(platform.device.idle_event());
        EXPECT_LT(nanoseconds_so_far() - last, 1000);
    });
}

TEST_F(AcceleratorRaces, AnAbortDuringALoadTakesAboutAMicrosecond) {
    on_each_memory([&](Platform<>& platform, std::uint64_t job, std::uint32_t /*number*/) {
        sc_core::wait(nanoseconds(5000));
        const double start = nanoseconds_so_far();
        tcgen05_dev_stop(platform.cpu(), TCGEN05_DEV_CONTROL_ABORT);
        EXPECT_LT(nanoseconds_so_far() - start, 1000);
        EXPECT_EQ(platform.memory.job(job).completion.status,
                  unsigned{TCGEN05_DEV_DONE} | TCGEN05_DEV_ERROR_ABORTED);
    });
}

/// A job whose operands lie in shuffled pages.
class AcceleratorPages : public Simulation {
protected:
    static constexpr std::size_t page_bytes = 4096;
    static constexpr std::uint32_t page_count = 32;
    static constexpr std::uint64_t table_address = Guest::base + 1024;

    AcceleratorPages() {
        descriptor_ = linear_.job(linear_.place(operands_.request()));
        descriptor_.flags |= TCGEN05_DEV_FLAG_PAGE_TABLE | TCGEN05_DEV_FLAG_INDEPENDENT;
        descriptor_.page_table = table_address;
        for (tcgen05_dev_operand* const operand :
             {&descriptor_.a, &descriptor_.b, &descriptor_.c, &descriptor_.d, &descriptor_.scale_a,
              &descriptor_.scale_b}) {
            operand->address -= Guest::base;
        }
        std::iota(frames_.begin(), frames_.end(), 1U);
        std::shuffle(frames_.begin(), frames_.end(), std::mt19937(1));
    }

    std::uint64_t frame(std::size_t page) const {
        return Guest::base + 2 * frames_[page] * page_bytes;
    }
    tcgen05_dev_page_table& head() {
        return *reinterpret_cast<tcgen05_dev_page_table*>(memory_.at(table_address));
    }
    std::uint64_t& entry(std::uint64_t address) {
        return *reinterpret_cast<std::uint64_t*>(
            memory_.at(table_address + 8 + address / page_bytes * 8));
    }

    void lay_out() {
        memory_.job(Guest::base) = descriptor_;
        head() = {page_count, 12};
        for (std::size_t page = 0; page < page_count; ++page) {
            entry(page * page_bytes) = frame(page) | TCGEN05_DEV_PAGE_READ | TCGEN05_DEV_PAGE_WRITE;
            std::memcpy(memory_.at(frame(page)), &linear_.bytes[page * page_bytes], page_bytes);
        }
    }

    void expect_page_fault(std::uint64_t address, const char* reason) {
        EXPECT_EQ(platform_.run(Guest::base), TCGEN05_DEV_ERROR_PAGE) << reason;
        EXPECT_EQ(memory_.job(Guest::base).completion.fault_address, address) << reason;
        const std::string report = take_reports(models::report_job_fault).at(0);
        EXPECT_NE(report.find(reason), std::string::npos) << report;
        lay_out();
    }

    Platform<> platform_{"platform"};
    Memory<32>& memory_ = platform_.memory;
    tb::Operands operands_ = operands_for("mxfp8", 70, 90, 200);
    Guest linear_{page_count * page_bytes};
    std::array<std::size_t, page_count> frames_{};
    tcgen05_dev_job descriptor_{};
};

TEST_F(AcceleratorPages, OnlyDChangesAndTheTableIsReadOnce) {
    const std::vector<std::uint32_t> words = expected_words(operands_.request());
    simulate([&] {
        for (const std::size_t dmi_bytes : {std::size_t{0}, memory_.bytes.size()}) {
            memory_.dmi_bytes = dmi_bytes;
            lay_out();
            const std::uint32_t number = platform_.submit(Guest::base);
            Guest expected(0);
            expected.bytes = memory_.bytes;
            sc_core::wait(nanoseconds(200));
            entry(descriptor_.d.address) = 0;
            EXPECT_EQ(tcgen05_dev_wait(platform_.cpu(), &memory_.job(Guest::base), number), 0);
            for (std::size_t byte = 0; byte < 4 * words.size(); ++byte) {
                const std::uint64_t at = descriptor_.d.address + byte;
                *expected.at(frame(at / page_bytes) + at % page_bytes) =
                    static_cast<std::uint8_t>(words[byte / 4] >> byte % 4 * 8);
            }
            EXPECT_TRUE(std::equal(memory_.bytes.begin() + page_bytes, memory_.bytes.end(),
                                   expected.bytes.begin() + page_bytes));
        }
    });
}

TEST_F(AcceleratorPages, ABadTableOrPageIsAFaultThatNamesItsAddress) {
    const std::uint64_t a = descriptor_.a.address;
    const std::uint64_t d = descriptor_.d.address;
    memory_.waits = true;
    simulate([&] {
        lay_out();
        entry(a) ^= TCGEN05_DEV_PAGE_READ;
        expect_page_fault(a, "page 0, which may not be read");
        entry(d) ^= TCGEN05_DEV_PAGE_WRITE;
        expect_page_fault(d, "may not be written");
        memory_.job(Guest::base).b.address = page_count * page_bytes;
        expect_page_fault(page_count * page_bytes, "page 32, but page_count is 32");
        entry(page_bytes) += 2048;
        expect_page_fault(table_address + 16, "multiple of 4096");
        for (const std::uint32_t bits : {11U, 31U}) {
            head().page_bits = bits;
            expect_page_fault(table_address, "page_bits");
        }
        for (const std::uint32_t count : {0U, platform_.read(TCGEN05_DEV_REG_MAX_PAGES) + 1}) {
            head().page_count = count;
            expect_page_fault(table_address, "page_count");
        }
        memory_.job(Guest::base).page_table += 4;
        expect_page_fault(table_address + 4, "multiple of 8");
        memory_.job(Guest::base).page_table = 64;
        expect_page_fault(64, "a bus error");

        entry(a) = 0x4000 | TCGEN05_DEV_PAGE_READ;
        EXPECT_EQ(platform_.run(Guest::base), TCGEN05_DEV_ERROR_READ);
        EXPECT_EQ(memory_.job(Guest::base).completion.fault_address, 0x4000 + a);
        EXPECT_EQ(take_reports(models::report_job_fault).size(), 1U);
    });
}

}  // namespace
}  // namespace tcgen05::tb
