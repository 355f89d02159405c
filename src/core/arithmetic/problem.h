// A request that has passed its checks, with the defaults worked out.
#pragma once

#include <algorithm>
#include <cstddef>

#include <tcgen05/request.h>

#include "core/arithmetic/sparsity.h"

namespace tcgen05 {

/// NVIDIA's deepest, in stored elements.
inline constexpr std::size_t max_instruction_depth = 64;

/// The depth of the target's deepest instruction. Turing's are half as deep as later ones.
inline std::size_t largest_instruction_k(const Operation& operation, Target target) {
    return instruction_k(operation) / (target.arch == Arch::sm_75 ? 2 : 1);
}

struct Problem {
    /// Every length here counts stored elements, unless it says otherwise.
    explicit Problem(const Request& checked)
        : request(checked),
          a_format(info(checked.operation.a_type)),
          b_format(info(checked.operation.b_type)),
          d_format(info(checked.operation.d_type)),
          scale_format(checked.operation.scale_type ? &info(*checked.operation.scale_type)
                                                    : nullptr),
          path(path_of(checked)),
          depth(checked.a.columns),
          instruction_depth(depth_of_instruction(checked, path)),
          scale_block(stored_k(checked.operation, scale_block_k(checked.operation))),
          logical_chunk(chunk_k(checked.operation)) {}

    bool is_integer() const { return d_format.is_integer(); }
    bool is_sparse() const { return request.operation.sparse; }
    /// The row of B that a row of A's stored element multiplies.
    std::size_t logical_k(std::size_t row, std::size_t stored) const {
        return is_sparse() ? selected_k(request.metadata, logical_chunk, row, stored) : stored;
    }

    const Request& request;
    const FormatInfo& a_format;
    const FormatInfo& b_format;
    const FormatInfo& d_format;
    const FormatInfo* scale_format;  ///< Null without scales.
    Datapath path;                   ///< Not used for integers.
    std::size_t depth;
    std::size_t instruction_depth;
    std::size_t scale_block;
    std::size_t logical_chunk;

private:
    static Datapath path_of(const Request& checked) {
        if (checked.operation.d_type == Format::s32) return {};
        return checked.datapath ? *checked.datapath : datapath(checked.operation, checked.target);
    }

    /// A longer step makes the unit's instruction longer, unless the request fixes that.
    static std::size_t depth_of_instruction(const Request& checked, const Datapath& path) {
        const Operation& operation = checked.operation;
        if (checked.instruction_k != 0) return stored_k(operation, checked.instruction_k);
        const std::size_t nvidias =
            stored_k(operation, largest_instruction_k(operation, checked.target));
        const bool is_fixed = operation.d_type == Format::s32 || path.within_instruction ||
                              path.schedule != Schedule::chain;
        return is_fixed ? nvidias : std::max(nvidias, static_cast<std::size_t>(path.step_length));
    }
};

/// How `Schedule::split_then_add` adds C: an IEEE addition, to nearest even. A fused sum of two
/// terms is one, if it is so wide that a term is cut only when it is too small to reach a tie.
inline Datapath ieee_addition(const FormatInfo& format) {
    Datapath path;
    path.fraction_bits = 2 * format.fraction_bits + 2;
    path.min_exponent.reset();
    path.rounding = Rounding::nearest_even;
    path.result_bits = format.fraction_bits;
    return path;
}

/// How `Schedule::split_then_add` adds C: to nearest even, with the datapath's conventions.
inline Datapath final_addition(Datapath path, const FormatInfo& format) {
    path.rounding = Rounding::nearest_even;
    path.result_bits = format.fraction_bits;
    path.guard_bits.reset();
    return path;
}

/// Which of the two chains of `Schedule::split_then_add` takes stored element `k`.
constexpr std::size_t split_half(std::size_t k) { return k % 4 / 2; }

}  // namespace tcgen05
