// The loads, products and stores of a job, tile by tile.
#pragma once

#include "device/job_memory.h"

namespace tcgen05::detail {

/// Returns once all of D is stored. If it throws, `result.end` is when the cores will be idle.
void run_tiles(const Job& job, const ModelConfig& config, TileBuffers& buffers, JobMemory& memory,
               DevicePorts& ports, JobResult& result);

}  // namespace tcgen05::detail
