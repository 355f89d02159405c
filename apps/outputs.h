// The files that commands write, apart from their contents.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

namespace tcgen05::cli {

using Paths = std::vector<std::filesystem::path>;

/// Those of the paths that are given.
Paths given_paths(std::initializer_list<std::optional<std::string>> options);

/// Whether two outputs would end up in the same place.
bool is_one_file(const std::string& one, const std::string& other);

/// The path to write, with `-` for standard output. Fails now, before the long work, if it cannot
/// be written or is one of the inputs.
std::string checked_output(const std::string& path, const Paths& inputs);

/// If `output` is standard output, whatever is printed from now on goes to standard error. Returns
/// the path at which `output` can still be written.
std::string keep_report_out_of(const std::string& output);

}  // namespace tcgen05::cli
