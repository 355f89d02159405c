// How `tcgen05 validate` shows what it counted.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/json.h"
#include "verify/validation.h"

namespace tcgen05::cli {

struct ReportOptions {
    bool via_tlm = false;
    std::string engine;  ///< Empty unless the user chose one.
    bool coverage = false;
    std::vector<std::string> machine;  ///< `--config` and `--set` with their values, as given.
};

/// The command that explains the word, with the one that is not the model's as `--got`.
std::string explain_line(const io::LocatedMismatch& each, const ReportOptions& options);
io::Json mismatch_json(const io::LocatedMismatch& each, const std::string& actual,
                       const std::optional<std::string>& explain);
/// The path in a form that no command takes for an option.
std::string file_argument(const std::filesystem::path& file);
/// After a blank line, the causes of all mismatches, and `tcgen05 diagnose` with any `arguments`.
void print_causes(const Judge& judge, const std::vector<std::string>& arguments);
/// A heading and a line for each file, without a line end after the last.
std::string skipped_text(const std::vector<std::filesystem::path>& skipped);
io::Json skipped_json(const std::vector<std::filesystem::path>& skipped);
void print_as_text(const io::Validation& validation, const ReportOptions& options);
void print_as_json(const io::Validation& validation, const ReportOptions& options);

}  // namespace tcgen05::cli
