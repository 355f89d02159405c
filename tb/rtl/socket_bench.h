// The reference unit behind a tensor core's socket, under the scoreboard.
#pragma once

#include <utility>

#include <tcgen05/models/initiator.h>
#include <tcgen05/models/rtl_tensor_core.h>
#include <tcgen05/models/scoreboard.h>

#include "rtl/reference_unit.h"

namespace tcgen05::tb {

struct SocketBench {
    /// A cycle is a nanosecond.
    static CheckerConfig config() {
        CheckerConfig settings;
        settings.timing.clock_hz = 1'000'000'000;
        return settings;
    }

    explicit SocketBench(UnitCycle unit = reference_unit())
        : core("core", std::move(unit), config()) {
        host.socket.bind(scoreboard.from_initiator);
        scoreboard.to_design.bind(core.socket);
    }

    models::Initiator<> host{"host"};
    models::TlmScoreboard<> scoreboard{"scoreboard", config()};
    models::RtlTensorCore<> core;
};

}  // namespace tcgen05::tb
