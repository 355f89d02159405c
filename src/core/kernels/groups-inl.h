// The fast kernel for mxf4 and mxf4nvf4. A group is a dot product of bytes, each twice an e2m1.
// A sparse A is expanded with zeros, which no e2m1 of B can turn into anything else.
#if defined(TCGEN05_KERNELS_GROUPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TCGEN05_KERNELS_GROUPS_INL_H
#undef TCGEN05_KERNELS_GROUPS_INL_H
#else
#define TCGEN05_KERNELS_GROUPS_INL_H
#endif

#include <array>
#include <cstring>

#include "core/kernels/floats-inl.h"
#include "core/kernels/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tcgen05::kernels::HWY_NAMESPACE {

class GroupKernel {
public:
    static constexpr BlockSize block_size{1024, 1024};

    static bool serves(const Problem& problem) {
        const Datapath& path = problem.path;
        return truncates_to_f32(problem) && path.group_size == group_size &&
               path.step_length == groups * group_size && path.fraction_bits <= 35 &&
               path.fraction_bits >= low_part_bits && path.result_bits == f32_fraction_bits &&
               problem.request.c_shift == 0 && path.flush_operands == Flush::none &&
               !path.accumulator_bits;
    }

    /// It has room for `a_slots` instructions of a tile's rows, and `b_slots` of a panel.
    GroupKernel(const Problem& problem, std::size_t a_slots, std::size_t b_slots)
        : problem_(problem),
          quads_(logical_instruction_depth(problem) / groups / 4),
          words_(4 * quads_ * groups * panel_width),
          a_(a_slots * tile_rows * groups * (quads_ + a_fields)),
          b_(b_slots * groups * (quads_ + b_fields) * panel_width, Owner::all_threads) {}

    /// Returns the rows that hold something that this kernel cannot take.
    RowSet pack_a(std::size_t slot, Span rows, Span instruction) {
        const std::size_t group_k = 4 * quads_;
        const std::size_t depth = groups * group_k;
        std::array<Scales, groups * tile_rows / lanes> scales;
        load_scales(problem_.request.scale_a, rows, instruction, tile_rows, scales.data());

        RowSet irregular = 0;
        std::uint32_t* out = a_.at(a_begin(slot));
        for (std::size_t row = 0; row < rows.size; ++row) {
            load_full_row(problem_, rows.begin + row, instruction, words_.at(), depth,
                          words_.at(depth));
            std::array<std::uint8_t, 2 * max_instruction_depth> bytes;
            for (std::size_t k = 0; k < depth; k += lanes) {
                const hn::Rebind<std::uint8_t, decltype(i32)> narrow;
                const Ints biased = doubled(load(words_.at(k))) + ints(a_bias);
                hn::StoreU(hn::DemoteTo(narrow, biased), narrow, &bytes[k]);
            }
            for (std::size_t group = 0; group < groups; ++group, out += quads_ + a_fields) {
                std::uint32_t nonzero = 0;
                for (std::size_t k = 0; k < group_k; k += 16) {
                    nonzero |= nonzero_bits(&bytes[group * group_k + k]) << k;
                    std::memcpy(out + k / 4, &bytes[group * group_k + k], 16);
                }
                const Scales& scale = scales[(group * tile_rows + row) / lanes];
                const std::size_t lane = row % lanes;
                out[quads_ + Field::nonzero] = nonzero & scale.usable[lane];
                out[quads_ + Field::scale] = scale.value[lane];
                out[quads_ + Field::power] = scale.power[lane];
                if ((nonzero & scale.out_of_range[lane]) != 0) irregular |= RowSet{1} << row;
            }
        }
        return irregular;
    }

    /// Returns the strips that hold something that this kernel cannot take.
    StripSet pack_b(std::size_t slot, Span instruction, Span panel) {
        std::array<Scales, groups * panel_strips> scales;
        load_scales(problem_.request.scale_b, panel, instruction, panel_width, scales.data());
        load_words(part(problem_.request.b, logical(problem_, instruction), panel), words_.at(),
                   4 * quads_ * groups, panel_width);

        StripSet irregular = 0;
        for (std::size_t group = 0; group < groups; ++group) {
            for (std::size_t strip = 0; strip < panel_strips; ++strip) {
                const std::uint32_t* words =
                    words_.at(group * 4 * quads_ * panel_width + strip * lanes);
                std::uint32_t* out = b_.at(
                    b_begin(slot) + group * (quads_ + b_fields) * panel_width + strip * lanes);
                Ints nonzero = ints(0);
                Ints total = ints(0);
                for (std::size_t quad = 0; quad < quads_; ++quad, out += panel_width) {
                    Ints bytes = ints(0);
                    for (std::size_t i = 0; i < 4; ++i, words += panel_width) {
                        const Ints element = doubled(load(words));
                        bytes |= hn::ShiftLeftSame(element & ints(0xff), static_cast<int>(8 * i));
                        nonzero |=
                            hn::IfThenZeroElse(element == ints(0), splat(1U << (4 * quad + i)));
                        total += element;
                    }
                    store(bytes, out);
                }
                const Scales& scale = scales[group * panel_strips + strip];
                store(nonzero & load(scale.usable.data()), out + Field::nonzero * panel_width);
                // A quarter of the scale, because both elements are doubled.
                const Floats quarter = as_floats(load(scale.value.data())) * hn::Set(f32, 0.25F);
                store(bits_of(quarter), out + Field::scale * panel_width);
                store(load(scale.power.data()) - ints(power_bits(0)),
                      out + Field::power * panel_width);
                store(bits_of(hn::ConvertTo(f32, total * ints(-a_bias)) * quarter),
                      out + Field::unbias * panel_width);
                if (any((nonzero & load(scale.out_of_range.data())) != ints(0)))
                    irregular |= 1U << strip;
            }
        }
        return irregular;
    }

    /// Leaves no row undone, as no sum can overflow.
    RowSet step(std::size_t a_slot, std::size_t b_slot, const TileStep& work) const {
        const auto run = problem_.is_sparse() ? step_rows<8> : step_rows<4>;
        run(a_.at(a_begin(a_slot)), b_.at(b_begin(b_slot)), problem_.path.fraction_bits, work.rows,
            work.skipped, work.tile);
        return 0;
    }

private:
    static constexpr int group_size = 16;
    static constexpr std::size_t groups = 4;
    /// Scales from 2^-40 to 2^40 cannot make a result overflow or underflow.
    static constexpr int exponent_limit = 40;
    /// Makes A's bytes unsigned.
    static constexpr int a_bias = 12;
    /// The 48-bit sum is kept in two parts, which split at this bit.
    static constexpr int low_part_bits = 24;

    /// A packed group is its bytes, four to a word, and then these.
    struct Field {
        static constexpr std::size_t nonzero = 0;  ///< A bit for each element.
        static constexpr std::size_t scale = 1;
        static constexpr std::size_t power = 2;   ///< A's plus B's is 2^exponent of the term.
        static constexpr std::size_t unbias = 3;  ///< B only: takes `a_bias` out of the scaled sum.
    };
    static constexpr std::size_t a_fields = 3;
    static constexpr std::size_t b_fields = 4;

    /// One vector of scales.
    struct Scales {
        std::array<std::uint32_t, lanes> value;  ///< Zero if out of range.
        std::array<std::uint32_t, lanes> power;
        std::array<std::uint32_t, lanes> usable;  ///< All ones if it is in range and not zero.
        std::array<std::uint32_t, lanes> out_of_range;
    };

    std::size_t a_begin(std::size_t slot) const {
        return slot * tile_rows * groups * (quads_ + a_fields);
    }
    std::size_t b_begin(std::size_t slot) const {
        return slot * groups * (quads_ + b_fields) * panel_width;
    }

    /// Twice the value of e2m1 words.
    static HWY_INLINE Ints doubled(Ints words) {
        alignas(16) static constexpr std::array<std::int8_t, 16> table{
            0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
        const hn::RebindToSigned<decltype(u8)> i8;
        const Ints in_top_byte = hn::ShiftLeft<24>(words & ints(0xf));
        return hn::ShiftRight<24>(hn::BitCast(
            i32,
            hn::TableLookupBytes(hn::LoadDup128(i8, table.data()), hn::BitCast(i8, in_top_byte))));
    }

    /// Of 16 biased bytes of A.
    static HWY_INLINE std::uint32_t nonzero_bits(const std::uint8_t* bytes) {
        const hn::Full128<std::uint8_t> block;
        std::array<std::uint8_t, 8> bits{};
        hn::StoreMaskBits(block, hn::LoadU(block, bytes) != hn::Set(block, a_bias), bits.data());
        return bits[0] | std::uint32_t{bits[1]} << 8;
    }

    /// Fills `out` with `width` scales for each group in turn.
    void load_scales(const View& scales, Span rows, Span instruction, std::size_t width,
                     Scales* out) const {
        const bool is_ue8m0 = !problem_.scale_format->has_subnormals();
        const Decoder ue4m3(info(Format::e4m3));
        for (std::size_t k = 0; k < groups * group_size; k += group_size) {
            const Span block{(instruction.begin + k) / problem_.scale_block,
                             k < instruction.size ? 1U : 0U};
            load_words(part(scales, rows, block), words_.at(), width, 1);
            for (std::size_t i = 0; i < width; i += lanes, ++out) {
                const Ints word = load(words_.at(i));
                const Ints value = is_ue8m0 ? hn::ShiftLeft<f32_fraction_bits>(word & ints(0xff))
                                            : ue4m3.value(word & ints(0x7f));
                const Ints power = is_ue8m0 ? value : ue4m3.power(value);
                const IntMask usable = hn::And(power > ints(power_bits(-exponent_limit - 1)),
                                               power < ints(power_bits(exponent_limit + 1)));
                const IntMask nan = power == ints(f32_exponent_mask);
                store(hn::IfThenElseZero(usable, value) | hn::VecFromMask(i32, nan),
                      out->value.data());
                store(power, out->power.data());
                store(hn::VecFromMask(i32, usable), out->usable.data());
                store(is_ue8m0 ? hn::VecFromMask(i32, hn::Not(hn::Or(usable, nan))) : ints(0),
                      out->out_of_range.data());
            }
        }
    }

    template <std::size_t Quads>
    static HWY_NOINLINE void step_rows(const std::uint32_t* a_rows, const std::uint32_t* b_panel,
                                       int fraction_bits, RowSet rows, StripSet skipped,
                                       std::uint32_t* tile) {
        for (; rows != 0; rows &= rows - 1) {
            const std::size_t row = first_row(rows);
            std::uint32_t* out = tile + row * panel_width;
            Vectors<Vectors<Floats, groups>, panel_strips> terms;
            Vectors<Ints, panel_strips> largest;
            for (std::size_t strip = 0; strip < panel_strips; ++strip) {
                largest[strip] = load(out + strip * lanes) & ints(f32_exponent_mask);
            }

            for (std::size_t group = 0; group < groups; ++group) {
                const std::uint32_t* a = a_rows + (row * groups + group) * (Quads + a_fields);
                for (std::size_t strip = 0; strip < panel_strips; ++strip) {
                    const auto b = [&](std::size_t item) HWY_ATTR {
                        return load(b_panel + (group * (Quads + b_fields) + item) * panel_width +
                                    strip * lanes);
                    };
                    Shorts pairs = multiply_byte_pairs(splat(a[0]), b(0));
                    for (std::size_t quad = 1; quad < Quads; ++quad) {
                        pairs += multiply_byte_pairs(splat(a[quad]), b(quad));
                    }
                    const Floats sum = hn::ConvertTo(f32, multiply_pairs(pairs, hn::Set(i16, 1)));
                    const Floats scaled = hn::MulAdd(sum, as_floats(b(Quads + Field::scale)),
                                                     as_floats(b(Quads + Field::unbias)));
                    terms[strip][group] = scaled * as_floats(splat(a[Quads + Field::scale]));
                    const Ints shared =
                        splat(a[Quads + Field::nonzero]) & b(Quads + Field::nonzero);
                    const Ints power = splat(a[Quads + Field::power]) + b(Quads + Field::power);
                    largest[strip] =
                        hn::Max(largest[strip], hn::IfThenZeroElse(shared == ints(0), power));
                }
            }

            for (std::size_t strip = 0; strip < panel_strips; ++strip) {
                if (HWY_UNLIKELY((skipped >> strip & 1) != 0)) continue;
                std::uint32_t* sums = out + strip * lanes;
                store(add_terms(terms[strip], largest[strip], load(sums), fraction_bits), sums);
            }
        }
    }

    static HWY_INLINE Ints add_terms(const Vectors<Floats, groups>& terms, Ints largest, Ints c,
                                     int fraction_bits) {
        const Floats low_part_range = hn::Set(f32, 1 << low_part_bits);
        const Alignment alignment =
            align(largest, c, -2 * exponent_limit, fraction_bits - low_part_bits);
        Floats high = hn::Trunc(alignment.c);
        Ints low = truncate((alignment.c - high) * low_part_range);
        for (const Floats& term : terms) {
            const Floats aligned = term * alignment.scale;
            const Floats whole = hn::Trunc(aligned);
            high += whole;
            low += truncate((aligned - whole) * low_part_range);
        }
        // Both parts are now exact floats, so their sum is rounded once, toward zero.
        high += hn::ConvertTo(f32, hn::ShiftRight<low_part_bits>(low));
        const Floats rest = hn::ConvertTo(f32, low & splat(low_bits(low_part_bits)));
        const Floats sum = hn::MulAdd(high, low_part_range, rest);
        // Where C stays as it is the sum is zero, or else NaN from a scale, which must get through.
        const Floats kept = as_floats(unless_unchanged(alignment.scale, ints(0), c));
        return bits_of(hn::MulAdd(sum, reciprocal(alignment.scale, -low_part_bits), kept));
    }

    const Problem& problem_;
    std::size_t quads_;  ///< Words of four elements in a group.
    Buffer<std::uint32_t> words_;
    Buffer<std::uint32_t> a_;
    Buffer<std::uint32_t> b_;
};

}  // namespace tcgen05::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
