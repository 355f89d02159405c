#include <tcgen05/detail/tally.h>
#include <tcgen05/statistics.h>

#include <algorithm>
#include <utility>

namespace tcgen05 {

double Statistics::utilisation() const {
    return busy == 0 ? 0 : static_cast<double>(busy) / static_cast<double>(cycles());
}

namespace detail {

Tally::Tally(const ModelConfig& config) {
    counts.clock_hz = config.timing.clock_hz;
    counts.b200_timing = is_b200(config.timing);
    counts.timing_only = config.timing_only;
}

void Tally::add_time(Cycles arrival, const Slot& slot, const Timing& timing) {
    const Cycles drained = std::min(done_, slot.start);
    counts.latency_stall += drained - free_;
    counts.idle += slot.start - drained;
    (timing.instructions == 0 ? counts.copy_stall : counts.busy) +=
        timing.interval - timing.smem_stall - timing.issue_stall;
    counts.smem_stall += timing.smem_stall;
    counts.issue_stall += timing.issue_stall;
    counts.instructions += timing.instructions;
    counts.queue_wait += slot.start - arrival;
    free_ = slot.free;
    done_ = std::max(done_, slot.done);
}

void Tally::add_request(const Request& request, bool own_datapath) {
    const auto bytes = [](const auto& view) {
        const auto bits = static_cast<std::uint64_t>(view.container_bits);
        return (bits * view.rows * view.columns + 7) / 8;
    };
    ++counts.operations;
    counts.own_datapath_operations += own_datapath ? 1 : 0;
    counts.macs += std::uint64_t{request.m()} * request.n() * request.k();
    counts.bytes_read += bytes(request.a) + bytes(request.b) + bytes(request.c) +
                         bytes(request.scale_a) + bytes(request.scale_b) + bytes(request.metadata);
    counts.bytes_written += bytes(request.d);
}

Statistics Tally::named(std::string module) const {
    Statistics statistics = counts;
    statistics.module = std::move(module);
    statistics.latency_stall += done_ - free_;
    return statistics;
}

}  // namespace detail
}  // namespace tcgen05
