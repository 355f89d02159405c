#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "apps/program.h"

namespace tcgen05::tb {
namespace {

/// An unsigned sum has three bins: it meets the limit of s32, it passes it, and K is 32.
class CoverageCommand : public Program {
protected:
    void SetUp() override {
        std::string zeros = "0";
        for (int i = 1; i < 32; ++i) zeros += " 0";
        write("shallow.jsonl", R"("a":"1","b":"1","c":"7fffffff","d":"80000000")");
        write("deep.jsonl",
              R"("a":")" + zeros + R"(","b":")" + zeros + R"(","c":"7fffffff","d":"7fffffff")");
    }

    void write(const std::string& file, const std::string& arrays) const {
        scratch_.write(file, R"({"format":"tcgen05-vectors","version":1,"origin":"simulation"}
{"kind":"i8","a_type":"u8","b_type":"u8","d_type":"s32",)" +
                                 arrays + "}\n");
    }
};

TEST_F(CoverageCommand, MergesSavedRunsWithVectorFiles) {
    const Finished first =
        run({"coverage", "shallow.jsonl", "./shallow.jsonl", "--out", "run.json"});
    EXPECT_EQ(first.status, 1);
    EXPECT_EQ(first.out,
              "i8.u8.u8.s32 on sm_100 tcgen05\n"
              "  1 of 3 bins reached by 1 vector with K up to 1, in 1 word\n"
              "  missed: at_s32_limit, full_depth\n\n"
              "sm_100 tcgen05: 181 of its 182 operations never exercised\n"
              "Failed: 1 of 3 bins reached in the operations that were exercised\n");
    EXPECT_EQ(run({"coverage", "run.json"}).out, first.out);

    const Finished both = run({"coverage", "run.json", "deep.jsonl", "--json"});
    EXPECT_EQ(both.status, 0);
    const auto report = nlohmann::json::parse(both.out);
    EXPECT_EQ(report.at("passed"), true);
    EXPECT_EQ(report.at("operations").at(0).at("bins"),
              nlohmann::json({{"above_s32", 1}, {"at_s32_limit", 1}, {"full_depth", 1}}));
    EXPECT_EQ(report.at("targets").at(0).at("unexercised").size(), 181U);

    const Finished folder = run({"coverage", "."});
    EXPECT_EQ(folder.status, 0);
    EXPECT_THAT(folder.err, testing::HasSubstr("run.json"));  // Which it says it has skipped.
}

TEST_F(CoverageCommand, GatesOnWaiversAndRequiredOperations) {
    EXPECT_EQ(run({"coverage", "shallow.jsonl", "--waive", "full_depth"}).status, 1);
    EXPECT_EQ(run({"coverage", "--waive", "full_depth", "--waive", "at_s32_limit", "shallow.jsonl"})
                  .last_line(),
              "Passed: 1 of 3 bins reached in the operations that were exercised, 2 waived\n");
    EXPECT_EQ(run({"coverage", ".", "--require", "u8"}).status, 0);
    EXPECT_EQ(run({"coverage", ".", "--require", "u8,s8"}).status, 1);
    EXPECT_EQ(run({"coverage", ".", "--require", "all"}).status, 1);
    scratch_.write("empty.json", R"({"format":"tcgen05-coverage","bins":[],"operations":[]})");
    EXPECT_EQ(run({"coverage", "empty.json"}).status, 1);
}

TEST_F(CoverageCommand, MeasuresEveryWordOnRequest) {
    run({"generate", "--op", "u8", "--count", "1", "--m", "20", "--n", "10", "--out", "t.jsonl"});
    EXPECT_THAT(run({"coverage", "t.jsonl"}).out,
                testing::HasSubstr("in a sample of 128 of their 200 words"));
    EXPECT_THAT(run({"coverage", "t.jsonl", "--all-words"}).out,
                testing::HasSubstr("in 200 words"));
}

TEST_F(CoverageCommand, RefusesWhatItCannotUse) {
    write("bad.jsonl", R"("a":"1")");
    expect_refusal({"coverage"}, "paths");
    expect_refusal({"coverage", "absent.json"}, "cannot read absent.json");
    expect_refusal({"coverage", "deep.jsonl", "--waive", "tye"}, "unknown bin 'tye'");
    expect_refusal({"coverage", "deep.jsonl", "--out", "deep.jsonl"}, "deep.jsonl");
    expect_refusal({"coverage", "deep.jsonl", "bad.jsonl", "--out", "run.json"}, "bad.jsonl:2");
    EXPECT_EQ(scratch_.entries(), 3);
    scratch_.write("headless.jsonl", "{}\n{}\n");
    expect_refusal({"coverage", "headless.jsonl"}, "its first line must be a header");
}

}  // namespace
}  // namespace tcgen05::tb
