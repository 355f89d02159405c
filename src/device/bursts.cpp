#include <algorithm>

#include <tcgen05/device/detail/bursts.h>

namespace tcgen05::detail {

std::size_t BurstRule::first(std::uint64_t address, std::size_t size) const {
    const std::size_t longest = std::min(max_bytes, size);
    if (boundary == 0) return longest;
    return std::min<std::size_t>(longest, boundary - (address & (boundary - 1)));
}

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
    std::size_t done = 0;
    do {
        const std::size_t bytes = rule_.first(address + done, size - done);
        if (bytes > room - done) break;
        end(start(bytes), latency_is_per_byte_ ? latency * static_cast<double>(bytes) : latency);
        done += bytes;
    } while (done < size && next_start() <= horizon);
    return done;
}

}  // namespace tcgen05::detail
