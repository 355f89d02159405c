// The search for the simplest datapath that explains the most words.
#pragma once

#include <cstdint>
#include <vector>

#include "verify/diagnose/space.h"

namespace tcgen05::diagnosis {

/// `starts` are legal datapaths to try besides the reference. `effort` is in additions.
Datapath best_datapath(Sample& sample, const Space& space, const std::vector<Datapath>& starts,
                       std::uint64_t effort);

}  // namespace tcgen05::diagnosis
