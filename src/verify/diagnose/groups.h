// Sorts the unexplained words by what they share.
#pragma once

#include <vector>

#include "verify/diagnose/words.h"

namespace tcgen05::diagnosis {

/// The one group of words with an x, a z or a bit above D's format, if there are any.
std::vector<UnexplainedGroup> group_unknown(const DesignWords& words, const Words& expected);

/// `expected` are the words of `path`. The group with the smallest example comes first.
std::vector<UnexplainedGroup> group_unexplained(const DesignWords& words, const Words& expected,
                                                const std::optional<Datapath>& path);

}  // namespace tcgen05::diagnosis
