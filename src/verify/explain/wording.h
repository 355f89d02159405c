// How an explanation's text names numbers, words and terms.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <string>
#include <vector>

#include <tcgen05/explain.h>

#include "core/arithmetic/record.h"
#include "core/support/text.h"

namespace tcgen05::wording {

/// The shortest decimal that reads back as the same double.
inline std::string decimal(double value) {
    if (std::isnan(value)) return "NaN";
    std::array<char, 64> text{};
    const bool is_moderate = std::abs(value) >= 1e-3 && std::abs(value) < 1e15;
    const auto style = is_moderate ? std::chars_format::fixed : std::chars_format::general;
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value, style).ptr};
}

inline std::string word_digits(Format format, std::uint32_t word) {
    return concat(std::hex, std::setfill('0'), std::setw((info(format).bits + 3) / 4), word);
}

/// Such as "3f800000 (1)".
inline std::string word_and_value(Format format, std::uint32_t word) {
    return concat(word_digits(format, word), " (", decimal(decode(format, word)), ')');
}

inline std::string counted(std::uint64_t count, std::string_view noun) {
    return concat(count, ' ', noun, count == 1 ? "" : "s");
}

inline bool is_addend(Term::Source source) {
    return source == Term::Source::c || source == Term::Source::carried;
}

/// No term set E.
inline bool is_on_floor(const Step& step) {
    return std::none_of(step.terms.begin(), step.terms.end(),
                        [](const Term& term) { return term.sets_e; });
}

inline std::string label(const Term& term) {
    switch (term.source) {
    case Term::Source::product:
    case Term::Source::group:
        return concat("k=", term.k, term.last_k == term.k ? "" : concat("..", term.last_k));
    case Term::Source::c:
        return "C";
    default:
        return "carried";
    }
}

/// The format that shows all the bits of a changed input.
inline Format format_of(const Explanation::DroppedBits& input, const Operation& operation) {
    if (input.operand == 'c') return operation.d_type;
    const Format format = input.operand == 'a' ? operation.a_type : operation.b_type;
    return format == Format::tf32 ? Format::f32 : format;
}

/// What a step hands on: its word's value, or its sum if it has no word.
ExactValue outcome(const Step& step, Format format);

/// What a step does besides cutting its terms and rounding their sum.
struct Effects {
    bool pre_adds = false;  ///< It is a window of `Datapath::pre_add` products.
    double wrap = 0;        ///< What a wrap of the accumulator adds to the sum.
    bool sticky = false;    ///< Its sticky bit is set.
    bool overflows = false;
    bool flushed = false;  ///< Its word is zero, where gradual underflow would give another.
};
Effects effects_of(const Explanation& explanation, std::size_t index);

/// The causes of the result, a sentence or two each.
std::vector<std::string> findings(const Explanation& explanation);

}  // namespace tcgen05::wording
