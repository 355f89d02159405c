#include "machine/gemm_forecast.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "core/arithmetic/rules.h"
#include "core/support/integers.h"
#include "machine/shapes.h"

namespace tcgen05 {
namespace {

constexpr std::array<std::size_t, 10> library_widths{256, 224, 192, 160, 128, 96, 64, 32, 16, 8};
constexpr std::size_t library_split_k = 16;
/// A stage is refilled in a load's latency and this many times its filling, as one SM measures.
constexpr double fills_in_a_refill = 1.5;

bool is_narrow(Format format) { return info(format).bits <= 8; }

/// A time, and what causes it.
struct TimeCause {
    double seconds = 0;
    Limit limit = Limit::array;

    bool operator<(const TimeCause& other) const { return seconds < other.seconds; }
};

/// What a tile costs one SM, however K is split.
struct TileCost {
    double work = 0;  ///< The seconds of a stage's instructions.
    TimeCause stage;  ///< From one stage to the next.
    double store = 0;
    bool overlaps_store = false;
};

/// Keeps the fastest kernel of those that it is shown.
class KernelSearch {
public:
    KernelSearch(const Operation& operation, const TimingConfig& config)
        : config_(config),
          costs_(config.gemm),
          narrow_(is_narrow(operation.a_type)),
          cycle_(1 / (as_real(config.clock_hz) * costs_.clock_boost)) {}

    const Forecast& best() const { return best_; }

    void try_tile(const GemmProblem& problem, GemmTile tile, std::size_t most_parts) {
        if (tile.stages == 0) tile.stages = config_.smem_bytes / problem.stage_bytes(tile);
        const TileCost cost = tile_cost(problem, tile);
        for (; tile.split_k <= most_parts; tile.split_k *= 2) try_kernel(problem, tile, cost);
    }

    void try_library(const GemmProblem& problem, bool transposed) {
        const std::size_t most_parts =
            std::min(problem.chain(), narrow_ ? costs_.narrow_split_k : library_split_k);
        for (int cta_group = problem.largest_group(); cta_group > 0; --cta_group) {
            const auto group = static_cast<std::size_t>(cta_group);
            const std::size_t lowest = legal_m(problem.operation(), group, 1);
            for (std::size_t m = tmem_lanes * group; m >= lowest; m /= 2) {
                for (const std::size_t n : library_widths) {
                    // Kernels for narrow types come only in powers of two.
                    if ((group == 2 && n < 32) || (narrow_ && (n & (n - 1)) != 0)) continue;
                    const GemmTile tile{m, n, cta_group, 1, 0, transposed};
                    if (problem.fits(tile)) try_tile(problem, tile, most_parts);
                }
            }
        }
    }

private:
    TileCost tile_cost(const GemmProblem& problem, const GemmTile& tile) const {
        const Operation& operation = problem.operation();
        const double fill_rate =
            costs_.fill_bytes_per_cycle * (narrow_ ? costs_.narrow_fill_efficiency : 1);
        const double store_rate =
            costs_.store_bytes_per_cycle * (narrow_ ? costs_.narrow_store_efficiency : 1);
        const double scale_bytes =
            as_real((tile.m + tile.n) *
                    scale_blocks(operation, stage_instructions * instruction_k(operation))) /
            tile.cta_group;
        const double share_of_d =
            as_real(tile.m * tile.n) / as_real(problem.m() * problem.n()) / tile.cta_group;

        const Timing instructions = problem.tile_timing(tile, stage_instructions);
        const double work = as_real(instructions.interval);
        const double fill = (as_real(problem.stage_bytes(tile)) + scale_bytes) / fill_rate;
        const double refill = costs_.load_latency + fills_in_a_refill * fill + work;
        return {work * cycle_,
                std::max<TimeCause>({{work * cycle_, instructions.limit},
                                     {fill * cycle_, Limit::fill},
                                     {costs_.stage_cycles * cycle_, Limit::issue},
                                     {refill / as_real(tile.stages) * cycle_, Limit::stages}}),
                share_of_d * as_real(problem.d_bytes()) / store_rate * cycle_,
                problem.overlaps_epilogue(tile)};
    }

    /// The time in which the power limit supplies the GEMM's energy. An instruction of a given
    /// M x N reads the same bytes in every kind, so it is taken to need about the same energy.
    double power_seconds(const GemmProblem& problem, double dram_bytes) const {
        constexpr double f16_instruction_k = 16;
        const double flops = 2 * as_real(problem.macs()) * f16_instruction_k /
                             as_real(instruction_k(problem.operation()));
        return (flops * (narrow_ ? costs_.narrow_energy : 1) +
                dram_bytes * costs_.dram_byte_flops) /
               (costs_.sustained_flops * costs_.power_scale);
    }

    void try_kernel(const GemmProblem& problem, const GemmTile& tile, const TileCost& cost) {
        const double waves = as_real(ceil_div(problem.tiles(tile), problem.at_once(tile)));
        const double steps =
            waves * as_real(ceil_div(problem.chain(), tile.split_k * stage_instructions));
        const double split = tile.split_k > 1 ? costs_.split_seconds : 0;
        if (split + steps * cost.stage.seconds > best_.seconds) return;

        const TimeCause loop = std::max<TimeCause>(
            {steps * cost.stage.seconds, cost.stage.limit},
            {as_real(problem.l2_traffic(tile)) / as_real(config_.l2_bytes_per_second), Limit::l2});
        const double stores = waves * cost.store;
        const double sms = cost.overlaps_store ? std::max(loop.seconds, stores) + cost.store
                                               : loop.seconds + stores;
        if (split + sms > best_.seconds) return;

        const double dram_bytes = as_real(problem.dram_traffic(tile));
        const double dram =
            dram_bytes / (costs_.dram_efficiency * as_real(config_.dram_bytes_per_second));
        const double longer = std::max(sms, dram);
        const double weight = std::pow(std::min(sms, dram) / longer, costs_.overlap);
        const double both = longer * std::pow(1 + weight, 1 / costs_.overlap);
        const double throttled = std::max(both, power_seconds(problem, dram_bytes));
        // Of kernels that the power limit makes equal, the one that is faster without it wins.
        if (std::pair(split + throttled, both) >= std::pair(best_.seconds, unthrottled_)) return;

        // Each side is charged for as much as the time depends on it.
        const double dram_part = both * (dram > sms ? 1 : weight) / (1 + weight);
        const double shown = (both - dram_part) / sms;
        const double tensor = steps * cost.work;
        // Slower stores hide the filling.
        const double looping = cost.overlaps_store && stores > loop.seconds ? tensor : loop.seconds;
        GemmBreakdown parts;
        parts.tensor_cores = shown * tensor;
        parts.filling = shown * (looping - tensor);
        parts.epilogue = shown * (sms - looping) + split;
        parts.dram = dram_part;
        parts.power = throttled - both;
        const auto largest = std::max<TimeCause>({{shown * loop.seconds, loop.limit},
                                                  {shown * stores + split, Limit::epilogue},
                                                  {parts.dram, Limit::dram}});
        best_ = {tile, split + throttled, parts.power > 0 ? Limit::power : largest.limit, parts};
        unthrottled_ = both;
    }

    const TimingConfig& config_;
    const GemmCosts& costs_;
    bool narrow_;
    double cycle_;
    Forecast best_{{}, std::numeric_limits<double>::infinity(), {}, {}};  ///< Without its launch.
    double unthrottled_ = 0;
};

/// The kernel reads the activations as bf16, and writes them with their scales.
double quantising_seconds(const GemmWorkload& workload, const TimingConfig& config) {
    const bool on_b = workload.weights == Weights::a;
    const Operation& operation = workload.operation;
    const Format type = on_b ? operation.b_type : operation.a_type;
    if (!workload.quantise_a || !is_narrow(type)) return 0;
    const double row_bytes = as_real(workload.k) * (2 + info(type).bits / 8.0) +
                             as_real(scale_blocks(operation, workload.k));
    const double at_peak = as_real(workload.batch * (on_b ? workload.n : workload.m)) * row_bytes /
                           as_real(config.dram_bytes_per_second);
    const GemmCosts& costs = config.gemm;
    return operation.scale_type
               ? costs.block_quantiser_seconds + at_peak / costs.block_quantiser_efficiency
               : costs.row_quantiser_seconds + at_peak / costs.row_quantiser_efficiency;
}

/// A boosted clock, or a tile that the bound does not try, can be faster than the bound. The
/// difference goes to what sets the bound.
void hold_to_bound(Forecast& kernel, const GemmTiming& bound) {
    if (kernel.seconds >= bound.bound_seconds) return;
    GemmBreakdown& parts = kernel.breakdown;
    double& on_chip = bound.bound_limit == Limit::l2 ? parts.filling : parts.tensor_cores;
    (bound.bound_limit == Limit::dram ? parts.dram : on_chip) +=
        bound.bound_seconds - kernel.seconds + parts.power;
    parts.power = 0;
    kernel.seconds = bound.bound_seconds;
    kernel.limit = bound.bound_limit;
}

}  // namespace

bool must_transpose(const GemmWorkload& workload) {
    return workload.operation.sparse && workload.weights == Weights::b;
}

Forecast forecast(const GemmWorkload& workload, const TimingConfig& config,
                  const GemmTiming& bound) {
    KernelSearch search(workload.operation, config);
    if (const std::optional<GemmTile>& tile = workload.tile) {
        search.try_tile(GemmProblem(workload, tile->transposed, config), *tile, tile->split_k);
    } else {
        for (const bool transposed : {false, true}) {
            if (workload.operation.sparse && transposed != must_transpose(workload)) continue;
            search.try_library(GemmProblem(workload, transposed, config), transposed);
        }
    }
    Forecast result = search.best();
    hold_to_bound(result, bound);
    GemmBreakdown& parts = result.breakdown;
    parts.launch = config.gemm.launch_seconds;
    parts.quantising = quantising_seconds(workload, config);
    result.limit = std::max<TimeCause>({{result.seconds, result.limit},
                                        {parts.launch, Limit::launch},
                                        {parts.quantising, Limit::quantise}})
                       .limit;
    result.seconds += parts.launch + parts.quantising;
    return result;
}

}  // namespace tcgen05
