// The target's side of the four-phase protocol, for `TensorCore`. See docs/tlm.md.
#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <new>
#include <optional>
#include <sstream>
#include <string>

#include <tcgen05/models/detail/module_base.h>
#include <tcgen05/models/transaction.h>

namespace tcgen05::models::detail {

/// It decides only when phases are sent. What a request does, and how long it takes, is up to
/// `serve`, which blocking calls share.
class FourPhaseTarget : public ModuleBase {
protected:
    using Payload = tlm::tlm_generic_payload;
    using Time = sc_core::sc_time;

    FourPhaseTarget(const sc_core::sc_module_name& module_name, const TimingConfig& timing)
        : ModuleBase(module_name, timing.clock_hz), max_responses_(timing.queue_depth) {}

    /// As `b_transport`. It gives nothing for a refusal.
    virtual std::optional<Completion> serve(Payload& payload, Time& delay) = 0;
    virtual void publish(const Completion& completion) = 0;
    virtual tlm::tlm_sync_enum backward(Payload& payload, tlm::tlm_phase& phase, Time& delay) = 0;

    tlm::tlm_sync_enum forward(Payload& payload, const tlm::tlm_phase& phase, const Time& delay) {
        trace_phase(payload, phase, delay);
        if (phase == tlm::BEGIN_REQ && !holds(payload)) return begin_request(payload, delay);
        if (phase == tlm::END_RESP && responding_ == &payload) {
            end_response(delay);
            wake_.notify(delay);
            return tlm::TLM_COMPLETED;
        }
        // Later phases are extensions of the protocol, which a target may ignore.
        if (phase <= tlm::END_RESP) {
            warn(report_protocol, std::string("ignored ") + phase.get_name() + " out of order");
        }
        return tlm::TLM_ACCEPTED;
    }

    static void refuse(Payload& payload, tlm::tlm_response_status status, ErrorCode code,
                       const char* reason) {
        payload.set_response_status(status);
        if (auto* const extension = payload.get_extension<MmaExtension>()) {
            extension->outcome = {};
            extension->outcome.code = code;
            extension->outcome.reason = reason;
        }
    }

    static void refuse_for_lack_of_memory(Payload& payload) {
        // A string this short needs no memory of its own.
        refuse(payload, tlm::TLM_GENERIC_ERROR_RESPONSE, ErrorCode::limit, "out of memory");
    }

private:
    // What SC_HAS_PROCESS declares: SystemC 2.3 needs it, and 3.0 deprecates the macro.
    using SC_CURRENT_USER_MODULE = FourPhaseTarget;  // NOLINT(readability-identifier-naming)

    struct Work {
        Payload* payload = nullptr;  ///< Null once the initiator has ended the transaction.
        Time due;
        std::optional<Completion> completion;
    };

    /// Not in the constructor, where a refused configuration would leave the process behind.
    void before_end_of_elaboration() final {
        SC_METHOD(send_phases);
        sensitive << wake_;
        dont_initialize();
    }

    tlm::tlm_sync_enum begin_request(Payload& payload, const Time& delay) {
        // Holding it would let an initiator that ignores back-pressure grow the queue without end.
        if (requesting_ != nullptr) {
            const char* const reason = "BEGIN_REQ came before the END_REQ of the request ahead";
            refuse(payload, tlm::TLM_GENERIC_ERROR_RESPONSE, ErrorCode::value, reason);
            warn(report_protocol, reason);
            return tlm::TLM_COMPLETED;
        }
        // Allocated first, so that nothing can fail once D is written.
        std::list<Work> arrived;
        try {
            arrived.emplace_back();
        } catch (const std::bad_alloc&) {
            refuse_for_lack_of_memory(payload);
            return tlm::TLM_COMPLETED;
        }
        const Time& now = sc_core::sc_time_stamp();
        Work& work = arrived.front();
        Time latency = delay;
        work.completion = serve(payload, latency);
        work.due = now + latency;
        work.payload = &payload;
        if (payload.has_mm()) payload.acquire();

        requesting_ = &payload;
        request_ends_ = now + delay;
        if (work.completion) {
            request_ends_ = std::max(request_ends_, time_of(work.completion->queued));
        }
        const auto later = std::find_if(running_.begin(), running_.end(),
                                        [&](const Work& other) { return other.due > work.due; });
        running_.splice(later, arrived);
        wake_.notify(delay);
        return tlm::TLM_ACCEPTED;
    }

    void send_phases() {
        const Time& now = sc_core::sc_time_stamp();
        while (!running_.empty() && running_.front().due <= now) {
            const std::optional<Completion> completion = running_.front().completion;
            finished_.splice(finished_.end(), running_, running_.begin());
            if (finished_.back().payload == nullptr) finished_.pop_back();
            if (completion) publish(*completion);
        }
        while (!finished_.empty() && !response_open()) begin_response();
        const std::size_t responses = finished_.size() + (response_open() ? 1 : 0);
        if (requesting_ != nullptr && request_ends_ <= now && responses < max_responses_) {
            end_request();
        }

        // The event keeps the earliest.
        if (!running_.empty() && running_.front().due > now) {
            wake_.notify(running_.front().due - now);
        }
        if (requesting_ != nullptr && request_ends_ > now) wake_.notify(request_ends_ - now);
        if (response_ends_ > now) wake_.notify(response_ends_ - now);
    }

    void end_request() {
        Payload& payload = *requesting_;
        requesting_ = nullptr;
        Time delay;
        if (!ends_with(payload, tlm::END_REQ, delay)) return;
        // The initiator wants no response. The core still does the work.
        const auto is_it = [&](const Work& work) { return work.payload == &payload; };
        finished_.remove_if(is_it);
        for (Work& work : running_) {
            if (is_it(work)) work.payload = nullptr;
        }
        release(payload);
    }

    void begin_response() {
        Payload& payload = *finished_.front().payload;
        finished_.pop_front();
        if (requesting_ == &payload) requesting_ = nullptr;  // BEGIN_RESP implies END_REQ.
        responding_ = &payload;
        Time delay;
        // Some initiators send END_RESP forward from inside the call.
        if (ends_with(payload, tlm::BEGIN_RESP, delay) && responding_ != nullptr) {
            end_response(delay);
        }
    }

    void end_response(const Time& delay) {
        Payload& payload = *responding_;
        responding_ = nullptr;
        response_ends_ = sc_core::sc_time_stamp() + delay;
        release(payload);
    }

    /// Sends a phase, and says whether the initiator's answer ends the transaction.
    bool ends_with(Payload& payload, tlm::tlm_phase phase, Time& delay) {
        trace_phase(payload, phase, delay);
        const tlm::tlm_sync_enum answer = backward(payload, phase, delay);
        return answer == tlm::TLM_COMPLETED ||
               (answer == tlm::TLM_UPDATED && phase == tlm::END_RESP);
    }

    bool response_open() const {
        return responding_ != nullptr || response_ends_ > sc_core::sc_time_stamp();
    }

    bool holds(const Payload& payload) const {
        const auto is_it = [&](const Work& work) { return work.payload == &payload; };
        return responding_ == &payload || std::any_of(running_.begin(), running_.end(), is_it) ||
               std::any_of(finished_.begin(), finished_.end(), is_it);
    }

    static void release(Payload& payload) {
        if (payload.has_mm()) payload.release();
    }

    void trace_phase(const Payload& payload, const tlm::tlm_phase& phase, const Time& delay) const {
        trace_line([&] {
            std::ostringstream line;
            line << phase << " of payload " << &payload << " at "
                 << sc_core::sc_time_stamp() + delay;
            return line.str();
        });
    }

    std::size_t max_responses_;
    std::list<Work> running_;        ///< By `due`, and then in the order of the calls.
    std::list<Work> finished_;       ///< Waiting for their BEGIN_RESP.
    Payload* requesting_ = nullptr;  ///< Between its BEGIN_REQ and END_REQ.
    Payload* responding_ = nullptr;  ///< Between its BEGIN_RESP and END_RESP.
    Time request_ends_;
    Time response_ends_;
    sc_core::sc_event wake_;
};

}  // namespace tcgen05::models::detail
