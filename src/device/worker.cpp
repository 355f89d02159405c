#include <algorithm>
#include <limits>
#include <new>
#include <optional>
#include <utility>

#include <tcgen05/device/detail/worker.h>

#include "core/arithmetic/rules.h"
#include "core/arithmetic/sparsity.h"
#include "core/support/integers.h"
#include "core/support/text.h"
#include "device/tiles.h"

namespace tcgen05::detail {
namespace {

constexpr std::size_t second_d = role_count;
static_assert(std::tuple_size_v<TileBuffers> == second_d + 1);
constexpr std::array<const char*, role_count> transfer_names{
    "load A", "load B", "load C", "store D", "load A's scales", "load B's scales", "load metadata"};

/// Null stays null.
std::uint8_t* skip(void* data, std::size_t bytes) {
    return data == nullptr ? nullptr : static_cast<std::uint8_t*>(data) + bytes;
}

/// The device has two buffers, so that one tile loads while another is computed, and a finished
/// part of D is stored behind the next tile's load. The host computes at once, so it needs a second
/// copy only of D.
class JobRun {
public:
    JobRun(const QueuedJob& queued, const ModelConfig& config, TileBuffers& buffers,
           DevicePorts& ports)
        : queued_(queued), config_(config), buffers_(buffers), ports_(ports) {}

    JobResult run() {
        attempt([&] {
            wait_for(queued_.arrival);
            result_.start = ports_.now();
            fetch();
            const Extent size = tile_size(*job_, config_.tile_bytes);
            for (std::optional tile = Tile{{}, size}; tile; tile = next_) {
                next_ = tile_after(*tile, job_->size, size);
                work_on(*tile);
            }
            store_finished();
        });
        attempt([&] {
            // After a fault, a burst or a tile may still be under way.
            wait_for(last_done_);
            result_.cycles = ports_.now() - result_.start;
            if (job_) write_completion();
        });
        attempt([&] {
            ports_.catch_up();
            result_.end = ports_.now();
        });
        return result_;
    }

private:
    /// Keeps the first fault. No handler waits, because SystemC's threads share the runtime's
    /// record of the exceptions that are being handled.
    template <typename Steps>
    void attempt(Steps steps) {
        Fault fault;
        try {
            steps();
        } catch (const Fault& thrown) {
            fault = thrown;
        } catch (const Error& error) {
            fault = {static_cast<tcgen05_dev_error>(error.code()), queued_.address, error.what()};
        } catch (const std::bad_alloc&) {
            fault = {TCGEN05_DEV_ERROR_LIMIT, queued_.address, "out of memory"};
        }
        if (result_.fault.code == TCGEN05_DEV_OK) result_.fault = std::move(fault);
    }

    void fetch() {
        constexpr std::uint64_t highest =
            std::numeric_limits<std::uint64_t>::max() - (sizeof(tcgen05_dev_job) - 1);
        if (queued_.address % 8 != 0 || queued_.address > highest) {
            throw Fault{TCGEN05_DEV_ERROR_FETCH, queued_.address,
                        concat("a descriptor's address must be a multiple of 8, and at most ",
                               hex(highest))};
        }
        tcgen05_dev_job descriptor{};
        constexpr std::size_t size = offsetof(tcgen05_dev_job, completion);
        move(Direction::read, TCGEN05_DEV_ERROR_FETCH, queued_.address, &descriptor, size);
        end_transfer("descriptor", result_.start, size);
        job_ = decode(descriptor, queued_.address, config_);
    }

    void work_on(const Tile& tile) {
        // This tile takes the buffer of the one before the last.
        wait_for(earlier_done_);
        const bool direct = can_read_in_place(tile);
        Request request = job_->request;
        request.a = load(a, tile, direct);
        request.b = load(b, tile, direct);
        request.scale_a = load(scale_a, tile, direct);
        request.scale_b = load(scale_b, tile, direct);
        request.metadata = load(metadata, tile, direct);
        request.d = buffer(d, tile);
        request.c = tile.first.k == 0 ? load(c, tile, direct) : View(request.d);

        require_not_stopped();
        const TileResult computed = compute(request, tile);
        earlier_done_ = std::exchange(last_done_, computed.done);
        result_.own_datapath = computed.own_datapath;
        result_.macs += std::uint64_t{tile.size.m} * tile.size.n * tile.size.k;

        store_finished();
        if (tile.first.k + tile.size.k == job_->size.k) {
            finished_ = {tile, request.d, last_done_};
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
                    job_->operands[metadata].address_of({job_row, job_chunk / nibbles_per_word}),
                    concat("row ", job_row, ", chunk ", job_chunk, " has the metadata nibble ",
                           hex(nibble), ", but it must be ", alternatives(legal.items(), hex)),
                    job_row, job_chunk};
            }
        }
    }

    MutableView buffer(Role role, const Tile& tile) {
        MutableView view = buffer_layout(*job_, role, tile.size);
        std::vector<std::uint8_t>& bytes = buffers_[role == c && c_shares_d(*job_) ? d : role];
        if (bytes.size() < view.size_bytes) bytes = std::vector<std::uint8_t>(view.size_bytes);
        view.data = bytes.data();
        return view;
    }

    Shape first_of(Role role, const Tile& tile) const {
        return shape_of(role, job_->request.operation, tile.first);
    }

    /// A view of an operand's part of a tile in the guest's memory. Its data is null without DMI.
    View view_in_memory(Role role, const Tile& tile) {
        const Operand& operand = job_->operands[role];
        const Shape shape = shape_of(role, job_->request.operation, tile.size);
        const Shape lines = operand.as_lines(shape);
        const std::uint64_t span = operand.span(shape);
        const View view{ports_.request_dmi(operand.address_of(first_of(role, tile)), span),
                        span,
                        operand.container_bits,
                        lines.rows,
                        lines.columns,
                        operand.line_stride,
                        operand.item_stride};
        return operand.by_columns ? view.transposed() : view;
    }

    /// All inputs or none, because a transport call for one could invalidate the DMI of another.
    bool can_read_in_place(const Tile& tile) {
        for (const Role role : {a, b, c, scale_a, scale_b, metadata}) {
            if (job_->operands[role].present() && view_in_memory(role, tile).data == nullptr)
                return false;
        }
        return true;
    }

    /// A block that the next tile also uses stays in the buffer. Any other need not be copied if
    /// the core can read it `direct` from memory, and then only the transfer's time passes.
    View load(Role role, const Tile& tile, bool direct) {
        if (!job_->operands[role].present()) return {};
        const bool stays = role != c && next_ && first_of(role, *next_) == first_of(role, tile);
        if (std::exchange(stayed_[role], stays)) return buffer(role, tile);
        const bool in_place = direct && !stays;
        const MutableView view =
            in_place ? buffer_layout(*job_, role, tile.size) : buffer(role, tile);
        transfer(role, tile, view);
        return in_place ? view_in_memory(role, tile) : View(view);
    }

    void store_finished() {
        if (!finished_) return;
        wait_for(finished_->done);
        require_not_stopped();
        result_.began_d = true;
        transfer(d, finished_->tile, finished_->view);
        finished_.reset();
    }

    /// Moves an operand's part of a tile in the longest runs that are contiguous in memory.
    void transfer(Role role, const Tile& tile, const MutableView& view) {
        const Operand& operand = job_->operands[role];
        const std::uint64_t first = operand.address_of(first_of(role, tile));
        const std::uint64_t line_step = operand.bytes(operand.line_stride);
        Shape runs = operand.as_lines({view.rows, view.columns});
        if (operand.item_stride == 1) {
            runs.columns = 1;
            if (line_step == view.size_bytes / runs.rows) runs.rows = 1;
        }
        const std::size_t run_bytes = view.size_bytes / (runs.rows * runs.columns);
        const Direction store = config_.timing_only ? Direction::timed_write : Direction::write;
        const Cycles start = ports_.now();
        std::size_t offset = 0;
        for (std::size_t line = 0; line < runs.rows; ++line) {
            for (std::size_t item = 0; item < runs.columns; ++item, offset += run_bytes) {
                move(role == d ? store : Direction::read,
                     role == d ? TCGEN05_DEV_ERROR_WRITE : TCGEN05_DEV_ERROR_READ,
                     first + line * line_step + operand.bytes(item * operand.item_stride),
                     skip(view.data, offset), run_bytes);
            }
        }
        end_transfer(transfer_names[role], start, view.size_bytes);
    }

    /// The status goes in a burst of its own, so that whoever sees it sees the rest.
    void write_completion() {
        completing_ = true;
        const Fault& fault = result_.fault;
        tcgen05_dev_completion completion{result_.cycles, fault.address,  fault.row,
                                          fault.chunk,    queued_.number, result_.status()};
        completion.status |= TCGEN05_DEV_DONE;
        if (result_.own_datapath) completion.status |= TCGEN05_DEV_OWN_DATAPATH;
        if (config_.timing_only) completion.status |= TCGEN05_DEV_TIMING_ONLY;
        const Cycles start = ports_.now();
        const std::uint64_t address = queued_.address + offsetof(tcgen05_dev_job, completion);
        constexpr std::size_t before_status = offsetof(tcgen05_dev_completion, status);
        move(Direction::write, TCGEN05_DEV_ERROR_WRITE, address, &completion, before_status);
        move(Direction::write, TCGEN05_DEV_ERROR_WRITE, address + before_status, &completion.status,
             sizeof completion.status);
        end_transfer("completion", start, sizeof completion);
    }

    /// `failure` is the fault that a bus error would be.
    void move(Direction direction, tcgen05_dev_error failure, std::uint64_t address, void* data,
              std::size_t size) {
        const bool writes = direction != Direction::read;
        for (std::size_t done = 0; done < size;) {
            require_not_stopped();
            const std::size_t moved =
                ports_.move(direction, address + done, skip(data, done), size - done);
            if (moved == 0) {
                throw Fault{failure, address + done,
                            concat("a bus error on ", writes ? "a write to " : "a read of ",
                                   hex(address + done), ": ", ports_.refusal())};
            }
            done += moved;
            (writes ? result_.bytes_written : result_.bytes_read) += moved;
        }
    }

    /// An aborted job still writes its completion.
    void require_not_stopped() const {
        const Stop stop = ports_.stop();
        if (stop == Stop::none || (stop == Stop::abort && completing_)) return;
        throw Fault{TCGEN05_DEV_ERROR_ABORTED, queued_.address, "it was aborted"};
    }

    /// A transfer's bytes take their cycles on top of the memory's latencies.
    void end_transfer(const char* what, Cycles start, std::size_t bytes) {
        ports_.advance_to(ports_.now() + ceil_div(bytes, config_.dma.bytes_per_cycle));
        ports_.transferred(what, start, ports_.now());
    }

    void wait_for(Cycles cycle) {
        ports_.advance_to(std::max(cycle, ports_.now()));
        ports_.catch_up();
    }

    /// A part of D that is computed and not yet stored.
    struct Finished {
        Tile tile;
        MutableView view;
        Cycles done;
    };

    const QueuedJob& queued_;
    const ModelConfig& config_;
    TileBuffers& buffers_;
    DevicePorts& ports_;
    std::optional<Job> job_;  ///< Once the descriptor has passed its checks.
    std::optional<Tile> next_;
    std::array<bool, role_count> stayed_{};
    std::optional<Finished> finished_;
    Cycles last_done_ = 0;
    Cycles earlier_done_ = 0;
    bool completing_ = false;
    JobResult result_;
};

}  // namespace

JobResult run_job(const QueuedJob& queued, const ModelConfig& config, TileBuffers& buffers,
                  DevicePorts& ports) {
    return JobRun(queued, config, buffers, ports).run();
}

void count_job(Statistics& device, const QueuedJob& queued, const JobResult& result,
               const Statistics& core) {
    // Where a tick is longer than a cycle, the core can have begun before the job's first cycle.
    const auto until = [](Cycles end, Cycles start) { return end - std::min(start, end); };
    const bool succeeded = result.fault.code == TCGEN05_DEV_OK;
    ++(succeeded ? device.operations : device.refusals);
    device.own_datapath_operations += succeeded && result.own_datapath ? 1 : 0;
    device.bytes_read += result.bytes_read;
    device.bytes_written += result.bytes_written;
    device.queue_wait += until(result.start, queued.arrival);
    device.idle += until(result.start, device.cycles());
    for (const auto count :
         {&Statistics::instructions, &Statistics::macs, &Statistics::busy, &Statistics::smem_stall,
          &Statistics::issue_stall, &Statistics::latency_stall}) {
        device.*count = core.*count;
    }
    // The core works only within jobs, so what is left of this one is the wait for memory.
    device.dma_stall += until(result.end, device.cycles());
}

}  // namespace tcgen05::detail
