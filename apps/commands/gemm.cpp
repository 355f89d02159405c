// tcgen05 gemm: what the tensor core returns for the matrices in .npy files.
#include <array>
#include <chrono>
#include <deque>

#include <fmt/format.h>

#include <tcgen05/gemm.h>
#include <tcgen05/gemm_timing.h>
#include <tcgen05/io/npy.h>

#include "console.h"
#include "core/arithmetic/names.h"
#include "gemm/operands.h"
#include "io/timing_json.h"
#include "machine/own_datapath.h"
#include "machine/presets.h"
#include "options.h"
#include "outputs.h"

namespace tcgen05::cli {
namespace {

using io::Json;

struct GemmArguments {
    std::string a, b, out;
    Text c, scale_a, scale_b, metadata;
    OperationOptions operation;
    TargetOptions target;
    GemmRequest request;  ///< Only the members that are an option's value.
    GemmOptions options;
    bool b_transposed = false;
    ConfigOptions config;
    bool json = false;

    void bind(CLI::App& app) {
        option(app, "--a", a, "A.npy", "M x K. Unsigned integers and voids are raw words")
            ->required();
        option(app, "--b", b, "B.npy", "K x N")->required();
        option(app, "--c", c, "C.npy", "M x N, or a row or column to repeat; zero by default");
        option(app, "--out", out, "D.npy", "Where to write D = A x B + C")->required();
        operation.bind(app);
        target.bind(app);
        option(app, "--recipe", request.recipe, parse_recipe, "NAME",
               "per_tensor, per_row or per_block use f32 scales; cast accepts any loss");
        option(app, "--scale-rounding", request.scale_rounding, parse_scale_rounding, "RULE",
               "Of MX scales: down, the OCP rule and the default, or up");
        option(app, "--tf32-rounding", request.tf32_rounding, parse_rounding, "MODE",
               "toward_zero, the tensor core's own cut, nearest_even or nearest_away");
        flag(app, "--b-transposed", b_transposed, "B is stored as N x K, as weights are");
        flag(app, "--packed", request.a.packed,
             "4-bit words lie two to a byte along K, low nibble first");
        option(app, "--scale-a", scale_a, "FILE.npy",
               "M x blocks. Without it, floats in A are quantised");
        option(app, "--scale-b", scale_b, "FILE.npy",
               "N x blocks. Without it, floats in B are quantised");
        option(app, "--scale-layout", request.a.scale_layout, parse_scale_layout, "LAYOUT",
               "Of those files: row_major, or interleaved as for cuBLAS");
        option(app, "--tensor-scale-a", request.a.tensor_scale, parse_number<float>, "X",
               "The f32 scale of A, for NVFP4 or per_tensor; from amax by default");
        option(app, "--tensor-scale-b", request.b.tensor_scale, parse_number<float>, "X",
               "The same for B");
        option(app, "--metadata", metadata, "FILE.npy",
               "For an A of M x K/2. Without it, --sparse compresses A");
        option(app, "--restart-k", request.restart_k, parse_number<std::size_t>, "K",
               "Restart the accumulator every K, and add the pieces in f32");
        option(app, "--alpha", request.alpha, parse_number<float>, "X",
               "Multiply A x B by this in f32, and add C only then");
        flag(app, "--relu", request.relu, "Make negative values of D zero, before --out-type");
        option(app, "--out-type", request.out_type, parse_format, "TYPE",
               "Round D to f32, f16, bf16, e5m2 or e4m3");
        flag(app, "--error", options.measure_error,
             "Compare D with fp64 products, and count what was flushed or clipped");
        option(app, "--threads", options.host.threads, parse_number<unsigned>, "N",
               "0, the default, is one per core. It never changes a bit");
        config.bind(app);
        json_flag(app, json);
    }
};

struct GemmTimes {
    std::optional<TimingConfig> machine;
    std::optional<Cycles> one_sm;  ///< Only for Blackwell's tensor core.
    std::optional<GemmTiming> forecast;
    std::string why_no_forecast;
};

/// A time that cannot be given does not hold back D.
GemmTimes gemm_times(const GemmRequest& request, const GemmResult& result,
                     const ModelConfig& config) {
    GemmTimes times;
    times.machine = timing_for(config, request.target);
    if (!times.machine) {
        times.why_no_forecast = why_no_timing(request.target);
        return times;
    }
    const std::size_t m = result.d.rows();
    const std::size_t n = result.d.columns();
    try {
        if (has_tcgen05(times.machine->preset)) {
            times.one_sm = mma_timing(request.operation, m, n, result.k, *times.machine).latency;
        }
        times.forecast =
            gemm_timing({request.operation, m, n, result.k, request.out_type, {}}, *times.machine);
    } catch (const Error& error) {
        times.why_no_forecast = error.what();
    }
    return times;
}

struct GemmReport {
    const GemmRequest& request;
    const GemmResult& result;
    std::string out;
    GemmTimes times;
    double host_seconds;
};

std::string_view name_of(Conversion conversion) {
    constexpr std::array<std::string_view, 4> names{"words", "rounded", "quantised", "cut"};
    return names.at(static_cast<std::size_t>(conversion));
}

std::string describe(const GemmResult::Operand& operand, Format type) {
    const bool converted = operand.conversion != Conversion::words;
    return fmt::format(
        "{} {} {}{}{}", name_of(operand.conversion), converted ? "to" : "of", name(type),
        operand.tensor_scale ? fmt::format(", tensor scale {}", *operand.tensor_scale) : "",
        operand.single_level ? ", single-level: no tensor scale was given" : "");
}

void print_statistics(std::string_view label, const ErrorStatistics& error,
                      std::string_view against) {
    print_field(label, concat("against ", against));
    print_field("  largest",
                fmt::format("{:.6g} at row {}, column {}", error.largest, error.row, error.column));
    print_field("  mean", fmt::format("{:.6g}, where the fp64 result's mean magnitude is {:.6g}",
                                      error.mean, error.mean_magnitude));
    if (error.not_finite > 0) {
        print_field("  not finite", concat(error.not_finite, " of the results, left out"));
    }
}

void print_losses(std::string_view label, const Losses& losses) {
    print_field(label, concat(losses.flushed, " flushed, ", losses.clipped, " clipped, ",
                              losses.not_finite, " not finite"));
}

void print_gemm_times(const GemmTimes& times) {
    if (times.machine && times.one_sm) {
        print_field("modelled time", format_time(*times.one_sm, *times.machine));
    }
    print_field("whole GPU", times.machine && times.forecast
                                 ? concat(timing_label(*times.machine), ": ",
                                          rough_duration(times.forecast->seconds), ", limited by ",
                                          describe_limit(times.forecast->limit))
                                 : "not timed: " + times.why_no_forecast);
}

void print_gemm_text(const GemmReport& report) {
    const GemmRequest& request = report.request;
    const GemmResult& result = report.result;
    print_field("operation",
                concat(name(request.operation), " on ",
                       arithmetic_label(request.datapath, request.operation, request.target)));
    print_field("M x N x K", concat(result.d.rows(), " x ", result.d.columns(), " x ", result.k));
    if (result.recipe) print_field("recipe", name(*result.recipe));
    if (result.scale_rounding) print_field("scale rounding", name(*result.scale_rounding));
    if (result.tf32_rounding) print_field("tf32 rounding", name(*result.tf32_rounding));
    print_field("A", describe(result.a, request.operation.a_type));
    print_field("B", describe(result.b, request.operation.b_type));
    if (result.restart_k != 0) print_field("restarts", concat("every ", result.restart_k, " of K"));
    if (result.factor) {
        print_field("factor",
                    fmt::format("{}{}", *result.factor, request.c ? ", then C is added" : ""));
    }
    if (request.relu) print_field("activation", "ReLU");
    print_field("D", concat(name(result.out_type), " in ", report.out));
    print_gemm_times(report.times);
    print_field("host time", fmt::format("{:.3g} s", report.host_seconds));
    if (!result.error) return;
    const GemmError& error = *result.error;
    print_statistics("total error", error.total, "an fp64 product of your own values");
    print_statistics("error", error, "an fp64 product of the converted operands");
    print_losses("elements of A", error.a);
    print_losses("elements of B", error.b);
    if (request.c) print_losses("elements of C", error.c);
    print_losses("elements of D", error.d);
}

template <typename Setting>
Json name_or_null(const std::optional<Setting>& setting) {
    return setting ? Json(name(*setting)) : Json();
}

Json to_json(const GemmResult::Operand& operand) {
    return Json::object({{"conversion", name_of(operand.conversion)},
                         {"tensor_scale", std::optional<double>(operand.tensor_scale)},
                         {"single_level", operand.single_level}});
}

Json to_json(const ErrorStatistics& error) {
    return Json::object({{"largest", error.largest},
                         {"row", error.row},
                         {"column", error.column},
                         {"mean", error.mean},
                         {"mean_magnitude", error.mean_magnitude},
                         {"not_finite", error.not_finite}});
}

Json to_json(const Losses& losses) {
    return Json::object({{"flushed", losses.flushed},
                         {"clipped", losses.clipped},
                         {"not_finite", losses.not_finite}});
}

Json to_json(const GemmError& error) {
    Json json = to_json(static_cast<const ErrorStatistics&>(error));
    json.set("total", to_json(error.total));
    json.set("a", to_json(error.a));
    json.set("b", to_json(error.b));
    json.set("c", to_json(error.c));
    json.set("d", to_json(error.d));
    return json;
}

void add_gemm_times(Json& json, const GemmTimes& times) {
    const std::optional<TimingConfig>& machine = times.machine;
    json.set("timing", machine ? Json(timing_label(*machine)) : Json());
    json.set("b200_timing", machine && is_b200(*machine));
    json.set("clock_hz", machine ? Json(machine->clock_hz) : Json());
    json.set("cycles", times.one_sm);
    json.set("modelled_seconds",
             machine && times.one_sm
                 ? Json(static_cast<double>(*times.one_sm) / static_cast<double>(machine->clock_hz))
                 : Json());
    Json forecast;
    if (times.forecast) {
        forecast = Json::object();
        add_members(forecast, *times.forecast);
    }
    json.set("forecast", std::move(forecast));
}

void print_gemm_json(const GemmReport& report) {
    const GemmRequest& request = report.request;
    const GemmResult& result = report.result;
    Json json = Json::object(
        {{"operation", name(request.operation)},
         {"arch", name(request.target.arch)},
         {"instruction", name(request.target.instruction)},
         {"own_datapath", is_own_datapath(request.datapath, request.operation, request.target)},
         {"m", result.d.rows()},
         {"n", result.d.columns()},
         {"k", result.k},
         {"recipe", name_or_null(result.recipe)},
         {"scale_rounding", name_or_null(result.scale_rounding)},
         {"tf32_rounding", name_or_null(result.tf32_rounding)},
         {"a", to_json(result.a)},
         {"b", to_json(result.b)},
         {"restart_k", result.restart_k},
         {"factor", std::optional<double>(result.factor)},
         {"relu", request.relu},
         {"out", report.out},
         {"out_type", name(result.out_type)},
         {"host_seconds", report.host_seconds},
         {"engine", result.engine},
         {"error", result.error ? to_json(*result.error) : Json()}});
    add_gemm_times(json, report.times);
    print_json(json);
}

/// Everything but the arrays.
GemmRequest chosen_settings(const GemmArguments& given, Preset preset) {
    GemmRequest request = given.request;
    request.operation = given.operation.chosen();
    request.operation.sparse |= given.metadata.has_value();
    request.target = given.target.chosen(preset);
    request.b.packed = request.a.packed;
    request.b.scale_layout = request.a.scale_layout;
    return request;
}

/// Returns the files, which the request's arrays point into.
std::deque<io::NpyFile> read_arrays(const GemmArguments& given, GemmRequest& request) {
    std::deque<io::NpyFile> files;
    const auto read = [&](std::string_view path) { return files.emplace_back(path).array(); };
    request.a.elements = read(given.a);
    request.b.elements = read(given.b);
    if (given.b_transposed) request.b.elements = request.b.elements.transposed();
    if (given.c) request.c = read(*given.c);
    if (given.scale_a) request.a.scales = read(*given.scale_a);
    if (given.scale_b) request.b.scales = read(*given.scale_b);
    if (given.metadata) request.metadata = read(*given.metadata);
    return files;
}

GemmResult compute(const GemmRequest& request, GemmOptions options) {
    Console console;
    options.progress = [&](std::string_view stage, double done) { console.progress(done, stage); };
    GemmResult result = gemm(request, options);
    for (const std::string& warning : result.warnings) console.warn(printable(warning));
    return result;
}

Status run_gemm(const GemmArguments& given) {
    const auto start = std::chrono::steady_clock::now();
    const ModelConfig config = given.config.computing();
    GemmRequest request = chosen_settings(given, config.timing.preset);
    request.datapath = datapath_of(config, request.operation, request.target);
    // Not --c, since D may replace the accumulator.
    const std::string out =
        checked_output(given.out, given_paths({given.a, given.b, given.scale_a, given.scale_b,
                                               given.metadata, given.config.file}));

    const std::deque<io::NpyFile> files = read_arrays(given, request);
    const GemmResult result = compute(request, given.options);
    const GemmTimes times = gemm_times(request, result, config);
    io::write_npy(out, result.out_type, result.d, result.shape);
    keep_report_out_of(out);

    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    const GemmReport report{request, result, out, times, elapsed.count()};
    (given.json ? print_gemm_json : print_gemm_text)(report);
    return Status::success;
}

}  // namespace

Command gemm_command() { return {"gemm", "Multiply the matrices in NumPy files", run_gemm}; }

}  // namespace tcgen05::cli
