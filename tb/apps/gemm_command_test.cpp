#include <sstream>

#include "apps/program.h"
#include "support/npy_bytes.h"

namespace tcgen05::tb {
namespace {

class GemmCommand : public Program {
protected:
    GemmCommand() {
        scratch_.write("a.npy", npy<double>("<f8", "(2, 3)", {1, 2, 3, 4, 5, 6}));
        scratch_.write("b.npy", npy<float>("<f4", "(3, 2)", {1, 0, 1, 0, 1, 1}, true));
    }

    static std::vector<std::string> command(const std::string& options) {
        std::istringstream words("gemm --a a.npy --b b.npy --out d.npy " + options);
        return {std::istream_iterator<std::string>(words), {}};
    }

    void expect(const std::string& options, const std::string& d,
                const std::vector<std::string>& printed = {}) const {
        const Finished finished = run(command(options));
        ASSERT_EQ(finished.status, 0) << finished.err;
        EXPECT_EQ(finished.err, "");
        EXPECT_EQ(read_file(scratch_ / "d.npy"), d) << options;
        for (const std::string& part : printed) {
            EXPECT_NE(finished.out.find(part), std::string::npos) << finished.out << part;
        }
    }
};

TEST_F(GemmCommand, RefusesALossyCastAndNamesTheWaysOn) {
    scratch_.write("a.npy", npy<float>("<f4", "(3,)", {0x1.cp-20F, 0, 0}));
    const Finished refused = run(command("--op e4m3 --error"));
    EXPECT_EQ(refused.status, 2);
    EXPECT_NE(refused.err.find("--recipe per_tensor"), std::string::npos) << refused.err;
    EXPECT_FALSE(std::filesystem::exists(scratch_ / "d.npy"));

    scratch_.write("b.npy", npy<float>("<f4", "(3,)", {448, 0, 0}));
    expect("--op e4m3 --recipe per_tensor", npy<float>("<f4", "()", {448 * 0x1.cp-20F}),
           {"quantised to e4m3, tensor scale"});
    expect("--op e4m3 --recipe cast --error --json", npy<float>("<f4", "()", {0}),
           {R"("recipe": "cast")", R"("flushed": 1)", R"("largest": 0.0007476)"});
}

TEST_F(GemmCommand, TakesF32ScalesAndNamesTheRulesThatRan) {
    scratch_.write("s.npy", npy<float>("<f4", "(2, 1)", {2, 3}));
    const std::string scales = " --scale-a s.npy --scale-b s.npy";
    const std::string scaled = npy<float>("<f4", "(2, 2)", {16, 30, 60, 99});
    expect("--op e4m3 --recipe per_row" + scales, scaled, {"per_row"});
    expect("--op e4m3 --recipe per_block --json" + scales, scaled,
           {R"("recipe": "per_block")", R"("restart_k": 128)", R"("scale_rounding": null)"});
    expect("--op nvfp4 --recipe cast" + scales, npy<float>("<f4", "(2, 2)", {16, 30, 60, 90}),
           {"single-level"});
    const std::string d = npy<float>("<f4", "(2, 2)", {4, 5, 10, 11});
    expect("--op mxfp8 --scale-rounding up --json", d, {R"("scale_rounding": "up")"});
    expect("--op tf32 --tf32-rounding nearest_away", d, {"tf32 rounding", "nearest_away"});
}

TEST_F(GemmCommand, RefusesAVoidFileAsFloat16) {
    scratch_.write("a.npy", npy<std::uint16_t>("|V2", "(3,)", {0x3f80, 0, 0}));
    const Finished refused = run(command("--op f16"));
    EXPECT_EQ(refused.status, 2);
    EXPECT_NE(refused.err.find("bfloat16"), std::string::npos) << refused.err;
    EXPECT_EQ(run(command("--op bf16")).status, 0);
}

TEST_F(GemmCommand, WritesDAndReports) {
    const std::string d = npy<float>("<f4", "(2, 2)", {4, 5, 10, 11});
    expect("--a-type bf16 --error", d,
           {"2 x 2 x 3", "rounded to bf16", "B200", "host time", "total error", "  largest      0 ",
            "0 flushed"});
    expect("--op e4m3 --arch sm_90 --instruction wgmma --threads 2 --restart-k 128 --error --json",
           d,
           {R"("k": 3)", R"("arch": "sm_90")", R"("restart_k": 128)", R"("mean_magnitude": 7.5)"});
    expect("--kind mxf8f6f4 --a-type e4m3 --b-type e2m1", d, {"quantised to e2m1"});
    expect("--a-type s8 --saturate", npy<std::int32_t>("<i4", "(2, 2)", {4, 5, 10, 11}), {".sat"});
    expect("--a-type f16 --d-type f16",
           npy<std::uint16_t>("<f2", "(2, 2)", {0x4400, 0x4500, 0x4900, 0x4980}));
    scratch_.write("c.npy", npy<float>("<f4", "(2,)", {10, 12}));
    expect("--op bf16 --c c.npy --alpha -2 --out-type bf16",
           npy<std::uint16_t>("<V2", "(2, 2)", {0x4000, 0x4000, 0xc120, 0xc120}));
    expect("--op bf16 --c c.npy --alpha -2 --relu", npy<float>("<f4", "(2, 2)", {2, 2, 0, 0}),
           {"ReLU"});
}

TEST_F(GemmCommand, AnArchBringsItsOwnTimesOrNone) {
    const std::string d = npy<float>("<f4", "(2, 2)", {4, 5, 10, 11});
    expect("--op bf16", d, {"B200 timing for 1 SM", "whole GPU      B200: "});
    expect("--op e4m3 --preset h200 --json", d,
           {R"("instruction": "wgmma")", R"("timing": "H200")", R"("modelled_seconds": null)",
            R"("breakdown": {)"});
    expect("--op bf16 --arch sm_80", d, {"whole GPU      A100: "});
    expect("--op f16 --arch sm_70", d, {"not timed: no preset has the times of sm_70"});
    expect("--op f16 --arch sm_70 --json", d, {R"("forecast": null)", R"("b200_timing": false)"});
    expect("--op f16 --arch sm_70 --set timing.array_scale=2", d,
           {"whole GPU      what-if (not a B200): "});
    expect_refusal(command("--op nvfp4 --preset h100"), "sm_90 wgmma does not have");
}

TEST_F(GemmCommand, TakesAnNvfp4LayerAsItIsStored) {
    scratch_.write("a.npy", npy<float>("<f4", "(2,)", {6, 3}));
    scratch_.write("b.npy", npy<std::uint8_t>("|u1", "(2, 1)", {0x42, 0x0a}));  // 1, 2 and -1, 0
    scratch_.write("s.npy", npy<std::uint8_t>("<V1", "(2, 1)", {0x38, 0x40}));  // 1 and 2
    expect(
        "--op nvfp4 --packed --b-transposed --scale-b s.npy --tensor-scale-a 1 "
        "--tensor-scale-b 0.25",
        npy<float>("<f4", "(2,)", {3, -3}), {"words of e2m1, tensor scale 0.25"});
}

TEST_F(GemmCommand, TakesASparseAWholeOrHalved) {
    const std::string d = npy<float>("<f4", "()", {3020});
    scratch_.write("b.npy", npy<float>("<f4", "(4,)", {1, 10, 100, 1000}));
    scratch_.write("a.npy", npy<float>("<f4", "(4,)", {0, 2, 0, 3}));
    expect("--op f16 --sparse", d, {"f32.sp"});
    scratch_.write("a.npy", npy<float>("<f4", "(2,)", {2, 3}));
    scratch_.write("m.npy", npy<std::int64_t>("<i8", "(1, 1)", {0xd}));
    expect("--op f16 --metadata m.npy", d);
    scratch_.write("m.npy", npy<std::int64_t>("<i8", "(1, 1)", {0xf}));
    expect_refusal(command("--op f16 --metadata m.npy"), "m.npy");
}

TEST_F(GemmCommand, RunsAWhatIfAndSaysSo) {
    scratch_.write("a.npy", npy<float>("<f4", "(2,)", {448, 0x1p-6F}));
    scratch_.write("b.npy", npy<float>("<f4", "(2,)", {1, 1}));
    expect("--op e4m3 --set datapath.fraction_bits=13 --set timing.base_latency=0",
           npy<float>("<f4", "()", {448}), {"not Blackwell", " 20 cycles", "not a B200's"});
}

TEST_F(GemmCommand, NamesTheCauseAndKeepsTheOldOutput) {
    scratch_.write("d.npy", "old");
    expect_refusal(command(""), "--op or --a-type");
    expect_refusal(command("--op bf16 --d-type f16"), "--op excludes --d-type");
    expect_refusal(command("--a-type fp7"), "--a-type: unknown format");
    expect_refusal(command("--op bf16 --threads -1"), "--threads: \"-1\" is not a whole number");
    expect_refusal(command("--op bf16 --alpha 1,5"), "--alpha: \"1,5\" is not a number");
    expect_refusal(command("--op bf16 --b-transposed"),
                   "A (a.npy) is 2 x 3 and B (b.npy, transposed) is 2 x 3");
    expect_refusal({"gemm", "--op", "f16", "--a", "x", "--b", "x", "--out", "no/d.npy"},
                   "cannot write no/d.npy");
    scratch_.write("b.npy", npy<std::uint8_t>("|u1", "(3, 2)", {0, 0, 0, 0, 0x10, 0}));
    expect_refusal(command("--op e2m1"),
                   "B (b.npy), row 2, column 0: 0x10 does not fit the 4 bits");
    expect_refusal(command("--op bf16"), "B (b.npy) has 8-bit items");
    scratch_.write("b.npy", npy<float>("<f4", "(3, 2)", {1}));
    expect_refusal(command("--op bf16"), "b.npy: it is truncated");
    EXPECT_EQ(read_file(scratch_ / "d.npy"), "old");
    EXPECT_EQ(scratch_.entries(), 3);
}

}  // namespace
}  // namespace tcgen05::tb
