// Coverage as text and JSON, beyond what <tcgen05/io/coverage.h> offers.
#pragma once

#include <functional>

#include <tcgen05/io/coverage.h>
#include <tcgen05/io/vectors.h>

#include "io/json.h"

namespace tcgen05::io {

/// As the public one, with a vector file's warnings, and the bytes read after each of its records.
void load_coverage(const std::filesystem::path& path, Coverage& coverage,
                   const VectorReader::WarningHandler& warn,
                   const std::function<void(std::uint64_t)>& progress);

/// As the command line and Python report it.
Json to_json(const CoverageReport& report);

}  // namespace tcgen05::io
