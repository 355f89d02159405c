// The targets' datapaths against the published figures, and what each field of a user's own does.
#include <cmath>

#include "core/arithmetic/expect_error.h"
#include "core/arithmetic/probe.h"

namespace tcgen05::tb {
namespace {

constexpr std::uint32_t word_of_one = 0x3f800000;
constexpr std::uint32_t minus_one = 0xbf800000;

struct Published {
    std::vector<Target> targets;
    std::vector<const char*> operations;
    int step_length, fraction_bits;
    std::optional<int> min_exponent_f32, min_exponent_f16;
    int result_bits = 23;
};

std::vector<Published> published_product_paths() {
    const std::vector<Target> since_hopper{b200, geforce_50, b200_mma, hopper, hopper_mma};
    return {
        {since_hopper, {"tf32"}, 8, 25, -133, {}},
        {since_hopper, {"f16", "bf16"}, 16, 25, -133, -21},
        {{b200, geforce_50}, {"e5m2"}, 32, 25, -133, -21},
        {{hopper}, {"e5m2"}, 32, 13, {}, {}, 13},
        {{ada}, {"e5m2"}, 16, 13, {}, {}, 13},
        {{ampere, ampere_86, ada}, {"tf32"}, 4, 24, -132, {}},
        {{ampere, ampere_86, ada}, {"f16", "bf16"}, 8, 24, -132, -20},
        {{volta}, {"f16"}, 4, 23, {}, -19},
    };
}

void expect_path(const Published& row, const char* operation_name, Target target) {
    SCOPED_TRACE(name(target) + " " + operation_name);
    // Two products of 2^20 cancel, and a small one shows how wide and how long the step is.
    const auto survives = [&](int k, int binades_below) {
        Probe probe(operation_name, target);
        probe.product(0x1p10, 0x1p10).product(-0x1p10, 0x1p10).at(static_cast<std::size_t>(k));
        return probe.product(std::ldexp(1, 20 - binades_below)).d() != 0;
    };
    EXPECT_TRUE(survives(row.step_length - 1, row.fraction_bits));
    EXPECT_FALSE(survives(row.step_length - 1, row.fraction_bits + 1));
    EXPECT_TRUE(survives(row.step_length, row.fraction_bits + 1));

    Operation operation = parse_operation(operation_name);
    EXPECT_EQ(datapath(operation, target).min_exponent, row.min_exponent_f32);
    EXPECT_EQ(datapath(operation, target).result_bits, row.result_bits);
    operation.d_type = Format::f16;
    if (!check(operation, target).legal()) return;
    EXPECT_EQ(datapath(operation, target).min_exponent, row.min_exponent_f16);
    EXPECT_EQ(datapath(operation, target).result_bits, 10);
}

TEST(Datapath, EachTargetHasItsPublishedFigures) {
    for (const Published& row : published_product_paths()) {
        for (const Target target : row.targets) {
            for (const char* operation : row.operations) expect_path(row, operation, target);
        }
    }
}

TEST(Datapath, BlackwellsBlockScaledKinds) {
    const auto figures = [](const char* operation, Target target) {
        const Datapath path = datapath(parse_operation(operation), target);
        return std::vector<int>{path.step_length, path.fraction_bits, path.min_exponent.value_or(0),
                                path.group_size};
    };
    for (const Target target : {b200, geforce_50}) {
        EXPECT_EQ(figures("mxfp8", target), std::vector<int>({32, 25, -133, 1}));
        EXPECT_EQ(figures("mxfp4", target), std::vector<int>({64, 35, -139, 16}));
        EXPECT_EQ(figures("nvfp4.sp", target), std::vector<int>({64, 35, -139, 16}));
    }
}

TEST(OwnDatapath, StepLengthAndFractionBits) {
    const Probe probe = Probe("bf16").product(1).product(-1).product(0x1p-30);
    EXPECT_EQ(Probe(probe).with(&Datapath::step_length, 3).value(), 0);
    EXPECT_EQ(Probe(probe).with(&Datapath::step_length, 2).value(), 0x1p-30);
    EXPECT_EQ(Probe(probe).with(&Datapath::fraction_bits, 29).value(), 0);
    EXPECT_EQ(Probe(probe).with(&Datapath::fraction_bits, 30).value(), 0x1p-30);
}

TEST(OwnDatapath, AStepSpansTwoInstructionsUnlessItMustNot) {
    Probe probe("bf16");
    probe.product(1).product(-1).at(16).product(0x1p-30);
    EXPECT_EQ(probe.with(&Datapath::step_length, 64).value(), 0);
    EXPECT_EQ(probe.with(&Datapath::within_instruction, true).value(), 0x1p-30);
}

TEST(OwnDatapath, MinExponent) {
    // 2^-140 - 2^-160: only without a floor does the small product count, and the sum is cut.
    Probe tiny("bf16");
    tiny.product(0x1p-70, 0x1p-70).product(-0x1p-80, 0x1p-80);
    EXPECT_EQ(tiny.with(&Datapath::min_exponent, std::nullopt).d(), 0x1ffU);

    Probe probe("bf16");
    probe.product(1).product(0x1p-15).product(0x1p-16);
    EXPECT_EQ(probe.with(&Datapath::min_exponent, 10).value(), 1 + 0x1p-15);
    EXPECT_EQ(probe.with(&Datapath::min_exponent, 512).value(), 0);
    EXPECT_EQ(probe.with(&Datapath::min_exponent, -512).value(), 1 + 0x3p-16);
}

/// What each direction makes of 1.5, 2.5, -1.5 and 2.75 units.
void expect_each_direction(const std::function<double(Rounding, double)>& rounded) {
    const auto all = [&](Rounding direction) {
        return std::vector<double>{rounded(direction, 1.5), rounded(direction, 2.5),
                                   rounded(direction, -1.5), rounded(direction, 2.75)};
    };
    EXPECT_EQ(all(Rounding::toward_zero), std::vector<double>({1, 2, -1, 2}));
    EXPECT_EQ(all(Rounding::nearest_even), std::vector<double>({2, 2, -2, 3}));
    EXPECT_EQ(all(Rounding::down), std::vector<double>({1, 2, -2, 2}));
    EXPECT_EQ(all(Rounding::up), std::vector<double>({2, 3, -1, 3}));
}

TEST(OwnDatapath, Alignment) {
    expect_each_direction([](Rounding direction, double units) {
        Probe probe("bf16");
        probe.product(0x1p25).product(-0x1p25).product(units);
        return probe.with(&Datapath::alignment, direction).value();
    });
}

TEST(OwnDatapath, Rounding) {
    expect_each_direction([](Rounding direction, double units) {
        const double base = std::copysign(0x1p23, units);
        Probe probe("bf16");
        probe.product(base).product(units);
        return probe.with(&Datapath::rounding, direction).value() - base;
    });
}

TEST(OwnDatapath, OverflowIsInfinityInEveryDirection) {
    Probe probe("bf16");
    probe.product(0x1p64, 0x1p64);
    EXPECT_EQ(probe.with(&Datapath::rounding, Rounding::down).d(), 0x7f800000U);
}

TEST(OwnDatapath, ResultBits) {
    Probe probe("bf16");
    probe.product(1).product(0x3p-5);
    EXPECT_EQ(probe.with(&Datapath::result_bits, 5).value(), 1 + 0x3p-5);
    EXPECT_EQ(probe.with(&Datapath::result_bits, 4).value(), 1 + 0x1p-4);
    EXPECT_EQ(probe.with(&Datapath::rounding, Rounding::nearest_even).value(), 1 + 0x1p-3);
}

TEST(OwnDatapath, GroupSize) {
    EXPECT_EQ(nvfp4_group_size_probe().with(&Datapath::group_size, 8).value(), 0x1p-19);
    EXPECT_EQ(nvfp4_group_size_probe().with(&Datapath::group_size, 4).value(), 0);

    // Without groups the elements' exponents count: 4 x 4 lifts E from 0 to 4.
    Probe probe("mxfp4");
    probe.product(4, 4).product(-4, 4).at(32).product(1).scales({127, 127 - 32}, {127, 127});
    EXPECT_EQ(probe.value(), 0x1p-32);
    EXPECT_EQ(probe.with(&Datapath::group_size, 1).value(), 0);
}

TEST(OwnDatapath, Schedule) {
    // 1 and one and a half units: cut inside a fused sum, rounded to even by a last addition.
    const auto result = [](Target target, Schedule schedule) {
        Probe probe("e5m2", target);
        return probe.product(-0x3p-12, 0x1p-12)
            .c(minus_one)
            .with(&Datapath::schedule, schedule)
            .d();
    };
    EXPECT_EQ(result(b200, Schedule::split_then_add), minus_one + 2);
    EXPECT_EQ(result(b200_mma, Schedule::chain), minus_one + 1);
}

TEST(OwnDatapath, TheBoundsThemselvesWork) {
    Probe widest("nvfp4");
    widest.words(Words(64, 7), Words(64, 7)).scales(Words(4, 0x7e), Words(4, 0x7e));
    widest.with(&Datapath::fraction_bits, 48);
    EXPECT_EQ(widest.value(), 64.0 * 6 * 6 * 448 * 448);
    EXPECT_EQ(widest.with(&Datapath::group_size, 1).c(0x42000000).value(),
              64.0 * 6 * 6 * 448 * 448 + 32);

    // 1 + 1.5 = 2.5, which one fraction bit cuts to 2; and 2 + 1.5 is aligned as 2 + 1.
    Probe narrowest("bf16");
    narrowest.with(&Datapath::step_length, 1).with(&Datapath::fraction_bits, 1);
    narrowest.with(&Datapath::result_bits, 1);
    EXPECT_EQ(narrowest.c(word_of_one).product(1.75).product(1.5).value(), 3);
}

TEST(OwnDatapath, IsRefusedOutsideTheBounds) {
    const auto refuses = [](const char* operation, auto field, auto value, const char* text) {
        expect_error(ErrorCode::datapath, text,
                     [&] { Probe(operation).product(1).with(field, value).d(); });
    };
    refuses("bf16", &Datapath::step_length, 0, "step_length is 0, but must be 1 to 128");
    refuses("bf16", &Datapath::step_length, 129, "step_length is 129");
    refuses("bf16", &Datapath::fraction_bits, 0, "fraction_bits is 0, but must be 1 to 48");
    refuses("bf16", &Datapath::fraction_bits, 49, "fraction_bits is 49");
    refuses("bf16", &Datapath::min_exponent, -513, "min_exponent is -513, but must be -512 to 512");
    refuses("bf16", &Datapath::min_exponent, 513, "min_exponent is 513");
    refuses("bf16", &Datapath::result_bits, 0, "result_bits is 0, but must be 1 to 23");
    refuses("f16.f16.f16.f16", &Datapath::result_bits, 11, "is 11, but must be 1 to 10");
    refuses("bf16", &Datapath::alignment, Rounding{6}, "alignment is 6");
    refuses("bf16", &Datapath::rounding, Rounding{-1}, "rounding is -1");
    refuses("e4m3", &Datapath::schedule, Schedule{2}, "schedule is 2");
    refuses("mxfp8", &Datapath::schedule, Schedule::split_then_add, "not for mxf8f6f4");
    refuses("bf16", &Datapath::group_size, 2, "only mxf4 and mxf4nvf4 have groups");
    refuses("nvfp4", &Datapath::group_size, 0, "group_size is 0");
    refuses("nvfp4", &Datapath::group_size, 32, "and the scale block (16)");
    refuses("nvfp4", &Datapath::step_length, 24, "must divide step_length (24)");
    refuses("s8", &Datapath::step_length, 16, "is exact and has no datapath");
}

}  // namespace
}  // namespace tcgen05::tb
