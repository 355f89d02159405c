#include "verify/diagnose/groups.h"

#include <algorithm>
#include <tuple>

#include "verify/causes.h"

namespace tcgen05::diagnosis {
namespace {

constexpr std::size_t examples_per_group = 2;
constexpr std::size_t most_controls = 4096;

struct TraitedWord {
    std::size_t number;
    CauseSet causes;
};

/// The numbers ascend, so that one finder serves all the words of a tile.
std::vector<TraitedWord> with_causes(const DesignWords& words, const Numbers& numbers,
                                     const Words& expected, const std::optional<Datapath>& path) {
    std::vector<TraitedWord> found;
    Request request;
    std::optional<CauseFinder> finder;
    std::size_t vector = 0;
    for (const std::size_t number : numbers) {
        const WordPlace at = words.place(number);
        if (!finder || at.vector != vector) {
            request = words.sampled(number).request;
            request.datapath = path;
            finder.emplace(request);
            vector = at.vector;
        }
        found.push_back({number, finder->causes(at.row, at.column, expected[number])});
    }
    return found;
}

std::uint64_t count_with(const std::vector<TraitedWord>& words, std::size_t cause) {
    return static_cast<std::uint64_t>(std::count_if(
        words.begin(), words.end(), [&](const TraitedWord& word) { return word.causes[cause]; }));
}

/// Removes the words that have the cause, and returns their numbers.
Numbers take_with(std::vector<TraitedWord>& words, std::optional<std::size_t> cause) {
    const auto taken = std::stable_partition(words.begin(), words.end(), [&](const auto& word) {
        return cause && !word.causes[*cause];
    });
    Numbers numbers;
    for (auto word = taken; word != words.end(); ++word) numbers.push_back(word->number);
    words.erase(taken, words.end());
    return numbers;
}

/// The cause that best separates the words that are left from the explained ones, of which
/// `passing` have each cause. A trait that is about as common in both is no cause.
std::optional<std::size_t> likeliest_cause(const std::vector<TraitedWord>& left,
                                           const std::vector<std::uint64_t>& passing,
                                           std::uint64_t explained) {
    constexpr std::uint64_t whole = 1 << 16;
    const std::uint64_t usual_rate = whole * left.size() / (left.size() + explained);
    std::optional<std::size_t> best;
    std::uint64_t best_score = 0;
    for (std::size_t cause = 0; cause < passing.size(); ++cause) {
        const std::uint64_t failing = count_with(left, cause);
        if (failing == 0) continue;
        const std::uint64_t rate = whole * failing / (failing + passing[cause]);
        const bool stands_out = rate >= std::min(2 * usual_rate, (whole + usual_rate) / 2);
        // One or two words share some trait by chance.
        const bool is_enough = failing >= 3 || failing == left.size() || rate >= whole / 2;
        if (!stands_out || !is_enough || rate * failing <= best_score) continue;
        best = cause;
        best_score = rate * failing;
    }
    return best;
}

}  // namespace

std::vector<UnexplainedGroup> group_unknown(const DesignWords& words, const Words& expected) {
    const Numbers unknown = words.those([&](std::size_t word) { return !words.is_valid(word); });
    if (unknown.empty()) return {};
    return {{"unknown_bits", "an x or a z, or a bit above D's format", unknown.size(), std::nullopt,
             words.smallest(unknown, expected, examples_per_group)}};
}

std::vector<UnexplainedGroup> group_unexplained(const DesignWords& words, const Words& expected,
                                                const std::optional<Datapath>& path) {
    std::vector<UnexplainedGroup> groups = group_unknown(words, expected);
    const auto add = [&](std::string_view cause, const std::string& description,
                         const Numbers& numbers, std::optional<int> percent) {
        if (numbers.empty()) return;
        groups.push_back({std::string(cause), description, numbers.size(), percent,
                          words.smallest(numbers, expected, examples_per_group)});
    };
    const Numbers wrong = words.those(
        [&](std::size_t word) { return words.is_valid(word) && !words.matches(expected, word); });
    if (wrong.empty()) return groups;

    const Numbers right =
        words.those([&](std::size_t word) { return words.matches(expected, word); });
    Numbers sampled = shuffled(right, most_controls);
    std::sort(sampled.begin(), sampled.end());
    const std::vector<TraitedWord> controls = with_causes(words, sampled, expected, path);
    std::vector<TraitedWord> left = with_causes(words, wrong, expected, path);
    std::vector<std::uint64_t> passing;
    std::vector<std::uint64_t> failing;
    for (std::size_t cause = 0; cause < cause_texts.size(); ++cause) {
        passing.push_back(count_with(controls, cause) * right.size() /
                          std::max<std::size_t>(controls.size(), 1));
        failing.push_back(count_with(left, cause));
    }
    while (!left.empty()) {
        const std::optional<std::size_t> cause = likeliest_cause(left, passing, right.size());
        if (!cause) break;
        const CauseText& text = cause_texts.at(*cause);
        const std::uint64_t percent = 100 * failing[*cause] / (failing[*cause] + passing[*cause]);
        add(text.name, std::string(text.phrase), take_with(left, cause),
            std::max(static_cast<int>(percent), 1));
    }
    add("other", "no trait that stands out", take_with(left, std::nullopt), {});

    const auto rank = [](const UnexplainedGroup& group) {
        return std::tuple(group.examples.front().terms, ~group.words);
    };
    std::stable_sort(groups.begin(), groups.end(),
                     [&](const auto& one, const auto& other) { return rank(one) < rank(other); });
    return groups;
}

}  // namespace tcgen05::diagnosis
