// tcgen05 validate: replays vector files and compares every word.
#include <algorithm>
#include <memory>
#include <set>
#include <system_error>

#include "console.h"
#include "golden_folder.h"
#include "options.h"
#include "simulation.h"
#include "simulator_results.h"
#include "support/text.h"
#include "validation_report.h"

namespace tcgen05::cli {
namespace {

namespace fs = std::filesystem;

std::string engine_names() {
    return alternatives(engines(), [](std::string_view engine) { return engine; });
}

bool is_via_tlm(const Arguments& arguments) {
    const std::string via = lower_case(arguments.text("--via", has_systemc() ? "tlm" : "direct"));
    if (via != "tlm" && via != "direct") {
        fail(ErrorCode::value, "--via is ", io::quote(via), ", but must be tlm or direct");
    }
    return via == "tlm";
}

std::string chosen_engine(const Arguments& arguments) {
    if (!arguments.has("--engine")) return {};
    const std::string wanted = arguments.text("--engine");
    for (const std::string_view engine : engines()) {
        if (lower_case(engine) == lower_case(wanted)) return std::string(engine);
    }
    fail(ErrorCode::value, "--engine is ", io::quote(wanted), ", but this machine has ",
         engine_names());
}

/// A file that is named twice, or also lies in a named folder, is counted once.
std::vector<fs::path> chosen_files(const Arguments& arguments) {
    if (!arguments.has("paths")) return io::vector_files(find_golden_folder());
    std::vector<fs::path> files;
    std::set<fs::path> seen;
    for (const std::string& path : arguments.all("paths")) {
        for (const fs::path& file : io::vector_files(path)) {
            std::error_code error;
            const fs::path real = fs::canonical(file, error);
            if (error || seen.insert(real).second) files.push_back(file);
        }
    }
    return files;
}

/// 0 if it cannot be known, as for a pipe.
double size_of(const fs::path& file) {
    std::error_code error;
    const std::uintmax_t bytes = fs::file_size(file, error);
    return error ? 0 : static_cast<double>(bytes);
}

Validation replay_files(const std::vector<fs::path>& files,
                        const std::optional<ModelConfig>& machine, Executor& executor) {
    double all_bytes = 0;
    for (const fs::path& file : files) all_bytes += size_of(file);
    double earlier_bytes = 0;

    Console console;
    Validation validation;
    for (const fs::path& file : files) {
        const std::string label = printable(file.filename().string());
        io::VectorReader reader(file, [&](const std::string& message) { console.warn(message); });
        io::VectorHeader header = reader.header();
        if (machine && machine->datapath) header.datapath = machine->datapath;
        while (std::optional<io::VectorRecord> record = reader.next()) {
            if (machine) replace_datapath(*record, *machine, console);
            validation.add(file, header, *record, io::replay(*record, executor));
            const double bytes = earlier_bytes + static_cast<double>(reader.bytes_read());
            console.progress(all_bytes > 0 ? bytes / all_bytes : 0, label);
        }
        earlier_bytes += size_of(file);
    }
    return validation;
}

Status validate(const Arguments& arguments) {
    if (arguments.has("--results"))
        return check_simulator_results(chosen_files(arguments), arguments);
    const ReportOptions report{is_via_tlm(arguments), chosen_engine(arguments),
                               arguments.has("--coverage"), machine_arguments(arguments)};
    HostOptions options;
    options.engine = report.engine;
    const std::unique_ptr<Executor> executor =
        report.via_tlm ? make_tlm_executor(options)
                       : std::make_unique<DirectExecutor>(ModelConfig{}, options);

    const Validation validation =
        replay_files(chosen_files(arguments), replacing_machine(arguments), *executor);
    if (arguments.has("--json")) {
        print_as_json(validation, report);
    } else {
        print_as_text(validation, report);
    }
    return validation.total.mismatches == 0 ? Status::success : Status::negative;
}

}  // namespace

Command validate_command() {
    return {
        "validate", "Replay vector files and compare every word",
        joined({{{"paths", "PATH", "Vector files or folders; the golden set by default",
                  Option::Count::any},
                 {"--results", "FILE.hex", "Check the D words that a simulator wrote for them"},
                 {"--via", "tlm|direct", "Through the TLM-2.0 module (the default), or past it"},
                 {"--engine", "NAME", "What computes: " + engine_names()},
                 {"--coverage", "", "Show the evidence for each of the B200's paths"}},
                config_options(),
                {json_option()}}),
        validate};
}

}  // namespace tcgen05::cli
