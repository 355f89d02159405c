// The presets, their key, and whose times go with a target.
#include <tcgen05/presets.h>

#include <tcgen05/executor.h>
#include <tcgen05/gemm_timing.h>
#include <tcgen05/io/config.h>

#include "core/arithmetic/expect_error.h"
#include "io/config_json.h"
#include "machine/instructions.h"
#include "machine/presets.h"
#include "machine/timing_text.h"

namespace tcgen05::tb {
namespace {

std::string whose_times(const char* json, const char* arch, const char* instruction = "") {
    const std::optional<TimingConfig> timing =
        timing_for(io::parse_config(json), parse_target(arch, instruction));
    return timing ? timing_label(*timing) : "none";
}

TEST(Presets, HaveTheDenseRatesOfTheDataSheets) {
    struct Peak {
        Preset preset;
        Kind kind;
        double tflops;
    };
    // The B300's FP4 is that of an HGX board: 108 PFLOPS for eight.
    for (const Peak& peak : std::vector<Peak>{{Preset::b200, Kind::f16, 2250},
                                              {Preset::gb200, Kind::f16, 2500},
                                              {Preset::gb200, Kind::mxf4nvf4, 10000},
                                              {Preset::b300, Kind::f8f6f4, 4500},
                                              {Preset::b300, Kind::mxf4nvf4, 13500},
                                              {Preset::h100, Kind::f16, 989},
                                              {Preset::h100, Kind::f8f6f4, 1978},
                                              {Preset::h200, Kind::i8, 1978},
                                              {Preset::a100, Kind::f16, 312},
                                              {Preset::a100, Kind::i8, 624}}) {
        const TimingConfig& timing = preset_timing(peak.preset);
        const auto macs =
            static_cast<double>(array_rate(peak.kind, timing) * timing.sm_count * timing.clock_hz);
        EXPECT_NEAR(2 * macs / 1e12, peak.tflops, 0.005 * peak.tflops) << name(peak.preset);
    }
}

TEST(Presets, ReadBackTheSameAndKeepTheirName) {
    for (const Preset preset : presets()) {
        ModelConfig config;
        io::set(config, "preset", name(preset));
        const std::string text = io::format_config(config);
        const ModelConfig read = io::parse_config(text);
        EXPECT_EQ(io::format_config(read), text);
        EXPECT_EQ(timing_label(read.timing), device_name(preset));
        EXPECT_EQ(is_b200(read.timing), preset == Preset::b200);
    }
}

TEST(Presets, OtherKeysWinInAnyOrder) {
    // 148 is also the default, so its value cannot show that it was given.
    ModelConfig by_setting = io::parse_config(R"({"timing.sm_count": 148})");
    io::set(by_setting, "preset", "a100");
    io::set(by_setting, "preset", "h100");
    for (const ModelConfig& config :
         {by_setting, io::parse_config(R"({"timing": {"sm_count": 148}, "preset": "H100"})"),
          io::parse_config(R"({"Preset": "h100", "timing.sm_count": 148})")}) {
        EXPECT_EQ(config.timing.sm_count, 148U);
        EXPECT_EQ(config.timing.dram_bytes_per_second, 3'350'000'000'000U);
        EXPECT_EQ(timing_label(config.timing), "what-if (not an H100)");
    }
    ModelConfig by_member;
    by_member.timing.sm_count = 7;
    set_preset(by_member, Preset::a100);
    EXPECT_EQ(by_member.timing.sm_count, 7U);
    expect_error(ErrorCode::value, "unknown preset", [&] { io::set(by_member, "preset", "v100"); });
    EXPECT_EQ(by_member.timing.preset, Preset::a100);
}

TEST(Presets, ATargetBringsItsOwnTimesOrNone) {
    EXPECT_EQ(whose_times("{}", "sm_100"), "B200");
    EXPECT_EQ(whose_times("{}", "sm_90"), "H100");
    EXPECT_EQ(whose_times("{}", "sm_90", "wgmma"), "H100");
    EXPECT_EQ(whose_times(R"({"datapath.fraction_bits": 20})", "sm_80"), "A100");
    EXPECT_EQ(whose_times("{}", "sm_70"), "none");
    EXPECT_EQ(whose_times("{}", "sm_120"), "none");
    EXPECT_EQ(whose_times("{}", "sm_100", "mma"), "none");
    EXPECT_EQ(whose_times(R"({"preset": "h200"})", "sm_90"), "H200");
    EXPECT_EQ(whose_times(R"({"preset": "b200"})", "sm_70"), "B200");
    EXPECT_EQ(whose_times(R"({"timing.array_scale": 1})", "sm_90"), "H100");
    EXPECT_EQ(whose_times(R"({"timing.array_scale": 2})", "sm_90"), "what-if (not an H100)");
    EXPECT_EQ(whose_times(R"({"timing.array_scale": 2})", "sm_70"), "what-if (not a B200)");
}

TEST(Presets, BringTheirArithmetic) {
    EXPECT_EQ(name(target_on(Preset::h200, "")), "sm_90 wgmma");
    EXPECT_EQ(name(target_on(Preset::h100, "sm_90")), "sm_90 wgmma");
    EXPECT_EQ(name(target_on(Preset::h100, "", "mma")), "sm_90 mma");
    EXPECT_EQ(name(target_on(Preset::h100, "sm_89")), "sm_89 mma");
    EXPECT_EQ(name(target_on(Preset::a100, "")), "sm_80 mma");
    EXPECT_EQ(name(target_on(Preset::b300, "")), "sm_103 tcgen05");
    EXPECT_FALSE(target_on(Preset::b200, "sm_90").instruction_named);
}

TEST(Presets, RefuseWhatTheDeviceLacks) {
    const auto refuses = [](Preset preset, const char* operation, const char* part) {
        expect_error(ErrorCode::target, part, [&] {
            gemm_timing({parse_operation(operation), 64, 64, 64, {}, {}}, preset_timing(preset));
        });
    };
    refuses(Preset::h100, "nvfp4", "an H100 does not have");
    refuses(Preset::h200, "mxfp8", "an H200 does not have");
    refuses(Preset::h100, "e3m2", "an H100 does not have");
    refuses(Preset::a100, "e4m3", "an A100 does not have");
    refuses(Preset::a100, "s4", "4-bit integers");
}

TEST(Presets, OnlyBlackwellHasInstructionsAndModules) {
    const Operation bf16 = parse_operation("bf16");
    ModelConfig config;
    set_preset(config, Preset::h100);
    const char* part = "only whole GEMMs";
    expect_error(ErrorCode::target, part, [&] { instruction_timing(bf16, {}, config.timing); });
    expect_error(ErrorCode::target, part, [&] { mma_timing(bf16, 8, 8, 8, config.timing); });
    expect_error(ErrorCode::target, part, [&] { const DirectExecutor executor(config); });
    set_preset(config, Preset::gb200);
    EXPECT_FALSE(instruction_timing(bf16, {}, config.timing).measured);
    EXPECT_EQ(DirectExecutor(config).statistics().timing, "GB200");
    EXPECT_NE(format_time(1, config.timing).find("(GB200 timing"), std::string::npos);
}

TEST(Presets, AForecastIsShownToTwoDigits) {
    EXPECT_EQ(two_digits(1449), "1400");
    EXPECT_EQ(two_digits(0.3456), "0.35");
    EXPECT_EQ(two_digits(9.96), "10");
    EXPECT_EQ(rough_duration(4.04e-6), "4.0 us");
    EXPECT_EQ(rough_duration(997e-6), "1.0 ms");
    EXPECT_EQ(rough_duration(1234), "1200 s");
}

}  // namespace
}  // namespace tcgen05::tb
