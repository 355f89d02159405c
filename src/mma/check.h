// The checks that every request goes through. Each throws `Error`.
#pragma once

#include <cstddef>

#include <tcgen05/mma.h>
#include <tcgen05/request.h>

namespace tcgen05 {

void require_legal(const Request& request);
/// All that `mma` checks.
void require_legal(const Request& request, const MmaOptions& options);
/// As much as one word of the result needs: not D, and one row of the metadata.
void require_legal_word(const Request& request, std::size_t row, std::size_t column);
/// M, N and K are within the limits, and K is not 0.
void require_size(std::size_t m, std::size_t n, std::size_t k, std::uint64_t most_macs = max_macs);

/// Runs rules that throw, or return their warnings.
template <typename Rules>
Verdict verdict_of(Rules rules) {
    try {
        return {ErrorCode::none, {}, rules()};
    } catch (const Error& error) {
        return {error.code(), error.what(), {}};
    }
}

}  // namespace tcgen05
