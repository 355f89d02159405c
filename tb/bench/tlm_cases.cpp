// Measurements through the sockets.
#include <memory>

#include <tcgen05/models/initiator.h>
#include <tcgen05/models/tensor_core.h>

#include "bench/bench.h"
#include "support/random_operands.h"

namespace tcgen05::bench {
namespace {

struct Platform {
    models::TensorCore<> core{"core"};
    models::Initiator<> host{"host"};

    Platform() { host.socket.bind(core.socket); }
};

}  // namespace

void add_tlm_comparisons(Comparisons& all) {
    const auto platform = std::make_shared<Platform>();
    sc_core::sc_start(sc_core::SC_ZERO_TIME);

    for (const Operation& operation : operations()) {
        const InstructionShape shape;
        const std::size_t k = instruction_k(operation);
        const auto prepare = [=]() -> Work {
            auto operands =
                tb::random_operands(operation, shape.m, shape.n, k, tb::Data::normal, 1);
            return [=]() mutable { platform->host.issue(operands.request()); };
        };
        const Row row{"One 128 x 256 instruction through TLM, over 1024 cubed", family(operation),
                      0.5};
        const Subject instruction{static_cast<double>(shape.m * shape.n * k), prepare};
        all.push_back({row, "instruction/" + name(operation), instruction, cube(operation)});
    }
}

}  // namespace tcgen05::bench
