// The design's words that a search looks at, and what a datapath makes of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <tcgen05/request.h>

#include "core/arithmetic/reference.h"

namespace tcgen05::diagnosis {

struct SampledWord {
    Request request;  ///< Legal. Its datapath is whichever was tried last.
    std::size_t row;
    std::size_t column;
    std::uint32_t actual;

    std::uint32_t with(const Datapath& path) {
        request.datapath = path;
        return reference_word(Problem(request), row, column);
    }
};

/// Of one operation, in a shuffled order, so that any first few are a fair sample.
using Sample = std::vector<SampledWord>;

}  // namespace tcgen05::diagnosis
