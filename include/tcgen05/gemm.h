// A layer above `mma`: what a kernel does before and after the tensor core. See docs/gemm.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tcgen05/array.h>
#include <tcgen05/executor.h>
#include <tcgen05/matrix.h>
#include <tcgen05/mma.h>
#include <tcgen05/quantise.h>
#include <tcgen05/scale_layout.h>

namespace tcgen05 {

struct GemmOperand {
    /// Words, or floats to round. If the operation has scales and none are given, floats to
    /// quantise.
    Array elements;
    /// M x blocks for A, N x blocks for B. Under `per_row` they are f32, M x 1 and N x 1. Under
    /// `per_block` they are f32, with a row for each row of the operand or for each 128.
    std::optional<Array> scales;
    std::optional<float> tensor_scale;  ///< NVFP4's second level, or `per_tensor`'s scale.
    bool packed = false;                ///< If these are 4-bit words, a byte holds two, along K.
    ScaleLayout scale_layout = ScaleLayout::row_major;  ///< Of `scales`.
    /// In place of all the above: an operand from `quantise`, so N x K for B. It brings its recipe
    /// and its scale rounding, which then serve the other operand too.
    const Quantised* quantised = nullptr;
};

/// D = A x B + C. It owns no data.
struct GemmRequest {
    Operation operation;
    Target target;
    std::optional<Datapath> datapath;  ///< In place of the target's.
    std::size_t instruction_k = 0;     ///< As in `Request`.
    int c_shift = 0;                   ///< As in `Request`.

    GemmOperand a;  ///< M x K, or M x K/2 beside metadata. A vector is a row.
    GemmOperand b;  ///< K x N. A vector is a column.
    /// M x N, or what NumPy would broadcast to that. It starts the accumulator, unless there is an
    /// alpha or a tensor scale: then it is added after them.
    std::optional<Array> c;
    std::optional<Array> metadata;  ///< Without it, a sparse operation compresses A.

    /// The accumulator restarts at this depth, a multiple of `instruction_k`, and the pieces are
    /// added in f32. 0 for never.
    std::size_t restart_k = 0;
    std::optional<float> alpha;  ///< A factor on A x B.
    /// f32, f16, bf16, e5m2 or e4m3. By default the operation's `d_type`; f32 for scaled integers.
    std::optional<Format> out_type;
    bool relu = false;  ///< Negative values become +0 before the rounding to `out_type`.

    std::optional<Recipe> recipe;
    /// How floats go to tf32: by the tensor core's own cut, or to `nearest_even` or `nearest_away`.
    Rounding tf32_rounding = Rounding::toward_zero;
    std::optional<ScaleRounding> scale_rounding;  ///< For the MX scales that `gemm` works out.
};

/// No option changes a bit of the result, nor do the host's floating-point modes.
struct GemmOptions {
    HostOptions host;
    bool measure_error = false;
    /// Called on the caller's thread with the stage and the part of it that is done. It may throw.
    std::function<void(std::string_view stage, double fraction)> progress;
    /// For a caller that wants the error more than D: overflow and underflow become warnings.
    bool report_losses = false;
};

/// D against an fp64 product.
struct ErrorStatistics {
    double largest = 0;   ///< Of the absolute errors.
    std::size_t row = 0;  ///< Where the largest is.
    std::size_t column = 0;
    double mean = 0;
    double mean_magnitude = 0;   ///< Of the fp64 result, to set the errors against.
    std::size_t not_finite = 0;  ///< Elements left out, because either result is not finite.
};

/// The elements of a matrix that its format's range did not hold.
struct Losses {
    std::size_t flushed = 0;     ///< Nonzero values that became zero.
    std::size_t clipped = 0;     ///< Values beyond the largest, whatever they became.
    std::size_t not_finite = 0;  ///< NaNs and infinities after the conversion.
};

/// Its own statistics are against the operands as the tensor core got them.
struct GemmError : ErrorStatistics {
    ErrorStatistics total;  ///< Against the caller's own values, so with the conversions' error.
    Losses a, b, c, d;
};

/// How an array became an operand.
enum class Conversion { words, rounded, quantised, cut };

struct GemmResult {
    Matrix d;  ///< M x N words of `out_type`.
    Format out_type = Format::f32;
    std::vector<std::size_t> shape;  ///< M and N, less those that came from a vector.
    std::size_t k = 0;

    struct Operand {
        Conversion conversion = Conversion::words;
        std::optional<float> tensor_scale;
        bool single_level = false;  ///< It came with NVFP4's block scales but no tensor scale.
    } a, b;
    std::optional<float> factor;  ///< Alpha times the tensor scales, if there is any of them.
    /// What ran, whether the request or a `Quantised` said so.
    std::optional<Recipe> recipe;
    std::optional<ScaleRounding> scale_rounding;  ///< None unless MX scales were worked out.
    std::optional<Rounding> tf32_rounding;        ///< None unless floats went to tf32.
    std::size_t restart_k = 0;
    std::optional<GemmError> error;
    std::string_view
        engine;  ///< Empty if an executor computed D, or there was nothing to multiply.
    std::vector<std::string> warnings;
    /// With an executor: the cycles of its requests, one after the other. Conversions and the steps
    /// after the tensor core are not timed.
    std::optional<Cycles> cycles;
};

/// Without restarts, factors and another `out_type`, D is what `mma` gives, untouched. With K = 0
/// it is C in `out_type`.
GemmResult gemm(const GemmRequest& request, const GemmOptions& options = {});
/// The same on an executor, which gets one request for all of D, or one for each piece of
/// `restart_k`. It is called only on the caller's thread, so that may be a SystemC thread. D has
/// the arithmetic of the executor's datapath unless the request has its own. An executor that
/// leaves D unwritten, as a timing-only one does, is refused.
GemmResult gemm(const GemmRequest& request, Executor& executor, const GemmOptions& options = {});

struct Comparison {
    std::size_t mismatches = 0;      ///< Words that differ in any bit.
    std::size_t nan_mismatches = 0;  ///< Those where just one side is NaN. They have no distance.
    std::uint64_t largest_ulps = 0;  ///< Steps between two values. The two zeros are 0 apart.
    std::size_t row = 0;             ///< Where the largest is; or else the first mismatch.
    std::size_t column = 0;
    double mean_ulps = 0;
};

/// Compares two arrays of one shape, each of words or of floats in just this format.
Comparison compare(Format format, const Array& expected, const Array& actual);

}  // namespace tcgen05
