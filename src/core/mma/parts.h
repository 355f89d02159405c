// Requests that compute the same words as another, or some of them.
#pragma once

#include <string_view>
#include <vector>

#include <tcgen05/request.h>

namespace tcgen05 {

/// A part of D.
struct Tile {
    std::size_t row, column, height, width;
};

/// K can be cut at the multiples of this without cutting a step, a scale block or an instruction.
/// Only the request's settings count, and its operation must be legal.
std::size_t k_granule(const Request& request);

/// For what runs NVIDIA's instructions one by one, and so cannot keep a longer step whole. `what`
/// names it in the error.
void require_step_within_instruction(const Operation& operation, const Datapath& path,
                                     std::string_view what);

/// The request for one tile, over `depth` from `k` on, where `k` starts an instruction.
Request part_of(const Request& whole, const Tile& tile, std::size_t k, std::size_t depth);

/// D^T = B^T x A^T + C^T, for a dense request.
Request transposed(const Request& request);

/// Cuts D into parts for at most `threads` threads (0: one per core). K is never cut, so the bits
/// stay the same. It is empty if a second thread would not pay.
std::vector<Request> parts_for_threads(const Request& request, unsigned threads);

}  // namespace tcgen05
