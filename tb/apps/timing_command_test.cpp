// `timing`, `config`, and a configuration in the other commands.
#include <nlohmann/json.hpp>

#include "apps/program.h"

namespace tcgen05::tb {
namespace {

using TimingCommand = Program;

TEST_F(TimingCommand, TimesAnInstruction) {
    const auto report =
        nlohmann::json::parse(run({"timing", "--kind", "f16", "--m", "128", "--n", "64",
                                   "--cta-group", "1", "--a-from", "smem", "--json"})
                                  .out);
    EXPECT_EQ(report["interval"], 48);
    EXPECT_EQ(report["latency"], 168);
    EXPECT_EQ(report["limit"], "smem");
    EXPECT_EQ(report["measured"], true);
    EXPECT_EQ(run({"timing", "--op", "nvfp4"}).last_line(), "standing       extrapolated\n");
    expect_refusal({"timing", "--op", "bf16", "--m", "96"}, "M must be 64 or 128");
    expect_refusal({"timing", "--op", "bf16", "--tile", "128x128"}, "--tile requires --k");
    expect_refusal({"timing", "--op", "bf16", "--m", "4096", "--n", "4096"}, "give --k");
}

TEST_F(TimingCommand, TimesAGemmOnTheMachineOfAFile) {
    scratch_.write("one.json", run({"config", "--set", "timing.sm_count=1"}).out);
    const auto report = nlohmann::json::parse(
        run({"timing", "--op", "bf16", "--m", "256", "--n", "256", "--k", "32", "--tile", "128x256",
             "--config", "one.json", "--set", "timing.base_latency=4", "--set",
             "timing.issue_gap=200", "--json"})
            .out);
    EXPECT_EQ(report["waves"], 2);
    EXPECT_EQ(report["bound_cycles"], 4 * 200);
    EXPECT_EQ(report["bound_limit"], "issue");
    EXPECT_EQ(report["b200_timing"], false);
    expect_refusal({"timing", "--op", "bf16", "--k", "16"}, "needs --m");
    expect_refusal({"config", "--set", "timing.sm_count"}, "KEY=VALUE");
}

TEST_F(TimingCommand, SaysThatAModulesKeyChangesNothing) {
    const std::string setting = "accelerator.dma.bytes_per_cycle=128";
    expect_refusal({"timing", "--op", "bf16", "--set", "dma.bytes_per_cycle=128"},
                   "did you mean accelerator.dma.bytes_per_cycle?");
    expect_refusal({"timing", "--op", "bf16", "--set", setting}, "changes nothing here");
    const auto whole = run({"config", "--set", setting});
    EXPECT_EQ(nlohmann::json::parse(whole.out)["accelerator"]["dma"]["bytes_per_cycle"], 128);
    EXPECT_EQ(whole.err, "");
    scratch_.write("platform.json", whole.out);
    const auto timed = run({"timing", "--op", "bf16", "--config", "platform.json"});
    EXPECT_EQ(timed.out, run({"timing", "--op", "bf16"}).out);
    EXPECT_NE(timed.err.find("dma.bytes_per_cycle changes nothing here"), std::string::npos);
}

TEST_F(TimingCommand, TakesATileAsASweepNamesIt) {
    const auto gemm = [&](std::vector<std::string> words) {
        words.insert(words.begin(),
                     {"timing", "--op", "bf16", "--m", "9", "--n", "9", "--k", "64"});
        return words;
    };
    const Finished named = run(gemm({"--tile", "256x256 pair split4"}));
    EXPECT_NE(named.out.find("256 x 256, cta_group 2, K split in 4"), std::string::npos);
    EXPECT_EQ(run(gemm({"--tile", "256x256", "--cta-group", "2", "--split-k", "4"})).out,
              named.out);
    expect_refusal(gemm({"--tile", "256x256 pair", "--cta-group", "1"}),
                   "--cta-group is given twice");
    expect_refusal(gemm({"--out-type", "ue8m0"}), "out_type is ue8m0");
}

std::vector<std::string> cube_timing(const char* op, std::vector<std::string> words = {}) {
    words.insert(words.begin(),
                 {"timing", "--op", op, "--m", "8192", "--n", "8192", "--k", "8192"});
    return words;
}

TEST_F(TimingCommand, APresetOrAnArchChoosesTheDevice) {
    const std::string h100 = run(cube_timing("e4m3", {"--preset", "h100"})).out;
    EXPECT_EQ(h100.rfind("timing         H100, 132 SMs\n", 0), 0U) << h100;
    EXPECT_EQ(run(cube_timing("e4m3", {"--arch", "sm_90"})).out, h100);
    scratch_.write("h100.json", run({"config", "--preset", "H100"}).out);
    EXPECT_EQ(run(cube_timing("e4m3", {"--config", "h100.json"})).out, h100);
    scratch_.write("mine.json", R"({"preset": "a100", "timing.sm_count": 200})");
    EXPECT_NE(run(cube_timing("e4m3", {"--config", "mine.json", "--preset", "h200"}))
                  .out.find("what-if (not an H200), 200 SMs"),
              std::string::npos);
    expect_refusal(cube_timing("f16", {"--arch", "sm_70"}), "no preset has the times of sm_70");
    expect_refusal(cube_timing("nvfp4", {"--preset", "h100"}), "an H100 does not have");
    expect_refusal({"timing", "--op", "bf16", "--preset", "a100"}, "only whole GEMMs");
    expect_refusal({"run", "--preset", "h100", "true"}, "only whole GEMMs");
    expect_refusal({"config", "--preset", "v100"}, "--preset: unknown preset");
    const Finished made =
        run({"generate", "--op", "e4m3", "--count", "1", "--preset", "h100", "--json"});
    EXPECT_EQ(nlohmann::json::parse(made.out)["arithmetic"], "sm_90 wgmma");
}

TEST_F(TimingCommand, ShowsWhereTheForecastsTimeGoes) {
    const auto report = nlohmann::json::parse(
        run(cube_timing("nvfp4", {"--quantise-a", "--batch", "2", "--weights", "b", "--tile",
                                  "128x128", "--stages", "3", "--json"}))
            .out);
    double sum = 0;
    for (const auto& part : report["breakdown"]) sum += part.get<double>();
    const auto seconds = report["seconds"].get<double>();
    EXPECT_NEAR(sum, seconds, 1e-9 * seconds);
    EXPECT_NEAR(report["tflops"].get<double>() * seconds, 2 * 2 * 0x1p39 / 1e12, 1e-9);
    EXPECT_GT(report["breakdown"]["quantising"], 0);
    EXPECT_LT(report["bound_cycles"], report["cycles"]);
    EXPECT_EQ(report["tile"]["stages"], 3);
    const std::string throttled =
        run(cube_timing("bf16", {"--set", "timing.gemm.power_scale=0.5"})).out;
    EXPECT_NE(throttled.find("power, which is inferred, not measured. timing.gemm.power_scale"),
              std::string::npos)
        << throttled;
    expect_refusal(cube_timing("bf16", {"--stages", "2"}), "--stages describes a tile");
}

TEST_F(TimingCommand, ValidateHoldsYourDatapathAgainstTheSilicon) {
    const Finished narrow =
        run({"validate", "--via", "direct", "--set", "datapath.fraction_bits=24"});
    EXPECT_EQ(narrow.status, 1);
    EXPECT_NE(narrow.out.find("not Blackwell"), std::string::npos);
    expect_refusal({"validate", "--set", "timing_only=true"}, "timing_only");
}

TEST_F(TimingCommand, ASavedConfigurationIsRefusedWithAnotherPreset) {
    scratch_.write("h100.json", run({"config", "--preset", "h100"}).out);
    const char* reason = "describes an H100, so it cannot be used with the preset h200";
    expect_refusal(cube_timing("bf16", {"--config", "h100.json", "--preset", "h200"}), reason);
    expect_refusal(cube_timing("bf16", {"--config", "h100.json", "--set", "preset=h200"}), reason);
    EXPECT_EQ(run(cube_timing("bf16", {"--config", "h100.json", "--preset", "h100"})).status, 0);
    scratch_.write("s.json", R"({"config": "h100.json", "workloads": [{"m": 1, "n": 1, "k": 1}],
        "vary": {"operation": "bf16", "preset": ["h100", "h200"]}})");
    expect_refusal({"sweep", "s.json", "--out", "r.csv"}, reason);
}

TEST_F(TimingCommand, ATilesNameHasItsStagesAndItsSide) {
    const auto tile_of = [&](const char* name) {
        return nlohmann::json::parse(
            run(cube_timing("bf16", {"--tile", name, "--json"})).out)["tile"];
    };
    EXPECT_EQ(tile_of("128x8 split4 stages3 transposed"), nlohmann::json::parse(R"({"m": 128,
        "n": 8, "cta_group": 1, "split_k": 4, "stages": 3, "transposed": true})"));
    expect_refusal(cube_timing("bf16", {"--tile", "128x8 stages"}), R"(is not "best")");
    expect_refusal(cube_timing("bf16", {"--tile", "128x8 stages2", "--stages", "3"}), "twice");
}

TEST_F(TimingCommand, SaysWhichOperandIsPruned) {
    EXPECT_NE(run(cube_timing("bf16.sp")).out.find(", A pruned\n"), std::string::npos);
    EXPECT_NE(run(cube_timing("bf16.sp", {"--weights", "b"})).out.find(", B pruned\n"),
              std::string::npos);
}

}  // namespace
}  // namespace tcgen05::tb
