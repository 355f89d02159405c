#include "gpu/kernel/step.h"

#include <cstring>
#include <utility>

#include "core/support/integers.h"

namespace tcgen05::gpu {
namespace {

void require_in_shared(const Cta& cta, std::uint64_t first, std::uint64_t end) {
    if (first >= first_shared_address && end <= cta.shared_end) return;
    if (cta.cluster.grid.code.uses_scratch && first >= scratch_shared_address &&
        end <= scratch_shared_address + scratch_bytes) {
        return;
    }
    stop(Fault::out_of_bounds, "it uses shared addresses ", first, " to ", end - 1,
         ", but the CTA has ", cta.shared_end - first_shared_address, " bytes from address ",
         first_shared_address, ", of which shared_bytes gave ",
         cta.cluster.grid.launch.shared_bytes);
}

void require_allocated(const Cta& cta, const isa::Region::Range& range) {
    constexpr std::size_t columns = isa::TensorMemory::columns;
    const std::size_t last = (range.end - 1 - isa::tmem_base) / 4;
    for (std::size_t cell = (range.first - isa::tmem_base) / 4; cell <= last;) {
        const std::size_t column = cell % columns;
        auto found = cta.allocations.upper_bound(column);
        const std::size_t end = found == cta.allocations.begin()
                                    ? 0
                                    : std::prev(found)->first + std::prev(found)->second.columns;
        if (column >= end) {
            stop(Fault::out_of_bounds, "it uses column ", column, " of tensor memory, which CTA ",
                 to_text(cta.id), " has not allocated");
        }
        cell += end - column;
    }
}

std::string_view remedy(const Conflict& conflict) {
    if (conflict.lacks_only_fence) return "no fence.proxy.async lies between them";
    switch (conflict.earlier.kind) {
    case Access::Kind::cp_async:
        return "no cp.async.wait_group or mbarrier, with a barrier after it, orders them";
    case Access::Kind::bulk:
        return conflict.earlier.writes
                   ? "no wait on its mbarrier orders them"
                   : "no cp.async.bulk.wait_group, with a barrier after it, orders them";
    case Access::Kind::tensor_core:
        return "no tcgen05.commit, with a wait on its mbarrier, orders them";
    case Access::Kind::tmem_load:
        return "no tcgen05.wait::ld, with a barrier after it, orders them";
    case Access::Kind::tmem_store:
        return "no tcgen05.wait::st, with a barrier after it, orders them";
    default:
        return "no barrier orders them";
    }
}

void report(Shadow& shadow, const Access& access, Cta& owner, std::size_t base) {
    const Conflict conflict = *std::exchange(shadow.conflict, std::nullopt);
    const Access& earlier = conflict.earlier;
    // A reader that does not wait may well run first.
    const bool may_be_early = !earlier.writes && access.is_async_proxy();
    owner.cluster.race(
        "it ", access.writes ? "writes " : "reads ", isa::describe_byte(base + conflict.byte),
        &owner == &access.warp->cta ? "" : " of CTA " + to_text(owner.id), ", which ",
        describe(*earlier.warp), earlier.writes ? " writes" : " reads", " with ",
        describe(owner.cluster.grid.code, *earlier.op), ": ", remedy(conflict),
        may_be_early ? ". If the read should come second, it lacks a wait for this write" : "");
}

/// Ends an access to a CTA's shared memory, whose bytes are recorded.
void finish_shared(const Access& access, Cta& owner) {
    if (owner.shared_shadow.conflict) report(owner.shared_shadow, access, owner, 0);
    const bool is_copy = access.kind == Access::Kind::bulk && access.writes;
    if (&owner == &access.warp->cta && !is_copy) return;
    if (owner.has_ended()) {
        owner.cluster.race("it uses the shared memory of CTA ", to_text(owner.id),
                           ", which has ended");
    }
    owner.visitors[access.done.agent] = access;
}

/// No data is at stake, and ThunderKittens' GEMMs do it.
void warn_of_late_arrival(const Cta& owner, const Access& access) {
    Grid& grid = owner.cluster.grid;
    grid.warnings.insert(
        describe(grid.code, *access.op) +
        " arrives in another CTA, which nothing keeps from ending first: a GPU may fault");
}

}  // namespace

void note_arrival(Cta& owner, const Access& access) {
    owner.remote_arrivals[access.done.agent] = access;
    if (owner.has_ended()) warn_of_late_arrival(owner, access);
}

void require_no_visitor(const Cta& cta) {
    for (const auto& [agent, access] : cta.remote_arrivals) {
        if (!cta.exited.done.covers(access.done)) warn_of_late_arrival(cta, access);
    }
    for (const auto& [agent, access] : cta.visitors) {
        if (cta.exited.done.covers(access.done)) continue;
        cta.cluster.race("the CTA ends without waiting for ", describe(*access.warp),
                         ", which uses its shared memory with ",
                         describe(cta.cluster.grid.code, *access.op));
    }
}

Group& Step::split(LaneMask lanes) const {
    if (lanes == warp.groups.front().lanes) return warp.groups.front();
    Group part = warp.groups.front();
    part.lanes = lanes;
    warp.groups.front().lanes &= ~lanes;
    return warp.groups.emplace_back(part);
}

void Step::wait(Wait what, std::uint32_t awaited) const {
    Group& group = split(active);
    group.wait = what;
    group.awaited = awaited;
}

void Step::retry_after(Wait what) const {
    Group& group = split(active);
    group.wait = what;
    --group.pc;
}

void Step::wait_for(const Stream& stream) const {
    if (stream.last.tick == 0) return;
    warp.known.done.add(stream.last);
    sleep_until(stream.done);
}

Place Step::locate(Space space, std::uint64_t address, unsigned lane, std::size_t bytes,
                   std::size_t alignment) const {
    if ((address & (alignment - 1)) != 0) {
        stop(Fault::misaligned, "the address ", hex(address), " is not a multiple of ", alignment);
    }
    if (space == Space::generic) {
        space = space_at(address);
        address -= window_of(space);
    }
    if (space == Space::param && address >= first_local_address) space = Space::local;
    if (space == Space::local) {
        const std::size_t size = grid.code.local_bytes;
        const std::uint64_t offset = address - first_local_address;
        if (offset > size || bytes > size - offset) {
            stop(Fault::out_of_bounds, bytes, " bytes at offset ",
                 static_cast<std::int64_t>(offset), " are outside the thread's ", size,
                 " bytes of local memory");
        }
        warp.local.resize(warp_size * size, unwritten_byte);
        return {space, address, nullptr, warp.local.data() + lane * size + offset};
    }
    if (space != Space::shared && space != Space::shared_cluster) {
        return {Space::global, address + window_of(space), nullptr, nullptr};
    }
    const std::uint64_t rank = static_cast<std::uint32_t>(address) >> rank_bit;
    if (space == Space::shared ? rank != cta.rank : rank >= cluster.ctas.size()) {
        stop(Fault::out_of_bounds, "the address ", hex(address), " is outside the ",
             space == Space::shared ? "CTA" : "cluster", "'s shared memory");
    }
    Cta& owner = cluster.ctas[rank];
    const std::uint64_t offset = address & low_bits(rank_bit);
    require_in_shared(owner, offset, offset + bytes);
    return {Space::shared, offset, &owner, owner.shared() + offset};
}

Place Step::locate_shared(const Address& operand, unsigned lane, std::size_t bytes,
                          std::size_t alignment) const {
    const Place place = locate(operand, lane, bytes, alignment);
    if (place.cta == nullptr) {
        stop(Fault::out_of_bounds, "the address ", hex(address(operand, lane)),
             " is not in shared memory");
    }
    return place;
}

void Step::claim(const Access& access, const Place& place, std::size_t bytes,
                 bool changes_nothing) const {
    if (place.cta == nullptr || bytes == 0) return;
    place.cta->shared_shadow.record(access, warp.known, place.address, place.address + bytes,
                                    changes_nothing);
    finish_shared(access, *place.cta);
}

void Step::claim(const Access& access, Cta& owner, const isa::Region& region) const {
    for (const isa::Region::Range& range : region.ranges()) {
        if (range.first < isa::tmem_base) {
            require_in_shared(owner, range.first, range.end);
            owner.shared_shadow.record(access, warp.known, range.first, range.end);
            continue;
        }
        require_allocated(owner, range);
        Shadow& shadow = *owner.tensor_shadow;
        shadow.record(access, warp.known, range.first - isa::tmem_base, range.end - isa::tmem_base);
        if (shadow.conflict) report(shadow, access, owner, isa::tmem_base);
    }
    if (!region.ranges().empty() && region.ranges().front().first < isa::tmem_base)
        finish_shared(access, owner);
}

void Step::read(const Access& access, const Place& place, void* data, std::size_t bytes) const {
    if (place.data == nullptr) return grid.memory.read(place.address, data, bytes);
    claim(access, place, bytes);
    std::memcpy(data, place.data, bytes);
}

void Step::write(const Access& access, const Place& place, const void* data,
                 std::size_t bytes) const {
    if (place.data == nullptr) return grid.memory.write(place.address, data, bytes);
    claim(access, place, bytes, std::memcmp(place.data, data, bytes) == 0);
    std::memcpy(place.data, data, bytes);
}

std::vector<Cta*> ctas_in(const Step& step, std::uint32_t mask) {
    mask &= 0xffff;
    std::deque<Cta>& ctas = step.cluster.ctas;
    if (mask >> ctas.size() != 0) {
        stop(Fault::out_of_bounds, "the mask of CTAs is ", hex(mask), ", but the cluster has ",
             ctas.size());
    }
    std::vector<Cta*> chosen;
    for_each_lane(mask, [&](unsigned rank) { chosen.push_back(&ctas[rank]); });
    return chosen;
}

}  // namespace tcgen05::gpu
