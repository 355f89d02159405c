// tcgen05 coverage: one report of the corners that vector files and saved runs reach.
#include <tcgen05/coverage.h>

#include <system_error>

#include <fmt/format.h>

#include "console.h"
#include "options.h"
#include "outputs.h"
#include "validation_report.h"
#include "verify/coverage/saved_run.h"
#include "verify/name_list.h"
#include "verify/vector_folder.h"

namespace tcgen05::cli {
namespace {

struct CoverageArguments {
    std::vector<std::string> paths;
    std::vector<std::string> waive;
    std::vector<std::string> require;
    bool all_words = false;
    Text out;
    bool json = false;

    void bind(CLI::App& app) {
        option(app, "paths", paths, "PATH ...",
               "Saved runs, vector files, or folders of vector files")
            ->expected(1, -1)
            ->allow_extra_args()
            ->required();
        option(app, "--waive", waive, "BIN,...", "These bins may be missed");
        option(app, "--require", require, "OP,...|all",
               "Each target must have seen these operations");
        flag(app, "--all-words", all_words, "Measure every word of a tile, not a sample of 128");
        option(app, "--out", out, "FILE.json", "Save all of it as one run");
        json_flag(app, json);
    }
};

Status report_coverage(const CoverageArguments& given) {
    const CoverageGoal goal{name_list(given.waive), name_list(given.require)};
    Coverage coverage(given.all_words ? 0 : default_words_per_tile);
    coverage.report(goal);  // Refuses a wrong name before the long work.
    const io::FoundFiles found = io::find_vector_files(given.paths, {});
    const Text out = given.out ? checked_output(*given.out, found.files) : Text();
    {
        Console console;
        if (!found.skipped.empty()) console.warn(skipped_text(found.skipped));
        for (const std::filesystem::path& file : found.files) {
            const std::string label = printable(file.filename().string());
            std::error_code no_size;  // Of a pipe.
            const auto size = static_cast<double>(std::filesystem::file_size(file, no_size));
            io::load_coverage(
                file, coverage, [&](const std::string& message) { console.warn(message); },
                [&](std::uint64_t bytes) {
                    console.progress(static_cast<double>(bytes) / size, label);
                });
        }
    }
    if (out) io::save_coverage(keep_report_out_of(*out), coverage);
    const CoverageReport report = coverage.report(goal);
    if (given.json) {
        print_json(io::to_json(report));
    } else {
        fmt::print("{}", report.text);
    }
    return report.passed ? Status::success : Status::negative;
}

}  // namespace

Command coverage_command() {
    return {"coverage", "Report the corners that vector files and saved runs reach",
            report_coverage};
}

}  // namespace tcgen05::cli
