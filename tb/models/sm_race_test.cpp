// Races are faults, and correct programs draw none. `Simulation` fails a test that leaves a report
// untaken. The MMA of `add_sixteen` is done at cycle 264.
#include <functional>
#include <map>

#include "models/sm_platform.h"

namespace tcgen05::models::sm_tests {
namespace {

constexpr std::uint32_t nan_word = 0xffffffff;

isa::TmemAccess column_of(unsigned warp, std::size_t column) {
    return {AccessShape::s32x32b, 1, warp, isa::tmem_address(warp % 4 * 32, column)};
}

isa::CopyInstruction copy_to(std::uint32_t column) {
    return {isa::CopyShape::s128x256b, column, add_sixteen().a_desc};
}

class SmRaces : public SmTest {
public:
    /// Waits for the instruction, which must be the only one refused, and starts afresh.
    void expect_race(const Ticket& ticket, const std::string& part) {
        EXPECT_EQ(sm.issue->wait_for(ticket)->verdict.code, ErrorCode::overlap) << part;
        sc_core::wait(ns(1000));
        expect_report(take_reports(report_instruction_fault), part);
        sm.preload(all_ones());
    }

    Ticket store(const isa::TmemAccess& access, std::uint32_t word = 7) {
        return sm.issue->st(access, isa::Registers(isa::inspect(access).bytes / 4, word));
    }

    static std::uint8_t* dmi_of(Bus& bus) {
        tlm::tlm_dmi dmi;
        EXPECT_TRUE(
            bus.socket->get_direct_mem_ptr(bus.prepare(tlm::TLM_READ_COMMAND, 0, {0}), dmi));
        return dmi.get_dmi_ptr();
    }
};

TEST_F(SmRaces, AnOperandThatChangesByAnyWayRefusesTheMma) {
    simulate([&] {
        const auto write = [&](std::uint8_t byte) -> tlm::tlm_generic_payload& {
            return smem.prepare(tlm::TLM_WRITE_COMMAND, 8191, {byte});  // The last byte of B
        };
        isa::Memories changed = all_ones();
        *changed.smem.at(8191) = 0;
        std::uint8_t* const dmi = dmi_of(smem);
        const std::map<std::string, std::function<void()>> ways{
            {"socket", [&] { smem.socket->b_transport(write(0), smem.delay); }},
            {"debug", [&] { smem.socket->transport_dbg(write(0)); }},
            {"DMI", [&] { dmi[8191] = 0; }},
            {"preload", [&] { sm.preload(changed); }}};
        for (const auto& [way, change] : ways) {
            for (const double when : {0, 263}) {
                SCOPED_TRACE(way);
                const Ticket mma = sm.issue->mma(add_sixteen());
                sc_core::wait(ns(when));
                change();
                if (way != "DMI") dmi[8191] = 0x3f;  // Undoing it does not help.
                sm.issue->wait_for(mma);
                EXPECT_EQ(cell(), 0U);
                expect_race(mma, "shared memory at byte 8191 changed");
            }
        }
        const Ticket copy = sm.issue->cp(copy_to(0));
        dmi[17] = 0;
        expect_race(copy, "cp.128x256b: shared memory at byte 17 changed");
        const Ticket mma = sm.issue->mma(add_sixteen());
        dmi_of(tmem)[std::size_t{4} * (512 * 127 + 255)] = 1;
        expect_race(mma, "tensor memory at lane 127, column 255 changed");
    });
}

TEST_F(SmRaces, AChangeRefusesOnlyTheInstructionsIssuedBeforeIt) {
    simulate([&] {
        const Ticket before = sm.issue->mma(add_sixteen());
        dmi_of(smem)[1] = 0x40;  // A(0, 0) and B(0, 0) become 4.
        const Ticket after = sm.issue->mma(add_sixteen());
        EXPECT_TRUE(sm.issue->wait_for(after)->verdict.legal());
        EXPECT_EQ(cell(), 0x41f80000U);  // 31
        expect_race(before, "#0 mma");
    });
}

TEST_F(SmRaces, ALoadThatDoesNotWaitGetsNans) {
    simulate([&] {
        sm.issue->mma(add_sixteen());
        sc_core::wait(ns(263));
        const Ticket early = sm.issue->ld(column_of(3, 255));  // It even ends after the MMA.
        const Ticket beside = sm.issue->ld(column_of(3, 256));
        sc_time delay = ns(1);
        const Ticket decoupled = sm.issue->ld(column_of(2, 255), delay);
        expect_race(early,
                    "#1 ld.32x32b.x1: it races with #0 mma f16.bf16.bf16.f32 128 x 256 for "
                    "tensor memory at lane 96, column 255: wait for #0");
        EXPECT_EQ(early->registers, isa::Registers(32, nan_word));
        EXPECT_EQ(beside->registers, isa::Registers(32, 0));
        EXPECT_EQ(decoupled->registers, isa::Registers(32, sixteen));

        sm.issue->cp(copy_to(8));
        expect_race(sm.issue->ld(column_of(0, 15)), "races with #4 cp");
        store(column_of(1, 3));
        expect_race(sm.issue->ld(column_of(1, 3)), "races with #6 st");
    });
}

TEST_F(SmRaces, ColumnsAreNotReusedUnderALoadOrAStore) {
    simulate([&] {
        Ticket load = sm.issue->ld(column_of(0, 5));
        sm.issue->mma(add_sixteen());
        expect_race(load, "#0 ld.32x32b.x1: it races with #1 mma");
        load = sm.issue->ld(column_of(0, 5));
        store(column_of(4, 5));
        expect_race(load, "#2 ld.32x32b.x1: it races with #3 st");
        store(column_of(0, 5));
        expect_race(store(column_of(4, 5)), "#5 st.32x32b.x1: it races with #4 st");

        // One warp's store stays behind its own earlier accesses.
        load = sm.issue->ld(column_of(0, 5));
        store(column_of(0, 5), 1);
        sm.issue->wait_for(store(column_of(0, 5), 2));
        EXPECT_EQ(load->registers, isa::Registers(32, 0));
        EXPECT_EQ(cell(0, 5), 2U);
    });
}

TEST_F(SmRaces, AnMmaWaitsForTheStoreOfItsOperandAndTheNextStoreForIt) {
    isa::MmaInstruction from_tmem = add_sixteen();
    from_tmem.a_from = ASource::tmem;
    from_tmem.a_tmem = 256;
    simulate([&] {
        store(column_of(2, 263));
        expect_race(sm.issue->mma(from_tmem), "races with #0 st");
        const Ticket mma = sm.issue->mma(from_tmem);
        store(column_of(2, 263));
        store(column_of(2, 264));
        expect_race(mma, "races with #3 st.32x32b.x1 for tensor memory at lane 64, column 263");
    });
}

TEST_F(SmRaces, ChainsAndDisjointWorkNeedNoWait) {
    isa::MmaInstruction masked = add_sixteen();
    masked.a_from = ASource::tmem;
    masked.a_tmem = 256;
    masked.disable_output_lane[3] = 0xffffffff;
    simulate([&] {
        for (int i = 0; i < 2; ++i) {
            sm.issue->cp(copy_to(256));
            sm.issue->mma(masked);
        }
        sm.issue->commit({8});
        store(column_of(3, 0));
        smem.prepare(tlm::TLM_WRITE_COMMAND, 8192, Bytes(4096, 9));  // The next stage
        smem.send();
        dmi_of(smem)[12288] = 9;
        smem.prepare(tlm::TLM_WRITE_COMMAND, 0, {0x80, 0x3f});  // What is there already
        smem.send();
        EXPECT_TRUE(sm.issue->wait_for_arrivals(8, 1));
        EXPECT_EQ(sm.issue->wait_for(sm.issue->ld(column_of(0, 0)))->registers,
                  isa::Registers(32, thirty_two));
        EXPECT_EQ(cell(96, 0), 7U);
    });
}

TEST_F(SmRaces, ASocketRefusesToReadAResultThatIsUnderWay) {
    simulate([&] {
        const Ticket mma = sm.issue->mma(add_sixteen());
        auto& payload = tmem.prepare(tlm::TLM_READ_COMMAND, 4 * 255 + 3, Bytes(2, 9));
        EXPECT_EQ(tmem.send(), tlm::TLM_GENERIC_ERROR_RESPONSE);
        EXPECT_EQ(tmem.data, Bytes(2, 9));
        expect_report(take_reports(report_memory_access), "still writing tensor memory at lane 0");
        EXPECT_EQ(tmem.socket->transport_dbg(payload), 2U);

        Bytes enables{TLM_BYTE_DISABLED, TLM_BYTE_ENABLED};
        tmem.prepare(tlm::TLM_READ_COMMAND, 4 * 255 + 3, Bytes(2))
            .set_byte_enable_ptr(enables.data());
        tmem.payload.set_byte_enable_length(2);
        EXPECT_EQ(tmem.send(), tlm::TLM_OK_RESPONSE);
        EXPECT_EQ(smem.word(0), 0x3f803f80U);
        sm.issue->wait_for(mma);
        EXPECT_EQ(tmem.word(0), sixteen);
    });
}

TEST_F(SmRaces, NoCommitOrLoadSucceedsBehindARefusedMma) {
    simulate([&] {
        for (const bool at_issue : {true, false}) {
            const std::uint32_t barrier = at_issue ? 8 : 16;
            sm.issue->mma(add_sixteen());
            const Ticket before = sm.issue->commit({barrier});
            const Ticket refused = at_issue ? sm.issue->mma({}) : sm.issue->cp(copy_to(256));
            const Ticket behind = sm.issue->commit({barrier});
            sc_core::wait(ns(1));
            if (!at_issue) dmi_of(tmem)[std::size_t{4} * 256] = 1;
            EXPECT_FALSE(sm.issue->wait_for_arrivals(barrier, 2));
            EXPECT_EQ(sm.issue->arrivals(barrier), 1U);
            EXPECT_TRUE(before->verdict.legal());
            expect_report({behind->verdict.reason}, "follows #" + std::to_string(refused->index));

            EXPECT_TRUE(sm.issue->wait_for(sm.issue->mma(add_sixteen()))->verdict.legal());
            EXPECT_FALSE(sm.issue->wait_for(sm.issue->commit({24}))->verdict.legal());
            EXPECT_EQ(sm.issue->wait_for(sm.issue->ld({}))->registers,
                      isa::Registers(32, nan_word));
            EXPECT_EQ(take_reports(report_instruction_fault).size(), 4U);

            sm.preload(sm.memories());
            sm.issue->commit({barrier});
            EXPECT_TRUE(sm.issue->wait_for_arrivals(barrier, 2));
        }
    });
}

TEST_F(SmRaces, NoCommitOrLoadSucceedsBehindARefusedStore) {
    Sm<64> odd("odd", one_gigahertz());
    sm.pair_with(odd);
    simulate([&] {
        sm.issue->st({}, {1, 2});
        for (IssueInterface* each : {sm.issue.operator->(), odd.issue.operator->()}) {
            expect_report({each->wait_for(each->commit({8}))->verdict.reason}, "follows #0 st");
            EXPECT_EQ(each->wait_for(each->ld({}))->registers, isa::Registers(32, nan_word));
        }
        EXPECT_EQ(take_reports(report_instruction_fault).size(), 5U);

        sm.preload(sm.memories());
        sm.issue->commit({8});
        EXPECT_TRUE(sm.issue->wait_for_arrivals(8, 1));
    });
}

TEST_F(SmRaces, APairGuardsTheMemoriesOfBoth) {
    Sm<64> odd("odd", one_gigahertz());
    sm.pair_with(odd);
    isa::MmaInstruction both = add_sixteen(256);
    both.cta_group = 2;
    simulate([&] {
        sm.issue->mma(add_sixteen());  // It leaves the odd SM alone.
        EXPECT_TRUE(odd.issue->wait_for(odd.issue->ld({}))->verdict.legal());
        sm.issue->mma(both);
        expect_race(odd.issue->ld({}), "odd: #1 ld");

        sm.issue->mma(both);
        sm.issue->commit({8, true});
        const Ticket local = odd.issue->commit({16});
        odd.preload(all_ones());
        EXPECT_FALSE(odd.issue->wait_for_arrivals(8, 1));
        expect_report({odd.issue->wait_for(local)->verdict.reason}, "of the other SM");
        EXPECT_EQ(take_reports(report_instruction_fault).size(), 3U);
    });
}

}  // namespace
}  // namespace tcgen05::models::sm_tests
