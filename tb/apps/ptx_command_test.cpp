#include "apps/program.h"

namespace tcgen05::tb {
namespace {

class PtxCommand : public Program {
protected:
    void expect_output(const std::vector<std::string>& arguments, int status,
                       const std::vector<std::string>& parts) const {
        const Finished finished = run(arguments);
        EXPECT_EQ(finished.status, status) << finished.err;
        for (const std::string& part : parts) {
            EXPECT_NE(finished.out.find(part), std::string::npos)
                << finished.out << "lacks: " << part;
        }
    }

    const std::string f16_ = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32";
    const std::string mxfp4_ =
        "mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0";
};

TEST_F(PtxCommand, GivesTheVerdictAsItsStatus) {
    expect_output({"ptx", "--target", "sm_120a", mxfp4_}, 0,
                  {"\nlegal on sm_120a\n", "{d0..d3}, {a0..a3}, {b0..b1}, {c0..c3}, sa"});
    expect_output({"ptx", "--target", "sm_100a", mxfp4_}, 1, {"illegal on sm_100a: "});
    expect_output({"ptx", mxfp4_}, 0, {"legal on sm_120f sm_120a sm_121f sm_121a\n"});
    expect_output({"ptx", "tcgen05.mma.cta_group::3.kind::f16"}, 1, {"illegal: "});
    expect_refusal({"ptx", "--target", "sm_75", f16_}, "unknown PTX target 'sm_75'");
    expect_refusal({"ptx", "add.f32 a, b, c;"}, "has no mma");
}

TEST_F(PtxCommand, PrintsJson) {
    expect_output({"ptx", "--json", "--target", "sm_80", "--layout", "b", f16_}, 0,
                  {R"("legal": true)", R"("operation": "f16.f16.f16.f32")", R"("lane": 31)"});
    expect_output({"ptx", "--json", "--target", "sm_90a", mxfp4_}, 1,
                  {R"("legal": false)", R"("reason": "block-scaled fp4 needs)", R"("form": null)"});
}

TEST_F(PtxCommand, WarnsOnStderr) {
    const Finished finished =
        run({"ptx", "mma.sync.aligned.m16n8k16.row.col.kind::f8f6f4.f32.e4m3.e4m3.f32"});
    EXPECT_EQ(finished.status, 0);
    EXPECT_NE(finished.err.find("only at m16n8k32"), std::string::npos);
}

TEST_F(PtxCommand, ChecksOperands) {
    expect_output({"ptx", f16_ + " {a,b}, {a,b,c,d}, {a,b}, {a,b,c,d};"}, 1,
                  {"illegal: operand d has 2 registers"});
    expect_output({"ptx", "tcgen05.st.sync.aligned.16x128b.x1.b32 [%0], {%1, %2};"}, 0,
                  {"legal on sm_100f"});
}

TEST_F(PtxCommand, ChecksEveryInstructionOfAFile) {
    const std::string gemm = TCGEN05_SOURCE_DIR "/tb/kernels/gemm_nvfp4.ptx";
    expect_output({"ptx", gemm}, 0,
                  {"  tcgen05.cp.", "  tcgen05.ld.", "on sm_100a: ", " 0 illegal"});
    expect_output({"ptx", "--target", "sm_120a", gemm}, 1,
                  {"gemm_nvfp4.ptx:", "illegal on sm_120a: tcgen05.alloc needs", ": 0 legal"});
    expect_output({"ptx", "--json", gemm}, 0,
                  {R"("target": "sm_100a")", R"("kind": "mxf4nvf4")", R"("line": )"});
    expect_output({"ptx", "--layout", "b", TCGEN05_SOURCE_DIR "/tb/kernels/gemm_mma_sync.ptx"}, 0,
                  {"T31:b1"});
    expect_refusal({"ptx", "missing.ptx"}, "cannot read missing.ptx");
}

TEST_F(PtxCommand, ALegalMmaDoesNotHideAnIllegalNeighbour) {
    const std::string mma = "tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, %3, p;\n";
    const std::string load = "tcgen05.ld.sync.aligned.32x32b.x2.b32 ";
    expect_output({"ptx", mma + load + "{%0, %1}, [%2];"}, 0, {"\noperands: [d], "});
    expect_output({"ptx", mma + load + "{%0}, [%1];"}, 1,
                  {"text:2: tcgen05.ld", "1 legal, 1 illegal"});
}

TEST_F(PtxCommand, WhatItCannotCheckDoesNotPass) {
    const std::string start = ".version 9.4\n.target sm_107a\n.entry k() { ";
    for (const std::string line :
         {"wgmma.fence.sync.aligned;", "wmma.mma.sync;", "tcgen05.mma.cta_group::1.kind::ti16;"}) {
        expect_output({"ptx", line}, 2, {"\nnot checked\n"});
        expect_output({"ptx", f16_ + ';' + line}, 2, {"1 legal, 0 illegal, 1 not checked"});
        expect_output({"ptx", start + line + '}'}, 2, {"0 illegal, 1 not checked"});
        expect_output({"ptx", "--json", start + line + '}'}, 2, {R"("legal": null)"});
        expect_output({"ptx", start + line + "tcgen05.lod; }"}, 1, {"1 illegal, 1 not checked"});
    }
}

TEST_F(PtxCommand, DrawsLayouts) {
    expect_output({"ptx", "--layout", "a", f16_}, 0,
                  {"k=14..15\n", "m=9    T4:a1   T5:a1   T6:a1   T7:a1   T4:a3"});
    expect_output({"ptx", "--layout", "b", f16_}, 0, {"k=10..11  T1:b1  T5:b1"});
    expect_output({"ptx", "--layout", "D", f16_}, 0, {"C and D, f32", "T31:c2  T31:c3\n"});
    const std::string line = mxfp4_ + " {a,b,c,d}, {a,b,c,d}, {a,b}, {a,b,c,d}, s, {2,1}, s, {0,3}";
    expect_output({"ptx", "--layout", "scale-a", line}, 0, {"T31:sa[23:16]  T31:sa[31:24]\n"});
    expect_output({"ptx", "--layout", "scale-b", "--thread-id", "1", line}, 0, {"T29:sb[15:8]\n"});
    expect_output({"ptx", "--layout", "metadata", "--selector", "2", f16_ + ".sp"}, 0,
                  {"T30:e[31:16]\n"});
    expect_output({"ptx", "--layout", "a", "tcgen05.mma.cta_group::1.kind::f16"}, 0, {"docs/"});
    expect_refusal({"ptx", "--layout", "metadata", f16_}, "no metadata operand");
    expect_refusal({"ptx", "--layout", "scale-a", "--byte-id", "1", mxfp4_}, "takes 0 or 2");
    expect_refusal({"ptx", "--selector", "1", f16_}, "needs --layout metadata");
}

}  // namespace
}  // namespace tcgen05::tb
