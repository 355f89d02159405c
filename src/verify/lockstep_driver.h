// What C, DPI and Python share of lockstep: a model that can also play a stream, record by record.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <tcgen05/generate_stream.h>

namespace tcgen05 {

/// A record of a stream, after the model has run it.
struct PlayedRecord {
    isa::StreamRecord record;
    std::optional<isa::Outcome> outcome;  ///< The model's, of an instruction.
    std::string differences;              ///< Where the stream states another outcome.
};

class LockstepDriver {
public:
    /// Without a configuration it is a B200, or the machine of the file that it plays.
    LockstepDriver(std::optional<ModelConfig> config, unsigned sms);
    LockstepDriver(const LockstepDriver&) = delete;
    LockstepDriver& operator=(const LockstepDriver&) = delete;

    isa::Lockstep& model() { return model_; }
    const isa::Lockstep& model() const { return model_; }

    // Each of these starts a stream, from memories of zeros. If it throws, nothing has changed.

    /// Takes an `io::StreamReader`, which the core cannot link. The file decides the number of SMs.
    template <typename Reader>
    void open_stream(std::shared_ptr<Reader> reader) {
        start(config_.value_or(reader->header().config), reader->header().sms,
              [reader] { return reader->next(); });
    }
    /// `count` instructions, with their loads. An empty `operation` stands for all of them.
    void start_generator(std::uint64_t seed, std::uint64_t count, unsigned illegal_percent,
                         std::string_view operation);

    /// Plays the next record, or returns nothing at the end. After an error it throws that error
    /// again, so that a broken stream never seems to end well.
    std::optional<PlayedRecord> next();

private:
    using Source = std::function<std::optional<isa::StreamRecord>()>;

    void start(const ModelConfig& config, unsigned sms, Source source);

    std::optional<ModelConfig> config_;
    unsigned sms_;
    isa::Lockstep model_;
    Source source_;
};

/// Gives an `st` its registers. Throws if there are any for another instruction.
void set_registers(isa::AnyInstruction& instruction, isa::Registers registers);
/// Empty, except for an `st`.
isa::Registers registers_of(const isa::AnyInstruction& instruction);

/// What a testbench saw of a design. The verdict, the writes and the registers are always compared,
/// so that one which it forgot to collect is a mismatch. Cycles of 0 are not compared.
isa::StatedOutcome observed_outcome(bool legal, std::vector<isa::TmemCell> writes,
                                    isa::Registers registers, Cycles interval, Cycles latency);

}  // namespace tcgen05
