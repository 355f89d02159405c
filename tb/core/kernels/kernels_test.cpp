// Every SIMD engine of this machine against the reference.
#include <array>
#include <cfenv>
#include <cstdlib>

#include <gtest/gtest.h>

#include <tcgen05/named_datapaths.h>

#include "core/kernels/engines.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace tcgen05::tb {
namespace {

class Kernels : public EngineTest {
protected:
    void check_every_operation(Target target, int rounds) {
        for (const Operation& operation : operations(target)) {
            for (int round = 0; round < rounds; ++round) {
                for (const Data data : flavours) {
                    Operands operands = ragged(operation, data, target);
                    Request request = operands.request();
                    if (up_to(8) == 1) request.c = {};
                    if (up_to(4) == 1 && !operation.scale_type) {
                        request.instruction_k = instruction_k(operation) / 2;
                        request.own_instruction = true;
                    }
                    ASSERT_TRUE(engines_match_reference(request))
                        << "flavour " << static_cast<int>(data);
                }
            }
        }
    }

    void check_own_datapaths(int rounds) {
        for (const char* text :
             {"tf32", "bf16", "bf16.sp", "f16.f16.f16.f16", "f8f6f4.e5m2.e4m3.f16.sp", "e5m2",
              "mxfp8", "mxfp8.sp", "mxfp4", "nvfp4", "nvfp4.sp"}) {
            const Operation operation = parse_operation(text);
            for (int round = 0; round < rounds; ++round) {
                Operands operands = ragged(operation, flavours[up_to(flavours.size()) - 1]);
                Request request = operands.request();
                request.datapath = own_datapath(operation);
                if (up_to(4) == 1) request.c_shift = between(1, 15);
                ASSERT_TRUE(engines_match_reference(request)) << "round " << round;
            }
        }
    }
};

TEST_F(Kernels, MatchTheReferenceOnEveryB200Operation) { check_every_operation({}, 2); }

TEST_F(Kernels, MatchTheReferenceOnEveryOtherTarget) {
    for (const Target target : distinct_targets()) {
        if (target != Target{}) check_every_operation(target, 1);
    }
}

TEST_F(Kernels, MatchTheReferenceOnOwnDatapathsAndCShift) { check_own_datapaths(200); }

TEST_F(Kernels, MatchTheReferenceForEveryFAtTheEndsOfTheRange) {
    for (const char* text : {"bf16", "f16.f16.f16.f16", "mxfp8", "mxfp4"}) {
        for (int fraction_bits = 1; fraction_bits <= 40; ++fraction_bits) {
            for (const Data data : {Data::huge, Data::tiny, Data::zeros, Data::carries}) {
                Operands operands = ragged(parse_operation(text), data);
                Request request = operands.request();
                const Format d_type = request.operation.d_type;
                operands.c.set(0, 0, encode(d_type, largest_finite(d_type)));
                request.datapath = datapath(request.operation);
                request.datapath->fraction_bits = fraction_bits;
                ASSERT_TRUE(engines_match_reference(request)) << "F = " << fraction_bits;
            }
        }
    }
}

using SlowKernels = Kernels;

TEST_F(SlowKernels, MatchTheReferenceOnManyMoreCases) {
    for (const Target target : distinct_targets()) check_every_operation(target, 60);
    check_own_datapaths(20000);
}

constexpr std::array one_of_each_kernel{"tf32",  "f16.f16.f16.f16", "bf16.sp", "e2m1", "mxfp8.sp",
                                        "nvfp4", "mxfp4.sp",        "s8.sat",  "u8.sp"};

TEST_F(Kernels, MatchTheReferenceAcrossTilesAndBlocks) {
    constexpr std::array<std::array<std::size_t, 3>, 4> shapes{
        {{67, 65, 72}, {2, 1100, 136}, {3, 70, 2184}, {130, 3, 136}}};
    for (const char* text : one_of_each_kernel) {
        for (const auto& [m, n, k] : shapes) {
            for (const Data data : {Data::normal, Data::specials}) {
                Operands operands =
                    random_operands(parse_operation(text), m, n, k, data, m + n + k);
                EXPECT_TRUE(engines_match_reference(operands.request()));
            }
        }
    }
}

/// The same words in other containers, inside a larger matrix that is full of ones.
MutableView laid_out(const View& words, int container_bits, int word_bits, int layout,
                     Matrix& storage) {
    const bool transposed = layout % 2 == 1;
    const std::size_t spacing = layout >= 2 ? 2 : 1;
    const View source = transposed ? words.transposed() : words;
    storage = Matrix(container_bits, source.rows + 1, source.columns * spacing + 3);
    for (std::size_t row = 0; row < storage.rows(); ++row) {
        for (std::size_t column = 0; column < storage.columns(); ++column)
            storage.set(row, column, ~0U);
    }
    MutableView result = storage.view().block(1, words.rows % 3, source.rows, source.columns);
    result.column_stride = spacing;
    const std::uint32_t high_bits = word_bits < 32 ? ~0U << word_bits : 0;
    for (std::size_t row = 0; row < source.rows; ++row) {
        for (std::size_t column = 0; column < source.columns; ++column) {
            result.set(row, column, source.get(row, column) | high_bits);
        }
    }
    return transposed ? result.transposed() : result;
}

TEST_F(Kernels, GiveTheSameWordsInEveryLayout) {
    for (const char* text : one_of_each_kernel) {
        const Operation operation = parse_operation(text);
        for (int round = 0; round < 12; ++round) {
            Operands operands = random_operands(operation, 32 + up_to(3), 64 + up_to(9), 136,
                                                Data::specials, up_to(999));
            Request request = operands.request();
            const std::vector<std::uint32_t> expected = result_of(request, {"reference"});

            std::vector<Matrix> storage(7);
            auto unused = storage.begin();
            const auto moved = [&](const View& words, Format format) {
                int container_bits = 4 << between(0, 3);
                while (container_bits < info(format).bits) container_bits *= 2;
                return laid_out(words, container_bits, info(format).bits, between(0, 3), *unused++);
            };
            request.a = moved(request.a, operation.a_type);
            request.b = moved(request.b, operation.b_type);
            request.c = moved(request.c, operation.d_type);
            request.d = moved(request.d, operation.d_type);
            if (operation.scale_type) {
                request.scale_a = moved(request.scale_a, *operation.scale_type);
                request.scale_b = moved(request.scale_b, *operation.scale_type);
            }
            if (operation.sparse) request.metadata = moved(request.metadata, Format::s32);
            for (const std::string_view engine : engines()) {
                ASSERT_EQ(result_of(request, {std::string(engine)}), expected)
                    << text << ", " << engine;
            }
        }
    }
}

TEST_F(Kernels, AccumulateInPlaceAcrossBlocks) {
    for (const char* text : one_of_each_kernel) {
        Operands operands = random_operands(parse_operation(text), 3, 66, 1096, Data::normal, 5);
        const std::vector<std::uint32_t> expected = result_of(operands.request(), {"reference"});
        for (const kernels::Engine& engine : kernels::engines()) {
            Matrix sums = operands.c;
            Request request = operands.request();
            request.c = request.d = sums;
            mma(request, {std::string(engine.name)});
            EXPECT_EQ(words_of(sums), expected) << text << ", " << engine.name;
        }
    }
}

TEST_F(Kernels, ThreadsThatShareBChangeNoBit) {
    // Two blocks of k. The window's data also makes them pack B for a second kernel as they go.
    for (const char* text : {"bf16", "e3m2", "nvfp4.sp", "s8"}) {
        for (const Data data : {Data::normal, Data::window}) {
            Operands operands = random_operands(parse_operation(text), 390, 260, 1088, data, 1);
            const std::string engine(engines().front());
            EXPECT_EQ(result_of(operands.request(), {engine, 3}),
                      result_of(operands.request(), {engine}))
                << text;
        }
    }
}

TEST_F(Kernels, ThreadsChangeNoBit) {
    for (const char* text : {"bf16.sp", "nvfp4", "s8"}) {
        for (const auto& [m, n] : {std::pair{200U, 130U}, std::pair{70U, 390U}}) {
            Operands operands = random_operands(parse_operation(text), m, n, 256, Data::normal, m);
            const std::string engine(engines().front());
            const std::vector<std::uint32_t> expected = result_of(operands.request(), {engine});
            for (const unsigned threads : {0U, 2U, 3U, 1000U}) {
                EXPECT_EQ(result_of(operands.request(), {engine, threads}), expected) << text;
            }
        }
    }
}

TEST_F(Kernels, TheFastOnesTakeAllOrdinaryData) {
    for (const Target target : distinct_targets()) {
        for (const Operation& operation : operations(target)) {
            Operands operands = random_operands(operation, 4, 20, 128, Data::normal, 1, target);
            const Request request = operands.request();
            for (const kernels::Engine& engine : kernels::engines()) {
                const kernels::Counts counts = engine.prepare(Problem(request), 1)->run();
                const std::uint64_t quick_steps = counts.exact_steps + counts.fast_steps;
                EXPECT_GT(quick_steps, 0U) << name(operation) << ", " << engine.name;
                EXPECT_LE(counts.general_steps * 4, quick_steps)
                    << name(operation) << ", " << engine.name;
            }
        }
    }
}

TEST_F(Kernels, OnlyTheStepWithTheOddElementLeavesTheFastOne) {
    Operands operands = random_operands(parse_operation("bf16"), 8, 16, 64, Data::normal, 1);
    operands.a.set(3, 20, 0x7fc0);  // NaN
    operands.a.set(5, 50, 0x0001);  // Subnormal
    for (std::size_t row = 0; row < 8; ++row)
        operands.c.set(row, row, 0xff800000);  // A mask's -inf
    const Request request = operands.request();
    for (const kernels::Engine& engine : kernels::engines()) {
        const kernels::Counts counts = engine.prepare(Problem(request), 1)->run();
        EXPECT_EQ(counts.general_steps, 2U) << engine.name;
        EXPECT_EQ(counts.fast_steps, 8U * 4 - 2) << engine.name;
    }
}

TEST_F(Kernels, NeitherUseNorChangeTheCallersFloatingPointEnvironment) {
    for (const char* text : one_of_each_kernel) {
        for (const Data data : {Data::normal, Data::tiny, Data::specials}) {
            Operands operands = ragged(parse_operation(text), data);
            std::fenv_t before;
            std::fegetenv(&before);
            std::fesetround(FE_UPWARD);
            std::feclearexcept(FE_ALL_EXCEPT);
#if defined(__x86_64__)
            constexpr unsigned flush_subnormals = 0x8040;
            const unsigned trapping =
                (_mm_getcsr() | flush_subnormals) & ~unsigned{_MM_MASK_INVALID};
            _mm_setcsr(trapping);
#endif
            EXPECT_TRUE(engines_match_reference(operands.request()));
#if defined(__x86_64__)
            EXPECT_EQ(_mm_getcsr(), trapping);
#endif
            EXPECT_EQ(std::fegetround(), FE_UPWARD);
            EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
            std::fesetenv(&before);
        }
    }
}

TEST(Engines, TheOptionOutranksTheEnvironmentWhichOutranksTheFastest) {
    Operands operands = random_operands(parse_operation("f16"), 3, 4, 16, Data::normal, 1);
    Operands few_words = random_operands(parse_operation("f16"), 1, 11, 16, Data::normal, 1);
    const std::string fastest(engines().front());
    unsetenv("TCGEN05_ENGINE");
    EXPECT_EQ(mma(few_words.request()), "reference");
    EXPECT_EQ(mma(few_words.request(), {fastest}), fastest);
    EXPECT_EQ(mma(operands.request()), fastest);
    setenv("TCGEN05_ENGINE", "Reference", 1);
    EXPECT_EQ(mma(operands.request()), "reference");
    EXPECT_EQ(mma(operands.request(), {fastest}), fastest);
    setenv("TCGEN05_ENGINE", "abacus", 1);
    try {
        mma(operands.request());
        ADD_FAILURE() << "an unknown engine was accepted";
    } catch (const Error& error) {
        EXPECT_EQ(
            std::string(error.what()).rfind("TCGEN05_ENGINE is 'abacus', but this machine has", 0),
            0U);
    }
    unsetenv("TCGEN05_ENGINE");
}

}  // namespace
}  // namespace tcgen05::tb
