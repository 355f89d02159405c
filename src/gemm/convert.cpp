// Between numbers and words, for whole matrices.
#include <tcgen05/matrix.h>

#include "core/mma/view_rules.h"
#include "core/support/text.h"
#include "gemm/grid.h"

namespace tcgen05 {

Matrix encode(Format format, const Array& values, Overflow overflow) {
    const DefaultFloatMode mode;
    return encode(format, Grid(values, "values"), overflow, {});
}

Matrix encode(Format format, const std::vector<double>& values, std::size_t rows,
              std::size_t columns, Overflow overflow) {
    require_room(rows, columns);
    if (values.size() != rows * columns) {
        fail(ErrorCode::shape, "there are ", values.size(), " values, but ", rows, " x ", columns,
             " needs ", rows * columns);
    }
    return encode(format, array_of(values, Dtype::f64, rows, columns), overflow);
}

void decode(Format format, const View& words, double* values) {
    require_inside("the matrix", words, format);
    const DefaultFloatMode mode;
    const Decoder value_of(format, words.rows * words.columns);
    for (std::size_t row = 0; row < words.rows; ++row) {
        for (std::size_t column = 0; column < words.columns; ++column) {
            *values++ = value_of(words.get(row, column));
        }
    }
}

std::vector<double> decode(Format format, const View& words) {
    require_inside("the matrix", words, format);
    require_room(words.rows, words.columns);
    std::vector<double> values(words.rows * words.columns);
    decode(format, words, values.data());
    return values;
}

}  // namespace tcgen05
