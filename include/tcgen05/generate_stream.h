// Seeded streams of legal and illegal tcgen05 instructions. See docs/signoff.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include <tcgen05/isa/stream.h>

namespace tcgen05 {

struct StreamGeneratorConfig {
    /// The machine. With `strict`, no legal instruction uses an unconfirmed rule.
    ModelConfig config;
    unsigned sms = 1;                    ///< 2 for a pair, which adds `cta_group` 2 and multicast.
    std::optional<Operation> operation;  ///< Of every MMA. If empty, all take turns.
    std::uint64_t seed = 1;
    unsigned illegal_percent = 0;  ///< The share of instructions that break one rule: 0 to 100.
    /// An instruction that writes more cells states only their CRC.
    std::size_t most_listed = SIZE_MAX;
};

/// An endless stream for a `Lockstep(config, sms)`. It depends on the configuration alone, and is
/// the same on every platform.
class StreamGenerator {
public:
    /// Throws for a configuration that cannot work.
    explicit StreamGenerator(const StreamGeneratorConfig& config);
    StreamGenerator(StreamGenerator&& other) noexcept;
    StreamGenerator& operator=(StreamGenerator&& other) noexcept;
    ~StreamGenerator();

    const StreamGeneratorConfig& config() const;
    /// A load of memory, or an instruction with the model's outcome.
    isa::StreamRecord next();
    /// The rule that the last instruction breaks, such as `mma.illegal_n`. Empty for a legal one.
    std::string_view broken_rule() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tcgen05
