// Integer dot products over a patch of a tile, which stays in registers.
#if defined(TCGEN05_KERNELS_PATCH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TCGEN05_KERNELS_PATCH_INL_H
#undef TCGEN05_KERNELS_PATCH_INL_H
#else
#define TCGEN05_KERNELS_PATCH_INL_H
#endif

#include "core/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tcgen05::kernels::HWY_NAMESPACE {

constexpr std::size_t patch_rows = 4;
constexpr std::size_t patch_strips = lanes >= 16 ? 4 : 2;
using Patch = Vectors<Vectors<Ints, patch_strips>, patch_rows>;

/// A word holds consecutive k of one row or column. For each of `count` such words, `a` has
/// `tile_rows` rows side by side, and `b` has `panel_width` columns.
template <Dot Kind>
HWY_INLINE void multiply_patch(const std::uint32_t* a, const std::uint32_t* b, std::size_t count,
                               Patch& sums) {
    TCGEN05_UNROLL
    for (std::size_t i = 0; i < patch_rows * patch_strips; ++i) {
        sums[i / patch_strips][i % patch_strips] = ints(0);
    }
#pragma GCC unroll 4
    for (std::size_t word = 0; word < count; ++word, a += tile_rows, b += panel_width) {
        TCGEN05_UNROLL
        for (std::size_t i = 0; i < patch_rows * patch_strips; ++i) {
            Ints& sum = sums[i / patch_strips][i % patch_strips];
            sum = add_dot<Kind>(sum, broadcast(a + i / patch_strips),
                                load(b + i % patch_strips * lanes));
        }
    }
}

/// Two signed 16-bit integers in each lane.
HWY_INLINE Ints as_pair(Ints low, Ints high) {
    return (low & ints(0xffff)) | hn::ShiftLeft<16>(high);
}

}  // namespace tcgen05::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
