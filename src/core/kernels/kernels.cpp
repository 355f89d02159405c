// The loop over blocks and tiles, compiled once for each instruction set, and the choice among
// them.
#include "core/kernels/kernels.h"

#include "core/kernels/targets.h"
#include "core/kernels/truncating_mode.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET & TCGEN05_KERNEL_TARGETS
#include "core/kernels/float_tiles-inl.h"
#include "core/kernels/groups-inl.h"
#include "core/kernels/integer_tiles-inl.h"
#include "core/kernels/products-inl.h"
#endif

HWY_BEFORE_NAMESPACE();
namespace tcgen05::kernels::HWY_NAMESPACE {

#if HWY_TARGET & TCGEN05_KERNEL_TARGETS

/// Packs a cache-sized block of B, and then one tile's rows of A at a time. Between two blocks of k
/// the sums wait in D, as they do between two instructions.
template <typename Tiles>
HWY_NOINLINE void run_blocks(const Problem& problem, BlockSize block, Tiles& tiles,
                             const Buffer<std::uint32_t>& tile) {
    const Request& request = problem.request;
    for (const Span columns : Pieces({0, request.n()}, block.columns)) {
        for (const Span depth : Pieces({0, problem.depth}, block.depth)) {
            const View c = depth.index == 0 ? request.c : View(request.d);
            tiles.pack_b(depth, columns);
            for (const Span rows : Pieces({0, request.m()}, tile_rows)) {
                tiles.pack_a(rows, depth);
                for (const Span panel : Pieces(columns, panel_width)) {
                    load_words(c.empty() ? View() : part(c, rows, panel), tile.at(), rows.size,
                               panel_width);
                    tiles.multiply(rows, depth, panel, tile.at());
                    store_words(tile.at(),
                                request.d.block(rows.begin, panel.begin, rows.size, panel.size));
                }
            }
        }
    }
}

template <typename Tiles>
class PreparedBlocks final : public PreparedProblem {
public:
    explicit PreparedBlocks(const Problem& problem)
        : problem_(problem),
          block_{round_up(
                     std::min(stored_k(problem.request.operation, Tiles::block_size(problem).depth),
                              problem.depth),
                     problem.instruction_depth),
                 std::min(Tiles::block_size(problem).columns,
                          round_up(problem.request.n(), panel_width))},
          tiles_(problem, block_),
          tile_(tile_rows * panel_width) {}

    Counts run() noexcept override {
        std::optional<TruncatingMode> mode;
        if (!problem_.is_integer()) mode.emplace();
        run_blocks(problem_, block_, tiles_, tile_);
        return tiles_.counts();
    }

private:
    const Problem& problem_;
    BlockSize block_;
    Tiles tiles_;
    Buffer<std::uint32_t> tile_;
};

template <typename Tiles>
std::unique_ptr<PreparedProblem> prepare_blocks(const Problem& problem) {
    // Not make_unique, which is compiled outside this instruction set.
    return std::unique_ptr<PreparedProblem>(new PreparedBlocks<Tiles>(problem));
}

std::unique_ptr<PreparedProblem> prepare(const Problem& problem) {
    if (problem.is_integer()) {
        const bool in_bytes = has_vnni() && logical_instruction_depth(problem) % 4 == 0;
        return in_bytes ? prepare_blocks<IntegerTiles<Dot::fused_bytes>>(problem)
                        : prepare_blocks<IntegerTiles<Dot::pairs>>(problem);
    }
    if (ProductKernel::serves(problem)) return prepare_blocks<FloatTiles<ProductKernel>>(problem);
    if (GroupKernel::serves(problem)) return prepare_blocks<FloatTiles<GroupKernel>>(problem);
    return prepare_blocks<FloatTiles<NoFastKernel>>(problem);
}

#endif

}  // namespace tcgen05::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tcgen05::kernels {
namespace {

std::vector<Engine> find_engines() {
    std::vector<Engine> found;
    [[maybe_unused]] const auto add = [&](std::int64_t target, const char* name, auto prepare) {
        if ((hwy::SupportedTargets() & target) != 0) found.push_back({name, prepare});
    };
    if (!TruncatingMode::works()) return found;
#if HWY_TARGETS & HWY_AVX3
    add(HWY_AVX3, "avx512", &N_AVX3::prepare);
#endif
#if HWY_TARGETS & HWY_AVX2
    add(HWY_AVX2, "avx2", &N_AVX2::prepare);
#endif
#if HWY_TARGETS & HWY_SSE4
    add(HWY_SSE4, "sse4", &N_SSE4::prepare);
#endif
#if HWY_TARGETS & HWY_NEON
    add(HWY_NEON, "neon", &N_NEON::prepare);
#endif
    return found;
}

}  // namespace

const std::vector<Engine>& engines() {
    static const std::vector<Engine> all = find_engines();
    return all;
}

}  // namespace tcgen05::kernels
#endif
