// The datapath `x86` against the processor that runs the test.
#include <cmath>

#include <tcgen05/generate.h>

#include "probe.h"

#if defined(__x86_64__) && defined(__GNUC__)
#include <cpuid.h>

namespace tcgen05::tb {
namespace {

bool has_vdpbf16ps() {
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    constexpr unsigned avx512_bf16 = 1U << 5;
    // The first test includes the operating system's support for the registers.
    return __builtin_cpu_supports("avx512vl") &&
           __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) != 0 && (eax & avx512_bf16) != 0;
}

/// In assembly, so that the file needs no compiler flag for the instruction.
std::uint32_t vdpbf16ps(std::uint32_t c, std::uint32_t a_pair, std::uint32_t b_pair) {
    __asm__(
        "vmovd %0, %%xmm0; vmovd %1, %%xmm1; vmovd %2, %%xmm2;"
        "vdpbf16ps %%xmm2, %%xmm1, %%xmm0; vmovd %%xmm0, %0"
        : "+r"(c)
        : "r"(a_pair), "r"(b_pair)
        : "xmm0", "xmm1", "xmm2");
    return c;
}

bool has_nan_input(const TestVector& vector) {
    bool found = std::isnan(decode(Format::f32, vector.c.get(0, 0)));
    for (std::size_t k = 0; k < vector.request().k(); ++k) {
        found |= std::isnan(decode(Format::bf16, vector.a.get(0, k))) ||
                 std::isnan(decode(Format::bf16, vector.b.get(k, 0)));
    }
    return found;
}

void expect_the_processors_words(std::size_t k, int count) {
    GeneratorConfig config;
    config.operation = parse_operation("bf16");
    config.datapath = named_datapath("x86", config.operation);
    config.k = k;
    Generator generator(config);
    for (int i = 0; i < count; ++i) {
        const TestVector vector = generator.next();
        std::uint32_t word = vector.c.get(0, 0);
        for (std::size_t at = 0; at < k; at += 2) {
            word = vdpbf16ps(word, vector.a.get(0, at) | vector.a.get(0, at + 1) << 16,
                             vector.b.get(at, 0) | vector.b.get(at + 1, 0) << 16);
        }
        // The processor hands an input's NaN on, and a datapath has only one NaN.
        if (has_nan_input(vector) && std::isnan(decode(Format::f32, word))) word = 0xffc00000;
        ASSERT_EQ(vector.d.get(0, 0), word) << "K = " << k << ", vector " << i;
    }
}

class X86 : public testing::Test {
    void SetUp() override {
        if (!has_vdpbf16ps()) GTEST_SKIP() << "this processor lacks AVX512_BF16";
    }
};
using SlowX86 = X86;

TEST_F(X86, TheDatapathGivesTheProcessorsWords) {
    expect_the_processors_words(2, 4000);
    expect_the_processors_words(16, 1000);
}

TEST_F(SlowX86, TheDatapathGivesTheProcessorsWords) {
    expect_the_processors_words(2, 900'000);
    expect_the_processors_words(16, 100'000);
}

// 2^-126 - 2^-151 rounds up to the smallest normal number. 2^-126 - 2^-150 does so only as a
// subnormal, which is too late.
TEST_F(X86, AResultIsTinyAfterRounding) {
    const Datapath path = named_datapath("x86", parse_operation("bf16"));
    for (const std::uint32_t b : {0x1980U, 0x1a00U}) {
        Probe probe("bf16");
        probe.words({0x9a00}, {b}).c(0x00800000).with(path);
        EXPECT_EQ(probe.d(), vdpbf16ps(0x00800000, 0x9a00, b)) << b;
    }
}

}  // namespace
}  // namespace tcgen05::tb

#else

TEST(X86, TheDatapathGivesTheProcessorsWords) {
    GTEST_SKIP() << "VDPBF16PS needs x86-64, and GCC or Clang";
}

#endif
