#include "sweep/rows.h"

#include <fmt/format.h>

#include "console.h"
#include "core/arithmetic/rules.h"
#include "core/arithmetic/stored_type.h"
#include "core/support/integers.h"
#include "core/support/text.h"
#include "gemm/restarts.h"
#include "io/csv.h"
#include "machine/own_datapath.h"
#include "machine/parameters.h"
#include "machine/presets.h"
#include "machine/timing_text.h"

namespace tcgen05::cli {
namespace {

// Each cell has its comma after it.
constexpr std::string_view timing_columns =
    "cycles,seconds,tflops,utilisation,limit,tile_m,tile_n,cta_group,split_k,waves,"
    "l2_traffic_bytes,dram_traffic_bytes,core_cycles,l2_cycles,dram_cycles,";
constexpr std::string_view error_columns =
    "data,sample_m,sample_n,chain_k,relative_error,total_relative_error,mean_error,largest_error,"
    "not_finite,flushed,clipped,";

std::string empty_cells(std::string_view columns) {
    std::string cells;
    cells.assign(static_cast<std::size_t>(std::count(columns.begin(), columns.end(), ',')), ',');
    return cells;
}

/// Times and traffic are one GEMM's share of its batch, so they always go with M, N and K.
std::string timing_cells(const GemmTiming& timing, std::uint64_t batch) {
    const GemmTile& tile = timing.tile;
    const auto share = [&](std::uint64_t amount) { return ceil_div(amount, batch); };
    return fmt::format("{},{:.6g},{:.6g},{:.6g},{},{},{},{},{},{},{},{},{},{},{},",
                       share(timing.cycles), timing.seconds / static_cast<double>(batch),
                       timing.tflops, timing.utilisation, name(timing.limit), tile.m, tile.n,
                       tile.cta_group, tile.split_k, timing.waves, share(timing.l2_traffic_bytes),
                       share(timing.dram_traffic_bytes), share(timing.core_cycles),
                       share(timing.l2_cycles), share(timing.dram_cycles));
}

std::string forecast_columns() {
    std::string columns = "stages,transposed,bound_cycles,bound_seconds,bound_limit,";
    for (const BreakdownPart& part : breakdown_parts) columns.append(part.name).append("_seconds,");
    return columns;
}

std::string forecast_cells(const GemmTiming& timing, std::uint64_t batch) {
    const auto gemms = static_cast<double>(batch);
    std::string cells = fmt::format("{},{},{},{:.6g},{},", timing.tile.stages,
                                    timing.tile.transposed, ceil_div(timing.bound_cycles, batch),
                                    timing.bound_seconds / gemms, name(timing.bound_limit));
    for (const BreakdownPart& part : breakdown_parts) {
        cells += fmt::format("{:.6g},", timing.breakdown.*part.seconds / gemms);
    }
    return cells;
}

/// Of one launch. Without one, the notes say why.
std::optional<GemmTiming> point_timing(const SweepPoint& point, std::string& notes) {
    if (!point.timing) {
        add_note(notes, why_no_timing(point.target));
        return std::nullopt;
    }
    const Workload& work = *point.workload;
    try {
        const GemmTiming timing =
            gemm_timing({point.operation, work.m, work.n, work.k, point.out_type, point.tile,
                         work.batch.value_or(1), work.weights, point.quantise_a},
                        *point.timing);
        if (!timing.fits_dram) add_note(notes, "the matrices do not fit in DRAM");
        return timing;
    } catch (const Error& error) {
        add_note(notes, error.what());
        return std::nullopt;
    }
}

std::string total_cells(const Workload& work, const std::optional<GemmTiming>& launch) {
    std::string cells;
    for (const std::optional<std::uint64_t> each : {work.batch, work.count}) {
        cells += each ? concat(*each, ',') : ",";
    }
    if (!launch || !work.batch || !work.count) return cells + ',';
    return cells + fmt::format("{:.6g},", launch->seconds * static_cast<double>(*work.count));
}

std::string error_cells(const SweepPoint& point, const Accuracy& accuracy) {
    const GemmError& error = accuracy.error;
    const auto cell = [](bool known, double value) {
        return known ? fmt::format("{:.6g}", value) : std::string();
    };
    const bool compared = error.not_finite < accuracy.m * accuracy.n;
    const char* seeded = point.distribution == Distribution::normal ? "normal" : "uniform";
    return fmt::format("{},{},{},{},{},{},{},{},{},{},{},", point.workload->data ? "files" : seeded,
                       accuracy.m, accuracy.n, chain_k(point),
                       cell(error.mean_magnitude > 0, error.mean / error.mean_magnitude),
                       cell(accuracy.total_error.has_value(), accuracy.total_error.value_or(0)),
                       cell(compared, error.mean), cell(compared, error.largest), error.not_finite,
                       error.a.flushed + error.b.flushed + error.d.flushed,
                       error.a.clipped + error.b.clipped + error.d.clipped);
}

}  // namespace

std::string objection_to(const SweepPoint& point) {
    try {
        require_legal(point.config.timing);
        require_legal(point.operation, point.target, point.config.datapath.has_value());
        require_restart(point.settings(), point.restart_k);
        stored_type(point.out_type, point.operation.d_type);
        if (const std::optional<Datapath> path = point.datapath()) {
            require_legal(point.operation, *path);
        }
        return {};
    } catch (const Error& error) {
        return error.what();
    }
}

ErrorOutcome error_outcome(const Sweep& sweep, std::size_t index, unsigned threads) {
    const SweepPoint point = sweep.point(index);
    ErrorOutcome outcome;
    // Integer sums are exact, and their operands have no one way to be quantised.
    if (point.operation.d_type == Format::s32) return outcome;
    if (point.target == Target{Arch::sm_90, Instruction::mma} && is_plain_fp8(point.operation)) {
        add_note(outcome.note,
                 "this is the error of mma. Libraries use sm_90 wgmma, whose error is far larger");
    }
    try {
        outcome.accuracy = measure_accuracy(point, sweep.error_sample, threads);
        for (const std::string& each : outcome.accuracy->warnings) add_note(outcome.note, each);
    } catch (const Error& error) {
        outcome.note = concat("the error is not measured: ", error.what());
    }
    return outcome;
}

std::string sweep_header(const Sweep& sweep) {
    std::string line = "point,workload,m,n,k,";
    for (const SweepAxis& axis : sweep.axes) line += axis.key + ',';
    return concat(line, "timing,arithmetic,", timing_columns, "batch,count,total_seconds,",
                  "own_operation,weights,", forecast_columns(),
                  sweep.error_sample > 0 ? error_columns : "", "note,sweep_id\n");
}

std::string sweep_row(const Sweep& sweep, std::size_t index, const ErrorOutcome& outcome,
                      const std::string& id) {
    const SweepPoint point = sweep.point(index);
    const Workload& work = *point.workload;
    std::string line =
        fmt::format("{},{},{},{},{},", index + 1, io::csv_text(work.name), work.m, work.n, work.k);
    const std::vector<std::size_t> chosen = sweep.choices(index);
    for (std::size_t axis = 0; axis < chosen.size(); ++axis) {
        // Parsed as a number or as one of our own names, so it is no formula and needs no quotes.
        line += printable(sweep.axes[axis].values[chosen[axis]]) + ',';
    }
    line += concat(point.timing ? timing_label(*point.timing) : "", ',');

    std::string notes = objection_to(point);
    const bool legal = notes.empty();
    if (legal) {
        line += io::csv_text(arithmetic_label(point.datapath(), point.operation, point.target));
    }
    const std::optional<GemmTiming> timing = legal ? point_timing(point, notes) : std::nullopt;
    const std::uint64_t batch = work.batch.value_or(1);
    line += concat(',', timing ? timing_cells(*timing, batch) : empty_cells(timing_columns),
                   total_cells(work, timing), work.operation ? name(*work.operation) : "", ',',
                   work.weights ? name(*work.weights) : "", ',',
                   timing ? forecast_cells(*timing, batch) : empty_cells(forecast_columns()));
    if (sweep.error_sample > 0) {
        line += legal && outcome.accuracy ? error_cells(point, *outcome.accuracy)
                                          : empty_cells(error_columns);
        if (legal) add_note(notes, outcome.note);
    }
    add_note(notes, work.note);
    add_note(notes, sweep.note);
    return line + io::csv_text(printable(notes)) + ',' + id + '\n';
}

bool has_note(const std::string& row) { return row[row.rfind(',') - 1] != ','; }

}  // namespace tcgen05::cli
