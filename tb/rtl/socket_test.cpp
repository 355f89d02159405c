// `RtlTensorCore` in the place of a `TensorCore`.
#include <cmath>

#include <tcgen05/gemm.h>

#include <tlm_utils/simple_initiator_socket.h>

#include "core/arithmetic/expect_error.h"
#include "models/simulation.h"
#include "rtl/socket_bench.h"
#include "support/random_operands.h"

namespace tcgen05::tb {
namespace {

using CosimSocket = Simulation;

sc_core::sc_time nanoseconds(Cycles cycles) {
    return {static_cast<double>(cycles), sc_core::SC_NS};
}

Operands tile_of(const char* operation, std::size_t k, Target target = {}) {
    return random_operands(parse_operation(operation), 2, 4, k, Data::window, 1, target);
}

TEST_F(CosimSocket, MatchesRaggedTilesOfEveryOperation) {
    SocketBench bench;
    simulate([&] {
        for (const Operation& operation : operations()) {
            const std::size_t k = instruction_k(operation) + (operation.sparse ? 8 : 3);
            bench.host.run(random_operands(operation, 2, 3, k, Data::window, 3).request());
        }
    });
    EXPECT_EQ(bench.scoreboard.counts().words, 182 * 6U);
    EXPECT_TRUE(bench.scoreboard.finish());
}

TEST_F(CosimSocket, ShiftsCInEveryInstruction) {
    SocketBench bench;
    simulate([&] {
        for (const char* operation : {"tf32", "bf16.sp", "f16.f16.f16.f16", "nvfp4"}) {
            Operands operands = tile_of(operation, 72);
            Request request = operands.request();
            request.own_instruction = true;
            for (request.c_shift = 1; request.c_shift <= 15; ++request.c_shift) {
                const bool shorter = request.c_shift % 2 == 0 && !request.operation.scale_type;
                request.instruction_k = shorter ? instruction_k(request.operation) / 2 : 0;
                bench.host.run(request);
            }
        }
    });
    EXPECT_EQ(take_reports(models::report_unconfirmed_rule).size(), 1U);
    EXPECT_TRUE(bench.scoreboard.finish());
}

TEST_F(CosimSocket, RunsAGemmInTheCyclesOfTheRtl) {
    constexpr std::size_t size = 8;
    constexpr std::size_t k = 192;
    std::vector<double> values(size * k);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<double>(i));
    GemmRequest request;
    request.operation = parse_operation("nvfp4");
    request.a.elements = array_of(values, Dtype::f64, size, k);
    request.b.elements = array_of(values, Dtype::f64, k, size);

    Cycles edges = 0;
    SocketBench bench([&, unit = reference_unit()](const UnitInputs& in) {
        edges += in.reset ? 0 : 1;
        return unit(in);
    });
    GemmResult result;
    simulate([&] { result = gemm(request, bench.host); });
    const GemmResult expected = gemm(request);
    EXPECT_EQ(words_of(result.d), words_of(expected.d));
    EXPECT_TRUE(bench.scoreboard.finish());

    constexpr Cycles dot_products = size * size * k / 64;
    EXPECT_EQ(edges, dot_products + reference_stages - 1);
    EXPECT_EQ(result.cycles, edges);
    EXPECT_EQ(sc_core::sc_time_stamp(), nanoseconds(edges));
    const Statistics counts = bench.core.statistics();
    EXPECT_EQ(counts.busy, dot_products);
    EXPECT_EQ(counts.cycles(), edges);
    EXPECT_EQ(counts.timing, "RTL");
    EXPECT_FALSE(counts.b200_timing || counts.timing_only);
}

TEST_F(CosimSocket, QueuesRequestsOneAfterAnother) {
    SocketBench bench;
    Operands operands = tile_of("e4m3", 32);
    simulate([&] {
        const models::Outcome first = bench.host.issue(operands.request());
        const models::Outcome second = bench.host.issue(operands.request());
        EXPECT_EQ(first.engine, "rtl");
        EXPECT_EQ(first.cycles.done, 8 + reference_stages - 1);
        EXPECT_EQ(second.cycles.start, first.cycles.done);
    });
    EXPECT_TRUE(bench.scoreboard.finish());
}

/// Sends one request without blocking, and notes when the response begins.
struct FourPhaseHost : sc_core::sc_module {
    explicit FourPhaseHost(const sc_core::sc_module_name& module_name) : sc_module(module_name) {
        socket.register_nb_transport_bw(this, &FourPhaseHost::backward);
    }

    tlm::tlm_sync_enum backward(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_phase& phase,
                                sc_core::sc_time& /*delay*/) {
        if (phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
        answered = sc_core::sc_time_stamp();
        return tlm::TLM_COMPLETED;
    }

    tlm_utils::simple_initiator_socket<FourPhaseHost, 32, models::MmaProtocol> socket{"socket"};
    sc_core::sc_time answered;
};

TEST_F(CosimSocket, AnswersANonBlockingCallWhenTheRtlIsDone) {
    FourPhaseHost host("host");
    models::TlmScoreboard<> scoreboard("scoreboard");
    models::RtlTensorCore<> core("core", reference_unit(), SocketBench::config());
    host.socket.bind(scoreboard.from_initiator);
    scoreboard.to_design.bind(core.socket);
    Operands operands = tile_of("s8", 64);
    models::MmaTransaction transaction(operands.request());
    simulate([&] {
        tlm::tlm_phase phase = tlm::BEGIN_REQ;
        sc_core::sc_time delay;
        host.socket->nb_transport_fw(transaction.payload, phase, delay);
    });
    EXPECT_EQ(host.answered, nanoseconds(8 * 2 + reference_stages - 1));
    EXPECT_TRUE(scoreboard.finish());
}

TEST_F(CosimSocket, ARefusalOrASilentUnitFailsTheRun) {
    bool silent = false;
    SocketBench bench([&, unit = reference_unit()](const UnitInputs& in) {
        return silent ? UnitOutputs{} : unit(in);
    });
    Operands hopper = tile_of("e4m3", 32, parse_target("sm_90", "wgmma"));
    Operands blackwell = tile_of("e4m3", 32);
    simulate([&] {
        expect_error(ErrorCode::target, "needs fraction_bits=13, but the unit has 25",
                     [&] { bench.host.run(hopper.request()); });
        silent = true;
        expect_error(ErrorCode::limit, "the unit has given no result",
                     [&] { bench.host.run(blackwell.request()); });
        EXPECT_EQ(sc_core::sc_time_stamp(), sc_core::SC_ZERO_TIME);
        silent = false;
        bench.host.run(blackwell.request());
    });
    EXPECT_EQ(bench.core.statistics().refusals, 2U);
    EXPECT_EQ(bench.scoreboard.counts().words, 8U);
    EXPECT_EQ(bench.scoreboard.counts().mismatches, 0U);
    EXPECT_THROW(bench.scoreboard.finish(), sc_core::sc_report);
    EXPECT_EQ(take_reports(models::report_mismatch).size(), 2U);
    EXPECT_EQ(take_reports(models::report_verdict).size(), 1U);
}

}  // namespace
}  // namespace tcgen05::tb
