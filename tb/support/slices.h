// A timeline that keeps its slices as text.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include <tcgen05/timeline.h>

#include "core/support/text.h"

namespace tcgen05::tb {

struct Slices final : Timeline {
    void add(const Slice& slice) noexcept override {
        lines.push_back(concat(slice.module, '/', slice.unit, ": ", slice.name, ' ', slice.start,
                               '-', slice.end));
    }

    std::vector<std::string> lines;
};

/// The start and the end of each slice that has this in its line.
inline std::vector<std::pair<Cycles, Cycles>> spans_of(const Slices& slices,
                                                       const std::string& what) {
    std::vector<std::pair<Cycles, Cycles>> spans;
    for (const std::string& line : slices.lines) {
        if (line.find(what) == std::string::npos) continue;
        spans.emplace_back(std::stoull(line.substr(line.rfind(' '))),
                           std::stoull(line.substr(line.rfind('-') + 1)));
    }
    return spans;
}

}  // namespace tcgen05::tb
