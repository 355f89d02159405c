// An explanation as text, with its terms as columns of bits.
#include <algorithm>
#include <sstream>

#include <tcgen05/config.h>

#include "core/arithmetic/number.h"
#include "core/support/float_mode.h"
#include "machine/own_datapath.h"
#include "verify/explain/differences.h"
#include "verify/explain/exact_value.h"
#include "verify/explain/nearby_rules.h"
#include "verify/explain/targets.h"
#include "verify/explain/wording.h"

namespace tcgen05 {
namespace {

using TextRow = std::vector<std::string>;

/// Breaks a sentence into lines, as an item of a list.
std::string list_item(const std::string& sentence) {
    constexpr std::size_t width = 98;
    std::istringstream words(sentence);
    std::string text = "-";
    std::size_t line_start = 0;
    for (std::string word; words >> word; text += ' ' + word) {
        if (text.size() - line_start + word.size() < width) continue;
        line_start = text.size() + 1;
        text += "\n ";
    }
    return text + '\n';
}

/// Empty columns are left out, and one may be aligned to the right.
std::string aligned_rows(const std::vector<TextRow>& rows, std::optional<std::size_t> right = {}) {
    std::vector<std::size_t> widths;
    for (const TextRow& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    }
    std::string text;
    for (const TextRow& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i) {
            if (widths[i] == 0) continue;
            const std::string padding(widths[i] - row[i].size(), ' ');
            text += "  " + (i == right ? padding + row[i] : row[i] + padding);
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

/// The bit positions of one step's drawing: the window, a bar, and the first bits beyond it.
class BitColumns {
public:
    BitColumns(const Step& step, int e)
        : e_(e), top_(e), unit_(e - step.fraction_bits), bottom_(unit_) {
        constexpr int most_beyond = 12;
        include(step.sum);
        for (const Term& term : step.terms) {
            include(term.value);
            if (term.lost_bits > 0) bottom_ = std::min(bottom_, lowest_set_bit(term.value));
        }
        bottom_ = std::max(bottom_, unit_ - most_beyond);
    }

    void include(const ExactValue& value) {
        if (value.magnitude != 0) top_ = std::max(top_, top_of(value));
    }

    std::string heading() const {
        return concat(std::string(static_cast<std::size_t>(top_ - e_) + 1, ' '), 'E',
                      std::string(static_cast<std::size_t>(e_ - unit_), '-'), '|');
    }

    /// Dots stand for the zeros before the first set bit and after the last.
    std::string draw(const ExactValue& value) const {
        const bool is_zero = value.magnitude == 0;
        const int first = is_zero ? bottom_ - 1 : top_of(value);
        const int last = is_zero ? top_ : lowest_set_bit(value);
        std::string text(1, value.negative ? '-' : '+');
        for (int bit = top_; bit >= bottom_; --bit) {
            const bool inside = bit <= first && bit >= last;
            text +=
                inside ? static_cast<char>('0' + (value.magnitude >> (bit - value.unit) & 1)) : '.';
            if (bit == unit_) text += '|';
        }
        return last < bottom_ ? text + '>' : text;
    }

private:
    int e_;
    int top_;
    int unit_;
    int bottom_;
};

/// The words that a product or a group comes from, to look for in a design's signals.
std::string term_words(const Term& term, const Operation& operation) {
    if (wording::is_addend(term.source)) return {};
    const auto pair = [](Format left, std::uint32_t a, Format right, std::uint32_t b) {
        return wording::word_digits(left, a) + " x " + wording::word_digits(right, b);
    };
    std::string elements = term.source == Term::Source::product
                               ? pair(operation.a_type, term.a, operation.b_type, term.b)
                               : "";
    if (!operation.scale_type) return elements;
    return concat(elements, elements.empty() ? "" : ", ", "scales ",
                  pair(*operation.scale_type, term.scale_a, *operation.scale_type, term.scale_b));
}

std::string term_note(const Term& term) {
    if (term.lost_bits == 0) return term.sets_e ? "sets E" : "";
    return concat(term.sets_e ? "sets E, " : "", "loses ", term.lost);
}

std::string result_note(const Step& step, const Number& word, const FormatInfo& format) {
    if (!word.is_finite()) return "overflows";
    if (wording::rounding_change(step) == 0) return {};
    const bool is_subnormal = word.significand >> format.fraction_bits == 0;
    return concat("rounded ", rounding_in_words(step.rounding), ", ",
                  is_subnormal ? concat("in units of 2^", format.min_exponent() - step.result_bits)
                               : concat(step.result_bits, " fraction bits"));
}

std::string draw_fused(const Step& step, int e, const Operation& operation) {
    const Format format = operation.d_type;
    const Number word = unpack(info(format), step.word);
    const ExactValue result{
        {}, word.negative, word.is_finite() ? word.significand : 0, word.unit()};
    BitColumns columns(step, e);
    columns.include(result);
    std::vector<TextRow> rows{{"term", "words", "exponent", columns.heading(), "value", ""}};
    for (const Term& term : step.terms) {
        rows.push_back({wording::label(term), term_words(term, operation), concat(term.exponent),
                        columns.draw(term.value), wording::decimal(term.value.to_double()),
                        step.role == Step::Role::fused ? term_note(term) : ""});
    }
    rows.push_back(
        {"sum", "", "", columns.draw(step.sum), wording::decimal(step.sum.to_double()), ""});
    rows.push_back({"result", "", "", word.is_finite() ? columns.draw(result) : "",
                    wording::decimal(decode(format, step.word)),
                    result_note(step, word, info(format))});
    if (step.role == Step::Role::final_addition) {
        return "an IEEE addition, which rounds once.\n" + aligned_rows(rows, 2);
    }
    return concat("E = ", e, wording::is_on_floor(step) ? ", the floor Emin" : "",
                  ", F = ", step.fraction_bits, ", so terms keep their bits down to 2^",
                  e - step.fraction_bits, ".\n", aligned_rows(rows, 2));
}

std::string draw_step(const Step& step, const Operation& operation) {
    if (step.e) return draw_fused(step, *step.e, operation);
    if (step.terms.empty()) return "there is no term, so the result is 0.\n";
    std::vector<TextRow> rows;
    const auto add = [&](const std::string& label, double value, const std::string& words = "") {
        rows.push_back({label, words, wording::decimal(value)});
    };
    for (const Term& term : step.terms) {
        add(wording::label(term), term.value.to_double(), term_words(term, operation));
    }
    const bool is_integer = step.role == Step::Role::integer;
    if (is_integer) add("sum", step.sum.to_double());
    add("result", decode(operation.d_type, step.word));
    return (is_integer ? "exact integers.\n" : "a special value decides.\n") +
           aligned_rows(rows, 2);
}

std::string distance_between(Format format, std::uint32_t word, std::uint32_t from) {
    const std::optional<std::int64_t> to_rank = rank_of(info(format), word);
    const std::optional<std::int64_t> from_rank = rank_of(info(format), from);
    if (word == from) return "the same word as";
    if (!to_rank || !from_rank) return "not comparable with";
    const std::int64_t ulps = *to_rank - *from_rank;
    if (ulps == 0) return "equal in value to";
    return wording::counted(static_cast<std::uint64_t>(std::abs(ulps)), "ulp") +
           (ulps > 0 ? " above" : " below");
}

}  // namespace

std::string format_explanation(const Explanation& explanation, std::size_t max_steps) {
    const DefaultFloatMode mode;
    const Format format = explanation.operation.d_type;
    const std::string_view verb = explanation.datapath ? "rounds once to" : "in s32 is";
    std::string text = concat(
        name(explanation.operation), " on ",
        arithmetic_label(explanation.datapath, explanation.operation, explanation.target),
        ", K = ", explanation.k, "\nD is ", wording::word_and_value(format, explanation.word),
        ".\nThe exact sum is ", wording::decimal(explanation.exact), ", which ", verb, ' ',
        wording::word_and_value(format, explanation.exact_word), ".\nD is ",
        distance_between(format, explanation.word, explanation.exact_word), " that.\n\n");
    const std::size_t count = explanation.steps.size();
    for (const std::string& sentence : wording::findings(explanation)) text += list_item(sentence);

    const std::size_t hidden = count - std::min(count, max_steps);
    for (std::size_t index = 0; index < count; ++index) {
        if (hidden > 0 && index == max_steps / 2) {
            text += concat("\n(", wording::counted(hidden, "step"), " not shown)\n");
            index += hidden - 1;
            continue;
        }
        text += concat("\nStep ", index + 1, " of ", count, ": ",
                       draw_step(explanation.steps[index], explanation.operation));
    }
    return text;
}

std::string format_targets(const Explanation& explanation, const std::vector<TargetWord>& words) {
    const DefaultFloatMode mode;
    std::vector<TextRow> rows;
    for (const auto& [target, word] : words) {
        const std::string result = wording::word_and_value(explanation.operation.d_type, word);
        const auto row = std::find_if(rows.begin(), rows.end(),
                                      [&](const TextRow& each) { return each[0] == result; });
        if (row == rows.end()) {
            rows.push_back({result, name(target)});
        } else {
            (*row)[1] += ", " + name(target);
        }
    }
    return "On each target that has the operation:\n" + aligned_rows(rows);
}

std::string format_rules(const Explanation& explanation, std::uint32_t got,
                         const std::vector<NearbyRule>& rules) {
    const DefaultFloatMode mode;
    const Format format = explanation.operation.d_type;
    std::string text = concat("You got ", wording::word_and_value(format, got), ", which is ",
                              distance_between(format, got, explanation.word), " D.");
    if (got == explanation.word) return text + '\n';
    if (rules.empty()) {
        return text + " No nearby rule gives it, so check the operands and their order.\n";
    }
    text += " Each of these gives it:\n";
    for (const NearbyRule& rule : rules) text += list_item(rule.description);
    return text;
}

}  // namespace tcgen05
