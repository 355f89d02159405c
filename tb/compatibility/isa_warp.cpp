// PTX text and warp-level instructions, as a user of 0.1.0 writes them.
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <tcgen05/isa/ptx.h>
#include <tcgen05/isa/warp.h>
#include <tcgen05/tcgen05.h>

namespace isa_warp {

using namespace tcgen05;  // NOLINT(google-build-using-namespace)
using Operand = warp::Operand;

TEST(PromisedPtx, TheTextOfATcgen05Mma) {
    const std::string text = "tcgen05.mma.sp.cta_group::2.kind::f16.collector::a::fill";
    const ptx::Instruction mma = ptx::parse(text + " [%r0], %rd0, %rd1, [%r1], %r2, p;");
    EXPECT_TRUE(mma.opcode == "tcgen05.mma" && !mma.is_warp_level());
    EXPECT_TRUE(mma.qualifiers.at(0) == "sp" && mma.operands.size() == 6);
    EXPECT_EQ(ptx::name(mma), text);

    const ptx::Tcgen05Form form = ptx::tcgen05_form(mma);
    EXPECT_TRUE(form.kind == Kind::f16 && form.cta_group == 2 && form.sparse);
    EXPECT_TRUE(!form.ws && !form.ashift && form.scale_vec == 0 && form.collector == "a::fill");

    using Suffix = ptx::Target::Suffix;
    const ptx::Target family = ptx::parse_target("sm_100f");
    EXPECT_TRUE(family.sm == 100 && family.suffix == Suffix::f);
    EXPECT_EQ(ptx::name(ptx::Target{120, Suffix::a}), "sm_120a");
    EXPECT_TRUE(ptx::check(mma, family).legal());
    EXPECT_FALSE(ptx::check(mma, {100, Suffix::none}).legal());
    EXPECT_LT(ptx::targets(mma).size(), ptx::targets().size());
    static_assert(ptx::max_text_bytes >= 65536);
}

TEST(PromisedWarp, ADenseMmaOnRegisters) {
    static_assert(warp::lanes == 32 && warp::tile_m == 16 && warp::tile_n == 8);
    const std::string text = "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32";
    const warp::Form form = ptx::warp_form(ptx::parse(text));
    EXPECT_TRUE(form.k == 16 && !form.ordered_metadata);
    EXPECT_EQ(ptx::name(ptx::spell(form)), text);
    EXPECT_EQ(warp::depths(form.operation), (std::vector<std::size_t>{8, 16}));
    EXPECT_TRUE(warp::operands(form) == (std::vector{Operand::a, Operand::b, Operand::c}));

    const Matrix a = encode(Format::bf16, std::vector(256, 0.5), 16, 16);
    warp::Registers registers;
    registers.a = warp::pack(form, Operand::a, a);
    registers.b.resize(2);
    registers.c.resize(4);

    const warp::Layout b(form, Operand::b);
    EXPECT_TRUE(b.rows() == 16 && b.columns() == 8 && b.registers() == 2);
    EXPECT_TRUE(b.slot_bits() == 16 && b.element_offset() == 0 && b.element_bits() == 16);
    const warp::Position at = b.position(3, 1);
    EXPECT_TRUE(at.lane == 5 && at.reg == 0 && at.slot == 1);
    registers.b[0][5] = 0x40400000;  // B(3, 1) = 3

    const warp::Fragment d = warp::execute(form, Arch::sm_100, registers);
    EXPECT_EQ(warp::unpack(form, warp::parse_operand("d"), d).get(9, 1), 0x3fc00000U);  // 1.5
}

TEST(PromisedWarp, ASparseScaledMmaThroughAnExecutor) {
    const ptx::Instruction mma = ptx::parse(
        "mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.kind::mxf8f6f4.block_scale"
        ".scale_vec::1X.f32.e4m3.e4m3.f32.ue8m0 {d0,d1,d2,d3}, {a0,a1,a2,a3}, {b0,b1,b2,b3},"
        "{c0,c1,c2,c3}, e, 0, sa, {2, 1}, sb, {1, 3};");
    const warp::Form form = ptx::warp_form(mma);
    const warp::Selectors ids = ptx::selectors(mma);
    EXPECT_TRUE(ids.sparsity == 0 && ids.byte_id_a == 2 && ids.thread_id_a == 1);
    EXPECT_TRUE(ids.byte_id_b == 1 && ids.thread_id_b == 3);

    const Matrix ones = encode(Format::e4m3, std::vector(512, 1.0), 16, 32);
    const Matrix b = encode(Format::e4m3, std::vector(512, 0.5), 64, 8);
    const Matrix twos = encode(Format::ue8m0, std::vector(16, 2.0), 16, 1);
    const std::vector<std::uint32_t> first_two(32, 0x44444444);
    Request tile(form.operation, ones, b, {}, {});
    tile.scale_a = twos;
    tile.scale_b = twos.view().block(0, 0, 8, 1);
    tile.metadata = view(first_two, 16, 2);

    const warp::Registers registers = warp::pack(form, tile, ids);
    EXPECT_TRUE(registers.metadata == warp::pack(form, Operand::metadata, tile.metadata, ids));
    EXPECT_TRUE(registers.scale_a == warp::pack(form, Operand::scale_a, tile.scale_a, ids));
    EXPECT_TRUE(registers.scale_b == warp::pack(form, Operand::scale_b, tile.scale_b, ids));
    EXPECT_TRUE(registers.selectors.byte_id_a == 2 && warp::name(Operand::scale_a) == "scale_a");
    EXPECT_TRUE(warp::check(form, Arch::sm_120, registers).legal());
    DirectExecutor executor;
    // 32 x 0.5 x 2 x 2 = 64
    EXPECT_EQ(warp::execute(form, Arch::sm_120, registers, executor).at(3)[31], 0x42800000U);
}

}  // namespace isa_warp
