#include <cmath>
#include <random>

#include <tcgen05/tcgen05.h>

#include "core/arithmetic/expect_error.h"
#include "core/arithmetic/host_modes.h"
#include "gemm/dot.h"
#include "support/random_operands.h"

namespace tcgen05::tb {
namespace {

using tb::Data;
using tb::Operands;
using tb::words_of;

Array as_array(const View& words) {
    const Dtype wide = words.container_bits == 16 ? Dtype::u16 : Dtype::u32;
    return {words.data,
            words.size_bytes,
            words.container_bits == 8 ? Dtype::u8 : wide,
            {words.rows, words.columns},
            {words.row_stride, words.column_stride},
            {}};
}

GemmRequest request_for(const Operands& operands) {
    GemmRequest request;
    request.operation = operands.operation;
    request.a.elements = as_array(operands.a);
    request.b.elements = as_array(operands.b);
    request.c = as_array(operands.c);
    if (operands.operation.scale_type) {
        request.a.scales = as_array(operands.scale_a);
        request.b.scales = as_array(operands.scale_b);
    }
    if (operands.operation.sparse) request.metadata = as_array(operands.metadata);
    return request;
}

TEST(Gemm, LeavesWhatMmaGivesUntouched) {
    for (const Operation& operation : operations()) {
        Operands operands = tb::random_operands(operation, 3, 5, 136, Data::normal, 1);
        mma(operands.request());
        const GemmResult result = gemm(request_for(operands));
        EXPECT_EQ(result.out_type, operation.d_type);
        EXPECT_EQ(words_of(result.d), words_of(operands.d)) << name(operation);
    }
}

TEST(Gemm, WithoutDepthGivesCInTheOutputType) {
    Dot empty("e4m3", {}, {});
    EXPECT_EQ(gemm(empty.request).d.get(0, 0), 0U);
    empty.add(1000);
    empty.request.alpha = -3;
    EXPECT_EQ(empty.value(), 1000);
    empty.request.out_type = Format::e4m3;
    EXPECT_EQ(empty.value(), 448);
    EXPECT_EQ(gemm(empty.request).warnings.size(), 1U);
    expect_error(ErrorCode::shape, "K is 0", [&] { gemm(empty.request, with_error()); });
    expect_error(ErrorCode::value, "engine", [&] { gemm(empty.request, {{"gpu", 1}, false, {}}); });

    Dot integers("s8", {}, {});
    for (const double c : {16777217.0, -2147483648.0}) {  // The first is not an f32.
        integers.add(c);
        EXPECT_EQ(integers.value(), c);
        EXPECT_TRUE(gemm(integers.request).warnings.empty());
    }
}

/// One word of a restarted product, from runs of the reference with the rest of A set to zero.
float restarted_word(Operands operands, std::size_t row, std::size_t column,
                     std::size_t restart_k) {
    const Matrix a = operands.a;
    const std::size_t stored = stored_k(operands.operation, restart_k);
    float sum = 0;
    for (std::size_t piece = 0; piece * stored < a.columns(); ++piece) {
        for (std::size_t k = 0; k < a.columns(); ++k) {
            operands.a.set(row, k, k / stored == piece ? a.get(row, k) : 0);
        }
        Request request = operands.request();
        if (piece > 0) request.c = {};
        sum += static_cast<float>(decode(operands.operation.d_type, dot(request, row, column)));
    }
    return sum;
}

TEST(Gemm, RestartsCutScalesAndMetadataAndTakeCOnce) {
    for (const char* text : {"bf16", "tf32.sp", "f16.f16.f16.f16", "e4m3.sp", "mxfp8", "mxfp8.sp",
                             "mxfp4", "nvfp4", "nvfp4.sp"}) {
        const Operands operands =
            tb::random_operands(parse_operation(text), 70, 66, 296, Data::normal, 2);
        GemmRequest request = request_for(operands);
        request.restart_k = 128;
        request.out_type = Format::f32;
        const GemmResult result = gemm(request, {{"", 3}, false, {}});
        for (const std::size_t i : {0U, 1U, 30U, 64U, 65U}) {
            EXPECT_EQ(result.d.get(i + 4, i),
                      encode(Format::f32, restarted_word(operands, i + 4, i, 128)))
                << text;
        }
    }
}

TEST(Gemm, PiecesAreAddedToNearestInAnyHostMode) {
    // 1 + 0.75 ulp: the tensor core cuts it off, and an f32 addition rounds it up.
    Dot product("tf32", {1, 0, 0, 0, 0, 0, 0, 0, 0x1.8p-24}, ValueList(9, 1));
    in_every_host_mode([&] {
        product.request.restart_k = 0;
        EXPECT_EQ(product.value(), 1);
        product.request.restart_k = 8;
        EXPECT_EQ(product.value(), 0x1.000002p0);
    });
}

TEST(Gemm, AlphaScalesTheProductButNotCWithOneRounding) {
    Dot product("bf16", {3}, {1});
    product.request.alpha = 0x1.000002p0F;
    product.add(-3);
    in_every_host_mode([&] { EXPECT_EQ(product.value(), 0x1.8p-22); });
}

TEST(Gemm, ABiasAfterAlphaIsNotRoundedToTheAccumulatorsType) {
    for (const char* text : {"s8", "f16.f16.f16.f16"}) {
        Dot product(text, {3}, {4});
        product.request.alpha = 0.5F;
        product.request.out_type = Format::f32;
        product.add(0x1.0001p-2);
        EXPECT_EQ(product.value(), 6 + 0x1.0001p-2) << text;
        EXPECT_EQ(gemm(product.request, with_error()).error->largest, 0) << text;

        const std::vector<std::uint32_t> word{encode(product.request.operation.d_type, -7)};
        product.request.c = array_of(word, Dtype::u32, 1, 1);
        EXPECT_EQ(product.value(), -1) << text;
    }
}

TEST(Gemm, ReluFollowsCAndKeepsNansAndLargeIntegers) {
    const auto rectified = [](const char* operation, double c, std::optional<float> alpha = {}) {
        Dot product(operation, {3}, {-4});
        product.request.relu = true;
        product.request.alpha = alpha;
        product.add(c);
        EXPECT_EQ(gemm(product.request, with_error()).error->largest, 0) << operation;
        return product.value();
    };
    EXPECT_EQ(rectified("bf16", 11), 0);
    EXPECT_EQ(rectified("bf16", 13), 1);
    EXPECT_EQ(rectified("bf16", -1, -1), 11);
    EXPECT_FALSE(std::signbit(rectified("bf16", -0.0, 0)));
    EXPECT_TRUE(std::isnan(rectified("bf16", NAN)));
    EXPECT_EQ(rectified("s8", 5), 0);
    EXPECT_EQ(rectified("s8", 0x1p30 + 13), 0x1p30 + 1);
}

TEST(Gemm, TensorScalesFoldIntoAlpha) {
    Dot product("nvfp4", {672, 112}, {21, -7});
    product.add(100);
    product.request.alpha = 3;
    const GemmResult result = gemm(product.request, with_error());
    EXPECT_EQ(result.a.tensor_scale, 0.25F);
    EXPECT_EQ(result.b.tensor_scale, 0x1p-7F);
    EXPECT_EQ(result.factor, 0x3p-9F);
    EXPECT_EQ(product.value(), 3 * (672 * 21 - 112 * 7) + 100);
    EXPECT_EQ(result.error->largest, 0);
}

TEST(Gemm, RoundsToTheOutputType) {
    const std::vector<std::tuple<Format, double, double>> cases{{Format::bf16, 257, 256},
                                                                {Format::bf16, 259, 260},
                                                                {Format::f16, 1e5, INFINITY},
                                                                {Format::e4m3, 1e5, 448},
                                                                {Format::e5m2, -4.6, -5}};
    for (const auto& [type, value, expected] : cases) {
        Dot product("tf32", {value}, {1});
        product.request.out_type = type;
        EXPECT_EQ(product.value(), expected) << name(type);
    }
    Dot integers("s8", {-3, 100}, {5, 2});
    integers.request.alpha = 0.5F;
    EXPECT_EQ(integers.value(), 92.5);
}

TEST(Gemm, AFullSparseAEqualsItsHalfWithMetadata) {
    for (const char* text : {"bf16.sp", "mxfp8.sp", "nvfp4.sp"}) {
        const Operation operation = parse_operation(text);
        const Operands operands = tb::random_operands(operation, 4, 3, 192, Data::normal, 3);
        const Matrix whole = expand(operation, operands.a, operands.metadata);
        ValueList half = decode(operation.a_type, operands.a);
        ValueList full = decode(operation.a_type, whole);
        // So that neighbouring blocks need different scales.
        for (std::size_t i = 0; i < half.size(); ++i) half[i] *= i / 16 % 3 == 0 ? 0.125 : 1;
        for (std::size_t i = 0; i < full.size(); ++i) full[i] *= i / 32 % 3 == 0 ? 0.125 : 1;

        GemmRequest request = request_for(operands);
        request.a = {array_of(half, Dtype::f64, 4, 96), {}, {}};
        const GemmResult expected = gemm(request);
        request.a.elements = array_of(full, Dtype::f64, 4, 192);
        request.metadata.reset();
        const GemmResult actual = gemm(request);
        EXPECT_EQ(words_of(actual.d), words_of(expected.d)) << text;
    }
}

TEST(Gemm, PackedWordsRunAlongKInEitherOrder) {
    const std::vector<std::uint8_t> a{0x42, 0x65};                    // 1, 2, 3, 4
    const std::vector<std::uint8_t> weights{0x02, 0x20, 0x20, 0x07};  // 1, 0, 0, 1 and 0, 1, 6, 0
    const std::vector<std::int64_t> by_k{0x02, 0x20, 0x20, 0x07};
    GemmRequest request;
    request.operation = parse_operation("e2m1");
    request.a = {array_of(a, Dtype::u8, 1, 2), {}, {}, true};
    for (const Array& b :
         {array_of(weights, Dtype::u8, 2, 2).transposed(), array_of(by_k, Dtype::s64, 2, 2)}) {
        request.b = {b, {}, {}, true};
        const GemmResult result = gemm(request);
        EXPECT_EQ(decode(Format::f32, result.d), (ValueList{5, 20}));
    }
}

TEST(Gemm, VectorsAndCFollowNumPy) {
    const ValueList matrix{1, 2, 3, 4};
    const ValueList pair{10, 100};
    const Array square = array_of(matrix, Dtype::f64, 2, 2);
    const Array vector{pair.data(), 16, Dtype::f64, {2}, {1}, {}};
    const auto expect = [&](const Array& a, const Array& b, const std::vector<std::size_t>& shape,
                            const ValueList& values) {
        GemmRequest request;
        request.a.elements = a;
        request.b.elements = b;
        request.c = vector;
        const GemmResult result = gemm(request);
        EXPECT_EQ(result.shape, shape);
        EXPECT_EQ(decode(Format::f32, result.d), values);
    };
    expect(vector, square, {2}, {320, 520});
    expect(square, vector, {2}, {220, 530});
    expect(square, square.transposed(), {2, 2}, {15, 111, 21, 125});
}

TEST(Gemm, IntegersMustBeWordsOfTheFormat) {
    const auto times_one = [](const char* operation, std::int64_t item, Dtype dtype = Dtype::s64) {
        const std::vector<std::int64_t> items{0, item};
        const std::vector<std::int8_t> c{-1};
        Dot product(operation, {}, {1, 1});
        product.request.a.elements = array_of(items, dtype, 1, 2);
        if (product.request.operation.d_type == Format::s32) {
            product.request.c = array_of(c, Dtype::s8, 1, 1);
        }
        return product.value();
    };
    EXPECT_EQ(times_one("s8", -128), -129);
    EXPECT_EQ(times_one("s8", 0xfe, Dtype::u64), -3);
    EXPECT_EQ(times_one("bf16", 0xc000, Dtype::u64), -2);
    expect_error(ErrorCode::value, "A, row 0, column 1: -129", [&] { times_one("s8", -129); });
    expect_error(ErrorCode::value, "-1 is not a value", [&] { times_one("u8", -1); });
    expect_error(ErrorCode::value, "0x40 does not fit the 6 bits",
                 [&] { times_one("e3m2", 64, Dtype::u64); });
}

TEST(Gemm, RefusesSettingsThatCannotBeMet) {
    const auto expect = [](const char* operation, ErrorCode code, const char* text, auto change) {
        Dot product(operation, {1, 1, 1, 0}, {1, 1, 1, 1});
        change(product.request);
        expect_error(code, text, [&] { product.value(); });
    };
    expect("e4m3", ErrorCode::value, "multiple of 32", [](auto& r) { r.restart_k = 16; });
    expect("s8", ErrorCode::operation, "sums integers", [](auto& r) { r.restart_k = 32; });
    expect("f16", ErrorCode::operation, "out_type is s32",
           [](auto& r) { r.out_type = Format::s32; });
    expect("f16", ErrorCode::value, "alpha is inf", [](auto& r) { r.alpha = INFINITY; });
    expect("f16", ErrorCode::value, "packed is set", [](auto& r) { r.a.packed = true; });
    expect("f16", ErrorCode::shape, "takes no scales", [](auto& r) { r.a.scales = r.a.elements; });
    expect("f16", ErrorCode::shape, "is dense", [](auto& r) { r.metadata = r.a.elements; });
    expect("f16", ErrorCode::shape, "C is 1 x 4", [](auto& r) { r.c = r.a.elements; });
    expect("f16", ErrorCode::shape, "3 dimensions", [](auto& r) {
        r.b.elements.shape = {1, 4, 1};
    });
    expect("f16.sp", ErrorCode::metadata, "not sparse enough", [](auto&) {});
    expect("mxfp4", ErrorCode::shape, "N x blocks of 32",
           [](auto& r) { r.b.scales = r.b.elements; });
    expect("mxfp4", ErrorCode::value, "has no scales",
           [](auto& r) { r.b.elements.dtype = Dtype::u8; });
}

TEST(Gemm, NamesTheLikelyMistakeWithACheckpointsLayer) {
    const std::vector<std::uint16_t> zeros(32);
    const auto expect = [&](Dtype a, std::size_t b_rows, std::size_t b_columns, bool packed,
                            ErrorCode code, const char* text) {
        GemmRequest request;
        request.operation = parse_operation("nvfp4");
        request.a = {array_of(zeros, a, 1, 8), {}, {}, packed};
        request.b = {array_of(zeros, Dtype::u8, b_rows, b_columns),
                     array_of(zeros, Dtype::u8, 3, 1),
                     {},
                     packed};
        expect_error(code, text, [&] { gemm(request); });
    };
    expect(Dtype::f16, 3, 4, true, ErrorCode::shape, "Is B transposed?");
    expect(Dtype::f16, 4, 3, false, ErrorCode::shape, "Are the 4-bit words packed?");
    expect(Dtype::f16, 8, 3, true, ErrorCode::shape, "Are the 4-bit words one to a byte?");
    expect(Dtype::u16, 4, 3, true, ErrorCode::value, "save bfloat16 as float32");
}

/// Three plain loops.
ValueList fp64_product(const Operands& operands) {
    const Operation& operation = operands.operation;
    const Matrix a =
        operation.sparse ? expand(operation, operands.a, operands.metadata) : operands.a;
    const auto scale = [&](const Matrix& scales, std::size_t line, std::size_t k) {
        if (!operation.scale_type) return 1.0;
        return decode(*operation.scale_type, scales.get(line, k / scale_block_k(operation)));
    };
    ValueList sums = decode(operation.d_type, operands.c);
    for (std::size_t at = 0; at < sums.size(); ++at) {
        const std::size_t i = at / operands.b.columns();
        const std::size_t j = at % operands.b.columns();
        for (std::size_t k = 0; k < a.columns(); ++k) {
            sums[at] += decode(operation.a_type, a.get(i, k)) * scale(operands.scale_a, i, k) *
                        decode(operation.b_type, operands.b.get(k, j)) *
                        scale(operands.scale_b, j, k);
        }
    }
    return sums;
}

TEST(Gemm, ErrorIsAgainstTheSameOperandsInFp64) {
    for (const char* text : {"tf32", "bf16.sp", "mxfp8", "nvfp4.sp", "s8"}) {
        const Operands operands =
            tb::random_operands(parse_operation(text), 2, 530, 136, Data::normal, 4);
        GemmRequest request = request_for(operands);
        request.out_type = Format::bf16;
        const GemmResult result = gemm(request, with_error());
        const ValueList d = decode(Format::bf16, result.d);
        ValueList errors = fp64_product(operands);
        double mean = 0;
        for (std::size_t i = 0; i < d.size(); ++i) {
            errors[i] = std::abs(d[i] - errors[i]);
            mean += errors[i] / static_cast<double>(d.size());
        }
        const double largest = *std::max_element(errors.begin(), errors.end());
        const GemmError& error = *result.error;
        EXPECT_GT(mean, 0) << text;
        EXPECT_NEAR(error.mean, mean, mean * 1e-9) << text;
        EXPECT_NEAR(error.largest, largest, largest * 1e-9) << text;
        EXPECT_EQ(errors[error.row * 530 + error.column], largest) << text;
    }
}

TEST(Gemm, ErrorLeavesOutOnlyWhatIsNotFinite) {
    EXPECT_EQ(gemm(Dot("f16", {1}, {NAN}).request, with_error()).error->not_finite, 1U);
    const Dot unselected("f16.sp", {1, 1, 0, 0}, {1, 2, NAN, 0});
    const GemmError error = *gemm(unselected.request, with_error()).error;
    EXPECT_EQ(error.not_finite, 0U);
    EXPECT_EQ(error.mean_magnitude, 3);
}

TEST(Gemm, ThreadsAndHostModesChangeNothing) {
    std::mt19937 random(5);
    std::vector<float> values(2100 * 136);
    for (float& value : values) value = std::normal_distribution<float>()(random);
    GemmRequest request;
    request.operation = parse_operation("nvfp4");
    request.a.elements = array_of(values, Dtype::f32, 2100, 136);
    request.b.elements = array_of(values, Dtype::f32, 136, 3);
    request.restart_k = 64;
    const GemmResult expected = gemm(request, with_error());
    in_every_host_mode([&] {
        const GemmResult actual = gemm(request, with_error(3));
        EXPECT_TRUE(words_of(actual.d) == words_of(expected.d));
        EXPECT_EQ(actual.error->mean, expected.error->mean);
    });
}

TEST(Gemm, ProgressCanStopTheWork) {
    GemmOptions options;
    options.progress = [](std::string_view stage, double) {
        if (stage == "multiplying") throw Error(ErrorCode::limit, "enough");
    };
    expect_error(ErrorCode::limit, "enough", [&] { gemm(Dot("f16", {1}, {1}).request, options); });
}

TEST(Compare, CountsStepsThroughZeroAndKeepsNanApart) {
    const std::vector<std::uint16_t> expected{0x3c00, 0x0000, 0x7fff, 0x7fff, 0x0002, 0x7bff};
    const std::vector<std::uint16_t> actual{0x3c00, 0x8000, 0x7e00, 0x3c00, 0x8002, 0x7c00};
    const Array left = array_of(expected, Dtype::f16, 2, 3);
    const Comparison result = compare(Format::f16, left, array_of(actual, Dtype::u16, 2, 3));
    EXPECT_EQ(result.mismatches, 5U);
    EXPECT_EQ(result.nan_mismatches, 1U);
    EXPECT_EQ(result.largest_ulps, 4U);
    EXPECT_EQ(result.row * 3 + result.column, 4U);
    EXPECT_EQ(result.mean_ulps, 1);
    expect_error(ErrorCode::value, "not bf16", [&] { compare(Format::bf16, left, left); });
    expect_error(ErrorCode::shape, "actual is 3 x 2",
                 [&] { compare(Format::f16, left, left.transposed()); });
}

}  // namespace
}  // namespace tcgen05::tb
