// From a caller's arrays to the words that the tensor core gets.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <tcgen05/gemm.h>

#include "gemm/grid.h"

namespace tcgen05 {

struct GemmInputs {
    struct Side {
        Words elements;
        Words scales;
        GemmResult::Operand account;
    };

    Side a, b;
    Words c;  ///< M x N, or empty.
    Format c_type = Format::f32;
    Words metadata;
    std::vector<std::string> warnings;
};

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
