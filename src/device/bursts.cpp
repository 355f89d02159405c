#include <algorithm>

#include <tcgen05/device/detail/bursts.h>

namespace tcgen05::detail {

BurstWindow::BurstWindow(const DmaConfig& config, double ticks_per_cycle)
    : rule_{config.max_burst_bytes, config.boundary_bytes},
      latency_is_per_byte_(config.dmi_latency == DmiLatency::per_byte),
      ticks_per_byte_(ticks_per_cycle / static_cast<double>(config.bytes_per_cycle)),
      ends_(config.outstanding) {}

void BurstWindow::restart() {
    std::fill(ends_.begin(), ends_.end(), 0);
    free_ = last_end_ = 0;
}

BurstWindow::Place BurstWindow::start(std::size_t bytes) {
    free_ = next_start() + static_cast<double>(bytes) * ticks_per_byte_;
    const Place place{next_, free_};
    ends_[next_] = unknown;
    if (++next_ == ends_.size()) next_ = 0;
    return place;
}

void BurstWindow::end(const Place& place, double latency) {
    ends_[place.slot] = place.sent + latency;
    last_end_ = std::max(last_end_, place.sent + latency);
}

std::size_t BurstWindow::pass(std::uint64_t address, std::size_t size, std::size_t room,
                              double latency, double horizon) {
    // `start` and `end` on copies of the members, which then stay in registers.
    const BurstRule rule = rule_;
    const double ticks_per_byte = ticks_per_byte_;
    const double per_byte = latency_is_per_byte_ ? latency : 0;
    const double per_burst = latency - per_byte;
    double free = free_;
    double last_end = last_end_;
    std::size_t next = next_;
    std::size_t done = 0;
    do {
        const std::size_t bytes = rule.first(address + done, size - done);
        if (bytes > room - done) break;
        const auto length = static_cast<double>(static_cast<std::int64_t>(bytes));
        free = std::max(free, ends_[next]) + length * ticks_per_byte;
        ends_[next] = free + (per_burst + length * per_byte);
        last_end = std::max(last_end, ends_[next]);
        if (++next == ends_.size()) next = 0;
        done += bytes;
    } while (done < size && std::max(free, ends_[next]) <= horizon);
    free_ = free;
    last_end_ = last_end;
    next_ = next;
    return done;
}

}  // namespace tcgen05::detail
