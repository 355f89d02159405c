// An array that has been checked and has two dimensions, and how it becomes words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tcgen05/array.h>
#include <tcgen05/error.h>
#include <tcgen05/matrix.h>

#include "gemm/runs.h"
#include "gemm/tasks.h"

namespace tcgen05 {

struct Grid {
    /// A vector is one row. `role` is what the caller calls it, such as "A".
    Grid(const Array& array, std::string_view role);

    std::size_t rows() const { return items.rows; }
    std::size_t columns() const { return items.columns; }
    bool holds_floats() const { return dtype >= Dtype::e5m2; }
    /// Whether it is ready as it is: words, or floats of just this type.
    bool holds_elements(Format type) const { return !holds_floats() || format == type; }
    /// Such as "A (a.npy) is 2 x 3".
    std::string describe() const;
    /// For messages about words that may have been meant as values.
    std::string values_advice() const;
    Grid transposed() const;
    /// Whether it is faster to walk down its columns, as in a K x N matrix seen as N x K.
    bool is_column_major() const {
        return items.column_stride > items.row_stride && rows() >= simd::widest_vector;
    }

    /// The bits of an item.
    std::uint64_t get(std::size_t row, std::size_t column) const {
        if (items.container_bits < 64) return items.get(row, column);
        std::uint64_t item = 0;
        std::memcpy(&item, static_cast<const char*>(items.data) + items.index(row, column) * 8, 8);
        return item;
    }

    std::string operand;  ///< The constructor's `role`.
    std::string name;     ///< For messages: the role, with the array's own name.
    Dtype dtype;
    std::optional<Format> format;  ///< Of floats other than f64.
    bool was_void;
    View items;  ///< Unlike other views, it may have 64-bit containers.
};

inline Grid in_memory_order(const Grid& grid) {
    return grid.is_column_major() ? grid.transposed() : grid;
}

/// Words that are laid out as `in_memory_order(grid)`, in the grid's own shape.
Matrix to_row_major(Matrix words, const Grid& grid, const Workers& workers);

/// Throws an item's error again, with the item's place.
[[noreturn]] void fail_at(const Grid& grid, std::size_t row, std::size_t column,
                          const Error& error);

/// The values in a grid of floats. Needs a `DefaultFloatMode`.
struct Values : RunReader {
    explicit Values(const Grid& grid) : RunReader(grid.items, grid.format) {}
};

/// Words in the caller's memory, or in a copy that this keeps alive.
struct Words {
    Words() = default;
    explicit Words(const View& borrowed) : view(borrowed) {}
    explicit Words(Matrix&& copy)
        : storage(std::make_shared<const Matrix>(std::move(copy))), view(storage->view()) {}

    Words transposed() const {
        Words result = *this;
        result.view = view.transposed();
        return result;
    }

    std::shared_ptr<const Matrix> storage;
    View view;
};

/// What integer items become: words of a format, or of a front end's own type.
struct WordType {
    WordType(Format format)
        : WordType(info(format).name, info(format).bits, info(format).is_integer(),
                   info(format).is_signed) {}
    WordType(std::string_view type_name, int width, bool integer, bool has_sign)
        : name(type_name), bits(width), is_integer(integer), takes_negatives(integer && has_sign) {}

    std::string_view name;
    int bits;
    bool is_integer;
    bool takes_negatives;
};

/// The words in a grid of integers.
class IntegerWords {
public:
    /// Throws if the items are too narrow to be words of a float.
    IntegerWords(const Grid& grid, const WordType& type);

    /// Throws for an item that does not fit.
    std::uint64_t operator()(std::size_t row, std::size_t column) const;

private:
    const Grid& grid_;
    WordType type_;
};

/// Signed integers in an operand are numbers, not words. Refuses those that the type does not
/// have, and all of them if it is not an integer type: nobody can tell whether [1, 2] meant words.
/// Also refuses void items for a type that NumPy would have saved under its name.
void require_numbers(const Grid& grid, const WordType& type);

/// `encode`, for a grid of floats.
Matrix encode(Format format, const Grid& grid, Overflow overflow, const Workers& workers);

/// Checks that integers are words of the format, or rounds floats to it. Copies only if it must.
Words to_words(const Grid& grid, Format format, const Workers& workers);

/// Each byte as two 4-bit words that follow each other in a row.
Words to_nibbles(const Words& bytes);

}  // namespace tcgen05
