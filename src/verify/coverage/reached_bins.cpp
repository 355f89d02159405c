// Which coverage bins a word reaches, from its operands and its explanation.
#include <algorithm>
#include <limits>

#include <tcgen05/explain.h>

#include "core/arithmetic/record.h"
#include "core/arithmetic/sparsity.h"
#include "verify/coverage/bins.h"
#include "verify/explain/exact_value.h"
#include "verify/explain/wording.h"

namespace tcgen05::generate {
namespace {

constexpr std::int64_t s32_max = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t s32_min = std::numeric_limits<std::int32_t>::min();

void add_window(BinSet& bins, const Step& step, int e) {
    const int edge = e - step.fraction_bits;
    for (const Term& term : step.terms) {
        if (term.value.magnitude == 0) continue;
        const int top = top_of(term.value);
        bins.add(Bin::edge_kept, top == edge);
        bins.add(Bin::edge_lost, top == edge - 1);
        bins.add(Bin::partly_cut, top >= edge && term.lost_bits > 0);
    }
    bins.add(Bin::floor, wording::is_on_floor(step));
}

/// Of finite floats, in a window or not.
void add_sum(BinSet& bins, const Step& step, const FormatInfo& format) {
    std::optional<int> largest;
    for (const Term& term : step.terms) {
        bins.add(Bin::cancelled_group,
                 term.source == Term::Source::group && term.value.magnitude == 0);
        if (term.value.magnitude == 0) continue;
        const int top = top_of(term.value);
        if (!step.e || top >= *step.e - step.fraction_bits)
            largest = std::max(largest.value_or(top), top);
    }
    if (step.sum.magnitude == 0) return bins.add(Bin::cancelled, largest.has_value());

    const int top = top_of(step.sum);
    bins.add(Bin::carry, largest && top > *largest);
    bins.add(Bin::nearly_cancelled, largest && top <= *largest - cancelled_bits);
    if (step.role == Step::Role::partial) return;
    bins.add(Bin::tie, lowest_set_bit(step.sum) ==
                           std::max(top, format.min_exponent()) - step.result_bits - 1);
    bins.add(Bin::negative_underflow, step.sum.negative && unpack(format, step.word).is_zero());
}

void add_float_step(BinSet& bins, const Explanation& explanation, std::size_t index) {
    const Step& step = explanation.steps[index];
    const FormatInfo& format = info(explanation.operation.d_type);
    const wording::Effects effects = wording::effects_of(explanation, index);
    bins.add(Bin::subnormal_result, effects.flushed || is_subnormal(unpack(format, step.word)));
    bins.add(Bin::overflow, effects.overflows);
    if (step.role == Step::Role::final_addition) return;
    add_sum(bins, step, format);
    if (!step.e || effects.pre_adds || step.role == Step::Role::late_c) return;
    add_window(bins, step, *step.e);
    const double unwrapped = step.sum.to_double() - effects.wrap;
    bins.add(Bin::wide_sum,
             std::abs(unwrapped) >= std::ldexp(1, *step.e - step.fraction_bits + 31));
}

bool is_infinite(const Number& number) { return number.category == Number::Class::infinite; }

/// The operands of one word. Every k counts stored elements.
class OperandBins {
public:
    OperandBins(BinSet& bins, const Problem& problem, std::size_t row, std::size_t column)
        : bins_(bins), problem_(problem), request_(problem.request), row_(row), column_(column) {}

    void add_products() {
        const Number c = unpack(problem_.d_format, c_word());
        bins_.add(Bin::minus_zero_c, c.is_zero() && c.negative);
        bins_.add(Bin::nan_c, c.is_nan());
        bins_.add(Bin::infinite_c, is_infinite(c));
        bool plus_infinity = is_infinite(c) && !c.negative;
        bool minus_infinity = is_infinite(c) && c.negative;
        const auto group = static_cast<std::size_t>(problem_.path.group_size);
        bool group_is_zero = true;
        bool all_zero = c.is_zero();
        for (std::size_t k = 0; k < problem_.depth; ++k) {
            const Number a = unpack(problem_.a_format, request_.a.get(row_, k));
            const Number b =
                unpack(problem_.b_format, request_.b.get(problem_.logical_k(row_, k), column_));
            const Number product = a * b;
            bins_.add(Bin::subnormal_operand,
                      !product.is_zero() && (is_subnormal(a) || is_subnormal(b)));
            bins_.add(Bin::minus_zero_product, product.is_zero() && product.negative);
            bins_.add(Bin::nan_operand, a.is_nan() || b.is_nan());
            bins_.add(Bin::infinite_operand, is_infinite(a) || is_infinite(b));
            bins_.add(Bin::zero_times_infinity, product.is_nan() && !a.is_nan() && !b.is_nan());
            (product.negative ? minus_infinity : plus_infinity) |= is_infinite(product);
            all_zero &= product.is_zero();
            group_is_zero = product.is_zero() && (group_is_zero || k % group == 0);
            const bool group_ends = (k + 1) % group == 0 || k + 1 == problem_.depth;
            bins_.add(Bin::zero_group, group > 1 && group_ends && group_is_zero);
        }
        bins_.add(Bin::opposite_infinities, plus_infinity && minus_infinity);
        bins_.add(Bin::no_terms, all_zero);
    }

    void add_scales(const View& scales, std::size_t line) {
        if (problem_.scale_format == nullptr) return;
        for (std::size_t block = 0; block < scales.columns; ++block) {
            const FormatInfo& format = *problem_.scale_format;
            const std::uint32_t word = scales.get(line, block) & nan_magnitude(format);
            const Number scale = unpack(format, word);
            bins_.add(Bin::smallest_scale, word == (format.has_subnormals() ? 1 : 0));
            bins_.add(Bin::largest_scale, word == largest_magnitude(format));
            bins_.add(Bin::subnormal_scale, is_subnormal(scale));
            bins_.add(Bin::zero_scale, scale.is_zero());
            bins_.add(Bin::nan_scale, scale.is_nan());
        }
    }

    void add_integers() {
        std::int64_t sum = unpack_integer(problem_.d_format, c_word());
        bool left_range = false;
        for (std::size_t k = 0; k < problem_.depth; ++k) {
            sum += unpack_integer(problem_.a_format, request_.a.get(row_, k)) *
                   unpack_integer(problem_.b_format,
                                  request_.b.get(problem_.logical_k(row_, k), column_));
            left_range |= sum > s32_max || sum < s32_min;
        }
        bins_.add(Bin::back_in_s32, left_range && sum <= s32_max && sum >= s32_min);
    }

    void add_sparsity(std::uint32_t d_word) {
        for (std::size_t chunk = 0; chunk < request_.k() / problem_.logical_chunk; ++chunk) {
            bins_.add_nibble(nibble_at(request_.metadata, row_, chunk));
        }
        // A selected NaN would have made the result one.
        if (problem_.is_integer() || unpack(problem_.d_format, d_word).is_nan()) return;
        for (std::size_t k = 0; k < request_.k(); ++k) {
            bins_.add(Bin::unselected_nan,
                      unpack(problem_.b_format, request_.b.get(k, column_)).is_nan());
        }
    }

private:
    std::uint32_t c_word() const { return request_.c.empty() ? 0 : request_.c.get(row_, column_); }

    BinSet& bins_;
    const Problem& problem_;
    const Request& request_;
    std::size_t row_;
    std::size_t column_;
};

}  // namespace

BinSet reached_bins(const Request& request, std::size_t row, std::size_t column) {
    const Explanation explanation = explain(request, row, column);
    const Problem problem(request);
    BinSet bins;
    bins.add(Bin::full_depth,
             std::min(problem.depth, problem.instruction_depth) >= full_instruction_depth(request));
    for (std::size_t index = 0; index < explanation.steps.size(); ++index) {
        const Step& step = explanation.steps[index];
        if (step.role == Step::Role::integer) {
            const auto sum = static_cast<std::int64_t>(step.sum.to_double());
            bins.add(Bin::above_s32, sum > s32_max);
            bins.add(Bin::below_s32, sum < s32_min);
            bins.add(Bin::at_s32_limit, sum == s32_max || sum == s32_min);
        } else if (is_finite(step.sum)) {
            add_float_step(bins, explanation, index);
        }
    }
    for (const Explanation::DroppedBits& input : explanation.dropped) {
        bins.add(
            Bin::dropped_bits,
            input.operand != 'c' && (input.word & low_bits(problem.a_format.dropped_bits)) != 0);
    }

    OperandBins operands(bins, problem, row, column);
    if (problem.is_sparse()) operands.add_sparsity(explanation.word);
    if (problem.is_integer()) {
        operands.add_integers();
    } else {
        operands.add_products();
        operands.add_scales(request.scale_a, row);
        operands.add_scales(request.scale_b, column);
    }
    return bins;
}

}  // namespace tcgen05::generate
