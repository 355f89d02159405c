// From the reference's record to an `Explanation`.
#include <tcgen05/explain.h>

#include <algorithm>
#include <bitset>
#include <cmath>
#include <limits>

#include "core/arithmetic/reference.h"
#include "core/mma/check.h"
#include "core/support/float_mode.h"
#include "core/support/text.h"
#include "verify/explain/exact_value.h"
#include "verify/explain/operands.h"

namespace tcgen05 {
namespace {

/// `left` less `right`, both finite.
double difference_of(const Number& left, Number right) {
    right.negative = !right.negative;
    return exact_value(exact_sum({left, right})).to_double();
}

class Explainer {
public:
    Explainer(const Request& request, std::size_t row, std::size_t column)
        : problem_(request), row_(row), column_(column) {}

    Explanation run() {
        const Request& request = problem_.request;
        Explanation result;
        result.operation = request.operation;
        result.target = request.target;
        if (!problem_.is_integer()) result.datapath = problem_.path;
        result.k = request.k();
        result.c_shift = request.c_shift;
        result.dropped = dropped_bits();
        result.word = reference_word(problem_, row_, column_, &record_);
        const Number exact = exact_sum(inputs());
        drop_idle_steps();
        for (const RecordedStep& step : record_) result.steps.push_back(step_of(step));

        result.exact = exact_value(exact).to_double();
        result.exact_word = rounded_once(exact);
        result.ulps = ulps_between(problem_.d_format, result.exact_word, result.word);
        return result;
    }

private:
    std::vector<Explanation::DroppedBits> dropped_bits() const {
        std::vector<Explanation::DroppedBits> all;
        if (problem_.is_integer()) return all;
        const Request& request = problem_.request;
        const auto add = [&](char operand, std::size_t k, const FormatInfo& format,
                             std::uint32_t word, Flush flush) {
            word &= low_bits(format.bits);
            const std::uint32_t used = word_in_use(format, word, flush);
            if (used != word) all.push_back({operand, k, word, used});
        };
        for (std::size_t stored = 0; stored < problem_.depth; ++stored) {
            const std::size_t k = problem_.logical_k(row_, stored);
            const std::uint32_t a = request.a.get(row_, stored);
            const std::uint32_t b = request.b.get(k, column_);
            // A flush is not worth a word where the product is zero anyway.
            const bool is_zero =
                (unpack(problem_.a_format, a) * unpack(problem_.b_format, b)).is_zero();
            const Flush flush = is_zero ? Flush::none : problem_.path.flush_operands;
            add('a', k, problem_.a_format, a, flush);
            add('b', k, problem_.b_format, b, flush);
        }
        if (!request.c.empty()) {
            add('c', 0, problem_.d_format, request.c.get(row_, column_), problem_.path.flush_c);
        }
        return all;
    }

    std::uint32_t word_in_use(const FormatInfo& format, std::uint32_t word, Flush flush) const {
        if (format.dropped_bits != 0) word = as_tf32(word, problem_.path.tf32_rounding);
        const Number number = unpack(format, word);
        if (flush == Flush::none || !is_subnormal(number)) return word;
        return make_word(format, number.negative && flush == Flush::keep_sign, 0);
    }

    /// Whether a sum within a chain or a tree passes on at most one term, as it is.
    bool is_idle(std::size_t index) const {
        const RecordedStep& step = record_[index];
        if (index + 1 == record_.size() || record_[index + 1].instruction != step.instruction) {
            return false;
        }
        const auto terms = std::count_if(step.terms.begin(), step.terms.end(),
                                         [](const Addend& term) { return term.aligns; });
        if (!step.word) return terms == 0;
        const Number word = unpack(problem_.d_format, *step.word);
        return step.role == Step::Role::exact && terms <= 1 && step.sum.is_finite() &&
               !is_subnormal(word) && difference_of(word, step.sum) == 0;
    }

    /// They would bury the few additions that matter.
    void drop_idle_steps() {
        std::vector<RecordedStep> busy;
        std::vector<TermOrigin> outcomes(record_.size(), {Term::Source::carried});
        for (std::size_t index = 0; index < record_.size(); ++index) {
            for (Addend& term : record_[index].terms) {
                if (!term.aligns) continue;
                if (term.origin.source == Term::Source::carried)
                    term.origin = outcomes[term.origin.k];
                if (!term.value.is_zero()) outcomes[index] = term.origin;
            }
            if (is_idle(index)) continue;
            busy.push_back(std::move(record_[index]));
            outcomes[index] = latest_sum(&busy);
        }
        record_ = std::move(busy);
    }

    void add_words(Term& term, std::size_t stored) const {
        const Request& request = problem_.request;
        if (term.source == Term::Source::product) {
            term.a = request.a.get(row_, stored) & low_bits(problem_.a_format.bits);
            term.b = request.b.get(term.k, column_) & low_bits(problem_.b_format.bits);
        }
        if (problem_.scale_format == nullptr) return;
        const std::uint32_t mask = low_bits(problem_.scale_format->bits);
        term.scale_a = request.scale_a.get(row_, stored / problem_.scale_block) & mask;
        term.scale_b = request.scale_b.get(column_, stored / problem_.scale_block) & mask;
    }

    Term term_of(const Addend& recorded, bool in_window) const {
        Term term;
        term.source = recorded.origin.source;
        if (term.source == Term::Source::product || term.source == Term::Source::group) {
            term.k = problem_.logical_k(row_, recorded.origin.k);
            term.last_k = problem_.logical_k(row_, recorded.origin.last_k);
            add_words(term, recorded.origin.k);
        } else {
            term.k = term.last_k = recorded.origin.k;
        }
        const Number& value = recorded.value;
        term.value = term.kept = exact_value(value);
        term.exponent = value.exponent;
        if (!in_window) return term;
        const Number& kept = recorded.kept;
        term.kept = exact_value(kept);
        const int below = std::min(kept.unit() - value.unit(), 63);
        if (below <= 0) return term;
        term.lost_bits =
            static_cast<int>(std::bitset<64>(value.significand << (64 - below)).count());
        if (term.lost_bits > 0) term.lost = difference_of(value, kept);
        return term;
    }

    Step step_of(const RecordedStep& recorded) const {
        Step step;
        step.role = recorded.word ? recorded.role : Step::Role::partial;
        step.instruction = recorded.instruction;
        step.e = recorded.e;
        step.fraction_bits = recorded.fraction_bits;
        step.rounding = recorded.rounding;
        step.result_bits = recorded.result_bits;
        for (const Addend& each : recorded.terms) {
            if (!each.aligns) continue;
            Term& term = step.terms.emplace_back(term_of(each, step.e.has_value()));
            term.sets_e = term.exponent == step.e;
        }
        Number sum = recorded.sum;
        if (recorded.e && recorded.role == Step::Role::fused) {  // Without a sticky bit.
            sum = cut(sum, *recorded.e - recorded.fraction_bits, Rounding::toward_zero);
        }
        step.sum = exact_value(sum);
        if (!recorded.word) return step;
        step.word = *recorded.word;
        const Number word = problem_.is_integer()
                                ? from_integer(unpack_integer(problem_.d_format, step.word))
                                : unpack(problem_.d_format, step.word);
        if (sum.is_finite()) step.rounding_error = difference_of(word, sum);
        return step;
    }

    /// The products and C, each lowered by the `c_shift` of the instructions after its own.
    std::vector<Number> inputs() const {
        // The datapath may have flushed some, or made them infinite.
        Datapath faithful = problem_.path;
        faithful.flush_operands = faithful.flush_c = Flush::none;
        faithful.products = Products::exact;
        std::vector<RecordedStep> again;
        if (faithful != problem_.path) {
            Request request = problem_.request;
            request.datapath = faithful;
            reference_word(Problem(request), row_, column_, &again);
        }
        const std::vector<RecordedStep>& steps = again.empty() ? record_ : again;
        std::vector<Number> all;
        for (const RecordedStep& step : steps) {
            const auto later = static_cast<int>(steps.back().instruction - step.instruction);
            for (const Addend& term : step.terms) {
                if (term.origin.source == Term::Source::carried) continue;
                all.push_back(term.value);
                all.back().exponent -= later * problem_.request.c_shift;
            }
        }
        return all;
    }

    std::uint32_t rounded_once(const Number& exact) const {
        const FormatInfo& format = problem_.d_format;
        if (problem_.is_integer()) {
            const double value = exact_value(exact).to_double();  // Far below 2^53.
            return problem_.request.operation.saturate
                       ? encode(Format::s32, value, Overflow::saturate)
                       : static_cast<std::uint32_t>(static_cast<std::int64_t>(value));
        }
        if (exact.is_nan()) return nan_magnitude(format);
        std::uint64_t magnitude = largest_magnitude(format) + 1;
        if (exact.is_finite()) {
            magnitude = std::min(magnitude, round_magnitude(format, exact, format.fraction_bits,
                                                            Rounding::nearest_even));
        }
        return make_word(format, exact.negative, static_cast<std::uint32_t>(magnitude));
    }

    Problem problem_;
    std::size_t row_;
    std::size_t column_;
    std::vector<RecordedStep> record_;
};

}  // namespace

double ExactValue::to_double() const {
    if (category == Category::nan) return std::numeric_limits<double>::quiet_NaN();
    const double size = category == Category::infinite
                            ? std::numeric_limits<double>::infinity()
                            : std::ldexp(static_cast<double>(magnitude), unit);
    return negative ? -size : size;
}

Explanation explain(const Request& request, std::size_t row, std::size_t column) {
    require_legal_word(request, row, column);
    if (request.k() > max_explained_k) {
        fail(ErrorCode::limit, "K is ", request.k(), ", but at most ", max_explained_k,
             " can be explained");
    }
    const DefaultFloatMode mode;
    return Explainer(request, row, column).run();
}

}  // namespace tcgen05
