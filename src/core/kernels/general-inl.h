// The fused sum in doubles, which have the range for any data and the bits for any datapath.
// Infinities and NaNs take care of themselves. It does what the fast kernels leave.
#if defined(TCGEN05_KERNELS_GENERAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TCGEN05_KERNELS_GENERAL_INL_H
#undef TCGEN05_KERNELS_GENERAL_INL_H
#else
#define TCGEN05_KERNELS_GENERAL_INL_H
#endif

#include <array>
#include <limits>

#include "core/arithmetic/rules.h"
#include "core/kernels/rounding-inl.h"
#include "core/kernels/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tcgen05::kernels::HWY_NAMESPACE {

class GeneralKernel {
public:
    explicit GeneralKernel(const Problem& problem)
        : problem_(problem),
          a_decoder_(operand_decoder(problem, problem.a_format)),
          b_decoder_(operand_decoder(problem, problem.b_format)),
          d_decoder_(problem.d_format),
          rounder_(problem.path, problem.d_format),
          adjusts_(problem.path.sticky || problem.path.accumulator_bits ||
                   problem.path.zero_sign != ZeroSign::positive),
          usual_(problem.path.group_size == 1 && problem.path.alignment == Rounding::toward_zero &&
                 !adjusts_),
          b_depth_(logical_instruction_depth(problem)),
          words_(b_depth_ * lanes),
          a_(max_step_length),
          b_(panel_strips * b_depth_ * lanes) {}

    /// One step of one row, on some strips of a panel. `sums` is that row of the tile.
    HWY_NOINLINE void step(std::size_t row, Span instruction, const Step& step, Span panel,
                           StripSet strips, std::uint32_t* sums) {
        decode_a(row, instruction);
        const bool together = usual_ && strips == low_bits(panel_strips);
        for (const Span strip : Pieces(panel, lanes)) {
            if ((strips >> strip.index & 1) == 0) continue;
            decode_b(instruction, strip);
            flush_sums(problem_, sums + strip.index * lanes, lanes);
            if (!together) fused_sum<1, false>(step, strip.index, sums);
        }
        if (together) fused_sum<panel_strips, true>(step, 0, sums);
    }

private:
    /// The exponent of a zero. Any sum that holds it is below every term.
    static constexpr std::int32_t no_exponent = -2000;
    static constexpr int below_every_term = -600;
    /// Stands for a group's scale of zero until the group is added, so that its sum keeps its sign.
    static constexpr int zero_scale_exponent = -400;

    /// Elements with their scales folded in.
    struct Operand {
        explicit Operand(std::size_t count) : values(count), exponents(count) {}
        Buffer<double> values;
        Buffer<std::int32_t> exponents;
    };

    /// 2^(F-E) for some strips, each as two vectors of doubles.
    template <std::size_t Strips>
    HWY_INLINE void find_scales(const Step& step, std::size_t column, const std::uint32_t* sums,
                                int c_shift, Doubles* result) const {
        const Ints floor = ints(problem_.path.min_exponent.value_or(below_every_term));
        Vectors<Ints, Strips> largest;
        TCGEN05_UNROLL
        for (std::size_t i = 0; i < Strips; ++i) {
            const Ints c = exponent_of(d_decoder_.power(load(sums + column + i * lanes)));
            largest[i] = hn::Max(c - ints(c_shift), floor);
        }
        for (std::size_t k = step.first; k < step.first + step.count; ++k) {
            const std::int32_t* b = b_.exponents.at(b_rows_[k] * panel_width + column);
            TCGEN05_UNROLL
            for (std::size_t i = 0; i < Strips; ++i) {
                largest[i] =
                    hn::Max(largest[i], ints(a_.exponents[k]) + hn::Load(i32, b + i * lanes));
            }
        }
        const hn::Half<decltype(i32)> half;
        TCGEN05_UNROLL
        for (std::size_t i = 0; i < Strips; ++i) {
            const Ints exponent = ints(problem_.path.fraction_bits) - largest[i];
            result[2 * i] = powers_of_two(hn::LowerHalf(half, exponent));
            result[2 * i + 1] = powers_of_two(hn::UpperHalf(half, exponent));
        }
    }

    /// `Usual` promises single products that are cut toward zero, and a sum that is not `adjusted`.
    template <std::size_t Strips, bool Usual>
    void fused_sum(const Step& step, std::size_t first_strip, std::uint32_t* sums) const {
        const Datapath& path = problem_.path;
        const Rounding alignment = Usual ? Rounding::toward_zero : path.alignment;
        const std::size_t group_size = Usual ? 1 : static_cast<std::size_t>(path.group_size);
        const bool sticky = !Usual && path.sticky;
        const int c_shift = step.first == 0 ? problem_.request.c_shift : 0;
        const std::size_t column = first_strip * lanes;

        Vectors<Doubles, 2 * Strips> scale;
        find_scales<Strips>(step, column, sums, c_shift, scale);
        Vectors<Doubles, 2 * Strips> sum;
        Vectors<Doubles, 2 * Strips> lost;  // Positive if a term was cut.
        TCGEN05_UNROLL
        for (std::size_t i = 0; i < 2 * Strips; ++i) {
            const Doubles c =
                load_doubles(sums + column + i * double_lanes) * powers_of_two(-c_shift) * scale[i];
            sum[i] = to_integer(c, alignment);
            lost[i] = sticky ? hn::Abs(c - sum[i]) : doubles(0);
        }
        for (std::size_t k = step.first; k < step.first + step.count; k += group_size) {
            TCGEN05_UNROLL
            for (std::size_t i = 0; i < 2 * Strips; ++i) {
                const Doubles whole = term(k, group_size, column + i * double_lanes) * scale[i];
                const Doubles kept = to_integer(whole, alignment);
                sum[i] += kept;
                if (sticky) lost[i] += hn::Abs(whole - kept);
            }
        }
        const Rounder rounder = rounder_;  // A copy, which the stores cannot change.
        TCGEN05_UNROLL
        for (std::size_t i = 0; i < 2 * Strips; ++i) {
            const std::size_t at = column + i * double_lanes;
            if (!Usual && HWY_UNLIKELY(adjusts_))
                sum[i] = adjusted(sum[i], lost[i], step, at, sums);
            rounder.store(sum[i] * reciprocal(scale[i]), sums + at);
        }
    }

    /// A window's sum after its wrap, with its sticky bit, and with the right sign if it is zero.
    HWY_NOINLINE Doubles adjusted(Doubles sum, Doubles lost, const Step& step, std::size_t column,
                                  const std::uint32_t* sums) const {
        const DoubleMask finite = is_finite(sum);
        if (const std::optional<int> bits = problem_.path.accumulator_bits) {
            const Doubles turns = hn::Floor(sum * powers_of_two(-*bits) + doubles(0.5));
            sum = hn::IfThenElse(finite, sum - turns * powers_of_two(*bits), sum);
        }
        const Doubles last_bit = hn::BitCast(f64, hn::Set(i64, 1));
        const DoubleMask zero = sum == doubles(0);
        sum = hn::IfThenElse(hn::And(finite, lost > doubles(0)), hn::Or(sum, last_bit), sum);
        if (HWY_LIKELY(hn::AllFalse(f64, zero))) return sum;
        if (problem_.path.zero_sign != ZeroSign::ieee) return hn::IfThenZeroElse(zero, sum);
        return hn::IfThenElse(zero, ieee_zero(step, column, load_doubles(sums + column)), sum);
    }

    /// -0 if every term is -0. Rounding down is the mirror image: +0 if every term is +0.
    HWY_INLINE Doubles ieee_zero(const Step& step, std::size_t column, Doubles c) const {
        const auto group_size = static_cast<std::size_t>(problem_.path.group_size);
        const double sign = problem_.path.rounding == Rounding::down ? -1 : 1;
        const Doubles minus_zero = doubles(-0.0);
        Doubles others = hn::Xor(c * doubles(sign), minus_zero);
        for (std::size_t k = step.first; k < step.first + step.count; k += group_size) {
            others = hn::Or(others, hn::Xor(term(k, group_size, column, sign), minus_zero));
        }
        const DoubleMask alike = hn::RebindMask(f64, hn::BitCast(i64, others) == hn::Zero(i64));
        return hn::IfThenElseZero(alike, minus_zero) * doubles(sign);
    }

    /// A product or a group, with each product multiplied by `sign`.
    HWY_INLINE Doubles term(std::size_t k, std::size_t group_size, std::size_t column,
                            double sign = 1) const {
        Doubles sum = product(k, column, sign);
        if (group_size == 1) return sum;
        for (std::size_t j = 1; j < group_size; ++j) sum += product(k + j, column, sign);
        return zero_where(hn::Abs(sum) < powers_of_two(zero_scale_exponent + 100), sum);
    }

    HWY_INLINE Doubles product(std::size_t k, std::size_t column, double sign) const {
        return doubles(sign < 0 ? -a_.values[k] : a_.values[k]) *
               hn::Load(f64, b_.values.at(b_rows_[k] * panel_width + column));
    }

    static HWY_INLINE Ints exponent_of(Ints power) {
        return hn::IfThenElse(power == ints(0), ints(no_exponent),
                              hn::ShiftRight<f32_fraction_bits>(power) - ints(f32_bias));
    }

    HWY_INLINE void decode_a(std::size_t row, Span instruction) {
        const std::size_t depth = problem_.instruction_depth;
        const std::size_t padded = round_up(depth, lanes);
        load_words(part(problem_.request.a, {row, 1}, instruction), words_.at(), 1, padded);
        pair_with_b(problem_, row, instruction, words_.at(), b_rows_.data());
        decode(a_decoder_, padded / lanes, a_, 0, lanes);
        // A short instruction is filled with the zero that leaves the sign of a sum as it is.
        if (instruction.size < depth && problem_.path.rounding != Rounding::down) {
            for (std::size_t k = 0; k < depth; ++k) {
                if (b_rows_[k] == b_depth_ - 1) a_.values[k] = -0.0;
            }
        }
        if (problem_.scale_format == nullptr) return;
        for (Span block = scale_block(instruction, 0); block.size != 0;
             block = scale_block(instruction, block.index + 1)) {
            const Scale scale = scale_at(problem_.request.scale_a, row, block);
            const std::size_t first = block.begin - instruction.begin;
            for (std::size_t k = first; k < first + block.size; ++k) {
                a_.values[k] *= scale.value;
                a_.exponents[k] += scale.exponent;
            }
        }
    }

    /// The strip stays in `b_` for the other rows of the tile.
    HWY_INLINE void decode_b(Span instruction, Span strip) {
        const std::size_t begin = strip.index * lanes;
        const std::pair corner{instruction.begin, strip.begin};
        if (decoded_[strip.index] == corner) return;
        decoded_[strip.index] = corner;

        load_words(part(problem_.request.b, logical(problem_, instruction), strip), words_.at(),
                   b_depth_, lanes);
        decode(b_decoder_, b_depth_, b_, begin, panel_width);
        if (problem_.scale_format == nullptr) return;
        for (Span block = scale_block(instruction, 0); block.size != 0;
             block = scale_block(instruction, block.index + 1)) {
            std::array<double, lanes> values{};
            std::array<std::int32_t, lanes> exponents{};
            for (std::size_t i = 0; i < strip.size; ++i) {
                const Scale scale = scale_at(problem_.request.scale_b, strip.begin + i, block);
                values[i] = scale.value;
                exponents[i] = scale.exponent;
            }
            const Span rows = logical(problem_, {block.begin - instruction.begin, block.size});
            for (std::size_t k = rows.begin; k < rows.begin + rows.size; ++k) {
                for (std::size_t i = 0; i < lanes; ++i) {
                    b_.values[begin + k * panel_width + i] *= values[i];
                    b_.exponents[begin + k * panel_width + i] += exponents[i];
                }
            }
        }
    }

    /// Decodes the first vectors of `words_`, and puts them `stride` apart.
    HWY_INLINE void decode(const Decoder decoder, std::size_t vectors, const Operand& to,
                           std::size_t at, std::size_t stride) {
        // A group is aligned by its scales alone, so its nonzero elements have exponent 0.
        const Ints highest = ints(problem_.path.group_size > 1 ? 0 : f32_bias);
        const bool drops_sign = problem_.path.flush_operands == Flush::positive;
        for (std::size_t i = 0; i < vectors; ++i, at += stride) {
            Ints value = decoder.value(load(words_.at(i * lanes)));
            if (HWY_UNLIKELY(drops_sign)) value = bits_of(as_floats(value) + hn::Zero(f32));
            hn::Store(hn::Min(exponent_of(decoder.power(value)), highest), i32,
                      to.exponents.at(at));
            const hn::Half<decltype(f32)> half;
            hn::Store(hn::PromoteTo(f64, hn::LowerHalf(half, as_floats(value))), f64,
                      to.values.at(at));
            hn::Store(hn::PromoteTo(f64, hn::UpperHalf(half, as_floats(value))), f64,
                      to.values.at(at + double_lanes));
        }
    }

    /// The instruction's share of one of its scale blocks. A long step can start inside one.
    Span scale_block(Span instruction, std::size_t index) const {
        const std::size_t length = problem_.scale_block;
        const std::size_t start = (instruction.begin / length + index) * length;
        const auto clipped = [instruction](std::size_t k) {
            return std::clamp(k, instruction.begin, instruction.begin + instruction.size);
        };
        return {clipped(start), clipped(start + length) - clipped(start), index};
    }

    struct Scale {
        double value;
        std::int32_t exponent;
    };

    Scale scale_at(const View& scales, std::size_t row, Span block) const {
        const Number scale =
            unpack(*problem_.scale_format, scales.get(row, block.begin / problem_.scale_block));
        if (scale.is_nan()) return {std::numeric_limits<double>::quiet_NaN(), no_exponent};
        if (scale.is_zero()) {
            const bool in_group = problem_.path.group_size > 1;
            return {in_group ? power_of_two(zero_scale_exponent) : 0, no_exponent};
        }
        return {static_cast<int>(scale.significand) * power_of_two(scale.unit()), scale.exponent};
    }

    const Problem& problem_;
    Decoder a_decoder_;
    Decoder b_decoder_;
    Decoder d_decoder_;
    Rounder rounder_;
    bool adjusts_;
    bool usual_;
    std::size_t b_depth_;
    Buffer<std::uint32_t> words_;
    Operand a_;  ///< One row of one instruction.
    Operand b_;  ///< One instruction of one panel.
    std::array<std::uint32_t, max_step_length> b_rows_{};
    /// The first k and column of what each strip of `b_` holds.
    std::array<std::optional<std::pair<std::size_t, std::size_t>>, panel_strips> decoded_;
};

}  // namespace tcgen05::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
