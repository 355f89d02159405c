// What a sweep's workloads mean, and how their tables are read.
#include <tcgen05/io/npy.h>

#include "apps/sweep_command.h"

namespace tcgen05::tb {
namespace {

TEST_F(SweepCommand, ABatchSharesALaunchAndACountRepeatsIt) {
    const auto rows = table(R"("config": {"timing": {"sm_count": 4, "clock_hz": 1e9}},
        "vary": {"operation": "bf16", "tile": "128x256"}, "workloads": [
        {"m": 128, "n": 256, "k": 4096}, {"m": 128, "n": 256, "k": 4096, "Count": 8},
        {"m": 128, "n": 256, "k": 4096, "batch": 8},
        {"m": 128, "n": 256, "k": 4096, "batch_size": 8, "repeats": 3}])");
    // A GEMM is one tile of 256 instructions at 128 cycles, and a launch ends 136 cycles later.
    // Eight tiles make two waves on four SMs.
    const double alone = 256 * 128 + 136;
    const double batched = 2 * 256 * 128 + 136;
    const std::vector<double> totals{alone, 8 * alone, batched, 3 * batched};
    ASSERT_EQ(rows.size(), totals.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const auto number = [&](const char* column) { return std::stod(rows[i].at(column)); };
        const double gemms = number("batch") * number("count");
        EXPECT_NEAR(number("bound_seconds") * 1e9 * gemms, totals[i], 1);
        EXPECT_NEAR(number("seconds") * gemms / number("total_seconds"), 1, 1e-5);
        EXPECT_EQ(number("bound_cycles"), i < 2 ? alone : batched / 8);
        EXPECT_EQ(number("waves"), i < 2 ? 1 : 2);
        EXPECT_NEAR(number("utilisation") * number("cycles"), 256 * 128 / 4.0, 1);
        EXPECT_NEAR(number("launch_seconds") * number("batch"),
                    std::stod(rows[0].at("launch_seconds")), 1e-10);
        EXPECT_EQ(number("dram_traffic_bytes"), (128 + 256) * 4096 * 2 + 128 * 256 * 4);
        EXPECT_EQ(rows[i].at("l2_traffic_bytes"), rows[i].at("dram_traffic_bytes"));
    }
}

TEST_F(SweepCommand, SparsityFallsOnTheWeights) {
    const std::vector<float> dense(64, 1);
    std::vector<float> pruned(128);
    for (std::size_t i = 0; i < pruned.size(); i += 2) pruned[i] = 1;
    io::write_npy(scratch_ / "x.npy", Format::f32, view(dense, 1, 64), {1, 64});
    io::write_npy(scratch_ / "w.npy", Format::f32, view(pruned, 2, 64), {2, 64});
    const auto rows = table(R"("vary": {"operation": "bf16.sp"}, "error": true, "error_sample": 2,
        "workloads": [{"m": 8, "n": 8192, "k": 4096}, {"m": 8, "n": 8192, "k": 4096, "weights": "B"},
        {"a": "x.npy", "b": "w.npy", "b_transposed": true, "weights": "b"}])");
    // Of four weights of 16 bits, two are left, with 4 bits of metadata.
    EXPECT_NEAR(std::stod(rows.at(1).at("dram_traffic_bytes")) /
                    std::stod(rows.at(0).at("dram_traffic_bytes")),
                36.0 / 64, 0.01);
    EXPECT_EQ(rows.at(2).at("mean_error"), "0") << rows.at(2).at("note");
    EXPECT_EQ(rows.at(2).at("sample_n"), "2");
}

TEST_F(SweepCommand, Version2MustNameWhatASparseOperationPrunes) {
    const std::string members = R"("version": 2, "vary": {"operation": ["bf16", "bf16.sp"]},
        "workloads": [{"m": 8, "n": 8, "k": 64, "weights": "A"}, {"m": 8, "n": 64, "k": 64}])";
    refuses(members, R"("8x64x64" does not say which operand a sparse operation prunes)");
    const auto rows = table(members + R"(, "weights": "B")");
    EXPECT_EQ(rows.at(1).at("transposed"), "false");
    EXPECT_EQ(rows.at(3).at("transposed"), "true");
}

TEST_F(SweepCommand, AWorkloadKeepsItsOwnOperation) {
    scratch_.write("w.csv", "name,M,N,K,Operation\nup,8,8,64,\nhead,8,8,64,BF16\n");
    const std::string members =
        R"("error": true, "workloads": "w.csv", "vary": {"operation": "e4m3"})";
    const auto rows = table(R"("version": 2, )" + members);
    EXPECT_GT(std::stod(rows.at(0).at("total_relative_error")), 0.02);
    EXPECT_LT(std::stod(rows.at(1).at("total_relative_error")), 0.004);
    // Version 1 has no such column.
    EXPECT_NE(sweep(members).err.find(R"("version": 2)"), std::string::npos);
    EXPECT_EQ(table(members).at(1).at("total_relative_error"), rows[0].at("total_relative_error"));
    std::filesystem::remove(scratch_ / "r.csv");
    scratch_.write("other.csv", "M,N,K,weights,quantise_a\n8,8,8,C,true\n");
    refuses(members, "line 2: weights: ", {"--workloads", "other.csv"});
}

TEST_F(SweepCommand, ReadsBatchAndCountUnderTheirUsualHeadings) {
    const std::string clean = text(R"("vary": {"operation": "bf16"},
        "workloads": [{"m": 64, "n": 64, "k": 64, "batch": 32, "count": 5}])");
    for (const char* headings : {"Batch,Count", "batch size,# of Calls", "B,repeat",
                                 "batch_count,num_layers", "BS,Occurrences"}) {
        scratch_.write("w.csv", std::string(headings) + ",M,N,K\n32,5,64,64,64\n");
        EXPECT_EQ(text(from_csv_), clean) << headings;
    }
}

TEST_F(SweepCommand, ADoubtfulBatchOrCountGivesNoTotal) {
    scratch_.write("w.csv",
                   "M,N,K,Batch,Count,Calls\n8,8,8\n8,8,8,,0\n8,8,8,,2,2\n"
                   "8,8,8,,2,3\n8,8,8,,n/a\n8,8,8,0\n8,8,8,2.5\n8,8,8,9999999999999999");
    const auto rows = table(from_csv_);
    ASSERT_EQ(rows.size(), 8U);
    EXPECT_EQ(rows[0].at("total_seconds"), rows[0].at("seconds"));
    EXPECT_EQ(rows[1].at("total_seconds"), "0");
    EXPECT_EQ(rows[2].at("count"), "2");
    const std::vector<std::string> causes{R"("Count" is 2 and "Calls" is 3)", R"("Count" is "n/a")",
                                          R"("Batch" is "0")", R"("Batch" is "2.5")",
                                          "the batch is 9999999999999999"};
    for (std::size_t i = 0; i < causes.size(); ++i) {
        EXPECT_EQ(rows[3 + i].at("total_seconds"), "");
        EXPECT_NE(rows[3 + i].at("note").find(causes[i]), std::string::npos) << causes[i];
    }
    std::filesystem::remove(scratch_ / "r.csv");
    const std::string head = R"("vary": {"operation": "bf16"}, "workloads": [{"m":8,"n":8,"k":8,)";
    refuses(head + R"("batch": 0}])", "batch");
    refuses(head + R"("count": 2, "calls": 3}])", "mean the same");
    refuses(head + R"("bacth": 2}])", "did you mean batch");
}

TEST_F(SweepCommand, EveryRowNamesTheColumnsThatAreLeftOut) {
    scratch_.write("w.csv", ",Heads,M,N,K,A,B\n0,12,8,8,8,f16,f16\n1,16,8,8,8,f16,f16\n");
    const auto rows = table(from_csv_);
    ASSERT_EQ(rows.size(), 2U);
    for (const SweepCells& row : rows) {
        EXPECT_EQ(row.at("note"), R"(columns left out: column 1 (no heading), "A", "B"; )"
                                  R"(the column "Heads" gives only the name)");
        EXPECT_EQ(row.at("total_seconds"), row.at("seconds"));
    }
    scratch_.write("w.csv", "M,N,K,dtype\n8,8,8,e4m3\n");
    EXPECT_EQ(table(from_csv_).at(0).at("note"), R"(the column "dtype" gives only the name)");
}

TEST_F(SweepCommand, ReadsWorkloadsAsPeopleSaveThem) {
    scratch_.write("w.csv", "name,M,N,K\nup 1,64,32000,4096\n");
    const std::string clean = text(from_csv_);
    for (const char* csv : {
             "Layer Name, M, N, K,\nup 1, 64, 32000, 4096,",
             "name,M,N,K\nup 1,64E+00,32000,4096\nTotal,64,32000,4096",
             "name,M,N,K\nup 1,64,32000,4096\nSum,64,32000,4096",
             "\xef\xbb\xbfsep=;\r\nk;n;m;Name\r\n4.096;32.000,00;64,0;up 1\r\n;;;\r\n",
             "A \"big\" one\n\n\tname\tM\tN\tK\tCount\n\t\"up\n1\"\t64.0\t32 000\t4.096e+03\t1.0\n",
             "\"op\",\"M\",\"N\",\"K\"\r\"up 1\",\"64\",\"32000\",\"4,096\"\r",
         }) {
        scratch_.write("w.csv", csv);
        EXPECT_EQ(text(from_csv_), clean) << csv;
    }
}

TEST_F(SweepCommand, WarnsOfWhatMayBeASlip) {
    scratch_.write("w.csv", "name,M,N,K\na,8,8,16\nb,8,8,32\n,16,16,48");
    EXPECT_NE(sweep(from_csv_).err.find("line 4 is run, though it equals"), std::string::npos);
    EXPECT_EQ(table(from_csv_).size(), 3U);
    EXPECT_EQ(sweep(mixed_, {"--set", "timing.sm_count=2"}).err, "");
    EXPECT_EQ(sweep(mixed_, {"--set", "timing.array_scale=4"}).err,
              "warning: --set timing.array_scale changes nothing: \"vary\" has it\n");
    EXPECT_EQ(sweep(one_ + R"("error": true,
                              "vary": {"operation": "bf16", "datapath.fraction_bits": [12, 13]})",
                    {"--set", "datapath=null"})
                  .err,
              "warning: --set datapath does not reach datapath.fraction_bits: \"vary\" has it\n");
}

TEST_F(SweepCommand, RefusesDoubtfulWorkloads) {
    for (const auto& [row, part] : std::map<std::string, std::string>{
             {"a,\"32,000\",1,1", "line 2: M is \"32,000\", which may mean 32 or 32000"},
             {"a,1.024,1,1\nb,2.000,1,1", "line 3: M is \"2.000\", which may mean 2 or 2000"},
             {"\"a\" b,1,1,1\n\"c\",2,2,2", "line 2: a quote is misplaced"},
             {"a,1,1.28E+05,1", "all its digits"},
             {"a,1,1,0", "from 1 up"},
             {"a,1,1.5,1", "whole number"},
             {"a,1,1", "K is \"\""},
             {"a,4,096,1,1", "5 cells"},
             {"a,4,096,1", "N is \"096\", which looks like the end of a size"},
             {"\"a,1,1,1", "never closed"},
             {"\xe9,1,1,1", "not UTF-8"},
             {"a,1,1,999999999", "none may exceed"},
             {"", "no workloads"}}) {
        scratch_.write("w.csv", "name,M,N,K\n" + row);
        refuses(from_csv_, part);
    }
    scratch_.write("w.csv", "a,1,1,1");
    refuses(from_csv_, "no header");
}

}  // namespace
}  // namespace tcgen05::tb
