#include "verify/diagnose/space.h"

#include <algorithm>
#include <map>

#include "core/arithmetic/number.h"
#include "core/arithmetic/rules.h"

namespace tcgen05::diagnosis {
namespace {

std::vector<int> commonest_nans(const Sample& sample, const FormatInfo& format) {
    const FormatInfo& f32 = info(Format::f32);
    std::map<std::uint32_t, int> counts;
    for (const SampledWord& word : sample) {
        const Number number = unpack(format, word.actual);
        if (!number.is_nan()) continue;
        const std::uint32_t fraction = word.actual & low_bits(format.fraction_bits);
        ++counts[make_word(
            f32, number.negative,
            largest_magnitude(f32) + 1 + (fraction << (f32.fraction_bits - format.fraction_bits)))];
    }
    std::vector<std::pair<std::uint32_t, int>> ranked(counts.begin(), counts.end());
    std::stable_sort(ranked.begin(), ranked.end(), [](const auto& left, const auto& right) {
        return left.second > right.second;
    });
    if (ranked.empty()) return {0x7fc00000};  // IEEE's usual one stands for any other.
    ranked.resize(std::min<std::size_t>(ranked.size(), 3));
    std::vector<int> words(ranked.size());
    std::transform(ranked.begin(), ranked.end(), words.begin(),
                   [](const auto& each) { return static_cast<int>(each.first); });
    return words;
}

void append_range(std::vector<int>& values, int first, int last, int stride = 1) {
    for (int value = first; value <= last; value += stride) values.push_back(value);
}

bool is_power_of_two_count(int value) { return (value & (value - 1)) == 0; }

/// Up to `most`: the powers of two, and every count up to `every`.
void append_counts(std::vector<int>& values, int most, int every) {
    for (int count = 1; count <= most; ++count) {
        if (is_power_of_two_count(count) || count <= every) values.push_back(count);
    }
}

/// What real adders seldom have costs more, so that it is the last explanation to be taken.
int price_of(Field field, FieldValue value) {
    switch (field) {
    case Field::summation:
        return value == static_cast<int>(Summation::exact) ? 2 : 4;
    case Field::step_length:
    case Field::pre_add:
        return is_power_of_two_count(value.value_or(1)) ? 4 : 8;
    case Field::min_exponent:
        return value ? 6 : 2;
    case Field::guard_bits:
    case Field::pre_add_bits:
    case Field::schedule:
    case Field::within_instruction:
        return 6;
    default:
        return Space::usual_price;
    }
}

}  // namespace

Space::Space(const Sample& sample, const Datapath& reference)
    : operation_(sample.front().request.operation),
      reference_(reference),
      nan_words_(commonest_nans(sample, info(operation_.d_type))) {
    for (std::size_t i = 0; i < rows_.size(); ++i) fields_.push_back(static_cast<Field>(i));
    for (const SampledWord& word : sample) {
        depth_ = std::max(depth_, static_cast<int>(word.request.a.columns));
    }
}

bool Space::acts(Field field, const Datapath& path) const {
    const bool window = path.summation == Summation::window;
    const bool late = path.c_entry == CEntry::own_window;
    const bool pre_adds = path.pre_add > 1;
    switch (field) {
    case Field::fraction_bits:
    case Field::min_exponent:
    case Field::sticky:
    case Field::accumulator_bits:
        return window;
    case Field::alignment:
        return window || pre_adds || (path.guard_bits && !late);
    case Field::normalise:
    case Field::zero_terms:
        return window || pre_adds || late;
    case Field::order:
        return pre_adds || path.summation == Summation::serial || path.summation == Summation::tree;
    case Field::pre_add_bits:
        return pre_adds;
    case Field::late_sum_bits:
    case Field::late_c_bits:
    case Field::late_alignment:
        return late;
    case Field::group_size:
        return operation_.kind == Kind::mxf4 || operation_.kind == Kind::mxf4nvf4;
    case Field::schedule:
        return is_plain_fp8(operation_);
    case Field::tf32_rounding:
        return operation_.kind == Kind::tf32;
    case Field::within_instruction:
        return static_cast<std::size_t>(path.step_length) >
               stored_k(operation_, instruction_k(operation_));
    default:
        return true;
    }
}

std::vector<int> Space::numbers(Field field, const Datapath& path, Reach reach) const {
    const DatapathField& bounds = row(field);
    const FieldValue present = bounds.get(path);
    const int stride = reach == Reach::all ? 1 : 4;
    const int radius = reach == Reach::adjacent ? 1 : 3;
    std::vector<int> found;
    if (field == Field::nan_word) return nan_words_;
    if (bounds.name_of != nullptr || bounds.highest == 1) {
        append_range(found, bounds.lowest, bounds.highest);
    } else if (field == Field::step_length || field == Field::pre_add ||
               field == Field::group_size) {
        const int most = field == Field::pre_add ? std::min(depth_ - 1, path.step_length / 2)
                                                 : std::min(2 * depth_ - 1, bounds.highest);
        append_counts(found, most, reach == Reach::all ? depth_ : 0);
    } else if (field == Field::accumulator_bits) {
        // A narrower one cannot hold one product, and a wider one never wraps.
        append_range(found, path.fraction_bits + 3, path.fraction_bits + 10);
    } else {
        if (present) append_range(found, *present - radius, *present + radius);
        if (field == Field::guard_bits) append_range(found, 0, 3);
        if (reach == Reach::adjacent) return found;
        if (field == Field::min_exponent) {
            const int of_d = info(operation_.d_type).min_exponent();
            const int of_products =
                info(operation_.a_type).min_exponent() + info(operation_.b_type).min_exponent();
            append_range(found, of_d - 32, of_d + 4, stride);
            if (of_products > of_d) append_range(found, of_products, of_products + 8, stride);
        } else {
            append_range(found, bounds.lowest, bounds.highest, stride);
        }
    }
    return found;
}

std::vector<FieldValue> Space::values(Field field, const Datapath& path, Reach reach) const {
    const DatapathField& bounds = row(field);
    std::vector<FieldValue> found{bounds.get(path), bounds.get(without(path, field))};
    if (bounds.may_be_none) found.emplace_back();
    const int highest =
        field == Field::result_bits ? info(operation_.d_type).fraction_bits : bounds.highest;
    for (const int number : numbers(field, path, reach)) {
        if (number >= bounds.lowest && number <= highest) found.emplace_back(number);
    }
    std::sort(found.begin(), found.end());
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
}

Datapath Space::with(Datapath path, Field field, FieldValue value) const {
    const int before = path.fraction_bits;
    row(field).set(path, value);
    if (path.accumulator_bits) {
        path.accumulator_bits =
            std::clamp(*path.accumulator_bits + path.fraction_bits - before,
                       row(Field::accumulator_bits).lowest, row(Field::accumulator_bits).highest);
    }
    if (field == Field::step_length) path.group_size = std::min(path.group_size, path.step_length);
    return path;
}

Datapath Space::without(const Datapath& path, Field field) const {
    return with(path, field, row(field).get(reference_));
}

bool Space::differs(const Datapath& path, Field field) const {
    return row(field).get(path) != row(field).get(reference_);
}

bool Space::allows(const Datapath& path) const {
    // Every value is within its bounds, so only a group can be at odds with the others.
    if (path.group_size == 1) return true;
    const auto block = static_cast<int>(stored_k(operation_, scale_block_k(operation_)));
    return path.step_length % path.group_size == 0 && block % path.group_size == 0;
}

int Space::complexity(const Datapath& path) const {
    int total = 0;
    for (const Field field : fields_) {
        if (!differs(path, field) || !acts(field, path)) continue;
        const FieldValue value = row(field).get(path);
        total += price_of(field, value);
        // Of the widths that fit, one near the usual is the likeliest.
        if (row(field).highest == row(Field::fraction_bits).highest)
            total += std::min(
                std::abs(value.value_or(0) - row(field).get(reference_).value_or(0)) / 6, 3);
    }
    return total;
}

}  // namespace tcgen05::diagnosis
