// The accelerator's tensor cores.
#pragma once

#include <cstddef>
#include <deque>
#include <string>

#include <tcgen05/models/initiator.h>
#include <tcgen05/models/tensor_core.h>

namespace tcgen05::models::detail {

/// They become children of the module under construction: "core", "core1" and so on.
class Cores {
public:
    explicit Cores(const TensorCoreConfig& config) {
        for (std::size_t index = 0; index < config.cores; ++index) {
            const std::string number = index == 0 ? "" : std::to_string(index);
            cores_.emplace_back(("core" + number).c_str(), config);
            sequencers_.emplace_back(("sequencer" + number).c_str());
            sequencers_.back().socket.bind(cores_.back().socket);
        }
    }

    TensorCore<>& at(std::size_t index) { return cores_.at(index); }
    auto begin() { return cores_.begin(); }
    auto end() { return cores_.end(); }

    Outcome issue(std::size_t index, const Request& request, const sc_core::sc_time& delay) {
        return sequencers_[index].issue(request, delay);
    }

    /// The work of all cores, and the cycles of the mean one, which still add up to a time.
    Statistics statistics() const {
        const auto cycles = {&Statistics::busy, &Statistics::smem_stall, &Statistics::issue_stall,
                             &Statistics::latency_stall};
        Statistics all = cores_.front().statistics();
        for (std::size_t index = 1; index < cores_.size(); ++index) {
            const Statistics one = cores_[index].statistics();
            all.instructions += one.instructions;
            all.macs += one.macs;
            for (const auto count : cycles) all.*count += one.*count;
        }
        for (const auto count : cycles) all.*count /= cores_.size();
        return all;
    }

private:
    std::deque<TensorCore<>> cores_;
    std::deque<Initiator<>> sequencers_;
};

}  // namespace tcgen05::models::detail
