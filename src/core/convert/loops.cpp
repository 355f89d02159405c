// The loops, compiled once for each instruction set, and the choice among them.
#include "core/convert/loops.h"

#include <cstdlib>

#include "core/arithmetic/number.h"
#include "core/kernels/kernels.h"
#include "core/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/convert/loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET & TCGEN05_KERNEL_TARGETS
#include "core/kernels/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tcgen05::kernels::HWY_NAMESPACE {
namespace {

static_assert(lanes <= simd::widest_vector);

/// How a format's magnitudes lie in an f32's bits.
struct Fields {
    explicit Fields(const FormatInfo& format)
        : shift(f32_fraction_bits - format.fraction_bits),
          sign_shift(31 - magnitude_bits(format)),
          dropped(format.dropped_bits),
          rebias(power_bits(-format.bias)),
          smallest_normal(power_bits(format.min_exponent())),
          anchor(power_bits(format.min_exponent() + shift)),
          largest(static_cast<std::int32_t>(largest_magnitude(format))) {}

    int shift, sign_shift, dropped;
    std::int32_t rebias, smallest_normal;
    std::int32_t anchor;  ///< The power of two whose last place is the smallest subnormal.
    std::int32_t largest;
};

HWY_INLINE Ints magnitude_of(Ints bits) { return bits & ints(0x7fffffff); }
HWY_INLINE bool any_not_finite(Ints magnitude) {
    return any(magnitude > ints(f32_exponent_mask - 1));
}
HWY_INLINE Ints shift_right(Ints bits, int count) {
    return hn::BitCast(i32, hn::ShiftRightSame(hn::BitCast(u32, bits), count));
}

template <int ContainerBits>
HWY_INLINE void narrow(Ints words, std::uint8_t* bytes) {
    if constexpr (ContainerBits == 32) {
        hn::StoreU(hn::BitCast(u8, words), u8, bytes);
    } else {
        const hn::Rebind<hwy::UnsignedFromSize<ContainerBits / 8>, decltype(i32)> containers;
        const hn::Repartition<std::uint8_t, decltype(containers)> as_bytes;
        hn::StoreU(hn::BitCast(as_bytes, hn::DemoteTo(containers, words)), as_bytes, bytes);
    }
}

template <int ContainerBits>
std::size_t decode_as(const FormatInfo& format, const std::uint8_t* bytes, std::size_t count,
                      float* values, const void* next) {
    const Fields fields(format);
    const Ints anchor = ints(fields.anchor);
    std::size_t at = 0;
    for (; at + lanes <= count; at += lanes) {
        __builtin_prefetch(static_cast<const char*>(next) + at * ContainerBits / 8, 0, 2);
        const Ints word = widen<ContainerBits>(bytes + at * ContainerBits / 8);
        const Ints on_top = hn::ShiftLeftSame(shift_right(word, fields.dropped), fields.sign_shift);
        if (fields.rebias == 0) {  // The top of an f32.
            hn::StoreU(as_floats(on_top), f32, values + at);
            continue;
        }
        const Ints magnitude = shift_right(magnitude_of(on_top), fields.sign_shift);
        if (any(magnitude > ints(fields.largest))) break;
        const Ints normal = hn::ShiftLeftSame(magnitude, fields.shift) + ints(fields.rebias);
        const Ints subnormal = bits_of(as_floats(anchor + magnitude) - as_floats(anchor));
        const Ints bits = hn::IfThenElse(normal < ints(fields.smallest_normal), subnormal, normal);
        hn::StoreU(hn::CopySignToAbs(as_floats(bits), as_floats(on_top)), f32, values + at);
    }
    return at;
}

template <int ContainerBits>
std::size_t encode_as(const FormatInfo& format, Overflow overflow, const float* values,
                      const float* divisors, std::size_t count, std::uint8_t* bytes) {
    const Fields fields(format);
    const bool saturates = overflow == Overflow::saturate || format.specials == Specials::none;
    const Ints ceiling = ints(fields.largest + (saturates ? 0 : 1));
    const Ints anchor = ints(fields.anchor);
    // Just under half of the last place, and the last bit, carry into it as ties to even do.
    const std::int32_t last_bit = fields.shift > 0 ? 1 : 0;
    const Ints offset = ints((1 << fields.shift) / 2 - last_bit - fields.rebias);
    std::size_t at = 0;
    for (; at + lanes <= count; at += lanes) {
        Floats value = hn::LoadU(f32, values + at);
        if (divisors != nullptr) value = value / hn::LoadU(f32, divisors + at);
        const Ints magnitude = magnitude_of(bits_of(value));
        if (any_not_finite(magnitude)) break;
        const Ints odd = shift_right(magnitude, fields.shift) & ints(last_bit);
        const Ints normal = shift_right(magnitude + offset + odd, fields.shift);
        const Ints subnormal = bits_of(as_floats(magnitude) + as_floats(anchor)) - anchor;
        const Ints rounded =
            hn::IfThenElse(magnitude < ints(fields.smallest_normal), subnormal, normal);
        const Ints sign = shift_right(bits_of(value) ^ magnitude, fields.sign_shift);
        narrow<ContainerBits>(hn::ShiftLeftSame(sign | hn::Min(rounded, ceiling), fields.dropped),
                              bytes + at * ContainerBits / 8);
    }
    return at;
}

std::size_t decode_run(const FormatInfo& format, const void* words, int container_bits,
                       std::size_t count, float* values, const void* next) {
    const auto* bytes = static_cast<const std::uint8_t*>(words);
    if (container_bits == 8) return decode_as<8>(format, bytes, count, values, next);
    if (container_bits == 16) return decode_as<16>(format, bytes, count, values, next);
    return decode_as<32>(format, bytes, count, values, next);
}

std::size_t encode_run(const FormatInfo& format, Overflow overflow, const float* values,
                       const float* divisors, std::size_t count, void* words, int container_bits) {
    auto* bytes = static_cast<std::uint8_t*>(words);
    if (container_bits == 8) return encode_as<8>(format, overflow, values, divisors, count, bytes);
    if (container_bits == 16)
        return encode_as<16>(format, overflow, values, divisors, count, bytes);
    return encode_as<32>(format, overflow, values, divisors, count, bytes);
}

std::size_t raise_peaks(const float* values, std::size_t count, float* peaks) {
    std::size_t at = 0;
    for (; at + lanes <= count; at += lanes) {
        const Ints magnitude = magnitude_of(bits_of(hn::LoadU(f32, values + at)));
        if (any_not_finite(magnitude)) break;
        hn::StoreU(hn::Max(as_floats(magnitude), hn::LoadU(f32, peaks + at)), f32, peaks + at);
    }
    return at;
}

std::size_t merge_peaks(const float* peaks, std::size_t width, std::size_t groups, float* largest) {
    if (width % lanes != 0) return 0;
    for (std::size_t group = 0; group < groups; ++group, peaks += width) {
        Floats most = hn::LoadU(f32, peaks);
        for (std::size_t at = lanes; at < width; at += lanes) {
            most = hn::Max(most, hn::LoadU(f32, peaks + at));
        }
        largest[group] = hn::GetLane(hn::MaxOfLanes(f32, most));
    }
    return groups;
}

HWY_INLINE Doubles load_as_doubles(const float* values) {
    return hn::PromoteTo(f64, hn::LoadU(hn::Rebind<float, decltype(f64)>(), values));
}

HWY_INLINE void add_to(double* sums, Doubles terms) {
    hn::StoreU(hn::LoadU(f64, sums) + terms, f64, sums);
}

std::size_t add_losses(simd::LossRun& totals, std::size_t first, std::size_t end) {
    constexpr std::size_t step = hn::MaxLanes(f64);
    simd::LossRun run = totals;  // A copy, which the stores cannot change.
    const Doubles zero = hn::Zero(f64);
    std::size_t at = first;
    for (; at + step <= end; at += step) {
        const Doubles value = load_as_doubles(run.values + at);
        const Doubles scale = hn::LoadU(f64, run.scales + at);
        const Doubles stored = load_as_doubles(run.elements + at) * scale;
        const Doubles magnitude = hn::Abs(value);
        const Doubles error = hn::Abs(stored - value);
        const auto is_rounded = error <= hn::Set(f64, run.half_largest_step) * scale;
        if (!hn::AllTrue(f64, is_rounded)) break;
        const auto is_nonzero = magnitude > zero;
        const auto is_low =
            hn::And(is_nonzero, magnitude < hn::Set(f64, run.smallest_normal) * scale);
        const auto is_flushed = hn::And(is_low, stored == zero);
        const auto underflows = hn::And(is_low, scale <= hn::Set(f64, run.smallest_scale));
        run.nonzero += hn::CountTrue(f64, is_nonzero);
        run.flushed += hn::CountTrue(f64, is_flushed);
        const std::size_t entry = at & run.wrap;
        add_to(run.squares + entry, value * value);
        add_to(run.underflow + entry, hn::IfThenElseZero(underflows, error * error));
        add_to(run.keeps + entry,
               hn::IfThenElseZero(hn::AndNot(is_flushed, is_nonzero), hn::Set(f64, 1)));
    }
    totals = run;
    return at - first;
}

std::size_t multiply_add(const float* factors, const float* terms, std::size_t count, float* sums) {
    constexpr bool is_fused = HWY_TARGET != HWY_SSE4;
    std::size_t at = 0;
    for (; is_fused && at + lanes <= count; at += lanes) {
        const Floats sum = hn::MulAdd(hn::LoadU(f32, factors + at), hn::LoadU(f32, terms + at),
                                      hn::LoadU(f32, sums + at));
        hn::StoreU(sum, f32, sums + at);
    }
    return at;
}

constexpr simd::Loops conversion_loops{decode_run,  encode_run, raise_peaks,
                                       merge_peaks, add_losses, multiply_add};

}  // namespace
}  // namespace tcgen05::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace tcgen05::simd {

const Loops* loops() {
    const char* wanted = std::getenv("TCGEN05_ENGINE");
    for (const kernels::Engine& engine : kernels::engines()) {
        if (wanted != nullptr && *wanted != '\0' && engine.name != wanted) continue;
#if HWY_TARGETS & HWY_AVX3
        if (engine.name == "avx512") return &kernels::N_AVX3::conversion_loops;
#endif
#if HWY_TARGETS & HWY_AVX2
        if (engine.name == "avx2") return &kernels::N_AVX2::conversion_loops;
#endif
#if HWY_TARGETS & HWY_SSE4
        if (engine.name == "sse4") return &kernels::N_SSE4::conversion_loops;
#endif
#if HWY_TARGETS & HWY_NEON
        if (engine.name == "neon") return &kernels::N_NEON::conversion_loops;
#endif
    }
    return nullptr;
}

}  // namespace tcgen05::simd
#endif
