// A user's own datapath: its fields by name, their bounds, and how it is completed.
#include <tcgen05/datapath.h>

#include <algorithm>
#include <array>
#include <type_traits>

#include <tcgen05/named_datapaths.h>

#include "core/arithmetic/datapath_field.h"
#include "core/arithmetic/names.h"
#include "core/arithmetic/rules.h"
#include "core/support/parsing.h"
#include "core/support/text.h"

namespace tcgen05 {
namespace {

/// Each enum's names, in its order.
template <typename... Names>
constexpr auto names(Names... each) {
    return std::array<std::string_view, sizeof...(each)>{each...};
}
// clang-format off
constexpr auto choices(Rounding /*type*/) {
    return names("toward_zero", "nearest_even", "down", "up", "odd", "nearest_away");
}
constexpr auto choices(Schedule /*type*/)   { return names("chain", "split_then_add"); }
constexpr auto choices(Summation /*type*/)  { return names("window", "exact", "serial", "tree"); }
constexpr auto choices(Order /*type*/) {
    return names("ascending", "descending", "even_then_odd", "halves");
}
constexpr auto choices(Products /*type*/)   { return names("exact", "overflowing", "rounded"); }
constexpr auto choices(CEntry /*type*/) {
    return names("with_products", "after_rounding", "own_window");
}
constexpr auto choices(Normalise /*type*/)  { return names("none", "operands", "products"); }
constexpr auto choices(Flush /*type*/)      { return names("none", "keep_sign", "positive"); }
constexpr auto choices(Underflow /*type*/) {
    return names("gradual", "flush_word", "flush_after_rounding", "flush_before_rounding");
}
constexpr auto choices(OnOverflow /*type*/) { return names("infinity", "ieee", "largest"); }
constexpr auto choices(ZeroSign /*type*/)   { return names("positive", "underflow", "ieee"); }
// clang-format on

template <typename Enum>
constexpr auto choices_of = choices(Enum{});

template <typename Value>
FieldValue to_field_value(const Value& value) {
    if constexpr (std::is_same_v<Value, FieldValue>) {
        return value;
    } else {
        return static_cast<int>(value);
    }
}

template <typename Value>
Value from_field_value(FieldValue value) {
    if constexpr (std::is_same_v<Value, FieldValue>) {
        return value;
    } else {
        if (!value) fail(ErrorCode::datapath, "this field of a datapath needs a value");
        return static_cast<Value>(*value);
    }
}

template <typename Value>
constexpr DatapathField::Type field_type() {
    using Type = DatapathField::Type;
    if (std::is_enum_v<Value>) return Type::choice;
    if (std::is_same_v<Value, bool>) return Type::flag;
    return std::is_same_v<Value, Datapath::Word> ? Type::word : Type::number;
}

template <auto Member, auto GivenMember>
constexpr DatapathField field_of(std::string_view field_name, int lowest, int highest) {
    using Value = std::decay_t<decltype(Datapath().*Member)>;
    DatapathField field{
        field_name,
        field_type<Value>(),
        lowest,
        highest,
        std::is_same_v<Value, FieldValue>,
        nullptr,
        nullptr,
        [](const Datapath& path) { return to_field_value(path.*Member); },
        [](Datapath& path, FieldValue value) { path.*Member = from_field_value<Value>(value); },
        [](const PartialDatapath& partial) {
            const auto& given = partial.*GivenMember;
            return given ? std::make_optional(to_field_value(*given)) : std::nullopt;
        },
        [](PartialDatapath& partial, FieldValue value) {
            (partial.*GivenMember).emplace(from_field_value<Value>(value));
        }};
    if constexpr (std::is_enum_v<Value>) {
        field.name_of = [](int value) {
            return row_of(choices_of<Value>, static_cast<Value>(value), ErrorCode::datapath,
                          "choice");
        };
        field.parse = [](std::string_view text) {
            return static_cast<int>(
                parse_enum<Value>(choices_of<Value>, text, ErrorCode::datapath, "choice"));
        };
    }
    return field;
}

void require_range(std::string_view field, int value, int lowest, int highest) {
    if (value >= lowest && value <= highest) return;
    fail(ErrorCode::datapath, "the datapath's ", field, " is ", value, ", but must be ", lowest,
         " to ", highest);
}

bool field_takes(const DatapathField& field, FieldValue value) {
    constexpr int f32_infinity = 0x7f800000;
    if (!value) return field.may_be_none;
    if (field.type == DatapathField::Type::word) return (*value & INT32_MAX) > f32_infinity;
    return *value >= field.lowest && *value <= field.highest;
}

[[noreturn]] void reject_field_value(const DatapathField& field, std::string_view given) {
    std::string wanted =
        concat(field.lowest, " to ", field.highest, field.may_be_none ? ", or null" : "");
    if (field.type == DatapathField::Type::flag) wanted = "true or false";
    if (field.type == DatapathField::Type::word) wanted = "an f32 NaN in hex, such as 7fc00000";
    if (field.type == DatapathField::Type::choice) {
        std::vector<std::string_view> all;
        for (int value = 0; value <= field.highest; ++value) all.push_back(field.name_of(value));
        wanted = alternatives(all, [](std::string_view each) { return each; });
    }
    fail(ErrorCode::datapath, "the datapath's ", field.name, " is ", given, ", but must be ",
         wanted);
}

/// `text` is in lower case.
FieldValue field_value_in(const DatapathField& field, std::string_view text) {
    if (field.type == DatapathField::Type::number) return to_number<int>(text);
    if (field.type == DatapathField::Type::word) {
        const bool has_prefix = text.substr(0, 2) == "0x";
        // A NaN in decimal, as a JSON number gives it, has too many digits to pass for hex.
        auto word = to_number<Datapath::Word>(text.substr(has_prefix ? 2 : 0), 16);
        if (!word) word = to_number<Datapath::Word>(text);
        return word ? FieldValue(static_cast<int>(*word)) : std::nullopt;
    }
    for (int value = 0; value <= field.highest; ++value) {
        if (field.text(value) == text) return value;
    }
    return std::nullopt;
}

/// What the given fields change. An operation that a unit lacks does not get NVIDIA's arithmetic.
Datapath base_of(const PartialDatapath& partial, const Operation& operation, Target target) {
    for (const OperationDatapath& each : partial.operations) {
        if (each.operation == operation) return each.datapath;
    }
    if (!partial.like.empty()) return named_datapath(partial.like, operation);
    if (partial.operations.empty()) return datapath(operation, target);
    fail(ErrorCode::datapath, "the datapath does not list ", name(operation),
         " in its operations: add it, or use ",
         alternatives(partial.operations,
                      [](const OperationDatapath& each) { return name(each.operation); }));
}

/// Narrower than that, even 1 x 1 would wrap. Whoever asks for it means another field.
void require_room_for_a_term(const Datapath& path) {
    const int least = path.fraction_bits + 2;
    if (path.summation != Summation::window || path.accumulator_bits.value_or(least) >= least)
        return;
    fail(ErrorCode::datapath, "the datapath's accumulator_bits is ",
         path.accumulator_bits.value_or(0), ", but must be at least fraction_bits + 2, which is ",
         least, ": it is the width at which a sum wraps, and result_bits is its precision");
}

bool has_groups(const Operation& operation) {
    return operation.kind == Kind::mxf4 || operation.kind == Kind::mxf4nvf4;
}

void require_group_size(const Operation& operation, const Datapath& path) {
    if (path.group_size == 1) return;
    if (!has_groups(operation)) {
        fail(ErrorCode::datapath, "the datapath's group_size is ", path.group_size,
             ", but only mxf4 and mxf4nvf4 have groups, not kind ", name(operation.kind));
    }
    const auto block = static_cast<int>(stored_k(operation, scale_block_k(operation)));
    if (path.step_length % path.group_size != 0 || block % path.group_size != 0) {
        fail(ErrorCode::datapath, "the datapath's group_size is ", path.group_size,
             ", but must divide step_length (", path.step_length, ") and the scale block (", block,
             ")");
    }
}

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage)
#define TCGEN05_ROW(type, name, initial, lowest, highest) \
    field_of<&Datapath::name, &PartialDatapath::name>(#name, lowest, highest),
constexpr std::array field_table{TCGEN05_DATAPATH_FIELDS(TCGEN05_ROW)};
#undef TCGEN05_ROW
static_assert(field_table[basic_datapath_fields - 1].name == "schedule");

}  // namespace

std::string_view name(Rounding rounding) {
    return row_of(choices_of<Rounding>, rounding, ErrorCode::datapath, "rounding");
}

std::string_view name(Schedule schedule) {
    return row_of(choices_of<Schedule>, schedule, ErrorCode::datapath, "schedule");
}

Rounding parse_rounding(std::string_view text) {
    return parse_enum<Rounding>(choices_of<Rounding>, text, ErrorCode::datapath, "rounding");
}

std::vector<DatapathField> datapath_fields() { return {field_table.begin(), field_table.end()}; }

const DatapathField& datapath_field(std::string_view name) {
    return *find_by_name(field_table, name, ErrorCode::datapath, "datapath field");
}

std::string DatapathField::text(FieldValue value) const {
    if (!value) return "null";
    if (type == Type::word) return concat(std::hex, static_cast<Datapath::Word>(*value));
    if (type == Type::number || !field_takes(*this, value)) return std::to_string(*value);
    if (type == Type::flag) return *value != 0 ? "true" : "false";
    return std::string(name_of(*value));
}

FieldValue DatapathField::from_text(std::string_view text) const {
    const std::string lower = lower_case(text);
    if (may_be_none && lower == "null") return std::nullopt;
    const FieldValue value = field_value_in(*this, lower);
    if (value && field_takes(*this, value)) return value;
    reject_field_value(*this, concat('\'', text.substr(0, longest_quote), '\''));
}

void DatapathField::require(FieldValue value) const {
    if (!field_takes(*this, value)) reject_field_value(*this, text(value));
}

void require_in_bounds(const PartialDatapath& partial) {
    for (const DatapathField& field : field_table) {
        if (const std::optional<FieldValue> given = field.get_given(partial)) field.require(*given);
    }
    if (!partial.like.empty()) named_datapath(partial.like);
    const std::vector<OperationDatapath>& listed = partial.operations;
    for (auto each = listed.begin(); each != listed.end(); ++each) {
        const Operation& operation = each->operation;
        within(name(operation), [&] { require_legal(operation, each->datapath); });
        if (std::any_of(listed.begin(), each,
                        [&](auto& other) { return other.operation == operation; })) {
            fail(ErrorCode::datapath, "the datapath lists ", name(operation), " twice");
        }
    }
}

PartialDatapath as_partial(const Datapath& path) {
    PartialDatapath partial;
    std::size_t row = 0;
    for (const DatapathField& field : field_table) {
        if (row++ < basic_datapath_fields || field.get(path) != field.get(Datapath{})) {
            field.give(partial, field.get(path));
        }
    }
    return partial;
}

Datapath suited(Datapath path, const Operation& operation) {
    const Datapath plain;
    if (operation.d_type != Format::f32) {
        path.result_bits = std::min(path.result_bits, info(operation.d_type).fraction_bits);
    }
    if (!has_groups(operation)) path.group_size = plain.group_size;
    if (!is_plain_fp8(operation)) path.schedule = plain.schedule;
    if (operation.kind != Kind::tf32) path.tf32_rounding = plain.tf32_rounding;
    if (path.step_length <= static_cast<int>(stored_k(operation, instruction_k(operation)))) {
        path.within_instruction = plain.within_instruction;
    }
    return path;
}

Datapath overridden(Datapath path, const PartialDatapath& partial) {
    for (const DatapathField& field : field_table) {
        if (const std::optional<FieldValue> given = field.get_given(partial))
            field.set(path, *given);
    }
    return path;
}

std::optional<Datapath> complete(const PartialDatapath& partial, const Operation& operation,
                                 Target target) {
    if (operation.d_type == Format::s32) return std::nullopt;
    return suited(overridden(base_of(partial, operation, target), partial), operation);
}

bool operator==(const Datapath& left, const Datapath& right) {
    return std::all_of(field_table.begin(), field_table.end(), [&](const DatapathField& field) {
        return field.get(left) == field.get(right);
    });
}

bool operator!=(const Datapath& left, const Datapath& right) { return !(left == right); }

void require_legal(const Operation& operation, const Datapath& datapath) {
    if (operation.d_type == Format::s32) {
        fail(ErrorCode::datapath, name(operation), " is exact and takes no datapath");
    }
    require_range("result_bits", datapath.result_bits, 1, info(operation.d_type).fraction_bits);
    for (const DatapathField& field : field_table) field.require(field.get(datapath));
    require_room_for_a_term(datapath);
    require_group_size(operation, datapath);
    if (datapath.schedule == Schedule::split_then_add && !is_plain_fp8(operation)) {
        fail(ErrorCode::datapath, "the schedule split_then_add is for e4m3 and e5m2 without ",
             "scales, not for ", name(operation));
    }
}

}  // namespace tcgen05
