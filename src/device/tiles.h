// Cutting a job into tiles that fit the device's buffer.
#pragma once

#include <cstddef>
#include <optional>

#include "device/job.h"

namespace tcgen05::detail {

struct Tile {
    Extent first;
    Extent size;
};

/// Whether C is loaded into D's part of the buffer, which it can be if both lie the same way.
bool c_shares_d(const Job& job);
/// An operand's part of a tile, as it lies in the buffer: line after line, without gaps. The view
/// has no data yet.
MutableView buffer_layout(const Job& job, Role role, const Extent& size);
/// The bytes of the buffer that a tile of this size takes.
std::size_t tile_bytes(const Job& job, const Extent& size);

/// The size of the job's tiles, except at its edges. K is cut only between steps, instructions and
/// words of metadata. Throws `Error` if the buffer is too small for that.
Extent tile_size(const Job& job, std::size_t buffer_bytes);

/// Tiles follow each other along K, then N, then M. Nothing follows the last.
std::optional<Tile> tile_after(const Tile& tile, const Extent& whole, const Extent& size);

}  // namespace tcgen05::detail
