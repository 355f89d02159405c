// When each instruction runs. prepare.cpp says what it does.
#include <tcgen05/isa/detail/scheduler.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <new>
#include <utility>

#include "core/support/text.h"
#include "gpu/tcgen05/races.h"
#include "gpu/tcgen05/work.h"

namespace tcgen05::isa::detail {
namespace {

Region region_of(Memory memory, std::size_t address, std::size_t count) {
    const std::size_t first = (memory == Memory::tensor ? tmem_base : 0) + address;
    return Region({{first, first + count}});
}

}  // namespace

Scheduler::Scheduler(const ModelConfig& config, const HostOptions& host, Races races)
    : pipe_(config, host),
      quarters_(4, Pipeline(config.timing.queue_depth)),
      options_{config.strict, host},
      memories_{SharedMemory(config.timing.smem_bytes), {}},
      races_(races == Races::by_timing ? std::make_unique<RaceDetector>(memories_) : nullptr) {}

Scheduler::~Scheduler() = default;

void Scheduler::pair(Scheduler& even, Scheduler& odd) {
    if (&even == &odd || even.peer_ != nullptr || odd.peer_ != nullptr) {
        fail(ErrorCode::value, "a pair needs two SMs that are in no pair yet");
    }
    if (even.config().timing.clock_hz != odd.config().timing.clock_hz) {
        fail(ErrorCode::value, "clock_hz is ", even.config().timing.clock_hz, " and ",
             odd.config().timing.clock_hz, ", but a pair has one clock");
    }
    if (even.config().timing_only != odd.config().timing_only) {
        fail(ErrorCode::value, "timing_only is set on one SM, but a pair computes D in both");
    }
    if (even.next_due() || odd.next_due()) {
        fail(ErrorCode::value, "an SM cannot join a pair while it has instructions to run");
    }
    even.peer_ = &odd;
    odd.peer_ = &even;
    odd.is_odd_ = true;
    odd.agenda_ = even.agenda_;
}

void Scheduler::preload(const Memories& image) {
    std::memmove(memories_.smem.at(0, image.smem.size()), image.smem.data(), image.smem.size());
    std::memmove(memories_.tmem.data(), image.tmem.data(), TensorMemory::size_bytes);
    note_write(Memory::shared, 0, image.smem.size());
    note_write(Memory::tensor, 0, TensorMemory::size_bytes);
    failure_.clear();
    for (auto& [address, barrier] : barriers_) barrier.failed_commits = 0;
}

void Scheduler::note_write(Memory memory, std::size_t address, std::size_t count) {
    if (races_ && next_due()) races_->check(region_of(memory, address, count));
}

std::string Scheduler::why_unreadable(Memory memory, std::size_t address, std::size_t count) const {
    return races_ && next_due() ? races_->why_unreadable(region_of(memory, address, count)) : "";
}

std::uint64_t Scheduler::arrivals(std::uint32_t barrier) const {
    const auto found = barriers_.find(barrier);
    return found == barriers_.end() ? 0 : found->second.arrivals;
}

std::uint64_t Scheduler::failed_commits(std::uint32_t barrier) const {
    const auto found = barriers_.find(barrier);
    return found == barriers_.end() ? 0 : found->second.failed_commits;
}

Ticket Scheduler::issue(const AnyInstruction& instruction, Ticks now, Ticks delay,
                        const Clock& clock) {
    const auto work = std::make_shared<Work>();
    work->issuer = this;
    work->receipt.index = issued_++;
    work->order = agenda_->issued++;
    try {
        std::visit([this, &work](const auto& each) { this->prepare(each, *work); }, instruction);
        if (in_reset_) fail(ErrorCode::target, "the SM is in reset");
        if (delay > std::numeric_limits<Ticks>::max() - now) {
            fail(ErrorCode::limit, "the delay reaches past the end of simulated time");
        }
        schedule(work, now + delay, clock);
        if (work->depends_on_results && !failure_.empty()) {
            refuse(work->receipt, ErrorCode::value, failure_);
        }
    } catch (const Error& error) {
        work->receipt.verdict.warnings.clear();
        refuse(work->receipt, error.code(), error.what());
        end(work);
    }
    return {work, &work->receipt};
}

void Scheduler::schedule(const std::shared_ptr<Work>& work, Ticks time, const Clock& clock) {
    Passage& passage = work->passage;
    Pipeline* const peer_unit = work->on_pair ? &peer_->pipe_ : nullptr;
    std::multimap<Cycles, Step> steps;
    const auto add_step = [&](Cycles cycle, Phase phase) {
        steps.emplace(cycle, Step{clock.time_of(cycle), phase, work});
    };
    if (work->unit == nullptr) {
        // A commit takes no time: an MMA's measured latency includes its commit and the wait.
        passage.queued = pipe_.arrival_at(time, clock);
        const Cycles done = std::max(passage.queued, pipe_.done());
        passage.slot = {done, done, done};
        add_step(done, Phase::done);
    } else {
        passage = work->unit->plan_in_order(work->unit->arrival_at(time, clock), passage.timing,
                                            peer_unit);
        add_step(passage.queued, Phase::queued);
        add_step(passage.slot.start, Phase::start);
        add_step(passage.slot.done, Phase::done);
    }
    work->receipt.queued = passage.queued;
    work->receipt.cycles = passage.slot;
    claim(*work);

    // Nothing below can fail or allocate, so a failure above leaves the pipelines as they were.
    if (work->unit != nullptr) work->unit->occupy(passage, peer_unit);
    while (!steps.empty()) agenda_->steps.insert(steps.extract(steps.begin()));
}

void Scheduler::claim(Work& work) {
    const std::vector<Scheduler*> sms = work.sms();
    try {
        for (std::size_t sm = 0; sm < sms.size(); ++sm) {
            const Claim claim{work.claim.kind, work.claim.warp, work.receipt.footprints[sm].get(),
                              &work.receipt};
            if (claim.footprint != nullptr && sms[sm]->races_)
                sms[sm]->races_->add(claim, work.passage.arrival);
        }
    } catch (const std::bad_alloc&) {
        for (Scheduler* sm : sms) {
            if (sm->races_) sm->races_->remove(work.receipt);
        }
        throw;
    }
}

void Scheduler::record_failure(const Work& failed) {
    const std::string reason = concat("it follows ", label(failed.receipt),
                                      failed.issuer == this ? "" : " of the other SM",
                                      ", which was refused: reset or preload the SM to go on");
    if (failure_.empty()) failure_ = reason;
    for (const auto& [cycle, step] : agenda_->steps) {
        Work& work = *step.work;
        if (work.issuer == this && work.depends_on_results && work.order > failed.order) {
            refuse(work.receipt, ErrorCode::value, reason);
        }
    }
}

const Footprint& Scheduler::footprint(const Ticket& ticket, std::size_t sm) {
    static const Footprint nothing;
    const auto& bytes = static_cast<const FullReceipt&>(*ticket).footprints.at(sm);
    return bytes ? *bytes : nothing;
}

std::optional<Ticks> Scheduler::next_due() const {
    if (agenda_->steps.empty()) return std::nullopt;
    return agenda_->steps.begin()->second.time;
}

void Scheduler::track(const Step& step) {
    const Work& work = *step.work;
    if (!work.on_tensor_core) return;
    if (step.phase == Phase::queued) {
        ++work.issuer->waiting_;
        return;
    }
    if (step.phase == Phase::start) --work.issuer->waiting_;
    for (Scheduler* sm : work.sms()) {
        sm->running_ = step.phase == Phase::start ? sm->running_ + 1 : sm->running_ - 1;
    }
}

void Scheduler::count(const Work& work) {
    for (Scheduler* sm : work.sms()) {
        Passage passage = work.passage;
        // It waited only in the issuer's queue.
        if (sm != work.issuer) passage.arrival = passage.slot.start;
        if (work.on_tensor_core) sm->pipe_.count_cycles(passage);
        if (work.receipt.verdict.legal()) sm->pipe_.count_work(work.done);
    }
}

void Scheduler::complete(Work& work) {
    for (Scheduler* sm : work.sms()) {
        if (sm->races_) sm->races_->check(work.receipt);
    }
    try {
        if (work.receipt.verdict.legal()) {
            work.at_completion();
        } else if (work.at_refusal) {
            work.at_refusal();
        }
    } catch (const Error& error) {
        refuse(work.receipt, error.code(), error.what());
    }
}

Scheduler::Ended Scheduler::end(const std::shared_ptr<Work>& work) {
    const bool refused = !work->receipt.verdict.legal();
    Scheduler& issuer = *work->issuer;
    if (refused) issuer.pipe_.count_refusal();
    if (refused && work->is_store) {
        // The peer's next MMA on the pair would read the cells that were not written.
        issuer.record_failure(*work);
        if (issuer.peer_ != nullptr && !issuer.in_reset_) issuer.peer_->record_failure(*work);
    }
    for (Scheduler* sm : work->sms()) {
        if (sm->races_) sm->races_->remove(work->receipt);
        if (refused && work->on_tensor_core) sm->record_failure(*work);
    }
    work->receipt.complete = true;
    // Only a caller that finds races can still want them, and others may keep many tickets.
    if (issuer.races_) work->receipt.footprints = {};
    work->at_start = work->at_completion = work->at_refusal = nullptr;
    return {work->issuer, Ticket(work, &work->receipt)};
}

std::optional<Scheduler::Ended> Scheduler::advance(Ticks now) {
    while (!agenda_->steps.empty() && agenda_->steps.begin()->second.time <= now) {
        const Step step = std::move(agenda_->steps.begin()->second);
        agenda_->steps.erase(agenda_->steps.begin());
        track(step);
        if (step.phase == Phase::start && step.work->at_start) step.work->at_start();
        if (step.phase != Phase::done) continue;
        complete(*step.work);
        count(*step.work);
        Ended ended = end(step.work);
        ended.unit = step.work->unit_name;
        ended.on_pair = step.work->on_pair;
        return ended;
    }
    return std::nullopt;
}

std::vector<Scheduler::Ended> Scheduler::set_reset(bool on) {
    if (in_reset_ && !on) failure_.clear();
    in_reset_ = on;
    std::vector<Ended> dropped;
    if (!on) return dropped;
    std::vector<std::shared_ptr<Work>> unfinished;
    for (auto next = agenda_->steps.begin(); next != agenda_->steps.end();) {
        const Step& step = next->second;
        if (step.work->issuer != this && !step.work->on_pair) {
            ++next;
            continue;
        }
        track(step);
        if (step.phase == Phase::done) {
            refuse(step.work->receipt, ErrorCode::target, "a reset dropped it");
            unfinished.push_back(step.work);
        }
        next = agenda_->steps.erase(next);
    }
    dropped.reserve(unfinished.size());
    for (const std::shared_ptr<Work>& work : unfinished) dropped.push_back(end(work));
    pipe_.clear();
    for (Pipeline& quarter : quarters_) quarter.clear();
    barriers_.clear();
    return dropped;
}

}  // namespace tcgen05::isa::detail
