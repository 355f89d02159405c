// The counts of one operation, target and datapath.
#include <algorithm>
#include <limits>

#include <tcgen05/coverage.h>

#include "core/arithmetic/datapath_field.h"
#include "core/arithmetic/rules.h"
#include "core/mma/check.h"
#include "core/support/text.h"
#include "machine/own_datapath.h"
#include "verify/coverage/bins.h"

namespace tcgen05 {
namespace {

/// Before any word is measured, and with all the rows and columns that a sample leaves out.
void require_legal_inputs(const Request& request) {
    require_legal_word(request, 0, 0);
    for (std::size_t i = 1; i < std::max(request.m(), request.n()); ++i) {
        require_legal_word(request, i % request.m(), i % request.n());
    }
}

/// Of one vector, before any of its words is measured.
CornerCoverage::Counts counts_of(const Request& request, std::uint64_t words, std::size_t bins) {
    return {1, words, 0, request.k(), request.c_shift, std::vector<std::uint64_t>(bins)};
}

void count_word(CornerCoverage::Counts& counts, const Request& request, std::size_t row,
                std::size_t column) {
    const generate::BinSet reached = generate::reached_bins(request, row, column);
    for (std::size_t i = 0; i < counts.bins.size(); ++i) {
        if (reached.has(i)) ++counts.bins[i];
    }
    ++counts.measured_words;
}

}  // namespace

std::vector<std::string> corner_bins(const Request& request, std::size_t row, std::size_t column) {
    const generate::BinSet reached = generate::reached_bins(request, row, column);
    std::vector<std::string> names;
    for (std::size_t i = 0; i < generate::bin_count; ++i) {
        if (reached.has(i)) names.push_back(generate::bin_table()[i].name);
    }
    return names;
}

CornerCoverage::CornerCoverage(const Generator& generator)
    : CornerCoverage(generator.config().operation, generator.config().target,
                     generator.config().datapath, generator.config().k) {}

CornerCoverage::CornerCoverage(const Operation& operation, Target target,
                               const std::optional<Datapath>& datapath)
    : CornerCoverage(operation, target, datapath, 0) {}

CornerCoverage::CornerCoverage(const Operation& operation, Target target,
                               const std::optional<Datapath>& datapath, std::size_t k)
    : operation_(operation), target_(target), k_(k), bins_(generate::bin_table()) {
    require_legal(operation, target, datapath.has_value());
    if (datapath) require_legal(operation, *datapath);
    if (is_own_datapath(datapath, operation, target)) datapath_ = datapath;
    if (k != 0) bins_.pop_back();  // `full_depth` says nothing about vectors of one chosen depth.
    counts_.bins.resize(bins_.size());
    find_possible_bins();
}

void CornerCoverage::find_possible_bins() {
    Request shape;
    shape.operation = operation_;
    shape.target = target_;
    shape.datapath = datapath_;
    shape.c_shift = counts_.largest_c_shift;
    // No step spans instructions, so a deeper vector reaches no more than a full instruction does.
    shape.a.columns = k_ != 0 ? stored_k(operation_, k_) : generate::full_instruction_depth(shape);
    const generate::BinSet possible = generate::possible_bins(Problem(shape));
    for (std::size_t i = 0; i < bins_.size(); ++i) bins_[i].possible = possible.has(i);
}

bool CornerCoverage::serves(const Operation& operation, Target target,
                            const std::optional<Datapath>& datapath) const {
    if (operation != operation_ || target != target_) return false;
    return datapath_ ? datapath == datapath_ : !is_own_datapath(datapath, operation, target);
}

std::string CornerCoverage::arithmetic() const {
    std::string text = name(target_);
    if (!datapath_) return text;
    text += ", own datapath";
    const Datapath base =
        needs_own_datapath(operation_) ? Datapath{} : tcgen05::datapath(operation_, target_);
    for (const DatapathField& field : datapath_fields()) {
        const FieldValue value = field.get(*datapath_);
        if (value != field.get(base)) text += concat(' ', field.name, '=', field.text(value));
    }
    return text;
}

void CornerCoverage::add(const TestVector& vector, std::size_t row, std::size_t column) {
    if (vector.operation != operation_) {
        fail(ErrorCode::operation, "the vector is for ", name(vector.operation),
             ", but this coverage is for ", name(operation_));
    }
    const Request request = vector.request();
    Counts counts = counts_of(request, 1, bins_.size());
    count_word(counts, request, row, column);
    add(counts);
}

CornerCoverage::Counts CornerCoverage::measure(const Request& request, std::size_t most_words,
                                               std::uint64_t number) const {
    require_legal_inputs(request);
    if (!serves(request.operation, request.target, request.datapath)) {
        fail(ErrorCode::operation, "this coverage is only for ", name(operation_), " on ",
             arithmetic());
    }
    const std::size_t n = request.n();
    const std::uint64_t words = std::uint64_t{request.m()} * n;
    const bool is_sampled = most_words != 0 && most_words < words;
    // A prime that does not divide the tile's size, so that no word comes twice.
    constexpr std::uint64_t prime = 16'777'259;
    const std::uint64_t stride = is_sampled && words % prime != 0 ? prime : 1;

    Counts counts = counts_of(request, words, bins_.size());
    std::uint64_t word = number % words * most_words % words * stride % words;
    for (std::uint64_t left = is_sampled ? most_words : words; left > 0; --left) {
        count_word(counts, request, word / n, word % n);
        word = (word + stride) % words;
    }
    return counts;
}

void CornerCoverage::add(const Counts& counts) {
    if (counts.bins.size() != bins_.size()) {
        fail(ErrorCode::value, "there are counts of ", counts.bins.size(), " bins, not of ",
             bins_.size());
    }
    const std::uint64_t fullest = *std::max_element(counts.bins.begin(), counts.bins.end());
    if (counts.vectors == 0 || counts.measured_words < std::max(counts.vectors, fullest) ||
        counts.words < counts.measured_words) {
        fail(ErrorCode::value, "the counts contradict each other: ", counts.vectors,
             " vectors, with ", counts.words, " words, of which ", counts.measured_words,
             " were measured and ", fullest, " are in one bin");
    }
    // No other count is larger than `words`.
    if (counts.words > std::numeric_limits<std::uint64_t>::max() - counts_.words) {
        fail(ErrorCode::limit, name(operation_), " would have 2^64 words or more");
    }
    counts_.vectors += counts.vectors;
    counts_.words += counts.words;
    counts_.measured_words += counts.measured_words;
    counts_.largest_k = std::max(counts_.largest_k, counts.largest_k);
    for (std::size_t i = 0; i < bins_.size(); ++i) {
        bins_[i].words = counts_.bins[i] += counts.bins[i];
    }
    if (counts.largest_c_shift > counts_.largest_c_shift) {
        counts_.largest_c_shift = counts.largest_c_shift;
        find_possible_bins();
    }
}

}  // namespace tcgen05
