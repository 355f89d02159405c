#include <tcgen05/detail/tensor_pipe.h>

#include <algorithm>
#include <utility>

#include <tcgen05/executor.h>

#include "core/mma/check.h"
#include "machine/own_datapath.h"
#include "machine/parameters.h"
#include "machine/presets.h"
#include "machine/timing_text.h"

namespace tcgen05 {
namespace detail {
namespace {

const ModelConfig& checked(const ModelConfig& config) {
    require_legal(config);
    require_tcgen05(config.timing.preset);
    return config;
}

std::uint64_t bytes_of(const View& view) {
    return (static_cast<std::uint64_t>(view.container_bits) * view.rows * view.columns + 7) / 8;
}

}  // namespace

TensorPipe::TensorPipe(const ModelConfig& config, HostOptions host)
    : Pipeline(checked(config).timing.queue_depth), config_(config), host_(std::move(host)) {
    require_legal(host_);
    counts_.clock_hz = config.timing.clock_hz;
    counts_.b200_timing = is_b200(config.timing);
    counts_.timing = timing_label(config.timing);
    counts_.timing_only = config.timing_only;
}

Passage TensorPipe::plan(Cycles arrival, const Request& request) const {
    return plan(arrival, mma_timing(request.operation, request.m(), request.n(), request.k(),
                                    config_.timing));
}

TensorPipe::Result TensorPipe::run(const Request& request, const Passage& passage) {
    const Request own = configured(request, config_);
    Result result{counts_.operations, "none"};
    if (config_.timing_only) {
        require_legal(own, host_);
    } else {
        result.engine = mma(own, host_);
    }
    // D is written, so nothing below may fail or allocate.
    result.own_datapath = is_own_datapath(own.datapath, own.operation, own.target);
    occupy(passage);
    count_cycles(passage);
    count_work({true, result.own_datapath, std::uint64_t{own.m()} * own.n() * own.k(),
                bytes_of(own.a) + bytes_of(own.b) + bytes_of(own.c) + bytes_of(own.scale_a) +
                    bytes_of(own.scale_b) + bytes_of(own.metadata),
                bytes_of(own.d)});
    return result;
}

void TensorPipe::count_cycles(const Passage& passage) noexcept {
    const Timing& timing = passage.timing;
    const Slot& slot = passage.slot;
    const Cycles drained = std::min(counted_done_, slot.start);
    counts_.latency_stall += drained - counted_free_;
    counts_.idle += slot.start - drained;
    (timing.instructions == 0 ? counts_.copy_stall : counts_.busy) +=
        timing.interval - timing.smem_stall - timing.issue_stall;
    counts_.smem_stall += timing.smem_stall;
    counts_.issue_stall += timing.issue_stall;
    counts_.instructions += timing.instructions;
    counts_.queue_wait += slot.start - passage.arrival;
    counted_free_ = slot.free;
    counted_done_ = std::max(counted_done_, slot.done);
}

void TensorPipe::count_work(const WorkDone& work) noexcept {
    counts_.operations += work.is_mma ? 1 : 0;
    counts_.own_datapath_operations += work.own_datapath ? 1 : 0;
    counts_.macs += work.macs;
    counts_.bytes_read += work.bytes_read;
    counts_.bytes_written += work.bytes_written;
}

Statistics TensorPipe::statistics(std::string module) const {
    Statistics statistics = counts_;
    statistics.module = std::move(module);
    statistics.latency_stall += counted_done_ - counted_free_;
    return statistics;
}

}  // namespace detail

Request DirectExecutor::as_run(const Request& request) {
    return configured(request, pipe_.config());
}

Cycles DirectExecutor::run(const Request& request) {
    try {
        const detail::Passage passage = pipe_.plan(pipe_.done(), request);
        pipe_.run(request, passage);
        return passage.timing.latency;
    } catch (const Error&) {
        pipe_.count_refusal();
        throw;
    }
}

}  // namespace tcgen05
