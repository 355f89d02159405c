#include "gpu/scalar/warp_mma.h"

#include <tuple>
#include <utility>

#include "core/arithmetic/rules.h"
#include "core/mma/check.h"
#include "core/mma/parts.h"
#include "core/support/integers.h"
#include "core/support/text.h"
#include "gpu/ptx/tensor_statement.h"
#include "gpu/warp/form.h"
#include "machine/own_datapath.h"

namespace tcgen05::gpu {
namespace {

/// No operand has more than four registers in a lane.
using FragmentWords = std::array<std::uint32_t, std::size_t{4} * warp_size>;

/// A register holds neighbours in a row of A or C, or in a column of B. So putting whole registers
/// in order makes a matrix, and no element has to be moved alone.
class FragmentOrder {
public:
    FragmentOrder(const warp::Form& form, warp::Operand operand)
        : layout_(form, operand), by_columns_(operand == warp::Operand::b) {
        const std::size_t lines = by_columns_ ? layout_.columns() : layout_.rows();
        const std::size_t length = by_columns_ ? layout_.rows() : layout_.columns();
        const auto slots = static_cast<std::size_t>(32 / layout_.slot_bits());
        for (std::size_t line = 0; line < lines; ++line) {
            for (std::size_t first = 0; first < length; first += slots) {
                positions_.push_back(by_columns_ ? layout_.position(first, line)
                                                 : layout_.position(line, first));
            }
        }
        for (int bit = 0; bit < 32; bit += layout_.slot_bits()) {
            element_mask_ |= low_bits(layout_.element_bits()) << bit;
        }
    }

    std::size_t registers() const { return positions_.size() / warp_size; }

    /// Fills `words`, and returns the matrix that they are.
    MutableView gather(const Lanes* const* sources, FragmentWords& words) const {
        std::uint32_t* next = words.data();
        for (const warp::Position& at : positions_) {
            *next++ = static_cast<std::uint32_t>((*sources[at.reg])[at.lane]) & element_mask_;
        }
        const std::size_t rows = layout_.rows();
        const std::size_t columns = layout_.columns();
        return {words.data(),
                sizeof words,
                layout_.slot_bits(),
                rows,
                columns,
                by_columns_ ? 1 : columns,
                by_columns_ ? rows : 1};
    }

    void scatter(const FragmentWords& words, bool is_signed, Lanes* const* results) const {
        const std::uint32_t* next = words.data();
        for (const warp::Position& at : positions_) {
            const std::uint32_t word = *next++;
            (*results[at.reg])[at.lane] =
                is_signed ? static_cast<std::uint64_t>(static_cast<std::int32_t>(word)) : word;
        }
    }

private:
    warp::Layout layout_;
    bool by_columns_;
    std::vector<warp::Position> positions_;  ///< Of each word of the matrix.
    std::uint32_t element_mask_ = 0;
};

warp::Fragment fragment_of(const Lanes& source) {
    warp::Fragment fragment(1);
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        fragment[0][lane] = static_cast<std::uint32_t>(source[lane]);
    }
    return fragment;
}

/// A selector chooses for the whole warp.
unsigned selector_of(std::string_view what, const Lanes& source, int bits) {
    const auto in_lane = [&](unsigned lane) {
        return static_cast<unsigned>(source[lane] & low_bits(bits));
    };
    for (unsigned lane = 1; lane < warp_size; ++lane) {
        if (in_lane(lane) == in_lane(0)) continue;
        fail(ErrorCode::value, what, " is ", in_lane(0), " in lane 0 and ", in_lane(lane),
             " in lane ", lane, ", but must be the same in every lane");
    }
    return in_lane(0);
}

class WarpMma {
public:
    WarpMma(const warp::Form& form, Arch arch)
        : form_(warp::as_read(form)),
          a_(form_, warp::Operand::a),
          b_(form_, warp::Operand::b),
          c_(form_, warp::Operand::c) {
        blank_.operation = form_.operation;
        blank_.target = {arch, Instruction::mma};
        blank_.instruction_k = form.k;
    }

    std::vector<std::string> source_types() const {
        const Operation& operation = form_.operation;
        std::vector<std::string> types(a_.registers() + b_.registers(),
                                       operation.kind == Kind::tf32 ? "f32" : "b32");
        types.insert(types.end(), c_.registers(),
                     std::string(operation.d_type == Format::f16 ? "b32" : name(operation.d_type)));
        if (operation.sparse) types.insert(types.end(), {"b32", "u32"});
        if (operation.scale_type)
            types.insert(types.end(), {"b32", "u16", "u16", "b32", "u16", "u16"});
        return types;
    }

    void operator()(const ScalarOperands& operands) const {
        if (operands.active != all_lanes) {
            fail(ErrorCode::operation, "mma needs all 32 lanes of the warp, but has only lanes ",
                 hex(operands.active));
        }
        FragmentWords a;
        FragmentWords b;
        FragmentWords sums;
        Request request = configured(blank_, operands.config);
        if (request.datapath) {
            require_step_within_instruction(form_.operation, *request.datapath, "mma.sync");
        }
        const Lanes* const* next = operands.sources;
        request.a = a_.gather(next, a);
        next += a_.registers();
        request.b = b_.gather(next, b);
        next += b_.registers();
        request.c = request.d = c_.gather(next, sums);
        next += c_.registers();

        Matrix metadata;
        if (form_.operation.sparse) {
            request.metadata = metadata = read_metadata(next);
            next += 2;
        }
        std::pair<Matrix, Matrix> scales;
        if (form_.operation.scale_type) {
            scales = read_scales(next);
            std::tie(request.scale_a, request.scale_b) = scales;
        }
        if (operands.config.timing_only) return require_legal(request);
        mma(request, operands.host);
        c_.scatter(sums, form_.operation.d_type == Format::s32, operands.results);
    }

private:
    Matrix read_metadata(const Lanes* const* sources) const {
        warp::Registers registers;
        registers.metadata = fragment_of(*sources[0]);
        registers.selectors.sparsity = selector_of("the sparsity selector", *sources[1], 32);
        warp::require_ordered_metadata(form_, registers);
        return warp::unpack(form_, warp::Operand::metadata, registers.metadata,
                            registers.selectors);
    }

    std::pair<Matrix, Matrix> read_scales(const Lanes* const* sources) const {
        const warp::Selectors selectors{0, selector_of("byte-id-a", *sources[1], 16),
                                        selector_of("thread-id-a", *sources[2], 16),
                                        selector_of("byte-id-b", *sources[4], 16),
                                        selector_of("thread-id-b", *sources[5], 16)};
        return {warp::unpack(form_, warp::Operand::scale_a, fragment_of(*sources[0]), selectors),
                warp::unpack(form_, warp::Operand::scale_b, fragment_of(*sources[3]), selectors)};
    }

    warp::Form form_;
    FragmentOrder a_, b_, c_;
    Request blank_;  ///< All but the matrices and the datapath.
};

void add_warnings(Verdict verdict, Scalar& scalar) {
    if (!verdict.legal()) throw Error(verdict.code, verdict.reason);
    for (std::string& warning : verdict.warnings) scalar.warnings.push_back(std::move(warning));
}

/// A module for a later GPU would not run on a B200, so it gets that GPU's arithmetic.
Arch arithmetic_for(ptx::Target running) {
    for (const Target target : tcgen05::targets()) {
        if (target.arch > Arch::sm_100 && static_cast<int>(target.arch) == running.sm) {
            return target.arch;
        }
    }
    return Arch::sm_100;
}

}  // namespace

ptx::Target running_target(const ptx::Module& module) {
    const bool is_older = module.target.size() == 5 && module.target < "sm_80";
    return ptx::parse_target(is_older ? "sm_80" : module.target);
}

Scalar decode_warp_mma(const ptx::Statement& statement, const ptx::Function& function,
                       const ptx::Module& module) {
    const ptx::Target target = running_target(module);
    const warp::Form form = ptx::warp_form(ptx::instruction_of(statement, function));
    const Arch arch = arithmetic_for(target);

    Scalar scalar;
    add_warnings(ptx::check(statement, function, target), scalar);
    add_warnings(check(form.operation, {arch, Instruction::mma}), scalar);
    if (arch >= Arch::sm_120) {
        scalar.warnings.push_back(concat("the module is for ", module.target,
                                         ", so mma has the arithmetic of sm_120, not a B200's"));
    }
    WarpMma run(form, arch);
    scalar.source_types = run.source_types();
    scalar.run = std::move(run);
    scalar.needs = Scalar::Needs::whole_warp;
    scalar.macs = warp::tile_m * warp::tile_n * form.k;
    return scalar;
}

}  // namespace tcgen05::gpu
