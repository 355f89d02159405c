#include "machine/parameters.h"

#include <array>
#include <iomanip>
#include <type_traits>
#include <vector>

#include "core/arithmetic/datapath_field.h"
#include "core/arithmetic/rules.h"
#include "core/support/text.h"
#include "core/support/verdict.h"
#include "machine/own_datapath.h"
#include "machine/shapes.h"

namespace tcgen05 {
namespace {

// In the order of the enum.
constexpr std::array<std::string_view, 2> dmi_latency_names{"per_burst", "per_byte"};

constexpr auto require_legal_member = [](const Setting& setting, auto value) {
    if constexpr (std::is_enum_v<decltype(value)>) {
        name(value);  // It throws for a number that has no name.
    } else if constexpr (!std::is_same_v<decltype(value), bool>) {
        require_in_bounds(setting, static_cast<double>(value));
    }
};

template <typename Config>
Verdict verdict_on(const Config& config) {
    return verdict_of([&] {
        require_legal(config);
        return std::vector<std::string>();
    });
}

std::string group_of(std::string_view key) { return lower_case(key.substr(0, key.find('.'))); }

std::string changes_nothing(std::string_view key) {
    const std::string group = group_of(key);
    return concat(key, " changes nothing here: keys under ", group, " act only on ",
                  group == "accelerator" ? "the SystemC module Accelerator"
                                         : "launched kernels and SystemC modules");
}

}  // namespace

std::string_view name(DmiLatency latency) {
    return row_of(dmi_latency_names, latency, ErrorCode::value, "DMI latency");
}

DmiLatency parse_dmi_latency(std::string_view text) {
    return parse_enum<DmiLatency>(dmi_latency_names, text, ErrorCode::value, "DMI latency");
}

void require_in_bounds(const Setting& setting, double value) {
    if (value >= setting.lowest && value <= setting.highest) return;
    fail(ErrorCode::value, std::setprecision(16), setting.key, " is ", value, ", but must be ",
         setting.lowest, " to ", setting.highest);
}

void require_legal(const TimingConfig& config) {
    if (config.instruction.ws) {
        fail(ErrorCode::shape,
             "timing.instruction cannot be .ws: requests are not split into .ws instructions");
    }
    require_some_kind_has(config.instruction);
    name(config.preset);  // It throws for a number that has no name.
    for_each_timing_setting(require_legal_member, config);
}

void require_legal(const ModelConfig& config) {
    require_legal(config.timing);
    for_each_setting(require_legal_member, config);
    const std::size_t boundary = config.dma.boundary_bytes;
    if ((boundary & (boundary - 1)) != 0) {
        fail(ErrorCode::value, "accelerator.dma.boundary_bytes is ", boundary,
             ", but must be a power of two, or 0");
    }
    if (!config.datapath) return;
    require_in_bounds(*config.datapath);
    // The rules that depend on the operation are checked with each request.
    const Operation f16;
    if (!config.datapath->like.empty() || !config.datapath->operations.empty()) return;
    if (const std::optional<Datapath> path = datapath_of(config, f16)) require_legal(f16, *path);
}

Verdict check(const TimingConfig& config) { return verdict_on(config); }
Verdict check(const ModelConfig& config) { return verdict_on(config); }

bool is_module_key(std::string_view key, Runs runs) {
    const std::string group = group_of(key);
    return group == "accelerator" || (runs == Runs::mmas && (group == "sm" || group == "gpu"));
}

void reject_module_key(std::string_view key, Runs runs) {
    if (!is_module_key(key, runs)) return;
    fail(ErrorCode::value, changes_nothing(key.substr(0, longest_quote)));
}

std::string module_key_warning(const ModelConfig& config, Runs runs) {
    const ModelConfig defaults;
    std::vector<std::string_view> changed;
    for_each_setting(
        [&](const Setting& setting, auto value, auto preset) {
            if (value != preset && is_module_key(setting.key, runs)) changed.push_back(setting.key);
        },
        config, defaults);
    return changed.empty() ? "" : changes_nothing(changed.front());
}

}  // namespace tcgen05
