// Moves words between a user's view, whatever its layout, and rows of 32-bit words.
#if defined(TCGEN05_KERNELS_WORDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TCGEN05_KERNELS_WORDS_INL_H
#undef TCGEN05_KERNELS_WORDS_INL_H
#else
#define TCGEN05_KERNELS_WORDS_INL_H
#endif

#include <algorithm>
#include <array>
#include <cstring>

#include <tcgen05/view.h>

#include "core/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tcgen05::kernels::HWY_NAMESPACE {

/// A vector of words from consecutive containers.
template <int ContainerBits>
HWY_INLINE Ints widen(const std::uint8_t* bytes) {
    if constexpr (ContainerBits == 32) {
        return hn::BitCast(i32, hn::LoadU(u8, bytes));
    } else if constexpr (ContainerBits == 16) {
        const hn::Rebind<std::uint16_t, decltype(i32)> narrow;
        const hn::Repartition<std::uint8_t, decltype(narrow)> narrow_bytes;
        return hn::PromoteTo(i32, hn::BitCast(narrow, hn::LoadU(narrow_bytes, bytes)));
    } else if constexpr (ContainerBits == 8) {
        return hn::PromoteTo(i32, hn::LoadU(hn::Rebind<std::uint8_t, decltype(i32)>(), bytes));
    } else {
        const hn::ScalableTag<std::uint64_t> u64;
        const hn::Rebind<std::uint32_t, decltype(u64)> half;
        const auto pairs = hn::PromoteTo(
            u64, hn::PromoteTo(half, hn::LoadU(hn::Rebind<std::uint8_t, decltype(u64)>(), bytes)));
        return hn::BitCast(i32, pairs | hn::ShiftLeft<28>(pairs)) & ints(0xf);
    }
}

template <int ContainerBits>
void load_rows(View block, std::uint32_t* out, std::size_t out_stride) {
    block.container_bits = ContainerBits;  // Lets the compiler see through `get`.
    const auto* bytes = static_cast<const std::uint8_t*>(block.data);
    for (std::size_t row = 0; row < block.rows; ++row, out += out_stride) {
        const std::size_t first_bit = block.index(row, 0) * ContainerBits;
        std::size_t column = 0;
        if (block.column_stride == 1 && first_bit % 8 == 0) {
            for (; column + lanes <= block.columns; column += lanes) {
                store(widen<ContainerBits>(bytes + (first_bit + column * ContainerBits) / 8),
                      out + column);
            }
        }
        for (; column < block.columns; ++column) out[column] = block.get(row, column);
    }
}

inline void load_rows(const View& block, std::uint32_t* out, std::size_t out_stride) {
    switch (block.container_bits) {
    case 4:
        return load_rows<4>(block, out, out_stride);
    case 8:
        return load_rows<8>(block, out, out_stride);
    case 16:
        return load_rows<16>(block, out, out_stride);
    default:
        return load_rows<32>(block, out, out_stride);
    }
}

/// Transposes a square of `lanes` words, and stores its first `rows` and `columns`.
HWY_INLINE void store_turned(const std::uint32_t* in, std::size_t in_stride, std::uint32_t* out,
                             std::size_t out_stride, std::size_t rows, std::size_t columns) {
    Vectors<Ints, lanes> square;
    TCGEN05_UNROLL
    for (std::size_t i = 0; i < lanes; ++i) square[i] = load(in + i * in_stride);
    // Each round rotates the bits of a word's index by one.
    TCGEN05_UNROLL
    for (std::size_t round = 1; round < lanes; round *= 2) {
        Vectors<Ints, lanes> next;
        TCGEN05_UNROLL
        for (std::size_t i = 0; i < lanes / 2; ++i) {
            next[i] = hn::ConcatEven(i32, square[2 * i + 1], square[2 * i]);
            next[lanes / 2 + i] = hn::ConcatOdd(i32, square[2 * i + 1], square[2 * i]);
        }
        TCGEN05_UNROLL
        for (std::size_t i = 0; i < lanes; ++i) square[i] = next[i];
    }
    if (rows == lanes && columns == lanes) {
        TCGEN05_UNROLL
        for (std::size_t i = 0; i < lanes; ++i) store(square[i], out + i * out_stride);
        return;
    }
    std::array<std::uint32_t, lanes * lanes> words;
    TCGEN05_UNROLL
    for (std::size_t i = 0; i < lanes; ++i) store(square[i], &words[i * lanes]);
    for (std::size_t i = 0; i < rows; ++i)
        std::copy_n(&words[i * lanes], columns, out + i * out_stride);
}

/// Fills `rows` x `columns` row-major words with the block, and with zeros where it is smaller.
inline void load_words(const View& block, std::uint32_t* out, std::size_t rows,
                       std::size_t columns) {
    if (block.rows < rows || block.columns < columns) std::fill_n(out, rows * columns, 0);
    if (block.column_stride == 1 || block.row_stride != 1 || block.rows < lanes) {
        return load_rows(block, out, columns);
    }
    // A column-major block is read along its columns, and turned in squares.
    constexpr std::size_t band_rows = 64;
    std::array<std::uint32_t, lanes * band_rows> band{};
    for (const Span across : Pieces({0, block.columns}, lanes)) {
        for (const Span down : Pieces({0, block.rows}, band_rows)) {
            load_rows(part(block, down, across).transposed(), band.data(), band_rows);
            for (const Span square : Pieces({0, down.size}, lanes)) {
                store_turned(&band[square.begin], band_rows,
                             out + (down.begin + square.begin) * columns + across.begin, columns,
                             square.size, across.size);
            }
        }
    }
}

/// A row of A over a span of stored k, as `count` words. A sparse row comes out expanded with
/// zeros, for which `scratch` must hold the stored words.
inline void load_full_row(const Problem& problem, std::size_t row, Span stored, std::uint32_t* out,
                          std::size_t count, std::uint32_t* scratch) {
    const View block = part(problem.request.a, {row, 1}, stored);
    if (!problem.is_sparse()) return load_words(block, out, 1, count);
    load_words(block, scratch, 1, stored.size);
    std::fill_n(out, count, 0);
    for_each_selected(problem, row, stored,
                      [=](std::size_t from, std::size_t to) { out[to] = scratch[from]; });
}

/// A tile's rows of A over a span of stored k, side by side: `count` x `tile_rows` words. A sparse
/// A comes out expanded, for which `scratch` must hold `count` x (`tile_rows` + 1).
inline void load_a_transposed(const Problem& problem, Span rows, Span stored, std::uint32_t* out,
                              std::size_t count, std::uint32_t* scratch) {
    View block = part(problem.request.a, rows, stored);
    if (problem.is_sparse()) {
        for (std::size_t row = 0; row < rows.size; ++row) {
            load_full_row(problem, rows.begin + row, stored, scratch + row * count, count,
                          scratch + tile_rows * count);
        }
        block = {scratch, rows.size * count * sizeof *scratch, 32, rows.size, count, count};
    }
    load_words(block.transposed(), out, count, tile_rows);
}

/// Writes the block from rows of `panel_width` words.
inline void store_words(const std::uint32_t* words, const MutableView& destination) {
    const MutableView block = destination;  // A copy, which the stores cannot change.
    auto* bytes = static_cast<std::uint8_t*>(block.data);
    for (std::size_t row = 0; row < block.rows; ++row, words += panel_width) {
        const std::size_t first = block.index(row, 0);
        std::size_t column = 0;
        for (; block.column_stride == 1 && column + lanes <= block.columns; column += lanes) {
            const Ints vector = load(words + column);
            if (block.container_bits == 32) {
                hn::StoreU(hn::BitCast(u8, vector), u8, bytes + 4 * (first + column));
            } else {
                const hn::Rebind<std::uint16_t, decltype(i32)> narrow;
                const hn::Repartition<std::uint8_t, decltype(narrow)> narrow_bytes;
                hn::StoreU(hn::BitCast(narrow_bytes, hn::DemoteTo(narrow, vector)), narrow_bytes,
                           bytes + 2 * (first + column));
            }
        }
        for (; column < block.columns; ++column) block.set(row, column, words[column]);
    }
}

}  // namespace tcgen05::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
