// How the general kernel's sums, which are doubles, become values of D's format.
#if defined(TCGEN05_KERNELS_ROUNDING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TCGEN05_KERNELS_ROUNDING_INL_H
#undef TCGEN05_KERNELS_ROUNDING_INL_H
#else
#define TCGEN05_KERNELS_ROUNDING_INL_H
#endif

#include <cstring>
#include <limits>

#include "core/kernels/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tcgen05::kernels::HWY_NAMESPACE {

constexpr std::size_t double_lanes = lanes / 2;
constexpr hn::RebindToSigned<decltype(f64)> i64;
using DoubleMask = hn::Mask<decltype(f64)>;

HWY_INLINE Doubles doubles(double value) { return hn::Set(f64, value); }
HWY_INLINE Doubles infinities() { return doubles(std::numeric_limits<double>::infinity()); }
HWY_INLINE DoubleMask is_finite(Doubles value) { return hn::Abs(value) < infinities(); }

HWY_INLINE double power_of_two(int exponent) {
    const auto bits = static_cast<std::uint64_t>(exponent + 1023) << 52;
    double value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

HWY_INLINE Doubles powers_of_two(int exponent) { return doubles(power_of_two(exponent)); }

HWY_INLINE Doubles powers_of_two(hn::Vec<hn::Half<decltype(i32)>> exponents) {
    return hn::BitCast(f64, hn::ShiftLeft<52>(hn::PromoteTo(i64, exponents) + hn::Set(i64, 1023)));
}

HWY_INLINE Doubles reciprocal(Doubles power) {
    return hn::BitCast(f64, hn::Set(i64, std::int64_t{2046} << 52) - hn::BitCast(i64, power));
}

/// 2^exponent of a value, but at least 2^lowest. It is finite for every value.
HWY_INLINE Doubles power_of(Doubles value, int lowest) {
    return hn::Min(hn::Max(hn::And(value, infinities()), powers_of_two(lowest)),
                   powers_of_two(600));
}

/// A zero of the value's sign in place of it, where `flushed` is set.
HWY_INLINE Doubles zero_where(DoubleMask flushed, Doubles value) {
    return hn::IfThenElse(flushed, hn::And(value, doubles(-0.0)), value);
}

HWY_INLINE Doubles to_integer(Doubles value, Rounding rounding) {
    if (HWY_LIKELY(rounding == Rounding::toward_zero)) return hn::Trunc(value);
    if (rounding == Rounding::nearest_even) return hn::Round(value);
    if (rounding == Rounding::down) return hn::Floor(value);
    if (rounding == Rounding::up) return hn::Ceil(value);
    // The addition rounds toward zero, so it never reaches the next integer by itself.
    if (rounding == Rounding::nearest_away)
        return hn::Trunc(value + hn::CopySignToAbs(doubles(0.5), value));
    const Doubles halved = hn::Trunc(value * doubles(0.5));
    return hn::IfThenElse(hn::Trunc(value) == value, value,
                          halved + halved + hn::CopySignToAbs(doubles(1), value));
}

HWY_INLINE Doubles load_doubles(const std::uint32_t* float_bits) {
    const hn::Rebind<std::uint32_t, decltype(f64)> words;
    const hn::Rebind<float, decltype(f64)> floats;
    return hn::PromoteTo(f64, hn::BitCast(floats, hn::LoadU(words, float_bits)));
}

/// The kernels' `to_word`. An exact zero keeps the sign that it comes with.
class Rounder {
public:
    Rounder(const Datapath& path, const FormatInfo& format)
        : rounding_(path.rounding),
          underflow_(path.underflow),
          result_bits_(path.result_bits),
          min_exponent_(format.min_exponent()),
          too_large_(power_of_two(format.bias + 1)),
          positive_overflow_(overflow_value(false, path, format)),
          negative_overflow_(-overflow_value(true, path, format)),
          usual_(path.underflow == Underflow::gradual && path.overflow == OnOverflow::infinity) {}

    /// Stores the bits of floats.
    HWY_INLINE void store(Doubles exact, std::uint32_t* float_bits) const {
        const Doubles value = rounded(exact, min_exponent_);
        const DoubleMask overflows = hn::Abs(value) >= doubles(too_large_);
        Doubles result = hn::IfThenElse(overflows, hn::CopySignToAbs(infinities(), value), value);
        if (HWY_UNLIKELY(!usual_)) {
            const Doubles limit = hn::IfThenElse(value < doubles(0), doubles(negative_overflow_),
                                                 doubles(positive_overflow_));
            result = hn::IfThenElse(hn::And(overflows, is_finite(exact)), limit, value);
            if (underflow_ != Underflow::gradual)
                result = zero_where(is_tiny(exact, value), result);
        }
        const hn::Rebind<std::uint32_t, decltype(f64)> words;
        const hn::Rebind<float, decltype(f64)> floats;
        hn::StoreU(hn::BitCast(words, hn::DemoteTo(floats, result)), words, float_bits);
    }

private:
    static double overflow_value(bool negative, const Datapath& path, const FormatInfo& format) {
        if (overflow_magnitude(negative, path, format) > largest_magnitude(format))
            return std::numeric_limits<double>::infinity();
        return power_of_two(format.bias + 1) - power_of_two(format.bias - path.result_bits);
    }

    HWY_INLINE Doubles rounded(Doubles exact, int min_exponent) const {
        const Doubles unit = power_of(exact, min_exponent) * powers_of_two(-result_bits_);
        return to_integer(exact * reciprocal(unit), rounding_) * unit;
    }

    HWY_INLINE DoubleMask is_tiny(Doubles exact, Doubles value) const {
        if (underflow_ == Underflow::flush_before_rounding) value = exact;
        // Only a sum just under the smallest normal number can round up to it.
        if (underflow_ == Underflow::flush_after_rounding)
            value = rounded(exact, min_exponent_ - 1);
        return hn::Abs(value) < powers_of_two(min_exponent_);
    }

    Rounding rounding_;
    Underflow underflow_;
    int result_bits_;
    int min_exponent_;
    double too_large_;
    double positive_overflow_;
    double negative_overflow_;
    bool usual_;
};

/// Applies `flush_c` to whole vectors of sums.
HWY_INLINE void flush_sums(const Problem& problem, std::uint32_t* sums, std::size_t count) {
    if (HWY_LIKELY(problem.path.flush_c == Flush::none)) return;
    const Ints min_normal = ints(power_bits(problem.d_format.min_exponent()));
    const Ints sign = splat(problem.path.flush_c == Flush::keep_sign ? 0x80000000 : 0);
    for (std::size_t i = 0; i < count; i += lanes) {
        const Ints sum = load(sums + i);
        store(hn::IfThenElse((sum & ints(0x7fffffff)) < min_normal, sum & sign, sum), sums + i);
    }
}

/// The last step of `Schedule::split_then_add`. A sum of two floats that a double does not hold is
/// nowhere near a tie, so rounding it twice does no harm.
inline void add_partial_sums(const Problem& problem, std::uint32_t* partial, std::uint32_t* tile,
                             std::size_t count) {
    flush_sums(problem, partial, count);
    flush_sums(problem, tile, count);
    const Rounder rounder(final_addition(problem.path, problem.d_format), problem.d_format);
    const bool drops_sign = problem.path.zero_sign == ZeroSign::underflow;
    for (std::size_t i = 0; i < count; i += double_lanes) {
        const Doubles sum = load_doubles(tile + i) + load_doubles(partial + i);
        rounder.store(drops_sign ? sum + doubles(0) : sum, tile + i);
    }
}

}  // namespace tcgen05::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
