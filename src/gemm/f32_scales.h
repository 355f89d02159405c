// The scales of `per_row` and `per_block`, which a kernel applies after the tensor core.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include <tcgen05/quantise.h>

#include "gemm/losses.h"
#include "gemm/restarts.h"

namespace tcgen05 {

inline bool has_f32_scales(std::optional<Recipe> recipe) {
    return recipe == Recipe::per_row || recipe == Recipe::per_block;
}

/// The elements along K that share a scale.
inline std::size_t f32_block_k(Recipe recipe, std::size_t k) {
    return recipe == Recipe::per_block ? recipe_block : std::max<std::size_t>(k, 1);
}

/// The scales of a line with `depth` elements. A row has its scale even if it is empty.
inline std::size_t f32_blocks(Recipe recipe, std::size_t depth, std::size_t block_k) {
    return recipe == Recipe::per_block ? ceil_div(depth, block_k) : 1;
}

/// A row of scales for each of `lines`, from a row for each `block_rows` of them.
Words scales_by_line(const View& scales, std::size_t lines, std::size_t block_rows);

/// Throws unless a caller's scales are floats in one of the recipe's shapes. Returns them with a
/// row for each line, or for each `recipe_block` of them.
Grid shaped_f32_scales(Recipe recipe, const Grid& scales, bool is_b, std::size_t lines,
                       std::size_t k);

/// Gives `words`, which has its elements and its block, the scales from `shaped_f32_scales`. Each
/// must be positive and finite, or zero in a block of zeros.
void attach_f32_scales(const Grid& scales, ScaledWords& words);

/// Applies the scales of A and B, which have a row for each line. Any number of threads may call
/// at once, in any floating-point mode.
class F32Scales {
public:
    F32Scales(const View& a, const View& b) : a_(a), b_(b) {}

    /// Throws if f32 cannot hold the largest product of two scales that meet in `scaled_pieces`.
    void require_products_in_range() const;
    /// `per_row`: each of a tile's sums times A's scale, and that times B's.
    void scale_sums(const Tile& tile, std::vector<float>& sums) const;
    /// `per_block`: from +0, sum = fma(A's scale x B's scale, piece, sum), first piece to last.
    std::vector<float> scaled_pieces(Format accumulator, const Tile& tile, std::size_t k,
                                     const MultiplyPiece& multiply) const;

private:
    View a_, b_;
};

}  // namespace tcgen05
