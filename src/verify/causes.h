// The traits that a word of D can have. They group wrong words, and a waiver lists them.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/arithmetic/problem.h"

namespace tcgen05 {

/// The rarest come first. One that is also a corner bin of the generator has that bin's name.
// clang-format off
enum class Cause : std::size_t {
    nan_scale, nan_c, nan_operand, zero_times_infinity, opposite_infinities, infinite_c,
    infinite_operand, overflow, no_terms, smallest_scale, subnormal_c, subnormal_result,
    zero_result, subnormal_scale, zero_scale, subnormal_operand, minus_zero_c, dropped_bits,
    minus_zero_product, zero_operand,
};
// clang-format on

struct CauseText {
    std::string_view name;
    std::string_view phrase;  ///< It completes "words with".
};

/// In the order of `Cause`.
inline constexpr std::array<CauseText, 20> cause_texts{{
    {"nan_scale", "a NaN scale"},
    {"nan_c", "a NaN in C"},
    {"nan_operand", "a NaN in A or B"},
    {"zero_times_infinity", "zero times infinity"},
    {"opposite_infinities", "infinities of both signs"},
    {"infinite_c", "an infinite C"},
    {"infinite_operand", "an infinity in A or B"},
    {"overflow", "a finite sum that is too large for D"},
    {"no_terms", "only zeros to add"},
    {"smallest_scale", "the smallest scale"},
    {"subnormal_c", "a subnormal C"},
    {"subnormal_result", "a subnormal result"},
    {"zero_result", "terms that cancel or underflow to zero"},
    {"subnormal_scale", "a subnormal scale"},
    {"zero_scale", "a zero scale"},
    {"subnormal_operand", "a subnormal in A or B"},
    {"minus_zero_c", "a C of -0"},
    {"dropped_bits", "some of a tf32 operand's low 13 bits set"},
    {"minus_zero_product", "a product of -0"},
    {"zero_operand", "a zero in A or B"},
}};

/// Indexed like `cause_texts`.
using CauseSet = std::bitset<cause_texts.size()>;

inline bool has(const CauseSet& causes, Cause cause) {
    return causes[static_cast<std::size_t>(cause)];
}

/// Throws for an unknown name, and lists the known ones.
Cause parse_cause(std::string_view text);

/// Finds the causes of one request's words. It reads each row of A and column of B once, so that
/// all the words of a large product cost little more than its operands.
class CauseFinder {
public:
    /// The request is legal, and outlives the finder. Its D is not used.
    explicit CauseFinder(const Request& request);

    /// `result` is the reference's word. The design's plays no part, so it cannot earn a waiver.
    CauseSet causes(std::size_t row, std::size_t column, std::uint32_t result);

private:
    /// A bit for each of 64 logical k.
    struct Kinds {
        std::uint64_t used = 0;
        std::uint64_t zero = 0;
        std::uint64_t subnormal = 0;
        std::uint64_t infinite = 0;
        std::uint64_t nan = 0;
        std::uint64_t negative = 0;
        std::uint64_t dropped = 0;
    };
    /// A row of A or a column of B, with its scales.
    struct Line {
        std::vector<Kinds> kinds;
        CauseSet of_scales;
    };

    const Line& line_of(bool is_row, std::size_t index);
    bool leaves_s32(std::size_t row, std::size_t column, std::uint32_t c) const;

    Problem problem_;
    std::vector<Line> rows_;
    std::vector<Line> columns_;
};

/// For a single word.
inline CauseSet causes_of(const Request& request, std::size_t row, std::size_t column,
                          std::uint32_t result) {
    return CauseFinder(request).causes(row, column, result);
}

}  // namespace tcgen05
