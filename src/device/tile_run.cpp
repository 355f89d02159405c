#include "device/tile_run.h"

#include <optional>
#include <utility>

#include "core/arithmetic/rules.h"
#include "core/arithmetic/sparsity.h"
#include "core/support/text.h"
#include "device/tiles.h"

namespace tcgen05::detail {
namespace {

constexpr std::size_t second_d = role_count;
static_assert(std::tuple_size_v<TileBuffers> == second_d + 1);
constexpr std::array<const char*, role_count> transfer_names{
    "load A", "load B", "load C", "store D", "load A's scales", "load B's scales", "load metadata"};

/// The device has two buffers, so that one tile loads while another is computed, and a finished
/// part of D is stored behind the next tile's load. The host computes at once, so it needs a second
/// copy only of D.
class TileRun {
public:
    TileRun(const Job& job, TileBuffers& buffers, JobMemory& memory, DevicePorts& ports,
            JobResult& result)
        : job_(job), buffers_(buffers), memory_(memory), ports_(ports), result_(result) {}

    void run(const Extent& size) {
        for (std::optional tile = Tile{{}, size}; tile; tile = next_) {
            next_ = tile_after(*tile, job_.size, size);
            work_on(*tile);
        }
        store_finished();
    }

private:
    void work_on(const Tile& tile) {
        // This tile takes the buffer of the one before the last.
        memory_.wait_for(earlier_done_);
        Request request = job_.request;
        request.a = load(a, tile);
        request.b = load(b, tile);
        request.scale_a = load(scale_a, tile);
        request.scale_b = load(scale_b, tile);
        request.metadata = load(metadata, tile);
        request.d = buffer(d, tile);
        request.c = tile.first.k == 0 ? load(c, tile) : View(request.d);

        memory_.require_not_stopped();
        const TileResult computed = compute(request, tile);
        earlier_done_ = std::exchange(result_.end, computed.done);
        result_.own_datapath = computed.own_datapath;
        result_.macs += std::uint64_t{tile.size.m} * tile.size.n * tile.size.k;

        store_finished();
        if (tile.first.k + tile.size.k == job_.size.k) {
            finished_ = {tile, request.d, result_.end};
            std::swap(buffers_[d], buffers_[second_d]);
        }
    }

    TileResult compute(const Request& request, const Tile& tile) {
        try {
            return ports_.compute(request);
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
                    job_.operands[metadata].address_of({job_row, job_chunk / nibbles_per_word}),
                    concat("row ", job_row, ", chunk ", job_chunk, " has the metadata nibble ",
                           hex(nibble), ", but it must be ", alternatives(legal.items(), hex)),
                    job_row, job_chunk};
            }
        }
    }

    MutableView buffer(Role role, const Tile& tile) {
        MutableView view = buffer_layout(job_, role, tile.size);
        std::vector<std::uint8_t>& bytes = buffers_[role == c && c_shares_d(job_) ? d : role];
        if (bytes.size() < view.size_bytes) bytes = std::vector<std::uint8_t>(view.size_bytes);
        view.data = bytes.data();
        return view;
    }

    Shape first_of(Role role, const Tile& tile) const {
        return shape_of(role, job_.request.operation, tile.first);
    }

    /// A block that the next tile also uses stays in the buffer.
    View load(Role role, const Tile& tile) {
        if (!job_.operands[role].present()) return {};
        const bool stays = role != c && next_ && first_of(role, *next_) == first_of(role, tile);
        const MutableView view = buffer(role, tile);
        if (!std::exchange(stayed_[role], stays)) {
            memory_.load(transfer_names[role], job_.operands[role], first_of(role, tile), view);
        }
        return view;
    }

    void store_finished() {
        if (!finished_) return;
        memory_.wait_for(finished_->done);
        memory_.require_not_stopped();
        memory_.store(transfer_names[d], job_.operands[d], first_of(d, finished_->tile),
                      finished_->view);
        finished_.reset();
    }

    /// A part of D that is computed and not yet stored.
    struct Finished {
        Tile tile;
        MutableView view;
        Cycles done;
    };

    const Job& job_;
    TileBuffers& buffers_;
    JobMemory& memory_;
    DevicePorts& ports_;
    JobResult& result_;
    std::optional<Tile> next_;
    std::array<bool, role_count> stayed_{};
    std::optional<Finished> finished_;
    Cycles earlier_done_ = 0;
};

}  // namespace

void run_tiles(const Job& job, const ModelConfig& config, TileBuffers& buffers, JobMemory& memory,
               DevicePorts& ports, JobResult& result) {
    TileRun(job, buffers, memory, ports, result).run(tile_size(job, config.tile_bytes));
}

}  // namespace tcgen05::detail
