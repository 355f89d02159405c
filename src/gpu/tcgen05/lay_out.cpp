#include "gpu/tcgen05/lay_out.h"

#include "core/arithmetic/sparsity.h"
#include "core/mma/check.h"
#include "core/mma/view_rules.h"
#include "core/support/integers.h"
#include "core/support/text.h"
#include "gpu/tcgen05/plan.h"

namespace tcgen05::isa {
namespace {

/// As much of the block as the view has.
template <typename Void>
BasicView<Void> clipped(const BasicView<Void>& view, std::size_t row, std::size_t column,
                        std::size_t height, std::size_t width) {
    if (row >= view.rows || column >= view.columns) return {};
    return view.block(row, column, std::min(height, view.rows - row),
                      std::min(width, view.columns - column));
}

std::size_t holding(std::string_view what, std::size_t size,
                    const std::vector<std::size_t>& legal) {
    const auto found = std::lower_bound(legal.begin(), legal.end(), size);
    if (found == legal.end()) {
        fail(ErrorCode::shape, what, " is ", size, ", but one instruction holds at most ",
             legal.back());
    }
    return *found;
}

/// One operand's tiles in shared memory. As in a real kernel, successive instructions share a
/// swizzled K-major tile for as long as its rows last, and only the start address moves.
class Tiles {
public:
    Tiles(SmemLayout layout, std::size_t element_bits, std::size_t mn, std::size_t k) {
        const bool k_major = layout.major == Major::k;
        const std::size_t width = swizzle_width(layout.swizzle);
        const std::size_t depth = swizzle_depth(layout.swizzle);
        line_bytes_ = ceil_div((k_major ? k : mn) * element_bits, 8);
        const std::size_t atoms_along = ceil_div(line_bytes_, width);
        const std::size_t atoms_across = ceil_div(k_major ? mn : k, depth);
        const std::size_t atom = width * depth;
        if (k_major) steps_per_tile_ = std::max<std::size_t>(1, width / line_bytes_);
        tile_bytes_ = round_up(atom * atoms_along * atoms_across, longest_pattern);

        descriptor_.swizzle = layout.swizzle;
        descriptor_.leading_offset = static_cast<std::uint32_t>(atom);
        descriptor_.stride_offset = static_cast<std::uint32_t>(atom * atoms_along);
        if (!k_major && layout.swizzle == Swizzle::none) {
            std::swap(descriptor_.leading_offset, descriptor_.stride_offset);
        }
    }

    std::size_t bytes(std::size_t steps) const {
        return ceil_div(steps, steps_per_tile_) * tile_bytes_;
    }

    std::uint64_t descriptor(std::size_t base, std::size_t step) const {
        SmemDescriptor moved = descriptor_;
        moved.start = static_cast<std::uint32_t>(base + step / steps_per_tile_ * tile_bytes_ +
                                                 step % steps_per_tile_ * line_bytes_);
        return encode(moved);
    }

private:
    static constexpr std::size_t longest_pattern = 1024;

    SmemDescriptor descriptor_;
    std::size_t line_bytes_ = 0;
    std::size_t steps_per_tile_ = 1;
    std::size_t tile_bytes_ = 0;
};

InstructionDescriptor descriptor_for(const Request& request, const LayoutOptions& options) {
    const Operation& operation = request.operation;
    const Form form{options.cta_group, options.ws};
    require_form(operation, form);
    InstructionDescriptor idesc = instruction_descriptor(
        operation, holding("M", request.m(), legal_ms(operation, form)),
        holding("N", request.n(), legal_ns(operation, form, options.b.major)));
    idesc.a_major = options.a.major;
    idesc.b_major = options.b.major;
    return idesc;
}

void require_room(std::string_view memory, std::size_t k, std::size_t needed, std::size_t there) {
    if (needed <= there) return;
    fail(ErrorCode::limit, "K is ", k, ", which needs ", needed, " ", memory, ", but there are ",
         there);
}

/// The nibbles of a quarter's rows from `first_row` on, and legal ones where the request has none.
Matrix nibbles_of(const Request& request, const Plan& plan, std::size_t first_row,
                  std::size_t first_k, std::size_t depth) {
    constexpr unsigned filler = 4;
    const auto [rows, chunks] = plan.shape(Held::metadata);
    const std::size_t width = chunk_k(plan.operation);
    Matrix nibbles(8, rows, chunks);
    for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
            const bool given = first_row + row < request.m() && chunk < depth / width;
            nibbles.set(row, chunk,
                        given
                            ? nibble_at(request.metadata, first_row + row, first_k / width + chunk)
                            : filler);
        }
    }
    return nibbles;
}

/// Stores what one CTA needs of the `depth` of K that starts at `first_k`.
void store(const Request& request, const Plan& plan, std::size_t first_k, std::size_t depth,
           std::size_t cta, Memories& sm) {
    const Operation& operation = plan.operation;
    const Tiling& tiling = plan.tiling;
    const std::size_t top = cta * tiling.cta_rows;
    const View a = clipped(request.a, 0, stored_k(operation, first_k), request.m(),
                           stored_k(operation, depth));
    if (plan.a) plan.a->write(sm.smem, clipped(a, top, 0, tiling.cta_rows, a.columns));
    plan.b.write(sm.smem,
                 clipped(request.b.transposed(), cta * plan.b.mn, first_k, plan.b.mn, depth));

    const std::size_t first_scale = scale_blocks(operation, first_k);
    const std::size_t scales = scale_blocks(operation, depth);
    for (std::size_t quarter = 0; quarter < quarters; ++quarter) {
        const std::size_t row = top + tiling.first_row(quarter);
        const std::size_t column = tiling.first_column(quarter);
        const auto put = [&](Held what, const View& words, std::size_t down, std::size_t across,
                             std::size_t width) {
            if (!plan.holds(what)) return;
            plan.write(sm.tmem, what, quarter,
                       clipped(words, down, across, plan.shape(what).first, width));
        };
        if (first_k == 0) put(Held::d, request.c, row, column, tiling.columns);
        put(Held::a, a, row, 0, a.columns);
        put(Held::scale_a, request.scale_a, top, first_scale, scales);
        put(Held::scale_b, request.scale_b, column, first_scale, scales);
        if (operation.sparse) {
            const Matrix nibbles = nibbles_of(request, plan, row, first_k, depth);
            plan.write(sm.tmem, Held::metadata, quarter, nibbles);
        }
    }
}

void require_sms(const Program& program, const MmaInstruction& instruction) {
    if (program.sms.size() == static_cast<std::size_t>(instruction.cta_group) &&
        !program.sms.empty())
        return;
    fail(ErrorCode::shape, "cta_group is ", instruction.cta_group,
         ", but the program has the memories of ", program.sms.size(), " SMs");
}

}  // namespace

Chain chain_for(const Operation& operation, InstructionDescriptor idesc,
                const LayoutOptions& options, Depth depth, std::size_t spare_b_columns) {
    const std::size_t steps = ceil_div(depth.total, depth.step);
    const Tiling tiling(idesc, {options.cta_group, options.ws});
    const bool a_in_smem = options.a_from == ASource::smem;
    const std::size_t k = instruction_k(operation);

    const Tiles a(options.a, container_bits(operation.kind, operation.a_type), tiling.cta_rows,
                  stored_k(operation, k));
    const Tiles b(options.b, container_bits(operation.kind, operation.b_type),
                  idesc.n / static_cast<std::size_t>(options.cta_group) + spare_b_columns, k);
    const std::size_t b_base = a_in_smem ? a.bytes(steps) : 0;
    const std::size_t smem_bytes = b_base + b.bytes(steps);
    require_room("bytes of shared memory", depth.total, smem_bytes, SharedMemory::b200_bytes);

    // Successive instructions share cells, by way of the scale ids and the sparsity selector.
    const auto scales = static_cast<std::size_t>(operation.scale_vec);
    const std::size_t metadata_columns = metadata_words(operation, k);
    const std::size_t scale_b_columns = round_up(ceil_div(tiling.columns, quarter_lanes), 4);
    const std::size_t scale_cells = ceil_div(steps * scales, 4);
    const std::size_t a_base = round_up(tiling.columns, 4);
    const std::size_t scale_a_base = a_base + (a_in_smem ? 0 : steps * a_columns);
    const std::size_t scale_b_base = scale_a_base + scale_cells * 4;
    const std::size_t metadata_base = scale_b_base + scale_cells * scale_b_columns;
    const std::size_t columns = metadata_base + steps * metadata_columns;
    require_room("columns of tensor memory", depth.total, columns, TensorMemory::columns);

    std::vector<MmaInstruction> instructions(steps);
    for (std::size_t step = 0; step < steps; ++step) {
        MmaInstruction& each = instructions[step];
        each = {operation.kind, options.cta_group, operation.sparse, options.ws,
                operation.scale_vec};
        each.a_from = options.a_from;
        if (a_in_smem) {
            each.a_desc = a.descriptor(0, step);
        } else {
            each.a_tmem = tmem_address(0, a_base + step * a_columns);
        }
        each.b_desc = b.descriptor(b_base, step);
        if (operation.scale_type) {
            each.scale_a = tmem_address(0, scale_a_base + step * scales / 4 * 4);
            each.scale_b = tmem_address(0, scale_b_base + step * scales / 4 * scale_b_columns);
            idesc.scale_a_id = idesc.scale_b_id = static_cast<unsigned>(step * scales % 4);
        }
        if (operation.sparse) {
            idesc.sparsity_selector = static_cast<unsigned>(step * metadata_columns % 2);
            each.metadata = tmem_address(0, metadata_base + step * metadata_columns / 2 * 2);
        }
        each.idesc = encode(idesc);
    }
    return {std::move(instructions), smem_bytes, columns};
}

void store_inputs(const Request& request, Depth depth, Program& program) {
    std::size_t first_k = 0;
    for (const MmaInstruction& instruction : program.instructions) {
        const Plan plan(instruction, program.sms[0].smem.size());
        for (std::size_t cta = 0; cta < program.sms.size(); ++cta) {
            store(request, plan, first_k, std::min(depth.step, depth.total - first_k), cta,
                  program.sms[cta]);
        }
        first_k += depth.step;
    }
}

Program lay_out(const Request& request, const LayoutOptions& options) {
    if (request.target.instruction != Instruction::tcgen05 || request.datapath) {
        fail(ErrorCode::target, "the request is for ",
             request.datapath ? "a datapath of its own" : name(request.target),
             ", but tcgen05.mma has the arithmetic of ", name(Target{}));
    }
    require_legal_word(request, 0, 0);
    const Operation& operation = request.operation;
    const Depth depth{
        request.k(), request.instruction_k != 0 ? request.instruction_k : instruction_k(operation)};
    Program program;
    program.instructions =
        chain_for(operation, descriptor_for(request, options), options, depth).instructions;
    for (MmaInstruction& each : program.instructions) {
        each.enable_input_d = &each != &program.instructions.front() || !request.c.empty();
        each.scale_input_d = request.c_shift;
    }
    for (std::size_t row = 1; row < request.m(); ++row) require_legal_word(request, row, 0);

    program.sms.resize(static_cast<std::size_t>(options.cta_group));
    store_inputs(request, depth, program);
    return program;
}

std::vector<std::string> execute(Program& program, const ExecuteOptions& options) {
    std::vector<Memories> sms = program.sms;  // A refusal halfway must leave the program as it was.
    Warnings all;
    for (const MmaInstruction& instruction : program.instructions) {
        require_sms(program, instruction);
        const Warnings warnings = sms.size() == 1 ? execute(instruction, sms[0], options)
                                                  : execute(instruction, sms[0], sms[1], options);
        for (const std::string& text : warnings) warn(all, text);
    }
    std::copy(sms.begin(), sms.end(), program.sms.begin());
    return all;
}

void read_d(const Program& program, const MutableView& d) {
    if (program.instructions.empty()) fail(ErrorCode::value, "the program has no instructions");
    const Plan plan(program.instructions.back(), SharedMemory::max_bytes);
    require_sms(program, plan.instruction);
    if (d.rows > plan.idesc.m || d.columns > plan.idesc.n) {
        fail(ErrorCode::shape, "D is ", d.rows, " x ", d.columns, ", but the program computes ",
             plan.idesc.m, " x ", plan.idesc.n);
    }
    require_inside("D", d, plan.operation.d_type);
    const Tiling& tiling = plan.tiling;
    const std::uint32_t word_bits = low_bits(info(plan.operation.d_type).bits);
    Matrix cells;
    for (std::size_t index = 0; index < quarters * program.sms.size(); ++index) {
        const std::size_t cta = index / quarters;
        const std::size_t quarter = index % quarters;
        if (quarter == 0) cells = plan.read(program.sms[cta].tmem, Held::d);
        const MutableView part = clipped(d, cta * tiling.cta_rows + tiling.first_row(quarter),
                                         tiling.first_column(quarter), tiling.rows, tiling.columns);
        for (std::size_t row = 0; row < part.rows; ++row) {
            for (std::size_t column = 0; column < part.columns; ++column) {
                part.set(row, column, cells.get(quarter * tiling.rows + row, column) & word_bits);
            }
        }
    }
}

}  // namespace tcgen05::isa
