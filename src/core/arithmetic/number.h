// Floating-point words taken apart and put together, in plain integers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <optional>

#include <tcgen05/datapath.h>
#include <tcgen05/format.h>

#include "core/support/integers.h"

namespace tcgen05 {

inline constexpr int max_significand_bits = 62;

/// significand x 2^(exponent - fraction_bits). It is never normalised, because a tensor core aligns
/// by `exponent` whatever the significand holds.
struct Number {
    enum class Class { finite, infinite, nan };

    Class category = Class::finite;
    bool negative = false;
    std::uint64_t significand = 0;
    int exponent = 0;
    int fraction_bits = 0;

    bool is_finite() const { return category == Class::finite; }
    bool is_nan() const { return category == Class::nan; }
    bool is_zero() const { return is_finite() && significand == 0; }
    /// The exponent of the significand's lowest bit.
    int unit() const { return exponent - fraction_bits; }
    /// The exponent that a finite, nonzero number would have if it were normalised.
    int normal_exponent() const { return unit() + top_bit(significand); }
};

// A "magnitude" below is a word without its sign and its dropped bits.

constexpr int magnitude_bits(const FormatInfo& format) {
    return format.exponent_bits + format.fraction_bits;
}

constexpr std::uint32_t nan_magnitude(const FormatInfo& format) {
    return low_bits(magnitude_bits(format));
}

constexpr std::uint32_t largest_magnitude(const FormatInfo& format) {
    switch (format.specials) {
    case Specials::ieee:
        return (low_bits(format.exponent_bits) << format.fraction_bits) - 1;
    case Specials::nan_only:
        return nan_magnitude(format) - 1;
    default:
        return low_bits(magnitude_bits(format));
    }
}

constexpr std::uint32_t make_word(const FormatInfo& format, bool negative,
                                  std::uint32_t magnitude) {
    const std::uint32_t sign = negative && format.is_signed ? 1U << magnitude_bits(format) : 0;
    return (sign | magnitude) << format.dropped_bits;
}

inline Number unpack(const FormatInfo& format, std::uint32_t word) {
    word >>= format.dropped_bits;
    const std::uint32_t magnitude = word & low_bits(magnitude_bits(format));
    const std::uint32_t fraction = magnitude & low_bits(format.fraction_bits);
    const auto field = static_cast<int>(magnitude >> format.fraction_bits);
    const bool subnormal = field == 0 && format.has_subnormals();

    Number number;
    number.negative = format.is_signed && (word >> magnitude_bits(format) & 1) != 0;
    number.significand = subnormal ? fraction : fraction | 1U << format.fraction_bits;
    number.exponent = subnormal ? format.min_exponent() : field - format.bias;
    number.fraction_bits = format.fraction_bits;
    if (magnitude > largest_magnitude(format)) {
        const bool infinite = format.specials == Specials::ieee && fraction == 0;
        number.category = infinite ? Number::Class::infinite : Number::Class::nan;
    }
    return number;
}

/// Reads the bits, so that the caller's rounding and flush-to-zero modes play no part. An infinity
/// comes out as 2^1024, which overflows every format.
inline Number unpack_double(double value) {
    constexpr int fraction_bits = 52;
    constexpr int bias = 1023;
    constexpr std::uint64_t leading_bit = std::uint64_t{1} << fraction_bits;
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    const auto field = static_cast<int>(bits >> fraction_bits & 0x7ff);
    const std::uint64_t significand = bits % leading_bit + (field != 0 ? leading_bit : 0);
    return {Number::Class::finite, bits >> 63 != 0, significand, std::max(field, 1) - bias,
            fraction_bits};
}

inline std::int64_t unpack_integer(const FormatInfo& format, std::uint32_t word) {
    const std::int64_t value = word & low_bits(format.bits);
    const bool negative = format.is_signed && value >> (format.bits - 1) != 0;
    return negative ? value - (std::int64_t{1} << format.bits) : value;
}

inline Number from_integer(std::int64_t value) {
    return {Number::Class::finite, value < 0, static_cast<std::uint64_t>(std::abs(value))};
}

/// A word's place among the format's values in ascending order. NaN has none.
inline std::optional<std::int64_t> rank_of(const FormatInfo& format, std::uint32_t word) {
    if (format.is_integer()) return unpack_integer(format, word);
    const Number number = unpack(format, word);
    if (number.is_nan()) return std::nullopt;
    const std::int64_t magnitude = word >> format.dropped_bits & low_bits(magnitude_bits(format));
    return number.negative ? -magnitude : magnitude;
}

/// Exact. Infinity times zero is NaN.
inline Number operator*(const Number& a, const Number& b) {
    Number product{std::max(a.category, b.category), a.negative != b.negative,
                   a.significand * b.significand, a.exponent + b.exponent,
                   a.fraction_bits + b.fraction_bits};
    if (!product.is_finite() && (a.is_zero() || b.is_zero())) product.category = Number::Class::nan;
    return product;
}

/// |number| / 2^unit, rounded to an integer.
inline std::uint64_t in_units(const Number& number, int unit, Rounding rounding) {
    if (number.significand == 0) return 0;
    if (unit <= number.unit()) return number.significand << (number.unit() - unit);
    const int shift = std::min(unit - number.unit(), 63);
    const std::uint64_t kept = number.significand >> shift;
    const std::uint64_t lost = number.significand - (kept << shift);
    const std::uint64_t half = std::uint64_t{1} << (shift - 1);
    switch (rounding) {
    case Rounding::nearest_even:
        return kept + (lost + kept % 2 > half ? 1 : 0);
    case Rounding::down:
        return kept + (lost != 0 && number.negative ? 1 : 0);
    case Rounding::up:
        return kept + (lost != 0 && !number.negative ? 1 : 0);
    case Rounding::odd:
        return kept | (lost != 0 ? 1 : 0);
    case Rounding::nearest_away:
        return kept + (lost >= half ? 1 : 0);
    default:
        return kept;
    }
}

/// A finite number, rounded to a multiple of 2^unit.
inline Number cut(const Number& number, int unit, Rounding rounding) {
    return {Number::Class::finite, number.negative, in_units(number, unit, rounding), unit, 0};
}

inline bool has_bits_below(const Number& number, int unit) {
    return in_units(number, unit, Rounding::down) != in_units(number, unit, Rounding::up);
}

/// The same value, with the exponent of its leading bit, but at least `min_exponent`.
inline Number normalised(Number number, int min_exponent = std::numeric_limits<int>::min()) {
    if (!number.is_finite() || number.is_zero()) return number;
    const int unit = number.unit();
    number.exponent = std::max(number.normal_exponent(), min_exponent);
    number.fraction_bits = number.exponent - unit;
    return number;
}

/// The magnitude of a finite number, rounded to `kept_bits` of the format's fraction. After an
/// overflow it exceeds `largest_magnitude`.
inline std::uint64_t round_magnitude(const FormatInfo& format, const Number& number, int kept_bits,
                                     Rounding rounding) {
    if (number.significand == 0) return 0;
    const int exponent = std::max(number.normal_exponent(), format.min_exponent());
    const std::uint64_t significand = in_units(number, exponent - kept_bits, rounding)
                                      << (format.fraction_bits - kept_bits);
    // Adding the leading bit to the exponent field serves subnormals and carries alike.
    const std::uint64_t leading_bit = std::uint64_t{1} << format.fraction_bits;
    const std::uint64_t field = static_cast<std::uint64_t>(exponent + format.bias) * leading_bit;
    return std::max(field + significand, leading_bit) - leading_bit;
}

}  // namespace tcgen05
