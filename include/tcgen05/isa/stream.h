// The records of an instruction stream, and where their maker sends them. <tcgen05/io/streams.h>
// has the files. See docs/signoff.md.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include <tcgen05/isa/lockstep.h>

namespace tcgen05::isa {

struct SmemLoad {
    unsigned sm = 0;
    std::uint32_t address = 0;
    std::vector<std::uint8_t> bytes;
};

struct TmemLoad {
    std::vector<TmemCell> cells;
};

struct StreamStep {
    AnyInstruction instruction;
    unsigned sm = 0;  ///< The issuer.
    StatedOutcome outcome;
};

using StreamRecord = std::variant<SmemLoad, TmemLoad, StreamStep>;

/// Loads the memory, or steps the instruction and returns the model's outcome.
std::optional<Outcome> play(const StreamRecord& record, Lockstep& model);

/// Takes a stream that starts from memories of zeros: one `begin`, and then the records.
class StreamSink {
public:
    virtual ~StreamSink() = default;

    /// The arguments of the `Lockstep` that the stream is for.
    virtual void begin(const ModelConfig& config, unsigned sms) = 0;
    virtual void write(const StreamRecord& record) = 0;
};

}  // namespace tcgen05::isa
