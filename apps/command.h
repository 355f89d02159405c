// A command: a struct of options, which CLI11 fills, and a function that runs with it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's name
class App;
}

namespace tcgen05::cli {

enum class Status {
    success = 0,
    negative = 1,  ///< A mismatch or an illegal instruction.
    unusable = 2,  ///< Bad input or arguments. A command gets this one by throwing.
};

struct Command {
    /// `Options` has a member `bind(CLI::App&)`, which declares each option for its variable.
    template <typename Options>
    Command(std::string its_name, std::string its_summary, Status (*work)(const Options&))
        : name(std::move(its_name)), summary(std::move(its_summary)) {
        const auto options = std::make_shared<Options>();
        bind = [options](CLI::App& app) { options->bind(app); };
        run = [options, work] { return work(*options); };
    }

    std::string name;
    std::string summary;
    std::function<void(CLI::App&)> bind;
    std::function<Status()> run;
};

std::string program_version();

// Each has its file in commands/.
Command validate_command();
Command gemm_command();
Command explain_command();
Command generate_command();
Command coverage_command();
Command diagnose_command();
Command sweep_command();
Command workloads_command();
Command run_command();
Command ptx_command();
Command pto_command();
Command tosa_command();
Command list_command();
Command decode_command();
Command timing_command();
Command calibrate_command();
Command config_command();

/// In the order of the help.
inline std::vector<Command> commands() {
    return {validate_command(), gemm_command(),     explain_command(),   generate_command(),
            coverage_command(), diagnose_command(), timing_command(),    workloads_command(),
            sweep_command(),    run_command(),      ptx_command(),       decode_command(),
            pto_command(),      tosa_command(),     calibrate_command(), config_command(),
            list_command()};
}

}  // namespace tcgen05::cli
