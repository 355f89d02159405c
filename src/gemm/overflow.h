// Sums that an f16 or s32 accumulator could not hold.
#pragma once

#include <cstddef>

#include <tcgen05/gemm.h>

namespace tcgen05 {

/// For a request that has run: the words of D that finite operands made infinite or NaN in f16, or
/// whose exact sum is outside s32. It is 0 for other accumulators.
std::size_t count_overflows(const Request& request);

/// `gemm` for Python's `mma`, where an overflow is just the tensor core's result.
GemmResult gemm_ignoring_overflow(const GemmRequest& request, const GemmOptions& options);

}  // namespace tcgen05
