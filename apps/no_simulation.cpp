// Takes the place of simulation.cpp in a build without SystemC.
#include "simulation.h"

namespace tcgen05::cli {

bool has_systemc() { return false; }

std::unique_ptr<Executor> make_tlm_executor(const HostOptions& /*options*/) {
    throw Error(ErrorCode::value, "this tcgen05 was built without SystemC: use --via direct");
}

}  // namespace tcgen05::cli
