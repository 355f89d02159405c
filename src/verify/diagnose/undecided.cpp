#include "verify/diagnose/undecided.h"

#include <algorithm>
#include <set>

#include <tcgen05/generate.h>
#include <tcgen05/mma.h>
#include <tcgen05/named_datapaths.h>

#include "core/support/text.h"
#include "verify/explain/differences.h"

namespace tcgen05::diagnosis {
namespace {

/// A word that refutes one value mostly refutes its neighbour too, so it moves to the front.
bool gives_all(const Datapath& path, std::vector<SampledWord*>& words) {
    const auto wrong = std::find_if(words.begin(), words.end(), [&](SampledWord* word) {
        return word->with(path) != word->actual;
    });
    if (wrong == words.end()) return true;
    std::rotate(words.begin(), wrong, wrong + 1);
    return false;
}

/// Such as "none or 30 to 48".
std::string listed(const DatapathField& field, const std::vector<Datapath>& paths) {
    const bool is_number = field.name_of == nullptr && field.highest > 1;
    std::vector<std::string> parts;
    for (std::size_t first = 0, last = 0; first < paths.size(); first = ++last) {
        while (is_number && last + 1 < paths.size() && field.get(paths[last]) &&
               std::int64_t{*field.get(paths[last])} + 1 == *field.get(paths[last + 1])) {
            ++last;
        }
        parts.push_back(spelled_value(field, paths[first]));
        if (last > first) parts.back() += " to " + spelled_value(field, paths[last]);
    }
    return alternatives(parts, [](const std::string& part) { return part; });
}

/// New vectors, from which those that tell datapaths apart are picked.
class Probes {
public:
    Probes(const TestVector& like, const Datapath& path) {
        constexpr std::size_t most_vectors = 6000;
        constexpr std::size_t most_products = std::size_t{1} << 24;
        constexpr std::size_t most_tried_products = std::size_t{1} << 17;
        const Request shape = like.request();
        // A seed that the user's own vectors are unlikely to have.
        const Generator generator(
            {like.operation, like.target, path, 0xd1a6, shape.m(), shape.n(), shape.k()});
        const std::size_t words = shape.m() * shape.n();
        const std::size_t count = std::clamp<std::size_t>(
            std::min(most_products / words, most_tried_products) / shape.k(), 1, most_vectors);
        vectors_.reserve(count);
        for (std::size_t i = 0; i < count; ++i) {
            TestVector& vector = vectors_.emplace_back(generator.at(i));
            if (like.instruction_k != 0 || like.c_shift != 0) {
                vector.instruction_k = like.instruction_k;
                vector.c_shift = like.c_shift;
                mma(vector.request(vector.d));
            }
        }
        // A few words of each tile are enough.
        const std::size_t aimed = std::min({shape.m(), shape.n(), std::size_t{4}});
        for (std::size_t i = 0; i < count * aimed; ++i) {
            const TestVector& vector = vectors_[i / aimed];
            words_.push_back(
                {vector.request(), i % aimed, i % aimed, vector.d.get(i % aimed, i % aimed)});
        }
    }

    /// Picks vectors on which `other` differs, unless enough of those picked already do.
    bool tell_apart(const Datapath& other) {
        constexpr int wanted = 3;  // One alone might run into a bug of the design.
        int found = 0;
        const auto differs = [&](std::size_t i) {
            return words_[i].with(other) != words_[i].actual;
        };
        for (auto i = picked_.begin(); i != picked_.end() && found < wanted; ++i) {
            if (differs(*i)) ++found;
        }
        for (std::size_t i = 0; i < words_.size() && found < wanted; ++i) {
            if (picked_.count(i) != 0 || !differs(i)) continue;
            picked_.insert(i);
            ++found;
        }
        return found > 0;
    }

    std::vector<TestVector> picked() const {
        std::set<std::size_t> numbers;
        for (const std::size_t word : picked_)
            numbers.insert(word / (words_.size() / vectors_.size()));
        std::vector<TestVector> vectors;
        vectors.reserve(numbers.size());
        for (const std::size_t number : numbers) vectors.push_back(vectors_[number]);
        return vectors;
    }

private:
    std::vector<TestVector> vectors_;
    Sample words_;
    std::set<std::size_t> picked_;
};

/// The datapaths with each value of the field that gives all the words, in ascending order.
std::vector<Datapath> equally_good(Field field, const Datapath& path, const Space& space,
                                   std::vector<SampledWord*>& words) {
    std::vector<Datapath> equal;
    for (const FieldValue value : space.values(field, path, Reach::all)) {
        const Datapath other = space.with(path, field, value);
        if (other == path || (space.allows(other) && gives_all(other, words)))
            equal.push_back(other);
    }
    return equal;
}

}  // namespace

void find_undecided(OperationDiagnosis& found, const Datapath& path, const Space& space,
                    Sample& explained, const TestVector& like) {
    std::vector<SampledWord*> words;
    for (SampledWord& word : explained) words.push_back(&word);
    Probes probes(like, path);
    for (const Field field : space.fields()) {
        if (!space.acts(field, path)) continue;
        const std::vector<Datapath> equal = equally_good(field, path, space, words);
        if (equal.size() < 2) continue;
        const DatapathField& row = space.row(field);
        UndecidedField open{std::string(row.name), listed(row, equal)};
        for (const Datapath& other : equal) {
            if (other != path && probes.tell_apart(other)) open.decidable = true;
        }
        found.undecided.push_back(std::move(open));
    }
    for (const NamedDatapath& unit : named_datapaths()) {
        if (!has_operation(unit, found.operation)) continue;
        const Datapath other = named_datapath(unit.name, found.operation);
        if (!gives_all(other, words)) continue;
        found.named.emplace_back(unit.name);
        probes.tell_apart(other);
    }
    found.deciding_vectors = probes.picked();
}

}  // namespace tcgen05::diagnosis
