#include <cfenv>
#include <stdexcept>

#include "core/arithmetic/expect_error.h"
#include "gpu/kernel/small_kernel.h"

namespace tcgen05::gpu {
namespace {

TEST(Launch, NumbersThreadsCtasAndClustersInThreeDimensions) {
    SmallKernel kernel(1, 24);
    kernel.shape.grid = {2, 4, 3};
    kernel.shape.cluster = Dim3{1, 2, 3};
    const Words words = kernel.run(R"(
        mov.u32 %r1, %ctaid.y; mov.u32 %r2, %ctaid.z; mad.lo.u32 %r3, %r2, 4, %r1; mad.lo.u32 %r3, %r3, 2, %cta;
        mad.wide.u32 %mine, %r3, 4, %g; mov.u32 %r4, %cluster_ctarank; mov.u32 %r5, %clusterid.y;
        mad.lo.u32 %v, %r5, 100, %r4; shr.u32 %r6, %s, 24; mad.lo.u32 %v, %r6, 10, %v;)");
    EXPECT_EQ(words, kernel.expected([](unsigned n) {
        return n / 4 % 2 * 100 + 11 * (n / 2 % 2 + 2 * (n / 8));
    }));
}

TEST(Launch, RefusesAShapeThatDoesNotFit) {
    const auto refuses = [](ErrorCode code, const std::string& text, const auto& change) {
        SmallKernel kernel;
        change(kernel.shape);
        tb::expect_error(code, text, [&] { kernel.run(""); });
    };
    refuses(ErrorCode::value, "the grid is (0, 1, 1)", [](Launch& l) { l.grid.x = 0; });
    refuses(ErrorCode::value, "at most 1024", [](Launch& l) { l.block.y = 33; });
    refuses(ErrorCode::value, "not a multiple of the cluster",
            [](Launch& l) { l.cluster = Dim3{2}; });
    refuses(ErrorCode::value, "no kernel 'big': give the entry small",
            [](Launch& l) { l.entry = "big"; });
    refuses(ErrorCode::limit, "232449 of dynamic",
            [](Launch& l) { l.shared_bytes = 227 * 1024 + 1; });

    HostMemory memory;
    const Program program(
        ".version 8.8\n.target sm_100a\n.address_size 64\n.entry k(.param .u32 n) .reqntid 64 {}");
    Launch shape;
    tb::expect_error(ErrorCode::value, "k requires (64, 1, 1)",
                     [&] { launch(program, shape, memory); });
    shape.block.x = 64;
    tb::expect_error(ErrorCode::value, "takes 1 arguments, but got 0",
                     [&] { launch(program, shape, memory); });
    shape.arguments = {argument(1.0)};
    tb::expect_error(ErrorCode::value, "has 8 bytes, but n takes 4",
                     [&] { launch(program, shape, memory); });
}

TEST(Launch, NamesWhatIsNotModelledBeforeAnythingRuns) {
    SmallKernel kernel;
    EXPECT_THAT(kernel.fault("st.global.u32 [%g], 1; exit;\nwgmma.fence.sync.aligned;"),
                is_fault("not_modelled", "small.ptx:11: not modelled: wgmma.fence.sync.aligned"));
    EXPECT_EQ(kernel.words[0], 0U);
    EXPECT_THAT(kernel.fault("ld.global.quickly.u32 %v, [%g];"),
                is_fault("not_modelled", "with .quickly"));
    EXPECT_THAT(kernel.fault("ld.global.v2.u32 {%v}, [%g];"),
                is_fault("not_modelled", "has 1 values, but needs 2"));
    EXPECT_THAT(kernel.fault("bar.sync 0, 32, 1;"), is_fault("not_modelled", "too many operands"));
    EXPECT_THAT(kernel.fault("mov.u32 %v, %envreg1;"), is_fault("not_modelled", "%envreg1"));
}

TEST(Launch, RefusesATensorInstructionThatPtxasWould) {
    EXPECT_THAT(SmallKernel().fault("tcgen05.ld.sync.aligned.32x32b.x2.b32 {%v}, [%t];"),
                is_fault("illegal", "small.ptx:10"));
}

TEST(Launch, AFaultHasItsLineSourceCtaAndThread) {
    SmallKernel kernel(64, 3);
    kernel.declarations = ".file 1 \"gemm.py\" ";
    const std::string fault = kernel.fault(
        ".loc 1 42 0\nmad.lo.u32 %r1, %cta, 64, %t; setp.eq.u32 %p0, %r1, 165; @%p0 st.global.u32 "
        "[%g + -4], 0;");
    EXPECT_THAT(
        fault,
        is_fault("out_of_bounds",
                 "small.ptx:11 (gemm.py:42): out of bounds in CTA (2, 0, 0), thread (37, 0, 0)"));
    EXPECT_EQ(kernel.site.line, 11U);
    EXPECT_EQ(kernel.site.source, "gemm.py:42");
    EXPECT_EQ(kernel.site.cta->x, 2U);
    EXPECT_EQ(kernel.site.thread->x, 37U);

    const std::string inlined = ".loc 1 7 0, function_name f, inlined_at 1 42 3\n";
    EXPECT_THAT(kernel.fault(inlined + "trap;"), is_fault("trap", "(gemm.py:7, from gemm.py:42)"));
    EXPECT_THAT(kernel.fault(inlined + ".loc 1 43 0\ntrap;"), is_fault("trap", "(gemm.py:43)"));
}

TEST(Launch, ReportsOnlyTheApproximateInstructionsThatRan) {
    SmallKernel kernel;
    kernel.run("ex2.approx.f32 %v, 1.0; @%w1 lg2.approx.f32 %v, 1.0;");
    EXPECT_THAT(kernel.report.approximate, testing::ElementsAre("ex2.approx.f32"));
    EXPECT_THAT(format_report(kernel.report), testing::HasSubstr("approximate: ex2.approx.f32"));
}

TEST(Launch, LoadsOverlapUntilTheirValuesAreUsed) {
    SmallKernel kernel;
    kernel.config.gpu.load_latency = 740;
    kernel.config.gpu.dram_latency_seconds = 0;
    const auto cycles = [&](const std::string& body) {
        return kernel.run("mov.u32 %r8, %clock;" + body +
                          "bar.sync %r3; mov.u32 %v, %clock; sub.u32 %v, %v, %r8;")[0];
    };
    const std::string first = "ld.global.u32 %r1, [%g + 512];";
    EXPECT_NEAR(cycles(first + "ld.global.u32 %r2, [%g + 640]; add.u32 %r3, %r1, %r2;"), 745, 5);
    EXPECT_NEAR(cycles(first + "mad.wide.u32 %d1, %r1, 4, %g; ld.global.u32 %r3, [%d1 + 640];"),
                1485, 5);
}

TEST(Launch, CtasQueueForTheSms) {
    const auto cycles = [](unsigned ctas) {
        SmallKernel kernel(32, ctas);
        kernel.config.timing.sm_count = 4;
        kernel.config.timing.clock_hz = 1'000'000'000;
        kernel.config.timing.gemm.clock_boost = 1;
        kernel.run("nanosleep.u32 100000;");
        EXPECT_EQ(kernel.report.sms.size(), std::min(ctas, 4U));
        for (const Statistics& sm : kernel.report.sms) EXPECT_EQ(sm.cycles(), kernel.report.cycles);
        return static_cast<unsigned>(kernel.report.cycles / 100000);
    };
    EXPECT_EQ((Words{1, 1, 2, 3}), (Words{cycles(1), cycles(4), cycles(5), cycles(12)}));
}

TEST(Launch, ARunningClusterTakesOverThoseThatHaveNotStarted) {
    SmallKernel kernel(1, 12, 2);
    kernel.config.timing.sm_count = 4;
    // Each CTA does all the work that it gets, and notes which CTA did it.
    const Words owners = kernel.run(init_mbarrier(1) + cluster_sync + R"(
        .reg .b128 answer; mov.u32 %r1, %cluster_ctarank; mov.u32 %r2, 0; setp.eq.u32 %p1, %r1, 0; mov.u32 %v, %cta;
        next: mbarrier.arrive.expect_tx.shared.b64 _, [%s], 16; barrier.cluster.arrive; barrier.cluster.wait;
        @%p1 clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128 [%s + 16], [%s];
        again: mbarrier.try_wait.parity.shared.b64 %p0, [%s], %r2; @!%p0 bra again;
        xor.b32 %r2, %r2, 1; ld.shared.b128 answer, [%s + 16];
        clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p0, answer; @!%p0 bra end;
        clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %r3, answer;
        add.u32 %r3, %r3, %r1; mad.wide.u32 %d1, %r3, 4, %g; st.global.u32 [%d1], %cta; bra next;
        end:)");
    for (unsigned cta = 0; cta < 12; ++cta) {
        EXPECT_LT(owners[cta], 4U);
        EXPECT_EQ(owners[cta] % 2, cta % 2);
    }
}

TEST(Launch, ProgressCanStopTheRun) {
    SmallKernel kernel;
    Cycles last = 0;
    kernel.options.on_progress = [&](const Progress& progress) {
        EXPECT_GE(progress.cycle, last);
        last = progress.cycle;
        if (progress.instructions > 100000) throw std::out_of_range("enough");
    };
    EXPECT_THROW(kernel.run("again: bra again;"), std::out_of_range);
}

TEST(Launch, TheCallersRoundingModeChangesNothing) {
    SmallKernel kernel(1);
    std::fesetround(FE_UPWARD);
    const Words sum = kernel.run("add.f32 %v, 0f3F800000, 0f30000000;");
    const int mode = std::fegetround();
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(sum[0], 0x3f800000U);
    EXPECT_EQ(mode, FE_UPWARD);
}

}  // namespace
}  // namespace tcgen05::gpu
