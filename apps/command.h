// A subcommand, with its options as data, so that only command_line.cpp has to compile CLI11.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace tcgen05::cli {

enum class Status {
    success = 0,
    negative = 1,  ///< A mismatch or an illegal instruction.
    unusable = 2,  ///< Bad input or arguments. A command gets this one by throwing.
};

struct Option {
    enum class Count { optional, required, repeated, any };

    std::string name;   ///< `--name`, or a bare word for a positional argument.
    std::string value;  ///< What the help calls its value. Empty for a flag.
    std::string help;
    Count count = Count::optional;
    std::string alias = {};  ///< A shorter spelling.
};

/// What the user gave, by option name. Asking for an option that the command lacks throws.
class Arguments {
public:
    void add(const std::string& option, std::vector<std::string> values) {
        values_[option] = std::move(values);
    }

    const std::vector<std::string>& all(const std::string& option) const {
        return values_.at(option);
    }
    bool has(const std::string& option) const { return !all(option).empty(); }
    std::string text(const std::string& option, const std::string& fallback = {}) const {
        return has(option) ? all(option).front() : fallback;
    }

private:
    std::map<std::string, std::vector<std::string>> values_;
};

struct Command {
    std::string name;
    std::string summary;
    std::vector<Option> options;
    Status (*run)(const Arguments& arguments);
};

std::string program_version();

// Each has its file in commands/.
Command validate_command();
Command gemm_command();
Command explain_command();
Command generate_command();
Command sweep_command();
Command ptx_command();
Command pto_command();
Command tosa_command();
Command list_command();
Command decode_command();
Command timing_command();
Command config_command();

/// In the order of the help.
inline std::vector<Command> commands() {
    return {validate_command(), gemm_command(),  explain_command(), generate_command(),
            timing_command(),   sweep_command(), ptx_command(),     decode_command(),
            pto_command(),      tosa_command(),  config_command(),  list_command()};
}

}  // namespace tcgen05::cli
