// Runs a cluster's warps and asynchronous work in the order of their times.
#include "gpu/kernel/cluster.h"

#include <algorithm>
#include <cstring>

#include "core/support/integers.h"
#include "gpu/kernel/step.h"
#include "gpu/tcgen05/plan.h"

namespace tcgen05::gpu {
namespace {

/// The instructions that a warp issues before the others in its quarter get a turn.
constexpr Cycles turn_length = 32;
/// How often polling warps are woken with nothing else to do, before that counts as a deadlock.
constexpr unsigned max_stalls = 1000;

/// The last warp of a block may have fewer than 32.
LaneMask lanes_of_warp(const Grid& grid, std::uint64_t index) {
    const std::uint64_t threads = volume(grid.launch.block) - warp_size * index;
    return static_cast<LaneMask>(
        low_bits(static_cast<int>(std::min<std::uint64_t>(warp_size, threads))));
}

bool can_merge(const Group& group, const Group& other) {
    return other.pc == group.pc &&
           (other.wait == Wait::none || other.wait == Wait::lanes || other.wait == Wait::turn);
}

/// Brings the group to the front that runs next: the one at the lowest address, together with the
/// others that are there. Returns false if none can run.
bool choose_group(Warp& warp) {
    std::vector<Group>& groups = warp.groups;
    if (groups.size() == 1 && groups[0].wait == Wait::none && groups[0].lanes != 0) return true;
    const auto is_empty = [](const Group& group) { return group.lanes == 0; };
    const auto order = [](const Group& group) {
        const int urgency = group.wait == Wait::none ? 0 : 1 + (group.wait == Wait::turn ? 0 : 1);
        return std::pair(urgency, group.pc);
    };
    groups.erase(std::remove_if(groups.begin(), groups.end(), is_empty), groups.end());
    if (groups.empty()) return false;
    Group& first = groups.front();
    for (Group& group : groups) {
        if (order(group) < order(first)) std::swap(group, first);
    }
    if (first.wait == Wait::turn) first.wait = Wait::none;
    if (first.wait != Wait::none) return false;
    for (std::size_t index = groups.size() - 1; index > 0; --index) {
        if (!can_merge(first, groups[index])) continue;
        first.lanes |= groups[index].lanes;
        groups[index] = groups.back();
        groups.pop_back();
    }
    return true;
}

Cycles operands_ready(const Warp& warp, const Op& op) {
    Cycles time = op.guard && *op.guard < constant_slot ? warp.ready[*op.guard] : 0;
    for (const Slot slot : op.sources) {
        if (slot < constant_slot) time = std::max(time, warp.ready[slot]);
    }
    return time;
}

LaneMask passing_guard(const Step& step, LaneMask lanes) {
    if (!step.op.guard) return lanes;
    const Lanes& guard = step.value(*step.op.guard);
    LaneMask passing = 0;
    for_each_lane(
        lanes, [&](unsigned lane) { passing |= static_cast<LaneMask>(guard[lane] & 1) << lane; });
    return step.op.guard_is_negated ? lanes & ~passing : passing;
}

/// The lanes that must be at the instruction together.
LaneMask needed_lanes(const Step& step) {
    if (step.op.needs == Scalar::Needs::nobody) return 0;
    if (step.op.needs == Scalar::Needs::whole_warp) return step.warp.live;
    const Lanes& members = step.source(step.op.sources.size() - 1);
    LaneMask needed = 0;
    step.for_each_lane([&](unsigned lane) {
        if ((members[lane] >> lane & 1) == 0)
            stop(Fault::illegal, "the thread is not in its own mask");
        needed |= static_cast<LaneMask>(members[lane]);
    });
    return needed & step.warp.live;
}

/// PTX leaves these instructions undefined once any thread of the warp has exited.
void require_whole_warp(const Step& step) {
    if (step.active == all_lanes) return;
    const LaneMask lanes = lanes_of_warp(step.grid, step.warp.index);
    if (step.active == lanes) return;
    stop(Fault::illegal, "the whole warp must run it, but only lanes ", hex(step.active), " do",
         step.warp.live == lanes
             ? ""
             : concat(": lanes ", hex(lanes & ~step.warp.live), " have exited"));
}

void set_presets(Warp& warp, bool only_clocks) {
    for (const Preset& preset : warp.cta.cluster.grid.code.presets) {
        if (only_clocks && !preset.is_clock) continue;
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            warp.registers[preset.slot][lane] = preset.value(warp, lane);
        }
    }
}

/// Runs the next instruction of the warp's first group. Returns the cycles that its issue takes.
Cycles execute(Warp& warp, const Op& op) {
    Cluster& cluster = warp.cta.cluster;
    Grid& grid = cluster.grid;
    Group& group = warp.groups.front();
    Step step{grid, cluster, warp.cta, warp, op, 0};
    step.active = passing_guard(step, group.lanes);
    cluster.origin = {&op, &warp, first_lane(step.active != 0 ? step.active : group.lanes)};
    ++grid.instructions;
    if (step.active == 0) {
        ++group.pc;
        return 1;
    }
    if (const LaneMask missing = needed_lanes(step) & ~group.lanes; missing != 0) {
        group.wait = Wait::lanes;
        group.awaited = missing;
        return 0;
    }
    if (op.needs == Scalar::Needs::whole_warp) require_whole_warp(step);
    grid.has_run[group.pc++] = 1;
    if (op.reads_clock) set_presets(warp, true);
    for (const Slot slot : op.results) warp.ready[slot] = 0;
    op.run(step);
    if (op.macs == 0) return op.is_free ? 0 : 1;
    isa::require_confirmed(op.warnings, {grid.config.strict, {}});
    ++warp.cta.sm.warp_mmas;
    warp.cta.sm.warp_macs += op.macs;
    return grid.config.gpu.warp_mma_cycles;
}

}  // namespace

Warp::Warp(Cta& owner, unsigned number, LaneMask lanes, Cycles start)
    : cta(owner),
      index(number),
      live(lanes),
      groups{{owner.cluster.grid.code.start, lanes}},
      time(start),
      registers(owner.cluster.grid.code.registers),
      ready(registers.size()),
      epoch(owner.cluster.new_agent()) {
    known.done.add(epoch);
    set_presets(*this, false);
}

void Warp::tick() {
    ++epoch.tick;
    known.done.add(epoch);
}

void Warp::release_to(Knowledge& barrier) {
    barrier.join(known);
    tick();
}

void Warp::wake(Wait wait, Cycles now, std::optional<std::uint32_t> awaited) {
    for (Group& group : groups) {
        if (group.wait != wait || group.awaited != awaited.value_or(group.awaited)) continue;
        group.wait = Wait::none;
        can_run = true;
        time = std::max(time, now);
    }
}

Cta::Cta(Cluster& owner, Sm& on, std::size_t number, Cycles start)
    : cluster(owner),
      sm(on),
      rank(number),
      id(owner.grid.cta_at(owner.position, number)),
      started(start),
      shared_end(owner.grid.code.dynamic_shared_address + owner.grid.launch.shared_bytes),
      shared_shadow(shared_end, 1) {
    std::memset(shared(), unwritten_byte, shared_end);
    for (; warp_size * live_warps < volume(owner.grid.launch.block); ++live_warps) {
        warps.emplace_back(*this, live_warps, lanes_of_warp(owner.grid, live_warps), start);
    }
}

Cluster::Cluster(Grid& on, Dim3 at, const std::vector<Sm*>& sms, Cycles start)
    : grid(on), position(at), now(start) {
    for (Sm* sm : sms) {
        for (Warp& warp : ctas.emplace_back(*this, *sm, ctas.size(), start).warps) {
            warps_.push_back(&warp);
        }
    }
}

void Cluster::at(Cycles time, std::function<void()> action) {
    events_.emplace(std::max(time, now), Event{origin, std::move(action)});
}

Epoch Cluster::add_work(Stream& stream, Cycles done) {
    stream.last =
        stream.last.tick == 0 ? new_agent() : Epoch{stream.last.agent, stream.last.tick + 1};
    stream.done = std::max(stream.done, done);
    return stream.last;
}

void Cluster::run_turn(Warp& warp) {
    Cycles issued = 0;
    for (Cycles count = 0; (warp.can_run = choose_group(warp)) && count < turn_length; ++count) {
        const Op& op = grid.code.ops[warp.groups.front().pc];
        const Cycles start = warp.time = std::max(warp.time, operands_ready(warp, op));
        // Only registers can run ahead of the cluster's time, and not across a stall.
        if (start > now + (op.is_timed ? 0 : issued)) break;
        const Cycles cycles = execute(warp, op);
        issued += cycles;
        warp.time = std::max(warp.time, start + cycles);
    }
    Cycles& free = warp.cta.sm.issue_free[warp.index % 4];
    free = std::max(free, now) + issued;
    if (issued != 0) warp.time = std::max(warp.time, free);

    const std::uint64_t limit = grid.config.gpu.max_instructions;
    if (grid.instructions - grid.instructions_at_last_end > limit) {
        stop(Fault::endless, "no CTA has ended in ", limit,
             " instructions: if the kernel is only long, raise gpu.max_instructions");
    }
}

void Cluster::warn_of_race(const std::string& reason) {
    grid.warnings.insert(fault_at(Fault::race, origin, reason).what());
}

void Cluster::handle_stall() {
    if (++stalls_ > max_stalls) stop(Fault::deadlock, "no warp can go on:", describe_waits(*this));
    for (Cta& cta : ctas) cta.wake(Wait::mbarrier, now);
}

Cycles Cluster::step_until(Cycles end) {
    for (;;) {
        Warp* next = nullptr;
        for (Warp* warp : warps_) {
            if (warp->can_run && (next == nullptr || warp->time < next->time)) next = warp;
        }
        const Cycles event_time = events_.empty() ? no_time : events_.begin()->first;
        const Cycles time = std::min(event_time, next != nullptr ? next->time : no_time);
        if (time == no_time) {
            if (std::all_of(ctas.begin(), ctas.end(), std::mem_fn(&Cta::has_ended))) return no_time;
            handle_stall();
            continue;
        }
        if (time >= end) return time;
        now = std::max(now, time);
        if (time < event_time) {
            run_turn(*next);
            continue;
        }
        const auto event = events_.extract(events_.begin());
        origin = event.mapped().origin;
        event.mapped().action();
    }
}

Cycles Cluster::run_until(Cycles end) {
    try {
        return step_until(end);
    } catch (const Stop& stopped) {
        throw fault_at(stopped.fault, origin, stopped.what());
    } catch (const Error& error) {
        const bool is_outside = error.code() == ErrorCode::buffer;
        throw fault_at(is_outside ? Fault::out_of_bounds : Fault::illegal, origin, error.what());
    }
}

}  // namespace tcgen05::gpu
