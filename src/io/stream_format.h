// What the reader and the writer of streams agree on.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

#include <tcgen05/io/streams.h>

#include "core/support/text.h"

namespace tcgen05::io {

inline constexpr std::string_view stream_format_name = "tcgen05-stream";

// The `op` of the lines that are not instructions.
inline constexpr std::string_view smem_load_op = "load_smem";
inline constexpr std::string_view tmem_load_op = "load_tmem";
inline constexpr std::string_view end_op = "end";

/// The `@` address of a cell. Lanes 128 to 255 are the odd SM's. A column may lie past the end of
/// the memory, so that a design's stray write can be reported.
inline std::uint32_t cell_address(const isa::TmemCell& cell) {
    constexpr std::size_t lanes = isa::TensorMemory::lanes;
    if (cell.sm > 1 || cell.lane >= lanes || cell.column > UINT16_MAX) {
        fail(ErrorCode::buffer, "SM ", cell.sm, ", lane ", cell.lane, ", column ", cell.column,
             " is outside the tensor memories of a pair");
    }
    return isa::tmem_address(cell.sm * lanes + cell.lane, cell.column);
}

inline isa::TmemCell cell_at_address(std::uint32_t address) {
    constexpr unsigned lanes = isa::TensorMemory::lanes;
    return {(address >> 16) / lanes, (address >> 16) % lanes, address & UINT16_MAX, 0};
}

/// Throws unless `isa::play` would take the record on such a machine. It runs no instruction.
inline void require_playable(const isa::StreamRecord& record, isa::Lockstep& scratch) {
    if (const auto* const step = std::get_if<isa::StreamStep>(&record)) {
        scratch.memories(step->sm);
    } else {
        isa::play(record, scratch);
    }
}

}  // namespace tcgen05::io
