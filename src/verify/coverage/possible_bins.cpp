// Which coverage bins an operation can reach, from bounds on its terms and sums.
#include <algorithm>
#include <cmath>

#include "core/arithmetic/rules.h"
#include "verify/coverage/bins.h"
#include "verify/generate/words.h"

namespace tcgen05::generate {
namespace {

double largest_significand(const FormatInfo& format) {
    return 2 - std::ldexp(1, -format.fraction_bits);
}

/// The lowest exponent of an operand that is widened to f16, which normalises e4m3's subnormals.
int widened(const FormatInfo& format) {
    return std::max(top_range(format).lowest, info(Format::f16).min_exponent());
}

void add_possible_sums(BinSet& bins, const Problem& problem) {
    const Datapath& path = problem.path;
    const bool groups = path.group_size > 1;
    const TopRange d = top_range(problem.d_format);
    const int c_shift = problem.request.c_shift;
    const int lowest_c = d.lowest - c_shift;
    const TopRange elements = top_range(problem.a_format) + top_range(problem.b_format);
    TopRange scales;
    // In units of 2^exponent.
    double largest_term = largest_significand(problem.a_format) *
                          largest_significand(problem.b_format) *
                          (groups ? std::ldexp(1, elements.highest) : 1);
    if (problem.scale_format != nullptr) {
        scales = top_range(*problem.scale_format) + top_range(*problem.scale_format);
        largest_term *= std::pow(largest_significand(*problem.scale_format), 2);
    }
    const TopRange terms = elements + scales;
    const TopRange exponents = groups ? scales : terms;
    const bool split = path.schedule == Schedule::split_then_add;
    const auto products =
        static_cast<double>(std::min({static_cast<std::size_t>(path.step_length), problem.depth,
                                      problem.instruction_depth / (split ? 2 : 1)}));
    const double largest_sum =
        products * largest_term + (path.c_entry == CEntry::with_products ? 2 : 0);

    const int widest_gap =
        std::max({exponents.highest - std::min(terms.lowest, lowest_c), d.highest - terms.lowest,
                  path.min_exponent.value_or(lowest_c) - lowest_c});
    const bool window = path.summation == Summation::window;
    bins.add(Bin::edge_kept, window && widest_gap >= path.fraction_bits);
    bins.add(Bin::edge_lost, window && widest_gap > path.fraction_bits);
    bins.add(Bin::partly_cut, window && widest_gap > path.fraction_bits);
    bins.add(Bin::wide_sum, window && std::ldexp(largest_sum, path.fraction_bits) >= 0x1p31);

    const int lowest_exponent = std::min(
        split ? widened(problem.a_format) + widened(problem.b_format) : exponents.lowest_normal,
        d.lowest_normal - c_shift);
    bins.add(Bin::floor, window && path.min_exponent.value_or(lowest_exponent) > lowest_exponent);

    const bool short_result = path.result_bits < problem.d_format.fraction_bits;
    bins.add(Bin::negative_underflow, path.underflow != Underflow::gradual || c_shift > 0 ||
                                          terms.lowest < d.lowest_normal - path.result_bits ||
                                          (short_result && path.fraction_bits > path.result_bits));
    const bool rounds_c_up = (short_result && path.rounding != Rounding::toward_zero) ||
                             path.alignment != Rounding::toward_zero ||
                             path.rounding == Rounding::up || path.rounding == Rounding::down;
    const int half_last_place = d.highest - problem.d_format.fraction_bits - 1;
    bins.add(Bin::overflow,
             rounds_c_up || std::ldexp(largest_sum, exponents.highest - half_last_place) >= 1);
}

}  // namespace

BinSet possible_bins(const Problem& problem) {
    BinSet bins;
    const FormatInfo& a = problem.a_format;
    const FormatInfo& b = problem.b_format;
    bins.add(Bin::full_depth, true);
    if (problem.is_sparse()) {
        for (const unsigned nibble :
             legal_nibbles(problem.request.operation, problem.request.target).items()) {
            bins.add_nibble(nibble);
        }
        bins.add(Bin::unselected_nan, b.specials != Specials::none);
    }
    if (problem.is_integer()) {
        for (const Bin bin : {Bin::above_s32, Bin::at_s32_limit}) bins.add(bin, true);
        bins.add(Bin::below_s32, a.is_signed || b.is_signed);
        bins.add(Bin::back_in_s32, (a.is_signed || b.is_signed) && problem.depth > 1);
        return bins;
    }
    for (const Bin bin : {Bin::carry, Bin::cancelled, Bin::nearly_cancelled, Bin::tie,
                          Bin::subnormal_operand, Bin::subnormal_result, Bin::minus_zero_product,
                          Bin::minus_zero_c, Bin::no_terms, Bin::nan_c, Bin::infinite_c}) {
        bins.add(bin, true);
    }
    add_possible_sums(bins, problem);
    bins.add(Bin::nan_operand, a.specials != Specials::none || b.specials != Specials::none);
    for (const Bin bin :
         {Bin::infinite_operand, Bin::zero_times_infinity, Bin::opposite_infinities}) {
        bins.add(bin, a.specials == Specials::ieee || b.specials == Specials::ieee);
    }
    bins.add(Bin::dropped_bits, a.dropped_bits > 0);
    bins.add(Bin::zero_group, problem.path.group_size > 1);
    bins.add(Bin::cancelled_group, problem.path.group_size > 1 && problem.depth > 1);
    if (problem.scale_format != nullptr) {
        for (const Bin bin : {Bin::smallest_scale, Bin::largest_scale, Bin::nan_scale}) {
            bins.add(bin, true);
        }
        bins.add(Bin::subnormal_scale, problem.scale_format->has_subnormals());
        bins.add(Bin::zero_scale, problem.scale_format->has_subnormals());
    }
    return bins;
}

}  // namespace tcgen05::generate
