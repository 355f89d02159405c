// The rules that would give several wrong words at once.
#pragma once

#include <cstdint>
#include <vector>

#include <tcgen05/explain.h>
#include <tcgen05/test_vector.h>

namespace tcgen05 {

struct GotWord {
    TestVector operands;  ///< With M = N = 1.
    std::uint32_t got = 0;
};

/// As `rules_giving`, for at least one word. They share their operation, target and datapath, and
/// each differs from the model's.
std::vector<NearbyRule> rules_giving_all(const std::vector<GotWord>& words);

/// As `rules_giving`, without NVIDIA's targets: for the word of a design that is nobody's GPU.
std::vector<NearbyRule> design_rules_giving(std::uint32_t got, const Request& request,
                                            std::size_t row, std::size_t column);

/// Text for people about `got` and the rules that `rules_giving` found for it.
std::string format_rules(const Explanation& explanation, std::uint32_t got,
                         const std::vector<NearbyRule>& rules);

}  // namespace tcgen05
