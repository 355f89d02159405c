// How the modules count their work. Not part of the interface.
#pragma once

#include <string>

#include <tcgen05/config.h>
#include <tcgen05/request.h>
#include <tcgen05/statistics.h>

namespace tcgen05::detail {

/// Keeps the statistics of one pipeline.
class Tally {
public:
    explicit Tally(const ModelConfig& config);

    /// For work in the order in which it starts. Work without instructions is a copy.
    void add_time(Cycles arrival, const Slot& slot, const Timing& timing);
    /// The operation, its multiply-adds and its operands' bytes.
    void add_request(const Request& request, bool own_datapath);
    Statistics named(std::string module) const;

    Statistics counts;

private:
    Cycles free_ = 0;
    Cycles done_ = 0;
};

}  // namespace tcgen05::detail
