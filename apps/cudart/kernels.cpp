// Launches, a kernel's attributes, and occupancy.
#include <array>
#include <tuple>
#include <vector>

#include "session.h"

namespace tcgen05::cudart {

/// `cudaLaunchAttribute`.
struct LaunchAttribute {
    enum class Id { cooperative = 2, cluster = 4, programmatic_event = 7, completion_event = 12 };

    Id id;
    alignas(8) std::array<std::uint32_t, 16> value;
};

/// `cudaLaunchConfig_t`.
struct LaunchConfig {
    gpu::Dim3 grid;
    gpu::Dim3 block;
    std::size_t shared_bytes = 0;
    void* stream = nullptr;
    const LaunchAttribute* attributes = nullptr;
    unsigned attribute_count = 0;
};

/// `cudaFuncAttributes`. What only ptxas knows, such as the registers, is 0.
struct FunctionAttributes {
    std::size_t shared_bytes;
    std::array<std::size_t, 2> constant_and_local_bytes;
    int max_threads;
    int registers;
    int ptx_version;
    int binary_version;
    int cache_mode;
    int max_dynamic_bytes;
    int carveout;
    int needs_cluster;
    gpu::Dim3 cluster;
    int cluster_policy;
    int large_clusters;
};

namespace {

std::uint64_t volume(gpu::Dim3 size) { return std::uint64_t{size.x} * size.y * size.z; }
unsigned max_cluster(const Function& function) { return function.large_clusters ? 16 : 8; }

/// Those of `<<<...>>>`, which nest if an argument launches a kernel too.
std::vector<LaunchConfig>& pushed_configs() {
    thread_local std::vector<LaunchConfig> configs;
    return configs;
}

/// Without the arguments. Priorities, cache policies and preferred clusters are hints.
gpu::Launch launch_of(const Function& function, const LaunchConfig& config) {
    gpu::Launch launch{function.kernel->name, config.grid,         config.block,
                       function.cluster,      config.shared_bytes, {}};
    const std::uint64_t sms = the<Session>().config.timing.sm_count;
    for (unsigned index = 0; index < config.attribute_count; ++index) {
        using Id = LaunchAttribute::Id;
        const auto& [id, value] = config.attributes[index];
        if (id == Id::cluster) launch.cluster = {value[0], value[1], value[2]};
        if (id == Id::cooperative && value[0] != 0 && volume(config.grid) > sms) {
            refuse(Status::cooperative_too_large, "the model holds only ", sms, " CTAs at a time");
        }
        if (id == Id::programmatic_event || id == Id::completion_event) {
            stop("a launch attribute that records an event is not modelled");
        }
    }
    const std::uint64_t cluster = volume(launch.cluster.value_or(gpu::Dim3{}));
    if (cluster == 0 || cluster > max_cluster(function)) {
        refuse(Status::invalid_cluster_size, "a cluster of ", readable_name(launch.entry),
               " has 1 to ", max_cluster(function), " CTAs, not ", cluster);
    }
    return launch;
}

void launch_kernel(const void* stub, const LaunchConfig& config, void** arguments) {
    const Function& function = function_at(stub);
    gpu::Launch launch = launch_of(function, config);
    if (launch.shared_bytes > function.max_dynamic_bytes) {
        refuse(Status::invalid_value, readable_name(launch.entry), " asks for ",
               launch.shared_bytes, " bytes of dynamic shared memory, but may have ",
               function.max_dynamic_bytes,
               ". Raise its cudaFuncAttributeMaxDynamicSharedMemorySize");
    }
    for (const gpu::Parameter& parameter : function.kernel->parameters) {
        const auto* bytes = static_cast<const std::uint8_t*>(pointee(arguments++));
        launch.arguments.emplace_back(bytes, bytes + parameter.bytes);
    }
    try {
        the<Session>().run(*function.program, launch);
    } catch (const Error& error) {
        refuse(Status::invalid_configuration, error.what());
    }
}

void set_attribute(Function& function, int attribute, std::uint32_t value) {
    enum { max_dynamic_bytes = 8, cluster_x = 11, cluster_z = 13, large_clusters = 14, last = 15 };
    if (attribute < max_dynamic_bytes || attribute > last) {
        refuse(Status::invalid_value, "there is no function attribute ", attribute);
    }
    if (attribute == max_dynamic_bytes) {
        const std::size_t total = function.kernel->static_shared_bytes + value;
        if (total > the<Session>().max_shared_bytes()) {
            refuse(Status::invalid_value, readable_name(function.kernel->name), " would have ",
                   total, " bytes of shared memory, but the most is ",
                   the<Session>().max_shared_bytes());
        }
        function.max_dynamic_bytes = value;
    }
    if (attribute == large_clusters) function.large_clusters = value != 0;
    if (attribute >= cluster_x && attribute <= cluster_z && value != 0) {
        gpu::Dim3& size = function.cluster ? *function.cluster : function.cluster.emplace();
        *std::array{&size.x, &size.y, &size.z}.at(static_cast<std::size_t>(attribute - cluster_x)) =
            value;
    }
}

}  // namespace

extern "C" {

unsigned __cudaPushCallConfiguration(gpu::Dim3 grid, gpu::Dim3 block, std::size_t shared_bytes,
                                     void* stream) {
    pushed_configs().push_back({grid, block, shared_bytes, stream});
    return 0;
}

Status __cudaPopCallConfiguration(gpu::Dim3* grid, gpu::Dim3* block, std::size_t* shared_bytes,
                                  void** stream) {
    if (pushed_configs().empty()) stop("a kernel was called without <<<...>>>");
    const LaunchConfig& config = pushed_configs().back();
    std::tie(*grid, *block, *shared_bytes, *stream) =
        std::tie(config.grid, config.block, config.shared_bytes, config.stream);
    pushed_configs().pop_back();
    return Status::success;
}

/// A kernel's handle is its host function.
Status cudaGetKernel(const void** handle, const void* stub) {
    *handle = stub;
    return Status::success;
}
TCGEN05_ALIAS(__cudaGetKernel, cudaGetKernel);

Status cudaLaunchKernelExC(const LaunchConfig* config, const void* stub, void** arguments) {
    return call_launch([&] { launch_kernel(stub, pointee(config), arguments); });
}
TCGEN05_ALIAS(cudaLaunchKernelExC_ptsz, cudaLaunchKernelExC);

Status cudaLaunchKernel(const void* stub, gpu::Dim3 grid, gpu::Dim3 block, void** arguments,
                        std::size_t shared_bytes) {
    return call_launch([&] { launch_kernel(stub, {grid, block, shared_bytes}, arguments); });
}
TCGEN05_ALIAS(cudaLaunchKernel_ptsz, cudaLaunchKernel);
TCGEN05_ALIAS(__cudaLaunchKernel, cudaLaunchKernel);
TCGEN05_ALIAS(__cudaLaunchKernel_ptsz, cudaLaunchKernel);

Status cudaFuncSetAttribute(const void* stub, int attribute, std::uint32_t value) {
    return call(__func__, [&] { set_attribute(function_at(stub), attribute, value); });
}

Status cudaFuncGetAttributes(FunctionAttributes* attributes, const void* stub) {
    return call(__func__, [&] {
        const Function& function = function_at(stub);
        FunctionAttributes& result = pointee(attributes) = {};
        result.shared_bytes = function.kernel->static_shared_bytes;
        result.max_threads = max_threads;
        result.ptx_version = result.binary_version = the<Session>().sm;
        result.max_dynamic_bytes = static_cast<int>(function.max_dynamic_bytes);
        result.cluster = function.cluster.value_or(gpu::Dim3{0, 0, 0});
        result.large_clusters = function.large_clusters ? 1 : 0;
    });
}

/// An SM of the model holds one CTA at a time.
Status cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* ctas, const void* stub, int threads,
                                                     std::size_t shared_bytes) {
    return call(__func__, [&] {
        const bool fits =
            threads <= max_threads && shared_bytes <= function_at(stub).max_dynamic_bytes;
        pointee(ctas) = fits ? 1 : 0;
    });
}
TCGEN05_ALIAS(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
              cudaOccupancyMaxActiveBlocksPerMultiprocessor);

Status cudaOccupancyMaxActiveClusters(int* clusters, const void* stub, const LaunchConfig* config) {
    return call(__func__, [&] {
        const auto size =
            launch_of(function_at(stub), pointee(config)).cluster.value_or(gpu::Dim3{});
        pointee(clusters) = static_cast<int>(the<Session>().config.timing.sm_count / volume(size));
    });
}

Status cudaOccupancyMaxPotentialClusterSize(unsigned* ctas, const void* stub) {
    return call(__func__, [&] { pointee(ctas) = max_cluster(function_at(stub)); });
}

}  // extern "C"

}  // namespace tcgen05::cudart
