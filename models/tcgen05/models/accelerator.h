// A memory-mapped device around a `TensorCore`, in plain base protocol. See docs/platform.md.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include <tcgen05/device/detail/worker.h>
#include <tcgen05/device/interface.h>
#include <tcgen05/models/detail/cores.h>
#include <tcgen05/models/detail/dma_engine.h>
#include <tcgen05/models/detail/module_base.h>
#include <tcgen05/models/detail/register_target.h>
#include <tcgen05/models/initiator.h>
#include <tcgen05/models/tensor_core.h>

namespace tcgen05::models {

/// Message types of the warnings about what a guest does.
inline constexpr const char* report_job_fault = "/tcgen05/job_fault";
inline constexpr const char* report_register_access = "/tcgen05/register_access";

/// The widths only have to match the other sockets.
template <unsigned RegisterWidth = 32, unsigned DmaWidth = RegisterWidth>
class Accelerator : public detail::ModuleBase, private tcgen05::detail::DevicePorts {
    template <typename Interface>
    using OptionalPort = sc_core::sc_port<Interface, 1, sc_core::SC_ZERO_OR_MORE_BOUND>;

public:
    /// Takes offsets from the device's base address.
    tlm::tlm_target_socket<RegisterWidth> registers{"registers"};
    tlm::tlm_initiator_socket<DmaWidth> dma{"dma"};
    /// Both are levels, active high, and may stay unbound.
    OptionalPort<sc_core::sc_signal_inout_if<bool>> irq{"irq"};
    OptionalPort<sc_core::sc_signal_in_if<bool>> reset{"reset"};

    /// Throws `Error` for a configuration that cannot work.
    explicit Accelerator(const sc_core::sc_module_name& module_name,
                         const AcceleratorConfig& config = {})
        : ModuleBase(module_name, config.timing.clock_hz), config_(checked(config)) {
        statistics_.module = name();
        registers.bind(register_target_);
        dma.bind(memory_.port());
        SC_THREAD(work);
        SC_METHOD(drive_irq);
        sensitive << changed_;
        SC_METHOD(follow_reset);
        sensitive << reset;
    }

    const AcceleratorConfig& config() const { return config_; }
    /// For watching the tiles pass through a core. Throws `std::out_of_range` if there is none.
    TensorCore<>& core(std::size_t index = 0) { return cores_.at(index); }
    const char* kind() const override { return "tcgen05::models::Accelerator"; }
    /// Counts only the jobs that have ended.
    Statistics statistics() const override { return statistics_; }

    /// Calls `listener` with the interrupt's new level, inside the register access or the reset
    /// that changes it, or when a job ends. The `irq` port follows only a delta cycle later.
    void on_irq(std::function<void(bool)> listener) { irq_listener_ = std::move(listener); }
    /// Does what a pulse on `reset` does, at once. It never waits.
    void reset_now() {
        trace_line([] { return std::string("reset"); });
        file_.reset();
        announce_change();
    }
    /// Whether a job is queued or may still touch memory.
    bool busy() const { return file_.busy(); }
    /// Notified when `busy` becomes false.
    const sc_core::sc_event& idle_event() const { return idle_; }

    void record_to(Timeline* timeline) override {
        Module::record_to(timeline);
        for (TensorCore<>& each : cores_) each.record_to(timeline);
    }

    void add_waves(sc_core::sc_trace_file* file) override {
        add_wave(file, busy_, "busy");
        add_wave(file, queue_length_, "queue_length");
        add_wave(file, irq_level_, "irq");
        for (TensorCore<>& each : cores_) each.add_waves(file);
    }

private:
    using SC_CURRENT_USER_MODULE = Accelerator;  // NOLINT(readability-identifier-naming)
    using RegisterFile = tcgen05::detail::RegisterFile;

    const AcceleratorConfig& checked(const AcceleratorConfig& config) const {
        const Verdict verdict = check(config);
        if (!verdict.legal()) throw Error(verdict.code, name() + (": " + verdict.reason));
        return config;
    }

    // The registers.

    detail::RegisterTarget::Owner register_owner() {
        const auto refused = [this](const tlm::tlm_generic_payload& payload, const char* reason) {
            warn(report_register_access, "refused a " + std::to_string(payload.get_data_length()) +
                                             "-byte " +
                                             (payload.is_write() ? "write to " : "read of ") +
                                             detail::hex(payload.get_address()) + ": " + reason);
        };
        return {[this] { return time_of(config_.register_cycles); },
                [this](const auto&... arguments) { this->write(arguments...); }, refused};
    }

    void write(std::uint64_t offset, std::uint32_t value, const sc_core::sc_time& delay) {
        if (in_reset()) {
            warn(report_register_access, std::string("ignored a write to ") +
                                             RegisterFile::writable_name(offset) +
                                             ": the reset input is high");
            return;
        }
        const Cycles cycle = clock().cycle_at((sc_core::sc_time_stamp() + delay).value());
        trace_line([&] {
            return std::string(RegisterFile::writable_name(offset)) + " takes " +
                   detail::hex(value) + " at cycle " + std::to_string(cycle);
        });
        const auto fault = file_.write(offset, value, cycle);
        announce_change();
        if (!fault) return;
        ++statistics_.refusals;
        warn(report_job_fault, fault->reason);
    }

    /// The listener comes last, because it may use the registers.
    void announce_change() {
        changed_.notify(sc_core::SC_ZERO_TIME);
        if (std::exchange(busy_, busy()) && !busy()) idle_.notify(sc_core::SC_ZERO_TIME);
        queue_length_ = static_cast<unsigned>(file_.queued());
        if (irq_level_ == file_.irq()) return;
        irq_level_ = file_.irq();
        if (irq_listener_) irq_listener_(irq_level_);
    }

    // The processes.

    void work() {
        for (;;) {
            while (file_.queued() == 0) sc_core::wait(changed_);
            const tcgen05::detail::QueuedJob queued = file_.start();
            const auto job = [&] {
                return "job " + std::to_string(queued.number) + " at " +
                       detail::hex(queued.address);
            };
            trace_line([&] { return job() + " starts"; });
            job_number_ = queued.number;
            memory_.measure_again();
            const auto result = tcgen05::detail::run_job(queued, config_, buffers_, *this);
            tcgen05::detail::count_job(statistics_, queued, result, cores_.statistics());
            const std::string note = remark(result.own_datapath, config_.timing_only);
            record_span("jobs", (result.status() == TCGEN05_DEV_OK ? "job" : "failed job") + note,
                        result.start, result.end);
            file_.finish(result);
            announce_change();
            trace_line([&] {
                return job() + (result.status() == TCGEN05_DEV_OK ? " is done" : " fails") +
                       " at cycle " + std::to_string(result.end) + ", after " +
                       std::to_string(result.cycles) + " cycles" + note;
            });
            warn_of_targets();
            const tcgen05_dev_error code = result.fault.code;
            if (code != TCGEN05_DEV_OK && code != TCGEN05_DEV_ERROR_ABORTED) {
                warn(report_job_fault, job() + ": " + result.fault.reason);
            }
        }
    }

    void warn_of_targets() {
        if (memory_.lost_time()) {
            warn_once(
                report_protocol,
                "a target has shortened the delay of a burst, so earlier bursts may have taken "
                "too little time; it must add its latency to the delay");
        }
        if (memory_.port().saw_false_grant()) {
            warn_once(report_protocol, detail::Dma::false_grant_warning);
        }
    }

    /// The only process that writes the interrupt.
    void drive_irq() {
        if (irq.size() != 0) irq->write(irq_level_);
    }

    void follow_reset() {
        if (in_reset()) reset_now();
    }

    bool in_reset() const { return reset.size() != 0 && reset->read(); }

    // The ports through which a job runs.

    std::size_t move(tcgen05::detail::Direction direction, std::uint64_t address,
                     std::uint8_t* data, std::size_t size) override {
        return memory_.move(direction, address, data, size);
    }
    std::optional<tcgen05::detail::BusError> finish_moves() override { return memory_.finish(); }
    tcgen05::detail::TileResult compute(const Request& request, std::size_t index) override {
        const Outcome outcome =
            cores_.issue(index, request, memory_.time() - sc_core::sc_time_stamp());
        return {outcome.cycles.done, outcome.own_datapath};
    }
    void ran_epilogue(std::size_t index, Cycles start, Cycles end) override {
        record_span(("epilogue " + std::to_string(index)).c_str(), "epilogue", start, end);
    }
    void transferred(const char* what, Cycles start, Cycles end) override {
        record_span("dma", what, start, end);
    }
    Cycles now() override { return clock().cycle_at(memory_.time().value()); }
    void advance_to(Cycles cycle) override { memory_.advance_to(time_of(cycle)); }
    void catch_up() override {
        const sc_core::sc_time ahead = memory_.time() - sc_core::sc_time_stamp();
        if (ahead != sc_core::SC_ZERO_TIME) sc_core::wait(ahead);
    }
    tcgen05::detail::Stop stop() const override { return file_.stop(); }

    void record_span(const char* unit, std::string_view what, Cycles start, Cycles end) const {
        if (!recording()) return;
        record({{}, {}, what, job_number_}, unit, start, end);
    }

    AcceleratorConfig config_;
    detail::Cores cores_{config_};
    RegisterFile file_{config_};
    detail::RegisterTarget register_target_{file_, register_owner()};
    detail::DmaEngine memory_{dma, config_};
    tcgen05::detail::TileBuffers buffers_;
    sc_core::sc_event changed_;  ///< Follows any change to the registers.
    sc_core::sc_event idle_;
    std::function<void(bool)> irq_listener_;
    /// It starts with no counts, but with the cores' clock and labels.
    Statistics statistics_ = cores_.statistics();
    std::uint32_t job_number_ = 0;
    bool busy_ = false;
    unsigned queue_length_ = 0;
    bool irq_level_ = false;
};

}  // namespace tcgen05::models
