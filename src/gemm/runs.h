// Decoding and encoding runs of numbers: by SIMD where it can, and else by the scalar rules.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <type_traits>

#include <tcgen05/view.h>

#include "core/convert/loops.h"
#include "gemm/decoder.h"

namespace tcgen05 {

/// The most items of a row that are worked on at once, so that they stay in the nearest cache.
inline constexpr std::size_t run_length = 1024;

/// Does items 0 to `count` - 1 in order. `vectors(first)` does as many as it can and returns their
/// number, and `one(at)` does the next few.
template <typename Vectors, typename One>
void in_vectors(std::size_t count, Vectors vectors, One one) {
    for (std::size_t at = 0; at < count;) {
        at += vectors(at);
        // To a multiple, so that no later vector straddles one.
        const std::size_t end = std::min(count, round_up(at + 1, simd::widest_vector));
        for (; at < end; ++at) one(at);
    }
}

/// Whether the loops know the format, and the words of a row follow each other.
inline bool suits_loops(std::optional<Format> format, const View& words) {
    return format && info(*format).is_signed && !info(*format).is_integer() &&
           words.column_stride == 1 && words.container_bits >= 8;
}

template <typename Void>
auto* address_of(const BasicView<Void>& words, std::size_t row, std::size_t column) {
    using Byte = std::conditional_t<std::is_const_v<Void>, const char, char>;
    const auto bytes = static_cast<std::size_t>(words.container_bits / 8);
    return static_cast<Byte*>(words.data) + words.index(row, column) * bytes;
}

/// Reads the rows of a matrix as floats or doubles. Needs a `DefaultFloatMode`.
class RunReader {
public:
    /// Without a format, the items are f64.
    RunReader(const View& items, std::optional<Format> format)
        : items_(items),
          format_(format),
          decoder_(format.value_or(Format::f32), items.rows * items.columns),
          loops_(suits_loops(format, items) ? simd::loops() : nullptr) {}

    double operator()(std::size_t row, std::size_t column) const {
        if (format_) return decoder_(items_.get(row, column));
        double value = 0;
        std::memcpy(&value, address_of(items_, row, column), sizeof value);
        return value;
    }

    template <typename Real>
    void read(std::size_t row, std::size_t column, std::size_t count, Real* values) const {
        const auto vectors = [&]([[maybe_unused]] std::size_t at) -> std::size_t {
            if constexpr (std::is_same_v<Real, float>) {
                if (loops_ == nullptr || !format_) return 0;
                return loops_->decode(
                    info(*format_), address_of(items_, row, column + at), items_.container_bits,
                    count - at, values + at,
                    address_of(items_, std::min(row + 1, items_.rows - 1), column + at));
            }
            return 0;
        };
        in_vectors(count, vectors, [&](std::size_t at) {
            values[at] = static_cast<Real>((*this)(row, column + at));
        });
    }

private:
    View items_;
    std::optional<Format> format_;
    Decoder decoder_;
    const simd::Loops* loops_;
};

/// Rounds floats or doubles into the rows of a matrix. Needs a `DefaultFloatMode`.
class RunWriter {
public:
    RunWriter(const MutableView& words, Format format, Overflow overflow,
              const simd::Loops* loops = simd::loops())
        : words_(words),
          format_(info(format)),
          overflow_(overflow),
          loops_(suits_loops(format, words) ? loops : nullptr) {}

    /// Writes `word_at(0)` to `word_at(count - 1)`. Where a value over its divisor is finite, that
    /// must be its `encode`, and may not be called. `divisors` may be null.
    template <typename Real, typename WordAt>
    void write(std::size_t row, std::size_t column, std::size_t count,
               [[maybe_unused]] const Real* values, [[maybe_unused]] const Real* divisors,
               WordAt word_at) const {
        const auto vectors = [&]([[maybe_unused]] std::size_t at) -> std::size_t {
            if constexpr (std::is_same_v<Real, float>) {
                if (loops_ == nullptr) return 0;
                return loops_->encode(format_, overflow_, values + at,
                                      divisors != nullptr ? divisors + at : nullptr, count - at,
                                      address_of(words_, row, column + at), words_.container_bits);
            }
            return 0;
        };
        in_vectors(count, vectors,
                   [&](std::size_t at) { words_.set(row, column + at, word_at(at)); });
    }

private:
    MutableView words_;
    FormatInfo format_;
    Overflow overflow_;
    const simd::Loops* loops_;
};

}  // namespace tcgen05
