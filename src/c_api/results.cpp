// The C functions whose results the library allocates: explanations, rules and vectors.
#include <deque>
#include <memory>

#include <tcgen05/c.h>
#include <tcgen05/explain.h>
#include <tcgen05/generate.h>

#include "c_api/boundary.h"
#include "core/arithmetic/datapath_field.h"
#include "verify/explain/nearby_rules.h"

namespace tcgen05::c_api {
namespace {

/// Items that never move, and the array of pointers to them that C reads.
template <typename Item>
class List {
public:
    const Item* add(const Item& item) { return pointers_.emplace_back(&items_.emplace_back(item)); }
    void reserve(std::size_t count) { pointers_.reserve(count); }
    /// From item `first` on. Valid until `add` goes beyond what is reserved.
    const Item* const* from(std::size_t first) const { return pointers_.data() + first; }
    std::size_t size() const { return pointers_.size(); }

private:
    std::deque<Item> items_;
    std::vector<const Item*> pointers_;
};

// Each C result is the base of the object that owns what it points to.

struct OwnedExplanation : tcgen05_explanation {
    std::string own_text;
    tcgen05_datapath own_datapath;
    List<tcgen05_dropped_bits> own_dropped;
    List<tcgen05_step> own_steps;
    List<tcgen05_term> own_terms;
};

struct OwnedRules : tcgen05_rules {
    std::string own_text;
    std::vector<NearbyRule> found;
    List<tcgen05_rule> own_rules;
    List<tcgen05_target> targets;
    List<tcgen05_datapath> datapaths;
};

struct OwnedVector : tcgen05_vector {
    tcgen05_request own_request;
    tcgen05_datapath datapath;
    std::array<Words, 7> operands;
};

tcgen05_exact_value exact_value(const ExactValue& value) {
    return {static_cast<int>(value.category), static_cast<int>(value.negative), value.magnitude,
            value.unit};
}

void add_step(OwnedExplanation& result, const Explanation::Step& step) {
    const std::size_t first = result.own_terms.size();
    for (const Explanation::Term& term : step.terms) {
        result.own_terms.add({static_cast<int>(term.source), term.k, term.last_k, term.a, term.b,
                              term.scale_a, term.scale_b, exact_value(term.value), term.exponent,
                              static_cast<int>(term.sets_e), exact_value(term.kept), term.lost,
                              term.lost_bits});
    }
    result.own_steps.add({static_cast<int>(step.role), step.instruction, step.terms.size(),
                          result.own_terms.from(first), static_cast<int>(step.e.has_value()),
                          step.e.value_or(0), step.fraction_bits, exact_value(step.sum),
                          static_cast<int>(step.rounding), step.result_bits, step.word,
                          step.rounding_error});
}

const tcgen05_explanation* new_explanation(const Explanation& explanation, std::size_t path_size) {
    auto result = std::make_unique<OwnedExplanation>();
    result->own_text = format_explanation(explanation);
    if (explanation.datapath) result->own_datapath = to_c(*explanation.datapath, path_size);
    for (const Explanation::DroppedBits& bits : explanation.dropped) {
        result->own_dropped.add({bits.operand, bits.k, bits.word, bits.used});
    }
    std::size_t terms = 0;
    for (const Explanation::Step& step : explanation.steps) terms += step.terms.size();
    result->own_terms.reserve(terms);
    for (const Explanation::Step& step : explanation.steps) add_step(*result, step);

    static_cast<tcgen05_explanation&>(*result) = {
        result->own_text.c_str(),
        explanation.datapath ? &result->own_datapath : nullptr,
        result->own_dropped.size(),
        result->own_dropped.from(0),
        result->own_steps.size(),
        result->own_steps.from(0),
        explanation.word,
        explanation.exact,
        explanation.exact_word,
        static_cast<int>(explanation.ulps.has_value()),
        explanation.ulps.value_or(0)};
    return result.release();
}

/// Whether a struct of that size holds all that the datapath does to the operation.
bool fits(const Datapath& datapath, const Operation& operation, std::size_t size) {
    const tcgen05_datapath held = to_c(datapath, size);
    return suited(from_c(&held), operation) == suited(datapath, operation);
}

const tcgen05_rules* new_rules(std::uint32_t got, const Request& request, std::size_t row,
                               std::size_t column, std::size_t path_size) {
    auto result = std::make_unique<OwnedRules>();
    result->found = rules_giving(got, request, row, column);
    result->own_text = format_rules(explain(request, row, column), got, result->found);
    for (const NearbyRule& rule : result->found) {
        result->own_rules.add({rule.description.c_str(),
                               rule.target ? result->targets.add(to_c(*rule.target)) : nullptr,
                               rule.datapath && fits(*rule.datapath, request.operation, path_size)
                                   ? result->datapaths.add(to_c(*rule.datapath, path_size))
                                   : nullptr});
    }
    result->text = result->own_text.c_str();
    result->count = result->own_rules.size();
    result->rules = result->own_rules.from(0);
    return result.release();
}

GeneratorConfig config_of(const tcgen05_generator_config& given) {
    if (given.reserved != 0) {
        fail(ErrorCode::value, "generator->reserved is ", given.reserved, ", but must be 0");
    }
    return {from_c(given.operation),
            from_c(given.target),
            given.datapath != nullptr ? std::optional(from_c(given.datapath)) : std::nullopt,
            given.seed,
            std::max<std::size_t>(given.m, 1),
            std::max<std::size_t>(given.n, 1),
            given.k,
            static_cast<Stimulus>(given.stimulus)};
}

tcgen05_view view_of(const Words& words, const Matrix& shape) {
    if (words.empty()) return {};
    return view_as<tcgen05_view>(view(words, shape.rows(), shape.columns()));
}

const tcgen05_vector* new_vector(const TestVector& vector, std::size_t path_size) {
    auto result = std::make_unique<OwnedVector>();
    result->operands = operand_words(vector);
    const auto& [a, b, c, d, scale_a, scale_b, metadata] = result->operands;
    if (vector.datapath) result->datapath = to_c(*vector.datapath, path_size);
    result->own_request = {sizeof(tcgen05_request),
                           to_c(vector.operation),
                           view_of(a, vector.a),
                           view_of(b, vector.b),
                           view_of(c, vector.c),
                           {},
                           view_of(scale_a, vector.scale_a),
                           view_of(scale_b, vector.scale_b),
                           view_of(metadata, vector.metadata),
                           to_c(vector.target),
                           vector.datapath ? &result->datapath : nullptr,
                           vector.instruction_k,
                           vector.c_shift,
                           0};
    result->request = &result->own_request;
    result->d = d.data();
    return result.release();
}

}  // namespace

extern "C" {

tcgen05_status tcgen05_explain(const tcgen05_request* request, size_t row, size_t column,
                               const tcgen05_explanation** explanation, tcgen05_error* error) {
    return guarded(error, [&] {
        auto& result = required(explanation, "explanation");
        const Explanation found = explain(from_c(request), row, column);
        result = new_explanation(found, datapath_size(request->datapath));
    });
}

void tcgen05_free_explanation(const tcgen05_explanation* explanation) {
    delete static_cast<const OwnedExplanation*>(explanation);
}

tcgen05_status tcgen05_rules_giving(uint32_t got, const tcgen05_request* request, size_t row,
                                    size_t column, const tcgen05_rules** rules,
                                    tcgen05_error* error) {
    return guarded(error, [&] {
        auto& result = required(rules, "rules");
        const Request converted = from_c(request);
        result = new_rules(got, converted, row, column, datapath_size(request->datapath));
    });
}

void tcgen05_free_rules(const tcgen05_rules* rules) {
    delete static_cast<const OwnedRules*>(rules);
}

tcgen05_status tcgen05_generate(const tcgen05_generator_config* generator, uint64_t index,
                                const tcgen05_vector** vector, tcgen05_error* error) {
    return guarded(error, [&] {
        auto& result = required(vector, "vector");
        const Generator source(config_of(sized(generator, "generator")));
        result = new_vector(source.at(index), datapath_size(generator->datapath));
    });
}

void tcgen05_free_vector(const tcgen05_vector* vector) {
    delete static_cast<const OwnedVector*>(vector);
}

}  // extern "C"
}  // namespace tcgen05::c_api
