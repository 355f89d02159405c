// Expected steps are worked by hand. tb/python/test_explain.py holds them against exact fractions.
#include <algorithm>
#include <cmath>
#include <sstream>

#include <tcgen05/tcgen05.h>

#include "core/arithmetic/expect_error.h"
#include "support/golden.h"

namespace tcgen05::tb {
namespace {

struct Typed {
    Typed(const char* operation, const std::vector<double>& row, const std::vector<double>& column,
          double addend = 0)
        : a(encode(parse_operation(operation).a_type, row, 1, row.size())),
          b(encode(parse_operation(operation).b_type, column, column.size(), 1)),
          c(encode(parse_operation(operation).d_type, {addend}, 1, 1)),
          request(parse_operation(operation), a, b, c, {}) {}

    Matrix a, b, c;
    Request request;
};

std::vector<std::string> rules_for(std::uint32_t got, const Typed& typed) {
    std::vector<std::string> descriptions;
    for (const NearbyRule& rule : rules_giving(got, typed.request)) {
        descriptions.push_back(rule.description);
        Request other = typed.request;
        other.target = rule.target.value_or(other.target);
        other.datapath = rule.datapath;
        if (rule.target || rule.datapath) {
            EXPECT_EQ(dot(other), got) << rule.description;
        }
    }
    return descriptions;
}

bool has_rule(const std::vector<std::string>& rules, const char* rule) {
    return std::count(rules.begin(), rules.end(), rule) == 1;
}

TEST(Explain, ShowsWhatEachTermLoses) {
    // 1.5 x 1.5 has the exponent 0 although it is 2.25, so the window ends at 2^-25.
    const Typed typed("bf16", {1.5, 0, -0x1.cp-12}, {1.5, 7, 0x1p-13}, 0x1p-30);
    const Explanation why = explain(typed.request);
    ASSERT_EQ(why.steps.size(), 1U);
    const Explanation::Step& step = why.steps[0];
    EXPECT_EQ(step.e, 0);
    ASSERT_EQ(step.terms.size(), 3U);
    EXPECT_TRUE(step.terms[0].sets_e);
    const Explanation::Term& cut = step.terms[1];
    EXPECT_EQ(
        std::tuple(cut.k, cut.exponent, cut.kept.to_double(), cut.lost, cut.lost_bits, cut.sets_e),
        std::tuple(2U, -25, -0x1p-25, -0x3p-27, 2, false));
    EXPECT_EQ(step.terms[2].source, Explanation::Term::Source::c);
    EXPECT_EQ(step.terms[2].lost, 0x1p-30);
    EXPECT_EQ(step.sum.to_double(), 2.25 - 0x1p-25);
    EXPECT_EQ(step.rounding_error, 0x1p-25 - 0x1p-22);
    EXPECT_EQ(why.exact, 2.25 - 0x7p-27 + 0x1p-30);
    EXPECT_EQ(std::tuple(why.word, why.exact_word, why.ulps),
              std::tuple(0x400fffffU, 0x40100000U, -1));
}

TEST(Explain, TheExactSumSeesAcrossAnyRange) {
    // Only the last product, 2^-260 of the others, lifts the sum off a tie.
    const Typed typed("bf16", {0x1p100, 0x1p76, 0x1p-80}, {1, 1, 0x1p-80});
    EXPECT_EQ(explain(typed.request).exact_word, 0x71800001U);
    const Typed cancelling("bf16", {0x1p127, -0x1p127, -3}, {0x1p127, 0x1p127, 0x1p-100});
    EXPECT_EQ(explain(cancelling.request).exact, -0x3p-100);
}

TEST(Explain, CShiftLowersEarlierInstructionsToo) {
    std::vector<double> ones(17, 1);
    Typed typed("f16", ones, ones, 64);
    typed.request.c_shift = 2;
    const Explanation why = explain(typed.request);
    EXPECT_EQ(why.exact, (64.0 / 4 + 16) / 4 + 1);
    EXPECT_EQ(why.ulps, 0);
    EXPECT_EQ(why.steps.at(1).terms.back().source, Explanation::Term::Source::carried);
}

TEST(Explain, EndsAtEveryMeasuredWordOfAB200) {
    io::VectorReader reader(golden_folder() / "b200-tcgen05-model.jsonl");
    std::size_t words = 0;
    while (const auto record = reader.next()) {
        const Explanation why = explain(record->request({}));
        EXPECT_EQ(why.steps.back().word, record->d.get(0, 0)) << record->name;
        EXPECT_NE(format_explanation(why).find("Step 1 of"), std::string::npos);
        ++words;
    }
    EXPECT_EQ(words, 73U);
}

TEST(Explain, NamesTheRulesThatGiveAnotherWord) {
    const Typed hopper("e4m3", {448, 0x1p-6}, {1, 1});
    const std::vector<std::string> rules = rules_for(0x43e00000, hopper);
    for (const char* rule : {"sm_90 wgmma", "fraction_bits 2 to 13", "result_bits 2 to 13"}) {
        EXPECT_TRUE(has_rule(rules, rule)) << rule;
    }
    EXPECT_TRUE(rules_for(0x43e00200, hopper).empty());
    EXPECT_TRUE(rules_for(0x12345678, hopper).empty());

    EXPECT_TRUE(
        has_rule(rules_for(0x3f800001, {"bf16", {1, 3}, {1, 0x1p-25}}), "rounding nearest_even"));
    EXPECT_TRUE(has_rule(rules_for(0x3f800000, {"bf16", {1, 0x1p-24, 0x1p-24}, {1, 1, 1}}),
                         "step_length 2"));
    EXPECT_TRUE(has_rule(rules_for(0x3f800001, {"bf16", {1, 0x1p-27}, {1, 1}}),
                         "fraction_bits 27 with rounding up"));
    EXPECT_TRUE(has_rule(rules_for(0x80000000, {"bf16", {0}, {0}}), "a zero that keeps its sign"));
    EXPECT_TRUE(has_rule(rules_for(0x7fffffff, {"s8", {1}, {1}, 0x7fffffff}), "saturation"));
    expect_error(ErrorCode::value, "16 bits", [] {
        rules_for(0x10000, {"f16.f16.f16.f16", {1}, {1}});
    });
}

TEST(Explain, NamesMistakesThatNoDatapathExpresses) {
    const auto expect_rule = [](const char* rule, std::uint32_t got, const Typed& typed) {
        EXPECT_TRUE(has_rule(rules_for(got, typed), rule)) << rule;
    };
    expect_rule("C left out", 0x3f800000, {"bf16", {1}, {1}, 2});
    expect_rule("C added afterwards, to nearest even", 0, {"bf16", {1, 0x1p-24}, {1, 1}, -1});
    expect_rule("C added afterwards, in a fused sum of its own", 0,
                {"bf16", {1, 0x1p-24}, {1, 1}, -1});
    expect_rule("products normalised before they are aligned", 0,
                {"bf16", {1.5, -1.5, 0x1p-25}, {1.5, 1.5, 1}});
    expect_rule("zero products that have a say in E", 0, {"f16", {0, 0x1p-14}, {0x1p15, 0x1p-14}});
    expect_rule("subnormal operands flushed to zero", 0x3f800000,
                {"f16", {1, 0x1p-15, 4}, {1, 1, 0x1p-16}});
    expect_rule("an overflow that gives the largest finite number", 0xff7fffff,
                {"bf16", {0x1p127}, {-4}});
    expect_rule("saturation after each product", 0x7ffffffe, {"s8", {1, -1}, {1, 1}, 0x7fffffff});
    // 2^-149 less 2^-159, which is cut unless Emin is lower.
    expect_rule("min_exponent -134", 0, {"bf16", {0x1p-100, -0x1p-100}, {0x1p-49, 0x1p-59}});

    Typed tie("tf32", {1}, {1});
    tie.a.set(0, 0, 0x3f801000);
    expect_rule("operands rounded to tf32, ties away from zero", 0x3f802000, tie);
    EXPECT_FALSE(has_rule(rules_for(0x3f802000, tie), "operands rounded to tf32, to nearest even"));
    tie.a.set(0, 0, 0x3f803000);
    expect_rule("operands rounded to tf32, to nearest even", 0x3f804000, tie);
}

TEST(Explain, NamesMistakesWithScalesSignsAndMetadata) {
    Typed scaled("mxfp8", {2}, {3}, 0x1p-126);
    Matrix scale_a(8, 1, 1);
    const Matrix one = encode(Format::ue8m0, {1}, 1, 1);
    scaled.request.scale_a = scale_a;
    scaled.request.scale_b = one;
    EXPECT_TRUE(
        has_rule(rules_for(0x00800000, scaled), "the scale 00 read as zero, not as 2^-127"));
    EXPECT_NE(format_explanation(explain(scaled.request)).find("40 x 44, scales 00 x 7f"),
              std::string::npos);
    scaled.request.operation = parse_operation("nvfp4");
    const Matrix element = encode(Format::e2m1, {1}, 1, 1);
    scaled.request.a = scaled.request.b = element;
    scale_a.set(0, 0, 7);
    scaled.request.scale_b = scale_a;
    EXPECT_TRUE(has_rule(rules_for(0x00800000, scaled), "subnormal scales flushed to zero"));

    // The nibble d selects 10 and 100.
    Typed sparse("s8.sp", {-1, 2}, {1, 10, 50, 100});
    const Matrix metadata = encode(Format::s32, {0xd}, 1, 1);
    sparse.request.metadata = metadata;
    const Explanation::Term second = explain(sparse.request).steps.at(0).terms.at(1);
    EXPECT_EQ(std::tuple(second.k, second.a, second.b), std::tuple(3U, 2U, 100U));
    EXPECT_TRUE(has_rule(rules_for(255 * 10 + 200, sparse), "A read with the other signedness"));
    EXPECT_FALSE(has_rule(rules_for(255 * 10 + 200, sparse), "B read with the other signedness"));
    EXPECT_TRUE(has_rule(rules_for(static_cast<std::uint32_t>(-100 + 20), sparse),
                         "the two indices of each metadata nibble swapped"));
}

TEST(Explain, SeeksRulesForEveryIntegerOperation) {
    for (const Target target : distinct_targets()) {
        for (const Operation& operation : operations(target)) {
            if (operation.d_type != Format::s32) continue;
            const TestVector vector = Generator({operation, target, {}}).at(0);
            EXPECT_NO_THROW(rules_giving(vector.d.get(0, 0) + 1, vector.request()))
                << name(operation);
        }
    }
}

TEST(Explain, GivesTheTrueCause) {
    const auto expect_text = [](const Typed& typed, const char* part, Target target = {}) {
        Request request = typed.request;
        request.target = target;
        std::istringstream words(format_explanation(explain(request)));
        std::string text;
        for (std::string word; words >> word;) text += word + ' ';
        EXPECT_NE(text.find(part), std::string::npos) << text << "lacks: " << part;
    };
    const std::vector<double> ones(16, 1);
    expect_text({"f16", std::vector<double>(16, 0.125), ones, 0x1p23},
                "adds 2 to 8388608 and leaves it unchanged, since alignment cuts");
    expect_text({"e4m3", {256, 256, 0x1p-5}, {1, 1, 1}}, "to f32 with only 13 fraction bits",
                {Arch::sm_90, Instruction::wgmma});
    expect_text({"e4m3", {0x1p-9}, {0x1p-9}, 0x1p40}, "only wgmma. - Each step's sum is rounded",
                {Arch::sm_90, Instruction::mma});
    std::vector<double> infinities(17, 1);
    infinities.front() = HUGE_VAL;
    infinities.back() = -HUGE_VAL;
    expect_text({"f16", infinities, std::vector<double>(17, 1)}, "Step 2 has infinities of both");
    expect_text({"bf16", {0x1p-133}, {0x1p-133}}, "or below Emin");
    expect_text({"bf16", {0x1p-100}, {0x3p-50}}, "toward zero, in units of 2^-149");
    expect_text({"bf16", {1, 0x1p-30, -0x1p-30}, {1, 1, 1}}, "2 to nothing. The losses cancel.");
    expect_text({"bf16", {0x1p127}, {4}}, "inf overflows");
    expect_text({"s8", {1}, {1}, 0x7fffffff}, "2147483648, which in s32 is 80000000");
    Typed shifted("f16", {1}, {1}, 4);
    shifted.request.c_shift = 2;
    expect_text(shifted, "multiplies its C by 2^-2");
}

}  // namespace
}  // namespace tcgen05::tb
