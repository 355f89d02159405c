// SIMD loops over runs of numbers. Each does whole vectors of ordinary numbers and returns how many
// numbers that was. The scalar rules, which the loops must equal, do the others.
#pragma once

#include <cstddef>
#include <cstdint>

#include <tcgen05/format.h>

namespace tcgen05::simd {

/// No engine's vector has more floats.
inline constexpr std::size_t widest_vector = 16;

/// Values, and the elements and scales that they became.
struct LossRun {
    const float* values;
    const float* elements;
    const double* scales;
    /// Where each value's line has its sum of squares, that of its underflow, and the count of the
    /// values that it keeps. Value i uses entry `i & wrap`.
    double *squares, *underflow, *keeps;
    std::size_t wrap;
    double smallest_normal, half_largest_step;  ///< Of the elements.
    double smallest_scale;                      ///< Larger ones cause no underflow.
    std::size_t nonzero = 0, flushed = 0;
};

/// They need a `DefaultFloatMode`. Formats are signed floats, in containers of 8, 16 or 32 bits at
/// any alignment.
struct Loops {
    /// May stop at a word that is not finite. It prefetches as many words at `next`.
    std::size_t (*decode)(const FormatInfo& format, const void* words, int container_bits,
                          std::size_t count, float* values, const void* next);
    /// Rounds each value over its divisor, if there are any. Stops where that is not finite.
    std::size_t (*encode)(const FormatInfo& format, Overflow overflow, const float* values,
                          const float* divisors, std::size_t count, void* words,
                          int container_bits);
    /// Raises each peak to its value's magnitude. Stops at a value that is not finite.
    std::size_t (*raise_peaks)(const float* values, std::size_t count, float* peaks);
    /// The largest of each group of `width` peaks. It counts groups, and does all or none.
    std::size_t (*merge_peaks)(const float* peaks, std::size_t width, std::size_t groups,
                               float* largest);
    /// Values `first` to `end`. Stops at one that was clipped or is not finite.
    std::size_t (*add_losses)(LossRun& run, std::size_t first, std::size_t end);
    /// Each sum becomes fma(factor, term, sum). It does none without a fused instruction.
    std::size_t (*multiply_add)(const float* factors, const float* terms, std::size_t count,
                                float* sums);
};

/// Those of the engine that TCGEN05_ENGINE names, or else of the fastest. Null for the reference.
const Loops* loops();

}  // namespace tcgen05::simd
