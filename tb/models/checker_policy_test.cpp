// The checker under a comparison policy. Words are worked by hand.
#include <gtest/gtest.h>

#include <tcgen05/checker.h>

#include "core/arithmetic/expect_error.h"

namespace tcgen05 {
namespace {

Matrix single_word(int bits, std::uint32_t word) {
    Matrix matrix(bits, 1, 1);
    matrix.set(0, 0, word);
    return matrix;
}

/// 0 x 0 + C, whose result is C, or 7fffffff for a NaN.
struct OnlyC {
    explicit OnlyC(std::uint32_t word) : c(single_word(32, word)) {}
    Request request(const MutableView& d = {}, const char* operation = "bf16") const {
        return {parse_operation(operation), zero, zero, c, d};
    }

    Matrix zero = single_word(16, 0);
    Matrix c;
};

Checker checker_with(const ComparisonPolicy& policy) {
    CheckerConfig config;
    config.policy = policy;
    return Checker(config);
}

TEST(CheckerPolicy, LetsThroughJustWhatItNames) {
    const ComparisonPolicy nan{true};
    const ComparisonPolicy zero{false, true};
    const ComparisonPolicy two_ulps{false, false, 2};
    const ComparisonPolicy any_distance{true, true, 0xffffffff};
    const ComparisonPolicy waiver{false, false, 0, {"subnormal_c"}};
    struct Case {
        ComparisonPolicy policy;
        std::uint32_t expected;
        std::uint32_t actual;
        bool passes;
    };
    for (const Case& each : std::vector<Case>{
             {{}, 0x7fffffff, 0x7fc00000, false},
             {{}, 0, 0x80000000, false},
             {nan, 0x7fffffff, 0xff800001, true},
             {nan, 0x7fffffff, 0x7f800000, false},
             {nan, 0x3f800000, 0x7fc00000, false},
             {zero, 0, 0x80000000, true},
             {zero, 0, 1, false},
             {two_ulps, 0x3f800000, 0x3f7ffffe, true},
             {two_ulps, 0xbf800000, 0xbf800002, true},
             {two_ulps, 0x3f800000, 0x3f800003, false},
             {two_ulps, 0, 0x80000000, false},
             {two_ulps, 0x7fffffff, 0x7ffffffe, false},
             {any_distance, 1, 0x80000001, false},
             {any_distance, 0x7f7fffff, 0x7f800000, false},
             {waiver, 1, 0x7fc00000, true},
             {waiver, 0x00800000, 1, false},
         }) {
        Checker checker = checker_with(each.policy);
        checker.expect(OnlyC(each.expected).request());
        const Matrix d = single_word(32, each.actual);
        EXPECT_EQ(checker.observe(d).has_value(), !each.passes) << std::hex << each.actual;
        EXPECT_EQ(checker.passed(), each.passes);
        EXPECT_EQ(checker.counts().let_through.total(), each.passes ? 1U : 0U);
    }
    tb::expect_error(ErrorCode::value, "subnormal_c", [] {
        checker_with({false, false, 0, {"tiny"}});
    });
}

TEST(CheckerPolicy, KeepsIntegersExact) {
    Checker checker = checker_with({true, true, 5});
    checker.expect(OnlyC(7).request({}, "s8"));
    const Matrix d = single_word(32, 8);
    EXPECT_TRUE(checker.observe(d));
    EXPECT_EQ(checker.summary().find("diagnose"), std::string::npos);
}

TEST(CheckerPolicy, DoesNotTakeAMissingWriteForATolerableWord) {
    Checker checker = checker_with({true});
    Matrix d = single_word(32, 0x7fc00000);
    checker.expect_write(OnlyC(0x7fffffff).request(d));
    EXPECT_TRUE(checker.observe(d));
}

TEST(CheckerPolicy, EndsWithTheCausesOfAllMismatchesAndNamesNoTarget) {
    Checker checker;
    const Matrix flushed = single_word(32, 0);
    for (std::uint32_t c = 1; c <= 30; ++c) {
        checker.expect(OnlyC(c <= 12 ? 0x7f800000 : c << 8).request());
        checker.observe(flushed);
    }
    EXPECT_NE(checker.summary().find("\n  18 with a subnormal C (subnormal_c)\n"
                                     "  12 with an infinite C (infinite_c)\nIf the design"),
              std::string::npos)
        << checker.summary();

    // 448 + 2^-6 is 448 on Hopper.
    const Matrix a = encode(Format::e4m3, {448, 0x1p-6}, 1, 2);
    const Matrix b = encode(Format::e4m3, {1, 1}, 2, 1);
    const Matrix d = single_word(32, 0x43e00000);
    Checker fresh;
    fresh.expect({parse_operation("e4m3"), a, b, {}, {}});
    const std::string message = fresh.observe(d).value_or("");
    EXPECT_NE(message.find("fraction_bits"), std::string::npos) << message;
    EXPECT_EQ(message.find("sm_90"), std::string::npos) << message;
}

TEST(CheckerPolicy, SaysWhyAnUnchangedCInPlaceProvesNothing) {
    Checker checker;
    OnlyC only(0x3f800000);
    checker.expect_write(only.request(only.c));
    EXPECT_FALSE(checker.observe(only.c));
    EXPECT_FALSE(checker.passed());
    EXPECT_NE(checker.summary().find("Use products that change C"), std::string::npos);
    EXPECT_EQ(checker.summary().find("expect_write"), std::string::npos);
}

}  // namespace
}  // namespace tcgen05
