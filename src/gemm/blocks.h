// `quantise`, for callers that have a grid already.
#pragma once

#include <tcgen05/quantise.h>

#include "gemm/grid.h"

namespace tcgen05 {

Quantised quantise(const BlockFormat& format, const Grid& grid, std::optional<float> tensor_scale,
                   const Workers& workers);

/// The tensor scale that `quantise` works out for ue4m3 block scales.
float default_tensor_scale(Format element_type, const Grid& grid, const Workers& workers);

/// Divides by one scale in f32, and saturates. The result has no block scales.
Quantised quantise_per_tensor(Format element_type, const Grid& grid,
                              std::optional<float> tensor_scale, const Workers& workers);

/// Throws unless `quantise` can produce the format.
void require_block_format(const BlockFormat& format);

/// Only floats can be quantised.
void require_floats(const Grid& grid);

/// Throws unless the operation uses a tensor scale (`has_use`), and it is positive and finite.
void require_tensor_scale(const Grid& grid, bool has_use, float tensor_scale);

}  // namespace tcgen05
