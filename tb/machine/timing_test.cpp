// Expected cycles are SemiAnalysis's B200 measurements unless a test says otherwise; see
// docs/timing.md.
#include <array>
#include <limits>
#include <random>

#include <tcgen05/detail/pipeline.h>
#include <tcgen05/tcgen05.h>

#include <gtest/gtest.h>

namespace tcgen05 {
namespace {

using detail::Clock;
using detail::Passage;
using detail::Pipeline;
using detail::Ticks;

constexpr ASource smem = ASource::smem;
constexpr ASource tmem = ASource::tmem;
constexpr std::uint64_t b200_hz = 1'850'000'000;
constexpr std::uint64_t largest = std::numeric_limits<std::uint64_t>::max();

Timing one(std::string_view operation, const InstructionShape& shape) {
    return instruction_timing(parse_operation(operation), shape);
}

TimingConfig clocked(std::uint64_t clock_hz, const InstructionShape& shape = {}) {
    TimingConfig config;
    config.clock_hz = clock_hz;
    config.instruction = shape;
    return config;
}

/// Interval, latency and instructions.
using Counts = std::array<std::uint64_t, 3>;

Counts whole(std::string_view operation, std::size_t m, std::size_t n, std::size_t k,
             const InstructionShape& shape = {}) {
    const Timing timing = mma_timing(parse_operation(operation), m, n, k, clocked(b200_hz, shape));
    return {timing.interval, timing.latency, timing.instructions};
}

template <typename Call>
ErrorCode code_of(Call call) {
    try {
        call();
    } catch (const Error& error) {
        return error.code();
    }
    return ErrorCode::none;
}

TEST(Timing, IntervalsMatchMeasurements) {
    struct Row {
        int group;
        std::size_t m;
        ASource a_from;
        std::array<double, 6> cycles;
    };
    const std::array<std::size_t, 6> columns{64, 80, 96, 112, 128, 256};
    for (const Row& row : {
             Row{1, 64, smem, {32.6, 40.6, 48.6, 56.6, 64.6, 128.6}},
             Row{1, 64, tmem, {32.5, 40.5, 48.5, 56.5, 64.5, 128.5}},
             Row{1, 128, smem, {48.6, 52.6, 56.6, 60.6, 64.6, 128.6}},
             Row{1, 128, tmem, {32.5, 40.5, 48.5, 56.5, 64.5, 128.5}},
             Row{2, 128, smem, {25.7, 27.7, 29.7, 30.7, 32.7, 64.7}},
             Row{2, 128, tmem, {18.6, 20.7, 24.7, 28.7, 32.7, 64.6}},
             Row{2, 256, smem, {43.7, 46.1, 50.1, 56.7, 64.8, 128.7}},
             Row{2, 256, tmem, {32.6, 40.6, 48.6, 56.6, 64.6, 128.6}},
         }) {
        for (std::size_t i = 0; i < columns.size(); ++i) {
            const Timing timing = one("bf16", {row.m, columns[i], row.group, row.a_from});
            // Each figure includes a fraction of a cycle of start-up, and narrow instructions on a
            // pair of SMs run up to four cycles slower than the formula.
            const double excess = row.cycles[i] - static_cast<double>(timing.interval);
            SCOPED_TRACE(testing::Message() << row.group << ": " << row.m << " x " << columns[i]);
            EXPECT_GT(excess, 0);
            EXPECT_LT(excess, row.group == 2 && columns[i] <= 96 ? 4 + 1 : 1);
        }
    }
}

TEST(Timing, LatenciesMatchMeasurements) {
    EXPECT_EQ(one("bf16", {128, 64, 1, tmem}).latency, 136U);
    EXPECT_EQ(one("bf16", {128, 128, 1, smem}).latency, 200U);
    EXPECT_EQ(one("bf16", {128, 256, 1, smem}).latency, 264U);
    EXPECT_EQ(one("bf16", {64, 64, 1, smem}).latency, 152U);
    EXPECT_EQ(one("bf16", {64, 256, 1, smem}).latency, 248U);
    EXPECT_EQ(one("bf16", {256, 256, 2, smem}).latency, 298U);
    EXPECT_EQ(one("bf16", {128, 256, 2, tmem}).latency, 210U);
}

TEST(Timing, SparseIntervalsFollowTheB300) {
    // A. Demeure measured 66.9, 96.2 and 160.2.
    EXPECT_EQ(one("e4m3.sp", {128, 64}).interval, 64U);
    EXPECT_EQ(one("e4m3.sp", {128, 128}).interval, 96U);
    EXPECT_EQ(one("e4m3.sp", {128, 256}).interval, 160U);
}

TEST(Timing, PeakRatesAreTheDatasheets) {
    constexpr std::uint64_t side = 1024;
    for (const auto& [operation, macs_per_cycle] : {std::pair{"tf32", 2048U},
                                                    {"f16", 4096U},
                                                    {"s8", 8192U},
                                                    {"e4m3", 8192U},
                                                    {"e2m1", 8192U},
                                                    {"mxfp8", 8192U},
                                                    {"mxfp4", 16384U},
                                                    {"nvfp4", 16384U}}) {
        EXPECT_EQ(whole(operation, side, side, side)[0] * macs_per_cycle, side * side * side)
            << operation;
    }
}

TEST(Timing, RefusesShapesThatTheKindLacks) {
    const auto code = [](std::string_view operation, InstructionShape shape) {
        return code_of([&] { one(operation, shape); });
    };
    EXPECT_EQ(code("s8", {128, 24}), ErrorCode::none);
    EXPECT_EQ(code("mxfp8", {128, 256, 2}), ErrorCode::none);
    for (const InstructionShape& shape : {InstructionShape{0, 256},
                                          {96, 256},
                                          {256, 256},
                                          {128, 0},
                                          {128, 12},
                                          {128, 264},
                                          {64, 256, 2},
                                          {256, 24, 2},
                                          {128, 256, 0},
                                          {128, 256, 3},
                                          {128, 256, 1, static_cast<ASource>(2)}}) {
        EXPECT_EQ(code("bf16", shape), ErrorCode::shape) << shape.m << " x " << shape.n;
    }
    EXPECT_EQ(code("s8", {128, 40}), ErrorCode::shape);
    EXPECT_EQ(code("s8", {256, 80, 2}), ErrorCode::none);  // Measured, though not in the manual.
    EXPECT_EQ(code("mxfp8", {64, 256}), ErrorCode::shape);
    EXPECT_EQ(code("mxfp8.sp", {128, 256, 2}), ErrorCode::shape);
}

// The rest is worked by hand from the formulas.

TEST(Timing, CutsARequestIntoInstructions) {
    EXPECT_EQ(whole("bf16", 128, 256, 48), (Counts{384, 520, 3}));
    EXPECT_EQ(whole("bf16", 128, 256, 17), (Counts{256, 392, 2}));
    EXPECT_EQ(whole("e4m3.sp", 128, 256, 128), (Counts{320, 424, 2}));
    EXPECT_EQ(whole("bf16", 256, 256, 16, {256, 256, 2}), (Counts{128, 298, 1}));
    EXPECT_EQ(whole("bf16", 0, 256, 16), (Counts{0, 0, 0}));
}

TEST(Timing, EdgesTakeTheSmallestLegalShape) {
    // 128 x 256, 128 x 8, 64 x 256 and 64 x 8, whose latency is 124.
    EXPECT_EQ(whole("bf16", 129, 257, 16), (Counts{128 + 34 + 128 + 18, 128 + 34 + 128 + 124, 4}));
    EXPECT_EQ(whole("s8", 64, 33, 32), (Counts{28, 144, 1}));              // 64 x 48
    EXPECT_EQ(whole("mxfp8", 1, 1, 32), (Counts{34, 140, 1}));             // 128 x 8
    EXPECT_EQ(whole("mxfp8", 128, 8, 32, {64, 8}), (Counts{34, 140, 1}));  // No M of 64
}

TEST(Timing, TimesEveryOperationOfEveryTarget) {
    for (const Target target : distinct_targets()) {
        for (const Operation& operation : operations(target)) {
            const Timing timing = mma_timing(operation, 128, 256, 8);
            EXPECT_EQ(timing.interval, operation.sparse ? 160U : 128U) << name(operation);
        }
    }
}

TEST(Timing, RefusesWhatCannotBeTimed) {
    EXPECT_EQ(code_of([] { mma_timing({}, 1, 1, 0); }), ErrorCode::shape);
    EXPECT_EQ(code_of([] { mma_timing({}, largest, largest, largest); }), ErrorCode::limit);
    EXPECT_EQ(code_of([] { mma_timing({}, 1, 1, 1, clocked(0)); }), ErrorCode::value);
    EXPECT_EQ(code_of([] { format_time(1, clocked(0)); }), ErrorCode::value);
}

TEST(Timing, APrintedTimeSaysWhoseItIs) {
    EXPECT_EQ(format_time(264),
              "264 cycles, 142.703 ns at 1850 MHz (B200 timing for 1 SM, whatever the arithmetic "
              "target)");
    EXPECT_EQ(format_time(2'501'000, clocked(1'000'400'000, {256, 256, 2})),
              "2501000 cycles, 2.5 ms at 1000.4 MHz (what-if timing, not a B200's, for 2 SMs, "
              "whatever the "
              "arithmetic target)");
}

TEST(Clock, RoundsUpOnce) {
    const Clock clock(b200_hz, -12);
    EXPECT_EQ(clock.time_of(0), 0U);
    EXPECT_EQ(clock.time_of(1), 541U);
    EXPECT_EQ(clock.time_of(37), 20'000U);
    EXPECT_EQ(clock.time_of(b200_hz * 3600), 3'600'000'000'000'000U);
    EXPECT_EQ(clock.cycle_at(0), 0U);
    EXPECT_EQ(clock.cycle_at(1), 1U);
    EXPECT_EQ(clock.cycle_at(541), 1U);
    EXPECT_EQ(clock.cycle_at(542), 2U);
    EXPECT_EQ(Clock(b200_hz, -6).cycle_at(2), 3700U);
}

TEST(Clock, TheTimeOfACycleConvertsBack) {
    std::mt19937_64 random(1);
    for (const int exponent : {-10, -12, -15}) {
        for (int i = 0; i < 10'000; ++i) {
            const std::uint64_t hz = 1 + random() % 10'000'000'000;
            const Clock clock(hz, exponent);
            const Cycles cycle = random() % (hz * 10'000);
            ASSERT_EQ(clock.cycle_at(clock.time_of(cycle)), cycle) << hz << " Hz";
            ASSERT_EQ(clock.cycle_at(clock.time_of(cycle) + 1), cycle + 1) << hz << " Hz";
        }
    }
}

TEST(Clock, RefusesWhatDoesNotFit) {
    EXPECT_EQ(Clock(1'000'000'000, -9).time_of(largest), largest);
    EXPECT_EQ(code_of([] { Clock(1, -12).time_of(18'446'745); }), ErrorCode::limit);
    EXPECT_EQ(code_of([] { Clock(largest, -24).time_of(largest); }), ErrorCode::limit);
    EXPECT_EQ(code_of([] { Clock(b200_hz, -9).cycle_at(largest); }), ErrorCode::limit);
    EXPECT_EQ(code_of([] { return Clock(0, -12); }), ErrorCode::value);
    EXPECT_EQ(code_of([] { return Clock(1, 1); }), ErrorCode::value);
    EXPECT_EQ(code_of([] { return Clock(1, -25); }), ErrorCode::value);
}

TEST(Pipeline, StartsAtTheLaterOfArrivalAndFree) {
    const Timing timing{128, 264, 1};
    Pipeline pipeline(1);
    EXPECT_EQ(pipeline.plan(900, timing).slot.done, 1164U);  // A plan alone leaves no trace.
    for (const auto& [arrival, start] :
         {std::pair{0U, 0U}, {0U, 128U}, {255U, 256U}, {385U, 385U}, {10U, 513U}}) {
        const Passage passage = pipeline.plan(arrival, timing);
        const Slot& slot = passage.slot;
        EXPECT_EQ((Counts{slot.start, slot.free, slot.done}),
                  (Counts{start, start + 128, start + 264}));
        pipeline.occupy(passage);
    }
    EXPECT_EQ(code_of([&] { pipeline.plan(largest - 263, timing); }), ErrorCode::limit);
}

TEST(Pipeline, GivesAPlaceWhenAnEarlierRequestStarts) {
    Pipeline pipeline(2);
    for (const auto& [arrival, start, entry] : {Counts{0, 0, 0},
                                                {0, 100, 0},
                                                {5, 200, 5},
                                                {6, 300, 100},
                                                {250, 400, 250},
                                                {0, 500, 300}}) {
        const Passage passage = pipeline.plan(arrival, {100, 100, 1});
        EXPECT_EQ((Counts{passage.slot.start, passage.queued}), (Counts{start, entry}));
        pipeline.occupy(passage);
    }
}

/// The end of a million requests, each sent at the time that the one before reported.
Cycles after_a_million(Cycles Slot::*awaited, int tick_exponent) {
    const Clock clock(b200_hz, tick_exponent);
    Pipeline pipeline(1);
    Slot slot;
    for (int i = 0; i < 1'000'000; ++i) {
        const Ticks now = clock.time_of(slot.*awaited);
        const Passage passage = pipeline.plan(pipeline.arrival_at(now, clock), {128, 264, 1});
        slot = passage.slot;
        pipeline.occupy(passage);
    }
    return slot.*awaited;
}

TEST(Pipeline, DoesNotDrift) {
    for (const int exponent : {-15, -12, -9, -8}) {
        EXPECT_EQ(after_a_million(&Slot::done, exponent), 264'000'000U) << exponent;
        EXPECT_EQ(after_a_million(&Slot::free, exponent), 128'000'000U) << exponent;
    }
    EXPECT_EQ(after_a_million(&Slot::done, -6), 264'000'000U);
}

}  // namespace
}  // namespace tcgen05
