// How `tcgen05 validate` shows what it found in streams.
#pragma once

#include <filesystem>
#include <vector>

#include "verify/stream_validation.h"

namespace tcgen05::cli {

void print_as_text(const io::StreamValidation& validation,
                   const std::vector<std::filesystem::path>& skipped);
void print_as_json(const io::StreamValidation& validation,
                   const std::vector<std::filesystem::path>& skipped);

}  // namespace tcgen05::cli
