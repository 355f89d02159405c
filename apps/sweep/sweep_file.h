// A sweep's file, and the points that it describes. See docs/timing.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <tcgen05/config.h>
#include <tcgen05/gemm_timing.h>

#include "machine/own_datapath.h"
#include "sweep/workloads.h"

namespace tcgen05::cli {

enum class Distribution { normal, uniform };

/// One workload on one machine: a row of the results.
struct SweepPoint {
    const Workload* workload = nullptr;
    ModelConfig config;
    Operation operation;
    std::string arch;  ///< As `vary` gives it, if it does.
    Target target;
    std::optional<TimingConfig> timing;  ///< Empty for an `arch` whose times no preset has.
    bool quantise_a = false;
    std::optional<GemmTile> tile;
    std::optional<Format> out_type;
    std::size_t restart_k = 0;
    Distribution distribution = Distribution::normal;
    std::uint64_t seed = 0;

    std::optional<Datapath> datapath() const { return datapath_of(config, operation, target); }
    /// A request without operands.
    Request settings() const {
        Request request;
        request.operation = operation;
        request.target = target;
        return configured(request, config);
    }
};

struct SweepAxis {
    std::string key;
    std::vector<std::string> values;

    bool changes_error() const {
        return key != "tile" && key != "quantise_a" && key.rfind("timing.", 0) != 0;
    }
};

struct Sweep {
    int version = 1;  ///< Of the file's format.
    ModelConfig base;
    std::vector<Workload> workloads;
    std::string note;  ///< For every row of the results.
    std::vector<SweepAxis> axes;
    /// The most rows and columns of D on which the error is measured. 0 if it is not.
    std::size_t error_sample = 0;
    std::vector<std::filesystem::path> inputs;
    std::vector<std::string> warnings;

    std::size_t size() const;
    /// A point's value on each axis. The last axis changes fastest, and the workload slowest.
    std::vector<std::size_t> choices(std::size_t index) const;
    std::size_t workload_of(std::size_t index) const { return index / (size() / workloads.size()); }
    bool changes_time(const SweepAxis& axis) const;
    SweepPoint point(std::size_t index) const;
    /// A hash of all that the rows depend on.
    std::string id() const;
};

/// Checks every value, each on its own. A CSV `table` replaces the file's workloads.
Sweep read_sweep(const std::filesystem::path& path,
                 const std::optional<std::filesystem::path>& table = {});

}  // namespace tcgen05::cli
