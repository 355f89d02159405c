#include <tcgen05/diagnose.h>

#include <algorithm>
#include <iostream>

#include <gmock/gmock.h>

#include <tcgen05/error.h>
#include <tcgen05/named_datapaths.h>

#include "verify/diagnose/random_design.h"

namespace tcgen05::tb {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::Not;

Design b200(std::string_view operation) {
    return {parse_operation(operation), datapath(parse_operation(operation))};
}

OperationDiagnosis diagnosed(const std::vector<TestVector>& vectors) {
    return diagnose(vectors).operations.at(0);
}

/// How many of the designs are found from 500 words, so well that 99.9% of other words follow.
int designs_found(std::uint64_t count) {
    constexpr std::size_t fresh_words = 4000;
    DiagnoseOptions options;
    options.look_for_undecided = false;
    int found = 0;
    for (std::uint64_t seed = 0; seed < count; ++seed) {
        const Design design = random_design(seed);
        const auto path = diagnose(design.run(500, 1000 + seed), options).operations[0].datapath;
        const std::size_t wrong =
            path ? count_wrong(design.run(fresh_words, 5000 + seed), *path) : fresh_words;
        if (wrong <= fresh_words / 1000) {
            ++found;
        } else {
            std::cout << "design " << seed << ": " << wrong << " fresh words are wrong\n";
        }
    }
    std::cout << found << " of " << count << " found\n";
    return found;
}

TEST(Diagnose, FindsRandomDatapaths) { EXPECT_GE(designs_found(6), 5); }

TEST(SlowDiagnose, FindsRandomDatapaths) { EXPECT_GE(designs_found(200), 190); }

TEST(Diagnose, FindsNoDifferenceInTheB200) {
    for (const char* operation : {"bf16", "tf32", "nvfp4.sp"}) {
        const OperationDiagnosis found = diagnosed(b200(operation).run(100, 1));
        EXPECT_EQ(found.datapath, b200(operation).path) << operation;
        EXPECT_TRUE(found.differences.empty());
        EXPECT_EQ(found.unexplained, 0U);
    }
}

TEST(Diagnose, CountsTheWordsThatNeedEachDifference) {
    Design design = b200("f16");
    design.path.rounding = Rounding::nearest_even;
    design.path.nan_word = 0x7fc00000;
    const std::vector<TestVector> vectors = design.run(500, 1);
    const OperationDiagnosis found = diagnosed(vectors);
    EXPECT_EQ(found.datapath, design.path);
    EXPECT_EQ(found.mismatches, count_wrong(vectors, b200("f16").path));
    ASSERT_EQ(found.differences.size(), 2U);

    const auto nans = std::count_if(vectors.begin(), vectors.end(), [](const TestVector& each) {
        return each.d.get(0, 0) == 0x7fc00000;
    });
    const FieldDifference& nan =
        found.differences[found.differences[0].field == "nan_word" ? 0 : 1];
    EXPECT_EQ(nan.words, static_cast<std::uint64_t>(nans));
    EXPECT_EQ(nan.example.expected, 0x7fffffffU);
    EXPECT_EQ(vectors[nan.example.place.vector].d.get(0, 0), 0x7fc00000U);
}

TEST(Diagnose, NamesAKnownUnitFromTiles) {
    const Operation operation = parse_operation("bf16");
    const Design design{operation, named_datapath("cdna2", operation)};
    Generator generator({operation, {}, {}, 1, 4, 2, 32});
    std::vector<TestVector> tiles;
    while (tiles.size() < 50) design.answer(tiles.emplace_back(generator.next()));
    const OperationDiagnosis found = diagnosed(tiles);
    EXPECT_EQ(found.words, 400U);
    EXPECT_EQ(found.unexplained, 0U);
    EXPECT_THAT(found.named, Contains("cdna2"));
}

TEST(Diagnose, TheZerosThatFillAStepDoNotStandInForARule) {
    const Operation operation = parse_operation("bf16");
    const Design design{operation, named_datapath("x86", operation)};
    Generator generator({operation, {}, {}, 1, 1, 1, 2});
    std::vector<TestVector> pairs;
    while (pairs.size() < 1000) design.answer(pairs.emplace_back(generator.next()));
    const OperationDiagnosis found = diagnosed(pairs);
    EXPECT_THAT(found.differences, Contains(Field(&FieldDifference::field, "flush_c")));
    EXPECT_EQ(found.unexplained, 0U);
}

TEST(Diagnose, GroupsTheWordsOfABugByItsCause) {
    Design design = b200("f16");
    design.path.fraction_bits = 23;
    std::vector<TestVector> vectors = design.run(500, 1);
    std::uint64_t spoiled = 0;
    for (TestVector& vector : vectors) {
        if ((vector.c.get(0, 0) & 0x7fffffff) != 0x7f800000) continue;
        vector.d.set(0, 0, 0x12345678);
        ++spoiled;
    }
    const OperationDiagnosis found = diagnosed(vectors);
    EXPECT_EQ(found.datapath, design.path);
    ASSERT_EQ(found.groups.size(), 1U);
    EXPECT_EQ(found.groups[0].cause, "infinite_c");
    EXPECT_EQ(found.groups[0].words, spoiled);
    EXPECT_THAT(format_diagnosis({{found}}), HasSubstr("likely bugs"));
    EXPECT_EQ(found.groups[0].failing_percent, 100);
    EXPECT_LE(found.groups[0].examples.at(0).terms, found.groups[0].examples.at(1).terms);
}

TEST(Diagnose, TheDecidingVectorsDecide) {
    Design design = b200("bf16");
    design.path.nan_word = 0xffc00000;
    design.path.overflow = OnOverflow::largest;
    std::vector<TestVector> vectors;
    for (TestVector& vector : b200("bf16").run(300, 1)) {
        const bool is_finite = (vector.d.get(0, 0) & 0x7f800000) != 0x7f800000;
        design.answer(vector);
        if (is_finite) vectors.push_back(std::move(vector));
    }
    OperationDiagnosis first = diagnosed(vectors);
    EXPECT_TRUE(first.differences.empty());
    EXPECT_THAT(first.undecided, Contains(Field(&UndecidedField::field, "overflow")));
    EXPECT_THAT(first.undecided, Contains(Field(&UndecidedField::field, "nan_word")));
    for (TestVector& vector : first.deciding_vectors) {
        design.answer(vectors.emplace_back(std::move(vector)));
    }
    const OperationDiagnosis second = diagnosed(vectors);
    EXPECT_EQ(second.unexplained, 0U);
    EXPECT_EQ(count_wrong(design.run(2000, 2), second.datapath.value_or(Datapath{})), 0U);
}

TEST(Diagnose, NoRuleFitsRandomOrShuffledResults) {
    const std::vector<TestVector> sound = b200("f16").run(150, 1);
    generate::Random random(1, 0);
    for (const bool shuffles : {false, true}) {
        std::vector<TestVector> vectors = sound;
        for (TestVector& vector : vectors) {
            vector.d.set(0, 0,
                         shuffles ? sound[random.below(sound.size())].d.get(0, 0) : random.word());
        }
        const Diagnosis found = diagnose(vectors);
        EXPECT_FALSE(found.fits());
        EXPECT_TRUE(found.datapath().operations.empty());
        EXPECT_THAT(format_diagnosis(found),
                    AllOf(HasSubstr("No rule fits"), HasSubstr("seem unrelated")));
    }
}

TEST(Diagnose, NoRuleFitsADesignThatReturnsZeroOrItsC) {
    for (const bool returns_c : {false, true}) {
        std::vector<TestVector> vectors = b200("e2m1").run(200, 1);
        for (TestVector& vector : vectors) vector.d.set(0, 0, returns_c ? vector.c.get(0, 0) : 0);
        EXPECT_FALSE(diagnose(vectors).fits()) << returns_c;
    }
}

TEST(Diagnose, SaysWhyNoRuleFitsUnknownWords) {
    DiagnoseOptions options;
    options.unknown = {{0, 0, 0}, {1, 0, 0}};
    EXPECT_THAT(format_diagnosis(diagnose(b200("f16").run(2, 1), options)),
                AllOf(HasSubstr("No rule fits"), HasSubstr("2 words with an x or a z")));
}

/// The B200's words, with `mask` inverted in every `nth` that is a normal number.
Diagnosis diagnosed_with_flips(std::uint32_t mask, std::size_t nth) {
    std::vector<TestVector> vectors = b200("tf32").run(150, 1);
    for (std::size_t i = 0; i < vectors.size(); i += nth) {
        const std::uint32_t word = vectors[i].d.get(0, 0);
        const std::uint32_t exponent = word >> 23 & 0xff;
        if (exponent != 0 && exponent != 0xff) vectors[i].d.set(0, 0, word ^ mask);
    }
    DiagnoseOptions options;
    options.look_for_undecided = false;
    return diagnose(vectors, options);
}

TEST(Diagnose, DoubtsItsDifferencesWhenAFewWordsHaveNoTrait) {
    OperationDiagnosis found;
    found.fits = true;
    found.words = 500;
    found.groups.emplace_back().cause = "other";
    found.groups[0].words = found.unexplained = 3;
    EXPECT_THAT(format_diagnosis({{found}}),
                AllOf(HasSubstr("likely bugs"), Not(HasSubstr("nearest fit"))));
    found.differences.emplace_back();
    EXPECT_THAT(format_diagnosis({{found}}),
                AllOf(Not(HasSubstr("likely bugs")), HasSubstr("nearest fit")));
}

TEST(Diagnose, BlamesTheAdderForManyNearWordsWithoutATrait) {
    for (const std::size_t nth : {1U, 4U}) {
        const Diagnosis found = diagnosed_with_flips(0x55, nth);
        EXPECT_EQ(found.fits(), nth != 1);
        EXPECT_EQ(found.operations.at(0).near_percent, 100);
        EXPECT_THAT(format_diagnosis(found),
                    AllOf(HasSubstr("as in one lane"), HasSubstr("a structure that no"),
                          Not(HasSubstr("likely bugs")), Not(HasSubstr("Check that"))));
    }
}

TEST(Diagnose, BlamesTheTestbenchForManyFarWordsWithoutATrait) {
    const Diagnosis found = diagnosed_with_flips(0x80000000, 4);
    EXPECT_TRUE(found.fits());
    EXPECT_EQ(found.operations.at(0).near_percent, 0);
    EXPECT_THAT(format_diagnosis(found),
                AllOf(HasSubstr("seem unrelated"), Not(HasSubstr("likely bugs"))));
}

TEST(Diagnose, SaysThatAnIntegerSumSaturates) {
    Operation saturating = parse_operation("s8");
    saturating.saturate = true;
    Generator generator({saturating, {}, {}});
    std::vector<TestVector> vectors;
    while (vectors.size() < 200) vectors.emplace_back(generator.next()).operation.saturate = false;
    const OperationDiagnosis found = diagnosed(vectors);
    ASSERT_EQ(found.differences.size(), 1U);
    EXPECT_EQ(found.differences[0].field, "saturate");
}

TEST(Diagnose, RefusesVectorsWithoutResults) {
    EXPECT_THROW(diagnose({}), Error);
    std::vector<TestVector> vectors = b200("f16").run(1, 1);
    vectors[0].d = {};
    EXPECT_THROW(diagnose(vectors), Error);
}

}  // namespace
}  // namespace tcgen05::tb
