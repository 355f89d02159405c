// Collects the counts of any operations, targets and datapaths, and keeps them apart.
#include <tcgen05/coverage.h>

#include <utility>

#include "core/mma/check.h"

namespace tcgen05 {

std::size_t Coverage::index_of(const Operation& operation, Target target,
                               const std::optional<Datapath>& datapath) const {
    std::size_t index = 0;
    while (index < parts_.size() && !parts_[index].serves(operation, target, datapath)) ++index;
    return index;
}

const CornerCoverage* Coverage::find(const Request& request) const {
    const std::size_t index = index_of(request.operation, request.target, request.datapath);
    return index < parts_.size() ? &parts_[index] : nullptr;
}

CornerCoverage::Counts Coverage::add(const Request& request) {
    require_legal_word(request, 0, 0);
    const auto add_to = [&](CornerCoverage& part) {
        CornerCoverage::Counts counts =
            part.measure(request, words_per_tile_, part.counts().vectors);
        part.add(counts);
        return counts;
    };
    const std::size_t index = index_of(request.operation, request.target, request.datapath);
    if (index < parts_.size()) return add_to(parts_[index]);
    CornerCoverage part(request.operation, request.target, request.datapath);
    CornerCoverage::Counts counts = add_to(part);
    parts_.push_back(std::move(part));
    return counts;
}

void Coverage::add(const CornerCoverage& part) {
    const std::size_t index = index_of(part.operation(), part.target(), part.datapath());
    if (index < parts_.size()) return parts_[index].add(part.counts());
    CornerCoverage added(part.operation(), part.target(), part.datapath());
    added.add(part.counts());
    parts_.push_back(std::move(added));
}

void Coverage::merge(const Coverage& other) {
    Coverage sum = *this;
    for (const CornerCoverage& part : other.parts_) sum.add(part);
    *this = std::move(sum);
}

}  // namespace tcgen05
