// The nearby rules, for the reports on a wrong word.
#pragma once

#include <cstdint>
#include <vector>

#include <tcgen05/explain.h>

namespace tcgen05 {

/// As `rules_giving`, without NVIDIA's targets: for the word of a design that is nobody's GPU.
std::vector<NearbyRule> design_rules_giving(std::uint32_t got, const Request& request,
                                            std::size_t row, std::size_t column);

/// Text for people about `got` and the rules that `rules_giving` found for it.
std::string format_rules(const Explanation& explanation, std::uint32_t got,
                         const std::vector<NearbyRule>& rules);

}  // namespace tcgen05
