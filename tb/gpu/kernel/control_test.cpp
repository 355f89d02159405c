#include "gpu/kernel/small_kernel.h"

namespace tcgen05::gpu {
namespace {

TEST(KernelControl, LanesLoopApartAndMeetAgain) {
    SmallKernel kernel(64);
    const Words sums = kernel.run(R"(
        mov.u32 %r1, 0;
        loop: add.u32 %v, %v, %r1; add.u32 %r1, %r1, 1; setp.le.u32 %p0, %r1, %t; @%p0 bra loop;
        shfl.sync.bfly.b32 %v, %v, 1, 31, -1;)");
    EXPECT_EQ(sums, kernel.expected([](unsigned t) { return (t ^ 1) * ((t ^ 1) + 1) / 2; }));
}

TEST(KernelControl, BranchesByIndex) {
    SmallKernel kernel;
    const std::string rest = R"(
        table: .branchtargets a, b, c; brx.idx %r1, table;
        a: add.u32 %v, %v, 1; b: add.u32 %v, %v, 10; c: add.u32 %v, %v, 100;)";
    EXPECT_EQ(kernel.run("rem.u32 %r1, %t, 3;" + rest), kernel.expected([](unsigned t) {
        return Words{111, 110, 100}[t % 3];
    }));
    EXPECT_THAT(kernel.fault("mov.u32 %r1, %t;" + rest), is_fault("illegal", "the index is 3"));
}

TEST(KernelControl, LanesOfOneWarpTakeALockInTurn) {
    SmallKernel kernel(64);
    kernel.run(R"(
        @%first st.shared.v2.u32 [%s], {0, 0}; bar.sync 0;
        spin: atom.acquire.cta.shared.cas.b32 %r1, [%s], 0, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra spin;
        ld.shared.u32 %v, [%s + 4]; add.u32 %r2, %v, 1; st.shared.u32 [%s + 4], %r2;
        st.release.cta.shared.u32 [%s], 0;)");
    kernel.words.resize(64);
    std::sort(kernel.words.begin(), kernel.words.end());
    for (unsigned t = 0; t < 64; ++t) EXPECT_EQ(kernel.words[t], t);
}

TEST(KernelControl, CallsDirectlyAndThroughPointers) {
    SmallKernel kernel;
    kernel.declarations =
        ".func (.reg .b32 y) twice(.reg .b32 x) { add.u32 y, x, x; }"
        ".func (.param .b32 y) next(.param .b32 x) { .reg .b32 r; ld.param.u32 r, [x];"
        "  add.u32 r, r, 1; st.param.u32 [y], r; ret; }"
        ".func (.param .b32 y) four_times(.param .b32 x) { .reg .b32 r; ld.param.u32 r, [x];"
        "  call (r), twice, (r); call (r), twice, (r); st.param.u32 [y], r; ret; }"
        ".global .u64 table[2] = {next, four_times};";
    const Words words = kernel.run(R"(
        and.b32 %r1, %t, 1; mov.u64 %d1, table; mad.wide.u32 %d1, %r1, 8, %d1; ld.global.u64 %d2, [%d1];
        { .param .b32 in; .param .b32 out; st.param.u32 [in], %t;
          form: .callprototype (.param .b32 _) _ (.param .b32 _);
          call (out), %d2, (in), form; ld.param.u32 %v, [out]; })");
    EXPECT_EQ(words, kernel.expected([](unsigned t) { return t % 2 == 0 ? t + 1 : 4 * t; }));
}

TEST(KernelControl, RefusesRecursionAndUndefinedFunctions) {
    SmallKernel kernel;
    kernel.declarations = ".func f() { call f; } .extern .func g();";
    EXPECT_THAT(kernel.fault("call f;"), is_fault("not_modelled", "recursion"));
    EXPECT_THAT(kernel.fault("call g;"), is_fault("not_modelled", "does not define g"));
}

TEST(KernelControl, BarriersCountVotesAndLeaveOutWarpsThatHaveExited) {
    SmallKernel kernel(128);
    const Words words = kernel.run(R"(
        @%w1 exit;
        setp.lt.u32 %p0, %t, 70; bar.red.popc.u32 %v, 0, %p0;
        bar.red.and.pred %p1, 1, %p0; @%p1 add.u32 %v, %v, 1000;
        bar.red.or.pred %p1, 2, !%p0; @%p1 add.u32 %v, %v, 100;)");
    EXPECT_EQ(words, kernel.expected([](unsigned t) { return t / 32 == 1 ? 0 : 138; }));
}

TEST(KernelControl, LanesMeetAtBarriersFromDifferentBranches) {
    SmallKernel kernel(64);
    const Words words = kernel.run(R"(
        mad.lo.u32 %r1, %t, 4, %s; xor.b32 %r2, %r1, 132; and.b32 %r3, %t, 1; setp.eq.u32 %p0, %r3, 0; @%p0 bra even;
        bar.warp.sync -1; st.shared.u32 [%r1], %t; barrier.sync 3; ld.shared.u32 %v, [%r2]; bra end;
        even: bar.warp.sync -1; st.shared.u32 [%r1], %t; barrier.sync 3; ld.shared.u32 %v, [%r2];
        end:)");
    EXPECT_EQ(words, kernel.expected([](unsigned t) { return t ^ 33; }));
}

TEST(KernelControl, ADeadlockSaysWhatEachWarpWaitsFor) {
    SmallKernel kernel(96);
    const std::string fault =
        kernel.fault(init_mbarrier(2) + "@%first mbarrier.arrive.shared.b64 _, [%s];\n" +
                     "@!%w0 bra meet;" + wait_phase_0 + "\nmeet: bar.sync 5;");
    EXPECT_THAT(fault,
                is_fault("deadlock",
                         "warp 0: mbarrier.try_wait.parity.shared.b64 at line 11 waits for the "
                         "mbarrier at shared address 1024, whose phase 0 lacks 1 of 2 arrivals"));
    EXPECT_THAT(fault,
                testing::HasSubstr(
                    "warp 1, 2: bar.sync at line 12 waits for barrier 5, which has 64 of 96"));
    EXPECT_THAT(kernel.fault(init_mbarrier(1) +
                             "@%first mbarrier.complete_tx.shared.b64 [%s], 64;" + wait_phase_0),
                is_fault("deadlock", "has got 64 bytes more than expect_tx gave"));
}

TEST(KernelControl, APollThatGivesUpIsNoDeadlock) {
    SmallKernel kernel;
    const Words tries = kernel.run(init_mbarrier(1) + R"(
        again: add.u32 %v, %v, 1; mbarrier.try_wait.parity.shared.b64 %p0, [%s], 0;
        setp.lt.and.u32 %p1, %v, 100, !%p0; @%p1 bra again;)");
    EXPECT_EQ(tries, Words(32, 100));
}

TEST(KernelControl, StopsAKernelThatNeverEnds) {
    SmallKernel kernel(32, 50);
    kernel.config.gpu.max_instructions = 10000;
    EXPECT_THAT(kernel.fault("again: bra again;"), is_fault("endless", "gpu.max_instructions"));
    // The count starts again whenever a CTA ends.
    SmallKernel many(32, 2000);
    many.config = kernel.config;
    EXPECT_EQ(many.fault(""), "none");
    EXPECT_GT(many.report.instructions, 20000U);
}

TEST(KernelControl, PrintsAndAsserts) {
    SmallKernel kernel(2);
    kernel.declarations =
        ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);"
        ".extern .func __assertfail(.param .b64 m, .param .b64 f, .param .b32 l, .param .b64 n, "
        ".param .b64 s);"
        // "%2d %.1f %s%%|" and "ok"
        ".global .b8 format[15] = {37, 50, 100, 32, 37, 46, 49, 102, 32, 37, 115, 37, 37, 124};"
        ".global .b8 word[3] = {111, 107};";
    std::string printed;
    kernel.options.on_print = [&](std::string_view text) { printed += text; };
    kernel.run(R"(
        .local .align 8 .b8 values[24]; cvta.global.u64 %d1, word; cvta.global.u64 %d2, format; cvta.local.u64 %d3, values;
        st.u32 [%d3], %t; st.f64 [%d3 + 8], 2.5; st.u64 [%d3 + 16], %d1; call (%r1), vprintf, (%d2, %d3);)");
    EXPECT_EQ(printed, " 0 2.5 ok%| 1 2.5 ok%|");
    EXPECT_THAT(
        kernel.fault("mov.u64 %d1, word; @!%first call __assertfail, (%d1, %d1, 7, %d1, 1);"),
        is_fault("trap", "thread (1, 0, 0): call: ok:7: the assertion failed: ok"));
    EXPECT_THAT(kernel.fault("trap;"), is_fault("trap", "small.ptx:10"));
}

}  // namespace
}  // namespace tcgen05::gpu
