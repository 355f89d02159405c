#include <sstream>
#include <string>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "apps/program.h"
#include "io/hex_words.h"
#include "verify/diagnose/random_design.h"

namespace tcgen05::tb {
namespace {

using testing::HasSubstr;

class DiagnoseCommand : public Program {
protected:
    /// Writes v.jsonl, and returns the words of a design with a window of 22 bits.
    std::vector<std::string> design_words(std::size_t count = 300) const {
        run({"generate", "--op", "bf16", "--count", std::to_string(count), "--out", "v.jsonl"});
        Design design{parse_operation("bf16"), datapath(parse_operation("bf16"))};
        design.path.fraction_bits = 22;
        std::vector<std::string> words;
        for (const TestVector& vector : design.run(count, 1)) {
            words.push_back(io::format_word(vector.d.get(0, 0), 32));
        }
        return words;
    }

    Finished diagnose(const std::vector<std::string>& words,
                      const std::vector<std::string>& options) const {
        std::string text;
        for (const std::string& word : words) text += word + '\n';
        scratch_.write("r.hex", text);
        std::vector<std::string> arguments{"diagnose", "v.jsonl", "--results", "r.hex"};
        arguments.insert(arguments.end(), options.begin(), options.end());
        return run(arguments);
    }

    /// Without the program's name.
    static std::vector<std::string> arguments_of(const std::string& command) {
        std::istringstream text(command.substr(command.find(' ')));
        return {std::istream_iterator<std::string>(text), {}};
    }
};

TEST_F(DiagnoseCommand, WritesAConfigurationThatOtherCommandsTake) {
    const Finished found = diagnose(design_words(), {"--out", "d.json"});
    EXPECT_EQ(found.status, 0) << found.err;
    EXPECT_THAT(found.out, HasSubstr("(fraction_bits=22)"));
    EXPECT_EQ(run({"validate", "v.jsonl", "--results", "r.hex"}).status, 1);
    EXPECT_EQ(run({"validate", "v.jsonl", "--results", "r.hex", "--config", "d.json"}).status, 0);
    EXPECT_THAT(run({"generate", "--op", "bf16", "--count", "5", "--config", "d.json"}).out,
                HasSubstr("own datapath"));
}

TEST_F(DiagnoseCommand, EachExplainCommandShowsTheWordOfTheDatapathThatWasFound) {
    std::vector<std::string> words = design_words(60);
    for (std::size_t i = 0; i < words.size(); i += 20) words[i] = "12345678";
    words[7] = "0000xxxx";
    for (const std::vector<std::string>& options :
         {std::vector<std::string>{"--json"}, {"--json", "--out", "d.json"}}) {
        const Finished found = diagnose(words, options);
        EXPECT_EQ(found.status, 1);
        const auto report = nlohmann::json::parse(found.out);
        ASSERT_EQ(report["unexplained"], 4);
        for (const auto& group : report["operations"][0]["groups"]) {
            const auto& example = group["examples"][0];
            const Finished shown = run(arguments_of(example["explain"]));
            EXPECT_THAT(shown.out, HasSubstr("D is " + example["expected"].get<std::string>()));
            EXPECT_THAT(shown.out, HasSubstr("own datapath"));
        }
    }
}

TEST_F(DiagnoseCommand, WritesTheDecidingVectorsAndTakesTheirResultsToo) {
    const std::vector<std::string> words = design_words(40);
    EXPECT_THAT(diagnose(words, {"--deciding", "more.jsonl", "--deciding-hex", "more.hex"}).out,
                HasSubstr("Undecided, until"));
    EXPECT_EQ(run({"validate", "more.jsonl", "--self-check", "--via", "direct"}).status, 0);
    EXPECT_NE(read_file(scratch_ / "more.hex"), "");
    const Finished twice =
        run({"diagnose", "v.jsonl", "v.jsonl", "--results", "r.hex", "--results", "r.hex"});
    EXPECT_THAT(twice.out, HasSubstr("80 words explained"));
}

TEST_F(DiagnoseCommand, ValidateAlsoTakesResultsForEachVectorFile) {
    std::vector<std::string> words = design_words(20);
    diagnose(words, {});
    std::filesystem::rename(scratch_ / "r.hex", scratch_ / "good.hex");
    std::filesystem::copy_file(scratch_ / "v.jsonl", scratch_ / "w.jsonl");
    words[2] = "12345678";
    diagnose(words, {});
    const Finished checked = run({"validate", "v.jsonl", "w.jsonl", "--results", "good.hex",
                                  "--results", "r.hex", "--set", "datapath.fraction_bits=22"});
    EXPECT_EQ(checked.status, 1);
    EXPECT_THAT(checked.out, HasSubstr("r.hex:3: word 2 is 12345678, but w.jsonl:4"));
    EXPECT_THAT(checked.out, HasSubstr("w.jsonl --results good.hex --results r.hex"));
    EXPECT_THAT(checked.out, HasSubstr("40 words checked, 1 mismatches"));
    expect_refusal({"validate", "v.jsonl", "--results", "good.hex", "--results", "r.hex"},
                   "once for each");
}

TEST_F(DiagnoseCommand, WritesNothingForResultsInAnotherOrder) {
    std::vector<std::string> words = design_words(100);
    std::rotate(words.begin(), words.begin() + 1, words.end());
    const Finished found = diagnose(words, {"--out", "d.json", "--deciding", "more.jsonl"});
    EXPECT_EQ(found.status, 1);
    EXPECT_THAT(found.out, HasSubstr("No rule fits"));
    EXPECT_FALSE(std::filesystem::exists(scratch_ / "d.json"));
    EXPECT_FALSE(std::filesystem::exists(scratch_ / "more.jsonl"));
}

TEST_F(DiagnoseCommand, RefusesUnusableArguments) {
    diagnose(design_words(3), {});
    scratch_.write("short.hex", "0\n");
    expect_refusal({"diagnose", "v.jsonl"}, "Add --results");
    expect_refusal({"diagnose", "v.jsonl", "--results", "short.hex"}, "has 1 words");
    expect_refusal({"diagnose", "v.jsonl", "--results", "r.hex", "--results", "r.hex"},
                   "once for each");
    expect_refusal({"diagnose", "v.jsonl", "--results", "r.hex", "--out", "r.hex"},
                   "also an input");
    expect_refusal({"diagnose", "v.jsonl", "--results", "r.hex", "--out", "x", "--deciding", "x"},
                   "two options");
}

}  // namespace
}  // namespace tcgen05::tb
