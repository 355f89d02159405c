// The exact kernel on both sides of each of its conditions: the words, and which kernel gave them.
#include <cmath>

#include <gtest/gtest.h>

#include "core/kernels/engines.h"

namespace tcgen05::tb {
namespace {

constexpr const char* mxfp6 = "mxf8f6f4.e3m2.e3m2.f32.ue8m0.1x";

class ExactKernel : public EngineTest {
protected:
    /// One word, with every element equal, scales of 1 and a C of 0.
    static Operands uniform(const char* text, double element, std::size_t instructions = 1) {
        const Operation operation = parse_operation(text);
        Operands operands = random_operands(
            operation, 1, 1, instructions * instruction_k(operation), Data::normal, 1);
        fill(operands.a, operation.a_type, element);
        fill(operands.b, operation.b_type, element);
        fill(operands.c, Format::f32, 0);
        if (operation.scale_type) {
            fill(operands.scale_a, *operation.scale_type, 1);
            fill(operands.scale_b, *operation.scale_type, 1);
        }
        return operands;
    }

    static void fill(const MutableView& words, Format format, double value) {
        for (std::size_t row = 0; row < words.rows; ++row) {
            for (std::size_t column = 0; column < words.columns; ++column) {
                words.set(row, column, encode(format, value));
            }
        }
    }

    /// The share of the steps that the exact kernel takes, on the engine where it takes the fewest.
    /// All engines must give the reference's words.
    static double exact_share(const Request& request) {
        EXPECT_TRUE(engines_match_reference(request));
        double least = 1;
        for (const kernels::Engine& engine : kernels::engines()) {
            const auto [exact, fast, general] = engine.prepare(Problem(request), 1)->run();
            least = std::min(
                least, static_cast<double>(exact) / static_cast<double>(exact + fast + general));
        }
        return least;
    }

    /// A value of either sign with `bits` random bits below 2^`exponent`.
    double random_value(int exponent, int bits) {
        const double fraction = std::ldexp(between(0, (1 << bits) - 1), -bits);
        return std::ldexp(between(0, 1) == 0 ? 1 + fraction : -1 - fraction, exponent);
    }

    /// Scales over so many binades, and a C anywhere from far below the window to above it.
    Operands near_the_limits(const Operation& operation, int spread) {
        const std::size_t unit = operation.sparse ? chunk_k(operation) : 1;
        const std::size_t m = up_to(4) == 1 ? 30 + up_to(5) : up_to(6);
        const std::size_t n = up_to(3) == 1 ? up_to(70) : up_to(3);
        const std::size_t k = unit * up_to(6 * instruction_k(operation) / unit);
        const Data data =
            std::array{Data::normal, Data::zeros, Data::cancelling, Data::carries}[up_to(4) - 1];
        Operands operands = random_operands(operation, m, n, k, data, up_to(1U << 30));
        const int reach = operation.scale_type == Format::ue8m0 ? 32 : 6;
        const int centre = operation.scale_type ? between(-reach, reach) : 0;
        for (Matrix* scales : {&operands.scale_a, &operands.scale_b}) {
            for (std::size_t i = 0; i < scales->rows() * scales->columns(); ++i) {
                const double scale = std::abs(random_value(centre - between(0, spread), 3));
                scales->set(i / scales->columns(), i % scales->columns(),
                            encode(operation.scale_type.value_or(Format::ue8m0), scale));
            }
        }
        const int largest_c = 2 * centre + between(-40, 36);
        const int bits = between(0, 23);
        for (std::size_t i = 0; i < m * n; ++i) {
            const double c = random_value(largest_c - between(0, 3), bits);
            operands.c.set(i / n, i % n, encode(Format::f32, up_to(8) == 1 ? 0 : c));
        }
        return operands;
    }

    /// Steps and instructions of other lengths, and conventions for the smallest sums.
    void change_datapath(Request& request) {
        const Operation& operation = request.operation;
        Datapath& path = request.datapath.emplace(datapath(operation));
        path.fraction_bits = between(22, 36);
        if (path.group_size > 1) path.group_size = 1 << between(0, 4);
        if (up_to(3) == 1) {
            path.step_length = operation.scale_type ? 32 * between(1, 4) : 4 * between(1, 32);
        } else if (!operation.scale_type && up_to(2) == 1) {
            request.instruction_k = std::size_t{8} << between(0, 2);
        }
        if (up_to(2) == 1) return;
        path.flush_c = static_cast<Flush>(between(0, 2));
        path.underflow = static_cast<Underflow>(between(0, 3));
        path.zero_sign = static_cast<ZeroSign>(between(0, 2));
        path.sticky = up_to(2) == 1;
        path.min_exponent = between(-130, -125);
    }

    /// A few special words in C, and sometimes a scale that is NaN or the smallest word.
    void plant_specials(Operands& operands) {
        constexpr std::array specials{0x80000000U, 0x80000000U, 1U,         0x807fffffU,
                                      0x00800000U, 0xff800000U, 0x7fc00000U};
        const auto plant = [this](Matrix& matrix, std::uint32_t word) {
            const std::size_t row = up_to(matrix.rows()) - 1;
            matrix.set(row, up_to(matrix.columns()) - 1, word);
        };
        for (int i = 0; i < 3; ++i) plant(operands.c, specials[up_to(specials.size()) - 1]);
        const std::optional<Format> scale_type = operands.operation.scale_type;
        if (!scale_type || up_to(2) == 1) return;
        const std::uint32_t word = up_to(2) == 1 ? 0 : encode(*scale_type, std::nan(""));
        plant(up_to(2) == 1 ? operands.scale_a : operands.scale_b, word);
    }

    void check_near_the_limits(int rounds) {
        double shares = 0;
        int cases = 0;
        for (const Operation& operation : operations()) {
            if (info(operation.a_type).bits > 6 || info(operation.b_type).bits > 6 ||
                operation.d_type != Format::f32)
                continue;
            for (int round = 0; round < rounds && !HasFailure(); ++round, ++cases) {
                Operands operands = near_the_limits(operation, between(0, 1) * between(0, 14));
                if (up_to(4) == 1) plant_specials(operands);
                Request request = operands.request();
                if (up_to(2) == 1) change_datapath(request);
                shares += exact_share(request);
            }
        }
        EXPECT_GT(shares, 0.3 * cases);
        EXPECT_LT(shares, 0.9 * cases);
    }
};

TEST_F(ExactKernel, MatchesTheReferenceNearItsLimits) { check_near_the_limits(60); }

using SlowExactKernel = ExactKernel;

TEST_F(SlowExactKernel, MatchesTheReferenceOnManyMoreCases) { check_near_the_limits(3000); }

TEST_F(ExactKernel, TakesOrdinaryDataWithItsC) {
    for (const char* text : {"nvfp4", "mxfp4", "nvfp4.sp", "e3m2", "e2m3.sp", "e2m1", mxfp6}) {
        Operands operands = random_operands(parse_operation(text), 33, 70, 200, Data::normal, 1);
        EXPECT_EQ(exact_share(operands.request()), 1) << text;
    }
    Operands fp8 = random_operands(parse_operation("e4m3"), 2, 2, 32, Data::normal, 1);
    EXPECT_EQ(exact_share(fp8.request()), 0);
}

TEST_F(ExactKernel, TakesACUntilItCutsAProduct) {
    // The products are 2^-8, which F = 25 keeps below 2^18.
    Operands operands = uniform("e3m2", 0.0625);
    for (const double sign : {1.0, -1.0}) {
        fill(operands.c, Format::f32, sign * (0x1p18 - 0x1p-6));
        EXPECT_EQ(exact_share(operands.request()), 1);
        fill(operands.c, Format::f32, sign * 0x1p18);
        EXPECT_EQ(exact_share(operands.request()), 0);
    }
    for (const double c : {-HUGE_VAL, std::nan("")}) {
        fill(operands.c, Format::f32, c);
        EXPECT_EQ(exact_share(operands.request()), 0);
    }
}

TEST_F(ExactKernel, SeesASumOutgrowThatLimitInALaterStep) {
    // Each step adds 2^-3, so the third finds 2^18.
    Operands operands = uniform("e3m2", 0.0625, 4);
    fill(operands.c, Format::f32, 0x1p18 - 0x1p-2);
    EXPECT_EQ(exact_share(operands.request()), 0.5);
}

TEST_F(ExactKernel, CutsWhatAnEarlierStepLeftBelowALaterWindow) {
    // The first step gives 32 x its scale. The second's products cancel, and its window ends at
    // 2^-5.
    Operands operands = uniform(mxfp6, 1, 2);
    fill(operands.a.view().block(0, 48, 1, 16), Format::e3m2, -1);
    operands.scale_a.set(0, 1, encode(Format::ue8m0, 0x1p20));
    for (const auto& [scale, d] : {std::pair{0x1p-10, 0x1p-5}, {0x1p-11, 0}}) {
        operands.scale_a.set(0, 0, encode(Format::ue8m0, scale));
        EXPECT_EQ(exact_share(operands.request()), 1);
        EXPECT_EQ(operands.d.get(0, 0), encode(Format::f32, d)) << scale;
    }
}

TEST_F(ExactKernel, CutsATinyCByTheTermsOwnExponent) {
    // The largest elements never meet. So E is 4, not 8, and the window ends at 2^-21.
    Operands operands = uniform("e3m2", 0);
    const auto set = [&](std::size_t k, double a, double b) {
        operands.a.set(0, k, encode(Format::e3m2, a));
        operands.b.set(k, 0, encode(Format::e3m2, b));
    };
    set(0, 16, 1);
    set(1, -1, 16);
    for (const auto& [c, d] :
         {std::pair{0x1p-21, 0x1p-21}, {0x1.8p-21, 0x1p-21}, {-0x1p-22, 0}, {0x1p-149, 0}}) {
        fill(operands.c, Format::f32, c);
        EXPECT_EQ(exact_share(operands.request()), 1);
        EXPECT_EQ(operands.d.get(0, 0), encode(Format::f32, d)) << c;
    }
}

TEST_F(ExactKernel, TakesScalesUntilTheirSpreadOverfillsAFloat) {
    // One block of 16 sixes has the squares 16 x (12 x 8 x 2^spread)^2, in the others' units.
    Operands operands = uniform("nvfp4", 6);
    operands.scale_a.set(0, 0, encode(Format::ue4m3, 8));
    EXPECT_EQ(exact_share(operands.request()), 1);
    operands.scale_a.set(0, 0, encode(Format::ue4m3, 16));
    EXPECT_EQ(exact_share(operands.request()), 0);
}

TEST_F(ExactKernel, TakesScalesUntilTheirSpreadOutgrowsTheWindow) {
    // A's unit is 2^-1 and its top 2^11, so it needs F / 2 >= 12.
    Operands operands = uniform("mxfp4", 0.5);
    fill(operands.a.view().block(0, 1, 1, 31), Format::e2m1, 0);
    operands.scale_a.set(0, 0, encode(Format::ue8m0, 0x1p11));
    Request request = operands.request();
    Datapath& path = request.datapath.emplace(datapath(request.operation));
    path.fraction_bits = 24;
    EXPECT_EQ(exact_share(request), 1);
    path.fraction_bits = 23;
    EXPECT_EQ(exact_share(request), 0);
}

TEST_F(ExactKernel, TakesScalesWithinItsRangeAndAnyBesideZeros) {
    Operands operands = uniform(mxfp6, 1);
    for (const auto& [scale, share] :
         {std::pair{0x1p30, 1}, {0x1p31, 0}, {0x1p-26, 1}, {0x1p-27, 0}}) {
        fill(operands.scale_b, Format::ue8m0, scale);
        EXPECT_EQ(exact_share(operands.request()), share) << scale;
    }
    fill(operands.b, Format::e3m2, 0);
    fill(operands.scale_b, Format::ue8m0, 0x1p-127);
    EXPECT_EQ(exact_share(operands.request()), 1);
    fill(operands.scale_b, Format::ue8m0, std::nan(""));
    EXPECT_EQ(exact_share(operands.request()), 0);
}

TEST_F(ExactKernel, FallsBackForOneStepOfOneRow) {
    Operands operands = random_operands(parse_operation("mxfp4"), 4, 3, 256, Data::normal, 1);
    operands.scale_a.set(2, 3, encode(Format::ue8m0, 0x1p-20));
    EXPECT_EQ(exact_share(operands.request()), 15.0 / 16);
}

TEST_F(ExactKernel, LeavesDatapathsThatRoundOtherwise) {
    Operands operands = uniform("e2m3", 1.125);
    Request request = operands.request();
    const auto share_with = [&](auto field, auto value) {
        request.datapath.emplace(datapath(request.operation)).*field = value;
        return exact_share(request);
    };
    EXPECT_EQ(share_with(&Datapath::fraction_bits, 23), 1);
    EXPECT_EQ(share_with(&Datapath::fraction_bits, 22), 0);
    EXPECT_EQ(share_with(&Datapath::result_bits, 22), 0);
    EXPECT_EQ(share_with(&Datapath::step_length, 16), 0);
    EXPECT_EQ(share_with(&Datapath::rounding, Rounding::nearest_even), 0);
    EXPECT_EQ(share_with(&Datapath::alignment, Rounding::down), 0);
    EXPECT_EQ(share_with(&Datapath::accumulator_bits, 28), 0);
    EXPECT_EQ(share_with(&Datapath::flush_operands, Flush::keep_sign), 0);
    EXPECT_EQ(share_with(&Datapath::zero_sign, ZeroSign::ieee), 1);
}

}  // namespace
}  // namespace tcgen05::tb
