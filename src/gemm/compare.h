// `compare` under a policy, which has no waivers here because there are no operands.
#pragma once

#include <tcgen05/comparison.h>
#include <tcgen05/gemm.h>

#include "gemm/grid.h"

namespace tcgen05 {

/// The array's words. Floats must have just this format.
Words exact_words(const Grid& grid, Format format);

/// Words that the policy accepts are added to `let_through`, and count as equal in the result.
Comparison compare(Format format, const Array& expected, const Array& actual,
                   const ComparisonPolicy& policy, LetThrough& let_through);

}  // namespace tcgen05
