// Between numbers and words, for whole matrices.
#include <tcgen05/matrix.h>

#include "gemm/grid.h"
#include "mma/view_rules.h"
#include "support/text.h"

namespace tcgen05 {

void require_numbers(const Grid& grid, std::string_view name, int bits, bool is_integer,
                     bool is_signed) {
    if (grid.holds_floats() || grid.dtype < Dtype::s8) return;
    const int item_bits = grid.items.container_bits;
    if (!is_integer) {
        fail(ErrorCode::value, grid.name, " holds int", item_bits, ": give the values of ", name,
             " as floats, or its words as unsigned integers");
    }
    if (is_signed && item_bits <= bits) return;
    const std::uint64_t sign_bit = std::uint64_t{1} << (item_bits - 1);
    const std::uint64_t largest = ~std::uint64_t{0} >> (64 - bits) >> (is_signed ? 1 : 0);
    const std::uint64_t most_negative = is_signed ? largest + 1 : 0;
    for (std::size_t row = 0; row < grid.rows(); ++row) {
        for (std::size_t column = 0; column < grid.columns(); ++column) {
            const std::uint64_t item = grid.get(row, column);
            const bool negative = (item & sign_bit) != 0;
            const std::uint64_t magnitude = negative ? 2 * sign_bit - item : item;
            if (magnitude <= (negative ? most_negative : largest)) continue;
            fail_at(grid, row, column,
                    Error(ErrorCode::value,
                          concat(negative ? "-" : "", magnitude, " is not a value of ", name,
                                 ". Only unsigned integers are taken as raw words")));
        }
    }
}

void require_numbers(const Grid& grid, Format format) {
    const FormatInfo& row = info(format);
    require_numbers(grid, row.name, row.bits, row.is_integer(), row.is_signed);
}

Matrix encode(Format format, const Array& values, Overflow overflow) {
    const DefaultFloatMode mode;
    const Grid grid(values, "values");
    if (!grid.holds_floats()) fail(ErrorCode::value, grid.name, " holds integers, not floats");
    Matrix result(format, grid.rows(), grid.columns());
    const MutableView words = result;
    const Values value_at(grid);
    for (std::size_t row = 0; row < words.rows; ++row) {
        for (std::size_t column = 0; column < words.columns; ++column) {
            try {
                words.set(row, column, encode(format, value_at(row, column), overflow));
            } catch (const Error& error) {
                fail_at(grid, row, column, error);
            }
        }
    }
    return result;
}

Matrix encode(Format format, const std::vector<double>& values, std::size_t rows,
              std::size_t columns, Overflow overflow) {
    require_room(rows, columns);
    if (values.size() != rows * columns) {
        fail(ErrorCode::shape, "there are ", values.size(), " values, but ", rows, " x ", columns,
             " needs ", rows * columns);
    }
    return encode(format, array(values, Dtype::f64, rows, columns), overflow);
}

void decode(Format format, const View& words, double* values) {
    require_inside("the matrix", words, info(format).bits);
    const DefaultFloatMode mode;
    const Decoder value_of(format, words.rows * words.columns);
    for (std::size_t row = 0; row < words.rows; ++row) {
        for (std::size_t column = 0; column < words.columns; ++column) {
            *values++ = value_of(words.get(row, column));
        }
    }
}

std::vector<double> decode(Format format, const View& words) {
    require_inside("the matrix", words, info(format).bits);
    require_room(words.rows, words.columns);
    std::vector<double> values(words.rows * words.columns);
    decode(format, words, values.data());
    return values;
}

}  // namespace tcgen05
