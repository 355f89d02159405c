// Runs compiled kernels on a platform's own memory. See docs/tlm.md.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <list>
#include <string>

#include <tcgen05/detail/tensor_pipe.h>
#include <tcgen05/gpu/launch.h>
#include <tcgen05/models/detail/dma.h>
#include <tcgen05/models/detail/module_base.h>

namespace tcgen05::models {

/// The width only has to match the other socket.
template <unsigned BusWidth = 32>
class Gpu : public detail::ModuleBase, private gpu::GlobalMemory, private Timeline {
public:
    /// To global memory. A kernel's pointers are addresses on this socket.
    tlm::tlm_initiator_socket<BusWidth> memory{"memory"};

    /// Throws `Error` for a configuration that cannot work.
    explicit Gpu(const sc_core::sc_module_name& module_name, const GpuModuleConfig& config = {})
        : ModuleBase(module_name, config.timing.clock_hz),
          config_(config),
          totals_(with_name_in_errors([&] {
              return tcgen05::detail::TensorPipe(config, config.host).statistics(name());
          })) {
        memory.bind(port_);
    }

    /// Waits for earlier launches, runs the kernel, and returns when it has ended. Call it from a
    /// thread process. It throws what `gpu::launch` throws, and the next launch then starts.
    gpu::Report launch(const gpu::Program& program, const gpu::Launch& launch) {
        detail::require_thread(*this, "launch");
        const Cycles arrival = now();
        const Turn turn(*this);
        while (!turn.has_come()) sc_core::wait(turn_ended_);
        try {
            return run(program, launch, arrival);
        } catch (const Error& error) {
            ++totals_.refusals;
            trace_line([&] { return std::string("a launch fails: ") + error.what(); });
            throw;
        }
    }

    const GpuModuleConfig& config() const { return config_; }
    const char* kind() const override { return "tcgen05::models::Gpu"; }

    /// The cycles are the mean over all the SMs, so `utilisation` is the whole GPU's.
    Statistics statistics() const override {
        Statistics mean = totals_;
        for (const auto cycles : working_cycles) mean.*cycles /= config_.timing.sm_count;
        mean.idle = last_end_ - std::min(last_end_, mean.cycles());
        return mean;
    }

    void record_to(Timeline* timeline) override {
        Module::record_to(timeline);
        destination_ = timeline;
    }

    void add_waves(sc_core::sc_trace_file* file) override {
        add_wave(file, busy_, "busy");
        add_wave(file, queue_length_, "queue_length");
    }

private:
    using Direction = tcgen05::detail::Direction;

    static constexpr std::array working_cycles{&Statistics::busy,          &Statistics::smem_stall,
                                               &Statistics::issue_stall,   &Statistics::copy_stall,
                                               &Statistics::latency_stall, &Statistics::dma_stall};

    /// A place in the queue. It is given up however the launch ends, even if its process is killed.
    class Turn {
    public:
        explicit Turn(Gpu& owner) : owner_(owner) {
            owner_.queue_.push_back(this);
            owner_.show_queue();
        }
        ~Turn() {
            owner_.queue_.remove(this);
            owner_.show_queue();
            owner_.turn_ended_.notify(sc_core::SC_ZERO_TIME);
        }
        Turn(const Turn&) = delete;
        Turn& operator=(const Turn&) = delete;

        bool has_come() const { return owner_.queue_.front() == this; }

    private:
        Gpu& owner_;
    };

    void show_queue() {
        busy_ = !queue_.empty();
        queue_length_ = busy_ ? static_cast<unsigned>(queue_.size() - 1) : 0;
    }

    gpu::Report run(const gpu::Program& program, const gpu::Launch& launch, Cycles arrival) {
        const Cycles start = now();
        const std::string& kernel = program.kernel(launch.entry).name;
        trace_line([&] { return kernel + " starts at cycle " + std::to_string(start); });
        gpu::RunOptions options;
        options.host = config_.host;
        if (recording()) options.timeline = this;
        options.first_cycle = start;
        options.in_module = true;
        options.on_progress = [&](const gpu::Progress& done) { wait_until(start + done.cycle); };
        gpu::Report report = gpu::launch(program, launch, *this, config_, options);
        wait_until(start + report.cycles);

        // Later only if a target has waited.
        last_end_ = std::max(start + report.cycles, now());
        const bool own_datapath = count(report);
        totals_.queue_wait += start - arrival;
        const std::string note = remark(own_datapath, config_.timing_only);
        const std::string label = kernel + note;
        const Slice work{{}, {}, label, totals_.operations - 1};
        record(work, "kernels queue", arrival, start);
        record(work, "kernels", start, last_end_);
        trace_line(
            [&] { return kernel + " is done at cycle " + std::to_string(last_end_) + note; });
        for (const std::string& rule : report.warnings) warn_once(report_unconfirmed_rule, rule);
        if (port_.saw_false_grant()) warn_once(report_protocol, detail::Dma::false_grant_warning);
        if (own_datapath) announce_own_datapath();
        return report;
    }

    /// Returns whether any of the kernel's arithmetic was not Blackwell's.
    bool count(const gpu::Report& report) {
        bool own_datapath = false;
        for (const Statistics& sm : report.sms) {
            totals_.instructions += sm.instructions;
            totals_.macs += sm.macs;
            for (const auto cycles : working_cycles) totals_.*cycles += sm.*cycles;
            own_datapath = own_datapath || sm.own_datapath_operations != 0;
        }
        ++totals_.operations;
        if (own_datapath) ++totals_.own_datapath_operations;
        return own_datapath;
    }

    Cycles now() { return clock().cycle_at(sc_core::sc_time_stamp().value()); }

    void wait_until(Cycles cycle) {
        const sc_core::sc_time time = time_of(cycle);
        if (time > sc_core::sc_time_stamp()) sc_core::wait(time - sc_core::sc_time_stamp());
    }

    // What the kernel sees.

    void read(std::uint64_t address, void* data, std::size_t bytes) override {
        move(Direction::read, address, static_cast<std::uint8_t*>(data), bytes);
        totals_.bytes_read += bytes;
    }

    void write(std::uint64_t address, const void* data, std::size_t bytes) override {
        move(Direction::write, address, static_cast<std::uint8_t*>(const_cast<void*>(data)), bytes);
        totals_.bytes_written += bytes;
    }

    void move(Direction direction, std::uint64_t address, std::uint8_t* data, std::size_t bytes) {
        const auto failure = [&](std::uint64_t at, const std::string& reason) {
            return Error(ErrorCode::buffer,
                         std::string(direction == Direction::read ? "a read" : "a write") + " at " +
                             detail::hex(at) + " failed: " + reason);
        };
        if (address >= gpu::global_memory_end) throw failure(address, "it is beyond global memory");
        for (std::size_t done = 0; done < bytes;) {
            // The SMs' own ports time the accesses, so the memory's delays do not count.
            const std::size_t moved =
                port_.move(direction, address + done, data + done, bytes - done);
            if (moved == 0) throw failure(address + done, port_.refusal());
            done += moved;
        }
    }

    /// Names each SM as a child of this module, so that two GPUs can share a timeline.
    void add(const Slice& slice) noexcept override {
        if (destination_ == nullptr) return;
        child_name_.assign(name()).append(".").append(slice.module);
        Slice named = slice;
        named.module = child_name_;
        destination_->add(named);
    }

    GpuModuleConfig config_;
    Statistics totals_;  ///< With the cycles summed over the SMs, and none idle.
    Cycles last_end_ = 0;
    detail::Dma port_{memory, config_.dma};
    std::list<const Turn*> queue_;  ///< The first is running.
    sc_core::sc_event turn_ended_;
    Timeline* destination_ = nullptr;
    std::string child_name_;
    bool busy_ = false;
    unsigned queue_length_ = 0;
};

}  // namespace tcgen05::models
