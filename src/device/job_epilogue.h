// A job's epilogue: its record, and what it does to a finished tile.
#pragma once

#include <optional>

#include <tcgen05/device/interface.h>
#include <tcgen05/quantise.h>
#include <tcgen05/timing.h>

#include "gemm/epilogue.h"

namespace tcgen05::detail {

struct JobEpilogue {
    EpilogueSteps steps;                ///< With `blocks`, they end in f32.
    std::optional<BlockFormat> blocks;  ///< Along N.
    std::optional<float> tensor_scale;

    Format out_type() const { return blocks ? blocks->element_type : steps.out_type; }
};

/// All but the record's operands. Throws `Fault` with the address of the descriptor.
JobEpilogue decode_epilogue(const tcgen05_dev_epilogue& record, std::uint64_t address);

/// From the accumulator's words to D and its scales. The tile starts at a scale block.
void apply_epilogue(const JobEpilogue& epilogue, const View& accumulator, Format d_type,
                    const View& bias, const MutableView& out, const MutableView& scales);

/// The elements of D that pass through a core's epilogue in a cycle.
constexpr Cycles epilogue_width = 128;

}  // namespace tcgen05::detail
