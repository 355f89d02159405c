#include <nlohmann/json.hpp>

#include <tcgen05/io/config.h>

#include "apps/program.h"
#include "core/arithmetic/expect_error.h"
#include "support/golden.h"
#include "sweep/measurements.h"

namespace tcgen05::tb {
namespace {

class CalibrateCommand : public Program {
protected:
    double seconds_in(const std::string& heading, const std::string& cell) const {
        const auto file = scratch_.write("t.csv", "M;N;K;GB/s;" + heading + "\n1;2;3;4;" + cell);
        return cli::read_measurements(file, {parse_operation("bf16"), {}}).rows.at(0).seconds;
    }

    void expect_bad_table(const std::string& text, const std::string& part) const {
        scratch_.write("t.csv", text);
        expect_refusal({"calibrate", "t.csv", "--out", "mine.json"}, part);
        EXPECT_FALSE(std::filesystem::exists(scratch_ / "mine.json"));
    }
};

TEST_F(CalibrateCommand, WritesAMachineThatMatchesTheMeasurements) {
    // An H100's times, from an H200's settings, whose DRAM is 43% faster.
    const Finished finished = run({"calibrate", golden_folder() / "timing/h100.csv", "--preset",
                                   "h200", "--out", "mine.json", "--rows", "rows.csv", "--json"});
    ASSERT_EQ(finished.status, 0) << finished.err;
    EXPECT_EQ(finished.err, "");
    const auto report = nlohmann::json::parse(finished.out);
    const auto& bf16 = report["held_out"][name(parse_operation("bf16"))];
    EXPECT_LT(bf16["after"].get<double>(), 0.11);
    EXPECT_LT(bf16["after"].get<double>(), bf16["before"].get<double>());
    EXPECT_EQ(report["settings"]["timing.gemm.block_quantiser_seconds"]["fitted"], false);
    const TimingConfig mine = io::read_config(scratch_ / "mine.json").timing;
    EXPECT_EQ(mine.sm_count, 132U);
    EXPECT_LT(mine.gemm.dram_efficiency * static_cast<double>(mine.dram_bytes_per_second), 3.35e12);
    EXPECT_EQ(cli::read_measurements(scratch_ / "rows.csv", {}).rows.size(), 600U);
}

TEST_F(CalibrateCommand, ReadsTimesAsPeopleWriteThem) {
    for (const auto& [heading, cell] : {std::pair{"time_us", "1234.5"},
                                        {"Latency (ms)", "1,2345"},
                                        {"seconds", "1.2345E-03"},
                                        {"Mean time [\xc2\xb5s]", "1.234,5"},
                                        {"durationNs", "1,234,500.0"},
                                        {"Time", "1.2345 ms"}}) {
        EXPECT_DOUBLE_EQ(seconds_in(heading, cell), 1.2345e-3) << heading;
    }
    for (const char* cell : {"", "0", "-3", "nan", "1,234", "1.2.3", "3 h", "1e999"}) {
        expect_error(ErrorCode::value, "line 2: time_us", [&] { seconds_in("time_us", cell); });
    }
}

TEST_F(CalibrateCommand, RefusesATableThatLeavesDoubt) {
    expect_bad_table("M,N,K,operation\n1,2,3,bf16\n", "no column holds the time");
    expect_bad_table("M,N,K,us,time_ms\n1,2,3,4,5\n", R"(both "us" and "time_ms")");
    expect_bad_table("M,N,K,operation,latency\n1,2,3,bf16,4\n", "has no unit");
    expect_bad_table("M,N,K,dtype,us\n1,2,3,fp8,4\n", "line 2: the row has no operation");
    expect_bad_table("M,N,K,operation,batch,us\n1,2,3,bf16,x,4\n", "line 2: the batch");
    expect_bad_table("M,N,K,operation,us\n1,2,3,bf16.sp,4\n", "which operand was pruned");
    expect_bad_table("M,N,K,operation,us\n1,2,3,bf16,4\n", "too few measurements");
    expect_refusal({"calibrate", "t.csv", "--out", "t.csv"}, "t.csv");
}

TEST_F(CalibrateCommand, SaysWhenTheDeviceIsFasterThanTheMachineThatIsFitted) {
    const Finished finished = run(
        {"calibrate", golden_folder() / "timing/h200.csv", "--preset", "h100", "--out", "m.json"});
    EXPECT_EQ(finished.status, 0);
    EXPECT_NE(finished.err.find("of the 600 rows are faster than this machine's peak rates"),
              std::string::npos)
        << finished.err;
}

}  // namespace
}  // namespace tcgen05::tb
