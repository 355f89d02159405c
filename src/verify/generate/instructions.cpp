#include "verify/generate/instructions.h"

#include <algorithm>

#include "core/support/integers.h"
#include "gpu/tcgen05/lay_out.h"
#include "gpu/tcgen05/plan.h"

namespace tcgen05::generate {
namespace {

using isa::Major;
using isa::Swizzle;
using isa::TensorMemory;

/// A multiple of `unit` up to `most`. Both ends are more likely than the rest.
std::uint32_t draw_offset(Random& random, std::size_t most, std::size_t unit) {
    const std::size_t last = most / unit;
    const std::size_t between = random.below(last + 1);
    const auto chosen = random.one_of<std::size_t>({0, last, between, between, between, between});
    return static_cast<std::uint32_t>(chosen * unit);
}

int draw_cta_group(Random& random, Room room) { return room.sms == 2 && random.coin() ? 2 : 1; }

Swizzle draw_swizzle(Random& random) {
    return random.one_of({Swizzle::none, Swizzle::b32, Swizzle::b64, Swizzle::b128});
}

isa::SmemLayout draw_layout(Random& random, Kind kind) {
    const bool has_mn_major = kind != Kind::mxf4 && kind != Kind::mxf4nvf4;
    const Major major = has_mn_major && random.one_in(3) ? Major::mn : Major::k;
    const bool needs_atom32 = major == Major::mn && kind == Kind::tf32;
    return {major, needs_atom32 ? Swizzle::b128_atom32 : draw_swizzle(random)};
}

isa::LayoutOptions draw_options(Random& random, const Operation& operation, Room room) {
    isa::LayoutOptions options;
    options.cta_group = draw_cta_group(random, room);
    options.ws = options.cta_group == 1 && !operation.scale_type && random.one_in(4);
    options.a_from = random.one_in(3) ? ASource::tmem : ASource::smem;
    if (options.a_from == ASource::smem) options.a = draw_layout(random, operation.kind);
    options.b = draw_layout(random, operation.kind);
    return options;
}

isa::InstructionDescriptor draw_idesc(Random& random, const Operation& operation,
                                      const isa::LayoutOptions& options) {
    const isa::Form form{options.cta_group, options.ws};
    const std::size_t m = draw_from(random, legal_ms(operation, form));
    // The size of a stream grows with N, so most are narrow.
    const std::vector<std::size_t> ns = legal_ns(operation, form, options.b.major);
    std::size_t n = ns[random.below(options.ws ? 1 : 2)];
    if (random.one_in(5)) n = random.one_in(6) ? ns.back() : draw_from(random, ns);

    isa::InstructionDescriptor idesc = isa::instruction_descriptor(operation, m, n);
    idesc.a_major = options.a.major;
    idesc.b_major = options.b.major;
    idesc.negate_a = operation.kind != Kind::i8 && random.one_in(4);
    idesc.negate_b = operation.kind != Kind::i8 && random.one_in(4);
    if (options.ws) idesc.max_shift = random.one_of({0U, 8U, 16U, 32U});
    return idesc;
}

std::uint64_t draw_zero_columns(Random& random, const isa::InstructionDescriptor& idesc) {
    const std::size_t most_shift = std::min(idesc.m == 32 ? 16U : 32U, idesc.max_shift);
    std::uint64_t word = std::uint64_t{draw_offset(random, most_shift, 1)} << 56;
    if (random.coin()) return word;
    const std::uint64_t zeroed_run = 1 + random.below(8);
    const std::uint64_t used_run = 1 + random.below(24);
    word |= std::uint64_t{1} << 39 | (zeroed_run - 1) << 40 | (used_run - 1) << 48;
    for (std::size_t part = 0; part < TensorMemory::lanes / idesc.m; ++part) {
        const std::uint64_t starts_zeroed = random.below(2);
        const std::uint64_t start = random.below(starts_zeroed != 0 ? zeroed_run : used_run);
        word |= start << 8 * part | starts_zeroed << (32 + part);
    }
    return word;
}

/// Where a matrix that was laid out from address 0 goes. Off a multiple of 1024 bytes, a swizzle
/// needs the base offset.
std::uint32_t draw_smem_origin(Random& random, std::size_t most) {
    const std::size_t unit = random.one_in(4) ? 128 : 1024;
    return draw_offset(random, most, unit);
}

std::uint64_t moved(std::uint64_t word, std::uint32_t origin) {
    isa::SmemDescriptor descriptor = isa::decode_smem_desc(word);
    descriptor.start += origin;
    if (descriptor.swizzle != Swizzle::none) descriptor.base_offset = origin / 128 % 8;
    return encode(descriptor);
}

void place(Random& random, isa::Chain& chain, const isa::Tiling& tiling, Room room) {
    const std::uint32_t smem = draw_smem_origin(random, room.smem_bytes - chain.smem_bytes);
    const std::size_t lane = tiling.rows < isa::quarter_lanes && random.coin() ? tiling.rows : 0;
    const std::uint32_t tmem =
        isa::tmem_address(lane, draw_offset(random, TensorMemory::columns - chain.columns, 4));
    for (isa::MmaInstruction& each : chain.instructions) {
        each.d += tmem;
        each.b_desc = moved(each.b_desc, smem);
        if (each.a_from == ASource::smem) each.a_desc = moved(each.a_desc, smem);
        if (each.a_from == ASource::tmem) each.a_tmem += tmem;
        if (each.sparse) each.metadata += tmem;
        if (each.scale_vec != 0) each.scale_a += tmem;
        if (each.scale_vec != 0) each.scale_b += tmem;
    }
}

/// Permutes the places within a cell, or a pair of cells, that the instructions share.
void shuffle_ids(Random& random, isa::Chain& chain, const Operation& operation) {
    const auto scales = static_cast<std::size_t>(operation.scale_vec);
    const unsigned scale_a = scales != 0 ? draw_offset(random, 3, scales) : 0;
    const unsigned scale_b = scales != 0 ? draw_offset(random, 3, scales) : 0;
    const bool selector = operation.sparse && isa::has_selector(operation.kind) && random.coin();
    for (isa::MmaInstruction& each : chain.instructions) {
        isa::InstructionDescriptor idesc = isa::decode_idesc(each.kind, each.idesc);
        idesc.scale_a_id ^= scale_a;
        idesc.scale_b_id ^= scale_b;
        idesc.sparsity_selector ^= selector ? 1 : 0;
        each.idesc = encode(idesc);
    }
}

/// What the instructions do with D.
void draw_accumulation(Random& random, std::vector<isa::MmaInstruction>& chain) {
    isa::MmaInstruction& first = chain.front();
    first.enable_input_d = !random.one_in(3);
    if (first.ws || first.scale_vec != 0) return;
    if ((first.kind == Kind::tf32 || first.kind == Kind::f16) && random.coin())
        first.scale_input_d = random.one_in(4) ? 15 : random.between(1, 15);
    const std::size_t words = random.one_in(5) ? 4 * static_cast<std::size_t>(first.cta_group) : 0;
    for (std::size_t index = 0; index < words; ++index) {
        const std::uint32_t any = random.word();
        first.disable_output_lane[index] = random.one_of({any, any, 0U, ~0U});
    }
    for (isa::MmaInstruction& each : chain) {
        each.scale_input_d = first.scale_input_d;
        each.disable_output_lane = first.disable_output_lane;
    }
}

/// The columns of a block of cells that starts at column 0.
std::size_t span_of(const isa::Region& region) {
    return (region.ranges().back().end - isa::tmem_base - 1) / 4 % TensorMemory::columns + 1;
}

/// One repeat at address 0, which is always legal.
isa::TmemAccess one_repeat_of(const isa::TmemAccess& access) {
    return {access.shape, 1, 0, 0, access.packed, 0};
}

}  // namespace

std::vector<isa::MmaInstruction> draw_mmas(Random& random, const Operation& operation, Room room) {
    const isa::LayoutOptions options = draw_options(random, operation, room);
    const isa::InstructionDescriptor idesc = draw_idesc(random, operation, options);
    const std::size_t k = instruction_k(operation);
    const auto steps = random.one_of<std::size_t>({1, 1, 1, 1, 2, 3});
    isa::Chain chain = chain_for(operation, idesc, options, {steps * k, k}, idesc.max_shift);
    place(random, chain, isa::Tiling(idesc, {options.cta_group, options.ws}), room);
    shuffle_ids(random, chain, operation);
    draw_accumulation(random, chain.instructions);
    const std::uint64_t zero_columns = options.ws ? draw_zero_columns(random, idesc) : 0;
    for (isa::MmaInstruction& each : chain.instructions) each.zero_column_desc = zero_columns;
    return std::move(chain.instructions);
}

isa::CopyInstruction draw_copy(Random& random, Room room) {
    using isa::Decompress;
    isa::CopyInstruction copy;
    copy.shape = static_cast<isa::CopyShape>(
        random.between(0, static_cast<int>(isa::CopyShape::s32x128b_warpx4)));
    copy.decompress = random.one_of(
        {Decompress::none, Decompress::none, Decompress::b6x16_p32, Decompress::b4x16_p64});
    copy.cta_group = draw_cta_group(random, room);

    // Groups of 8 rows follow each other. Without a swizzle, each has two columns of 16 bytes.
    const Swizzle swizzle = draw_swizzle(random);
    const auto width =
        static_cast<std::uint32_t>(std::max<std::size_t>(32, swizzle_width(swizzle)));
    const std::uint32_t in_row = draw_offset(random, width - 32, 32);
    copy.smem_desc = encode(isa::SmemDescriptor{in_row, 128, 8 * width, swizzle});
    const isa::Footprint bytes = footprint(copy);
    const std::size_t smem_bytes = round_up(bytes.reads.ranges().back().end, 128);
    copy.smem_desc = moved(copy.smem_desc, draw_smem_origin(random, room.smem_bytes - smem_bytes));

    const bool any_lane = copy.shape == isa::CopyShape::s4x256b && random.coin();
    const std::size_t lane = any_lane ? random.below(isa::quarter_lanes) : 0;
    copy.address = isa::tmem_address(
        lane, draw_offset(random, TensorMemory::columns - span_of(bytes.writes), 4));
    return copy;
}

isa::ShiftInstruction draw_shift(Random& random, Room room) {
    const std::size_t columns = span_of(footprint(isa::ShiftInstruction{}).writes);
    const std::size_t lane = isa::quarter_lanes * random.below(isa::quarters);
    const std::size_t column = draw_offset(random, TensorMemory::columns - columns, 4);
    return {isa::tmem_address(lane, column), draw_cta_group(random, room)};
}

std::size_t registers_of(const isa::TmemAccess& access) {
    return inspect(one_repeat_of(access)).bytes / 4 * access.repeat;
}

std::size_t columns_of(const isa::TmemAccess& access) {
    return span_of(cells(one_repeat_of(access))) * access.repeat;
}

isa::TmemAccess draw_access(Random& random, bool is_store) {
    using Shape = isa::AccessShape;
    constexpr std::size_t most_registers = std::size_t{32} * 128;
    isa::TmemAccess access;
    access.shape = random.one_of(
        {Shape::s32x32b, Shape::s16x64b, Shape::s16x128b, Shape::s16x256b, Shape::s16x32bx2});
    access.packed = random.one_in(3);
    const int doublings = random.between(0, random.one_in(3) ? 7 : 3);
    for (int i = 0; i < doublings && registers_of(access) < most_registers; ++i) access.repeat *= 2;
    access.warp = static_cast<unsigned>(random.below(32));

    std::size_t columns = columns_of(access);
    if (access.shape == Shape::s16x32bx2) {
        // A load's halves may overlap.
        const std::size_t least = is_store ? columns : 0;
        const std::size_t most = std::min(TensorMemory::columns - columns, columns + 64);
        access.half_split_offset =
            static_cast<std::uint32_t>(least + draw_offset(random, most - least, 1));
        columns += access.half_split_offset;
    }
    const std::size_t half = access.shape != Shape::s32x32b && random.coin() ? 16 : 0;
    access.address = isa::tmem_address(access.warp % isa::quarters * isa::quarter_lanes + half,
                                       draw_offset(random, TensorMemory::columns - columns, 1));
    return access;
}

isa::CommitInstruction draw_commit(Random& random, Room room) {
    const std::uint32_t barrier = draw_offset(random, room.smem_bytes - 8, 8);
    return {barrier, draw_cta_group(random, room) == 2};
}

}  // namespace tcgen05::generate
