// The error of a sweep's point against fp64, on a sample of D at the full depth K.
#pragma once

#include <tcgen05/gemm.h>

#include "sweep/sweep_file.h"

namespace tcgen05::cli {

struct Accuracy {
    std::size_t m = 0;  ///< Of the sample.
    std::size_t n = 0;
    GemmError error;
    /// Against the operands before they were rounded or quantised, over that product's mean
    /// magnitude. Empty for operands that are raw words, or where a result is not finite.
    std::optional<double> total_error;
    std::vector<std::string> warnings;
};

/// The most of K that one accumulator sums. The parts of a given tile's split K are added in f32,
/// as after a restart. The best tile's split is left out, so that timing never changes an error.
std::size_t chain_k(const SweepPoint& point);
Accuracy measure_accuracy(const SweepPoint& point, std::size_t sample, unsigned threads);

}  // namespace tcgen05::cli
