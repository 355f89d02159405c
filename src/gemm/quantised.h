// A `Quantised` as an operand of `gemm`.
#pragma once

#include <string_view>

#include <tcgen05/gemm.h>

#include "gemm/losses.h"

namespace tcgen05 {

/// The request with the recipe and the scale rounding that its `Quantised` operands bring. Throws
/// if they differ from each other or from the request's.
GemmRequest with_quantised_settings(GemmRequest request);

/// Borrows its words, and reads no element. Throws unless its members agree with each other.
ScaledWords borrowed_words(const Quantised& quantised, std::string_view role);

/// Throws unless it has the types and the blocks that the request needs. `block` counts the
/// elements that must share a scale, or is 0.
void require_suits(const Quantised& quantised, const GemmRequest& request, bool is_b,
                   std::size_t block);

}  // namespace tcgen05
