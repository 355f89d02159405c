// `quantise`, for callers that have a grid already. The elements are laid out as
// `in_memory_order(grid)`, so a K x N matrix stays one; `to_row_major` undoes that.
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

/// `per_tensor`'s rule, for each block.
Quantised quantise_f32_blocks(Recipe recipe, Format element_type, const Grid& lines, bool is_b,
                              std::size_t block_k, const Workers& workers);

/// Throws unless `quantise` can produce the format.
void require_block_format(const BlockFormat& format);

/// Only floats can be quantised.
void require_floats(const Grid& grid);

/// Throws unless the operation uses a tensor scale (`has_use`), and it is positive and finite.
void require_tensor_scale(const Grid& grid, bool has_use, float tensor_scale);

}  // namespace tcgen05
