#include <tcgen05/isa/lockstep.h>

#include <algorithm>
#include <utility>

#include <tcgen05/isa/stream.h>

#include "core/support/text.h"
#include "gpu/tcgen05/footprint.h"

namespace tcgen05::isa {
namespace {

using detail::Scheduler;

void add_written_cells(const Region& bytes, const TensorMemory& tmem, unsigned sm,
                       std::vector<TmemCell>& writes) {
    const auto cell_at = [](std::size_t byte) {
        return static_cast<unsigned>((byte - tmem_base) / sizeof(std::uint32_t));
    };
    constexpr unsigned columns = TensorMemory::columns;
    for (const Region::Range& range : bytes.ranges()) {
        for (unsigned cell = cell_at(range.first); cell < cell_at(range.end); ++cell) {
            writes.push_back({sm, cell / columns, cell % columns, tmem.data()[cell]});
        }
    }
}

}  // namespace

Lockstep::Lockstep(const ModelConfig& config, unsigned sms, const HostOptions& host) {
    if (sms != 1 && sms != 2) fail(ErrorCode::value, "sms is ", sms, ", but must be 1 or 2");
    if (config.timing_only) {
        fail(ErrorCode::value, "timing_only is set, but lockstep needs the words that are written");
    }
    for (unsigned sm = 0; sm < sms; ++sm) {
        sms_.push_back(std::make_unique<Scheduler>(config, host, Scheduler::Races::by_caller));
    }
    if (sms == 2) Scheduler::pair(*sms_[0], *sms_[1]);
}

Scheduler& Lockstep::scheduler(unsigned sm) const {
    if (sm >= sms()) {
        fail(ErrorCode::value, "sm is ", sm, ", but ",
             sms() == 1 ? "there is only SM 0" : "a pair has SMs 0 and 1");
    }
    return *sms_[sm];
}

void Lockstep::load_smem(std::size_t address, const std::uint8_t* bytes, std::size_t count,
                         unsigned sm) {
    std::copy_n(bytes, count, memories(sm).smem.at(address, count));
}

void Lockstep::load_tmem(const std::vector<TmemCell>& cells) {
    // The first pass only throws.
    for (const TmemCell& cell : cells) memories(cell.sm).tmem.at(cell.lane, cell.column);
    for (const TmemCell& cell : cells)
        memories(cell.sm).tmem.at(cell.lane, cell.column) = cell.word;
}

Outcome Lockstep::step(const AnyInstruction& instruction, unsigned sm) {
    const detail::Clock tick_per_cycle(1, 0);
    Scheduler& issuer = scheduler(sm);
    const Ticket ticket = issuer.issue(instruction, now_, 0, tick_per_cycle);
    const Slot slot = ticket->cycles;
    now_ = std::max({now_, slot.free, slot.done});
    while (!ticket->complete) issuer.advance(now_);

    Outcome outcome;
    outcome.name = ticket->name;
    outcome.verdict = ticket->verdict;
    if (!outcome.verdict.legal()) {
        // An `Sm` would now refuse every `ld` and `commit`, until it is preloaded.
        for (const auto& each : sms_) each->preload(each->memories());
        outcome.verdict.warnings.clear();
        return outcome;
    }
    for (unsigned each = 0; each < sms(); ++each) {
        const Footprint& bytes = Scheduler::footprint(ticket, each == sm ? 0 : 1);
        add_written_cells(bytes.writes, memories(each).tmem, each, outcome.writes);
    }
    outcome.registers = ticket->registers;
    if (const auto* const mma = std::get_if<MmaInstruction>(&instruction)) {
        outcome.d_type = decode_idesc(mma->kind, mma->idesc).d_type;
    }
    outcome.interval = slot.free - slot.start;
    outcome.latency = slot.done - slot.start;
    outcome.timing_measured = ticket->timing_measured;
    return outcome;
}

std::optional<Outcome> play(const StreamRecord& record, Lockstep& model) {
    if (const auto* const step = std::get_if<StreamStep>(&record)) {
        return model.step(step->instruction, step->sm);
    }
    if (const auto* const load = std::get_if<SmemLoad>(&record)) {
        model.load_smem(load->address, load->bytes.data(), load->bytes.size(), load->sm);
    } else {
        model.load_tmem(std::get<TmemLoad>(record).cells);
    }
    return std::nullopt;
}

}  // namespace tcgen05::isa
