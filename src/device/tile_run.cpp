#include "device/tile_run.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "core/arithmetic/rules.h"
#include "core/arithmetic/sparsity.h"
#include "core/support/integers.h"
#include "core/support/text.h"
#include "device/tiles.h"

namespace tcgen05::detail {
namespace {

constexpr std::array<const char*, role_count> transfer_names{
    "load A",          "load B",        "load C",    "store D",         "load A's scales",
    "load B's scales", "load metadata", "load bias", "store D's scales"};

/// Repeats a single row or column.
View spread_over(View view, const Extent& size) {
    if (view.empty()) return view;
    if (view.rows == 1) view.row_stride = 0;
    if (view.columns == 1) view.column_stride = 0;
    return view.block(0, 0, size.m, size.n);
}

/// Each core takes a part of D through all of K, and the cores take turns at the port. A core has
/// two buffers, so that one tile loads while another is computed, and finished parts of D are
/// stored behind the next tiles' loads. The host computes at once, so it needs a second copy
/// only of the outputs.
class TileRun {
public:
    TileRun(const Job& job, const ModelConfig& config, TileBuffers& buffers, JobMemory& memory,
            DevicePorts& ports, JobResult& result)
        : job_(job),
          config_(config),
          buffers_(buffers),
          memory_(memory),
          ports_(ports),
          result_(result) {
        buffers_.resize(2 * cores_.size() * role_count);
    }

    void run() {
        const Extent size = tile_size(job_, config_);
        std::vector<Tile> tiles;  // One for each core that has work.
        for (std::optional next = Tile{{}, size}; next; output_side_ ^= 1U) {
            for (tiles.clear(); next && tiles.size() < cores_.size();
                 next = part_after(*next, job_, size)) {
                tiles.push_back(*next);
            }
            for (std::size_t k = 0; k < job_.size.k; k += size.k) {
                for (std::size_t core = 0; core < tiles.size(); ++core) {
                    tiles[core].first.k = k;
                    tiles[core].size.k = std::min(size.k, job_.size.k - k);
                    work_on(tiles[core], core);
                }
                store_all(finished_);
                finished_.swap(finishing_);
            }
        }
        store_all(finished_);
    }

private:
    /// A part of D that is computed and not yet stored.
    struct Finished {
        Tile tile;
        MutableView words;
        MutableView scales;
        Cycles done;
    };

    /// When a core's work ends.
    struct CoreTimes {
        Cycles earlier_tile = 0;
        Cycles last_tile = 0;
        Cycles epilogue = 0;
    };

    void work_on(const Tile& tile, std::size_t core) {
        CoreTimes& times = cores_[core];
        const bool is_last = tile.first.k + tile.size.k == job_.size.k;
        // This tile takes the buffer of the one before the last.
        memory_.wait_for(times.earlier_tile);
        Request request = job_.request;
        request.a = load(a, tile, core);
        request.b = load(b, tile, core);
        request.scale_a = load(scale_a, tile, core);
        request.scale_b = load(scale_b, tile, core);
        request.metadata = load(metadata, tile, core);
        request.d = buffer(accumulator_role(job_), tile, core);
        request.c = tile.first.k == 0 ? load(c, tile, core) : View(request.d);
        const View addend = is_last ? spread_over(load(bias, tile, core), tile.size) : View();

        memory_.finish_transfers();
        memory_.require_not_stopped();
        const TileResult computed = compute(request, tile, core);
        times.earlier_tile = std::exchange(times.last_tile, computed.done);
        result_.end = std::max(result_.end, computed.done);
        result_.own_datapath = computed.own_datapath;
        result_.macs += std::uint64_t{tile.size.m} * tile.size.n * tile.size.k;
        if (is_last) finishing_.push_back(finish(tile, core, request.d, addend));
    }

    /// The epilogue works beside the core's next tile.
    Finished finish(const Tile& tile, std::size_t core, const View& sums, const View& addend) {
        CoreTimes& times = cores_[core];
        Finished part{tile, buffer(d, tile, core), buffer(scale_d, tile, core), times.last_tile};
        if (!job_.epilogue) return part;
        if (!config_.timing_only) {
            apply_epilogue(*job_.epilogue, sums, job_.request.operation.d_type, addend, part.words,
                           part.scales);
        }
        const Cycles start = std::max(times.last_tile, times.epilogue);
        part.done = times.epilogue = start + ceil_div(tile.size.m * tile.size.n, epilogue_width);
        result_.end = std::max(result_.end, part.done);
        ports_.ran_epilogue(core, start, part.done);
        return part;
    }

    TileResult compute(const Request& request, const Tile& tile, std::size_t core) {
        try {
            return ports_.compute(request, core);
        } catch (const Error& error) {
            if (error.code() == ErrorCode::metadata) throw_bad_nibble(request, tile);
            throw;
        }
    }

    /// The core names the nibble in the tile's terms, and the guest needs the job's.
    void throw_bad_nibble(const Request& request, const Tile& tile) const {
        const SmallSet<unsigned> legal = legal_nibbles(request.operation, request.target);
        const std::size_t depth = chunk_k(request.operation);
        for (std::size_t row = 0; row < tile.size.m; ++row) {
            for (std::size_t chunk = 0; chunk < tile.size.k / depth; ++chunk) {
                const unsigned nibble = nibble_at(request.metadata, row, chunk);
                if (legal.contains(nibble)) continue;
                const auto job_row = static_cast<std::uint32_t>(tile.first.m + row);
                const auto job_chunk = static_cast<std::uint32_t>(tile.first.k / depth + chunk);
                throw Fault{
                    TCGEN05_DEV_ERROR_METADATA,
                    job_.operands[metadata]
                        .in_batch(tile.batch)
                        .address_of({job_row, job_chunk / nibbles_per_word}),
                    concat("row ", job_row, ", chunk ", job_chunk, " has the metadata nibble ",
                           hex(nibble), ", but it must be ", alternatives(legal.items(), hex)),
                    job_row, job_chunk};
            }
        }
    }

    std::vector<std::uint8_t>& bytes_of(Role role, std::size_t core) {
        const std::size_t side = role == d || role == scale_d ? output_side_ : 0;
        return buffers_[(2 * core + side) * role_count + role];
    }

    MutableView buffer(Role role, const Tile& tile, std::size_t core) {
        MutableView view = buffer_layout(job_, role, tile.size);
        if (role == c && c_shares_d(job_)) role = d;
        std::vector<std::uint8_t>& bytes = bytes_of(role, core);
        if (bytes.size() < view.size_bytes) bytes = std::vector<std::uint8_t>(view.size_bytes);
        view.data = bytes.data();
        return view;
    }

    /// A block that any core's latest tile used is not loaded again.
    View load(Role role, const Tile& tile, std::size_t core) {
        if (!job_.operands[role].present()) return {};
        const Operand operand = job_.operands[role].in_batch(tile.batch);
        const Shape first = shape_of(role, job_, tile.first);
        const MutableView view = buffer(role, tile, core);
        const Block block{operand.address, first};
        std::vector<std::optional<Block>>& held = held_[role];
        held.resize(cores_.size());
        if (held[core] == block) return view;
        const auto holder =
            static_cast<std::size_t>(std::find(held.begin(), held.end(), block) - held.begin());
        if (holder < held.size()) {
            std::memcpy(view.data, bytes_of(role, holder).data(), view.size_bytes);
        } else {
            memory_.load(transfer_names[role], operand, first, view);
        }
        if (role != c) held[core] = block;  // The sums replace C.
        return view;
    }

    void store_all(std::vector<Finished>& parts) {
        for (const Finished& part : parts) {
            memory_.wait_for(part.done);
            memory_.require_not_stopped();
            store(d, part.tile, part.words);
            store(scale_d, part.tile, part.scales);
        }
        parts.clear();
    }

    void store(Role role, const Tile& tile, const MutableView& view) {
        if (view.empty()) return;
        memory_.store(transfer_names[role], job_.operands[role].in_batch(tile.batch),
                      shape_of(role, job_, tile.first), view);
    }

    using Block = std::pair<std::uint64_t, Shape>;  ///< Its batch's address, and its place there.

    const Job& job_;
    const ModelConfig& config_;
    TileBuffers& buffers_;
    JobMemory& memory_;
    DevicePorts& ports_;
    JobResult& result_;
    std::vector<CoreTimes> cores_{config_.cores};
    std::array<std::vector<std::optional<Block>>, role_count> held_;  ///< By each core.
    std::size_t output_side_ = 0;      ///< Which of each core's two copies of D is being computed.
    std::vector<Finished> finishing_;  ///< In this turn of the cores.
    std::vector<Finished> finished_;   ///< In the turn before.
};

}  // namespace

void run_tiles(const Job& job, const ModelConfig& config, TileBuffers& buffers, JobMemory& memory,
               DevicePorts& ports, JobResult& result) {
    TileRun(job, config, buffers, memory, ports, result).run();
}

}  // namespace tcgen05::detail
