// Cutting a run of bytes into bursts, and timing them. Nothing in this folder is public interface.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <tcgen05/config.h>

namespace tcgen05::detail {

/// A timed write stands for a write in a timing-only run, and changes no memory.
enum class Direction { read, write, timed_write };

/// Each burst is as long as the two limits allow.
struct BurstRule {
    std::size_t max_bytes;
    std::size_t boundary;  ///< No burst crosses a multiple of it. A power of two, or 0.

    /// The length of the run's first burst.
    std::size_t first(std::uint64_t address, std::size_t size) const {
        const std::size_t longest = std::min(max_bytes, size);
        if (boundary == 0) return longest;
        return std::min<std::size_t>(longest, boundary - (address & (boundary - 1)));
    }
};

struct BusError {
    Direction direction;
    std::uint64_t address;
    std::string reason;
};

/// When bursts start and end. Each holds the port for its bytes, and ends its latency after that.
/// It starts once the port is free and the burst `outstanding` before it has ended. Times are in
/// ticks since the last `restart`, with fractions, since a short burst takes less than a cycle.
class BurstWindow {
public:
    /// The end of a burst whose latency is not known yet.
    static constexpr double unknown = std::numeric_limits<double>::infinity();

    /// A burst that has started.
    struct Place {
        std::size_t slot;
        double sent;  ///< When it leaves the port.
    };

    BurstWindow(const DmaConfig& config, double ticks_per_cycle);

    double next_start() const { return std::max(free_, ends_[next_]); }
    /// Of the bursts whose latency is known.
    double last_end() const { return last_end_; }
    void hold_until(double time) { free_ = std::max(free_, time); }
    void restart();

    /// `next_start` must be known.
    Place start(std::size_t bytes);
    void end(const Place& place, double latency);

    /// Starts and ends the first bursts of a run, and returns their bytes. It stops at one that
    /// passes `room` bytes, or that is not the first and starts after `horizon`. The latency is for
    /// a burst or for a byte, as the configuration says.
    std::size_t pass(std::uint64_t address, std::size_t size, std::size_t room, double latency,
                     double horizon);

private:
    BurstRule rule_;
    bool latency_is_per_byte_;
    double ticks_per_byte_;
    std::vector<double> ends_;  ///< A ring, with the oldest burst at `next_`.
    std::size_t next_ = 0;
    double free_ = 0;
    double last_end_ = 0;
};

}  // namespace tcgen05::detail
