// `mma.sync` and `mma.sp` in a kernel.
#pragma once

#include <tcgen05/isa/ptx.h>

#include "gpu/scalar/scalar.h"

namespace tcgen05::gpu {

/// The target whose tensor-core instructions a module may use. sm_80 stands for those before it,
/// such as nvcc's default.
ptx::Target running_target(const ptx::Module& module);

/// The machine is a B200, so the arithmetic is that of sm_100's warp-level instruction, unless the
/// module is for a later target. Throws `Error` for a form that is illegal or not modelled.
Scalar decode_warp_mma(const ptx::Statement& statement, const ptx::Function& function,
                       const ptx::Module& module);

}  // namespace tcgen05::gpu
