#include "verify/generate/broken_rules.h"

#include <algorithm>
#include <utility>

#include "core/arithmetic/rules.h"
#include "core/support/integers.h"
#include "core/support/text.h"
#include "gpu/tcgen05/plan.h"

namespace tcgen05::generate {
namespace {

using Mma = isa::MmaInstruction;
using Idesc = isa::InstructionDescriptor;

constexpr std::size_t tmem_columns = isa::TensorMemory::columns;

struct RuleRow {
    std::string_view name;
    bool (*apply)(Mutant&);
};

// Descriptors, of either sort. `list` gives the fields of a word.

template <typename List>
std::optional<isa::Field> field_in(const List& list, std::uint64_t word, std::string_view name) {
    for (const isa::Field& field : list(word)) {
        if (field.name == name) return field;
    }
    return std::nullopt;
}

template <typename Word, typename List>
bool set_reserved_bit(Random& random, Word& word, const List& list) {
    word |= Word{1} << random.below(8 * sizeof word);
    return field_in(list, word, "reserved").has_value();
}

template <typename Word, typename List>
bool set_undefined_code(Random& random, Word& word, const List& list, std::string_view name) {
    const std::optional<isa::Field> field = field_in(list, word, name);
    if (!field) return false;
    word ^= static_cast<Word>(Word{random.word() & low_bits(field->bits)} << field->low_bit);
    const std::optional<isa::Field> altered = field_in(list, word, name);
    return altered && altered->type == isa::Field::Type::invalid;
}

// The idesc.

auto idesc_lister(Kind kind) {
    return [kind](std::uint64_t word) {
        return isa::idesc_fields(kind, static_cast<std::uint32_t>(word));
    };
}

bool set_undefined_idesc_code(Mutant& v, std::string_view field) {
    return set_undefined_code(v.random, v.mma().idesc, idesc_lister(v.idesc.kind), field);
}

/// Sets a field of the idesc, if the rule applies.
template <typename Value, typename Given>
bool set_idesc(Mutant& v, bool applies, Value Idesc::*field, Given value) {
    Idesc idesc = v.idesc;
    idesc.*field = static_cast<Value>(value);
    if (applies) v.mma().idesc = encode(idesc);
    return applies;
}

/// The same for a member of the instruction.
template <typename Value, typename Given>
bool set_mma(Mutant& v, bool applies, Value Mma::*member, Given value) {
    v.mma().*member = static_cast<Value>(value);
    return applies;
}

bool has(const std::vector<std::size_t>& sizes, std::size_t size) {
    return std::find(sizes.begin(), sizes.end(), size) != sizes.end();
}

isa::Form form_of(Mutant& v) { return {v.mma().cta_group, v.mma().ws}; }
isa::Tiling tiling_of(Mutant& v) { return {v.idesc, form_of(v)}; }
bool is_scaled(const Mutant& v) { return v.operation.scale_type.has_value(); }
bool is_fp4(const Mutant& v) {
    return v.idesc.kind == Kind::mxf4 || v.idesc.kind == Kind::mxf4nvf4;
}
bool takes_input_scale(const Mutant& v) {
    return v.idesc.kind == Kind::tf32 || v.idesc.kind == Kind::f16;
}
/// D is its only operand in tensor memory, so it can move or grow without meeting another.
bool has_only_d(Mutant& v) {
    return v.mma().a_from == ASource::smem && !v.operation.sparse && !is_scaled(v);
}

bool set_d_type(Mutant& v) {
    Operation other = v.operation;
    other.d_type = v.random.one_of({Format::f16, Format::f32, Format::s32});
    return set_idesc(v, !is_scaled(v) && !check(other).legal(), &Idesc::d_type, other.d_type);
}

bool set_m(Mutant& v) {
    const std::size_t m = is_scaled(v) ? 384 - v.idesc.m : 16 * v.random.below(17);
    return set_idesc(v, !has(legal_ms(v.operation, form_of(v)), m), &Idesc::m, m);
}

/// A smaller N, which is legal for a K-major B if `for_its_major` is set, and otherwise for none.
bool set_n(Mutant& v, bool for_its_major) {
    const std::size_t n = 8 * v.random.below(v.idesc.n / 8);
    const auto is_legal = [&](isa::Major major) {
        return has(legal_ns(v.operation, form_of(v), major), n);
    };
    return set_idesc(v, !is_legal(v.idesc.b_major) && is_legal(isa::Major::k) == for_its_major,
                     &Idesc::n, n);
}

bool set_wide_n(Mutant& v) {
    const auto n = v.random.one_of<std::size_t>({264, 272, 288});
    const bool fits = isa::tmem_column(v.mma().d) + n <= tmem_columns && v.idesc.n >= 128;
    return set_idesc(v, has_only_d(v) && fits, &Idesc::n, n);
}

bool set_scale_id(Mutant& v, unsigned Idesc::*field) {
    const int id = v.random.between(1, 3);
    return set_idesc(v, is_scaled(v) && id % v.operation.scale_vec != 0, field, id);
}

std::vector<RuleRow> idesc_rule_rows() {
    return {
        {"idesc_reserved_bit",
         [](Mutant& v) {
             return set_reserved_bit(v.random, v.mma().idesc, idesc_lister(v.idesc.kind));
         }},
        {"undefined_a_type", [](Mutant& v) { return set_undefined_idesc_code(v, "a_type"); }},
        {"undefined_b_type", [](Mutant& v) { return set_undefined_idesc_code(v, "b_type"); }},
        {"undefined_d_type", [](Mutant& v) { return set_undefined_idesc_code(v, "d_type"); }},
        {"undefined_m", [](Mutant& v) { return set_undefined_idesc_code(v, "m"); }},
        {"wrong_d_type", set_d_type},
        {"f16_with_bf16",
         [](Mutant& v) {
             return set_idesc(v, v.idesc.a_type == Format::bf16, &Idesc::b_type, Format::f16);
         }},
        {"wrong_scale_type",
         [](Mutant& v) {
             const bool applies = is_scaled(v) && v.operation.scale_vec != 4;
             return set_idesc(v, applies, &Idesc::scale_type, Format::ue4m3);
         }},
        {"saturated_floats",
         [](Mutant& v) {
             return set_idesc(v, !is_scaled(v) && v.idesc.kind != Kind::i8, &Idesc::saturate, true);
         }},
        {"negated_integers",
         [](Mutant& v) {
             const auto field = v.random.one_of({&Idesc::negate_a, &Idesc::negate_b});
             return set_idesc(v, v.idesc.kind == Kind::i8, field, true);
         }},
        {"illegal_m", set_m},
        {"illegal_n", [](Mutant& v) { return set_n(v, false); }},
        {"illegal_n_for_mn_major", [](Mutant& v) { return set_n(v, true); }},
        {"n_above_256", set_wide_n},
        {"sp_without_sparse_bit",
         [](Mutant& v) { return set_idesc(v, v.idesc.sparse, &Idesc::sparse, false); }},
        {"sparsity_selector",
         [](Mutant& v) {
             const int selector = v.random.between(isa::has_selector(v.idesc.kind) ? 2 : 1, 3);
             return set_idesc(v, v.idesc.sparse && !is_scaled(v), &Idesc::sparsity_selector,
                              selector);
         }},
        {"scale_a_id", [](Mutant& v) { return set_scale_id(v, &Idesc::scale_a_id); }},
        {"scale_b_id", [](Mutant& v) { return set_scale_id(v, &Idesc::scale_b_id); }},
        {"k96", [](Mutant& v) { return set_idesc(v, is_fp4(v), &Idesc::k96, true); }},
        {"mn_major_a_in_tmem",
         [](Mutant& v) {
             const bool applies = v.mma().a_from == ASource::tmem && !is_fp4(v);
             return set_idesc(v, applies, &Idesc::a_major, isa::Major::mn);
         }},
    };
}

// The qualifiers and the operands that are neither descriptors nor addresses.

bool set_scale_vec(Mutant& v) {
    Operation other = v.operation;
    other.scale_vec = v.random.one_of({1, 2, 4});
    const bool ids_suit = v.idesc.scale_a_id == 0 && v.idesc.scale_b_id == 0;
    return set_mma(v, ids_suit && !check(other).legal(), &Mma::scale_vec, other.scale_vec);
}

/// Adds `.ws`, if the shape is one that it has.
bool set_ws(Mutant& v, bool applies) {
    const bool has_shape = v.idesc.m == 128 && (v.idesc.n == 64 || v.idesc.n == 128);
    const bool is_plain =
        v.mma().scale_input_d == 0 && v.mma().disable_output_lane == Mma().disable_output_lane;
    return set_mma(v, applies && has_shape && is_plain, &Mma::ws, true);
}

bool set_input_scale(Mutant& v, bool applies, int lowest, int highest) {
    return set_mma(v, applies, &Mma::scale_input_d, v.random.between(lowest, highest));
}

bool disable_lane(Mutant& v, bool applies, std::size_t first_word) {
    const std::size_t lane = v.random.below(isa::TensorMemory::lanes);
    v.mma().disable_output_lane[first_word + lane / 32] |= 1U << lane % 32;
    return applies;
}

bool set_column_shift(Mutant& v, bool applies, std::uint64_t shift) {
    const std::uint64_t others = v.mma().zero_column_desc << 8 >> 8;
    return set_mma(v, v.mma().ws && applies, &Mma::zero_column_desc, others | shift << 56);
}

bool set_bad_nibble(Mutant& v) {
    // The nibble 0 is left out, since the model takes it for padding where A is zero.
    v.bad_nibble = static_cast<unsigned>(v.random.between(1, 15));
    return v.operation.sparse && !legal_nibbles(v.operation, Target{}).contains(*v.bad_nibble);
}

std::vector<RuleRow> qualifier_rule_rows() {
    return {
        {"sparse_bit_without_sp",
         [](Mutant& v) { return set_mma(v, v.idesc.sparse, &Mma::sparse, false); }},
        {"no_scale_vec",
         [](Mutant& v) { return set_mma(v, v.idesc.kind == Kind::mxf4nvf4, &Mma::scale_vec, 0); }},
        {"wrong_scale_vec", set_scale_vec},
        {"ws_on_pair",
         [](Mutant& v) { return set_ws(v, v.mma().cta_group == 2 && !is_scaled(v)); }},
        {"ws_with_scales",
         [](Mutant& v) { return set_ws(v, v.mma().cta_group == 1 && is_scaled(v)); }},
        {"scale_input_d_for_other_kind",
         [](Mutant& v) { return set_input_scale(v, !takes_input_scale(v) && !v.mma().ws, 1, 15); }},
        {"scale_input_d_with_ws",
         [](Mutant& v) { return set_input_scale(v, takes_input_scale(v) && v.mma().ws, 1, 15); }},
        {"scale_input_d_above_15",
         [](Mutant& v) { return set_input_scale(v, takes_input_scale(v) && !v.mma().ws, 16, 17); }},
        {"lane_mask_with_ws", [](Mutant& v) { return disable_lane(v, v.mma().ws, 0); }},
        {"lane_mask_with_scales", [](Mutant& v) { return disable_lane(v, is_scaled(v), 0); }},
        {"lane_mask_for_absent_cta",
         [](Mutant& v) {
             return disable_lane(v, v.mma().cta_group == 1 && !v.mma().ws && !is_scaled(v), 4);
         }},
        {"zero_columns_without_ws",
         [](Mutant& v) {
             return set_mma(v, !v.mma().ws, &Mma::zero_column_desc, std::uint64_t{1} << 39);
         }},
        {"zero_columns_reserved_bit",
         [](Mutant& v) {
             v.mma().zero_column_desc |= std::uint64_t{1} << v.random.one_of({36, 37, 38, 62, 63});
             return v.mma().ws;
         }},
        {"column_shift_above_max_shift",
         [](Mutant& v) {
             const bool applies = v.idesc.max_shift < (v.idesc.m == 32 ? 16U : 32U);
             return set_column_shift(v, applies, v.idesc.max_shift + 1);
         }},
        {"column_shift_above_16",
         [](Mutant& v) {
             return set_column_shift(v, v.idesc.m == 32 && v.idesc.max_shift == 32, 17);
         }},
        {"undefined_metadata", set_bad_nibble},
    };
}

// Addresses in tensor memory.

/// A, the metadata or a scale, if the MMA has any of them in tensor memory.
std::uint32_t* any_tmem_input(Mutant& v) {
    Mma& mma = v.mma();
    std::vector<std::uint32_t*> inputs;
    if (mma.a_from == ASource::tmem) inputs.push_back(&mma.a_tmem);
    if (mma.sparse) inputs.push_back(&mma.metadata);
    if (is_scaled(v)) inputs.insert(inputs.end(), {&mma.scale_a, &mma.scale_b});
    return inputs.empty() ? nullptr : draw_from(v.random, inputs);
}

bool set_column(std::uint32_t* address, std::size_t column) {
    if (address != nullptr) *address = isa::tmem_address(isa::tmem_lane(*address), column);
    return address != nullptr;
}

bool add_lanes(Random& random, std::uint32_t* address, std::initializer_list<std::size_t> lanes) {
    if (address != nullptr) *address += isa::tmem_address(random.one_of(lanes), 0);
    return address != nullptr;
}

std::vector<RuleRow> address_rule_rows() {
    return {
        {"lane_of_d",
         [](Mutant& v) {
             return has_only_d(v) && add_lanes(v.random, &v.mma().d, {1, 8, 32, 64, 128});
         }},
        {"lane_of_input",
         [](Mutant& v) {
             return add_lanes(v.random, any_tmem_input(v), {1, 16, 32, 64});
         }},
        {"odd_metadata_column",
         [](Mutant& v) {
             const bool fits = isa::tmem_column(v.mma().metadata) + 3 <= tmem_columns;
             return set_mma(v, v.idesc.sparse && fits, &Mma::metadata, v.mma().metadata + 1);
         }},
        {"d_past_tmem",
         [](Mutant& v) {
             return has_only_d(v) &&
                    set_column(&v.mma().d, tmem_columns + 4 - tiling_of(v).columns);
         }},
        {"input_past_tmem", [](Mutant& v) { return set_column(any_tmem_input(v), tmem_columns); }},
        {"input_in_d",
         [](Mutant& v) {
             const std::size_t last = isa::tmem_column(v.mma().d) + tiling_of(v).columns - 4;
             return set_column(any_tmem_input(v), last);
         }},
    };
}

// The shared-memory descriptors of `mma` and `cp`.

std::uint64_t& any_smem_desc(Mutant& v) {
    if (auto* copy = std::get_if<isa::CopyInstruction>(&v.instruction)) return copy->smem_desc;
    return v.mma().a_from == ASource::smem && v.random.coin() ? v.mma().a_desc : v.mma().b_desc;
}

/// `alter` says whether the rule applies.
template <typename Alter>
bool alter_smem_desc(Mutant& v, const Alter& alter) {
    std::uint64_t& word = any_smem_desc(v);
    isa::SmemDescriptor descriptor = isa::decode_smem_desc(word);
    if (!alter(descriptor)) return false;
    word = encode(descriptor);
    return true;
}

bool replace_swizzle(Mutant& v, isa::Swizzle old, isa::Swizzle wrong) {
    return alter_smem_desc(v, [&](isa::SmemDescriptor& descriptor) {
        return std::exchange(descriptor.swizzle, wrong) == old;
    });
}

bool move_past_smem(Mutant& v) {
    return alter_smem_desc(v, [&](isa::SmemDescriptor& descriptor) {
        // Every operand has a line that is not in its first 16 bytes.
        descriptor.start = static_cast<std::uint32_t>(v.room.smem_bytes - isa::unit_bytes);
        return true;
    });
}

std::vector<RuleRow> smem_rule_rows() {
    using isa::smem_desc_fields;
    return {
        {"desc_reserved_bit",
         [](Mutant& v) { return set_reserved_bit(v.random, any_smem_desc(v), smem_desc_fields); }},
        {"desc_version",
         [](Mutant& v) {
             return set_undefined_code(v.random, any_smem_desc(v), smem_desc_fields, "version");
         }},
        {"undefined_swizzle",
         [](Mutant& v) {
             return set_undefined_code(v.random, any_smem_desc(v), smem_desc_fields, "swizzle");
         }},
        {"absolute_lbo",
         [](Mutant& v) {
             return alter_smem_desc(v, [](isa::SmemDescriptor& descriptor) {
                 descriptor.absolute_leading = true;
                 return true;
             });
         }},
        {"needless_32_byte_atoms",
         [](Mutant& v) {
             return replace_swizzle(v, isa::Swizzle::b128, isa::Swizzle::b128_atom32);
         }},
        {"past_smem", move_past_smem},
    };
}

// The other instructions.

std::uint32_t* copy_address(Mutant& v) {
    return &std::get<isa::CopyInstruction>(v.instruction).address;
}

std::uint32_t* shift_address(Mutant& v) {
    return &std::get<isa::ShiftInstruction>(v.instruction).address;
}

isa::TmemAccess& access_of(Mutant& v) {
    auto* store = std::get_if<isa::Store>(&v.instruction);
    return store != nullptr ? store->access : std::get<isa::TmemAccess>(v.instruction);
}

std::uint32_t& barrier_of(Mutant& v) {
    return std::get<isa::CommitInstruction>(v.instruction).barrier;
}

bool set_repeat_too_large(Mutant& v) {
    isa::TmemAccess& access = access_of(v);
    access.repeat *= 2;
    set_column(&access.address, 0);
    return registers_of(access) > std::size_t{32} * 128 && columns_of(access) <= tmem_columns &&
           access.shape != isa::AccessShape::s16x32bx2;
}

std::vector<RuleRow> access_rule_rows() {
    return {
        {"repeat_no_power_of_two", [](Mutant& v) { return --access_of(v).repeat >= 3; }},
        {"repeat_too_large", set_repeat_too_large},
        {"warp_above_31", [](Mutant& v) { return (access_of(v).warp += 32) >= 32; }},
        {"half_split_for_other_shape",
         [](Mutant& v) {
             isa::TmemAccess& access = access_of(v);
             access.half_split_offset = 1;
             return access.shape != isa::AccessShape::s16x32bx2 &&
                    isa::tmem_column(access.address) + columns_of(access) < tmem_columns;
         }},
        {"lane",
         [](Mutant& v) {
             return add_lanes(v.random, &access_of(v).address, {1, 4, 8});
         }},
        {"past_tmem",
         [](Mutant& v) {
             isa::TmemAccess& access = access_of(v);
             return set_column(&access.address,
                               tmem_columns + 1 - columns_of(access) - access.half_split_offset);
         }},
    };
}

bool overlap_halves(Mutant& v) {
    isa::TmemAccess& access = access_of(v);
    access.half_split_offset = static_cast<std::uint32_t>(columns_of(access) - 1);
    return access.shape == isa::AccessShape::s16x32bx2;
}

bool copy_past_tmem(Mutant& v) {
    const isa::CopyShape shape = std::get<isa::CopyInstruction>(v.instruction).shape;
    const bool has_8_columns =
        shape == isa::CopyShape::s128x256b || shape == isa::CopyShape::s4x256b;
    return set_column(copy_address(v), tmem_columns - (has_8_columns ? 4 : 0));
}

std::vector<BrokenRule> make_broken_rules() {
    using isa::Opcode;
    std::vector<BrokenRule> rules;
    const auto add = [&](Opcode opcode, const std::vector<RuleRow>& rows) {
        for (const RuleRow& row : rows)
            rules.push_back({concat(name(opcode), '.', row.name), opcode, row.apply});
    };
    add(Opcode::mma, idesc_rule_rows());
    add(Opcode::mma, qualifier_rule_rows());
    add(Opcode::mma, address_rule_rows());
    add(Opcode::mma, smem_rule_rows());
    add(Opcode::mma, {{"no_32_byte_atoms", [](Mutant& v) {
                           return replace_swizzle(v, isa::Swizzle::b128_atom32, isa::Swizzle::b128);
                       }}});
    add(Opcode::cp, smem_rule_rows());
    add(Opcode::cp, {{"lane",
                      [](Mutant& v) {
                          return add_lanes(v.random, copy_address(v), {32, 64, 128});
                      }},
                     {"past_tmem", copy_past_tmem}});
    add(Opcode::shift,
        {{"lane",
          [](Mutant& v) {
              return add_lanes(v.random, shift_address(v), {1, 16, 128});
          }},
         {"past_tmem", [](Mutant& v) { return set_column(shift_address(v), tmem_columns - 4); }}});
    add(Opcode::ld, access_rule_rows());
    add(Opcode::st, access_rule_rows());
    add(Opcode::st, {{"halves_overlap", overlap_halves}});
    add(Opcode::commit, {{"misaligned",
                          [](Mutant& v) {
                              return (barrier_of(v) += v.random.one_of({1U, 2U, 4U})) % 8 != 0;
                          }},
                         {"past_smem", [](Mutant& v) {
                              barrier_of(v) = static_cast<std::uint32_t>(v.room.smem_bytes);
                              return true;
                          }}});
    return rules;
}

}  // namespace

Mutant::Mutant(Random& source, Room machine, isa::AnyInstruction legal)
    : random(source), room(machine), instruction(std::move(legal)) {
    const auto* given = std::get_if<Mma>(&instruction);
    if (given == nullptr) return;
    idesc = isa::decode_idesc(given->kind, given->idesc);
    operation = {idesc.kind,       idesc.a_type,     idesc.b_type, idesc.d_type,
                 idesc.scale_type, given->scale_vec, idesc.sparse, idesc.saturate};
}

const std::vector<BrokenRule>& broken_rules() {
    static const std::vector<BrokenRule> rules = make_broken_rules();
    return rules;
}

}  // namespace tcgen05::generate
