// What the steps amount to, in sentences.
#include <algorithm>
#include <set>

#include "verify/explain/differences.h"
#include "verify/explain/exact_value.h"
#include "verify/explain/wording.h"

namespace tcgen05::wording {
namespace {

/// Each returns its sentence, or an empty text if it has nothing to say.
using Finding = std::string (*)(const Explanation&);

using Dropped = Explanation::DroppedBits;

/// Such as "2 inputs here: a[0] = 0001 (6e-08) acts as 0000 (0)", of those that are flushed or of
/// the others.
std::string changed_inputs(const Explanation& explanation, bool flushed) {
    std::vector<Dropped> some;
    for (const Dropped& input : explanation.dropped) {
        const bool is_zero = decode(format_of(input, explanation.operation), input.used) == 0;
        const bool only_cut = explanation.operation.kind == Kind::tf32 && input.operand != 'c' &&
                              decode(Format::tf32, input.word) == 0;
        if ((is_zero && !only_cut) == flushed) some.push_back(input);
    }
    if (some.empty()) return {};
    const Dropped& first = some.front();
    const Format format = format_of(first, explanation.operation);
    return concat(counted(some.size(), flushed ? "input" : "operand"),
                  " here: ", first.operand == 'c' ? "C" : concat(first.operand, '[', first.k, ']'),
                  " = ", word_and_value(format, first.word), " acts as ",
                  word_and_value(format, first.used));
}

std::string dropped_operand_bits(const Explanation& explanation) {
    const std::string changed = changed_inputs(explanation, false);
    if (changed.empty() || !explanation.datapath) return {};
    const Rounding rounding = explanation.datapath->tf32_rounding;
    return concat(
        rounding == Rounding::toward_zero
            ? "tf32 drops the low 13 bits of each operand"
            : concat("Each operand is rounded to tf32, ", rounding_in_words(rounding), ','),
        " before it multiplies. That changes ", changed, ". The exact sum is of what is left.");
}

std::string flushed_inputs(const Explanation& explanation) {
    const std::string changed = changed_inputs(explanation, true);
    return changed.empty() ? "" : concat("Flushing subnormals to zero changes ", changed, '.');
}

/// How the datapath's structure differs from one fused sum.
std::string structure(const Explanation& explanation) {
    if (!explanation.datapath) return {};
    const Datapath plain;
    std::string text;
    for (const char* name : {"products", "pre_add", "summation", "order", "c_entry"}) {
        const DatapathField& field = datapath_field(name);
        if (field.get(*explanation.datapath) == field.get(plain)) continue;
        text += (text.empty() ? ", " : "; ") +
                field_in_words(field, *explanation.datapath, explanation.operation.d_type);
    }
    if (text.empty()) return {};
    return concat("For each ",
                  counted(static_cast<std::uint64_t>(explanation.datapath->step_length), "product"),
                  text, '.');
}

std::string split_schedule(const Explanation& explanation) {
    if (!explanation.datapath || explanation.datapath->schedule == Schedule::chain) return {};
    return concat(
        "This instruction has no fp8 adder. It widens the operands to f16, adds the products ",
        "in two halves that keep ", explanation.datapath->fraction_bits,
        " bits, and adds C last. Hopper's 13-bit adder serves only wgmma.");
}

std::string group_window(const Explanation& explanation) {
    if (!explanation.datapath || explanation.datapath->group_size == 1) return {};
    const auto step = std::find_if(explanation.steps.begin(), explanation.steps.end(),
                                   [](const Step& each) { return each.e.has_value(); });
    if (step == explanation.steps.end()) return {};
    double largest = 0;
    for (const Term& term : step->terms)
        largest = std::max(largest, std::abs(term.value.to_double()));
    if (largest == 0) return {};
    const int width = std::ilogb(largest) - step->e.value_or(0) + step->fraction_bits;
    return concat(
        "A group is aligned by the exponents of its scales, not by its value. The window ends ",
        step->fraction_bits, " bits below E, which here is ",
        counted(static_cast<std::uint64_t>(std::abs(width)), "bit"),
        width < 0 ? " above" : " below",
        " the top bit of the largest term: its apparent width moves with the data.");
}

std::string special_term(const Term& term, const Operation& operation) {
    if (term.value.category == ExactValue::Category::nan) {
        return concat("The term ", label(term), " is NaN",
                      term.source == Term::Source::c
                          ? "."
                          : ": an operand or a scale is NaN, or it is infinity times zero.");
    }
    const bool overflows =
        !is_finite(term.value) && !is_addend(term.source) &&
        std::isfinite(decode(operation.a_type, term.a) * decode(operation.b_type, term.b));
    return overflows ? concat("The term ", label(term), " overflows ", name(operation.d_type), '.')
                     : "";
}

std::string special_value(const Explanation& explanation) {
    const Format format = explanation.operation.d_type;
    const bool is_nan = std::isnan(decode(format, explanation.word));
    for (std::size_t index = 0; index < explanation.steps.size(); ++index) {
        const Step& step = explanation.steps[index];
        // An infinity may turn into a NaN later, and then that step is the cause.
        const double value = outcome(step, format).to_double();
        if (!is_nan && effects_of(explanation, index).overflows) {
            return concat("The sum of step ", index + 1, " overflows ", name(format),
                          std::isinf(value) ? "." : " and becomes its largest number.");
        }
        if (is_nan ? !std::isnan(value) : std::isfinite(value)) continue;
        for (const Term& term : step.terms) {
            if (is_nan && term.value.category != ExactValue::Category::nan) continue;
            std::string cause = special_term(term, explanation.operation);
            if (!cause.empty()) return cause;
        }
        return concat("Step ", index + 1,
                      is_nan ? " has infinities of both signs." : " has an infinite term.");
    }
    return {};
}

/// The first step with an effect, if one has it.
template <typename Effect>
std::optional<std::size_t> first_with(const Explanation& explanation, Effect Effects::*effect) {
    for (std::size_t index = 0; index < explanation.steps.size(); ++index) {
        if (effects_of(explanation, index).*effect != Effect()) return index;
    }
    return std::nullopt;
}

std::string wrapped_sum(const Explanation& explanation) {
    const std::optional<std::size_t> index = first_with(explanation, &Effects::wrap);
    if (!index || !explanation.datapath) return {};
    return concat("The sum of step ", *index + 1, " does not fit the accumulator's ",
                  explanation.datapath->accumulator_bits.value_or(0),
                  " bits. It wraps, which changes it by ",
                  decimal(effects_of(explanation, *index).wrap), '.');
}

std::string sticky_bit(const Explanation& explanation) {
    const std::optional<std::size_t> index = first_with(explanation, &Effects::sticky);
    if (!index) return {};
    return concat("What step ", *index + 1,
                  " cuts sets its sticky bit, so its sum is rounded as if ",
                  "it were slightly further from zero, whatever the sign of what was cut.");
}

std::string flushed_result(const Explanation& explanation) {
    const std::optional<std::size_t> index = first_with(explanation, &Effects::flushed);
    if (!index) return {};
    return concat("The sum of step ", *index + 1,
                  " is below the normal range, and is flushed to zero.");
}

/// A subnormal word that no later step has as a term.
std::string flushed_carry(const Explanation& explanation) {
    std::vector<bool> is_used(explanation.steps.size());
    for (const Step& step : explanation.steps) {
        for (const Term& term : step.terms) {
            if (term.source == Term::Source::carried) is_used[term.k] = true;
        }
    }
    const FormatInfo& format = info(explanation.operation.d_type);
    for (std::size_t index = 0; explanation.datapath && index + 1 < is_used.size(); ++index) {
        if (is_used[index] || !is_subnormal(unpack(format, explanation.steps[index].word)))
            continue;
        return concat("The result of step ", index + 1,
                      " is subnormal, and is flushed to zero as the next C.");
    }
    return {};
}

int bits_kept(const Explanation& explanation, const Step& step, const Term& term) {
    const bool is_late_c = step.role == Step::Role::late_c && explanation.datapath &&
                           (term.source != Term::Source::carried ||
                            explanation.steps[term.k].role != Step::Role::partial);
    return is_late_c ? explanation.datapath->late_c_bits : step.fraction_bits;
}

std::string alignment_loss(const Explanation& explanation) {
    std::size_t terms = 0;
    std::size_t vanished = 0;
    double lost = 0;
    std::set<int> widths;
    bool on_floor = false;
    for (const Step& step : explanation.steps) {
        for (const Term& term : step.terms) {
            if (term.lost_bits == 0) continue;
            ++terms;
            widths.insert(bits_kept(explanation, step, term));
            on_floor |= is_on_floor(step);
            vanished += term.kept.magnitude == 0 ? 1 : 0;
            lost += term.lost;
        }
    }
    if (terms == 0) return {};
    return concat(
        "Alignment keeps ", alternatives(widths, [](int bits) { return concat(bits); }),
        " bits below the largest exponent", on_floor ? ", or below Emin where that is larger" : "",
        ". It cuts ", counted(terms, "term"),
        vanished > 0 ? concat(", ", vanished, " to nothing", lost == 0 ? "" : ",") : "",
        lost == 0 ? ". The losses cancel" : concat(" and so changes the sum by ", -lost), '.');
}

std::string rounding_loss(const Explanation& explanation) {
    std::size_t steps = 0;
    double error = 0;
    for (std::size_t index = 0; index < explanation.steps.size(); ++index) {
        const double change = explanation.steps[index].rounding_error;
        const Effects effects = effects_of(explanation, index);
        if (change == 0 || effects.overflows || effects.flushed) continue;
        ++steps;
        error += change;
    }
    if (steps == 0) return {};
    if (!explanation.datapath) {
        return concat("The sum leaves the range of s32 in ", counted(steps, "instruction"), " and ",
                      explanation.operation.saturate ? "saturates." : "wraps.");
    }
    const FormatInfo& format = info(explanation.operation.d_type);
    const int bits = explanation.datapath->result_bits;
    const std::optional<int> guard = explanation.datapath->guard_bits;
    return concat(
        explanation.datapath->c_entry == CEntry::own_window || explanation.datapath->pre_add > 1
            ? "Each result is rounded to "
            : "Each step's sum is rounded to ",
        format.name,
        bits < format.fraction_bits
            ? concat(" with only ", counted(static_cast<std::uint64_t>(bits), "fraction bit"))
            : "",
        guard
            ? concat(", after a cut to ", counted(static_cast<std::uint64_t>(*guard), "guard bit"))
            : "",
        ". That loses bits in ", counted(steps, "step"), " and changes the result by ", error, '.');
}

/// The last step added something, and yet returned its C.
std::string stalled_sum(const Explanation& explanation) {
    const Step& step = explanation.steps.back();
    // Elsewhere the last term need not be C, or the next step need not be like this one.
    const bool is_fused =
        step.e && step.role == Step::Role::fused && structure(explanation).empty();
    const bool adds_c = step.role == Step::Role::final_addition && is_finite(step.sum);
    if (!(is_fused || adds_c) || step.terms.empty() || !is_addend(step.terms.back().source) ||
        explanation.c_shift != 0)
        return {};
    const Effects effects = effects_of(explanation, explanation.steps.size() - 1);
    if (effects.wrap != 0 || effects.overflows) return {};
    const Format format = explanation.operation.d_type;
    const double result = decode(format, step.word);
    if (result != step.terms.back().value.to_double()) return {};
    std::vector<Number> others;
    for (std::size_t i = 0; i + 1 < step.terms.size(); ++i)
        others.push_back(number_of(step.terms[i].value));
    const double added = exact_value(exact_sum(others)).to_double();
    if (added == 0) return {};
    const int exponent = std::max(std::ilogb(result), info(format).min_exponent());
    const double spacing = std::ldexp(1.0, exponent - step.result_bits);
    const bool is_rounded_away = step.rounding_error != 0 && std::abs(added) < spacing;
    return concat(
        "The last step adds ", added, " to ", decimal(result), " and leaves it unchanged, since ",
        is_rounded_away ? concat("neighbouring results lie ", decimal(spacing), " apart there")
                        : "alignment cuts the terms before they are added",
        ". A loop of such steps stays at this value.");
}

std::string shifted_c(const Explanation& explanation) {
    if (explanation.c_shift == 0) return {};
    return concat(
        "Each instruction first multiplies its C by 2^-", explanation.c_shift,
        " (c_shift). The exact sum allows for that, and a step's losses are as it made them.");
}

}  // namespace

ExactValue outcome(const Step& step, Format format) {
    if (step.role == Step::Role::partial) return step.sum;
    const FormatInfo& d = info(format);
    return exact_value(d.is_integer() ? from_integer(unpack_integer(d, step.word))
                                      : unpack(d, step.word));
}

Effects effects_of(const Explanation& explanation, std::size_t index) {
    const Step& step = explanation.steps[index];
    Effects effects;
    if (!explanation.datapath || !is_finite(step.sum)) return effects;
    const Datapath& path = *explanation.datapath;
    const Number sum = number_of(step.sum);
    if (step.e && step.role != Step::Role::late_c) {
        effects.pre_adds = step.role == Step::Role::partial &&
                           (path.summation != Summation::window ||
                            explanation.steps.at(index + 1).role != Step::Role::late_c);
        std::vector<Number> excess{sum};
        for (const Term& term : step.terms) {
            effects.sticky |=
                path.sticky && !effects.pre_adds && term.lost_bits > 0 && !sum.is_zero();
            excess.push_back(number_of(term.kept));
            excess.back().negative = !term.kept.negative;
        }
        if (path.accumulator_bits) effects.wrap = exact_value(exact_sum(excess)).to_double();
    }
    if (step.role == Step::Role::partial) return effects;
    const FormatInfo& format = info(explanation.operation.d_type);
    const Number word = unpack(format, step.word);
    const std::uint64_t magnitude = round_magnitude(format, sum, step.result_bits, step.rounding);
    effects.overflows = !word.is_finite() || magnitude > largest_magnitude(format);
    effects.flushed = path.underflow != Underflow::gradual && word.is_zero() && magnitude != 0;
    return effects;
}

std::vector<std::string> findings(const Explanation& explanation) {
    std::vector<std::string> sentences;
    const auto add = [&](std::initializer_list<Finding> list) {
        for (const Finding finding : list) {
            std::string sentence = finding(explanation);
            if (!sentence.empty()) sentences.push_back(std::move(sentence));
        }
    };
    add({dropped_operand_bits, shifted_c, split_schedule, structure, group_window});
    const std::size_t before_losses = sentences.size();
    add({flushed_inputs, special_value, wrapped_sum, alignment_loss, sticky_bit, rounding_loss,
         flushed_result, flushed_carry, stalled_sum});
    if (sentences.size() == before_losses) {
        sentences.emplace_back("No term and no sum loses a bit, so D is the exact sum.");
    }
    return sentences;
}

}  // namespace tcgen05::wording
