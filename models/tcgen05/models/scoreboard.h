// Checks a design's results against the model, in a SystemC testbench. See docs/verification.md.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tcgen05/checker.h>
#include <tcgen05/models/transaction.h>

namespace tcgen05::models {

/// A warning for each failure, so that the simulation goes on.
inline constexpr const char* report_mismatch = "/tcgen05/mismatch";
/// The summary: information if it has passed, and otherwise an error.
inline constexpr const char* report_verdict = "/tcgen05/verdict";

namespace detail {

struct ScoreboardState {
    std::string name;
    Checker checker;
    bool verdict_due = false;
};

/// Gives the verdicts of scoreboards that are never destroyed, such as those made with `new`, when
/// the process exits. SystemC has no callback for a run that starves or reaches its time limit.
class VerdictsAtExit {
public:
    VerdictsAtExit() = default;
    VerdictsAtExit(const VerdictsAtExit&) = delete;
    VerdictsAtExit& operator=(const VerdictsAtExit&) = delete;

    /// It prints directly, because a testbench's report handler may be gone by now.
    ~VerdictsAtExit() {
        bool failed = false;
        for (const std::weak_ptr<ScoreboardState>& each : states_) {
            const std::shared_ptr<ScoreboardState> state = each.lock();
            if (!state || !state->verdict_due) continue;
            state->verdict_due = false;
            const bool passed = state->checker.passed();
            failed = failed || !passed;
            (passed ? std::cout << "Info: " : std::cerr << "Error: ")
                << report_verdict << ": " << state->name << ": " << state->checker.summary()
                << '\n';
        }
        if (!failed) return;
        std::cout.flush();
        static_cast<void>(std::fflush(nullptr));
        std::_Exit(EXIT_FAILURE);  // The only way left to change the exit status.
    }

    void add(const std::shared_ptr<ScoreboardState>& state) { states_.emplace_back(state); }

private:
    std::vector<std::weak_ptr<ScoreboardState>> states_;
};

inline VerdictsAtExit verdicts_at_exit;

}  // namespace detail

/// A `Checker` that reports through SystemC, and gives its verdict even if nobody asks.
class Scoreboard : public sc_core::sc_module {
public:
    using Tag = Checker::Tag;

    /// Throws `Error` for a configuration that cannot work.
    explicit Scoreboard(const sc_core::sc_module_name& module_name,
                        const CheckerConfig& config = {})
        : sc_module(module_name),
          state_(std::make_shared<detail::ScoreboardState>(
              detail::ScoreboardState{name(), Checker(config)})) {
        detail::verdicts_at_exit.add(state_);
    }

    /// A simulation that starves or runs out of time never calls `end_of_simulation`, so this is
    /// the last chance. A destructor cannot throw, hence a failure is fatal here.
    ~Scoreboard() override {
        if (state_->verdict_due && std::uncaught_exceptions() == 0) give_verdict(sc_core::SC_FATAL);
    }

    // These are as in `Checker`. None waits, so any process may call them.
    void expect(const Request& request, Tag tag = 0) {
        state_->verdict_due = true;
        state_->checker.expect(request, tag);
    }
    void expect_write(const Request& request, Tag tag = 0) {
        state_->verdict_due = true;
        state_->checker.expect_write(request, tag);
    }
    void observe(const View& d, Tag tag = 0) { answered(state_->checker.observe(d, tag)); }
    void observe_refusal(const std::string& reason, Tag tag = 0) {
        answered(state_->checker.observe_refusal(reason, tag));
    }
    void flush() { state_->checker.flush(); }
    const Checker::Counts& counts() const { return state_->checker.counts(); }
    std::vector<CauseCount> causes() const { return state_->checker.causes(); }

    /// Reports the verdict, and returns whether it has passed. By SystemC's default an error
    /// throws.
    bool finish() { return give_verdict(sc_core::SC_ERROR); }

    const char* kind() const override { return "tcgen05::models::Scoreboard"; }

private:
    void start_of_simulation() override { state_->verdict_due = true; }
    void end_of_simulation() override {
        if (state_->verdict_due) finish();
    }

    void answered(const std::optional<std::string>& failure) {
        state_->verdict_due = true;
        if (failure) report(sc_core::SC_WARNING, report_mismatch, *failure);
    }

    bool give_verdict(sc_core::sc_severity of_failure) {
        state_->verdict_due = false;
        const bool passed = state_->checker.passed();
        report(passed ? sc_core::SC_INFO : of_failure, report_verdict, state_->checker.summary());
        return passed;
    }

    void report(sc_core::sc_severity severity, const char* type, const std::string& text) const {
        const std::string message = name() + (": " + text);
        sc_core::sc_report_handler::report(severity, type, message.c_str(), __FILE__, __LINE__);
    }

    std::shared_ptr<detail::ScoreboardState> state_;
};

/// A scoreboard that sits between an initiator and a design with a `TensorCore`'s socket. It passes
/// every call on, after `expect_write` for an MMA. It matches by payload, so responses may come in
/// any order.
template <unsigned BusWidth = 32, typename Protocol = MmaProtocol>
class TlmScoreboard : public Scoreboard,
                      protected tlm::tlm_fw_transport_if<Protocol>,
                      protected tlm::tlm_bw_transport_if<Protocol> {
public:
    tlm::tlm_target_socket<BusWidth, Protocol> from_initiator{"from_initiator"};
    tlm::tlm_initiator_socket<BusWidth, Protocol> to_design{"to_design"};

    explicit TlmScoreboard(const sc_core::sc_module_name& module_name,
                           const CheckerConfig& config = {})
        : Scoreboard(module_name, config) {
        from_initiator.bind(static_cast<tlm::tlm_fw_transport_if<Protocol>&>(*this));
        to_design.bind(static_cast<tlm::tlm_bw_transport_if<Protocol>&>(*this));
    }

    const char* kind() const override { return "tcgen05::models::TlmScoreboard"; }

private:
    using Payload = tlm::tlm_generic_payload;
    using Time = sc_core::sc_time;

    void b_transport(Payload& payload, Time& delay) override {
        see_request(payload);
        to_design->b_transport(payload, delay);
        see_response(payload);
    }

    tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                       Time& delay) override {
        if (phase != tlm::BEGIN_REQ) return to_design->nb_transport_fw(payload, phase, delay);
        see_request(payload);
        const tlm::tlm_sync_enum status = to_design->nb_transport_fw(payload, phase, delay);
        if (status == tlm::TLM_COMPLETED ||
            (status == tlm::TLM_UPDATED && phase == tlm::BEGIN_RESP)) {
            see_response(payload);
        }
        return status;
    }

    tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                       Time& delay) override {
        if (phase == tlm::BEGIN_RESP) see_response(payload);
        return from_initiator->nb_transport_bw(payload, phase, delay);
    }

    bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) override {
        return to_design->get_direct_mem_ptr(payload, dmi);
    }
    unsigned transport_dbg(Payload& payload) override { return to_design->transport_dbg(payload); }
    void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override {
        from_initiator->invalidate_direct_mem_ptr(first, last);
    }

    /// Null for a transaction that is no MMA, which goes by unchecked.
    static const MmaExtension* mma_in(const Payload& payload) {
        if (payload.get_command() != tlm::TLM_IGNORE_COMMAND) return nullptr;
        return payload.get_extension<MmaExtension>();
    }
    static Tag tag_of(const Payload& payload) { return reinterpret_cast<std::uintptr_t>(&payload); }

    void see_request(const Payload& payload) {
        if (const MmaExtension* mma = mma_in(payload)) expect_write(mma->request, tag_of(payload));
    }

    void see_response(const Payload& payload) {
        const MmaExtension* const mma = mma_in(payload);
        if (mma == nullptr) return;
        if (payload.is_response_ok()) return observe(mma->request.d, tag_of(payload));
        observe_refusal(payload.get_response_string() + ' ' + mma->outcome.reason, tag_of(payload));
    }
};

}  // namespace tcgen05::models
