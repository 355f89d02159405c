// `tcgen05 validate` on streams whose outcomes were worked out without the model.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "apps/program.h"

namespace tcgen05::tb {
namespace {

using testing::HasSubstr;

/// mma.jsonl adds 2 x 3 to cell (0, 0) on line 4, with a CRC. Line 5 does so again and lists lane
/// 0, line 6 is illegal, line 7 commits, and line 8 loads the 12.
class ValidateStream : public Program {
protected:
    using Changes = std::vector<std::pair<std::string, std::string>>;

    static std::string seed(const std::string& name) {
        return read_file(TCGEN05_SOURCE_DIR "/tb/fuzz/seeds/" + name);
    }

    void save(const Changes& changes) const {
        std::string text = seed("stream/mma.jsonl");
        for (const auto& [from, to] : changes) text.replace(text.find(from), from.size(), to);
        scratch_.write("s.jsonl", text);
    }

    void expect_one_mismatch(const Changes& changes, const std::string& place,
                             const std::string& message) const {
        save(changes);
        const Finished finished = run({"validate", "s.jsonl"});
        EXPECT_EQ(finished.status, 1) << finished.err;
        EXPECT_THAT(finished.out, HasSubstr(place));
        EXPECT_THAT(finished.out, HasSubstr(message));
        EXPECT_EQ(finished.last_line(), "5 instructions checked, 1 mismatches\n") << finished.out;
    }

    /// The design's sum is one ulp high, and its load then reads that word.
    const Changes one_ulp_{{"0 41400000", "0 41400001"}, {"\"41400000", "\"41400001"}};
};

TEST_F(ValidateStream, SaysWhatWasChecked) {
    scratch_.write("run/a.jsonl", seed("stream/mma.jsonl"));
    scratch_.write("run/b.jsonl", seed("stream/pair.jsonl"));
    EXPECT_EQ(run({"validate", "run", "--partial"}).last_line(),
              "8 instructions checked, 0 mismatches\n");
    const Finished finished = run({"validate", "run", "--partial", "--json"});
    EXPECT_EQ(finished.status, 0);
    const auto report = nlohmann::json::parse(finished.out);
    EXPECT_EQ(report["refused"], 1);
    EXPECT_EQ(report["listed_cells"], 8 + 4 * 8);
    EXPECT_EQ(report["crc_cells"], 128 * 8 + 2 * 124 * 8);
    EXPECT_EQ(report["registers"], 32);
    EXPECT_EQ(report["parts"], nlohmann::json::parse(R"({
        "verdict": {"checked": 4, "not_stated": 4, "mismatches": 0},
        "writes": {"checked": 4, "not_stated": 1, "mismatches": 0},
        "registers": {"checked": 1, "not_stated": 0, "mismatches": 0},
        "cycles": {"checked": 2, "not_stated": 4, "mismatches": 0}})"));
}

TEST_F(ValidateStream, NamesEachKindOfDifferenceOnce) {
    expect_one_mismatch(one_ulp_, "s.jsonl:5: mma",
                        "lane 0, column 0 is 0x41400001 (12.00000095), not 0x41400000 (12)");
    const auto first =
        nlohmann::json::parse(run({"validate", "s.jsonl", "--json"}).out)["first_mismatches"][0];
    EXPECT_EQ(first["line"], 5);
    EXPECT_EQ(
        first["cells"],
        nlohmann::json::parse(
            R"([{"sm": 0, "lane": 0, "column": 0, "expected": "41400000", "actual": "41400001"}])"));

    expect_one_mismatch({{"@00000000 41400000", "@00000001"}, {"\"41400000", "\"40c00000"}},
                        ":5:", "1 of 8 writes missing: lane 0, column 0");
    expect_one_mismatch({{"@00000000", "@00800200 5 @00000000"}},
                        ":5:", "1 extra write: SM 1, lane 0, column 512");
    expect_one_mismatch({{"\"writes_crc\":", R"("writes_crc":1,"comment":)"}}, ":4:", "the CRC");
    expect_one_mismatch({{"false", "true"}}, ":6:", "it was accepted, but is illegal: .ashift");
    expect_one_mismatch({{R"(8000","legal":true)", R"(8000","legal":false)"}}, ":7: commit",
                        "refused, but is legal");
    expect_one_mismatch({{"\"41400000 0", "\"41400000 1"}}, ":8: ld",
                        "thread 1's register 0 is 0x00000001");
}

TEST_F(ValidateStream, CyclesCountUnlessIgnoredOrConfigured) {
    expect_one_mismatch({{":33", ":41"}}, ":8:", "the latency is 41 cycles, not 33");
    EXPECT_EQ(run({"validate", "s.jsonl", "--set", "sm.ld.latency=40"}).status, 0);
    const Finished finished = run({"validate", "s.jsonl", "--ignore-cycles"});
    EXPECT_EQ(finished.status, 0);
    EXPECT_THAT(finished.out, HasSubstr("Cycles were ignored"));
}

TEST_F(ValidateStream, APolicyAppliesOnlyToTheWordsOfAnMma) {
    save(one_ulp_);
    EXPECT_EQ(run({"validate", "s.jsonl", "--ulps", "1"}).last_line(),
              "5 instructions checked, 0 mismatches, 1 words let through\n");
    EXPECT_EQ(run({"validate", "s.jsonl", "--any-nan", "--either-zero"}).status, 1);
    save({one_ulp_[1]});
    EXPECT_EQ(run({"validate", "s.jsonl", "--ulps", "1"}).status, 1);
}

TEST_F(ValidateStream, NeverPassesWithoutACheck) {
    save({{"simulation", "model"}});
    expect_refusal({"validate", "s.jsonl"}, "--self-check");
    EXPECT_THAT(run({"validate", "s.jsonl", "--self-check"}).out, HasSubstr("Self-check: 5 of"));
    save({{R"({"op":"end","instructions":5})", ""}});
    expect_refusal({"validate", "s.jsonl"}, "cut short");

    save({});
    const std::string header = R"({"format":"tcgen05-stream","version":1,"origin":"simulation"})";
    scratch_.write("none.jsonl", header + R"(
{"op":"mma"}
{"op":"ld","writes":""}
{"op":"end"})");
    expect_refusal({"validate", "s.jsonl", "none.jsonl", "--partial"},
                   "none.jsonl: nothing was checked");
    scratch_.write("cycles.jsonl", header + "\n{\"op\":\"ld\",\"latency\":33}\n{\"op\":\"end\"}");
    expect_refusal({"validate", "cycles.jsonl", "--ignore-cycles", "--partial"},
                   "nothing was checked");
}

TEST_F(ValidateStream, NeverPassesAUnitThatGaveNoResult) {
    for (const auto& [key, message] :
         Changes{{R"("writes_crc":)", R"(s.jsonl:4: this mma has no key "writes")"},
                 {R"("writes":)", R"(s.jsonl:5: this mma has no key "writes")"},
                 {R"("legal":false,"reason":)", R"(s.jsonl:6: this mma has no key "legal")"},
                 {R"("registers":)", R"(s.jsonl:8: this ld has no key "registers")"}}) {
        save({{key, R"("comment":)"}});
        expect_refusal({"validate", "s.jsonl"}, message);
        EXPECT_EQ(run({"validate", "s.jsonl", "--partial"}).status, 0) << key;
    }
}

TEST_F(ValidateStream, RefusesWhatIsForVectorFiles) {
    save({});
    scratch_.write("v.jsonl", seed("vectors/bf16.jsonl"));
    scratch_.write("d.hex", "0");
    expect_refusal({"validate", "s.jsonl", "--coverage"}, "--coverage is only for vector files");
    expect_refusal({"validate", "s.jsonl", "--waive", "overflow"}, "--waive is only");
    expect_refusal({"validate", "s.jsonl", "--via", "tlm"}, "--via tlm is only");
    expect_refusal({"validate", "s.jsonl", "--results", "d.hex"}, "this is a stream");
    expect_refusal({"validate", "v.jsonl", "--ignore-cycles"}, "only for streams");
    expect_refusal({"validate", "v.jsonl", "--partial"}, "--partial is only for streams");
    expect_refusal({"validate", "s.jsonl", "v.jsonl", "--self-check"}, "separate runs");
    expect_refusal({"validate", "v.jsonl", "s.jsonl", "--self-check"}, "separate runs");
}

}  // namespace
}  // namespace tcgen05::tb
