// A user's own datapath: its fields by name, their bounds, and how it is completed.
#include <tcgen05/datapath.h>

#include <algorithm>
#include <array>
#include <type_traits>

#include "core/arithmetic/datapath_field.h"
#include "core/arithmetic/names.h"
#include "core/arithmetic/rules.h"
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

template <auto Member, auto GivenMember>
constexpr DatapathField field_of(std::string_view field_name, int lowest, int highest) {
    using Value = std::decay_t<decltype(Datapath().*Member)>;
    DatapathField field{
        field_name,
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

void require_group_size(const Operation& operation, const Datapath& path) {
    if (path.group_size == 1) return;
    if (operation.kind != Kind::mxf4 && operation.kind != Kind::mxf4nvf4) {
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

void require_in_bounds(const PartialDatapath& partial) {
    for (const DatapathField& field : field_table) {
        if (const FieldValue value = field.get_given(partial).value_or(std::nullopt))
            require_range(field.name, *value, field.lowest, field.highest);
    }
}

PartialDatapath as_partial(const Datapath& path) {
    PartialDatapath partial;
    for (const DatapathField& field : field_table) field.give(partial, field.get(path));
    return partial;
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
    const Datapath of_target = datapath(operation, target);
    Datapath path = overridden(of_target, partial);
    if (operation.d_type != Format::f32) {
        path.result_bits = std::min(path.result_bits, info(operation.d_type).fraction_bits);
    }
    if (of_target.group_size == 1) path.group_size = 1;
    if (!is_plain_fp8(operation)) path.schedule = of_target.schedule;
    return path;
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
    require_in_bounds(as_partial(datapath));
    require_group_size(operation, datapath);
    if (datapath.schedule == Schedule::split_then_add && !is_plain_fp8(operation)) {
        fail(ErrorCode::datapath, "the schedule split_then_add is for e4m3 and e5m2 without ",
             "scales, not for ", name(operation));
    }
}

}  // namespace tcgen05
