#include "verify/word_report.h"

#include <array>
#include <cmath>

#include <tcgen05/config.h>

#include "io/datapath_json.h"
#include "io/hex_words.h"
#include "machine/own_datapath.h"
#include "verify/explain/nearby_rules.h"
#include "verify/explain/wording.h"
#include "verify/list_json.h"

namespace tcgen05::io {
namespace {

/// JSON has no such numbers, so they go as the strings that `float()` and `strtod` read.
Json real_json(double value) {
    if (std::isfinite(value)) return value;
    if (std::isnan(value)) return "nan";
    return value < 0 ? "-inf" : "inf";
}

/// The integers are exact, where the double might not be.
Json value_json(const ExactValue& value) {
    return Json::object({{"value", real_json(value.to_double())},
                         {"negative", value.negative},
                         {"magnitude", value.magnitude},
                         {"unit", value.unit}});
}

Json term_json(const Explanation::Term& term, const Operation& operation) {
    using Source = Explanation::Term::Source;
    const auto element = [&](std::uint32_t word, Format format) {
        return term.source == Source::product ? Json(format_word(word, info(format).bits)) : Json();
    };
    const bool has_scales =
        operation.scale_type && (term.source == Source::product || term.source == Source::group);
    const auto scale = [&](std::uint32_t word) {
        return has_scales ? Json(format_word(word, 8)) : Json();
    };
    constexpr std::array<std::string_view, 4> sources{"product", "group", "c", "carried"};
    return Json::object({{"source", sources.at(static_cast<std::size_t>(term.source))},
                         {"k", term.k},
                         {"last_k", term.last_k},
                         {"a", element(term.a, operation.a_type)},
                         {"b", element(term.b, operation.b_type)},
                         {"scale_a", scale(term.scale_a)},
                         {"scale_b", scale(term.scale_b)},
                         {"value", value_json(term.value)},
                         {"exponent", term.exponent},
                         {"sets_e", term.sets_e},
                         {"kept", value_json(term.kept)},
                         {"lost", term.lost},
                         {"lost_bits", term.lost_bits}});
}

Json step_json(const Explanation& explanation, std::size_t index) {
    const Explanation::Step& step = explanation.steps[index];
    const Operation& operation = explanation.operation;
    const wording::Effects effects = wording::effects_of(explanation, index);
    const bool has_word = step.role != Explanation::Step::Role::partial;
    constexpr std::array<std::string_view, 6> roles{"fused", "final_addition", "integer",
                                                    "exact", "partial",        "late_c"};
    Json json = Json::object(
        {{"role", roles.at(static_cast<std::size_t>(step.role))},
         {"instruction", step.instruction},
         {"e", step.e},
         {"fraction_bits", step.fraction_bits},
         {"sum", value_json(step.sum)},
         {"rounding", name(step.rounding)},
         {"result_bits", step.result_bits},
         {"word", has_word ? Json(format_word(step.word, info(operation.d_type).bits)) : Json()},
         {"rounding_error", real_json(step.rounding_error)},
         {"wrap", effects.wrap},
         {"sticky", effects.sticky},
         {"overflows", effects.overflows},
         {"flushed", effects.flushed}});
    json.set("terms", list_json(step.terms, [&](const Explanation::Term& term) {
                 return term_json(term, operation);
             }));
    return json;
}

Json whole_datapath_json(const std::optional<Datapath>& path) {
    return path ? to_json(as_partial(*path)) : Json();
}

Json target_json(Target target) {
    return Json::object({{"arch", name(target.arch)}, {"instruction", name(target.instruction)}});
}

Json explanation_json(const Explanation& explanation) {
    const int bits = info(explanation.operation.d_type).bits;
    Json json =
        Json::object({{"operation", name(explanation.operation)},
                      {"target", target_json(explanation.target)},
                      {"arithmetic", arithmetic_label(explanation.datapath, explanation.operation,
                                                      explanation.target)},
                      {"datapath", whole_datapath_json(explanation.datapath)},
                      {"k", explanation.k},
                      {"c_shift", explanation.c_shift},
                      {"word", format_word(explanation.word, bits)},
                      {"exact", real_json(explanation.exact)},
                      {"exact_word", format_word(explanation.exact_word, bits)},
                      {"ulps", explanation.ulps}});
    json.set("dropped", list_json(explanation.dropped, [&](const Explanation::DroppedBits& each) {
                 const int width = info(wording::format_of(each, explanation.operation)).bits;
                 return Json::object({{"operand", std::string(1, each.operand)},
                                      {"k", each.k},
                                      {"word", format_word(each.word, width)},
                                      {"used", format_word(each.used, width)}});
             }));
    Json steps = Json::array();
    for (std::size_t i = 0; i < explanation.steps.size(); ++i)
        steps.append(step_json(explanation, i));
    json.set("steps", std::move(steps));
    return json;
}

}  // namespace

WordReport::WordReport(const Request& request, std::size_t row, std::size_t column,
                       std::optional<std::uint32_t> got_word)
    : explanation(explain(request, row, column)),
      targets(words_by_target(request, row, column)),
      got(got_word) {
    if (got) rules = rules_giving(*got, request, row, column);
}

std::string WordReport::text(std::size_t max_steps) const {
    return format_explanation(explanation, max_steps) + '\n' +
           format_targets(explanation, targets) +
           (got ? '\n' + format_rules(explanation, *got, rules) : "");
}

Json WordReport::json() const {
    const int bits = info(explanation.operation.d_type).bits;
    Json json = explanation_json(explanation);
    json.set("targets", list_json(targets, [&](const TargetWord& each) {
                 return Json::object({{"target", target_json(each.target)},
                                      {"word", format_word(each.word, bits)}});
             }));
    json.set("got", got ? Json(format_word(*got, bits)) : Json());
    json.set("rules", list_json(rules, [](const NearbyRule& rule) {
                 return Json::object({{"description", rule.description},
                                      {"target", rule.target ? target_json(*rule.target) : Json()},
                                      {"datapath", whole_datapath_json(rule.datapath)}});
             }));
    return json;
}

}  // namespace tcgen05::io
