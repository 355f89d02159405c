#include "verify/diagnose/words.h"

#include <algorithm>

#include <tcgen05/mma.h>

#include "core/arithmetic/number.h"
#include "core/support/text.h"
#include "verify/explain/wording.h"
#include "verify/generate/random.h"

namespace tcgen05::diagnosis {
namespace {

bool is_zero_word(const FormatInfo& format, std::uint32_t word) {
    return format.is_integer() ? unpack_integer(format, word) == 0 : unpack(format, word).is_zero();
}

/// The stored elements whose product is not a plain zero.
Numbers telling_products(const SampledWord& word) {
    const Problem problem(word.request);
    const auto is_finite = [](const FormatInfo& format, std::uint32_t bits) {
        return format.is_integer() || unpack(format, bits).is_finite();
    };
    Numbers found;
    for (std::size_t k = 0; k < problem.depth; ++k) {
        const std::uint32_t a = word.request.a.get(word.row, k);
        const std::uint32_t b = word.request.b.get(problem.logical_k(word.row, k), word.column);
        const bool is_zero =
            (is_zero_word(problem.a_format, a) && is_finite(problem.b_format, b)) ||
            (is_zero_word(problem.b_format, b) && is_finite(problem.a_format, a));
        if (!is_zero) found.push_back(k);
    }
    return found;
}

std::uint32_t c_word(const SampledWord& word) {
    return word.request.c.empty() ? 0 : word.request.c.get(word.row, word.column);
}

std::size_t count_terms(const SampledWord& word) {
    const bool has_c = !is_zero_word(info(word.request.operation.d_type), c_word(word));
    return telling_products(word).size() + (has_c ? 1 : 0);
}

std::string sum_as_text(const SampledWord& word) {
    using wording::word_digits;
    constexpr std::size_t most_shown = 4;
    const Problem problem(word.request);
    const Request& request = word.request;
    const Operation& operation = request.operation;
    const Numbers products = telling_products(word);
    std::string text = products.empty() ? "zeros + " : "";
    for (std::size_t i = 0; i < std::min(products.size(), most_shown); ++i) {
        const std::size_t k = products[i];
        text += concat(word_digits(operation.a_type, request.a.get(word.row, k)), " x ",
                       word_digits(operation.b_type,
                                   request.b.get(problem.logical_k(word.row, k), word.column)));
        if (operation.scale_type) {
            const std::size_t block = k / problem.scale_block;
            text += concat(
                " x ", word_digits(*operation.scale_type, request.scale_a.get(word.row, block)),
                " x ", word_digits(*operation.scale_type, request.scale_b.get(word.column, block)));
        }
        text += " + ";
    }
    if (products.size() > most_shown) text += concat(products.size() - most_shown, " more + ");
    return text + word_digits(operation.d_type, c_word(word));
}

}  // namespace

Numbers shuffled(Numbers numbers, std::size_t most) {
    generate::Random random(1, numbers.size());
    const std::size_t kept = std::min(most, numbers.size());
    for (std::size_t i = 0; i < kept; ++i) {
        std::swap(numbers[i], numbers[i + random.below(numbers.size() - i)]);
    }
    numbers.resize(kept);
    return numbers;
}

DesignWords::DesignWords(const std::vector<TestVector>& vectors, const Operation& operation,
                         const std::vector<WordPlace>& unknown)
    : vectors_(vectors) {
    const int bits = info(operation.d_type).bits;
    for (std::size_t i = 0; i < vectors.size(); ++i) {
        if (vectors[i].operation != operation) continue;
        members_.push_back(i);
        starts_.push_back(size());
        depth_ = std::max(depth_, vectors[i].a.columns());
        const View d = vectors[i].d;
        for (std::size_t at = 0; at < d.rows * d.columns; ++at) {
            actual_.push_back(d.get(at / d.columns, at % d.columns));
            valid_.push_back(std::uint64_t{actual_.back()} >> bits == 0);
        }
    }
    for (const WordPlace& word : unknown) {
        const auto member = std::lower_bound(members_.begin(), members_.end(), word.vector);
        if (member == members_.end() || *member != word.vector) continue;
        valid_[starts_[static_cast<std::size_t>(member - members_.begin())] +
               word.row * vectors[word.vector].d.columns() + word.column] = false;
    }
}

bool DesignWords::is_ordinary(std::size_t word, std::uint32_t value) const {
    const FormatInfo& format = info(first().operation.d_type);
    if (format.is_integer()) return false;
    const Number number = unpack(format, value);
    return number.is_finite() && !number.is_zero() && value != c_word(sampled(word));
}

Words DesignWords::computed(const std::optional<Datapath>& path,
                            std::optional<bool> saturate) const {
    Words words(size());
    for (std::size_t i = 0; i < members_.size(); ++i) {
        const TestVector& vector = vectors_[members_[i]];
        const std::size_t m = vector.d.rows();
        const std::size_t n = vector.d.columns();
        Request request =
            vector.request({&words[starts_[i]], m * n * sizeof words[0], 32, m, n, n});
        request.datapath = path;
        request.operation.saturate = saturate.value_or(request.operation.saturate);
        if (m * n == 1) {
            words[starts_[i]] = reference_word(Problem(request), 0, 0);
        } else {
            mma(request);
        }
    }
    return words;
}

WordPlace DesignWords::place(std::size_t word) const {
    const auto after = std::upper_bound(starts_.begin(), starts_.end(), word);
    const auto member = static_cast<std::size_t>(after - starts_.begin()) - 1;
    const std::size_t n = vectors_[members_[member]].d.columns();
    return {members_[member], (word - starts_[member]) / n, (word - starts_[member]) % n};
}

SampledWord DesignWords::sampled(std::size_t word) const {
    const WordPlace at = place(word);
    return {vectors_[at.vector].request(), at.row, at.column, actual_[word]};
}

Sample DesignWords::sample(const Numbers& words) const {
    Sample chosen;
    for (const std::size_t word : words) chosen.push_back(sampled(word));
    return chosen;
}

std::vector<ExampleWord> DesignWords::smallest(const Numbers& words, const Words& expected,
                                               std::size_t most) const {
    constexpr std::size_t most_compared = 4096;
    std::vector<std::pair<std::size_t, std::size_t>> sized;
    for (const std::size_t word : shuffled(words, most_compared)) {
        sized.emplace_back(count_terms(sampled(word)), word);
    }
    std::sort(sized.begin(), sized.end());
    sized.resize(std::min(sized.size(), most));
    std::vector<ExampleWord> examples;
    examples.reserve(sized.size());
    for (const auto& [terms, word] : sized) {
        examples.push_back(
            {place(word), expected[word], actual_[word], terms, sum_as_text(sampled(word))});
    }
    return examples;
}

}  // namespace tcgen05::diagnosis
