// An explanation's exact values, to and from the core's numbers.
#pragma once

#include <vector>

#include <tcgen05/explain.h>

#include "core/arithmetic/sums.h"

namespace tcgen05 {

inline ExactValue exact_value(const Number& number) {
    return {static_cast<ExactValue::Category>(number.category), number.negative, number.significand,
            number.unit()};
}

/// The exponents of the highest and the lowest set bit of a value that is not zero.
inline int top_of(const ExactValue& value) { return value.unit + top_bit(value.magnitude); }
inline int lowest_set_bit(const ExactValue& value) {
    return value.unit + top_bit(value.magnitude & (0 - value.magnitude));
}

inline Number number_of(const ExactValue& value) {
    return {static_cast<Number::Class>(value.category), value.negative, value.magnitude,
            value.unit};
}

inline bool is_finite(const ExactValue& value) {
    return value.category == ExactValue::Category::finite;
}

inline bool is_subnormal(const Number& word) {
    return word.is_finite() && !word.is_zero() && word.normal_exponent() < word.exponent;
}

/// The steps from one word up to another. None for a NaN, or for floats of opposite signs.
inline std::optional<std::int64_t> ulps_between(const FormatInfo& format, std::uint32_t from,
                                                std::uint32_t to) {
    const std::optional<std::int64_t> start = rank_of(format, from);
    const std::optional<std::int64_t> end = rank_of(format, to);
    if (!start || !end || (!format.is_integer() && *start * *end < 0)) return std::nullopt;
    return *end - *start;
}

/// As the core's, but special values may be among the numbers.
inline Number exact_sum(const std::vector<Number>& numbers) {
    std::vector<Addend> terms;
    terms.reserve(numbers.size());
    for (const Number& number : numbers) terms.push_back({number});
    const Addends all{terms.data(), terms.data() + terms.size()};
    const std::optional<Number> special = special_sum(all);
    return special ? *special : exact_sum(all);
}

}  // namespace tcgen05
