// The shared library, through its C header.
#include <array>
#include <cmath>
#include <cstring>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include <tcgen05/c.h>
#include <tcgen05/generate.h>

#include "c_api/boundary.h"
#include "support/golden.h"
#include "support/random_operands.h"

namespace tcgen05 {
namespace {

using c_api::view_as;

tcgen05_operation c_operation(const std::string& text) {
    tcgen05_operation operation{};
    EXPECT_EQ(tcgen05_parse_operation(text.c_str(), &operation, nullptr), TCGEN05_OK) << text;
    return operation;
}

tcgen05_request c_request(const Request& request) {
    tcgen05_request result{};
    result.size = sizeof result;
    result.operation = c_operation(name(request.operation));
    result.a = view_as<tcgen05_view>(request.a);
    result.b = view_as<tcgen05_view>(request.b);
    result.c = view_as<tcgen05_view>(request.c);
    result.d = view_as<tcgen05_mutable_view>(request.d);
    result.scale_a = view_as<tcgen05_view>(request.scale_a);
    result.scale_b = view_as<tcgen05_view>(request.scale_b);
    result.metadata = view_as<tcgen05_view>(request.metadata);
    result.target = {static_cast<int>(request.target.arch),
                     static_cast<int>(request.target.instruction)};
    result.instruction_k = request.instruction_k;
    result.c_shift = request.c_shift;
    return result;
}

/// Runs the whole MMA, and holds `tcgen05_dot` to its last word.
class ThroughC final : public Executor {
public:
    Cycles run(const Request& request) override {
        const tcgen05_request converted = c_request(request);
        const std::size_t row = request.m() - 1;
        const std::size_t column = request.n() - 1;
        tcgen05_error error;
        std::uint32_t word = 0;
        EXPECT_EQ(tcgen05_mma(&converted, &error), TCGEN05_OK) << error.message;
        EXPECT_EQ(tcgen05_dot(&converted, row, column, &word, &error), TCGEN05_OK) << error.message;
        EXPECT_EQ(word, request.d.get(row, column));
        return 0;
    }
};

TEST(CLibrary, ReplaysTheGoldenSet) {
    ThroughC executor;
    const tb::Replayed replayed = tb::replay_all(tb::golden_folder(), executor);
    EXPECT_EQ(replayed.words, tb::golden_words);
    EXPECT_EQ(replayed.mismatches, 0U) << replayed.report;
}

TEST(CLibrary, ComputesAndGeneratesEveryOperationAsTheCoreDoes) {
    std::size_t count = 0;
    ASSERT_EQ(tcgen05_operations({}, nullptr, 0, &count, nullptr), TCGEN05_OK);
    ASSERT_EQ(count, 182U);
    std::vector<tcgen05_operation> listed(count);
    EXPECT_EQ(tcgen05_operations({}, listed.data(), 181, &count, nullptr), TCGEN05_ERROR_BUFFER);
    ASSERT_EQ(tcgen05_operations({}, listed.data(), 182, &count, nullptr), TCGEN05_OK);
    const std::vector<Operation> all = operations();
    for (std::size_t i = 0; i < count; ++i) {
        std::array<char, 64> text{};
        ASSERT_EQ(tcgen05_operation_name(&listed[i], text.data(), 64, nullptr), TCGEN05_OK);
        ASSERT_EQ(text.data(), name(all[i]));
        SCOPED_TRACE(text.data());

        const std::size_t k = 2 * instruction_k(all[i]);
        tb::Operands operands = tb::random_operands(all[i], 2, 3, k, tb::Data::window, i);
        const Request request = operands.request();
        ThroughC().run(request);
        for (std::size_t at = 0; at < 6; ++at) {
            ASSERT_EQ(operands.d.get(at / 3, at % 3), dot(request, at / 3, at % 3));
        }

        const tcgen05_generator_config generator{
            sizeof generator, listed[i], {}, nullptr, i, 2, 3, k, 0, 0};
        const tcgen05_vector* vector = nullptr;
        ASSERT_EQ(tcgen05_generate(&generator, 5, &vector, nullptr), TCGEN05_OK);
        const TestVector expected = Generator({all[i], {}, {}, i, 2, 3, k}).at(5);
        EXPECT_EQ(std::vector(vector->d, vector->d + 6), tb::words_of(expected.d));
        std::uint32_t word = 0;
        EXPECT_EQ(tcgen05_dot(vector->request, 1, 2, &word, nullptr), TCGEN05_OK);
        EXPECT_EQ(word, vector->d[5]);
        tcgen05_free_vector(vector);
    }
}

// NOLINTBEGIN(*-avoid-c-arrays,*-array-to-pointer-decay): the macro is for C's arrays.
TEST(CLibrary, RefusesArraysThatItWouldMisread) {
    const float floats[]{3};
    const std::int32_t large[]{300};
    const std::uint32_t words[]{200};
    const auto status = [](const char* operation, tcgen05_view items, const char* arch = "") {
        tcgen05_request request{};
        request.size = sizeof request;
        request.operation = c_operation(operation);
        request.a = request.b = items;
        tcgen05_parse_target(arch, nullptr, &request.target, nullptr);
        std::uint32_t word = 0;
        return tcgen05_dot(&request, 0, 0, &word, nullptr);
    };
    EXPECT_EQ(status("tf32", TCGEN05_VIEW(floats, 1, 1)), TCGEN05_OK);
    EXPECT_EQ(status("bf16", TCGEN05_VIEW(floats, 1, 1)), TCGEN05_ERROR_BUFFER);
    EXPECT_EQ(status("s8", TCGEN05_VIEW(large, 1, 1)), TCGEN05_ERROR_VALUE);
    EXPECT_EQ(status("s8", TCGEN05_VIEW(words, 1, 1), "sm_90"), TCGEN05_OK);
    EXPECT_EQ(status("e4m3", TCGEN05_VIEW(words, 1, 1), "sm_90"), TCGEN05_ERROR_TARGET);
}
// NOLINTEND(*-avoid-c-arrays,*-array-to-pointer-decay)

TEST(CLibrary, EnumsHaveTheNumbersOfTheirNames) {
    const std::vector<std::pair<std::string, std::array<int, 4>>> rows{
        {"tf32", {TCGEN05_KIND_TF32, TCGEN05_TF32, TCGEN05_TF32, TCGEN05_F32}},
        {"bf16", {TCGEN05_KIND_F16, TCGEN05_BF16, TCGEN05_BF16, TCGEN05_F32}},
        {"f8f6f4.e5m2.e4m3.f16", {TCGEN05_KIND_F8F6F4, TCGEN05_E5M2, TCGEN05_E4M3, TCGEN05_F16}},
        {"mxf8f6f4.e3m2.e2m3.f32.ue8m0.1x",
         {TCGEN05_KIND_MXF8F6F4, TCGEN05_E3M2, TCGEN05_E2M3, TCGEN05_F32}},
        {"mxfp4", {TCGEN05_KIND_MXF4, TCGEN05_E2M1, TCGEN05_E2M1, TCGEN05_F32}},
        {"i8.u8.s8.s32", {TCGEN05_KIND_I8, TCGEN05_U8, TCGEN05_S8, TCGEN05_S32}},
        {"i4.u4.s4.s32", {TCGEN05_KIND_I4, TCGEN05_U4, TCGEN05_S4, TCGEN05_S32}}};
    for (const auto& [text, numbers] : rows) {
        const tcgen05_operation got = c_operation(text);
        EXPECT_EQ((std::array{got.kind, got.a_type, got.b_type, got.d_type}), numbers) << text;
    }
    const tcgen05_operation nvfp4 = c_operation("nvfp4.sp");
    EXPECT_EQ(nvfp4.kind, TCGEN05_KIND_MXF4NVF4);
    EXPECT_EQ(nvfp4.scale_type, TCGEN05_UE4M3);
    EXPECT_EQ(c_operation("mxfp8").scale_type, TCGEN05_UE8M0);

    tcgen05_sizes sizes{sizeof sizes, 0, 0, 0, 0};
    ASSERT_EQ(tcgen05_get_sizes(&nvfp4, 0, &sizes, nullptr), TCGEN05_OK);
    EXPECT_EQ((std::array{sizes.k, sizes.stored_k, sizes.scale_blocks, sizes.metadata_words}),
              (std::array<std::size_t, 4>{128, 64, 4, 2}));
    tcgen05_target target{};
    ASSERT_EQ(tcgen05_parse_target("sm_90a", "wgmma", &target, nullptr), TCGEN05_OK);
    EXPECT_EQ(target.arch, 90);
    EXPECT_EQ(target.instruction, TCGEN05_INSTRUCTION_WGMMA);
}

TEST(CLibrary, TheStructsThatCallersAllocateKeepTheirReleasedSizes) {
    if (sizeof(void*) != 8) GTEST_SKIP() << "the sizes are those of a 64-bit host";
    EXPECT_EQ((std::array{sizeof(tcgen05_error), sizeof(tcgen05_operation), sizeof(tcgen05_target),
                          sizeof(tcgen05_view), sizeof(tcgen05_mutable_view)}),
              (std::array<std::size_t, 5>{1024, 32, 8, 64, 64}));
    // One of these may grow only if the library still takes the size below.
    EXPECT_EQ((std::array{c_api::short_datapath_size, sizeof(tcgen05_request),
                          sizeof(tcgen05_sizes), sizeof(tcgen05_generator_config)}),
              (std::array<std::size_t, 4>{48, 520, 40, 96}));
}

/// In bf16, 1 - 1 + 3 x 2^-26. F = 25 keeps the upper bit of the last product.
class CRequest : public testing::Test {
public:
    void SetUp() override {
        request =
            c_request({parse_operation("bf16"), view(a, 1, 3), view(b, 3, 1), {}, view(d, 1, 1)});
        path.size = sizeof path;
        ASSERT_EQ(tcgen05_get_datapath(&request.operation, {}, &path, nullptr), TCGEN05_OK);
    }

    void expect_refusal(tcgen05_status status, tcgen05_status wanted, const char* text) {
        EXPECT_EQ(status, wanted) << error.message;
        EXPECT_NE(std::strstr(error.message, text), nullptr) << text << ": " << error.message;
        EXPECT_EQ(d[0], 7U);
    }

    std::array<std::uint16_t, 3> a{0x3f80, 0xbf80, 0x3340};
    std::array<std::uint16_t, 3> b{0x3f80, 0x3f80, 0x3f80};
    std::array<std::uint32_t, 1> d{7};
    tcgen05_request request{};
    tcgen05_datapath path{};
    tcgen05_error error{};
};

TEST_F(CRequest, TakesAnOwnDatapathEverywhere) {
    path.alignment = TCGEN05_ROUND_UP;
    request.datapath = &path;
    ASSERT_EQ(tcgen05_mma(&request, &error), TCGEN05_OK);
    EXPECT_EQ(d[0], 0x33800000U);  // 2^-24

    const tcgen05_explanation* explanation = nullptr;
    ASSERT_EQ(tcgen05_explain(&request, 0, 0, &explanation, &error), TCGEN05_OK);
    EXPECT_EQ(explanation->word, 0x33800000U);
    EXPECT_EQ(std::memcmp(explanation->datapath, &path, sizeof path), 0);
    tcgen05_free_explanation(explanation);

    path = {sizeof path, 4, 9, 0, 0, 1, TCGEN05_ROUND_DOWN, TCGEN05_ROUND_NEAREST_EVEN,
            11,          0, 0, {}};
    const tcgen05_generator_config generator{
        sizeof generator, request.operation, {}, &path, 3, 0, 0, 0, TCGEN05_STIMULUS_UNIFORM, 0};
    const Datapath own{4, 9, {}, 1, Rounding::down, Rounding::nearest_even, 11};
    const Generator core({parse_operation("bf16"), {}, own, 3, 1, 1, 0, Stimulus::uniform});
    for (std::uint64_t index = 0; index < 50; ++index) {
        const tcgen05_vector* vector = nullptr;
        ASSERT_EQ(tcgen05_generate(&generator, index, &vector, &error), TCGEN05_OK);
        EXPECT_EQ(*vector->d, core.at(index).d.get(0, 0));
        EXPECT_EQ(std::memcmp(vector->request->datapath, &path, sizeof path), 0);
        tcgen05_free_vector(vector);
    }
}

TEST_F(CRequest, AccumulatesInBf16OnlyWithADatapath) {
    request.operation = c_operation("f16.bf16.bf16.bf16");
    request.c = {};
    a = {0x4380, 0x3f80, 0x4000};  // 256 + 1 + 2 is a tie between 258 and 260.
    b = {0x3f80, 0x3f80, 0x3f80};
    EXPECT_EQ(tcgen05_mma(&request, &error), TCGEN05_ERROR_TARGET);
    ASSERT_EQ(tcgen05_get_datapath(&request.operation, {}, &path, &error), TCGEN05_OK);
    request.datapath = &path;
    ASSERT_EQ(tcgen05_mma(&request, &error), TCGEN05_OK) << error.message;
    EXPECT_EQ(d[0], 0x4382U);
}

TEST_F(CRequest, ExplainsEachStepAsData) {
    path.step_length = 2;
    std::swap(a[1], a[2]);  // 1 + 3 x 2^-26, and then - 1.
    request.datapath = &path;
    const tcgen05_explanation* explanation = nullptr;
    ASSERT_EQ(tcgen05_explain(&request, 0, 0, &explanation, &error), TCGEN05_OK);
    ASSERT_GE(explanation->step_count, 2U);
    const tcgen05_step& first = *explanation->steps[0];
    ASSERT_EQ(first.term_count, 2U);
    EXPECT_TRUE(first.has_e && first.e == 0 && first.terms[0]->sets_e);
    EXPECT_EQ(first.word, 0x3f800000U);
    EXPECT_EQ(first.rounding_error, -0x1p-25);
    const tcgen05_term& small = *first.terms[1];
    EXPECT_EQ((std::array<int, 4>{small.source, small.exponent, small.sets_e, small.lost_bits}),
              (std::array<int, 4>{TCGEN05_SOURCE_PRODUCT, -25, 0, 1}));
    EXPECT_EQ(std::tuple(small.k, small.a, small.b), std::tuple(1U, 0x3340U, 0x3f80U));
    EXPECT_EQ(small.lost, 0x1p-26);
    EXPECT_EQ(std::ldexp(static_cast<double>(small.kept.magnitude), small.kept.unit), 0x1p-25);
    const tcgen05_step& second = *explanation->steps[1];
    ASSERT_EQ(second.term_count, 2U);
    EXPECT_EQ(second.terms[0]->source + second.terms[1]->source, TCGEN05_SOURCE_CARRIED);
    EXPECT_EQ(explanation->exact, 0x3p-26);
    EXPECT_EQ(explanation->exact_word, 0x33400000U);
    EXPECT_TRUE(explanation->has_ulps && explanation->ulps == -0x33400000);
    EXPECT_NE(std::strstr(explanation->text, "33400000"), nullptr) << explanation->text;
    tcgen05_free_explanation(explanation);
}

TEST_F(CRequest, EveryRuleGivesTheWord) {
    const tcgen05_rules* rules = nullptr;
    ASSERT_EQ(tcgen05_rules_giving(0, &request, 0, 0, &rules, &error), TCGEN05_OK);
    EXPECT_NE(std::strstr(rules->text, "fraction_bits 1 to 24"), nullptr) << rules->text;
    int tried = 0;
    for (std::size_t i = 0; i < rules->count; ++i) {
        const tcgen05_rule& rule = *rules->rules[i];
        if (rule.target == nullptr && rule.datapath == nullptr) continue;
        request.target = rule.target != nullptr ? *rule.target : tcgen05_target{};
        request.datapath = rule.datapath;
        EXPECT_EQ(tcgen05_mma(&request, &error), TCGEN05_OK) << error.message;
        EXPECT_EQ(std::exchange(d[0], 7), 0U) << rule.description;
        ++tried;
    }
    EXPECT_GE(tried, 2);
    tcgen05_free_rules(rules);
}

TEST_F(CRequest, RefusesABadFieldAndLeavesDAlone) {
    const tcgen05_request good = request;
    const auto refused = [&](tcgen05_status wanted, const char* text) {
        expect_refusal(tcgen05_check(&request, &error), wanted, text);
        expect_refusal(tcgen05_mma(&request, &error), wanted, text);
        EXPECT_EQ(tcgen05_mma(&request, nullptr), wanted);
        request = good;
    };
    request.size = 0;
    refused(TCGEN05_ERROR_VALUE, "request->size is 0");
    request.operation.kind = -1;
    refused(TCGEN05_ERROR_OPERATION, "-1");
    request.target.arch = 91;
    refused(TCGEN05_ERROR_TARGET, "91");
    request.a.size_bytes = 5;
    refused(TCGEN05_ERROR_BUFFER, "5");
    request.b.data = nullptr;
    refused(TCGEN05_ERROR_BUFFER, "b");
    request.a.container_bits = 0;
    refused(TCGEN05_ERROR_BUFFER, "0");
    request.b.rows = 2;
    refused(TCGEN05_ERROR_SHAPE, "2");
    request.d.data = a.data();
    refused(TCGEN05_ERROR_OVERLAP, "overlap");
    request.datapath = &path;
    path.rounding = 6;
    refused(TCGEN05_ERROR_DATAPATH, "rounding is 6");
    request.datapath = &path;
    path.size = 8;
    refused(TCGEN05_ERROR_VALUE, "datapath->size is 8");
}

TEST_F(CRequest, EveryCallRefusesNumbersOutsideTheEnums) {
    tcgen05_operation& operation = request.operation;
    for (std::int32_t* field : {&operation.kind, &operation.a_type, &operation.b_type,
                                &operation.d_type, &operation.scale_type, &operation.scale_vec,
                                &request.target.arch, &request.target.instruction}) {
        for (const std::int32_t number : {INT32_MIN, -1, 33, INT32_MAX}) {
            const std::int32_t good = std::exchange(*field, number);
            const tcgen05_generator_config generator{
                sizeof generator, operation, request.target, nullptr, 1, 0, 0, 0, 0, 0};
            const tcgen05_explanation* explanation = nullptr;
            const tcgen05_rules* rules = nullptr;
            const tcgen05_vector* vector = nullptr;
            for (const tcgen05_status status :
                 {tcgen05_mma(&request, &error), tcgen05_dot(&request, 0, 0, d.data(), &error),
                  tcgen05_explain(&request, 0, 0, &explanation, &error),
                  tcgen05_rules_giving(0, &request, 0, 0, &rules, &error),
                  tcgen05_generate(&generator, 0, &vector, &error),
                  tcgen05_get_datapath(&operation, request.target, &path, &error)}) {
                EXPECT_TRUE(status != TCGEN05_OK && status < TCGEN05_ERROR_MEMORY) << status;
            }
            *field = good;
        }
    }
    std::size_t count = 0;
    EXPECT_EQ(tcgen05_operations({91, 0}, nullptr, 0, &count, &error), TCGEN05_ERROR_TARGET);
}

TEST_F(CRequest, PassesOnWarningsAndConvertsNumbers) {
    ASSERT_EQ(tcgen05_check(&request, &error), TCGEN05_OK);
    EXPECT_STREQ(error.message, "");
    request.c_shift = 1;
    ASSERT_EQ(tcgen05_check(&request, &error), TCGEN05_OK);
    EXPECT_STRNE(error.message, "");

    double value = 0;
    ASSERT_EQ(tcgen05_encode(TCGEN05_F16, -1.5, d.data(), &error), TCGEN05_OK);
    EXPECT_EQ(d[0], 0xbe00U);
    ASSERT_EQ(tcgen05_decode(TCGEN05_E4M3, 0x7e, &value, &error), TCGEN05_OK);
    EXPECT_EQ(value, 448);
    EXPECT_NE(tcgen05_decode(16, 0, &value, &error), TCGEN05_OK);
}

TEST_F(CRequest, RefusesNullPointersAndShortBuffers) {
    const auto null = [&](tcgen05_status status) {
        expect_refusal(status, TCGEN05_ERROR_BUFFER, " is null");
    };
    tcgen05_operation* operation = &request.operation;
    const tcgen05_vector* vector = nullptr;
    std::size_t count = 0;
    null(tcgen05_parse_operation(nullptr, operation, &error));
    null(tcgen05_parse_operation("f16", nullptr, &error));
    null(tcgen05_operation_name(operation, nullptr, 64, &error));
    null(tcgen05_parse_target(nullptr, nullptr, nullptr, &error));
    null(tcgen05_operations({}, nullptr, 200, &count, &error));
    null(tcgen05_operations({}, nullptr, 0, nullptr, &error));
    null(tcgen05_get_sizes(operation, 0, nullptr, &error));
    null(tcgen05_get_datapath(nullptr, {}, &path, &error));
    null(tcgen05_encode(TCGEN05_F16, 1, nullptr, &error));
    null(tcgen05_decode(TCGEN05_F16, 1, nullptr, &error));
    null(tcgen05_check(nullptr, &error));
    null(tcgen05_mma(nullptr, &error));
    null(tcgen05_dot(&request, 0, 0, nullptr, &error));
    null(tcgen05_explain(&request, 0, 0, nullptr, &error));
    null(tcgen05_rules_giving(0, &request, 0, 0, nullptr, &error));
    null(tcgen05_generate(nullptr, 0, &vector, &error));
    tcgen05_free_explanation(nullptr);
    tcgen05_free_rules(nullptr);
    tcgen05_free_vector(nullptr);

    std::string text = "f16.bf16.bf16.f32";
    expect_refusal(tcgen05_operation_name(operation, text.data(), text.size(), &error),
                   TCGEN05_ERROR_BUFFER, "at least 18");
    expect_refusal(tcgen05_dot(&request, 1, 0, d.data(), &error), TCGEN05_ERROR_SHAPE, "row");
}

TEST_F(CRequest, EachThreadGetsItsOwnMessage) {
    const auto work = [this](int bits) {
        tcgen05_datapath own_path = path;
        own_path.fraction_bits = bits;
        tcgen05_request own = request;
        own.datapath = &own_path;
        tcgen05_error own_error;
        for (int call = 0; call < 500; ++call) {
            ASSERT_EQ(tcgen05_check(&own, &own_error), TCGEN05_ERROR_DATAPATH);
            ASSERT_NE(std::strstr(own_error.message, std::to_string(bits).c_str()), nullptr);
        }
    };
    std::thread other(work, 111);
    work(222);
    other.join();
}

TEST(CPolicy, AddsWhatItFindsToTheCounts) {
    // 1 x B + C is NaN, 0, 1 and the smallest subnormal.
    const std::array<std::uint16_t, 1> a{0x3f80};
    const std::array<std::uint16_t, 4> b{0x7fc0, 0x3f80, 0x3f80, 0};
    const std::array<std::uint32_t, 4> c{0, 0xbf800000, 0, 1};
    const std::array<std::uint32_t, 4> design{0x7fc00000, 0x80000000, 0x3f800001, 0x00800000};
    const tcgen05_request request =
        c_request({parse_operation("bf16"), view(a, 1, 1), view(b, 1, 4), view(c, 1, 4), {}});
    auto actual = view_as<tcgen05_view>(view(design, 1, 4));
    tcgen05_counts counts{};
    counts.size = sizeof counts;
    tcgen05_policy policy{sizeof policy, "subnormal_c", 1, 1, 1, 0};
    EXPECT_EQ(tcgen05_compare(&request, &actual, nullptr, &counts, nullptr), TCGEN05_OK);
    EXPECT_EQ(tcgen05_compare(&request, &actual, &policy, &counts, nullptr), TCGEN05_OK);
    policy.waive = "tiny";
    EXPECT_EQ(tcgen05_compare(&request, &actual, &policy, &counts, nullptr), TCGEN05_ERROR_VALUE);
    actual.columns = 3;
    EXPECT_EQ(tcgen05_compare(&request, &actual, nullptr, &counts, nullptr), TCGEN05_ERROR_SHAPE);
    EXPECT_EQ((std::vector{counts.words, counts.mismatches, counts.any_nan, counts.either_zero,
                           counts.ulps, counts.waived}),
              (std::vector<std::uint64_t>{8, 4, 1, 1, 1, 1}));
}

}  // namespace
}  // namespace tcgen05
