// Binding options to variables, and the options that several commands take.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include <tcgen05/io/config.h>
#include <tcgen05/operation.h>
#include <tcgen05/presets.h>
#include <tcgen05/target.h>

#include "command.h"
#include "parse_number.h"

namespace tcgen05::cli {

using Text = std::optional<std::string>;

/// `set` gets each value that is given. Its errors get the option's name.
CLI::Option* add_option(CLI::App& app, const char* name, const char* value_name,
                        const std::string& help, std::function<void(const std::string&)> set);

/// The variable keeps its value if the option is not given.
template <typename Variable, typename Parse>
CLI::Option* option(CLI::App& app, const char* name, Variable& variable, Parse parse,
                    const char* value_name, const std::string& help) {
    return add_option(app, name, value_name, help,
                      [&variable, parse](const std::string& text) { variable = parse(text); });
}

/// For a text, a path, or a list that collects the values of a repeatable option.
template <typename Variable>
CLI::Option* option(CLI::App& app, const char* name, Variable& variable, const char* value_name,
                    const std::string& help) {
    if constexpr (std::is_same_v<Variable, std::vector<std::string>>) {
        const auto append = [&variable](const std::string& text) { variable.push_back(text); };
        return add_option(app, name, value_name, help, append)->take_all();
    } else {
        return add_option(app, name, value_name, help,
                          [&variable](const std::string& text) { variable = text; });
    }
}

CLI::Option* flag(CLI::App& app, const char* name, bool& variable, const char* help);

inline void json_flag(CLI::App& app, bool& json) { flag(app, "--json", json, "Print JSON"); }

/// None of the options that `bind` declares can be used together with `other`.
void bind_apart_from(CLI::App& app, CLI::Option* other, const std::function<void()>& bind);

struct TargetOptions {
    Text arch;
    Text instruction;

    void bind(CLI::App& app);
    /// What is not given is the preset's.
    Target chosen(Preset preset = Preset::b200) const;
};

/// `--op`, and the type options that say the same in parts.
struct OperationOptions {
    std::optional<Operation> named;
    PartialOperation parts;

    void bind(CLI::App& app);
    bool is_given() const;
    Operation chosen() const;
};

/// `--preset`, `--config` and `--set`, which describe the machine.
struct ConfigOptions {
    std::optional<Preset> preset;
    Text file;
    std::vector<std::string> settings;

    void bind(CLI::App& app);
    /// The file's configuration, or else `base`, with the preset and the settings.
    ModelConfig with_any_settings(const ModelConfig& base = {}) const;
    /// The same for a command that runs the machine, but only its MMAs.
    ModelConfig chosen(const ModelConfig& base = {}) const;
    /// The same for a command that launches kernels, which also takes keys under `sm` and `gpu`.
    ModelConfig launching() const;
    /// The same for a command whose purpose is a result, which refuses `timing_only`.
    ModelConfig computing() const;
    /// The machine whose arithmetic replaces that of vector files, if the user names one. Without a
    /// datapath, it has that of each record's target.
    std::optional<ModelConfig> replacing() const;
    /// Whether a setting starts with this, in any case.
    bool sets(const std::string& start) const;
    /// The options with their values, as they were given.
    std::vector<std::string> arguments() const;
};

}  // namespace tcgen05::cli
