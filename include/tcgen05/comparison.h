// Which differences from the model's words a check lets through. See docs/verification.md.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tcgen05 {

/// The default is bit for bit. Nothing lets through unknown bits, or bits above D's format.
struct ComparisonPolicy {
    bool any_nan = false;      ///< Any NaN equals any NaN.
    bool either_zero = false;  ///< +0 equals -0.
    /// Finite floating-point words of one sign may be so many words apart. Integers stay exact.
    std::uint32_t ulps = 0;
    /// Names of causes, such as `subnormal_c`. A word that has one may hold any value.
    std::vector<std::string> waive{};
};

/// The words that differed and were let through, each under the first of these that applied.
struct LetThrough {
    std::uint64_t any_nan = 0;
    std::uint64_t either_zero = 0;
    std::uint64_t ulps = 0;
    std::uint64_t waived = 0;

    std::uint64_t total() const { return any_nan + either_zero + ulps + waived; }
};

}  // namespace tcgen05
