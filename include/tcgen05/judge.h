// What all checkers share: it applies a comparison policy, and counts the mismatches by cause.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tcgen05/comparison.h>
#include <tcgen05/test_vector.h>

namespace tcgen05 {

/// The mismatches that have one cause. Each word counts once, in the first group that fits.
struct CauseCount {
    std::string_view name;    ///< A cause, or `not_a_word`, `nan_word`, `zero_sign` or `other`.
    std::string_view phrase;  ///< It completes "words with".
    std::uint64_t mismatches = 0;
    /// All the words of the group, right or wrong. 0 if they were not counted.
    std::uint64_t words = 0;
    /// The smallest `ComparisonPolicy::ulps` that would let all of the mismatches through, if any.
    std::optional<std::uint32_t> ulps = 0;
};

class Judge {
public:
    /// Finding the causes of right words too gives `CauseCount::words`, but takes time.
    enum class CausesOf { mismatches, all_words };

    /// Throws `Error` for an unknown cause.
    explicit Judge(const ComparisonPolicy& policy = {}, CausesOf causes_of = CausesOf::mismatches);

    /// Holds for later words. The counts go on.
    void set_policy(const ComparisonPolicy& policy);

    /// Calls `visit` for each mismatch of a legal request, row by row. The views are M x N.
    /// `unknown`, if it is given, is nonzero where the actual word has an X or Z.
    void compare(const Request& request, const View& expected, const View& actual,
                 const std::function<void(const Mismatch&)>& visit, const View& unknown = {});

    /// Computes the request, whose D is not used, and compares. Throws `Error`
    /// for an illegal request, or if `actual` is not M x N.
    void check(const Request& request, const View& actual);

    std::uint64_t words() const { return words_; }
    std::uint64_t mismatches() const { return mismatches_; }
    const LetThrough& let_through() const { return let_through_; }
    /// The groups that have a mismatch, the largest first.
    std::vector<CauseCount> causes() const;
    /// Some mismatch is a floating-point word, which another datapath might give.
    bool may_be_the_datapath() const { return may_be_the_datapath_; }

    /// "9 words checked, 2 mismatches", and under a policy also what that let through.
    std::string verdict() const;
    /// A heading and a line for each of `causes`, without a line end after the last.
    std::string causes_text() const;

private:
    class Words;
    bool is_mismatch(Words& words, const Mismatch& word, bool is_known);

    ComparisonPolicy policy_;
    std::uint64_t waived_ = 0;  ///< A bit for each cause.
    CausesOf causes_of_;
    std::uint64_t words_ = 0;
    std::uint64_t mismatches_ = 0;
    LetThrough let_through_;
    std::vector<CauseCount> groups_;
    bool may_be_the_datapath_ = false;
};

/// The names in a list such as "subnormal_c, overflow". Throws `Error` for an unknown one.
std::vector<std::string> parse_causes(std::string_view list);

}  // namespace tcgen05
