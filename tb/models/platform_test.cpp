// The modules among others: callers, time and binding.
#include <array>
#include <optional>
#include <vector>

#include <tcgen05/models/initiator.h>
#include <tcgen05/models/tensor_core.h>

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>

#include "models/protocol_monitor.h"
#include "models/simulation.h"
#include "models/traffic.h"

namespace tcgen05::models {
namespace {

using sc_core::SC_NS;
using sc_core::SC_PS;
using sc_core::sc_time;
using sc_core::sc_time_stamp;

template <unsigned BusWidth = 32>
struct Pair : sc_core::sc_module {
    explicit Pair(const sc_core::sc_module_name& module_name, const TensorCoreConfig& config = {})
        : sc_module(module_name), core("core", config) {
        monitor.connect(host.socket, core.socket);
    }

    TensorCore<BusWidth> core;
    Initiator<BusWidth> host{"host"};
    tb::ProtocolMonitor<BusWidth, MmaProtocol> monitor{"monitor"};
};

class Platform : public tb::Simulation, public tb::Ones {};

TEST_F(Platform, RunWaitsForTheResult) {
    Pair<> pair("pair");
    simulate([&] {
        EXPECT_EQ(pair.host.run(full), 264U);
        EXPECT_EQ(sc_time_stamp(), sc_time(142'703, SC_PS));
        EXPECT_EQ(d.get(127, 255), 0x41800000U);
        EXPECT_EQ(pair.host.run(full), 264U);
        EXPECT_EQ(sc_time_stamp(), sc_time(285'406, SC_PS));
    });
}

TEST_F(Platform, IssuedInstructionsOverlap) {
    Pair<> pair("pair");
    simulate([&] {
        for (const Cycles done : {264U, 392U, 520U}) {
            EXPECT_EQ(pair.host.issue(full).cycles.done, done);
        }
        EXPECT_EQ(sc_time_stamp(), sc_core::SC_ZERO_TIME);
        pair.host.wait_until_free();
        EXPECT_EQ(sc_time_stamp(), sc_time(207'568, SC_PS));  // Cycle 384.
        // It finishes before the instruction ahead of it, which is the one to wait for.
        EXPECT_EQ(pair.host.issue(tiny).cycles.done, 384U + 124);
        pair.host.wait_until_done();
        EXPECT_EQ(sc_time_stamp(), sc_time(281'082, SC_PS));  // Cycle 520.
        pair.host.wait_until_free();
        EXPECT_EQ(sc_time_stamp(), sc_time(281'082, SC_PS));
    });
}

TEST_F(Platform, AMethodCanCall) {
    Pair<> pair("pair");
    pair.monitor.tolerate(tb::rule::blocking_in_method);
    std::vector<Cycles> done;
    tb::spawn_method([&] {
        const Outcome outcome = pair.host.issue(full);
        done.push_back(outcome.cycles.done);
        if (done.size() < 3) sc_core::next_trigger(outcome.free - sc_time_stamp());
    });
    sc_core::sc_start();
    EXPECT_EQ(done, (std::vector<Cycles>{264, 392, 520}));
}

TEST_F(Platform, TimeCountsFromKernelTimePlusTheDelay) {
    Pair<> pair("pair");
    simulate([&] {
        sc_core::wait(40, SC_NS);
        const Outcome outcome = pair.host.issue(tiny, sc_time(60, SC_NS));
        EXPECT_EQ(outcome.cycles.start, 185U);
        EXPECT_EQ(outcome.free, sc_time(109'730, SC_PS));
        EXPECT_EQ(outcome.done, sc_time(167'028, SC_PS));
    });
}

TEST_F(Platform, ADecoupledCallerDoesNotDrift) {
    Pair<> pair("pair");
    tlm_utils::tlm_quantumkeeper::set_global_quantum(sc_time(1, sc_core::SC_US));
    simulate([&] {
        tlm_utils::tlm_quantumkeeper keeper;
        keeper.reset();
        for (int i = 0; i < 3700; ++i) {
            MmaTransaction transaction(tiny);
            sc_time delay = keeper.get_local_time();
            pair.host.socket->b_transport(transaction.payload, delay);
            keeper.set_and_sync(delay);
        }
        EXPECT_EQ(keeper.get_current_time(), sc_time(248, sc_core::SC_US));
    });
}

TEST_F(Platform, ACoarseResolutionSetAfterConstructionDoesNotDrift) {
    Pair<> pair("pair");
    sc_core::sc_set_time_resolution(1, SC_NS);
    simulate([&] {
        for (int i = 0; i < 3700; ++i) pair.host.run(tiny);
        EXPECT_EQ(sc_time_stamp(), sc_time(248, sc_core::SC_US));
    });
}

TEST_F(Platform, UnlikeInstancesAreIndependent) {
    TensorCoreConfig config;
    config.timing.clock_hz = 1'000'000'000;
    config.timing.instruction = {128, 128, 2, ASource::tmem};
    config.host.engine = "reference";
    Pair<> usual("usual");
    Pair<> unusual("unusual", config);
    simulate([&] {
        for (const Cycles round : {0U, 1U}) {
            EXPECT_EQ(usual.host.issue(full).cycles.done, 264 + 128 * round);
            // Two instructions, each with interval 32 and latency 178.
            const Outcome outcome = unusual.host.issue(full);
            EXPECT_EQ(outcome.done, sc_time(static_cast<double>(210 + 64 * round), SC_NS));
            EXPECT_EQ(outcome.engine, "reference");
        }
    });
}

TEST_F(Platform, TheBusWidthChangesNothing) {
    Pair<0> none("none");
    Pair<32> narrow("narrow");
    Pair<64> wide("wide");
    simulate([&] {
        for (Executor* host : std::array<Executor*, 3>{&none.host, &narrow.host, &wide.host}) {
            d.set(0, 0, 0);
            EXPECT_EQ(host->run(tiny), 124U);
            EXPECT_EQ(d.get(0, 0), 0x3f800000U);
        }
    });
}

TEST_F(Platform, BindsThroughParents) {
    tb::Parent<Initiator<>> cpu("cpu");
    tb::Parent<TensorCore<>> gpu("gpu");
    tb::ProtocolMonitor<32, MmaProtocol> monitor("monitor");
    cpu.child.socket.bind(cpu.socket);
    gpu.socket.bind(gpu.child.socket);
    monitor.connect(cpu.socket, gpu.socket);
    simulate([&] { EXPECT_EQ(cpu.child.run(tiny), 124U); });
}

/// Clang refuses this if the module's TLM interface, which has a virtual base, is a private base.
template <typename Base>
struct Derived : Base {
    explicit Derived(const sc_core::sc_module_name& module_name) : Base(module_name) {}
};

TEST_F(Platform, CanDeriveFromTheModules) {
    Derived<Initiator<>> host("host");
    Derived<TensorCore<>> core("core");
    tb::ProtocolMonitor<32, MmaProtocol> monitor("monitor");
    monitor.connect(host.socket, core.socket);
    simulate([&] { EXPECT_EQ(host.run(tiny), 124U); });
}

TEST_F(Platform, ResponsesComeBackThroughParents) {
    tb::Parent<tb::Requester<64>> cpu("cpu");
    tb::Parent<TensorCore<64>> gpu("gpu");
    tb::ProtocolMonitor<64, MmaProtocol> monitor("monitor");
    cpu.child.socket.bind(cpu.socket);
    gpu.socket.bind(gpu.child.socket);
    monitor.connect(cpu.socket, gpu.socket);
    tb::Job job(full);
    simulate([&] { cpu.child.send(job); });
    EXPECT_EQ(job.answered, sc_time(142'703, SC_PS));
}

using BaseProtocol = tlm::tlm_base_protocol_types;

/// Waits 20 ns on the way in and adds 5 ns on the way back, or gives `answer` itself.
struct Bus : sc_core::sc_module {
    explicit Bus(const sc_core::sc_module_name& module_name) : sc_module(module_name) {
        in.register_b_transport(this, &Bus::forward);
        upstream.connect(host.socket, in);
        downstream.connect(out, core.socket);
    }

    void forward(tlm::tlm_generic_payload& payload, sc_time& delay) {
        if (answer) return payload.set_response_status(*answer);
        wait(20, SC_NS);
        out->b_transport(payload, delay);
        delay += sc_time(5, SC_NS);
    }

    Initiator<32, BaseProtocol> host{"host"};
    tlm_utils::simple_target_socket<Bus> in{"in"};
    tlm_utils::simple_initiator_socket<Bus> out{"out"};
    TensorCore<32, BaseProtocol> core{"core"};
    tb::ProtocolMonitor<> upstream{"upstream"};
    tb::ProtocolMonitor<> downstream{"downstream"};
    std::optional<tlm::tlm_response_status> answer;
};

TEST_F(Platform, TwoThreadsShareABaseProtocolBus) {
    Bus bus("bus");
    std::vector<sc_time> done;
    const auto run = [&] {
        EXPECT_EQ(bus.host.run(tiny), 124U);
        done.push_back(sc_time_stamp() - sc_time(5, SC_NS));
    };
    sc_core::sc_spawn(run);
    simulate(run);
    // Cycles 37 + 124 and 37 + 18 + 124.
    EXPECT_EQ(done, (std::vector{sc_time(87'028, SC_PS), sc_time(96'757, SC_PS)}));
}

TEST_F(Platform, AnAnswerFromSomethingElseIsAnError) {
    Bus bus("bus");
    simulate([&] {
        for (const auto answer : {tlm::TLM_ADDRESS_ERROR_RESPONSE, tlm::TLM_OK_RESPONSE}) {
            bus.answer = answer;
            const Verdict verdict = tb::verdict_of([&] { bus.host.run(tiny); });
            EXPECT_NE(verdict.reason.find("no tensor core answered"), std::string::npos);
        }
    });
}

}  // namespace
}  // namespace tcgen05::models
