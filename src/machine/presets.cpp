// The devices. docs/timing.md and golden/timing/README.md have the sources.
#include "machine/presets.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include <tcgen05/request.h>

#include "core/arithmetic/rules.h"
#include "core/support/text.h"
#include "machine/parameters.h"

namespace tcgen05 {
namespace {

struct DeviceRow {
    std::string_view name;
    std::string_view with_article;
    Target target;
};

// In the order of the enum. An architecture's times are those of its first device.
constexpr std::array<DeviceRow, 6> device_table{{
    {"b200", "a B200", {}},
    {"gb200", "a GB200", {}},
    {"b300", "a B300", {Arch::sm_103, Instruction::tcgen05}},
    {"h100", "an H100", {Arch::sm_90, Instruction::wgmma}},
    {"h200", "an H200", {Arch::sm_90, Instruction::wgmma}},
    {"a100", "an A100", {Arch::sm_80, Instruction::mma}},
}};

const DeviceRow& device_row(Preset preset) {
    return row_of(device_table, preset, ErrorCode::value, "preset");
}

/// The B200's figures are the defaults of `TimingConfig`. The table has what differs from them.
TimingConfig device_figures(Preset preset) {
    TimingConfig t;
    if (preset == t.preset) return t;
    t.preset = preset;
    constexpr double b200 = -1;
    constexpr double lacks = 0;
    constexpr double kib = 0x1p10;
    constexpr double mib = 0x1p20;
    const auto row = [&](auto& member, const std::array<double, device_table.size() - 1>& values) {
        const double value = values.at(static_cast<std::size_t>(preset) - 1);
        if (value >= 0) member = static_cast<std::decay_t<decltype(member)>>(value);
    };
    // clang-format off
    //                              gb200         b300          h100         h200         a100
    row(t.clock_hz,                {2.008e9,      b200,         1.83e9,      1.83e9,      1.41e9});
    row(t.macs_per_cycle.tf32,     {b200,         b200,         1024,        1024,        512});
    row(t.macs_per_cycle.f16,      {b200,         b200,         2048,        2048,        1024});
    row(t.macs_per_cycle.f8f6f4,   {b200,         b200,         4096,        4096,        lacks});
    row(t.macs_per_cycle.i8,       {b200,         256,          4096,        4096,        2048});
    row(t.macs_per_cycle.mxf8f6f4, {b200,         b200,         lacks,       lacks,       lacks});
    row(t.macs_per_cycle.mxf4,     {b200,         24576,        lacks,       lacks,       lacks});
    row(t.macs_per_cycle.mxf4nvf4, {b200,         24576,        lacks,       lacks,       lacks});
    row(t.array_rows,              {b200,         b200,         64,          64,          16});
    row(t.max_cta_group,           {b200,         b200,         1,           1,           1});
    row(t.tmem_bytes,              {b200,         b200,         lacks,       lacks,       lacks});
    row(t.sm_count,                {152,          b200,         132,         132,         108});
    row(t.smem_bytes,              {b200,         b200,         b200,        b200,        164 * kib});
    row(t.multicast,               {b200,         b200,         2,           2,           b200});
    row(t.l2_bytes,                {135'528'448,  b200,         50 * mib,    60 * mib,    40 * mib});
    row(t.l2_bytes_per_second,     {b200,         b200,         9.37e12,     9.37e12,     7.22e12});
    row(t.dram_bytes,              {189471 * mib, 275040 * mib, 81920 * mib, 143771 * mib, 81920 * mib});
    row(t.dram_bytes_per_second,   {8e12,         7.75e12,      3.35e12,     4.8e12,      2.039e12});
    row(t.gemm.clock_boost,        {2062. / 2008, 2032. / 1850, 1980. / 1830, 1980. / 1830, 1});

    // As golden/timing/fit_presets.py prints them. What it cannot fit stays the B200's.
    //                                      gb200     b300      h100      h200      a100
    row(t.gemm.launch_seconds,             {1.99e-6,  1.81e-6,  2.63e-6,  2.63e-6,  3.19e-6});
    row(t.gemm.split_seconds,              {2.85e-6,  2.83e-6,  2.8e-6,   2.74e-6,  2.46e-6});
    row(t.gemm.stage_cycles,               {147,      154,      180,      191,      342});
    row(t.gemm.fill_bytes_per_cycle,       {74.9,     79.2,     86.2,     82.1,     32.7});
    row(t.gemm.store_bytes_per_cycle,      {35.8,     37.8,     54.3,     33.2,     14.4});
    row(t.gemm.dram_efficiency,            {0.924,    0.927,    0.899,    0.94,     0.94});
    row(t.gemm.overlap,                    {1.74,     1.64,     1.95,     1.94,     1.31});
    row(t.gemm.sustained_flops,            {1.76e15,  1.73e15,  8.01e14,  7.45e14,  2.57e14});
    row(t.gemm.dram_byte_flops,            {b200,     87.6,     b200,     42.7,     87.9});
    row(t.gemm.narrow_fill_efficiency,     {0.657,    0.63,     0.574,    0.558,    b200});
    row(t.gemm.narrow_store_efficiency,    {0.362,    0.352,    0.308,    0.406,    b200});
    row(t.gemm.narrow_energy,              {1.24,     1.26,     1.22,     1.14,     b200});
    row(t.gemm.row_quantiser_seconds,      {3.33e-6,  3.45e-6,  2.66e-6,  2.62e-6,  b200});
    row(t.gemm.row_quantiser_efficiency,   {0.512,    0.511,    0.493,    0.434,    b200});
    row(t.gemm.block_quantiser_seconds,    {2.15e-6,  2.3e-6,   b200,     b200,     b200});
    row(t.gemm.block_quantiser_efficiency, {0.586,    0.613,    b200,     b200,     b200});
    // clang-format on
    return t;
}

bool names_a_preset(const ModelConfig& config) {
    return config.timing.preset != Preset::b200 || config.given_keys.count("preset") != 0;
}

bool gives_timing_settings(const ModelConfig& config) {
    bool gives = false;
    for_each_timing_setting(
        [&](const Setting& setting, auto value, auto usual) {
            gives |= value != usual || config.given_keys.count(setting.key) != 0;
        },
        config.timing, preset_timing(config.timing.preset));
    return gives;
}

/// A saved or calibrated configuration repeats its device's figures. They would win over those of
/// another preset, and give the first device's times under the second one's name.
void require_room_for(Preset preset, const ModelConfig& config) {
    if (config.given_keys.count("preset") == 0) return;
    std::vector<std::string_view> keys;
    for_each_timing_setting(
        [&](const Setting& setting, auto value, auto before, auto after) {
            if (config.given_keys.count(setting.key) != 0 && value == before && value != after)
                keys.push_back(setting.key);
        },
        config.timing, preset_timing(config.timing.preset), preset_timing(preset));
    if (keys.empty()) return;
    fail(ErrorCode::value, "the configuration describes ", a_device(config.timing.preset),
         ", so it cannot be used with the preset ", name(preset), ": it gives that device's ",
         keys.front(), keys.size() > 1 ? concat(" and ", keys.size() - 1, " more settings") : "",
         ". To apply your changes to another preset, use a configuration that has only those");
}

}  // namespace

std::vector<Preset> presets() {
    std::vector<Preset> all(device_table.size());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<Preset>(i);
    return all;
}

std::string_view name(Preset preset) { return device_row(preset).name; }
std::string_view a_device(Preset preset) { return device_row(preset).with_article; }

std::string_view device_name(Preset preset) {
    const std::string_view words = a_device(preset);
    return words.substr(words.find(' ') + 1);
}

Preset parse_preset(std::string_view text) {
    return parse_enum<Preset>(device_table, text, ErrorCode::value, "preset");
}

const TimingConfig& preset_timing(Preset preset) {
    static const auto all = [] {
        std::array<TimingConfig, device_table.size()> figures;
        for (const Preset each : presets()) {
            figures.at(static_cast<std::size_t>(each)) = device_figures(each);
        }
        return figures;
    }();
    return row_of(all, preset, ErrorCode::value, "preset");
}

Target preset_target(Preset preset) { return device_row(preset).target; }

void set_preset(ModelConfig& config, Preset preset) {
    require_room_for(preset, config);
    for_each_timing_setting(
        [&](const Setting& setting, auto& member, auto before, auto after) {
            if (member == before && config.given_keys.count(setting.key) == 0) member = after;
        },
        config.timing, preset_timing(config.timing.preset), preset_timing(preset));
    config.timing.preset = preset;
    config.given_keys.emplace("preset");
}

std::optional<TimingConfig> timing_for(const ModelConfig& config, Target target) {
    if (names_a_preset(config)) return config.timing;
    for (const Preset each : presets()) {
        // `sm_90` alone means the device. Its mma is far slower than what libraries use.
        const Target own = preset_target(each);
        if (target.instruction_named ? own == target : own.arch == target.arch) {
            ModelConfig on_device = config;
            set_preset(on_device, each);
            return on_device.timing;
        }
    }
    return gives_timing_settings(config) ? std::optional(config.timing) : std::nullopt;
}

Target library_target(Target target) {
    return target.instruction_named ? target : Target{target.arch, Instruction::wgmma};
}

void require_accumulator(const ModelConfig& config, const Operation& operation) {
    if (needs_own_datapath(operation)) require_legal(operation, {}, config.datapath.has_value());
}

std::string why_no_timing(Target target) {
    return concat("no preset has the times of ", name(target),
                  ": give a preset or timing settings to time it on another machine");
}

TimingConfig required_timing(const ModelConfig& config, const Operation& operation,
                             std::string_view arch, std::string_view instruction) {
    const Target target = target_on(config.timing.preset, arch, instruction);
    const std::optional<TimingConfig> timing = timing_for(config, target);
    if (!timing) fail(ErrorCode::target, why_no_timing(target));
    if (!arch.empty() || !instruction.empty()) {
        require_legal(operation, library_target(target), config.datapath.has_value());
    }
    return *timing;
}

bool is_unchanged_preset(const TimingConfig& config) {
    bool same = true;
    for_each_timing_setting(
        [&](const Setting& setting, auto value, auto usual) {
            same &= value == usual || setting.source == our_choice;
        },
        config, preset_timing(config.preset));
    return same;
}

bool is_b200(const TimingConfig& config) {
    return config.preset == Preset::b200 && is_unchanged_preset(config);
}

Target target_on(Preset preset, std::string_view arch, std::string_view instruction) {
    const Target own = preset_target(preset);
    const Target named = parse_target(arch.empty() ? name(own.arch) : arch, instruction);
    return instruction.empty() && named.arch == own.arch ? own : named;
}

void require_on_device(const Operation& operation, Preset preset) {
    // Blackwell has every operation but 4-bit integers, which are timed as i8.
    if (has_tcgen05(preset)) return;
    require_legal(operation);
    if (!check(operation, preset_target(preset)).legal()) {
        fail(ErrorCode::target, a_device(preset), " does not have ", name(operation),
             ", so it cannot be timed there");
    }
    if (operation.kind == Kind::i4) {
        fail(ErrorCode::target, "the rate of 4-bit integers on ", a_device(preset),
             " is not modelled");
    }
}

bool has_tcgen05(Preset preset) {
    return preset_target(preset).instruction == Instruction::tcgen05;
}

void require_tcgen05(Preset preset) {
    if (has_tcgen05(preset)) return;
    fail(ErrorCode::target, "the preset ", name(preset),
         " times only whole GEMMs. Instructions, requests, modules and kernels model Blackwell's "
         "tensor core, which ",
         a_device(preset), " does not have");
}

}  // namespace tcgen05
