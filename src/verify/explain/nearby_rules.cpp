// Which other rules would give a word: each is tried on the reference.
#include "verify/explain/nearby_rules.h"

#include <algorithm>
#include <functional>

#include <tcgen05/explain.h>
#include <tcgen05/mma.h>
#include <tcgen05/named_datapaths.h>

#include "core/arithmetic/number.h"
#include "core/arithmetic/problem.h"
#include "core/arithmetic/rules.h"
#include "core/support/text.h"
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
    std::string_view field;
    std::string value;
    std::function<void(Datapath&)> apply;

    std::string description() const { return concat(field, ' ', value); }
};

/// Changes of one field, with the widths only within `reach` of the present ones.
std::vector<FieldChange> changes_near(const Datapath& path, int reach) {
    std::vector<FieldChange> changes;
    const auto add = [&](std::string_view field, auto member, auto value, auto text) {
        if (path.*member == value) return;
        changes.push_back({field, concat(text), [=](Datapath& other) { other.*member = value; }});
    };
    for (int bits = path.fraction_bits - reach; bits <= path.fraction_bits + reach; ++bits) {
        add("fraction_bits", &Datapath::fraction_bits, bits, bits);
    }
    for (const Rounding mode :
         {Rounding::toward_zero, Rounding::nearest_even, Rounding::down, Rounding::up}) {
        add("rounding", &Datapath::rounding, mode, name(mode));
        add("alignment", &Datapath::alignment, mode, name(mode));
    }
    for (int length = max_step_length; length >= 1; length /= 2) {
        add("step_length", &Datapath::step_length, length, length);
        add("group_size", &Datapath::group_size, length, length);
    }
    add("min_exponent", &Datapath::min_exponent, std::optional<int>(), "none");
    if (path.min_exponent) {
        for (const int floor : {*path.min_exponent - 1, *path.min_exponent + 1}) {
            add("min_exponent", &Datapath::min_exponent, floor, floor);
        }
    }
    for (const Schedule schedule : {Schedule::chain, Schedule::split_then_add}) {
        add("schedule", &Datapath::schedule, schedule, name(schedule));
    }
    return changes;
}

class RuleSearch {
public:
    explicit RuleSearch(const std::vector<GotWord>& words)
        : words_(words),
          format_(info(words.front().operands.operation.d_type)),
          path_(Problem(words.front().operands.request()).path) {}

    std::vector<NearbyRule> run() {
        for (const Target target : distinct_targets()) {
            if (gives_them({}, target)) rules_.push_back({name(target), target, {}});
        }
        if (!format_.is_integer()) {
            try_widths("fraction_bits", &Datapath::fraction_bits, max_fraction_bits);
            try_widths("result_bits", &Datapath::result_bits, format_.fraction_bits);
            for (const FieldChange& change : changes_near(path_, 0)) try_changes({change});
            try_scalar_loop();
        }
        try_mistakes();
        if (!format_.is_integer() && rules_.empty()) try_pairs();
        return rules_;
    }

private:
    bool gives_them(const std::optional<Datapath>& path, std::optional<Target> target = {}) const {
        return std::all_of(words_.begin(), words_.end(), [&](const GotWord& word) {
            Request other = word.operands.request();
            other.target = target.value_or(other.target);
            other.datapath = path;
            return word_if_legal(other, 0, 0) == word.got;
        });
    }

    /// A run of widths is one rule, and stands for its member nearest to the present width.
    void try_widths(std::string_view field, int Datapath::*member, int widest) {
        Datapath path = path_;
        int first = 1;
        for (int width = 1; width <= widest + 1; ++width) {
            path.*member = width;
            if (width <= widest && gives_them(path)) continue;
            if (first < width) {
                const int last = width - 1;
                path.*member = std::clamp(path_.*member, first, last);
                rules_.push_back(
                    {concat(field, ' ', first, first < last ? concat(" to ", last) : ""),
                     {},
                     path});
            }
            first = width + 1;
        }
    }

    void try_changes(const std::vector<FieldChange>& changes) {
        Datapath path = path_;
        std::string description;
        for (const FieldChange& change : changes) {
            change.apply(path);
            description += (description.empty() ? "" : " with ") + change.description();
        }
        if (gives_them(path)) rules_.push_back({description, {}, path});
    }

    void try_pairs() {
        const std::vector<FieldChange> changes = changes_near(path_, 3);
        for (auto first = changes.begin(); first != changes.end(); ++first) {
            for (auto second = first + 1; second != changes.end(); ++second) {
                if (first->field != second->field) try_changes({*first, *second});
            }
        }
    }

    void try_scalar_loop() {
        Datapath path = ieee_addition(format_);
        path.step_length = 1;
        path.fraction_bits = max_fraction_bits;
        if (!gives_them(path)) return;
        rules_.push_back(
            {"one addition for each product, to nearest even, as in a CPU's loop", {}, path});
    }

    void try_mistakes() {
        std::vector<std::string> shared =
            mistakes_giving(words_.front().got, words_.front().operands);
        for (std::size_t i = 1; i < words_.size() && !shared.empty(); ++i) {
            const std::vector<std::string> own = mistakes_giving(words_[i].got, words_[i].operands);
            const auto is_absent = [&](const std::string& mistake) {
                return std::find(own.begin(), own.end(), mistake) == own.end();
            };
            shared.erase(std::remove_if(shared.begin(), shared.end(), is_absent), shared.end());
        }
        for (const std::string& mistake : shared) rules_.push_back({mistake, {}, {}});
    }

    const std::vector<GotWord>& words_;
    const FormatInfo& format_;
    Datapath path_;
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
    return rules_giving_all({{copy_operands(request, row, column), got}});
}

std::vector<NearbyRule> design_rules_giving(std::uint32_t got, const Request& request,
                                            std::size_t row, std::size_t column) {
    std::vector<NearbyRule> rules = rules_giving(got, request, row, column);
    const auto is_target = [](const NearbyRule& rule) { return rule.target.has_value(); };
    rules.erase(std::remove_if(rules.begin(), rules.end(), is_target), rules.end());
    return rules;
}

std::vector<NearbyRule> rules_giving_all(const std::vector<GotWord>& words) {
    return RuleSearch(words).run();
}

}  // namespace tcgen05
