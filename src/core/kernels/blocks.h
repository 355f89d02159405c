// How the kernels cut a problem up, apart from anything that depends on the instruction set.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/arithmetic/problem.h"
#include "core/arithmetic/sparsity.h"
#include "core/kernels/buffer.h"
#include "core/support/integers.h"

// For loops over an array of vectors, which stays in registers only if they are unrolled early.
#define TCGEN05_UNROLL _Pragma("GCC unroll 16")

namespace tcgen05::kernels {

/// Rows of D that are worked on together. A `RowSet` has one bit for each.
inline constexpr std::size_t tile_rows = 32;
using RowSet = std::uint32_t;

inline std::size_t first_row(RowSet rows) { return static_cast<std::size_t>(__builtin_ctz(rows)); }

/// A tile's columns are one panel: four strips, each as wide as a vector of floats.
inline constexpr std::size_t panel_strips = 4;
using StripSet = std::uint32_t;

/// Consecutive rows, columns or k. `index` counts the pieces of the span that it was cut from.
struct Span {
    std::size_t begin = 0;
    std::size_t size = 0;
    std::size_t index = 0;
};

/// For `for (Span piece : Pieces(whole, length))`. The last piece may be short.
class Pieces {
public:
    Pieces(Span whole, std::size_t length) : rest_{whole.begin, whole.size}, length_(length) {}

    Pieces begin() const { return *this; }
    static std::nullptr_t end() { return nullptr; }
    bool operator!=(std::nullptr_t) const { return rest_.size != 0; }
    Span operator*() const { return {rest_.begin, std::min(rest_.size, length_), rest_.index}; }
    void operator++() {
        rest_ = {rest_.begin + length_, rest_.size - std::min(rest_.size, length_),
                 rest_.index + 1};
    }

private:
    Span rest_;
    std::size_t length_;
};

/// The largest part of B that is packed at one time. Its depth counts stored elements.
struct BlockSize {
    std::size_t depth;
    std::size_t columns;
};

/// The rows of B that go with a span of A's stored elements.
inline Span logical(const Problem& problem, Span stored) {
    const std::size_t factor = problem.is_sparse() ? 2 : 1;
    return {stored.begin * factor, stored.size * factor, stored.index};
}

inline std::size_t logical_instruction_depth(const Problem& problem) {
    return logical(problem, {0, problem.instruction_depth}).size;
}

inline View part(const View& view, Span rows, Span columns) {
    return view.block(rows.begin, columns.begin, rows.size, columns.size);
}

/// One fused sum of an instruction whose products are in the order of `arrange_split`.
struct Step {
    std::size_t first;
    std::size_t count;
    std::size_t lowest_k;  ///< An instruction that is no longer than this has no such step.
};

/// What a fast kernel is asked to do.
struct TileStep {
    Step step;
    RowSet rows;
    StripSet skipped;  ///< To be left alone.
    std::uint32_t* tile;
    bool plain;  ///< No sum in the tile is tiny, infinite or NaN.
};

inline std::vector<Step> steps_of_an_instruction(const Problem& problem) {
    const std::size_t depth = problem.instruction_depth;
    if (problem.path.schedule == Schedule::split_then_add) {
        return {{0, depth / 2, 0}, {depth / 2, depth / 2, 2}};
    }
    std::vector<Step> steps;
    for (const Span step : Pieces({0, depth}, static_cast<std::size_t>(problem.path.step_length))) {
        steps.push_back({step.begin, step.size, step.begin});
    }
    return steps;
}

/// Reorders one instruction's items so that each half of `Schedule::split_then_add` is consecutive.
inline void arrange_split(std::uint32_t* items, std::size_t depth) {
    std::array<std::uint32_t, max_instruction_depth> original;
    std::copy_n(items, depth, original.begin());
    for (std::size_t k = 0; k < depth; ++k) {
        items[split_half(k) * depth / 2 + k / 4 * 2 + k % 2] = original[k];
    }
}

/// Calls `visit(stored, logical)` for a span of a sparse row, both counted from the span's start.
/// The span starts a chunk.
template <std::size_t ChunkK, typename Visit>
void for_each_selected(const View& metadata, std::size_t row, Span stored, Visit visit) {
    constexpr std::size_t slots = ChunkK / 2;
    const std::size_t first = stored.begin / slots;
    std::uint32_t nibbles = 0;
    for (std::size_t chunk = 0; chunk < stored.size / slots; ++chunk, nibbles >>= 4) {
        const std::size_t in_word = (first + chunk) % nibbles_per_word;
        if (chunk == 0 || in_word == 0) {
            nibbles = metadata.get(row, (first + chunk) / nibbles_per_word) >> (4 * in_word);
        }
        for (std::size_t slot = 0; slot < slots; ++slot) {
            visit(chunk * slots + slot,
                  chunk * ChunkK + position_in_chunk(ChunkK, nibbles & 0xf, slot));
        }
    }
}

template <typename Visit>
void for_each_selected(const Problem& problem, std::size_t row, Span stored, Visit visit) {
    const View& metadata = problem.request.metadata;
    switch (problem.logical_chunk) {
    case 2:
        return for_each_selected<2>(metadata, row, stored, visit);
    case 4:
        return for_each_selected<4>(metadata, row, stored, visit);
    default:
        return for_each_selected<8>(metadata, row, stored, visit);
    }
}

/// For each of an instruction's `words` of A, finds the row of B that it multiplies, counted from
/// the instruction's first. Then puts both in the order of the steps.
inline void pair_with_b(const Problem& problem, std::size_t row, Span instruction,
                        std::uint32_t* words, std::uint32_t* b_rows) {
    const std::size_t depth = problem.instruction_depth;
    // The padding of a short instruction pairs with B's padding, never with a NaN.
    const std::size_t padding = logical_instruction_depth(problem) - 1;
    std::fill(b_rows + instruction.size, b_rows + depth, static_cast<std::uint32_t>(padding));
    const auto pair = [b_rows](std::size_t stored, std::size_t k) {
        b_rows[stored] = static_cast<std::uint32_t>(k);
    };
    if (problem.is_sparse()) {
        for_each_selected(problem, row, instruction, pair);
    } else {
        for (std::size_t k = 0; k < instruction.size; ++k) pair(k, k);
    }
    if (problem.path.schedule == Schedule::split_then_add) {
        arrange_split(words, depth);
        arrange_split(b_rows, depth);
    }
}

}  // namespace tcgen05::kernels
