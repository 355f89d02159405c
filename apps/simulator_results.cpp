#include "simulator_results.h"

#include <algorithm>
#include <optional>
#include <string>

#include <fmt/format.h>

#include "console.h"
#include "outputs.h"
#include "validation_report.h"
#include "verify/judge_json.h"
#include "verify/result_check.h"

namespace tcgen05::cli {
namespace {

/// Nothing for a word that has unknown digits or is too wide.
std::optional<std::string> explain_result(const io::WrongResult& wrong,
                                          const ReportOptions& options) {
    if (!wrong.is_a_word()) return std::nullopt;
    return explain_line(wrong.place, options);
}

void print_results_text(const io::ResultCheck& check, const ReportOptions& options,
                        const std::vector<std::string>& paths,
                        const std::vector<std::string>& results, const Paths& skipped) {
    for (const io::WrongResult& each : check.first_wrong) {
        const io::LocatedMismatch& place = each.place;
        fmt::print("{}:{}: word {} is {}, but {}:{} expects {} at row {}, column {}\n",
                   printable(each.results_file), each.written.line, each.written.address,
                   each.got(), printable(place.file.string()), place.line, each.expected(),
                   place.word.row, place.word.column);
        if (const auto command = explain_result(each, options)) fmt::print("  {}\n", *command);
    }
    const std::uint64_t more = check.judge.mismatches() - check.first_wrong.size();
    if (more > 0) fmt::print("... and {} more\n", more);
    if (check.judge.mismatches() > 0) {
        std::vector<std::string> arguments(paths.size());
        std::transform(paths.begin(), paths.end(), arguments.begin(), file_argument);
        for (const std::string& file : results)
            arguments.insert(arguments.end(), {"--results", file_argument(file)});
        print_causes(check.judge, arguments);
        fmt::print("\n");
    }
    if (!skipped.empty()) fmt::print("{}\n\n", skipped_text(skipped));
    fmt::print("{}\n", check.judge.verdict());
}

void print_results_json(const io::ResultCheck& check, const ReportOptions& options,
                        const Paths& skipped) {
    io::Json wrong = io::Json::array();
    for (const io::WrongResult& each : check.first_wrong) {
        io::Json word = mismatch_json(each.place, each.got(), explain_result(each, options));
        word.set("results_file", each.results_file);
        word.set("results_line", each.written.line);
        word.set("address", each.written.address);
        word.set("got", each.got());
        wrong.append(std::move(word));
    }
    io::Json json = io::Json::object({{"records", check.records},
                                      {"words", check.judge.words()},
                                      {"mismatches", check.judge.mismatches()}});
    json.set("first_mismatches", std::move(wrong));
    io::add_judgement(json, check.judge);
    json.set("skipped_files", skipped_json(skipped));
    print_json(json);
}

}  // namespace

Status check_simulator_results(const std::vector<std::string>& paths, const io::FoundFiles& vectors,
                               const std::vector<std::string>& results, const ConfigOptions& config,
                               const ComparisonPolicy& policy, bool json) {
    Console console;
    const io::ResultCheck check(io::pair_results(results, paths, vectors.files), config.replacing(),
                                policy, [&](const std::string& message) { console.warn(message); });
    ReportOptions options;
    options.machine = config.arguments();
    if (json) {
        print_results_json(check, options, vectors.skipped);
    } else {
        print_results_text(check, options, paths, results, vectors.skipped);
    }
    return check.judge.mismatches() == 0 ? Status::success : Status::negative;
}

}  // namespace tcgen05::cli
