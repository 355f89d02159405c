// The part of a comparison policy that needs only the two words.
#pragma once

#include <cstdint>
#include <optional>

#include <tcgen05/comparison.h>

#include "core/arithmetic/number.h"

namespace tcgen05 {

/// How two words differ. Integers, and words with bits above their format, are never alike.
struct WordDifference {
    WordDifference(const FormatInfo& format, std::uint32_t expected, std::uint32_t actual) {
        if (format.is_integer() || (expected | actual) > low_bits(format.bits)) return;
        const Number left = unpack(format, expected);
        const Number right = unpack(format, actual);
        both_nan = left.is_nan() && right.is_nan();
        both_zero = left.is_zero() && right.is_zero();
        if (left.is_finite() && right.is_finite() && left.negative == right.negative) {
            ulps = (std::max(expected, actual) >> format.dropped_bits) -
                   (std::min(expected, actual) >> format.dropped_bits);
        }
    }

    bool both_nan = false;
    bool both_zero = false;
    std::optional<std::uint32_t> ulps;  ///< Between finite words of one sign.
};

/// Whether the policy accepts two different words without a waiver. If so, it counts them.
inline bool tolerate(const ComparisonPolicy& policy, const WordDifference& difference,
                     LetThrough& counts) {
    if (policy.any_nan && difference.both_nan) {
        ++counts.any_nan;
    } else if (policy.either_zero && difference.both_zero) {
        ++counts.either_zero;
    } else if (policy.ulps > 0 && difference.ulps && *difference.ulps <= policy.ulps) {
        ++counts.ulps;
    } else {
        return false;
    }
    return true;
}

}  // namespace tcgen05
