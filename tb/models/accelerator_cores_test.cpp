// Several cores that share a job.
#include <fstream>
#include <sstream>

#include "models/accelerator_platform.h"
#include "support/scratch.h"
#include "support/slices.h"

namespace tcgen05::tb {
namespace {

using AcceleratorCores = Simulation;

/// A platform whose memory has no latency.
struct Cores {
    Cores(const char* name, std::size_t cores, std::size_t bytes_per_cycle,
          std::size_t tile_bytes = 8 << 20)
        : platform(name, [&] {
              models::AcceleratorConfig config = with_cores(cores, tile_bytes);
              config.dma.bytes_per_cycle = bytes_per_cycle;
              return config;
          }()) {
        platform.memory.read_latency = platform.memory.write_latency = sc_core::SC_ZERO_TIME;
        platform.memory.dmi_bytes = platform.memory.bytes.size();
        platform.device.record_to(&slices);
    }

    /// Returns the job's cycles, and checks that the counts agree with the timeline.
    double run(const Request& request) {
        const std::uint64_t job = platform.expect_exact(request);
        const Statistics all = platform.device.statistics();
        const std::size_t count = platform.device.config().cores;
        Cycles busy = 0;
        for (std::size_t index = 0; index < count; ++index) {
            const models::TensorCore<>& core = platform.device.core(index);
            EXPECT_GT(core.statistics().macs, 0U) << core.name();
            EXPECT_EQ(spans_of(slices, concat(core.name(), "/tensor core:")).size(),
                      core.statistics().operations);
            busy += core.statistics().busy;
        }
        EXPECT_EQ(all.busy, busy / count);
        EXPECT_EQ(all.cycles(), spans_of(slices, "/jobs").at(0).second);
        EXPECT_EQ(all.macs, request.m() * request.n() * request.k());
        return static_cast<double>(platform.memory.job(job).completion.cycles);
    }

    Slices slices;
    Platform<> platform;
};

TEST_F(AcceleratorCores, CoresShareAJobOfOneTileUntilThePortLimitsThem) {
    Cores one("one", 1, 1 << 16);
    Cores three("three", 3, 1 << 16);
    Cores six("six", 6, 1 << 16);
    Cores narrow("narrow", 6, 8);
    Cores tiled("tiled", 5, 64, 1 << 15);
    Operands operands = without_c("bf16", 384, 256, 1024);
    simulate([&] {
        const double alone = one.run(operands.request());
        EXPECT_NEAR(alone / three.run(operands.request()), 3, 0.15);
        EXPECT_NEAR(alone / six.run(operands.request()), 6, 0.6);
        const double cycles = narrow.run(operands.request());
        const Statistics all = narrow.platform.device.statistics();
        EXPECT_NEAR(cycles * 8 / static_cast<double>(all.bytes_read + all.bytes_written), 1.01,
                    0.011);
        EXPECT_EQ(all.bytes_read, one.platform.device.statistics().bytes_read);
        tiled.run(operands.request());
    });
    EXPECT_THROW(one.platform.device.core(1), std::out_of_range);
}

TEST_F(AcceleratorCores, AnAbortWaitsForEveryCoreAndEachHasItsWave) {
    Cores two("two", 2, 1 << 16);
    Platform<>& platform = two.platform;
    const Scratch scratch;
    const std::string path = scratch / "waves";
    sc_core::sc_trace_file* file = sc_core::sc_create_vcd_trace_file(path.c_str());
    file->set_time_unit(1, sc_core::SC_NS);
    platform.device.add_waves(file);
    Operands operands = without_c("bf16", 256, 256, 1024);
    simulate([&] {
        const std::uint64_t job = platform.memory.place(operands.request());
        const std::uint32_t number = platform.submit(job);
        sc_core::wait(nanoseconds(2000));
        platform.write(TCGEN05_DEV_REG_CONTROL, TCGEN05_DEV_CONTROL_ABORT);
        EXPECT_EQ(tcgen05_dev_wait(platform.cpu(), &platform.memory.job(job), number),
                  TCGEN05_DEV_ERROR_ABORTED);
    });
    sc_core::sc_close_vcd_trace_file(file);
    std::ostringstream vcd;
    vcd << std::ifstream(path + ".vcd").rdbuf();
    for (const std::string core : {"two.device.core", "two.device.core1"}) {
        const Cycles start = spans_of(two.slices, core + "/tensor core:").at(0).first;
        const Cycles done = spans_of(two.slices, core + "/tensor core latency").at(0).second;
        EXPECT_EQ(read_wave(vcd.str(), core + ".busy"), (Wave{{0, 0}, {start, 1}, {done, 0}}));
        EXPECT_LE(done, spans_of(two.slices, "completion").at(0).first);
    }
}

TEST_F(AcceleratorCores, EachComputesWithTheHostOptions) {
    models::AcceleratorConfig config = with_cores(2, 4096);
    config.host = {"reference", 3};
    Platform<> platform("platform", config);
    for (const std::size_t index : {0U, 1U}) {
        EXPECT_EQ(platform.device.core(index).config().host.engine, "reference");
        EXPECT_EQ(platform.device.core(index).config().host.threads, 3U);
    }
    simulate([&] { platform.expect_next_job_works(); });
}

}  // namespace
}  // namespace tcgen05::tb
