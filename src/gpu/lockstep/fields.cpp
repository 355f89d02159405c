// The table of every instruction's fields.
#include <tcgen05/isa/instruction.h>

#include <array>
#include <iomanip>
#include <type_traits>

#include "core/support/parsing.h"

namespace tcgen05::isa {
namespace {

using FieldType = InstructionField::Type;
using FieldTable = std::vector<InstructionField>;

// In the order of their enums.
constexpr std::array<std::string_view, 6> opcode_names{"mma", "cp", "shift", "ld", "st", "commit"};
constexpr std::array<std::string_view, 3> decompress_names{"none", "b6x16_p32", "b4x16_p64"};

template <typename Enum>
std::vector<std::string_view> names_up_to(Enum last) {
    std::vector<std::string_view> names;
    for (int number = 0; number <= static_cast<int>(last); ++number) {
        names.push_back(name(static_cast<Enum>(number)));
    }
    return names;
}

/// `Any` is `AnyInstruction`, const or not. A store has the fields of a load.
template <typename Any, typename Struct, typename Value>
auto& member_of(Any& instruction, Value Struct::*member) {
    if constexpr (std::is_same_v<Struct, TmemAccess>) {
        if (auto* const store = std::get_if<Store>(&instruction)) return store->access.*member;
    }
    return std::get<Struct>(instruction).*member;
}

/// A negative `int`, which is never legal, counts as its 32 bits.
template <auto Member>
InstructionField field_row(std::string_view name, FieldType type) {
    using Value = std::decay_t<decltype(member_of(std::declval<AnyInstruction&>(), Member))>;
    using Word = std::conditional_t<sizeof(Value) == 8, std::uint64_t, std::uint32_t>;
    return {name,
            type,
            type == FieldType::flag ? 1 : std::uint64_t{~Word{0}},
            {},
            [](const AnyInstruction& instruction) -> std::uint64_t {
                return static_cast<Word>(member_of(instruction, Member));
            },
            [](AnyInstruction& instruction, std::uint64_t value) {
                member_of(instruction, Member) = static_cast<Value>(value);
            }};
}

template <auto Member>
InstructionField choice_row(std::string_view name, std::vector<std::string_view> choices) {
    InstructionField field = field_row<Member>(name, FieldType::choice);
    field.largest = choices.size() - 1;
    field.choices = std::move(choices);
    return field;
}

template <std::size_t Index>
InstructionField lane_mask_row(std::string_view name) {
    return {name,
            FieldType::word,
            UINT32_MAX,
            {},
            [](const AnyInstruction& instruction) -> std::uint64_t {
                return std::get<MmaInstruction>(instruction).disable_output_lane[Index];
            },
            [](AnyInstruction& instruction, std::uint64_t value) {
                std::get<MmaInstruction>(instruction).disable_output_lane[Index] =
                    static_cast<std::uint32_t>(value);
            }};
}

FieldTable mma_fields() {
    using Mma = MmaInstruction;
    return {choice_row<&Mma::kind>("kind", names_up_to(Kind::i4)),
            field_row<&Mma::cta_group>("cta_group", FieldType::number),
            field_row<&Mma::sparse>("sparse", FieldType::flag),
            field_row<&Mma::ws>("ws", FieldType::flag),
            field_row<&Mma::scale_vec>("scale_vec", FieldType::number),
            field_row<&Mma::ashift>("ashift", FieldType::flag),
            field_row<&Mma::d>("d", FieldType::word),
            choice_row<&Mma::a_from>("a_from", names_up_to(ASource::tmem)),
            field_row<&Mma::a_desc>("a_desc", FieldType::word),
            field_row<&Mma::a_tmem>("a_tmem", FieldType::word),
            field_row<&Mma::b_desc>("b_desc", FieldType::word),
            field_row<&Mma::idesc>("idesc", FieldType::word),
            field_row<&Mma::metadata>("metadata", FieldType::word),
            field_row<&Mma::scale_a>("scale_a", FieldType::word),
            field_row<&Mma::scale_b>("scale_b", FieldType::word),
            field_row<&Mma::enable_input_d>("enable_input_d", FieldType::flag),
            field_row<&Mma::scale_input_d>("scale_input_d", FieldType::number),
            lane_mask_row<0>("disable_output_lane0"),
            lane_mask_row<1>("disable_output_lane1"),
            lane_mask_row<2>("disable_output_lane2"),
            lane_mask_row<3>("disable_output_lane3"),
            lane_mask_row<4>("disable_output_lane4"),
            lane_mask_row<5>("disable_output_lane5"),
            lane_mask_row<6>("disable_output_lane6"),
            lane_mask_row<7>("disable_output_lane7"),
            field_row<&Mma::zero_column_desc>("zero_column_desc", FieldType::word)};
}

FieldTable copy_fields() {
    using Copy = CopyInstruction;
    return {choice_row<&Copy::shape>("shape", names_up_to(CopyShape::s32x128b_warpx4)),
            field_row<&Copy::address>("address", FieldType::word),
            field_row<&Copy::smem_desc>("smem_desc", FieldType::word),
            choice_row<&Copy::decompress>("decompress",
                                          {decompress_names.begin(), decompress_names.end()}),
            field_row<&Copy::cta_group>("cta_group", FieldType::number)};
}

FieldTable shift_fields() {
    return {field_row<&ShiftInstruction::address>("address", FieldType::word),
            field_row<&ShiftInstruction::cta_group>("cta_group", FieldType::number)};
}

FieldTable access_fields() {
    return {choice_row<&TmemAccess::shape>("shape", names_up_to(AccessShape::s16x32bx2)),
            field_row<&TmemAccess::repeat>("repeat", FieldType::number),
            field_row<&TmemAccess::warp>("warp", FieldType::number),
            field_row<&TmemAccess::address>("address", FieldType::word),
            field_row<&TmemAccess::packed>("packed", FieldType::flag),
            field_row<&TmemAccess::half_split_offset>("half_split_offset", FieldType::number)};
}

FieldTable commit_fields() {
    return {field_row<&CommitInstruction::barrier>("barrier", FieldType::word),
            field_row<&CommitInstruction::multicast>("multicast", FieldType::flag)};
}

const InstructionField& find_field(const AnyInstruction& instruction, std::string_view field) {
    const Opcode opcode = opcode_of(instruction);
    return *find_by_name(fields_of(opcode), field, ErrorCode::value,
                         std::string(name(opcode)) + " field");
}

std::string value_text(const InstructionField& field, std::uint64_t value) {
    if (field.type == FieldType::flag) return value != 0 ? "true" : "false";
    if (field.type == FieldType::word) {
        const int digits = field.largest > UINT32_MAX ? 16 : 8;
        return concat("0x", std::hex, std::setfill('0'), std::setw(digits), value);
    }
    return value < field.choices.size() ? std::string(field.choices[value]) : concat(value);
}

std::uint64_t parse_value(const InstructionField& field, std::string_view given) {
    const std::string text = lower_case(given);
    const bool is_hex = text.rfind("0x", 0) == 0;
    if (const auto number = to_number<std::uint64_t>(text.substr(is_hex ? 2 : 0), is_hex ? 16 : 10))
        return *number;
    if (field.type == FieldType::choice) {
        return parse_enum<std::uint64_t>(field.choices, given, ErrorCode::value, field.name);
    }
    if (field.type == FieldType::flag && (text == "true" || text == "false"))
        return text == "true" ? 1 : 0;
    fail(ErrorCode::value, field.name, " is '", given.substr(0, longest_quote), "', but must be ",
         field.type == FieldType::flag
             ? "true or false"
             : "a whole number of up to 64 bits: decimal, or hexadecimal after 0x");
}

}  // namespace

std::string_view name(Opcode opcode) {
    return row_of(opcode_names, opcode, ErrorCode::operation, "opcode");
}

Opcode parse_opcode(std::string_view text) {
    return parse_enum<Opcode>(opcode_names, text, ErrorCode::operation, "opcode");
}

AnyInstruction make_instruction(Opcode opcode) {
    static const std::array<AnyInstruction, 6> defaults{
        MmaInstruction(), CopyInstruction(), ShiftInstruction(),
        TmemAccess(),     Store(),           CommitInstruction()};
    return row_of(defaults, opcode, ErrorCode::operation, "opcode");
}

const std::vector<InstructionField>& fields_of(Opcode opcode) {
    static const std::array<FieldTable, 6> tables{mma_fields(),    copy_fields(),
                                                  shift_fields(),  access_fields(),
                                                  access_fields(), commit_fields()};
    return row_of(tables, opcode, ErrorCode::operation, "opcode");
}

std::uint64_t get_field(const AnyInstruction& instruction, std::string_view field) {
    return find_field(instruction, field).get(instruction);
}

void set_field(AnyInstruction& instruction, std::string_view field, std::uint64_t value) {
    const InstructionField& row = find_field(instruction, field);
    if (value > row.largest) {
        const bool in_hex = row.type == FieldType::word;
        fail(ErrorCode::value, row.name, " is ", in_hex ? hex(value) : concat(value),
             ", but holds at most ", in_hex ? hex(row.largest) : concat(row.largest));
    }
    row.set(instruction, value);
}

std::string field_text(const AnyInstruction& instruction, std::string_view field) {
    const InstructionField& row = find_field(instruction, field);
    return value_text(row, row.get(instruction));
}

void parse_field(AnyInstruction& instruction, std::string_view field, std::string_view text) {
    set_field(instruction, field, parse_value(find_field(instruction, field), text));
}

std::string describe(const AnyInstruction& instruction) {
    const Opcode opcode = opcode_of(instruction);
    const AnyInstruction defaults = make_instruction(opcode);
    std::string text(name(opcode));
    for (const InstructionField& field : fields_of(opcode)) {
        const std::uint64_t value = field.get(instruction);
        if (value == field.get(defaults)) continue;
        text += concat(' ', field.name, '=', value_text(field, value));
    }
    return text;
}

}  // namespace tcgen05::isa
