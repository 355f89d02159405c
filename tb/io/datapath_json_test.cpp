// Datapaths in configurations, settings and vector files.
#include "io/datapath_json.h"

#include <gtest/gtest.h>

#include <tcgen05/checker.h>
#include <tcgen05/io/config.h>
#include <tcgen05/io/vectors.h>
#include <tcgen05/named_datapaths.h>

#include "core/support/text.h"
#include "io/config_json.h"
#include "io/samples.h"
#include "machine/own_datapath.h"
#include "support/scratch.h"

namespace tcgen05::tb {
namespace {

Datapath path_for(const char* operation, const ModelConfig& config) {
    return datapath_of(config, parse_operation(operation)).value_or(Datapath{1});
}

ModelConfig with_datapath(const std::string& json) {
    return io::parse_config(R"({"version": 2, "datapath": )" + json + '}');
}

/// The header that is written for a file which was read with `header`.
std::string rewritten_header(const std::string& header) {
    const Scratch scratch;
    io::VectorReader reader(scratch.write("in.jsonl", header + '\n' + sample_dot));
    io::VectorWriter writer(scratch / "out.jsonl", reader.header());
    while (auto record = reader.next()) writer.write(record->request(record->d));
    writer.commit();
    const std::string text = read_file(scratch / "out.jsonl");
    return text.substr(0, text.find('\n'));
}

TEST(DatapathJson, EveryFieldIsASettingAndSurvivesAFile) {
    for (const DatapathField& field : datapath_fields()) {
        for (const int value : {field.name == "nan_word" ? -1 : field.lowest, field.highest}) {
            ModelConfig config;
            io::set(config, "datapath.like", "cvfpu");  // With it, no operation is tried.
            io::set(config, concat("datapath.", field.name), field.text(value));
            const ModelConfig read = io::parse_config(io::format_config(config));
            EXPECT_EQ(field.get_given(read.datapath.value_or(PartialDatapath{})),
                      std::make_optional<FieldValue>(value))
                << field.name;
        }
    }
}

TEST(DatapathJson, EachTypeHasItsSpellings) {
    const Datapath path = path_for("bf16", with_datapath(R"({"sticky": true, "zero_terms": "TRUE",
        "order": "Halves", "guard_bits": 8.0, "accumulator_bits": null, "nan_word": "0xFFC00000"})"));
    EXPECT_TRUE(path.sticky && path.zero_terms && path.order == Order::halves);
    EXPECT_TRUE(path.guard_bits == 8 && !path.accumulator_bits);
    EXPECT_EQ(path.nan_word, 0xffc00000);
    EXPECT_EQ(path_for("bf16", with_datapath(R"({"nan_word": 2143289344})")).nan_word, 0x7fc00000U);
}

TEST(DatapathJson, FieldsChangeANamedOrListedBase) {
    const Operation bf16 = parse_operation("bf16");
    EXPECT_EQ(path_for("bf16", with_datapath(R"("CDNA3")")), named_datapath("cdna3", bf16));

    ModelConfig config = with_datapath(R"({"like": "tenfour", "rounding": "up", "operations":
        {"BF16": {"like": "x86", "step_length": 4}, "f16.f16.f16.f16": {"sticky": true}}})");
    config = io::parse_config(io::format_config(config));
    Datapath expected = named_datapath("x86", bf16);
    expected.step_length = 4;
    expected.rounding = Rounding::up;
    EXPECT_EQ(path_for("bf16", config), expected);
    EXPECT_TRUE(path_for("f16.f16.f16.f16", config).sticky);
    EXPECT_EQ(path_for("tf32", config).accumulator_bits, 31);
    EXPECT_TRUE(contains(error_of([&] { path_for("nvfp4", config); }), "tenfour does not have"));

    io::set(config, "datapath.like", "null");
    EXPECT_TRUE(contains(error_of([&] { path_for("tf32", config); }), "does not list tf32"));
    io::set(config, "datapath.operations", R"({"tf32": "tenfour"})");
    EXPECT_EQ(path_for("tf32", config).fraction_bits, 24);
    io::set(config, "datapath.operations", "null");
    EXPECT_EQ(path_for("tf32", config).fraction_bits, 25);
}

TEST(DatapathJson, AScoreboardTakesEachOperationsOwn) {
    CheckerConfig config;
    config.datapath = with_datapath(R"({"like": "cvfpu", "operations": {"bf16": "x86"}})").datapath;
    Checker checker(config);
    const std::vector<std::uint16_t> nan{0x7fff};  // In both formats.
    const auto passes = [&](const char* operation, std::uint32_t word) {
        const std::vector<std::uint32_t> d{word};
        checker.expect({parse_operation(operation), view(nan, 1, 1), view(nan, 1, 1), {}, {}});
        return !checker.observe(view(d, 1, 1));
    };
    EXPECT_TRUE(passes("bf16", 0xffc00000));
    EXPECT_TRUE(passes("f16", 0x7fc00000));
    EXPECT_FALSE(passes("bf16", 0x7fffffff));
}

TEST(DatapathJson, MistakesAreNamed) {
    for (const auto& [json, part] : std::vector<std::pair<std::string, std::string>>{
             {R"({"like": "z80"})", "cdna3"},
             {R"({"sticky": 2})", "true or false"},
             {R"({"nan_word": "7f800000"})", "an f32 NaN in hex"},
             {R"({"accumulator_bits": 24})", "result_bits is its precision"},
             {R"({"operations": {}})", "lists none"},
             {R"({"operations": {"s8": {}}})", "is exact"},
             {R"({"operations": {"bf16": {"stiky": true}}})", "sticky"},
             {R"({"operations": {"bf16": {}, "f16.bf16.bf16.f32": {}}})", "twice"}}) {
        const std::string error = error_of([&text = json] { with_datapath(text); });
        EXPECT_TRUE(contains(error, part)) << error;
    }
    EXPECT_TRUE(contains(
        error_of([] { io::parse_config(R"({"datapath": {"step_length": 32, "sticky": true}})"); }),
        R"(write "version": 2)"));
}

TEST(DatapathJson, AVectorFileHasVersion2OnlyWhereItNeedsIt) {
    const std::string second = replaced(sample_header, ":1", ":2");
    const auto version_with = [&](const std::string& members) {
        return contains(rewritten_header(with(second, members)), R"("version":1)") ? 1 : 2;
    };
    EXPECT_EQ(version_with(R"("device":"mine")"), 1);
    EXPECT_EQ(version_with(R"("datapath":{"fraction_bits":20})"), 1);
    for (const char* members :
         {R"("arch":"other")", R"("datapath":"x86")", R"("datapath":{"step_length":32})",
          R"("datapath":{"sticky":true})", R"("datapath":{"rounding":"odd"})"}) {
        EXPECT_EQ(version_with(members), 2) << members;
    }
    EXPECT_TRUE(contains(rewritten_header(with(sample_header, R"("datapath":{"step_length":32})")),
                         R"("within_instruction":true)"));
}

TEST(DatapathJson, MeasuredWordsOfVersion2AreNvidiasOnlyIfTheySaySo) {
    const std::string first = replaced(sample_header, "simulation", "hardware");
    const std::string second = replaced(first, ":1", ":2");
    EXPECT_FALSE(contains(rewritten_header(first), "other"));
    EXPECT_TRUE(contains(rewritten_header(second), R"("arch":"other")"));
    EXPECT_TRUE(contains(rewritten_header(with(second, R"("arch":"sm_100")")), "sm_100"));
    EXPECT_TRUE(contains(error_of([&] { rewritten_header(with(second, R"("arch":"gfx942")")); }),
                         R"("arch": "other")"));
}

}  // namespace
}  // namespace tcgen05::tb
