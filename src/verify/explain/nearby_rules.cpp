// Which other rules would give a word: each is tried on the reference.
#include "verify/explain/nearby_rules.h"

#include <algorithm>
#include <array>

#include <tcgen05/explain.h>
#include <tcgen05/mma.h>
#include <tcgen05/named_datapaths.h>

#include "core/arithmetic/number.h"
#include "core/arithmetic/problem.h"
#include "core/arithmetic/rules.h"
#include "core/support/text.h"
#include "verify/explain/differences.h"
#include "verify/explain/exact_value.h"
#include "verify/explain/operands.h"
#include "verify/explain/other_rules.h"
#include "verify/explain/targets.h"

namespace tcgen05 {
namespace {

/// Nothing if the request, which is a variation of a legal one, is refused.
std::optional<std::uint32_t> word_if_legal(const Request& request, std::size_t row,
                                           std::size_t column) {
    try {
        return dot(request, row, column);
    } catch (const Error&) {
        return std::nullopt;
    }
}

struct FieldChange {
    const DatapathField* field;
    FieldValue value;
};

/// A number of bits, whose neighbouring values often give the same word.
bool is_width(const DatapathField& field) {
    return field.name.find("_bits") != std::string_view::npos;
}

/// The fields that are also tried two at a time.
constexpr std::array<std::string_view, 12> paired_fields{
    "fraction_bits", "accumulator_bits", "rounding",  "alignment", "step_length", "group_size",
    "min_exponent",  "schedule",         "summation", "c_entry",   "sticky",      "zero_sign"};

/// Such as "fraction_bits 24". A value that is a mere name or switch also gets its meaning.
std::string described(const DatapathField& field, const Datapath& path, Format d_type) {
    constexpr std::array<std::string_view, 9> plain{"step_length", "fraction_bits", "min_exponent",
                                                    "group_size",  "alignment",     "rounding",
                                                    "result_bits", "schedule",      "nan_word"};
    std::string text = concat(field.name, ' ', spelled_value(field, path));
    if (std::find(plain.begin(), plain.end(), field.name) != plain.end()) return text;
    return concat(text, " (", field_in_words(field, path, d_type), ')');
}

/// The values worth trying for a field. The present one may be among them.
std::vector<FieldValue> values_near(const DatapathField& field, const Datapath& path) {
    std::vector<FieldValue> values;
    const auto add_range = [&](int first, int last) {
        for (int value = std::max(first, field.lowest); value <= std::min(last, field.highest);
             ++value) {
            values.emplace_back(value);
        }
    };
    if (field.may_be_none) values.emplace_back();
    if (field.name == "fraction_bits") {
        add_range(path.fraction_bits - 3, path.fraction_bits + 3);
    } else if (field.name == "accumulator_bits") {
        add_range(path.fraction_bits + 3, path.fraction_bits + 10);
    } else if (field.name == "min_exponent") {
        if (path.min_exponent) add_range(*path.min_exponent - 1, *path.min_exponent + 1);
    } else if (field.lowest == 1) {  // A count of products.
        for (int count = field.highest; count >= 1; count /= 2) values.emplace_back(count);
    } else {
        add_range(field.lowest, field.highest);
    }
    return values;
}

class RuleSearch {
public:
    /// The operands have M = N = 1.
    RuleSearch(const TestVector& operands, std::uint32_t got)
        : operands_(operands),
          got_(got),
          format_(info(operands.operation.d_type)),
          path_(Problem(operands.request()).path) {}

    std::vector<NearbyRule> run() {
        for (const Target target : distinct_targets()) {
            if (gives_it({}, target)) rules_.push_back({name(target), target, {}});
        }
        if (!format_.is_integer()) {
            for (const DatapathField& field : fields_) try_field(field);
            try_scalar_loop();
        }
        for (const std::string& mistake : mistakes_giving(got_, operands_))
            rules_.push_back({mistake, {}, {}});
        if (format_.is_integer() || !rules_.empty()) return rules_;
        try_named_datapaths();
        try_pairs();
        if (rules_.empty()) try_near_wrap();
        return rules_;
    }

private:
    bool gives_it(const std::optional<Datapath>& path, std::optional<Target> target = {}) const {
        Request other = operands_.request();
        other.target = target.value_or(other.target);
        other.datapath = path;
        return word_if_legal(other, 0, 0) == got_;
    }

    void try_field(const DatapathField& field) {
        if (field.name == "nan_word") {
            if (!unpack(format_, got_).is_nan()) return;
            const std::uint32_t fraction = (got_ & low_bits(format_.fraction_bits))
                                           << (23 - format_.fraction_bits);
            const std::uint32_t sign = got_ >> (format_.bits - 1) << 31;
            return try_changes({{&field, static_cast<int>(sign | 0x7f800000 | fraction)}});
        }
        if (is_width(field)) return try_widths(field);
        for (const FieldValue value : values_near(field, path_)) try_changes({{&field, value}});
    }

    /// A run of widths is one rule, and stands for its member nearest to the present width.
    void try_widths(const DatapathField& field) {
        if (field.may_be_none) try_changes({{&field, std::nullopt}});
        // An accumulator that cannot hold one term gives small words by chance.
        const bool is_accumulator = field.name == "accumulator_bits";
        const int widest = field.name == "result_bits" ? format_.fraction_bits : field.highest;
        Datapath path = path_;
        int first = is_accumulator ? path_.fraction_bits + 3 : field.lowest;
        for (int width = first; width <= widest + 1; ++width) {
            field.set(path, width);
            if (width <= widest && gives_it(path)) continue;
            if (first < width) {
                const int last = width - 1;
                field.set(path, std::clamp(field.get(path_).value_or(last), first, last));
                rules_.push_back({first < last ? concat(field.name, ' ', first, " to ", last,
                                                        is_accumulator ? " (the sum wraps)" : "")
                                               : described(field, path, d_type()),
                                  {},
                                  path});
            }
            first = width + 1;
        }
    }

    void try_changes(const std::vector<FieldChange>& changes) {
        Datapath path = path_;
        for (const auto& [field, value] : changes) {
            if (field->get(path) == value) return;
            field->set(path, value);
        }
        if (!gives_it(path)) return;
        std::string description;
        for (const FieldChange& change : changes) {
            description +=
                (description.empty() ? "" : " with ") + described(*change.field, path, d_type());
        }
        rules_.push_back({description, {}, path});
    }

    void try_pairs() {
        std::vector<FieldChange> changes;
        for (const std::string_view name : paired_fields) {
            const DatapathField& field = datapath_field(name);
            for (const FieldValue value : values_near(field, path_))
                changes.push_back({&field, value});
        }
        for (auto first = changes.begin(); first != changes.end(); ++first) {
            for (auto second = first + 1; second != changes.end(); ++second) {
                if (first->field != second->field) try_changes({*first, *second});
            }
        }
    }

    void try_named_datapaths() {
        const Operation& operation = operands_.operation;
        for (const NamedDatapath& unit : named_datapaths()) {
            if (!has_operation(unit, operation)) continue;
            const Datapath path = named_datapath(unit.name, operation);
            if (gives_it(path))
                rules_.push_back(
                    {concat("the datapath ", unit.name, " (", unit.unit, ')'), {}, path});
        }
    }

    /// A wrap moves a word so far that it shows whatever else differs in the last bits.
    void try_near_wrap() {
        constexpr int near = 16;
        Request request = operands_.request();
        const std::uint32_t own = dot(request);
        Datapath path = path_;
        for (const FieldValue bits : values_near(datapath_field("accumulator_bits"), path_)) {
            if (!bits) continue;
            path.accumulator_bits = bits;
            request.datapath = path;
            const std::uint32_t wrapped = dot(request);
            const auto is_near = [&](std::uint32_t other) {
                return std::abs(ulps_between(format_, wrapped, other).value_or(near + 1)) <= near;
            };
            if (!is_near(got_) || is_near(own)) continue;
            rules_.push_back({concat("a sum that wraps as with accumulator_bits ", *bits,
                                     ", and something else in its last bits"),
                              {},
                              {}});
        }
    }

    Format d_type() const { return operands_.operation.d_type; }

    void try_scalar_loop() {
        Datapath path = ieee_addition(format_);
        path.summation = Summation::serial;
        if (!gives_it(path)) return;
        rules_.push_back(
            {"one addition for each product, to nearest even, as in a CPU's loop", {}, path});
    }

    const TestVector& operands_;
    std::uint32_t got_;
    const FormatInfo& format_;
    Datapath path_;
    std::vector<DatapathField> fields_ = datapath_fields();
    std::vector<NearbyRule> rules_;
};

}  // namespace

std::vector<TargetWord> words_by_target(const Request& request, std::size_t row,
                                        std::size_t column) {
    dot(request, row, column);  // A request that is wrong in itself is an error.
    std::vector<TargetWord> words;
    Request other = request;
    other.datapath.reset();
    for (const Target target : distinct_targets()) {
        other.target = target;
        if (const auto word = word_if_legal(other, row, column)) words.push_back({target, *word});
    }
    return words;
}

std::vector<NearbyRule> rules_giving(std::uint32_t got, const Request& request, std::size_t row,
                                     std::size_t column) {
    const std::uint32_t own = explain(request, row, column).word;
    const FormatInfo& format = info(request.operation.d_type);
    if ((got & ~low_bits(format.bits)) != 0) {
        fail(ErrorCode::value, "got is ", hex(got), ", which does not fit the ", format.bits,
             " bits of a word of ", format.name);
    }
    if (got == own) return {};
    return RuleSearch(copy_operands(request, row, column), got).run();
}

std::vector<NearbyRule> design_rules_giving(std::uint32_t got, const Request& request,
                                            std::size_t row, std::size_t column) {
    std::vector<NearbyRule> rules = rules_giving(got, request, row, column);
    const auto is_target = [](const NearbyRule& rule) { return rule.target.has_value(); };
    rules.erase(std::remove_if(rules.begin(), rules.end(), is_target), rules.end());
    return rules;
}

}  // namespace tcgen05
