// The kernel for fp6 and fp4 steps in which the window cuts no product. Such a step is an integer
// dot product and one rounding. A sparse A is expanded with zeros.
//
// For one step, a line (a row of A or a column of B) has two powers of two. With their scales, its
// elements are whole multiples of its `unit`. Its `top` is the largest 2^exponent that one of them
// brings to a term. Let U be the product of a row's and a column's units, and T that of their tops.
//
// The step's E is the exponent of C or of a term, so 2^E <= max(T, |C|), and the window keeps all
// multiples of 2^(E-F). Emin is too low to matter. The kernel takes a step only if:
//
//   1. top <= unit x 2^(F/2) in both lines, so that T x 2^-F <= U;
//   2. |C| < U x 2^(F+1). With 1, 2^(E-F) <= U, so no product or group is cut;
//   3. the window does not cut C. If C sets E, F >= 23 keeps all of it. If a term does, it is
//      enough that C is a multiple of T x 2^-F. Where it is not, as often in a first step, the
//      kernel finds the terms' true E and cuts C first;
//   4. the squares of a line's multiples add up to less than 2^24. Each then fits in 16 bits,
//      and by Cauchy and Schwarz the dot product is below 2^24, which a float holds exactly.
//
// The result is then dot x U + C, rounded toward zero: one fused multiply-add, or without those an
// exact multiplication and an addition. The limit on units and tops keeps it from being tiny or
// huge.
//
// Conditions 2 and 3 need not look at every sum in every step. A row carries a `grain`, below which
// none of its sums has a bit, and a `bound`, which none exceeds. A step adds a multiple of U that
// is at most the product of the lines' norms, and cutting and rounding only make a sum coarser and
// smaller. So the grain falls at most to the least U, and the bound grows at most by that product.
// The sums are read again when these two prove too little, or another kernel has changed them.
#if defined(TCGEN05_KERNELS_EXACT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TCGEN05_KERNELS_EXACT_INL_H
#undef TCGEN05_KERNELS_EXACT_INL_H
#else
#define TCGEN05_KERNELS_EXACT_INL_H
#endif

#include <array>
#include <numeric>

#include "core/kernels/floats-inl.h"
#include "core/kernels/patch-inl.h"
#include "core/kernels/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tcgen05::kernels::HWY_NAMESPACE {

class ExactKernel {
public:
    /// With AVX-512 it outruns the last-level cache, so its block must stay in the second.
    static constexpr BlockSize block_size =
        lanes >= 16 ? BlockSize{512, 512} : BlockSize{1024, 1024};

    static bool serves(const Problem& problem) {
        const Datapath& path = problem.path;
        const std::size_t depth = problem.instruction_depth;
        const bool has_whole_blocks =
            problem.scale_format == nullptr ||
            (depth % problem.scale_block == 0 && depth / problem.scale_block <= most_blocks);
        // An element's exponent cannot be read from its product with a ue4m3 scale. Groups do not
        // need it.
        const bool has_exponents =
            path.group_size > 1 || problem.request.operation.scale_type != Format::ue4m3;
        return has_exponents && problem.a_format.bits <= 6 && problem.b_format.bits <= 6 &&
               truncates_to_f32(problem) && has_whole_blocks && depth % 4 == 0 &&
               depth <= static_cast<std::size_t>(path.step_length) &&
               path.fraction_bits >= f32_fraction_bits && path.fraction_bits <= 35 &&
               path.result_bits == f32_fraction_bits && problem.request.c_shift == 0 &&
               path.flush_operands == Flush::none && !path.accumulator_bits;
    }

    /// It has room for `a_slots` instructions of a tile's rows, and `b_slots` of a panel.
    ExactKernel(const Problem& problem, std::size_t a_slots, std::size_t b_slots)
        : problem_(problem),
          depth_(logical_instruction_depth(problem)),
          blocks_(problem.scale_format != nullptr ? problem.instruction_depth / problem.scale_block
                                                  : 1),
          line_words_(depth_ / 2 + Field::floors + blocks_),
          words_(depth_ * std::max(panel_width, tile_rows)),
          scratch_(depth_ * (tile_rows + 1)),
          scales_(blocks_ * std::max(panel_width, tile_rows)),
          a_(a_slots * line_words_ * tile_rows),
          b_(b_slots * line_words_ * panel_width, Owner::all_threads),
          a_exponents_(a_slots, depth_ / 4 * tile_rows, Owner::one_thread),
          b_exponents_(b_slots, depth_ / 4 * panel_width, Owner::all_threads),
          panels_(b_slots, Owner::all_threads) {}

    /// Returns the rows that this kernel cannot take.
    RowSet pack_a(std::size_t slot, Span rows, Span instruction) {
        load_a_transposed(problem_, rows, instruction, words_.at(), depth_, scratch_.at());
        load_scales(problem_.request.scale_a, rows, instruction, tile_rows);
        a_exponents_.found[slot].forget();
        return static_cast<RowSet>(
            pack(problem_.a_format, tile_rows, a_.at(slot * line_words_ * tile_rows)));
    }

    /// False if this kernel cannot take one of the columns.
    bool pack_b(std::size_t slot, Span instruction, Span panel) {
        load_words(part(problem_.request.b, logical(problem_, instruction), panel), words_.at(),
                   depth_, panel_width);
        load_scales(problem_.request.scale_b, panel, instruction, panel_width);
        std::uint32_t* out = b_.at(slot * line_words_ * panel_width);
        const std::uint64_t unfit = pack(problem_.b_format, panel_width, out);
        const auto extreme = [&](std::size_t field, auto pick) {
            const std::uint32_t* first = out + (depth_ / 2 + field) * panel_width;
            return std::accumulate(first, first + panel_width, *first, pick);
        };
        const auto least = [](std::uint32_t x, std::uint32_t y) { return std::min(x, y); };
        const auto most = [](std::uint32_t x, std::uint32_t y) { return std::max(x, y); };
        panels_[slot] = {extreme(Field::unit, least), extreme(Field::top, most),
                         extreme(Field::norm, most)};
        b_exponents_.found[slot].forget();
        return unfit == 0;
    }

    /// Returns those of `rows` that it has done. `continued` are those that it did in this tile's
    /// step before, and so have a grain and a bound.
    RowSet step(std::size_t a_slot, std::size_t b_slot, RowSet rows, RowSet continued,
                std::uint32_t* tile) {
        const Packed packed{a_.at(a_slot * line_words_ * tile_rows),
                            b_.at(b_slot * line_words_ * panel_width), depth_ / 2};
        const auto [small, fine] = check_c(packed, panels_[b_slot], rows, continued, tile);
        if (HWY_UNLIKELY(fine != 0)) {
            cut_c(packed, exponents_of(packed.a, tile_rows, a_exponents_, a_slot),
                  exponents_of(packed.b, panel_width, b_exponents_, b_slot), fine, tile);
        }
        (has_vnni() ? add_dots<Dot::fused_pairs> : add_dots<Dot::pairs>)(packed, small, tile);
        return small;
    }

private:
    /// A packed line is its elements, two to a word, and then these floats.
    struct Field {
        static constexpr std::size_t unit = 0;
        static constexpr std::size_t top = 1;
        static constexpr std::size_t norm = 2;  ///< Of the line's values.
        /// For each scale block, the least 2^exponent that an element brings to a term.
        static constexpr std::size_t floors = 3;
    };

    /// The extremes of one instruction's columns, as the bits of floats.
    struct Panel {
        std::uint32_t least_unit;
        std::uint32_t largest_top;
        std::uint32_t largest_norm;
    };

    /// For each slot, a byte for each element. They are found when a C first needs cutting.
    struct Exponents {
        Exponents(std::size_t slots, std::size_t slot_words, Owner owner)
            : words(slots * slot_words, owner), found(slots, owner) {}

        Buffer<std::uint32_t> words;
        Buffer<Once<const std::uint32_t*>> found;
    };

    /// One instruction of a tile's rows and of a panel.
    struct Packed {
        const std::uint32_t* a;
        const std::uint32_t* b;
        std::size_t pairs;

        const std::uint32_t* of_a(std::size_t field) const {
            return a + (pairs + field) * tile_rows;
        }
        const std::uint32_t* of_b(std::size_t field) const {
            return b + (pairs + field) * panel_width;
        }
    };

    static constexpr std::size_t most_blocks = 4;
    /// Units and tops are from 2^-30 to 2^30.
    static constexpr int exponent_limit = 30;
    /// By condition 1 an exponent is at most 17 above its unit's. So the sum of two fits in a byte,
    /// and is below twice this only if an element is zero.
    static constexpr int unit_exponent = 64;
    static constexpr std::int32_t binade = 1 << f32_fraction_bits;

    /// A group is aligned by its scales alone.
    bool has_groups() const { return problem_.path.group_size > 1; }

    /// Fills `scales_` with `width` words for each block in turn.
    void load_scales(const View& scales, Span lines, Span instruction, std::size_t width) {
        if (problem_.scale_format == nullptr) {
            std::fill_n(scales_.at(), width, f32_bias);  // 1 as a ue8m0.
            return;
        }
        const Span blocks{instruction.begin / problem_.scale_block,
                          ceil_div(instruction.size, problem_.scale_block)};
        load_words(part(scales, lines, blocks).transposed(), scales_.at(), blocks_, width);
    }

    /// Packs `width` lines from `words_` and `scales_`, as their pairs and their `Field`s.
    /// Returns a bit for each line that breaks condition 1 or 4, or is out of range.
    std::uint64_t pack(const FormatInfo& format, std::size_t width, std::uint32_t* out) const {
        std::uint64_t unfit = 0;
        for (std::size_t line = 0; line < width; line += lanes) {
            unfit |= bits_of(pack_strip(format, line, width, out + line)) << line;
        }
        return unfit;
    }

    HWY_INLINE IntMask pack_strip(const FormatInfo& format, std::size_t line, std::size_t width,
                                  std::uint32_t* out) const {
        const bool is_ue4m3 = problem_.request.operation.scale_type == Format::ue4m3;
        const Decoder decoder(format);
        const Decoder ue4m3(info(Format::e4m3));
        const std::size_t block_k = depth_ / blocks_;
        const int last_bit = format.min_exponent() - format.fraction_bits - (is_ue4m3 ? 3 : 0);
        const Ints highest = ints(power_bits(exponent_limit));
        const Ints lowest = ints(power_bits(-exponent_limit));

        // A line of zeros keeps these, with which nearly any C passes.
        Ints unit = highest;
        Ints top = lowest;
        IntMask unfit = hn::FirstN(i32, 0);
        Vectors<Floats, most_blocks> scales;
        std::uint32_t* words = words_.at(line);
        std::uint32_t* fields = out + depth_ / 2 * width;
        for (std::size_t block = 0; block < blocks_; ++block) {
            Ints largest = ints(0);
            for (std::size_t k = 0; k < block_k; ++k, words += width) {
                const Ints value = decoder.value(load(words));
                largest = hn::Max(largest, value & ints(0x7fffffff));
                store(value, words);
            }
            const Ints word = load(scales_.at(block * width + line));
            const Ints scale = is_ue4m3 ? ue4m3.value(word & ints(0x7f))
                                        : hn::ShiftLeft<f32_fraction_bits>(word & ints(0xff));
            const Ints power = is_ue4m3 ? ue4m3.power(scale) : scale;
            const Ints floor = has_groups() ? power : power + ints(format.min_exponent() * binade);
            store(floor, fields + (Field::floors + block) * width);
            const Ints own_top =
                has_groups() ? power
                             : bits_of(as_floats(power) * as_floats(decoder.power(largest)));
            const IntMask has_elements = largest > ints(0);
            unit =
                hn::IfThenElse(has_elements, hn::Min(unit, power + ints(last_bit * binade)), unit);
            top = hn::IfThenElse(has_elements, hn::Max(top, own_top), top);
            unfit = hn::Or(unfit, power == ints(f32_exponent_mask));  // NaN, even beside zeros.
            scales[block] = as_floats(hn::IfThenElseZero(has_elements, scale));
        }
        unfit = hn::Or(unfit, hn::Or(lowest > unit, top > highest));
        unfit = hn::Or(unfit, top - ints(problem_.path.fraction_bits / 2 * binade) > unit);

        Vectors<Floats, 2> squares{hn::Zero(f32), hn::Zero(f32)};
        words = words_.at(line);
        for (std::size_t block = 0; block < blocks_; ++block) {
            const Floats to_units = as_floats(
                hn::IfThenZeroElse(unfit, bits_of(scales[block] * reciprocal(as_floats(unit)))));
            for (std::size_t k = 0; k < block_k; k += 2, words += 2 * width, out += width) {
                const Floats even = as_floats(load(words)) * to_units;
                const Floats odd = as_floats(load(words + width)) * to_units;
                squares[0] = hn::MulAdd(even, even, squares[0]);
                squares[1] = hn::MulAdd(odd, odd, squares[1]);
                store(as_pair(truncate(even), truncate(odd)), out);
            }
        }
        store(unit, fields + Field::unit * width);
        store(top, fields + Field::top * width);
        // Rounding toward zero cannot take a sum from above 2^24 to below it.
        const Floats total = squares[0] + squares[1];
        store(bits_of(hn::Sqrt(total) * as_floats(unit)), fields + Field::norm * width);
        return hn::Or(unfit, bits_of(total) > ints(power_bits(24) - 1));
    }

    struct Checked {
        RowSet small;  ///< The rows that meet condition 2.
        RowSet fine;   ///< Those of them with a C that is no multiple of T x 2^-F.
    };

    /// Most rows pass against the panel's extremes, on what is known from earlier steps.
    HWY_NOINLINE Checked check_c(const Packed& packed, const Panel& panel, RowSet rows,
                                 RowSet continued, const std::uint32_t* tile) {
        const std::int32_t window = problem_.path.fraction_bits * binade;
        // Adding the bits of two powers of two multiplies them.
        const auto product = [&](std::size_t field, std::size_t row, std::uint32_t of_b) HWY_ATTR {
            return load(packed.of_a(field) + row) + (splat(of_b) - ints(power_bits(0)));
        };
        RowSet doubtful = ~continued;
        for (std::size_t row = 0; row < tile_rows; row += lanes) {
            const IntMask fine =
                load(&grains_[row]) < product(Field::top, row, panel.largest_top) - ints(window);
            const IntMask large =
                load(&bounds_[row]) >
                product(Field::unit, row, panel.least_unit) + ints(window + binade - 1);
            doubtful |= static_cast<RowSet>(bits_of(hn::Or(fine, large)) << row);
        }
        Checked checked{rows, 0};
        for (rows &= doubtful; rows != 0; rows &= rows - 1) {
            check_each_c(packed, first_row(rows), tile + first_row(rows) * panel_width, checked);
        }
        // The grains and bounds after this step. `margin` makes up for the bound's own roundings.
        const Floats margin = hn::Set(f32, 1.001F);
        for (std::size_t row = 0; row < tile_rows; row += lanes) {
            store(hn::Min(load(&grains_[row]), product(Field::unit, row, panel.least_unit)),
                  &grains_[row]);
            const Floats growth = as_floats(load(packed.of_a(Field::norm) + row)) *
                                  as_floats(splat(panel.largest_norm));
            store(bits_of((as_floats(load(&bounds_[row])) + growth) * margin), &bounds_[row]);
        }
        return checked;
    }

    /// Checks one row's sums one by one, and takes its grain and bound from them.
    HWY_INLINE void check_each_c(const Packed& packed, std::size_t row, const std::uint32_t* sums,
                                 Checked& checked) {
        const std::int32_t window = problem_.path.fraction_bits * binade;
        const Ints row_grain = splat(packed.of_a(Field::top)[row]) - ints(power_bits(0) + window);
        IntMask large = hn::FirstN(i32, 0);
        IntMask fine = large;
        Ints finest = ints(f32_exponent_mask);
        Ints largest = ints(0);
        TCGEN05_UNROLL
        for (std::size_t i = 0; i < panel_width; i += lanes) {
            const Ints c = load(sums + i) & ints(0x7fffffff);
            large = hn::Or(large, c > unit_of(packed, row, i) + ints(window + binade - 1));
            // C's lowest set bit, or for a power of two something between half of it and all.
            const Ints lowest =
                hn::IfThenElse(c == ints(0), ints(f32_exponent_mask),
                               bits_of(as_floats(c) - as_floats(c & (c - ints(1)))));
            fine = hn::Or(fine, lowest < row_grain + load(packed.of_b(Field::top) + i));
            finest = hn::Min(finest, lowest);
            largest = hn::Max(largest, c);
        }
        grains_[row] = static_cast<std::uint32_t>(hn::GetLane(hn::MinOfLanes(i32, finest)));
        bounds_[row] = static_cast<std::uint32_t>(hn::GetLane(hn::MaxOfLanes(i32, largest)));
        if (any(large)) {
            checked.small &= ~(RowSet{1} << row);
        } else if (any(fine)) {
            checked.fine |= RowSet{1} << row;
        }
    }

    /// For `width` packed lines, the exponents that the elements bring to their terms, four to a
    /// word. They count from `unit_exponent` for the line's unit, and that of a zero is 0.
    HWY_NOINLINE const std::uint32_t* exponents_of(const std::uint32_t* pairs, std::size_t width,
                                                   Exponents& known, std::size_t slot) const {
        if (!known.found[slot].claim()) return known.found[slot].get();
        std::uint32_t* const out = known.words.at(slot * depth_ / 4 * width);
        const std::uint32_t* fields = pairs + depth_ / 2 * width;
        const std::size_t block_pairs = depth_ / 2 / blocks_;
        const Ints counted = ints(has_groups() ? 0 : 0xff);
        for (std::size_t line = 0; line < width; line += lanes) {
            for (std::size_t block = 0; block < blocks_; ++block) {
                const Ints floor =
                    ints(f32_bias) + hn::ShiftRight<f32_fraction_bits>(
                                         load(fields + (Field::floors + block) * width + line) -
                                         load(fields + Field::unit * width + line));
                const auto exponent = [&](Ints multiple) HWY_ATTR {
                    const Ints own =
                        hn::ShiftRight<f32_fraction_bits>(bits_of(hn::ConvertTo(f32, multiple)));
                    return hn::IfThenZeroElse(
                        multiple == ints(0),
                        hn::Max(own & counted, floor) + ints(unit_exponent - f32_bias));
                };
                const auto exponents = [&](std::size_t pair) HWY_ATTR {
                    const Ints both = load(pairs + pair * width + line);
                    return exponent(hn::ShiftRight<16>(hn::ShiftLeft<16>(both))) |
                           hn::ShiftLeft<8>(exponent(hn::ShiftRight<16>(both)));
                };
                for (std::size_t i = block * block_pairs; i < (block + 1) * block_pairs; i += 2) {
                    store(as_pair(exponents(i), exponents(i + 1)), out + i / 2 * width + line);
                }
            }
        }
        known.found[slot].set(out);
        return out;
    }

    /// Cuts C as the window of the terms does. If C itself sets E, that changes nothing.
    HWY_NOINLINE void cut_c(const Packed packed, const std::uint32_t* of_a,
                            const std::uint32_t* of_b, RowSet rows, std::uint32_t* tile) const {
        const Ints window = ints(problem_.path.fraction_bits);
        for (; rows != 0; rows &= rows - 1) {
            const std::size_t row = first_row(rows);
            Vectors<Bytes, panel_strips> largest;
            for (Bytes& each : largest) each = hn::Zero(u8);
            for (std::size_t quad = 0; quad < packed.pairs / 2; ++quad) {
                const Bytes a = hn::BitCast(u8, broadcast(of_a + quad * tile_rows + row));
                TCGEN05_UNROLL
                for (std::size_t strip = 0; strip < panel_strips; ++strip) {
                    const Ints b = load(of_b + quad * panel_width + strip * lanes);
                    largest[strip] = hn::Max(largest[strip], a + hn::BitCast(u8, b));
                }
            }
            TCGEN05_UNROLL
            for (std::size_t strip = 0; strip < panel_strips; ++strip) {
                Bytes top = largest[strip];
                top = hn::Max(top, hn::BitCast(u8, hn::ShiftRight<16>(hn::BitCast(i32, top))));
                top = hn::Max(top, hn::BitCast(u8, hn::ShiftRight<8>(hn::BitCast(i32, top))));
                const Ints e = (hn::BitCast(i32, top) & ints(0xff)) - ints(2 * unit_exponent);
                const Floats grain = as_floats(unit_of(packed, row, strip * lanes) +
                                               hn::ShiftLeft<f32_fraction_bits>(e - window));
                std::uint32_t* sums = tile + row * panel_width + strip * lanes;
                const Floats cut = hn::Trunc(as_floats(load(sums)) * reciprocal(grain)) * grain;
                store(hn::IfThenElse(e < ints(0), load(sums), bits_of(cut)), sums);  // Or no terms.
            }
        }
    }

    /// The bits of U.
    static HWY_INLINE Ints unit_of(const Packed& packed, std::size_t row, std::size_t column) {
        return splat(packed.of_a(Field::unit)[row]) +
               (load(packed.of_b(Field::unit) + column) - ints(power_bits(0)));
    }

    template <Dot Kind>
    static HWY_NOINLINE void add_dots(const Packed packed, RowSet rows, std::uint32_t* tile) {
        for (std::size_t column = 0; column < panel_width; column += patch_strips * lanes) {
            Vectors<Ints, patch_strips> b_units;
            TCGEN05_UNROLL
            for (std::size_t strip = 0; strip < patch_strips; ++strip) {
                b_units[strip] =
                    load(packed.of_b(Field::unit) + column + strip * lanes) - ints(power_bits(0));
            }
            for (std::size_t first = 0; first < tile_rows; first += patch_rows) {
                if ((rows >> first & low_bits(patch_rows)) == 0) continue;
                Patch dots;
                multiply_patch<Kind>(packed.a + first, packed.b + column, packed.pairs, dots);
                TCGEN05_UNROLL
                for (std::size_t i = 0; i < patch_rows; ++i) {
                    if (HWY_UNLIKELY((rows >> (first + i) & 1) == 0)) continue;
                    add_row(dots[i], splat(packed.of_a(Field::unit)[first + i]), b_units,
                            tile + (first + i) * panel_width + column);
                }
            }
        }
    }

    static HWY_INLINE void add_row(const Vectors<Ints, patch_strips>& dots, Ints a_unit,
                                   const Vectors<Ints, patch_strips>& b_units,
                                   std::uint32_t* sums) {
        TCGEN05_UNROLL
        for (std::size_t strip = 0; strip < patch_strips; ++strip, sums += lanes) {
            const Floats u = as_floats(a_unit + b_units[strip]);
            store(bits_of(hn::MulAdd(hn::ConvertTo(f32, dots[strip]), u, as_floats(load(sums)))),
                  sums);
        }
    }

    const Problem& problem_;
    std::size_t depth_;  ///< Of an instruction, in logical k.
    std::size_t blocks_;
    std::size_t line_words_;
    Buffer<std::uint32_t> words_;
    Buffer<std::uint32_t> scratch_;
    Buffer<std::uint32_t> scales_;
    Buffer<std::uint32_t> a_;
    Buffer<std::uint32_t> b_;
    Exponents a_exponents_;
    Exponents b_exponents_;
    Buffer<Panel> panels_;
    /// For each row of the tile in hand, as the bits of floats.
    std::array<std::uint32_t, tile_rows> grains_{};
    std::array<std::uint32_t, tile_rows> bounds_{};
};

}  // namespace tcgen05::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
