// All of a design's words for one operation, numbered from 0.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <tcgen05/diagnose.h>

#include "verify/diagnose/sample.h"

namespace tcgen05::diagnosis {

using Words = std::vector<std::uint32_t>;
using Numbers = std::vector<std::size_t>;

/// At most `most` of them, in an order that looks random but is always the same.
Numbers shuffled(Numbers numbers, std::size_t most);

class DesignWords {
public:
    /// Takes the vectors that have the operation, and keeps a reference to them.
    DesignWords(const std::vector<TestVector>& vectors, const Operation& operation,
                const std::vector<WordPlace>& unknown);

    const TestVector& first() const { return vectors_[members_.front()]; }
    std::size_t size() const { return actual_.size(); }
    /// The most stored elements that a word has.
    std::size_t depth() const { return depth_; }
    std::uint32_t actual(std::size_t word) const { return actual_[word]; }
    /// It has no x or z, and no bit above its format.
    bool is_valid(std::size_t word) const { return valid_[word]; }
    bool matches(const Words& expected, std::size_t word) const {
        return valid_[word] && expected[word] == actual_[word];
    }
    /// Whether `value`, as this word, is a finite float that is neither zero nor the word's C.
    bool is_ordinary(std::size_t word, std::uint32_t value) const;
    /// The words for which `is_chosen(number)` holds.
    template <typename Predicate>
    Numbers those(const Predicate& is_chosen) const {
        Numbers chosen;
        for (std::size_t word = 0; word < size(); ++word) {
            if (is_chosen(word)) chosen.push_back(word);
        }
        return chosen;
    }

    /// Every word, with that datapath. An integer operation takes none, but may be saturated.
    Words computed(const std::optional<Datapath>& path, std::optional<bool> saturate = {}) const;
    WordPlace place(std::size_t word) const;
    SampledWord sampled(std::size_t word) const;
    Sample sample(const Numbers& words) const;
    /// Up to `most` of the words, those with the fewest terms first.
    std::vector<ExampleWord> smallest(const Numbers& words, const Words& expected,
                                      std::size_t most) const;

private:
    const std::vector<TestVector>& vectors_;
    Numbers members_;  ///< Which vectors, ascending.
    Numbers starts_;   ///< The number of each one's first word.
    std::size_t depth_ = 1;
    Words actual_;
    std::vector<bool> valid_;
};

}  // namespace tcgen05::diagnosis
