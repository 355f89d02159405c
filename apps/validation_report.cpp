#include "validation_report.h"

#include <fmt/format.h>

#include "console.h"
#include "core/support/text.h"
#include "io/hex_words.h"
#include "verify/judge_json.h"
#include "verify/list_json.h"

namespace tcgen05::cli {
namespace {

using io::Evidence;
using io::Json;
using io::LocatedMismatch;
using io::PathCoverage;
using io::Validation;
using std::to_string;
using Rows = std::vector<std::vector<std::string>>;

struct EvidenceRow {
    Evidence evidence;
    const char* key;
    const char* label;
    const char* meaning;
};

// In the order of the enum.
constexpr std::array<EvidenceRow, 4> evidence_table{{
    {Evidence::b200, "b200", "B200", "measured on a B200 with tcgen05"},
    {Evidence::other_device, "other_device", "other device",
     "measured only on another device or instruction with the same datapath"},
    {Evidence::other_model, "other_model", "other model", "checked only against another model"},
    {Evidence::none, "none", "none", "without such evidence in these files"},
}};

const EvidenceRow& row(Evidence evidence) {
    return evidence_table.at(static_cast<std::size_t>(evidence));
}

std::string d_word(const LocatedMismatch& mismatch, std::uint32_t word) {
    return io::format_word(word, info(mismatch.operation.d_type).bits);
}

void print_sources(const Validation& validation) {
    Rows rows{{"origin", "device", "instruction", "records", "words", "mismatches"}};
    for (const auto& [source, tally] : validation.sources) {
        const char* note = source.own_datapath ? ", own datapath (not Blackwell)" : "";
        rows.push_back(
            {std::string(name(source.origin)), source.device.empty() ? "-" : source.device,
             (source.foreign ? "other" : name(source.target)) + note, to_string(tally.records),
             to_string(tally.words), to_string(tally.mismatches)});
    }
    print_table(std::move(rows), 3);
}

void print_coverage(const Validation& validation) {
    Rows rows{{"path", "evidence", "B200", "other device", "other model", "mismatches"}};
    for (const PathCoverage& path : validation.paths) {
        std::vector<std::string> cells{name(path.operation), row(path.best()).label};
        for (const std::uint64_t words : path.words) cells.push_back(to_string(words));
        cells.push_back(to_string(path.mismatches));
        rows.push_back(std::move(cells));
    }
    print_table(std::move(rows), 2);
    fmt::print("\nOf the {} paths of the B200's tcgen05:\n", validation.paths.size());
    for (const EvidenceRow& each : evidence_table) {
        fmt::print("{:5} {}\n", validation.paths_with(each.evidence), each.meaning);
    }
}

void print_mismatches(const Validation& validation, const ReportOptions& options) {
    for (const LocatedMismatch& each : validation.first_mismatches) {
        const std::string label = each.record_name.empty() ? "" : io::quote(each.record_name) + ' ';
        fmt::print("{}:{}: {}{}, row {}, column {}: expected {}, actual {}\n",
                   printable(each.file.string()), each.line, label, name(each.operation),
                   each.word.row, each.word.column, d_word(each, each.word.expected),
                   d_word(each, each.word.actual));
        fmt::print("  {}\n", explain_line(each, options));
    }
    const std::uint64_t more = validation.total.mismatches - validation.first_mismatches.size();
    if (more > 0) fmt::print("... and {} more\n", more);
    std::vector<std::string> arguments;
    if (validation.to_diagnose) arguments.push_back(file_argument(*validation.to_diagnose));
    print_causes(validation.judge, arguments);
}

Json sources_json(const Validation& validation) {
    Json sources = Json::array();
    for (const auto& [source, tally] : validation.sources) {
        sources.append(Json::object({{"origin", name(source.origin)},
                                     {"device", source.device},
                                     {"arch", source.foreign ? "other" : name(source.target.arch)},
                                     {"instruction", name(source.target.instruction)},
                                     {"own_datapath", source.own_datapath},
                                     {"records", tally.records},
                                     {"words", tally.words},
                                     {"mismatches", tally.mismatches}}));
    }
    return sources;
}

Json mismatches_json(const Validation& validation, const ReportOptions& options) {
    return io::list_json(validation.first_mismatches, [&](const LocatedMismatch& each) {
        return mismatch_json(each, d_word(each, each.word.actual), explain_line(each, options));
    });
}

Json coverage_json(const Validation& validation) {
    Json paths = Json::array();
    for (const PathCoverage& path : validation.paths) {
        paths.append(Json::object({{"operation", name(path.operation)},
                                   {"evidence", row(path.best()).key},
                                   {"b200_words", path.words_with(Evidence::b200)},
                                   {"other_device_words", path.words_with(Evidence::other_device)},
                                   {"other_model_words", path.words_with(Evidence::other_model)},
                                   {"mismatches", path.mismatches}}));
    }
    return paths;
}

}  // namespace

std::string file_argument(const std::filesystem::path& file) {
    const std::string text = file.string();
    return text.rfind('-', 0) == 0 ? "./" + text : text;
}

void print_causes(const Judge& judge, const std::vector<std::string>& arguments) {
    fmt::print("\n{}\n", judge.causes_text());
    if (arguments.empty() || !judge.may_be_the_datapath()) return;
    fmt::print(
        "To find the datapath that gives these words, and those that none explains:\n"
        "  tcgen05 diagnose");
    for (const std::string& word : arguments) fmt::print(" {}", shell_word(word));
    fmt::print("\n");
}

std::string explain_line(const LocatedMismatch& each, const ReportOptions& options) {
    std::string line =
        concat("tcgen05 explain ", shell_word(file_argument(each.file)), " --line ", each.line);
    if (each.word.row != 0) line += concat(" --row ", each.word.row);
    if (each.word.column != 0) line += concat(" --column ", each.word.column);
    line += " --got " + d_word(each, each.got);
    for (const std::string& word : options.machine) line += ' ' + shell_word(word);
    return line;
}

Json mismatch_json(const LocatedMismatch& each, const std::string& actual,
                   const std::optional<std::string>& explain) {
    return Json::object({{"file", each.file.string()},
                         {"line", each.line},
                         {"name", each.record_name},
                         {"operation", name(each.operation)},
                         {"row", each.word.row},
                         {"column", each.word.column},
                         {"expected", d_word(each, each.word.expected)},
                         {"actual", actual},
                         {"explain", explain}});
}

std::string skipped_text(const std::vector<std::filesystem::path>& skipped) {
    std::string text = "Skipped, because only the visible .jsonl files of a folder are read:";
    for (const std::filesystem::path& file : skipped) text += "\n  " + printable(file.string());
    return text;
}

Json skipped_json(const std::vector<std::filesystem::path>& skipped) {
    Json files = Json::array();
    for (const std::filesystem::path& file : skipped) files.append(file.string());
    return files;
}

void print_as_text(const Validation& validation, const ReportOptions& options) {
    fmt::print("Replayed {}{}.\n\n", options.via_tlm ? "through the TLM-2.0 module" : "directly",
               options.engine.empty() ? "" : ", with the engine " + options.engine);
    print_sources(validation);
    if (options.coverage) {
        fmt::print("\n");
        print_coverage(validation);
    }
    if (validation.total.mismatches > 0) {
        fmt::print("\n");
        print_mismatches(validation, options);
    }
    if (!validation.skipped_files.empty()) {
        fmt::print("\n{}\n", skipped_text(validation.skipped_files));
    }
    fmt::print("\n");
    if (validation.self_check_words() > 0) {
        fmt::print("Self-check: {} of these words are this model's own, and check no design.\n",
                   validation.self_check_words());
    }
    if (validation.b200_words() > 0) {
        fmt::print("Measured on a B200 with tcgen05: {} of these words, on {} of the {} paths.\n",
                   validation.b200_words(), validation.paths_with(Evidence::b200),
                   validation.paths.size());
    }
    fmt::print("{}\n", validation.judge.verdict());
}

void print_as_json(const Validation& validation, const ReportOptions& options) {
    Json json = Json::object({{"via", options.via_tlm ? "tlm" : "direct"},
                              {"engine", options.engine.empty() ? Json() : Json(options.engine)},
                              {"records", validation.total.records},
                              {"words", validation.total.words},
                              {"mismatches", validation.total.mismatches},
                              {"b200_words", validation.b200_words()},
                              {"b200_paths", validation.paths_with(Evidence::b200)},
                              {"self_check_words", validation.self_check_words()},
                              {"skipped_files", skipped_json(validation.skipped_files)},
                              {"sources", sources_json(validation)},
                              {"first_mismatches", mismatches_json(validation, options)}});
    io::add_judgement(json, validation.judge);
    if (options.coverage) json.set("coverage", coverage_json(validation));
    print_json(json);
}

}  // namespace tcgen05::cli
