#include "gpu/kernel/stream_recorder.h"

#include <algorithm>

#include "gpu/kernel/cluster.h"
#include "gpu/tcgen05/stream_loads.h"

namespace tcgen05::gpu {
namespace {

/// A kernel's MMAs rewrite the same large D, so lists of their writes would be most of the file.
constexpr std::size_t most_listed_writes = 1024;

bool has_word(const Code& code, std::string_view word) {
    return std::any_of(code.ops.begin(), code.ops.end(), [&](const Op& op) {
        if (op.statement == nullptr) return false;
        const std::vector<std::string>& words = op.statement->words;
        return words[0] == "tcgen05" && std::find(words.begin(), words.end(), word) != words.end();
    });
}

/// Calls `visit(cta, footprint)` for the issuer, and for its peer if the instruction is on both.
template <typename Visit>
void for_each_side(const Cta& issuer, const isa::Ticket& ticket, const Visit& visit) {
    for (std::size_t side = 0; side < 2; ++side) {
        const isa::Footprint& footprint = isa::detail::Scheduler::footprint(ticket, side);
        if (footprint.reads.ranges().empty() && footprint.writes.ranges().empty()) continue;
        visit(issuer.cluster.ctas[issuer.rank ^ side], footprint);
    }
}

bool reads_what_it_writes(const isa::AnyInstruction& instruction) {
    const auto* mma = std::get_if<isa::MmaInstruction>(&instruction);
    return mma != nullptr ? mma->enable_input_d : isa::opcode_of(instruction) == isa::Opcode::shift;
}

}  // namespace

bool has_tcgen05(const Program& program, const std::string& entry) {
    return has_word(code_of(program.loaded(), program.kernel(entry).name), "tcgen05");
}

std::string stream_source(const std::string& kernel, Dim3 cta) {
    return concat("CTA ", to_text(cta), " of the kernel ", kernel);
}

StreamRecorder::StreamRecorder(const Grid& grid)
    : sink_(grid.options.stream), cta_(grid.options.stream_cta) {
    const Dim3 extent = grid.launch.grid;
    if (cta_.x >= extent.x || cta_.y >= extent.y || cta_.z >= extent.z) {
        fail(ErrorCode::value, "the stream's CTA is ", to_text(cta_), ", but the grid has only ",
             "(0, 0, 0) to ", to_text({extent.x - 1, extent.y - 1, extent.z - 1}));
    }
    if (!has_word(grid.code, "tcgen05")) {
        fail(ErrorCode::value, grid.code.entry->name,
             " has no tcgen05 instruction, so there is no stream to save");
    }
    if (grid.config.timing_only) {
        fail(ErrorCode::value, "timing_only is set, but a stream holds results");
    }
    const bool on_pair = has_word(grid.code, "cta_group::2") && volume(grid.cluster) % 2 == 0;
    const unsigned sms = on_pair ? 2 : 1;
    known_.assign(sms, {isa::SharedMemory(grid.config.timing.smem_bytes), {}});
    sink_->begin(grid.config, sms);
}

unsigned StreamRecorder::sm_of(const Cta& cta) const {
    return static_cast<unsigned>(cta.rank % known_.size());
}

isa::StatedOutcome& StreamRecorder::add_step(const isa::AnyInstruction& instruction, unsigned sm) {
    has_instruction_ = true;
    auto& step = records_.emplace_back().emplace<isa::StreamStep>();
    step.instruction = instruction;
    step.sm = sm;
    return step.outcome;
}

bool StreamRecorder::follows(const Cta& cta) const {
    for (std::size_t side = 0; side < known_.size(); ++side) {
        const Dim3 id = cta.cluster.ctas[cta.rank ^ side].id;
        if (id.x == cta_.x && id.y == cta_.y && id.z == cta_.z) return true;
    }
    return false;
}

void StreamRecorder::note_inputs(const Cta& issuer, const isa::AnyInstruction& instruction,
                                 const isa::Ticket& ticket) {
    for_each_side(issuer, ticket, [&](const Cta& cta, const isa::Footprint& footprint) {
        const unsigned sm = sm_of(cta);
        const isa::Memories& real = cta.sm.scheduler.memories();
        isa::append_loads(footprint.reads, real, known_[sm], sm, records_);
        if (reads_what_it_writes(instruction))
            isa::append_loads(footprint.writes, real, known_[sm], sm, records_);
    });
}

void StreamRecorder::note_outcome(const Cta& issuer, const isa::AnyInstruction& instruction,
                                  const isa::Ticket& ticket) {
    isa::Outcome outcome;
    outcome.verdict = ticket->verdict;
    outcome.registers = ticket->registers;
    outcome.interval = ticket->cycles.free - ticket->cycles.start;
    for_each_side(issuer, ticket, [&](const Cta& cta, const isa::Footprint& footprint) {
        const unsigned sm = sm_of(cta);
        isa::for_each_cell(footprint.writes, [&](unsigned lane, unsigned column) {
            const std::uint32_t word = cta.sm.scheduler.memories().tmem.at(lane, column);
            known_[sm].tmem.at(lane, column) = word;
            outcome.writes.push_back({sm, lane, column, word});
        });
    });
    isa::StatedOutcome& stated = add_step(instruction, sm_of(issuer));
    stated = isa::stated(std::move(outcome), most_listed_writes);
    // In a busy pipe it also waited for earlier work, which a stream's latency leaves out.
    stated.latency.reset();
}

void StreamRecorder::note_commit(const std::vector<Cta*>& ctas, std::size_t barrier) {
    std::vector<unsigned> sms;
    for (const Cta* cta : ctas) {
        if (follows(*cta)) sms.push_back(sm_of(*cta));
    }
    if (sms.empty()) return;
    const isa::CommitInstruction commit{static_cast<std::uint32_t>(barrier), sms.size() == 2};
    add_step(commit, sms[0]).legal = true;
}

void StreamRecorder::flush() {
    for (const isa::StreamRecord& record : records_) sink_->write(record);
    records_.clear();
}

void StreamRecorder::finish() {
    flush();
    if (has_instruction_) return;
    fail(ErrorCode::value, "CTA ", to_text(cta_),
         " gave the tensor core no instruction, or was cancelled, so there is no stream to save");
}

}  // namespace tcgen05::gpu
