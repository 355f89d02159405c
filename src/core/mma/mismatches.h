// Comparing results without a policy: bit for bit, so the two zeros differ, and so do two NaNs.
#pragma once

#include <tcgen05/test_vector.h>

#include "core/support/integers.h"

namespace tcgen05 {

/// Calls `visit(mismatch)` in row-major order. The views have the same shape. By default whole
/// containers are compared, so a stray bit above a narrow word is a mismatch.
template <typename Visit>
void for_each_mismatch(const View& expected, const View& actual, Visit visit, int bits = 32) {
    const std::uint32_t mask = low_bits(bits);
    for (std::size_t row = 0; row < expected.rows; ++row) {
        for (std::size_t column = 0; column < expected.columns; ++column) {
            const Mismatch word{row, column, expected.get(row, column), actual.get(row, column)};
            if (((word.expected ^ word.actual) & mask) != 0) visit(word);
        }
    }
}

/// Inverts each word of `d` that already holds its expected value, so that a design which fails to
/// write it cannot pass.
inline void invert_matching_words(const View& expected, const MutableView& d, Format format) {
    const std::uint32_t mask = low_bits(info(format).bits);
    for (std::size_t row = 0; row < d.rows; ++row) {
        for (std::size_t column = 0; column < d.columns; ++column) {
            const std::uint32_t word = expected.get(row, column);
            if (d.get(row, column) == word) d.set(row, column, word ^ mask);
        }
    }
}

}  // namespace tcgen05
