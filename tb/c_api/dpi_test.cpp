// Verilator has no X or Z, so this file plays a four-state simulator with the svdpi of IEEE 1800.
#include "c_api/dpi.h"

#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <tcgen05/c.h>

namespace tcgen05::c_api {
namespace {

using LogicArray = std::vector<LogicWord>;
constexpr int lowest_index = 4;
LogicArray& logic_array(OpenArray array) { return *static_cast<LogicArray*>(array); }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int svLow(OpenArray /*array*/, int /*dimension*/) { return lowest_index; }
int svSize(OpenArray array, int /*dimension*/) {
    return static_cast<int>(logic_array(array).size());
}
/// The standard allows this for a simulator that does not store arrays as C does.
void* svGetArrElemPtr1(OpenArray /*array*/, int /*index*/) { return nullptr; }
void svGetLogicArrElem1VecVal(LogicWord* word, OpenArray array, int index) {
    *word = logic_array(array).at(static_cast<std::size_t>(index - lowest_index));
}
}
// NOLINTEND(readability-identifier-naming)

namespace {

class Dpi : public testing::Test {
public:
    void SetUp() override { ASSERT_EQ(tcgen05_dpi_configure(model, "bf16", "", ""), TCGEN05_OK); }
    void TearDown() override { tcgen05_dpi_delete(model); }

    int dot() { return tcgen05_dpi_dot_4state(model, &a, &b, &c, &d); }
    std::string message() const { return tcgen05_dpi_message(model); }

    DpiModel* model = tcgen05_dpi_new();
    LogicArray a{{0x3f80, 0}, {0x4000, 0}};  // 1, 2
    LogicArray b{{0x4040, 0}, {0x4080, 0}};  // 3, 4
    LogicWord c{0x3f800000, 0};
    LogicWord d{};
};

TEST_F(Dpi, RefusesXAndZInEveryBitOfEveryOperandAndGivesX) {
    for (const auto& [word, name] : {std::pair(&a[1], "a[5]"), {b.data(), "b[4]"}, {&c, "c[0]"}}) {
        const LogicWord original = *word;
        for (std::uint32_t bit = 1; bit != 0; bit <<= 1) {
            for (const std::uint32_t value : {original.value | bit, original.value & ~bit}) {
                *word = {value, bit};  // X, and then Z.
                ASSERT_EQ(dot(), TCGEN05_ERROR_X_OR_Z);
                ASSERT_EQ(d.value & d.unknown, ~0U);
            }
        }
        EXPECT_EQ(message(), std::string(name) + " has X or Z in the bits 0x80000000");
        *word = original;
        ASSERT_EQ(dot(), TCGEN05_OK);
        EXPECT_EQ(d.value, 0x41400000U);  // 3 + 8 + 1
        EXPECT_EQ(d.unknown, 0U);
    }
}

TEST_F(Dpi, LetsNoXThroughAndCountsTheRest) {
    ASSERT_EQ(dot(), TCGEN05_OK);
    ASSERT_EQ(tcgen05_dpi_set_policy(model, 1, 1, 1, ""), TCGEN05_OK);
    const char* report = nullptr;
    const auto check = [&](LogicWord word) {
        tcgen05_dpi_observe(model, &word);
        EXPECT_EQ(tcgen05_dpi_check(model, &report), TCGEN05_OK);
        return std::string(report);
    };
    EXPECT_EQ(check({0x41400001, 0}), "");
    EXPECT_EQ(check({0x41400000, 1}),
              "D[0][0] is 4140000x, but expected 41400000\nIt has X or Z bits.\n");
    EXPECT_EQ(tcgen05_dpi_check(model, &report), TCGEN05_ERROR_SHAPE) << "nothing was observed";
    const std::string summary = tcgen05_dpi_summary(model);
    EXPECT_EQ(summary.find("2 words checked, 1 mismatches, 1 let through"), 0U) << summary;
}

TEST_F(Dpi, RefusesXInLoadsAppendsAndResults) {
    ASSERT_EQ(dot(), TCGEN05_OK);
    const LogicWord x{1, 1};
    const char* text = nullptr;
    EXPECT_EQ(tcgen05_dpi_rules_giving(model, &x, 0, 0, &text), TCGEN05_ERROR_X_OR_Z);
    EXPECT_STREQ(text, "");
    EXPECT_EQ(tcgen05_dpi_append(model, dpi_scale_b, &x), TCGEN05_ERROR_X_OR_Z);

    a[1] = x;
    EXPECT_EQ(tcgen05_dpi_load_4state(model, dpi_a, &a), TCGEN05_ERROR_X_OR_Z);
    EXPECT_EQ(tcgen05_dpi_mma(model, 1, 1), TCGEN05_ERROR_SHAPE) << "the old A must be gone";
    c = x;
    a = b;
    EXPECT_EQ(dot(), TCGEN05_ERROR_X_OR_Z);
    EXPECT_EQ(tcgen05_dpi_count(model, dpi_d), 0U) << "the old D must be gone";
}

TEST_F(Dpi, RefusesWhatItCannotUse) {
    unsigned word = 0;
    EXPECT_EQ(tcgen05_dpi_mma(nullptr, 1, 1), TCGEN05_ERROR_BUFFER);
    EXPECT_EQ(tcgen05_dpi_load(model, dpi_a, &a), TCGEN05_ERROR_BUFFER);
    EXPECT_EQ(tcgen05_dpi_load_4state(model, dpi_a, nullptr), TCGEN05_ERROR_BUFFER);
    EXPECT_EQ(tcgen05_dpi_clear(model, -1), TCGEN05_ERROR_VALUE);
    EXPECT_EQ(tcgen05_dpi_clear(model, dpi_operands), TCGEN05_ERROR_VALUE);
    EXPECT_EQ(tcgen05_dpi_word(model, dpi_d, 0, &word), TCGEN05_ERROR_SHAPE);
    EXPECT_EQ(tcgen05_dpi_mma(model, 1, 0), TCGEN05_ERROR_SHAPE);
    EXPECT_EQ(tcgen05_dpi_mma(model, 1, 1), TCGEN05_ERROR_SHAPE);

    EXPECT_EQ(tcgen05_dpi_configure(model, "bf16", "sm_3", ""), TCGEN05_ERROR_TARGET);
    EXPECT_NE(dot(), TCGEN05_OK);
    EXPECT_NE(message().find("sm_3"), std::string::npos) << message();
}

TEST_F(Dpi, OptionsReachDotsAndGeneratedVectors) {
    ASSERT_EQ(tcgen05_dpi_set_c_shift(model, 1), TCGEN05_OK);
    ASSERT_EQ(dot(), TCGEN05_OK);
    EXPECT_EQ(d.value, 0x41380000U);  // 3 + 8 + 1/2
    for (int vector = 0; vector < 50; ++vector) {
        unsigned m = 0;
        unsigned n = 0;
        unsigned generated = 0;
        unsigned computed = 0;
        ASSERT_EQ(tcgen05_dpi_next_vector(model, &m, &n), TCGEN05_OK);
        ASSERT_EQ(tcgen05_dpi_word(model, dpi_d, 0, &generated), TCGEN05_OK);
        ASSERT_EQ(tcgen05_dpi_mma(model, m, n), TCGEN05_OK);
        ASSERT_EQ(tcgen05_dpi_word(model, dpi_d, 0, &computed), TCGEN05_OK);
        EXPECT_EQ(generated, computed);
    }
}

}  // namespace
}  // namespace tcgen05::c_api
