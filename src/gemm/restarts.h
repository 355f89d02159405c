// What `gemm` and the front ends' lowering share: running a product in pieces along K, each with a
// fresh accumulator, and adding the pieces in f32 on the host.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include <tcgen05/executor.h>
#include <tcgen05/format.h>
#include <tcgen05/view.h>

namespace tcgen05 {

/// Unlike +0, -0 leaves a first piece of -0 as it is.
inline std::vector<float> empty_sums(std::size_t count) {
    std::vector<float> sums(count, -0.0F);
    return sums;
}
/// Adds an accumulator's words to row-major sums, in f32.
void add_piece(const View& words, Format format, std::vector<float>& sums);

/// A restart may fall only between steps, which a datapath can make longer than an instruction.
/// Only the request's settings count.
void require_restart(const Request& settings, std::size_t restart_k);

/// Writes to `d` the product over `depth` of K from `first_k` on, plus `c` if that is given.
using MultiplyPiece = std::function<void(std::size_t first_k, std::size_t depth, const View& c,
                                         const MutableView& d)>;

/// The M x N sums, row-major. `restart_k` has passed `require_restart`; 0 makes one piece. `c`
/// starts the first accumulator. The pieces are added first to last, rounding to nearest even.
std::vector<float> sum_of_pieces(Format accumulator, std::size_t m, std::size_t n, std::size_t k,
                                 std::size_t restart_k, const View& c,
                                 const MultiplyPiece& multiply);

/// Runs a request, and refuses an executor that leaves D unwritten. Any executor may wrap a
/// timing-only one, so this marks D and looks at it afterwards. C must therefore not be D.
Cycles run_and_require_d(Executor& executor, const Request& request);

}  // namespace tcgen05
