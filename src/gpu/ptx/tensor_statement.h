// The tensor-core instructions of a module, and whether ptxas would assemble them.
#pragma once

#include <tcgen05/isa/ptx.h>

#include "gpu/ptx/module.h"

namespace tcgen05::ptx {

/// Ten times a `.version`.
inline constexpr int newest_version = 94;

/// Whether it is `mma`, `tcgen05`, `wmma` or `wgmma`, in any letter case.
bool is_tensor_opcode(std::string_view first_word);

/// The opcode of a `tcgen05` instruction has its second word, as in `tcgen05.ld`.
Instruction instruction_of(const Statement& statement, const Function& function);

/// The verdict on the qualifiers and operands of `mma`, `mma.sp` and every `tcgen05` instruction.
/// Any other statement is legal. So is a tensor-core instruction whose rules are not known here,
/// such as `wmma` or `mma` on f64, but with a warning.
Verdict check(const Statement& statement, const Function& function, Target target,
              int version = newest_version);

}  // namespace tcgen05::ptx
