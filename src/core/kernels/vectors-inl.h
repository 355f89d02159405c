// The kernels' vector types, and the operations that Highway 1.0 lacks.
#if defined(TCGEN05_KERNELS_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TCGEN05_KERNELS_VECTORS_INL_H
#undef TCGEN05_KERNELS_VECTORS_INL_H
#else
#define TCGEN05_KERNELS_VECTORS_INL_H
#endif

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <hwy/highway.h>

#include "core/kernels/blocks.h"

HWY_BEFORE_NAMESPACE();
namespace tcgen05::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> f32;
constexpr hn::ScalableTag<double> f64;
constexpr hn::ScalableTag<std::int32_t> i32;
constexpr hn::ScalableTag<std::uint32_t> u32;
constexpr hn::ScalableTag<std::int16_t> i16;
constexpr hn::ScalableTag<std::uint8_t> u8;

using Floats = hn::Vec<decltype(f32)>;
using Doubles = hn::Vec<decltype(f64)>;
using Ints = hn::Vec<decltype(i32)>;
using Shorts = hn::Vec<decltype(i16)>;
using Bytes = hn::Vec<decltype(u8)>;
using IntMask = hn::Mask<decltype(i32)>;

/// Not `std::array`, whose members are compiled for the baseline instruction set.
template <typename Vector, std::size_t Count>
using Vectors = Vector[Count];  // NOLINT(modernize-avoid-c-arrays)

constexpr std::size_t lanes = hn::MaxLanes(f32);
constexpr std::size_t panel_width = panel_strips * lanes;

constexpr int f32_fraction_bits = 23;
constexpr int f32_bias = 127;
constexpr std::int32_t f32_exponent_mask = 0x7f800000;

/// The bits of the float 2^exponent.
constexpr std::int32_t power_bits(int exponent) {
    return (exponent + f32_bias) * (1 << f32_fraction_bits);
}

HWY_INLINE Ints ints(std::int32_t value) { return hn::Set(i32, value); }
HWY_INLINE Ints splat(std::uint32_t word) { return ints(static_cast<std::int32_t>(word)); }
HWY_INLINE Ints bits_of(Floats value) { return hn::BitCast(i32, value); }
HWY_INLINE Floats as_floats(Ints bits) { return hn::BitCast(f32, bits); }
HWY_INLINE Ints load(const std::uint32_t* words) { return hn::BitCast(i32, hn::LoadU(u32, words)); }
HWY_INLINE void store(Ints value, std::uint32_t* words) {
    hn::StoreU(hn::BitCast(u32, value), u32, words);
}
/// As a float, because on AMD's processors only that load needs no arithmetic unit.
HWY_INLINE Ints broadcast(const std::uint32_t* word) {
    float value = 0;
    std::memcpy(&value, word, sizeof value);
    return bits_of(hn::Set(f32, value));
}
HWY_INLINE bool any(IntMask mask) { return !hn::AllFalse(i32, mask); }
/// A bit for each lane.
HWY_INLINE std::uint64_t bits_of(IntMask mask) {
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(i32, mask, bits.data());
    return bits[0] | std::uint64_t{bits[1]} << 8;
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
#define TCGEN05_X86(operation) _mm512_##operation
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
#define TCGEN05_X86(operation) _mm256_##operation
#elif HWY_ARCH_X86
#define TCGEN05_X86(operation) _mm_##operation
#endif

/// Toward zero, for values in range. On x86 `ConvertTo` also saturates, which halves the rate.
HWY_INLINE Ints truncate(Floats value) {
#ifdef TCGEN05_X86
    return Ints{TCGEN05_X86(cvttps_epi32)(value.raw)};
#else
    return hn::ConvertTo(i32, value);
#endif
}

/// Multiplies signed 16-bit lanes, and adds each two neighbours into a 32-bit lane.
HWY_INLINE Ints multiply_pairs(Shorts a, Shorts b) {
#ifdef TCGEN05_X86
    return Ints{TCGEN05_X86(madd_epi16)(a.raw, b.raw)};
#else
    Ints second = hn::Zero(i32);
    const Ints first = hn::ReorderWidenMulAccumulate(i32, a, b, hn::Zero(i32), second);
    return hn::RearrangeToOddPlusEven(first, second);
#endif
}

/// Multiplies small unsigned bytes by signed ones, and adds each two neighbours into 16 bits.
HWY_INLINE Shorts multiply_byte_pairs(Ints unsigned_bytes, Ints signed_bytes) {
#ifdef TCGEN05_X86
    return Shorts{TCGEN05_X86(maddubs_epi16)(unsigned_bytes.raw, signed_bytes.raw)};
#else
    const Shorts a = hn::BitCast(i16, unsigned_bytes);
    const Shorts b = hn::BitCast(i16, signed_bytes);
    return (a & hn::Set(i16, 0xff)) * hn::ShiftRight<8>(hn::ShiftLeft<8>(b)) +
           hn::ShiftRight<8>(a) * hn::ShiftRight<8>(b);
#endif
}

/// `sum + term`, hidden from GCC, which would regroup a long sum into a tree, or keep two copies of
/// it, and run out of registers either way.
HWY_INLINE Ints accumulate(Ints sum, Ints term) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && HWY_COMPILER_GCC_ACTUAL
    auto result = sum.raw;
    asm("vpaddd %1, %0, %0" : "+v"(result) : "v"(term.raw));
    return Ints{result};
#else
    return sum + term;
#endif
}

/// How a lane's elements are multiplied and added to its sum.
enum class Dot {
    pairs,        ///< Two signed 16-bit integers.
    fused_pairs,  ///< The same in one instruction. It needs `has_vnni`.
    fused_bytes,  ///< Four unsigned bytes by four signed ones. It needs `has_vnni`.
};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
inline bool has_vnni() { return __builtin_cpu_supports("avx512vnni"); }

/// In assembly, because Highway 1.0 has VNNI only in a target that needs much else.
template <Dot Kind>
HWY_INLINE Ints add_dot(Ints sum, Ints a, Ints b) {
    auto result = sum.raw;
    if constexpr (Kind == Dot::fused_pairs) {
        asm("vpdpwssd %2, %1, %0" : "+v"(result) : "v"(a.raw), "v"(b.raw));
    } else if constexpr (Kind == Dot::fused_bytes) {
        asm("vpdpbusd %2, %1, %0" : "+v"(result) : "v"(a.raw), "v"(b.raw));
    } else {
        return accumulate(sum, multiply_pairs(hn::BitCast(i16, a), hn::BitCast(i16, b)));
    }
    return Ints{result};
}
#else
constexpr bool has_vnni() { return false; }

template <Dot Kind>
HWY_INLINE Ints add_dot(Ints sum, Ints a, Ints b) {
    return accumulate(sum, multiply_pairs(hn::BitCast(i16, a), hn::BitCast(i16, b)));
}
#endif

#undef TCGEN05_X86

}  // namespace tcgen05::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
