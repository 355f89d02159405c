// What an `Sm` is configured with, and what it says about an instruction. See docs/sm.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include <tcgen05/config.h>
#include <tcgen05/isa/transfers.h>
#include <tcgen05/timing.h>

namespace tcgen05::isa {

/// A transfer takes its bytes / `bytes_per_cycle`, and completes `latency` cycles after that.
struct TransferCost {
    std::uint32_t latency = 32;
    std::uint32_t bytes_per_cycle = 128;
};

/// `timing.queue_depth` holds for the tensor core, and for each quarter. Tensor memory has its real
/// size, whatever `timing.tmem_bytes`. The defaults of the costs below are unmeasured.
struct SmConfig : ModelConfig {
    /// Not explicit, so that the module takes what `io::read_config` returns.
    SmConfig(const ModelConfig& model = {}) : ModelConfig(model) {}

    TransferCost cp, ld, st;
    std::uint32_t memory_cycles = 1;  ///< Of a transaction on either memory.
    bool strict = false;              ///< As in `ExecuteOptions`.
    HostOptions host;
};

/// `tcgen05.commit`.
struct CommitInstruction {
    std::uint32_t barrier = 0;  ///< The mbarrier's address in shared memory.
    bool multicast = false;     ///< Arrive in both SMs of the pair.
};

/// One instruction's progress.
struct Receipt {
    std::uint64_t index = 0;  ///< Counts all that this SM was given.
    std::string name;         ///< Such as `cp.32x128b.warpx4`.
    bool complete = false;    ///< It has had its effect, or never will.
    Verdict verdict;          ///< Why it was refused, at issue or when it ran, and its warnings.
    Cycles queued = 0;        ///< When it got a place in the queue.
    Slot cycles;
    /// Its cycles come from a fit to B200 measurements of this case, and are not extrapolated.
    bool timing_measured = false;
    bool own_datapath = false;  ///< It is an `mma` whose arithmetic is not Blackwell's.
    Registers registers;        ///< What an `ld` read. Empty until it is complete.
};

/// Follows its instruction, and may be dropped at any time.
using Ticket = std::shared_ptr<const Receipt>;

}  // namespace tcgen05::isa
