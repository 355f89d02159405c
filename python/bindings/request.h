// The arguments that `mma`, `gemm`, `explain`, `check` and coverage share.
#pragma once

#include <nanobind/stl/variant.h>

#include <tcgen05/gemm.h>

#include "conversions.h"

namespace tcgen05::python {

/// Elements, scales, tensor scale, and whether the elements are packed.
using OperandParts = std::tuple<Items, std::optional<Items>, std::optional<float>, bool>;
using GivenOperand = std::variant<OperandParts, const Quantised*>;

GemmRequest to_request(const GivenOperand& a, const GivenOperand& b, const std::optional<Items>& c,
                       const std::optional<Items>& metadata, Name operation,
                       const TargetNames& target, const GivenDatapath& path, bool interleaved,
                       std::size_t instruction_k, int c_shift, OptionalName recipe);

}  // namespace tcgen05::python
