// Replaying streams, and counting what was checked and what differs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <tcgen05/comparison.h>
#include <tcgen05/io/streams.h>

namespace tcgen05::io {

/// One part of the outcomes, counted in instructions.
struct OutcomePart {
    const char* name;
    std::uint64_t checked = 0;
    std::uint64_t unstated = 0;  ///< The instruction has this part, but the stream leaves it out.
    std::uint64_t mismatches = 0;
};

struct StepMismatch {
    std::filesystem::path file;
    std::size_t line;
    std::string instruction;
    isa::OutcomeDifferences differences;
    std::vector<std::string> warnings;  ///< The model's, which may be the one at fault.
};

struct StreamValidation {
    static constexpr std::size_t kept_mismatches = 10;

    /// Replays the rest of `file`. Throws if it states no outcome to check.
    void add_file(const std::filesystem::path& file, StreamReader& reader, isa::Lockstep& model,
                  const std::function<void()>& after_record);

    ComparisonPolicy policy;  ///< For the listed writes of an `mma`. It cannot have waivers.
    bool ignore_cycles = false;
    /// Instructions may leave out their results. Otherwise that is an error, since it is how a unit
    /// that has stopped answering looks.
    bool partial = false;

    std::uint64_t streams = 0;
    std::uint64_t instructions = 0;
    std::uint64_t refused = 0;     ///< By the model.
    std::uint64_t checked = 0;     ///< The instructions of which any part was compared.
    std::uint64_t self_check = 0;  ///< Those of them whose outcome this model computed.
    std::uint64_t mismatches = 0;  ///< In instructions.
    std::array<OutcomePart, 4> parts{{{"verdict"}, {"writes"}, {"registers"}, {"cycles"}}};
    std::uint64_t listed_cells = 0;
    std::uint64_t crc_cells = 0;
    std::uint64_t registers = 0;
    LetThrough let_through;
    std::vector<StepMismatch> first_mismatches;

private:
    void add_step(const std::filesystem::path& file, std::size_t line, isa::StreamStep& step,
                  isa::Lockstep& model);
    /// Gives `expected` the words of the stream that the policy accepts. True if there are any.
    bool apply_policy(const isa::OutcomeDifferences& found, isa::Outcome& expected);
    void count_parts(const isa::Outcome& expected, const isa::StatedOutcome& stated,
                     const isa::OutcomeDifferences& found);
};

}  // namespace tcgen05::io
