// How the modules place work in time. Not part of the interface.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <tcgen05/timing.h>

namespace tcgen05::detail {

/// A point in a simulator's time, in units of its resolution.
using Ticks = std::uint64_t;

/// Converts between cycles and ticks exactly, never by way of a rounded period. Cycle 0 begins at
/// tick 0. A result that does not fit in 64 bits throws.
class Clock {
public:
    /// A tick lasts 10^`tick_exponent` seconds: -24 to 0, and -12 for picoseconds.
    Clock(std::uint64_t clock_hz, int tick_exponent);

    /// When the cycle begins, rounded up to a tick.
    Ticks time_of(Cycles cycle) const;
    /// The last cycle whose `time_of` is `time`, or else the next to begin. So it undoes `time_of`
    /// unless a tick is longer than a cycle.
    Cycles cycle_at(Ticks time) const;

private:
    std::uint64_t clock_hz_;
    int tick_exponent_;
};

/// Serves requests in the order of the calls. Planning changes nothing, so a request can still be
/// refused between `plan` and `occupy`.
class Pipeline {
public:
    /// As `clock.cycle_at`, except that the times of `free` and `done` give those very cycles even
    /// where several cycles share a tick. A caller that waits for either then never drifts.
    Cycles arrival_at(Ticks time, const Clock& clock) const;
    Slot plan(Cycles arrival, const Timing& timing) const;
    void occupy(const Slot& slot);

private:
    Cycles free_ = 0;
    Cycles done_ = 0;
};

inline constexpr std::size_t max_queue_depth = 4096;

/// The places where requests wait for a `Pipeline`. A place is free by the time a request could
/// start, so the queue holds back its sender and never the core.
class RequestQueue {
public:
    /// Throws unless `depth` is 1 to `max_queue_depth`.
    explicit RequestQueue(std::size_t depth);

    /// Gives the next request a place until `start`, and returns the cycle at which it gets it.
    Cycles enter(Cycles arrival, Cycles start);

private:
    std::vector<Cycles> free_at_;  ///< For each place. They are taken in turn.
    std::size_t next_ = 0;
};

}  // namespace tcgen05::detail
