// What all the clusters of one launch share.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <tcgen05/isa/detail/scheduler.h>

#include "gpu/kernel/chip.h"
#include "gpu/kernel/code.h"

namespace tcgen05::gpu {

class StreamRecorder;

constexpr std::uint64_t volume(Dim3 extent) {
    return std::uint64_t{extent.x} * extent.y * extent.z;
}

/// The position with this number, counting along x first.
constexpr Dim3 position_in(Dim3 extent, std::uint64_t number) {
    return {static_cast<std::uint32_t>(number % extent.x),
            static_cast<std::uint32_t>(number / extent.x % extent.y),
            static_cast<std::uint32_t>(number / extent.x / extent.y)};
}

/// Such as "(4, 0, 0)".
std::string to_text(Dim3 position);

/// The caller's memory, with the module's variables and the kernel's parameters above it.
class DeviceMemory final : public GlobalMemory {
public:
    DeviceMemory(GlobalMemory& global, LoadedModule& loaded, std::vector<std::uint8_t> parameters)
        : global_(global), loaded_(loaded), parameters_(std::move(parameters)) {}

    void read(std::uint64_t address, void* data, std::size_t bytes) override;
    void write(std::uint64_t address, const void* data, std::size_t bytes) override;

private:
    std::uint8_t* own_bytes(std::uint64_t address, std::size_t bytes, bool writes);

    GlobalMemory& global_;
    LoadedModule& loaded_;
    std::vector<std::uint8_t> parameters_;
};

/// A place in an SM's L1.
struct CachedLine {
    std::uint64_t number = ~std::uint64_t{0};
    Cycles ready = 0;
};

/// One SM. It runs one CTA after another.
struct Sm {
    Sm(unsigned number, const ModelConfig& config, const HostOptions& host);

    unsigned id;
    std::string name;
    isa::detail::Scheduler scheduler;
    double port_free = 0;
    Cycles transfers_done = 0;
    std::vector<CachedLine> l1;  ///< Empty until a load uses it.
    Cycles mma_issue_free = 0;
    PowerAccount power;
    std::array<Cycles, 4> issue_free{};  ///< Warp w issues from quarter w % 4.
    std::uint64_t warp_mmas = 0;
    std::uint64_t warp_macs = 0;
};

struct Grid {
    const Code& code;
    const Launch& launch;
    const ModelConfig& config;
    const RunOptions& options;
    DeviceMemory memory;
    Dim3 cluster;   ///< In CTAs.
    Dim3 clusters;  ///< The grid, in clusters.
    std::uint64_t clock_hz;
    Chip chip;

    std::uint64_t clusters_taken = 0;
    std::uint64_t ctas_done = 0;
    std::uint64_t instructions = 0;
    std::uint64_t instructions_at_last_end = 0;
    std::vector<std::uint8_t> has_run{};  ///< For each operation.
    std::set<std::string> warnings{};
    std::set<const Op*> racing{};  ///< Those that have drawn a warning for it.
    StreamRecorder* recorder = nullptr;

    /// The position of the next cluster that has not started, which now belongs to the caller.
    std::optional<Dim3> take_cluster();
    /// Also for CTAs that are cancelled.
    void note_ended(std::size_t ctas) {
        ctas_done += ctas;
        instructions_at_last_end = instructions;
    }
    /// The CTA of this rank in the cluster at this position.
    Dim3 cta_at(Dim3 cluster_position, std::size_t rank) const;
    void record(const Sm& sm, std::string_view unit, std::string_view name, std::uint64_t index,
                Cycles start, Cycles end) const;
};

}  // namespace tcgen05::gpu
