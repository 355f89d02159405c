// A machine to model: a B200, or a what-if. Every module and command takes one.
// See docs/configuration.md.
#pragma once

#include <optional>

#include <tcgen05/datapath.h>
#include <tcgen05/request.h>
#include <tcgen05/timing.h>

namespace tcgen05 {

/// The fields of `Datapath`. One that is left out keeps the target's value for each operation.
struct PartialDatapath {
    std::optional<int> step_length;
    std::optional<int> fraction_bits;
    std::optional<std::optional<int>> min_exponent;  ///< Given but empty: no floor.
    std::optional<int> group_size;
    std::optional<Rounding> alignment;
    std::optional<Rounding> rounding;
    std::optional<int> result_bits;
    std::optional<Schedule> schedule;
};

/// The target's datapath for the operation, with the given fields changed. One description serves
/// all of a machine's operations, so a field acts only where it has a meaning: `group_size` on mxf4
/// and mxf4nvf4, `schedule` on unscaled e4m3 and e5m2, and `result_bits` up to what an f16 D holds.
/// Integer operations are exact and get no datapath.
std::optional<Datapath> complete(const PartialDatapath& partial, const Operation& operation,
                                 Target target = {});

/// The defaults are a B200.
struct ModelConfig {
    TimingConfig timing;
    /// Your own arithmetic, for every request that does not bring a datapath of its own.
    std::optional<PartialDatapath> datapath;
    /// Check and time each request, but compute nothing and leave D as it is.
    bool timing_only = false;
};

/// The request as that machine runs it: with the configuration's datapath, unless it has one.
Request configured(Request request, const ModelConfig& config);

namespace detail {
inline constexpr const char* own_datapath_label = "own datapath, not Blackwell";
}  // namespace detail

}  // namespace tcgen05
