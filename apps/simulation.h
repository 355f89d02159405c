// The command line's way into SystemC, which only simulation.cpp includes.
#pragma once

#include <memory>

#include <tcgen05/executor.h>

namespace tcgen05::cli {

/// Whether this build has SystemC.
bool has_systemc();

/// An executor that sends each request through a `TensorCore`'s socket and simulates until it is
/// done. SystemC elaborates once, so a process can make only one. Throws without SystemC.
std::unique_ptr<Executor> make_tlm_executor(const HostOptions& options);

}  // namespace tcgen05::cli
