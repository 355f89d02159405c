// How `tcgen05 run` and the stand-in, in each of the program's processes, tell each other things.
#pragma once

#include "core/support/text.h"

namespace tcgen05::cudart {

// Environment variables, which the command sets.
inline constexpr const char* config_variable = "TCGEN05_RUN_CONFIG";  ///< As JSON.
inline constexpr const char* sm_variable = "TCGEN05_RUN_SM";          ///< 100 or 120.
inline constexpr const char* threads_variable = "TCGEN05_RUN_THREADS";
inline constexpr const char* trace_variable =
    "TCGEN05_RUN_TRACE";  ///< Not empty if it wants slices.
/// The absolute path of the stream to save. Empty for none.
inline constexpr const char* stream_variable = "TCGEN05_RUN_STREAM";
/// The number of that stream's launch, and the x, y and z of its CTA.
inline constexpr const char* stream_place_variable = "TCGEN05_RUN_STREAM_PLACE";
/// A file that every process appends lines to. It vanishes when the command ends.
inline constexpr const char* log_variable = "TCGEN05_RUN_LOG";

/// The first character of a line of the log. Spaces separate the fields, and names are quoted.
enum class Entry : char {
    launch = 'L',   ///< The kernel's symbol, its name and its cycles.
    slice = 'S',    ///< The module, unit, name, index, start and end.
    stream = 'W',   ///< The stream has been written.
    fault = 'F',    ///< A kernel had a fault, or its launch was refused.
    stopped = 'X',  ///< A process could not go on.
};

inline std::string nvcc_command(int sm) {
    return concat("nvcc -cudart shared --no-compress -gencode arch=compute_", sm, "a,code=compute_",
                  sm, 'a');
}

/// How the device's name starts. By this a program can tell the model from a GPU.
inline constexpr const char* device_name = "tcgen05 model";

}  // namespace tcgen05::cudart
