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
    std::uint64_t exact_steps = 0;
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

    /// The counts are those of its first thread.
    virtual Counts run() noexcept = 0;
};

/// The kernels, compiled for one instruction set.
struct Engine {
    std::string_view name;
    /// The problem must outlive the result.
    std::unique_ptr<PreparedProblem> (*prepare)(const Problem& problem, std::size_t threads);
};

/// Those that this machine can run, fastest first.
const std::vector<Engine>& engines();

/// Every field but those named has its default.
template <auto... Members>
bool changes_only(const Datapath& path) {
    Datapath rest;
    ((rest.*Members = path.*Members), ...);
    // Unlike `operator==`, this compiles to one comparison for each of the other fields.
    // NOLINTNEXTLINE(cppcoreguidelines-macro-usage)
#define TCGEN05_ROW(type, name, initial, lowest, highest) rest.name == path.name&&
    return TCGEN05_DATAPATH_FIELDS(TCGEN05_ROW) true;  // NOLINT(readability-simplify-boolean-expr)
#undef TCGEN05_ROW
}

/// The kernels serve one fused window, with any conventions. Before a field joins this list, the
/// general kernel must know it, and each fast kernel's `serves` must refuse what it cannot do.
inline bool can_serve(const Problem& problem) {
    using D = Datapath;
    const Datapath& path = problem.path;
    const std::size_t depth = problem.instruction_depth;
    // A double holds 53 bits, and a sum has up to 13 more than F, or 14 in a long step.
    const int widest = depth <= max_instruction_depth ? 40 : 39;
    const bool keeps_chunks_whole = !problem.is_sparse() || 2 * depth % problem.logical_chunk == 0;
    const bool keeps_halves_whole =
        path.schedule == Schedule::chain || 2 * static_cast<std::size_t>(path.step_length) >= depth;
    return keeps_chunks_whole && keeps_halves_whole && path.fraction_bits <= widest &&
           changes_only<&D::step_length, &D::fraction_bits, &D::min_exponent, &D::group_size,
                        &D::alignment, &D::rounding, &D::result_bits, &D::schedule,
                        &D::within_instruction, &D::sticky, &D::accumulator_bits,
                        &D::flush_operands, &D::flush_c, &D::underflow, &D::overflow, &D::zero_sign,
                        &D::nan_word>(path);
}

}  // namespace tcgen05::kernels
