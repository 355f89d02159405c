// Words as floats. An f32 holds every element and result exactly.
#if defined(TCGEN05_KERNELS_FLOATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TCGEN05_KERNELS_FLOATS_INL_H
#undef TCGEN05_KERNELS_FLOATS_INL_H
#else
#define TCGEN05_KERNELS_FLOATS_INL_H
#endif

#include "core/arithmetic/sums.h"
#include "core/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tcgen05::kernels::HWY_NAMESPACE {

/// Turns words of a signed floating-point format into the bits of floats.
class Decoder {
public:
    /// `min_exponent` is the exponent that the format's small numbers count as having. If it
    /// `flushes`, they become zeros of their sign.
    Decoder(const FormatInfo& format, int min_exponent, bool flushes = false)
        : to_sign_(31 - magnitude_bits(format) - format.dropped_bits),
          to_fraction_(f32_fraction_bits - format.fraction_bits - format.dropped_bits),
          magnitude_mask_(nan_magnitude(format) << format.dropped_bits),
          subnormal_mask_(flushes ? 0 : low_bits(f32_fraction_bits)),
          largest_(largest_magnitude(format) << format.dropped_bits << to_fraction_),
          min_normal_(power_bits(format.min_exponent())),
          min_power_(power_bits(min_exponent)) {}
    explicit Decoder(const FormatInfo& format) : Decoder(format, format.min_exponent()) {}

    HWY_INLINE Ints value(Ints words) const {
        constexpr std::int32_t leading_bit = 1 << f32_fraction_bits;
        const Ints magnitude = hn::ShiftLeftSame(words & splat(magnitude_mask_), to_fraction_);
        const Ints normal = magnitude + ints(min_normal_ - leading_bit);
        // A subnormal is given a leading bit, which a subtraction takes away again.
        const Ints min_normal = ints(min_normal_);
        const Floats with_leading_bit =
            as_floats((magnitude & splat(subnormal_mask_)) | min_normal);
        const Ints subnormal = bits_of(with_leading_bit - as_floats(min_normal));
        const Ints finite = hn::IfThenElse(magnitude < ints(leading_bit), subnormal, normal);
        const Ints special =
            hn::IfThenElseZero(magnitude > splat(largest_), ints(f32_exponent_mask));
        return finite | special | (hn::ShiftLeftSame(words, to_sign_) & splat(0x80000000));
    }

    /// 2^exponent of a value, or 0 for a zero.
    HWY_INLINE Ints power(Ints value) const {
        return hn::IfThenZeroElse((value & ints(0x7fffffff)) == ints(0),
                                  hn::Max(value & ints(f32_exponent_mask), ints(min_power_)));
    }

private:
    int to_sign_;
    int to_fraction_;
    std::uint32_t magnitude_mask_;
    std::uint32_t subnormal_mask_;
    std::uint32_t largest_;
    std::int32_t min_normal_;
    std::int32_t min_power_;
};

/// The decoder for A or B. A split's operands count as converted to f16.
inline Decoder operand_decoder(const Problem& problem, const FormatInfo& format) {
    const bool split = problem.path.schedule == Schedule::split_then_add;
    return {format, (split ? info(Format::f16) : format).min_exponent(),
            problem.path.flush_operands != Flush::none};
}

HWY_INLINE IntMask is_nan(Ints value) {
    return (value & ints(0x7fffffff)) > ints(f32_exponent_mask);
}

/// Turns the bits of floats that D's format holds exactly into its words.
class Encoder {
public:
    explicit Encoder(const Problem& problem)
        : format_(problem.request.operation.d_type),
          nan_(nan_word(problem.path, problem.d_format)),
          zero_(problem.path.zero_sign == ZeroSign::positive ? 0.0F : -0.0F) {}

    HWY_INLINE Ints word(Ints value) const {
        Ints result = bits_of(as_floats(value) + hn::Set(f32, zero_));
        if (format_ == Format::f16) result = f16_word(result);
        if (format_ == Format::bf16) result = hn::ShiftRight<16>(result) & ints(0xffff);
        return hn::IfThenElse(is_nan(value), splat(nan_), result);
    }

private:
    static HWY_INLINE Ints f16_word(Ints value) {
        const Ints magnitude = value & ints(0x7fffffff);
        const Ints normal =
            hn::Min(hn::ShiftRight<13>(magnitude - ints(power_bits(-15))), ints(0x7c00));
        const Ints subnormal = truncate(as_floats(magnitude) * hn::Set(f32, 0x1p24F));
        return hn::IfThenElse(magnitude < ints(power_bits(-14)), subnormal, normal) |
               (hn::ShiftRight<16>(value) & ints(0x8000));
    }

    Format format_;
    std::uint32_t nan_;
    float zero_;  ///< Adding +0 makes every zero positive, and adding -0 changes nothing.
};

/// 2^extra / power, for a power of two.
HWY_INLINE Floats reciprocal(Floats power, int extra = 0) {
    const auto biases = static_cast<std::uint32_t>(2 * f32_bias + extra);
    return as_floats(splat(biases << f32_fraction_bits) - bits_of(power));
}

/// What a fast kernel needs in order to align a step's terms.
struct Alignment {
    Floats scale;  ///< 2^(bits - E), or 0 where the step leaves C as it is.
    Floats c;      ///< C x scale.
};

/// `largest` is 2^E, and `lowest` is below the exponent of any product. So a smaller E means a step
/// without products, and its result is C. It is also C where that is not finite.
HWY_INLINE Alignment align(Ints largest, Ints c, int lowest, int bits) {
    // Adding 1 to the exponent makes infinity negative, so one comparison finds both cases.
    const IntMask unchanged = largest + ints(1 << f32_fraction_bits) < ints(power_bits(lowest + 1));
    const Ints inverse = bits_of(reciprocal(as_floats(largest), bits));
    const Floats scale = as_floats(hn::IfThenZeroElse(unchanged, inverse));
    return {scale, as_floats(hn::IfThenZeroElse(unchanged, bits_of(as_floats(c) * scale)))};
}

HWY_INLINE Ints unless_unchanged(Floats scale, Ints result, Ints c) {
    return hn::IfThenElse(bits_of(scale) == ints(0), c, result);
}

/// Alignment and result are cut toward zero, and Emin is too low to touch a normal f32. A sticky
/// bit then changes nothing.
inline bool truncates_to_f32(const Problem& problem) {
    const Datapath& path = problem.path;
    return problem.request.operation.d_type == Format::f32 &&
           path.alignment == Rounding::toward_zero && path.rounding == Rounding::toward_zero &&
           path.min_exponent.value_or(-126) <= -126;
}

}  // namespace tcgen05::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
