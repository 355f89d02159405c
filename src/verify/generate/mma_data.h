// Corner data for a chain of MMAs, in the memories where the instructions read it.
#pragma once

#include <tcgen05/config.h>
#include <tcgen05/isa/lay_out.h>
#include <tcgen05/matrix.h>

#include "verify/generate/random.h"

namespace tcgen05::generate {

/// Fills the program's memories, which hold zeros. Returns the D that its instructions must leave.
Matrix fill_mma_data(Random& random, const ModelConfig& config, isa::Program& program);

}  // namespace tcgen05::generate
