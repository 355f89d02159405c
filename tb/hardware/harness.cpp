// tcgen05-hw as a user runs it, on the model backend, and with its kernels under `tcgen05 run`.
#include <algorithm>
#include <sstream>

#include <nlohmann/json.hpp>

#include "apps/program.h"
#include "support/golden.h"

namespace tcgen05::tb {
namespace {

class Harness : public Program {
protected:
    /// No test uses a real GPU.
    Harness() { setenv("CUDA_VISIBLE_DEVICES", "-1", 1); }

    /// Also asks for r.json and the folder out.
    Finished run_briefly(std::vector<std::string> arguments) const {
        arguments.insert(arguments.end(),
                         {"--cases-per-path", "1", "--report", "r.json", "--save", "out"});
        return run(arguments);
    }

    nlohmann::json report() const { return nlohmann::json::parse(read_file(scratch_ / "r.json")); }

    std::vector<std::string> statuses() const {
        std::vector<std::string> all;
        const nlohmann::json paths = report()["paths"];
        for (const auto& path : paths) all.push_back(path["status"]);
        return all;
    }

    Replayed replay_saved() const {
        DirectExecutor executor;
        return replay_all(scratch_ / "out", executor);
    }

    void expect_origin(io::Origin origin) const {
        EXPECT_EQ(report()["origin"], name(origin));
        for (const auto& file : io::vector_files(scratch_ / "out")) {
            EXPECT_EQ(io::VectorReader(file).header().origin, origin) << file;
        }
    }
};
using SlowHarness = Harness;

long lines_in(const Finished& finished) {
    return std::count(finished.out.begin(), finished.out.end(), '\n');
}

TEST_F(Harness, ListsThePaths) {
    EXPECT_EQ(lines_in(run({"--list"})), 182);
    EXPECT_EQ(run({"--list", "--only", "TF32", "--only", "ue4m3.4x.sp"}).out,
              "tf32.tf32.tf32.f32\ntf32.tf32.tf32.f32.sp\nmxf4nvf4.e2m1.e2m1.f32.ue4m3.4x.sp\n");
    EXPECT_EQ(run({"--list", "--arch", "sm_90", "--only", "bf16.f32.sp"}).out,
              "mma:f16.bf16.bf16.f32.sp\nwgmma:f16.bf16.bf16.f32.sp\n");
    expect_refusal({"--list", "--only", "fp7"}, "is in no path's name");
}

TEST_F(Harness, TheModelBackendPassesAndNeverSaysHardware) {
    const Finished finished =
        run_briefly({"--backend", "model", "--only", "mxf4", "--devices", "0,1"});
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_EQ(finished.last_line().rfind("model backend: 8 of 8 paths matched", 0), 0U)
        << finished.out;
    EXPECT_EQ(report()["passed"], true);
    expect_origin(io::Origin::model);
    EXPECT_EQ(read_file(scratch_ / "r.json").find("hardware"), std::string::npos);
    EXPECT_EQ(replay_saved().words, 8U * 64);
    EXPECT_EQ(replay_saved().mismatches, 0U);
    EXPECT_NE(run_briefly({"--backend", "model"}).err.find("already holds vector files"),
              std::string::npos);
    EXPECT_EQ(report()["passed"], true);
}

TEST_F(Harness, NoticesOneWrongWord) {
    EXPECT_EQ(run_briefly({"--backend", "model", "--arch", "sm_80", "--only", "tf32", "--corrupt"})
                  .status,
              1);
    EXPECT_EQ(statuses(), (std::vector<std::string>{"mismatched", "matched"}));
    EXPECT_EQ(report()["paths"][0]["mismatches"], 1);
    EXPECT_EQ(replay_saved().mismatches, 2U);  // In the capture, and in the file of mismatches.
    expect_refusal({"--corrupt"}, "needs --backend model");
}

TEST_F(Harness, AsksTheProbesAndTimes) {
    for (const char* arch : {"sm_80", "sm_89", "sm_90", "sm_120"}) {
        EXPECT_EQ(run({"--backend", "model", "--probes", "--arch", arch}).status, 0) << arch;
    }
    EXPECT_EQ(
        run({"--backend", "model", "--probes", "--timing", "--report", "r.json", "--save", "out"})
            .status,
        0);
    EXPECT_EQ(report()["probes"].size(), 10U);
    EXPECT_EQ(replay_saved().words, 10U);
    EXPECT_GT(report()["timing"].size(), 10U);
    expect_origin(io::Origin::model);
    expect_refusal({"--backend", "model", "--timing", "--arch", "sm_90"}, "sm_90 lacks");
    expect_refusal({"--backend", "model", "--timing", "--only", "tf32"}, "does not apply");
}

TEST_F(Harness, RunsEveryFirstSetupBeforeAnySecond) {
    const Finished finished =
        run({"--backend", "model", "--only", "tf32", "--cases-per-path", "40000"});
    EXPECT_EQ(finished.status, 0) << finished.err;
    std::istringstream lines(finished.out);
    std::string order;
    for (std::string line; std::getline(lines, line);) {
        if (line.front() == '[') order += line.find(".sp ") == std::string::npos ? 'd' : 's';
    }
    EXPECT_EQ(order.substr(0, 4), "dsds");
}

TEST_F(Harness, NeedsAGpuToRun) { expect_refusal({}, "no usable GPU"); }

TEST_F(SlowHarness, EveryPathPassesOnTheModelBackend) {
    for (const char* arch : {"sm_100", "sm_80", "sm_86", "sm_89", "sm_90", "sm_120"}) {
        const Finished finished = run({"--backend", "model", "--arch", arch, "--instruction", "all",
                                       "--devices", "0,1", "--cases-per-path", "20000"});
        EXPECT_EQ(finished.status, 0) << finished.out << finished.err;
    }
}

#ifdef TCGEN05_FAILING_CUDA
/// The real kernels run, on the model.
class Kernels : public Harness {
protected:
    Kernels() { start_with(""); }

    void start_with(const std::string& options, const std::string& environment = "") {
        program_ = scratch_ / "start";
        scratch_.write("start", "#!/bin/sh\n" + environment + " exec '" TCGEN05_CLI "' run " +
                                    options + " -- '" TCGEN05_PROGRAM "' \"$@\"\n");
        permissions(program_, std::filesystem::perms::owner_all);
    }

    void expect_matched(const std::vector<std::string>& arguments, const std::string& paths) const {
        const Finished finished = run(arguments);
        EXPECT_EQ(finished.status, 0) << finished.out << finished.err;
        EXPECT_NE(finished.last_line().find(paths + " of " + paths + " paths matched"),
                  std::string::npos)
            << finished.out;
    }
};
using SlowKernels = Kernels;

TEST_F(Kernels, NeverSayHardware) {
    const Finished finished = run_briefly({"--only", "tf32", "--instruction", "all"});
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_EQ(finished.last_line().rfind("model backend: 4 of 4", 0), 0U) << finished.out;
    expect_origin(io::Origin::model);
    EXPECT_EQ(read_file(scratch_ / "r.json").find("hardware"), std::string::npos);
}

TEST_F(Kernels, MatchOnEveryPath) {
    expect_matched({"--instruction", "all", "--cases-per-path", "1"}, "234");
    start_with("--arch sm_120");
    expect_matched({"--cases-per-path", "1"}, "196");
}

TEST_F(Kernels, MatchInEverySetup) {
    expect_matched(
        {"--only", "tf32.f32.sp", "--only", "bf16.bf16.f32", "--cases-per-path", "1000000"}, "3");
}

TEST_F(SlowKernels, MatchOnEveryPathInEverySetup) {
    expect_matched({"--instruction", "all"}, "234");
}

TEST_F(SlowKernels, MatchOnEveryPathInEverySetupOfSm120) {
    start_with("--arch sm_120");
    expect_matched({}, "196");
}

TEST_F(Kernels, AnswerTheProbesAsModelled) {
    EXPECT_EQ(run({"--probes"}).last_line().rfind("model backend: 10 of 10 probes", 0), 0U);
}

TEST_F(SlowKernels, MeasureTheModelsIntervals) {
    // What a thread takes to issue an MMA would hide the shortest intervals.
    start_with("--set timing_only=true --set gpu.mma_issue_cycles=0");
    EXPECT_EQ(run({"--timing", "--report", "r.json"}).status, 0);
    EXPECT_EQ(report()["origin"], "model");
    const nlohmann::json points = report()["timing"];
    EXPECT_EQ(points.size(), 34U);
    for (const auto& point : points)
        EXPECT_EQ(point["interval"], point["modelled_interval"]) << point;
}

/// The model passes for two GPUs: see failing_cuda.cpp.
class FakeGpu : public Kernels {
protected:
    FakeGpu() { start_as(""); }

    void start_as(const std::string& options) {
        start_with(options, "LD_LIBRARY_PATH='" TCGEN05_FAILING_CUDA
                            "':$LD_LIBRARY_PATH LD_PRELOAD=libfailing_cuda.so");
    }
};

class OtherGpu : public FakeGpu {
protected:
    void TearDown() override { unsetenv("FAKE_SM"); }
};

TEST_F(OtherGpu, AGpusFilesSayHardware) {
    EXPECT_EQ(run_briefly({"--only", "tf32", "--instruction", "all", "--devices", "1,0"}).status,
              0);
    expect_origin(io::Origin::hardware);
    EXPECT_EQ(statuses(), std::vector<std::string>(4, "matched"));
    EXPECT_EQ(report()["devices"][1]["driver"], "13.2");
}

TEST_F(OtherGpu, RunsThePathsThatItHas) {
    // kind::i8 has two types for each input, with and without saturation, dense and sparse.
    for (const auto& [sm, paths] : {std::pair{"103", 182 - 16}, {"110", 182}, {"121", 196}}) {
        setenv("FAKE_SM", sm, 1);
        start_as(paths == 196 ? "--arch sm_120" : "");
        EXPECT_EQ(lines_in(run({"--list"})), paths) << sm;
        EXPECT_EQ(run({"--list"}).out, run({"--list", "--arch", std::string("sm_") + sm}).out);
        EXPECT_EQ(run({"--only", "mxf4nvf4", "--cases-per-path", "1"}).status, 0) << sm;
    }
    setenv("FAKE_SM", "103", 1);
    start_as("");
    expect_refusal({"--only", "i8"}, "is in no path's name");
    expect_refusal({"--arch", "sm_100"}, "is sm_103");
    EXPECT_EQ(run({"--probes"}).status, 0);
    EXPECT_EQ(
        run({"--backend", "model", "--arch", "sm_103", "--timing", "--report", "r.json"}).status,
        0);
    EXPECT_EQ(report()["timing"].size(), 33U);  // All but s8.sp.
    setenv("FAKE_SM", "75", 1);
    expect_refusal({}, "sm_75, for which there are no kernels");
}

TEST_F(OtherGpu, ItsFilesSayWhichChipItIs) {
    setenv("FAKE_SM", "103", 1);
    EXPECT_EQ(run_briefly({"--only", "tf32"}).status, 0);
    EXPECT_EQ(report()["devices"][0]["arch"], "sm_103");
    EXPECT_EQ(report()["devices"][0]["compared_with"], "sm_100");
    for (const auto& file : io::vector_files(scratch_ / "out")) {
        EXPECT_EQ(io::VectorReader(file).header().target.arch, Arch::sm_103);
    }
}

class FailingGpu : public FakeGpu {
protected:
    /// Runs six paths with two setups each.
    Finished run_with(const char* mode, const char* devices = "0") const {
        setenv("FAKE_CUDA", mode, 1);
        return run({"--only", "mxf4nvf4", "--timeout", "1", "--cases-per-path", "20000", "--report",
                    "r.json", "--save", "out", "--devices", devices});
    }

    void expect_one_setup_lost(const char* mode, const std::string& message) const {
        const Finished finished = run_with(mode);
        EXPECT_EQ(finished.status, 2);
        EXPECT_NE(finished.err.find(message), std::string::npos) << finished.err;
        EXPECT_EQ(statuses(), (std::vector<std::string>{"matched", "matched", "error", "matched",
                                                        "matched", "matched"}));
        const nlohmann::json setups = report()["paths"][2]["setups"];
        EXPECT_EQ(setups.at(0)["words"], 0);
        EXPECT_EQ(setups.at(1)["words"], 128 * 256);
        EXPECT_EQ(setups.at(1)["error"], nullptr);
        EXPECT_EQ(report()["errors"].size(), 1U);
        EXPECT_EQ(report()["passed"], false);
        EXPECT_EQ(replay_saved().words, 11U * 64);
    }

    void TearDown() override { unsetenv("FAKE_CUDA"); }
};
using SlowFailingGpu = FailingGpu;

TEST_F(FailingGpu, AFaultCostsOneSetup) {
    expect_one_setup_lost("fault", "cudaErrorIllegalInstruction");
}

TEST_F(FailingGpu, AHungKernelCostsOneSetup) { expect_one_setup_lost("hang", "has not ended"); }

TEST_F(FailingGpu, ACrashInTheDriverCostsOneSetup) { expect_one_setup_lost("crash", "has died"); }

TEST_F(SlowFailingGpu, AHungDriverCostsOneSetup) { expect_one_setup_lost("stuck", "driver hangs"); }

TEST_F(FailingGpu, ALostGpuKeepsWhatItDid) {
    const Finished finished = run_with("lost");
    EXPECT_EQ(finished.status, 2);
    EXPECT_NE(finished.err.find("GPU 0 does not recover"), std::string::npos) << finished.err;
    EXPECT_EQ(statuses(), (std::vector<std::string>{"partial", "partial", "error", "not_run",
                                                    "not_run", "not_run"}));
    EXPECT_EQ(replay_saved().words, 2U * 64);
}

TEST_F(FailingGpu, AnotherGpuTakesOverFromALostOne) {
    scratch_.write("fake_launches", "..");  // So GPU 0 fails at once.
    EXPECT_EQ(run_with("lost", "0,1").status, 2);
    const std::vector<std::string> all = statuses();
    EXPECT_EQ(std::count(all.begin(), all.end(), "matched"), 5);
}

TEST_F(FailingGpu, AFaultCostsOneProbe) {
    setenv("FAKE_CUDA", "fault", 1);
    EXPECT_EQ(run({"--probes", "--report", "r.json"}).status, 2);
    EXPECT_EQ(report()["probes"].size(), 9U);
}

TEST_F(SlowFailingGpu, AFaultCostsOneProbeOrOneTiming) {
    start_as("--set timing_only=true");
    setenv("FAKE_CUDA", "fault", 1);
    EXPECT_EQ(run({"--probes", "--timing", "--report", "r.json"}).status, 2);
    EXPECT_EQ(report()["probes"].size(), 9U);
    EXPECT_EQ(report()["timing"].size(), 34U);

    std::filesystem::remove(scratch_ / "fake_launches");
    const Finished finished = run({"--timing", "--report", "r.json"});
    EXPECT_EQ(finished.status, 2);
    EXPECT_NE(finished.err.find("128 x 64, A in tmem"), std::string::npos) << finished.err;
    EXPECT_EQ(report()["timing"].size(), 33U);
    EXPECT_EQ(report()["passed"], false);
}

TEST_F(FailingGpu, AKernelThatWritesNothingFails) {
    EXPECT_NE(run_with("silent").status, 0);
    EXPECT_EQ(statuses().at(1), "matched");
    EXPECT_NE(statuses().at(2), "matched");
}

TEST_F(FailingGpu, NoSuitableGpuIsAnError) {
    expect_refusal({"--devices", "2"}, "there is no GPU 2");
    expect_refusal({"--arch", "sm_90"}, "is sm_100");
    setenv("FAKE_CUDA", "no_kernels", 1);
    expect_refusal({}, "needs a CUDA Toolkit with that target");
    setenv("FAKE_CUDA", "absent", 1);
    expect_refusal({}, "no usable GPU");
}

#endif

}  // namespace
}  // namespace tcgen05::tb
