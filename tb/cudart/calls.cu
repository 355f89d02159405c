// Uses the runtime as programs do, through NVIDIA's own headers. The argument names what to do.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include <cuda.h>

#define CHECK(holds) ((holds) ? 0 : (std::printf("line %d: %s\n", __LINE__, #holds), exit(3), 0))
#define OK(call) CHECK((call) == 0)
#define FAILS(call, error) \
    CHECK((call) == error && std::string_view(cudaGetErrorName(cudaGetLastError())) == #error)

__device__ int total = 1000;
__constant__ int weights[2];
__managed__ int threads_run;

__device__ __noinline__ int weigh(int value) { return weights[value % 2] * value; }

__global__ void sum(const int* values) {
    atomicAdd(&total, weigh(values[blockIdx.x * blockDim.x + threadIdx.x]));
    atomicAdd(&threads_run, 1);
    if (blockIdx.x == 1 && threadIdx.x == 5) printf("thread %d of %s: %.1f\n", 5, "sum", 0.5);
}

struct Where {
    char padding;
    int* ranks;
};

__global__ void rank_in_cluster(Where where) {
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(where.ranks[blockIdx.x]));
}

__global__ void store(int* to, int index) { to[index] = index; }

__global__ void spin(volatile int* flag) {
    printf("spinning\n");
    while (*flag == 0) continue;
}

__global__ void load_box(const __grid_constant__ CUtensorMap map, int* to) {
    __shared__ alignas(128) int box[8];
    __shared__ std::uint64_t barrier;
    asm volatile(
        "{ .reg .pred done; mbarrier.init.shared.b64 [%1], 1; fence.proxy.async;"
        "mbarrier.arrive.expect_tx.shared.b64 _, [%1], 32;"
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%0], [%2, {4, 1}], [%1];"
        "again: mbarrier.try_wait.parity.shared.b64 done, [%1], 0; @!done bra again; }"
        :
        : "l"(__cvta_generic_to_shared(box)), "l"(__cvta_generic_to_shared(&barrier)), "l"(&map)
        : "memory");
    for (int i = 0; i < 8; ++i) to[i] = box[i];
}

int* counting_to(int count) {
    int* values = nullptr;
    OK(cudaMallocManaged(&values, count * sizeof(int)));
    for (int i = 0; i < count; ++i) values[i] = i;
    return values;
}

void kernels() {
    const int two_and_three[] = {2, 3};
    cudaStream_t stream;
    cudaEvent_t start, end;
    OK(cudaMemcpyToSymbol(weights, two_and_three, sizeof weights));
    OK(cudaStreamCreate(&stream) || cudaEventCreate(&start) || cudaEventCreate(&end));
    OK(cudaEventRecord(start, stream));
    float milliseconds = 0;
    FAILS(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorInvalidResourceHandle);
    sum<<<2, 50, 0, stream>>>(counting_to(100));
    OK(cudaEventRecord(end, stream) || cudaEventSynchronize(end));
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    int result = 0;
    OK(cudaMemcpyFromSymbol(&result, total, sizeof result));
    CHECK(result == 1000 + 2 * 2450 + 3 * 2500 && threads_run == 100);
    std::printf("%.0f ns\n", 1e6 * milliseconds);

    int* address = nullptr;
    OK(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), total));
    store<<<1, 1>>>(address, 0);
    OK(cudaMemcpyFromSymbol(&result, total, sizeof result) || result);
    FAILS(cudaMemcpyFromSymbol(&result, result, sizeof result), cudaErrorInvalidSymbol);
}

void launches() {
    int* ranks = counting_to(16);
    cudaLaunchAttribute attributes[2] = {{cudaLaunchAttributePriority},
                                         {cudaLaunchAttributeClusterDimension}};
    attributes[1].val.clusterDim = {4, 1, 1};
    cudaLaunchConfig_t config{16, 1, 100'000, nullptr, attributes, 2};
    const auto launch = [&] {
        return cudaLaunchKernelEx(&config, rank_in_cluster, Where{0, ranks});
    };
    const auto allow = [](int bytes) {
        return cudaFuncSetAttribute(rank_in_cluster, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    bytes);
    };
    FAILS(launch(), cudaErrorInvalidValue);
    FAILS(allow(227 * 1024 + 1), cudaErrorInvalidValue);
    OK(allow(227 * 1024) || launch() || cudaDeviceSynchronize());
    for (int cta = 0; cta < 16; ++cta) CHECK(ranks[cta] == cta % 4);
    int count = 0;
    OK(cudaOccupancyMaxActiveClusters(&count, rank_in_cluster, &config) || count != 148 / 4);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, store, 128, 0) || count != 1);

    attributes[1].val.clusterDim.x = 16;
    FAILS(launch(), cudaErrorInvalidClusterSize);
    OK(cudaFuncSetAttribute(rank_in_cluster, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    OK(launch() || cudaDeviceSynchronize() || ranks[15] != 15);
    cudaFuncAttributes got;
    OK(cudaFuncGetAttributes(&got, rank_in_cluster));
    CHECK(got.maxDynamicSharedSizeBytes == 227 * 1024 && got.nonPortableClusterSizeAllowed == 1);
    store<<<1, 1025>>>(ranks, 0);
    FAILS(cudaPeekAtLastError(), cudaErrorInvalidConfiguration);
    OK(cudaGetLastError());
}

void memory() {
    int* device = nullptr;
    int* pinned = nullptr;
    int host[4] = {};
    OK(cudaMalloc(&device, 64) || cudaMallocHost(&pinned, 64));
    CHECK(pinned[0] == -1);
    OK(cudaMemset(device, 0xfe, 4) || cudaMemcpy(host, device, 8, cudaMemcpyDefault));
    CHECK(host[0] == static_cast<int>(0xfefefefe) && host[1] == -1);
    OK(cudaMemcpy2DAsync(device, 16, counting_to(8), 8, 8, 4, cudaMemcpyDefault));
    OK(cudaMemcpy(host, device + 3, sizeof host, cudaMemcpyDefault));
    CHECK(host[0] == -1 && host[1] == 2 && host[2] == 3 && host[3] == -1);
    store<<<1, 1>>>(pinned, 15);
    OK(cudaDeviceSynchronize() || pinned[15] != 15);
    cudaPointerAttributes got;
    OK(cudaPointerGetAttributes(&got, device + 1) || got.type != cudaMemoryTypeDevice);
    OK(cudaPointerGetAttributes(&got, pinned) || got.type != cudaMemoryTypeHost ||
       got.hostPointer != pinned);
    FAILS(cudaMemcpy(device + 13, host, 16, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    FAILS(cudaMemcpy(host, device, 16, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    FAILS(cudaMemcpy(host, device, 16, cudaMemcpyKind(5)), cudaErrorInvalidMemcpyDirection);
    OK(cudaFree(device) || cudaFreeHost(pinned) || cudaFree(nullptr));
    FAILS(cudaFree(device), cudaErrorInvalidValue);
    FAILS(cudaMalloc(&device, std::size_t{1} << 40), cudaErrorMemoryAllocation);
}

int attribute(cudaDeviceAttr which) {
    int value = 0;
    OK(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

void properties() {
    cudaDeviceProp got;
    OK(cudaGetDeviceProperties(&got, 0));
#define SAME(field, name) CHECK(got.field != 0 && int(got.field) == attribute(cudaDevAttr##name))
    SAME(sharedMemPerBlock, MaxSharedMemoryPerBlock);
    SAME(regsPerBlock, MaxRegistersPerBlock);
    SAME(warpSize, WarpSize);
    SAME(memPitch, MaxPitch);
    SAME(maxThreadsPerBlock, MaxThreadsPerBlock);
    SAME(maxThreadsDim[2], MaxBlockDimZ);
    SAME(maxGridSize[0], MaxGridDimX);
    SAME(totalConstMem, TotalConstantMemory);
    SAME(canMapHostMemory, CanMapHostMemory);
    SAME(unifiedAddressing, UnifiedAddressing);
    SAME(memoryBusWidth, GlobalMemoryBusWidth);
    SAME(l2CacheSize, L2CacheSize);
    SAME(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor);
    SAME(multiProcessorCount, MultiProcessorCount);
    SAME(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor);
    SAME(regsPerMultiprocessor, MaxRegistersPerMultiprocessor);
    SAME(managedMemory, ManagedMemory);
    SAME(concurrentManagedAccess, ConcurrentManagedAccess);
    SAME(canUseHostPointerForRegisteredMem, CanUseHostPointerForRegisteredMem);
    SAME(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin);
    SAME(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor);
    SAME(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock);
    SAME(hostRegisterSupported, HostRegisterSupported);
    SAME(clusterLaunch, ClusterLaunch);
    FAILS(cudaSetDevice(1), cudaErrorInvalidDevice);
    std::printf("%s: %d.%d, %d SMs, %d kHz, %zu bytes\n", got.name, got.major, got.minor,
                got.multiProcessorCount, attribute(cudaDevAttrClockRate), got.totalGlobalMem);
}

void tensor_maps() {
    decltype(&cuTensorMapEncodeTiled) encode = nullptr;
    cudaDriverEntryPointQueryResult found;
    const auto find = [&](const char* name) {
        OK(cudaGetDriverEntryPointByVersion(name, reinterpret_cast<void**>(&encode), 12000, 0,
                                            &found));
        return found;
    };
    CHECK(find("cuTensorMapEncodeIm2col") == cudaDriverEntryPointSymbolNotFound);
    CHECK(find("cuTensorMapEncodeTiled") == cudaDriverEntryPointSuccess);
#ifdef LINKS_DRIVER
    CHECK(encode == cuTensorMapEncodeTiled);
#endif
    CUtensorMap map;
    int* values = counting_to(16);
    const auto encode_with = [&](cuuint64_t stride) {
        const cuuint64_t shape[] = {8, 2};
        const cuuint32_t box[] = {4, 2};
        const cuuint32_t steps[] = {1, 1};
        return encode(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, values, shape, &stride, box, steps,
                      {}, {}, {}, {});
    };
    CHECK(encode_with(36) == CUDA_ERROR_INVALID_VALUE);
    OK(encode_with(32));
    load_box<<<1, 1>>>(map, values);
    const int expected[] = {12, 13, 14, 15, 0, 0, 0, 0};
    OK(cudaGetLastError() || cudaDeviceSynchronize() || std::memcmp(values, expected, 32));
}

/// Each thread stores `word` and its CTA's number to tensor memory.
__global__ void fill_tmem(unsigned word) {
    __shared__ unsigned address;
    const auto slot = static_cast<unsigned>(__cvta_generic_to_shared(&address));
    asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], 32;" ::"r"(slot)
                 : "memory");
    asm volatile("tcgen05.st.sync.aligned.32x32b.x1.b32 [%0], {%1};" ::"r"(address),
                 "r"(word + blockIdx.y));
    asm volatile("tcgen05.wait::st.sync.aligned;");
    asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 32;" ::"r"(address));
}

int main(int, char** argv) {
    std::setbuf(stdout, nullptr);
    const std::string_view what = argv[1];
    if (what == "kernels") kernels();
    if (what == "launches") launches();
    if (what == "memory") memory();
    if (what == "properties") properties();
    if (what == "tensor_maps") tensor_maps();
    if (what == "spin") spin<<<1, 1>>>(counting_to(1));
    if (what == "many") {
        for (int i = 0; i < 100; ++i) store<<<1, 1>>>(counting_to(1), 0);
    }
    if (what == "tmem") {
        store<<<1, 1>>>(counting_to(1), 0);
        for (const unsigned word : {0xaaaa0000U, 0xbbbb0000U}) fill_tmem<<<dim3(1, 3), 32>>>(word);
    }
    if (what == "fault") {
        store<<<1, 1>>>(counting_to(4), 4);
        FAILS(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
        FAILS(cudaFree(nullptr), cudaErrorIllegalAddress);
    }
    if (what == "next_page") {
        int* const higher = counting_to(1024);
        store<<<1, 1>>>(higher, 0);
        store<<<1, 1>>>(counting_to(1024), 1024);
    }
    if (what == "graph") {
        cudaGraph_t graph;
        cudaGraphCreate(&graph, 0);
    }
}
