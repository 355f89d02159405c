// The modules' side of `Module`, and their clock. Nothing in this folder is public interface.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <utility>

#include <tcgen05/config.h>
#include <tcgen05/detail/pipeline.h>
#include <tcgen05/models/module.h>
#include <tcgen05/timing.h>

namespace tcgen05::models::detail {

inline std::string hex(std::uint64_t value) {
    std::ostringstream text;
    text << "0x" << std::hex << value;
    return text.str();
}

/// Throws unless the caller, a member of `owner`, may wait.
inline void require_thread(const sc_core::sc_object& owner, const char* caller) {
    if (sc_core::sc_get_status() == sc_core::SC_RUNNING &&
        sc_core::sc_get_current_process_handle().proc_kind() == sc_core::SC_THREAD_PROC_) {
        return;
    }
    throw Error(ErrorCode::value,
                std::string(owner.name()) + ": " + caller +
                    "() waits, so call it from a thread process: SC_THREAD or sc_spawn");
}

class ModuleBase : public Module {
protected:
    ModuleBase(const sc_core::sc_module_name& module_name, std::uint64_t clock_hz)
        : Module(module_name), clock_hz_(clock_hz) {}

    /// A tick is the kernel's time resolution. The clock is made on first use, because SystemC
    /// does not let the user set the resolution once it has been read.
    const tcgen05::detail::Clock& clock() {
        if (!clock_) {
            const double exponent = std::log10(sc_core::sc_get_time_resolution().to_seconds());
            clock_ = tcgen05::detail::Clock(clock_hz_, static_cast<int>(std::lround(exponent)));
        }
        return *clock_;
    }

    sc_core::sc_time time_of(Cycles cycle) {
        return sc_core::sc_time::from_value(clock().time_of(cycle));
    }

    void warn(const char* type, const std::string& message) const {
        SC_REPORT_WARNING(type, named(message).c_str());
    }

    /// A message that this instance has given before is left out.
    void warn_once(const char* type, const std::string& message) {
        if (warned_.insert(message).second) warn(type, message);
    }
    bool has_warned(const std::string& message) const { return warned_.count(message) != 0; }

    /// Returns `make()`. If that throws `Error`, the instance's name is put before the message.
    template <typename Make>
    auto with_name_in_errors(const Make& make) const {
        try {
            return make();
        } catch (const Error& error) {
            throw Error(error.code(), named(error.what()));
        }
    }

    bool tracing() const { return tracing_; }
    /// `describe` returns the line, and is not called while tracing is off.
    template <typename Describe>
    void trace_line(const Describe& describe) const {
        if (tracing_) SC_REPORT_INFO(report_trace, named(describe()).c_str());
    }

    /// Call it for each result of the configuration's datapath.
    void announce_own_datapath() {
        if (std::exchange(announced_datapath_, true)) return;
        warn(report_own_datapath, "it computes with its own datapath: results are not Blackwell's");
    }

    /// What follows the name of a piece of work, in a trace line or a timeline.
    static std::string remark(bool own_datapath, bool timing_only) {
        if (timing_only) return " (timing only)";
        return own_datapath ? std::string(" (") + tcgen05::detail::own_datapath_label + ')' : "";
    }

    bool recording() const { return timeline_ != nullptr; }
    /// Records a span with the name and the index of `work`. An empty span is left out.
    void record(Slice work, const std::string& unit, Cycles start, Cycles end) const {
        if (timeline_ == nullptr || start == end) return;
        work.module = name();
        work.unit = unit;
        work.clock_hz = clock_hz_;
        work.start = start;
        work.end = end;
        timeline_->add(work);
    }
    /// Records the three spans of a pipelined unit: at work, awaiting the result, and queued.
    void record(const Slice& work, const std::string& unit, Cycles queued, const Slot& slot) const {
        record(work, unit, slot.start, slot.free);
        record(work, unit + " latency", slot.free, slot.done);
        record(work, unit + " queue", queued, slot.start);
    }

    /// `value` is a member or a port. The kernel samples it at the end of every time step.
    template <typename Value>
    void add_wave(sc_core::sc_trace_file* file, const Value& value, const char* wave_name) const {
        sc_core::sc_trace(file, value, std::string(name()) + '.' + wave_name);
    }

private:
    std::string named(const std::string& message) const { return name() + (": " + message); }

    std::uint64_t clock_hz_;
    std::optional<tcgen05::detail::Clock> clock_;
    std::set<std::string> warned_;
    bool announced_datapath_ = false;
};

}  // namespace tcgen05::models::detail
