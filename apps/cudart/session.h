// What the parts of the stand-in share. tb/cudart/calls.cu holds its numbers and layouts to
// NVIDIA's headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <set>
#include <string>

#include <tcgen05/gpu/launch.h>

#include "console.h"
#include "core/support/text.h"
#include "protocol.h"

/// Exports `function` under another name. It ignores any further arguments, such as a stream.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `name`.
#define TCGEN05_ALIAS(name, function) decltype(function) name __attribute__((alias(#function)))

namespace tcgen05::cudart {

/// `cudaError_t`. The driver's `CUresult` has the same numbers.
enum class Status {
    success = 0,
    invalid_value = 1,
    memory_allocation = 2,
    invalid_configuration = 9,
    invalid_symbol = 13,
    invalid_direction = 21,
    invalid_function = 98,
    invalid_device = 101,
    invalid_handle = 400,
    illegal_address = 700,
    launch_timeout = 702,
    illegal_instruction = 715,
    misaligned_address = 716,
    launch_failure = 719,
    cooperative_too_large = 720,
    tensor_memory_leak = 721,
    invalid_cluster_size = 912,
};

/// A call that a GPU would refuse too. An `Error` stands for `invalid_value`.
struct Refusal {
    Status status;
    std::string reason;
};

template <typename... Parts>
[[noreturn]] void refuse(Status status, const Parts&... parts) {
    throw Refusal{status, concat(parts...)};
}

template <typename Value>
Value& pointee(Value* pointer) {
    if (pointer == nullptr) refuse(Status::invalid_value, "a pointer is null");
    return *pointer;
}

// A B200's limits.
inline constexpr int max_threads = 1024;
inline constexpr std::size_t default_shared_bytes = 48 << 10;  ///< A kernel must opt in to more.
inline constexpr std::size_t reserved_shared_bytes = 1024;
/// Of the runtime and the driver. For earlier drivers, CUTLASS patches a bit of each tensor map.
inline constexpr int runtime_version = 13020;

/// One process's device. Every call does its work at once, so all streams are always idle.
class Session {
public:
    Session();

    std::size_t max_shared_bytes() const {
        return config.timing.smem_bytes - reserved_shared_bytes;
    }
    /// Runs the kernel and reports on it. As on a GPU, a fault shows in the calls that follow.
    void run(const gpu::Program& program, const gpu::Launch& launch);

    ModelConfig config;
    int sm = 0;      ///< The compute capability.
    Cycles now = 0;  ///< Only kernels take time.
    Status fault = Status::success;
    std::recursive_mutex mutex;
    cli::Console warnings;

private:
    /// Counts the launches that could be saved as a stream, and says whether this is the one.
    bool is_streamed(const gpu::Program& program, const gpu::Launch& launch);
    void show(gpu::Report report);

    unsigned threads_ = 0;
    std::uint64_t launches_ = 0;
    std::optional<std::uint64_t> launches_before_stream_;  ///< Empty if no stream is to come.
    gpu::Dim3 stream_cta_;
    std::set<std::string> shown_;  ///< The kernels and warnings that a report has named.
};

/// A process's only `State`. It is never destroyed, since programs call the runtime as they exit.
template <typename State>
State& the() {
    static State& state = *new State;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
    return state;
}

/// Does the work of the API's `function`, and returns its status. Says why it refuses a call,
/// since many programs do not check.
Status call(const char* function, const std::function<void()>& work);
/// The same for a launch. One that is refused fails the run, since its kernel was never checked.
Status call_launch(const std::function<void()>& work);
Status& last_error();
/// A kernel's name as in the source, cut short: one of CUTLASS's fills a screen.
std::string readable_name(const std::string& symbol);
/// Ends the process, for what a GPU could do but the model cannot.
[[noreturn]] void stop(const std::string& message);

gpu::GlobalMemory& global_memory();
/// Makes a program's variable reachable, and returns its pointer.
void* map_variable(const gpu::Variable& variable, bool is_managed);
/// The pointer to a part of the `__device__` or `__constant__` variable that `symbol` stands for.
void* symbol_address(const void* symbol, std::size_t offset, std::size_t bytes);

/// A `__global__` function, with what `cudaFuncSetAttribute` has set.
struct Function {
    const gpu::Program* program = nullptr;
    const gpu::Kernel* kernel = nullptr;
    std::size_t max_dynamic_bytes = 0;
    bool large_clusters = false;
    std::optional<gpu::Dim3> cluster;
};

/// The kernel that a host function stands for. The first use reads its PTX.
Function& function_at(const void* stub);

}  // namespace tcgen05::cudart
