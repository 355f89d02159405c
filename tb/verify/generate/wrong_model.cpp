#include "verify/generate/wrong_model.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "core/arithmetic/sparsity.h"

namespace tcgen05::tb {
namespace {

/// A double holds every term, and every sum of cut terms, exactly.
struct Addend {
    double value;
    int exponent;
};

class WrongModel {
public:
    WrongModel(const TestVector& vector, Flaw flaw)
        : vector_(vector), operation_(vector.operation), flaw_(flaw) {}

    std::uint32_t integer_word() const {
        const double highest = std::numeric_limits<std::int32_t>::max();
        const double lowest = has(Flaw::symmetric_saturation) ? -highest : -highest - 1;
        const bool saturate = operation_.saturate != has(Flaw::saturation_swapped);
        const bool signed_b = (operation_.b_type == Format::s8) != has(Flaw::signedness_of_b);
        double sum = decode(Format::s32, vector_.c.get(0, 0));
        for (std::size_t k = 0; k < depth(); ++k) {
            sum += decode(operation_.a_type, vector_.a.get(0, k)) *
                   decode(signed_b ? Format::s8 : Format::u8, b_word(k));
            if (saturate && has(Flaw::saturation_per_product))
                sum = std::clamp(sum, lowest, highest);
        }
        if (saturate) sum = std::clamp(sum, lowest, highest);
        return static_cast<std::uint32_t>(static_cast<std::int64_t>(sum));
    }

    std::uint32_t float_word() {
        path_ = datapath(operation_);
        terms_.reserve(depth() + 1);
        const auto group = static_cast<std::size_t>(path_.group_size);
        for (std::size_t k = 0; k < depth(); k += group) {
            if (group > 1) {
                add_group(k, group);
            } else {
                add_product(k);
            }
        }
        for (std::size_t k = 0; has(Flaw::unselected_nan) && k < vector_.b.rows(); ++k) {
            if (std::isnan(decode(operation_.b_type, vector_.b.get(k, 0)))) add({NAN, 0}, true);
        }
        const Addend c = read(operation_.d_type, vector_.c.get(0, 0), has(Flaw::normalised_c));
        add(c, c.value != 0);
        return finish();
    }

private:
    bool has(Flaw flaw) const { return flaw_ == flaw; }
    std::size_t depth() const { return vector_.a.columns(); }

    std::uint32_t b_word(std::size_t k) const {
        if (!operation_.sparse) return vector_.b.get(k, 0);
        const std::size_t stored = chunk_k(operation_) / 2;
        const std::size_t chunk = k / stored;
        const std::uint32_t nibble = vector_.metadata.get(0, chunk / 8) >> (chunk % 8 * 4);
        std::size_t first = nibble & 3;
        std::size_t second = nibble >> 2 & 3;
        if (has(Flaw::sorted_indices) && first > second) std::swap(first, second);
        // The indices count quarters of the chunk.
        const std::size_t quarter = 2 * (k % stored) < stored ? first : second;
        return vector_.b.get(2 * stored * chunk + quarter * stored / 2 + (stored == 4 ? k % 2 : 0),
                             0);
    }

    static Addend read(Format format, std::uint32_t word, bool normalised) {
        const double value = decode(format, word);
        const int lowest = info(format).min_exponent();
        if (value == 0 || !std::isfinite(value)) return {value, lowest};
        return {value, normalised ? std::ilogb(value) : std::max(std::ilogb(value), lowest)};
    }

    Addend product(std::size_t k) const {
        const Addend a = read(operation_.a_type, vector_.a.get(0, k), false);
        const Addend b = read(operation_.b_type, b_word(k), false);
        const bool invalid = std::isinf(a.value + b.value) && (a.value == 0 || b.value == 0);
        if (invalid && has(Flaw::infinity_times_zero)) return {0, 0};
        return {a.value * b.value, a.exponent + b.exponent};
    }

    Addend scales(std::size_t k) const {
        if (!operation_.scale_type) return {1, 0};
        const std::size_t block = k * vector_.scale_a.columns() / depth();
        const bool normalised = has(Flaw::normalised_scales);
        const Addend a = read(*operation_.scale_type, vector_.scale_a.get(0, block), normalised);
        const Addend b = read(*operation_.scale_type, vector_.scale_b.get(0, block), normalised);
        return {a.value * b.value, a.exponent + b.exponent};
    }

    void add_scaled(Addend term, Addend scale, bool is_term) {
        if (term.value == 0 && std::isnan(scale.value) && has(Flaw::nan_scale_skipped)) return;
        add({term.value * scale.value, term.exponent + scale.exponent}, is_term);
    }

    void add_product(std::size_t k) {
        const Addend term = product(k);
        add_scaled(term, scales(k), term.value != 0);
    }

    void add_group(std::size_t begin, std::size_t size) {
        double sum = 0;
        bool is_term = false;
        for (std::size_t k = begin; k < begin + size; ++k) {
            const double value = product(k).value;
            sum += value;
            is_term |= value != 0;
        }
        const Addend scale = scales(begin);
        if (scale.value == 0 && !has(Flaw::zero_scale_kept)) is_term = false;
        if (sum == 0 && has(Flaw::cancelled_group_dropped)) is_term = false;
        add_scaled({sum, 0}, scale, is_term);
    }

    void add(Addend term, bool is_term) {
        if (std::isinf(term.value) && std::isinf(ieee_sum_) && has(Flaw::plus_infinity_wins)) {
            ieee_sum_ = std::max(ieee_sum_, term.value);
        } else {
            ieee_sum_ += term.value;
        }
        if (is_term) terms_.push_back(term);
    }

    std::uint32_t finish() const {
        if (!std::isfinite(ieee_sum_)) return encode(operation_.d_type, ieee_sum_);
        if (terms_.empty()) return 0;
        int e = path_.min_exponent.value_or(terms_[0].exponent);
        for (const Addend& term : terms_) e = std::max(e, term.exponent);
        double sum = 0;
        for (const Addend& term : terms_) {
            sum += std::trunc(std::ldexp(term.value, path_.fraction_bits - e));
        }
        return rounded(std::ldexp(sum, e - path_.fraction_bits));
    }

    std::uint32_t rounded(double value) const {
        if (value == 0) return 0;
        const Format format = operation_.d_type;
        const int unit =
            std::max(std::ilogb(value), info(format).min_exponent()) - path_.result_bits;
        const double units = std::ldexp(value, -unit);
        value = std::ldexp(format == Format::f16 ? std::nearbyint(units) : std::trunc(units), unit);
        return value == 0 ? 0 : encode(format, value, Overflow::special);
    }

    const TestVector& vector_;
    const Operation& operation_;
    Flaw flaw_;
    Datapath path_;
    std::vector<Addend> terms_;
    double ieee_sum_ = 0;  ///< Only for its special values.
};

}  // namespace

std::uint32_t wrong_word(const TestVector& vector, Flaw flaw) {
    WrongModel model(vector, flaw);
    return vector.operation.d_type == Format::s32 ? model.integer_word() : model.float_word();
}

}  // namespace tcgen05::tb
