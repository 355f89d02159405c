// Descriptors, memories and tcgen05 instructions, as a user of 0.1.0 writes them.
#include <cstdint>
#include <vector>

#include <gtest/gtest.h>
#include <tcgen05/isa/lay_out.h>
#include <tcgen05/isa/transfers.h>
#include <tcgen05/tcgen05.h>

namespace isa_tcgen05 {

using namespace tcgen05;  // NOLINT(google-build-using-namespace)

isa::Field field_at(const std::vector<isa::Field>& fields, int bit) {
    for (const isa::Field& field : fields) {
        if (field.low_bit <= bit && bit < field.low_bit + field.bits) return field;
    }
    return {};
}

TEST(PromisedIsa, InstructionDescriptors) {
    isa::InstructionDescriptor plain;
    plain.kind = Kind::f16;
    plain.a_type = plain.b_type = Format::bf16;
    plain.d_type = Format::f32;
    plain.m = 128;
    plain.n = 64;
    plain.sparse = plain.negate_b = true;
    plain.saturate = plain.negate_a = false;
    plain.a_major = isa::Major::mn;
    plain.b_major = isa::Major::k;
    plain.sparsity_selector = 1;
    plain.max_shift = 8;
    EXPECT_EQ(isa::encode(plain), 0x4810c495U);

    const isa::InstructionDescriptor scaled = isa::decode_idesc(Kind::mxf4, 0x489004a0);
    EXPECT_TRUE(scaled.scale_type == Format::ue8m0 && !scaled.k96);
    EXPECT_TRUE(scaled.scale_a_id == 2 && scaled.scale_b_id == 2);

    isa::IdescContext context;
    context.cta_group = 1;
    context.ws = false;
    context.scale_vec = 2;
    EXPECT_TRUE(isa::check_idesc(Kind::mxf4, 0x489004a0, context).legal());

    const std::vector<isa::Field> fields = isa::idesc_fields(Kind::f16, 0x08100110);
    const isa::Field m = field_at(fields, 24);
    EXPECT_TRUE(m.name == "m" && m.code == 8 && m.number == 128 && m.text == "128");
    EXPECT_EQ(m.type, isa::Field::Type::number);
    EXPECT_EQ(field_at(fields, 2).type, isa::Field::Type::flag);
    EXPECT_EQ(field_at(fields, 4).type, isa::Field::Type::text);
    EXPECT_EQ(field_at(fields, 7).type, isa::Field::Type::invalid);  // tf32 under kind f16.
}

TEST(PromisedIsa, SharedMemoryDescriptors) {
    isa::SmemDescriptor tile;
    tile.start = 384;
    tile.leading_offset = 16;
    tile.stride_offset = 1024;
    tile.swizzle = isa::Swizzle::b128;
    tile.base_offset = 3;
    tile.absolute_leading = false;
    const std::uint64_t word = isa::encode(tile);
    EXPECT_EQ(word, 0x4006'4040'0001'0018U);
    EXPECT_TRUE(isa::check_smem_desc(word).legal());
    EXPECT_EQ(field_at(isa::smem_desc_fields(word), 0).number, 384U);
    EXPECT_EQ(isa::smem_address(isa::decode_smem_desc(word), isa::Major::k, 1, 0, 5), 389U);
    EXPECT_TRUE(isa::name(tile.swizzle) == "128B" && isa::name(isa::Major::k) == "K");
}

TEST(PromisedIsa, Memories) {
    static_assert(isa::SharedMemory::b200_bytes == 233472 &&
                  isa::SharedMemory::max_bytes == 262144);
    static_assert(isa::TensorMemory::lanes == 128 && isa::TensorMemory::columns == 512);
    static_assert(isa::TensorMemory::size_bytes == 262144);
    static_assert(isa::tmem_address(3, 5) == 0x30005);
    static_assert(isa::tmem_lane(0x30005) == 3 && isa::tmem_column(0x30005) == 5);

    isa::SharedMemory smem(32);
    smem.data()[1] = 7;
    *smem.at(2) = 8;
    isa::TensorMemory tmem;
    tmem.data()[512] = 9;
    tmem.at(1, 1) = 10;
    const isa::Memories sm{smem, tmem};
    EXPECT_TRUE(sm.smem.size() == 32 && *sm.smem.at(1) == 7 && sm.smem.data()[2] == 8);
    EXPECT_TRUE(sm.tmem.at(1, 0) == 9 && sm.tmem.data()[513] == 10);
    EXPECT_TRUE(sm.smem == smem && sm.tmem == tmem);
}

TEST(PromisedIsa, AnMmaByHand) {
    const Operation e4m3 = parse_operation("e4m3");
    const isa::SmemDescriptor a{0, 16, 1024, isa::Swizzle::b128};
    const isa::SmemDescriptor b{8192, 16, 1024, isa::Swizzle::b128};
    isa::MmaInstruction mma;
    mma.kind = Kind::f8f6f4;
    mma.idesc = isa::encode(isa::instruction_descriptor(e4m3, 64, 8));
    mma.a_desc = isa::encode(a);
    mma.b_desc = isa::encode(b);
    mma.d = isa::tmem_address(0, 32);
    mma.enable_input_d = false;
    mma.disable_output_lane[0] = 1;
    EXPECT_TRUE(!mma.ws && !mma.ashift && mma.scale_input_d == 0 && mma.zero_column_desc == 0);

    isa::ExecuteOptions options;
    options.strict = true;
    options.host.threads = 1;
    const isa::MmaSummary summary = isa::inspect(mma, isa::SharedMemory::b200_bytes, options);
    EXPECT_TRUE(summary.operation == e4m3 && summary.shape.m == 64 && summary.warnings.empty());

    isa::Memories sm;
    *sm.smem.at(isa::smem_address(a, isa::Major::k, 1, 37, 5)) = 0x40;  // A(37, 5) = 2
    *sm.smem.at(isa::smem_address(b, isa::Major::k, 1, 3, 5)) = 0x44;   // B(5, 3) = 3
    sm.tmem.at(0, 32) = sm.tmem.at(1, 32) = 7;
    isa::execute(mma, sm, options, ModelConfig());
    EXPECT_EQ(sm.tmem.at(69, 35), 0x40c00000U);  // With M = 64, row 37 is in lane 69.
    EXPECT_TRUE(sm.tmem.at(0, 32) == 7 && sm.tmem.at(1, 32) == 0);
}

TEST(PromisedIsa, ARequestLaidOutForAPair) {
    const Matrix a = encode(Format::e4m3, {1, 2}, 1, 2);
    const Matrix b = encode(Format::e4m3, {1, 2, 3, 4}, 4, 1);
    const Matrix two = encode(Format::ue8m0, {2}, 1, 1);
    const std::vector<std::uint32_t> positions_1_and_3{0xd};
    Matrix d(Format::f32, 1, 1);
    Request request(parse_operation("mxfp8.sp"), a, b, {}, d);
    request.scale_a = request.scale_b = two;
    request.metadata = view(positions_1_and_3, 1, 1);

    isa::LayoutOptions options;
    options.cta_group = 2;
    options.ws = false;
    options.a_from = ASource::tmem;
    options.a = isa::SmemLayout();
    options.b.major = isa::Major::mn;
    options.b.swizzle = isa::Swizzle::b64;
    isa::Program program = isa::lay_out(request, options);
    isa::execute(program);
    isa::read_d(program, d);
    EXPECT_EQ(d.get(0, 0), 0x42200000U);  // (1 x 2 + 2 x 4) x 2 x 2 = 40

    isa::MmaInstruction again = program.instructions.at(0);
    EXPECT_TRUE(again.cta_group == 2 && again.sparse && again.scale_vec == 1);
    EXPECT_TRUE(again.a_from == options.a_from && again.a_tmem != again.metadata);
    EXPECT_NE(again.scale_a, again.scale_b);
    again.enable_input_d = true;
    isa::execute(again, program.sms.at(0), program.sms.at(1));
    isa::read_d(program, d);
    EXPECT_EQ(d.get(0, 0), 0x42a00000U);  // 80
}

TEST(PromisedIsa, CopyLoadAndStore) {
    isa::Memories sm;
    *sm.smem.at(16) = 7;  // The first word of row 1.
    isa::CopyInstruction cp;
    cp.shape = isa::CopyShape::s32x128b_warpx4;
    cp.address = isa::tmem_address(0, 4);
    cp.smem_desc = isa::encode(isa::SmemDescriptor{0, 16, 128});
    cp.decompress = isa::Decompress::none;
    cp.cta_group = 1;
    const isa::TransferSummary summary = isa::inspect(cp);
    EXPECT_TRUE(summary.bytes == 512 && summary.warnings.empty());
    isa::execute(cp, sm);

    isa::TmemAccess access;
    access.shape = isa::AccessShape::s32x32b;
    access.repeat = 2;
    access.warp = 1;
    access.address = isa::tmem_address(32, 4);
    access.packed = false;
    access.half_split_offset = 0;
    isa::Registers registers;
    isa::load(access, sm.tmem, registers);
    EXPECT_EQ(registers.at(2), 7U);  // Thread 1's register 0.
    EXPECT_TRUE(isa::inspect(access).bytes == 256 && isa::inspect(access, registers).bytes == 256);

    access.address = isa::tmem_address(32, 100);
    isa::store(access, registers, sm.tmem);
    EXPECT_EQ(sm.tmem.at(33, 100), 7U);
    EXPECT_TRUE(isa::name(cp.shape) == "32x128b.warpx4" && isa::name(access.shape) == "32x32b");
}

}  // namespace isa_tcgen05
