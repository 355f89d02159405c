#include "core/arithmetic/reference.h"

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <new>

#include "core/arithmetic/adder.h"
#include "core/arithmetic/rules.h"

namespace tcgen05 {
namespace {

/// The positions in a step of `count` terms. `Order::halves` needs a power of two.
std::size_t positions_in(Order order, std::size_t count) {
    return order == Order::halves && count > 1 ? std::size_t{2} << top_bit(count - 1) : count;
}

/// Which of a step's terms stands at a position.
std::size_t term_at(Order order, std::size_t position, std::size_t positions) {
    const std::size_t evens = (positions + 1) / 2;
    switch (order) {
    case Order::descending:
        return positions - 1 - position;
    case Order::even_then_odd:
        return position < evens ? 2 * position : 2 * (position - evens) + 1;
    case Order::halves: {
        std::size_t reversed = 0;
        for (std::size_t bit = 1; bit < positions; bit *= 2) {
            reversed = 2 * reversed + position / bit % 2;
        }
        return reversed;
    }
    default:
        return position;
    }
}

/// Room on the stack for a step's terms and C. Clearing it would take longer than a short sum.
union StepRoom {
    StepRoom() {}  // NOLINT(modernize-use-equals-default): that would be deleted.
    std::array<Addend, max_step_length + 1> terms;
};

/// An e2m1 operand as a multiple of 1/2, with the sign that a zero has too.
struct Halves {
    std::int8_t count;
    bool negative;
};

/// One row of A against one column of B. Every k here counts stored elements.
class DotProduct {
public:
    DotProduct(const Problem& problem, std::size_t row, std::size_t column,
               std::vector<RecordedStep>* record)
        : problem_(problem),
          request_(problem.request),
          path_(problem.path),
          row_(row),
          column_(column),
          record_(record),
          changes_inputs_(path_.tf32_rounding != Rounding::toward_zero ||
                          path_.flush_operands != Flush::none || path_.flush_c != Flush::none ||
                          path_.normalise != Normalise::none) {
        for (std::uint32_t word = 0; path_.group_size > 1 && word < e2m1_.size(); ++word) {
            const Number number = operand(problem_.a_format, word);
            const auto halves = static_cast<int>(in_units(number, -1, Rounding::toward_zero));
            e2m1_[word] = {static_cast<std::int8_t>(number.negative ? -halves : halves),
                           number.negative};
        }
    }

    std::uint32_t run() {
        std::uint32_t word = request_.c.empty() ? 0 : request_.c.get(row_, column_);
        for (std::size_t begin = 0; begin < problem_.depth; begin += problem_.instruction_depth) {
            const std::size_t end = std::min(begin + problem_.instruction_depth, problem_.depth);
            const std::size_t recorded = record_ != nullptr ? record_->size() : 0;
            const TermOrigin origin =
                begin == 0 ? TermOrigin{Term::Source::c} : latest_sum(record_);
            if (problem_.is_integer()) {
                word = integer_instruction(begin, end, word, origin);
            } else if (path_.schedule == Schedule::chain) {
                word = chained_instruction(begin, end, addend(word, origin, request_.c_shift));
            } else {
                word = split_instruction(begin, end, addend(word, origin));
            }
            for (std::size_t i = recorded; record_ != nullptr && i < record_->size(); ++i) {
                (*record_)[i].instruction = begin / problem_.instruction_depth;
            }
        }
        return word;
    }

private:
    std::uint32_t integer_instruction(std::size_t begin, std::size_t end, std::uint32_t c,
                                      const TermOrigin& c_origin) const {
        using Limits = std::numeric_limits<std::int32_t>;
        RecordedStep* const step = record_ != nullptr ? &record_->emplace_back() : nullptr;
        std::int64_t sum = 0;
        const auto add = [&](std::int64_t value, const TermOrigin& origin) {
            sum += value;
            if (step != nullptr)
                step->terms.push_back(
                    {from_integer(value), origin, value != 0, from_integer(value)});
        };
        for (std::size_t k = begin; k < end; ++k) {
            add(unpack_integer(problem_.a_format, a_word(k)) *
                    unpack_integer(problem_.b_format, b_word(k)),
                {Term::Source::product, k});
        }
        add(unpack_integer(problem_.d_format, c), c_origin);
        const auto word = static_cast<std::uint32_t>(
            request_.operation.saturate
                ? std::clamp<std::int64_t>(sum, Limits::min(), Limits::max())
                : sum);
        if (step != nullptr) {
            step->role = Step::Role::integer;
            step->sum = from_integer(sum);
            step->word = word;
        }
        return word;
    }

    std::uint32_t chained_instruction(std::size_t begin, std::size_t end, const Addend& c) {
        const auto size = static_cast<std::size_t>(path_.group_size);
        if (size == 1 && !changes_inputs_) {
            // With copies of the formats, the compiler works out their masks once for a step.
            return steps(end - begin, c,
                         [this, begin, a_format = problem_.a_format,
                          b_format = problem_.b_format](std::size_t i) {
                             const std::size_t k = begin + i;
                             return product(k, unpack(a_format, a_word(k)),
                                            unpack(b_format, b_word(k)));
                         });
        }
        return steps(ceil_div(end - begin, size), c, [&](std::size_t i) {
            const std::size_t k = begin + i * size;
            return size > 1 ? group(k, std::min(k + size, end)) : product(k, a(k), b(k));
        });
    }

    std::uint32_t split_instruction(std::size_t begin, std::size_t end, const Addend& c) {
        const int f16_exponent = info(Format::f16).min_exponent();
        std::uint32_t partial = 0;
        for (const std::size_t half : {0U, 1U}) {
            const auto k_of = [&](std::size_t i) { return begin + i / 2 * 4 + half * 2 + i % 2; };
            std::size_t count = 0;
            while (k_of(count) < end) ++count;
            if (count == 0) continue;
            partial = steps(count, addend(partial, latest_sum(record_)), [&](std::size_t i) {
                const std::size_t k = k_of(i);
                return product(k, normalised(a(k), f16_exponent), normalised(b(k), f16_exponent));
            });
        }
        const Datapath last = final_addition(path_, problem_.d_format);
        return StepAdder(last, problem_.d_format, record_)
            .addition(addend(partial, latest_sum(record_)), c, Step::Role::final_addition);
    }

    /// Adds `count` terms to C, a step at a time. Each step's word is the next one's C.
    template <typename TermOf>
    std::uint32_t steps(std::size_t count, const Addend& c, const TermOf term_of) {
        const auto length = static_cast<std::size_t>(path_.step_length / path_.group_size);
        const bool fills = path_.order != Order::ascending || path_.summation == Summation::tree;
        const StepAdder adder(path_, problem_.d_format, record_);
        StepRoom room;
        std::uint32_t word = 0;
        for (std::size_t first = 0; first < count; first += length) {
            Addends terms{room.terms.data(), room.terms.data()};
            for (std::size_t i = first; i < std::min(first + length, count); ++i) {
                new (terms.last++) Addend(term_of(i));
            }
            if (fills) terms = in_order(terms, length);
            word = first == 0 ? adder.step(terms, c)
                              : adder.step(terms, addend(word, latest_sum(record_)));
        }
        return word;
    }

    /// Moves a step's terms to their positions, and fills those that a short step leaves.
    [[gnu::noinline]] Addends in_order(Addends terms, std::size_t length) const {
        // What fills a short step: the zero that leaves every sum as it is.
        const Addend no_term{{Number::Class::finite, path_.rounding != Rounding::down},
                             {Term::Source::carried}};
        StepRoom ascending;
        std::uninitialized_copy(terms.begin(), terms.end(), ascending.terms.data());
        const std::size_t positions = positions_in(path_.order, length);
        for (std::size_t position = 0; position < positions; ++position) {
            const std::size_t i = term_at(path_.order, position, positions);
            terms.first[position] = i < terms.size() ? ascending.terms[i] : no_term;
        }
        return {terms.first, terms.first + positions};
    }

    [[gnu::always_inline]] Addend product(std::size_t k, const Number& left,
                                          const Number& right) const {
        const Number value =
            problem_.scale_format != nullptr ? left * right * scales(k) : left * right;
        return {as_term(value), {Term::Source::product, k}, !value.is_zero() || path_.zero_terms};
    }

    /// A group is added exactly, and is aligned by the exponents of its scales alone.
    Addend group(std::size_t begin, std::size_t end) const {
        constexpr int unit = -2;  // Of a product of two e2m1.
        const bool down = path_.rounding == Rounding::down;
        std::int64_t total = 0;
        bool has_product = false;
        std::size_t negatives = 0;
        for (std::size_t k = begin; k < end; ++k) {
            const Halves left = e2m1_[a_word(k) % e2m1_.size()];
            const Halves right = e2m1_[b_word(k) % e2m1_.size()];
            const int units = left.count * right.count;
            total += units;
            has_product |= units != 0;
            negatives += static_cast<std::size_t>(left.negative != right.negative);
        }
        const bool zero_is_negative = down ? negatives != 0 : negatives == end - begin;
        const Number sum{Number::Class::finite, total != 0 ? total < 0 : zero_is_negative,
                         static_cast<std::uint64_t>(std::abs(total)), 0, -unit};
        const Number scale = scales(begin);
        const bool is_term = path_.normalise == Normalise::products ? total != 0 : has_product;
        return {as_term(sum * scale),
                {Term::Source::group, begin, end - 1},
                (is_term && !scale.is_zero()) || scale.is_nan() || path_.zero_terms};
    }

    Number as_term(Number value) const {
        if (path_.products == Products::overflowing && value.is_finite() && !value.is_zero() &&
            value.normal_exponent() > problem_.d_format.bias) {
            value.category = Number::Class::infinite;
        }
        return path_.normalise == Normalise::products ? normalised(value) : value;
    }

    /// A word of D's format, as the C of a step.
    Addend addend(std::uint32_t word, const TermOrigin& origin, int shift = 0) const {
        Addend c{changes_inputs_ ? input(problem_.d_format, word, path_.flush_c)
                                 : unpack(problem_.d_format, word),
                 origin};
        c.value.exponent -= shift;
        return c;
    }

    [[gnu::always_inline]] Number operand(const FormatInfo& format, std::uint32_t word) const {
        return changes_inputs_ ? changed_operand(format, word) : unpack(format, word);
    }

    [[gnu::noinline]] Number changed_operand(const FormatInfo& format, std::uint32_t word) const {
        if (format.dropped_bits != 0 && path_.tf32_rounding != Rounding::toward_zero) {
            word = as_tf32(word, path_.tf32_rounding);
        }
        return input(format, word, path_.flush_operands);
    }

    Number input(const FormatInfo& format, std::uint32_t word, Flush flush) const {
        Number number = unpack(format, word);
        if (flush != Flush::none && number.significand >> format.fraction_bits == 0) {
            number.significand = 0;
            number.negative &= flush == Flush::keep_sign;
        }
        return path_.normalise == Normalise::none ? number : normalised(number);
    }

    std::uint32_t a_word(std::size_t k) const { return request_.a.get(row_, k); }
    std::uint32_t b_word(std::size_t k) const {
        return request_.b.get(problem_.logical_k(row_, k), column_);
    }
    [[gnu::always_inline]] Number a(std::size_t k) const {
        return operand(problem_.a_format, a_word(k));
    }
    [[gnu::always_inline]] Number b(std::size_t k) const {
        return operand(problem_.b_format, b_word(k));
    }
    Number scales(std::size_t k) const {
        const std::size_t block = k / problem_.scale_block;
        return unpack(*problem_.scale_format, request_.scale_a.get(row_, block)) *
               unpack(*problem_.scale_format, request_.scale_b.get(column_, block));
    }

    const Problem& problem_;
    const Request& request_;
    const Datapath& path_;
    std::size_t row_;
    std::size_t column_;
    std::vector<RecordedStep>* record_;
    bool changes_inputs_;            ///< No NVIDIA path does, and this saves them the checks.
    std::array<Halves, 16> e2m1_{};  ///< By word, if products are grouped.
};

}  // namespace

std::uint32_t as_tf32(std::uint32_t word, Rounding rounding) {
    const FormatInfo& format = info(Format::tf32);
    const Number whole = unpack(info(Format::f32), word);
    if (whole.is_finite()) {
        const std::uint64_t magnitude =
            round_magnitude(format, whole, format.fraction_bits, rounding);
        return make_word(format, whole.negative, static_cast<std::uint32_t>(magnitude));
    }
    // Cutting can leave a NaN without a fraction, which is an infinity. Rounding keeps it a NaN.
    const std::uint32_t top = word & ~low_bits(format.dropped_bits);
    const bool loses_nan = whole.is_nan() && !unpack(format, top).is_nan();
    return loses_nan && rounding != Rounding::toward_zero ? top | 1U << format.dropped_bits : top;
}

std::uint32_t reference_word(const Problem& problem, std::size_t row, std::size_t column,
                             std::vector<RecordedStep>* record) {
    return DotProduct(problem, row, column, record).run();
}

}  // namespace tcgen05
