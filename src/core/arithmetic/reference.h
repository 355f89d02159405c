// The slow, plain twin of the kernels: one word at a time, in integers only.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/arithmetic/problem.h"
#include "core/arithmetic/record.h"

namespace tcgen05 {

/// Appends its steps to `record`, if there is one.
std::uint32_t reference_word(const Problem& problem, std::size_t row, std::size_t column,
                             std::vector<RecordedStep>* record = nullptr);

/// The tf32 word that an operand's 32 bits act as.
std::uint32_t as_tf32(std::uint32_t word, Rounding rounding);

}  // namespace tcgen05
