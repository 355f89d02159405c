// The loads that give a stream's memories the bytes that its next instruction reads.
#pragma once

#include <algorithm>
#include <vector>

#include <tcgen05/isa/stream.h>

#include "gpu/tcgen05/footprint.h"

namespace tcgen05::isa {

/// Calls `visit(lane, column)` for each cell that has a byte in the region, in ascending order.
template <typename Visit>
void for_each_cell(const Region& region, const Visit& visit) {
    std::size_t cell = 0;
    for (const Region::Range& range : region.ranges()) {
        if (range.first < tmem_base) continue;
        cell = std::max(cell, (range.first - tmem_base) / 4);
        for (; tmem_base + 4 * cell < range.end; ++cell) {
            visit(static_cast<unsigned>(cell / TensorMemory::columns),
                  static_cast<unsigned>(cell % TensorMemory::columns));
        }
    }
}

/// `known` is what the stream has so far given SM `sm`. This appends loads for the cells and
/// 16-byte units of the region in which `wanted` differs, and applies them to `known`.
void append_loads(const Region& region, const Memories& wanted, Memories& known, unsigned sm,
                  std::vector<StreamRecord>& records);

}  // namespace tcgen05::isa
