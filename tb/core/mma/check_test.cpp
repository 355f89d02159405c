// Every refusal: its code, its message, and that no buffer changes.
#include <limits>

#include "core/arithmetic/expect_error.h"
#include "core/arithmetic/probe.h"
#include "core/mma/small_product.h"

namespace tcgen05::tb {
namespace {

constexpr std::size_t size_max = std::numeric_limits<std::size_t>::max();

/// A sparse, scaled operation has every view.
constexpr const char* with_every_view = "nvfp4.sp";

std::string all_bytes(const SmallProduct& product) {
    std::string bytes;
    for (const Matrix* matrix : {&product.a, &product.b, &product.c, &product.d, &product.scale_a,
                                 &product.scale_b, &product.metadata}) {
        const auto* first = static_cast<const char*>(matrix->view().data);
        bytes.append(first, first + matrix->view().size_bytes);
    }
    return bytes;
}

/// Spoils a legal 2 x 3 x 128 request, which `check`, `mma` and the executor must then refuse.
void refuses(const char* operation, ErrorCode code, const std::string& text,
             const std::function<void(Request&)>& spoil) {
    SCOPED_TRACE(text);
    SmallProduct product(parse_operation(operation), 2, 3, 128);
    Request request = product.request();
    ASSERT_TRUE(check(request).legal());
    spoil(request);
    const std::string before = all_bytes(product);

    const Verdict verdict = check(request);
    EXPECT_EQ(static_cast<int>(verdict.code), static_cast<int>(code)) << verdict.reason;
    EXPECT_NE(verdict.reason.find(text), std::string::npos) << verdict.reason;
    for (const std::string_view engine : engines()) {
        expect_error(code, text, [&] { mma(request, {std::string(engine)}); });
    }
    expect_error(code, text, [&] { DirectExecutor().run(request); });
    EXPECT_EQ(all_bytes(product), before);
}

struct Input {
    std::string name;
    View Request::*view;
};

std::vector<Input> inputs() {
    return {{"A", &Request::a},
            {"B", &Request::b},
            {"C", &Request::c},
            {"scale_a", &Request::scale_a},
            {"scale_b", &Request::scale_b},
            {"metadata", &Request::metadata}};
}

/// The same for each of the seven views in turn. `text` follows the view's name.
template <typename Spoil>
void refuses_in_any_view(ErrorCode code, const std::string& text, Spoil spoil) {
    for (const Input& input : inputs()) {
        refuses(with_every_view, code, input.name + text,
                [&](Request& r) { spoil(r.*input.view); });
    }
    refuses(with_every_view, code, "D" + text, [&](Request& r) { spoil(r.d); });
}

TEST(Check, Operation) {
    constexpr ErrorCode code = ErrorCode::operation;
    refuses("bf16", code, "b_type is e4m3, but kind f16 takes bf16 or f16",
            [](Request& r) { r.operation.b_type = Format::e4m3; });
    refuses("bf16", code, "unknown kind number 8", [](Request& r) { r.operation.kind = Kind{8}; });
    refuses("bf16", code, "unknown format number -1",
            [](Request& r) { r.operation.a_type = Format{-1}; });
    refuses("mxfp4", code, "but kind mxf4 takes scale_type ue8m0 with scale_vec 2",
            [](Request& r) { r.operation.scale_vec = 1000; });
}

TEST(Check, InstructionKAndCShift) {
    constexpr ErrorCode code = ErrorCode::operation;
    for (const std::size_t k : {2U, 12U, 32U}) {
        refuses("bf16", code, "a power of two from 4 to 16",
                [&](Request& r) { r.instruction_k = k; });
    }
    refuses("bf16.sp", code, "from 8 to 32", [](Request& r) { r.instruction_k = 4; });
    refuses("nvfp4", code, "has only 64", [](Request& r) { r.instruction_k = 32; });
    refuses("bf16", code, "c_shift is 16, but must be 0 to 15", [](Request& r) { r.c_shift = 16; });
    refuses("bf16", code, "c_shift is -1", [](Request& r) { r.c_shift = -1; });
    refuses("s8", code, "does not add C inside its fused sum", [](Request& r) { r.c_shift = 1; });
    refuses("e4m3", code, "on sm_90 mma does not add C inside", [](Request& r) {
        r.target = hopper_mma;
        r.c_shift = 1;
    });
}

TEST(Check, TargetAndDatapath) {
    constexpr ErrorCode code = ErrorCode::target;
    refuses("nvfp4", code, "ue4m3.4x: use sm_100 tcgen05 or sm_120 mma",
            [](Request& r) { r.target = b200_mma; });
    refuses("bf16", code, "sm_80 tcgen05 is not modelled",
            [](Request& r) { r.target.arch = Arch::sm_80; });
    refuses("bf16", code, "sm_72 is not modelled", [](Request& r) { r.target.arch = Arch{72}; });
    refuses("bf16", code, "unknown instruction number 3",
            [](Request& r) { r.target.instruction = Instruction{3}; });
    refuses("s8", ErrorCode::datapath, "is exact and takes no datapath",
            [](Request& r) { r.datapath = Datapath{}; });
    refuses("bf16", ErrorCode::datapath, "step_length is 0",
            [](Request& r) { r.datapath = Datapath{0}; });
}

TEST(Check, Shapes) {
    constexpr ErrorCode code = ErrorCode::shape;
    refuses("bf16", code, "K is 0", [](Request& r) { r.a.columns = r.b.rows = 0; });
    refuses("bf16", code, "A is 2 x 127, but must be 2 x 128", [](Request& r) { --r.a.columns; });
    refuses("bf16.sp", code, "A is 2 x 128, but must be 2 x 64 (M x K/2",
            [](Request& r) { r.a.columns = 128; });
    refuses("bf16.sp", code, "K is 126, but a sparse K of kind f16 must be a multiple of 4",
            [](Request& r) { r.b.rows = 126; });
    refuses("bf16", code, "C is 3 x 2, but must be 2 x 3",
            [](Request& r) { r.c = r.c.transposed(); });
    refuses("bf16", code, "C is 0 x 0", [](Request& r) { r.c.rows = r.c.columns = 0; });
    refuses("bf16", code, "D is missing, but must be 2 x 3", [](Request& r) { r.d = {}; });
    refuses("nvfp4", code, "scale_a is 2 x 4, but must be 2 x 8",
            [](Request& r) { r.scale_a.columns = 4; });
    refuses("nvfp4", code, "scale_b is 8 x 3, but must be 3 x 8 (N x scale blocks)",
            [](Request& r) { r.scale_b = r.scale_b.transposed(); });
    refuses("bf16.sp", code, "metadata is missing, but must be 2 x 4",
            [](Request& r) { r.metadata = {}; });
    refuses("bf16", code, "scale_a is given, but f16.bf16.bf16.f32 takes none",
            [](Request& r) { r.scale_a = r.a; });
    refuses("bf16", code, "scale_b is given", [](Request& r) { r.scale_b = r.a; });
    refuses("bf16.sp", code, "metadata is given", [](Request& r) { r.operation.sparse = false; });
}

TEST(Check, Buffers) {
    constexpr ErrorCode code = ErrorCode::buffer;
    refuses_in_any_view(code, " has no buffer", [](auto& v) { v.data = nullptr; });
    refuses_in_any_view(code, " is too short", [](auto& v) { --v.size_bytes; });
    refuses_in_any_view(code, " is too short", [](auto& v) { ++v.offset; });
    refuses_in_any_view(code, " is too short", [](auto& v) { ++v.row_stride; });
    refuses_in_any_view(code, " has container_bits 64", [](auto& v) { v.container_bits = 64; });
    refuses("bf16", code, "A has 8-bit containers, but its words are 16 bits wide",
            [](Request& r) { r.a.container_bits = 8; });
    refuses("e2m3", code, "B has 4-bit containers", [](Request& r) { r.b.container_bits = 4; });
    refuses("bf16", code, "D has 16-bit containers", [](Request& r) { r.d.container_bits = 16; });
    refuses("s8.sp", code, "metadata has 8-bit", [](Request& r) { r.metadata.container_bits = 8; });
    refuses("e2m1", code, "needs 129 bytes, but the buffer has 128", [](Request& r) {
        r.a.container_bits = 4;
        r.a.offset = 1;
        r.a.size_bytes = 128;
    });
}

TEST(Check, FloatsAreWordsOnlyOfF32AndTf32) {
    const std::vector<float> ones(16, 1);
    const View row = view(ones, 2, 8).block(1, 0, 1, 8);
    Request request(parse_operation("tf32"), row, row.transposed(), view(ones, 1, 1), {});
    EXPECT_EQ(decode(Format::f32, dot(request)), 9);

    const Matrix words(Format::bf16, 1, 8);
    request.operation = parse_operation("bf16");
    request.a = words;
    EXPECT_EQ(
        check(request).reason,
        "B is a buffer of float, but must hold words of bf16: `encode` makes them from values");
    std::vector<float> d(1);
    EXPECT_THROW(decode(Format::f16, view(d, 1, 1)), Error);
}

TEST(Check, SizesThatOverflowOrPassALimit) {
    constexpr ErrorCode code = ErrorCode::limit;
    refuses_in_any_view(code, " has strides", [](auto& v) { v.row_stride = size_max; });
    refuses_in_any_view(code, " has strides", [](auto& v) { v.column_stride = size_max / 2 + 1; });
    refuses_in_any_view(code, " has strides", [](auto& v) { v.offset = size_max; });
    refuses_in_any_view(code, " has strides", [](auto& v) { v.offset = size_max / 4; });
    for (const std::size_t size : {max_dimension + 1, size_max}) {
        refuses("bf16", code, "may exceed 268435456", [&](Request& r) { r.a.rows = size; });
        refuses("bf16", code, "may exceed 268435456", [&](Request& r) { r.b.rows = size; });
        refuses("bf16", code, "may exceed 268435456", [&](Request& r) { r.b.columns = size; });
    }
    refuses("bf16", code, "nor their product 281474976710656",
            [](Request& r) { r.a.rows = r.b.rows = r.b.columns = max_dimension; });
}

TEST(Check, Overlap) {
    constexpr ErrorCode code = ErrorCode::overlap;
    for (const Input& input : inputs()) {
        // The input moves so that its last byte is D's first, or its first byte D's last.
        std::vector<std::uint8_t> memory(1024, 0x44);
        for (const bool input_first : {true, false}) {
            refuses(with_every_view, code, "D overlaps " + input.name, [&](Request& r) {
                View& moved = r.*input.view;
                std::uint8_t* const d = memory.data() + 512;
                r.d.data = d;
                std::uint8_t* const beside =
                    input_first ? d - moved.size_bytes : d + r.d.size_bytes;
                moved.data = beside;
                EXPECT_TRUE(check(r).legal()) << "neighbours do not overlap";
                moved.data = input_first ? beside + 1 : beside - 1;
            });
        }
        EXPECT_EQ(memory, std::vector<std::uint8_t>(1024, 0x44));
    }
    refuses("bf16", code, "D overlaps C", [](Request& r) {
        r.c = r.d;
        r.c.row_stride = 1;
        r.c.column_stride = 2;
    });
    refuses("bf16", code, "D overlaps itself", [](Request& r) { r.d.row_stride = 2; });
    refuses("bf16", code, "D overlaps itself", [](Request& r) { r.d.column_stride = 0; });
}

TEST(Check, AnIllegalNibbleIsNamedWithItsRowAndChunk) {
    Words metadata(8, 0x44444444);
    metadata.back() = 0x54444444;
    refuses("bf16.sp", ErrorCode::metadata,
            "row 1, chunk 31 is 0x5, but kind f16 on sm_100 tcgen05 takes 0x4, 0x6, 0x8, 0x9, 0xc, "
            "0xd or 0xe",
            [&](Request& r) { r.metadata = view(metadata, 2, 4); });
}

TEST(Check, DotNeedsOnlyItsOwnWord) {
    SmallProduct product(parse_operation("bf16.sp"), 2, 3, 32);
    product.metadata.set(1, 0, 0);
    Request request = product.request();
    request.d = {};
    EXPECT_EQ(decode(Format::f32, dot(request, 0, 2)), product.expected[2]);
    expect_error(ErrorCode::metadata, "row 1, chunk 0", [&] { dot(request, 1, 0); });
    expect_error(ErrorCode::shape, "row 2, column 0 is outside D", [&] { dot(request, 2, 0); });
    expect_error(ErrorCode::shape, "row 0, column 3 is outside D", [&] { dot(request, 0, 3); });
    --request.b.size_bytes;
    expect_error(ErrorCode::buffer, "B is too short", [&] { dot(request); });
}

TEST(Check, WarnsOfUnconfirmedRules) {
    const auto warnings = [](const char* operation, Target target, int c_shift = 0) {
        SmallProduct product(parse_operation(operation), 1, 1, 64);
        Request request = product.request();
        request.target = target;
        request.c_shift = c_shift;
        const Verdict verdict = check(request);
        EXPECT_TRUE(verdict.legal()) << verdict.reason;
        return testing::PrintToString(verdict.warnings);
    };
    for (const Target target : {b200, ampere, ada}) EXPECT_EQ(warnings("bf16.sp", target), "{}");
    EXPECT_EQ(warnings("s8.sp", geforce_50), "{}");
    EXPECT_EQ(warnings("e4m3", geforce_50), "{}");
    for (const Target target : {ada, hopper, hopper_mma, b200_mma, geforce_50}) {
        EXPECT_NE(warnings("e4m3.sp", target).find("sparse arithmetic on " + name(target)),
                  std::string::npos);
        EXPECT_EQ(check(parse_operation("e4m3.sp"), target).warnings.size(), 1U);
    }
    EXPECT_NE(warnings("bf16", b200, 1).find("c_shift"), std::string::npos);
}

}  // namespace
}  // namespace tcgen05::tb
