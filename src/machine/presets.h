// What a preset allows and how it is named, for the rest of the project.
#pragma once

#include <string>
#include <string_view>

#include <tcgen05/presets.h>

namespace tcgen05 {

/// Such as "H100", and "an H100".
std::string_view device_name(Preset preset);
std::string_view a_device(Preset preset);

/// Whether every setting is its preset's. Those that are only a choice of ours are ignored.
bool is_unchanged_preset(const TimingConfig& config);

/// As `parse_target`, but the preset supplies what is left empty.
Target target_on(Preset preset, std::string_view arch, std::string_view instruction = {});
/// `sm_90` without an instruction becomes wgmma, which GEMM libraries use.
Target library_target(Target target);
/// Why `timing_for` gave nothing, and what to do about it.
std::string why_no_timing(Target target);

/// `timing_for`, where a time is all that is asked. Throws if the target has no times, or if it was
/// named and lacks the operation.
TimingConfig required_timing(const ModelConfig& config, const Operation& operation,
                             std::string_view arch, std::string_view instruction);

/// Throws for an accumulator that only a datapath of one's own has, if there is no datapath.
void require_accumulator(const ModelConfig& config, const Operation& operation);
/// Throws if the device lacks the operation.
void require_on_device(const Operation& operation, Preset preset);

/// Whether it has Blackwell's tensor core. Other devices are timed only for whole GEMMs.
bool has_tcgen05(Preset preset);
void require_tcgen05(Preset preset);

}  // namespace tcgen05
