#include "options.h"

#include <algorithm>

#include "console.h"
#include "core/arithmetic/names.h"
#include "machine/parameters.h"
#include "machine/presets.h"

namespace tcgen05::cli {
namespace {

ModelConfig config_that_runs(Runs runs, const ConfigOptions& options, const ModelConfig& base) {
    ModelConfig config = options.with_any_settings(base);
    for (const std::string& setting : options.settings) {
        reject_module_key(setting.substr(0, setting.find('=')), runs);
    }
    if (runs == Runs::kernels) require_tcgen05(config.timing.preset);
    const std::string warning = module_key_warning(config, runs);
    if (!warning.empty()) Console().warn(warning);
    return config;
}

}  // namespace

CLI::Option* add_option(CLI::App& app, const char* name, const char* value_name,
                        const std::string& help, std::function<void(const std::string&)> set) {
    const std::string_view names = name;
    const auto take = [first_name = names.substr(0, names.find(',')),
                       set = std::move(set)](const CLI::results_t& values) {
        for (const std::string& value : values) within(first_name, [&] { set(value); });
        return true;
    };
    return app.add_option(name, CLI::callback_t(take), help)->type_name(value_name);
}

CLI::Option* flag(CLI::App& app, const char* name, bool& variable, const char* help) {
    return app.add_flag(name, variable, help)->disable_flag_override();
}

void bind_apart_from(CLI::App& app, CLI::Option* other, const std::function<void()>& bind) {
    const std::size_t before = app.get_options().size();
    bind();
    const std::vector<CLI::Option*> all = app.get_options();
    for (std::size_t i = before; i < all.size(); ++i) other->excludes(all[i]);
}

void TargetOptions::bind(CLI::App& app) {
    option(app, "--arch", arch, "ARCH", "Such as sm_90; by default the preset's, or sm_100");
    option(app, "--instruction", instruction, "NAME",
           "tcgen05 (the default where it exists), mma or wgmma. fp8 on sm_90 needs one");
}

Target TargetOptions::chosen(Preset preset) const {
    return target_on(preset, arch.value_or(""), instruction.value_or(""));
}

void OperationOptions::bind(CLI::App& app) {
    CLI::Option* op = option(app, "--op", named, parse_operation, "NAME",
                             "Such as bf16, mxfp8 or nvfp4, or a name from `tcgen05 list`");
    bind_apart_from(app, op, [&] {
        option(app, "--kind", parts.kind, parse_kind, "KIND",
               "By default the first that takes the types");
        option(app, "--a-type", parts.a_type, parse_format, "TYPE",
               "Such as tf32, bf16, f16, e4m3, e2m1 or s8");
        option(app, "--b-type", parts.b_type, parse_format, "TYPE", "As A by default");
        option(app, "--d-type", parts.d_type, parse_format, "TYPE",
               "Of the accumulator and C: f32 (the default), f16, s32, or bf16 with a datapath");
        option(app, "--scale-type", parts.scale_type, parse_format, "TYPE", "ue8m0 or ue4m3");
        option(app, "--scale-vec", parts.scale_vec, parse_number<int>, "1|2|4",
               "Scales per row and instruction");
    });
    flag(app, "--sparse", parts.sparse, "A is sparse");
    flag(app, "--saturate", parts.saturate, "Integer sums saturate");
}

bool OperationOptions::is_given() const {
    return named || parts.kind || parts.a_type || parts.b_type || parts.d_type ||
           parts.scale_type || parts.scale_vec || parts.sparse || parts.saturate;
}

Operation OperationOptions::chosen() const {
    if (named) {
        return complete({named->kind, named->a_type, named->b_type, named->d_type,
                         named->scale_type, named->scale_vec, named->sparse || parts.sparse,
                         named->saturate || parts.saturate});
    }
    if (!parts.a_type && !parts.kind) {
        fail(ErrorCode::value, "choose an operation with --op or --a-type, such as --a-type bf16");
    }
    return complete(parts);
}

void ConfigOptions::bind(CLI::App& app) {
    option(app, "--preset", preset, parse_preset, "GPU",
           alternatives(presets(), [](Preset each) { return name(each); }) + "; b200 by default");
    option(app, "--config", file, "FILE.json", "Your own machine: its timing, its datapath");
    option(app, "--set", settings, "KEY=VALUE",
           "Change a setting, such as timing.array_scale=2. Repeatable");
}

ModelConfig ConfigOptions::with_any_settings(const ModelConfig& base) const {
    ModelConfig config = file ? io::read_config(*file) : base;
    if (preset) set_preset(config, *preset);
    for (const std::string& setting : settings) {
        const std::size_t equals = setting.find('=');
        if (equals == std::string::npos) {
            fail(ErrorCode::value, "--set is ", io::quote(setting), ", but must be KEY=VALUE");
        }
        io::set(config, setting.substr(0, equals), setting.substr(equals + 1));
    }
    require_legal(config);
    return config;
}

ModelConfig ConfigOptions::chosen(const ModelConfig& base) const {
    return config_that_runs(Runs::mmas, *this, base);
}

ModelConfig ConfigOptions::launching() const { return config_that_runs(Runs::kernels, *this, {}); }

ModelConfig ConfigOptions::computing() const {
    ModelConfig config = chosen();
    if (config.timing_only) {
        fail(ErrorCode::value,
             "timing_only is set, but this command computes results. Add --set "
             "timing_only=false, or use `tcgen05 timing`");
    }
    return config;
}

std::optional<ModelConfig> ConfigOptions::replacing() const {
    const ModelConfig config = computing();
    if (!file && !sets("datapath")) return std::nullopt;
    return config;
}

bool ConfigOptions::sets(const std::string& start) const {
    return std::any_of(settings.begin(), settings.end(), [&](const std::string& setting) {
        return lower_case(setting).rfind(start, 0) == 0;
    });
}

std::vector<std::string> ConfigOptions::arguments() const {
    std::vector<std::string> words;
    if (file) words = {"--config", *file};
    if (preset) words.insert(words.end(), {"--preset", std::string(name(*preset))});
    for (const std::string& setting : settings) words.insert(words.end(), {"--set", setting});
    return words;
}

}  // namespace tcgen05::cli
