// A test case combines a pattern (cancellation, carry, tie) with a magnitude (subnormal, normal,
// near overflow). E is the largest exponent of a step, to which its terms are aligned.
#include "verify/generate/test_case.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tcgen05::generate {
namespace {

// clang-format off
enum class Pattern {
    close, spread, carries, window_edge, cancel, tie, rounding_boundary, zeros,
    // Probes assume nothing of the adder, so that they tell apart designs that are not yet known.
    ruler, far_tie, smallest_normal, beyond_d, minus_zeros,
};
// clang-format on
enum class Magnitude {
    anywhere,
    largest_terms,
    above_terms,
    subnormal_factor,
    overflow,
    subnormal,
    floor
};

class Planner {
public:
    Planner(Random& random, const Ranges& ranges)
        : random_(random), ranges_(ranges), path_(ranges.path) {}

    TestCase plan() {
        case_.terms.resize(ranges_.term_count);
        const bool is_probe = random_.one_in(3);
        if (is_probe) {
            choose_probe();
        } else {
            choose_magnitude();
            choose_pattern();
        }
        const bool minus_zeros =
            pattern_ == Pattern::minus_zeros || (pattern_ == Pattern::zeros && random_.one_in(4));
        for (ValueSpec& term : case_.terms) term.negative = minus_zeros || random_.coin();
        case_.c.negative = minus_zeros || random_.coin();
        const bool is_plain = pattern_ == Pattern::close || pattern_ == Pattern::zeros;
        if (!is_probe && random_.one_in(is_plain ? 2 : 24)) add_special_values();

        // Often only one step has terms, because later terms would hide its effect on the result.
        const std::size_t steps = ceil_div(ranges_.term_count, ranges_.step_terms);
        const std::size_t chosen = random_.below(steps);
        const bool all_steps = !is_probe && random_.coin();
        for (std::size_t step = 0; step < steps; ++step) {
            if (all_steps || step == chosen) plan_step(step);
        }
        return std::move(case_);
    }

private:
    void choose_magnitude() {
        const TopRange reach = ranges_.terms + ranges_.shift;
        const TopRange& d = ranges_.d;
        magnitude_ =
            random_.one_of({Magnitude::anywhere, Magnitude::anywhere, Magnitude::largest_terms,
                            Magnitude::largest_terms, Magnitude::above_terms,
                            Magnitude::above_terms, Magnitude::subnormal_factor,
                            Magnitude::overflow, Magnitude::subnormal, Magnitude::floor});
        if (magnitude_ == Magnitude::floor &&
            path_.min_exponent.value_or(d.lowest) <= reach.lowest) {
            magnitude_ = Magnitude::above_terms;
        }
        const int highest = std::min(reach.highest, d.highest);
        top_ = random_.between(std::max(reach.lowest_normal, d.lowest_normal), highest);
        // Where the terms can be scaled, this is the largest one's top before scaling.
        int unscaled = ranges_.terms.highest - random_.between(0, 2);
        if (magnitude_ == Magnitude::largest_terms && !is_scaled()) {
            top_ = highest - random_.between(0, 2);
        } else if (magnitude_ == Magnitude::above_terms) {
            const int gap = random_.coin() ? path_.fraction_bits + random_.between(-2, 2)
                                           : random_.between(1, path_.fraction_bits);
            if (random_.coin()) top_ = std::max(reach.lowest + random_.between(0, 3), d.lowest);
            top_ = std::min(top_ + gap, d.highest);
            unscaled -= random_.between(0, 3) - gap;
        } else if (magnitude_ == Magnitude::subnormal_factor) {
            unscaled = choose_subnormal_factor();
            if (!is_scaled()) top_ = unscaled;
        } else if (magnitude_ == Magnitude::overflow) {
            top_ = d.highest - random_.one_of({-1, 0, 0, 0, 1, 4});
        } else if (magnitude_ == Magnitude::subnormal) {
            top_ = random_.between(d.lowest_normal - path_.result_bits - 3, d.lowest_normal);
        } else if (magnitude_ == Magnitude::floor) {
            top_ = path_.min_exponent.value_or(d.lowest) - random_.between(0, 4);
        } else if (magnitude_ == Magnitude::anywhere) {
            unscaled = random_.between(ranges_.terms.lowest_normal, ranges_.terms.highest);
        }
        case_.shift = ranges_.shift.clamp(top_ - unscaled);
    }

    /// Returns the product's top. The exponent that it is aligned by is `subnormal_gap_` higher.
    int choose_subnormal_factor() {
        const bool in_a = random_.coin();
        const TopRange& small = in_a ? ranges_.a : ranges_.b;
        const TopRange& other = in_a ? ranges_.b : ranges_.a;
        const int small_top =
            std::max(small.lowest, random_.between(small.lowest, small.lowest_normal - 1));
        const int other_top =
            random_.one_in(4) ? random_.between(other.lowest_normal, other.highest) : other.highest;
        subnormal_gap_ = small.lowest_normal - small_top;
        largest_a_top_ = in_a ? small_top : other_top;
        return small_top + other_top;
    }

    void add_special_values() {
        const std::size_t side = random_.below(2);
        const bool has_scales = is_scaled() || ranges_.blocks;
        if (has_scales && random_.one_in(pattern_ == Pattern::zeros ? 2 : 6)) {
            case_.specials.scales[side] = true;
        } else {
            case_.specials.elements[side] = !random_.one_in(6);
            case_.specials.c = random_.one_in(4);
        }
    }

    void choose_pattern() {
        pattern_ = random_.one_of({Pattern::close, Pattern::close, Pattern::spread, Pattern::spread,
                                   Pattern::carries, Pattern::window_edge, Pattern::window_edge,
                                   Pattern::window_edge, Pattern::cancel, Pattern::cancel,
                                   Pattern::cancel, Pattern::tie, Pattern::tie, Pattern::zeros});
        if (magnitude_ == Magnitude::floor && !random_.one_in(4))
            pattern_ = Pattern::rounding_boundary;
        if (magnitude_ == Magnitude::subnormal && random_.one_in(3))
            pattern_ = Pattern::rounding_boundary;
        if (magnitude_ == Magnitude::subnormal_factor && random_.coin()) pattern_ = Pattern::cancel;
    }

    void choose_probe() {
        const TopRange reach = ranges_.terms + ranges_.shift;
        const TopRange& d = ranges_.d;
        const int highest = std::min(reach.highest, d.highest);
        pattern_ = random_.coin() ? Pattern::ruler : Pattern::far_tie;
        const std::size_t rare = random_.below(32);
        if (rare < 4 && reach.lowest < d.lowest) pattern_ = Pattern::smallest_normal;
        if (rare / 2 == 2 && reach.highest > d.highest) pattern_ = Pattern::beyond_d;
        if (rare == 6) pattern_ = Pattern::minus_zeros;

        int largest_term = 0;
        if (pattern_ == Pattern::smallest_normal) {
            top_ = d.lowest_normal;
            largest_term = top_ - path_.result_bits;
        } else if (pattern_ == Pattern::beyond_d) {
            largest_term = top_ = d.highest + 1;
        } else if (pattern_ == Pattern::far_tie) {
            // Many sums are about 32 bits wide, which is 8 below an f32's tie.
            depth_ = random_.one_in(4) ? random_.between(7, 9)
                                       : random_.between(1, random_.one_of({4, 12, 26}));
            const int above = random_.one_in(4) ? 0 : path_.result_bits + 1;
            const int below = depth_ + path_.result_bits + 1 - above;
            largest_term =
                random_.between(std::max(reach.lowest_normal + below, d.lowest_normal - above),
                                std::min(reach.highest, d.highest - above));
            top_ = largest_term + above;
        } else {
            depth_ = random_.between(4, random_.one_of({24, 24, 40, 60}));
            largest_term = top_ =
                random_.between(std::max(reach.lowest_normal, d.lowest_normal) + depth_, highest);
        }
        case_.shift =
            ranges_.shift.clamp(largest_term - ranges_.terms.highest + random_.between(0, 2));
    }

    /// Leaves free only a few terms that meet early in a short step, a chain or a tree.
    void keep_neighbours() {
        const auto count = random_.one_of<std::size_t>({2, 2, 4, 4, 8});
        if (free_.size() <= count) return;
        const auto stride = random_.one_of<std::size_t>({1, 1, 1, 1, 2, free_.size() / count});
        const std::size_t any = random_.below(free_.size());
        const std::size_t first = any - any / stride % count * stride;
        std::vector<std::size_t> few;
        for (std::size_t i = first; i < free_.size() && few.size() < count; i += stride) {
            few.push_back(free_[i]);
        }
        free_ = std::move(few);
    }

    /// The largest values cancel, and D shows which bits of a far smaller one were kept.
    void ruler() {
        const int top = top_ - depth_;
        const bool in_c = !ranges_.terms.holds(top - case_.shift) || random_.one_in(3);
        if (in_c || (free_.size() > 2 && random_.coin())) {
            cancelling_pair();
        } else {
            const bool negative = place_term(top_, Fill::zeros).negative;
            place_c(top_, Fill::zeros).negative = !negative;
        }
        const Fill fill = random_.one_in(4) ? Fill::ones : Fill::random;
        if (!case_.c.top && (in_c || free_.empty())) {
            place_c(top, fill);
        } else if (!free_.empty()) {
            place_term(top, fill);
        }
    }

    /// A tie, and one bit far below it that takes the sum to the odd side if it is seen.
    void far_tie() {
        const int half = top_ - path_.result_bits - 1;
        // Cutting downward loses only a positive bit, so most are.
        const bool negative = random_.one_in(4);
        const bool odd = random_.one_in(4);
        const bool in_c = !ranges_.terms.holds(top_ - case_.shift) || !random_.one_in(4);
        c_is_free_ = true;
        (in_c ? place_c(top_, odd ? Fill::ones : Fill::zeros) : place_term(top_, Fill::zeros))
            .negative = negative != (odd && in_c);
        // Without the half, the sum is on the boundary of the other roundings.
        if (random_.one_in(6)) {
            if (ValueSpec* bit = place(half - depth_, Fill::zeros)) bit->negative = random_.coin();
            return;
        }
        if (ValueSpec* tie = place(half, Fill::zeros)) tie->negative = negative != (odd && in_c);
        if (ValueSpec* bit = place(half - depth_, Fill::zeros)) bit->negative = negative;
    }

    /// A sum so little below the smallest normal number that it may round up to it.
    void smallest_normal() {
        const bool negative = random_.coin();
        const int half = top_ - path_.result_bits - 1;
        if (free_.size() > 2 && ranges_.terms.holds(top_ - case_.shift) && random_.coin()) {
            // Two halves have a lower E, so a narrow window keeps one more bit.
            for (int i = 0; i < 2; ++i) place_term(top_ - 1, Fill::zeros).negative = negative;
        } else {
            place_c(top_, Fill::zeros).negative = negative;
        }
        place_term(half - random_.one_of({0, 0, 1, 1, 2}), Fill::zeros).negative = !negative;
    }

    /// A product that D cannot hold, in a sum that it can.
    void beyond_d() {
        const bool negative = place_term(top_, Fill::zeros).negative;
        if (free_.empty() || random_.coin()) {
            place_c(top_ - 1, any_fill()).negative = !negative;
        } else {
            place_term(top_ - 1, any_fill()).negative = !negative;
        }
    }

    void plan_step(std::size_t step) {
        const std::size_t begin = step * ranges_.step_terms;
        free_.resize(std::min(ranges_.step_terms, ranges_.term_count - begin));
        std::iota(free_.begin(), free_.end(), begin);
        // A nonzero C would raise E above the datapath's `min_exponent`.
        c_is_free_ = !case_.c.top && !random_.one_in(4) && magnitude_ != Magnitude::floor;
        e_ = std::max(top_ + subnormal_gap_, path_.min_exponent.value_or(top_));
        if (pattern_ >= Pattern::ruler && !random_.one_in(4)) keep_neighbours();

        switch (pattern_) {
        case Pattern::close:
            place_largest(any_fill());
            return scatter(top_ - 3, top_, free_.size() + 1);
        case Pattern::spread:
            place_largest(any_fill());
            return scatter(window_edge() - 2, top_, few_or_many());
        case Pattern::carries:
            return carries();
        case Pattern::window_edge:
            place_largest(random_.coin() ? Fill::zeros : any_fill());
            return scatter_at_edge(random_.one_of({0, 1, 4}));
        case Pattern::cancel:
            cancelling_pair();
            return scatter_at_edge(random_.one_of({1, 4, path_.result_bits}));
        case Pattern::tie:
            return tie();
        case Pattern::rounding_boundary:
            return rounding_boundary();
        case Pattern::ruler:
            return ruler();
        case Pattern::far_tie:
            return far_tie();
        case Pattern::smallest_normal:
            return smallest_normal();
        case Pattern::beyond_d:
            return beyond_d();
        case Pattern::minus_zeros:
            return;
        case Pattern::zeros:
            // At most one term, which passes through or underflows.
            if (random_.coin()) place_largest(any_fill());
        }
    }

    void carries() {
        const bool negative = random_.coin();
        const Fill fill = random_.one_in(4) ? Fill::random : Fill::ones;
        if (c_is_free_) place_c(top_, fill).negative = negative;
        // Sometimes stay below the largest exponent, where e4m3's fraction of all ones is NaN.
        const int top = std::min(top_, case_.shift + ranges_.terms.highest - random_.between(0, 2));
        while (!free_.empty()) place_term(top, fill).negative = negative;
    }

    void cancelling_pair() {
        if (free_.size() < (ranges_.blocks ? 1U : 2U)) return place_largest(any_fill());
        ValueSpec* first = &place_term(top_, any_fill());
        first->a_top = largest_a_top_;
        ValueSpec* second = ranges_.blocks ? first : &place_term(top_, first->fill);
        second->a_top = largest_a_top_;
        if (second < first) std::swap(first, second);
        second->cancels = static_cast<std::size_t>(first - case_.terms.data());
    }

    /// Half of the result's last place, and perhaps a term at the edge that breaks the tie.
    void tie() {
        const int half = std::max(top_, ranges_.d.lowest_normal) - path_.result_bits - 1;
        if (top_ > half) place_largest(random_.one_of({Fill::zeros, Fill::one_bit, Fill::ones}));
        place(half, Fill::zeros);
        if (!random_.one_in(4))
            place(window_edge() - random_.one_of({-1, 0, 0, 1, 1, 2}), Fill::zeros);
    }

    /// Tests the last kept bit when E is set by `min_exponent` or a subnormal C. That bit is below
    /// the smallest result, so it only matters if the sum lies exactly on a rounding boundary.
    /// Narrow formats need many terms to get there.
    void rounding_boundary() {
        const bool nearest =
            path_.rounding == Rounding::nearest_even || path_.rounding == Rounding::nearest_away;
        const int boundary = ranges_.d.lowest_normal - path_.result_bits - (nearest ? 1 : 0);
        const bool negative = random_.coin();
        const bool on_c = magnitude_ == Magnitude::subnormal && !case_.c.top;
        if (on_c) place_largest_in_c(any_fill()).negative = negative;
        const int tiny = window_edge() - random_.one_of({0, 1, 1, 2});
        case_.shift = ranges_.shift.clamp(tiny - ranges_.terms.lowest);
        place_term(tiny, Fill::zeros).negative = negative == nearest;
        if (on_c && !nearest) return;
        const int part = std::min(boundary, case_.shift + ranges_.terms.highest);
        for (int count = 1 << std::min(boundary - part, 6); count > 0 && !free_.empty(); --count) {
            place_term(part, Fill::zeros).negative = negative;
        }
    }

    ValueSpec& place_largest_in_c(Fill fill) {
        e_ = std::max(e_, ranges_.d.lowest_normal);
        return place_c(top_, fill);
    }

    void place_largest(Fill fill) {
        const bool beyond_terms = !ranges_.terms.holds(top_ - case_.shift);
        if (!case_.c.top &&
            (beyond_terms || (c_is_free_ && subnormal_gap_ == 0 &&
                              random_.one_in(magnitude_ == Magnitude::subnormal ? 2 : 4)))) {
            place_largest_in_c(fill);
        } else {
            place_term(top_, fill).a_top = largest_a_top_;
        }
    }

    void scatter_at_edge(int reach) {
        // An FP4 block's value lies some binades above its scales.
        const int lower = ranges_.blocks ? random_.one_of({0, 4}) : 0;
        scatter(window_edge() - lower - 2, window_edge() - lower + reach, few_or_many());
    }

    void scatter(int lowest, int highest, std::size_t count) {
        const bool one_sign = random_.one_in(3);
        const bool negative = random_.coin();
        for (; count > 0; --count) {
            const int top = random_.between(lowest, highest);
            ValueSpec* spec = place(top, any_fill());
            if (spec == nullptr) continue;
            spec->may_vary = true;
            if (one_sign) spec->negative = negative;
        }
    }

    /// Puts a value in C or in a term. Returns null if neither is free and can hold that size.
    ValueSpec* place(int top, Fill fill) {
        const bool term_fits = !free_.empty() && ranges_.terms.holds(top - case_.shift);
        const bool c_fits = c_is_free_ && ranges_.d.holds(top);
        if (c_fits && (!term_fits || random_.one_in(4))) return &place_c(top, fill);
        // A narrow format often cannot hold the size, so sometimes use the nearest that it can.
        const bool use_nearest = !free_.empty() && pattern_ != Pattern::tie && random_.one_in(4);
        return term_fits || use_nearest ? &place_term(top, fill) : nullptr;
    }

    ValueSpec& place_c(int top, Fill fill) {
        c_is_free_ = false;
        case_.c.top = top;
        case_.c.fill = fill;
        return case_.c;
    }

    ValueSpec& place_term(int top, Fill fill) {
        std::swap(free_[random_.below(free_.size())], free_.back());
        ValueSpec& term = case_.terms[free_.back()];
        free_.pop_back();
        term.top = ranges_.terms.clamp(top - case_.shift);
        term.fill = fill;
        return term;
    }

    Fill any_fill() {
        return random_.one_of({Fill::zeros, Fill::ones, Fill::one_bit, Fill::random, Fill::random});
    }
    /// A few terms test a single bit. With many, the lost bits add up enough to change the result.
    std::size_t few_or_many() { return 1 + random_.below(random_.coin() ? 2 : free_.size() + 1); }
    /// The exponent of the last bit that a term keeps.
    int window_edge() const { return e_ - path_.fraction_bits; }
    bool is_scaled() const { return ranges_.shift.highest > 0; }

    Random& random_;
    const Ranges& ranges_;
    const Datapath& path_;
    TestCase case_;
    Pattern pattern_ = Pattern::close;
    Magnitude magnitude_ = Magnitude::anywhere;
    int top_ = 0;    ///< The top of the largest term.
    int depth_ = 0;  ///< How far down a probe puts its small value.
    int subnormal_gap_ = 0;
    std::optional<int> largest_a_top_;
    int e_ = 0;                      ///< What the step's E will be.
    std::vector<std::size_t> free_;  ///< The step's terms that are still zero.
    bool c_is_free_ = false;
};

}  // namespace

TestCase plan_test_case(Random& random, const Ranges& ranges) {
    return Planner(random, ranges).plan();
}

}  // namespace tcgen05::generate
