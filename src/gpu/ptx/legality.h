// The rules behind `check`, for pasted text and for the statements of a module alike.
#pragma once

#include "gpu/ptx/operands.h"
#include "gpu/ptx/targets.h"
#include "gpu/ptx/tensor_statement.h"

namespace tcgen05::ptx {

/// What an instruction asks of a target and of `.version`.
struct Needs {
    TargetRange targets;
    std::string feature;
    int version = 0;
};

/// From the words between the dots, with an MMA's qualifiers in the PTX manual's order.
Instruction make_instruction(const std::vector<std::string>& words,
                             std::vector<std::string> operands);
bool is_mma(const Instruction& instruction);
/// Why an instruction that may be legal PTX gets no verdict. Empty if it gets one.
std::string why_not_modelled(const Instruction& instruction);
/// Whether all its rules are known, so that `check` finding no fault means that it is legal.
bool is_checked(const Instruction& instruction);
/// Whether `warp_form` or `tcgen05_form` describes it, given that it is legal.
bool has_form(const Instruction& instruction);

/// `operands` is null if they are not known.
Verdict check(const Instruction& instruction, Target target, int version,
              const GivenOperands* operands);
/// For the `tcgen05` instructions other than the MMA. Throws if it is illegal on every target.
Needs read_tcgen05_other(const Instruction& instruction, const GivenOperands* operands);

}  // namespace tcgen05::ptx
