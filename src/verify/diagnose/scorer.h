// Scores datapaths on a sample, and finds the best of several without scoring them all in full.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "verify/diagnose/space.h"

namespace tcgen05::diagnosis {

struct Scored {
    Datapath path;
    std::vector<int> costs;          ///< Of each word: 0 if it is right.
    std::vector<std::size_t> wrong;  ///< The words, in the sample's order.
    std::vector<std::size_t> right;
    std::int64_t total = 0;  ///< The costs and the weighted complexity. Lower is better.
};

class Scorer {
public:
    /// Of a wrong word, however close. It exceeds the price of any one field.
    static constexpr int miss_cost = 12;

    Scorer(Sample& sample, const Space& space) : sample_(sample), space_(space) {}

    Scored score(const Datapath& path);
    /// The best candidate that beats `present`. One is dropped once it is clearly losing, or has
    /// improved none of the first `patience` wrong words.
    std::optional<Scored> better(const Scored& present, const std::vector<Datapath>& candidates,
                                 std::size_t patience);
    /// From now on all wrong words cost the same, and complexity counts `weight` times.
    void count_matches_only(int weight);
    /// In additions.
    std::uint64_t effort() const { return effort_; }

private:
    struct Runner;

    int cost(const Datapath& path, std::size_t word);
    bool advance(Runner& runner, const Scored& present, std::size_t words, std::size_t patience);
    Scored scored(const Datapath& path, std::vector<int> costs) const;

    Sample& sample_;
    const Space& space_;
    const FormatInfo& format_ = info(space_.operation().d_type);
    bool graded_ = true;
    int weight_ = 1;
    std::uint64_t effort_ = 0;
};

}  // namespace tcgen05::diagnosis
