// What a conversion loses to the range of a format, and how much of that `gemm` refuses.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include <tcgen05/gemm.h>

#include "gemm/grid.h"

namespace tcgen05 {

/// Half the distance between the format's two largest values. A value that is further than this
/// from its word was clipped, not rounded.
double half_largest_step(Format format);

/// The smallest block scale that a quantiser gives.
inline double smallest_scale(Format type) { return decode(type, type == Format::ue8m0 ? 0 : 1); }

/// The words of an operand, with their scales. A line is a row of A or C, or a column of B.
struct ScaledWords {
    Words elements;  ///< One line in each row.
    Format type = Format::f32;
    Words scales;  ///< Lines x blocks, or empty.
    Format scale_type = Format::ue8m0;
    std::size_t block = 0;  ///< The elements that share a scale; 0 without scales.
    std::optional<float> tensor_scale;
};

/// Decodes `ScaledWords`, which must outlive it. Needs a `DefaultFloatMode`.
class ScaledValues {
public:
    explicit ScaledValues(const ScaledWords& words)
        : words_(words),
          element_(words.type, words.elements.view.rows * words.elements.view.columns),
          scale_(words.scale_type, words.scales.view.rows * words.scales.view.columns) {}

    double element(std::size_t line, std::size_t at) const {
        return element_(words_.elements.view.get(line, at));
    }
    double block_scale(std::size_t line, std::size_t at) const {
        return words_.block == 0 ? 1 : scale_(words_.scales.view.get(line, at / words_.block));
    }
    /// The block scale times the tensor scale.
    double scale(std::size_t line, std::size_t at) const {
        return block_scale(line, at) * words_.tensor_scale.value_or(1);
    }

private:
    const ScaledWords& words_;
    Decoder element_, scale_;
};

struct ConversionLoss {
    Losses counts;
    std::size_t nonzero = 0;        ///< Finite values other than zero.
    std::size_t overflowed = 0;     ///< Those that became NaN or infinite.
    double largest_clipped = 0;     ///< The clipped or overflowed value of largest magnitude.
    bool rounded_integers = false;  ///< An integer format got a value that is no integer.
    double squares = 0;             ///< The sum of the finite values' squares.
    double underflow_squares = 0;   ///< The same of the errors below the smallest normal number.
    std::size_t lines = 0;          ///< Those that are not all zero, and long enough to judge.
    std::size_t underflowed_lines = 0;
    std::size_t flushed_lines = 0;  ///< Those that became all zero.
    double clipped_squares = 0;     ///< The sum of the squares of what was clipped off.
};

/// Compares the caller's floats, one line in each row, with the words that they became. It leaves
/// `counts.not_finite` alone.
ConversionLoss measure_loss(const Grid& floats, const ScaledWords& words, const Workers& workers);

inline constexpr std::string_view or_cast = R"(recipe="cast" (--recipe cast) to accept the loss)";

// Each rule throws an `Error`, which ends with any `advice`.

/// No value is beyond the format's range.
void require_no_clipping(const ConversionLoss& loss, const Grid& floats, Format format,
                         std::string_view advice);
/// Underflow costs little more than the format's own rounding, overall and in most lines.
void require_little_underflow(const ConversionLoss& loss, const Grid& floats,
                              const ScaledWords& words, std::string_view advice);
/// A scale that the caller chose may clip outliers, but not the bulk of the values.
void require_little_clipping(const ConversionLoss& loss, const Grid& floats,
                             std::string_view advice);
/// A tensor scale that the caller chose causes little clipping and little underflow.
void require_suitable_tensor_scale(const ConversionLoss& loss, const Grid& floats,
                                   const ScaledWords& words);
/// Scales that we chose fail only for values that no scale can reach.
void require_reachable(const ConversionLoss& loss, const Grid& floats, std::string_view advice);

}  // namespace tcgen05
