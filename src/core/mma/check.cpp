#include "core/mma/check.h"

#include <algorithm>

#include <tcgen05/named_datapaths.h>

#include "core/arithmetic/problem.h"
#include "core/arithmetic/rules.h"
#include "core/mma/parts.h"
#include "core/mma/view_rules.h"
#include "core/support/text.h"
#include "core/support/verdict.h"

namespace tcgen05 {
namespace {

void require_instruction_k(const Request& request) {
    const std::size_t k = request.instruction_k;
    const std::size_t largest = instruction_k(request.operation);
    if (k == 0 || k == largest) return;
    if (request.operation.scale_type) {
        fail(ErrorCode::operation, "instruction_k is ", k, ", but ", name(request.operation),
             " has only ", largest);
    }
    const std::size_t smallest = request.operation.sparse ? 8 : 4;
    if (k < smallest || k > largest || (k & (k - 1)) != 0) {
        fail(ErrorCode::operation, "instruction_k is ", k, ", but for ", name(request.operation),
             " it must be a power of two from ", smallest, " to ", largest);
    }
}

void require_c_shift(const Request& request) {
    constexpr int largest = 15;
    if (request.c_shift == 0) return;
    if (request.c_shift < 0 || request.c_shift > largest) {
        fail(ErrorCode::operation, "c_shift is ", request.c_shift, ", but must be 0 to ", largest);
    }
    const Problem problem(request);
    if (problem.is_integer() || problem.path.schedule != Schedule::chain) {
        fail(ErrorCode::operation, "c_shift is ", request.c_shift, ", but ",
             name(request.operation), " on ", name(request.target),
             " does not add C inside its fused sum, so C cannot be scaled");
    }
}

/// Otherwise the words would pass for those of a device that has no such instruction.
void require_real_instruction(const Request& request) {
    if (request.datapath || request.own_instruction) return;
    const Operation& operation = request.operation;
    constexpr std::string_view advice = ". For a design of your own, give the request a datapath";
    const std::size_t k = request.instruction_k;
    const std::size_t largest = largest_instruction_k(operation, request.target);
    const std::size_t smallest = smallest_instruction_k(operation, request.target);
    if (k == 4 && request.target.arch == Arch::sm_75 && operation.kind == Kind::f16) {
        fail(ErrorCode::operation, "instruction_k is 4, but m8n8k4 on sm_75 has the arithmetic of ",
             "sm_70: use that target");
    }
    if (k != 0 && k != largest && k != smallest) {
        fail(ErrorCode::operation, "instruction_k is ", k, ", but ", name(operation), " on ",
             name(request.target),
             " is modelled only with K = ", smallest < largest ? concat(smallest, " or ") : "",
             largest, advice);
    }
    const bool has_shift = request.target.instruction == Instruction::tcgen05 &&
                           request.target.arch != Arch::sm_110 &&
                           (operation.kind == Kind::tf32 || operation.kind == Kind::f16);
    if (request.c_shift != 0 && !has_shift) {
        fail(ErrorCode::operation, "c_shift is ", request.c_shift, ", but ", name(operation),
             " on ", name(request.target),
             " has no scale-input-d: only tcgen05's kinds tf32 and f16 do, on sm_100 and sm_103",
             advice);
    }
}

void require_absent(std::string_view what, const View& view, const Operation& operation) {
    if (!view.empty()) {
        fail(ErrorCode::shape, what, " is given, but ", name(operation), " takes none");
    }
}

void require_scales(const Request& request, std::string_view what, const View& scales,
                    std::size_t rows, std::string_view rule) {
    const Operation& operation = request.operation;
    if (!operation.scale_type) return require_absent(what, scales, operation);
    require_shape(what, scales, rows, scale_blocks(operation, request.k()), rule);
    require_inside(what, scales, *operation.scale_type);
}

/// All but D and a sparse A's metadata.
void require_inputs(const Request& request) {
    const Operation& operation = request.operation;
    require_legal(operation, request.target, request.datapath.has_value());
    if (request.datapath) require_legal(operation, *request.datapath);
    if (request.datapath && request.datapath->schedule == Schedule::split_then_add) {
        require_step_within_instruction(operation, *request.datapath, "split_then_add");
    }
    require_instruction_k(request);
    require_c_shift(request);
    require_real_instruction(request);

    require_size(request.m(), request.n(), request.k());
    if (operation.sparse) {
        require_whole_chunks(operation, request.k());
    } else {  // Before A's shape, which a forgotten `.sp` also puts wrong.
        require_absent("metadata", request.metadata, operation);
    }
    require_shape("A", request.a, request.m(), stored_k(operation, request.k()),
                  operation.sparse ? "M x K/2, where B is K x N" : "M x K, where B is K x N");
    require_inside("A", request.a, operation.a_type);
    require_inside("B", request.b, operation.b_type);
    if (is_given(request.c)) {
        require_shape("C", request.c, request.m(), request.n(), "M x N");
        require_inside("C", request.c, operation.d_type);
    }
    require_scales(request, "scale_a", request.scale_a, request.m(), "M x scale blocks");
    require_scales(request, "scale_b", request.scale_b, request.n(), "N x scale blocks");
}

void require_output(const Request& request) {
    require_shape("D", request.d, request.m(), request.n(), "M x N");
    require_inside("D", request.d, request.operation.d_type);
    require_distinct_elements(request.d);
    require_no_overlap(request.d, "A", request.a);
    require_no_overlap(request.d, "B", request.b);
    if (!same_elements(request.d, request.c)) require_no_overlap(request.d, "C", request.c);
    require_no_overlap(request.d, "scale_a", request.scale_a);
    require_no_overlap(request.d, "scale_b", request.scale_b);
    require_no_overlap(request.d, "metadata", request.metadata);
}

void require_sparsity(const Request& request, std::size_t first_row, std::size_t last_row) {
    if (!request.operation.sparse) return;
    require_metadata(request.operation, request.target, request.metadata, request.m(), request.k(),
                     first_row, last_row);
}

/// Only the rules that a request relies on whatever its data. docs/arithmetic.md lists them all.
std::vector<std::string> unconfirmed_rules(const Operation& operation, Target target) {
    if (const TargetStanding known = standing(target);
        known.standing == Standing::assumed && operation.d_type != Format::s32) {
        return {concat("no device has confirmed the words of ", name(target),
                       ": the model assumes ", known.source)};
    }
    const bool measured = target.instruction == Instruction::tcgen05 || target.arch < Arch::sm_89 ||
                          (target.arch == Arch::sm_89 && operation.kind != Kind::f8f6f4);
    if (!operation.sparse || operation.d_type == Format::s32 || measured) return {};
    return {concat("no device has confirmed sparse arithmetic on ", name(target),
                   ": the model applies the dense rule to the stored products")};
}

}  // namespace

void require_legal(const Request& request) {
    require_inputs(request);
    require_in_range("A", request.a, request.operation.a_type);
    require_in_range("B", request.b, request.operation.b_type);
    require_sparsity(request, 0, request.m());
    require_output(request);
}

void require_legal_word(const Request& request, std::size_t row, std::size_t column) {
    require_inputs(request);
    if (row >= request.m() || column >= request.n()) {
        fail(ErrorCode::shape, "row ", row, ", column ", column, " is outside D, which is ",
             request.m(), " x ", request.n());
    }
    const Operation& operation = request.operation;
    require_in_range("A", request.a.block(row, 0, 1, request.a.columns), operation.a_type, row, 0);
    require_in_range("B", request.b.block(0, column, request.k(), 1), operation.b_type, 0, column);
    require_sparsity(request, row, row + 1);
}

std::vector<std::string> warnings(const Request& request) {
    std::vector<std::string> rules = unconfirmed_rules(request.operation, request.target);
    if (request.c_shift != 0) {
        rules.emplace_back(
            "no device has confirmed c_shift (scale-input-d) where a sum rounds or underflows: the "
            "model lowers C's exponent exactly, without rounding C first");
    }
    return rules;
}

Verdict check(const Request& request) {
    return verdict_of([&] {
        require_legal(request);
        return warnings(request);
    });
}

Verdict check(const Operation& operation, Target target) {
    return verdict_of([&] {
        require_legal(operation, target);
        return unconfirmed_rules(operation, target);
    });
}

void require_size(std::size_t m, std::size_t n, std::size_t k, std::uint64_t most_macs) {
    if (k == 0) fail(ErrorCode::shape, "K is 0, but B must have at least one row");
    if (std::max({m, n, k}) > max_dimension || std::uint64_t{m} * n > most_macs / k) {
        fail(ErrorCode::limit, "M x N x K is ", m, " x ", n, " x ", k, ", but none may exceed ",
             max_dimension, ", nor their product ", most_macs);
    }
}

}  // namespace tcgen05
