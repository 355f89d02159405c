// The C interface, as a user of 0.1.0 calls it.
#include <array>
#include <cstdint>
#include <vector>

#include <gtest/gtest.h>
#include <tcgen05/c.h>

// NOLINTBEGIN(modernize-avoid-c-arrays): TCGEN05_VIEW takes C's arrays.
namespace c_calls {

/// The `size` that a 64-bit binary of 0.1.0 passes, however the struct has grown since.
template <typename Struct>
constexpr size_t size_as_built(size_t bytes) {
    return sizeof(void*) == 8 ? bytes : sizeof(Struct);
}

tcgen05_request request_for(const char* operation) {
    tcgen05_request request{};
    request.size = size_as_built<tcgen05_request>(520);
    EXPECT_EQ(tcgen05_parse_operation(operation, &request.operation, nullptr), TCGEN05_OK);
    return request;
}

TEST(PromisedC, NamesAndSizes) {
    EXPECT_STREQ(tcgen05_version(), TCGEN05_VERSION);
    const tcgen05_operation operation = request_for("nvfp4.sp").operation;
    char name[64] = "";
    tcgen05_operation_name(&operation, name, sizeof name, nullptr);
    EXPECT_STREQ(name, "mxf4nvf4.e2m1.e2m1.f32.ue4m3.4x.sp");

    tcgen05_sizes sizes{};
    sizes.size = size_as_built<tcgen05_sizes>(40);
    tcgen05_get_sizes(&operation, 256, &sizes, nullptr);
    EXPECT_EQ((std::array{sizes.k, sizes.stored_k, sizes.scale_blocks, sizes.metadata_words}),
              (std::array<size_t, 4>{256, 128, 8, 4}));

    tcgen05_target hopper{};
    tcgen05_parse_target("sm_90", "wgmma", &hopper, nullptr);
    EXPECT_TRUE(hopper.arch == 90 && hopper.instruction == TCGEN05_INSTRUCTION_WGMMA);
    size_t count = 0;
    tcgen05_operations(hopper, nullptr, 0, &count, nullptr);
    std::vector<tcgen05_operation> operations(count);
    ASSERT_EQ(tcgen05_operations(hopper, operations.data(), count, &count, nullptr), TCGEN05_OK);
    EXPECT_EQ(operations.at(0).sparse, 0);

    uint32_t word = 0;
    double value = 0;
    tcgen05_encode(TCGEN05_E4M3, 3.1, &word, nullptr);
    tcgen05_decode(TCGEN05_E4M3, word, &value, nullptr);
    EXPECT_TRUE(word == 0x44 && value == 3);
}

TEST(PromisedC, MultipliesOrSaysWhyNot) {
    const uint8_t a[] = {1, 2, 3, 4};
    const uint32_t c[] = {100, 200, 300, 400};
    uint32_t d[4] = {};
    tcgen05_request request = request_for("s8");
    request.a = request.b = TCGEN05_VIEW(a, 2, 2);
    request.c = TCGEN05_VIEW(c, 2, 2);
    request.d = TCGEN05_VIEW(d, 2, 2);
    tcgen05_error error{};
    EXPECT_EQ(tcgen05_check(&request, &error), TCGEN05_OK);
    EXPECT_EQ(tcgen05_mma(&request, &error), TCGEN05_OK);
    EXPECT_EQ(std::vector(d, d + 4), (std::vector<uint32_t>{107, 210, 315, 422}));

    request.b.rows = 1;
    const tcgen05_status status = tcgen05_mma(&request, &error);
    EXPECT_EQ(status, TCGEN05_ERROR_SHAPE);
    EXPECT_STRNE(error.message, "");
}

TEST(PromisedC, ExplainsAWord) {
    const uint32_t a[] = {0x3f800001, 0x30800000};  // 1 and a bit that tf32 drops; 2^-30
    const uint32_t b[] = {0x40000000, 0x3f800000};  // 2, 1
    tcgen05_request request = request_for("tf32");
    request.a = TCGEN05_VIEW(a, 1, 2);
    request.b = TCGEN05_VIEW(b, 2, 1);
    const tcgen05_explanation* how = nullptr;
    ASSERT_EQ(tcgen05_explain(&request, 0, 0, &how, nullptr), TCGEN05_OK);
    ASSERT_TRUE(how->dropped_count == 1 && how->step_count == 1);
    EXPECT_EQ(how->word, 0x40000000U);
    EXPECT_EQ(how->dropped[0]->used, 0x3f800000U);

    const tcgen05_step* step = how->steps[0];
    ASSERT_TRUE(step->role == TCGEN05_ROLE_FUSED && step->term_count == 2);
    const tcgen05_term* small = step->terms[1];
    const tcgen05_exact_value kept = small->kept;
    EXPECT_TRUE(small->k == 1 && small->lost == 0x1p-30 && kept.magnitude == 0);
    tcgen05_free_explanation(how);
}

TEST(PromisedC, FindsTheDatapathOfAWrongWord) {
    // 1 - 1 + 2^-25: a B200 keeps the last product, and a narrower adder does not.
    const uint16_t a[] = {0x3f80, 0xbf80, 0x3300};
    const uint16_t b[] = {0x3f80, 0x3f80, 0x3f80};
    tcgen05_request request = request_for("bf16");
    request.a = TCGEN05_VIEW(a, 1, 3);
    request.b = TCGEN05_VIEW(b, 3, 1);
    const auto word_of = [](const tcgen05_request& each) {
        uint32_t word = 1;
        tcgen05_dot(&each, 0, 0, &word, nullptr);
        return word;
    };
    EXPECT_EQ(word_of(request), 0x33000000U);

    const tcgen05_rules* found = nullptr;
    ASSERT_EQ(tcgen05_rules_giving(0, &request, 0, 0, &found, nullptr), TCGEN05_OK);
    ASSERT_NE(found->count, 0U);
    const tcgen05_rule* rule = found->rules[0];
    tcgen05_request nearby = request;
    if (rule->target != nullptr) nearby.target = *rule->target;
    nearby.datapath = rule->datapath;
    EXPECT_EQ(word_of(nearby), 0U);
    size_t largest_size = 0;
    for (size_t i = 0; i < found->count; ++i) {
        const tcgen05_datapath* path = found->rules[i]->datapath;
        if (path != nullptr && path->size > largest_size) largest_size = path->size;
    }
    EXPECT_EQ(largest_size, size_as_built<tcgen05_datapath>(48));  // So that a copy is whole.
    tcgen05_free_rules(found);

    tcgen05_datapath own{};
    own.size = size_as_built<tcgen05_datapath>(48);
    tcgen05_get_datapath(&request.operation, request.target, &own, nullptr);
    own.fraction_bits = 24;
    request.datapath = &own;
    EXPECT_EQ(word_of(request), 0U);
}

TEST(PromisedC, GeneratesAVectorWithItsResult) {
    tcgen05_generator_config generator{};
    generator.size = size_as_built<tcgen05_generator_config>(96);
    generator.operation = request_for("mxfp8.sp").operation;
    generator.m = 2;
    generator.n = 3;
    const tcgen05_vector* vector = nullptr;
    ASSERT_EQ(tcgen05_generate(&generator, 5, &vector, nullptr), TCGEN05_OK);
    uint32_t word = 0;
    EXPECT_EQ(tcgen05_dot(vector->request, 1, 2, &word, nullptr), TCGEN05_OK);
    EXPECT_EQ(word, vector->d[5]);
    // A program built with 0.1.0 copies only the bytes that it knows.
    EXPECT_LE(vector->request->size, size_as_built<tcgen05_request>(520));
    tcgen05_free_vector(vector);
}

}  // namespace c_calls
// NOLINTEND(modernize-avoid-c-arrays)
