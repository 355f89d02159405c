#include <sstream>
#include <string>

#include <gtest/gtest.h>

#include "apps/program.h"

namespace tcgen05::tb {
namespace {

class GenerateCommand : public Program {
protected:
    /// Two vectors whose D is 3c00 0000 and 7c00, and the results for them.
    Finished check_results(const std::string& results) const {
        scratch_.write("v.jsonl", R"({"format":"tcgen05-vectors","version":1,"origin":"model"}
{"kind":"f16","a_type":"f16","b_type":"f16","d_type":"f16","m":1,"n":2,"a":"3c00","b":"3c00 0","d":"3c00 0"}
{"kind":"f16","a_type":"f16","b_type":"f16","d_type":"f16","a":"7c00","b":"3c00","d":"7c00"}
)");
        scratch_.write("r.hex", results);
        return run({"validate", "v.jsonl", "--results", "r.hex"});
    }

    static void expect_part(const std::string& text, const std::string& part) {
        EXPECT_NE(text.find(part), std::string::npos) << text << "lacks: " << part;
    }
};

TEST_F(GenerateCommand, WritesBothFormsOfTheSameVectors) {
    const Finished made = run({"generate", "--op", "nvfp4", "--sparse", "--count", "3", "--m", "2",
                               "--out", "v.jsonl", "--hex", "v.hex"});
    expect_part(made.out, "missed");
    EXPECT_EQ(run({"validate", "v.jsonl", "--self-check"}).last_line(),
              "6 words checked, 0 mismatches\n");

    // A 2 x 64, B 128, scales 2 x 4 and 4, metadata 2 x 2, C 2, and then D.
    const std::string hex = read_file(scratch_ / "v.hex");
    expect_part(hex, "// 276 words per vector\n");
    expect_part(hex, "// d: offset 274, 2 x 1 words of 32 bits\n");
    std::istringstream lines(hex);
    std::string results;
    int count = 0;
    for (std::string line, word; std::getline(lines, line);) {
        for (std::istringstream words(line); line[0] != '/' && words >> word;) {
            if (count++ % 276 >= 274) results += word + '\n';
        }
    }
    scratch_.write("r.hex", results);
    EXPECT_EQ(run({"validate", "v.jsonl", "--results", "r.hex"}).out,
              "6 words checked, 0 mismatches\n");
}

TEST_F(GenerateCommand, LabelsAnOwnDatapathAndStartsAShardAnywhere) {
    const auto last_record = [&](const char* first, const char* count) {
        const Finished made =
            run({"generate", "--op", "bf16", "--set", "datapath.fraction_bits=12", "--json",
                 "--first", first, "--count", count, "--out", "v.jsonl", "--hex", "v.hex"});
        expect_part(read_file(scratch_ / "v.hex"), "// vector 39\n");
        expect_part(made.out, R"("arithmetic": "own datapath, not Blackwell")");
        const std::string file = read_file(scratch_ / "v.jsonl");
        expect_part(file, R"("fraction_bits":12)");
        expect_part(file, R"("source":"tcgen05 0)");
        return file.substr(file.rfind('{'));
    };
    const std::string of_all = last_record("0", "40");
    EXPECT_EQ(last_record("39", "1"), of_all);
    expect_part(read_file(scratch_ / "v.hex"), "// 1 vector from number 39 ");
}

TEST_F(GenerateCommand, RefusesBadOptionsAndLeavesNoFile) {
    expect_refusal({"generate", "--op", "bf16", "--count", "0", "--out", "v"}, "--count");
    expect_refusal({"generate", "--op", "bf16", "--arch", "sm_70", "--out", "v"}, "does not have");
    expect_refusal({"generate", "--op", "bf16", "--out", "v", "--hex", "./v"}, "the same file");
    expect_refusal({"generate", "--op", "bf16", "--first", "18446744073709551615"},
                   "beyond the last");
    EXPECT_EQ(scratch_.entries(), 0);
}

TEST_F(GenerateCommand, ReadsResultsAsSimulatorsWriteThem) {
    for (const char* results :
         {"3c00\n0\n7c00",
          "\xef\xbb\xbf// memory data file\r\n@0\r\n00003C00 0000_0000 00007c00\r\n",
          "@2 7c00 /* out of\norder */ @00000000\t0x3c00// first\n0000\n"}) {
        EXPECT_EQ(check_results(results).out, "3 words checked, 0 mismatches\n") << results;
    }
}

TEST_F(GenerateCommand, CountsWrongUnknownAndWideResults) {
    const Finished finished = check_results("3c01\n0xZ0\nffff7c00\n");
    EXPECT_EQ(finished.status, 1);
    expect_part(finished.out, "r.hex:1: word 0 is 3c01, but v.jsonl:2 expects 3c00 at row 0");
    expect_part(finished.out, "--got 3c01");
    expect_part(finished.out, "r.hex:2: word 1 is 0xx0,");
    expect_part(finished.out, "r.hex:3: word 2 is ffff7c00,");
    EXPECT_EQ(finished.last_line(), "3 words checked, 3 mismatches\n");
    const std::string report = run({"validate", "v.jsonl", "--results", "r.hex", "--json"}).out;
    expect_part(report, R"("explain": "tcgen05 explain v.jsonl --line 2 --got 3c01")");
    expect_part(report, R"("explain": null)");
}

TEST_F(GenerateCommand, ConfirmsTheRuleBehindWrongResults) {
    // 1 - 1 + 2^-25, and 1 - 1 + 3 x 2^-25. A design with F = 24 gives 0 and 2^-24.
    scratch_.write("v.jsonl", R"({"format":"tcgen05-vectors","version":1,"origin":"model"}
{"kind":"f16","a_type":"bf16","b_type":"bf16","d_type":"f32","n":2,"a":"3f80 bf80 3300","b":"3f80 3f80 3f80 3f80 3f80 4040","d":"33000000 33c00000"}
)");
    scratch_.write("r.hex", "0 33800000");
    const std::string data = run({"validate", "v.jsonl", "--results", "r.hex", "--json"}).out;
    expect_part(data, R"("got": "33800000")");

    const auto with = [&](const char* setting) {
        return run({"validate", "v.jsonl", "--results", "r.hex", "--set", setting}).out;
    };
    EXPECT_EQ(with("datapath.fraction_bits=24"), "2 words checked, 0 mismatches\n");
    expect_part(with("datapath.fraction_bits=23"),
                "--got 33800000 --set datapath.fraction_bits=23");
}

TEST_F(GenerateCommand, KeepsTheWordsOfTheVectorsUnlessTheArithmeticChanges) {
    // The file says that 1 x 1 is 3c01.
    const std::string record = R"(
{"kind":"f16","a_type":"f16","b_type":"f16","d_type":"f16","a":"3c00","b":"3c00","d":"3c01"})";
    const std::string header = R"({"format":"tcgen05-vectors","version":1,"origin":"simulation")";
    scratch_.write("r.hex", "3c01");
    scratch_.write("timing.json", R"({"timing": {"sm_count": 2}})");
    const auto with = [&](const char* option, const char* value) {
        return run({"validate", "v.jsonl", "--results", "r.hex", option, value});
    };
    scratch_.write("v.jsonl", header + '}' + record);
    EXPECT_EQ(with("--config", "timing.json").status, 0);
    EXPECT_EQ(with("--set", "datapath.fraction_bits=25").status, 0);
    EXPECT_EQ(with("--set", "datapath.fraction_bits=24").status, 1);

    scratch_.write("v.jsonl", header + R"(,"datapath":{"fraction_bits":24}})" + record);
    EXPECT_EQ(with("--set", "datapath.fraction_bits=24").status, 0);
    EXPECT_EQ(with("--set", "datapath.fraction_bits=23").status, 1);
    EXPECT_EQ(with("--config", "timing.json").status, 1);
    expect_part(with("--config", "timing.json").err,
                "the target's datapath is used instead of the one in the vector file");
    expect_part(run({"validate", "v.jsonl", "--config", "timing.json"}).err, "has no datapath");
}

TEST_F(GenerateCommand, RefusesResultsThatDoNotFit) {
    for (const auto& [results, message] : {
             std::pair{"", "r.hex has 0 words, but the vectors have 3"},
             {"3c00 0 7c00 0", "r.hex has 4 words"},
             {"3c00 @2 7c00", "no word has the address 0x1"},
             {"3c00 0 7c00\n@1 0", "lines 1 and 2 both"},
             {"3c00 0 7c00\n- tb.sv:9: Verilog $finish", "r.hex:2: "},
             {"3c0000007c00", "more than 32 bits"},
             {"32'h00003c00 0 7c00", "is not a hexadecimal word"},
             {"00003c00,00000000,00007c00", "with spaces or lines between words"},
             {"3c00 0 7c00 /*", "is never closed"},
             {"@ffffffff 0", "the limit"},
         }) {
        const Finished finished = check_results(results);
        EXPECT_EQ(finished.status, 2) << results;
        expect_part(finished.err, message);
    }
}

TEST_F(GenerateCommand, WritesAStreamThatValidateReplays) {
    const Finished made = run({"generate", "--instructions", "--count", "60", "--op", "nvfp4",
                               "--sms", "2", "--illegal", "20", "--out", "s.jsonl"});
    expect_part(made.out, "1 of 182 operations reached, and 1");
    expect_part(made.out, "mxf4nvf4: ");
    expect_part(read_file(scratch_ / "s.jsonl"), R"("legal":false)");
    const Finished replayed = run({"validate", "s.jsonl", "--self-check"});
    EXPECT_EQ(replayed.status, 0) << replayed.out << replayed.err;
    expect_part(replayed.last_line(), "60 instructions");
    expect_part(run({"generate", "--instructions", "--count", "9", "--json"}).out, R"("count": 9)");
}

TEST_F(GenerateCommand, KeepsTheOptionsOfVectorsAndStreamsApart) {
    expect_refusal({"generate", "--instructions", "--hex", "s.hex"}, "--hex");
    expect_refusal({"generate", "--op", "bf16", "--illegal", "5"}, "--instructions");
    expect_refusal({"generate", "--instructions", "--illegal", "200", "--out", "s.jsonl"},
                   "0 to 100");
    expect_refusal({"generate", "--instructions", "--sparse"}, "choose an operation");
    EXPECT_FALSE(exists(scratch_ / "s.jsonl"));
}

}  // namespace
}  // namespace tcgen05::tb
