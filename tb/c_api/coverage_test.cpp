// Coverage through the C header. coverage_test.sv has the imports.
#include <array>
#include <string>
#include <utility>

#include <gtest/gtest.h>

#include <tcgen05/c.h>

#include "support/scratch.h"

namespace tcgen05 {
namespace {

/// In bf16, 1 - 1 + 2^-25. The last term is the last bit of the window.
class CCoverage : public testing::Test {
public:
    void SetUp() override {
        request.size = sizeof request;
        request.a = {a.data(), sizeof a, 16, 1, 3, 3, 1, 0};
        request.b = {b.data(), sizeof b, 16, 3, 1, 1, 1, 0};
        ASSERT_EQ(tcgen05_parse_operation("bf16", &request.operation, &error), TCGEN05_OK);
        ASSERT_EQ(tcgen05_new_coverage(0, &coverage, &error), TCGEN05_OK);
    }
    void TearDown() override { tcgen05_free_coverage(coverage); }

    std::array<std::uint16_t, 3> a{0x3f80, 0xbf80, 0x3300};
    std::array<std::uint16_t, 3> b{0x3f80, 0x3f80, 0x3f80};
    tcgen05_request request{};
    tcgen05_coverage* coverage = nullptr;
    const tcgen05_coverage_report* report = nullptr;
    tcgen05_error error{};
};

TEST_F(CCoverage, NamesTheBinsOfAWord) {
    std::array<char, 27> names{};
    EXPECT_EQ(tcgen05_corner_bins(&request, 0, 0, names.data(), 26, &error), TCGEN05_ERROR_BUFFER);
    EXPECT_STREQ(names.data(), "");
    EXPECT_EQ(tcgen05_corner_bins(&request, 0, 0, names.data(), 27, &error), TCGEN05_OK);
    EXPECT_STREQ(names.data(), "edge_kept,nearly_cancelled");
}

TEST_F(CCoverage, AddsSavesLoadsAndMerges) {
    const tb::Scratch scratch;
    const std::string path = scratch / "run.json";
    ASSERT_EQ(tcgen05_add_coverage(coverage, &request, &error), TCGEN05_OK);
    ASSERT_EQ(tcgen05_save_coverage(coverage, path.c_str(), &error), TCGEN05_OK);
    ASSERT_EQ(tcgen05_merge_coverage(coverage, coverage, &error), TCGEN05_OK);
    ASSERT_EQ(tcgen05_load_coverage(coverage, path.c_str(), &error), TCGEN05_OK);
    ASSERT_EQ(tcgen05_report_coverage(coverage, "tie", nullptr, &report, &error), TCGEN05_OK);
    tcgen05_free_coverage(std::exchange(coverage, nullptr));  // The report is on its own.

    EXPECT_EQ(report->passed, 0);
    EXPECT_NE(std::string(report->text).find("waived: tie"), std::string::npos) << report->text;
    ASSERT_EQ(report->bin_count, 23U);
    EXPECT_STREQ(report->bins[0]->operation, "f16.bf16.bf16.f32");
    EXPECT_STREQ(report->bins[0]->arithmetic, "sm_100 tcgen05");
    EXPECT_STREQ(report->bins[0]->name, "edge_kept");
    EXPECT_EQ(report->bins[0]->words, 3U);
    EXPECT_EQ(report->bins[1]->words, 0U);
    tcgen05_free_coverage_report(report);
}

TEST_F(CCoverage, RefusesWithAStatus) {
    const tb::Scratch scratch;
    const std::string path = scratch / "absent/run.json";
    EXPECT_EQ(tcgen05_save_coverage(coverage, path.c_str(), &error), TCGEN05_ERROR_FILE);
    EXPECT_EQ(tcgen05_load_coverage(coverage, path.c_str(), &error), TCGEN05_ERROR_FILE);
    EXPECT_EQ(tcgen05_save_coverage(coverage, nullptr, &error), TCGEN05_ERROR_BUFFER);
    EXPECT_EQ(tcgen05_new_coverage(0, nullptr, &error), TCGEN05_ERROR_BUFFER);
    EXPECT_EQ(tcgen05_add_coverage(nullptr, &request, &error), TCGEN05_ERROR_BUFFER);
    EXPECT_EQ(tcgen05_add_coverage(coverage, nullptr, &error), TCGEN05_ERROR_BUFFER);
    EXPECT_EQ(tcgen05_merge_coverage(coverage, nullptr, &error), TCGEN05_ERROR_BUFFER);
    EXPECT_EQ(tcgen05_report_coverage(coverage, "tye", "", &report, &error), TCGEN05_ERROR_VALUE);
    EXPECT_EQ(report, nullptr);
}

}  // namespace
}  // namespace tcgen05
