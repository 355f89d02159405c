// Whatever can run a request, so that a front end need not know whether SystemC is involved.
#pragma once

#include <string_view>
#include <utility>

#include <tcgen05/config.h>
#include <tcgen05/detail/tally.h>
#include <tcgen05/mma.h>
#include <tcgen05/request.h>
#include <tcgen05/statistics.h>
#include <tcgen05/timing.h>

namespace tcgen05 {

class Executor {
public:
    virtual ~Executor() = default;

    /// Writes D and returns the cycles from the request's start to its completion. A refused
    /// request throws `Error` and leaves D as it was.
    virtual Cycles run(const Request& request) = 0;
};

/// Calls the core. `models::Initiator` is the executor that sends a TLM transaction.
class DirectExecutor final : public Executor {
public:
    explicit DirectExecutor(const ModelConfig& config = {}, HostOptions options = {})
        : config_(config), options_(std::move(options)), tally_(config) {}

    Cycles run(const Request& request) override;
    /// As if each request had arrived when the one before it was done.
    Statistics statistics() const { return tally_.named("direct"); }

private:
    ModelConfig config_;
    HostOptions options_;
    detail::Tally tally_;
    Cycles now_ = 0;
};

namespace detail {

struct Computed {
    std::string_view engine;  ///< "none" if the machine only times.
    bool own_datapath = false;
};

/// `mma` as that machine runs it: with its datapath, or with nothing but the checks.
Computed compute(const Request& request, const ModelConfig& config, const HostOptions& options);

}  // namespace detail
}  // namespace tcgen05
