// The tensor core as a TLM-2.0 target: one transaction is one MMA of any size. See docs/tlm.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <optional>
#include <string>
#include <utility>

#include <tcgen05/models/detail/activity.h>
#include <tcgen05/models/detail/four_phase.h>
#include <tcgen05/models/transaction.h>

namespace tcgen05::models {

struct TensorCoreConfig : ModelConfig {
    /// Not explicit, so that a module takes what `io::read_config` returns.
    TensorCoreConfig(const ModelConfig& model = {}, HostOptions options = {})
        : ModelConfig(model), host(std::move(options)) {}

    HostOptions host;
};

/// It never waits. Blocking and non-blocking calls share one pipeline, and both write D in the call
/// that brings the request. `BusWidth` only has to match the other socket. `Protocol` must use the
/// generic payload and `tlm_phase`.
template <unsigned BusWidth = 32, typename Protocol = MmaProtocol>
class TensorCore : public detail::FourPhaseTarget, protected tlm::tlm_fw_transport_if<Protocol> {
public:
    tlm::tlm_target_socket<BusWidth, Protocol> socket{"socket"};
    /// Written when the initiator could first learn of the result: inside a blocking call, and at
    /// the modelled completion of a non-blocking one. It may stay unbound.
    tlm::tlm_analysis_port<Completion> completions{"completions"};

    /// Throws `Error` for a configuration that cannot work.
    explicit TensorCore(const sc_core::sc_module_name& module_name,
                        const TensorCoreConfig& config = {})
        : FourPhaseTarget(module_name, config.timing),
          config_(config),
          queue_(naming_errors([this] { return try_configuration(); })) {
        socket.bind(static_cast<tlm::tlm_fw_transport_if<Protocol>&>(*this));
    }

    const TensorCoreConfig& config() const { return config_; }
    const char* kind() const override { return "tcgen05::models::TensorCore"; }
    /// They count a request from the call that brings it, ahead of its modelled time.
    Statistics statistics() const override { return tally_.named(name()); }

    /// `busy` and `queue_length`.
    void add_waves(sc_core::sc_trace_file* file) override {
        has_waves_ = true;
        add_wave(file, activity_.busy, "busy");
        add_wave(file, activity_.queue_length, "queue_length");
    }

private:
    using Ticks = tcgen05::detail::Ticks;
    void b_transport(Payload& payload, Time& delay) override {
        if (const auto completion = serve(payload, delay)) publish(*completion);
    }

    tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                       Time& delay) override {
        return forward(payload, phase, delay);
    }

    tlm::tlm_sync_enum backward(Payload& payload, tlm::tlm_phase& phase, Time& delay) final {
        return socket->nb_transport_bw(payload, phase, delay);
    }

    /// There is no memory here, so the refusal covers every address and both directions.
    bool get_direct_mem_ptr(Payload& /*payload*/, tlm::tlm_dmi& dmi) override {
        dmi.init();
        dmi.allow_read_write();
        return false;
    }

    unsigned transport_dbg(Payload& /*payload*/) override { return 0; }

    std::optional<Completion> serve(Payload& payload, Time& delay) final {
        payload.set_dmi_allowed(false);
        auto* const extension = payload.get_extension<MmaExtension>();
        if (extension == nullptr) {
            ++tally_.counts.refusals;
            payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
            warn(report_no_extension, "refused a transaction that has no MmaExtension");
            return std::nullopt;
        }
        std::optional<Completion> completion;
        try {
            completion = execute_or_refuse(payload, *extension, delay);
        } catch (const std::bad_alloc&) {
            refuse_for_lack_of_memory(payload);
        }
        if (completion) {
            delay = completion->done - sc_core::sc_time_stamp();
            if (completion->own_datapath && !extension->request.datapath && !config_.timing_only) {
                announce_own_datapath();
            }
            observe(*completion);
        } else {
            ++tally_.counts.refusals;
            trace_line([&] { return "refused: " + extension->outcome.reason; });
        }
        return completion;
    }

    std::optional<Completion> execute_or_refuse(Payload& payload, MmaExtension& extension,
                                                const Time& delay) {
        if (payload.get_command() != tlm::TLM_IGNORE_COMMAND) {
            refuse(payload, tlm::TLM_COMMAND_ERROR_RESPONSE, ErrorCode::value,
                   "the command is a read or a write, but must be TLM_IGNORE_COMMAND");
            return std::nullopt;
        }
        try {
            warn_of_rules(extension.request);
            payload.set_response_status(tlm::TLM_OK_RESPONSE);
            return execute(extension.request, arrival_time(delay), extension.outcome);
        } catch (const Error& error) {
            refuse(payload, response_for(error.code()), error.code(), error.what());
            return std::nullopt;
        }
    }

    /// All that can refuse comes before D is written, and the pipeline moves last.
    Completion execute(const Request& request, Ticks time, Outcome& outcome) {
        const Timing timing =
            mma_timing(request.operation, request.m(), request.n(), request.k(), config_.timing);
        const Cycles arrival = pipeline_.arrival_at(time, clock());
        const Slot slot = pipeline_.plan(arrival, timing);
        outcome.code = ErrorCode::none;
        outcome.reason.clear();
        outcome.cycles = slot;
        outcome.free = time_of(slot.free);
        outcome.done = time_of(slot.done);
        const auto computed = tcgen05::detail::compute(request, config_, config_.host);
        outcome.engine = computed.engine;
        outcome.own_datapath = computed.own_datapath;
        pipeline_.occupy(slot);
        const Cycles queued = queue_.enter(arrival, slot.start);
        const std::uint64_t index = tally_.counts.operations;
        tally_.add_request(request, computed.own_datapath);
        tally_.add_time(arrival, slot, timing);
        return {index,        request.operation,
                request.m(),  request.n(),
                request.k(),  arrival,
                queued,       slot,
                outcome.done, computed.own_datapath};
    }

    void observe(const Completion& planned) {
        if (has_waves_) {
            activity_.add(time_of(planned.queued), time_of(planned.cycles.start), planned.done);
        }
        if (!recording() && !tracing()) return;
        using std::to_string;
        const std::string what = tcgen05::name(planned.operation) + ' ' + to_string(planned.m) +
                                 " x " + to_string(planned.n) + " x " + to_string(planned.k) +
                                 remark(planned.own_datapath, config_.timing_only);
        record({{}, {}, what, planned.index}, "tensor core", planned.queued, planned.cycles);
        trace_line([&] {
            return '#' + to_string(planned.index) + ' ' + what + " arrives at cycle " +
                   to_string(planned.arrival) + ", starts at " + to_string(planned.cycles.start) +
                   ", is done at " + to_string(planned.cycles.done);
        });
    }

    void publish(const Completion& completion) final { completions.write(completion); }

    static Ticks arrival_time(const Time& delay) {
        const Ticks now = sc_core::sc_time_stamp().value();
        if (delay.value() > std::numeric_limits<Ticks>::max() - now) {
            throw Error(ErrorCode::limit, "the delay is " + delay.to_string() +
                                              ", which is past the end of simulated time");
        }
        return now + delay.value();
    }

    static tlm::tlm_response_status response_for(ErrorCode code) {
        switch (code) {
        case ErrorCode::operation:
        case ErrorCode::target:
        case ErrorCode::datapath:
            return tlm::TLM_COMMAND_ERROR_RESPONSE;
        case ErrorCode::buffer:
        case ErrorCode::overlap:
            return tlm::TLM_ADDRESS_ERROR_RESPONSE;
        case ErrorCode::shape:
        case ErrorCode::limit:
            return tlm::TLM_BURST_ERROR_RESPONSE;
        default:
            return tlm::TLM_GENERIC_ERROR_RESPONSE;
        }
    }

    /// The smallest request meets every check of the configuration.
    tcgen05::detail::RequestQueue try_configuration() const {
        const Matrix zero(Format::f16, 1, 1);
        Matrix d(Format::f32, 1, 1);
        DirectExecutor(config_, config_.host).run({{}, zero, zero, {}, d});
        return tcgen05::detail::RequestQueue(config_.timing.queue_depth);
    }

    /// Only a rule that is new costs a second check, which keeps refused requests quiet.
    void warn_of_rules(const Request& request) {
        for (const std::string& rule : warnings(request)) {
            if (!has_warned(rule) && check(request).legal())
                warn_once(report_unconfirmed_rule, rule);
        }
    }

    TensorCoreConfig config_;
    tcgen05::detail::Pipeline pipeline_;
    tcgen05::detail::RequestQueue queue_;
    tcgen05::detail::Tally tally_{config_};
    detail::Activity activity_{"activity"};
    bool has_waves_ = false;
};

}  // namespace tcgen05::models
