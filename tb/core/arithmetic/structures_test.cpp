// The structures and conventions of other people's adders. The expected words are worked out in
// the comments, or come from the host's own floating point. tb/python/test_adders.py mixes them.
#include <array>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <random>

#include "core/arithmetic/expect_error.h"
#include "core/arithmetic/probe.h"

namespace tcgen05::tb {
namespace {

constexpr std::uint32_t plus_one = 0x3f800000;
constexpr std::uint32_t minus_zero = 0x80000000;
constexpr std::uint32_t plus_infinity = 0x7f800000;
constexpr std::uint32_t default_nan = 0x7fffffff;

/// Rounds to nearest even. Each of `products` is a value times 1.
Probe adder(Summation summation, std::initializer_list<double> products = {},
            std::string_view operation = "bf16") {
    Probe probe(operation);
    probe.with(&Datapath::summation, summation).with(&Datapath::rounding, Rounding::nearest_even);
    for (const double value : products) probe.product(value);
    return probe;
}

/// 1 plus so many quarters of a last place, wherever a datapath can round it.
void expect_rounded(Rounding rounding, bool negative, std::uint32_t quarters,
                    std::uint32_t places) {
    SCOPED_TRACE(testing::Message() << name(rounding) << ' ' << negative << ' ' << quarters);
    const double unit = negative ? -1 : 1;
    const double small = unit * quarters * 0x1p-25;
    const std::uint32_t base = plus_one | (negative ? minus_zero : 0);
    for (const Summation summation :
         {Summation::window, Summation::exact, Summation::serial, Summation::tree}) {
        EXPECT_EQ(adder(summation, {unit, small}).with(&Datapath::rounding, rounding).d(),
                  base + places);
    }
    Probe aligned = adder(Summation::window, {unit, small});
    aligned.with(&Datapath::fraction_bits, 23).with(&Datapath::alignment, rounding);
    EXPECT_EQ(aligned.d(), base + places);
    Probe late = adder(Summation::exact, {small});
    late.c(base).with(&Datapath::c_entry, CEntry::own_window).with(&Datapath::late_sum_bits, 23);
    EXPECT_EQ(late.with(&Datapath::late_alignment, rounding).d(), base + places);
    Probe tf32("tf32");
    tf32.words({base + (quarters << 11)}, {plus_one}).with(&Datapath::tf32_rounding, rounding);
    EXPECT_EQ(tf32.d(), base + (places << 13));
}

TEST(Structures, EachRoundingInEachPlace) {
    using Places = std::array<std::uint32_t, 6>;
    constexpr Places quarters{1, 2, 3, 4, 6, 9};
    constexpr Places inward{0, 0, 0, 1, 1, 2};
    constexpr Places outward{1, 1, 1, 1, 2, 3};
    constexpr Places even{0, 0, 1, 1, 2, 2};
    constexpr Places odd{1, 1, 1, 1, 1, 3};
    constexpr Places away{0, 1, 1, 1, 2, 2};
    struct Row {
        Rounding rounding;
        Places positive, negative;
    };
    for (const Row& row :
         {Row{Rounding::toward_zero, inward, inward}, Row{Rounding::nearest_even, even, even},
          Row{Rounding::down, inward, outward}, Row{Rounding::up, outward, inward},
          Row{Rounding::odd, odd, odd}, Row{Rounding::nearest_away, away, away}}) {
        for (std::size_t i = 0; i < quarters.size(); ++i) {
            expect_rounded(row.rounding, false, quarters.at(i), row.positive.at(i));
            expect_rounded(row.rounding, true, quarters.at(i), row.negative.at(i));
        }
    }
}

TEST(Structures, AnExactSumLosesNothingOverAnyRange) {
    Probe cancelling = adder(Summation::exact, {0x1p-120});
    EXPECT_EQ(cancelling.product(0x1p127, 0x1p127).product(-0x1p127, 0x1p127).value(), 0x1p-120);
    // 2^-240 decides a tie, either way.
    EXPECT_EQ(adder(Summation::exact, {1, 0x1p-24}).product(0x1p-120, 0x1p-120).d(), plus_one + 1);
    EXPECT_EQ(adder(Summation::exact, {1, 0x3p-24}).product(-0x1p-120, 0x1p-120).d(), plus_one + 1);
}

TEST(Structures, CStartsAChainAndEndsATree) {
    // Half a last place is lost each time that it meets 1 alone.
    Probe chain = adder(Summation::serial, {0x1p-24, 0x1p-24});
    EXPECT_EQ(chain.c(plus_one).d(), plus_one);
    EXPECT_EQ(chain.with(&Datapath::c_entry, CEntry::after_rounding).d(), plus_one + 1);
    EXPECT_EQ(adder(Summation::tree, {0x1p-24, 0x1p-24}).c(plus_one).d(), plus_one + 1);
}

TEST(Structures, AShortTreeAddsAsIfZerosFilledIt) {
    // The third product overflows when it is added to the fourth, which is absent or zero.
    Probe tree = adder(Summation::tree, {-0x1p127, 0});
    EXPECT_EQ(tree.product(0x1p64, 0x1p64).d(), plus_infinity);
    EXPECT_EQ(tree.product(0).d(), plus_infinity);
}

TEST(Structures, ProductsMayOverflowOrBeRoundedFirst) {
    const auto with = [](Probe probe, Products products) {
        return probe.with(&Datapath::products, products).d();
    };
    const Probe huge = adder(Summation::exact).product(0x1p64, 0x1p64).product(-0x1p64, 0x1p64);
    EXPECT_EQ(with(huge, Products::exact), 0U);
    EXPECT_EQ(with(huge, Products::overflowing), default_nan);
    EXPECT_EQ(with(huge, Products::rounded), default_nan);
    // Each is half of the smallest subnormal.
    const Probe tiny = adder(Summation::exact).product(0x1p-75, 0x1p-75).product(0x1p-75, 0x1p-75);
    EXPECT_EQ(with(tiny, Products::overflowing), 1U);
    EXPECT_EQ(with(tiny, Products::rounded), 0U);
}

TEST(Structures, NeighboursArePreAddedInAWindowOfTheirOwn) {
    Probe pairs = adder(Summation::window, {1, 0x1p-5, 0x1p-6, 0});
    pairs.with(&Datapath::pre_add, 2).with(&Datapath::step_length, 4);
    EXPECT_EQ(pairs.with(&Datapath::pre_add_bits, 5).value(), 1 + 0x1p-5 + 0x1p-6);
    EXPECT_EQ(pairs.with(&Datapath::pre_add_bits, 4).value(), 1 + 0x1p-6);
    EXPECT_EQ(pairs.with(&Datapath::order, Order::even_then_odd).value(), 1 + 0x1p-5);
    // A pair that cancels still sets E, so the 1 is cut.
    EXPECT_EQ(adder(Summation::window, {0x1p30, -0x1p30, 1}).with(&Datapath::pre_add, 2).d(), 0U);
}

TEST(Structures, ALateCDoesNotCutTheProducts) {
    // Eight eighths of a last place, each too small for the window that 1 sets.
    Probe probe = adder(Summation::window);
    probe.words(Words(8, 0x3280), Words(8, 0x3f80)).c(plus_one);
    EXPECT_EQ(probe.d(), plus_one);
    EXPECT_EQ(probe.with(&Datapath::c_entry, CEntry::after_rounding).d(), plus_one + 1);
    EXPECT_EQ(probe.with(&Datapath::c_entry, CEntry::own_window).d(), plus_one + 1);
}

TEST(Structures, TheLateWindowHasAWidthForEachSide) {
    // Rounded down at 24 bits, -2^-30 becomes a whole last place below 1.
    Probe small_c = adder(Summation::window, {1});
    small_c.c(0xb0800000).with(&Datapath::c_entry, CEntry::own_window);
    EXPECT_EQ(small_c.d(), plus_one - 1);
    EXPECT_EQ(small_c.with(&Datapath::late_c_bits, 32).d(), plus_one);
    Probe small_sum = adder(Summation::window, {-0x1p-30});
    small_sum.c(plus_one).with(&Datapath::c_entry, CEntry::own_window);
    EXPECT_EQ(small_sum.d(), plus_one);
    EXPECT_EQ(small_sum.with(&Datapath::late_sum_bits, 24).d(), plus_one - 1);
}

TEST(Conventions, GuardBitsHideWhatLiesBelowThem) {
    Probe above_a_tie = adder(Summation::exact, {1, 0x1p-24, 0x1p-30});
    EXPECT_EQ(above_a_tie.with(&Datapath::guard_bits, 7).d(), plus_one + 1);
    EXPECT_EQ(above_a_tie.with(&Datapath::guard_bits, 6).d(), plus_one);
}

TEST(Conventions, AStickyBitBreaksATieUpwardWhateverItsSign) {
    for (const double cut : {0x1p-40, -0x1p-40}) {
        Probe tie = adder(Summation::window, {1, 0x1p-24, cut});
        EXPECT_EQ(tie.d(), plus_one);
        EXPECT_EQ(tie.with(&Datapath::sticky, true).d(), plus_one + 1);
    }
    EXPECT_EQ(adder(Summation::window, {1, 0x1p-24}).with(&Datapath::sticky, true).d(), plus_one);
    EXPECT_EQ(adder(Summation::window, {1, -1, 0x1p-40}).with(&Datapath::sticky, true).d(), 0U);
}

TEST(Conventions, ANarrowAccumulatorWraps) {
    // With E = 0, seven bits in units of 1/16 hold -4 to just under 4.
    const auto sum = [](std::size_t count, std::uint32_t word) {
        Probe probe = adder(Summation::window);
        probe.with(&Datapath::fraction_bits, 4).with(&Datapath::accumulator_bits, 7);
        return probe.words(Words(count, word), Words(count, 0x3f80)).value();
    };
    EXPECT_EQ(sum(3, 0x3f80), 3);
    EXPECT_EQ(sum(4, 0x3f80), -4);
    EXPECT_EQ(sum(9, 0x3f80), 1);
    EXPECT_EQ(sum(4, 0xbf80), -4);
    EXPECT_EQ(sum(5, 0xbf80), 3);
}

TEST(Conventions, SubnormalInputsAreFlushed) {
    const Probe ieee = adder(Summation::window).with(&Datapath::zero_sign, ZeroSign::ieee);
    // -2^-133 x 1 + -0, and -0 x 1 + -2^-149.
    Probe operand = Probe(ieee).words({0x8001}, {0x3f80}).c(minus_zero);
    Probe c = Probe(ieee).product(-0.0).c(minus_zero + 1).with(&Datapath::min_exponent, -512);
    EXPECT_EQ(operand.with(&Datapath::flush_c, Flush::keep_sign).value(), -0x1p-133);
    EXPECT_EQ(operand.with(&Datapath::flush_operands, Flush::keep_sign).d(), minus_zero);
    EXPECT_EQ(operand.with(&Datapath::flush_operands, Flush::positive).d(), 0U);
    EXPECT_EQ(operand.words({0x7f80}, {0x0001}).d(), default_nan);
    EXPECT_EQ(c.with(&Datapath::flush_operands, Flush::keep_sign).d(), minus_zero + 1);
    EXPECT_EQ(c.with(&Datapath::flush_c, Flush::keep_sign).d(), minus_zero);
    EXPECT_EQ(c.with(&Datapath::flush_c, Flush::positive).d(), 0U);
}

TEST(Conventions, EachUnderflowRuleHasItsOwnThreshold) {
    // Just below 2^-126, a word's last place is 2^-149, and that of full precision 2^-150.
    const auto words = [](Underflow underflow) {
        Words all;
        for (const double below : {0x1p-52, 0x1p-50, 0x1p-49}) {
            Probe probe = adder(Summation::exact, {0x1p-126});
            all.push_back(
                probe.product(-below, 0x1p-100).with(&Datapath::underflow, underflow).d());
        }
        return all;
    };
    constexpr std::uint32_t normal = 0x00800000;
    EXPECT_EQ(words(Underflow::gradual), (Words{normal, normal, normal - 1}));
    EXPECT_EQ(words(Underflow::flush_word), (Words{normal, normal, 0}));
    EXPECT_EQ(words(Underflow::flush_after_rounding), (Words{normal, 0, 0}));
    EXPECT_EQ(words(Underflow::flush_before_rounding), (Words{0, 0, 0}));
}

TEST(Conventions, AnOverflowGivesInfinityOrTheLargestNumber) {
    const auto magnitudes = [](OnOverflow overflow, Rounding rounding) {
        Words both;
        for (const double a : {0x1p64, -0x1p64}) {
            Probe probe("bf16");
            probe.with(&Datapath::overflow, overflow).with(&Datapath::rounding, rounding);
            both.push_back(probe.product(a, 0x1p64).d() - (a < 0 ? minus_zero : 0));
        }
        return both;
    };
    constexpr std::uint32_t largest = plus_infinity - 1;
    EXPECT_EQ(magnitudes(OnOverflow::infinity, Rounding::odd), Words(2, plus_infinity));
    EXPECT_EQ(magnitudes(OnOverflow::largest, Rounding::nearest_even), Words(2, largest));
    EXPECT_EQ(magnitudes(OnOverflow::ieee, Rounding::nearest_even), Words(2, plus_infinity));
    EXPECT_EQ(magnitudes(OnOverflow::ieee, Rounding::nearest_away), Words(2, plus_infinity));
    EXPECT_EQ(magnitudes(OnOverflow::ieee, Rounding::toward_zero), Words(2, largest));
    EXPECT_EQ(magnitudes(OnOverflow::ieee, Rounding::odd), Words(2, largest));
    EXPECT_EQ(magnitudes(OnOverflow::ieee, Rounding::up), (Words{plus_infinity, largest}));
    EXPECT_EQ(magnitudes(OnOverflow::ieee, Rounding::down), (Words{largest, plus_infinity}));

    Probe narrow = adder(Summation::window).product(0x1p64, 0x1p64);
    narrow.with(&Datapath::overflow, OnOverflow::largest).with(&Datapath::result_bits, 7);
    EXPECT_EQ(narrow.d(), 0x7f7f0000U);
    EXPECT_EQ(narrow.c(plus_infinity).d(), plus_infinity);  // That is no overflow.
}

TEST(Conventions, TheSignOfZero) {
    const std::array probes{
        adder(Summation::exact).product(-0x1p-100, 0x1p-100),
        adder(Summation::exact, {-0.0}).c(minus_zero),
        adder(Summation::exact, {1, -1}).with(&Datapath::rounding, Rounding::down),
        adder(Summation::exact, {1, -1}).c(minus_zero),
        adder(Summation::exact, {0}).with(&Datapath::rounding, Rounding::down)};
    const auto words = [&](ZeroSign rule) {
        Words all;
        for (Probe probe : probes) all.push_back(probe.with(&Datapath::zero_sign, rule).d());
        return all;
    };
    EXPECT_EQ(words(ZeroSign::positive), Words(5, 0));
    EXPECT_EQ(words(ZeroSign::underflow), (Words{minus_zero, 0, 0, 0, 0}));
    EXPECT_EQ(words(ZeroSign::ieee), (Words{minus_zero, minus_zero, minus_zero, 0, 0}));
}

TEST(Conventions, TheNanWordIsANanInEveryFormat) {
    const auto words = [](std::uint32_t nan) {
        Words all;
        for (const char* operation : {"f16", "f16.f16.f16.f16", "f16.f16.f16.bf16"}) {
            all.push_back(Probe(operation).words({0x7c00}, {0}).with(&Datapath::nan_word, nan).d());
        }
        return all;
    };
    EXPECT_EQ(words(0xffc00000), (Words{0xffc00000, 0xfe00, 0xffc0}));
    EXPECT_EQ(words(0x7f800001), (Words{0x7f800001, 0x7c01, 0x7f81}));
}

TEST(Bf16Accumulator, RoundsEachStepAndNeedsADatapath) {
    constexpr std::string_view operation = "f16.bf16.bf16.bf16";
    // From 256 on, bf16 counts in twos.
    EXPECT_EQ(adder(Summation::window, {1}, operation).c(0x4380).value(), 256);
    EXPECT_EQ(adder(Summation::window, {1, 1}, operation).c(0x4380).value(), 258);
    EXPECT_EQ(adder(Summation::window, {1}, operation).at(16).product(1).c(0x4380).value(), 256);
    EXPECT_EQ(adder(Summation::window, {0x1p-133}, operation).d(), 1U);
    EXPECT_EQ(adder(Summation::window, {0x1p127, 0x1p127}, operation).d(), 0x7f80U);
    EXPECT_EQ(adder(Summation::window, {448, 2}, "f8f6f4.e4m3.e4m3.bf16").d(), 0x43e1U);

    expect_error(ErrorCode::target, "a datapath of your own",
                 [&] { Probe(operation).product(1).d(); });
    expect_error(ErrorCode::datapath, "must be 1 to 7",
                 [&] { Probe(operation).product(1).with(&Datapath::result_bits, 8).d(); });
    expect_error(ErrorCode::operation, "d_type", [] { Probe("i8.s8.s8.bf16").product(1).d(); });
}

/// Only a step that holds both ends keeps the 1 between them.
Probe across(std::size_t length, std::string_view operation = "bf16") {
    Probe probe = adder(Summation::exact, {0x1p15}, operation);
    probe.product(0x1p-14, 0x1p-14).at(length - 1).product(-0x1p15);
    return probe.with(&Datapath::step_length, static_cast<int>(length));
}

TEST(LongStep, IsComputedWholeUnlessTheCallerEndsIt) {
    for (const std::size_t length : {33U, 48U, 128U}) {
        for (const char* operation : {"tf32", "bf16", "e5m2"}) {
            EXPECT_EQ(across(length, operation).value(), 0x1p-28) << operation << length;
        }
    }
    EXPECT_EQ(across(32).with(&Datapath::within_instruction, true).value(), 0);
    EXPECT_EQ(across(32).instruction_k(16).value(), 0);
    // The second step starts at 24, not at NVIDIA's 16 or 32.
    EXPECT_EQ(across(24).product(0x1p15).at(47).product(-0x1p15).value(), 0x1p-28);
    EXPECT_EQ(across(24).product(0x1p15).at(48).product(-0x1p15).value(), 0);
    // C is scaled once, since the step is one instruction.
    EXPECT_EQ(across(32).c(0x31800000).c_shift(1).value(), 0x3p-29);
}

TEST(LongStep, IsRefusedByTheScheduleThatSplitsAnInstruction) {
    Probe probe("e4m3", hopper_mma);
    probe.product(1).with(&Datapath::step_length, 64);
    expect_error(ErrorCode::datapath, "split_then_add ends a step", [&] { probe.d(); });
    EXPECT_EQ(probe.with(&Datapath::within_instruction, true).value(), 1);
}

TEST(LongStep, NoTargetHasOne) {
    for (const Target target : targets()) {
        for (const Operation& operation : operations(target)) {
            if (operation.d_type == Format::s32) continue;
            EXPECT_LE(static_cast<std::size_t>(datapath(operation, target).step_length),
                      stored_k(operation, instruction_k(operation)))
                << name(operation) << " on " << name(target);
        }
    }
}

using Indices = std::array<std::size_t, 8>;

float host_value(std::uint32_t word) {
    float value = 0;
    std::memcpy(&value, &word, sizeof value);
    return value;
}

/// One step of eight bf16 products, in the host's current rounding mode.
std::uint32_t host_step(Summation summation, const Indices& order, const Words& a, const Words& b,
                        std::uint32_t c) {
    volatile float sum = host_value(c);
    std::array<volatile float, 8> level{};
    for (std::size_t i = 0; i < order.size(); ++i) {
        const float left = host_value(a[order.at(i)] << 16);
        const float right = host_value(b[order.at(i)] << 16);
        if (summation == Summation::serial) sum = std::fma(left, right, float{sum});
        level.at(i) = left * right;
    }
    for (const std::size_t count : {4U, 2U, 1U}) {
        for (std::size_t i = 0; i < count; ++i) level.at(i) = level.at(2 * i) + level.at(2 * i + 1);
    }
    if (summation == Summation::tree) sum = sum + level[0];
    const float result = sum;
    std::uint32_t word = 0;
    std::memcpy(&word, &result, sizeof word);
    return std::isnan(result) ? default_nan : word;
}

void expect_as_the_host(Summation summation, Order order, const Indices& indices) {
    constexpr std::array<std::pair<Rounding, int>, 4> modes{{{Rounding::toward_zero, FE_TOWARDZERO},
                                                             {Rounding::nearest_even, FE_TONEAREST},
                                                             {Rounding::down, FE_DOWNWARD},
                                                             {Rounding::up, FE_UPWARD}}};
    // Operands whose products underflow, are subnormal, are ordinary and overflow.
    constexpr std::array<std::uint32_t, 4> exponent_fields{42, 54, 120, 181};
    std::mt19937 random(1);
    const auto word = [&](std::uint32_t field) {
        const auto bits = static_cast<std::uint32_t>(random());
        if (bits % 16 == 0) return bits & minus_zero;
        return (bits & 0x807fffff) | (field + static_cast<std::uint32_t>(random() % 12)) << 23;
    };
    for (std::size_t trial = 0; trial < 400; ++trial) {
        const auto [rounding, host_mode] = modes.at(trial % 4);
        const std::uint32_t field = exponent_fields.at(trial / 4 % 4);
        Words a(8);
        Words b(8);
        for (std::uint32_t& each : a) each = word(field) >> 16;
        for (std::uint32_t& each : b) each = word(field) >> 16;
        const std::uint32_t c = field < 64 ? word(0) & 0x800000ff : word(2 * field - 120);

        Probe probe = adder(summation);
        probe.with(&Datapath::step_length, 8).with(&Datapath::order, order);
        probe.with(&Datapath::rounding, rounding).with(&Datapath::zero_sign, ZeroSign::ieee);
        probe.with(&Datapath::overflow, OnOverflow::ieee);
        if (summation == Summation::tree) probe.with(&Datapath::products, Products::rounded);
        std::fesetround(host_mode);
        const std::uint32_t expected = host_step(summation, indices, a, b, c);
        std::fesetround(FE_TONEAREST);
        ASSERT_EQ(probe.words(a, b).c(c).d(), expected) << "trial " << trial;
    }
}

TEST(Structures, AChainAndATreeInEachOrderAreTheHostsArithmetic) {
    for (const Summation summation : {Summation::serial, Summation::tree}) {
        expect_as_the_host(summation, Order::ascending, {0, 1, 2, 3, 4, 5, 6, 7});
        expect_as_the_host(summation, Order::descending, {7, 6, 5, 4, 3, 2, 1, 0});
        expect_as_the_host(summation, Order::even_then_odd, {0, 2, 4, 6, 1, 3, 5, 7});
        expect_as_the_host(summation, Order::halves, {0, 4, 2, 6, 1, 5, 3, 7});
    }
}

}  // namespace
}  // namespace tcgen05::tb
