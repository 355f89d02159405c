// One SM's shared memory, tensor memory and tcgen05 issue port. See docs/instructions.md.
#pragma once

#include <cstdint>
#include <string>

#include <tcgen05/isa/detail/scheduler.h>
#include <tcgen05/models/detail/memory_target.h>
#include <tcgen05/models/detail/module_base.h>
#include <tcgen05/models/sm_issue.h>

namespace tcgen05::models {

/// Message types of the warnings about what a guest does.
inline constexpr const char* report_instruction_fault = "/tcgen05/instruction_fault";
inline constexpr const char* report_memory_access = "/tcgen05/memory_access";

/// `BusWidth` only has to match the other sockets. Every socket and port may stay unbound.
template <unsigned BusWidth = 32>
class Sm : public detail::ModuleBase, private IssueInterface {
    using Socket = tlm::tlm_target_socket<BusWidth, tlm::tlm_base_protocol_types, 0,
                                          sc_core::SC_ZERO_OR_MORE_BOUND>;

public:
    /// Both take offsets from 0. A tensor-memory cell is at byte 4 x (512 x lane + column).
    Socket smem{"smem"};
    Socket tmem{"tmem"};
    sc_core::sc_export<IssueInterface> issue{"issue"};
    /// A level, active high.
    sc_core::sc_port<sc_core::sc_signal_in_if<bool>, 1, sc_core::SC_ZERO_OR_MORE_BOUND> reset{
        "reset"};
    /// Every instruction that was issued here, as it becomes complete.
    tlm::tlm_analysis_port<isa::Receipt> completions{"completions"};

    /// Throws `Error` for a configuration that cannot work.
    explicit Sm(const sc_core::sc_module_name& module_name, const SmConfig& config = {})
        : ModuleBase(module_name, config.timing.clock_hz),
          config_(config),
          scheduler_(with_name_in_errors([&] { return Scheduler(config, config.host); })) {
        smem.bind(smem_target_);
        tmem.bind(tmem_target_);
        issue.bind(static_cast<IssueInterface&>(*this));
        SC_THREAD(run);
        SC_METHOD(follow_reset);
        sensitive << reset;
    }

    /// Makes this the even and `odd` the odd SM of a pair. Throws unless both are idle and in no
    /// pair, and have one clock rate.
    void pair_with(Sm& odd) {
        Scheduler::pair(scheduler_, odd.scheduler_);
        peer_ = &odd;
        odd.peer_ = this;
    }

    const SmConfig& config() const { return config_; }
    /// The memories, as DMI sees them. For testbenches.
    const isa::Memories& memories() const { return scheduler_.memories(); }
    /// Copies an image in, such as one from `isa::lay_out`. Throws if its shared memory is larger.
    /// After a refused `mma`, `cp`, `shift` or `st`, it also lets commits and loads succeed again.
    void preload(const isa::Memories& image) { scheduler_.preload(image); }
    const char* kind() const override { return "tcgen05::models::Sm"; }
    /// Counts only the instructions that are complete.
    Statistics statistics() const override { return scheduler_.statistics(name()); }

    /// `busy` and `queue_length`, of the tensor core.
    void add_waves(sc_core::sc_trace_file* file) override {
        add_wave(file, busy_, "busy");
        add_wave(file, queue_length_, "queue_length");
    }

private:
    using SC_CURRENT_USER_MODULE = Sm;  // NOLINT(readability-identifier-naming)
    using Memory = isa::detail::Memory;
    using Scheduler = isa::detail::Scheduler;

    Ticket mma(const isa::MmaInstruction& instruction, Time& delay) override {
        return accept(instruction, delay);
    }
    Ticket cp(const isa::CopyInstruction& instruction, Time& delay) override {
        return accept(instruction, delay);
    }
    Ticket shift(const isa::ShiftInstruction& instruction, Time& delay) override {
        return accept(instruction, delay);
    }
    Ticket ld(const isa::TmemAccess& access, Time& delay) override { return accept(access, delay); }
    Ticket st(const isa::TmemAccess& access, const isa::Registers& registers,
              Time& delay) override {
        return accept(isa::detail::Store{access, registers}, delay);
    }
    Ticket commit(const isa::CommitInstruction& instruction, Time& delay) override {
        return accept(instruction, delay);
    }
    std::uint64_t arrivals(std::uint32_t barrier) const override {
        return scheduler_.arrivals(barrier);
    }
    std::uint64_t failed_commits(std::uint32_t barrier) const override {
        return scheduler_.failed_commits(barrier);
    }
    const sc_core::sc_event& completion_event() const override { return completed_; }

    Ticket accept(const isa::detail::AnyInstruction& instruction, Time& delay) {
        const Time& now = sc_core::sc_time_stamp();
        // This can allocate, so it comes before the instruction occupies the pipe.
        due_.notify(sc_core::SC_ZERO_TIME);
        Ticket ticket = scheduler_.issue(instruction, now.value(), delay.value(), clock());
        if (ticket->complete) {
            announce(*ticket);
            return ticket;
        }
        delay = time_of(ticket->queued) - now;
        trace_line([&] {
            return label(*ticket) + " is queued at cycle " + std::to_string(ticket->queued) +
                   ", starts at " + std::to_string(ticket->cycles.start) + ", is done at " +
                   std::to_string(ticket->cycles.done) +
                   (ticket->timing_measured ? "" : " (timing not measured)");
        });
        return ticket;
    }

    /// A thread, because under SystemC 2.3.4 AddressSanitizer misreads an exception in a method,
    /// even one that is caught, and a late fault is one.
    void run() {
        for (;;) {
            catch_up();
            sc_core::wait(due_);
        }
    }

    /// Does all that is due by the kernel's time.
    void catch_up() {
        while (const auto ended = scheduler_.advance(sc_core::sc_time_stamp().value())) {
            finish(*ended);
        }
        if (const auto next = scheduler_.next_due()) {
            due_.notify(Time::from_value(*next) - sc_core::sc_time_stamp());
        }
        for (Sm* sm : {this, peer_}) {
            if (sm == nullptr) continue;
            sm->busy_ = sm->scheduler_.running() > 0;
            sm->queue_length_ = sm->scheduler_.waiting();
        }
    }

    void follow_reset() {
        if (reset.size() == 0) return;
        catch_up();
        for (const auto& dropped : scheduler_.set_reset(reset->read())) finish(dropped);
        catch_up();
    }

    void finish(const Scheduler::Ended& ended) {
        Sm& issuer = ended.issuer == &scheduler_ ? *this : *peer_;
        if (ended.unit != nullptr) issuer.record_run(ended);
        issuer.announce(*ended.ticket);
        completed_.notify(sc_core::SC_ZERO_TIME);
        if (peer_ != nullptr) peer_->completed_.notify(sc_core::SC_ZERO_TIME);
    }

    /// An instruction that was issued here has run.
    void record_run(const Scheduler::Ended& ended) {
        const isa::Receipt& receipt = *ended.ticket;
        if (receipt.own_datapath && !config().timing_only) announce_own_datapath();
        if (!recording() && !(ended.on_pair && peer_->recording())) return;
        const std::string what = description(receipt);
        const Slice work{{}, {}, what, receipt.index};
        record(work, ended.unit, receipt.queued, receipt.cycles);
        if (ended.on_pair) peer_->record(work, ended.unit, receipt.cycles.start, receipt.cycles);
    }

    void announce(const isa::Receipt& receipt) {
        for (const std::string& rule : receipt.verdict.warnings) {
            warn_once(report_unconfirmed_rule, rule);
        }
        if (!receipt.verdict.legal()) {
            warn(report_instruction_fault, label(receipt) + ": " + receipt.verdict.reason);
        }
        completions.write(receipt);
    }

    std::string description(const isa::Receipt& receipt) const {
        const bool is_mma = receipt.name.rfind("mma", 0) == 0;
        return receipt.name + remark(receipt.own_datapath, is_mma && config().timing_only);
    }

    std::string label(const isa::Receipt& receipt) const {
        return '#' + std::to_string(receipt.index) + ' ' + description(receipt);
    }

    detail::MemoryTarget::Owner owner_of(Memory memory, const char* socket) {
        const auto prepare = [this] {
            catch_up();
            return time_of(config().memory_cycles);
        };
        const auto refused = [this, socket](const tlm::tlm_generic_payload& payload,
                                            const std::string& reason) {
            warn(report_memory_access, "refused " + std::to_string(payload.get_data_length()) +
                                           " bytes at " + socket + " address " +
                                           detail::hex(payload.get_address()) + ": " + reason);
        };
        const auto why_unreadable = [this, memory](std::size_t address, std::size_t count) {
            return scheduler_.why_unreadable(memory, address, count);
        };
        const auto written = [this, memory](std::size_t address, std::size_t count) {
            scheduler_.note_write(memory, address, count);
        };
        return {prepare, refused, why_unreadable, written};
    }

    SmConfig config_;
    Scheduler scheduler_;
    detail::MemoryTarget smem_target_{scheduler_.memories().smem.data(), memories().smem.size(),
                                      owner_of(Memory::shared, "smem")};
    detail::MemoryTarget tmem_target_{scheduler_.memories().tmem.data(),
                                      isa::TensorMemory::size_bytes,
                                      owner_of(Memory::tensor, "tmem")};
    Sm* peer_ = nullptr;
    sc_core::sc_event due_;
    sc_core::sc_event completed_;
    bool busy_ = false;
    unsigned queue_length_ = 0;
};

}  // namespace tcgen05::models
