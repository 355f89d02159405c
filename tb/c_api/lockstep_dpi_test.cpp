// Verilator has no X or Z, so this file makes the calls of a four-state simulator.
#include "c_api/lockstep_dpi.h"

#include <array>
#include <string>

#include <gtest/gtest.h>

#include <tcgen05/c.h>

namespace tcgen05::c_api {
namespace {

class LockstepDpi : public testing::Test {
public:
    void TearDown() override { tcgen05_dpi_sm_delete(model); }

    void append(DpiList list, std::initializer_list<LogicWord> words) const {
        for (const LogicWord& word : words) {
            ASSERT_EQ(tcgen05_dpi_sm_append(model, list, &word), TCGEN05_OK);
        }
    }

    void expect_refusal(int status, const std::string& what, const std::string& bits) const {
        EXPECT_EQ(status, TCGEN05_ERROR_X_OR_Z);
        EXPECT_EQ(tcgen05_dpi_sm_message(model), what + " has X or Z in the bits " + bits);
    }

    /// The report on a design's one write, where the model wrote 1 to the first cell.
    std::string report(LogicWord column, LogicWord word, LogicWord legal, LogicWord latency) const {
        EXPECT_EQ(tcgen05_dpi_sm_clear(model), TCGEN05_OK);
        append(dpi_writes, {zero, zero, zero, one});
        append(dpi_got_writes, {zero, zero, column, word});
        EXPECT_EQ(tcgen05_dpi_sm_expect(model, "st", &one, "", -1, 0, &one, &one), TCGEN05_OK);
        const char* text = nullptr;
        EXPECT_EQ(tcgen05_dpi_sm_check(model, &legal, &zero, &latency, &text), TCGEN05_OK);
        return text;
    }

    static constexpr LogicWord zero{0, 0};
    static constexpr LogicWord one{1, 0};
    // In the lowest bit. Two states would read them as 1 and 0.
    static constexpr LogicWord x{1, 1};
    static constexpr LogicWord z{0, 1};
    DpiLockstep* model = tcgen05_dpi_sm_new(1, "");
};

TEST_F(LockstepDpi, RefusesXAndZInALoadAndLoadsNothing) {
    append(dpi_cells, {zero, zero, zero, one, zero, z, zero, one});
    expect_refusal(tcgen05_dpi_sm_load_tmem(model), "cells[1].lane", "0x1");
    LogicWord word = one;
    ASSERT_EQ(tcgen05_dpi_sm_read_tmem(model, &zero, &zero, &zero, &word), TCGEN05_OK);
    EXPECT_EQ(word.value | word.unknown, 0U);
    expect_refusal(tcgen05_dpi_sm_read_tmem(model, &zero, &zero, &x, &word), "column", "0x1");
    EXPECT_EQ(word.value & word.unknown, ~0U);

    append(dpi_bytes, {one});
    expect_refusal(tcgen05_dpi_sm_load_smem(model, &zero, &z), "address", "0x1");
    append(dpi_bytes, {x});
    expect_refusal(tcgen05_dpi_sm_load_smem(model, &zero, &zero), "bytes[1]", "0x1");
    ASSERT_EQ(tcgen05_dpi_sm_read_smem(model, &zero, &zero, 1), TCGEN05_OK);
    EXPECT_EQ(tcgen05_dpi_sm_word(model, dpi_bytes, 0), 0U);
}

TEST_F(LockstepDpi, RefusesXAndZInAnInstruction) {
    const std::array<LogicWord, 2> descriptor{one, z};
    ASSERT_EQ(tcgen05_dpi_sm_set_op(model, "mma"), TCGEN05_OK);
    expect_refusal(tcgen05_dpi_sm_set_field(model, "a_desc", descriptor.data()), "a_desc",
                   "0x100000000");
    expect_refusal(tcgen05_dpi_sm_step(model, &z), "sm", "0x1");
    ASSERT_EQ(tcgen05_dpi_sm_set_op(model, "st"), TCGEN05_OK);
    append(dpi_registers, {one, one, x});
    expect_refusal(tcgen05_dpi_sm_step(model, &zero), "registers[2]", "0x1");
}

TEST_F(LockstepDpi, CountsXAndZFromADesignAsAMismatch) {
    EXPECT_EQ(report(zero, one, one, one), "");
    EXPECT_EQ(report(z, one, one, one), "got.writes[0].column has X or Z in the bits 0x1");
    EXPECT_EQ(report(zero, x, one, one), "got.writes[0].word has X or Z in the bits 0x1");
    EXPECT_EQ(report(zero, one, x, z),
              "got.legal has X or Z in the bits 0x1\ngot.latency has X or Z in the bits 0x1");
}

}  // namespace
}  // namespace tcgen05::c_api
