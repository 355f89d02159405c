#include "gemm/compare.h"

#include <cstdlib>

#include "core/arithmetic/number.h"
#include "core/mma/mismatches.h"
#include "core/mma/tolerance.h"
#include "core/mma/view_rules.h"
#include "core/support/text.h"

namespace tcgen05 {

Words exact_words(const Grid& grid, Format format) {
    if (grid.holds_floats() && grid.format != format) {
        fail(ErrorCode::value, grid.name, " holds floats, but their format is not ", name(format));
    }
    return to_words(grid, format, {});
}

Comparison compare(Format format, const Array& expected, const Array& actual) {
    LetThrough none;
    return compare(format, expected, actual, {}, none);
}

Comparison compare(Format format, const Array& expected, const Array& actual,
                   const ComparisonPolicy& policy, LetThrough& let_through) {
    const DefaultFloatMode mode;
    const FormatInfo& type = info(format);
    const Grid actual_grid(actual, "actual");
    const Words left = exact_words(Grid(expected, "expected"), format);
    const Words right = exact_words(actual_grid, format);
    require_shape(actual_grid.name, right.view, left.view.rows, left.view.columns, "as expected");

    Comparison result;
    const auto measure = [&](const Mismatch& word) {
        if (tolerate(policy, {type, word.expected, word.actual}, let_through)) return;
        const std::optional<std::int64_t> from = rank_of(type, word.expected);
        const std::optional<std::int64_t> to = rank_of(type, word.actual);
        if (from.has_value() != to.has_value()) ++result.nan_mismatches;
        const auto ulps = static_cast<std::uint64_t>(from && to ? std::abs(*to - *from) : 0);
        result.mean_ulps += static_cast<double>(ulps);
        if (++result.mismatches == 1 || ulps > result.largest_ulps) {
            result.largest_ulps = ulps;
            result.row = word.row;
            result.column = word.column;
        }
    };
    // A negative integer in a wider item has its sign above the format's bits.
    for_each_mismatch(left.view, right.view, measure, type.bits);
    const std::size_t measured = left.view.rows * left.view.columns - result.nan_mismatches;
    if (measured > 0) result.mean_ulps /= static_cast<double>(measured);
    return result;
}

}  // namespace tcgen05
