#include "verify/causes.h"

#include <cstdlib>
#include <limits>

#include "core/arithmetic/number.h"
#include "core/support/text.h"

namespace tcgen05 {
namespace {

void add_cause(CauseSet& causes, Cause cause, bool condition) {
    if (condition) causes.set(static_cast<std::size_t>(cause));
}

struct WordKind {
    WordKind(const FormatInfo& format, std::uint32_t word) {
        const Number number =
            format.is_integer() ? from_integer(unpack_integer(format, word)) : unpack(format, word);
        zero = number.is_zero();
        subnormal = number.is_finite() && !zero && number.normal_exponent() < number.exponent;
        infinite = number.category == Number::Class::infinite;
        nan = number.is_nan();
        negative = number.negative && !format.is_integer();
    }

    bool zero;
    bool subnormal;
    bool infinite;
    bool nan;
    bool negative;
};

CauseSet scale_causes(const FormatInfo& format, const View& scales, std::size_t line) {
    CauseSet causes;
    for (std::size_t block = 0; block < scales.columns; ++block) {
        const std::uint32_t word = scales.get(line, block);
        const WordKind scale(format, word);
        const std::uint32_t smallest = format.has_subnormals() ? 1 : 0;
        add_cause(causes, Cause::smallest_scale, (word & nan_magnitude(format)) == smallest);
        add_cause(causes, Cause::nan_scale, scale.nan);
        add_cause(causes, Cause::subnormal_scale, scale.subnormal);
        add_cause(causes, Cause::zero_scale, scale.zero);
    }
    return causes;
}

}  // namespace

Cause parse_cause(std::string_view text) {
    return parse_enum<Cause>(cause_texts, text, ErrorCode::value, "cause");
}

CauseFinder::CauseFinder(const Request& request)
    : problem_(request), rows_(request.m()), columns_(request.n()) {}

const CauseFinder::Line& CauseFinder::line_of(bool is_row, std::size_t index) {
    Line& line = (is_row ? rows_ : columns_).at(index);
    if (!line.kinds.empty()) return line;
    const Request& request = problem_.request;
    const FormatInfo& format = is_row ? problem_.a_format : problem_.b_format;
    line.kinds.resize(request.k() / 64 + 1);
    for (std::size_t i = 0; i < (is_row ? problem_.depth : request.k()); ++i) {
        const std::size_t k = is_row ? problem_.logical_k(index, i) : i;
        const std::uint32_t word = is_row ? request.a.get(index, i) : request.b.get(i, index);
        const WordKind kind(format, word);
        const std::uint64_t bit = std::uint64_t{1} << k % 64;
        Kinds& kinds = line.kinds.at(k / 64);
        kinds.used |= bit;
        if (kind.zero) kinds.zero |= bit;
        if (kind.subnormal) kinds.subnormal |= bit;
        if (kind.infinite) kinds.infinite |= bit;
        if (kind.nan) kinds.nan |= bit;
        if (kind.negative) kinds.negative |= bit;
        if ((word & low_bits(format.dropped_bits)) != 0) kinds.dropped |= bit;
    }
    if (problem_.scale_format != nullptr) {
        line.of_scales =
            scale_causes(*problem_.scale_format, is_row ? request.scale_a : request.scale_b, index);
    }
    return line;
}

bool CauseFinder::leaves_s32(std::size_t row, std::size_t column, std::uint32_t c) const {
    constexpr std::int64_t largest = std::numeric_limits<std::int32_t>::max();
    constexpr std::int64_t largest_product = std::int64_t{255} * 255;
    const Request& request = problem_.request;
    std::int64_t sum = unpack_integer(problem_.d_format, c);
    if (std::abs(sum) + largest_product * static_cast<std::int64_t>(problem_.depth) <= largest) {
        return false;
    }
    for (std::size_t k = 0; k < problem_.depth; ++k) {
        sum += unpack_integer(problem_.a_format, request.a.get(row, k)) *
               unpack_integer(problem_.b_format, request.b.get(problem_.logical_k(row, k), column));
    }
    return sum > largest || sum < -largest - 1;
}

CauseSet CauseFinder::causes(std::size_t row, std::size_t column, std::uint32_t result) {
    const Line& of_a = line_of(true, row);
    const Line& of_b = line_of(false, column);
    const View& c_view = problem_.request.c;
    const std::uint32_t c_word = c_view.empty() ? 0 : c_view.get(row, column);
    const WordKind c(problem_.d_format, c_word);

    CauseSet causes = of_a.of_scales | of_b.of_scales;
    add_cause(causes, Cause::nan_c, c.nan);
    add_cause(causes, Cause::infinite_c, c.infinite);
    add_cause(causes, Cause::subnormal_c, c.subnormal);
    add_cause(causes, Cause::minus_zero_c, c.zero && c.negative);
    bool plus_infinity = c.infinite && !c.negative;
    bool minus_infinity = c.infinite && c.negative;
    bool has_terms = !c.zero;
    for (std::size_t i = 0; i < of_a.kinds.size(); ++i) {
        const Kinds& a = of_a.kinds[i];
        const Kinds& b = of_b.kinds[i];
        const auto add = [&](Cause cause, std::uint64_t at) {
            add_cause(causes, cause, (at & a.used) != 0);
        };
        const std::uint64_t nan = a.nan | b.nan;
        const std::uint64_t infinite = a.infinite | b.infinite;
        const std::uint64_t zero = a.zero | b.zero;
        const std::uint64_t negative = a.negative ^ b.negative;
        const std::uint64_t zero_product = zero & ~nan & ~infinite;
        const std::uint64_t infinite_product = a.used & infinite & ~nan & ~zero;
        add(Cause::nan_operand, nan);
        add(Cause::infinite_operand, infinite);
        add(Cause::zero_times_infinity, zero & infinite);
        add(Cause::subnormal_operand, (a.subnormal | b.subnormal) & ~zero_product);
        add(Cause::dropped_bits, a.dropped | b.dropped);
        add(Cause::minus_zero_product, zero_product & negative);
        add(Cause::zero_operand, zero);
        plus_infinity |= (infinite_product & ~negative) != 0;
        minus_infinity |= (infinite_product & negative) != 0;
        has_terms |= (a.used & ~zero_product) != 0;
    }
    add_cause(causes, Cause::opposite_infinities, plus_infinity && minus_infinity);
    add_cause(causes, Cause::no_terms, !has_terms);

    const WordKind d(problem_.d_format, result);
    add_cause(causes, Cause::subnormal_result, d.subnormal);
    add_cause(causes, Cause::zero_result, d.zero && has_terms);
    if (problem_.is_integer()) {
        add_cause(causes, Cause::overflow, leaves_s32(row, column, c_word));
    } else if (!c.nan && !c.infinite && !has(causes, Cause::nan_scale) &&
               !has(causes, Cause::nan_operand) && !has(causes, Cause::infinite_operand)) {
        // Some datapaths stop at the largest number.
        const bool stops = problem_.path.overflow != OnOverflow::infinity;
        const std::uint32_t magnitude = result & nan_magnitude(problem_.d_format);
        add_cause(causes, Cause::overflow,
                  magnitude + (stops ? 1 : 0) > largest_magnitude(problem_.d_format));
    }
    return causes;
}

}  // namespace tcgen05
