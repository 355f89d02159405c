// What `gemm` refuses by default, the ways on, and the report of what was lost.
#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include <tcgen05/tcgen05.h>

#include "core/arithmetic/expect_error.h"
#include "gemm/dot.h"
#include "support/random_operands.h"

namespace tcgen05::tb {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

ValueList normal_values(std::size_t count, double deviation, unsigned seed = 1) {
    std::mt19937 random(seed);
    std::normal_distribution<double> draw(0, deviation);
    ValueList values(count);
    for (double& value : values) value = draw(random);
    return values;
}

/// 32 x 64 unit-normal activations times 64 x 32 normal weights.
struct Layer {
    Layer(const char* operation, double deviation)
        : x(normal_values(2048, 1)), w(normal_values(2048, deviation, 2)) {
        request.operation = parse_operation(operation);
        request.a.elements = array_of(x, Dtype::f64, 32, 64);
        request.b.elements = array_of(w, Dtype::f64, 64, 32);
    }

    double exact(std::size_t row, std::size_t column) const {
        double sum = 0;
        for (std::size_t k = 0; k < 64; ++k) sum += x[row * 64 + k] * w[k * 32 + column];
        return sum;
    }

    /// The mean error and the mean magnitude of the exact result.
    std::pair<double, double> means(const GemmResult& result) const {
        const ValueList d = decode(result.out_type, result.d);
        std::pair<double, double> sums;
        for (std::size_t i = 0; i < d.size(); ++i) {
            sums.first += std::abs(d[i] - exact(i / 32, i % 32)) / 1024;
            sums.second += std::abs(exact(i / 32, i % 32)) / 1024;
        }
        return sums;
    }

    double relative_error() const {
        const auto [error, magnitude] = means(gemm(request));
        return error / magnitude;
    }

    void expect_refusal(const char* text) const {
        expect_error(ErrorCode::value, text, [&] { gemm(request); });
    }

    ValueList x, w;
    GemmRequest request;
};

std::vector<std::size_t> counts(const Losses& losses) {
    return {losses.flushed, losses.clipped, losses.not_finite};
}

TEST(Recipe, UnitNormalValuesKeepTheirBitsInEveryFormat) {
    for (const char* text : {"bf16", "f16", "e5m2", "e4m3", "e3m2", "e2m3", "e2m1", "s8"}) {
        const Layer layer(text, 1);
        const Operation& operation = layer.request.operation;
        const Matrix a = encode(operation.a_type, layer.x, 32, 64);
        const Matrix b = encode(operation.b_type, layer.w, 64, 32);
        Matrix d(operation.d_type, 32, 32);
        mma(Request(operation, a, b, {}, d));
        const GemmResult result = gemm(layer.request);
        EXPECT_EQ(words_of(result.d), words_of(d)) << text;
    }
    EXPECT_LT(Layer("e4m3", 0.02).relative_error(), 0.06);  // As a language model's weights are.
}

TEST(Recipe, UnderflowIsRefusedWithTheWaysOn) {
    const std::vector<std::pair<const char*, double>> cases{
        {"e4m3", 1e-4}, {"e4m3", 2e-3}, {"e2m1", 0.02},  {"e2m3", 0.1},
        {"f16", 1e-7},  {"s8", 0.1},    {"e5m2", 1e-200}};
    for (const auto& [text, deviation] : cases) {
        SCOPED_TRACE(text);
        const Layer layer(text, deviation);
        layer.expect_refusal("B underflows");
        layer.expect_refusal(R"(recipe="per_tensor")");
        layer.expect_refusal(R"(recipe="cast")");
    }
}

TEST(Recipe, LargeRowsDoNotHideSmallOnes) {
    Layer layer("e4m3", 1);
    const auto shrink_rows = [&](std::size_t first, std::size_t end, double factor) {
        for (std::size_t i = first * 64; i < end * 64; ++i) layer.x[i] *= factor;
    };
    shrink_rows(0, 3, 2e-3);
    EXPECT_LT(layer.relative_error(), 0.06);
    shrink_rows(3, 4, 2e-3);
    layer.expect_refusal("in 4 of its 32 vectors along K");
    shrink_rows(1, 4, 500);
    shrink_rows(0, 1, 1e-2);
    layer.expect_refusal("the whole of 1 of its 32 vectors along K");

    layer.request.recipe = Recipe::per_tensor;
    EXPECT_TRUE(gemm(layer.request).warnings.empty());
    shrink_rows(0, 1, 1e-4);
    EXPECT_THAT(gemm(layer.request).warnings, ElementsAre(HasSubstr("1 of its 32 vectors")));
}

TEST(Recipe, AFewOrdinaryValuesMayAllBeSmall) {
    EXPECT_EQ(Dot("e2m1", {0.1, -0.3}, {1, 1}).value(), -0.5);
    expect_error(ErrorCode::value, "A underflows", [] {
        Dot("e2m1", {0.02, 0.01}, {1, 1}).value();
    });
}

TEST(Recipe, OverflowStartsWhereRoundingEnds) {
    const std::vector<std::tuple<const char*, double, double, double>> cases{
        {"e4m3", 464, 448, 465}, {"e2m1", -7, -6, -7.1}, {"f16", 65519, 65504, 65520}};
    for (const auto& [text, fits, rounded, overflows] : cases) {
        EXPECT_EQ(Dot(text, {fits}, {1}).value(), rounded);
        const Dot product(text, {1, overflows}, {1, 1});
        expect_error(ErrorCode::value, "A overflows", [&] { product.value(); });
    }
    EXPECT_EQ(Dot("f16", {INFINITY}, {1}).value(), INFINITY);
    expect_error(ErrorCode::value, "A overflows", [] { Dot("e2m1", {INFINITY}, {1}).value(); });
    Dot half("f16.f16.f16.f16", {1}, {1});
    half.add(1e5);
    expect_error(ErrorCode::value, "C overflows f16", [&] { half.value(); });
}

TEST(Recipe, BlockScalesReachAlmostEverything) {
    EXPECT_LT(Layer("mxfp8", 1e-20).relative_error(), 0.06);
    EXPECT_LT(Layer("nvfp4", 1e-20).relative_error(), 0.2);
    Layer("mxfp8", 1e-60).expect_refusal("too small for any scale");
    Layer("nvfp4", 1e60).expect_refusal("too large for any scale");
    expect_error(ErrorCode::value, "range of f32", [] { Dot("nvfp4", {1e-20}, {1e-20}).value(); });
    EXPECT_TRUE(std::isnan(Dot("nvfp4", {1, INFINITY}, {1, 1}).value()));
}

TEST(Recipe, CastAcceptsTheLoss) {
    Dot product("e4m3", {449, 500, -1e9}, {1, 1, 1});
    product.request.recipe = Recipe::cast;
    EXPECT_TRUE(std::isnan(product.value()));
    EXPECT_THAT(
        gemm(product.request).warnings,
        ElementsAre("A: 2 of its values lay outside e4m3's range, -448 to 448, and became NaN"));
    EXPECT_THAT(
        gemm(Dot("s8", {0.3, 1}, {2, -128}).request).warnings,
        ElementsAre("A holds values that s8 cannot represent. They were rounded, not rescaled"));
}

TEST(Recipe, PerTensorScalesEachOperandToItsFormat) {
    // The scales are 4 and 2^-20, so the elements are 448, 1.125 (for 1.15), 448 and -28.
    Dot product("e4m3", {1792, 4.6}, {0x1.cp-12, -0x1.cp-16});
    product.request.recipe = Recipe::per_tensor;
    product.add(100);
    const GemmResult result = gemm(product.request);
    EXPECT_EQ(result.a.tensor_scale, 4.0F);
    EXPECT_EQ(result.b.tensor_scale, 0x1p-20F);
    EXPECT_EQ(product.value(), static_cast<float>((448 * 448 - 1.125 * 28) * 0x1p-18 + 100));

    const std::vector<std::pair<const char*, double>> bounds{
        {"e4m3", 0.05}, {"e2m1", 0.2}, {"s8", 0.02}, {"f16", 1e-3}};
    for (const auto& [text, bound] : bounds) {
        Layer layer(text, 1e-7);
        layer.request.recipe = Recipe::per_tensor;
        EXPECT_LT(layer.relative_error(), bound) << text;
    }
}

TEST(Recipe, PerTensorTakesReadyElementsWithTheirScale) {
    const std::vector<std::uint8_t> three{0x44};
    Dot product("e4m3", {}, {448});
    product.request.a = {array_of(three, Dtype::e4m3, 1, 1), {}, 0.5F};
    expect_error(ErrorCode::operation, "per_tensor", [&] { product.value(); });
    product.request.recipe = Recipe::per_tensor;
    EXPECT_EQ(product.value(), 672);
    product.request.a.tensor_scale.reset();
    expect_error(ErrorCode::value, "needs their scale in tensor_scale_a", [&] { product.value(); });
}

TEST(Recipe, PerTensorRefusesWhatItCannotServe) {
    for (const char* text : {"bf16", "mxfp8", "f8f6f4.e4m3.e4m3.f16"}) {
        Dot product(text, {1}, {1});
        product.request.recipe = Recipe::per_tensor;
        expect_error(ErrorCode::operation, "recipe is per_tensor", [&] { product.value(); });
    }
    Layer layer("u8", 1);
    layer.request.recipe = Recipe::per_tensor;
    layer.expect_refusal("u8 has no negative values");
}

TEST(Recipe, AGivenTensorScaleMayClipOutliersOnly) {
    for (const auto& [text, top] : {std::pair{"nvfp4", 2688.0F}, {"e4m3", 448.0F}}) {
        SCOPED_TRACE(text);
        Layer layer(text, 1);
        if (!layer.request.operation.scale_type) layer.request.recipe = Recipe::per_tensor;
        layer.x[0] = layer.x[700] = 1000;
        layer.request.a.tensor_scale = 5 / top;
        EXPECT_EQ(gemm(layer.request, with_error()).error->a.clipped, 2U);
        const ValueList with_outliers = layer.x;
        for (std::size_t i = 0; i < 2048; i += 16) layer.x[i] *= 100;  // Whole channels.
        layer.expect_refusal("A is clipped");
        std::copy(with_outliers.begin(), with_outliers.end(), layer.x.begin());
        layer.request.a.tensor_scale = 0.5F / top;
        layer.expect_refusal("A is clipped");
        layer.x[0] = layer.x[700] = 4;
        layer.request.a.tensor_scale = 2688 / 4.0F;  // A scale that divides.
        layer.expect_refusal("give its reciprocal");
    }
}

TEST(Recipe, FloatsBesideBlockScalesMustBeElements) {
    const ValueList quarter{0.25};
    Dot product("mxfp8", {1.5}, {2});
    product.request.a.scales = array_of(quarter, Dtype::f64, 1, 1);
    EXPECT_EQ(product.value(), 0.75);
    product.a[0] = 1.51;
    expect_error(ErrorCode::value, "A, row 0, column 0: 1.51 is not a value of e4m3",
                 [&] { product.value(); });
    product.request.recipe = Recipe::cast;
    EXPECT_EQ(product.value(), 0.75);
}

TEST(Recipe, ScalesMustBeValuesOfTheirFormat) {
    const ValueList inexact{0.3};
    const std::vector<std::uint8_t> minus_one{0xb8};
    Dot product("nvfp4", {1}, {6});
    for (const Array& scale :
         {array_of(inexact, Dtype::f64, 1, 1), array_of(minus_one, Dtype::e4m3, 1, 1)}) {
        product.request.a.scales = scale;
        expect_error(ErrorCode::value, "is not a value of ue4m3", [&] { product.value(); });
    }
}

TEST(Recipe, Tf32IsCutUnlessRoundingIsAskedFor) {
    const std::vector<float> single{0x1.007p0F};
    Dot product("tf32", {0x1.007p0}, {1});
    for (const Array& a : {Array(product.request.a.elements), array_of(single, Dtype::f32, 1, 1)}) {
        product.request.a.elements = a;
        product.request.tf32_rounding = Rounding::toward_zero;
        EXPECT_EQ(product.value(), 0x1.004p0);
        product.request.tf32_rounding = Rounding::nearest_even;
        EXPECT_EQ(product.value(), 0x1.008p0);
    }
}

TEST(Recipe, VoidItemsAreNeverATypeThatNumPyHas) {
    const std::vector<std::uint16_t> two{0x4000};
    Dot product("bf16", {}, {3});
    product.request.a.elements = array_of(two, Dtype::u16, 1, 1);
    product.request.a.elements.was_void = true;
    EXPECT_EQ(product.value(), 6);
    product.request.operation = parse_operation("f16");
    expect_error(ErrorCode::value, "bfloat16, but not f16", [&] { product.value(); });
}

TEST(Overflow, AnF16AccumulatorNamesOnlyItsOwnInfinities) {
    const char* half = "f16.f16.f16.f16";
    Dot product(half, {-256, 256}, {256, 0});
    product.request.relu = true;  // Which hides the infinity.
    EXPECT_THAT(gemm(product.request).warnings, ElementsAre(HasSubstr("overflowed in 1 of its")));
    product.add(INFINITY);
    EXPECT_TRUE(gemm(product.request).warnings.empty());
    EXPECT_TRUE(gemm(Dot(half, {255}, {256}).request).warnings.empty());
    EXPECT_TRUE(gemm(Dot(half, {INFINITY}, {1}).request).warnings.empty());
    EXPECT_TRUE(gemm(Dot(half, {1}, {NAN}).request).warnings.empty());
}

TEST(Overflow, AWrappedSumIsRefused) {
    // 255 x 255 goes 33,025 times into 2^31.
    const ValueList fits(33025, 255);
    const ValueList wraps(33026, 255);
    EXPECT_EQ(Dot("u8", fits, fits).value(), 33025.0 * 65025);
    Dot product("u8", wraps, wraps);
    expect_error(ErrorCode::value, "wrapped around", [&] { product.value(); });
    product.request.recipe = Recipe::cast;
    EXPECT_EQ(product.value(), 33026.0 * 65025 - 0x1p32);
    EXPECT_THAT(gemm(product.request).warnings, ElementsAre(HasSubstr("wrapped around")));
    EXPECT_THAT(gemm(Dot("u8.sat", wraps, wraps).request).warnings,
                ElementsAre(HasSubstr("saturated")));
}

TEST(Overflow, CCountsInTheSumOnAnExecutorToo) {
    Dot product("s8", {-1}, {1});
    DirectExecutor executor;
    product.add(1 - 0x1p31);
    EXPECT_EQ(product.value(), -0x1p31);
    product.add(-0x1p31);
    expect_error(ErrorCode::value, "wrapped around", [&] { product.value(); });
    expect_error(ErrorCode::value, "wrapped around", [&] { gemm(product.request, executor); });
}

TEST(ErrorReport, ShowsAnAllZeroResultAsWhollyWrong) {
    const Layer layer("e4m3", 1e-4);
    GemmOptions options = with_error();
    options.report_losses = true;
    const GemmResult result = gemm(layer.request, options);
    const GemmError& error = *result.error;
    EXPECT_EQ(error.largest, 0);
    EXPECT_GT(error.total.mean, 0);
    EXPECT_EQ(error.total.mean, error.total.mean_magnitude);
    EXPECT_THAT(counts(error.b), ElementsAre(2048, 0, 0));
    EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("B underflows e4m3")));
}

TEST(ErrorReport, TheTotalIsAgainstTheCallersValues) {
    for (const char* text : {"tf32", "bf16.sp", "e4m3", "mxfp8.sp", "nvfp4"}) {
        Layer layer(text, 1);
        if (text == std::string("e4m3")) layer.request.recipe = Recipe::per_tensor;
        for (std::size_t i = 0; layer.request.operation.sparse && i < 2048; i += 2) layer.x[i] = 0;
        const GemmResult result = gemm(layer.request, with_error());
        const auto [error, magnitude] = layer.means(result);
        EXPECT_NEAR(result.error->total.mean, error, error * 1e-9) << text;
        EXPECT_NEAR(result.error->total.mean_magnitude, magnitude, magnitude * 1e-9) << text;
        EXPECT_LT(result.error->mean, error / 100) << text;
    }
    Dot half("f16.f16.f16.f16", {1}, {1});
    half.add(0x1.001p0);
    EXPECT_EQ(gemm(half.request, with_error()).error->total.largest, 0x1p-12);
}

TEST(ErrorReport, CountsWhatTheOutputTypeLoses) {
    const ValueList b{400, 0x1p-6, NAN, 1};
    Dot product("bf16", {400}, {});
    product.request.b.elements = array_of(b, Dtype::f64, 1, 4);
    product.request.out_type = Format::e4m3;
    const GemmResult clipped = gemm(product.request, with_error());
    EXPECT_EQ(decode(Format::e4m3, clipped.d.get(0, 0)), 448);
    EXPECT_THAT(counts(clipped.error->b), ElementsAre(0, 0, 1));
    EXPECT_THAT(counts(clipped.error->d), ElementsAre(0, 1, 1));
    EXPECT_THAT(clipped.warnings, ElementsAre(HasSubstr("D: 1 of its 4 values lay outside e4m3")));

    product.a[0] = 0x1p-6;
    EXPECT_THAT(counts(gemm(product.request, with_error()).error->d), ElementsAre(1, 0, 1));
}

}  // namespace
}  // namespace tcgen05::tb
