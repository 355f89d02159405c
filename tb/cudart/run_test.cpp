// `tcgen05 run`, on the programs of this folder.
#include <regex>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "apps/program.h"

namespace tcgen05::tb {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class RunCommand : public Program {
protected:
    static std::string built(const std::string& name) { return TCGEN05_CUDA_PROGRAMS "/" + name; }

    Finished calls(const std::string& what, std::vector<std::string> options = {},
                   int status = 0) const {
        options.insert(options.begin(), "run");
        options.insert(options.end(), {"--", built("cuda_calls"), what});
        Finished finished = run(options);
        EXPECT_EQ(finished.status, status) << finished.out << finished.err;
        return finished;
    }
};

TEST_F(RunCommand, RunsKernelsAndEventsShowModelledTime) {
    const Finished finished =
        calls("kernels", {"--set", "timing.clock_hz=1e9", "--set", "timing.gemm.clock_boost=1"});
    std::smatch time;
    ASSERT_TRUE(
        std::regex_match(finished.out, time, std::regex("thread 5 of sum: 0.5\n(\\d+) ns\n")))
        << finished.out;
    EXPECT_THAT(finished.err, ContainsRegex(" 1 +" + time.str(1) + " +[0-9.]+  sum.int const..\n"));
    EXPECT_NE(calls("kernels", {"--set", "gpu.load_latency=9"}).out, calls("kernels").out);
}

TEST_F(RunCommand, LaunchesHaveAGpusLimitsAndARefusedOneFailsTheRun) {
    const Finished finished = calls("launches", {}, 1);
    EXPECT_THAT(finished.err, HasSubstr("Raise its cudaFuncAttributeMaxDynamicShared"));
    EXPECT_EQ(finished.out, "");  // None of the program's own checks failed.
}

TEST_F(RunCommand, CopiesAndChecksMemory) {
    EXPECT_THAT(calls("memory").err, HasSubstr("cudaMemcpy fails: 16 bytes at offset 52 pass"));
}

TEST_F(RunCommand, TheDeviceIsTheModelledMachine) {
    const Finished finished = calls("properties", {"--set", "timing.sm_count=7"});
    EXPECT_EQ(finished.out,
              "tcgen05 model of sm_100: 10.0, 7 SMs, 1965000 kHz, 191500000000 bytes\n");
    EXPECT_THAT(finished.err, HasSubstr("no kernel ran on the model"));
}

TEST_F(RunCommand, EncodesTensorMaps) {
    EXPECT_THAT(calls("tensor_maps").err, HasSubstr("the model lacks cuTensorMapEncodeIm2col"));
}

TEST_F(RunCommand, AFaultFailsAProgramThatIgnoresIt) {
    EXPECT_THAT(calls("fault", {}, 1).err,
                ContainsRegex("error: .*cuda_calls.ptx:[0-9]+.* 4 bytes at offset 16 pass"));
    EXPECT_THAT(calls("next_page", {}, 1).err, HasSubstr("4 bytes at offset 4096 pass"));
    EXPECT_THAT(calls("spin", {"--set", "gpu.max_instructions=10000"}, 1).err,
                HasSubstr("gpu.max_instructions"));
}

TEST_F(RunCommand, SummarisesManyLaunches) {
    const std::string err = calls("many").err;
    const std::regex name("store");
    EXPECT_EQ(std::distance(std::sregex_iterator(err.begin(), err.end(), name), {}), 11) << err;
    EXPECT_THAT(err, ContainsRegex("\n +100 .*store"));
}

TEST_F(RunCommand, TracesLaunchesOneAfterAnother) {
    calls("many", {"--trace", "t.json"});
    const auto trace = nlohmann::json::parse(read_file(scratch_ / "t.json"));
    int ctas = 0;
    int end = 0;
    for (const auto& event : trace["traceEvents"]) {
        if (event["name"] != "CTA (0, 0, 0)") continue;
        ++ctas;
        EXPECT_GE(event["args"]["start_cycle"], end);
        end = event["args"]["start_cycle"].get<int>() + event["args"]["cycles"].get<int>();
    }
    EXPECT_EQ(ctas, 100);
    EXPECT_GE(end, 100);
}

TEST_F(RunCommand, SavesTheStreamOfTheChosenLaunchAndCta) {
    calls("tmem", {"--stream", "s.jsonl"});
    EXPECT_THAT(read_file(scratch_ / "s.jsonl"), HasSubstr("aaaa0000 aaaa0000"));
    calls("tmem", {"--stream", "s.jsonl", "--stream-launch", "1", "--stream-cta", "0,2"});
    EXPECT_THAT(read_file(scratch_ / "s.jsonl"), HasSubstr("bbbb0002 bbbb0002"));
    EXPECT_EQ(run({"validate", "s.jsonl", "--self-check"}).status, 0);
}

TEST_F(RunCommand, FailsIfItCannotSaveTheStream) {
    EXPECT_THAT(
        calls("tmem", {"--stream", "s.jsonl", "--stream-cta", "1"}, 2).err,
        HasSubstr("the stream's CTA is (1, 0, 0), but the grid has only (0, 0, 0) to (0, 2, 0)"));
    EXPECT_THAT(calls("tmem", {"--stream", "s.jsonl", "--stream-launch", "2"}, 2).err,
                HasSubstr("no launch number 2 of a kernel with tcgen05"));
    EXPECT_THAT(calls("kernels", {"--stream", "s.jsonl"}, 2).err, HasSubstr("no stream was saved"));
    EXPECT_THAT(calls("tmem", {"--stream", "-"}, 2).err, HasSubstr("needs a file of its own"));
    EXPECT_FALSE(exists(scratch_ / "s.jsonl"));
}

TEST_F(RunCommand, NamesAFunctionThatItLacks) {
    EXPECT_THAT(calls("graph", {}, 127).err,
                ContainsRegex("cudaGraphCreate.*the model lacks that"));
}

TEST_F(RunCommand, SaysWhichFlagsAreMissing) {
    for (const auto& [program, lack] : {std::pair{"cuda_static", "static CUDA runtime"},
                                        {"cuda_compressed", "has compressed PTX"},
                                        {"cuda_without_ptx", "has no PTX"}}) {
        expect_refusal({"run", "--trace", "t.json", "--", built(program)}, lack);
        expect_refusal({"run", "--", "sh", "-c", "\"$0\"; true", built(program)},
                       "-cudart shared --no-compress -gencode");
    }
    EXPECT_FALSE(exists(scratch_ / "t.json"));
}

TEST_F(RunCommand, GivesTheProgramItsArgumentsAndReturnsItsStatus) {
    const Finished finished = run({"run", "--", "sh", "-c", "printf '<%s>' \"$@\"; exit 7", "sh",
                                   "--set", "", "[a,b]", "--", "gemm"});
    EXPECT_EQ(finished.out, "<--set><><[a,b]><--><gemm>");
    EXPECT_EQ(finished.status, 7);
    EXPECT_EQ(run({"run", "--", "sh", "-c", "kill -9 $$"}).status, 128 + 9);
    expect_refusal({"run", "--", "./absent"}, "cannot run ./absent");
    expect_refusal({"run", "--trace", "absent/t.json", "--", "echo", "ran"}, "cannot write");
    expect_refusal({"run", "--set", "accelerator.tile_bytes=4096", "--", "echo", "ran"},
                   "accelerator");
}

TEST_F(RunCommand, TheProgramStopsWithTheCommandAndLeavesNoTrace) {
    program_ = "sh";
    // The pipe closes only when the program has ended too.
    const Finished finished = run(
        {"-c",
         R"(sh -c 'echo $$ >pid && exec "$@"' sh "$@" | { read -r _ && kill $(cat pid) && cat; }; ls)",
         "sh", TCGEN05_PROGRAM, "run", "--trace", "t.json", "--", built("cuda_calls"), "spin"});
    EXPECT_EQ(finished.out, "pid\n");
    EXPECT_THAT(finished.err, HasSubstr("so the model stops"));
    EXPECT_THAT(finished.err, Not(HasSubstr("max_instructions")));
}

}  // namespace
}  // namespace tcgen05::tb
