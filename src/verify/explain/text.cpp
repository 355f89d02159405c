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
    /// The bar follows the bit 2^`unit`.
    BitColumns(const Step& step, const ExactValue& result, int unit)
        : e_(step.e), top_(step.e.value_or(unit)), unit_(unit), bottom_(unit) {
        constexpr int most_beyond = 12;
        include(step.sum);
        include(result);
        for (const Term& term : step.terms) include(term.value);
        bottom_ = std::max(bottom_, unit_ - most_beyond);
    }

    /// An exact sum that cancels can span hundreds of bits.
    bool is_too_wide() const { return top_ - unit_ > 80; }

    std::string heading() const {
        if (is_too_wide()) return {};
        const auto width = static_cast<std::size_t>(top_ - unit_) + 2;
        const std::string window =
            e_ ? 'E' + std::string(static_cast<std::size_t>(*e_ - unit_), '-') : "";
        return std::string(width - window.size(), ' ') + window + '|';
    }

    /// Dots stand for the zeros before the first set bit and after the last.
    std::string draw(const ExactValue& value) const {
        if (!is_finite(value) || is_too_wide()) return {};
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
    void include(const ExactValue& value) {
        if (!is_finite(value) || value.magnitude == 0) return;
        top_ = std::max(top_, top_of(value));
        bottom_ = std::min(bottom_, lowest_set_bit(value));
    }

    std::optional<int> e_;
    int top_;
    int unit_;
    int bottom_;
};

/// The words that a product or a group comes from, to look for in a design's signals.
std::string term_words(const Term& term, const Operation& operation) {
    if (term.source == Term::Source::carried) return concat("step ", term.k + 1);
    if (term.source == Term::Source::c) return {};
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

std::string result_note(const Step& step, const wording::Effects& effects,
                        const FormatInfo& format) {
    if (effects.overflows) return "overflows";
    if (effects.flushed) return "flushed";
    if (step.rounding_error == 0) return {};
    const bool is_tiny = unpack(format, step.word).significand >> format.fraction_bits == 0;
    return concat("rounded ", rounding_in_words(step.rounding), ", ",
                  is_tiny ? concat("in units of 2^", format.min_exponent() - step.result_bits)
                          : concat(step.result_bits, " fraction bits"));
}

/// What kind of sum a step of finite floats is.
std::string step_heading(const Step& step, const wording::Effects& effects, const Datapath& path) {
    const bool partial = step.role == Step::Role::partial;
    if (step.role == Step::Role::final_addition) return "an IEEE addition, which rounds once.";
    if (!step.e)
        return partial ? "an exact sum, which goes on unrounded." : "an exact sum, rounded once.";
    const int e = *step.e;
    if (step.role == Step::Role::late_c) {
        return concat("E = ", e, ", so the products' sum is cut ",
                      rounding_in_words(path.late_alignment), " at 2^", e - step.fraction_bits,
                      ", and C at 2^", e - path.late_c_bits, '.');
    }
    return concat(effects.pre_adds ? "products added first. " : "", "E = ", e,
                  wording::is_on_floor(step) ? ", the floor Emin" : "",
                  ", F = ", step.fraction_bits, ", so terms keep their bits down to 2^",
                  e - step.fraction_bits, '.');
}

/// The exponent of a window's last bit, or else of the last that the sum's word has room for.
int last_place(const Step& step, const FormatInfo& format) {
    if (step.e) return *step.e - step.fraction_bits;
    const ExactValue& value = step.sum.magnitude != 0 ? step.sum : step.terms.front().value;
    const int top = value.magnitude != 0 ? top_of(value) : 0;
    return std::max(top, format.min_exponent()) - step.result_bits;
}

std::string draw_bits(const Explanation& explanation, std::size_t index, const Datapath& path) {
    const Step& step = explanation.steps[index];
    const Format format = explanation.operation.d_type;
    const wording::Effects effects = wording::effects_of(explanation, index);
    const ExactValue result = wording::outcome(step, format);
    const BitColumns columns(step, result, last_place(step, info(format)));
    std::vector<TextRow> rows{
        {"term", "words", step.e ? "exponent" : "", columns.heading(), "value", ""}};
    const auto add = [&](TextRow row, const ExactValue& value, const std::string& note) {
        row.resize(3);
        row.insert(row.end(), {columns.draw(value), wording::decimal(value.to_double()), note});
        rows.push_back(std::move(row));
    };
    for (const Term& term : step.terms) {
        add({wording::label(term), term_words(term, explanation.operation),
             step.e ? concat(term.exponent) : ""},
            term.value, term_note(term));
    }
    const std::string wrap =
        effects.wrap != 0 ? "wrapped by " + wording::decimal(effects.wrap) : "";
    add({"sum"}, step.sum,
        concat(wrap, effects.sticky && !wrap.empty() ? ", " : "", effects.sticky ? "sticky" : ""));
    if (step.role != Step::Role::partial)
        add({"result"}, result, result_note(step, effects, info(format)));
    return step_heading(step, effects, path) + '\n' + aligned_rows(rows, 2);
}

std::string draw_step(const Explanation& explanation, std::size_t index) {
    const Step& step = explanation.steps[index];
    const double result = wording::outcome(step, explanation.operation.d_type).to_double();
    if (step.terms.empty()) {
        return concat("there is no term, so the result is ", wording::decimal(result), ".\n");
    }
    if (explanation.datapath && is_finite(step.sum))
        return draw_bits(explanation, index, *explanation.datapath);
    std::vector<TextRow> rows;
    const auto add = [&](const std::string& label, double value, const std::string& words = "") {
        rows.push_back({label, words, wording::decimal(value)});
    };
    for (const Term& term : step.terms) {
        add(wording::label(term), term.value.to_double(), term_words(term, explanation.operation));
    }
    const bool is_integer = step.role == Step::Role::integer;
    if (is_integer) add("sum", step.sum.to_double());
    add("result", result);
    return (is_integer ? "exact integers.\n" : "a special value decides.\n") +
           aligned_rows(rows, 2);
}

std::string distance_between(Format format, std::uint32_t word, std::uint32_t from) {
    if (word == from) return "the same word as";
    if (std::isnan(decode(format, word)) || std::isnan(decode(format, from)))
        return "not comparable with";
    const std::optional<std::int64_t> ulps = ulps_between(info(format), from, word);
    if (!ulps) return "opposite in sign to";
    if (*ulps == 0) return "equal in value to";
    return wording::counted(static_cast<std::uint64_t>(std::abs(*ulps)), "ulp") +
           (*ulps > 0 ? " above" : " below");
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
        text += concat("\nStep ", index + 1, " of ", count, ": ", draw_step(explanation, index));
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
        return text + " No nearby rule gives it.\n" +
               "From many words, `tcgen05 diagnose` can find a datapath that differs in more "
               "ways.\n";
    }
    text += " Each of these gives it:\n";
    for (const NearbyRule& rule : rules) text += list_item(rule.description);
    return text;
}

}  // namespace tcgen05
