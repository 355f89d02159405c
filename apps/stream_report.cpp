#include "stream_report.h"

#include <sstream>

#include <fmt/format.h>

#include "console.h"
#include "io/hex_words.h"
#include "validation_report.h"
#include "verify/judge_json.h"

namespace tcgen05::cli {
namespace {

void print_outcome_parts(const io::StreamValidation& validation) {
    std::vector<std::vector<std::string>> rows{
        {"instructions with", "checked", "not stated", "mismatches"}};
    for (const io::OutcomePart& part : validation.parts) {
        rows.push_back({part.name, std::to_string(part.checked), std::to_string(part.unstated),
                        std::to_string(part.mismatches)});
    }
    print_table(std::move(rows), 1);
}

void print_step_mismatches(const io::StreamValidation& validation) {
    for (const io::StepMismatch& each : validation.first_mismatches) {
        fmt::print("\n{}:{}: {}\n", printable(each.file.string()), each.line, each.instruction);
        std::istringstream message(each.differences.message);
        for (std::string line; std::getline(message, line);) fmt::print("  {}\n", line);
        for (const std::string& warning : each.warnings) fmt::print("  note: {}\n", warning);
    }
    const std::uint64_t more = validation.mismatches - validation.first_mismatches.size();
    if (more > 0) fmt::print("... and {} more\n", more);
}

/// The first of each kind. A missing cell has no `actual`, and an extra one no `expected`.
io::Json differing_cells_json(const isa::OutcomeDifferences& found) {
    constexpr std::size_t most = 10;
    io::Json cells = io::Json::array();
    const auto word = [](std::uint32_t value) { return io::Json(io::format_word(value, 32)); };
    const auto add = [&](const isa::TmemCell& cell, io::Json expected, io::Json actual) {
        cells.append(io::Json::object({{"sm", cell.sm},
                                       {"lane", cell.lane},
                                       {"column", cell.column},
                                       {"expected", std::move(expected)},
                                       {"actual", std::move(actual)}}));
    };
    for (std::size_t i = 0; i < std::min(found.wrong.size(), most); ++i) {
        const auto& [cell, actual] = found.wrong[i];
        add(cell, word(cell.word), word(actual));
    }
    for (std::size_t i = 0; i < std::min(found.missing.size(), most); ++i) {
        add(found.missing[i], word(found.missing[i].word), {});
    }
    for (std::size_t i = 0; i < std::min(found.extra.size(), most); ++i) {
        add(found.extra[i], {}, word(found.extra[i].word));
    }
    return cells;
}

}  // namespace

void print_as_text(const io::StreamValidation& validation,
                   const std::vector<std::filesystem::path>& skipped) {
    fmt::print("Replayed {} {} in lockstep. The model refuses {} of the {} instructions.\n\n",
               validation.streams, validation.streams == 1 ? "stream" : "streams",
               validation.refused, validation.instructions);
    print_outcome_parts(validation);
    print_step_mismatches(validation);
    if (!skipped.empty()) fmt::print("\n{}\n", skipped_text(skipped));
    fmt::print("\nCompared {} listed cells, {} cells by CRC and {} registers.{}\n",
               validation.listed_cells, validation.crc_cells, validation.registers,
               validation.ignore_cycles ? " Cycles were ignored." : "");
    if (validation.self_check > 0) {
        fmt::print("Self-check: {} of these outcomes are this model's own, and check no design.\n",
                   validation.self_check);
    }
    // Scripts match this, so it has no singular.
    fmt::print("{} instructions checked, {} mismatches", validation.checked, validation.mismatches);
    const ComparisonPolicy& policy = validation.policy;
    if (policy.any_nan || policy.either_zero || policy.ulps > 0) {
        fmt::print(", {} words let through", validation.let_through.total());
    }
    fmt::print("\n");
}

void print_as_json(const io::StreamValidation& validation,
                   const std::vector<std::filesystem::path>& skipped) {
    using io::Json;
    Json parts = Json::object();
    for (const io::OutcomePart& part : validation.parts) {
        parts.set(part.name, Json::object({{"checked", part.checked},
                                           {"not_stated", part.unstated},
                                           {"mismatches", part.mismatches}}));
    }
    Json first = Json::array();
    for (const io::StepMismatch& each : validation.first_mismatches) {
        first.append(Json::object({{"file", each.file.string()},
                                   {"line", each.line},
                                   {"instruction", each.instruction},
                                   {"message", each.differences.message},
                                   {"cells", differing_cells_json(each.differences)}}));
    }
    print_json(Json::object({{"streams", validation.streams},
                             {"instructions", validation.instructions},
                             {"refused", validation.refused},
                             {"checked", validation.checked},
                             {"mismatches", validation.mismatches},
                             {"self_check_instructions", validation.self_check},
                             {"parts", std::move(parts)},
                             {"listed_cells", validation.listed_cells},
                             {"crc_cells", validation.crc_cells},
                             {"registers", validation.registers},
                             {"cycles_ignored", validation.ignore_cycles},
                             {"let_through", io::to_json(validation.let_through)},
                             {"skipped_files", skipped_json(skipped)},
                             {"first_mismatches", std::move(first)}}));
}

}  // namespace tcgen05::cli
