// The scheduler's view of each instruction: its checks, its cost, its bytes and its effect.
#include <algorithm>
#include <tuple>
#include <utility>

#include "core/support/integers.h"
#include "core/support/text.h"
#include "gpu/tcgen05/cache.h"
#include "gpu/tcgen05/plan.h"
#include "gpu/tcgen05/work.h"
#include "machine/own_datapath.h"

namespace tcgen05::isa::detail {
namespace {

/// What a refused load delivers. It is a NaN as an f32, and as two f16 or bf16.
constexpr std::uint32_t refused_register = 0xffffffff;

Timing transfer_timing(std::size_t bytes, const TransferCost& cost) {
    const Cycles interval = ceil_div(bytes, std::size_t{cost.bytes_per_cycle});
    return {interval, interval + cost.latency};
}

struct MmaFacts {
    std::string name;
    std::array<Footprint, 2> footprints;  ///< In the even CTA and the odd one.
};

/// The instruction must be legal.
std::shared_ptr<const MmaFacts> facts_of(const MmaInstruction& instruction,
                                         std::size_t smem_bytes) {
    return cached(plan_key(instruction, smem_bytes), [&] {
        const std::shared_ptr<const Plan> plan = plan_of(instruction, smem_bytes);
        return MmaFacts{
            concat(instruction.ws ? "mma.ws " : "mma ", name(plan->operation), ' ', plan->idesc.m,
                   " x ", plan->idesc.n),
            {footprint(*plan, 0), instruction.cta_group == 2 ? footprint(*plan, 1) : Footprint()}};
    });
}

std::shared_ptr<const Footprint> footprint_of(const CopyInstruction& instruction) {
    const auto& [shape, address, smem_desc, decompress, cta_group] = instruction;
    return cached(std::tuple(smem_desc, address, shape, decompress, cta_group),
                  [&] { return footprint(instruction); });
}

std::string access_name(std::string opcode, const TmemAccess& access) {
    return opcode.append(".")
        .append(name(access.shape))
        .append(".x")
        .append(std::to_string(access.repeat));
}

}  // namespace

std::size_t Scheduler::smem_bytes(bool on_pair) const {
    if (!on_pair) return config().timing.smem_bytes;
    if (peer_ == nullptr) {
        fail(ErrorCode::target, "cta_group 2 and multicast need a pair, but this SM is in none");
    }
    if (peer_->in_reset_) fail(ErrorCode::target, "the other SM of the pair is in reset");
    return std::min(config().timing.smem_bytes, peer_->config().timing.smem_bytes);
}

void Scheduler::prepare(const MmaInstruction& instruction, Work& work) {
    work.receipt.name = "mma";
    work.on_tensor_core = true;
    work.on_pair = instruction.cta_group == 2;
    MmaSummary summary = inspect(instruction, smem_bytes(work.on_pair), options_);
    const std::shared_ptr<const MmaFacts> facts = facts_of(instruction, smem_bytes(work.on_pair));
    work.receipt.name = facts->name;
    const Operation& operation = summary.operation;
    work.receipt.own_datapath = is_own_datapath(checked_datapath(config(), operation), operation);
    work.passage.timing = instruction_timing(operation, summary.shape, config().timing);
    work.receipt.timing_measured = work.passage.timing.measured;

    constexpr std::size_t row_bytes = 32;  // Of A, and of a dense B, in every kind.
    const auto group = static_cast<std::size_t>(instruction.cta_group);
    const std::size_t rows = summary.shape.m / group;
    work.done.is_mma = true;
    work.done.own_datapath = work.receipt.own_datapath;
    work.done.macs = rows * summary.shape.n * instruction_k(operation);
    work.done.bytes_written = rows * summary.shape.n * sizeof(std::uint32_t);
    work.done.bytes_read =
        row_bytes * (rows + (operation.sparse ? 2 : 1) * summary.shape.n / group) +
        (instruction.enable_input_d ? work.done.bytes_written : 0);
    work.receipt.verdict.warnings = std::move(summary.warnings);
    work.unit = &pipe_;
    work.unit_name = "tensor core";
    for (std::size_t sm = 0; sm < group; ++sm) {
        const std::size_t cta = work.on_pair && is_odd_ ? 1 - sm : sm;
        work.receipt.footprints[sm] = {facts, &facts->footprints[cta]};
    }
    work.at_completion = [this, instruction, &work] {
        std::vector<std::string>& warnings = work.receipt.verdict.warnings;
        if (!work.on_pair) {
            warnings = execute(instruction, memories_, options_, config());
        } else if (is_odd_) {
            warnings = execute(instruction, peer_->memories_, memories_, options_, config());
        } else {
            warnings = execute(instruction, memories_, peer_->memories_, options_, config());
        }
    };
}

void Scheduler::assign(TransferSummary summary, const std::shared_ptr<const Footprint>& bytes,
                       Work& work) {
    work.receipt.verdict.warnings = std::move(summary.warnings);
    work.passage.timing = transfer_timing(summary.bytes, config().cp);
    work.done.bytes_read = work.done.bytes_written = summary.bytes;
    work.unit = &pipe_;
    work.unit_name = "tensor core";
    work.receipt.footprints = {bytes, work.on_pair ? bytes : nullptr};
}

void Scheduler::prepare(const CopyInstruction& instruction, Work& work) {
    work.receipt.name = "cp";
    work.on_tensor_core = true;
    work.on_pair = instruction.cta_group == 2;
    TransferSummary summary = inspect(instruction, smem_bytes(work.on_pair), options_);
    work.receipt.name.append(".").append(name(instruction.shape));
    assign(std::move(summary), footprint_of(instruction), work);
    work.at_completion = [instruction, &work] {
        for (Scheduler* sm : work.sms()) execute(instruction, sm->memories_);
    };
}

void Scheduler::prepare(const ShiftInstruction& instruction, Work& work) {
    work.receipt.name = "shift";
    work.on_tensor_core = true;
    work.on_pair = instruction.cta_group == 2;
    smem_bytes(work.on_pair);  // Throws if it needs a missing peer.
    TransferSummary summary = inspect(instruction, options_);
    assign(std::move(summary), std::make_shared<Footprint>(isa::footprint(instruction)), work);
    work.at_completion = [instruction, &work] {
        for (Scheduler* sm : work.sms()) execute(instruction, sm->memories_);
    };
}

void Scheduler::assign(const TmemAccess& access, Work& work) {
    static constexpr std::array names{"quarter 0", "quarter 1", "quarter 2", "quarter 3"};
    work.unit = &quarters_[access.warp % 4];
    work.unit_name = names[access.warp % 4];
}

void Scheduler::prepare(const TmemAccess& access, Work& work) {
    work.receipt.name = "ld";
    work.depends_on_results = true;
    TransferSummary summary = inspect(access, options_);
    work.receipt.name = access_name(work.receipt.name, access);
    work.receipt.verdict.warnings = std::move(summary.warnings);
    work.passage.timing = transfer_timing(summary.bytes, config().ld);
    work.done.bytes_read = summary.bytes;
    assign(access, work);
    work.claim = {Claim::Kind::load, access.warp};
    work.receipt.footprints[0] = std::make_shared<Footprint>(Footprint{cells(access), {}});
    const auto read = std::make_shared<Registers>();
    work.at_start = [this, access, read] { load(access, memories_.tmem, *read); };
    work.at_completion = [read, &work] { work.receipt.registers = std::move(*read); };
    work.at_refusal = [read, &work] {
        work.receipt.registers.assign(read->size(), refused_register);
    };
}

void Scheduler::prepare(const Store& instruction, Work& work) {
    work.receipt.name = "st";
    work.is_store = true;
    const TmemAccess& access = instruction.access;
    TransferSummary summary = inspect(access, instruction.registers, options_);
    work.receipt.name = access_name(work.receipt.name, access);
    work.receipt.verdict.warnings = std::move(summary.warnings);
    work.passage.timing = transfer_timing(summary.bytes, config().st);
    work.done.bytes_written = summary.bytes;
    assign(access, work);
    work.claim = {Claim::Kind::store, access.warp};
    work.receipt.footprints[0] = std::make_shared<Footprint>(Footprint{{}, cells(access)});
    work.at_completion = [this, instruction] {
        store(instruction.access, instruction.registers, memories_.tmem);
    };
}

void Scheduler::prepare(const CommitInstruction& instruction, Work& work) {
    work.receipt.name = "commit";
    work.depends_on_results = true;
    work.on_pair = instruction.multicast;
    const std::size_t size = smem_bytes(work.on_pair);
    if (instruction.barrier % 8 != 0 || instruction.barrier >= size) {
        fail(ErrorCode::buffer, "the barrier is at ", instruction.barrier,
             ", but must be at a multiple of 8 below ", size);
    }
    work.at_completion = [instruction, &work] {
        for (Scheduler* sm : work.sms()) ++sm->barriers_[instruction.barrier].arrivals;
    };
    work.at_refusal = [instruction, &work] {
        for (Scheduler* sm : work.sms()) ++sm->barriers_[instruction.barrier].failed_commits;
    };
}

}  // namespace tcgen05::isa::detail
