#include "verify/diagnosis_json.h"

#include <tcgen05/io/config.h>

#include "core/arithmetic/datapath_field.h"
#include "io/datapath_json.h"
#include "io/hex_words.h"
#include "verify/list_json.h"

namespace tcgen05::io {
namespace {

Json example_json(const ExampleWord& example, const Operation& operation) {
    const int bits = info(operation.d_type).bits;
    return Json::object({{"vector", example.place.vector},
                         {"row", example.place.row},
                         {"column", example.place.column},
                         {"expected", format_word(example.expected, bits)},
                         {"actual", format_word(example.actual, bits)},
                         {"terms", example.terms},
                         {"sum", example.sum}});
}

Json group_json(const UnexplainedGroup& group, const Operation& operation,
                const WordPointer& pointer) {
    Json json = Json::object({{"cause", group.cause},
                              {"description", group.description},
                              {"words", group.words},
                              {"failing_percent", group.failing_percent}});
    json.set("examples", list_json(group.examples, [&](const ExampleWord& example) {
                 Json each = example_json(example, operation);
                 if (pointer) each.set("explain", pointer(example));
                 return each;
             }));
    return json;
}

Json operation_diagnosis_json(const OperationDiagnosis& found, const WordPointer& pointer) {
    Json json = Json::object({{"operation", name(found.operation)},
                              {"reference", found.reference},
                              {"words", found.words},
                              {"mismatches", found.mismatches},
                              {"unexplained", found.unexplained},
                              {"near_percent", found.near_percent},
                              {"fits", found.fits}});
    json.set("datapath", found.datapath ? to_json(as_partial(*found.datapath)) : Json());
    json.set("named", list_json(found.named, [](const std::string& each) { return Json(each); }));
    json.set("differences", list_json(found.differences, [&](const FieldDifference& each) {
                 Json difference = Json::object({{"field", each.field},
                                                 {"value", each.value},
                                                 {"description", each.description},
                                                 {"words", each.words}});
                 difference.set("example", each.words != 0
                                               ? example_json(each.example, found.operation)
                                               : Json());
                 return difference;
             }));
    json.set(
        "undecided", list_json(found.undecided, [](const UndecidedField& each) {
            return Json::object(
                {{"field", each.field}, {"values", each.values}, {"decidable", each.decidable}});
        }));
    json.set("deciding_vectors", found.deciding_vectors.size());
    json.set("groups", list_json(found.groups, [&](const UnexplainedGroup& group) {
                 return group_json(group, found.operation, pointer);
             }));
    return json;
}

}  // namespace

Json diagnosis_json(const Diagnosis& diagnosis, const WordPointer& pointer) {
    Json json =
        Json::object({{"fits", diagnosis.fits()}, {"unexplained", diagnosis.unexplained()}});
    json.set("operations", list_json(diagnosis.operations, [&](const OperationDiagnosis& each) {
                 return operation_diagnosis_json(each, pointer);
             }));
    return json;
}

std::string diagnosis_config(const Diagnosis& diagnosis) {
    if (!diagnosis.fits()) fail(ErrorCode::value, "no rule fits, so there is no configuration");
    const PartialDatapath found = diagnosis.datapath();
    Json json = Json::object({{"format", "tcgen05-config"}, {"version", config_format_version}});
    json.set("datapath", found.operations.empty() ? Json() : to_json(found));
    return json.indented() + '\n';
}

}  // namespace tcgen05::io
