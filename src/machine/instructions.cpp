// The formulas fit SemiAnalysis's B200 measurements
// (github.com/SemiAnalysisAI/microbench-blackwell).
#include "machine/instructions.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/arithmetic/rules.h"
#include "core/support/integers.h"
#include "core/support/text.h"
#include "machine/parameters.h"
#include "machine/presets.h"
#include "machine/shapes.h"

namespace tcgen05 {
namespace {

constexpr std::size_t operand_row_bytes = 32;  ///< Of A, and of a dense B, in every kind.

/// The smallest legal instruction like `shape` that holds m x n.
InstructionShape shape_holding(const Operation& operation, InstructionShape shape, std::size_t m,
                               std::size_t n) {
    const auto group = static_cast<std::size_t>(shape.cta_group);
    shape.m = legal_m(operation, group, m);
    shape.n = legal_n(operation, group, n);
    return shape;
}

void require_ws_shape(const Operation& operation, const InstructionShape& shape) {
    require_a_source(shape.a_from);
    const auto is_one_of = [](std::size_t size, std::size_t least) {
        return size == least || size == 2 * least || size == 4 * least;
    };
    if (operation.scale_type || shape.cta_group != 1 || !is_one_of(shape.m, 32) ||
        !is_one_of(shape.n, 64)) {
        fail(ErrorCode::shape, name(operation), " has no .ws instruction of ", shape.m, " x ",
             shape.n, " with cta_group ", shape.cta_group,
             ": .ws takes no scales, one SM, an M of 32, 64 or 128 and an N of 64, 128 or 256");
    }
}

void require_plain_shape(const Operation& operation, const InstructionShape& shape) {
    require_some_kind_has(shape);
    InstructionShape legal = shape_holding(operation, shape, shape.m, shape.n);
    // A B200 runs i8 on a pair with an N of 80 and of 112, though the manual's table lacks them.
    if (shape.cta_group == 2) legal.n = shape.n;
    if (legal.m != shape.m || legal.n != shape.n) {
        fail(ErrorCode::shape, name(operation), " has no ", shape.m, " x ", shape.n,
             " instruction with cta_group ", shape.cta_group, ": the next legal shape is ", legal.m,
             " x ", legal.n);
    }
}

/// The points have an N of 64, 80, 96, 112, 128 and 256.
bool was_measured(const Operation& operation, const InstructionShape& shape) {
    const Kind kind = operation.kind;
    return (kind == Kind::f16 || kind == Kind::f8f6f4 || kind == Kind::mxf8f6f4 ||
            kind == Kind::i8) &&
           !shape.ws && !operation.sparse && info(operation.d_type).bits == 32 && shape.n >= 64;
}

Timing instruction_cost(const Operation& operation, const InstructionShape& shape,
                        const TimingConfig& config) {
    const auto group = static_cast<std::size_t>(shape.cta_group);
    if (shape.cta_group > config.max_cta_group) {
        fail(ErrorCode::shape, "cta_group is 2, but this device has no pairs of SMs");
    }
    const std::size_t rows = shape.m / group;
    // A B200's SM takes as long over 64 rows as over 128. A pair, and `.ws`, spread them out.
    const std::size_t charged_rows =
        group == 1 && !shape.ws ? round_up(rows, config.array_rows) : rows;
    const std::size_t macs = charged_rows * shape.n * stored_k(operation, instruction_k(operation));
    const Cycles math =
        ceil_div(macs, array_rate(operation.kind, config)) + (shape.ws ? config.ws_overhead : 0);

    const auto reading = [&](std::size_t bytes) {
        return ceil_div(bytes, config.smem_bytes_per_cycle);
    };
    const std::size_t a_bytes = shape.a_from == ASource::smem ? operand_row_bytes * rows : 0;
    const std::size_t b_bytes = operand_row_bytes * (operation.sparse ? 2 : 1) * shape.n / group;
    const Cycles smem = reading(a_bytes + b_bytes);
    const Cycles gap = group == 1 ? config.issue_gap : config.pair_issue_gap;
    const Cycles pair_base = rows == 64 ? config.half_pair_base_latency : config.pair_base_latency;
    const Cycles base = group == 1 ? config.base_latency : pair_base;

    Timing timing;
    timing.instructions = 1;
    timing.interval = std::max({math, smem, gap});
    // A is read first, and B streams past it.
    timing.latency =
        std::max(base + reading(a_bytes) + std::max(math, reading(b_bytes)), timing.interval);
    if (timing.interval > math) {
        timing.limit = smem >= gap ? Limit::smem : Limit::issue;
        (smem >= gap ? timing.smem_stall : timing.issue_stall) = timing.interval - math;
    }
    timing.measured = was_measured(operation, shape);
    return timing;
}

/// `count` pieces of `size`.
struct Pieces {
    std::size_t size;
    std::size_t count;
};

std::array<Pieces, 2> cut_into_pieces(std::size_t length, std::size_t piece) {
    return {{{piece, length / piece}, {length % piece, length % piece != 0 ? 1U : 0U}}};
}

}  // namespace

Operation as_tcgen05(Operation operation) {
    require_legal(operation);
    if (operation.kind == Kind::i4) {
        operation.kind = Kind::i8;
        operation.a_type = operation.b_type = Format::s8;
    }
    return operation;
}

std::uint64_t array_rate(Kind kind, const TimingConfig& config) {
    const ArrayRates& rates = config.macs_per_cycle;
    // In the order of the enum.
    const std::array by_kind{rates.tf32,     rates.f16,  rates.f8f6f4,  rates.i8,
                             rates.mxf8f6f4, rates.mxf4, rates.mxf4nvf4};
    const auto rate = static_cast<double>(by_kind.at(static_cast<std::size_t>(kind)));
    if (rate == 0) {
        fail(ErrorCode::operation, "this device has no tensor cores for ", name(kind),
             ": timing.macs_per_cycle.", name(kind), " is 0");
    }
    return static_cast<std::uint64_t>(std::max(std::round(rate * config.array_scale), 1.0));
}

Timing chained_timing(const Operation& operation, std::size_t m, std::size_t n, std::size_t chain,
                      const InstructionShape& largest, const TimingConfig& config) {
    const InstructionShape tile = shape_holding(operation, largest, largest.m, largest.n);
    Timing total;
    total.measured = m != 0 && n != 0;
    std::array<Cycles, 3> cycles_by_limit{};
    for (const Pieces rows : cut_into_pieces(m, tile.m)) {
        for (const Pieces columns : cut_into_pieces(n, tile.n)) {
            const std::uint64_t count = std::uint64_t{rows.count} * columns.count * chain;
            if (count == 0) continue;
            const Timing each = instruction_cost(
                operation, shape_holding(operation, tile, rows.size, columns.size), config);
            total.instructions += count;
            total.interval += count * each.interval;
            total.latency = total.interval - each.interval + each.latency;
            total.smem_stall += count * each.smem_stall;
            total.issue_stall += count * each.issue_stall;
            total.measured &= each.measured;
            cycles_by_limit[static_cast<std::size_t>(each.limit)] += count * each.interval;
        }
    }
    total.limit = static_cast<Limit>(
        std::max_element(cycles_by_limit.begin(), cycles_by_limit.end()) - cycles_by_limit.begin());
    return total;
}

Timing instruction_timing(const Operation& operation, const InstructionShape& shape,
                          const TimingConfig& config) {
    const Operation timed = as_tcgen05(operation);
    require_legal(config);
    require_tcgen05(config.preset);
    (shape.ws ? require_ws_shape : require_plain_shape)(timed, shape);
    Timing timing = instruction_cost(timed, shape, config);
    timing.measured &= timed.kind == operation.kind && is_b200(config);
    return timing;
}

Timing mma_timing(const Operation& operation, std::size_t m, std::size_t n, std::size_t k,
                  const TimingConfig& config) {
    const Operation timed = as_tcgen05(operation);
    require_size(m, n, k);
    require_legal(config);
    require_tcgen05(config.preset);
    Timing timing =
        chained_timing(timed, m, n, ceil_div(k, instruction_k(timed)), config.instruction, config);
    timing.measured &= timed.kind == operation.kind && is_b200(config);
    return timing;
}

}  // namespace tcgen05
