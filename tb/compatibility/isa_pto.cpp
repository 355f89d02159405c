// PTO's tiles and operations, as a user of 0.1.0 writes them.
#include <cstdint>
#include <vector>

#include <gtest/gtest.h>
#include <tcgen05/isa/pto.h>
#include <tcgen05/tcgen05.h>

namespace isa_pto {

using namespace tcgen05;  // NOLINT(google-build-using-namespace)
using Layout = pto::Layout;
using Location = pto::Location;
using Opcode = pto::Opcode;
using Type = pto::Type;

TEST(PromisedPto, Names) {
    for (const Type type : pto::types()) EXPECT_EQ(pto::parse_type(pto::name(type)), type);
    for (const Opcode op : pto::opcodes()) EXPECT_EQ(pto::parse_opcode(pto::name(op)), op);
    for (const Layout layout :
         {Layout::row_major, Layout::column_major, Layout::zn, Layout::nz, Layout::cube_m16,
          Layout::cube_m32, Layout::cube_n8, Layout::implementation_defined}) {
        EXPECT_EQ(pto::parse_layout(pto::name(layout)), layout);
    }
    for (const auto place : {Location::any, Location::vector, Location::matrix, Location::memory}) {
        EXPECT_EQ(pto::parse_location(pto::name(place)), place);
    }
    EXPECT_EQ(pto::name(pto::parse_rounding("ODD")), "odd");
    EXPECT_EQ(pto::name(pto::parse_relu("Zero")), "zero");
}

TEST(PromisedPto, WordsAndTiles) {
    const Type e4m3 = pto::type_of_code(7);
    EXPECT_TRUE(pto::bits(e4m3) == 8 && pto::is_float(e4m3));
    EXPECT_TRUE(pto::encode(e4m3, 3.1) == 0x44 && pto::decode(e4m3, 0x44) == 3);
    EXPECT_EQ(pto::hif4_scale(0xc4, 0), 2);  // An E6M2 with a bias of 48.

    const pto::Descriptor shape = pto::make_descriptor(Type::s16, Layout::row_major, 2, 3);
    EXPECT_TRUE(shape.type == Type::s16 && shape.layout == Layout::row_major);
    EXPECT_TRUE(shape.location == Location::any && shape.rows == 2 && shape.columns == 3);
    EXPECT_TRUE(shape.storage_rows == 16 && shape.storage_columns == 4 && shape.capacity == 128);
    EXPECT_TRUE(pto::check(shape).legal() && pto::element_index(shape, 1, 2) == 6);

    pto::Tile tile(shape);
    tile.set(1, 2, 0xfffe);
    EXPECT_TRUE(tile.defined && tile.storage.at(12) == 0xfe && !pto::Tile().defined);
    const Matrix words = pto::words(tile);
    const pto::Tile cube = pto::make_tile(tile.descriptor.type, Layout::cube_m16, words);
    EXPECT_EQ(cube.get(1, 2), 0xfffeU);
    EXPECT_EQ(pto::values(cube), (std::vector<double>{0, 0, 0, 0, 0, -2}));
}

TEST(PromisedPto, AnMxProductWithABias) {
    const pto::Tile a = pto::make_tile(Type::e4m3, Layout::cube_m16, {1, 2}, 1, 2);
    const pto::Tile b = pto::make_tile(Type::e5m2, Layout::cube_n8, {3, 4}, 2, 1);
    const pto::Tile two = pto::make_tile(Type::e8m0, Layout::cube_m32, {2}, 1, 1);
    const pto::Tile bias = pto::make_tile(Type::fp32, Layout::row_major, {0.5}, 1, 1);
    pto::Instruction instruction;
    instruction.opcode = Opcode::tmatmul_mx_bias;
    instruction.a = &a;
    instruction.b = &b;
    instruction.bias = &bias;
    instruction.scale_a = instruction.scale_b = &two;
    instruction.a_type = Type::e4m3;
    instruction.b_type = Type::e5m2;
    EXPECT_EQ(pto::accumulator_type(instruction.opcode, Type::e4m3, Type::e5m2), Type::fp32);
    EXPECT_TRUE(pto::check_dimensions(1, 1, 2).legal());

    pto::Tile d = pto::make_destination(instruction);
    EXPECT_TRUE(pto::check(instruction, d).legal());
    DirectExecutor executor;
    const lowering::Execution execution = pto::execute(instruction, d, executor);
    EXPECT_EQ(pto::values(d).at(0), 44.5);  // (1 x 3 + 2 x 4) x 2 x 2 + 0.5
    EXPECT_EQ(execution.requests, executor.statistics().operations);
    EXPECT_EQ(execution.cycles, executor.statistics().cycles());
    EXPECT_EQ(lowering::name(execution.plan.route), "direct");
}

TEST(PromisedPto, AScaledAccumulatorAndPostProcessing) {
    const pto::Tile a = pto::make_tile(Type::fp16, Layout::cube_m16, {-3}, 1, 1);
    const pto::Tile b = pto::make_tile(Type::fp16, Layout::cube_n8, {4}, 1, 1);
    const pto::Tile c = pto::make_tile(Type::fp32, Layout::cube_m16, {8}, 1, 1);
    const pto::Tile halve = pto::make_tile(Type::u8, Layout::cube_m32, {1}, 1, 1);
    pto::Instruction instruction{};
    instruction.opcode = Opcode::tmatmul_acc;
    instruction.a = &a;
    instruction.b = &b;
    instruction.c = &c;
    instruction.scale_c = &halve;
    pto::PostProcessing& post = instruction.post;
    post.mode = 24;  // To s8.
    post.rounding = pto::Rounding::toward_zero;
    post.saturate = true;
    post.relu = pto::Relu::scalar;
    post.parameters = {pto::scale_parameter(post.mode, 2, 10)};
    post.alphas = {pto::alpha_parameter(0.5)};

    pto::Tile d = pto::make_destination(instruction);
    DirectExecutor executor;
    pto::execute(instruction, d, executor);
    EXPECT_EQ(pto::values(d).at(0), 6);  // (-3 x 4 + 8 / 2) x 0.5 + 10

    const pto::Converted large = pto::post_process(Type::fp32, 0x43000000, post);  // 128
    EXPECT_TRUE(large.word == 127 && (large.flags & pto::flag_overflow) != 0);

    pto::PostProcessing shift;
    shift.mode = 13;
    shift.parameters = {pto::shift_parameter(4)};
    EXPECT_EQ(pto::post_process(Type::s32, 0x120, shift).word, 0x12U);
}

TEST(PromisedPto, ThePlanForTypesThatTheCoreLacks) {
    const lowering::Plan plan = pto::plan(Opcode::tmatmul, Type::s16, Type::s16);
    EXPECT_TRUE(plan.route == lowering::Route::limbs && plan.operation.kind == Kind::i8);
    EXPECT_TRUE(plan.products == 4 && !plan.narrowed && plan.condition.empty());
    EXPECT_NE(lowering::format_plan(plan), "");
}

}  // namespace isa_pto
