// A second model of one tcgen05 instruction, which shares no arithmetic with the library and can be
// given one flaw that no datapath expresses.
#pragma once

#include <cstdint>

#include <tcgen05/test_vector.h>

namespace tcgen05::tb {

// clang-format off
enum class Flaw {
    none,
    normalised_scales, normalised_c, infinity_times_zero, plus_infinity_wins,
    cancelled_group_dropped, zero_scale_kept, nan_scale_skipped,
    saturation_per_product, saturation_swapped, symmetric_saturation, signedness_of_b,
    sorted_indices, unselected_nan,
};
// clang-format on

/// For a vector of the default target, with one word and one instruction.
std::uint32_t wrong_word(const TestVector& vector, Flaw flaw);

}  // namespace tcgen05::tb
