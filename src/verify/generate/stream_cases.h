// The pieces of a generated stream: a few instructions, and the data that they read.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <tcgen05/generate_stream.h>
#include <tcgen05/matrix.h>

#include "gpu/tcgen05/footprint.h"
#include "verify/generate/instructions.h"

namespace tcgen05::generate {

struct StreamCase {
    /// One SM's share of the data. Only the bytes of `region` are loaded.
    struct Input {
        unsigned sm;
        isa::Memories memories;
        isa::Region region;
    };

    std::vector<Input> inputs;
    unsigned sm = 0;  ///< The issuer.
    std::vector<isa::AnyInstruction> instructions;
    /// What the MMAs leave in D, by `mma` on the plain matrices. Empty without a legal MMA.
    Matrix d;
    std::string_view broken_rule;  ///< Of the only instruction. Empty for a legal case.
};

/// Deals all the numbers below a count in random order, and then again.
class Deck {
public:
    explicit Deck(std::size_t count) : count_(count) {}

    std::size_t deal(Random& random);

private:
    std::size_t count_;
    std::vector<std::size_t> left_;
};

/// Operations and rules take turns, so that a short stream has them all.
class StreamCases {
public:
    /// Throws for a configuration that cannot work.
    explicit StreamCases(const StreamGeneratorConfig& config);

    StreamCase next();

private:
    StreamCase legal_case();
    StreamCase mma_case();
    StreamCase illegal_case();
    /// A legal instruction, without its data.
    isa::AnyInstruction draw(isa::Opcode opcode, Room room);
    /// False for an instruction that strict mode refuses.
    bool is_allowed(const isa::AnyInstruction& instruction) const;
    /// Chooses the issuer, and gives each SM that the instruction runs on memories of zeros.
    StreamCase case_of(const isa::AnyInstruction& instruction);

    StreamGeneratorConfig config_;
    Room room_;
    Random random_;
    std::vector<Operation> operations_;
    Deck operation_deck_, rule_deck_;
    std::vector<bool> is_unbreakable_;       ///< For each rule, with the chosen operation and SMs.
    std::uint64_t legal_ = 0, illegal_ = 0;  ///< Instructions so far.
};

}  // namespace tcgen05::generate
