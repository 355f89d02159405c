// The steps after the accumulator, which `gemm` and the accelerator share.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <tcgen05/gemm.h>

namespace tcgen05 {

/// What becomes of a sum.
struct EpilogueSteps {
    std::optional<float> factor;
    Format c_type = Format::f32;  ///< Of the C that is added after the factor.
    bool relu = false;
    Format out_type = Format::f32;
};

/// sums[i] = fma(x[i], y[i], sums[i]). Needs a `DefaultFloatMode`.
void add_products(const float* x, const float* y, float* sums, std::size_t count);

/// A NaN stays one, and -0 becomes +0.
inline double relu(double value) { return value <= 0 ? 0 : value; }

/// Each call returns what the rounding to `out_type` has flushed and clipped. Any number of
/// threads may call at once, in any floating-point mode.
class Epilogue {
public:
    explicit Epilogue(const EpilogueSteps& steps) : steps_(steps) {}

    /// `sums` is row-major. `c` may be empty, and counts only with a factor.
    Losses apply(const std::vector<float>& sums, const View& c, const MutableView& out) const;
    /// Only ReLU and the rounding, of words that may be `out` itself. No words stand for zeros.
    Losses convert(const View& words, Format type, const MutableView& out) const;

private:
    EpilogueSteps steps_;
};

}  // namespace tcgen05
