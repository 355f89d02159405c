// The tensor core as a TLM-2.0 target: one transaction is one MMA of any size. See docs/tlm.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <optional>
#include <string>
#include <string_view>

#include <tcgen05/detail/tensor_pipe.h>
#include <tcgen05/executor.h>
#include <tcgen05/models/detail/activity.h>
#include <tcgen05/models/detail/four_phase.h>
#include <tcgen05/models/transaction.h>

namespace tcgen05::models {

/// It never waits. Blocking and non-blocking calls share one pipeline, and both write D in the call
/// that brings the request. `BusWidth` only has to match the other socket. `Protocol` must use the
/// generic payload and `tlm_phase`, of which it reads only the command and the extension. If the
/// time resolution is coarser than a cycle, an arrival at the time of the last `done`, or else
/// `free`, counts as that cycle.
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
        : TensorCore(module_name, config, config) {}

    const TensorCoreConfig& config() const { return config_; }
    const char* kind() const override { return "tcgen05::models::TensorCore"; }
    /// A request is counted during its transport call, ahead of its modelled time.
    Statistics statistics() const override { return pipe_.statistics(name()); }

    /// `busy` is high from a request's start to its completion, and `queue_length` counts requests
    /// that have not started. Run a little past the last completion to see `busy` fall.
    void add_waves(sc_core::sc_trace_file* file) override {
        has_waves_ = true;
        add_wave(file, activity_.busy, "busy");
        add_wave(file, activity_.queue_length, "queue_length");
    }

protected:
    /// For `RtlTensorCore`, whose pipe only checks, queues and counts.
    TensorCore(const sc_core::sc_module_name& module_name, const TensorCoreConfig& config,
               const ModelConfig& pipe_config)
        : FourPhaseTarget(module_name, config.timing),
          config_(config),
          pipe_(with_name_in_errors([&] { return TensorPipe(pipe_config, config.host); })) {
        socket.bind(static_cast<tlm::tlm_fw_transport_if<Protocol>&>(*this));
    }

private:
    using TensorPipe = tcgen05::detail::TensorPipe;
    using Ticks = tcgen05::detail::Ticks;

    /// The first step of a request. It may refuse, and must not write D.
    virtual Timing prepare(const Request& request) {
        return mma_timing(request.operation, request.m(), request.n(), request.k(), config_.timing);
    }
    /// The last step, which cannot fail. It returns the name of what computed D.
    virtual std::string_view deliver(const Request& /*request*/, std::string_view pipes_engine) {
        return pipes_engine;
    }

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

    /// Moves no bytes, but gives the request the datapath that it would run with.
    unsigned transport_dbg(Payload& payload) override {
        auto* const extension = payload.get_extension<MmaExtension>();
        try {
            if (extension != nullptr) {
                extension->request = DirectExecutor(config_).as_run(extension->request);
            }
        } catch (const Error&) {
            payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
        }
        return 0;
    }

    std::optional<Completion> serve(Payload& payload, Time& delay) final {
        payload.set_dmi_allowed(false);
        auto* const extension = payload.get_extension<MmaExtension>();
        if (extension == nullptr) {
            pipe_.count_refusal();
            payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
            warn(report_no_extension, "refused a transaction that has no MmaExtension");
            return std::nullopt;
        }
        std::optional<Completion> completion;
        try {
            completion = execute_or_refuse(payload, *extension, delay);
            if (completion) {
                delay = completion->done - sc_core::sc_time_stamp();
                report(*completion, extension->request);
            } else {
                trace_line([&] { return "refused: " + extension->outcome.reason; });
            }
        } catch (const std::bad_alloc&) {
            // Once D is written the request has succeeded, even if there is no memory to report it.
            if (!completion) refuse_for_lack_of_memory(payload);
        }
        if (!completion) pipe_.count_refusal();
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

    /// Every check and allocation happens before the pipe writes D.
    Completion execute(const Request& request, Ticks time, Outcome& outcome) {
        const tcgen05::detail::Passage passage =
            pipe_.plan(pipe_.arrival_at(time, clock()), prepare(request));
        const Slot& slot = passage.slot;
        outcome.code = ErrorCode::none;
        outcome.reason.clear();
        outcome.cycles = slot;
        outcome.free = time_of(slot.free);
        outcome.done = time_of(slot.done);
        detail::Activity::Span span;
        if (has_waves_) {
            span = activity_.reserve(time_of(passage.queued), time_of(slot.start), outcome.done);
        }
        const auto result = pipe_.run(request, passage);
        if (has_waves_) span.add();
        outcome.engine = deliver(request, result.engine);
        outcome.own_datapath = result.own_datapath;
        return {result.index,    request.operation, request.m(), request.n(),  request.k(),
                passage.arrival, passage.queued,    slot,        outcome.done, result.own_datapath};
    }

    /// Gives the warning, the timeline's slices and the trace line of a request that has run.
    void report(const Completion& planned, const Request& request) {
        if (planned.own_datapath && !request.datapath && !config_.timing_only) {
            announce_own_datapath();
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

    /// Warns once of each unconfirmed rule, but not for a request that will be refused.
    void warn_of_rules(const Request& request) {
        for (const std::string& rule : warnings(request)) {
            if (!has_warned(rule) && check(request).legal())
                warn_once(report_unconfirmed_rule, rule);
        }
    }

    TensorCoreConfig config_;
    TensorPipe pipe_;
    detail::Activity activity_{"activity"};
    bool has_waves_ = false;
};

}  // namespace tcgen05::models
