// The kernel for integers: four bytes at a time with VNNI, or else two, widened to 16 bits. A
// sparse A is expanded with zeros.
#if defined(TCGEN05_KERNELS_INTEGER_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TCGEN05_KERNELS_INTEGER_TILES_INL_H
#undef TCGEN05_KERNELS_INTEGER_TILES_INL_H
#else
#define TCGEN05_KERNELS_INTEGER_TILES_INL_H
#endif

#include <limits>

#include "core/kernels/kernels.h"
#include "core/kernels/patch-inl.h"
#include "core/kernels/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tcgen05::kernels::HWY_NAMESPACE {

template <Dot Kind>
class IntegerTiles {
public:
    /// The elements in a packed word.
    static constexpr std::size_t per_word = Kind == Dot::fused_bytes ? 4 : 2;
    static BlockSize block_size(const Problem& /*problem*/) { return {256 * per_word, 1024}; }

    IntegerTiles(const Problem& problem, BlockSize block)
        : problem_(problem),
          a_offset_(per_word == 4 && problem.a_format.is_signed ? 128 : 0),
          b_offset_(per_word == 4 && !problem.b_format.is_signed ? -128 : 0),
          line_words_(ceil_div(logical(problem, {0, block.depth}).size, per_word)),
          words_(2 * slab_depth * std::max(panel_width, tile_rows)),
          scratch_(2 * slab_depth * (tile_rows + 1)),
          a_(line_words_ * tile_rows),
          b_(line_words_ * block.columns, Owner::all_threads),
          slabs_(ceil_div(line_words_ * per_word, slab_depth), Owner::all_threads) {}

    void pack_a(Span rows, Span depth) {
        std::uint32_t* out = a_.at();
        for (const Span slab : Pieces(depth, slab_depth)) {
            const std::size_t count = ceil_div(logical(problem_, slab).size, per_word);
            load_a_transposed(problem_, rows, slab, words_.at(), count * per_word, scratch_.at());
            pack(problem_.a_format, a_offset_, count, tile_rows, out);
            out += count * tile_rows;
        }
    }

    void forget_b() {
        for (Once<bool>& slab : slabs_) slab.forget();
    }

    /// Packs the slabs that no other thread has taken, and waits for the rest.
    void pack_b(Span depth, Span columns) {
        for (const Span slab : Pieces(logical(problem_, depth), slab_depth)) {
            if (!slabs_[slab.index].claim()) continue;
            const std::size_t count = ceil_div(slab.size, per_word);
            for (const Span panel : Pieces(columns, panel_width)) {
                load_words(part(problem_.request.b, slab, panel), words_.at(), count * per_word,
                           panel_width);
                const std::size_t first =
                    panel.index * line_words_ + slab.index * slab_depth / per_word;
                pack(problem_.b_format, b_offset_, count, panel_width, b_.at(first * panel_width));
            }
            slabs_[slab.index].set(true);
        }
        for (const Span slab : Pieces(logical(problem_, depth), slab_depth))
            slabs_[slab.index].get();
    }

    /// The tile holds C's words before, and D's after.
    void multiply(Span rows, Span depth, Span panel, std::uint32_t* tile) {
        const std::size_t padded_rows = round_up(rows.size, patch_rows);
        std::fill(tile + rows.size * panel_width, tile + padded_rows * panel_width, 0);
        const Span words{0, ceil_div(logical(problem_, depth).size, per_word)};
        if (problem_.request.operation.saturate && can_overflow(tile, rows, words)) {
            for (const Span instruction :
                 Pieces(words, logical_instruction_depth(problem_) / per_word)) {
                add_products<true>(padded_rows, instruction, panel, tile);
            }
        } else {
            for (const Span piece : Pieces(words, words_at_once)) {
                add_products<false>(padded_rows, piece, panel, tile);
            }
        }
        counts_.fast_steps += rows.size * ceil_div(depth.size, problem_.instruction_depth);
    }

    Counts counts() const { return counts_; }

private:
    static constexpr std::size_t slab_depth = 64;
    /// Narrow vectors load more for each product, so their operands must stay in the first cache.
    static constexpr std::size_t words_at_once = lanes >= 16 ? 256 : 64;

    /// Packs `count` words for each of `width` lines from `words_`, with `offset` added to each
    /// value.
    void pack(const FormatInfo& format, int offset, std::size_t count, std::size_t width,
              std::uint32_t* out) const {
        constexpr int bits = 32 / per_word;
        const std::int32_t sign = format.is_signed ? 1 << (format.bits - 1) : 0;
        const Ints mask = splat(low_bits(format.bits));
        const std::uint32_t* in = words_.at();
        for (std::size_t word = 0; word < count; ++word, in += per_word * width, out += width) {
            for (std::size_t line = 0; line < width; line += lanes) {
                Ints packed = ints(0);
                TCGEN05_UNROLL
                for (std::size_t i = 1; i <= per_word; ++i) {
                    const Ints element = load(in + (per_word - i) * width + line) & mask;
                    const Ints value = (element ^ ints(sign)) + ints(offset - sign);
                    packed = hn::ShiftLeft<bits>(packed) | (value & splat(low_bits(bits)));
                }
                store(packed, out + line);
            }
        }
    }

    static bool can_overflow(const std::uint32_t* tile, Span rows, Span words) {
        const auto reach = static_cast<std::int32_t>(words.size * per_word * 255 * 255);
        Ints largest = ints(0);
        for (std::size_t i = 0; i < rows.size * panel_width; i += lanes) {
            const Ints c = load(tile + i);
            largest = hn::Max(largest, c ^ hn::BroadcastSignBit(c));
        }
        return any(largest > ints(std::numeric_limits<std::int32_t>::max() - reach));
    }

    static HWY_INLINE Ints saturating_add(Ints a, Ints b) {
        const Ints sum = a + b;
        const Ints limit = hn::BroadcastSignBit(a) ^ ints(std::numeric_limits<std::int32_t>::max());
        return hn::IfThenElse(((sum ^ a) & (sum ^ b)) < ints(0), limit, sum);
    }

    /// What the offsets add to a dot product is a part for its row and a part for its column.
    struct Excess {
        std::array<std::uint32_t, tile_rows> rows{};
        std::array<std::uint32_t, panel_width> columns{};
    };

    /// They are the row's dot product with a column of zeros, and the column's with a row of zeros.
    /// Both of those hold the product of the offsets, which counts once.
    HWY_INLINE Excess excess_of(const std::uint32_t* a, const std::uint32_t* b,
                                std::size_t count) const {
        Excess excess;
        if (a_offset_ == 0 && b_offset_ == 0) return excess;
        const Ints zero_row = splat(a_offset_ != 0 ? 0x80808080 : 0);
        const Ints zero_column = splat(b_offset_ != 0 ? 0x80808080 : 0);
        constexpr std::size_t row_strips = tile_rows / lanes;
        Vectors<Ints, row_strips + panel_strips> sums;
        TCGEN05_UNROLL
        for (std::size_t i = 0; i < row_strips + panel_strips; ++i) {
            sums[i] = ints(
                i < row_strips ? 0 : -a_offset_ * b_offset_ * static_cast<int>(per_word * count));
        }
        for (std::size_t word = 0; word < count; ++word, a += tile_rows, b += panel_width) {
            TCGEN05_UNROLL
            for (std::size_t i = 0; i < row_strips + panel_strips; ++i) {
                sums[i] = i < row_strips ? add_dot<Kind>(sums[i], load(a + i * lanes), zero_column)
                                         : add_dot<Kind>(sums[i], zero_row,
                                                         load(b + (i - row_strips) * lanes));
            }
        }
        TCGEN05_UNROLL
        for (std::size_t i = 0; i < row_strips + panel_strips; ++i) {
            store(sums[i], i < row_strips ? &excess.rows[i * lanes]
                                          : &excess.columns[(i - row_strips) * lanes]);
        }
        return excess;
    }

    template <bool Saturate>
    HWY_NOINLINE void add_products(std::size_t rows, Span words, Span panel,
                                   std::uint32_t* tile) const {
        const std::uint32_t* a = a_.at(words.begin * tile_rows);
        const std::uint32_t* b = b_.at((panel.index * line_words_ + words.begin) * panel_width);
        const Excess excess = excess_of(a, b, words.size);
        for (std::size_t column = 0; column < panel.size; column += patch_strips * lanes) {
            for (std::size_t row = 0; row < rows; row += patch_rows) {
                Patch sums;
                multiply_patch<Kind>(a + row, b + column, words.size, sums);
                TCGEN05_UNROLL
                for (std::size_t i = 0; i < patch_rows * patch_strips; ++i) {
                    const std::size_t at_row = row + i / patch_strips;
                    const std::size_t at_column = column + i % patch_strips * lanes;
                    const Ints sum = sums[i / patch_strips][i % patch_strips] -
                                     splat(excess.rows[at_row]) - load(&excess.columns[at_column]);
                    std::uint32_t* out = tile + at_row * panel_width + at_column;
                    store(Saturate ? saturating_add(load(out), sum) : load(out) + sum, out);
                }
            }
        }
    }

    const Problem& problem_;
    int a_offset_;  ///< VNNI multiplies unsigned bytes of A by signed ones of B.
    int b_offset_;
    std::size_t line_words_;  ///< Of a packed block.
    Buffer<std::uint32_t> words_;
    Buffer<std::uint32_t> scratch_;
    Buffer<std::uint32_t> a_;
    Buffer<std::uint32_t> b_;
    Buffer<Once<bool>> slabs_;
    Counts counts_;
};

}  // namespace tcgen05::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
