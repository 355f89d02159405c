// The interface through which a front end runs requests, with or without SystemC.
#pragma once

#include <utility>

#include <tcgen05/config.h>
#include <tcgen05/detail/tensor_pipe.h>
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
    /// The request with the datapath that `run` would give it, if the executor knows that.
    virtual Request as_run(const Request& request) { return request; }
};

/// Calls the core. `models::Initiator` is the executor that sends a TLM transaction.
class DirectExecutor final : public Executor {
public:
    /// Throws `Error` for a setting out of bounds, or an unknown engine.
    explicit DirectExecutor(const ModelConfig& config = {}, HostOptions options = {})
        : pipe_(config, std::move(options)) {}

    Cycles run(const Request& request) override;
    Request as_run(const Request& request) override;
    /// As if each request had arrived when the one before it was done.
    Statistics statistics() const { return pipe_.statistics("direct"); }

private:
    detail::TensorPipe pipe_;
};

}  // namespace tcgen05
