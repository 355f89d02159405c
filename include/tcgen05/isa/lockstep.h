// One SM or a pair, one instruction at a time, to check a design against. See docs/signoff.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tcgen05/isa/instruction.h>

namespace tcgen05::isa {

/// A cell of tensor memory and its word.
struct TmemCell {
    unsigned sm = 0;  ///< 1 is the odd SM of a pair.
    unsigned lane = 0;
    unsigned column = 0;
    std::uint32_t word = 0;

    bool operator==(const TmemCell& other) const {
        return sm == other.sm && lane == other.lane && column == other.column && word == other.word;
    }
};

/// What one instruction did. A refused one has no writes, no registers and no cycles.
struct Outcome {
    std::string name;  ///< Such as `cp.32x128b.warpx4`.
    Verdict verdict;
    /// Every cell that it wrote, changed or not, in the order of SM, lane and column.
    std::vector<TmemCell> writes;
    Registers registers;           ///< What an `ld` read.
    std::optional<Format> d_type;  ///< Of the words that an `mma` wrote.

    // The instruction's cost on an idle SM, so it does not depend on those before it.
    Cycles interval = 0;  ///< From its start until its unit could start another.
    Cycles latency = 0;   ///< From its start until it is complete.
    /// The cycles come from a fit to B200 measurements of this case, and are not extrapolated.
    bool timing_measured = false;
};

/// The scheduler of `models::Sm` without SystemC. Each instruction completes before the next is
/// issued, so there are no races. The memories start as zeros.
class Lockstep {
public:
    /// `sms` is 1, or 2 for a pair. Throws for a configuration that cannot work, or only times.
    explicit Lockstep(const ModelConfig& config = {}, unsigned sms = 1,
                      const HostOptions& host = {});

    unsigned sms() const { return static_cast<unsigned>(sms_.size()); }
    /// To read and write between steps. This and the others throw for an SM that is not there.
    Memories& memories(unsigned sm = 0) { return scheduler(sm).memories(); }
    const Memories& memories(unsigned sm = 0) const { return scheduler(sm).memories(); }
    // These throw, and change nothing, unless all is inside the memory.
    void load_smem(std::size_t address, const std::uint8_t* bytes, std::size_t count,
                   unsigned sm = 0);
    void load_tmem(const std::vector<TmemCell>& cells);

    /// Has this SM issue the instruction, and runs it to completion. A refusal is in the verdict:
    /// it changes nothing, and has no effect on later steps.
    Outcome step(const AnyInstruction& instruction, unsigned sm = 0);
    /// How many commits have arrived at this address.
    std::uint64_t arrivals(std::uint32_t barrier, unsigned sm = 0) const {
        return scheduler(sm).arrivals(barrier);
    }

private:
    detail::Scheduler& scheduler(unsigned sm) const;

    std::vector<std::unique_ptr<detail::Scheduler>> sms_;
    Cycles now_ = 0;
};

/// What a design or a stream says that an instruction did. What is absent is not compared.
struct StatedOutcome {
    std::optional<bool> legal;
    /// In any order. Of several writes to one cell, the last counts.
    std::optional<std::vector<TmemCell>> writes;
    std::optional<std::uint32_t> writes_crc;  ///< `crc_of` the writes, in place of a long list.
    std::optional<Registers> registers;
    std::optional<Cycles> interval;
    std::optional<Cycles> latency;
    // For people to read. They are never compared.
    std::string reason;
    std::vector<std::string> warnings;

    bool empty() const {
        return !legal && !writes && !writes_crc && !registers && !interval && !latency;
    }
};

/// The CRC-32 of zlib over 8 bytes for each cell, in the order of SM, lane and column: the SM, the
/// lane, two bytes of column and four of the word, little-endian.
std::uint32_t crc_of(std::vector<TmemCell> writes);

/// All of an outcome. More writes than `most_listed` are given by their CRC.
StatedOutcome stated(Outcome outcome, std::size_t most_listed = SIZE_MAX);

/// Where a stated outcome differs from the model's.
struct OutcomeDifferences {
    struct WrongCell {
        TmemCell expected;
        std::uint32_t actual;
    };

    bool verdict = false;           ///< One refuses the instruction. Nothing else is then compared.
    std::vector<TmemCell> missing;  ///< Only the model writes them.
    std::vector<TmemCell> extra;    ///< Only the design writes them.
    std::vector<WrongCell> wrong;
    bool crc = false;
    /// The numbers of those that differ, or that only one side has.
    std::vector<std::size_t> registers;
    bool cycles = false;
    /// A line for each kind of difference, with its count and its first cases. Empty if none.
    std::string message;

    bool any() const { return !message.empty(); }
};

/// Compares what `actual` states, bit for bit. Throws if it states nothing.
OutcomeDifferences compare(const Outcome& expected, const StatedOutcome& actual);
/// Compares only the writes, which may come in any order.
OutcomeDifferences compare_writes(const Outcome& expected, std::vector<TmemCell> actual);

}  // namespace tcgen05::isa
