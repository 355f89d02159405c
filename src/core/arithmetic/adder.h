// How one step joins its products and C. Each structure is a few calls of those in sums.h.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "core/arithmetic/sums.h"

namespace tcgen05 {

class StepAdder {
public:
    /// Each sum is appended to `record`, if there is one.
    StepAdder(const Datapath& path, const FormatInfo& format, std::vector<RecordedStep>* record)
        : path_(path), format_(format), record_(record) {}

    /// `terms` holds the products in the datapath's order, has room for one more, and is used up.
    std::uint32_t step(Addends terms, const Addend& c) const {
        if (path_.products == Products::rounded) {
            for (Addend& term : terms) {
                if (!term.value.is_zero()) term = rounded(exactly({&term, &term + 1}));
            }
        }
        if (path_.pre_add > 1) terms = pre_added(terms);

        if (path_.c_entry == CEntry::with_products && path_.summation != Summation::tree) {
            *terms.last++ = c;
            if (path_.summation == Summation::serial)
                std::rotate(terms.first, terms.last - 1, terms.last);
            return word_of(sum_of(terms));
        }
        const Addend products = sum_of(terms);
        if (path_.c_entry != CEntry::own_window) return addition(rounded(products), c);

        std::array pair{products, c};
        const Window late{path_.late_sum_bits, path_.late_c_bits, path_.late_alignment};
        return word_of(in_window({pair.data(), pair.data() + 2}, late, Step::Role::late_c));
    }

    /// IEEE's addition, with the datapath's rounding and conventions.
    std::uint32_t addition(const Addend& left, const Addend& right,
                           Step::Role role = Step::Role::exact) const {
        std::array pair{left, right};
        return word_of(exactly({pair.data(), pair.data() + 2}, role));
    }

private:
    /// The last sum, not yet rounded.
    Addend sum_of(Addends terms) const {
        Addend* const first = terms.first;
        std::size_t count = terms.size();
        switch (path_.summation) {
        case Summation::window:
            return in_window(terms,
                             {path_.fraction_bits, path_.fraction_bits, path_.alignment,
                              path_.min_exponent, path_.sticky, path_.accumulator_bits},
                             Step::Role::fused);
        case Summation::serial:
            for (std::size_t i = 0; i + 2 < count; ++i) {
                first[i + 1] = rounded(exactly({first + i, first + i + 2}));
            }
            return exactly({first + count - std::min<std::size_t>(count, 2), first + count});
        case Summation::tree:
            for (; count > 2; count = (count + 1) / 2) {
                for (std::size_t i = 0; i < count; i += 2) {
                    first[i / 2] =
                        i + 1 < count ? rounded(exactly({first + i, first + i + 2})) : first[i];
                }
            }
            return exactly({first, first + count});
        default:
            return exactly(terms);
        }
    }

    Addends pre_added(Addends terms) const {
        const auto size = static_cast<std::size_t>(path_.pre_add);
        const Window window{path_.pre_add_bits, path_.pre_add_bits, path_.alignment};
        for (std::size_t i = 0; i < terms.size(); i += size) {
            const Addends some{terms.first + i, terms.first + std::min(i + size, terms.size())};
            terms.first[i / size] = in_window(some, window, Step::Role::fused);
        }
        return {terms.first, terms.first + ceil_div(terms.size(), size)};
    }

    Addend in_window(Addends terms, const Window& window, Step::Role role) const {
        const std::optional<Number> special = special_sum(terms);
        const Number sum = special ? *special : with_sign(window_sum(terms, window), terms);
        // As a term, it keeps its E even where its own terms cancel.
        const bool has_e = any_aligns(terms);
        if (record_ != nullptr) {
            record(terms, sum, role).fraction_bits = window.fraction_bits;
            if (has_e && !special) record_->back().e = sum.exponent;
        }
        return {sum, latest_sum(record_), has_e};
    }

    Addend exactly(Addends terms, Step::Role role = Step::Role::exact) const {
        const std::optional<Number> special = special_sum(terms);
        const Number sum = special ? *special : with_sign(exact_sum(terms), terms);
        if (record_ != nullptr) record(terms, sum, role);
        return {sum, latest_sum(record_)};
    }

    /// Gives a sum of zero the sign that IEEE does.
    Number with_sign(Number sum, Addends terms) const {
        if (!sum.is_zero()) return sum;
        const bool down = path_.rounding == Rounding::down;
        const bool all_alike = std::all_of(terms.begin(), terms.end(), [&](const Addend& term) {
            return term.value.is_zero() && term.value.negative != down;
        });
        sum.negative = all_alike != down;
        return sum;
    }

    /// Rounds the latest sum.
    std::uint32_t word_of(const Addend& sum) const {
        const std::uint32_t word = to_word(sum.value, path_, format_);
        if (record_ != nullptr) record_->back().word = word;
        return word;
    }

    Addend rounded(const Addend& sum) const { return {unpack(format_, word_of(sum)), sum.origin}; }

    RecordedStep& record(Addends terms, const Number& sum, Step::Role role) const {
        RecordedStep& step = record_->emplace_back();
        step.role = role;
        step.rounding = path_.rounding;
        step.result_bits = path_.result_bits;
        step.terms.assign(terms.begin(), terms.end());
        if (!sum.is_finite()) {
            for (Addend& term : step.terms) term.kept = term.value;
        }
        step.sum = sum;
        return step;
    }

    const Datapath& path_;
    const FormatInfo& format_;
    std::vector<RecordedStep>* record_;
};

}  // namespace tcgen05
