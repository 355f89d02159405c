#include "gemm/grid.h"

#include <array>

#include <tcgen05/request.h>

#include "core/mma/view_rules.h"
#include "core/support/row_error.h"

namespace tcgen05 {
namespace {

struct DtypeRow {
    int bits;
    std::optional<Format> format;
};

// In the order of the enum.
// clang-format off
constexpr std::array<DtypeRow, 18> dtype_table{{
    {8, {}}, {16, {}}, {32, {}}, {64, {}},
    {8, {}}, {16, {}}, {32, {}}, {64, {}},
    {8, Format::e5m2}, {8, Format::e4m3}, {8, Format::e3m2}, {8, Format::e2m3}, {8, Format::e2m1},
    {8, Format::ue8m0}, {16, Format::bf16}, {16, Format::f16}, {32, Format::f32}, {64, {}},
}};
// clang-format on

void require_in_buffer(const Grid& grid) {
    // A view has no 64-bit containers, but half the buffer holds as many of half the width.
    View items = grid.items;
    if (items.container_bits == 64) {
        items.container_bits = 32;
        items.size_bytes /= 2;
    }
    require_inside(grid.name, items, 0);
}

/// Calls `word_at(row, column)` for every item, in the order of the grid's memory. If `keep` is
/// set, it returns the results.
template <typename WordAt>
Words for_each_item(const Grid& grid, Format format, bool keep, const Workers& workers,
                    WordAt word_at) {
    const bool flip = grid.items.column_stride > grid.items.row_stride;
    const View lines = flip ? grid.items.transposed() : grid.items;
    Matrix copy = keep ? Matrix(format, lines.rows, lines.columns) : Matrix();
    workers.run_rows(lines.rows, lines.columns, [&](std::size_t first, std::size_t end) {
        const MutableView words = copy.view();
        for (std::size_t line = first; line < end; ++line) {
            for (std::size_t at = 0; at < lines.columns; ++at) {
                const std::size_t row = flip ? at : line;
                const std::size_t column = flip ? line : at;
                try {
                    const std::uint32_t word = word_at(row, column);
                    if (keep) words.set(line, at, word);
                } catch (const Error& error) {
                    fail_at(grid, row, column, error);
                }
            }
        }
    });
    if (!keep) return Words(grid.items);
    const Words words(std::move(copy));
    return flip ? words.transposed() : words;
}

/// The grid's words, or with `flip` those of its transpose.
template <typename Real>
Matrix round_as(const Grid& grid, bool flip, Format format, Overflow overflow,
                const Workers& workers) {
    const View lines = flip ? grid.items.transposed() : grid.items;
    Matrix words(format, lines.rows, lines.columns);
    const RunReader reader(lines, grid.format);
    const RunWriter writer(words, format, overflow);
    workers.run_tiles(lines.rows, lines.columns, 1, 1, [&](const Tile& task) {
        std::vector<Real> values(std::min(task.width, run_length));
        for_each_part(task, 1, run_length, [&](const Tile& run) {
            reader.read(run.row, run.column, run.width, values.data());
            writer.write<Real>(run.row, run.column, run.width, values.data(), nullptr,
                               [&](std::size_t at) {
                                   try {
                                       return encode(format, values[at], overflow);
                                   } catch (const Error& error) {
                                       if (flip) fail_at(grid, run.column + at, run.row, error);
                                       fail_at(grid, run.row, run.column + at, error);
                                   }
                               });
        });
    });
    return words;
}

Matrix round_all(const Grid& grid, bool flip, Format format, Overflow overflow,
                 const Workers& workers) {
    return grid.format ? round_as<float>(grid, flip, format, overflow, workers)
                       : round_as<double>(grid, flip, format, overflow, workers);
}

Words round_floats(const Grid& grid, Format format, const Workers& workers) {
    // Checkpoints store ue4m3 scales as e4m3, and a kernel hands those bytes on as they are.
    if (grid.format == format || (grid.format == Format::e4m3 && format == Format::ue4m3)) {
        return Words(grid.items);
    }
    const bool flip = grid.items.column_stride > grid.items.row_stride;
    const Words words(round_all(grid, flip, format, Overflow::special, workers));
    return flip ? words.transposed() : words;
}

/// With a constant width, the compiler sees through `get` and `set`.
template <int ContainerBits>
void copy_words(View from, MutableView to, const Tile& tile) {
    constexpr std::size_t side = 8;  // More rows than this would evict each other from the cache.
    from.container_bits = to.container_bits = ContainerBits;
    for_each_part(tile, side, side, [&](const Tile& square) {
        for (std::size_t row = square.row; row < square.row + square.height; ++row) {
            for (std::size_t at = square.column; at < square.column + square.width; ++at) {
                to.set(row, at, from.get(row, at));
            }
        }
    });
}

Words check_integers(const Grid& grid, Format format, const Workers& workers) {
    const int item_bits = grid.items.container_bits;
    if (item_bits == info(format).bits) return Words(grid.items);
    const IntegerWords word_at(grid, format);
    const bool needs_copy = item_bits == 64 || item_bits < info(format).bits;
    return for_each_item(grid, format, needs_copy, workers, [&](std::size_t i, std::size_t j) {
        return static_cast<std::uint32_t>(word_at(i, j));
    });
}

}  // namespace

Grid::Grid(const Array& array, std::string_view role)
    : operand(role),
      name(array.name.empty() ? std::string(role) : concat(role, " (", array.name, ")")),
      dtype(array.dtype),
      was_void(array.was_void) {
    const DtypeRow& row = row_of(dtype_table, dtype, ErrorCode::value, "dtype");
    const std::size_t rank = array.shape.size();
    if (rank > 2)
        fail(ErrorCode::shape, name, " has ", rank, " dimensions, but may have at most 2");
    if (array.strides.size() != rank) {
        fail(ErrorCode::buffer, name, " has ", array.strides.size(), " strides for ", rank,
             " dimensions");
    }
    format = row.format;
    items = {array.data, array.size_bytes, row.bits, 1, 1, 0, 0};
    if (rank == 2) {
        items.rows = array.shape.front();
        items.row_stride = array.strides.front();
    }
    if (rank >= 1) {
        items.columns = array.shape.back();
        items.column_stride = array.strides.back();
    }
    if (rank == 1) items.row_stride = items.columns * items.column_stride;
    require_in_buffer(*this);
}

std::string Grid::describe() const { return concat(name, " is ", rows(), " x ", columns()); }

std::string Grid::values_advice() const {
    return concat(". Only an array of floats is taken as values",
                  dtype == Dtype::u16 ? ", so save bfloat16 as float32" : "");
}

Grid Grid::transposed() const {
    Grid result = *this;
    result.items = items.transposed();
    return result;
}

void fail_at(const Grid& grid, std::size_t row, std::size_t column, const Error& error) {
    throw RowError(error.code(), {grid.operand, grid.name + ", row ", row,
                                  concat(", column ", column, ": ", error.what())});
}

Matrix to_row_major(Matrix words, const Grid& grid, const Workers& workers) {
    if (!grid.is_column_major()) return words;
    const View from = words.view().transposed();
    Matrix result(from.format.value_or(Format::f32), from.rows, from.columns);
    const int bits = from.container_bits;
    const auto copy = bits == 8 ? copy_words<8> : bits == 16 ? copy_words<16> : copy_words<32>;
    workers.run_tiles(from.rows, from.columns, 64, 1, [&](const Tile& task) {
        for_each_part(task, 64, 64, [&](const Tile& part) { copy(from, result, part); });
    });
    return result;
}

Matrix encode(Format format, const Grid& grid, Overflow overflow, const Workers& workers) {
    if (!grid.holds_floats()) fail(ErrorCode::value, grid.name, " holds integers, not floats");
    // An error names the first bad value in row-major order. A format with a NaN has no errors.
    if (!grid.is_column_major() || info(format).specials == Specials::none) {
        return round_all(grid, false, format, overflow, workers);
    }
    return to_row_major(round_all(grid, true, format, overflow, workers), grid, workers);
}

Words to_words(const Grid& grid, Format format, const Workers& workers) {
    if (grid.holds_floats()) return round_floats(grid, format, workers);
    return check_integers(grid, format, workers);
}

Words to_nibbles(const Words& bytes) {
    const View& from = bytes.view;
    if (from.container_bits == 8 && from.column_stride == 1) {
        Words same = bytes;
        same.view = {from.data, from.size_bytes,  4,
                     from.rows, 2 * from.columns, 2 * from.row_stride};
        return same;
    }
    Matrix copy(Format::u8, from.rows, from.columns);
    for (std::size_t row = 0; row < from.rows; ++row) {
        for (std::size_t column = 0; column < from.columns; ++column) {
            copy.set(row, column, from.get(row, column));
        }
    }
    return to_nibbles(Words(std::move(copy)));
}

}  // namespace tcgen05
