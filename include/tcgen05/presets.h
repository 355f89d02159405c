// Real GPUs as configurations, and whose times go with an arithmetic target. See docs/timing.md.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <tcgen05/config.h>
#include <tcgen05/target.h>

namespace tcgen05 {

std::vector<Preset> presets();
/// Such as `h100`.
std::string_view name(Preset preset);
/// Ignores case. Throws for an unknown name.
Preset parse_preset(std::string_view text);

/// The device's constants and fitted parameters.
const TimingConfig& preset_timing(Preset preset);
/// The arithmetic of the instruction that GEMM libraries use on the device.
Target preset_target(Preset preset);

/// Bases the configuration on another device. Settings that were given or changed keep their
/// values. Throws if it names another preset and repeats that one's figures, as a saved one does.
void set_preset(ModelConfig& config, Preset preset);

/// The machine whose times go with a target's arithmetic: the configuration's settings on its
/// preset, or without one on the target's. A target that has no preset has no times, unless the
/// configuration gives timing settings.
std::optional<TimingConfig> timing_for(const ModelConfig& config, Target target);

}  // namespace tcgen05
