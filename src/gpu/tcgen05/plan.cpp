// The checks of an instruction that need nothing from the memories.
#include "gpu/tcgen05/plan.h"

#include "core/arithmetic/rules.h"
#include "core/mma/parts.h"
#include "core/support/parsing.h"
#include "gpu/tcgen05/cache.h"
#include "machine/shapes.h"

namespace tcgen05::isa {
namespace {

void require_qualifiers(const MmaInstruction& instruction, const InstructionDescriptor& idesc) {
    if (instruction.ashift) {
        fail(ErrorCode::operation,
             ".ashift is not modelled, since its exact effect is not published");
    }
    if (instruction.sparse != idesc.sparse) {
        fail(ErrorCode::operation, "the idesc's sparse (bit 2) is ", idesc.sparse ? 1 : 0,
             ", but must be ", instruction.sparse ? "1 with" : "0 without", " .sp");
    }
    if (instruction.kind == Kind::mxf4nvf4 && instruction.scale_vec == 0) {
        fail(ErrorCode::operation, "scale_vec is not given, but kind mxf4nvf4 needs 2 or 4");
    }
    require_a_source(instruction.a_from);
    if (instruction.a_from == ASource::tmem && idesc.a_major != Major::k) {
        fail(ErrorCode::operation, "a_major is MN, but an A in tensor memory must be K-major");
    }
    if (instruction.zero_column_desc != 0 && !instruction.ws) {
        fail(ErrorCode::operation, "zero_column_desc is ", hex(instruction.zero_column_desc),
             ", but only .ws takes one");
    }
}

void check_scale_input_d(Plan& plan) {
    const MmaInstruction& instruction = plan.instruction;
    const int shift = instruction.scale_input_d;
    if (shift == 0) return;
    const bool has_it = instruction.kind == Kind::tf32 || instruction.kind == Kind::f16;
    if (!has_it || instruction.ws) {
        fail(ErrorCode::operation, "scale_input_d is ", shift,
             ", but only kinds tf32 and f16 have it, and not with .ws");
    }
    if (shift < 0 || shift > 15) {
        fail(ErrorCode::operation, "scale_input_d is ", shift, ", but must be 0 to 15");
    }
    Request request;
    request.c_shift = instruction.enable_input_d ? shift : 0;
    for (const std::string& text : warnings(request)) warn(plan.warnings, text);
}

void check_lane_mask(Plan& plan) {
    const MmaInstruction& instruction = plan.instruction;
    for (std::size_t index = 0; index < instruction.disable_output_lane.size(); ++index) {
        const std::uint32_t word = instruction.disable_output_lane[index];
        if (word == 0) continue;
        const bool has_mask = !instruction.ws && !plan.operation.scale_type;
        if (!has_mask || (index >= quarters && instruction.cta_group == 1)) {
            fail(ErrorCode::operation, "word ", index, " of disable_output_lane is ", hex(word),
                 has_mask ? ", but cta_group 1 has only words 0 to 3"
                          : ", but .ws and the block-scaled kinds have no such mask");
        }
        if (instruction.cta_group == 2) {
            warn(plan.warnings,
                 "no device has confirmed disable_output_lane on a CTA pair: the model gives words "
                 "0 to 3 to the even CTA and 4 to 7 to the odd one");
        }
    }
}

SmemMatrix smem_operand(std::string_view operand, std::uint64_t word, SmemMatrix matrix,
                        std::size_t smem_bytes, Warnings& warnings) {
    return within(operand, [&] {
        matrix.descriptor = require_smem_descriptor(word, warnings);
        matrix.require_inside(smem_bytes, warnings);
        return matrix;
    });
}

struct TmemOperand {
    Held what;
    std::string_view name;
    std::uint32_t address;
};

void require_lane(const Plan& plan, const TmemOperand& operand) {
    const std::size_t lane = tmem_lane(operand.address);
    const std::size_t d_lane = tmem_lane(plan.instruction.d);
    if (operand.what == Held::d) {
        const bool half = plan.tiling.rows < quarter_lanes;
        if (lane == 0 || (half && lane == plan.tiling.rows)) return;
        fail(ErrorCode::value, "the lane of d is ", lane, ", but this shape starts at lane 0",
             half ? " or 16" : "");
    }
    if (lane == d_lane) return;
    fail(ErrorCode::value, "the lane of ", operand.name, " is ", lane, ", but must be that of d, ",
         d_lane);
}

/// The first and the last.
std::pair<std::size_t, std::size_t> columns_of(const Plan& plan, Held what) {
    const auto [rows, columns] = plan.shape(what);
    return {plan.spot(what, 0, 0, 0).column, plan.spot(what, 0, rows - 1, columns - 1).column};
}

void check_columns(Plan& plan, const TmemOperand& operand) {
    const std::size_t column = tmem_column(operand.address);
    if (operand.what == Held::metadata && column % 2 != 0) {
        fail(ErrorCode::value, "the column of metadata is ", column,
             ", but only an even one has a known layout");
    }
    if ((operand.what == Held::d || operand.what == Held::a) && column % 4 != 0) {
        warn(plan.warnings,
             "no device has confirmed a D or A at a tensor-memory column that is not a multiple of "
             "4: the model takes it, but a B200 may fault");
    }
    const auto [first, last] = columns_of(plan, operand.what);
    if (last >= TensorMemory::columns) {
        fail(ErrorCode::buffer, operand.name, " takes columns ", first, " to ", last,
             ", but tensor memory has ", TensorMemory::columns);
    }
    const auto [d_first, d_last] = columns_of(plan, Held::d);
    if (operand.what != Held::d && first <= d_last && d_first <= last) {
        fail(ErrorCode::overlap, operand.name, " takes columns ", first, " to ", last,
             ", but must stay clear of d in ", d_first, " to ", d_last);
    }
}

void check_tmem_operands(Plan& plan) {
    const MmaInstruction& instruction = plan.instruction;
    // CUTLASS leaves the scale id in the top two bits of a scale's address.
    constexpr std::uint32_t without_id = low_bits(30);
    for (const TmemOperand& operand :
         {TmemOperand{Held::d, "d", instruction.d},
          TmemOperand{Held::a, "a_tmem", instruction.a_tmem},
          TmemOperand{Held::metadata, "metadata", instruction.metadata},
          TmemOperand{Held::scale_a, "scale_a", instruction.scale_a & without_id},
          TmemOperand{Held::scale_b, "scale_b", instruction.scale_b & without_id}}) {
        if (!plan.holds(operand.what)) continue;
        require_lane(plan, operand);
        check_columns(plan, operand);
    }
}

}  // namespace

Plan::Plan(const MmaInstruction& given, std::size_t smem_bytes) : instruction(given) {
    idesc = within("idesc", [&] { return decode_idesc(given.kind, given.idesc); });
    require_qualifiers(given, idesc);
    IdescContext context{given.cta_group, given.ws, std::nullopt};
    if (given.scale_vec != 0) context.scale_vec = given.scale_vec;
    operation = require_idesc(idesc, context, warnings);
    tiling = Tiling(idesc, {given.cta_group, given.ws});
    check_scale_input_d(*this);
    check_lane_mask(*this);
    if (given.ws) zero_columns = ZeroColumns(given.zero_column_desc, idesc, warnings);

    const std::size_t k = instruction_k(operation);
    if (given.a_from == ASource::smem) {
        a = smem_operand(
            "a_desc", given.a_desc,
            {{}, idesc.a_major, idesc.kind, idesc.a_type, tiling.cta_rows, stored_k(operation, k)},
            smem_bytes, warnings);
    } else if (!given.ws && is_fine_n(idesc, given.cta_group)) {
        warn(warnings, disputed_n);
    }
    const std::size_t n =
        idesc.n / static_cast<std::size_t>(given.cta_group) + zero_columns.shift();
    b = smem_operand("b_desc", given.b_desc, {{}, idesc.b_major, idesc.kind, idesc.b_type, n, k},
                     smem_bytes, warnings);
    check_tmem_operands(*this);
}

MmaSummary Plan::summary() const {
    return {operation,
            {idesc.m, idesc.n, instruction.cta_group, instruction.a_from, instruction.ws},
            warnings};
}

std::shared_ptr<const Plan> plan_of(const MmaInstruction& instruction, std::size_t smem_bytes) {
    return cached(plan_key(instruction, smem_bytes), [&] { return Plan(instruction, smem_bytes); });
}

std::optional<Datapath> checked_datapath(const ModelConfig& machine, const Operation& operation) {
    if (!machine.datapath) return std::nullopt;
    const std::optional<Datapath> path = complete(*machine.datapath, operation);
    if (path) {
        require_legal(operation, *path);
        require_step_within_instruction(operation, *path, "tcgen05.mma");
    }
    return path;
}

void require_confirmed(const Warnings& warnings, const ExecuteOptions& options) {
    if (options.strict && !warnings.empty()) {
        fail(ErrorCode::value, "refused in strict mode: ", warnings.front());
    }
}

MmaSummary inspect(const MmaInstruction& instruction, std::size_t smem_bytes,
                   const ExecuteOptions& options) {
    const std::shared_ptr<const Plan> plan = plan_of(instruction, smem_bytes);
    require_confirmed(plan->warnings, options);
    return plan->summary();
}

}  // namespace tcgen05::isa
