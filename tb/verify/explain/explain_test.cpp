// Expected steps are worked by hand. tb/python/test_explain.py holds them against exact fractions.
#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <sstream>

#include <tcgen05/named_datapaths.h>
#include <tcgen05/tcgen05.h>

#include "core/arithmetic/datapath_field.h"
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
    // What follows in brackets says the same in words.
    return std::count_if(rules.begin(), rules.end(), [&](const std::string& each) {
               return each == rule || each.rfind(std::string(rule) + " (", 0) == 0;
           }) == 1;
}

/// With single spaces between its words.
std::string text_of(const Request& request) {
    std::istringstream words(format_explanation(explain(request), 100));
    std::string text;
    for (std::string word; words >> word;) text += word + ' ';
    return text;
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
    EXPECT_TRUE(has_rule(rules_for(0x7fffffff, {"s8", {1}, {1}, 0x7fffffff}), "saturation"));
    expect_error(ErrorCode::value, "16 bits", [] {
        rules_for(0x10000, {"f16.f16.f16.f16", {1}, {1}});
    });
}

TEST(Explain, NamesCommonMistakes) {
    const auto expect_rule = [](const char* rule, std::uint32_t got, const Typed& typed) {
        EXPECT_TRUE(has_rule(rules_for(got, typed), rule)) << rule;
    };
    expect_rule("zero_sign ieee", 0x80000000, {"bf16", {-0.0}, {1}, -0.0});
    expect_rule("underflow flush_word", 0, {"bf16", {0x1p-100}, {0x1p-40}});
    expect_rule("nan_word 0xffc00000", 0xfe00, {"f16.f16.f16.f16", {NAN}, {1}});
    expect_rule("summation exact", 0x2b800000, {"bf16", {1, 0x1p-40, -1}, {1, 1, 1}});
    expect_rule("C left out", 0x3f800000, {"bf16", {1}, {1}, 2});
    expect_rule("C added afterwards, to nearest even", 0, {"bf16", {1, 0x1p-24}, {1, 1}, -1});
    expect_rule("c_entry after_rounding", 0, {"bf16", {1, 0x1p-24}, {1, 1}, -1});
    expect_rule("normalise products", 0, {"bf16", {1.5, -1.5, 0x1p-25}, {1.5, 1.5, 1}});
    expect_rule("zero_terms true", 0, {"f16", {0, 0x1p-14}, {0x1p15, 0x1p-14}});
    expect_rule("flush_operands keep_sign", 0x3f800000, {"f16", {1, 0x1p-15, 4}, {1, 1, 0x1p-16}});
    expect_rule("overflow largest", 0xff7fffff, {"bf16", {0x1p127}, {-4}});
    expect_rule("saturation after each product", 0x7ffffffe, {"s8", {1, -1}, {1, 1}, 0x7fffffff});
    // 2^-149 less 2^-159, which is cut unless Emin is lower.
    expect_rule("min_exponent -134", 0, {"bf16", {0x1p-100, -0x1p-100}, {0x1p-49, 0x1p-59}});

    Typed tie("tf32", {1}, {1});
    tie.a.set(0, 0, 0x3f801000);
    expect_rule("tf32_rounding nearest_away", 0x3f802000, tie);
    EXPECT_FALSE(has_rule(rules_for(0x3f802000, tie), "tf32_rounding nearest_even"));
    tie.a.set(0, 0, 0x3f803000);
    expect_rule("tf32_rounding nearest_even", 0x3f804000, tie);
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
        const std::string text = text_of(request);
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

TEST(Explain, NamesAWrapAndCountsNoUlpsAcrossIt) {
    // 16 x (2 - 2^-10)^2 + 2 - 2^-23 is 65.9375151..., which Ten-Four takes for 128 less.
    const std::vector<double> nearly_two(16, 2 - 0x1p-10);
    Typed typed("f16", nearly_two, nearly_two, 2 - 0x1p-23);
    const std::uint32_t got = encode(Format::f32, -62.0625 + 0x1p-16);
    EXPECT_TRUE(has_rule(rules_for(got, typed), "accumulator_bits 32"));
    EXPECT_EQ(
        rules_for(got - 5, typed),
        std::vector<std::string>{
            "a sum that wraps as with accumulator_bits 32, and something else in its last bits"});

    typed.request.datapath = named_datapath("tenfour", typed.request.operation);
    const Explanation why = explain(typed.request);
    EXPECT_EQ(why.word, got);
    EXPECT_EQ(why.ulps, std::nullopt);
    const std::string text = text_of(typed.request);
    for (const char* part : {"D is opposite in sign to that",
                             "31 bits. It wraps, which changes it by -128.", "wrapped by -128"}) {
        EXPECT_NE(text.find(part), std::string::npos) << text << "lacks: " << part;
    }
}

TEST(Explain, WordsOtherStructures) {
    const auto expect_text = [](const char* unit, const Typed& typed,
                                std::initializer_list<const char*> parts) {
        Request request = typed.request;
        request.datapath = named_datapath(unit, request.operation);
        const std::string text = text_of(request);
        for (const char* part : parts)
            EXPECT_NE(text.find(part), std::string::npos) << text << "lacks: " << part;
        EXPECT_EQ(text.find("D is the exact sum"), std::string::npos) << text;
    };
    expect_text("cvfpu", {"bf16", {1, 0x1p-30}, {1, 1}},
                {"For each 2 products, terms are added exactly.",
                 "Step 1 of 1: an exact sum, rounded once."});
    expect_text(
        "x86", {"bf16", {0x1p-24, 0x1p-24}, {1, 1}, 1},
        {"one at a time", "descending", "Step 2 of 2", "carried step 1", "loses bits in 2 steps"});
    expect_text("x86", {"bf16", {0x1p-130}, {0x1p100}, 0x1p-140},
                {"changes 2 inputs here: a[0] = 0008", "The exact sum is 9.3132257"});
    expect_text("ventus", {"bf16", {0x1p-100, 0x1p-100}, {0x1p-50, 0x1p-50}},
                {"rounded to the format of D", "tree", "loses bits in 2 steps"});
    expect_text("tenfour", {"bf16", {1, 0x1p-24, -0x1p-30}, {1, 1, 1}},
                {"D is 3f800001", "sets its sticky bit", " sticky result"});
    expect_text("tenfour", {"bf16", {0x1p-100}, {-0x1p-40}}, {"is flushed to zero", "-0 flushed"});
    expect_text("tenfour", {"e4m3", {256, 0x1p-6}, {256, 0x1p-6}},
                {"products added first. E = 16, F = 22", "keeps 22 bits"});
    expect_text("cdna3", {"bf16", {1}, {1}, -0x1p-30},
                {"sum is cut down at 2^-32, and C at 2^-24", "Alignment keeps 24 bits"});
    expect_text("cdna3", {"bf16", {0x1p127, -0x1p127}, {2, 1}},
                {"The term k=0 overflows f32", "The exact sum is 1.7014118"});
}

Datapath random_datapath(std::mt19937& random) {
    Datapath path;
    for (const DatapathField& field : datapath_fields()) {
        if (field.name == "group_size" || field.name == "schedule" || field.name == "nan_word" ||
            random() % 3 != 0)
            continue;
        const auto span = static_cast<unsigned>(field.highest - field.lowest + 1);
        field.set(path, field.lowest + static_cast<int>(random() % span));
    }
    if (path.accumulator_bits) {
        path.accumulator_bits = path.fraction_bits + 2 + *path.accumulator_bits % 8;
    }
    if (random() % 4 == 0) path.step_length = 1 + static_cast<int>(random() % 3);
    return path;
}

void expect_steps_to_connect(const Explanation& why) {
    for (std::size_t index = 0; index < why.steps.size(); ++index) {
        for (const Explanation::Term& term : why.steps[index].terms) {
            const double value = term.value.to_double();
            if (term.source != Explanation::Term::Source::carried || std::isnan(value)) continue;
            ASSERT_LT(term.k, index);
            const Explanation::Step& from = why.steps[term.k];
            const bool partial = from.role == Explanation::Step::Role::partial;
            // A partial sum's sticky bit is carried too.
            EXPECT_DOUBLE_EQ(
                value, partial ? from.sum.to_double() : decode(why.operation.d_type, from.word));
        }
    }
}

TEST(Explain, FollowsGeneratedVectorsOfAnyDatapath) {
    std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    for (std::size_t i = 0; i < 200; ++i) {
        GeneratorConfig config;
        config.operation =
            parse_operation(std::array{"bf16", "tf32", "f16.sp", "e4m3", "mxfp8"}.at(i % 5));
        config.datapath = random_datapath(random);
        config.k = 40;
        config.seed = i;
        Generator generator(config);
        for (int count = 0; count < 20; ++count) {
            const TestVector vector = generator.next();
            const Explanation why = explain(vector.request());
            const std::string text = text_of(vector.request());
            SCOPED_TRACE(text);
            ASSERT_EQ(why.steps.back().word, vector.d.get(0, 0));
            expect_steps_to_connect(why);
            if (text.find("D is the exact sum") != std::string::npos) {
                ASSERT_EQ(decode(Format::f32, why.word), why.exact);
            }
        }
    }
}

}  // namespace
}  // namespace tcgen05::tb
