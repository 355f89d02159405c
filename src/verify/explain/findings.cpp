// What the steps amount to, in sentences.
#include <algorithm>

#include "verify/explain/exact_value.h"
#include "verify/explain/wording.h"

namespace tcgen05::wording {
namespace {

/// Each returns its sentence, or an empty text if it has nothing to say.
using Finding = std::string (*)(const Explanation&);

std::string dropped_operand_bits(const Explanation& explanation) {
    if (explanation.dropped.empty()) return {};
    const Explanation::DroppedBits& first = explanation.dropped.front();
    return concat("tf32 drops the low 13 bits of each operand before it multiplies. That changes ",
                  counted(explanation.dropped.size(), "operand"), " here: ", first.operand, '[',
                  first.k, "] = ", word_and_value(Format::f32, first.word), " acts as ",
                  word_and_value(Format::f32, first.used), ". The exact sum is of what is left.");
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

std::string special_value(const Explanation& explanation) {
    const Format format = explanation.operation.d_type;
    const bool is_nan = std::isnan(decode(format, explanation.word));
    for (std::size_t index = 0; index < explanation.steps.size(); ++index) {
        const Step& step = explanation.steps[index];
        // An infinity may turn into a NaN later, and then that step is the cause.
        const double value = decode(format, step.word);
        if (is_nan ? !std::isnan(value) : std::isfinite(value)) continue;
        for (const Term& term : step.terms) {
            if (term.value.category != ExactValue::Category::nan) continue;
            return concat("The term ", label(term), " is NaN",
                          term.source == Term::Source::c
                              ? "."
                              : ": an operand or a scale is NaN, or it is infinity times zero.");
        }
        if (step.e) return concat("The sum of step ", index + 1, " overflows ", name(format), '.');
        return concat("Step ", index + 1,
                      is_nan ? " has infinities of both signs." : " has an infinite term.");
    }
    return {};
}

std::string alignment_loss(const Explanation& explanation) {
    std::size_t terms = 0;
    std::size_t vanished = 0;
    double lost = 0;
    int fraction_bits = 0;
    bool on_floor = false;
    for (const Step& step : explanation.steps) {
        if (step.role == Step::Role::final_addition) continue;
        for (const Term& term : step.terms) {
            if (term.lost_bits == 0) continue;
            if (++terms == 1) fraction_bits = step.fraction_bits;
            on_floor |= is_on_floor(step);
            vanished += term.kept.magnitude == 0 ? 1 : 0;
            lost += term.lost;
        }
    }
    if (terms == 0) return {};
    return concat("Alignment keeps ", fraction_bits, " bits below the largest exponent",
                  on_floor ? ", or below Emin where that is larger" : "", ". It cuts ",
                  counted(terms, "term"),
                  vanished > 0 ? concat(", ", vanished, " to nothing", lost == 0 ? "" : ",") : "",
                  lost == 0 ? ". The losses cancel" : concat(" and so changes the sum by ", -lost),
                  '.');
}

std::string rounding_loss(const Explanation& explanation) {
    std::size_t steps = 0;
    double error = 0;
    for (const Step& step : explanation.steps) {
        const double change = rounding_change(step);
        if (change == 0 || !std::isfinite(change)) continue;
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
    return concat(
        "Each step's sum is rounded to ", format.name,
        bits < format.fraction_bits
            ? concat(" with only ", counted(static_cast<std::uint64_t>(bits), "fraction bit"))
            : "",
        ". That loses bits in ", counted(steps, "step"), " and changes the result by ", error, '.');
}

/// The last step added something, and yet returned its C.
std::string stalled_sum(const Explanation& explanation) {
    const Step& step = explanation.steps.back();
    if (!step.e || !is_addend(step.terms.back().source) || explanation.c_shift != 0) return {};
    const Format format = explanation.operation.d_type;
    const double result = decode(format, step.word);
    if (result != step.terms.back().value.to_double()) return {};
    std::vector<Number> others;
    for (std::size_t i = 0; i + 1 < step.terms.size(); ++i)
        others.push_back(number_of(step.terms[i]));
    const double added = exact_value(exact_sum(others)).to_double();
    if (added == 0) return {};
    const int exponent = std::max(std::ilogb(result), info(format).min_exponent());
    const double spacing = std::ldexp(1.0, exponent - step.result_bits);
    const bool is_rounded_away = rounding_change(step) != 0 && std::abs(added) < spacing;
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

std::vector<std::string> findings(const Explanation& explanation) {
    std::vector<std::string> sentences;
    const auto add = [&](std::initializer_list<Finding> list) {
        for (const Finding finding : list) {
            std::string sentence = finding(explanation);
            if (!sentence.empty()) sentences.push_back(std::move(sentence));
        }
    };
    add({dropped_operand_bits, shifted_c, split_schedule, group_window});
    const std::size_t before_losses = sentences.size();
    add({special_value, alignment_loss, rounding_loss, stalled_sum});
    if (sentences.size() == before_losses) {
        sentences.emplace_back("No term and no sum loses a bit, so D is the exact sum.");
    }
    return sentences;
}

}  // namespace tcgen05::wording
