// The three things that an adder does: a sum in a window, an exact sum, and a rounding to a word.
// docs/arithmetic.md numbers the steps of the fused sum alike.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <optional>

#include "core/arithmetic/number.h"
#include "core/arithmetic/record.h"

namespace tcgen05 {

/// Neighbouring terms, which a sum annotates with what it kept of each.
struct Addends {
    Addend* first;
    Addend* last;

    Addend* begin() const { return first; }
    Addend* end() const { return last; }
    std::size_t size() const { return static_cast<std::size_t>(last - first); }
};

/// 1. The sum, if special values decide it.
inline std::optional<Number> special_sum(Addends terms) {
    bool plus_infinity = false;
    bool minus_infinity = false;
    for (const Addend& term : terms) {
        if (term.value.is_finite()) continue;
        // A NaN has the effect of infinities of both signs.
        plus_infinity |= term.value.is_nan() || !term.value.negative;
        minus_infinity |= term.value.is_nan() || term.value.negative;
    }
    if (plus_infinity && minus_infinity) return Number{Number::Class::nan};
    if (plus_infinity || minus_infinity) return Number{Number::Class::infinite, minus_infinity};
    return std::nullopt;
}

inline bool any_aligns(Addends terms) {
    return std::any_of(terms.begin(), terms.end(), [](const Addend& term) { return term.aligns; });
}

struct Window {
    int fraction_bits;
    int last_term_bits;  ///< The last term can be cut elsewhere than the others.
    Rounding alignment;
    std::optional<int> min_exponent{};
    bool sticky = false;
    std::optional<int> accumulator_bits{};
};

/// Of finite terms. The sum has the exponent E.
inline Number window_sum(Addends terms, const Window window) {
    // 2. E is the largest exponent, but at least Emin.
    constexpr int none = std::numeric_limits<int>::min();
    int largest = window.min_exponent.value_or(none);
    for (const Addend& term : terms) {
        if (term.aligns) largest = std::max(largest, term.value.exponent);
    }
    const int e = largest != none ? largest : 0;

    // 3 and 4. Cut each term to a multiple of 2^(E-F), and add exactly.
    const int bits = std::max(window.fraction_bits, window.last_term_bits);
    std::int64_t total = 0;
    bool inexact = false;
    for (Addend& term : terms) {
        const int kept = &term + 1 == terms.end() ? window.last_term_bits : window.fraction_bits;
        term.kept = cut(term.value, e - kept, window.alignment);
        const auto units = static_cast<std::int64_t>(term.kept.significand << (bits - kept));
        total += term.value.negative ? -units : units;
        inexact |= window.sticky && has_bits_below(term.value, e - kept);
    }
    if (window.accumulator_bits) {
        const std::int64_t half = std::int64_t{1} << (*window.accumulator_bits - 1);
        total = ((total + half) & (2 * half - 1)) - half;
    }

    Number sum{Number::Class::finite, total < 0, static_cast<std::uint64_t>(std::abs(total)), e,
               bits};
    if (inexact && total != 0) {
        // The sticky bit lies so far down that only a rounding can see it.
        const int shift = max_significand_bits - 1 - top_bit(sum.significand);
        sum.significand = sum.significand << shift | 1;
        sum.fraction_bits += shift;
    }
    return sum;
}

/// Of finite terms, over whatever range they have. The last bit of the result is set if any below
/// it is, so it rounds to any format, a double included, as the true sum would.
Number exact_sum(Addends terms);

constexpr std::uint32_t nan_word(const Datapath& path, const FormatInfo& format) {
    constexpr int f32_fraction_bits = 23;
    const std::uint32_t fraction =
        (path.nan_word & low_bits(f32_fraction_bits)) >> (f32_fraction_bits - format.fraction_bits);
    return make_word(format, path.nan_word >> 31 != 0,
                     largest_magnitude(format) + 1 + std::max(fraction, 1U));
}

/// `magnitude` is what the nonzero `sum` rounds to.
inline bool is_flushed(const Number& sum, std::uint64_t magnitude, const Datapath& path,
                       const FormatInfo& format) {
    switch (path.underflow) {
    case Underflow::flush_word:
        return magnitude >> format.fraction_bits == 0;
    case Underflow::flush_after_rounding:
        return cut(sum, sum.normal_exponent() - path.result_bits, path.rounding).normal_exponent() <
               format.min_exponent();
    case Underflow::flush_before_rounding:
        return sum.normal_exponent() < format.min_exponent();
    default:
        return false;
    }
}

inline std::uint32_t overflow_magnitude(bool negative, const Datapath& path,
                                        const FormatInfo& format) {
    const bool inward = path.rounding == Rounding::toward_zero || path.rounding == Rounding::odd ||
                        path.rounding == (negative ? Rounding::up : Rounding::down);
    if (path.overflow == OnOverflow::largest || (path.overflow == OnOverflow::ieee && inward)) {
        return largest_magnitude(format) & ~low_bits(format.fraction_bits - path.result_bits);
    }
    return largest_magnitude(format) + 1;
}

/// 5 and 6. Rounds a sum to a word, with the datapath's conventions.
inline std::uint32_t to_word(Number sum, const Datapath& path, const FormatInfo& format) {
    if (sum.is_nan()) return nan_word(path, format);
    if (!sum.is_finite()) return make_word(format, sum.negative, largest_magnitude(format) + 1);
    if (sum.is_zero())
        return make_word(format, sum.negative && path.zero_sign == ZeroSign::ieee, 0);

    if (path.guard_bits) {
        const int last = std::max(sum.normal_exponent(), format.min_exponent()) - path.result_bits;
        sum = cut(sum, last - *path.guard_bits,
                  path.c_entry == CEntry::own_window ? path.late_alignment : path.alignment);
    }
    std::uint64_t magnitude = round_magnitude(format, sum, path.result_bits, path.rounding);
    if (magnitude > largest_magnitude(format)) {
        magnitude = overflow_magnitude(sum.negative, path, format);
    } else if (magnitude == 0 || is_flushed(sum, magnitude, path, format)) {
        return make_word(format, sum.negative && path.zero_sign != ZeroSign::positive, 0);
    }
    return make_word(format, sum.negative, static_cast<std::uint32_t>(magnitude));
}

}  // namespace tcgen05
