// Words of a chosen size and pattern. A "top" is the exponent of a value's highest set bit.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/arithmetic/number.h"
#include "verify/generate/random.h"

namespace tcgen05::generate {

/// The bits below a value's top one.
enum class Fill { zeros, ones, one_bit, random };

/// The range of the tops of a format's finite, nonzero values.
struct TopRange {
    int lowest = 0;
    int lowest_normal = 0;
    int highest = 0;

    bool holds(int top) const { return top >= lowest && top <= highest; }
    int clamp(int top) const { return std::clamp(top, lowest, highest); }
};

inline TopRange top_range(const FormatInfo& format) {
    return {format.min_exponent() - format.fraction_bits, format.min_exponent(),
            static_cast<int>(largest_magnitude(format) >> format.fraction_bits) - format.bias};
}

/// The range of the products.
inline TopRange operator+(const TopRange& a, const TopRange& b) {
    return {a.lowest + b.lowest, a.lowest_normal + b.lowest_normal, a.highest + b.highest};
}

inline std::uint32_t any_word(Random& random, const FormatInfo& format) {
    return random.word() & low_bits(format.bits);
}

inline std::uint32_t sign_bit(const FormatInfo& format) { return make_word(format, true, 0); }

/// What tf32 drops: often nothing, so that a design that rounds it still gets the planned value,
/// and sometimes a tie.
inline std::uint32_t dropped_bits(Random& random, const FormatInfo& format) {
    if (format.dropped_bits == 0 || !random.one_in(3)) return 0;
    const std::uint32_t half = 1U << (format.dropped_bits - 1);
    return random.one_in(4) ? half : random.word() % (2 * half);
}

/// The finite word whose top is nearest to `top`.
inline std::uint32_t word_at(Random& random, const FormatInfo& format, int top, Fill fill,
                             bool negative) {
    top = top_range(format).clamp(top);
    const std::uint32_t leading_bit = 1U << format.fraction_bits;
    std::uint32_t fraction = 0;
    if (fill == Fill::ones) fraction = leading_bit - 1;
    if (fill == Fill::one_bit) fraction = leading_bit >> random.between(1, format.fraction_bits);
    if (fill == Fill::random) fraction = random.word();
    fraction &= leading_bit - 1;
    const std::uint32_t magnitude =
        top < format.min_exponent()
            ? (leading_bit | fraction) >> (format.min_exponent() - top)
            : static_cast<std::uint32_t>(top + format.bias) * leading_bit | fraction;
    const std::uint32_t dropped = dropped_bits(random, format);
    return make_word(format, negative, std::min(magnitude, largest_magnitude(format))) | dropped;
}

/// A NaN of any payload, or the largest number of a format that has none.
inline std::uint32_t nan_word(Random& random, const FormatInfo& format) {
    const std::uint32_t first = std::min(largest_magnitude(format) + 2, nan_magnitude(format));
    const auto payload =
        static_cast<std::uint32_t>(random.below(nan_magnitude(format) - first + 1));
    return make_word(format, random.coin(), first + payload);
}

/// Mostly an infinity, where the format has one.
inline std::uint32_t special_word(Random& random, const FormatInfo& format) {
    if (format.specials != Specials::ieee || random.one_in(4)) return nan_word(random, format);
    return make_word(format, random.coin(), largest_magnitude(format) + 1);
}

}  // namespace tcgen05::generate
