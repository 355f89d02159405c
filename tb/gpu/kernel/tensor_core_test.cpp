#include <tcgen05/isa/descriptors.h>

#include "gpu/kernel/small_kernel.h"

namespace tcgen05::gpu {
namespace {

/// One 128 x 32 x 16 bf16 product of ones and twos, in steps that a test can change.
struct Product {
    std::string allocate =
        "@%w0 tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%s + 8], 32;" +
        init_mbarrier(1) + "ld.shared.u32 %r8, [%s + 8]; mad.lo.u32 %r7, %w, 0x200000, %r8;";
    std::string fill = R"(
        mad.lo.u32 %r1, %t, 32, %s; mov.u64 %d1, 0x3f803f803f803f80; mov.u64 %d2, 0x4000400040004000;
        st.shared.v2.u64 [%r1 + 1024], {%d1, %d1}; st.shared.v2.u64 [%r1 + 1040], {%d1, %d1};
        st.shared.v2.u64 [%r1 + 5120], {%d2, %d2}; st.shared.v2.u64 [%r1 + 5136], {%d2, %d2};)";
    std::string fence = "fence.proxy.async; bar.sync 0;";
    std::string multiply = mma(32, false);
    std::string commit = "@%first tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [%s];";
    std::string wait = wait_phase_0;
    std::string load = "tcgen05.ld.sync.aligned.32x32b.x1.b32 {%v}, [%r7 + 31];";
    std::string wait_load = "tcgen05.wait::ld.sync.aligned;";
    std::string free = "bar.sync 0; @%w0 tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r8, 32;";

    static std::string mma(std::size_t n, bool adds, const std::string& issuer = "%first") {
        using isa::SmemDescriptor;
        return "@" + issuer + " tcgen05.mma.cta_group::1.kind::f16 [%r8], " +
               std::to_string(encode(SmemDescriptor{2048, 128, 256})) + ", " +
               std::to_string(encode(SmemDescriptor{6144, 128, 256})) + ", " +
               std::to_string(
                   encode(isa::instruction_descriptor(parse_operation("bf16"), 128, n))) +
               (adds ? ", 1;" : ", 0;");
    }
    std::string body() const {
        return allocate + fill + fence + multiply + commit + wait + load + wait_load + free;
    }
};

std::string fault_with(std::string Product::*step, const std::string& text) {
    Product product;
    product.*step = text;
    return SmallKernel(128).fault(product.body());
}

TEST(KernelTensorCore, MultipliesAndCounts) {
    SmallKernel kernel(128);
    Product product;
    product.multiply += Product::mma(32, true);
    EXPECT_EQ(kernel.run(product.body()), Words(128, 0x42800000));  // 2 x 16 x 1 x 2
    EXPECT_EQ(kernel.report.sms.at(0).operations, 2U);
    EXPECT_EQ(kernel.report.sms.at(0).macs, 2U * 128 * 32 * 16);
    EXPECT_THAT(kernel.report.warnings, testing::IsEmpty());
}

TEST(KernelTensorCore, RunsTheWarpLevelMmaOfAnOlderTarget) {
    SmallKernel kernel;
    kernel.target = "sm_75";
    const Words words = kernel.run(R"(
        mov.b32 %r1, 0x3c003c00;
        mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%v, %r2}, {%r1, %r1}, {%r1}, {%r1, %r1};)");
    EXPECT_EQ(words, Words(32, 0x48804880));  // 8 x 1 x 1 + 1
}

TEST(KernelTensorCore, AnAccumulatorThatWasNeverWrittenIsNotZero) {
    Product product;
    product.multiply = Product::mma(32, true);
    EXPECT_EQ(SmallKernel(128).run(product.body()), Words(128, 0x7fffffff));
}

TEST(KernelTensorCore, FindsEachMissingStep) {
    EXPECT_THAT(fault_with(&Product::fence, "bar.sync 0;"),
                is_fault("race", "no fence.proxy.async"));
    EXPECT_THAT(fault_with(&Product::commit, ""), is_fault("deadlock", "lacks 1 of 1 arrivals"));
    EXPECT_THAT(fault_with(&Product::commit, "@%first mbarrier.arrive.shared.b64 _, [%s];"),
                is_fault("race", "no tcgen05.commit"));
    EXPECT_THAT(fault_with(&Product::wait, "nanosleep.u32 50000; bar.sync 0;"),
                is_fault("race", "no tcgen05.commit"));
    EXPECT_THAT(fault_with(&Product::wait_load, ""), is_fault("race", "no tcgen05.wait::ld"));
    EXPECT_THAT(fault_with(&Product::free, ""), is_fault("leak", "tcgen05.alloc"));
}

TEST(KernelTensorCore, ACommitCoversOnlyItsOwnWarp) {
    const std::string in_warp_1 = "setp.eq.u32 %p0, %t, 32;" + Product::mma(32, false, "%p0");
    EXPECT_THAT(fault_with(&Product::multiply, in_warp_1 + "bar.sync 0;"),
                is_fault("race", "no tcgen05.commit"));
    EXPECT_THAT(fault_with(&Product::multiply, in_warp_1 + Product::mma(32, true)),
                is_fault("race", "tcgen05.mma"));
}

TEST(KernelTensorCore, StaysInsideItsColumnsAndLegalDescriptors) {
    EXPECT_THAT(fault_with(&Product::multiply, Product::mma(64, false)),
                is_fault("out_of_bounds", "column 32 of tensor memory"));
    EXPECT_THAT(
        fault_with(&Product::load, "tcgen05.ld.sync.aligned.32x32b.x1.b32 {%v}, [%r7 + 32];"),
        is_fault("out_of_bounds", "column 32"));
    EXPECT_THAT(fault_with(&Product::multiply,
                           "@%first tcgen05.mma.cta_group::1.kind::f16 [%r8], 0, 0, 0, 0;"),
                is_fault("illegal", "tcgen05.mma"));
    EXPECT_THAT(
        fault_with(&Product::load, "@%first tcgen05.ld.sync.aligned.32x32b.x1.b32 {%v}, [%r7];"),
        is_fault("illegal", "whole warp"));
}

TEST(KernelTensorCore, ThreadsThatHaveExitedDoNotMakeAWholeWarp) {
    EXPECT_THAT(fault_with(&Product::free, R"(bar.sync 0; @!%first exit;
                               tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r8, 32;)"),
                is_fault("illegal", "only lanes 0x1 do: lanes 0xfffffffe have exited"));
    EXPECT_THAT(fault_with(&Product::wait, wait_phase_0 + "setp.ge.u32 %p0, %t, 100; @%p0 exit;"),
                is_fault("illegal", "lanes 0xfffffff0 have exited"));
}

TEST(KernelTensorCore, ALoadThatRunsBeforeItsMmaIsToldToWait) {
    Product product;
    product.multiply = product.load + "nanosleep.u32 1000;" + product.multiply;
    EXPECT_THAT(SmallKernel(128).fault(product.body()),
                is_fault("race", "If the read should come second, it lacks a wait"));
}

TEST(KernelTensorCore, AllocatesInPowersOfTwoUntilItGivesUpThePermit) {
    SmallKernel kernel;
    const auto allocate = [](int columns) {
        return "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%s], " +
               std::to_string(columns) + ";";
    };
    const std::string free = "tcgen05.dealloc.cta_group::1.sync.aligned.b32 ";
    EXPECT_EQ(kernel.run(allocate(256) + allocate(64) + "ld.shared.u32 %v, [%s];" + free +
                         "0, 256;" + free + "%v, 64;")[0],
              256U);
    EXPECT_THAT(
        kernel.fault(
            "mov.u32 %r1, 96; tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%s], %r1;"),
        is_fault("illegal", "96 columns"));
    EXPECT_THAT(kernel.fault(allocate(64) + free + "0, 32;"),
                is_fault("illegal", "not what was allocated"));
    EXPECT_THAT(kernel.fault(allocate(512) + allocate(32)), is_fault("deadlock", "free columns"));
    EXPECT_THAT(
        kernel.fault("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;" + allocate(32)),
        is_fault("illegal", "relinquish"));
}

TEST(KernelTensorCore, StoresAndShiftsRows) {
    Product product;
    product.multiply = R"(
        tcgen05.st.sync.aligned.32x32b.x1.b32 [%r7 + 31], {%t}; tcgen05.wait::st.sync.aligned; bar.sync 0;
        @%first tcgen05.shift.cta_group::1.down [%r8 + 24];)";
    SmallKernel kernel(128);
    EXPECT_EQ(kernel.run(product.body()),
              kernel.expected([](unsigned t) { return t % 32 == 31 ? t : t + 1; }));
    product.multiply.replace(product.multiply.find("tcgen05.wait"), 30, "");
    EXPECT_THAT(kernel.fault(product.body()), is_fault("race", "no tcgen05.wait::st"));
}

TEST(KernelTensorCore, ColumnsThatAreAllocatedAgainNeedNoProxyFence) {
    Product product;
    product.fence +=
        product.free + "@%w0 tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%s + 8], 32;";
    EXPECT_EQ(SmallKernel(128).run(product.body()), Words(128, 0x42000000));
}

TEST(KernelTensorCore, TimingOnlyWarnsThatTheResultsAreWrong) {
    SmallKernel kernel(128);
    kernel.config.timing_only = true;
    kernel.run(Product().body());
    EXPECT_THAT(kernel.report.warnings,
                testing::ElementsAre(testing::HasSubstr("the results are wrong")));
}

}  // namespace
}  // namespace tcgen05::gpu
