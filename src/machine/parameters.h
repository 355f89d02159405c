// The table of a configuration's settings, for checking, comparing, reading and writing them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <tcgen05/config.h>
#include <tcgen05/presets.h>

namespace tcgen05 {

/// Of a GEMM that is only timed. Its traffic fits in 64 bits even with a tile of 1 x 1.
inline constexpr std::uint64_t max_timed_macs = std::uint64_t{1} << 60;

/// The source of a default that is no figure of a B200. Changing it does not make a what-if.
inline constexpr std::string_view our_choice = "A choice";

/// A row of the table. The default is the member's value in `ModelConfig{}`.
struct Setting {
    std::string_view key;
    std::string_view source;  ///< Where the default comes from.
    double lowest = 0;        ///< The bounds of a number. They are exact in a double.
    double highest = 0;
};

/// Calls `visit(setting, member...)` for each row, with that member of each `TimingConfig`. The
/// bounds keep the cycles of the largest request within 64 bits.
template <typename Visit, typename... Timings>
void for_each_timing_setting(Visit visit, Timings&... t) {
    constexpr std::string_view fitted = "Fitted";
    constexpr std::string_view peak = "Peak figures";
    constexpr std::string_view calibrated = "Calibrated";
    constexpr std::string_view query = "Device query";
    constexpr double least = 0x1p-10;
    // clang-format off
    visit({"timing.clock_hz",                peak,       1, 0x1p52}, t.clock_hz...);
    visit({"timing.instruction.m",           our_choice, 64, 256},   t.instruction.m...);
    visit({"timing.instruction.n",           our_choice, 8, 256},    t.instruction.n...);
    visit({"timing.instruction.cta_group",   our_choice, 1, 2},      t.instruction.cta_group...);
    visit({"timing.instruction.a_from",      our_choice},            t.instruction.a_from...);
    visit({"timing.macs_per_cycle.tf32",     peak,       0, 0x1p30}, t.macs_per_cycle.tf32...);
    visit({"timing.macs_per_cycle.f16",      fitted,     0, 0x1p30}, t.macs_per_cycle.f16...);
    visit({"timing.macs_per_cycle.f8f6f4",   fitted,     0, 0x1p30}, t.macs_per_cycle.f8f6f4...);
    visit({"timing.macs_per_cycle.i8",       fitted,     0, 0x1p30}, t.macs_per_cycle.i8...);
    visit({"timing.macs_per_cycle.mxf8f6f4", fitted,     0, 0x1p30}, t.macs_per_cycle.mxf8f6f4...);
    visit({"timing.macs_per_cycle.mxf4",     peak,       0, 0x1p30}, t.macs_per_cycle.mxf4...);
    visit({"timing.macs_per_cycle.mxf4nvf4", peak,       0, 0x1p30}, t.macs_per_cycle.mxf4nvf4...);
    visit({"timing.array_scale",    "By definition", 0x1p-10, 1024}, t.array_scale...);
    visit({"timing.array_rows",              fitted,     16, 128},   t.array_rows...);
    visit({"timing.max_cta_group",           "PTX",      1, 2},      t.max_cta_group...);
    visit({"timing.smem_bytes_per_cycle",    fitted,     1, 0x1p30}, t.smem_bytes_per_cycle...);
    visit({"timing.base_latency",            fitted,     0, 0x1p30}, t.base_latency...);
    visit({"timing.pair_base_latency",       fitted,     0, 0x1p30}, t.pair_base_latency...);
    visit({"timing.half_pair_base_latency",  fitted,     0, 0x1p30}, t.half_pair_base_latency...);
    visit({"timing.issue_gap",           "Not measured", 1, 4096},   t.issue_gap...);
    visit({"timing.pair_issue_gap",          fitted,     1, 4096},   t.pair_issue_gap...);
    visit({"timing.ws_overhead",             fitted,     0, 4096},   t.ws_overhead...);
    visit({"timing.queue_depth",             our_choice, 1, 4096},   t.queue_depth...);
    visit({"timing.sm_count",                query,      1, 0x1p20}, t.sm_count...);
    visit({"timing.smem_bytes",              query,      1, 0x1p30}, t.smem_bytes...);
    visit({"timing.tmem_bytes",              "PTX",      0, 0x1p30}, t.tmem_bytes...);
    visit({"timing.register_bytes",          query,      1, 0x1p30}, t.register_bytes...);
    visit({"timing.multicast",          "By definition", 1, 16},     t.multicast...);
    visit({"timing.l2_bytes",                query,      1, 0x1p52}, t.l2_bytes...);
    visit({"timing.l2_bytes_per_second",     "Measured", 1, 0x1p52}, t.l2_bytes_per_second...);
    visit({"timing.dram_bytes",              query,      1, 0x1p52}, t.dram_bytes...);
    visit({"timing.dram_bytes_per_second",   query,      1, 0x1p52}, t.dram_bytes_per_second...);
    visit({"timing.gemm.clock_boost",             query,      0.125, 8},    t.gemm.clock_boost...);
    visit({"timing.gemm.launch_seconds", calibrated, 0, 1},
          t.gemm.launch_seconds...);
    visit({"timing.gemm.split_seconds", calibrated, 0, 1},
          t.gemm.split_seconds...);
    visit({"timing.gemm.stage_cycles",            calibrated, 0, 0x1p30},   t.gemm.stage_cycles...);
    visit({"timing.gemm.load_latency",            fitted,     0, 0x1p30},   t.gemm.load_latency...);
    visit({"timing.gemm.fill_bytes_per_cycle", calibrated, 1, 0x1p30},
          t.gemm.fill_bytes_per_cycle...);
    visit({"timing.gemm.store_bytes_per_cycle", calibrated, 1, 0x1p30},
          t.gemm.store_bytes_per_cycle...);
    visit({"timing.gemm.dram_efficiency", calibrated, least, 1},
          t.gemm.dram_efficiency...);
    visit({"timing.gemm.overlap",                 calibrated, 1, 64},       t.gemm.overlap...);
    visit({"timing.gemm.sustained_flops", calibrated, 1, 0x1p70},
          t.gemm.sustained_flops...);
    visit({"timing.gemm.power_scale", "By definition", least, 1024},
          t.gemm.power_scale...);
    visit({"timing.gemm.dram_byte_flops", calibrated, 0, 0x1p20},
          t.gemm.dram_byte_flops...);
    visit({"timing.gemm.narrow_fill_efficiency", calibrated, least, 1},
          t.gemm.narrow_fill_efficiency...);
    visit({"timing.gemm.narrow_store_efficiency", calibrated, least, 1},
          t.gemm.narrow_store_efficiency...);
    visit({"timing.gemm.narrow_energy", calibrated, least, 1024},
          t.gemm.narrow_energy...);
    visit({"timing.gemm.narrow_split_k", "Inferred", 1, 64},
          t.gemm.narrow_split_k...);
    visit({"timing.gemm.row_quantiser_seconds", calibrated, 0, 1},
          t.gemm.row_quantiser_seconds...);
    visit({"timing.gemm.row_quantiser_efficiency", calibrated, least, 1},
          t.gemm.row_quantiser_efficiency...);
    visit({"timing.gemm.block_quantiser_seconds", calibrated, 0, 1},
          t.gemm.block_quantiser_seconds...);
    visit({"timing.gemm.block_quantiser_efficiency", calibrated, least, 1},
          t.gemm.block_quantiser_efficiency...);
    // clang-format on
}

/// The same for all of a `ModelConfig` but its datapath, whose fields have a table of their own.
template <typename Visit, typename... Configs>
void for_each_setting(Visit visit, Configs&... c) {
    constexpr std::string_view guess = "Not measured";
    constexpr double most = 0xffffffff;
    visit({"preset", our_choice}, c.timing.preset...);
    for_each_timing_setting(visit, c.timing...);
    // clang-format off
    visit({"timing_only",                     our_choice},               c.timing_only...);
    visit({"accelerator.job_queue_depth",     our_choice, 1, 0x1p16},    c.job_queue_depth...);
    visit({"accelerator.cores",               our_choice, 1, 256},       c.cores...);
    visit({"accelerator.tile_bytes",          our_choice, 4096, 0x1p30}, c.tile_bytes...);
    visit({"accelerator.register_cycles",     our_choice, 1, 0x1p30},    c.register_cycles...);
    visit({"accelerator.dma.max_burst_bytes", our_choice, 1, 0x1p30},    c.dma.max_burst_bytes...);
    visit({"accelerator.dma.boundary_bytes",  our_choice, 0, 0x1p63},    c.dma.boundary_bytes...);
    visit({"accelerator.dma.bytes_per_cycle", our_choice, 1, 0x1p30},    c.dma.bytes_per_cycle...);
    visit({"accelerator.dma.outstanding",     our_choice, 1, 0x1p16},    c.dma.outstanding...);
    visit({"accelerator.dma.allow_dmi",       our_choice},               c.dma.allow_dmi...);
    visit({"accelerator.dma.dmi_latency",     our_choice},               c.dma.dmi_latency...);
    visit({"sm.cp.latency",                   guess,      0, most},      c.cp.latency...);
    visit({"sm.cp.bytes_per_cycle",           guess,      1, most},      c.cp.bytes_per_cycle...);
    visit({"sm.ld.latency",                   guess,      0, most},      c.ld.latency...);
    visit({"sm.ld.bytes_per_cycle",           guess,      1, most},      c.ld.bytes_per_cycle...);
    visit({"sm.st.latency",                   guess,      0, most},      c.st.latency...);
    visit({"sm.st.bytes_per_cycle",           guess,      1, most},      c.st.bytes_per_cycle...);
    visit({"sm.memory_cycles",                guess,      0, most},      c.memory_cycles...);
    visit({"sm.strict",                       our_choice},               c.strict...);
    visit({"gpu.load_latency",                "Fitted",   0, 0x1p30},    c.gpu.load_latency...);
    visit({"gpu.load_bytes_per_cycle",        "Fitted",   1, 0x1p30},    c.gpu.load_bytes_per_cycle...);
    visit({"gpu.row_cycles",                  "Fitted",   0, 4096},      c.gpu.row_cycles...);
    visit({"gpu.dram_latency_seconds",        "Fitted",   0, 1},         c.gpu.dram_latency_seconds...);
    visit({"gpu.l1_bytes",                    "Tuning guide", 0, 0x1p22}, c.gpu.l1_bytes...);
    visit({"gpu.copy_issue_cycles",           "Fitted",   0, 4096},      c.gpu.copy_issue_cycles...);
    visit({"gpu.mma_issue_cycles",            "Fitted",   0, 4096},      c.gpu.mma_issue_cycles...);
    visit({"gpu.mbarrier_latency",            "Fitted",   0, 4096},      c.gpu.mbarrier_latency...);
    visit({"gpu.shared_latency",              guess,      0, 0x1p30},    c.gpu.shared_latency...);
    visit({"gpu.warp_mma_cycles",             guess,      1, 4096},      c.gpu.warp_mma_cycles...);
    visit({"gpu.max_instructions",            our_choice, 1, 0x1p52},    c.gpu.max_instructions...);
    visit({"gpu.stop_at_race",                our_choice},               c.gpu.stop_at_race...);
    // clang-format on
}

std::string_view name(DmiLatency latency);
DmiLatency parse_dmi_latency(std::string_view text);

/// Each throws `Error` for what `check` refuses.
void require_legal(const TimingConfig& config);
void require_legal(const ModelConfig& config);
void require_in_bounds(const Setting& setting, double value);

/// What a command or a Python function runs. MMAs alone, as in gemm, timing and sweep, use no key
/// under `accelerator`, `sm` or `gpu`. A launched kernel uses those under `sm` and `gpu`.
enum class Runs { mmas, kernels };

/// Whether the key belongs to a module that is not run, so that it cannot change the result.
bool is_module_key(std::string_view key, Runs runs = Runs::mmas);
/// Throws for such a key, where the user asks for it by name.
void reject_module_key(std::string_view key, Runs runs = Runs::mmas);
/// A warning if the configuration changes one, as a file for a whole platform may. Else empty.
std::string module_key_warning(const ModelConfig& config, Runs runs = Runs::mmas);

}  // namespace tcgen05
