// Seeded random traffic from two initiators through a router. Words are checked against direct
// calls, and times against the rules of docs/tlm.md, worked out here from the arrivals alone.
#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <random>
#include <utility>
#include <vector>

#include <tcgen05/models/tensor_core.h>

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>

#include "models/protocol_monitor.h"
#include "models/simulation.h"
#include "models/traffic.h"
#include "support/random_operands.h"

namespace tcgen05::models {
namespace {

using sc_core::sc_time;
using sc_core::sc_time_stamp;
using BaseProtocol = tlm::tlm_base_protocol_types;
using Payload = tlm::tlm_generic_payload;

struct Arrival {
    const Payload* payload;
    sc_time time;
    bool blocking;
};

/// Two initiators to one target. It adds no time, and knows nothing of the extension.
template <unsigned BusWidth>
class Router : public sc_core::sc_module {
public:
    std::array<tlm_utils::simple_target_socket_tagged<Router, BusWidth>, 2> in;
    tlm_utils::simple_initiator_socket<Router, BusWidth> out{"out"};
    std::vector<Arrival> arrivals;  ///< At the target, in the order of the calls.

    explicit Router(const sc_core::sc_module_name& module_name) : sc_module(module_name) {
        for (int port = 0; port < 2; ++port) {
            socket(port).register_b_transport(this, &Router::blocking, port);
            socket(port).register_nb_transport_fw(this, &Router::forward, port);
        }
        out.register_nb_transport_bw(this, &Router::backward);
        sc_core::sc_spawn([this] { arbitrate(); });
    }

private:
    auto& socket(int port) { return in.at(static_cast<std::size_t>(port)); }

    void blocking(int /*port*/, Payload& payload, sc_time& delay) {
        arrivals.push_back({&payload, sc_time_stamp() + delay, true});
        out->b_transport(payload, delay);
    }

    tlm::tlm_sync_enum forward(int port, Payload& payload, tlm::tlm_phase& phase, sc_time& delay) {
        if (phase != tlm::BEGIN_REQ) return out->nb_transport_fw(payload, phase, delay);
        payload.acquire();
        ports_[&payload] = port;
        waiting_.emplace_back(&payload, sc_time_stamp() + delay);
        changed_.notify(sc_core::SC_ZERO_TIME);
        return tlm::TLM_ACCEPTED;
    }

    /// The target sends one response at a time, so none needs a queue here.
    tlm::tlm_sync_enum backward(Payload& payload, tlm::tlm_phase& phase, sc_time& delay) {
        if (requesting_ == &payload) requesting_ = nullptr;
        changed_.notify(delay);
        return socket(ports_.at(&payload))->nb_transport_bw(payload, phase, delay);
    }

    [[noreturn]] void arbitrate() {
        for (;;) {
            while (requesting_ != nullptr || waiting_.empty()) wait(changed_);
            const auto [payload, sent] = waiting_.front();
            waiting_.pop_front();
            requesting_ = payload;
            arrivals.push_back({payload, std::max(sent, sc_time_stamp()), false});
            tlm::tlm_phase phase = tlm::BEGIN_REQ;
            sc_time delay = arrivals.back().time - sc_time_stamp();
            EXPECT_EQ(out->nb_transport_fw(*payload, phase, delay), tlm::TLM_ACCEPTED);
            payload->release();
        }
    }

    std::deque<std::pair<Payload*, sc_time>> waiting_;
    std::map<const Payload*, int> ports_;
    const Payload* requesting_ = nullptr;
    sc_core::sc_event changed_;
};

/// A job with operands of its own.
struct RandomJob : tb::Job {
    explicit RandomJob(std::mt19937_64& random) : Job({}) {
        constexpr std::array names{"bf16", "bf16.sp", "mxfp8", "nvfp4"};
        const auto up_to = [&](std::size_t most) { return 1 + random() % most; };
        const Operation operation = parse_operation(names.at(random() % names.size()));
        // A wide request and then a narrow one finish out of order.
        const std::size_t m = up_to(3);
        const std::size_t n = random() % 3 == 0 ? 256 : up_to(8);
        const std::size_t k = instruction_k(operation) * up_to(2);
        operands = tb::random_operands(operation, m, n, k, tb::Data::normal, random());
        extension.request = operands.request();
        legal = random() % 10 != 0;
        if (!legal) extension.request.b.size_bytes = 0;

        tb::Operands direct = operands;
        if (legal) mma(direct.request());
        words = tb::words_of(direct.d);
    }

    tb::Operands operands;
    bool legal = true;
    std::vector<std::uint32_t> words;
};

/// A cycle at 1850 MHz lasts 20000 / 37 ps.
sc_time time_of(Cycles cycle) { return sc_time::from_value((cycle * 20000 + 36) / 37); }

Cycles first_cycle_from(const sc_time& time) {
    const Cycles cycle = time.value() * 37 / 20000;
    return time_of(cycle) >= time ? cycle : cycle + 1;
}

class Traffic : public tb::Simulation {
public:
    template <unsigned BusWidth>
    void run(std::size_t queue_depth, bool slow_responses) {
        depth_ = queue_depth;
        slow_ = slow_responses;
        random_.seed(BusWidth + queue_depth);
        tlm_utils::tlm_quantumkeeper::set_global_quantum(sc_time(400, sc_core::SC_NS));

        using Monitor = tb::ProtocolMonitor<BusWidth>;
        sc_core::sc_vector<tb::Requester<BusWidth, BaseProtocol>> hosts("host", 2);
        sc_core::sc_vector<Monitor> monitors("monitor", 3);
        Router<BusWidth> router("router");
        TensorCoreConfig config;
        config.timing.queue_depth = queue_depth;
        TensorCore<BusWidth, BaseProtocol> core("core", config);
        core.completions.bind(subscriber_);
        monitors[2].connect(router.out, core.socket);
        for (std::size_t i = 0; i < 2; ++i) {
            monitors[i].connect(hosts[i].socket, router.in.at(i));
            sc_core::sc_spawn([&, i] { drive(hosts[i]); });
        }
        sc_core::sc_start();

        for (const Monitor& monitor : monitors) EXPECT_EQ(monitor.in_flight(), 0U);
        ASSERT_EQ(monitors[2].transactions(), 2 * jobs_per_host);
        check_results();
        check_responses(check_pipeline(router.arrivals));
    }

private:
    static constexpr std::size_t jobs_per_host = 300;

    struct Response {
        sc_time due;
        const RandomJob* job;
    };

    sc_time random_time(std::uint64_t most_ns) {
        return random_() % 2 == 0 ? sc_time() : sc_time::from_value(random_() % (most_ns * 1000));
    }

    template <typename Host>
    void drive(Host& host) {
        tlm_utils::tlm_quantumkeeper keeper;
        keeper.reset();
        for (std::size_t i = 0; i < jobs_per_host; ++i) {
            RandomJob& job = jobs_.emplace_back(random_);
            by_payload_[&job.payload] = &job;
            job.ending = static_cast<tb::Ending>(random_() % 5);
            if (slow_) job.hold = random_time(300);
            keeper.inc(random_time(random_() % 8 == 0 ? 1000 : 30));
            sc_time delay = keeper.get_local_time();
            if (random_() % 4 == 0) {
                host.call(job, delay);
                keeper.set_and_sync(delay);
            } else {
                host.send(job, delay);
                keeper.reset();
            }
        }
    }

    void check_results() const {
        for (const RandomJob& job : jobs_) {
            ASSERT_EQ(tb::words_of(job.operands.d), job.words);
            ASSERT_EQ(job.payload.get_response_status(),
                      job.legal ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
            ASSERT_EQ(job.frees, 1);
        }
    }

    /// Returns the non-blocking responses, in the order of their requests.
    std::vector<Response> check_pipeline(const std::vector<Arrival>& arrivals) const {
        std::map<std::uint64_t, sc_time> published;
        for (const Completion& each : subscriber_.completions) published[each.index] = each.done;
        std::vector<Response> responses;
        std::vector<Cycles> starts;
        Cycles free = 0;
        int held_back = 0;
        for (const auto& [payload, time, blocking] : arrivals) {
            const RandomJob& job = *by_payload_.at(payload);
            sc_time due = time;
            sc_time place = time;
            if (job.legal) {
                const Request& request = job.extension.request;
                const Timing timing =
                    mma_timing(request.operation, request.m(), request.n(), request.k());
                const Cycles arrival = first_cycle_from(time);
                const Cycles start = std::max(arrival, free);
                const Cycles left = starts.size() < depth_ ? 0 : starts[starts.size() - depth_];
                place = time_of(std::max(arrival, left));
                if (left > arrival && !blocking) ++held_back;
                free = start + timing.interval;
                due = time_of(start + timing.latency);
                EXPECT_EQ(job.extension.outcome.done, due);
                EXPECT_EQ(published[starts.size()], due);
                starts.push_back(start);
            }
            if (blocking) {
                EXPECT_EQ(job.answered, due);
                continue;
            }
            EXPECT_TRUE(slow_ ? job.accepted >= place : job.accepted == place)
                << job.accepted.value() << " against " << place;
            if (job.answered) {
                responses.push_back({due, &job});
            } else {
                EXPECT_EQ(job.ending, tb::Ending::at_end_req);
            }
        }
        EXPECT_EQ(subscriber_.completions.size(), starts.size());
        EXPECT_GT(held_back, 10) << "the traffic should fill the queue";
        return responses;
    }

    /// Each begins when it is due, or when the one before has ended.
    static void check_responses(std::vector<Response> responses) {
        const auto by_due = [](const Response& a, const Response& b) { return a.due < b.due; };
        EXPECT_FALSE(std::is_sorted(responses.begin(), responses.end(), by_due));
        std::stable_sort(responses.begin(), responses.end(), by_due);
        sc_time ended;
        for (const auto& [due, job] : responses) {
            ASSERT_EQ(job->answered, std::max(due, ended));
            ended = std::max(due, ended) + job->hold;
        }
    }

    std::size_t depth_ = 0;
    bool slow_ = false;
    std::mt19937_64 random_;
    std::deque<RandomJob> jobs_;
    std::map<const Payload*, const RandomJob*> by_payload_;
    tb::Subscriber subscriber_;
};

TEST_F(Traffic, Width0WithOnePlace) { run<0>(1, false); }
TEST_F(Traffic, Width32WithTwoPlaces) { run<32>(2, false); }
TEST_F(Traffic, Width64WithFourPlaces) { run<64>(4, false); }
TEST_F(Traffic, SlowResponsesWithOnePlace) { run<32>(1, true); }
TEST_F(Traffic, SlowResponsesWithThreePlaces) { run<32>(3, true); }

}  // namespace
}  // namespace tcgen05::models
