#include "gpu/tcgen05/stream_loads.h"

#include <cstring>

#include "gpu/tcgen05/smem_matrix.h"

namespace tcgen05::isa {
namespace {

std::vector<Region::Range> changed_units(const Region& region, const SharedMemory& wanted,
                                         const SharedMemory& known) {
    std::vector<Region::Range> runs;
    for (const Region::Range& range : region.ranges()) {
        if (range.first >= tmem_base) break;
        for (std::size_t at = range.first / unit_bytes * unit_bytes; at < range.end;
             at += unit_bytes) {
            if (std::memcmp(wanted.data() + at, known.data() + at, unit_bytes) == 0) continue;
            // To load one unit in between takes less room in a file than another record.
            if (runs.empty() || at > runs.back().end + unit_bytes) runs.push_back({at, at});
            runs.back().end = at + unit_bytes;
        }
    }
    return runs;
}

}  // namespace

void append_loads(const Region& region, const Memories& wanted, Memories& known, unsigned sm,
                  std::vector<StreamRecord>& records) {
    for (const auto [first, end] : changed_units(region, wanted.smem, known.smem)) {
        const std::uint8_t* const bytes = wanted.smem.data();
        std::copy(bytes + first, bytes + end, known.smem.data() + first);
        records.emplace_back(
            SmemLoad{sm, static_cast<std::uint32_t>(first), {bytes + first, bytes + end}});
    }
    TmemLoad load;
    for_each_cell(region, [&](unsigned lane, unsigned column) {
        const std::uint32_t word = wanted.tmem.at(lane, column);
        if (known.tmem.at(lane, column) == word) return;
        known.tmem.at(lane, column) = word;
        load.cells.push_back({sm, lane, column, word});
    });
    if (!load.cells.empty()) records.emplace_back(std::move(load));
}

}  // namespace tcgen05::isa
