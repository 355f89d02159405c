// An `Accelerator`'s bursts in flight, and their time.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include <tcgen05/models/detail/dma.h>

namespace tcgen05::models::detail {

/// One thread uses it. A target that adds to the delay is called from that thread, a little ahead
/// of the kernel's time. Once a target has waited, each burst in flight gets a thread of its own.
class DmaEngine {
public:
    using Direction = tcgen05::detail::Direction;
    using BusError = tcgen05::detail::BusError;

    DmaEngine(Dma::Port& port, const ModelConfig& config)
        : port_(port, config.dma), config_(config.dma), clock_hz_(config.timing.clock_hz) {}

    Dma& port() { return port_; }

    /// When the next burst could start.
    sc_core::sc_time time() {
        return std::max(at(window().next_start()), sc_core::sc_time_stamp());
    }

    void advance_to(const sc_core::sc_time& time) {
        if (idle_) origin_ = std::max(origin_, time);
        if (time > origin_) window().hold_until(ticks(time - origin_));
    }

    /// As `DevicePorts::move`. It returns when the next burst can start, or shortly before.
    std::size_t move(Direction direction, std::uint64_t address, std::uint8_t* data,
                     std::size_t size) {
        if (failure_) return 0;
        advance_to(sc_core::sc_time_stamp());
        idle_ = false;
        std::size_t moved = move_directly({direction, address, data, size});
        bool in_lane = false;
        if (moved == 0) {
            moved = port_.rule().first(address, size);
            in_lane = lost_time_ || (config_.outstanding > 1 && target_ != Target::adds_delay);
            const Dma::Burst burst{direction, address, data, moved};
            in_lane ? send_in_lane(burst) : send(payload_, start(burst));
        }
        while (window().next_start() == Window::unknown) sc_core::wait(lane_ended_);
        if (in_lane || window().next_start() > horizon()) {
            sc_core::wait(time() - sc_core::sc_time_stamp());
        }
        return moved;
    }

    /// As `DevicePorts::finish_moves`.
    std::optional<BusError> finish() {
        while (free_lanes_.size() < lanes_.size()) sc_core::wait(lane_ended_);
        if (std::exchange(idle_, true)) return std::nullopt;
        // Bursts take some time, however long a tick is.
        origin_ = at(std::max({window().last_end(), window().next_start(), 1.0}));
        window().restart();
        return std::exchange(failure_, std::nullopt);
    }

    /// The next burst in each direction and grant goes by transport, to show the latency.
    void measure_again() { ++round_; }

    /// Whether a burst has come back with an earlier time than it went out with. The target has
    /// then overwritten the delay, so later bursts go out with none.
    bool lost_time() const { return lost_time_; }

private:
    using Window = tcgen05::detail::BurstWindow;
    enum class Target { unknown, adds_delay, waits };

    /// How far accesses may be ahead of the kernel's time. Other processes see them this early.
    static constexpr double lead_cycles = 512;
    /// Each has a stack, and the host limits those.
    static constexpr std::size_t most_lanes = 1024;

    struct Flight {
        Dma::Burst burst{};
        sc_core::sc_time start;
        Window::Place place{};
        std::uint64_t number = 0;
        bool measures = false;  ///< It goes by transport only to show a grant's latency.
    };

    struct Lane {
        Flight flight;
        std::vector<std::uint8_t> bytes;  ///< Of a write, so that the sender can reuse its buffer.
        tlm::tlm_generic_payload payload;
        sc_core::sc_event go;
    };

    /// It is made on first use, because reading the time resolution fixes it.
    Window& window() {
        if (!window_) {
            const double per_second =
                std::round(1 / sc_core::sc_get_time_resolution().to_seconds());
            ticks_per_cycle_ = per_second / static_cast<double>(clock_hz_);
            window_.emplace(config_, ticks_per_cycle_);
        }
        return *window_;
    }

    static double ticks(const sc_core::sc_time& time) { return static_cast<double>(time.value()); }
    sc_core::sc_time at(double window_time) const {
        return origin_ + sc_core::sc_time::from_value(static_cast<std::uint64_t>(window_time));
    }
    double horizon() const {
        return ticks(sc_core::sc_time_stamp()) - ticks(origin_) + lead_cycles * ticks_per_cycle_;
    }

    /// A timed write goes out as a read, which would show the wrong latency.
    bool needs_measuring(const Dma::Grant& grant, Direction direction) const {
        return grant.measured_in != round_ && direction != Direction::timed_write;
    }

    /// Takes the time of the bursts that it stands for, and returns their bytes.
    std::size_t move_directly(Dma::Burst run) {
        const Dma::Grant* const grant = port_.grant_at(run.direction, run.address);
        if (grant == nullptr || needs_measuring(*grant, run.direction)) return 0;
        run.size = window().pass(run.address, run.size, grant->room(run.address, run.size),
                                 grant->latency, horizon());
        grant->copy(run);
        return run.size;
    }

    Flight start(const Dma::Burst& burst) {
        Dma::Grant* const grant = port_.grant_at(burst.direction, burst.address);
        const bool measures = grant != nullptr && needs_measuring(*grant, burst.direction);
        if (measures) grant->measured_in = round_;
        return {burst, time(), window().start(burst.size), ++bursts_, measures};
    }

    void send(tlm::tlm_generic_payload& payload, const Flight& flight) {
        const std::uint64_t called = sc_core::sc_time_stamp().value();
        sc_core::sc_time delay = flight.start - sc_core::sc_time_stamp();
        const bool taken = port_.send(payload, flight.burst, delay);
        if (sc_core::sc_time_stamp().value() != called) target_ = Target::waits;
        if (target_ == Target::unknown) target_ = Target::adds_delay;

        const sc_core::sc_time end = sc_core::sc_time_stamp() + delay;
        const bool overwritten = end < flight.start;
        lost_time_ = lost_time_ || overwritten;
        const double latency = ticks(overwritten ? delay : end - flight.start);
        window().end(flight.place, latency);
        if (taken) {
            const bool granted = port_.ask_for_grant(payload, flight.burst);
            if (granted || flight.measures) believe(flight.burst, latency);
        } else if (!failure_ || flight.number < failed_burst_) {
            failure_ = {flight.burst.direction, flight.burst.address, Dma::refusal(payload)};
            failed_burst_ = flight.number;
        }
    }

    /// Many grants claim no latency, or leave out the interconnect's.
    void believe(const Dma::Burst& burst, double shown) {
        if (config_.dmi_latency == DmiLatency::per_byte) shown /= static_cast<double>(burst.size);
        for (const Direction direction : {Direction::read, Direction::write}) {
            Dma::Grant* const grant = port_.grant_at(direction, burst.address);
            if (grant == nullptr) continue;
            if (direction == burst.direction) {
                grant->latency = std::max(grant->claimed_latency, shown);
                grant->measured_in = round_;
            } else if (grant->latency == 0 && grant->measured_in == 0) {
                grant->latency = shown;  // Until that direction has been measured.
            }
        }
    }

    /// The burst goes out with no delay. A target that makes callers queue before it waits for
    /// their delays would add those up.
    void send_in_lane(Dma::Burst burst) {
        while (free_lanes_.empty() && lanes_.size() == most_lanes) sc_core::wait(lane_ended_);
        if (time() > sc_core::sc_time_stamp()) sc_core::wait(time() - sc_core::sc_time_stamp());
        advance_to(sc_core::sc_time_stamp());
        if (free_lanes_.empty()) {
            Lane& added = lanes_.emplace_back();
            sc_core::sc_spawn([this, &added] { run(added); }, sc_core::sc_gen_unique_name("burst"));
            free_lanes_.push_back(&added);
        }
        Lane& lane = *free_lanes_.back();
        free_lanes_.pop_back();
        if (burst.direction != Direction::read) {
            lane.bytes.assign(burst.data, burst.data + burst.size);
            burst.data = lane.bytes.data();
        }
        lane.flight = start(burst);
        lane.go.notify();
    }

    /// A new lane starts with its first burst.
    void run(Lane& lane) {
        for (;;) {
            send(lane.payload, lane.flight);
            free_lanes_.push_back(&lane);
            lane_ended_.notify();
            sc_core::wait(lane.go);
        }
    }

    Dma port_;
    DmaConfig config_;
    std::uint64_t clock_hz_;
    double ticks_per_cycle_ = 0;
    std::optional<Window> window_;
    sc_core::sc_time origin_;  ///< Of the window's times.
    bool idle_ = true;         ///< No burst has started since `finish`.
    Target target_ = Target::unknown;
    tlm::tlm_generic_payload payload_;
    std::deque<Lane> lanes_;
    std::vector<Lane*> free_lanes_;
    sc_core::sc_event lane_ended_;
    std::uint64_t bursts_ = 0;
    std::uint64_t round_ = 1;
    std::optional<BusError> failure_;
    std::uint64_t failed_burst_ = 0;
    bool lost_time_ = false;
};

}  // namespace tcgen05::models::detail
