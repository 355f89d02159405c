// The easy way to drive a `TensorCore`. See docs/tlm.md.
#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include <tcgen05/models/detail/module_base.h>
#include <tcgen05/models/transaction.h>

namespace tcgen05::models {

/// It has no process of its own: call it from yours. A refused request throws `Error` with the
/// target's code and reason, and takes no time.
template <unsigned BusWidth = 32, typename Protocol = MmaProtocol>
class Initiator : public sc_core::sc_module,
                  public Executor,
                  protected tlm::tlm_bw_transport_if<Protocol> {
public:
    tlm::tlm_initiator_socket<BusWidth, Protocol> socket{"socket"};

    explicit Initiator(const sc_core::sc_module_name& module_name) : sc_module(module_name) {
        socket.bind(static_cast<tlm::tlm_bw_transport_if<Protocol>&>(*this));
    }

    /// Sends the request and waits until it is done, so it needs a thread. The returned cycles do
    /// not include time spent waiting for earlier requests.
    Cycles run(const Request& request) override {
        detail::require_thread(*this, "run");
        sc_core::sc_time delay;
        const Slot cycles = send(request, delay).cycles;
        sc_core::wait(delay);
        return cycles.done - cycles.start;
    }

    /// Asks with a debug transaction, which takes no time and is not counted.
    Request as_run(const Request& request) override {
        MmaTransaction transaction(request);
        socket->transport_dbg(transaction.payload);
        return transaction.extension.request;
    }

    /// Sends the request `offset` after the current time and does not wait, so a method or a
    /// decoupled thread can call it too. D holds the result at once, ahead of its modelled time.
    Outcome issue(const Request& request, sc_core::sc_time offset = sc_core::SC_ZERO_TIME) {
        return send(request, offset);
    }

    /// Waits until the core could start a request after those sent from here.
    void wait_until_free() { wait_until(free_, "wait_until_free"); }
    /// Waits until every request sent from here is done.
    void wait_until_done() { wait_until(done_, "wait_until_done"); }

    const char* kind() const override { return "tcgen05::models::Initiator"; }

private:
    Outcome send(const Request& request, sc_core::sc_time& delay) {
        // One for each call, since an interconnect that waits lets another thread in.
        MmaTransaction transaction(request);
        socket->b_transport(transaction.payload, delay);
        Outcome& outcome = transaction.extension.outcome;
        if (outcome.code != ErrorCode::none) throw Error(outcome.code, outcome.reason);
        if (!transaction.payload.is_response_ok() || outcome.engine.empty()) {
            throw Error(ErrorCode::target, std::string(name()) +
                                               ": no tensor core answered; the response is " +
                                               transaction.payload.get_response_string());
        }
        free_ = std::max(free_, outcome.free);
        // Unlike `outcome.done`, the delay includes the way back through an interconnect.
        done_ = std::max(done_, sc_core::sc_time_stamp() + delay);
        return std::move(outcome);
    }

    void wait_until(const sc_core::sc_time& time, const char* caller) const {
        detail::require_thread(*this, caller);
        if (time > sc_core::sc_time_stamp()) sc_core::wait(time - sc_core::sc_time_stamp());
    }

    // Only blocking calls leave this socket, so nothing comes back.
    tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& /*payload*/,
                                       tlm::tlm_phase& /*phase*/,
                                       sc_core::sc_time& /*delay*/) override {
        return tlm::TLM_ACCEPTED;
    }
    void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}

    sc_core::sc_time free_;
    sc_core::sc_time done_;
};

}  // namespace tcgen05::models
