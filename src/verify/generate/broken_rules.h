// The ways in which a generated instruction is made illegal.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/generate/instructions.h"

namespace tcgen05::generate {

/// A legal instruction that is about to be altered.
struct Mutant {
    Mutant(Random& source, Room machine, isa::AnyInstruction legal);

    isa::MmaInstruction& mma() { return std::get<isa::MmaInstruction>(instruction); }

    Random& random;
    Room room;
    isa::AnyInstruction instruction;
    // Those of an MMA, as it was.
    isa::InstructionDescriptor idesc;
    Operation operation;
    std::optional<unsigned> bad_nibble;  ///< To be put in its metadata.
};

struct BrokenRule {
    std::string name;  ///< Such as `mma.illegal_n`.
    isa::Opcode opcode;
    /// Breaks this rule and no other. Returns false if the instruction does not lend itself to
    /// that, and may then have spoilt it.
    bool (*apply)(Mutant&);
};

const std::vector<BrokenRule>& broken_rules();

}  // namespace tcgen05::generate
