// From a caller's arrays to the words that the tensor core gets.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <tcgen05/gemm.h>

#include "gemm/recipe.h"

namespace tcgen05 {

ScaleLayout parse_scale_layout(std::string_view text);

struct GemmInputs {
    Converted a;  ///< As given: a full A is still full.
    Converted b;
    Converted c;           ///< Its words are M x N, or empty. Its floats are not broadcast.
    ScaledWords stored_a;  ///< What the tensor core gets: of a sparse A, the half.
    Words metadata;
    std::vector<std::string> warnings;
};

/// Whether A x B is multiplied by a factor even without a tensor scale of NVFP4.
inline bool is_scaled_in_f32(const GemmRequest& request) {
    return request.alpha || (request.recipe && request.recipe != Recipe::cast);
}

/// What floats in C are rounded to. After a factor, C is added in f32 and not in the accumulator.
inline Format c_value_type(const Operation& operation, bool scaled_in_f32) {
    return scaled_in_f32 ? Format::f32 : operation.d_type;
}

/// The format of D. Throws for an `out_type` that a kernel cannot store.
Format output_type(const GemmRequest& request);

/// Checks every shape before it converts anything. Its errors name the array.
GemmInputs prepare_inputs(const GemmRequest& request, const GemmOptions& options);
/// The product as one request, without a D.
Request whole_request(const GemmRequest& request, const GemmInputs& inputs);

/// Workers that report their progress as `stage`.
inline Workers workers_for(const GemmOptions& options, std::string_view stage) {
    Workers workers{options.host.threads, {}};
    if (options.progress) {
        workers.progress = [&options, stage](double done) { options.progress(stage, done); };
    }
    return workers;
}

}  // namespace tcgen05
