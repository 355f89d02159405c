#include "gemm/f32_scales.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "core/support/text.h"
#include "gemm/epilogue.h"

namespace tcgen05 {
namespace {

float float_of_word(std::uint32_t word) {
    float value = 0;
    std::memcpy(&value, &word, sizeof value);
    return value;
}

std::vector<float> scales_of_block(const View& scales, std::size_t block, std::size_t first_line,
                                   std::size_t lines) {
    std::vector<float> values(lines);
    for (std::size_t i = 0; i < lines; ++i) {
        values[i] = float_of_word(scales.get(first_line + i, block));
    }
    return values;
}

bool is_block_of_zeros(const ScaledWords& words, std::size_t line, std::size_t block) {
    const View& elements = words.elements.view;
    const std::size_t end = std::min((block + 1) * words.block, elements.columns);
    for (std::size_t at = block * words.block; at < end; ++at) {
        if (decode(words.type, elements.get(line, at) & low_bits(info(words.type).bits)) != 0) {
            return false;
        }
    }
    return true;
}

/// A's scale comes first, and may overflow a sum that B's would bring back into range.
void require_no_early_overflow(const float* sums, float a, const std::vector<float>& b) {
    for (std::size_t i = 0; i < b.size(); ++i) {
        if (!std::isinf(sums[i] * a)) continue;
        const double value = double{sums[i]} * double{a} * double{b[i]};
        if (std::abs(value) <= std::numeric_limits<float>::max()) {
            fail(ErrorCode::value, "a sum times A's scale, ", a,
                 ", overflows f32 before B's scale makes it ", value, ". Rescale the operands");
        }
    }
}

}  // namespace

Words scales_by_line(const View& scales, std::size_t lines, std::size_t block_rows) {
    Matrix copy(Format::f32, lines, scales.columns);
    const MutableView words = copy;
    for (std::size_t line = 0; line < lines; ++line) {
        const std::size_t row = line / block_rows;
        for (std::size_t block = 0; block < scales.columns; ++block) {
            words.set(line, block, scales.get(row, block));
        }
    }
    return Words(std::move(copy));
}

Grid shaped_f32_scales(Recipe recipe, const Grid& scales, bool is_b, std::size_t lines,
                       std::size_t k) {
    if (!scales.holds_floats()) {
        fail(ErrorCode::value, scales.name, " holds integers, but the scales of ", name(recipe),
             " must be floats");
    }
    const char letter = is_b ? 'N' : 'M';
    if (recipe == Recipe::per_row) {
        if (scales.rows() == lines && scales.columns() == 1) return scales;
        if (scales.rows() == 1 && scales.columns() == lines) return scales.transposed();
        fail(ErrorCode::shape, scales.describe(), ", but under per_row must be ", lines, " x 1 (",
             letter, " x 1)");
    }
    const std::size_t bands = ceil_div(lines, recipe_block);
    const std::size_t blocks = ceil_div(k, recipe_block);
    const auto fits = [&](const Grid& grid) {
        return (grid.rows() == lines || grid.rows() == bands) && grid.columns() == blocks;
    };
    if (fits(scales)) return scales;
    fail(ErrorCode::shape, scales.describe(), ", but under per_block must be ", lines, " x ",
         blocks, " (", letter, " x blocks of 128) or ", bands, " x ", blocks,
         " (a row for each 128 of ", letter, ')',
         fits(scales.transposed()) ? ". Is it transposed?" : "");
}

void attach_f32_scales(const Grid& scales, ScaledWords& words) {
    const std::size_t lines = words.elements.view.rows;
    const std::size_t block_rows = scales.rows() == lines ? 1 : recipe_block;
    const Words rounded = to_words(scales, Format::f32, Workers{});
    for (std::size_t row = 0; row < scales.rows(); ++row) {
        for (std::size_t block = 0; block < scales.columns(); ++block) {
            const float scale = float_of_word(rounded.view.get(row, block));
            if (scale > 0 && std::isfinite(scale)) continue;
            // A quantiser that does not clamp amax gives a block of zeros the scale 0.
            bool is_harmless = scale == 0;
            const std::size_t end = std::min((row + 1) * block_rows, lines);
            for (std::size_t line = row * block_rows; is_harmless && line < end; ++line) {
                is_harmless = is_block_of_zeros(words, line, block);
            }
            if (is_harmless) continue;
            fail_at(scales, row, block,
                    Error(ErrorCode::value,
                          concat("the scale is ", scale, " in f32, but must be positive and finite",
                                 scale == 0 ? " unless its elements are all zero" : "")));
        }
    }
    words.scale_type = Format::f32;
    words.scales = block_rows == 1 ? rounded : scales_by_line(rounded.view, lines, block_rows);
}

void F32Scales::require_products_in_range() const {
    const auto largest = [](const View& scales, std::size_t block) {
        float most = 0;
        for (const float scale : scales_of_block(scales, block, 0, scales.rows)) {
            most = std::max(most, scale);
        }
        return double{most};
    };
    double product = 0;
    for (std::size_t block = 0; block < a_.columns; ++block) {
        product = std::max(product, largest(a_, block) * largest(b_, block));
    }
    if (product == 0 || std::isnormal(static_cast<float>(product))) return;
    fail(ErrorCode::value, "the largest product of a scale of A and one of B is ", product,
         ", which is outside the normal range of f32. Rescale the operands");
}

void F32Scales::scale_sums(const Tile& tile, std::vector<float>& sums) const {
    const DefaultFloatMode mode;
    const std::vector<float> b = scales_of_block(b_, 0, tile.column, tile.width);
    float* sum = sums.data();
    for (const float a : scales_of_block(a_, 0, tile.row, tile.height)) {
        if (a > 1) require_no_early_overflow(sum, a, b);
        for (std::size_t i = 0; i < b.size(); ++i) sum[i] = sum[i] * a * b[i];
        sum += b.size();
    }
}

std::vector<float> F32Scales::scaled_pieces(Format accumulator, const Tile& tile, std::size_t k,
                                            const MultiplyPiece& multiply) const {
    Matrix piece(accumulator, tile.height, tile.width);
    std::vector<float> sums(tile.height * tile.width);
    std::vector<float> values(sums.size());
    std::vector<float> scales(tile.width);
    for (std::size_t block = 0; block < a_.columns; ++block) {
        const std::size_t first = block * recipe_block;
        multiply(first, std::min(recipe_block, k - first), View(), piece);
        const DefaultFloatMode mode;
        const std::vector<float> a = scales_of_block(a_, block, tile.row, tile.height);
        const std::vector<float> b = scales_of_block(b_, block, tile.column, tile.width);
        std::fill(values.begin(), values.end(), -0.0F);
        add_piece(piece, accumulator, values);
        for (std::size_t row = 0; row < tile.height; ++row) {
            for (std::size_t i = 0; i < b.size(); ++i) scales[i] = a[row] * b[i];
            add_products(scales.data(), &values[row * b.size()], &sums[row * b.size()], b.size());
        }
    }
    return sums;
}

}  // namespace tcgen05
