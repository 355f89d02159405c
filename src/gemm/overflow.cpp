#include "gemm/overflow.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "core/mma/parts.h"
#include "core/support/float_mode.h"
#include "gemm/decoder.h"

namespace tcgen05 {
namespace {

std::vector<bool> finite_rows(const View& words, Format type) {
    const Decoder value(type, words.rows * words.columns);
    std::vector<bool> finite(words.rows, true);
    for (std::size_t row = 0; row < words.rows; ++row) {
        for (std::size_t at = 0; at < words.columns; ++at) {
            if (!std::isfinite(value(words.get(row, at)))) finite[row] = false;
        }
    }
    return finite;
}

std::size_t count_f16_overflows(const Request& request) {
    const DefaultFloatMode mode;
    const Decoder value(Format::f16, request.m() * request.n());
    std::vector<bool> rows;
    std::vector<bool> columns;
    std::size_t count = 0;
    for (std::size_t i = 0; i < request.m(); ++i) {
        for (std::size_t j = 0; j < request.n(); ++j) {
            if (std::isfinite(value(request.d.get(i, j)))) continue;
            if (!request.c.empty() && !std::isfinite(value(request.c.get(i, j)))) continue;
            if (rows.empty()) {
                rows = finite_rows(request.a, request.operation.a_type);
                columns = finite_rows(request.b.transposed(), request.operation.b_type);
            }
            if (rows[i] && columns[j]) ++count;
        }
    }
    return count;
}

/// Adds s32 words, if there are any, to row-major sums.
void add_integers(const View& words, std::vector<std::int64_t>& sums) {
    for (std::size_t i = 0; i < words.rows; ++i) {
        for (std::size_t j = 0; j < words.columns; ++j) {
            sums[i * words.columns + j] += static_cast<std::int32_t>(words.get(i, j));
        }
    }
}

std::size_t count_s32_overflows(const Request& request) {
    constexpr std::int64_t largest_product = std::int64_t{255} * 255;
    constexpr std::size_t safe_depth = 32768;  // No sum of so many products overflows.
    const std::size_t k = request.k();
    if (k <= safe_depth && request.c.empty()) return 0;

    std::vector<std::int64_t> sums(request.m() * request.n());
    const auto count_outside = [&](std::int64_t margin) {
        using Limits = std::numeric_limits<std::int32_t>;
        return static_cast<std::size_t>(std::count_if(sums.begin(), sums.end(), [&](auto sum) {
            return sum - margin < Limits::min() || sum + margin > Limits::max();
        }));
    };
    add_integers(request.c, sums);
    if (count_outside(largest_product * static_cast<std::int64_t>(k)) == 0) return 0;

    Matrix words(Format::s32, request.m(), request.n());
    for (std::size_t first = 0; first < k; first += safe_depth) {
        Request piece = part_of(request, {0, 0, request.m(), request.n()}, first,
                                std::min(safe_depth, k - first));
        piece.c = {};
        piece.d = words;
        mma(piece, {"", 1});
        add_integers(words, sums);
    }
    return count_outside(0);
}

}  // namespace

std::size_t count_overflows(const Request& request) {
    if (request.operation.d_type == Format::f16) return count_f16_overflows(request);
    return request.operation.d_type == Format::s32 ? count_s32_overflows(request) : 0;
}

}  // namespace tcgen05
