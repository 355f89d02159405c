#include <tcgen05/checker.h>

#include <algorithm>
#include <vector>

#include "core/mma/check.h"
#include "core/mma/tolerance.h"
#include "core/mma/view_rules.h"
#include "core/support/text.h"
#include "machine/own_datapath.h"
#include "machine/parameters.h"
#include "verify/explain/operands.h"
#include "verify/mismatch_text.h"

namespace tcgen05 {
namespace {

struct WrongWords {
    std::uint64_t count = 0;
    std::vector<Mismatch> first;
};

/// Calls `visit(row, column)` for each word of `d` that would pass without a waiver.
template <typename Visit>
void for_each_passing_word(const TestVector& vector, const View& d, const ComparisonPolicy& policy,
                           const Visit& visit) {
    const FormatInfo& format = info(vector.operation.d_type);
    const View expected = vector.d;
    const bool tolerant = policy.any_nan || policy.either_zero || policy.ulps > 0;
    LetThrough unused;
    for (std::size_t row = 0; row < d.rows; ++row) {
        for (std::size_t column = 0; column < d.columns; ++column) {
            const std::uint32_t word = expected.get(row, column);
            const std::uint32_t held = d.get(row, column);
            if (held == word || (tolerant && tolerate(policy, {format, word, held}, unused))) {
                visit(row, column);
            }
        }
    }
}

bool buffers_overlap(const View& left, const View& right) {
    const auto start = [](const View& view) { return reinterpret_cast<std::uintptr_t>(view.data); };
    return start(left) < start(right) + right.size_bytes &&
           start(right) < start(left) + left.size_bytes;
}

std::string describe_wrong_words(const WrongWords& wrong, const Request& request,
                                 const View& unknown) {
    const auto unknown_bits = [&](const Mismatch& word) {
        return unknown.empty() ? 0 : unknown.get(word.row, word.column);
    };
    std::string text = concat(name(request.operation), ' ', request.m(), " x ", request.n(), " x ",
                              request.k(), ", wrong words: ", wrong.count, '\n');
    for (const Mismatch& word : wrong.first) {
        text += concat("row ", word.row, ", column ", word.column, ": expected ",
                       hex(word.expected), ", got ", hex(word.actual));
        if (unknown_bits(word) != 0) text += concat(" with X or Z in ", hex(unknown_bits(word)));
        text += '\n';
    }
    const Mismatch& first = wrong.first.front();
    return unknown_bits(first) != 0 ? text : text + explain_mismatch(request, first);
}

}  // namespace

Checker::Checker(CheckerConfig config) : config_(std::move(config)), judge_(config_.policy) {
    if (config_.timing_only) {
        fail(ErrorCode::value,
             "timing_only is set, but checking needs the model to compute results");
    }
    // A bad datapath or engine would otherwise look like a refusal of every request.
    require_legal(config_);
    require_legal(config_.host);
}

void Checker::expect(const Request& request, Tag tag) { add(request, tag, false); }

void Checker::expect_write(const Request& request, Tag tag) { add(request, tag, true); }

void Checker::add(const Request& request, Tag tag, bool design_writes_d) {
    Expected expected;
    expected.index = counts_.requests;
    expected.given = request;
    try {
        const Request own = configured(request, config_);
        if (design_writes_d || is_given(own.d)) {
            require_legal(own);
        } else {
            require_legal_word(own, 0, 0);
        }
        TestVector& vector = expected.vector = copy_operands(own);
        vector.d = Matrix(own.operation.d_type, own.m(), own.n());
        mma(vector.request(vector.d), config_.host);
    } catch (const Error& error) {
        expected.refusal = error.what();
    }
    const MutableView& d = request.d;
    if (!expected.refusal && !d.empty()) {
        const TestVector& vector = expected.vector;
        std::uint64_t passing = 0;
        for_each_passing_word(vector, d, config_.policy, [&](auto, auto) { ++passing; });
        if (passing > 0 && design_writes_d && !same_elements(d, request.c) && !is_in_use(d)) {
            // No tolerance accepts the inverse of the result, so a missing write shows.
            const std::uint32_t mask = low_bits(info(vector.operation.d_type).bits);
            for_each_passing_word(vector, d, config_.policy, [&](auto row, auto column) {
                d.set(row, column, vector.d.get(row, column) ^ mask);
            });
        } else {
            expected.d_held_result = passing == std::uint64_t{d.rows} * d.columns;
        }
    }
    waiting_.emplace(tag, std::move(expected));
    ++counts_.requests;
    ++counts_.unanswered;
}

/// Whether the design may still read or write this buffer for an earlier request.
bool Checker::is_in_use(const View& d) const {
    for (const auto& [tag, expected] : waiting_) {
        const Request& other = expected.given;
        for (const View& used : {other.a, other.b, other.c, View(other.d), other.scale_a,
                                 other.scale_b, other.metadata}) {
            if (buffers_overlap(d, used)) return true;
        }
    }
    return false;
}

std::optional<Checker::Expected> Checker::take(Tag tag) {
    const auto oldest = waiting_.lower_bound(tag);
    if (oldest == waiting_.end() || oldest->first != tag) return std::nullopt;
    --counts_.unanswered;
    return std::move(waiting_.extract(oldest).mapped());
}

/// `describe` is slow for a wrong word, so it is called only for a message that is wanted.
template <typename Describe>
std::optional<std::string> Checker::failure(const std::optional<Expected>& expected, Tag tag,
                                            const Describe& describe) {
    if (++counts_.failures > config_.max_reports) return std::nullopt;
    const bool last = counts_.failures == config_.max_reports;
    return concat(expected ? concat("request ", expected->index) : "no request is waiting",
                  tag == 0 ? "" : concat(" with tag ", hex(tag)), ": ", describe(),
                  last ? "\nLater failures are only counted." : "");
}

std::optional<std::string> Checker::observe(const View& d, Tag tag, const View& unknown) {
    const std::optional<Expected> expected = take(tag);
    if (!expected) return failure(expected, tag, [] { return "the design gave a result"; });
    if (const auto& refusal = expected->refusal) {
        return failure(expected, tag, [&] {
            return "the design gave a result, but the model refuses: " + *refusal;
        });
    }
    const Request request = expected->vector.request();
    try {
        require_shape("the design's D", d, request.m(), request.n(), "M x N");
        require_inside("the design's D", d, request.operation.d_type);
        if (!unknown.empty()) {
            require_shape("the unknown bits", unknown, request.m(), request.n(), "M x N");
            require_inside("the unknown bits", unknown, request.operation.d_type);
        }
    } catch (const Error& error) {
        return failure(expected, tag, [&] { return error.what(); });
    }
    WrongWords wrong;
    const auto note = [&](const Mismatch& word) {
        constexpr std::size_t listed = 4;
        if (++wrong.count <= listed) wrong.first.push_back(word);
    };
    judge_.compare(request, expected->vector.d, d, note, unknown);
    ++results_;
    if (expected->d_held_result && same_elements(d, expected->given.d)) {
        ++preset_results_;
        if (same_elements(d, expected->given.c)) ++unchanged_c_;
    }
    counts_.words = judge_.words();
    counts_.mismatches = judge_.mismatches();
    counts_.let_through = judge_.let_through();
    if (wrong.count == 0) return std::nullopt;
    return failure(expected, tag, [&] { return describe_wrong_words(wrong, request, unknown); });
}

std::optional<std::string> Checker::observe_refusal(const std::string& reason, Tag tag) {
    const std::optional<Expected> expected = take(tag);
    if (expected && expected->refusal) {
        if (++counts_.refusals == 1) {
            first_refusal_ = concat("request ", expected->index, ": ", *expected->refusal);
        }
        return std::nullopt;
    }
    return failure(expected, tag, [&] {
        return concat(expected ? "it is legal, but " : "", "the design refused: ", reason);
    });
}

void Checker::flush() {
    counts_.flushed += waiting_.size();
    waiting_.clear();
    counts_.unanswered = 0;
}

/// A few are chance, such as a zero result in a cleared buffer.
bool Checker::most_results_were_preset() const { return preset_results_ > results_ / 2; }

bool Checker::passed() const {
    return counts_.words > 0 && counts_.failures == 0 && counts_.unanswered == 0 &&
           (counts_.refusals == 0 || config_.allow_refusals) &&
           (counts_.flushed == 0 || config_.allow_flushes) && !most_results_were_preset();
}

std::string Checker::summary() const {
    std::string text = concat(passed() ? "passed: " : "FAILED: ", judge_.verdict());
    if (counts_.words == 0) text += "; nothing was checked";
    if (counts_.failures > 0) text += concat("; failed answers: ", counts_.failures);
    if (!waiting_.empty()) {
        const auto oldest = std::min_element(
            waiting_.begin(), waiting_.end(),
            [](const auto& a, const auto& b) { return a.second.index < b.second.index; });
        text += concat("; unanswered requests: ", counts_.unanswered, ", from request ",
                       oldest->second.index);
    }
    if (counts_.refusals > 0) {
        text += concat("; refused requests: ", counts_.refusals);
        if (!config_.allow_refusals) {
            text += concat(" (", first_refusal_, "). Set allow_refusals if they are intended");
        }
    }
    if (counts_.flushed > 0) {
        text += concat("; flushed requests: ", counts_.flushed);
        if (!config_.allow_flushes) text += ". Set allow_flushes if they are intended";
    }
    if (most_results_were_preset()) {
        text +=
            concat("; ", preset_results_, " of ", results_,
                   " results were already in D when they were expected. ",
                   unchanged_c_ > preset_results_ / 2
                       ? "D is also C and the products leave it as it is, so a design that "
                         "writes nothing would pass. Use products that change C, or a separate D"
                       : "Call expect_write before the design runs, or give it a D that does "
                         "not hold them");
    }
    return text + causes_and_advice(judge_);
}

}  // namespace tcgen05
