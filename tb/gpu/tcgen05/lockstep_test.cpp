// Expected cells follow the tables of docs/instructions.md, and cycles the formula of
// docs/timing.md.
#include <tcgen05/isa/lockstep.h>

#include <gmock/gmock.h>

#include "gpu/tcgen05/by_hand.h"

namespace tcgen05::isa {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using Written = std::vector<TmemCell>;

Lockstep loaded_with(ByHand& by_hand, unsigned sms = 1) {
    by_hand.mma.idesc = encode(by_hand.idesc);
    Lockstep model({}, sms);
    for (unsigned sm = 0; sm < sms; ++sm) model.memories(sm) = by_hand.sms.at(sm);
    return model;
}

/// Zeros in these columns of the lanes that `is_written(sm, lane)` picks, but for `others`.
template <typename IsWritten>
Written zeros_in(unsigned first, unsigned columns, IsWritten is_written,
                 const Written& others = {}) {
    Written all;
    for (unsigned row = 0; row < 256; ++row) {
        if (!is_written(row / 128, row % 128)) continue;
        for (unsigned column = first; column < first + columns; ++column) {
            all.push_back({row / 128, row % 128, column, 0});
        }
    }
    for (const TmemCell& other : others) {
        *std::find(all.begin(), all.end(), TmemCell{other.sm, other.lane, other.column, 0}) = other;
    }
    return all;
}

TEST(Lockstep, AnMmaReportsUnchangedCellsButNotDisabledLanes) {
    ByHand by_hand("f16", 64, 8);
    by_hand.put(ByHand::a_start, 37, 10, 0x4000);  // A(37, 5) = 2
    by_hand.put(ByHand::b_start, 3, 10, 0x4200);   // B(5, 3) = 3
    by_hand.mma.d = 32;
    by_hand.mma.disable_output_lane[1] = 1U << 2;
    Lockstep model = loaded_with(by_hand);
    const auto lanes = [](unsigned sm, unsigned lane) {
        return sm == 0 && lane % 32 < 16 && lane != 34;
    };
    const Outcome outcome = model.step(by_hand.mma);
    EXPECT_EQ(outcome.writes, zeros_in(32, 8, lanes, {{0, 69, 35, 0x40c00000}}));
    EXPECT_EQ(outcome.d_type, Format::f32);
    EXPECT_EQ(model.step(by_hand.mma).writes, zeros_in(32, 8, lanes, {{0, 69, 35, 0x41400000}}));
}

TEST(Lockstep, EitherSmOfAPairIssuesTheSameMma) {
    for (const unsigned issuer : {0U, 1U}) {
        ByHand by_hand("f16", 256, 16, 2);
        by_hand.put(ByHand::a_start, 9, 0, 0x4000, 1);  // A(137, 0) = 2
        by_hand.put(ByHand::b_start, 1, 0, 0x4200, 0);  // B(0, 1) = 3
        by_hand.mma.disable_output_lane[4] = 1;         // The odd SM's lane 0.
        const Outcome outcome = loaded_with(by_hand, 2).step(by_hand.mma, issuer);
        const auto lanes = [](unsigned sm, unsigned lane) { return sm == 0 || lane != 0; };
        EXPECT_EQ(outcome.writes, zeros_in(0, 16, lanes, {{1, 9, 1, 0x40c00000}}));
        EXPECT_THAT(outcome.verdict.warnings, ElementsAre(HasSubstr("disable_output_lane")));
    }
}

TEST(Lockstep, AWeightStationaryMmaSpreadsItsColumnsOverTheQuarters) {
    ByHand by_hand("f16", 32, 64);
    by_hand.mma.ws = true;
    by_hand.put(ByHand::a_start, 7, 0, 0x4000);
    by_hand.put(ByHand::b_start, 50, 0, 0x4200);
    const auto lanes = [](unsigned sm, unsigned) { return sm == 0; };
    EXPECT_EQ(loaded_with(by_hand).step(by_hand.mma).writes,
              zeros_in(0, 16, lanes, {{0, 7 + 32 * 3, 2, 0x40c00000}}));
}

TEST(Lockstep, CopiesShiftsStoresLoadsAndCommits) {
    Lockstep model({}, 2);
    const std::array<std::uint8_t, 4> bytes{1, 2, 3, 4};
    model.load_smem(20, bytes.data(), bytes.size(), 1);  // Word 1 of row 1.
    const CopyInstruction copy{CopyShape::s64x128b_warpx2_02_13, 8,
                               encode(SmemDescriptor{0, 128, 128})};
    EXPECT_EQ(model.step(copy, 1).writes,
              zeros_in(8, 4, [](unsigned sm, unsigned) { return sm == 1; },
                       {{1, 1, 9, 0x04030201}, {1, 65, 9, 0x04030201}}));
    EXPECT_EQ(model.step(ShiftInstruction{8, 2}).writes,
              zeros_in(8, 8, [](unsigned, unsigned lane) { return lane % 32 != 31; },
                       {{1, 0, 9, 0x04030201}, {1, 64, 9, 0x04030201}}));

    const TmemAccess access{AccessShape::s32x32b, 1, 2, tmem_address(64, 100), true};
    Registers registers(32);
    registers[5] = 0xaaaabbbb;
    EXPECT_EQ(model.step(Store{access, registers}).writes,
              zeros_in(100, 2, [](unsigned sm, unsigned lane) { return sm == 0 && lane / 32 == 2; },
                       {{0, 69, 100, 0xbbbb}, {0, 69, 101, 0xaaaa}}));
    const Outcome load = model.step(access);
    EXPECT_EQ(load.registers, registers);
    EXPECT_THAT(load.writes, IsEmpty());

    EXPECT_THAT(model.step(CommitInstruction{64, true}).writes, IsEmpty());
    model.step(CommitInstruction{64}, 1);
    EXPECT_EQ(model.arrivals(64, 0), 1);
    EXPECT_EQ(model.arrivals(64, 1), 2);
}

TEST(Lockstep, CyclesDoNotDependOnEarlierInstructions) {
    ByHand by_hand("bf16", 128, 256);
    Lockstep model = loaded_with(by_hand);
    for (int round = 0; round < 2; ++round) {
        const Outcome mma = model.step(by_hand.mma);
        EXPECT_EQ(std::pair(mma.interval, mma.latency), (std::pair<Cycles, Cycles>(128, 264)));
        EXPECT_TRUE(mma.timing_measured);
        // 4,096 bytes at 128 a cycle, and 32 cycles more.
        const Outcome copy = model.step(CopyInstruction{{}, 400, by_hand.mma.a_desc});
        EXPECT_EQ(std::pair(copy.interval, copy.latency), (std::pair<Cycles, Cycles>(32, 64)));
        EXPECT_FALSE(copy.timing_measured);
        EXPECT_EQ(model.step(CommitInstruction{}).latency, 0);
    }
}

TEST(Lockstep, ARefusalChangesNothingAndPoisonsNothing) {
    ByHand by_hand("f16.sp", 256, 16, 2);
    by_hand.put(ByHand::a_start, 0, 0, 0x4000);
    by_hand.put(ByHand::b_start, 0, 0, 0x4200);
    by_hand.sms[1].tmem.at(3, 320) = 0x4444444f;
    Lockstep model = loaded_with(by_hand, 2);
    MmaInstruction at_issue = by_hand.mma;
    at_issue.ashift = true;
    for (const auto& [mma, reason] :
         {std::pair(at_issue, ".ashift"), std::pair(by_hand.mma, "nibble")}) {
        const Outcome outcome = model.step(mma);
        EXPECT_THAT(outcome.verdict.reason, HasSubstr(reason));
        EXPECT_THAT(outcome.writes, IsEmpty());
        EXPECT_EQ(outcome.interval + outcome.latency, 0);
        for (const unsigned sm : {0U, 1U}) {
            EXPECT_TRUE(model.memories(sm).tmem == by_hand.sms[sm].tmem);
            EXPECT_EQ(model.step(TmemAccess{}, sm).registers, Registers(32));
            EXPECT_TRUE(model.step(CommitInstruction{}, sm).verdict.legal());
        }
    }
    model.load_tmem({{1, 3, 320, 0x44444444}});
    EXPECT_EQ(model.step(by_hand.mma).writes.at(0).word, 0x40c00000);
    EXPECT_THAT(Lockstep().step(by_hand.mma).verdict.reason, HasSubstr("need a pair"));
}

TEST(Lockstep, MisuseThrowsAndLoadsNothing) {
    ModelConfig only_times;
    only_times.timing_only = true;
    EXPECT_THAT([&] { Lockstep{only_times}; }, ThrowsMessage<Error>(HasSubstr("timing_only")));
    EXPECT_THROW(Lockstep({}, 3), Error);
    Lockstep model;
    EXPECT_THROW(model.step(TmemAccess{}, 1), Error);
    EXPECT_THROW(model.load_tmem({{0, 0, 0, 7}, {0, 0, 512, 7}}), Error);
    const std::array<std::uint8_t, 2> bytes{1, 1};
    EXPECT_THROW(model.load_smem(SharedMemory::b200_bytes - 1, bytes.data(), 2), Error);
    EXPECT_TRUE(model.memories().tmem == TensorMemory());
    EXPECT_TRUE(model.memories().smem == SharedMemory());
}

Outcome three_writes() {
    Outcome outcome;
    outcome.writes = {{0, 0, 0, 0x3f800000}, {0, 0, 1, 0}, {1, 2, 3, 0x40000000}};
    outcome.d_type = Format::f32;
    outcome.interval = 8;
    outcome.latency = 20;
    return outcome;
}

TEST(Outcomes, WritesComeInAnyOrderAndTheLastToACellCounts) {
    const Outcome expected = three_writes();
    const Written& all = expected.writes;
    EXPECT_FALSE(compare_writes(expected, {all[2], {0, 0, 0, 9}, all[1], all[0]}).any());
    EXPECT_EQ(compare_writes(expected, {all[2], all[0], all[1], {0, 0, 0, 9}}).wrong.size(), 1);

    const OutcomeDifferences found =
        compare_writes(expected, {{1, 2, 3, 0x40400000}, {0, 2, 3, 0}, all[0], {1, 9, 600, 0}});
    EXPECT_THAT(found.missing, ElementsAre(all[1]));
    EXPECT_THAT(found.extra, ElementsAre(TmemCell{0, 2, 3, 0}, TmemCell{1, 9, 600, 0}));
    EXPECT_EQ(found.message,
              "1 of 3 cells wrong: SM 1, lane 2, column 3 is 0x40400000 (3), not 0x40000000 (2)\n"
              "1 of 3 writes missing: lane 0, column 1\n"
              "2 extra writes: lane 2, column 3; SM 1, lane 9, column 600");
}

TEST(Outcomes, TheCrcIsZlibs) {
    // zlib.crc32(struct.pack("<BBHIBBHI", 0, 5, 32, 0x3f800000, 1, 127, 511, 0xdeadbeef))
    EXPECT_EQ(crc_of({{1, 127, 511, 0xdeadbeef}, {0, 5, 32, 0x3f800000}}), 0x31e51627);
    EXPECT_EQ(crc_of({}), 0);
}

TEST(Outcomes, OnlyWhatIsStatedIsCompared) {
    const Outcome expected = three_writes();
    EXPECT_THROW(compare(expected, {}), Error);
    StatedOutcome only_verdict;
    only_verdict.legal = true;
    EXPECT_FALSE(compare(expected, only_verdict).any());
    only_verdict.legal = false;
    EXPECT_TRUE(compare(expected, only_verdict).verdict);

    StatedOutcome design = stated(expected, 2);
    EXPECT_FALSE(design.writes);
    EXPECT_FALSE(compare(expected, design).any());
    design.writes_crc = crc_of({expected.writes[0]});
    design.latency = 21;
    design.registers = {1};
    const OutcomeDifferences found = compare(expected, design);
    EXPECT_TRUE(found.crc && found.cycles && found.registers.size() == 1);
    EXPECT_THAT(found.message, HasSubstr("the latency is 21 cycles, not 20"));
}

TEST(Outcomes, ResultsOfAnIllegalInstructionAreAMismatch) {
    const Outcome refused = Lockstep().step(ShiftInstruction{tmem_address(1, 0)});
    StatedOutcome design;
    design.latency = 3;
    EXPECT_THAT(compare(refused, design).message, HasSubstr("accepted, but is illegal"));
    design.legal = false;  // How long a refusal takes is the design's business.
    EXPECT_FALSE(compare(refused, design).any());
    design.writes = Written(1);
    EXPECT_EQ(compare(refused, design).extra.size(), 1);
    EXPECT_THAT(compare_writes(refused, Written(1)).message, HasSubstr("needs lane 0"));
}

/// Gives the fields the numbers 1, 2, 3 and so on, as far as they hold them.
template <typename Instruction>
Instruction numbered(Opcode opcode) {
    AnyInstruction instruction = make_instruction(opcode);
    std::uint64_t number = 0;
    for (const InstructionField& field : fields_of(opcode)) {
        const std::uint64_t value = std::min(++number, field.largest);
        set_field(instruction, field.name, value);
        AnyInstruction parsed = make_instruction(opcode);
        parse_field(parsed, field.name, field_text(instruction, field.name));
        EXPECT_EQ(get_field(parsed, field.name), value) << field.name;
    }
    return std::get<Instruction>(instruction);
}

TEST(InstructionFields, ReachEveryMember) {
    // These bindings stop compiling when a struct gets a member that the table may lack.
    const auto [kind, cta_group, sparse, ws, scale_vec, ashift, d, a_from, a_desc, a_tmem, b_desc,
                idesc, metadata, scale_a, scale_b, enable_input_d, scale_input_d, lanes,
                zero_column_desc] = numbered<MmaInstruction>(Opcode::mma);
    EXPECT_TRUE(kind == Kind::f16 && sparse && ws && ashift && a_from == ASource::tmem &&
                enable_input_d);
    EXPECT_EQ(std::tuple(cta_group, scale_vec, scale_input_d), std::tuple(2, 5, 17));
    EXPECT_THAT((std::vector<std::uint64_t>{d, a_desc, a_tmem, b_desc, idesc, metadata, scale_a,
                                            scale_b, zero_column_desc}),
                ElementsAre(7, 9, 10, 11, 12, 13, 14, 15, 26));
    EXPECT_THAT(lanes, ElementsAre(18, 19, 20, 21, 22, 23, 24, 25));

    const auto [rows, to, smem_desc, decompress, ctas] = numbered<CopyInstruction>(Opcode::cp);
    EXPECT_TRUE(rows == CopyShape::s128x128b && to == 2 && smem_desc == 3 &&
                decompress == Decompress::b4x16_p64 && ctas == 5);
    const auto [shape, repeat, warp, address, packed, offset] = numbered<Store>(Opcode::st).access;
    EXPECT_TRUE(shape == AccessShape::s16x64b && repeat == 2 && warp == 3 && address == 4 &&
                packed && offset == 6);
    EXPECT_EQ(describe(numbered<ShiftInstruction>(Opcode::shift)),
              "shift address=0x00000001 cta_group=2");
    EXPECT_EQ(describe(numbered<CommitInstruction>(Opcode::commit)),
              "commit barrier=0x00000001 multicast=true");
}

TEST(InstructionFields, RefuseWhatTheyCannotHold) {
    AnyInstruction mma = make_instruction(Opcode::mma);
    for (const auto& [field, text] : {std::pair("idesc", "0x100000000"),
                                      {"a_desc", "0x10000000000000000"},
                                      {"ws", "2"},
                                      {"ws", "yes"},
                                      {"kind", "8"},
                                      {"kind", "fp8"},
                                      {"d", "-1"},
                                      {"d", ""},
                                      {"repeat", "1"}}) {
        EXPECT_THROW(parse_field(mma, field, text), Error) << field << ' ' << text;
    }
    EXPECT_EQ(describe(mma), "mma");
}

}  // namespace
}  // namespace tcgen05::isa
