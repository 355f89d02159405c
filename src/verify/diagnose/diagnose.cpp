#include <tcgen05/diagnose.h>

#include <algorithm>
#include <cmath>

#include <tcgen05/mma.h>

#include "core/arithmetic/rules.h"
#include "core/support/text.h"
#include "verify/diagnose/groups.h"
#include "verify/diagnose/search.h"
#include "verify/diagnose/undecided.h"
#include "verify/explain/differences.h"

namespace tcgen05 {
namespace diagnosis {
namespace {

/// In additions for each operation, so that the result does not depend on the host's speed.
constexpr std::uint64_t search_effort = 100'000'000;

void require_results(const std::vector<TestVector>& vectors,
                     const std::vector<WordPlace>& unknown) {
    if (vectors.empty()) fail(ErrorCode::value, "there are no vectors to diagnose");
    for (std::size_t i = 0; i < vectors.size(); ++i) {
        const TestVector& vector = vectors[i];
        const std::size_t m = vector.a.rows();
        const std::size_t n = vector.b.columns();
        if (vector.d.rows() != m || vector.d.columns() != n) {
            fail(ErrorCode::shape, "vector ", i, " has ", vector.d.rows(), " x ",
                 vector.d.columns(), " results, but its D is ", m, " x ", n);
        }
        dot(vector.request());  // Throws as `mma` would.
    }
    for (const WordPlace& word : unknown) {
        if (word.vector < vectors.size() && word.row < vectors[word.vector].d.rows() &&
            word.column < vectors[word.vector].d.columns()) {
            continue;
        }
        fail(ErrorCode::value, "an unknown word is at row ", word.row, ", column ", word.column,
             " of vector ", word.vector, ", but there is no such word");
    }
}

class Diagnoser {
public:
    Diagnoser(const DesignWords& words, const DiagnoseOptions& options)
        : words_(words), options_(options), operation_(words.first().operation) {}

    OperationDiagnosis run() {
        found_.operation = operation_;
        found_.words = words_.size();
        choose_reference();
        reference_words_ = words_.computed(reference_);
        found_.mismatches = wrong_with(reference_words_).size();
        expected_ = reference_words_;
        if (reference_) {
            diagnose_adder(*reference_);
        } else {
            diagnose_integers();
        }
        if (!found_.fits) expected_ = reference_words_;
        found_.unexplained = wrong_with(expected_).size();
        found_.groups = found_.fits ? group_unexplained(words_, expected_, found_.datapath)
                                    : group_unknown(words_, expected_);
        if (reference_) found_.near_percent = near_percent();
        return std::move(found_);
    }

private:
    void choose_reference() {
        const TestVector& first = words_.first();
        const bool b200_has_it = needs_own_datapath(operation_) || check(operation_).legal();
        const Target target = b200_has_it ? Target{} : first.target;
        found_.reference = target == Target{} ? "the B200" : name(target);
        if (operation_.d_type == Format::s32) return;
        reference_ = datapath(operation_, target);
        if (needs_own_datapath(operation_)) found_.reference += "'s adder with a bf16 D";
    }

    Numbers wrong_with(const Words& expected) const {
        return words_.those([&](std::size_t word) { return !words_.matches(expected, word); });
    }

    /// Zeros, infinities, NaN and an unchanged C agree by chance, so most of the other words must
    /// be explained too. A narrow enough window gives only those, and so would fit a dead design.
    bool explains_most(const Words& expected) const {
        std::int64_t of_all = 0;
        std::int64_t of_ordinary = 0;
        bool has_ordinary = false;
        for (std::size_t word = 0; word < words_.size(); ++word) {
            if (!words_.is_valid(word)) continue;
            const bool matches = words_.matches(expected, word);
            of_all += matches ? 1 : -1;
            if (!words_.is_ordinary(word, reference_words_[word])) continue;
            if (!matches) --of_ordinary;
            if (matches && words_.is_ordinary(word, expected[word])) ++of_ordinary;
            has_ordinary = true;
        }
        return of_all > 0 && (of_ordinary > 0 || !has_ordinary);
    }

    std::optional<int> near_percent() const {
        std::uint64_t ordinary = 0;
        std::uint64_t near = 0;
        for (const std::size_t word : wrong_with(expected_)) {
            const double expected = decode(operation_.d_type, expected_[word]);
            if (!words_.is_valid(word) || !std::isfinite(expected) || expected == 0) continue;
            ++ordinary;
            const double actual = decode(operation_.d_type, words_.actual(word));
            if (100 * std::abs(actual - expected) <= std::abs(expected)) ++near;
        }
        if (ordinary == 0) return std::nullopt;
        return static_cast<int>(100 * near / ordinary);
    }

    /// Counts the words that `expected_` has right and `otherwise` has wrong.
    void add_difference(FieldDifference difference, const Words& otherwise) {
        const Numbers gained = words_.those([&](std::size_t word) {
            return words_.matches(expected_, word) && !words_.matches(otherwise, word);
        });
        difference.words = gained.size();
        if (gained.empty() && difference.field == "step_length") return;  // It is undecided.
        if (!gained.empty()) difference.example = words_.smallest(gained, otherwise, 1).front();
        found_.differences.push_back(std::move(difference));
    }

    /// An integer sum is exact, and its one choice belongs to the operation.
    void diagnose_integers() {
        Operation other = operation_;
        other.saturate = !other.saturate;
        Words other_words = words_.computed(std::nullopt, other.saturate);
        const bool is_other = wrong_with(other_words).size() < found_.mismatches / 2;
        found_.fits = explains_most(is_other ? other_words : expected_);
        if (!found_.fits || !is_other) return;
        expected_ = std::move(other_words);
        add_difference({"saturate",
                        other.saturate ? "true" : "false",
                        concat(other.saturate ? "the sum saturates" : "the sum wraps",
                               ", so the design's operation is ", name(other)),
                        0,
                        {}},
                       reference_words_);
    }

    std::vector<Datapath> datapaths_of_targets() const {
        std::vector<Datapath> known;
        for (const Target target : targets()) {
            if (check(operation_, target).legal()) known.push_back(datapath(operation_, target));
        }
        return known;
    }

    /// How many words of this depth have about so many products, within limits.
    std::size_t words_for(std::size_t products, std::size_t least, std::size_t most) const {
        return std::clamp(products / words_.depth(), least, most);
    }

    Datapath search(const Datapath& reference, Numbers chosen) {
        std::vector<Datapath> starts = datapaths_of_targets();
        Sample sample = words_.sample(chosen);
        Datapath path = best_datapath(sample, Space(sample, reference), starts, search_effort);
        expected_ = words_.computed(path);

        // A rule that few words show may have none in the sample, so search again with those.
        const std::size_t sampled = chosen.size();
        std::sort(chosen.begin(), chosen.end());
        const Numbers unseen = words_.those([&](std::size_t word) {
            return words_.is_valid(word) && !words_.matches(expected_, word) &&
                   !std::binary_search(chosen.begin(), chosen.end(), word);
        });
        if (unseen.empty() || !explains_most(expected_)) return path;
        for (const std::size_t word : shuffled(unseen, sampled / 8 + 1)) chosen.push_back(word);
        sample = words_.sample(shuffled(chosen, chosen.size()));
        const Datapath second =
            best_datapath(sample, Space(sample, reference), {path}, search_effort / 4);
        Words second_words = words_.computed(second);
        if (wrong_with(second_words).size() >= wrong_with(expected_).size()) return path;
        expected_ = std::move(second_words);
        return second;
    }

    void diagnose_adder(const Datapath& reference) {
        const Numbers chosen =
            shuffled(words_.those([&](std::size_t word) { return words_.is_valid(word); }),
                     words_for(std::size_t{1} << 16, 16, 1000));
        if (chosen.empty()) return;
        // Zeros fill a step that is longer than the vectors, and adding them could pass for a rule.
        Datapath start = reference;
        while (start.step_length % (2 * start.group_size) == 0 &&
               static_cast<std::size_t>(start.step_length / 2) >= words_.depth()) {
            start.step_length /= 2;
        }
        Datapath path = search(start, chosen);
        if (path.step_length == start.step_length && path.order == Order::ascending)
            path.step_length = reference.step_length;  // In this order nothing fills it.
        found_.fits = explains_most(expected_);
        if (!found_.fits) return;
        found_.datapath = path;

        Sample explained = words_.sample(shuffled(
            words_.those([&](std::size_t word) { return words_.matches(expected_, word); }),
            words_for(std::size_t{1} << 17, 16, 10'000)));
        const Space space(explained, reference);
        for (const Field field : space.fields()) {
            if (!space.differs(path, field)) continue;
            Datapath other = space.without(path, field);
            if (!space.allows(other)) other.group_size = 1;
            const DatapathField& row = space.row(field);
            add_difference({std::string(row.name),
                            spelled_value(row, path),
                            difference_in_words(row, path, reference, operation_.d_type),
                            0,
                            {}},
                           words_.computed(other));
        }
        std::stable_sort(
            found_.differences.begin(), found_.differences.end(),
            [](const auto& left, const auto& right) { return left.words > right.words; });
        if (options_.look_for_undecided)
            find_undecided(found_, path, space, explained, words_.first());
    }

    const DesignWords& words_;
    const DiagnoseOptions& options_;
    Operation operation_;
    std::optional<Datapath> reference_;  ///< None for integers.
    Words reference_words_;
    Words expected_;  ///< With the best rule so far.
    OperationDiagnosis found_;
};

}  // namespace
}  // namespace diagnosis

bool Diagnosis::fits() const {
    return std::all_of(operations.begin(), operations.end(),
                       [](const OperationDiagnosis& each) { return each.fits; });
}

std::uint64_t Diagnosis::unexplained() const {
    std::uint64_t total = 0;
    for (const OperationDiagnosis& each : operations) total += each.unexplained;
    return total;
}

PartialDatapath Diagnosis::datapath() const {
    PartialDatapath partial;
    for (const OperationDiagnosis& each : operations) {
        if (each.datapath) partial.operations.push_back({each.operation, *each.datapath});
    }
    return partial;
}

Diagnosis diagnose(const std::vector<TestVector>& vectors, const DiagnoseOptions& options) {
    diagnosis::require_results(vectors, options.unknown);
    Diagnosis result;
    for (const TestVector& vector : vectors) {
        const bool is_new = std::none_of(
            result.operations.begin(), result.operations.end(),
            [&](const OperationDiagnosis& each) { return each.operation == vector.operation; });
        if (!is_new) continue;
        const diagnosis::DesignWords words(vectors, vector.operation, options.unknown);
        result.operations.push_back(diagnosis::Diagnoser(words, options).run());
    }
    return result;
}

}  // namespace tcgen05
