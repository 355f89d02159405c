// The non-blocking protocol, and the ways to watch the core. At 1 GHz a cycle is a nanosecond, and
// times are worked by hand from the intervals and latencies of `Ones`.
#include <deque>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include <tcgen05/models/tensor_core.h>

#include "models/protocol_monitor.h"
#include "models/simulation.h"
#include "models/traffic.h"
#include "support/heap.h"
#include "support/scratch.h"

namespace tcgen05::models {
namespace {

using sc_core::sc_time;
using tb::Ending;
using tb::Job;
using Times = std::vector<double>;
using Lines = std::vector<std::string>;

constexpr double never = -1;

sc_time ns(double count) { return {count, sc_core::SC_NS}; }

class FourPhase : public tb::Simulation, public tb::Ones {
public:
    FourPhase() {
        monitor.connect(host.socket, core.socket);
        core.completions.bind(subscriber);
    }

    Job& job(const Request& request, Ending ending = Ending::completed, double hold = 0) {
        return jobs.emplace_back(request, ending, ns(hold));
    }

    /// In nanoseconds, for every job.
    Times times(std::optional<sc_time> Job::*member) const {
        Times all;
        for (const Job& each : jobs) all.push_back(each.*member ? *(each.*member) / ns(1) : never);
        return all;
    }

    void TearDown() override {
        EXPECT_EQ(monitor.in_flight(), 0U);
        for (const Job& each : jobs) EXPECT_EQ(each.frees, each.payload.has_mm() ? 1 : 0);
        Simulation::TearDown();
    }

    TensorCore<> core{"core", [] {
                          ModelConfig config;
                          config.timing.clock_hz = 1'000'000'000;
                          config.timing.queue_depth = 2;
                          return config;
                      }()};
    tb::Requester<> host{"host"};
    tb::ProtocolMonitor<32, MmaProtocol> monitor{"monitor"};
    tb::Subscriber subscriber;
    std::deque<Job> jobs;
    const Request illegal;
};

TEST_F(FourPhase, WritesDAtBeginReqAndKeepsThePayloadUntilTheEnd) {
    simulate([&] {
        Job& only = job(full, Ending::later_call, 30);
        EXPECT_EQ(host.begin(only, ns(20)), tlm::TLM_ACCEPTED);
        EXPECT_EQ(d.get(127, 255), 0x41800000U);
        sc_core::wait(ns(20 + 264 + 29));
        EXPECT_EQ(only.payload.get_ref_count(), 1);
        EXPECT_TRUE(only.payload.is_response_ok());
    });
    EXPECT_EQ(times(&Job::accepted), Times{20});
    EXPECT_EQ(times(&Job::answered), Times{284});
}

TEST_F(FourPhase, AFullQueueDelaysEndReqButNoCompletion) {
    simulate([&] {
        for (int i = 0; i < 6; ++i) host.send(job(full));
    });
    EXPECT_EQ(times(&Job::accepted), (Times{0, 0, 0, 128, 256, 384}));
    EXPECT_EQ(times(&Job::answered), (Times{264, 392, 520, 648, 776, 904}));
}

TEST_F(FourPhase, ASmallerRequestOvertakes) {
    simulate([&] {
        for (const Request& request : {full, tiny, tiny}) host.send(job(request));
    });
    EXPECT_EQ(times(&Job::answered), (Times{264, 128 + 124, 146 + 124}));
}

TEST_F(FourPhase, TiesGoInTheOrderOfTheCalls) {
    simulate([&] {
        host.send(job(full, Ending::completed, 10));
        host.send(job(tiny), ns(264 - 124));
    });
    EXPECT_EQ(times(&Job::answered), (Times{264, 274}));
}

TEST_F(FourPhase, EveryEndingHoldsBackTheNextResponse) {
    simulate([&] {
        for (const Ending ending : {Ending::completed, Ending::updated, Ending::later_call,
                                    Ending::annotated_call, Ending::completed}) {
            host.send(job(tiny, ending, 50));
        }
    });
    EXPECT_EQ(times(&Job::answered), (Times{124, 174, 224, 274, 324}));
    EXPECT_EQ(subscriber.times, (std::vector{ns(124), ns(142), ns(160), ns(178), ns(196)}));
}

TEST_F(FourPhase, ResponsesThatAreNotTakenHoldBackRequests) {
    simulate([&] {
        host.send(job(tiny, Ending::later_call, 1000));
        host.send(job(tiny, Ending::updated, 500));
        sc_core::wait(ns(200));
        host.send(job(tiny));
        host.send(job(tiny));
    });
    // From 1124 the second response and the third still fill the two places.
    EXPECT_EQ(times(&Job::accepted), (Times{0, 0, 1624, 1624}));
    EXPECT_EQ(times(&Job::answered), (Times{124, 1124, 1624, 1748}));
}

TEST_F(FourPhase, AnInitiatorMayCompleteAtEndReq) {
    simulate([&] {
        host.send(job(full, Ending::at_end_req));
        EXPECT_EQ(jobs[0].frees, 1);
        host.send(job(full));
    });
    EXPECT_EQ(times(&Job::answered), (Times{never, 392}));
    EXPECT_EQ(subscriber.times, (std::vector{ns(264), ns(392)}));
}

TEST_F(FourPhase, ARefusalIsDueAtItsArrivalAndWaitsItsTurn) {
    simulate([&] {
        host.send(job(tiny, Ending::later_call, 100));
        host.send(job(tiny));
        host.send(job(illegal), ns(7));
        sc_core::wait(ns(123));
        host.send(job(illegal, Ending::updated, 10));
    });
    // The second refusal arrives at 130: after the first response, and before the second is due.
    EXPECT_EQ(times(&Job::answered), (Times{124, 234, 7, 224}));
    EXPECT_EQ(jobs[3].payload.get_response_status(), tlm::TLM_BURST_ERROR_RESPONSE);
    EXPECT_EQ(jobs[3].extension.outcome.code, ErrorCode::shape);
    EXPECT_EQ(subscriber.completions.size(), 2U);
}

TEST_F(FourPhase, BlockingCallsShareThePipelineAndTheQueue) {
    simulate([&] {
        host.send(job(full));
        for (int i = 0; i < 3; ++i) {
            sc_time delay;
            host.call(job(full), delay);
        }
        host.send(job(full));
    });
    EXPECT_EQ(times(&Job::accepted), (Times{0, never, never, never, 256}));
    EXPECT_EQ(times(&Job::answered), (Times{264, 392, 520, 648, 776}));
    EXPECT_EQ(subscriber.times, (std::vector{ns(0), ns(0), ns(0), ns(264), ns(776)}));
}

TEST_F(FourPhase, APayloadNeedsNoMemoryManager) {
    monitor.tolerate(tb::rule::unmanaged);
    job(tiny).payload.set_mm(nullptr);
    simulate([&] { host.send(jobs[0]); });
    EXPECT_EQ(times(&Job::answered), Times{124});
}

TEST_F(FourPhase, AMissingExtensionGetsItsResponse) {
    job(tiny).payload.clear_extension<MmaExtension>();
    simulate([&] { host.send(jobs[0], ns(3)); });
    EXPECT_EQ(times(&Job::answered), Times{3});
    EXPECT_EQ(jobs[0].payload.get_response_status(), tlm::TLM_GENERIC_ERROR_RESPONSE);
    EXPECT_EQ(take_reports(report_no_extension).size(), 1U);
}

TEST_F(FourPhase, RefusesARequestThatIgnoresBackPressure) {
    monitor.tolerate(tb::rule::request_exclusion);
    simulate([&] {
        host.begin(job(tiny));
        EXPECT_EQ(host.begin(job(full)), tlm::TLM_COMPLETED);
    });
    EXPECT_EQ(times(&Job::answered), (Times{124, never}));
    EXPECT_EQ(jobs[1].payload.get_response_status(), tlm::TLM_GENERIC_ERROR_RESPONSE);
    EXPECT_EQ(d.get(127, 255), 0U);
    EXPECT_EQ(take_reports("/tcgen05/protocol"),
              Lines{"core: " + jobs[1].extension.outcome.reason});
}

TLM_DECLARE_EXTENDED_PHASE(ignorable);  // NOLINT(readability-identifier-naming)

TEST_F(FourPhase, IgnoresPhasesOutOfOrder) {
    simulate([&] {
        host.send(job(tiny));
        for (tlm::tlm_phase phase : std::vector<tlm::tlm_phase>{tlm::BEGIN_REQ, tlm::BEGIN_RESP,
                                                                tlm::END_RESP, ignorable}) {
            sc_time delay;
            EXPECT_EQ(monitor.out->nb_transport_fw(jobs[0].payload, phase, delay),
                      tlm::TLM_ACCEPTED);
        }
    });
    EXPECT_EQ(times(&Job::answered), Times{124});
    EXPECT_EQ(subscriber.completions.size(), 1U);
    EXPECT_EQ(take_reports("/tcgen05/protocol"), (Lines{"core: ignored BEGIN_REQ out of order",
                                                        "core: ignored BEGIN_RESP out of order",
                                                        "core: ignored END_RESP out of order"}));
}

TEST_F(FourPhase, RefusesWhenOutOfMemory) {
    simulate([&] {
        MmaTransaction transaction(tiny);
        tlm::tlm_phase phase = tlm::BEGIN_REQ;
        sc_time delay;
        tlm::tlm_sync_enum answer = tlm::TLM_ACCEPTED;
        {
            const tb::FailingHeap heap(0);
            answer = monitor.out->nb_transport_fw(transaction.payload, phase, delay);
        }
        EXPECT_EQ(answer, tlm::TLM_COMPLETED);
        EXPECT_EQ(transaction.extension.outcome.reason, "out of memory");
        EXPECT_EQ(d.get(0, 0), 0U);
        host.send(job(tiny));
    });
    EXPECT_EQ(times(&Job::answered), Times{124});
}

TEST_F(FourPhase, PublishesByValue) {
    simulate([&] {
        for (int i = 0; i < 3; ++i) host.send(job(full));
        host.send(job(ones(3, 2, 1)), ns(5));
        jobs.back().extension.request = {};
    });
    const Completion& last = subscriber.completions.at(2);  // It overtakes the third.
    EXPECT_EQ(name(last.operation), name(parse_operation("bf16")));
    EXPECT_EQ((std::vector<std::uint64_t>{last.index, last.m, last.n, last.k, last.arrival,
                                          last.queued, last.cycles.start, last.cycles.done}),
              (std::vector<std::uint64_t>{3, 3, 2, 1, 5, 128, 384, 508}));
    EXPECT_EQ(last.done, ns(508));
}

TEST_F(FourPhase, TracesOnlyTheInstanceThatIsAskedTo) {
    TensorCore<> other_core("other_core");
    tb::Requester<> other_host("other_host");
    tb::ProtocolMonitor<32, MmaProtocol> other_monitor("other_monitor");
    other_monitor.connect(other_host.socket, other_core.socket);
    simulate([&] {
        core.set_tracing(true);
        sc_time delay;
        host.call(job(illegal), delay);
        other_host.send(job(tiny));
        host.send(job(tiny), ns(5));
        core.set_tracing(false);
    });
    std::ostringstream payload;
    payload << " of payload " << &jobs[2].payload << " at 5 ns";
    EXPECT_EQ(take_reports("/tcgen05/trace"),
              (Lines{"core: refused: " + check(illegal).reason, "core: BEGIN_REQ" + payload.str(),
                     "core: #0 " + name(tiny.operation) +
                         " 1 x 1 x 1 arrives at cycle 5, starts at 5, is done at 129",
                     "core: END_REQ" + payload.str()}));
}

TEST_F(FourPhase, WritesBusyAndQueueDepthToAVcd) {
    const tb::Scratch scratch;
    sc_core::sc_trace_file* const file = sc_core::sc_create_vcd_trace_file((scratch / "a").c_str());
    file->set_time_unit(1, sc_core::SC_NS);
    core.add_waves(file);
    simulate([&] {
        sc_core::wait(ns(10));
        for (int i = 0; i < 4; ++i) host.send(job(full));
        sc_time delay = ns(1000 - 138);
        host.call(job(tiny), delay);
        sc_core::wait(delay + ns(1));  // The kernel writes a time step only when it leaves it.
    });
    sc_core::sc_close_vcd_trace_file(file);

    const std::string vcd = tb::read_file(scratch / "a.vcd");
    EXPECT_EQ(tb::read_wave(vcd, "core.busy"),
              (tb::Wave{{0, 0}, {10, 1}, {658, 0}, {1000, 1}, {1124, 0}}));
    // At 138 the fourth request takes the place that the second leaves.
    EXPECT_EQ(tb::read_wave(vcd, "core.queue_length"),
              (tb::Wave{{0, 0}, {10, 2}, {266, 1}, {394, 0}}));
}

}  // namespace
}  // namespace tcgen05::models
