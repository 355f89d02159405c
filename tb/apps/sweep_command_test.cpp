// A sweep's points, times, totals and resumption.
#include "apps/sweep_command.h"
#include "io/csv.h"

namespace tcgen05::tb {
namespace {

TEST(CsvText, MarksWhatASpreadsheetWouldConvert) {
    for (const std::string text : {"=1+1", "-x", "+x", "@x", "007", "1e5", "1-2", "dec1", "3pm",
                                   "TRUE", "NA", "'x", " =x", "5%"}) {
        EXPECT_EQ(io::csv_text(text), '\'' + text);
    }
    for (const char* text : {"", "fc1", "7b", "decode", "e4m3", "64x64x64", "a-1", "may"}) {
        EXPECT_EQ(io::csv_text(text), text);
    }
    EXPECT_EQ(io::csv_text(R"(=a,"b")"), R"("'=a,""b""")");
}

TEST_F(SweepCommand, TakesItsBaseFromTheCommandLineToo) {
    const std::string members = one_ + R"("vary": {"operation": "bf16"})";
    scratch_.write("machine.json", R"({"timing.base_latency": 1000})");
    refuses(one_ + R"("vary": {"operation": "bf16", "tile": "64x8 split 4"})", "128x128 split4");
    EXPECT_EQ(text(R"("config": {"timing.sm_count": 1}, )" + members, {"--config", "machine.json"}),
              text(R"("config": "machine.json", )" + members));
}

TEST_F(SweepCommand, WarnsOfASettingThatNoGemmFeels) {
    EXPECT_NE(sweep(one_ + R"("vary": {"operation": "bf16", "timing.queue_depth": [1, 2]})")
                  .err.find("changes nothing"),
              std::string::npos);
}

TEST_F(SweepCommand, TimesTheProductInOrder) {
    scratch_.write("machine.json", R"({"timing": {"sm_count": 1}})");
    const auto rows = table(R"("config": "machine.json",
        "workloads": [{"name": "=big", "m": 128, "n": 256, "k": 4096}], "vary": {"tile": "128x256",
        "operation": ["bf16", "e4m3"], "timing": {"array_scale": [1, 0.5]}})");
    ASSERT_EQ(rows.size(), 4U);
    // 256 or 128 instructions of 128 cycles at the full rate, and 136 more until the last is done.
    const std::vector<int> work{256 * 128, 256 * 256, 128 * 128, 128 * 256};
    for (std::size_t i = 0; i < rows.size(); ++i) {
        EXPECT_EQ(rows[i].at("bound_cycles"), std::to_string(work[i] + 136));
        EXPECT_EQ(rows[i].at("bound_limit"), "array");
        EXPECT_EQ(rows[i].at("timing"), "what-if (not a B200)");
        EXPECT_EQ(rows[i].at("core_cycles"), rows[i].at("bound_cycles"));
        EXPECT_EQ(rows[i].at("workload"), "'=big");
    }
}

TEST_F(SweepCommand, APointThatCannotRunSaysWhy) {
    const auto rows = table(one_ + R"("error": true, "vary": {"operation": "nvfp4",
        "arch": ["sm_100", "sm_90 wgmma"], "tile": ["best", "1024x1024"]})");
    ASSERT_EQ(rows.size(), 4U);
    EXPECT_EQ(rows[0].at("note"), "");
    EXPECT_NE(rows[1].at("note").find("does not fit"), std::string::npos);
    EXPECT_NE(rows[2].at("note").find("sm_90"), std::string::npos);
    EXPECT_EQ(rows[1].at("cycles") + rows[2].at("cycles") + rows[2].at("relative_error"), "");
}

TEST_F(SweepCommand, CountsTheNotesOfResumedRows) {
    const std::string members = R"("workloads": [{"m": 131072, "n": 131072, "k": 131072}],
        "vary": {"operation": "bf16", "tile": ["1024x1024", "best"]})";
    scratch_.write("r.csv.partial", text(members));
    EXPECT_NE(sweep(members, {"--resume"}).err.find("in 1 of the rows"), std::string::npos);
}

TEST_F(SweepCommand, TheBreakdownSumsToTheForecast) {
    const auto rows = table(R"("vary": {"operation": "nvfp4", "quantise_a": [false, true]},
        "workloads": [{"m": 64, "n": 4096, "k": 4096, "groups": 4, "quantise_a": true}])");
    for (const SweepCells& row : rows) {
        double sum = 0;
        for (const std::string part :
             {"launch", "tensor_cores", "filling", "epilogue", "dram", "power", "quantising"}) {
            sum += std::stod(row.at(part + "_seconds"));
        }
        EXPECT_NEAR(sum / std::stod(row.at("seconds")), 1, 1e-3);
        EXPECT_LT(std::stod(row.at("bound_seconds")), sum);
        EXPECT_EQ(row.at("quantising_seconds") == "0", row.at("quantise_a") == "false");
        EXPECT_EQ(row.at("batch"), "4");
    }
}

TEST_F(SweepCommand, AnArchBringsItsOwnTimesOrNone) {
    using Names = std::vector<std::string>;
    const auto column = [&](const char* head, const char* more, const char* name = "timing") {
        Names cells;
        for (const SweepCells& row :
             table(head + one_ + R"("vary": {"operation": "f16", )" + more + '}')) {
            cells.push_back(row.at("cycles").empty() ? "none" : row.at(name));
        }
        return cells;
    };
    const char* arches = R"("arch": ["sm_70", "sm_90 wgmma"])";
    EXPECT_EQ(column(R"("version": 2, )", arches), (Names{"none", "H100"}));
    EXPECT_EQ(column("", arches), (Names{"B200", "B200"}));
    EXPECT_EQ(column(R"("version": 2, "config": {"timing.sm_count": 148}, )", arches),
              (Names{"B200", "what-if (not an H100)"}));
    // The time and the error of `sm_90` are those of one instruction.
    EXPECT_EQ(column(R"("version": 2, )", R"("arch": "sm_90")"), Names{"H100"});
    EXPECT_EQ(column(R"("version": 2, )", R"("arch": "sm_90")", "arithmetic"),
              Names{"sm_90 wgmma"});
    const char* presets = R"("preset": ["a100", "h200"])";
    EXPECT_EQ(
        column(R"("config": {"preset": "b200"}, )", R"("timing.sm_count": 148, "preset": "h100")"),
        Names{"what-if (not an H100)"});
    EXPECT_EQ(column("", presets), (Names{"A100", "H200"}));
    EXPECT_EQ(column("", presets, "arithmetic"), (Names{"sm_80 mma", "sm_90 wgmma"}));
}

TEST_F(SweepCommand, SumsOnlyMachinesThatTimeTheSameWorkloads) {
    // DRAM is so slow that nothing else counts: four launches move 8 MB each, at 1 MB/s.
    const std::string members = R"("config": {"timing.gemm.dram_efficiency": 1}, "workloads": [
        {"m": 1000, "n": 1000, "k": 1000, "count": 3, "operation": "bf16"},
        {"m": 1000, "n": 1000, "k": 1000}, {"m": 8, "n": 8, "k": 8, "operation": "s8", "out_type": "ue8m0"}],
        "vary": {"tile": ["1024x1024", "128x128"], "operation": "bf16", "seed": [1, 2],
                 "timing.dram_bytes_per_second": [1e6, 4e6]})";
    const auto summary = [&](const std::vector<std::string>& options) {
        std::string out = sweep(members, options).out;
        const auto both_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
        out.erase(std::unique(out.begin(), out.end(), both_spaces), out.end());
        return out.substr(out.find('\n') + 1);
    };
    const std::string whole = summary({});
    for (const char* part : {"2 of 2 untimed\n128x128", "32 s 1.0 100%\n", " s 4.0 100%\n",
                             "without fused attention", "leave out 1 of the 3 workloads"}) {
        EXPECT_NE(whole.find(part), std::string::npos) << whole << "lacks: " << part;
    }
    const std::string rows = read_file(scratch_ / "r.csv");
    scratch_.write("r.csv.partial", rows.substr(0, rows.find("\n12,") + 1));
    EXPECT_EQ(summary({"--resume"}), whole);
    EXPECT_EQ(summary({"--shard", "1/2"}), "");

    const std::string lacking = sweep(R"("vary": {"preset": ["h100", "b200"]}, "workloads": [
        {"m": 8, "n": 8, "k": 64, "operation": "bf16"}, {"m": 8, "n": 8, "k": 64, "operation": "nvfp4"}])")
                                    .out;
    EXPECT_NE(lacking.find("1 of 2 untimed\nb200"), std::string::npos) << lacking;
    EXPECT_NE(lacking.find(" 1.0 "), std::string::npos) << lacking;
}

TEST_F(SweepCommand, ThreadsAndShardsChangeNoByte) {
    const std::string whole = text(mixed_, {"--threads", "1"});
    EXPECT_EQ(text(mixed_, {"--threads", "5"}), whole);
    std::string merged = text(mixed_, {"--shard", "1/3"});
    for (const char* shard : {"2/3", "3/3"}) {
        const std::string part = text(mixed_, {"--shard", shard});
        merged += part.substr(part.find('\n') + 1);
    }
    EXPECT_EQ(merged, whole);
}

TEST_F(SweepCommand, ResumesOnlyItsOwnRows) {
    const std::string whole = text(mixed_);
    std::filesystem::remove(scratch_ / "r.csv");
    const std::string cut = whole.substr(0, whole.find("\n4,") + 10);
    scratch_.write("r.csv.partial", cut);
    refuses(mixed_, "another sweep", {"--resume", "--set", "timing.sm_count=7"});
    refuses(mixed_, "another shard", {"--resume", "--shard", "2/2"});
    refuses(mixed_, "has 3 rows");
    EXPECT_NE(sweep(mixed_, {"--resume"}).out.find("resumed: 3"), std::string::npos);
    EXPECT_EQ(read_file(scratch_ / "r.csv"), whole);
    EXPECT_FALSE(std::filesystem::exists(scratch_ / "r.csv.partial"));
}

TEST_F(SweepCommand, RefusesBadFilesBeforeAnyWork) {
    const auto vary = [&](const std::string& more) {
        return one_ + R"("vary": {"operation": "bf16")" + more + '}';
    };
    refuses(vary(R"(, "array_scale": [1])"), "did you mean timing.array_scale");
    refuses(vary(R"(, "accelerator.tile_bytes": [4096, 8192])"), "changes nothing here");
    refuses(vary(R"(, "tile_bytes": [4096, 8192])"), "accelerator.tile_bytes changes nothing");
    refuses(vary(R"(, "gpu.load_latency": [1, 2])"), "gpu.load_latency changes nothing");
    refuses(vary(R"(, "SM": {"cp": {"latency": [1, 2]}})"), "sm.cp.latency changes nothing");
    refuses(vary(R"(, "timing.clock_hz": [1e9, 0])"), "timing.clock_hz");
    refuses(vary(R"(, "tile": "128 by 8")"), "128x256");
    refuses(vary(R"(, "seed": [])"), "is empty");
    refuses(vary(R"(, "restart_k": 7)"), "no point can be run");
    refuses(vary(R"(, "out_type": "ue8m0")"), "out_type is ue8m0");
    refuses(vary("") + R"(, "version": 3)", "use a newer tcgen05");
    refuses(vary(""), "I from 1 to N", {"--shard", "0/2"});
    std::string list = "[0";
    for (int i = 0; i < 1000; ++i) list += ",0";
    refuses(vary(R"(, "seed": )" + list + R"(], "restart_k": )" + list + ']'), "1000000 points");
    EXPECT_EQ(scratch_.entries(), 1);
    sweep(vary(""));
    expect_refusal({"sweep", "s.json", "--out", "s.json"}, "s.json: it is also an input");
}

}  // namespace
}  // namespace tcgen05::tb
