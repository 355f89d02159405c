// Random legal instructions, without their data.
#pragma once

#include <cstddef>
#include <vector>

#include <tcgen05/isa/instruction.h>

#include "verify/generate/random.h"

namespace tcgen05::generate {

/// The machine that the instructions must fit.
struct Room {
    std::size_t smem_bytes;
    unsigned sms;
};

/// The operands of any instruction that is drawn here fit in so much shared memory.
inline constexpr std::size_t most_operand_bytes = std::size_t{96} << 10;

/// One to three instructions that accumulate into one D.
std::vector<isa::MmaInstruction> draw_mmas(Random& random, const Operation& operation, Room room);
isa::CopyInstruction draw_copy(Random& random, Room room);
isa::ShiftInstruction draw_shift(Random& random, Room room);
/// An `ld` or an `st`.
isa::TmemAccess draw_access(Random& random, bool is_store);
isa::CommitInstruction draw_commit(Random& random, Room room);

/// The registers of the whole warp. The repeat need not be legal.
std::size_t registers_of(const isa::TmemAccess& access);
/// The columns that a thread's registers span. The repeat need not be legal.
std::size_t columns_of(const isa::TmemAccess& access);

template <typename Items>
auto draw_from(Random& random, const Items& items) {
    return items[random.below(items.size())];
}

}  // namespace tcgen05::generate
