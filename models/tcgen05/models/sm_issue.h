// How a program issues tcgen05 instructions to an `Sm`. See docs/instructions.md.
#pragma once

#include <cstdint>

#include <tcgen05/isa/issue.h>
#include <tcgen05/models/module.h>

namespace tcgen05::models {

class IssueInterface : public virtual sc_core::sc_interface {
public:
    using Ticket = isa::Ticket;
    using Time = sc_core::sc_time;

    // These never wait or throw, so any process may call them. The instruction arrives after
    // `delay`, and `delay` is extended by any wait for a place in the queue.

    virtual Ticket mma(const isa::MmaInstruction& instruction, Time& delay) = 0;
    virtual Ticket cp(const isa::CopyInstruction& instruction, Time& delay) = 0;
    virtual Ticket shift(const isa::ShiftInstruction& instruction, Time& delay) = 0;
    virtual Ticket ld(const isa::TmemAccess& access, Time& delay) = 0;
    virtual Ticket st(const isa::TmemAccess& access, const isa::Registers& registers,
                      Time& delay) = 0;
    /// Completes, and arrives on its barrier, after every `mma`, `cp` and `shift` issued before it.
    /// If one of those or an `st` was refused, it is refused too and does not arrive.
    virtual Ticket commit(const isa::CommitInstruction& instruction, Time& delay) = 0;

    /// How many commits have arrived on the barrier at this address.
    virtual std::uint64_t arrivals(std::uint32_t barrier) const = 0;
    /// Notified one delta cycle after each completion in this SM or its peer.
    virtual const sc_core::sc_event& completion_event() const = 0;
    const sc_core::sc_event& default_event() const override { return completion_event(); }

    // For a thread. They wait for a place in the queue, and not for the instruction.

    Ticket mma(const isa::MmaInstruction& instruction) {
        return stalling([&](Time& delay) { return mma(instruction, delay); });
    }
    Ticket cp(const isa::CopyInstruction& instruction) {
        return stalling([&](Time& delay) { return cp(instruction, delay); });
    }
    Ticket shift(const isa::ShiftInstruction& instruction) {
        return stalling([&](Time& delay) { return shift(instruction, delay); });
    }
    Ticket ld(const isa::TmemAccess& access) {
        return stalling([&](Time& delay) { return ld(access, delay); });
    }
    Ticket st(const isa::TmemAccess& access, const isa::Registers& registers) {
        return stalling([&](Time& delay) { return st(access, registers, delay); });
    }
    Ticket commit(const isa::CommitInstruction& instruction = {}) {
        return stalling([&](Time& delay) { return commit(instruction, delay); });
    }

    /// Waits until the instruction is complete, as `tcgen05.wait::ld` and `wait::st` do.
    Ticket wait_for(Ticket ticket) const {
        while (ticket && !ticket->complete) sc_core::wait(completion_event());
        return ticket;
    }
    /// Waits until `arrivals(barrier)` has reached `count`, as a loop on `mbarrier.try_wait` does.
    /// Returns false if it falls short because a write before a commit was refused.
    bool wait_for_arrivals(std::uint32_t barrier, std::uint64_t count) const {
        while (arrivals(barrier) + failed_commits(barrier) < count) {
            sc_core::wait(completion_event());
        }
        return arrivals(barrier) >= count;
    }

private:
    virtual std::uint64_t failed_commits(std::uint32_t barrier) const = 0;

    template <typename Issue>
    static Ticket stalling(const Issue& issue) {
        Time delay;
        Ticket ticket = issue(delay);
        if (delay != sc_core::SC_ZERO_TIME) sc_core::wait(delay);
        return ticket;
    }
};

}  // namespace tcgen05::models
