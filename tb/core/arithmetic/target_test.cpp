// The targets that follow from others. Which instructions each has is as ptxas 13.0 judges it.
#include "expect_error.h"
#include "probe.h"

namespace tcgen05::tb {
namespace {

constexpr Target turing{Arch::sm_75, Instruction::mma};
constexpr Target b300{Arch::sm_103, Instruction::tcgen05};
constexpr Target thor{Arch::sm_110, Instruction::tcgen05};

TEST(Targets, ABareArchitectureMeansTcgen05WhereItHasIt) {
    EXPECT_EQ(parse_target("sm_75"), turing);
    EXPECT_EQ(parse_target("sm_103a"), b300);
    EXPECT_EQ(parse_target("sm_110"), thor);
    EXPECT_EQ(name(parse_target("sm_121f")), "sm_121 mma");
}

TEST(Targets, AnAssumedOneHasItsRelativesArithmeticAndSaysSo) {
    std::size_t assumed = 0;
    for (const Target target : targets()) {
        if (standing(target).standing != Standing::assumed) continue;
        ++assumed;
        const Target relative{target.arch == Arch::sm_121 ? Arch::sm_120 : Arch::sm_100,
                              target.instruction};
        std::vector<Operation> expected;
        for (const Operation& operation : operations(relative)) {
            if (target != b300 || operation.kind != Kind::i8) expected.push_back(operation);
            if (operation.d_type == Format::s32) continue;
            EXPECT_EQ(datapath(operation, target), datapath(operation, relative));
        }
        EXPECT_EQ(operations(target), expected) << name(target);
        const Verdict verdict = check(parse_operation("bf16"), target);
        ASSERT_EQ(verdict.warnings.size(), 1U);
        EXPECT_NE(verdict.warnings[0].find(name(relative.arch)), std::string::npos);
    }
    EXPECT_EQ(assumed, 5U);
    EXPECT_EQ(distinct_targets().size() + assumed, targets().size());
}

TEST(Targets, RefuseWhatTheirDevicesLack) {
    expect_error(ErrorCode::target, "sm_103 mma", [] { Probe("s8", b300).product(1).d(); });
    expect_error(ErrorCode::operation, "no scale-input-d",
                 [] { Probe("f16", thor).product(1).c_shift(1).d(); });
    EXPECT_EQ(Probe("f16", b300).product(1).c(0x40000000).c_shift(1).value(), 2);

    for (const char* text : {"bf16", "tf32", "e4m3", "f16.sp", "s8.sp"}) {
        EXPECT_FALSE(check(parse_operation(text), turing).legal()) << text;
    }
    EXPECT_EQ(operations(turing).size(), 2U + 8 + 8);
    expect_error(ErrorCode::operation, "only with K = 8",
                 [] { Probe("f16", turing).product(1).instruction_k(16).d(); });
    expect_error(ErrorCode::operation, "arithmetic of sm_70",
                 [] { Probe("f16", turing).product(1).instruction_k(4).d(); });
}

// Xie et al., table 8.
TEST(Targets, TuringKeeps24Bits) {
    Probe probe("f16", turing);
    probe.product(-8192, 1024).product(-0.5).product(-0.25).product(-0.125).c(0x4b000000);
    EXPECT_EQ(probe.value(), -0.5);
}

TEST(Targets, TuringSaturatesAfterEachOfItsShorterInstructions) {
    for (const auto& [text, k] : {std::pair{"s8.sat", 16U}, std::pair{"s4.sat", 32U}}) {
        const auto word = [text = text, k = k](Target target) {
            return Probe(text, target).product(5).at(k).product(-5).c(0x7fffffff).d();
        };
        EXPECT_EQ(word(turing), 0x7ffffffaU) << text;
        EXPECT_EQ(word(ampere), 0x7fffffffU) << text;
    }
}

}  // namespace
}  // namespace tcgen05::tb
