#include <tcgen05/judge.h>

#include <algorithm>

#include <tcgen05/mma.h>

#include "core/mma/check.h"
#include "core/mma/tolerance.h"
#include "core/mma/view_rules.h"
#include "core/support/text.h"
#include "verify/causes.h"
#include "verify/name_list.h"

namespace tcgen05 {
namespace {

// A group for each cause comes first, in the order of `Cause`.
enum Group : std::size_t { without_cause = cause_texts.size(), not_a_word, other_nan, zero_sign };

constexpr std::array<CauseText, 4> further_groups{{
    {"other", "no special value"},
    {"not_a_word", "unknown bits, or bits above D's format"},
    {"nan_word", "another NaN than the expected one"},
    {"zero_sign", "the other sign of zero"},
}};

std::size_t group_of(const CauseSet& causes) {
    std::size_t rarest = 0;
    while (rarest < causes.size() && !causes[rarest]) ++rarest;
    return rarest;
}

std::string cause_line(const CauseCount& group) {
    // A distance of many ulps says nothing about rounding.
    constexpr std::uint32_t few_ulps = 16;
    std::string text = concat("  ", group.mismatches);
    if (group.words > 0) text += concat(" of ", group.words);
    text += concat(" with ", group.phrase, " (", group.name, ')');
    if (group.ulps && *group.ulps <= few_ulps) {
        text += concat(", within ", *group.ulps, *group.ulps == 1 ? " ulp" : " ulps");
    }
    return text;
}

}  // namespace

/// One request's words. Its operands are read only if a cause is wanted.
class Judge::Words {
public:
    explicit Words(const Request& request) : request_(request) {}

    const FormatInfo& format() const { return info(request_.operation.d_type); }
    CauseSet causes(const Mismatch& word) {
        if (!finder_) finder_.emplace(request_);
        return finder_->causes(word.row, word.column, word.expected);
    }

private:
    const Request& request_;
    std::optional<CauseFinder> finder_;
};

Judge::Judge(const ComparisonPolicy& policy, CausesOf causes_of) : causes_of_(causes_of) {
    set_policy(policy);
    for (const CauseText& text : cause_texts) groups_.push_back({text.name, text.phrase});
    for (const CauseText& text : further_groups) groups_.push_back({text.name, text.phrase});
}

void Judge::set_policy(const ComparisonPolicy& policy) {
    CauseSet waived;
    for (const std::string& text : policy.waive) {
        waived.set(static_cast<std::size_t>(parse_cause(text)));
    }
    policy_ = policy;
    waived_ = waived.to_ullong();
}

void Judge::compare(const Request& request, const View& expected, const View& actual,
                    const std::function<void(const Mismatch&)>& visit, const View& unknown) {
    Words words(request);
    words_ += std::uint64_t{expected.rows} * expected.columns;
    for (std::size_t row = 0; row < expected.rows; ++row) {
        for (std::size_t column = 0; column < expected.columns; ++column) {
            const Mismatch word{row, column, expected.get(row, column), actual.get(row, column)};
            const bool is_known = unknown.empty() || unknown.get(row, column) == 0;
            if ((word.expected != word.actual || !is_known) && is_mismatch(words, word, is_known)) {
                ++mismatches_;
                visit(word);
            } else if (causes_of_ == CausesOf::all_words) {
                ++groups_[group_of(words.causes(word))].words;
            }
        }
    }
}

void Judge::check(const Request& request, const View& actual) {
    Request own = request;
    own.d = {};
    require_legal_word(own, 0, 0);
    require_shape("the design's D", actual, own.m(), own.n(), "M x N");
    require_inside("the design's D", actual, own.operation.d_type);
    Matrix expected(own.operation.d_type, own.m(), own.n());
    own.d = expected;
    mma(own, {"", 1});
    compare(own, expected, actual, [](const Mismatch&) {});
}

/// For a word that differs. It is counted, either as let through or in its group.
bool Judge::is_mismatch(Words& words, const Mismatch& word, bool is_known) {
    const auto count_apart = [&](Group group) {
        ++groups_[group].mismatches;
        groups_[group].ulps.reset();
        return true;
    };
    const FormatInfo& format = words.format();
    if (!is_known || word.actual > low_bits(format.bits)) return count_apart(not_a_word);
    const WordDifference difference(format, word.expected, word.actual);
    if (tolerate(policy_, difference, let_through_)) return false;
    const CauseSet causes = words.causes(word);
    if ((causes.to_ullong() & waived_) != 0) {
        ++let_through_.waived;
        return false;
    }
    may_be_the_datapath_ = may_be_the_datapath_ || !format.is_integer();
    if (difference.both_nan) return count_apart(other_nan);
    if (difference.both_zero) return count_apart(zero_sign);
    CauseCount& group = groups_[group_of(causes)];
    ++group.mismatches;
    if (causes_of_ == CausesOf::all_words) ++group.words;
    group.ulps =
        group.ulps && difference.ulps ? std::max(group.ulps, difference.ulps) : std::nullopt;
    return true;
}

std::vector<CauseCount> Judge::causes() const {
    std::vector<CauseCount> found;
    for (const CauseCount& group : groups_) {
        if (group.mismatches > 0) found.push_back(group);
    }
    std::stable_sort(found.begin(), found.end(), [](const auto& left, const auto& right) {
        return left.mismatches > right.mismatches;
    });
    return found;
}

std::string Judge::verdict() const {
    std::string parts;
    const auto add = [&](bool is_allowed, std::uint64_t count, const std::string& how) {
        if (is_allowed || count > 0) parts += concat(parts.empty() ? "" : ", ", count, ' ', how);
    };
    add(policy_.any_nan, let_through_.any_nan, "as any NaN");
    add(policy_.either_zero, let_through_.either_zero, "as either zero");
    add(policy_.ulps > 0, let_through_.ulps, "within the ulps");
    add(waived_ != 0, let_through_.waived, "waived");
    // Scripts match this, so it has no singular.
    std::string text = concat(words_, " words checked, ", mismatches_, " mismatches");
    if (!parts.empty()) text += concat(", ", let_through_.total(), " let through (", parts, ')');
    return text;
}

std::string Judge::causes_text() const {
    std::string text = "All mismatches by cause. A word with several counts under the rarest:";
    for (const CauseCount& group : causes()) text += '\n' + cause_line(group);
    return text;
}

std::vector<std::string> parse_causes(std::string_view list) {
    std::vector<std::string> names = listed_names(list);
    for (const std::string& text : names) parse_cause(text);
    return names;
}

}  // namespace tcgen05
