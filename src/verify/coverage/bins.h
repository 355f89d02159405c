// The coverage bins, and which of them an operation can reach.
#pragma once

#include <bitset>
#include <cstddef>
#include <string_view>
#include <vector>

#include <tcgen05/coverage.h>

#include "core/arithmetic/problem.h"

namespace tcgen05::generate {

// clang-format off
enum class Bin : std::size_t {
    edge_kept, edge_lost, partly_cut, carry, wide_sum, cancelled, nearly_cancelled, tie, floor,
    subnormal_operand, subnormal_result, negative_underflow, overflow,
    minus_zero_product, minus_zero_c, no_terms,
    nan_operand, infinite_operand, zero_times_infinity, opposite_infinities, nan_c, infinite_c,
    dropped_bits, zero_group, cancelled_group,
    smallest_scale, largest_scale, subnormal_scale, zero_scale, nan_scale,
    above_s32, below_s32, at_s32_limit, back_in_s32, unselected_nan,
    nibble_0,  // The other 15 follow.
    full_depth = nibble_0 + 16,
};
// clang-format on

inline constexpr auto named_bins = static_cast<std::size_t>(Bin::nibble_0);
inline constexpr auto bin_count = static_cast<std::size_t>(Bin::full_depth) + 1;

/// The name and meaning of each, in the order of `Bin`.
const std::vector<CornerCoverage::Bin>& bin_table();
/// Ignores case. The error lists the names.
std::size_t bin_index(std::string_view name);

class BinSet {
public:
    void add(Bin bin, bool condition) {
        if (condition) bits_.set(static_cast<std::size_t>(bin));
    }
    void add_nibble(unsigned nibble) { bits_.set(named_bins + nibble); }
    bool has(std::size_t index) const { return bits_.test(index); }

private:
    std::bitset<bin_count> bits_;
};

/// How many leading bits a sum must lose to be `nearly_cancelled`.
inline constexpr int cancelled_bits = 8;

/// The stored elements that fill the unit's deepest instruction, whichever one the request uses.
inline std::size_t full_instruction_depth(Request request) {
    request.instruction_k = 0;
    return Problem(request).instruction_depth;
}

/// A bin counts as possible unless a bound rules it out.
BinSet possible_bins(const Problem& problem);
BinSet reached_bins(const Request& request, std::size_t row, std::size_t column);

}  // namespace tcgen05::generate
