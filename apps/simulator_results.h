// `tcgen05 validate --results`: a simulator's words against those that vector files expect.
#pragma once

#include <tcgen05/comparison.h>

#include "command.h"
#include "options.h"
#include "verify/vector_folder.h"

namespace tcgen05::cli {

/// `paths` are the arguments that named `vectors`.
Status check_simulator_results(const std::vector<std::string>& paths, const io::FoundFiles& vectors,
                               const std::vector<std::string>& results, const ConfigOptions& config,
                               const ComparisonPolicy& policy, bool json);

}  // namespace tcgen05::cli
