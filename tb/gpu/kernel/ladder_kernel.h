// Launches tb/kernels/ladder.ptx, and times it as SemiAnalysis timed CUTLASS's main loop.
#pragma once

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <iterator>
#include <string>
#include <utility>

#include <tcgen05/gpu/launch.h>
#include <tcgen05/isa/descriptors.h>

namespace tcgen05::gpu {

struct LadderKernel {
    enum class Style { one_warp, specialised, persistent };

    std::uint32_t sm_rows = 128;  ///< Of A, in each SM.
    std::uint32_t tile_n = 256;
    std::uint32_t depth = 128;  ///< The bytes of K in a stage.
    std::uint32_t stages = 4;
    Style style = Style::specialised;
    std::uint32_t cta_group = 1;
    std::uint32_t row_bytes = std::min(depth, 128U);  ///< Of TMA's boxes.
    std::string operation = "bf16";                   ///< Or `e4m3`.
    bool rereads_first_stage = false;
    RunOptions options{};

    /// A and B have rows of `k_bytes`, and D is bf16.
    Report run(const void* a, const void* b, void* d, std::uint32_t m, std::uint32_t n,
               std::uint32_t k_bytes, const ModelConfig& config) const {
        const std::uint32_t b_rows = tile_n / cta_group;
        const std::uint32_t tiles = m / (sm_rows * cta_group) * (n / tile_n);
        const auto seats = static_cast<std::uint32_t>(config.timing.sm_count) / cta_group;
        HostMemory memory;
        const auto map = [&](const void* data, std::uint32_t rows, std::uint32_t box_rows) {
            return argument(encode({TensorMap::Type::u8,
                                    memory.add(data, std::size_t{rows} * k_bytes),
                                    {k_bytes, rows},
                                    {k_bytes},
                                    {row_bytes, box_rows},
                                    {},
                                    swizzles().first}));
        };
        Launch shape;
        shape.grid.x = cta_group * (style == Style::persistent ? std::min(tiles, seats) : tiles);
        shape.block.x = 192;
        shape.cluster = Dim3{cta_group};
        shape.shared_bytes = std::size_t{stages} * (sm_rows + b_rows) * depth;
        shape.arguments = {map(a, m, sm_rows), map(b, n, b_rows),
                           argument(memory.add(d, std::size_t{2} * m * n)),
                           argument(descriptor(sm_rows)), argument(descriptor(b_rows))};
        const std::uint32_t idesc = isa::encode(isa::instruction_descriptor(
            parse_operation(operation), std::size_t{sm_rows} * cta_group, tile_n));
        for (const std::uint32_t value : {idesc, sm_rows, b_rows, row_bytes, depth, stages,
                                          k_bytes / depth, rereads_first_stage ? 0 : depth,
                                          n / tile_n, tiles, style == Style::one_warp ? 0U : 1U}) {
            shape.arguments.push_back(argument(value));
        }
        return launch(program(), shape, memory, config, options);
    }

    /// On zeros, with no arithmetic.
    Report time(std::uint32_t m, std::uint32_t n, std::uint32_t k_bytes,
                ModelConfig config = {}) const {
        config.timing_only = true;
        const std::string zeros(std::size_t{std::max(m, n)} * k_bytes, '\0');
        std::string d(std::size_t{2} * m * n, '\0');
        return run(zeros.data(), zeros.data(), d.data(), m, n, k_bytes, config);
    }

private:
    std::pair<TensorMap::Swizzle, isa::Swizzle> swizzles() const {
        if (row_bytes == 16) return {TensorMap::Swizzle::none, isa::Swizzle::none};
        if (row_bytes == 32) return {TensorMap::Swizzle::b32, isa::Swizzle::b32};
        if (row_bytes == 64) return {TensorMap::Swizzle::b64, isa::Swizzle::b64};
        return {TensorMap::Swizzle::b128, isa::Swizzle::b128};
    }

    std::uint64_t descriptor(std::uint32_t rows) const {
        return isa::encode(isa::SmemDescriptor{0, row_bytes == 16 ? 16 * rows : 0, 8 * row_bytes,
                                               swizzles().second});
    }

    Program program() const {
        std::ifstream file(TCGEN05_SOURCE_DIR "/tb/kernels/ladder.ptx");
        std::string text(std::istreambuf_iterator<char>(file), {});
        const auto replace = [&](const std::string& old, const std::string& word) {
            for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; ++at)
                text.replace(at, old.size(), word);
        };
        if (cta_group == 2) replace("cta_group::1", "cta_group::2");
        if (operation != "bf16") replace("kind::f16", "kind::f8f6f4");
        return Program(text, "ladder.ptx");
    }
};

/// One CTA's GEMM with K = 131072, which SemiAnalysis ran again and again on the same operands.
struct MainLoop {
    std::string operation;
    std::uint32_t m, n, stage_k, stages;
    double microseconds;

    /// From two short runs, whose difference is the steady rate.
    double modelled_microseconds(ModelConfig config = {}) const {
        constexpr std::uint32_t k = 131072;
        config.timing.clock_hz = 1'300'000'000;  // As their plot_results.py says.
        config.timing.gemm.clock_boost = 1;
        const std::uint32_t element_bytes = operation == "bf16" ? 2 : 1;
        LadderKernel kernel{m, n, stage_k * element_bytes, stages};
        kernel.operation = operation;
        // Their times show that operands stay in L2 if they fit in one die's half of it.
        kernel.rereads_first_stage = (m + n) * k * element_bytes <= config.timing.l2_bytes / 2;
        const std::uint32_t steps = 4 * stages;
        const double start = kernel.time(m, n, steps * kernel.depth, config).seconds();
        const double more = kernel.time(m, n, 3 * steps * kernel.depth, config).seconds() - start;
        return 1e6 * (start + more / (2 * steps) * (static_cast<double>(k) / stage_k - steps));
    }
    double error(const ModelConfig& config = {}) const {
        return modelled_microseconds(config) / microseconds - 1;
    }
};

}  // namespace tcgen05::gpu
