// The settings of `models::Accelerator`, apart from its tensor core's. They are a part of
// `models::AcceleratorConfig`. See docs/platform.md.
#pragma once

#include <cstddef>

#include <tcgen05/timing.h>

namespace tcgen05::models {

/// What the latency in a memory's DMI grant is the time of.
enum class DmiLatency { per_burst, per_byte };

/// The bounds are in brackets.
struct DmaConfig {
    std::size_t max_burst_bytes = 64;  ///< [1, 2^30]
    /// No burst crosses a multiple of this address. A power of two, or 0 for no such rule.
    std::size_t boundary_bytes = 64;
    std::size_t bytes_per_cycle = 64;  ///< The port's bandwidth, before any latency [1, 2^30].
    bool allow_dmi = true;
    DmiLatency dmi_latency = DmiLatency::per_burst;
};

struct DeviceConfig {
    std::size_t job_queue_depth = 8;  ///< Unfinished jobs, the running one included [1, 2^16].
    /// Holds all the operands of one tile [2^12, 2^30]. The device has two such buffers.
    std::size_t tile_bytes = std::size_t{8} << 20;
    /// The time of a register access [1, 2^30]. With none, a driver would poll for ever.
    Cycles register_cycles = 10;
    DmaConfig dma;
};

}  // namespace tcgen05::models

namespace tcgen05::detail {

/// Throws `Error` for a setting outside its bounds.
void require_legal(const models::DeviceConfig& config);

}  // namespace tcgen05::detail
