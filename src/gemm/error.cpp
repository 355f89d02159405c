#include "gemm/error.h"

#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "core/arithmetic/sparsity.h"
#include "gemm/decoder.h"
#include "gemm/epilogue.h"

namespace tcgen05 {
namespace {

// A panel of B fits the L1 cache, and a row of its sums fits the registers of any vector unit.
constexpr std::size_t panel_width = 16;
constexpr std::size_t panel_depth = 128;  // Whole chunks of any sparse A.
// Left to itself, GCC vectorises along k instead, at a fraction of the speed.
using Pair = double __attribute__((vector_size(2 * sizeof(double))));
using Lanes = std::array<Pair, panel_width / 2>;

/// An element of A, and the row of the panel that it meets. So a sparse A touches only the
/// elements of B that it selects, as in the tensor core.
struct Summand {
    double value;
    const Lanes* partners;
};

void accumulate(const Summand* terms, std::size_t count, Lanes& total) {
    Lanes sums = total;
    for (const Summand* term = terms; term != terms + count; ++term) {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += term->value * (*term->partners)[i];
    }
    total = sums;
}

using ValueAt = std::function<double(std::size_t line, std::size_t at)>;

/// factor x A x B + C.
struct Fp64Operands {
    ValueAt a, b;
    ValueAt c;      ///< May be empty.
    View metadata;  ///< Empty if `a` gives whole rows.
    double factor;
};

/// The products are added in the order of k. Those of elements and block scales are exact.
class Fp64Product {
public:
    Fp64Product(const Fp64Operands& operands, const Operation& operation, std::size_t k)
        : operands_(operands), k_(k), chunk_(chunk_k(operation)) {}

    /// Panel by panel, and row by row in each.
    std::vector<Lanes> sums(const Tile& tile) const {
        std::vector<Lanes> sums(ceil_div(tile.width, panel_width) * tile.height);
        std::vector<Lanes> panel(panel_depth);
        std::vector<Summand> terms;
        for (std::size_t k = 0; k < k_; k += panel_depth) {
            const std::size_t end = std::min(k + panel_depth, k_);
            terms.clear();
            for (std::size_t row = 0; row < tile.height; ++row) {
                append_terms(tile.row + row, k, end, panel.data(), terms);
            }
            const std::size_t count = terms.size() / tile.height;
            Lanes* total = sums.data();
            for (std::size_t column = 0; column < tile.width; column += panel_width) {
                fill(panel, k, end, tile.column + column,
                     std::min(panel_width, tile.width - column));
                for (std::size_t row = 0; row < tile.height; ++row) {
                    accumulate(&terms[row * count], count, *total++);
                }
            }
        }
        return sums;
    }

private:
    void append_terms(std::size_t row, std::size_t first, std::size_t end, const Lanes* panel,
                      std::vector<Summand>& terms) const {
        const bool sparse = !operands_.metadata.empty();
        const std::size_t spread = sparse ? 2 : 1;
        for (std::size_t at = first / spread; at < end / spread; ++at) {
            const std::size_t k = sparse ? selected_k(operands_.metadata, chunk_, row, at) : at;
            terms.push_back({operands_.a(row, at), panel + (k - first)});
        }
    }

    void fill(std::vector<Lanes>& panel, std::size_t first, std::size_t end, std::size_t column,
              std::size_t width) const {
        for (std::size_t k = first; k < end; ++k) {
            for (std::size_t i = 0; i < width; ++i) {
                panel[k - first][i / 2][i % 2] = operands_.b(column + i, k);
            }
        }
    }

    const Fp64Operands& operands_;
    std::size_t k_, chunk_;
};

/// Adds `part` to `total`. Until the end, their means are sums.
void merge(ErrorStatistics& total, const ErrorStatistics& part) {
    if (part.largest > total.largest) {
        total.largest = part.largest;
        total.row = part.row;
        total.column = part.column;
    }
    total.mean += part.mean;
    total.mean_magnitude += part.mean_magnitude;
    total.not_finite += part.not_finite;
}

ErrorStatistics error_against(const Fp64Operands& operands, const GemmRequest& request,
                              const GemmResult& result, const Workers& workers) {
    const View d = result.d;
    const std::size_t elements = d.rows * d.columns;
    const Fp64Product product(operands, request.operation, result.k);
    const Decoder d_value(result.out_type, elements);
    // The split does not depend on the number of threads, so the sums do not either.
    const Tiling tiles{d.rows, d.columns, 512};
    std::vector<ErrorStatistics> parts(tiles.size());
    workers.run(tiles.size(), [&](std::size_t index) {
        const Tile tile = tiles[index];
        const std::vector<Lanes> sums = product.sums(tile);
        ErrorStatistics part;
        for (std::size_t i = 0; i < tile.height; ++i) {
            for (std::size_t j = 0; j < tile.width; ++j) {
                const std::size_t row = tile.row + i;
                const std::size_t column = tile.column + j;
                const Lanes& lanes = sums[j / panel_width * tile.height + i];
                double expected = operands.factor * lanes[j % panel_width / 2][j % 2];
                if (operands.c) expected += operands.c(row, column);
                if (request.relu) expected = relu(expected);
                const double error = std::abs(d_value(d.get(row, column)) - expected);
                if (std::isfinite(error)) {
                    merge(part, {error, row, column, error, std::abs(expected), 0});
                } else {
                    ++part.not_finite;
                }
            }
        }
        parts[index] = part;
    });
    ErrorStatistics total;
    for (const ErrorStatistics& part : parts) merge(total, part);
    const auto compared =
        static_cast<double>(std::max<std::size_t>(elements - total.not_finite, 1));
    total.mean /= compared;
    total.mean_magnitude /= compared;
    return total;
}

/// Elements times block scales. The tensor scale is left to the factor, which keeps them exact.
ValueAt stored_values(const ScaledWords& words) {
    if (words.elements.view.empty()) return {};
    return [values = ScaledValues(words)](std::size_t line, std::size_t at) {
        return values.element(line, at) * values.block_scale(line, at);
    };
}

/// What the caller's array stands for, likewise without the tensor scale.
ValueAt given_values(const Converted& operand) {
    if (!operand.floats) return stored_values(operand.words);
    const Values floats(*operand.floats);
    if (operand.conversion == Conversion::quantised) {
        return [floats, scale = double{operand.words.tensor_scale.value_or(1)}](
                   std::size_t line, std::size_t at) { return floats(line, at) / scale; };
    }
    // The % broadcasts a C of one row or column.
    return [floats, stored = ScaledValues(operand.words), rows = operand.floats->rows(),
            columns = operand.floats->columns()](std::size_t line, std::size_t at) {
        return floats(line % rows, at % columns) * stored.block_scale(line, at);
    };
}

std::size_t count_not_finite(const ScaledWords& words) {
    const ValueAt value = stored_values(words);
    const View& elements = words.elements.view;
    std::size_t count = 0;
    for (std::size_t line = 0; line < elements.rows; ++line) {
        for (std::size_t at = 0; at < elements.columns; ++at) {
            if (!std::isfinite(value(line, at))) ++count;
        }
    }
    return count;
}

Losses losses_of(const Converted& operand) {
    Losses losses = operand.losses;
    losses.not_finite = count_not_finite(operand.words);
    return losses;
}

}  // namespace

GemmError measure_error(const GemmRequest& request, const GemmInputs& inputs,
                        const GemmResult& result, const Workers& workers) {
    const double factor = exact_factor(request, result);
    const View metadata = inputs.metadata.view;
    const ErrorStatistics of_stored =
        error_against({stored_values(inputs.stored_a), stored_values(inputs.b.words),
                       stored_values(inputs.c.words), metadata, factor},
                      request, result, workers);
    ErrorStatistics total = of_stored;
    if (inputs.a.floats || inputs.b.floats || inputs.c.floats) {
        const bool as_stored = !inputs.a.floats || request.metadata;
        total = error_against(
            {inputs.a.floats ? given_values(inputs.a) : stored_values(inputs.stored_a),
             given_values(inputs.b), given_values(inputs.c), as_stored ? metadata : View(), factor},
            request, result, workers);
    }
    ScaledWords d;
    d.elements = Words(result.d.view());
    d.type = result.out_type;
    return {of_stored,           total,
            losses_of(inputs.a), losses_of(inputs.b),
            losses_of(inputs.c), {0, 0, count_not_finite(d)}};
}

}  // namespace tcgen05
