// Counts the corner cases that stimulus reaches. See docs/verification.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tcgen05/generate.h>

namespace tcgen05 {

/// The names of the bins that one word of D reaches. Here and below, `request.d` is not used.
std::vector<std::string> corner_bins(const Request& request, std::size_t row = 0,
                                     std::size_t column = 0);

/// Measuring a word costs as much as explaining it, so by default a larger tile is sampled.
inline constexpr std::size_t default_words_per_tile = 128;

/// The bins of one operation, on one target, with one datapath.
class CornerCoverage {
public:
    struct Bin {
        std::string name;
        std::string meaning;
        bool possible = true;     ///< False if no input can reach it.
        std::uint64_t words = 0;  ///< How many words of D reached it.

        bool missed() const { return possible && words == 0; }
    };

    /// What some vectors add up to.
    struct Counts {
        std::uint64_t vectors = 0;
        std::uint64_t words = 0;  ///< Of their D, measured or not.
        std::uint64_t measured_words = 0;
        std::size_t largest_k = 0;
        int largest_c_shift = 0;
        std::vector<std::uint64_t> bins;  ///< Words, in the order of `bins()`.
    };

    /// For vectors of the generator's operation, target, datapath and depth.
    explicit CornerCoverage(const Generator& generator);
    /// For vectors of any depth. A bin is possible if a full instruction can reach it, and there is
    /// one more, `full_depth`, so that shallow vectors cannot give full coverage.
    CornerCoverage(const Operation& operation, Target target,
                   const std::optional<Datapath>& datapath);

    /// Measures one word. Throws for a vector of another operation.
    void add(const TestVector& vector, std::size_t row = 0, std::size_t column = 0);
    /// Measures up to `most_words` of D, or all for 0, and does not add them. Each `number` picks
    /// another sample. Throws for a request that is illegal, or that `serves` denies.
    Counts measure(const Request& request, std::size_t most_words, std::uint64_t number) const;
    /// Throws, and adds nothing, for counts that contradict each other or would overflow.
    void add(const Counts& counts);

    bool serves(const Operation& operation, Target target,
                const std::optional<Datapath>& datapath) const;
    const Operation& operation() const { return operation_; }
    Target target() const { return target_; }
    /// Nothing if it is the target's.
    const std::optional<Datapath>& datapath() const { return datapath_; }
    /// The target, and where an own datapath differs from the target's.
    std::string arithmetic() const;

    /// Every operation has the same bins, in the same order.
    const std::vector<Bin>& bins() const { return bins_; }
    /// Those that were measured.
    std::uint64_t words() const { return counts_.measured_words; }
    const Counts& counts() const { return counts_; }

private:
    /// `k` is 0 for any depth.
    CornerCoverage(const Operation& operation, Target target,
                   const std::optional<Datapath>& datapath, std::size_t k);
    void find_possible_bins();

    Operation operation_;
    Target target_;
    std::optional<Datapath> datapath_;
    std::size_t k_;
    std::vector<Bin> bins_;
    Counts counts_;
};

/// What a run must reach. Both are lists with commas.
struct CoverageGoal {
    std::string waive{};    ///< Bins that may be missed.
    std::string require{};  ///< Operations that each target must have seen, or "all".
};

struct CoverageReport {
    struct OfOperation {
        CornerCoverage coverage;
        std::vector<CornerCoverage::Bin> bins;  ///< Without those that cannot occur.
        std::vector<std::string> missed;
        std::vector<std::string> waived;  ///< Missed too, but not held against the run.
    };
    struct OfTarget {
        Target target;
        std::size_t operations = 0;         ///< How many it has.
        std::size_t only_own_datapath = 0;  ///< Exercised, but never with the target's datapath.
        std::vector<std::string> unexercised;
        std::vector<std::string> missing;  ///< Required, and not exercised.
    };

    /// Something was measured, no bin was missed, and no required operation is missing.
    bool passed = false;
    std::vector<OfOperation> operations;
    std::vector<OfTarget> targets;
    std::string text;  ///< For people.
};

/// The coverage of any stimulus. Operations, targets and datapaths are counted apart.
/// <tcgen05/io/coverage.h> saves and loads it. A call that throws changes nothing.
class Coverage {
public:
    /// With 0, every word of a tile is measured.
    explicit Coverage(std::size_t words_per_tile = default_words_per_tile)
        : words_per_tile_(words_per_tile) {}

    /// Returns what this request alone reached.
    CornerCoverage::Counts add(const Request& request);
    /// Its bins must be those for any depth.
    void add(const CornerCoverage& part);
    void merge(const Coverage& other);

    std::size_t words_per_tile() const { return words_per_tile_; }
    /// In the order in which they were first seen.
    const std::vector<CornerCoverage>& parts() const { return parts_; }
    /// The part that counts such requests, or null.
    const CornerCoverage* find(const Request& request) const;
    /// Throws for a name in the goal that is no bin or operation.
    CoverageReport report(const CoverageGoal& goal = {}) const;

private:
    /// The number of parts if there is none.
    std::size_t index_of(const Operation& operation, Target target,
                         const std::optional<Datapath>& datapath) const;

    std::size_t words_per_tile_;
    std::vector<CornerCoverage> parts_;
};

}  // namespace tcgen05
