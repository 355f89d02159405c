// A GPU, through the CUDA runtime.
#include <array>
#include <thread>

#include <cuda_runtime_api.h>

#include "core/support/text.h"
#include "cudart/protocol.h"
#include "device.h"
#include "kernels/find.h"
#include "kernels/warp_forms.h"

namespace tcgen05::hw {
namespace {

void require_success(cudaError_t status, std::string_view doing) {
    if (status == cudaSuccess) return;
    fail(ErrorCode::target, doing, ": ", cudaGetErrorName(status), ", ",
         cudaGetErrorString(status));
}

DeviceInfo describe_gpu(int index) {
    int count = 0;
    require_success(cudaGetDeviceCount(&count), "no usable GPU");
    if (index >= count)
        fail(ErrorCode::target, "there is no GPU ", index, ": this machine has ", count);
    cudaDeviceProp properties{};
    require_success(cudaGetDeviceProperties(&properties, index), "reading the GPU's properties");
    int driver = 0;
    require_success(cudaDriverGetVersion(&driver), "reading the driver's version");

    const int sm = 10 * properties.major + properties.minor;
    const std::optional<Chip> chip = find_chip(sm);
    if (!chip) {
        fail(ErrorCode::target, "GPU ", index, " (", properties.name, ") is sm_", sm,
             ", for which there are no kernels");
    }
    // Under `tcgen05 run`, the runtime itself says that it is the model.
    const bool is_hardware = std::string_view(properties.name).rfind(cudart::device_name, 0) != 0;
    return {index, properties.name, *chip, is_hardware,
            concat(driver / 1000, '.', driver % 1000 / 10)};
}

const void* find_kernel(const std::string& name) {
    for (const auto find : {find_tcgen05_kernel, find_warp_kernel, find_wgmma_kernel}) {
        if (const void* kernel = find(name)) return kernel;
    }
    fail(ErrorCode::target, "there is no kernel ", name);
}

/// It frees its memory only after a launch that ended, since freeing waits for the device.
class Gpu final : public Device {
public:
    Gpu(int index, std::chrono::milliseconds time_limit)
        : info_(describe_gpu(index)), time_limit_(time_limit) {
        require_success(cudaSetDevice(index), "choosing the GPU");
        // Every GPU that has any kernel has this one.
        cudaFuncAttributes attributes{};
        require_success(cudaFuncGetAttributes(&attributes, find_kernel(warp_kernel::names[0])),
                        concat("loading the kernels for ", name(info_.chip),
                               ", which needs a CUDA Toolkit with that target (this build has ",
                               toolkit_version(), ')'));
    }

    const DeviceInfo& info() const override { return info_; }

    Words run(const Launch& launch) override {
        Words output(launch.output_words, unwritten_word);
        void* device_input = upload(launch.input);
        void* device_output = upload(output);
        start(launch, {&device_input, &device_output});
        wait_for(launch);
        require_success(
            cudaMemcpy(output.data(), device_output, bytes_of(output), cudaMemcpyDeviceToHost),
            "reading the results");
        for (void* memory : {device_input, device_output}) {
            require_success(cudaFree(memory), "freeing memory");
        }
        return output;
    }

private:
    static std::size_t bytes_of(const Words& words) { return words.size() * sizeof(std::uint32_t); }

    static void* upload(const Words& words) {
        void* memory = nullptr;
        require_success(cudaMalloc(&memory, bytes_of(words)), "allocating memory");
        require_success(cudaMemcpy(memory, words.data(), bytes_of(words), cudaMemcpyHostToDevice),
                        "writing the operands");
        return memory;
    }

    static void start(const Launch& launch, std::array<void*, 2> arguments) {
        const void* kernel = find_kernel(launch.kernel);
        require_success(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                             static_cast<int>(launch.shared_bytes)),
                        "loading " + launch.kernel);
        cudaLaunchAttribute cluster{};
        cluster.id = cudaLaunchAttributeClusterDimension;
        cluster.val.clusterDim = {launch.cluster_blocks, 1, 1};
        cudaLaunchConfig_t config{};
        config.gridDim = dim3(launch.blocks);
        config.blockDim = dim3(launch.threads);
        config.dynamicSmemBytes = launch.shared_bytes;
        config.attrs = &cluster;
        config.numAttrs =
            launch.cluster_blocks > 1 ? 1 : 0;  // Older GPUs refuse even a cluster of 1.
        require_success(cudaLaunchKernelExC(&config, kernel, arguments.data()),
                        "launching " + launch.kernel);
    }

    /// By polling, because no call that waits has a time limit.
    void wait_for(const Launch& launch) const {
        const auto deadline = std::chrono::steady_clock::now() + time_limit_;
        cudaError_t status = cudaSuccess;
        while ((status = cudaStreamQuery(nullptr)) == cudaErrorNotReady) {
            if (std::chrono::steady_clock::now() > deadline) {
                fail(ErrorCode::limit, launch.kernel, " hangs: it has not ended after ",
                     time_limit_.count(), " ms");
            }
            std::this_thread::sleep_for(std::chrono::microseconds(50));
        }
        require_success(status, "running " + launch.kernel);
    }

    DeviceInfo info_;
    std::chrono::milliseconds time_limit_;
};

}  // namespace

std::unique_ptr<Device> open_gpu(int index, std::chrono::milliseconds time_limit) {
    return std::make_unique<Gpu>(index, time_limit);
}

std::string toolkit_version() { return TCGEN05_TOOLKIT; }

}  // namespace tcgen05::hw
