// The loop of every quantiser: find each block's amax, choose its scale, divide and round. It
// follows the order of the caller's memory, whichever way the blocks lie.
#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "gemm/grid.h"

namespace tcgen05 {

/// The largest magnitude in each column of a tile. NaN and infinity count as `not_finite`.
template <typename Real>
class ColumnPeaks {
public:
    ColumnPeaks(const RunReader& reader, Real not_finite)
        : reader_(reader), not_finite_(not_finite) {}

    void find(const Tile& tile) {
        values_.resize(tile.width);
        peaks_.assign(tile.width, 0);
        const auto vectors = [&]([[maybe_unused]] std::size_t at) -> std::size_t {
            if constexpr (std::is_same_v<Real, float>) {
                if (loops_ != nullptr)
                    return loops_->raise_peaks(&values_[at], tile.width - at, &peaks_[at]);
            }
            return 0;
        };
        for (std::size_t row = tile.row; row < tile.row + tile.height; ++row) {
            reader_.read(row, tile.column, tile.width, values_.data());
            in_vectors(tile.width, vectors, [&](std::size_t at) {
                const Real value = values_[at];
                peaks_[at] =
                    std::max(peaks_[at], std::isfinite(value) ? std::abs(value) : not_finite_);
            });
        }
    }

    /// The largest of each `width` columns.
    void merge(std::size_t width, std::vector<Real>& largest) const {
        if (width == 1) {
            largest = peaks_;
            return;
        }
        largest.resize(ceil_div(peaks_.size(), width));
        std::size_t group = 0;
        if constexpr (std::is_same_v<Real, float>) {
            if (loops_ != nullptr) {
                group = loops_->merge_peaks(peaks_.data(), width, peaks_.size() / width,
                                            largest.data());
            }
        }
        for (; group < largest.size(); ++group) {
            const Real* first = &peaks_[group * width];
            largest[group] =
                *std::max_element(first, first + std::min(width, peaks_.size() - group * width));
        }
    }

    /// Those of the tile's last row.
    std::vector<Real>& values() { return values_; }

private:
    const RunReader& reader_;
    Real not_finite_;
    const simd::Loops* loops_ = simd::loops();
    std::vector<Real> values_, peaks_;
};

/// Fills `scales`, which has one for each `block_rows` x `block_k` of the grid, and returns the
/// elements, laid out as `in_memory_order(grid)`. A rule has:
/// - `Real`, the type of its arithmetic, and `not_finite`, as `ColumnPeaks` takes it;
/// - `choose(blocks, words)`, which turns each block's amax into its divisor and its scale's word;
/// - `word(value, divisor)`, which for a finite quotient is that, rounded with saturation.
template <typename Rule>
Matrix quantise_blocks(const Rule& rule, Format type, const Grid& grid, std::size_t block_rows,
                       std::size_t block_k, const MutableView& scales, const Workers& workers) {
    using Real = typename Rule::Real;
    const bool flip = grid.is_column_major();
    const Grid lines = in_memory_order(grid);
    Matrix elements(type, lines.rows(), lines.columns());
    if (lines.items.empty()) return elements;
    const std::size_t height = std::min(flip ? block_k : block_rows, lines.rows());
    const std::size_t width = std::min(flip ? block_rows : block_k, lines.columns());
    const MutableView scale_words = flip ? scales.transposed() : scales;
    const RunReader reader(lines.items, lines.format);
    const RunWriter writer(elements, type, Overflow::saturate);
    workers.run_tiles(lines.rows(), lines.columns(), height, width, [&](const Tile& task) {
        ColumnPeaks<Real> peaks(reader, Rule::not_finite);
        std::vector<Real>& values = peaks.values();
        std::vector<Real> blocks;
        std::vector<Real> spread;
        std::vector<std::uint32_t> words;
        for_each_part(task, height, round_up(run_length, width), [&](const Tile& part) {
            peaks.find(part);
            peaks.merge(width, blocks);
            words.resize(blocks.size());
            rule.choose(blocks, words);
            const MutableView out =
                scale_words.block(part.row / height, part.column / width, 1, words.size());
            for (std::size_t i = 0; i < words.size(); ++i) out.set(0, i, words[i]);
            if (width > 1) {
                spread.resize(blocks.size() * width);
                for (std::size_t i = 0; i < blocks.size(); ++i)
                    std::fill_n(&spread[i * width], width, blocks[i]);
            }
            const Real* divisors = width > 1 ? spread.data() : blocks.data();
            for (std::size_t row = part.row; row < part.row + part.height; ++row) {
                if (part.height > 1) reader.read(row, part.column, part.width, values.data());
                writer.write(row, part.column, part.width, values.data(), divisors,
                             [&](std::size_t at) { return rule.word(values[at], divisors[at]); });
            }
        });
    });
    return elements;
}

}  // namespace tcgen05
