#include <algorithm>
#include <limits>
#include <new>
#include <optional>
#include <utility>

#include <tcgen05/device/detail/worker.h>

#include "core/support/text.h"
#include "device/tile_run.h"

namespace tcgen05::detail {
namespace {

class JobRun {
public:
    JobRun(const QueuedJob& queued, const ModelConfig& config, TileBuffers& buffers,
           DevicePorts& ports)
        : queued_(queued), config_(config), buffers_(buffers), ports_(ports) {}

    JobResult run() {
        attempt([&] {
            memory_.wait_for(queued_.arrival);
            result_.start = ports_.now();
            prepare(fetch_descriptor());
            run_tiles(*job_, config_, buffers_, memory_, ports_, result_);
        });
        attempt([&] { memory_.finish_transfers(); });
        attempt([&] {
            memory_.set_abortable(false);
            // After a fault, a tile may still be under way.
            memory_.wait_for(result_.end);
            result_.cycles = ports_.now() - result_.start;
            if (gets_completion_) write_completion();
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

    /// Even an aborted job reads it, to learn its version and its tag.
    tcgen05_dev_job fetch_descriptor() {
        constexpr std::uint64_t highest =
            std::numeric_limits<std::uint64_t>::max() - (sizeof(tcgen05_dev_job) - 1);
        if (queued_.address % 8 != 0 || queued_.address > highest) {
            throw Fault{TCGEN05_DEV_ERROR_FETCH, queued_.address,
                        concat("a descriptor's address must be a multiple of 8, and at most ",
                               hex(highest))};
        }
        tcgen05_dev_job descriptor{};
        constexpr std::size_t size = offsetof(tcgen05_dev_job, completion);
        memory_.fetch("descriptor", queued_.address, &descriptor, size);
        return descriptor;
    }

    /// Throws unless the job is to run.
    void prepare(const tcgen05_dev_job& descriptor) {
        if (descriptor.version != 1) {
            gets_completion_ = true;
            result_.own_tag = descriptor.tag;
            result_.no_irq = (descriptor.flags & TCGEN05_DEV_FLAG_NO_IRQ) != 0;
        }
        memory_.set_abortable(true);
        memory_.require_not_stopped();
        if (queued_.follows_failure && descriptor.version == 2 &&
            (descriptor.flags & TCGEN05_DEV_FLAG_INDEPENDENT) == 0) {
            throw Fault{TCGEN05_DEV_ERROR_CANCELLED, queued_.address,
                        "it was cancelled, because an earlier job failed and halted the queue"};
        }
        job_ = decode(descriptor, queued_.address, config_,
                      [this](auto... record) { memory_.fetch(record...); });
        gets_completion_ = true;
        if ((descriptor.flags & TCGEN05_DEV_FLAG_PAGE_TABLE) != 0) {
            memory_.use_page_table(descriptor.page_table);
        }
    }

    void write_completion() {
        const Fault& fault = result_.fault;
        tcgen05_dev_completion completion{result_.cycles, fault.address,  fault.row,
                                          fault.chunk,    queued_.number, result_.status()};
        completion.status |= TCGEN05_DEV_DONE;
        if (result_.own_datapath) completion.status |= TCGEN05_DEV_OWN_DATAPATH;
        if (config_.timing_only) completion.status |= TCGEN05_DEV_TIMING_ONLY;
        memory_.write_completion(completion);
    }

    const QueuedJob& queued_;
    const ModelConfig& config_;
    TileBuffers& buffers_;
    DevicePorts& ports_;
    std::optional<Job> job_;  ///< Once the descriptor has passed its checks.
    bool gets_completion_ = false;
    JobResult result_;
    JobMemory memory_{queued_, config_, ports_, result_};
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
