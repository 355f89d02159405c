// The loop over blocks and tiles, compiled once for each instruction set, and the choice among
// them.
#include "core/kernels/kernels.h"

#include "core/kernels/targets.h"
#include "core/kernels/truncating_mode.h"
#include "core/support/threads.h"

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

/// Works on one cache-sized block of B at a time. The threads pack it together, and then each takes
/// a tile's rows of A whenever it is free. Between two blocks of k the sums wait in D, as they do
/// between two instructions.
template <typename Tiles>
class PreparedBlocks final : public PreparedProblem {
public:
    PreparedBlocks(const Problem& problem, std::size_t threads)
        : problem_(problem),
          block_{round_up(
                     std::min(stored_k(problem.request.operation, Tiles::block_size(problem).depth),
                              problem.depth),
                     problem.instruction_depth),
                 std::min(Tiles::block_size(problem).columns,
                          round_up(problem.request.n(), panel_width))},
          first_{{problem, block_}},
          others_(threads - 1, first_) {}

    Counts run() noexcept override {
        const std::size_t threads = 1 + others_.size();
        for (const Span columns : Pieces({0, problem_.request.n()}, block_.columns)) {
            for (const Span depth : Pieces({0, problem_.depth}, block_.depth)) {
                columns_ = columns;
                depth_ = depth;
                next_row_ = 0;
                first_.tiles.forget_b();
                run_tasks(threads, threads, [this](std::size_t index, bool /*on_calling_thread*/) {
                    std::optional<TruncatingMode> mode;
                    if (!problem_.is_integer()) mode.emplace();
                    run_block(index == 0 ? first_ : others_[index - 1]);
                });
            }
        }
        return first_.tiles.counts();
    }

private:
    /// What one thread works with, apart from the others' cache lines.
    struct alignas(64) Worker {
        Tiles tiles;
        Buffer<std::uint32_t> tile{tile_rows * panel_width};
    };

    HWY_NOINLINE void run_block(Worker& worker) {
        const Request& request = problem_.request;
        const View c = depth_.index == 0 ? request.c : View(request.d);
        worker.tiles.pack_b(depth_, columns_);
        for (std::size_t row = 0; (row = next_row_.fetch_add(tile_rows)) < request.m();) {
            const Span rows{row, std::min(tile_rows, request.m() - row)};
            worker.tiles.pack_a(rows, depth_);
            for (const Span panel : Pieces(columns_, panel_width)) {
                load_words(c.empty() ? View() : part(c, rows, panel), worker.tile.at(), rows.size,
                           panel_width);
                worker.tiles.multiply(rows, depth_, panel, worker.tile.at());
                store_words(worker.tile.at(),
                            request.d.block(rows.begin, panel.begin, rows.size, panel.size));
            }
        }
    }

    const Problem& problem_;
    BlockSize block_;
    Worker first_;
    std::vector<Worker> others_;
    Span columns_;  ///< Of the block in hand.
    Span depth_;
    alignas(64) std::atomic<std::size_t> next_row_{0};
};

template <typename Tiles>
std::unique_ptr<PreparedProblem> prepare_blocks(const Problem& problem, std::size_t threads) {
    // Not make_unique, which is compiled outside this instruction set.
    return std::unique_ptr<PreparedProblem>(new PreparedBlocks<Tiles>(problem, threads));
}

std::unique_ptr<PreparedProblem> prepare(const Problem& problem, std::size_t threads) {
    if (problem.is_integer()) {
        const bool in_bytes = has_vnni() && logical_instruction_depth(problem) % 4 == 0;
        return in_bytes ? prepare_blocks<IntegerTiles<Dot::fused_bytes>>(problem, threads)
                        : prepare_blocks<IntegerTiles<Dot::pairs>>(problem, threads);
    }
    if (ProductKernel::serves(problem))
        return prepare_blocks<FloatTiles<ProductKernel>>(problem, threads);
    if (GroupKernel::serves(problem))
        return prepare_blocks<FloatTiles<GroupKernel>>(problem, threads);
    return prepare_blocks<FloatTiles<NoFastKernel>>(problem, threads);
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
