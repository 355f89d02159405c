// Saved runs: what a `Coverage` has counted, as JSON. See docs/verification.md.
#pragma once

#include <filesystem>

#include <tcgen05/coverage.h>

namespace tcgen05::io {

/// The file is replaced whole, or not at all.
void save_coverage(const std::filesystem::path& path, const Coverage& coverage);
/// Adds a saved run, or the vectors of a vector file. After an error, nothing has been added.
void load_coverage(const std::filesystem::path& path, Coverage& coverage);

}  // namespace tcgen05::io
