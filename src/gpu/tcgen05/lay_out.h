// The two halves of `lay_out`, for a caller that moves or alters the instructions in between.
#pragma once

#include <cstddef>
#include <vector>

#include <tcgen05/isa/lay_out.h>

namespace tcgen05::isa {

/// The logical K of a request, and how much of it each instruction takes.
struct Depth {
    std::size_t total, step;
};

/// Instructions that accumulate into one D, with their operands from address 0 of both memories on.
struct Chain {
    std::vector<MmaInstruction> instructions;
    std::size_t smem_bytes = 0;
    std::size_t columns = 0;
};

/// B gets room for `spare_b_columns` more, which `.ws` can shift in. Throws if the memories cannot
/// hold K.
Chain chain_for(const Operation& operation, InstructionDescriptor idesc,
                const LayoutOptions& options, Depth depth, std::size_t spare_b_columns = 0);

/// Stores the request's inputs where the program's instructions read them, into memories of zeros.
void store_inputs(const Request& request, Depth depth, Program& program);

}  // namespace tcgen05::isa
