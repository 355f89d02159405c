#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "apps/program.h"
#include "io/samples.h"
#include "simulation.h"
#include "support/golden.h"

namespace tcgen05::tb {
namespace {

using nlohmann::json;

class Validate : public Program {
protected:
    void write(const std::string& file, const std::string& header, const std::string& records) {
        scratch_.write(file, header + '\n' + records + '\n');
    }
};

TEST_F(Program, TellsItsVersionAndCommands) {
    const Finished version = run({"--version"});
    EXPECT_EQ(version.status, 0);
    EXPECT_EQ(version.out, "tcgen05 " CMAKE_PROJECT_VERSION "\n");
    const Finished help = run({"validate", "--help"});
    EXPECT_EQ(help.status, 0);
    EXPECT_TRUE(contains(help.out, "--coverage"));
}

TEST_F(Program, RefusesBadArguments) {
    expect_refusal({}, "validate");
    expect_refusal({"valdate"}, "error: unknown command 'valdate': use validate, ");
    expect_refusal({"list", "--jsn"}, "error: ");
    expect_refusal({"validate", "--fast"}, "--fast");
    expect_refusal({"validate", "--via"}, "--via");
    expect_refusal({"validate", "--via", "tlm", "--via", "direct"}, "--via");
    expect_refusal({"validate", "--via", "bus"}, "must be tlm or direct");
    expect_refusal({"validate", "--engine", "z80"}, "reference");
    expect_refusal({"list", "--arch", "sm_72"}, "unknown architecture 'sm_72'");
}

TEST_F(Program, ListsOperations) {
    const Finished all = run({"list"});
    EXPECT_EQ(all.status, 0);
    EXPECT_EQ(std::count(all.out.begin(), all.out.end(), '\n'), 182);
    EXPECT_TRUE(contains(all.out, "\nmxf4nvf4.e2m1.e2m1.f32.ue4m3.4x.sp\n"));

    const json volta = json::parse(run({"list", "--arch", "sm_70", "--json"}).out);
    EXPECT_EQ(volta["instruction"], "mma");
    ASSERT_EQ(volta["operations"].size(), 2U);
    EXPECT_EQ(volta["operations"][0]["a_type"], "f16");
    EXPECT_TRUE(contains(run({"list", "--instruction", "mma"}).out, "i4.u4.u4.s32"));
}

TEST_F(Program, ListsTargetsAndNamedDatapathsWithTheirStanding) {
    const std::string text = run({"list", "--datapaths"}).out;
    for (const char* part : {"sm_103 tcgen05", "assumed", "tenfour", "from another model"}) {
        EXPECT_TRUE(contains(text, part)) << part;
    }
    const json all = json::parse(run({"list", "--datapaths", "--json"}).out);
    EXPECT_EQ(all["targets"][0]["standing"], "measured");
    EXPECT_EQ(all["datapaths"][0]["name"], "x86");
    EXPECT_EQ(all["datapaths"][0]["inputs"], json({"bf16"}));
    EXPECT_EQ(json::parse(run({"list", "--arch", "sm_121", "--json"}).out)["standing"], "assumed");
    expect_refusal({"list", "--datapaths", "--arch", "sm_90"}, "--arch");
}

TEST_F(Validate, FindsTheGoldenSetFromAnyWorkingDirectory) {
    const Finished finished = run({"validate"});
    EXPECT_EQ(finished.status, 0);
    EXPECT_EQ(finished.err, "");
    EXPECT_EQ(finished.out.rfind(cli::has_systemc() ? "Replayed through" : "Replayed directly", 0),
              0U);
    EXPECT_TRUE(contains(finished.out, "1449 of these words, on 31 of the 182 paths"));
    EXPECT_EQ(finished.last_line(), "35554 words checked, 0 mismatches\n");
}

TEST_F(Validate, PrefersTheGoldenSetOfAnInstalledTree) {
    write("tree/share/tcgen05/golden/v.jsonl", sample_header, sample_tile);
    std::filesystem::create_directory(scratch_ / "tree/bin");
    std::filesystem::copy_file(program_, scratch_ / "tree/bin/tcgen05");
    program_ = scratch_ / "link";
    std::filesystem::create_symlink("tree/bin/tcgen05", program_);
    EXPECT_EQ(run({"validate"}).last_line(), "6 words checked, 0 mismatches\n");
}

TEST_F(Validate, FailsOnOneFlippedBitOfAGoldenWord) {
    const std::string golden = read_file(golden_folder() / "b200-tcgen05-model.jsonl");
    scratch_.write("my copy.jsonl", replaced(golden, R"("d":"ff800000")", R"("d":"ff800001")"));
    const Finished finished = run({"validate", "my copy.jsonl"});
    EXPECT_EQ(finished.status, 1);
    EXPECT_TRUE(contains(finished.out,
                         "my copy.jsonl:2: \"tf32-0\" tf32.tf32.tf32.f32, row 0, "
                         "column 0: expected ff800001, actual ff800000\n"));
    EXPECT_EQ(finished.last_line(), "73 words checked, 1 mismatches\n");
}

TEST_F(Validate, CountsEveryMismatchAndShowsTheFirst) {
    const std::string bad = replaced(sample_tile, "4500 4100 4000 4200 3e00", "4500 1 2 3 4");
    write("v.jsonl", sample_header, bad + '\n' + bad + '\n' + bad);
    EXPECT_TRUE(contains(run({"validate", "v.jsonl"}).out, "... and 2 more\n"));

    const Finished finished =
        run({"validate", "--json", "v.jsonl", "--via", "direct", "--engine", "Reference"});
    EXPECT_EQ(finished.status, 1);
    const json report = json::parse(finished.out);
    EXPECT_EQ(report["via"], "direct");
    EXPECT_EQ(report["engine"], "reference");
    EXPECT_EQ(report["mismatches"], 12);
    ASSERT_EQ(report["first_mismatches"].size(), 10U);
    EXPECT_EQ(report["first_mismatches"][5], json::parse(R"({"file": "v.jsonl", "line": 3,
        "name": "tile", "operation": "f16.f16.f16.f16", "row": 0, "column": 2,
        "expected": "4000", "actual": "0002",
        "explain": "tcgen05 explain v.jsonl --line 3 --column 2 --got 0002"})"));
}

TEST_F(Validate, KeepsTheGoldenSetsSourcesApart) {
    const json report = json::parse(run({"validate", "--json"}).out);
    std::map<std::string, int> words;
    for (const json& source : report["sources"]) {
        words[source.value("origin", "") + ' ' + source.value("device", "")] = source["words"];
    }
    const std::map<std::string, int> expected{{"hardware B200", 1449},
                                              {"hardware A100", 4352},
                                              {"hardware H100 PCIe", 512},
                                              {"hardware GeForce RTX 5070 Ti", 27648},
                                              {"peer-model B200", 1593}};
    EXPECT_EQ(words, expected);
    EXPECT_EQ(report["words"], golden_words);
    EXPECT_EQ(report["b200_words"], 1449);
    EXPECT_EQ(report["b200_paths"], 31);
}

TEST_F(Validate, CoversEveryPathWithTheGoldenSet) {
    const std::string out = run({"validate", "--coverage"}).out;
    EXPECT_TRUE(contains(out, " 31 measured on a B200 with tcgen05\n"));
    EXPECT_TRUE(contains(out, " 0 without such evidence"));
    EXPECT_TRUE(contains(out, "\nmxf4nvf4.e2m1.e2m1.f32.ue4m3.4x.sp "));
}

TEST_F(Validate, CountsAsEvidenceOnlyWordsOfTheB200sDatapath) {
    const std::string hardware = replaced(sample_header, "simulation", "hardware");
    const std::string peer = replaced(sample_header, "simulation", "peer-model");
    const std::string fp8_dot = R"({"kind":"f8f6f4","a_type":"e4m3","b_type":"e4m3",)"
                                R"("d_type":"f32","a":"38","b":"38","d":"3f800000"})";
    const std::vector<std::array<std::string, 3>> cases{
        {with(hardware, R"("device":"B200")"), sample_dot, "b200"},
        {with(hardware, R"("device":"NVIDIA GB200","arch":"sm_100")"), sample_dot, "b200"},
        {with(hardware, R"("device":"NVIDIA B300","arch":"sm_100")"), sample_dot, "other_device"},
        {with(hardware, R"("device":"AMD EPYC")"), sample_dot, ""},
        {hardware, sample_dot, ""},
        {with(hardware, R"("device":"B200","instruction":"mma")"), sample_dot, "other_device"},
        {with(hardware, R"("device":"B200","instruction":"mma")"), fp8_dot, ""},
        {with(hardware, R"("arch":"sm_120")"), fp8_dot, "other_device"},
        {with(hardware, R"("arch":"sm_80")"), sample_dot, ""},
        {with(hardware, R"("device":"B200","datapath":{"fraction_bits":30})"), sample_dot, ""},
        {with(peer, R"("device":"B200")"), sample_dot, "other_model"},
        {with(sample_header, R"("device":"B200","arch":"sm_100")"), sample_dot, ""},
        {replaced(sample_header, "simulation", "model"), sample_dot, ""},
    };
    for (const auto& [header, record, expected] : cases) {
        write("v.jsonl", header, record);
        const json report =
            json::parse(run({"validate", "v.jsonl", "--coverage", "--self-check", "--json"}).out);
        std::string evidence;
        for (const json& path : report["coverage"]) {
            if (path["evidence"] != "none") evidence += path.value("evidence", "");
        }
        EXPECT_EQ(evidence, expected) << header;
        EXPECT_EQ(report["coverage"].size(), 182U);
        EXPECT_EQ(report["b200_words"], expected == "b200" ? 1 : 0) << header;
    }
}

TEST_F(Validate, TakesFilesAndFoldersAndCountsEachFileOnce) {
    write("set/a.jsonl", sample_header, sample_tile);
    write("b.txt", with(sample_header, R"("datapath":{"step_length":4})"), sample_dot);
    const Finished finished = run({"validate", "set", "b.txt", "./set/a.jsonl"});
    EXPECT_EQ(finished.status, 0);
    EXPECT_TRUE(contains(finished.out, "own datapath (not Blackwell)"));
    EXPECT_FALSE(contains(finished.out, "Measured"));
    EXPECT_EQ(finished.last_line(), "7 words checked, 0 mismatches\n");
}

TEST_F(Validate, ReplaysTheModelsOwnWordsOnlyAsASelfCheck) {
    write("run/design.jsonl", sample_header, sample_tile);
    ASSERT_EQ(run({"generate", "--op", "bf16", "--count", "5", "--out", "run/v.jsonl"}).status, 0);
    scratch_.write("run/results.hex", "deadbeef");
    expect_refusal({"validate", "run/v.jsonl"}, "Add --results FILE.hex");
    expect_refusal({"validate", "run", "--json"}, "run/v.jsonl has the origin \"model\"");
    expect_refusal({"validate", "run"}, "\n  run/results.hex\n");
    expect_refusal({"validate", "run", "--self-check", "--results", "run/results.hex"},
                   "--results excludes --self-check");

    const Finished finished = run({"validate", "run", "--self-check"});
    EXPECT_EQ(finished.status, 0);
    EXPECT_TRUE(contains(finished.out, "\nSelf-check: 5 of these words"));
    EXPECT_EQ(finished.last_line(), "11 words checked, 0 mismatches\n");
    EXPECT_EQ(
        json::parse(run({"validate", "run", "--self-check", "--json"}).out)["self_check_words"], 5);
}

TEST_F(Validate, NamesWhatItSkipsInAFolder) {
    for (const char* file : {"run/a.jsonl", "run/.b.jsonl", "run/.old/c.jsonl", "run/d/e.json"}) {
        write(file, sample_header, sample_dot);
    }
    scratch_.write("run/r.hex", "3f800800");
    std::filesystem::create_directory_symlink("..", scratch_ / "run/up");
    const auto skipped = [&](const std::vector<std::string>& arguments) {
        return json::parse(run(arguments).out)["skipped_files"];
    };
    EXPECT_EQ(skipped({"validate", "run", "--json"}),
              json({"run/.b.jsonl", "run/.old", "run/d/e.json", "run/r.hex", "run/up"}));
    EXPECT_EQ(skipped({"validate", "run", "run/d/e.json", "run/.old", "--json"}),
              json({"run/.b.jsonl", "run/r.hex", "run/up"}));
    EXPECT_EQ(skipped({"validate", "run", "--results", "run/r.hex", "--json"}),
              json({"run/.b.jsonl", "run/.old", "run/d/e.json", "run/up"}));
    for (const Finished& finished :
         {run({"validate", "run"}), run({"validate", "run", "--results", "run/r.hex"})}) {
        EXPECT_TRUE(contains(finished.out, "\n  run/d/e.json\n"));
        EXPECT_EQ(finished.last_line(), "1 words checked, 0 mismatches\n");
    }
}

TEST_F(Validate, WarnsOfAnUnconfirmedRuleOncePerRun) {
    const std::string record = with(sample_dot, R"("c_shift":1)");
    write("a.jsonl", sample_header, record + '\n' + record);
    write("b.jsonl", sample_header, record);
    const Finished finished = run({"validate", ".", "--json"});
    EXPECT_EQ(finished.status, 0);
    EXPECT_EQ(json::parse(finished.out)["words"], 3);
    EXPECT_EQ(finished.err.rfind("warning: no device has confirmed c_shift", 0), 0U);
    EXPECT_EQ(std::count(finished.err.begin(), finished.err.end(), '\n'), 1) << finished.err;
}

TEST_F(Validate, NeverPassesOnUnusableInput) {
    expect_refusal({"validate", "."}, "no .jsonl files");
    write("good.jsonl", sample_header, sample_dot);
    scratch_.write("empty.jsonl", "");
    write("header.jsonl", sample_header, "");
    write("newer.jsonl", replaced(sample_header, ":1", ":3"), sample_dot);
    write("cut.jsonl", sample_header, sample_dot + '\n' + sample_dot.substr(0, 70));
    expect_refusal({"validate", "good.jsonl", "empty.jsonl"}, "empty.jsonl: the file is empty");
    expect_refusal({"validate", "header.jsonl"}, "no records");
    expect_refusal({"validate", "newer.jsonl"}, R"(newer.jsonl:1: key "version" is 3)");
    expect_refusal({"validate", "cut.jsonl", "--json"}, "cut.jsonl:3: not JSON");
    expect_refusal({"validate", "absent.jsonl"}, "absent.jsonl: No such file");
    expect_refusal({"validate", ""}, "No such file");
}

TEST_F(Validate, GoesThroughTlmOrSaysWhyNot) {
    write("v.jsonl", sample_header, sample_dot);
    const std::vector<std::string> arguments{"validate", "v.jsonl", "--via", "tlm", "--json"};
    if (cli::has_systemc()) {
        EXPECT_EQ(json::parse(run(arguments).out)["via"], "tlm");
    } else {
        expect_refusal(arguments, "built without SystemC");
    }
}

}  // namespace
}  // namespace tcgen05::tb
