// A sweep's error columns.
#include <limits>

#include <tcgen05/io/npy.h>

#include "apps/sweep_command.h"

namespace tcgen05::tb {
namespace {

TEST_F(SweepCommand, MeasuresEachErrorOnceAndLabelsOwnDatapaths) {
    EXPECT_EQ(sweep(mixed_).out.find("r.csv: rows: 8 of 8, resumed: 0, error measurements: 2\n"),
              0U);
    const auto rows = table(mixed_);
    EXPECT_EQ(rows[0].at("arithmetic"), "own datapath, not Blackwell");
    EXPECT_EQ(rows[2].at("arithmetic"), "sm_100 tcgen05");
    EXPECT_GT(std::stod(rows[0].at("relative_error")), 1e-3);
    EXPECT_LT(std::stod(rows[2].at("relative_error")), 1e-6);
    // Rounding to 3 fraction bits errs by about 2.6% in each operand.
    EXPECT_NEAR(std::stod(rows[2].at("total_relative_error")), 0.037, 0.012);
    EXPECT_EQ(rows[0].at("sample_n"), "8");
    EXPECT_EQ(text(mixed_, {"--set", "timing_only=true"}).find("error"), std::string::npos);
}

TEST_F(SweepCommand, AGivenSplitOfKErrsAsRestartsDo) {
    const auto rows = table(one_ + R"("error": true, "vary": {"operation": "bf16",
        "datapath.fraction_bits": 10, "restart_k": [0, 96], "tile": ["best", "64x8 split3"]})");
    ASSERT_EQ(rows.size(), 4U);
    EXPECT_EQ(rows[0].at("chain_k"), "256");
    for (std::size_t i = 1; i < rows.size(); ++i) {
        EXPECT_EQ(rows[i].at("chain_k"), "96");  // Six of the 16 instructions.
        EXPECT_EQ(rows[i].at("mean_error"), rows[2].at("mean_error"));
        EXPECT_LT(std::stod(rows[i].at("mean_error")), std::stod(rows[0].at("mean_error")));
    }
}

TEST_F(SweepCommand, ASplitOfKKeepsALongStepWhole) {
    const std::string axes = one_ + R"("version": 2, "error": true, "vary": {"operation": "bf16",
        "datapath.step_length": 64, )";
    refuses(axes + R"("restart_k": 96})", "must be a multiple of 64");
    EXPECT_EQ(table(axes + R"("tile": "64x8 split3"})").at(0).at("chain_k"), "128");
}

TEST_F(SweepCommand, SeededDataSuitsSparseOperations) {
    for (const SweepCells& row : table(one_ + R"("error": true, "vary": {"distribution": "uniform",
        "operation": ["tf32.sp", "bf16.sp", "nvfp4.sp"]})")) {
        EXPECT_EQ(row.at("note"), "");
        EXPECT_LT(std::stod(row.at("relative_error")), 1e-4);
    }
}

TEST_F(SweepCommand, SamplesTheUsersData) {
    // The sample is rows 0 and 2. Each sums to 1 + 2^-30, which f32 cuts to 1.
    const std::vector<float> a{1, 0x1p-30F, 7, 7, 1, 0x1p-30F, 7, 7};
    const std::vector<float> b{1, 1};
    io::write_npy(scratch_ / "a.npy", Format::f32, view(a, 4, 2), {4, 2});
    io::write_npy(scratch_ / "b.npy", Format::f32, view(b, 1, 2), {1, 2});
    const std::string head = R"("error": true, "error_sample": 2, "vary": {"operation": "bf16"},
        "workloads": [{"a": "a.npy", "b": "b.npy")";
    refuses(head + "}]", "b_transposed");
    const SweepCells row = table(head + R"(, "b_transposed": true}])").at(0);
    EXPECT_EQ(row.at("workload"), "4x1x2");
    EXPECT_EQ(row.at("data"), "files");
    EXPECT_EQ(row.at("mean_error"), "9.31323e-10");
    EXPECT_EQ(row.at("total_relative_error"), "9.31323e-10");
}

TEST_F(SweepCommand, ReportsALossThatGemmRefuses) {
    const std::vector<float> tiny(4, 1e-4F);
    io::write_npy(scratch_ / "tiny.npy", Format::f32, view(tiny, 2, 2), {2, 2});
    const SweepCells row = table(R"("error": true, "vary": {"operation": "e4m3", "arch": "sm_90"},
        "workloads": [{"a": "tiny.npy", "b": "tiny.npy"}])")
                               .at(0);
    EXPECT_EQ(row.at("arithmetic"), "sm_90 mma");
    EXPECT_EQ(row.at("total_relative_error"), "1");
    EXPECT_EQ(row.at("flushed"), "8");
    EXPECT_NE(row.at("note").find("underflows e4m3"), std::string::npos);
}

TEST_F(SweepCommand, AnOutlierOutsideTheSampleSetsTheTensorScale) {
    const std::vector<float> a{1, 1e9F};
    io::write_npy(scratch_ / "a.npy", Format::f32, view(a, 2, 1), {2, 1});
    io::write_npy(scratch_ / "b.npy", Format::f32, view(a, 1, 1), {1, 1});
    const auto rows = table(R"("error": true, "error_sample": 1, "vary": {"operation": "nvfp4"},
        "workloads": [{"a": "a.npy", "b": "b.npy"}])");
    EXPECT_EQ(rows.at(0).at("total_relative_error"), "1");
}

TEST_F(SweepCommand, TheSampleSpansAllRowsAndColumns) {
    // Of 127 lines, the sample is 0, 1, 3, 5, ..., 125, and 31 of these are 64 or more.
    std::vector<float> lines(127 * 2, 1);
    std::fill(lines.begin() + 64 * 2, lines.end(), std::numeric_limits<float>::infinity());
    const std::vector<float> ones(2, 1);
    io::write_npy(scratch_ / "lines.npy", Format::f32, view(lines, 127, 2), {127, 2});
    io::write_npy(scratch_ / "ones.npy", Format::f32, view(ones, 1, 2), {1, 2});
    const auto rows = table(R"("error": true, "vary": {"operation": "bf16"}, "workloads": [
        {"a": "lines.npy", "b": "ones.npy", "b_transposed": true},
        {"a": "ones.npy", "b": "lines.npy", "b_transposed": true}])");
    EXPECT_EQ(rows.at(0).at("not_finite"), "31");
    EXPECT_EQ(rows.at(1).at("not_finite"), "31");
}

}  // namespace
}  // namespace tcgen05::tb
