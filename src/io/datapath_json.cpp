#include "io/datapath_json.h"

#include <tcgen05/named_datapaths.h>

namespace tcgen05::io {
namespace {

/// Nothing if the field is left out.
std::optional<FieldValue> read_datapath_field(JsonFields& fields, const DatapathField& field) {
    FieldValue value;
    if (field.type == DatapathField::Type::number) {
        value = fields.integer(field.name, field.lowest, field.highest);
    } else if (const std::optional<std::string> text = fields.as_text(field.name)) {
        value = field.from_text(*text);
    }
    const bool is_given = value || (field.may_be_none && fields.is_null(field.name));
    return is_given ? std::make_optional(value) : std::nullopt;
}

void read_like_and_fields(JsonFields& fields, PartialDatapath& partial) {
    if (fields.is_null("like")) partial.like.clear();
    if (const auto like = fields.text("like")) partial.like = named_datapath(*like).name;
    for (const DatapathField& field : datapath_fields()) {
        if (const auto value = read_datapath_field(fields, field)) field.give(partial, *value);
    }
}

PartialDatapath like_named(std::string_view name) {
    PartialDatapath partial;
    partial.like = named_datapath(name).name;
    return partial;
}

/// An entry starts from the B200's datapath for its operation, or from a named one.
OperationDatapath read_listed_datapath(JsonFields& listed, const std::string& key) {
    const Operation operation = parse_operation(key);
    PartialDatapath entry;
    if (listed.is_text(key)) {
        entry = like_named(listed.required_text(key));
    } else if (std::optional<JsonFields> fields = listed.object(key)) {
        read_like_and_fields(*fields, entry);
        fields->reject_unknown_keys();
    }
    return {operation, complete(entry, operation).value_or(Datapath{})};
}

/// In version 1 such a step may have ended early: the shallowest instruction is tf32's.
bool has_long_step(const PartialDatapath& partial) { return partial.step_length.value_or(0) > 8; }

bool has_later_fields(const PartialDatapath& partial) {
    const std::vector<DatapathField> all = datapath_fields();
    return !partial.like.empty() || !partial.operations.empty() ||
           std::any_of(
               all.begin() + basic_datapath_fields, all.end(),
               [&](const DatapathField& field) { return field.get_given(partial).has_value(); });
}

Json datapath_field_json(const DatapathField& field, FieldValue value) {
    if (field.type == DatapathField::Type::number) return value;
    return field.type == DatapathField::Type::flag ? Json(value != 0) : Json(field.text(value));
}

Json like_and_fields_json(const PartialDatapath& partial) {
    Json json = Json::object();
    if (!partial.like.empty()) json.set("like", partial.like);
    for (const DatapathField& field : datapath_fields()) {
        if (const std::optional<FieldValue> given = field.get_given(partial)) {
            json.set(field.name, datapath_field_json(field, *given));
        }
    }
    return json;
}

}  // namespace

PartialDatapath read_datapath(JsonFields& fields, PartialDatapath partial) {
    read_like_and_fields(fields, partial);
    if (fields.is_null("operations")) partial.operations.clear();
    if (std::optional<JsonFields> listed = fields.object("operations")) {
        partial.operations.clear();
        for (const std::string& key : listed->unknown_keys()) {
            partial.operations.push_back(within(concat("operation ", quote(key)), [&] {
                return read_listed_datapath(*listed, lower_case(key));
            }));
        }
        if (partial.operations.empty()) fail(ErrorCode::file, R"(key "operations" lists none)");
        require_in_bounds(partial);
    }
    fields.reject_unknown_keys();
    return partial;
}

std::optional<PartialDatapath> read_datapath_at(JsonFields& parent, std::string_view key) {
    const std::string place = concat("key ", quote(key));
    if (parent.is_text(key)) {
        return within(place, [&] { return like_named(parent.required_text(key)); });
    }
    std::optional<JsonFields> fields = parent.object(key);
    if (!fields) return std::nullopt;
    return within(place, [&] { return read_datapath(*fields); });
}

Json to_json(const PartialDatapath& partial) {
    Json json = like_and_fields_json(partial);
    if (partial.operations.empty()) return json;
    Json listed = Json::object();
    for (const OperationDatapath& each : partial.operations) {
        listed.set(name(each.operation), like_and_fields_json(as_partial(each.datapath)));
    }
    json.set("operations", std::move(listed));
    return json;
}

bool fits_version_1(const PartialDatapath& partial) {
    const auto is_later = [](std::optional<Rounding> given) { return given > Rounding::up; };
    return !has_long_step(partial) && !has_later_fields(partial) && !is_later(partial.alignment) &&
           !is_later(partial.rounding);
}

void keep_version_1_steps(PartialDatapath& partial) {
    if (!has_long_step(partial) || partial.within_instruction.has_value()) return;
    if (has_later_fields(partial)) {
        fail(ErrorCode::file,
             "the datapath has fields of version 2, but in version 1 a step_length of ",
             partial.step_length.value_or(0),
             R"( ends with NVIDIA's instruction: write "version": 2 in the file)");
    }
    partial.within_instruction = true;
}

}  // namespace tcgen05::io
