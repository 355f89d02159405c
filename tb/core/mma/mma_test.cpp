// Whole matrices: every operation, every layout of the views, and the helpers that fill them.
#include <array>
#include <list>

#include <tcgen05/named_datapaths.h>

#include "core/arithmetic/expect_error.h"
#include "core/arithmetic/probe.h"
#include "core/arithmetic/sparsity.h"
#include "core/mma/small_product.h"

namespace tcgen05::tb {
namespace {

using Values = std::vector<double>;

/// One of each family of kernel, dense and sparse.
constexpr std::array some_operations{"tf32",  "bf16.sp",  "f16.f16.f16.f16", "e2m1",    "s8",
                                     "u4.sp", "mxfp8.sp", "nvfp4",           "mxfp4.sp"};

/// More than one instruction, and the last one short.
std::size_t ragged_k(const Operation& operation) {
    return instruction_k(operation) + (operation.sparse ? 3 * chunk_k(operation) : 3);
}

void copy(const View& from, const MutableView& to) {
    for (std::size_t row = 0; row < from.rows; ++row) {
        for (std::size_t column = 0; column < from.columns; ++column) {
            to.set(row, column, from.get(row, column));
        }
    }
}

TEST(Mma, EveryOperationOfEveryTargetMultipliesSmallIntegersExactly) {
    for (const Target target : distinct_targets()) {
        for (const Operation& operation : operations(target)) {
            SCOPED_TRACE(name(target) + " " + name(operation));
            SmallProduct product(operation, 3, 5, ragged_k(operation));
            Request request = product.request();
            request.target = target;
            for (const std::string_view engine : engines()) {
                copy(product.c, product.d);
                mma(request, {std::string(engine)});
                ASSERT_EQ(decode(operation.d_type, product.d), product.expected) << engine;
            }
            ASSERT_EQ(dot(request, 2, 3), product.d.get(2, 3));
        }
    }
}

/// Gives each view a buffer of its own, in which every bit that is not an element is set. That
/// makes a NaN, a large number or an illegal nibble of whatever is read by mistake.
class Layouts {
public:
    enum class Style { transposed, padded, strided, wide, narrow, unaligned };

    MutableView place(const View& from, int bits, Style style) {
        if (from.empty()) return {};
        MutableView to{nullptr, 0, from.container_bits, from.rows, from.columns, from.columns};
        if (style == Style::transposed) {
            to.row_stride = 1;
            to.column_stride = from.rows;
        } else if (style == Style::strided) {
            to.column_stride = 3;
            to.row_stride = 3 * from.columns + 1;
        } else if (style == Style::wide) {
            to.container_bits = 32;
        } else if (style == Style::padded || style == Style::narrow) {
            // Odd numbers, so that packed rows start in either half of a byte.
            to.row_stride = (from.columns + 64) | 1;
            to.offset = 3;
            if (style == Style::narrow && bits == 4) to.container_bits = 4;
        }
        const std::size_t containers = to.index(from.rows - 1, from.columns - 1) + 1;
        to.size_bytes = (containers * static_cast<std::size_t>(to.container_bits) + 7) / 8;
        const std::size_t skew = style == Style::unaligned ? 1 : 0;
        to.data = buffers_.emplace_back(skew + to.size_bytes, 0xff).data() + skew;
        for (std::size_t row = 0; row < from.rows; ++row) {
            for (std::size_t column = 0; column < from.columns; ++column) {
                to.set(row, column, from.get(row, column) | (bits < 32 ? ~0U << bits : 0));
            }
        }
        return to;
    }

    const std::vector<std::uint8_t>& last_buffer() const { return buffers_.back(); }

private:
    std::list<std::vector<std::uint8_t>> buffers_;
};

void expect_layout(SmallProduct& product, Layouts::Style style, std::string_view engine) {
    const Operation& operation = product.operation;
    SCOPED_TRACE(testing::Message()
                 << name(operation) << ", " << engine << ", style " << static_cast<int>(style));
    const int d_bits = info(operation.d_type).bits;
    Layouts layouts;
    Request request = product.request();
    request.target = geforce_50;
    request.a = layouts.place(request.a, info(operation.a_type).bits, style);
    request.b = layouts.place(request.b, info(operation.b_type).bits, style);
    request.scale_a = layouts.place(request.scale_a, 8, style);
    request.scale_b = layouts.place(request.scale_b, 8, style);
    request.metadata = layouts.place(request.metadata, 32, style);
    request.c = layouts.place(request.c, d_bits, style);
    request.d = layouts.place(product.c, d_bits, style);

    // What D's whole buffer should become, the gaps between its elements included.
    std::vector<std::uint8_t> wanted = layouts.last_buffer();
    MutableView wanted_d = request.d;
    wanted_d.data = wanted.data() + (wanted.size() - wanted_d.size_bytes);
    const Matrix words = encode(operation.d_type, product.expected, request.m(), request.n());
    copy(words, wanted_d);

    mma(request, {std::string(engine)});
    EXPECT_EQ(layouts.last_buffer(), wanted);

    copy(product.c, request.d);
    request.c = request.d;
    mma(request, {std::string(engine)});
    EXPECT_EQ(layouts.last_buffer(), wanted) << "in place";
}

TEST(Mma, NoLayoutChangesTheResultAndNothingBeyondAViewIsTouched) {
    using Style = Layouts::Style;
    for (const char* operation_name : some_operations) {
        const Operation operation = parse_operation(operation_name);
        SmallProduct product(operation, 5, 19, ragged_k(operation));
        for (const Style style : {Style::transposed, Style::padded, Style::strided, Style::wide,
                                  Style::narrow, Style::unaligned}) {
            for (const std::string_view engine : engines()) expect_layout(product, style, engine);
        }
    }
}

TEST(Mma, ViewsOfUsersBuffers) {
    // A = {{0.5, 1, 1.5}, {2, 3, -6}}, two to a byte. B is given as N x K.
    const std::array<std::uint8_t, 4> a{0x21, 0xf3, 0x54, 0xff};
    const std::array<std::uint8_t, 6> b_rows{2, 2, 2, 4, 0, 0xa};
    for (const std::string_view engine : engines()) {
        std::vector<float> d(6, 99);
        const Request request(parse_operation("e2m1"), packed_view(a, 2, 3),
                              view(b_rows, 2, 3).transposed(), {}, view(d, 2, 3).block(0, 1, 2, 2));
        mma(request, {std::string(engine)});
        EXPECT_EQ(d, std::vector<float>({99, 3, -0.5, 99, -1, 10})) << engine;
    }
}

TEST(Mma, AnEmptyDIsNoWork) {
    for (const std::string_view engine : engines()) {
        for (SmallProduct product : {SmallProduct({}, 0, 4, 16), SmallProduct({}, 4, 0, 16)}) {
            EXPECT_NO_THROW(mma(product.request(), {std::string(engine)}));
        }
    }
}

TEST(Mma, DotOfTwoVectors) {
    const Operation e4m3 = parse_operation("e4m3");
    EXPECT_EQ(dot(e4m3, {0x38, 0x40}, {0x40, 0x40}, 0x3f800000), 0x40e00000U);  // 2 + 4 + 1
    EXPECT_EQ(dot(e4m3, {0}, {0}, 0x3f800001, hopper), 0x3f800000U);
    expect_error(ErrorCode::shape, "A is 1 x 2, but must be 1 x 1", [&] {
        dot(e4m3, {0, 0}, {0});
    });
}

TEST(Mma, TheDirectExecutorComputesAndTimes) {
    SmallProduct product(parse_operation("bf16"), 128, 256, 16);
    EXPECT_EQ(DirectExecutor().run(product.request()), 264U);
    EXPECT_EQ(decode(Format::f32, product.d), product.expected);
}

TEST(Matrix, PicksItsContainerAndStartsRowsOnBytes) {
    const auto container = [](Format format) {
        const Matrix matrix(format, 1, 1);
        return matrix.view().container_bits;
    };
    EXPECT_EQ(container(Format::e2m1), 8);
    EXPECT_EQ(container(Format::e3m2), 8);
    EXPECT_EQ(container(Format::bf16), 16);
    EXPECT_EQ(container(Format::tf32), 32);

    Matrix packed(4, 2, 3);
    packed.set(1, 0, 0xfa);
    packed.set(1, 1, 0x5);
    const auto* bytes = static_cast<const std::uint8_t*>(packed.view().data);
    EXPECT_EQ(Words(bytes, bytes + packed.view().size_bytes), Words({0, 0, 0x5a, 0}));
}

TEST(Matrix, ACopyOwnsItsWords) {
    Matrix first = encode(Format::e4m3, {1, 1000}, 1, 2, Overflow::saturate);
    const Matrix second = first;
    first.set(0, 0, 0);
    EXPECT_EQ(decode(Format::e4m3, second), Values({1, 448}));
}

TEST(Matrix, Refusals) {
    constexpr std::size_t huge = std::size_t{1} << 32;  // Its square wraps to 0.
    const Words words(3);
    expect_error(ErrorCode::limit, "is too large", [] { return Matrix(8, huge, huge); });
    expect_error(ErrorCode::limit, "is too large", [] { return Matrix(8, 1 << 18, 1 << 17); });
    expect_error(ErrorCode::limit, "is too large", [] { encode(Format::f16, {}, huge, huge); });
    expect_error(ErrorCode::buffer, "container_bits 6", [] { return Matrix(6, 1, 1); });
    expect_error(ErrorCode::shape, "there are 3 values, but 2 x 2 needs 4", [] {
        encode(Format::f16, {1, 2, 3}, 2, 2);
    });
    expect_error(ErrorCode::value, "row 1, column 0: 256 is outside the range of u8", [] {
        encode(Format::u8, {1, 2, 256, 3}, 2, 2);
    });
    expect_error(ErrorCode::buffer, "too short", [&] { decode(Format::f16, view(words, 2, 2)); });
}

void expect_compressed(const char* operation_name, const Values& full, const Values& stored,
                       std::uint32_t metadata) {
    SCOPED_TRACE(operation_name);
    const Operation operation = parse_operation(operation_name);
    const Matrix a = encode(operation.a_type, full, 1, full.size());
    const SparseMatrix sparse = compress(operation, a);
    EXPECT_EQ(decode(operation.a_type, sparse.elements), stored);
    EXPECT_EQ(sparse.metadata.get(0, 0), metadata);
    const Matrix back = expand(operation, sparse.elements, sparse.metadata);
    EXPECT_EQ(decode(operation.a_type, back), full);
}

TEST(Compress, EachPattern) {
    expect_compressed("bf16.sp", {1, 0, 2, 0, 0, 0, 3, 4, 0, 5, 0, 6}, {1, 2, 3, 4, 5, 6}, 0xde8);
    expect_compressed("s8", {0, 0, 0, 0, 0, 0, 0, 7}, {0, 0, 0, 7}, 0xc4);
    expect_compressed("e4m3", {-0.0, 1, 2, -0.0}, {1, 2}, 0x9);
    expect_compressed("tf32", {1, 0, 0, 2, 0, 0}, {1, 2, 0}, 0x4e4);
    expect_compressed("nvfp4", {0, 0, 1, 2, 0, 0, 0, 3}, {1, 2, 0, 3}, 0xd);
}

TEST(Compress, KeepsANan) {
    const Words a{0, 0, 0, 0x7fc1};
    EXPECT_EQ(compress(parse_operation("bf16"), view(a, 1, 4)).elements.get(0, 1), 0x7fc1U);
}

TEST(Compress, NamesTheChunkThatIsTooFull) {
    const auto refuses = [](const char* operation, const Words& a, ErrorCode code,
                            const char* text) {
        expect_error(code, text,
                     [&] { compress(parse_operation(operation), view(a, 2, a.size() / 2)); });
    };
    refuses("s8", {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 1, 1, 0, 1}, ErrorCode::metadata,
            "row 1, chunk 1 (columns 4 to 7): at most 2");
    refuses("nvfp4", {1, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, ErrorCode::metadata,
            "in two aligned pairs");
    refuses("tf32", {0, 0, 0x3f800000, 0x3f800000}, ErrorCode::metadata, "row 1, chunk 0");
    refuses("s8", Words(12), ErrorCode::shape, "K is 6");
}

TEST(Expand, FollowsTheTargetsNibbles) {
    const Operation s8 = parse_operation("s8.sp");
    const Words stored{1, 2};
    const auto expanded = [&](std::uint32_t nibble, Target target) {
        const Words metadata{nibble};
        const Matrix full = expand(s8, view(stored, 1, 2), view(metadata, 1, 1), target);
        return decode(Format::s8, full);
    };
    EXPECT_EQ(expanded(0x6, b200), Values({0, 2, 1, 0}));
    EXPECT_EQ(expanded(0x3, ampere), Values({2, 0, 0, 1}));
    expect_error(ErrorCode::metadata, "row 0, chunk 0 is 0x3", [&] { expanded(0x3, b200); });
    expect_error(ErrorCode::target, "sm_70 mma does not have", [&] { expanded(0x4, volta); });
    expect_error(ErrorCode::shape, "metadata is missing, but must be 1 x 1",
                 [&] { expand(s8, view(stored, 1, 2), {}); });
}

}  // namespace
}  // namespace tcgen05::tb
