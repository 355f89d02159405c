// What the scheduler keeps about an instruction.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include <tcgen05/isa/detail/scheduler.h>

#include "gpu/tcgen05/races.h"

namespace tcgen05::isa::detail {

/// What every `Ticket` points to.
struct FullReceipt : Receipt {
    /// In the issuer and in its peer. Null where the instruction uses no memory.
    std::array<std::shared_ptr<const Footprint>, 2> footprints;
};

struct Scheduler::Work {
    /// The issuer, and its peer if the instruction is on the pair.
    std::vector<Scheduler*> sms() const {
        return on_pair && issuer->peer_ != nullptr ? std::vector{issuer, issuer->peer_}
                                                   : std::vector{issuer};
    }

    Scheduler* issuer = nullptr;
    std::uint64_t order = 0;   ///< Of issue, among the instructions of both SMs of a pair.
    Pipeline* unit = nullptr;  ///< None for a commit.
    bool on_pair = false;
    bool on_tensor_core = false;  ///< An `mma`, a `cp` or a `shift`.
    bool is_store = false;
    bool depends_on_results = false;  ///< A commit or a load.
    const char* unit_name = nullptr;
    Passage passage;
    tcgen05::detail::WorkDone done;  ///< In each SM that it involves.
    Claim claim;                     ///< Without its pointers.
    std::function<void()> at_start, at_completion;
    std::function<void()> at_refusal;  ///< In place of `at_completion`.
    FullReceipt receipt;
};

}  // namespace tcgen05::isa::detail
