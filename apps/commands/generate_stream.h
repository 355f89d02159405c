// tcgen05 generate --instructions: writes a seeded stream, and reports which forms it has.
#pragma once

#include <cstdint>

#include <tcgen05/generate_stream.h>

#include "options.h"

namespace tcgen05::cli {

struct StreamOptions {
    bool wanted = false;
    StreamGeneratorConfig generator;

    /// Returns `--instructions`, which the other options need.
    CLI::Option* bind(CLI::App& app);
};

/// `out` has been checked.
void generate_stream(const StreamGeneratorConfig& config, std::uint64_t count, const Text& out,
                     bool json);

}  // namespace tcgen05::cli
