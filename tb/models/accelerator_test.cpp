// Jobs that succeed: their bits, their time, and the ways to bind the device.
#include <deque>
#include <fstream>
#include <iterator>

#include <tcgen05/io/config.h>

#include "models/accelerator_platform.h"
#include "support/golden.h"
#include "support/scratch.h"

namespace tcgen05::tb {
namespace {

using AcceleratorJobs = Simulation;
constexpr std::size_t mebibyte = std::size_t{1} << 20;

struct DeviceExecutor final : Executor {
    explicit DeviceExecutor(Platform<>& a_platform) : platform(a_platform) {}

    Cycles run(const Request& request) override {
        platform.memory.used = 0;
        const std::uint64_t job = platform.memory.place(request);
        EXPECT_EQ(platform.run(job), TCGEN05_DEV_OK);
        const View d = platform.memory.d_of(job);
        for (std::size_t row = 0; row < d.rows; ++row) {
            for (std::size_t column = 0; column < d.columns; ++column) {
                request.d.set(row, column, d.get(row, column));
            }
        }
        return platform.memory.job(job).completion.cycles;
    }

    Platform<>& platform;
};

TEST_F(AcceleratorJobs, ReplayTheGoldenRecordsThroughTheRegisters) {
    Platform<> platform("platform");
    simulate([&] {
        DeviceExecutor executor(platform);
        const Replayed replayed = replay_all(golden_folder(), executor);
        EXPECT_EQ(replayed.words, golden_words);
        EXPECT_EQ(replayed.mismatches, 0U) << replayed.report;
    });
    take_reports(models::report_unconfirmed_rule);
}

TEST_F(AcceleratorJobs, RaggedJobsLargerThanTheBufferEqualTheDirectCall) {
    Platform<> platform("platform");
    simulate([&] {
        std::uint64_t macs = 0;
        Cycles cycles = 0;
        for (const char* operation : {"bf16", "tf32.sp", "nvfp4", "mxfp4.sp", "mxfp8", "s8.sat"}) {
            platform.memory.used = 0;
            tb::Operands operands = operands_for(operation, 67, 45, 328);
            cycles +=
                platform.memory.job(platform.expect_exact(operands.request())).completion.cycles;
            macs += 67 * 45 * 328;
        }
        EXPECT_EQ(tcgen05_dev_read64(platform.cpu(), TCGEN05_DEV_REG_MACS_LOW), macs);
        EXPECT_EQ(tcgen05_dev_read64(platform.cpu(), TCGEN05_DEV_REG_CYCLES_LOW), cycles);
    });
    EXPECT_EQ(platform.memory.longest_burst, 64U);
}

TEST_F(AcceleratorJobs, TakeTheTimeWorkedOutByHandAndThenInterrupt) {
    Platform<> platform("platform", with_tile_bytes(mebibyte));
    platform.memory.operand_skew = 0;
    tb::Operands operands = operands_for("bf16", 128, 256, 16);
    operands.c = {};
    const std::uint64_t job = platform.memory.place(operands.request());
    // A 64-byte burst has the port for a cycle. The last read ends 7 later, the last write 11.
    constexpr Cycles fetch = 4 + 7;
    constexpr Cycles cycles = fetch + (64 + 128 + 7) + 264 + (2048 + 11);
    constexpr Cycles completion = 2 * 11 + 1;  // The status waits for the rest.
    simulate([&] {
        tcgen05_dev_enable_irq(platform.cpu(), TCGEN05_DEV_IRQ_DONE);
        // From a decoupled CPU that is 500 ns ahead.
        std::uint64_t address = job;
        tlm::tlm_generic_payload doorbell;
        Cpu::prepare(doorbell, tlm::TLM_WRITE_COMMAND, TCGEN05_DEV_REG_DOORBELL_LOW, &address, 8);
        sc_core::sc_time delay = nanoseconds(500);
        platform.socket->b_transport(doorbell, delay);
        EXPECT_EQ(delay, nanoseconds(510));

        sc_core::wait(platform.irq.posedge_event());
        EXPECT_EQ(sc_core::sc_time_stamp(), nanoseconds(10 + 510 + cycles + completion));
        EXPECT_LT(platform.memory.last_write_ends, sc_core::sc_time_stamp());
        EXPECT_EQ(platform.memory.job(job).completion.cycles, cycles);
        EXPECT_EQ(platform.memory.job(job).completion.status, TCGEN05_DEV_DONE);
        EXPECT_EQ(platform.words_of_d(job), expected_words(operands.request()));
    });
}

TEST_F(AcceleratorJobs, AnAcknowledgementAroundTheEndLosesNoInterrupt) {
    Platform<> platform("platform");
    tb::Operands operands = operands_for("bf16", 5, 7, 20);
    const std::uint64_t job = platform.memory.place(operands.request());
    simulate([&] {
        tcgen05_dev_enable_irq(platform.cpu(), TCGEN05_DEV_IRQ_DONE);
        std::uint32_t number = platform.submit(job);
        const std::uint64_t start = sc_core::sc_time_stamp().value();
        sc_core::wait(platform.irq.posedge_event());
        const auto length = sc_core::sc_time::from_value(sc_core::sc_time_stamp().value() - start);
        // Each job ends while the interrupt of the one before it is still pending, or just cleared.
        for (std::uint64_t early = 0; early < 40; ++early) {
            number = platform.submit(job);
            sc_core::wait(length - nanoseconds(early));
            tcgen05_dev_acknowledge_irq(platform.cpu());
            const bool seen = tcgen05_dev_ended(platform.cpu(), number) != 0;
            sc_core::wait(nanoseconds(100));
            EXPECT_TRUE(seen || platform.irq.read()) << early;
            // The clear comes one access, of 10 ns, after the acknowledgement begins.
            EXPECT_TRUE(early == 10 || platform.irq.read() == (early > 10)) << early;
            if (!platform.irq.read()) platform.run(job);
        }
    });
}

TEST_F(AcceleratorJobs, AJobWhoseDIsTheControlRegisterResetsItsOwnDevice) {
    Platform<> platform("platform");
    tb::Operands operands = operands_for("u8", 1, 1, 1);
    operands.a.set(0, 0, 1);
    operands.b.set(0, 0, TCGEN05_DEV_CONTROL_RESET);
    operands.c = {};
    const std::uint64_t job = platform.memory.place(operands.request());
    // As a bus would, from inside the device's own call.
    platform.memory.accepts = [&](const tlm::tlm_generic_payload& burst) {
        if (burst.get_address() != platform.memory.job(job).d.address) return true;
        return platform.access(tlm::TLM_WRITE_COMMAND, TCGEN05_DEV_REG_CONTROL,
                               burst.get_data_ptr(), 4) == tlm::TLM_OK_RESPONSE;
    };
    simulate([&] {
        const std::uint32_t number = platform.submit(job);
        EXPECT_EQ(tcgen05_dev_wait(platform.cpu(), &platform.memory.job(job), number),
                  TCGEN05_DEV_ERROR_UNKNOWN);
        EXPECT_EQ(platform.read(TCGEN05_DEV_REG_SUBMITTED), 0U);
        platform.expect_next_job_works();
    });
}

TEST_F(AcceleratorJobs, LoadOneTileWhileTheLastIsComputed) {
    models::AcceleratorConfig config = with_tile_bytes(mebibyte);
    config.dma.bytes_per_cycle = 128;
    Platform<> platform("platform", config);
    platform.memory.read_latency = platform.memory.write_latency = sc_core::SC_ZERO_TIME;
    tb::Operands operands = operands_for("bf16", 128, 256, 2048);
    operands.c = {};
    simulate([&] {
        // K is cut in two. The second load, of 6144 cycles too, hides behind 64 instructions.
        const std::uint64_t job = platform.expect_exact(operands.request());
        EXPECT_EQ(platform.memory.job(job).completion.cycles, 2 + 6144 + 127 * 128 + 264 + 1024U);
    });
}

/// Runs one job on each platform in turn. All must give the same words in the same time.
void expect_alike(std::deque<Platform<>>& platforms) {
    for (const auto& [operation, k] : {std::pair("nvfp4.sp", 520U), std::pair("bf16", 24U)}) {
        tb::Operands operands = operands_for(operation, 70, 90, k);
        std::set<std::pair<std::uint64_t, Cycles>> times;
        for (Platform<>& platform : platforms) {
            const std::uint64_t start = sc_core::sc_time_stamp().value();
            const std::uint64_t job = platform.expect_exact(operands.request());
            times.emplace(sc_core::sc_time_stamp().value() - start,
                          platform.memory.job(job).completion.cycles);
        }
        EXPECT_EQ(times.size(), 1U) << operation;
    }
}

TEST_F(AcceleratorJobs, BitsAndTimeDoNotDependOnDmiOrOnATargetThatWaits) {
    models::AcceleratorConfig config = with_tile_bytes(8192);
    config.dma.max_burst_bytes = 48;
    std::deque<Platform<>> platforms;
    const auto add = [&](const char* name, std::size_t dmi_bytes) -> Memory<32>& {
        Memory<32>& memory = platforms.emplace_back(name, config).memory;
        memory.read_latency = sc_core::sc_time(7300, sc_core::SC_PS);
        memory.dmi_bytes = dmi_bytes;
        return memory;
    };
    const auto& plain = add("plain", 0);
    const auto& whole = add("whole", 2 * mebibyte);
    const auto& paged = add("paged", 1000);
    add("waiting", 0).waits = true;
    add("waiting_and_paged", 4096).waits = true;
    auto& read_only = add("read_only", 2 * mebibyte);
    read_only.dmi_writes = false;
    auto& moving = add("moving", 2 * mebibyte);
    config.dma.allow_dmi = false;
    const auto& forbidden = add("forbidden", 2 * mebibyte);

    sc_core::sc_spawn([&] {
        while (moving.bursts == 0) sc_core::wait(nanoseconds(1000));
        for (int move = 0; move < 8; ++move) {
            sc_core::wait(nanoseconds(3000));
            moving.relocate();
        }
    });
    simulate([&] { expect_alike(platforms); });
    EXPECT_EQ(plain.longest_burst, 48U);
    EXPECT_EQ(whole.bursts, 2 * 2U);  // Each job measures a read and a write.
    EXPECT_LT(paged.bursts, plain.bursts / 2);
    EXPECT_GE(read_only.bursts, 2 * 70 * 90 * 4 / 48U);
    EXPECT_GT(moving.grants, 4U);
    EXPECT_EQ(forbidden.grants, 0U);
}

TEST_F(AcceleratorJobs, TimeDoesNotDependOnDmiWhoseLatencyIsPerByte) {
    const ModelConfig config = io::parse_config(R"({"timing.clock_hz": 1e9, "accelerator": {
        "tile_bytes": 8192, "dma": {"max_burst_bytes": 4096, "boundary_bytes": 4096,
                                    "bytes_per_cycle": 16, "dmi_latency": "per_byte"}}})");
    EXPECT_EQ(config.dma.dmi_latency, models::DmiLatency::per_byte);
    std::deque<Platform<>> platforms;
    for (const char* name : {"plain", "direct"}) {
        Memory<32>& memory = platforms.emplace_back(name, config).memory;
        memory.line_bytes = 4096;
        memory.latency_is_per_byte = true;
    }
    platforms.back().memory.dmi_bytes = 2 * mebibyte;
    simulate([&] { expect_alike(platforms); });
    EXPECT_GT(platforms.front().memory.longest_burst, 64U);
    EXPECT_EQ(platforms.back().memory.bursts, 2 * 2U);
}

TEST_F(AcceleratorJobs, DmiCanEndWithinABurstOfTheSameTile) {
    Platform<> platform("platform");
    Memory<32>& memory = platform.memory;
    memory.dmi_bytes = 8192;
    memory.accepts = [&](const auto& /*payload*/) {
        if (memory.bursts % 2 == 0 && memory.retired.size() < 12) memory.relocate();
        return true;
    };
    tb::Operands operands = operands_for("mxfp8", 50, 60, 200);
    simulate([&] { platform.expect_exact(operands.request()); });
    EXPECT_EQ(memory.retired.size(), 12U);
}

TEST_F(AcceleratorJobs, DmiKeepsWithinAGrantAndEndsWhenOneByteIsInvalidated) {
    Platform<> platform("platform");
    Memory<32>& memory = platform.memory;
    memory.dmi_writes = false;
    // Each grant is a copy of its page, with garbage behind it.
    std::deque<std::pair<tlm::tlm_dmi, std::vector<std::uint8_t>>> pages;
    memory.on_grant = [&](tlm::tlm_dmi& dmi) {
        auto& copy = pages.emplace_back(dmi, std::vector<std::uint8_t>(8192, 0x77)).second;
        std::memcpy(copy.data(), dmi.get_dmi_ptr(), memory.dmi_bytes);
        dmi.set_dmi_ptr(copy.data());
    };
    tb::Operands operands = operands_for("u8", 30, 30, 100);
    simulate([&] {
        for (const std::size_t page_bytes : {3001U, 4096U, 1000U, 127U}) {
            memory.dmi_bytes = page_bytes;
            for (const auto edge :
                 {&tlm::tlm_dmi::get_start_address, &tlm::tlm_dmi::get_end_address}) {
                memory.used = 0;
                platform.expect_exact(operands.request());
                EXPECT_FALSE(pages.empty());
                for (auto& [dmi, copy] : pages) {
                    memory.socket->invalidate_direct_mem_ptr((dmi.*edge)(), (dmi.*edge)());
                    std::fill(copy.begin(), copy.end(), 0x77);
                    memory.retired.push_back(std::move(copy));
                }
                pages.clear();
            }
        }
    });
}

/// Shows a device's ports as its own.
struct Subsystem : sc_core::sc_module {
    tlm::tlm_target_socket<64> registers{"registers"};
    tlm::tlm_initiator_socket<0> dma{"dma"};
    sc_core::sc_out<bool> irq{"irq"};
    sc_core::sc_in<bool> reset{"reset"};
    models::Accelerator<64, 0> inner;

    Subsystem(const sc_core::sc_module_name& module_name, const models::AcceleratorConfig& config)
        : sc_module(module_name), inner("inner", config) {
        registers.bind(inner.registers);
        inner.dma.bind(dma);
        inner.irq.bind(irq);
        inner.reset.bind(reset);
    }
};

TEST_F(AcceleratorJobs, UnlikeDevicesOfAnyWidthWorkAtOnceAndThroughAParent) {
    Platform<0, 64> wide("wide", with_tile_bytes(mebibyte));
    Platform<64, 0, Subsystem> nested("nested", {});
    tb::Operands first = operands_for("e4m3", 33, 40, 100);
    tb::Operands second = operands_for("u8", 20, 31, 70);
    simulate([&] {
        const std::uint64_t job = wide.memory.place(first.request());
        const std::uint32_t number = wide.submit(job);
        nested.expect_exact(second.request());
        EXPECT_EQ(tcgen05_dev_wait(wide.cpu(), &wide.memory.job(job), number), TCGEN05_DEV_OK);
        EXPECT_EQ(wide.words_of_d(job), expected_words(first.request()));
        EXPECT_EQ(wide.read(TCGEN05_DEV_REG_CLOCK_KHZ), 1'000'000U);
        EXPECT_EQ(nested.read(TCGEN05_DEV_REG_CLOCK_KHZ), 1'850'000U);
        nested.reset.write(true);
        sc_core::wait(nanoseconds(1));
        EXPECT_EQ(nested.read(TCGEN05_DEV_REG_COMPLETED), 0U);
        EXPECT_EQ(wide.read(TCGEN05_DEV_REG_COMPLETED), 1U);
    });
}

/// Leaves the interrupt and the reset unbound.
struct Unwired : models::Accelerator<> {
    struct {
        void bind(sc_core::sc_signal<bool>& /*signal*/) {}
    } irq, reset;
    using Accelerator::Accelerator;
};

TEST_F(AcceleratorJobs, CanBePolledWithoutInterruptOrResetAtACoarseResolution) {
    models::AcceleratorConfig config;
    config.tile_bytes = 4096;
    sc_core::sc_set_time_resolution(1, sc_core::SC_NS);
    Platform<32, 32, Unwired> platform("platform", config);
    tb::Operands operands = operands_for("f16", 40, 40, 40);
    simulate([&] {
        const std::uint64_t job = platform.memory.place(operands.request());
        const std::uint32_t number = platform.submit(job);
        EXPECT_EQ(tcgen05_dev_wait(platform.cpu(), &platform.memory.job(job), number), 0);
        EXPECT_EQ(platform.words_of_d(job), expected_words(operands.request()));
    });
}

TEST_F(AcceleratorJobs, OnlyTheInstanceThatIsAskedTracesAndMakesWaves) {
    Platform<> loud("loud");
    Platform<> quiet("quiet");
    const Scratch scratch;
    const std::string stem = scratch / "waves";
    sc_core::sc_trace_file* const file = sc_core::sc_create_vcd_trace_file(stem.c_str());
    loud.device.add_waves(file);
    loud.device.set_tracing(true);
    simulate([&] {
        loud.expect_next_job_works();
        quiet.expect_next_job_works();
    });
    sc_core::sc_close_vcd_trace_file(file);
    const std::vector<std::string> trace = take_reports(models::report_trace);
    ASSERT_EQ(trace.size(), 4 + 2U);  // Register writes, a start and an end.
    EXPECT_EQ(trace[1], "loud.device: IRQ_ENABLE takes 0x1 at cycle 30");
    EXPECT_EQ(trace[4], "loud.device: job 1 at 0x1200000008 starts");

    std::ifstream stream(stem + ".vcd");
    const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
    // A variable is declared by its code and its name. The device's come before its core's.
    const auto code_of = [&](const char* wave) {
        const auto found = std::find(words.begin(), words.end(), wave);
        return found == words.end() ? "missing" : *(found - 1);
    };
    const auto count = [&](const std::string& word) {
        return std::count(words.begin(), words.end(), word);
    };
    EXPECT_EQ(count("1" + code_of("irq")), 1);
    EXPECT_EQ(count("1" + code_of("busy")), 1);
    EXPECT_EQ(count("0" + code_of("busy")), 2);
    EXPECT_EQ(count(code_of("queue_length")), 1 + 3);  // Declared, and then 0, 1 and 0.
}

}  // namespace
}  // namespace tcgen05::tb
