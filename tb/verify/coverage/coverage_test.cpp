// Coverage of vectors that are built by hand, so that their bins follow from the arithmetic's
// rules.
#include <array>

#include <gmock/gmock.h>

#include <tcgen05/io/coverage.h>
#include <tcgen05/named_datapaths.h>

#include "core/support/text.h"
#include "support/scratch.h"

namespace tcgen05 {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr double s32_limit = 2147483647;

/// The sum of C and of `terms`, which zeros bring to a depth of `k`.
TestVector sum_of(const char* operation, std::vector<double> terms, double c, std::size_t k = 0) {
    TestVector vector;
    vector.operation = parse_operation(operation);
    terms.resize(std::max(k, terms.size()));
    vector.a = encode(vector.operation.a_type, terms, 1, terms.size());
    vector.b =
        encode(vector.operation.b_type, std::vector<double>(terms.size(), 1), terms.size(), 1);
    vector.c = encode(vector.operation.d_type, {c}, 1, 1);
    return vector;
}

/// 1 - 1 + 2^-25: F = 25 just keeps the last term, and F = 24 just loses it.
TestVector at_the_edge(int fraction_bits) {
    TestVector vector = sum_of("bf16", {1, -1, 0x1p-25}, 0);
    vector.datapath = datapath(vector.operation);
    vector.datapath->fraction_bits = fraction_bits;
    return vector;
}

Coverage coverage_of(const std::vector<TestVector>& vectors, std::size_t words_per_tile = 128) {
    Coverage coverage(words_per_tile);
    for (const TestVector& vector : vectors) coverage.add(vector.request());
    return coverage;
}

/// An unsigned sum has two corners: it meets the limit of s32, or passes it.
Coverage both_u8_corners(std::size_t k) {
    return coverage_of({sum_of("u8", {1}, s32_limit - 1, k), sum_of("u8", {1}, s32_limit, k)});
}

/// Such as "carry=2 tie=1 ".
std::string reached_in(const CornerCoverage& part) {
    std::string text;
    for (const CornerCoverage::Bin& bin : part.bins()) {
        if (bin.words > 0) text += concat(bin.name, '=', bin.words, ' ');
    }
    return text;
}

template <typename Work>
std::string refusal_of(const Work& work) {
    try {
        work();
    } catch (const Error& error) {
        return error.what();
    }
    return "no refusal";
}

TEST(UserCoverage, NamesTheBinsOfAnyRequest) {
    const auto bins = [](const TestVector& vector) { return corner_bins(vector.request()); };
    EXPECT_THAT(bins(at_the_edge(25)), ElementsAre("edge_kept", "nearly_cancelled"));
    EXPECT_THAT(bins(at_the_edge(24)), ElementsAre("edge_lost", "cancelled"));
    EXPECT_THAT(bins(sum_of("bf16", {1}, 0, 15)), IsEmpty());
    TestVector deep = sum_of("bf16", {1, 1}, 0, 16);
    EXPECT_THAT(bins(deep), ElementsAre("carry", "full_depth"));
    deep.target = parse_target("sm_80");
    deep.instruction_k = 8;  // Two half instructions do not make a full one.
    EXPECT_THAT(bins(deep), ElementsAre("carry"));
    EXPECT_THROW(corner_bins(deep.request(), 0, 1), Error);
}

TEST(UserCoverage, NeverPassesWithNothingMeasured) {
    const CoverageReport report = Coverage().report();
    EXPECT_FALSE(report.passed);
    EXPECT_EQ(report.text, "Failed: nothing was measured\n");
    EXPECT_THROW(Coverage().add(CornerCoverage(parse_operation("u8"), {}, {})), Error);
}

TEST(UserCoverage, NeedsAFullInstruction) {
    Coverage coverage = both_u8_corners(31);
    EXPECT_FALSE(coverage.report().passed);
    EXPECT_THAT(coverage.report().operations.at(0).missed, ElementsAre("full_depth"));
    EXPECT_TRUE(coverage.report({"Full_Depth"}).passed);
    EXPECT_THAT(coverage.report({"full_depth"}).text, HasSubstr("Passed: 2 of 3 bins"));
    coverage.merge(coverage_of({sum_of("u8", {0}, 0, 32)}));
    EXPECT_EQ(coverage.report().text,
              "i8.u8.u8.s32 on sm_100 tcgen05\n"
              "  3 of 3 bins reached by 3 vectors with K up to 32, in 3 words\n\n"
              "sm_100 tcgen05: 181 of its 182 operations never exercised\n"
              "Passed: 3 of 3 bins reached in the operations that were exercised\n");

    // Only all 16 products, each near 4, make a sum of 2^6, which needs 33 bits at F = 25.
    EXPECT_THAT(coverage_of({sum_of("bf16", {1}, 0)}).report().operations.at(0).missed,
                testing::Contains("wide_sum"));
}

TEST(UserCoverage, ExpectsWhatAShiftedCCanReach) {
    // No f16 product and no f32 C has an exponent below -126, but C x 2^-15 goes below Emin = -133.
    // -2^-155 is then inside the window, and too small for an f32.
    TestVector vector = sum_of("f16", {0}, -0x1p-140);
    const auto bins = [&] { return coverage_of({vector}).report().operations.at(0); };
    for (const CornerCoverage::Bin& bin : bins().bins) EXPECT_NE(bin.name, "floor");
    vector.c_shift = 15;
    EXPECT_THAT(corner_bins(vector.request()),
                testing::IsSupersetOf({"floor", "negative_underflow"}));
    vector.c = encode(Format::f32, {1}, 1, 1);
    EXPECT_THAT(bins().missed, testing::IsSupersetOf({"floor", "negative_underflow"}));
}

TEST(UserCoverage, KeepsOperationsTargetsAndDatapathsApart) {
    TestVector plain = at_the_edge(25);
    plain.datapath.reset();
    TestVector ampere = plain;  // F is 24 there.
    ampere.target = parse_target("sm_80");
    TestVector own_f16 = sum_of("f16", {1, 1}, 0);
    own_f16.datapath = at_the_edge(24).datapath;
    const Coverage first = coverage_of({plain, at_the_edge(24), ampere});
    const Coverage second = coverage_of({own_f16, at_the_edge(23), at_the_edge(25)});
    Coverage both = first;
    both.merge(second);

    std::vector<std::string> rows;
    for (const CoverageReport::OfOperation& row : both.report().operations) {
        rows.push_back(row.coverage.arithmetic() + ": " + reached_in(row.coverage));
    }
    EXPECT_THAT(
        rows, ElementsAre("sm_100 tcgen05: edge_kept=2 nearly_cancelled=2 ",
                          "sm_100 tcgen05, own datapath fraction_bits=23: cancelled=1 ",
                          "sm_100 tcgen05, own datapath fraction_bits=24: edge_lost=1 cancelled=1 ",
                          "sm_100 tcgen05, own datapath fraction_bits=24: carry=1 ",
                          "sm_80 mma: edge_lost=1 cancelled=1 "));
    EXPECT_THAT(both.report().text,
                HasSubstr("180 of its 182 operations never exercised, and 1 only with an own"));
    Coverage reversed = second;
    reversed.merge(first);
    EXPECT_EQ(reversed.report().text, both.report().text);
}

TEST(UserCoverage, HoldsARunToTheRequiredOperations) {
    const Coverage coverage = both_u8_corners(32);
    EXPECT_TRUE(coverage.report({"", "u8"}).passed);
    const CoverageReport two = coverage.report({"", "u8, bf16"});
    EXPECT_FALSE(two.passed);
    EXPECT_THAT(two.targets.at(0).missing, ElementsAre("f16.bf16.bf16.f32"));
    EXPECT_EQ(coverage.report({"", "all"}).targets.at(0).missing.size(), 181U);
    EXPECT_THAT(refusal_of([&] { coverage.report({"tye"}); }),
                HasSubstr("waive: unknown bin 'tye'"));
    EXPECT_THAT(refusal_of([&] { coverage.report({"", "u9"}); }), HasSubstr("require: "));
}

TEST(UserCoverage, SamplesATileAndSaysSo) {
    // Of 4 x 8 words, only the last meets the limit.
    TestVector tile = sum_of("u8", {0}, 0);
    tile.a = Matrix(Format::u8, 4, 1);
    tile.b = Matrix(Format::u8, 1, 8);
    tile.c = Matrix(Format::s32, 4, 8);
    tile.c.set(3, 7, 0x7fffffff);
    const Coverage whole = coverage_of({tile}, 0);
    EXPECT_EQ(reached_in(whole.parts().at(0)), "at_s32_limit=1 ");
    EXPECT_THAT(whole.report().text, HasSubstr(", in 32 words\n"));
    // Four samples of eight words take turns, and so see each word once.
    const Coverage sampled = coverage_of({tile, tile, tile, tile}, 8);
    EXPECT_EQ(reached_in(sampled.parts().at(0)), "at_s32_limit=1 ");
    EXPECT_THAT(sampled.report().text, HasSubstr("in a sample of 32 of their 128 words\n"));
}

TEST(UserCoverage, CountsNothingOfARefusedRequest) {
    GeneratorConfig config;
    config.operation = parse_operation("f16.sp");
    config.m = 64;
    TestVector vector = Generator(config).at(0);
    vector.metadata.set(63, 0, 0);  // Illegal, in a row that a sample of one word leaves out.
    Coverage coverage(1);
    EXPECT_THROW(coverage.add(vector.request()), Error);
    EXPECT_THROW(coverage.add(Request()), Error);
    EXPECT_THAT(coverage.parts(), IsEmpty());
}

TEST(UserCoverage, HasTheBinsOfTheCovergroup) {
    const std::string package = tb::read_file(TCGEN05_SOURCE_DIR "/include/tcgen05/tcgen05_pkg.sv");
    const CornerCoverage any(parse_operation("bf16"), {}, {});
    for (std::size_t i = 0; i < any.bins().size(); ++i) {
        EXPECT_THAT(package, HasSubstr(concat("`TCGEN05_BIN(", any.bins()[i].name, ", ", i, ')')));
    }
    EXPECT_THAT(package, Not(HasSubstr(concat(", ", any.bins().size(), ')'))));
    EXPECT_THAT(package, HasSubstr(concat("BINS = ", any.bins().size(), ';')));
}

class SavedRun : public testing::Test {
protected:
    /// It lists two of the bins, and in another order than ours, as an earlier release might.
    static constexpr std::string_view by_hand = R"({"format": "tcgen05-coverage", "version": 1,
        "bins": ["at_s32_limit", "above_s32"],
        "operations": [{"operation": "u8", "arch": "sm_100", "instruction": "tcgen05", "vectors": 3,
            "words": 9, "measured_words": 6, "largest_k": 32, "largest_c_shift": 0, "counts": [5, 1]}]})";

    std::filesystem::path with(const std::string& old_text, const std::string& new_text) const {
        std::string text(by_hand);
        return scratch_.write("run.json",
                              text.replace(text.find(old_text), old_text.size(), new_text));
    }

    tb::Scratch scratch_;
};

TEST_F(SavedRun, IsReadByTheNamesOfItsBins) {
    Coverage coverage;
    io::load_coverage(scratch_.write("run.json", by_hand), coverage);
    EXPECT_EQ(reached_in(coverage.parts().at(0)), "above_s32=1 at_s32_limit=5 ");
    EXPECT_THAT(coverage.report().operations.at(0).missed, ElementsAre("full_depth"));
    EXPECT_THAT(coverage.report().text, HasSubstr("a sample of 6 of their 9 words"));
}

TEST_F(SavedRun, HoldsEveryOperationOfEveryTargetAndAnyDatapath) {
    Coverage saved;
    const auto add = [&](const Operation& operation, Target target, std::optional<Datapath> path) {
        GeneratorConfig config{operation, target, path};
        const TestVector vector = Generator(config).at(saved.parts().size());
        saved.add(vector.request());
    };
    for (const Target target : targets()) {
        for (const Operation& operation : operations(target)) add(operation, target, {});
    }
    const Operation bf16 = parse_operation("bf16");
    for (const NamedDatapath& unit : named_datapaths())
        add(bf16, {}, named_datapath(unit.name, bf16));
    TestVector shifted = sum_of("f16", {1}, 1);
    shifted.c_shift = 15;
    saved.add(shifted.request());

    io::save_coverage(scratch_ / "run.json", saved);
    Coverage loaded;
    io::load_coverage(scratch_ / "run.json", loaded);
    EXPECT_EQ(loaded.report().text, saved.report().text);
    ASSERT_EQ(loaded.parts().size(), saved.parts().size());
    for (std::size_t i = 0; i < saved.parts().size(); ++i) {
        EXPECT_EQ(loaded.parts()[i].counts().bins, saved.parts()[i].counts().bins);
    }
}

TEST_F(SavedRun, IsRefusedWithItsCauseAndAddsNothing) {
    const std::vector<std::array<std::string, 3>> faults{
        {R"("version": 1)", R"("version": 2)", "use a newer tcgen05"},
        {"above_s32", "new_corner", R"(unknown bin "new_corner")"},
        {"above_s32", "at_s32_limit", "is listed twice"},
        {"-coverage", "-config", "not tcgen05-coverage"},
        {R"("format")", R"("formats")", "neither a saved run nor a vector file"},
        {"[5, 1]", "[5]", R"(key "counts" has 1 items, but "bins" has 2)"},
        {"[5, 1]", "[5, -1]", "a count is a whole number"},
        {"[5, 1]", "[7, 1]", "contradict"},
        {R"("words": 9)", R"("words": 5)", "contradict"},
        {R"("vectors": 3)", R"("vectors": 0)", "contradict"},
        {R"("words": 9)", R"("words": 18446744073709551615)", "2^64 words or more"},
        {R"("words": 9,)", "", R"(operation number 1: key "words" is missing)"},
        {R"("words": 9)", R"("words": 9, "data_path": {})", "did you mean datapath"},
        {R"("u8")", R"("u4")", "does not have"},
        {"]}]}", "]}, {}]}", "operation number 2"},
        {"]}]}", "]}", "not JSON"}};
    Coverage coverage = both_u8_corners(1);
    const std::string before = coverage.report().text;
    for (const auto& fault : faults) {
        EXPECT_THAT(refusal_of([&] { io::load_coverage(with(fault[0], fault[1]), coverage); }),
                    testing::AllOf(HasSubstr("run.json: "), HasSubstr(fault[2])));
        EXPECT_EQ(coverage.report().text, before);
    }
}

TEST_F(SavedRun, KeepsTheOldFileIfTheNewOneWouldNotOpen) {
    Coverage huge;
    TestVector vector = at_the_edge(24);
    for (std::uint32_t payload = 1; payload <= 1000; ++payload) {
        vector.datapath->nan_word = 0x7fc00000 + payload;
        huge.add(vector.request());
    }
    const std::filesystem::path path = scratch_.write("run.json", by_hand);
    EXPECT_THAT(refusal_of([&] { io::save_coverage(path, huge); }), HasSubstr("read back"));
    EXPECT_EQ(tb::read_file(path), by_hand);
    EXPECT_EQ(scratch_.entries(), 1);
}

}  // namespace
}  // namespace tcgen05
