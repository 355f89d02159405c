#include <tcgen05/checker.h>

#include <algorithm>
#include <vector>

#include <tcgen05/explain.h>

#include "explain/operands.h"
#include "mma/check.h"
#include "mma/view_rules.h"
#include "support/text.h"

namespace tcgen05 {
namespace {

struct WrongWord {
    std::size_t row;
    std::size_t column;
    std::uint32_t expected;
    std::uint32_t got;
};

struct WrongWords {
    std::uint64_t count = 0;
    std::vector<WrongWord> first;
};

WrongWords find_wrong_words(const View& expected, const View& got, int word_bits) {
    constexpr std::size_t listed = 4;
    const std::uint32_t mask = ~std::uint32_t{0} >> (32 - word_bits);
    WrongWords wrong;
    for (std::size_t row = 0; row < expected.rows; ++row) {
        for (std::size_t column = 0; column < expected.columns; ++column) {
            const WrongWord word{row, column, expected.get(row, column),
                                 got.get(row, column) & mask};
            if (word.got != word.expected && ++wrong.count <= listed) wrong.first.push_back(word);
        }
    }
    return wrong;
}

std::string describe_wrong_words(const WrongWords& wrong, const Request& request) {
    std::string text = concat(name(request.operation), ' ', request.m(), " x ", request.n(), " x ",
                              request.k(), ", wrong words: ", wrong.count, '\n');
    for (const WrongWord& word : wrong.first) {
        text += concat("row ", word.row, ", column ", word.column, ": expected ",
                       hex(word.expected), ", got ", hex(word.got), '\n');
    }
    if (request.k() > max_explained_k) return text + "K is too large to explain.\n";
    const WrongWord& word = wrong.first.front();
    const Explanation explanation = explain(request, word.row, word.column);
    const auto rules = rules_giving(word.got, request, word.row, word.column);
    return concat(text, '\n', format_explanation(explanation), '\n',
                  format_rules(explanation, word.got, rules));
}

}  // namespace

Checker::Checker(CheckerConfig config) : config_(std::move(config)) {
    if (config_.timing_only) {
        fail(ErrorCode::value, "timing_only is set, but checking needs the model's words");
    }
    // A bad datapath or engine would otherwise look like a refusal of every request.
    const Matrix zero(Format::f16, 1, 1);
    Matrix d(Format::f32, 1, 1);
    mma(configured({{}, zero, zero, {}, d}, config_), config_.host);
}

void Checker::expect(const Request& request, Tag tag) {
    Expected expected;
    expected.index = counts_.requests;
    try {
        const Request own = configured(request, config_);
        if (is_given(own.d)) {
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
    waiting_.emplace(tag, std::move(expected));
    ++counts_.requests;
    ++counts_.unanswered;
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

std::optional<std::string> Checker::observe(const View& d, Tag tag) {
    const std::optional<Expected> expected = take(tag);
    if (!expected) return failure(expected, tag, [] { return "the design gave a result"; });
    if (const auto& refusal = expected->refusal) {
        return failure(expected, tag, [&] {
            return "the design gave a result, but the model refuses: " + *refusal;
        });
    }
    const Request request = expected->vector.request();
    const int word_bits = info(request.operation.d_type).bits;
    try {
        require_shape("the design's D", d, request.m(), request.n(), "M x N");
        require_inside("the design's D", d, request.operation.d_type);
    } catch (const Error& error) {
        return failure(expected, tag, [&] { return error.what(); });
    }
    const WrongWords wrong = find_wrong_words(expected->vector.d, d, word_bits);
    counts_.words += d.rows * d.columns;
    counts_.mismatches += wrong.count;
    if (wrong.count == 0) return std::nullopt;
    return failure(expected, tag, [&] { return describe_wrong_words(wrong, request); });
}

std::optional<std::string> Checker::observe_refusal(const std::string& reason, Tag tag) {
    const std::optional<Expected> expected = take(tag);
    if (expected && expected->refusal) {
        ++counts_.refusals;
        return std::nullopt;
    }
    return failure(expected, tag, [&] {
        return concat(expected ? "it is legal, but " : "", "the design refused: ", reason);
    });
}

void Checker::flush() {
    waiting_.clear();
    counts_.unanswered = 0;
}

bool Checker::passed() const {
    return counts_.words > 0 && counts_.failures == 0 && counts_.unanswered == 0;
}

std::string Checker::summary() const {
    std::string text = concat(passed() ? "passed: " : "FAILED: ", counts_.words, " words checked, ",
                              counts_.mismatches, " mismatches");
    if (counts_.words == 0) text += "; nothing was checked";
    if (counts_.failures > 0) text += concat("; failed answers: ", counts_.failures);
    if (!waiting_.empty()) {
        const auto oldest = std::min_element(
            waiting_.begin(), waiting_.end(),
            [](const auto& a, const auto& b) { return a.second.index < b.second.index; });
        text += concat("; unanswered requests: ", counts_.unanswered, ", from request ",
                       oldest->second.index);
    }
    return text;
}

}  // namespace tcgen05
