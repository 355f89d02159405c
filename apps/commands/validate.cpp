// tcgen05 validate: replays vector files or streams, and compares every word.
#include <algorithm>
#include <memory>
#include <system_error>

#include "console.h"
#include "core/support/text.h"
#include "golden_folder.h"
#include "io/json_lines.h"
#include "io/stream_format.h"
#include "io/vector_format.h"
#include "options.h"
#include "outputs.h"
#include "simulation.h"
#include "simulator_results.h"
#include "stream_report.h"
#include "validation_report.h"
#include "verify/vector_folder.h"

namespace tcgen05::cli {
namespace {

namespace fs = std::filesystem;

std::string engine_names() {
    return alternatives(engines(), [](std::string_view engine) { return engine; });
}

bool is_tlm(std::string_view text) {
    const std::string via = lower_case(text);
    if (via != "tlm" && via != "direct") {
        fail(ErrorCode::value, "it is ", io::quote(text), ", but must be tlm or direct");
    }
    return via == "tlm";
}

std::string parse_engine(std::string_view text) {
    for (const std::string_view engine : engines()) {
        if (lower_case(engine) == lower_case(text)) return std::string(engine);
    }
    fail(ErrorCode::value, "it is ", io::quote(text), ", but this machine has ", engine_names());
}

struct ValidateArguments {
    std::vector<std::string> paths;
    std::vector<std::string> results;
    bool self_check = false;
    std::optional<bool> via_tlm;
    std::string engine;
    bool coverage = false;
    ComparisonPolicy policy;
    bool ignore_cycles = false;
    bool partial = false;
    ConfigOptions config;
    bool json = false;

    void bind(CLI::App& app) {
        option(app, "paths", paths, "PATH ...",
               "Vector files, streams or folders; the golden set by default")
            ->expected(1, -1)
            ->allow_extra_args();
        CLI::Option* of_simulator =
            option(app, "--results", results, "FILE.hex",
                   "Check a simulator's D words: one file for all PATHs, or one for each");
        bind_apart_from(app, of_simulator, [&] {
            flag(app, "--self-check", self_check, "Also replay files that this model computed");
            flag(app, "--ignore-cycles", ignore_cycles,
                 "Do not compare the cycles that a stream states");
            flag(app, "--partial", partial, "Accept a stream that leaves out some results");
            option(app, "--via", via_tlm, is_tlm, "tlm|direct",
                   "Through the TLM-2.0 module (the default), or past it");
            option(app, "--engine", engine, parse_engine, "NAME",
                   "What computes: " + engine_names());
        });
        flag(app, "--any-nan", policy.any_nan, "Any NaN equals any NaN");
        flag(app, "--either-zero", policy.either_zero, "+0 equals -0");
        option(app, "--ulps", policy.ulps, parse_number<std::uint32_t>, "N",
               "Finite words of one sign may be this far apart");
        add_option(app, "--waive", "CAUSE,...", "Words with such a cause may hold any value",
                   [this](const std::string& list) {
                       for (const std::string& cause : parse_causes(list))
                           policy.waive.push_back(cause);
                   })
            ->take_all();
        flag(app, "--coverage", coverage, "Show the evidence for each of the B200's paths");
        config.bind(app);
        json_flag(app, json);
    }
};

io::FoundFiles chosen_files(const ValidateArguments& given) {
    if (given.paths.empty()) return {io::vector_files(find_golden_folder()), {}};
    Paths others = given_paths({given.config.file});
    others.insert(others.end(), given.results.begin(), given.results.end());
    return io::find_vector_files(given.paths, others);
}

/// The model always agrees with itself, so the report would look like a design's pass.
[[noreturn]] void refuse_own_words(const fs::path& file, const std::vector<fs::path>& skipped) {
    std::string message = printable(file.string()) +
                          " has the origin \"model\", so replaying it compares this model with "
                          "itself. Add --results FILE.hex to check a design, or --self-check to "
                          "replay it anyway. If its D words are your design's, make its origin "
                          "\"simulation\"";
    if (!skipped.empty()) message += '\n' + skipped_text(skipped);
    fail(ErrorCode::value, message);
}

/// 0 if it cannot be known, as for a pipe.
double size_of(const fs::path& file) {
    std::error_code error;
    const std::uintmax_t bytes = fs::file_size(file, error);
    return error ? 0 : static_cast<double>(bytes);
}

using Progress = std::function<void(std::uint64_t bytes_read)>;

/// The files of a run, which are all vector files or all streams. Each is opened once, since it may
/// be a pipe.
class RunFiles {
public:
    explicit RunFiles(io::FoundFiles found)
        : found_(std::move(found)),
          first_(found_.files.at(0)),
          are_streams_(first_.format() == io::stream_format_name) {}

    bool are_streams() const { return are_streams_; }
    const std::vector<fs::path>& skipped() const { return found_.skipped; }

    /// Calls `replay(path, lines, progress)` for each. It can be called only once.
    template <typename Replay>
    void for_each(Console& console, const Replay& replay) {
        double all_bytes = 0;
        for (const fs::path& file : found_.files) all_bytes += size_of(file);
        double earlier_bytes = 0;
        for (const fs::path& file : found_.files) {
            const bool is_first = &file == &found_.files.front();
            io::JsonLines lines = is_first ? std::move(first_) : io::JsonLines(file);
            // One verdict line could not count both words and instructions.
            if (lines.format() ==
                (are_streams_ ? io::vector_format_name : io::stream_format_name)) {
                fail(ErrorCode::value, "of ", printable(found_.files.front().string()), " and ",
                     printable(file.string()),
                     ", one is a stream and one a vector file: validate the two kinds in separate "
                     "runs");
            }
            const std::string label = printable(file.filename().string());
            replay(file, std::move(lines), [&](std::uint64_t bytes_read) {
                const double bytes = earlier_bytes + static_cast<double>(bytes_read);
                console.progress(all_bytes > 0 ? bytes / all_bytes : 0, label);
            });
            earlier_bytes += size_of(file);
        }
    }

private:
    io::FoundFiles found_;
    io::JsonLines first_;
    bool are_streams_;
};

io::Validation replay_vectors(const ValidateArguments& given, RunFiles& files, Executor& executor) {
    const std::optional<ModelConfig> machine = given.config.replacing();
    Console console;
    const io::Warn warn = [&](const std::string& message) { console.warn(message); };
    io::Validation validation(given.policy);
    validation.skipped_files = files.skipped();
    files.for_each(console,
                   [&](const fs::path& file, io::JsonLines lines, const Progress& progress) {
                       io::VectorReader reader(std::move(lines), warn);
                       if (reader.header().origin == io::Origin::model && !given.self_check) {
                           refuse_own_words(file, files.skipped());
                       }
                       validation.add_file(file, reader, machine, executor, warn,
                                           [&] { progress(reader.bytes_read()); });
                   });
    return validation;
}

io::StreamValidation replay_streams(const ValidateArguments& given, RunFiles& files) {
    for (const auto& [is_given, name] : {std::pair(given.coverage, "--coverage"),
                                         std::pair(!given.policy.waive.empty(), "--waive"),
                                         std::pair(given.via_tlm.value_or(false), "--via tlm")}) {
        if (is_given)
            fail(ErrorCode::value, name, " is only for vector files, but these are streams");
    }
    HostOptions host;
    host.engine = given.engine;
    Console console;
    io::StreamValidation validation;
    validation.policy = given.policy;
    validation.ignore_cycles = given.ignore_cycles;
    validation.partial = given.partial;
    files.for_each(console, [&](const fs::path& file, io::JsonLines lines,
                                const Progress& progress) {
        io::StreamReader reader(std::move(lines));
        const io::StreamHeader& header = reader.header();
        if (header.origin == io::Origin::model && !given.self_check) {
            fail(ErrorCode::value, printable(file.string()),
                 " has the origin \"model\", so replaying it compares this model with itself. Add "
                 "--self-check to replay it anyway. If its outcomes are your design's, make its "
                 "origin \"simulation\"");
        }
        const ModelConfig config = given.config.with_any_settings(header.config);
        if (config.datapath) {
            console.warn(
                printable(file.string()) +
                " is replayed with the configuration's datapath, which may not be Blackwell's");
        }
        isa::Lockstep model(config, header.sms, host);
        validation.add_file(file, reader, model, [&] { progress(reader.bytes_read()); });
    });
    return validation;
}

Status validate_streams(const ValidateArguments& given, RunFiles& files) {
    const io::StreamValidation validation = replay_streams(given, files);
    if (given.json) {
        print_as_json(validation, files.skipped());
    } else {
        print_as_text(validation, files.skipped());
    }
    return validation.mismatches == 0 ? Status::success : Status::negative;
}

void warn_of_preset(const ValidateArguments& given) {
    if (given.config.preset || given.config.sets("preset")) {
        Console().warn("the preset changes nothing here: each vector file names its own target");
    }
}

Status validate(const ValidateArguments& given) {
    if (!given.results.empty()) {
        warn_of_preset(given);
        if (given.coverage) {
            fail(ErrorCode::value,
                 "--coverage and --results cannot be used together: --coverage reports on the "
                 "model, not on a design. "
                 "`tcgen05 generate` prints the corners that its vectors reach");
        }
        if (given.paths.empty()) {
            fail(ErrorCode::value, "--results needs the vector file that the results are for");
        }
        return check_simulator_results(given.paths, chosen_files(given), given.results,
                                       given.config, given.policy, given.json);
    }
    const ComparisonPolicy& policy = given.policy;
    if (given.coverage &&
        (policy.any_nan || policy.either_zero || policy.ulps > 0 || !policy.waive.empty())) {
        fail(ErrorCode::value,
             "--coverage counts only bit-exact evidence, so it cannot be used with --any-nan, "
             "--either-zero, --ulps or --waive");
    }
    RunFiles files(chosen_files(given));
    if (files.are_streams()) return validate_streams(given, files);
    if (given.ignore_cycles || given.partial) {
        fail(ErrorCode::value, given.partial ? "--partial" : "--ignore-cycles",
             " is only for streams, but these are vector files");
    }
    warn_of_preset(given);
    const ReportOptions report{given.via_tlm.value_or(has_systemc()), given.engine, given.coverage,
                               given.config.arguments()};
    HostOptions options;
    options.engine = report.engine;
    const std::unique_ptr<Executor> executor =
        report.via_tlm ? make_tlm_executor(options)
                       : std::make_unique<DirectExecutor>(ModelConfig{}, options);

    const io::Validation validation = replay_vectors(given, files, *executor);
    if (given.json) {
        print_as_json(validation, report);
    } else {
        print_as_text(validation, report);
    }
    return validation.total.mismatches == 0 ? Status::success : Status::negative;
}

}  // namespace

Command validate_command() {
    return {"validate", "Replay vector files or streams, and compare every word", validate};
}

}  // namespace tcgen05::cli
