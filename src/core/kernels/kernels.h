// The SIMD kernels: the reference's bits, fast. docs/architecture.md explains how they work.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "core/arithmetic/problem.h"

namespace tcgen05::kernels {

/// Which kernels did the work. A step here is one row of one panel, for one fused sum.
struct Counts {
    std::uint64_t fast_steps = 0;
    std::uint64_t general_steps = 0;
};

/// A problem with all the memory that it needs, so that running it cannot fail.
class PreparedProblem {
public:
    PreparedProblem() = default;
    PreparedProblem(const PreparedProblem&) = delete;
    PreparedProblem& operator=(const PreparedProblem&) = delete;
    virtual ~PreparedProblem() = default;

    virtual Counts run() noexcept = 0;
};

/// The kernels, compiled for one instruction set.
struct Engine {
    std::string_view name;
    /// The problem must outlive the result.
    std::unique_ptr<PreparedProblem> (*prepare)(const Problem& problem);
};

/// Those that this machine can run, fastest first.
const std::vector<Engine>& engines();

/// False only for a user's datapath that is too wide for doubles, or that cuts a split's halves.
inline bool can_serve(const Problem& problem) {
    constexpr int widest = 40;  // A sum has up to 13 bits more, and a double holds 53.
    const Datapath& path = problem.path;
    Datapath plain;
    plain.step_length = path.step_length;
    plain.fraction_bits = path.fraction_bits;
    plain.min_exponent = path.min_exponent;
    plain.group_size = path.group_size;
    plain.alignment = std::min(path.alignment, Rounding::up);
    plain.rounding = std::min(path.rounding, Rounding::up);
    plain.result_bits = path.result_bits;
    plain.schedule = path.schedule;
    plain.within_instruction = path.within_instruction;
    const Operation& operation = problem.request.operation;
    return operation.d_type != Format::bf16 && path == plain && path.fraction_bits <= widest &&
           problem.instruction_depth <= stored_k(operation, instruction_k(operation)) &&
           (path.schedule == Schedule::chain ||
            2 * static_cast<std::size_t>(path.step_length) >= problem.instruction_depth);
}

}  // namespace tcgen05::kernels
