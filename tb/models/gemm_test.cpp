// `gemm` from a SystemC thread, through a `TensorCore`.
#include <cmath>

#include <tcgen05/gemm.h>
#include <tcgen05/models/initiator.h>
#include <tcgen05/models/tensor_core.h>

#include "core/arithmetic/expect_error.h"
#include "models/simulation.h"
#include "support/random_operands.h"

namespace tcgen05::models {
namespace {

class GemmThroughTlm : public tb::Simulation {
public:
    GemmThroughTlm() {
        for (std::size_t i = 0; i < values.size(); ++i)
            values[i] = std::sin(static_cast<double>(i));
        request.operation = parse_operation("e4m3");
        request.a.elements = request.b.elements = array_of(values, Dtype::f64, size, size);
        request.recipe = Recipe::per_tensor;
        request.restart_k = 96;
    }

    static constexpr std::size_t size = 192;
    std::vector<double> values = std::vector<double>(size * size);
    GemmRequest request;
    Initiator<> host{"host"};
};

TEST_F(GemmThroughTlm, GivesTheSameBitsAndTakesItsCycles) {
    TensorCoreConfig config;
    config.timing.clock_hz = 1'000'000'000;
    TensorCore<> core("core", config);
    host.socket.bind(core.socket);
    const GemmResult expected = gemm(request);
    simulate([&] {
        const GemmResult result = gemm(request, host, {{"", 4}, false, {}});
        EXPECT_EQ(tb::words_of(result.d), tb::words_of(expected.d));
        const Cycles cycles = 2 * mma_timing(request.operation, size, size, 96).latency;
        EXPECT_EQ(result.cycles, cycles);
        EXPECT_EQ(sc_core::sc_time_stamp(),
                  sc_core::sc_time(static_cast<double>(cycles), sc_core::SC_NS));
    });
}

TEST_F(GemmThroughTlm, HasTheCoresDatapath) {
    TensorCoreConfig config;
    config.datapath.emplace().fraction_bits = 10;
    TensorCore<> core("core", config);
    host.socket.bind(core.socket);
    GemmResult result;
    simulate([&] { result = gemm(request, host); });
    EXPECT_EQ(take_reports(report_own_datapath).size(), 1U);
    const GemmResult blackwell = gemm(request);
    EXPECT_NE(tb::words_of(result.d), tb::words_of(blackwell.d));
    request.datapath = complete(*config.datapath, request.operation);
    const GemmResult expected = gemm(request);
    EXPECT_EQ(tb::words_of(result.d), tb::words_of(expected.d));
}

TEST_F(GemmThroughTlm, RefusesARestartInsideAStepOfTheCore) {
    TensorCoreConfig config;
    config.datapath.emplace().step_length = 64;
    TensorCore<> core("core", config);
    host.socket.bind(core.socket);
    simulate([&] {
        tb::expect_error(ErrorCode::value, "must be a multiple of 64",
                         [&] { gemm(request, host); });
    });
    EXPECT_EQ(core.statistics().operations, 0U);
}

TEST_F(GemmThroughTlm, RefusesACoreThatOnlyTimes) {
    TensorCoreConfig config;
    config.timing_only = true;
    TensorCore<> core("core", config);
    host.socket.bind(core.socket);
    simulate(
        [&] { tb::expect_error(ErrorCode::value, "timing_only", [&] { gemm(request, host); }); });
}

}  // namespace
}  // namespace tcgen05::models
