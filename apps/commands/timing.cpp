// tcgen05 timing: the cycles of one instruction, or the forecast for a GEMM on the whole chip.
#include <algorithm>

#include <fmt/format.h>

#include "console.h"
#include "core/arithmetic/names.h"
#include "core/arithmetic/rules.h"
#include "core/arithmetic/stored_type.h"
#include "io/timing_json.h"
#include "machine/presets.h"
#include "machine/shapes.h"
#include "machine/timing_text.h"
#include "options.h"
#include "tile_name.h"

namespace tcgen05::cli {
namespace {

struct TimingArguments {
    OperationOptions operation;
    TargetOptions target;
    std::optional<std::size_t> m, n, k, split_k, stages;
    std::optional<int> cta_group;
    std::optional<ASource> a_from;
    bool ws = false;
    std::optional<GemmTile> tile;
    std::optional<Format> out_type;
    std::uint64_t batch = 1;
    std::optional<Weights> weights;
    bool quantise_a = false;
    ConfigOptions config;
    bool json = false;

    void bind(CLI::App& app) {
        const auto size = parse_number<std::size_t>;
        operation.bind(app);
        target.bind(app);
        option(app, "--m", m, size, "M", "Rows of D; 128 by default for an instruction");
        option(app, "--n", n, size, "N", "Columns of D; 256 by default for an instruction");
        CLI::Option* depth = option(app, "--k", k, size, "K", "The depth of a GEMM");
        option(app, "--cta-group", cta_group, parse_number<int>, "1|2",
               "The SMs that share the instruction or the tile");
        option(app, "--a-from", a_from, parse_a_source, "smem|tmem", "Where an instruction's A is")
            ->excludes(depth);
        flag(app, "--ws", ws, "The instruction is weight-stationary")->excludes(depth);
        option(app, "--tile", tile, parse_tile, "MxN",
               "Such as 128x256 or '256x256 pair'; by default the fastest")
            ->needs(depth);
        option(app, "--split-k", split_k, size, "PARTS", "Share each tile's K among this many")
            ->needs(depth);
        option(app, "--stages", stages, size, "COUNT",
               "The tile's pipeline stages; by default as many as fit")
            ->needs(depth);
        option(app, "--batch", batch, parse_number<std::uint64_t>, "COUNT",
               "GEMMs in one launch, each with its own A and B")
            ->needs(depth);
        option(app, "--weights", weights, parse_weights, "a|b",
               "Which operand is the weights, and so is pruned if sparse")
            ->needs(depth);
        flag(app, "--quantise-a", quantise_a, "Add the kernel that quantises the activations")
            ->needs(depth);
        option(app, "--out-type", out_type, parse_format, "TYPE",
               "D in memory: as the accumulator, or f32, f16, bf16, e5m2 or e4m3")
            ->needs(depth);
        config.bind(app);
        json_flag(app, json);
    }
};

/// The types of a kind all take the same time, so `--kind` alone will do.
Operation timed_operation(OperationOptions given) {
    PartialOperation& parts = given.parts;
    if (!parts.kind || parts.a_type) return given.chosen();
    for (const Operation& operation :
         operations(parts.kind == Kind::i4 ? parse_target("sm_80") : Target{})) {
        if (operation.kind != parts.kind) continue;
        parts.a_type = parts.b_type.value_or(operation.a_type);
        break;
    }
    return given.chosen();
}

void time_instruction(const TimingArguments& given, const Operation& operation,
                      const TimingConfig& config) {
    InstructionShape shape = config.instruction;
    shape.cta_group = given.cta_group.value_or(shape.cta_group);
    shape.m = given.m.value_or(shape.m);
    shape.n = given.n.value_or(shape.n);
    shape.a_from = given.a_from.value_or(shape.a_from);
    shape.ws = given.ws;
    if (std::max(shape.m, shape.n) > largest_n) {
        fail(ErrorCode::shape, "no instruction is as large as ", shape.m, " x ", shape.n,
             ". For a GEMM, give --k too");
    }
    const Timing timing = instruction_timing(operation, shape, config);

    if (given.json) {
        io::Json json = io::Json::object({{"operation", name(operation)},
                                          {"m", shape.m},
                                          {"n", shape.n},
                                          {"k", instruction_k(operation)},
                                          {"cta_group", shape.cta_group},
                                          {"a_from", name(shape.a_from)},
                                          {"ws", shape.ws},
                                          {"timing", timing_label(config)},
                                          {"b200_timing", is_b200(config)},
                                          {"clock_hz", config.clock_hz}});
        add_members(json, timing);
        return print_json(json);
    }
    print_field("timing", timing_label(config));
    print_field("instruction", concat(name(operation), shape.ws ? " .ws, " : ", ", shape.m, " x ",
                                      shape.n, " x ", instruction_k(operation), ", cta_group ",
                                      shape.cta_group, ", A in ", name(shape.a_from)));
    print_field("interval", format_duration(timing.interval, config.clock_hz));
    print_field("latency", format_duration(timing.latency, config.clock_hz));
    const Cycles stall = timing.smem_stall + timing.issue_stall;
    print_field("limit",
                concat(name(timing.limit),
                       stall > 0 ? concat(": the array waits for ", stall, " cycles") : ""));
    print_field("standing",
                timing.measured
                    ? "measured: the formula is fitted to B200 runs of such instructions"
                    : "extrapolated");
}

std::optional<GemmTile> chosen_tile(const TimingArguments& given) {
    std::optional<GemmTile> tile = given.tile;
    if (!given.cta_group && !given.split_k && !given.stages) return tile;
    if (!tile) {
        const char* other = given.split_k ? "--split-k" : "--stages";
        fail(ErrorCode::value, given.cta_group ? "--cta-group" : other,
             " describes a tile, so give --tile MxN too");
    }
    if (given.cta_group && tile->cta_group != 1)
        fail(ErrorCode::value, "--cta-group is given twice: --tile already says it");
    if (given.split_k && tile->split_k != 1)
        fail(ErrorCode::value, "--split-k is given twice: --tile already says it");
    if (given.stages && tile->stages != 0)
        fail(ErrorCode::value, "--stages is given twice: --tile already says it");
    tile->cta_group = given.cta_group.value_or(tile->cta_group);
    tile->split_k = given.split_k.value_or(tile->split_k);
    tile->stages = given.stages.value_or(tile->stages);
    return tile;
}

std::string describe_workload(const GemmWorkload& workload) {
    const char* pruned = workload.weights == Weights::b ? ", B pruned" : ", A pruned";
    return concat(name(workload.operation), ", ", workload.m, " x ", workload.n, " x ", workload.k,
                  ", D stored as ", name(stored_type(workload.out_type, workload.operation.d_type)),
                  workload.batch > 1 ? concat(", a batch of ", workload.batch) : "",
                  workload.operation.sparse ? pruned : "");
}

void print_breakdown(const GemmTiming& timing) {
    for (const BreakdownPart& part : breakdown_parts) {
        const double seconds = timing.breakdown.*part.seconds;
        const double percent = 100 * seconds / timing.seconds;
        if (percent < 0.5) continue;
        std::string label = concat("  ", part.name);
        std::replace(label.begin(), label.end(), '_', ' ');
        print_field(label, fmt::format("{:>6} {:3.0f}%", rough_duration(seconds), percent));
    }
}

void print_gemm_timing(const GemmWorkload& workload, const GemmTiming& timing,
                       const TimingConfig& config) {
    const GemmTile& tile = timing.tile;
    const auto megabytes = [](std::uint64_t bytes) {
        return two_digits(static_cast<double>(bytes) / 1e6) + " MB";
    };
    print_field("timing", concat(timing_label(config), ", ", config.sm_count, " SMs"));
    print_field("GEMM", describe_workload(workload));
    print_field("tile", concat(tile.m, " x ", tile.n, ", cta_group ", tile.cta_group,
                               tile.split_k > 1 ? concat(", K split in ", tile.split_k) : "", ", ",
                               tile.stages, tile.stages == 1 ? " stage" : " stages",
                               tile.transposed ? ", of D transposed" : ""));
    print_field("waves", concat(timing.waves, ", for ", timing.tiles,
                                timing.tiles == 1 ? " tile" : " tiles"));
    print_field("traffic", concat(megabytes(timing.l2_traffic_bytes), " in L2, ",
                                  megabytes(timing.dram_traffic_bytes), " in DRAM"));
    print_field("time", rough_duration(timing.seconds));
    print_breakdown(timing);
    print_field("limit", describe_limit(timing.limit));
    print_field("rate", concat(two_digits(timing.tflops), " TFLOPS, ",
                               two_digits(100 * timing.utilisation), "% of the peak"));
    print_field("bound", concat(rough_duration(timing.bound_seconds), " at peak rates, limited by ",
                                name(timing.bound_limit)));
}

void time_gemm(const TimingArguments& given, const Operation& operation,
               const TimingConfig& config) {
    if (!given.m || !given.n) {
        fail(ErrorCode::value, "a GEMM needs ", given.m ? "--n" : "--m", " beside --k");
    }
    const GemmWorkload workload{operation,           *given.m,       *given.n,
                                given.k.value_or(0), given.out_type, chosen_tile(given),
                                given.batch,         given.weights,  given.quantise_a};
    const GemmTiming timing = gemm_timing(workload, config);
    if (!timing.fits_dram) {
        Console().warn(concat("A, B and D do not fit in dram_bytes, ", config.dram_bytes));
    }
    if (!given.json) return print_gemm_timing(workload, timing, config);
    io::Json json = io::Json::object(
        {{"operation", name(workload.operation)},
         {"m", workload.m},
         {"n", workload.n},
         {"k", workload.k},
         {"batch", workload.batch},
         {"weights", workload.weights ? io::Json(name(*workload.weights)) : io::Json()},
         {"quantise_a", workload.quantise_a},
         {"out_type", name(stored_type(workload.out_type, workload.operation.d_type))},
         {"timing", timing_label(config)},
         {"b200_timing", is_b200(config)},
         {"clock_hz", config.clock_hz}});
    add_members(json, timing);
    print_json(json);
}

Status run_timing(const TimingArguments& given) {
    const Operation operation = timed_operation(given.operation);
    const ModelConfig machine = given.config.chosen();
    require_accumulator(machine, operation);
    const TimingConfig config = required_timing(machine, operation, given.target.arch.value_or(""),
                                                given.target.instruction.value_or(""));
    (given.k ? time_gemm : time_instruction)(given, operation, config);
    return Status::success;
}

}  // namespace

Command timing_command() {
    return {"timing", "Time one instruction, or with --k a GEMM on the whole chip", run_timing};
}

}  // namespace tcgen05::cli
