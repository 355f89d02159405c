// The files that commands write, apart from their contents.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <vector>

#include "command.h"

namespace tcgen05::cli {

using Paths = std::vector<std::filesystem::path>;

/// The values of those options that are given.
Paths paths_of(const Arguments& arguments, std::initializer_list<const char*> options);

/// The path to write, with `-` for standard output. Fails now, before the long work, if it cannot
/// be written or is one of the inputs.
std::string checked_output(const std::string& path, const Paths& inputs);

/// If `output` is standard output, whatever is printed from now on goes to standard error. Returns
/// the path at which `output` can still be written.
std::string keep_report_out_of(const std::string& output);

}  // namespace tcgen05::cli
