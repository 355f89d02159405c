// Datapaths in C: fields by name, named ones, and the shorter struct of release 0.1.0.
#include <array>
#include <cstring>
#include <string>

#include <gtest/gtest.h>

#include <tcgen05/c.h>

#include "core/arithmetic/datapath_field.h"

namespace tcgen05 {
namespace {

constexpr std::size_t released_size = sizeof(std::size_t) + 10 * sizeof(std::int32_t);

/// In bf16, 1 + 2^-24 and then 2^-24 at k = 16. Only a step of 32 keeps the two halves of an ULP.
class CDatapath : public testing::Test {
public:
    static constexpr std::uint32_t two_steps = 0x3f800000;
    static constexpr std::uint32_t one_step = 0x3f800001;

    void SetUp() override {
        a[0] = 0x3f80;
        a[1] = a[16] = 0x3380;
        b.fill(0x3f80);
        request.size = sizeof request;
        request.a = {a.data(), sizeof a, 16, 1, 32, 32, 1, 0};
        request.b = {b.data(), sizeof b, 16, 32, 1, 1, 1, 0};
        request.datapath = &path;
        path.size = sizeof path;
        ASSERT_EQ(tcgen05_parse_operation("bf16", &request.operation, nullptr), TCGEN05_OK);
        ASSERT_EQ(tcgen05_get_datapath(&request.operation, {}, &path, nullptr), TCGEN05_OK);
    }

    std::uint32_t word() {
        std::uint32_t result = 0;
        EXPECT_EQ(tcgen05_dot(&request, 0, 0, &result, &error), TCGEN05_OK) << message();
        return result;
    }

    std::string field(const std::string& name) {
        std::array<char, 64> value{};
        EXPECT_EQ(
            tcgen05_get_datapath_field(&path, name.c_str(), value.data(), value.size(), nullptr),
            TCGEN05_OK);
        return value.data();
    }

    tcgen05_status set(const std::string& name, const std::string& value) {
        return tcgen05_set_datapath_field(&path, name.c_str(), value.c_str(), &error);
    }

    std::string message() const { return std::data(error.message); }

    std::array<std::uint16_t, 32> a{};
    std::array<std::uint16_t, 32> b{};
    tcgen05_request request{};
    tcgen05_datapath path{};
    tcgen05_error error{};
};

TEST_F(CDatapath, EachFieldIsSetByNameAndLeavesTheOthersAlone) {
    Datapath expected;
    for (const DatapathField& changed : datapath_fields()) {
        int value = changed.get(expected) == changed.highest ? changed.lowest : changed.highest;
        if (changed.name == "nan_word") value = -1;
        changed.set(expected, value);
        ASSERT_EQ(set(std::string(changed.name), changed.text(value)), TCGEN05_OK) << message();
        for (const DatapathField& each : datapath_fields()) {
            ASSERT_EQ(field(std::string(each.name)), each.text(each.get(expected))) << each.name;
        }
    }
    EXPECT_EQ(path.step_length, 128);
    ASSERT_EQ(set("min_exponent", "null"), TCGEN05_OK);
    EXPECT_EQ(path.has_min_exponent, 0);
}

TEST_F(CDatapath, ARefusedFieldSaysWhatItTakes) {
    EXPECT_EQ(set("summation", "fast"), TCGEN05_ERROR_DATAPATH);
    EXPECT_NE(message().find("window, exact, serial or tree"), std::string::npos) << message();
    EXPECT_EQ(set("nan_word", "7f800000"), TCGEN05_ERROR_DATAPATH);
    EXPECT_EQ(set("stickiness", "true"), TCGEN05_ERROR_DATAPATH);
    EXPECT_EQ(field("nan_word"), "7fffffff");
    std::array<char, 8> small{};
    EXPECT_EQ(tcgen05_get_datapath_field(&path, "nan_word", small.data(), small.size(), nullptr),
              TCGEN05_ERROR_BUFFER);
}

TEST_F(CDatapath, ANamedOneComputes) {
    ASSERT_EQ(tcgen05_get_named_datapath(&request.operation, "x86", &path, &error), TCGEN05_OK);
    a[0] = 0x7f80;
    b[0] = 0;
    EXPECT_EQ(word(), 0xffc00000U);  // Intel's "QNaN indefinite".
    ASSERT_EQ(tcgen05_parse_operation("tf32", &request.operation, nullptr), TCGEN05_OK);
    EXPECT_EQ(tcgen05_get_named_datapath(&request.operation, "x86", &path, &error),
              TCGEN05_ERROR_DATAPATH);
}

TEST_F(CDatapath, AStepOutlastsTheInstructionUnlessTheStructIsFilledInByHand) {
    path.step_length = 32;
    EXPECT_EQ(word(), one_step);
    path = {sizeof path, 32, 25, 1, -133, 1, 0, 0, 23, 0, 0, {}};
    EXPECT_EQ(word(), two_steps);
    ASSERT_EQ(set("within_instruction", "false"), TCGEN05_OK);
    EXPECT_EQ(word(), one_step);
}

TEST_F(CDatapath, NothingPastTheReleasedSizeIsReadOrWritten) {
    std::memset(&path, 0x55, sizeof path);
    path.size = released_size;
    ASSERT_EQ(tcgen05_get_datapath(&request.operation, {}, &path, &error), TCGEN05_OK);
    EXPECT_EQ(path.size, released_size);
    EXPECT_EQ(set("sticky", "true"), TCGEN05_ERROR_VALUE);
    EXPECT_EQ(tcgen05_get_named_datapath(&request.operation, "x86", &path, &error),
              TCGEN05_ERROR_VALUE);
    EXPECT_EQ(path.others[0], 0x55555555);
    path.step_length = 32;
    EXPECT_EQ(word(), two_steps);
}

TEST_F(CDatapath, TheLibrarysOwnFitTheCallersStruct) {
    path.size = released_size;
    const tcgen05_generator_config generator{
        sizeof generator, request.operation, {}, &path, 1, 0, 0, 0, 0, 0};
    const tcgen05_vector* vector = nullptr;
    ASSERT_EQ(tcgen05_generate(&generator, 0, &vector, &error), TCGEN05_OK);
    EXPECT_EQ(vector->request->datapath->size, released_size);
    tcgen05_free_vector(vector);

    request.datapath = nullptr;
    const tcgen05_explanation* explanation = nullptr;
    ASSERT_EQ(tcgen05_explain(&request, 0, 0, &explanation, &error), TCGEN05_OK);
    EXPECT_EQ(explanation->datapath->size, released_size);
    tcgen05_free_explanation(explanation);
}

TEST_F(CDatapath, ARulesDatapathIsLeftOutIfTheShortStructCannotHoldIt) {
    constexpr std::uint32_t rounded_up_twice = 0x3f800002;
    int tried = 0;
    for (const std::uint32_t got : {one_step, rounded_up_twice}) {
        request.datapath = nullptr;
        const tcgen05_rules* rules = nullptr;
        ASSERT_EQ(tcgen05_rules_giving(got, &request, 0, 0, &rules, &error), TCGEN05_OK);
        for (std::size_t i = 0; i < rules->count; ++i) {
            request.datapath = rules->rules[i]->datapath;
            if (request.datapath == nullptr) continue;
            EXPECT_EQ(request.datapath->size, released_size);
            EXPECT_EQ(word(), got) << rules->rules[i]->description;
            ++tried;
        }
        tcgen05_free_rules(rules);
    }
    EXPECT_GT(tried, 0);
}

}  // namespace
}  // namespace tcgen05
