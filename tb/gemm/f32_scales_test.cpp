// `per_row` and `per_block`, and a `Quantised` as an operand.
#include <cmath>
#include <limits>
#include <random>

#include <tcgen05/tcgen05.h>

#include "core/arithmetic/expect_error.h"
#include "core/arithmetic/host_modes.h"
#include "gemm/dot.h"
#include "support/random_operands.h"

namespace tcgen05::tb {
namespace {

using FloatList = std::vector<float>;

ValueList f32_values(const Matrix& words) { return decode(Format::f32, words); }

/// An operand with a line in each row, and a plain calculation of what a recipe makes of it.
struct RecipeOperand {
    /// Every other pair along K is zero, which suits a sparse A.
    RecipeOperand(std::size_t line_count, std::size_t k, unsigned seed)
        : lines(line_count), depth(k), values(lines * depth) {
        std::mt19937 random(seed);
        std::normal_distribution<float> draw;
        for (std::size_t i = 0; i < values.size(); ++i) {
            const std::size_t size = 1 + i / depth % 5 + i % depth / 100;
            if (seed != 1 || i % 4 < 2) values[i] = draw(random) * static_cast<float>(size);
        }
    }

    void scale_by_hand(Format type, std::size_t rows, std::size_t k) {
        block_rows = rows;
        block_k = k;
        blocks = (depth + k - 1) / k;
        scales.assign((lines + rows - 1) / rows * blocks, 0);
        for (std::size_t i = 0; i < values.size(); ++i) {
            float& amax = scale(i / depth, i % depth);
            amax = std::max(amax, std::abs(values[i]));
        }
        for (float& each : scales) each /= static_cast<float>(largest_finite(type));
        words.clear();
        for (std::size_t i = 0; i < values.size(); ++i) {
            const float scaled = values[i] / scale(i / depth, i % depth);
            words.push_back(static_cast<std::uint8_t>(encode(type, scaled, Overflow::saturate)));
        }
    }

    float& scale(std::size_t line, std::size_t at) {
        return scales[line / block_rows * blocks + at / block_k];
    }
    Array floats() const { return array_of(values, Dtype::f32, lines, depth); }
    View view() const { return {words.data(), words.size(), 8, lines, depth, depth, 1}; }
    GemmOperand ready() const {
        GemmOperand operand;
        operand.elements = array_of(words, Dtype::u8, lines, depth);
        operand.scales = array_of(scales, Dtype::f32, scales.size() / blocks, blocks);
        return operand;
    }

    std::size_t lines, depth, block_rows = 1, block_k = 1, blocks = 1;
    FloatList values, scales;
    std::vector<std::uint8_t> words;
};

/// N and K both end in a short block.
struct RecipeProduct {
    static constexpr std::size_t m = 5, n = 131, k = 320;

    RecipeProduct(const char* operation, Recipe recipe) : per_block(recipe == Recipe::per_block) {
        request.operation = parse_operation(operation);
        request.recipe = recipe;
        request.a.elements = a.floats();
        request.b.elements = b.floats().transposed();
        request.c = array_of(bias.values, Dtype::f32, 1, n);
        a.scale_by_hand(request.operation.a_type, 1, per_block ? 128 : k);
        b.scale_by_hand(request.operation.b_type, per_block ? 128 : 1, a.block_k);
    }

    void make_b_ready() {
        request.b = b.ready();
        request.b.elements = request.b.elements.transposed();
    }

    ValueList piece(std::size_t first) const {
        const std::size_t depth = std::min(a.block_k, k - first);
        Matrix d(request.operation.d_type, m, n);
        Request part(request.operation, a.view().block(0, first, m, depth),
                     b.view().block(0, first, n, depth).transposed(), {}, d);
        SparseMatrix half;
        if (request.operation.sparse) {
            half = compress(request.operation, part.a);
            part.a = half.elements;
            part.metadata = half.metadata;
        }
        mma(part);
        return decode(request.operation.d_type, d);
    }

    /// The libraries' order of operations. `volatile` keeps the compiler from fusing any more.
    ValueList expected() {
        FloatList sums(m * n);
        for (std::size_t first = 0; first < k; first += a.block_k) {
            const ValueList products = piece(first);
            for (std::size_t i = 0; i < sums.size(); ++i) {
                const auto product = static_cast<float>(products[i]);
                const float of_a = a.scale(i / n, first);
                const float of_b = b.scale(i % n, first);
                const volatile float sum =
                    per_block ? std::fma(of_a * of_b, product, sums[i]) : product * of_a * of_b;
                sums[i] = sum;
            }
        }
        ValueList d;
        for (std::size_t i = 0; i < sums.size(); ++i) d.push_back(sums[i] + bias.values[i % n]);
        return d;
    }

    ValueList actual(unsigned threads = 1) const {
        return f32_values(gemm(request, {{"", threads}, false, {}}).d);
    }
    void expect_refusal(ErrorCode code, const char* text) const {
        expect_error(code, text, [&] { gemm(request); });
    }

    bool per_block;
    RecipeOperand a{m, k, 1}, b{n, k, 2}, bias{1, n, 3};
    GemmRequest request;
};

class F32Recipe : public ::testing::TestWithParam<Recipe> {};
INSTANTIATE_TEST_SUITE_P(, F32Recipe, ::testing::Values(Recipe::per_row, Recipe::per_block),
                         [](const auto& each) { return std::string(name(each.param)); });

TEST_P(F32Recipe, FloatsReadyElementsAndQuantisedAllFollowTheLibrariesOrder) {
    for (const char* text : {"e4m3", "e5m2", "e2m1", "e4m3.sp", "s8"}) {
        SCOPED_TRACE(text);
        RecipeProduct product(text, GetParam());
        GemmRequest& request = product.request;
        const ValueList expected = product.expected();
        EXPECT_EQ(product.actual(), expected);
        EXPECT_EQ(product.actual(3), expected);
        product.make_b_ready();
        EXPECT_EQ(product.actual(), expected);
        request.a = product.a.ready();
        EXPECT_EQ(product.actual(), expected);

        const Quantised b =
            quantise(GetParam(), request.operation.b_type, product.b.floats(), true);
        EXPECT_EQ(f32_values(b.scales),
                  ValueList(product.b.scales.begin(), product.b.scales.end()));
        request.b = {};
        request.b.quantised = &b;
        request.recipe.reset();
        DirectExecutor executor;
        const GemmResult result = gemm(request, executor);
        EXPECT_EQ(f32_values(result.d), expected);
        EXPECT_EQ(result.recipe, GetParam());
        EXPECT_EQ(result.restart_k, product.per_block ? 128U : 0U);
        EXPECT_EQ(executor.statistics().operations, product.per_block ? 3U : 1U);
    }
}

TEST_P(F32Recipe, AStoredHalfGivesTheSameAsTheFullA) {
    RecipeProduct product("e4m3.sp", GetParam());
    FloatList half;
    for (std::size_t i = 0; i < product.a.values.size(); ++i) {
        if (i % 4 < 2) half.push_back(product.a.values[i]);
    }
    const std::vector<std::uint32_t> first_two(std::size_t{5} * 10, 0x44444444);
    product.request.a.elements = array_of(half, Dtype::f32, 5, 160);
    product.request.metadata = array_of(first_two, Dtype::u32, 5, 10);
    EXPECT_EQ(product.actual(), product.expected());
}

TEST_P(F32Recipe, TheHostsModesChangeNoBit) {
    RecipeProduct product("e4m3", GetParam());
    const auto expected = f32_values(gemm(product.request).d);
    in_every_host_mode([&] {
        DirectExecutor executor;
        EXPECT_EQ(f32_values(gemm(product.request, executor).d), expected);
    });
}

TEST_P(F32Recipe, TheErrorReportKnowsTheScales) {
    RecipeProduct product("e4m3.sp", GetParam());
    const ValueList d = product.expected();
    double largest = 0;
    for (std::size_t i = 0; i < d.size(); ++i) {
        double exact = product.bias.values[i % 131];
        for (std::size_t at = 0; at < 320; ++at) {
            exact +=
                double{product.a.values[i / 131 * 320 + at]} * product.b.values[i % 131 * 320 + at];
        }
        largest = std::max(largest, std::abs(d[i] - exact));
    }
    const GemmError error = gemm(product.request, with_error()).error.value_or(GemmError());
    EXPECT_NEAR(error.total.largest, largest, 1e-9);
    EXPECT_GT(error.largest, 0);
    EXPECT_LT(error.largest, largest / 1e4);
    EXPECT_EQ(error.a.clipped + error.b.clipped, 0U);
}

TEST_P(F32Recipe, MisleadingScalesAreRefused) {
    RecipeProduct product("e4m3", GetParam());
    product.make_b_ready();
    for (const float bad : {0.0F, -1.0F, std::numeric_limits<float>::infinity(), std::nanf("")}) {
        product.b.scales.back() = bad;
        product.expect_refusal(ErrorCode::value, "must be positive and finite");
    }
    product.b.scales.back() = 0;
    std::fill(product.b.words.begin() + 128L * 320, product.b.words.end(), 0x80);
    EXPECT_EQ(product.actual(), product.expected());

    product.request.b.scales = array_of(product.b.values, Dtype::f32, 3, 2);
    product.expect_refusal(ErrorCode::shape, product.per_block ? "or 2 x 3" : "must be 131 x 1");
    product.request.b.scales = array_of(product.b.words, Dtype::u8, 131, 1);
    product.expect_refusal(ErrorCode::value, "must be floats");
    product.request.b.scales.reset();
    product.expect_refusal(ErrorCode::value, "needs their scales in scale_b");
    product.request.b.elements.dtype = Dtype::e4m3;
    product.expect_refusal(ErrorCode::value, "needs their scales in scale_b");
    product.request.b = product.b.ready();
    product.request.b.elements = product.b.floats().transposed();
    product.expect_refusal(ErrorCode::value, "must already be quantised");
}

TEST_P(F32Recipe, LossesAndUnsuitedOperationsAreRefused) {
    const auto refuses = [](const char* operation, double value, ErrorCode code, const char* text) {
        Dot product(operation, {value}, {1});
        product.request.recipe = GetParam();
        expect_error(code, text, [&] { product.value(); });
    };
    refuses("e4m3", 1e300, ErrorCode::value, "too large for any scale");
    refuses("e4m3", 1e-300, ErrorCode::value, "too small for any scale");
    refuses("e2m1", std::nan(""), ErrorCode::value, "cannot represent");
    refuses("u8", -1, ErrorCode::value, "no negative values");
    refuses("bf16", 1, ErrorCode::operation, "has the range of f32");
    refuses("mxfp8", 1, ErrorCode::operation, "block scales of its own");
    const FloatList negative{-1};
    expect_error(ErrorCode::value, "no negative values",
                 [&] { quantise(GetParam(), Format::u8, array_of(negative, Dtype::f32, 1, 1)); });
}

TEST_P(F32Recipe, ZerosAndNoDepthHaveAResultAndANanStaysOne) {
    for (const std::size_t k : {0U, 3U}) {
        Dot product("e4m3", ValueList(k), ValueList(k, 1));
        product.request.recipe = GetParam();
        product.add(2);
        EXPECT_EQ(product.value(), 2);
    }
    Dot product("e4m3", {std::nan(""), 1}, {1, 1});
    product.request.recipe = GetParam();
    EXPECT_TRUE(std::isnan(product.value()));
}

TEST(PerBlock, RefusesOtherRestartsAndScalesWhoseProductIsLost) {
    Dot product("e4m3", {1e-18}, {1e-18});
    product.request.recipe = Recipe::per_block;
    expect_error(ErrorCode::value, "outside the normal range", [&] { product.value(); });
    product.request.restart_k = 64;
    expect_error(ErrorCode::value, "every 128 of K", [&] { product.value(); });
}

TEST(QuantisedOperand, BringsItsScalesAndItsRule) {
    const FloatList values{500, 3};  // Rounded down, the scale is 1, and 500 is clipped to 448.
    const Array row = array_of(values, Dtype::f32, 1, 2);
    Dot product("mxfp8", {500, 0}, {1, 0});
    EXPECT_EQ(product.value(), 448);
    EXPECT_EQ(gemm(product.request).scale_rounding, ScaleRounding::down);

    const Quantised up = quantise({Format::e4m3, Format::ue8m0, 32, ScaleRounding::up}, row);
    product.request.b = {};
    product.request.b.quantised = &up;
    EXPECT_EQ(product.value(), 512 * 512);
    EXPECT_EQ(gemm(product.request).scale_rounding, ScaleRounding::up);
    EXPECT_EQ(f32_values(dequantise(up)), (ValueList{512, 3}));
}

TEST(QuantisedOperand, MustSuitTheCall) {
    const FloatList values{6, 3};
    const Array row = array_of(values, Dtype::f32, 1, 2);
    const auto refuses = [](const Quantised& b, const char* operation, std::optional<Recipe> recipe,
                            const char* text, ErrorCode code = ErrorCode::operation) {
        Dot product(operation, {1, 1}, {});
        product.request.recipe = recipe;
        product.request.b = {};
        product.request.b.quantised = &b;
        expect_error(code, text, [&] { product.value(); });
    };
    Quantised per_row = quantise(Recipe::per_row, Format::e4m3, row);
    refuses(per_row, "e4m3", Recipe::per_block, "with the recipe per_row");
    refuses(per_row, "e5m2", {}, "quantised to e4m3");
    refuses(quantise(BlockFormat(), row), "e4m3", {}, "with ue8m0 scales for blocks of 32");
    refuses(quantise({Format::e2m1, Format::ue4m3, 16}, row), "e2m1", {}, "needs no block scales");
    refuses(quantise(std::nullopt, Format::e4m3, row), "mxfp8", {}, "with no block scales");
    refuses(quantise(std::nullopt, Format::e4m3, row), "e4m3", Recipe::per_tensor, "without a");
    per_row.scales = Matrix();
    refuses(per_row, "e4m3", {}, "scales of B", ErrorCode::shape);
}

TEST(Dequantise, UndoesEveryRecipeOnValuesThatItHolds) {
    const ValueList values{0x1.cp20, -0x1p18, 0, 0x1.cp15};
    const Array array = array_of(values, Dtype::f64, 2, 2);
    for (const Recipe recipe : {Recipe::per_tensor, Recipe::per_row, Recipe::per_block}) {
        EXPECT_EQ(f32_values(dequantise(quantise(recipe, Format::e4m3, array, true))), values);
    }
    EXPECT_EQ(f32_values(dequantise(quantise(std::nullopt, Format::bf16, array))), values);
    expect_error(ErrorCode::value, "overflows e4m3",
                 [&] { quantise(std::nullopt, Format::e4m3, array); });
    EXPECT_EQ(quantise(Recipe::cast, Format::e4m3, array).elements.get(0, 0), 0x7fU);
    const ValueList two_level{672, -112};
    EXPECT_EQ(f32_values(dequantise(quantise({Format::e2m1, Format::ue4m3, 16},
                                             array_of(two_level, Dtype::f64, 1, 2)))),
              two_level);
}

TEST(GemmReport, NamesTheTf32RuleWhoseTiesMayGoAwayFromZero) {
    for (const double sign : {1, -1}) {
        Dot product("tf32", {sign * (1 + 0x1p-11)}, {1});
        product.request.tf32_rounding = Rounding::nearest_even;
        EXPECT_EQ(product.value(), sign);
        product.request.tf32_rounding = Rounding::nearest_away;
        EXPECT_EQ(product.value(), sign * (1 + 0x1p-10));
        EXPECT_EQ(gemm(product.request).tf32_rounding, Rounding::nearest_away);
        product.a[0] = sign * (1 + 0x1.ffp-12);
        EXPECT_EQ(product.value(), sign);
        product.a[0] = sign * std::numeric_limits<float>::max();
        expect_error(ErrorCode::value, "overflows tf32", [&] { product.value(); });
    }
    EXPECT_FALSE(gemm(Dot("bf16", {1}, {1}).request).tf32_rounding);
}

TEST(GemmReport, SaysThatBlockScalesAloneAreSingleLevel) {
    Dot product("nvfp4", {6}, {1});
    const FloatList scale{2};
    product.request.a.scales = array_of(scale, Dtype::f32, 1, 1);
    EXPECT_TRUE(gemm(product.request).a.single_level);
    EXPECT_FALSE(gemm(product.request).b.single_level);
    product.request.a.tensor_scale = 1;
    EXPECT_FALSE(gemm(product.request).a.single_level);
}

}  // namespace
}  // namespace tcgen05::tb
