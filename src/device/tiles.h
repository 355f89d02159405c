// Cutting a job into tiles that fit the device's buffer.
#pragma once

#include <cstddef>
#include <optional>

#include "device/job.h"

namespace tcgen05::detail {

struct Tile {
    Extent first;
    Extent size;
    std::size_t batch = 0;
};

/// The part of the buffer in which the core sums: D's, or with an epilogue C's, even without a C.
inline Role accumulator_role(const Job& job) { return job.epilogue ? c : d; }
/// Whether C is loaded into D's part of the buffer, which it can be if both lie the same way.
bool c_shares_d(const Job& job);
/// An operand's part of a tile, as it lies in the buffer: line after line, without gaps. The view
/// has no data yet. A bias keeps only one of the rows or columns that it repeats.
MutableView buffer_layout(const Job& job, Role role, const Extent& size);
/// The bytes of the buffer that a tile of this size takes.
std::size_t tile_bytes(const Job& job, const Extent& size);

/// The size of the job's tiles, except at its edges. K is cut only between steps, instructions and
/// words of metadata, and N between the scale blocks of D. Throws `Error` if the buffer is too
/// small for that.
Extent tile_size(const Job& job, const ModelConfig& config);

/// The first tile of the next part of D: along N, then M, then the batches. None follows the last.
std::optional<Tile> part_after(const Tile& tile, const Job& job, const Extent& size);

}  // namespace tcgen05::detail
