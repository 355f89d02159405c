#include "verify/diagnose/scorer.h"

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic/number.h"

namespace tcgen05::diagnosis {

/// A candidate, and how its costs differ from the present ones on the words tried so far.
struct Scorer::Runner {
    struct Part {
        std::size_t tried = 0;
        std::int64_t change = 0;
        std::int64_t squares = 0;
    };

    const Datapath* path;
    std::int64_t price;  ///< The change in weighted complexity.
    std::vector<int> costs{};
    Part wrong{};
    Part right{};
    bool has_gained = false;
    std::int64_t estimate = 0;  ///< Of the change in the total.
};

/// Far from the answer hardly any word matches, so a miss also costs the bits of its distance.
int Scorer::cost(const Datapath& path, std::size_t word) {
    SampledWord& sampled = sample_[word];
    const bool rounds_often = path.summation == Summation::serial ||
                              path.summation == Summation::tree || path.step_length <= 2;
    const std::uint64_t passes =
        1U + (rounds_often ? 2U : 0U) + (path.products == Products::rounded ? 1U : 0U);
    effort_ += sampled.request.a.columns * passes + 8;

    const std::uint32_t expected = sampled.with(path);
    if (expected == sampled.actual) return 0;
    if (!graded_) return miss_cost;
    const auto one = rank_of(format_, expected);
    const auto other = rank_of(format_, sampled.actual);
    if (one == other) return miss_cost;
    if (!one || !other) return miss_cost + format_.bits;
    return miss_cost + top_bit(static_cast<std::uint64_t>(std::abs(*one - *other)));
}

Scored Scorer::scored(const Datapath& path, std::vector<int> costs) const {
    Scored result{path, std::move(costs), {}, {}, std::int64_t{weight_} * space_.complexity(path)};
    for (std::size_t word = 0; word < sample_.size(); ++word) {
        (result.costs[word] == 0 ? result.right : result.wrong).push_back(word);
        result.total += result.costs[word];
    }
    return result;
}

Scored Scorer::score(const Datapath& path) {
    std::vector<int> costs(sample_.size());
    for (std::size_t word = 0; word < costs.size(); ++word) costs[word] = cost(path, word);
    return scored(path, std::move(costs));
}

void Scorer::count_matches_only(int weight) {
    graded_ = false;
    weight_ = weight;
}

/// Tries the first `words` of the wrong words and of the right ones. False if the runner is out.
bool Scorer::advance(Runner& runner, const Scored& present, std::size_t words,
                     std::size_t patience) {
    runner.costs.resize(sample_.size());
    const auto try_next = [&](Runner::Part& part, const std::vector<std::size_t>& list) {
        const std::size_t word = list[part.tried++];
        runner.costs[word] = cost(*runner.path, word);
        const std::int64_t change = runner.costs[word] - present.costs[word];
        part.change += change;
        part.squares += change * change;
        runner.has_gained |= change < 0;
    };
    while (runner.wrong.tried < std::min(words, present.wrong.size())) {
        try_next(runner.wrong, present.wrong);
    }
    const bool all_wrong_tried = runner.wrong.tried == present.wrong.size();
    if (!runner.has_gained && runner.price >= 0) {
        if (all_wrong_tried || words >= patience || runner.wrong.change > 3 * miss_cost)
            return false;
    } else {
        while (runner.right.tried < std::min(words, present.right.size())) {
            try_next(runner.right, present.right);
            if (all_wrong_tried && runner.price + runner.wrong.change + runner.right.change >= 0)
                return false;
        }
    }

    runner.estimate = runner.price;
    std::int64_t variance = 0;
    const auto extrapolate = [&](const Runner::Part& part, std::size_t count) {
        const auto all = static_cast<std::int64_t>(count);
        const auto tried = static_cast<std::int64_t>(part.tried);
        if (tried == 0) return;
        runner.estimate += part.change * all / tried;
        variance += part.squares * all * (all - tried) / (tried * tried);
    };
    extrapolate(runner.wrong, present.wrong.size());
    extrapolate(runner.right, present.right.size());
    return runner.estimate <= 0 || runner.estimate * runner.estimate < 2 * variance;
}

std::optional<Scored> Scorer::better(const Scored& present, const std::vector<Datapath>& candidates,
                                     std::size_t patience) {
    const int complexity = space_.complexity(present.path);
    std::vector<Runner> runners;
    for (const Datapath& path : candidates) {
        if (!space_.allows(path)) continue;
        runners.push_back({&path, std::int64_t{weight_} * (space_.complexity(path) - complexity)});
    }
    for (std::size_t words = 8; !runners.empty(); words *= 2) {
        std::vector<Runner> going;
        for (Runner& runner : runners) {
            if (advance(runner, present, words, patience)) going.push_back(std::move(runner));
        }
        runners = std::move(going);
        std::stable_sort(runners.begin(), runners.end(), [](const auto& left, const auto& right) {
            return left.estimate < right.estimate;
        });
        if (words >= std::max(present.wrong.size(), present.right.size())) break;
        // Twice the words for half the runners. Those that nothing has told apart yet all stay.
        std::size_t kept = std::max<std::size_t>(runners.size() / 2, words < 128 ? 3 : 1);
        while (kept < runners.size() && runners[kept].estimate == runners[kept - 1].estimate &&
               words < patience) {
            ++kept;
        }
        runners.resize(std::min(kept, runners.size()), {nullptr, 0});
    }
    if (runners.empty() || runners.front().estimate >= 0) return std::nullopt;
    return scored(*runners.front().path, std::move(runners.front().costs));
}

}  // namespace tcgen05::diagnosis
