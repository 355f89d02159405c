// Runs compiled kernels, given as PTX. See docs/kernels.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <tcgen05/config.h>
#include <tcgen05/gpu/global_memory.h>
#include <tcgen05/gpu/tensor_map.h>
#include <tcgen05/mma.h>
#include <tcgen05/statistics.h>
#include <tcgen05/timeline.h>

namespace tcgen05::isa {
class StreamSink;
}  // namespace tcgen05::isa

namespace tcgen05::gpu {

struct Dim3 {
    std::uint32_t x = 1;
    std::uint32_t y = 1;
    std::uint32_t z = 1;
};

/// One `.param` of a kernel.
struct Parameter {
    std::string name;
    std::string type;  ///< As in PTX, without the dot: `u64`, `f32`, or `b8` for a struct.
    std::size_t bytes = 0;
    bool is_pointer = false;  ///< It is marked `.ptr`, as Triton's are and nvcc's may be.
};

/// One `.entry`.
struct Kernel {
    std::string name;
    std::vector<Parameter> parameters;
    std::optional<Dim3> block;    ///< Its `.reqntid`.
    std::optional<Dim3> cluster;  ///< Its `.reqnctapercluster`.
    std::size_t static_shared_bytes = 0;
};

/// A `.global` or `.const` variable of a program. It keeps its value from launch to launch.
struct Variable {
    std::uint64_t address = 0;
    std::uint8_t* data = nullptr;
    std::size_t bytes = 0;
};

struct LoadedModule;

/// A PTX module. Copies share its variables.
class Program {
public:
    /// Throws `Error` for text that is not PTX. Messages call the text `name`.
    explicit Program(std::string_view ptx, std::string name = "ptx");

    const std::vector<Kernel>& kernels() const;
    /// An empty name stands for the only kernel. Throws if there is no such kernel.
    const Kernel& kernel(std::string_view name = {}) const;
    std::optional<Variable> variable(std::string_view name) const;

    LoadedModule& loaded() const { return *loaded_; }  ///< Not part of the interface.

private:
    std::shared_ptr<LoadedModule> loaded_;
};

/// The bytes of one parameter: a number, a device address, an encoded tensor map or a struct.
using Argument = std::vector<std::uint8_t>;

template <typename Value>
Argument argument(const Value& value) {
    static_assert(std::is_trivially_copyable_v<Value> && !std::is_pointer_v<Value>,
                  "pass a device address, not a host pointer");
    Argument bytes(sizeof value);
    std::memcpy(bytes.data(), &value, sizeof value);
    return bytes;
}

struct Launch {
    std::string entry;  ///< May be empty if the program has one kernel.
    Dim3 grid;          ///< In CTAs.
    Dim3 block;
    std::optional<Dim3> cluster;   ///< If empty, what the kernel requires, or else one CTA.
    std::size_t shared_bytes = 0;  ///< Dynamic shared memory.
    std::vector<Argument> arguments;
};

struct Progress {
    std::uint64_t ctas_done = 0;
    std::uint64_t ctas = 0;
    std::uint64_t instructions = 0;
    Cycles cycle = 0;  ///< Every SM has got this far. It never goes back.
};

struct RunOptions {
    HostOptions host;
    /// Gets each SM's work, in cycles counted from `first_cycle`.
    Timeline* timeline = nullptr;
    Cycles first_cycle = 0;
    /// Runs on the modules' clock, `timing.clock_hz`, and leaves the launch's cost to the caller.
    bool in_module = false;
    /// Called many times a second. To stop the run, throw from it.
    std::function<void(const Progress&)> on_progress;
    /// Gets what the kernel prints. If empty, that goes to standard output.
    std::function<void(std::string_view)> on_print;
    /// Gets the tensor-core instructions of `stream_cta`, with their data and outcomes. In a kernel
    /// with `cta_group::2`, it gets those of that CTA's pair. See docs/signoff.md.
    isa::StreamSink* stream = nullptr;
    Dim3 stream_cta{0, 0, 0};
};

struct Report {
    std::string kernel;
    Cycles cycles =
        0;  ///< The launch, and until the last CTA has ended and its stores have landed.
    Cycles launch_cycles = 0;
    std::uint64_t clock_hz = 0;
    std::uint64_t ctas = 0;
    std::uint64_t instructions = 0;  ///< PTX instructions, counted once for a warp.
    std::vector<Statistics> sms;     ///< The tensor core of each SM that got a CTA.
    /// The instructions that ran whose bits a GPU may give differently, such as `ex2.approx.f32`.
    std::vector<std::string> approximate;
    std::vector<std::string> warnings;  ///< Rules in use that no device has confirmed.
    /// The shares of the time after the launch in which L2 and DRAM were busy, and in which the
    /// power limit slowed the busiest tensor core.
    double l2_share = 0;
    double dram_share = 0;
    double power_share = 0;

    double seconds() const { return static_cast<double>(cycles) / static_cast<double>(clock_hz); }
};

/// The clock of a launch, which is the forecast's: `timing.clock_hz` x `timing.gemm.clock_boost`.
std::uint64_t kernel_clock_hz(const ModelConfig& config);

/// A few lines for people: the time, the tensor cores' utilisation and stalls, and any warnings.
std::string format_report(const Report& report);

enum class Fault {
    not_modelled,  ///< The kernel has an instruction that the model lacks.
    illegal,       ///< An illegal descriptor, operand or use of a barrier.
    out_of_bounds,
    misaligned,
    race,  ///< Also a missing proxy fence.
    deadlock,
    endless,  ///< It passed `gpu.max_instructions`.
    leak,     ///< It left tensor memory allocated.
    trap,     ///< It ran `trap`, or an assertion failed.
};

std::string_view name(Fault fault);

/// Where a kernel went wrong.
struct Site {
    std::size_t line = 0;     ///< In the PTX.
    std::string source;       ///< `file:line`, if the PTX says.
    std::optional<Dim3> cta;  ///< Empty for a fault that is found before the kernel starts.
    std::optional<Dim3> thread;
};

/// The message has the site too.
class KernelError : public Error {
public:
    KernelError(Fault fault, Site site, const std::string& message)
        : Error(ErrorCode::value, message),
          fault_(fault),
          site_(std::make_shared<Site>(std::move(site))) {}

    Fault fault() const noexcept { return fault_; }
    const Site& site() const noexcept { return *site_; }

private:
    Fault fault_;
    std::shared_ptr<const Site> site_;  ///< An exception must copy without throwing.
};

/// Runs the whole grid. Throws `Error` for a launch that does not fit the kernel or the machine,
/// and `KernelError` at the first fault, when memory holds what the kernel has written so far.
Report launch(const Program& program, const Launch& launch, GlobalMemory& memory,
              const ModelConfig& config = {}, const RunOptions& options = {});

}  // namespace tcgen05::gpu
