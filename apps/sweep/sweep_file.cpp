#include "sweep/sweep_file.h"

#include <array>
#include <set>

#include <fmt/format.h>

#include <tcgen05/io/config.h>

#include "command.h"
#include "core/arithmetic/names.h"
#include "core/support/parsing.h"
#include "io/config_json.h"
#include "io/datapath_json.h"
#include "io/input_file.h"
#include "io/limits.h"
#include "machine/parameters.h"
#include "machine/presets.h"
#include "machine/timing_text.h"
#include "parse_number.h"
#include "sweep/cell_values.h"
#include "sweep/workload_table.h"
#include "tile_name.h"

namespace tcgen05::cli {
namespace {

constexpr std::string_view sweep_format = "tcgen05-sweep";
constexpr int sweep_format_version = 2;
constexpr int default_error_sample = 64;
constexpr std::string_view step_length_key = "datapath.step_length";

/// Such as "sm_100" or "sm_90 wgmma".
Target parse_sweep_target(std::string_view text, Preset preset) {
    const std::size_t space = text.find(' ');
    return target_on(preset, text.substr(0, space),
                     space == std::string_view::npos ? "" : text.substr(space + 1));
}

Distribution parse_distribution(std::string_view text) {
    struct Named {
        std::string_view name;
        Distribution value;
    };
    constexpr std::array<Named, 2> all{
        {{"normal", Distribution::normal}, {"uniform", Distribution::uniform}}};
    return find_by_name(all, text, ErrorCode::value, "distribution")->value;
}

/// What can vary besides the configuration's settings.
struct PointKey {
    std::string_view name;
    void (*set)(SweepPoint& point, std::string_view text);
};

// clang-format off
constexpr std::array<PointKey, 9> point_keys{{
    {"operation", [](SweepPoint& point, std::string_view text) {
         point.operation = parse_operation(text); }},
    {"arch", [](SweepPoint& point, std::string_view text) {
         point.target = parse_sweep_target(text, Preset::b200);
         point.arch = text; }},
    {"preset", [](SweepPoint& point, std::string_view text) {
         set_preset(point.config, parse_preset(text)); }},
    {"quantise_a", [](SweepPoint& point, std::string_view text) {
         point.quantise_a = parse_truth(text); }},
    {"tile", [](SweepPoint& point, std::string_view text) {
         point.tile = parse_tile(text); }},
    {"out_type", [](SweepPoint& point, std::string_view text) {
         point.out_type = parse_format(text); }},
    {"restart_k", [](SweepPoint& point, std::string_view text) {
         point.restart_k = parse_number<std::size_t>(text); }},
    {"distribution", [](SweepPoint& point, std::string_view text) {
         point.distribution = parse_distribution(text); }},
    {"seed", [](SweepPoint& point, std::string_view text) {
         point.seed = parse_number<std::uint64_t>(text); }},
}};
// clang-format on

void set_on_point(SweepPoint& point, const std::string& key, std::string_view value) {
    reject_module_key(key);
    if (key.find('.') != std::string::npos) return io::set(point.config, key, value);
    for (const PointKey& each : point_keys) {
        if (each.name == key) return within(key, [&] { each.set(point, value); });
    }
    std::vector<std::string> known;
    known.reserve(point_keys.size());
    for (const PointKey& each : point_keys) known.emplace_back(each.name);
    std::vector<std::string> same_name;
    for (const std::string& setting : io::setting_keys()) {
        const std::size_t dot = setting.rfind('.');
        if (dot == std::string::npos) continue;
        if (setting.substr(dot + 1) == key) same_name.push_back(setting);
        if (!is_module_key(setting)) known.push_back(setting);
    }
    // tile_bytes can only mean accelerator.tile_bytes, so say why that cannot vary.
    if (same_name.size() == 1) reject_module_key(same_name.front());
    io::reject_key(key, known);
}

void read_axes(const io::JsonFields& vary, Sweep& sweep) {
    std::set<std::string> keys;
    std::size_t points = sweep.workloads.size();
    for (const io::JsonFields::Leaf& leaf : vary.leaves()) {
        if (io::is_empty_group(leaf)) continue;
        if (!keys.insert(leaf.key).second) {
            fail(ErrorCode::file, "key ", io::quote(leaf.key), " is given twice");
        }
        if (leaf.values.empty())
            fail(ErrorCode::file, "the list ", io::quote(leaf.key), " is empty");
        points *= leaf.values.size();
        if (points > io::max_sweep_points) {
            fail(ErrorCode::limit, "the sweep has more than ", io::max_sweep_points, " points");
        }
        SweepPoint trial;
        std::vector<std::string> values;  // As the CSV shows them, and as --set takes them.
        for (const io::Json& value : leaf.values) {
            set_on_point(trial, leaf.key, value.text());
            values.push_back(lower_case(value.text()));
        }
        sweep.axes.push_back({leaf.key, std::move(values)});
    }
    const bool all_have_operations =
        std::all_of(sweep.workloads.begin(), sweep.workloads.end(),
                    [](const Workload& each) { return each.operation.has_value(); });
    if (keys.count("operation") == 0 && !all_have_operations) {
        fail(ErrorCode::file, R"("vary" must name the operations, as in "operation": ["bf16"])");
    }
    if (keys.count("operation") > 0 && all_have_operations) {
        sweep.warnings.emplace_back("operation changes nothing: every workload has its own");
    }
}

/// A point may be refused for its preset or, in version 1, its step. That must not be in mid-run.
void try_presets_and_steps(const Sweep& sweep) {
    std::size_t stride = 1;  // The distance between points that differ in one axis.
    for (auto axis = sweep.axes.rbegin(); axis != sweep.axes.rend(); ++axis) {
        const std::size_t count = axis->values.size();
        const bool may_be_refused = axis->key == "preset" || axis->key == step_length_key;
        for (std::size_t i = 0; may_be_refused && i < count; ++i) sweep.point(i * stride);
        stride *= count;
    }
}

void warn_of_idle_axes(Sweep& sweep) {
    for (const SweepAxis& axis : sweep.axes) {
        if (axis.key.rfind("timing.instruction.", 0) == 0) {
            sweep.warnings.push_back(axis.key + " changes nothing in a whole GEMM: vary the tile");
        } else if (axis.key == "timing.queue_depth" || axis.key == "timing.ws_overhead") {
            sweep.warnings.push_back(axis.key + " changes nothing in a whole GEMM");
        } else if (axis.key == "arch" && !sweep.changes_time(axis) &&
                   sweep.point(0).config.given_keys.empty()) {
            sweep.warnings.emplace_back(
                R"(the times are a B200's for every arch, as in all version 1 sweeps. With "version": 2, an arch brings its own or none)");
        } else if (!sweep.changes_time(axis) && sweep.error_sample == 0) {
            sweep.warnings.push_back(axis.key + R"( changes only the error: add "error": true)");
        }
    }
}

/// Tables of layers usually have the tokens in A, where nobody means to prune. Version 1 prunes A.
void require_weights(const Sweep& sweep) {
    if (sweep.version == 1) return;
    bool varies_to_sparse = false;
    for (const SweepAxis& axis : sweep.axes) {
        if (axis.key != "operation") continue;
        for (const std::string& each : axis.values)
            varies_to_sparse |= parse_operation(each).sparse;
    }
    for (const Workload& each : sweep.workloads) {
        if (each.weights || !(each.operation ? each.operation->sparse : varies_to_sparse)) continue;
        fail(ErrorCode::file, "the workload ", io::quote(each.name),
             R"( does not say which operand a sparse operation prunes. Give it, or the whole )"
             R"(sweep, "weights": "A" or "B". If M counts tokens, the weights are B)");
    }
}

void read_sweep_workloads(io::JsonFields& fields, const std::filesystem::path& folder,
                          std::optional<std::filesystem::path> table, Sweep& sweep) {
    if (fields.is_text("workloads")) {
        const std::string_view own = fields.required_text("workloads");
        if (!table) table = folder / own;
    } else if (table) {
        fields.objects("workloads");  // The key is known, though the table replaces it.
    }
    if (table) {
        sweep.inputs.push_back(*table);
        WorkloadFile file = read_workloads(sweep.inputs.back(), sweep.version);
        sweep.workloads = std::move(file.workloads);
        sweep.note = std::move(file.note);
        sweep.warnings = std::move(file.warnings);
        return;
    }
    for (io::JsonFields& each : fields.objects("workloads")) {
        within(concat("workload ", sweep.workloads.size() + 1),
               [&] { sweep.workloads.push_back(read_workload(each, folder)); });
        if (const auto& data = sweep.workloads.back().data) {
            sweep.inputs.insert(sweep.inputs.end(), data->paths.begin(), data->paths.end());
        }
    }
}

Sweep parse_sweep(io::JsonFields& fields, const std::filesystem::path& folder,
                  const std::optional<std::filesystem::path>& table) {
    io::read_preamble(fields, sweep_format, sweep_format_version);
    Sweep sweep;
    sweep.version = io::read_version(fields, sweep_format_version).value_or(1);
    if (fields.is_text("config")) {
        sweep.inputs.push_back(folder / fields.required_text("config"));
        sweep.base = io::read_config(sweep.inputs.back());
    } else if (std::optional<io::JsonFields> config = fields.object("config")) {
        sweep.base = io::read_config(*config, sweep.version);
    }
    const int sample = fields.integer("error_sample", 1, static_cast<int>(max_dimension))
                           .value_or(default_error_sample);
    if (fields.boolean("error").value_or(false)) {
        sweep.error_sample = static_cast<std::size_t>(sample);
    }
    read_sweep_workloads(fields, folder, table, sweep);
    const std::optional<Weights> weights = fields.parsed("weights", parse_weights);
    for (Workload& each : sweep.workloads) {
        if (!each.weights) each.weights = weights;
    }
    const std::optional<io::JsonFields> vary = fields.object("vary");
    fields.reject_unknown_keys();
    if (sweep.workloads.empty()) fail(ErrorCode::file, "there are no workloads");
    if (!vary) fail(ErrorCode::file, R"(key "vary" is missing)");
    read_axes(*vary, sweep);
    try_presets_and_steps(sweep);
    require_weights(sweep);
    warn_of_idle_axes(sweep);
    return sweep;
}

}  // namespace

std::size_t Sweep::size() const {
    std::size_t points = workloads.size();
    for (const SweepAxis& axis : axes) points *= axis.values.size();
    return points;
}

std::vector<std::size_t> Sweep::choices(std::size_t index) const {
    std::vector<std::size_t> chosen(axes.size());
    for (std::size_t axis = axes.size(); axis-- > 0;) {
        chosen[axis] = index % axes[axis].values.size();
        index /= axes[axis].values.size();
    }
    return chosen;
}

bool Sweep::changes_time(const SweepAxis& axis) const {
    if (axis.key == "arch") return version > 1;
    return !axis.changes_error() || axis.key == "operation" || axis.key == "out_type" ||
           axis.key == "preset";
}

SweepPoint Sweep::point(std::size_t index) const {
    SweepPoint result;
    const Workload& work = workloads[workload_of(index)];
    result.workload = &work;
    result.quantise_a = work.quantise_a;
    result.out_type = work.out_type;
    result.config = base;
    const std::vector<std::size_t> chosen = choices(index);
    for (const bool is_preset : {true, false}) {  // The other keys start from the preset.
        for (std::size_t axis = 0; axis < axes.size(); ++axis) {
            if ((axes[axis].key == "preset") != is_preset) continue;
            set_on_point(result, axes[axis].key, axes[axis].values[chosen[axis]]);
        }
    }
    const auto sets_steps = [](const SweepAxis& axis) { return axis.key == step_length_key; };
    if (version == 1 && result.config.datapath &&
        std::any_of(axes.begin(), axes.end(), sets_steps)) {
        io::keep_version_1_steps(*result.config.datapath);
    }
    if (work.operation) result.operation = *work.operation;
    result.target = parse_sweep_target(result.arch, result.config.timing.preset);
    if (version > 1) result.target = library_target(result.target);
    result.target.instruction_named = true;  // In version 1, `sm_90` alone is mma.
    result.timing = version > 1 ? timing_for(result.config, result.target) : result.config.timing;
    return result;
}

std::string Sweep::id() const {
    std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a.
    const auto add = [&](std::string_view bytes) {
        for (const char byte : bytes)
            hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
        hash *= 0x100000001b3;
    };
    add(concat(program_version(), io::format_config(base), error_sample));
    add(concat(version, ' ', note));
    for (const std::string& key : base.given_keys) add(key);  // They outlast a preset.
    for (const SweepAxis& axis : axes) {
        add(axis.key);
        for (const std::string& value : axis.values) add(value);
    }
    for (const Workload& each : workloads) {
        add(concat(each.name, '\n', each.m, 'x', each.n, 'x', each.k));
        add(concat(each.batch.value_or(0), ' ', each.count.value_or(0), ' ', each.note));
        add(concat(each.operation ? name(*each.operation) : "", ' ',
                   each.weights ? name(*each.weights) : "", ' ', each.quantise_a, ' ',
                   each.out_type ? name(*each.out_type) : ""));
        if (!each.data) continue;
        for (const Array* array : {&each.data->a, &each.data->b}) {
            add(concat(static_cast<int>(array->dtype), ' ', array->strides[0]));
            add({static_cast<const char*>(array->data), array->size_bytes});
        }
    }
    return fmt::format("id{:016x}", hash);  // The letters keep it from being read as a number.
}

Sweep read_sweep(const std::filesystem::path& path,
                 const std::optional<std::filesystem::path>& table) {
    const std::string text = io::read_text(path, io::max_sweep_bytes);
    return within(path.string(), [&] {
        const io::Json json = io::Json::parse(text);
        io::JsonFields fields(json);
        Sweep sweep = parse_sweep(fields, path.parent_path(), table);
        sweep.inputs.push_back(path);
        return sweep;
    });
}

}  // namespace tcgen05::cli
