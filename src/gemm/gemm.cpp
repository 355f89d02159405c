#include <tcgen05/gemm.h>

#include <atomic>
#include <cmath>

#include "core/arithmetic/rules.h"
#include "core/arithmetic/stored_type.h"
#include "core/support/text.h"
#include "gemm/epilogue.h"
#include "gemm/error.h"
#include "gemm/f32_scales.h"
#include "gemm/operands.h"
#include "gemm/overflow.h"
#include "gemm/quantised.h"
#include "gemm/restarts.h"

namespace tcgen05 {
namespace {

using RunRequest = std::function<void(const Request&)>;
using CountOverflows = std::size_t (*)(const Request&);

/// Computes tiles of D, on any number of threads at once.
class Kernel {
public:
    Kernel(const Request& whole, const EpilogueSteps& steps, const F32Scales& scales,
           GemmResult& result)
        : whole_(whole),
          recipe_(result.recipe),
          scales_(scales),
          restart_k_(result.restart_k < whole.k() ? result.restart_k : 0),
          steps_(steps),
          epilogue_(steps),
          out_(result.d) {}

    /// What the rounding to `out_type` has flushed and clipped.
    Losses losses() const { return {flushed_, clipped_, 0}; }

    void compute(const Tile& tile, const RunRequest& run) {
        const auto part = [&](const auto& matrix) {
            return matrix.block(tile.row, tile.column, tile.height, tile.width);
        };
        const View c = whole_.c.empty() ? View() : part(whole_.c);
        const auto multiply = [&](std::size_t first_k, std::size_t depth, const View& start,
                                  const MutableView& d) {
            Request request = part_of(whole_, tile, first_k, depth);
            request.c = start;
            request.d = d;
            run(request);
        };
        const Format accumulator = whole_.operation.d_type;
        const MutableView out = part(out_);
        if (restart_k_ == 0 && !steps_.factor && steps_.out_type == accumulator) {
            multiply(0, whole_.k(), c, out);
            // Not through f32, which would round large integers.
            if (steps_.relu) count(epilogue_.convert(out, accumulator, out));
            return;
        }
        std::vector<float> sums =
            recipe_ == Recipe::per_block
                ? scales_.scaled_pieces(accumulator, tile, whole_.k(), multiply)
                : sum_of_pieces(accumulator, tile.height, tile.width, whole_.k(), restart_k_,
                                steps_.factor ? View() : c, multiply);
        if (recipe_ == Recipe::per_row) scales_.scale_sums(tile, sums);
        count(epilogue_.apply(sums, c, out));
    }

    /// All of D, when K is 0.
    void copy_c() { count(epilogue_.convert(whole_.c, steps_.c_type, out_)); }

private:
    void count(const Losses& losses) {
        flushed_ += losses.flushed;
        clipped_ += losses.clipped;
    }

    const Request& whole_;
    std::optional<Recipe> recipe_;
    F32Scales scales_;
    std::size_t restart_k_;
    EpilogueSteps steps_;
    Epilogue epilogue_;
    MutableView out_;
    std::atomic<std::size_t> flushed_ = 0, clipped_ = 0;
};

/// With nothing to multiply, the settings are still checked, by a request with no rows or columns.
void check_settings(Request request, const HostOptions& host) {
    const Operation& operation = request.operation;
    const std::size_t k = instruction_k(operation);
    const auto no_rows = [](std::size_t columns) { return View{nullptr, 0, 32, 0, columns}; };
    request.a = no_rows(stored_k(operation, k));
    request.b = no_rows(k).transposed();
    request.c = {};
    request.scale_a = request.scale_b = no_rows(scale_blocks(operation, k));
    request.metadata = no_rows(metadata_words(operation, k));
    mma(request, host);
}

/// Large tiles need the least packing, but there must be enough tiles for every thread, and
/// each must end soon, because only then can the caller stop the product.
Tiling tiling_for(const Request& whole, std::size_t threads) {
    constexpr std::size_t smallest = 64;
    constexpr std::size_t tiles_per_thread = 2;
    constexpr std::size_t most_macs = std::size_t{1} << 31;
    Tiling tiles{whole.m(), whole.n(), 1024};
    const auto is_too_large = [&] {
        const std::size_t outputs = std::min(tiles.edge, tiles.m) * std::min(tiles.edge, tiles.n);
        return whole.k() > most_macs / std::max<std::size_t>(outputs, 1) ||
               (threads > 1 && tiles.size() < tiles_per_thread * threads);
    };
    while (tiles.edge > smallest && is_too_large()) {
        tiles.edge /= 2;
    }
    return tiles;
}

/// Alpha times the tensor scales, as a kernel has it.
std::optional<float> f32_factor(const GemmRequest& request, const GemmResult& result) {
    std::optional<float> factor;
    if (is_scaled_in_f32(request)) factor = 1;
    for (const std::optional<float> each :
         {result.a.tensor_scale, result.b.tensor_scale, request.alpha}) {
        if (each) factor = factor.value_or(1) * *each;
    }
    const double exact = exact_factor(request, result);
    const bool is_lost = factor && !(std::abs(*factor - exact) <= 0x1p-20 * std::abs(exact));
    if (is_lost && request.recipe != Recipe::cast) {
        fail(ErrorCode::value, "alpha times the tensor scales is ", exact,
             ", which is outside the normal range of f32. Rescale the operands");
    }
    return factor;
}

void warn_of_output(const Losses& losses, GemmResult& result) {
    const std::size_t elements = result.d.rows() * result.d.columns();
    const std::string_view type = name(result.out_type);
    if (losses.clipped > 0) {
        result.warnings.push_back(
            concat("D: ", losses.clipped, " of its ", elements, " values lay outside ", type,
                   "'s range, and ",
                   info(result.out_type).bits == 8 ? "were clipped" : "became infinite"));
    }
    if (losses.flushed * 10 > elements) {
        result.warnings.push_back(concat("D: ", losses.flushed, " of its ", elements,
                                         " values were too small for ", type, ", and became zero"));
    }
}

/// A wrapped sum looks like any other number, so it is refused. Infinities and limits show.
void report_overflows(std::size_t count, const GemmRequest& request, const GemmOptions& options,
                      GemmResult& result) {
    if (count == 0) return;
    const Operation& operation = request.operation;
    const std::string cause = concat("the ", name(operation.d_type), " accumulator overflowed in ",
                                     count, " of its sums, which ");
    if (operation.d_type == Format::f16) {
        result.warnings.push_back(cause + "became infinite or NaN. An f32 accumulator holds them");
    } else if (operation.saturate) {
        result.warnings.push_back(cause + "saturated");
    } else if (request.recipe == Recipe::cast || options.report_losses) {
        result.warnings.push_back(cause + "wrapped around");
    } else {
        fail(ErrorCode::value, cause,
             "wrapped around. Split K, use a saturating operation, or use ", or_cast);
    }
}

/// The depth at which the accumulator restarts, or 0.
std::size_t restart_depth(const GemmRequest& request) {
    if (request.recipe != Recipe::per_block) return request.restart_k;
    if (request.restart_k != 0 && request.restart_k != recipe_block) {
        fail(ErrorCode::value, "restart_k is ", request.restart_k,
             ", but per_block restarts with its scales, every ", recipe_block, " of K");
    }
    return recipe_block;
}

/// Fills in how the operands were converted, and by which rules.
void report_conversions(const GemmRequest& request, const GemmInputs& inputs, GemmResult& result) {
    const Operation& operation = request.operation;
    const auto report = [&](const GemmOperand& given, const Converted& operand) {
        if (operand.floats && operand.words.type == Format::tf32) {
            result.tf32_rounding = request.tf32_rounding;
        }
        const bool has_rule = operand.conversion == Conversion::quantised ||
                              (given.quantised != nullptr && given.quantised->scale_rounding);
        if (has_rule && operation.scale_type == Format::ue8m0) {
            result.scale_rounding = request.scale_rounding.value_or(ScaleRounding::down);
        }
        const std::optional<float> scale = operand.words.tensor_scale;
        return GemmResult::Operand{operand.conversion, scale,
                                   operation.scale_type == Format::ue4m3 && !scale};
    };
    result.recipe = request.recipe;
    result.a = report(request.a, inputs.a);
    result.b = report(request.b, inputs.b);
}

bool is_vector(const GemmOperand& operand) { return operand.elements.shape.size() == 1; }

void require_settings(const GemmRequest& request, Executor* executor, const GemmOptions& options) {
    // An executor may have a datapath of its own, and refuses the request if it needs one.
    require_legal(request.operation, request.target, request.datapath || executor != nullptr);
    Request settings;
    settings.operation = request.operation;
    settings.target = request.target;
    settings.datapath = request.datapath;
    settings.instruction_k = request.instruction_k;
    const std::size_t restart_k = restart_depth(request);
    if (executor != nullptr && restart_k != 0) settings = executor->as_run(settings);
    // Integers need no restarts for accuracy, but do for scales that change along K.
    if (request.recipe != Recipe::per_block || request.operation.d_type != Format::s32) {
        require_restart(settings, restart_k);
    }
    if (request.alpha && !std::isfinite(*request.alpha)) {
        fail(ErrorCode::value, "alpha is ", *request.alpha, ", but must be finite");
    }
    if (options.measure_error && request.c_shift != 0) {
        fail(ErrorCode::value, "c_shift is set, so D is not A x B + C and has no error to measure");
    }
}

/// `executor` may be null.
GemmResult run_gemm(const GemmRequest& request, Executor* executor, const GemmOptions& options,
                    CountOverflows count = count_overflows) {
    std::optional<DefaultFloatMode> mode(std::in_place);
    require_settings(request, executor, options);
    GemmResult result;
    result.out_type = output_type(request);

    const GemmInputs inputs = prepare_inputs(request, options);
    const Request whole = whole_request(request, inputs);
    if (whole.k() == 0 && request.c_shift != 0) {
        fail(ErrorCode::value, "c_shift is set, but with K = 0 no instruction runs to apply it");
    }
    if (whole.k() == 0 && options.measure_error) {
        fail(ErrorCode::shape, "K is 0, so there is no product whose error could be measured");
    }
    result.d = Matrix(result.out_type, whole.m(), whole.n());
    if (!is_vector(request.a)) result.shape.push_back(whole.m());
    if (!is_vector(request.b)) result.shape.push_back(whole.n());
    result.k = whole.k();
    result.restart_k = restart_depth(request);
    report_conversions(request, inputs, result);
    result.warnings = warnings(whole);
    result.warnings.insert(result.warnings.end(), inputs.warnings.begin(), inputs.warnings.end());
    result.factor = f32_factor(request, result);
    if (executor != nullptr) result.cycles = 0;

    const F32Scales scales(inputs.a.words.scales.view, inputs.b.words.scales.view);
    if (request.recipe == Recipe::per_block) scales.require_products_in_range();
    Kernel kernel(whole, {result.factor, inputs.c.words.type, request.relu, result.out_type},
                  scales, result);
    const HostOptions one_thread{options.host.engine, 1};
    std::atomic<std::size_t> overflows = 0;
    if (whole.k() == 0 || result.d.view().empty()) {
        check_settings(executor != nullptr ? executor->as_run(whole) : whole, one_thread);
        kernel.copy_c();
    } else if (executor != nullptr) {
        // While it waits, other SystemC processes run on this thread, in their own modes.
        mode.reset();
        kernel.compute({0, 0, whole.m(), whole.n()}, [&](const Request& piece) {
            *result.cycles += run_and_require_d(*executor, piece);
            overflows += count(executor->as_run(piece));
        });
        mode.emplace();
    } else {
        const Workers workers = workers_for(options, "multiplying");
        const Tiling tiles = tiling_for(whole, workers.count());
        workers.run(tiles.size(), [&](std::size_t index) {
            kernel.compute(tiles[index], [&](const Request& piece) {
                const std::string_view engine = mma(piece, one_thread);
                if (index == 0) result.engine = engine;
                overflows += count(piece);
            });
        });
    }
    report_overflows(overflows, request, options, result);
    const Losses output = kernel.losses();
    warn_of_output(output, result);
    if (options.measure_error) {
        result.error =
            measure_error(request, inputs, result, workers_for(options, "multiplying in fp64"));
        result.error->d.flushed = output.flushed;
        result.error->d.clipped = output.clipped;
    }
    return result;
}

}  // namespace

Format output_type(const GemmRequest& request) {
    const Format d_type = request.operation.d_type;
    const Format natural =
        d_type == Format::s32 && is_scaled_in_f32(request) ? Format::f32 : d_type;
    return stored_type(request.out_type, natural);
}

GemmResult gemm(const GemmRequest& request, const GemmOptions& options) {
    return run_gemm(with_quantised_settings(request), nullptr, options);
}

GemmResult gemm(const GemmRequest& request, Executor& executor, const GemmOptions& options) {
    return run_gemm(with_quantised_settings(request), &executor, options);
}

GemmResult gemm_ignoring_overflow(const GemmRequest& request, const GemmOptions& options) {
    return run_gemm(with_quantised_settings(request), nullptr, options,
                    [](const Request&) { return std::size_t{0}; });
}

}  // namespace tcgen05
