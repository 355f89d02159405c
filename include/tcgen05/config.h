// A machine to model: a real GPU, or a what-if. Every module and command takes one.
// See docs/timing.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include <tcgen05/datapath.h>
#include <tcgen05/request.h>
#include <tcgen05/timing.h>

namespace tcgen05 {

/// Whether the latency in a memory's DMI grant is for one burst or for one byte.
enum class DmiLatency { per_burst, per_byte };

struct DmaConfig {
    std::size_t max_burst_bytes = 64;
    /// No burst crosses a multiple of this address. A power of two, or 0 for no such rule.
    std::size_t boundary_bytes = 64;
    std::size_t bytes_per_cycle = 64;  ///< The port's bandwidth, before any latency.
    bool allow_dmi = true;
    DmiLatency dmi_latency = DmiLatency::per_burst;
    std::size_t outstanding = 256;  ///< Bursts in flight at once.
};

/// A transfer takes its bytes / `bytes_per_cycle`, and completes `latency` cycles after that.
struct TransferCost {
    std::uint32_t latency = 32;
    std::uint32_t bytes_per_cycle = 128;
};

/// For compiled kernels.
struct GpuConfig {
    /// An access to global memory waits for its SM's port, holds it for its bytes or its rows,
    /// whichever takes longer, and completes `load_latency` cycles after that.
    Cycles load_latency = 360;
    std::uint64_t load_bytes_per_cycle = 128;
    double row_cycles = 1;                              ///< For each row of 128 bytes or less.
    double dram_latency_seconds = 370e-9;               ///< More, for what is not in L2.
    std::uint64_t l1_bytes = std::uint64_t{256} << 10;  ///< With the CTA's shared memory.
    Cycles copy_issue_cycles = 36;                      ///< A warp's time to start a TMA copy.
    Cycles mma_issue_cycles = 25;  ///< The least between two `tcgen05.mma` of one SM.
    Cycles mbarrier_latency = 20;  ///< Until a look at an mbarrier has its answer.
    Cycles shared_latency = 30;    ///< Of a load from shared memory or L1.
    Cycles warp_mma_cycles = 8;    ///< Between two `mma.sync` in one quarter of an SM.
    /// A kernel is endless if its warps run this many instructions, in all, while no CTA ends.
    std::uint64_t max_instructions = 500'000'000;
    bool stop_at_race = true;  ///< If not, each instruction that races draws a warning.
};

/// Every setting of every module. The default timing and arithmetic are a B200's.
struct ModelConfig {
    TimingConfig timing;
    /// Your own arithmetic, for every request that does not bring a datapath of its own.
    std::optional<PartialDatapath> datapath;
    /// Check and time each request, but compute nothing and leave D as it is.
    bool timing_only = false;

    // For `models::Accelerator`. Their keys start with "accelerator.".
    std::size_t job_queue_depth = 8;  ///< Unfinished jobs, the running one included.
    /// Holds all the operands of one tile. The device has two such buffers.
    std::size_t tile_bytes = std::size_t{8} << 20;
    Cycles register_cycles = 10;  ///< The time of a register access.
    DmaConfig dma{};
    std::size_t cores = 1;  ///< Tensor cores, which share a job's tiles and the port.

    // For `models::Sm` and compiled kernels. Their keys start with "sm.".
    TransferCost cp{};
    TransferCost ld{};
    TransferCost st{};
    std::uint32_t memory_cycles = 1;  ///< The time of a transaction on either memory.
    bool strict = false;              ///< Treat an instruction's warnings as errors.

    GpuConfig gpu{};

    /// The keys that a file or `io::set` gave. They outlast a change of preset.
    std::set<std::string, std::less<>> given_keys{};
};

/// Whether every setting is within its bounds. Modules check this when they are constructed.
Verdict check(const ModelConfig& config);

namespace detail {
inline constexpr const char* own_datapath_label = "own datapath, not Blackwell";
}  // namespace detail

}  // namespace tcgen05
