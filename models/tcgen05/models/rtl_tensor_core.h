// A `TensorCore` whose words and cycles come from a simulated unit. See docs/signoff.md.
#pragma once

#include <string_view>
#include <utility>

#include <tcgen05/models/tensor_core.h>
#include <tcgen05/rtl.h>

namespace tcgen05::models {

/// It clocks the unit through a whole request during the transport call, and then answers after as
/// many cycles of `timing.clock_hz`. The unit is empty between requests, so they do not overlap.
template <unsigned BusWidth = 32, typename Protocol = MmaProtocol>
class RtlTensorCore : public TensorCore<BusWidth, Protocol> {
public:
    /// `unit` and `config.datapath` are as for `RtlExecutor`.
    RtlTensorCore(const sc_core::sc_module_name& module_name, UnitCycle unit,
                  const TensorCoreConfig& config = {})
        : TensorCore<BusWidth, Protocol>(module_name, config, without_computing(config)),
          executor_(
              this->with_name_in_errors([&] { return RtlExecutor(std::move(unit), config); })) {}

    const char* kind() const override { return "tcgen05::models::RtlTensorCore"; }

    /// `instructions` and `busy` count dot products, and `issue_stall` the unit's other cycles.
    Statistics statistics() const override {
        Statistics counts = TensorCore<BusWidth, Protocol>::statistics();
        counts.timing_only = false;
        counts.b200_timing = false;
        counts.timing = "RTL";
        return counts;
    }

private:
    static ModelConfig without_computing(ModelConfig config) {
        config.timing_only = true;
        return config;
    }

    Timing prepare(const Request& request) override {
        run_ = executor_.simulate({request});
        Timing timing;
        timing.interval = timing.latency = run_.cycles;
        timing.instructions = run_.dot_products;
        timing.issue_stall = run_.cycles - run_.dot_products;
        return timing;
    }

    std::string_view deliver(const Request& request, std::string_view /*pipes_engine*/) override {
        run_.write(0, request.d);
        return "rtl";
    }

    RtlExecutor executor_;
    RtlExecutor::Run run_;
};

}  // namespace tcgen05::models
