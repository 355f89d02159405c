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

inline Number number_of(const Term& term) {
    return {static_cast<Number::Class>(term.value.category), term.value.negative,
            term.value.magnitude, term.exponent, term.exponent - term.value.unit};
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
