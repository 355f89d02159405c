// The reference unit through `RtlExecutor`, against the model and against other devices' words.
#include <vector>

#include <gtest/gtest.h>

#include <tcgen05/checker.h>
#include <tcgen05/generate.h>

#include "rtl/reference_unit.h"
#include "support/golden.h"

namespace tcgen05::tb {
namespace {

constexpr std::size_t paths = 182;

/// Vectors `first` and on of every path. The operation changes in every cycle.
void expect_generated_words(std::uint64_t first, std::uint64_t count) {
    std::vector<Generator> generators;
    for (const Operation& operation : operations()) {
        GeneratorConfig config;
        config.operation = operation;
        generators.emplace_back(config);
    }
    RtlExecutor unit(reference_unit());
    Checker checker;
    for (std::uint64_t index = first; index < first + count; ++index) {
        std::vector<TestVector> vectors;
        std::vector<Request> requests;
        vectors.reserve(paths);
        for (const Generator& generator : generators) {
            TestVector& vector = vectors.emplace_back(generator.at(index));
            requests.push_back(vector.request(vector.d));
            checker.expect(vector.request());
        }
        const RtlExecutor::Run run = unit.simulate(requests);
        ASSERT_EQ(run.cycles, paths + reference_stages - 1);
        for (const Matrix& d : run.d) {
            if (const auto failure = checker.observe(d)) {
                ADD_FAILURE() << "vector " << index << ": " << *failure;
            }
        }
    }
    EXPECT_EQ(checker.counts().words, paths * count);
    EXPECT_TRUE(checker.passed()) << checker.summary();
}

TEST(CosimUnit, MatchesGeneratedVectorsOnEveryPath) { expect_generated_words(0, 48); }

/// 10,000 vectors on each path, in parts that can run side by side.
using SlowCosimUnit = testing::TestWithParam<std::uint64_t>;
constexpr std::uint64_t vectors_in_part = 2'500;

TEST_P(SlowCosimUnit, MatchesGeneratedVectorsOnEveryPath) {
    expect_generated_words(GetParam(), vectors_in_part);
}
INSTANTIATE_TEST_SUITE_P(, SlowCosimUnit,
                         testing::Range<std::uint64_t>(0, 10'000, vectors_in_part));

/// That device has the B200's adder, and its words reach paths that the B200's do not.
TEST(CosimUnit, MatchesTheWordsOfAnRtx5070Ti) {
    RtlExecutor unit(reference_unit());
    const Replayed replayed = replay_all(golden_folder() / "rtx5070ti-tensor-mirror.jsonl", unit);
    EXPECT_EQ(replayed.words, 27'648U);
    EXPECT_EQ(replayed.mismatches, 0U) << replayed.report;
}

TEST(CosimUnit, ResetDropsTheWordsInFlight) {
    const UnitCycle unit = reference_unit();
    const auto results_in = [&](Cycles cycles, bool reset, bool valid) {
        UnitInputs in;
        in.reset = reset;
        in.valid = valid;
        int results = 0;
        for (Cycles i = 0; i < cycles; ++i) results += unit(in).valid ? 1 : 0;
        return results;
    };
    EXPECT_EQ(results_in(1, true, false), 0);
    EXPECT_EQ(results_in(reference_stages, false, true), 1);
    EXPECT_EQ(results_in(1, true, true), 0);
    EXPECT_EQ(results_in(2 * reference_stages, false, false), 0);
}

}  // namespace
}  // namespace tcgen05::tb
