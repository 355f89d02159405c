// An architect's program. Better measurements may move a B200's cycles, so it has its own machine.
#include <algorithm>

#include "core_helpers.h"

namespace core_user {
namespace {

using Counts = std::vector<std::uint64_t>;

/// Its array sets every time: 128 x 256 x 16 in bf16 is 2^19 multiply-adds, or 512 cycles.
TimingConfig slow_array() {
    TimingConfig machine;
    machine.clock_hz = 1'000'000'000;
    machine.instruction = {128, 256, 1, ASource::smem};
    machine.macs_per_cycle.f16 = 1024;
    machine.smem_bytes_per_cycle = 1024;
    machine.issue_gap = 1;
    machine.sm_count = 2;
    machine.l2_bytes_per_second = machine.dram_bytes_per_second = std::uint64_t{1} << 50;
    return machine;
}

TEST(PromisedCore, TimesInstructions) {
    const Operation bf16 = parse_operation("bf16");
    const TimingConfig machine = slow_array();
    EXPECT_TRUE(check(machine).legal());
    EXPECT_TRUE(is_b200(TimingConfig()) && !is_b200(machine));

    InstructionShape shape;
    shape.m = 128;
    shape.n = 64;
    shape.cta_group = 1;
    shape.a_from = ASource::tmem;
    shape.ws = false;
    const Timing one = instruction_timing(bf16, shape, machine);
    EXPECT_EQ((Counts{one.interval, one.smem_stall, one.issue_stall}), (Counts{128, 0, 0}));
    EXPECT_GE(one.latency, one.interval);
    EXPECT_TRUE(one.limit == Limit::array && !one.measured);
    EXPECT_FALSE(format_time(one.latency, machine).empty());

    const Timing four = mma_timing(bf16, 256, 256, 32, machine);
    EXPECT_EQ((Counts{four.instructions, four.interval}), (Counts{4, 2048}));
}

TEST(PromisedCore, TimesAGemm) {
    GemmTile tile;
    tile.m = 128;
    tile.n = 256;
    tile.cta_group = 1;
    tile.split_k = 1;
    GemmWorkload layer;
    layer.operation = parse_operation("bf16");
    layer.m = 512;
    layer.n = 256;
    layer.k = 1024;
    layer.out_type = Format::bf16;
    layer.tile = tile;

    const GemmTiming time = gemm_timing(layer, slow_array());
    EXPECT_EQ((Counts{time.tile.n, time.tiles, time.waves}), (Counts{256, 4, 2}));
    EXPECT_GE(time.core_cycles, 2U * 64 * 512);
    EXPECT_EQ(time.cycles, std::max({time.core_cycles, time.l2_cycles, time.dram_cycles}));
    EXPECT_TRUE(time.limit == Limit::array && time.fits_dram);
    EXPECT_EQ(time.dram_traffic_bytes, 2U * (512 * 1024 + 1024 * 256 + 512 * 256));
    EXPECT_GE(time.l2_traffic_bytes, time.dram_traffic_bytes);
    EXPECT_DOUBLE_EQ(time.seconds, static_cast<double>(time.cycles) / 1e9);
    EXPECT_DOUBLE_EQ(time.tflops, 2.0 * 512 * 256 * 1024 / time.seconds / 1e12);
    EXPECT_NEAR(time.utilisation, 1, 0.05);
}

/// An executor of the user's own: a core that takes one request at a time.
class OneAtATime final : public Executor {
public:
    Cycles run(const Request& request) override {
        mma(request);
        last_.start = last_.free;
        last_.free = last_.done = last_.start + request.k();
        return last_.done - last_.start;
    }
    const Slot& last() const { return last_; }

private:
    Slot last_;
};

TEST(PromisedCore, BringsAnExecutorOfItsOwn) {
    const TestVector given = sixteen();
    Matrix d(Format::f32, 1, 1);
    OneAtATime mine;
    Executor& any = mine;
    EXPECT_EQ(any.run(given.request(d)) + any.run(given.request(d)), 4U);
    EXPECT_EQ(mine.last().done, 4U);
    EXPECT_EQ(decode(Format::f32, d), Reals{16});
}

TEST(PromisedCore, CountsWorkWithoutComputing) {
    ModelConfig machine;
    machine.timing = slow_array();
    machine.timing_only = true;
    DirectExecutor executor(machine);
    const Matrix a(Format::bf16, 128, 16);
    const Matrix b(Format::bf16, 16, 256);
    Matrix d(Format::f32, 128, 256);
    d.set(0, 0, 7);
    const Cycles latency = executor.run({parse_operation("bf16"), a, b, {}, d});
    EXPECT_EQ(d.get(0, 0), 7U);
    EXPECT_NE(refusal_of([&] { executor.run({}); }), ErrorCode::none);

    const Statistics all = executor.statistics();
    EXPECT_TRUE(!all.module.empty() && all.timing_only && !all.b200_timing);
    EXPECT_EQ(all.clock_hz, 1'000'000'000U);
    EXPECT_EQ((Counts{all.operations, all.own_datapath_operations, all.refusals, all.instructions}),
              (Counts{1, 0, 1, 1}));
    EXPECT_EQ((Counts{all.macs, all.bytes_read, all.bytes_written}),
              (Counts{524288, 4096 + 8192, 131072}));
    EXPECT_EQ((Counts{all.cycles(), all.busy, all.latency_stall}),
              (Counts{latency, 512, latency - 512}));
    EXPECT_EQ((Counts{all.smem_stall, all.issue_stall, all.copy_stall, all.dma_stall, all.idle,
                      all.queue_wait}),
              Counts(6, 0));
    EXPECT_DOUBLE_EQ(all.utilisation(), 512 / static_cast<double>(latency));
}

}  // namespace
}  // namespace core_user
