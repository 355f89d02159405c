// Replaying vector files, and counting the mismatches and the evidence for each path.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <tcgen05/config.h>
#include <tcgen05/io/vectors.h>
#include <tcgen05/judge.h>

namespace tcgen05::io {

using Warn = VectorReader::WarningHandler;

/// Gives the record the machine's datapath. False if that is the arithmetic which it had.
bool replace_datapath(VectorRecord& record, const ModelConfig& machine, const Warn& warn);

/// What a word says about one of the B200's tcgen05 paths, strongest first. A word from another
/// target counts only if that target's datapath for the operation is the B200's.
enum class Evidence { b200, other_device, other_model, none };

struct Tally {
    std::uint64_t records = 0;
    std::uint64_t words = 0;
    std::uint64_t mismatches = 0;
};

/// Files are counted together only if they agree in all of this.
struct Source {
    Origin origin;
    std::string device;
    Target target;
    bool own_datapath;
    bool foreign;  ///< Not NVIDIA's, so `target` is only what it is compared with.

    bool operator<(const Source& other) const { return key() < other.key(); }

private:
    // The B200's own instruction comes first.
    std::tuple<Origin, Instruction, std::string_view, Arch, bool, bool> key() const {
        return {origin, target.instruction, device, target.arch, own_datapath, foreign};
    }
};

struct PathCoverage {
    Operation operation;
    std::array<std::uint64_t, 3> words{};  ///< By `Evidence`.
    std::uint64_t mismatches = 0;          ///< Among those words.

    std::uint64_t words_with(Evidence kind) const {
        return words.at(static_cast<std::size_t>(kind));
    }
    Evidence best() const;
};

struct LocatedMismatch {
    std::filesystem::path file;
    std::size_t line;
    std::string record_name;
    Operation operation;
    Mismatch word;
    /// The word that is not the model's, for `explain`. It is the actual one if a design gave it.
    std::uint32_t got;
};

struct Validation {
    static constexpr std::size_t kept_mismatches = 10;

    explicit Validation(const ComparisonPolicy& policy = {});
    /// Replays the rest of `file`, with the arithmetic of `machine` if there is one.
    void add_file(const std::filesystem::path& file, VectorReader& reader,
                  const std::optional<ModelConfig>& machine, Executor& executor, const Warn& warn,
                  const std::function<void()>& after_record);

    std::uint64_t b200_words() const;
    /// Those that this model computed.
    std::uint64_t self_check_words() const;
    /// The paths whose strongest evidence is this.
    std::size_t paths_with(Evidence evidence) const;

    Tally total;
    Judge judge;
    std::map<Source, Tally> sources;
    std::vector<PathCoverage> paths;
    std::vector<LocatedMismatch> first_mismatches;
    std::vector<std::filesystem::path> skipped_files;
    /// The first file with a mismatch that `diagnose` could explain.
    std::optional<std::filesystem::path> to_diagnose;

private:
    void add(const std::filesystem::path& file, const VectorHeader& header,
             const VectorRecord& record, const std::vector<Mismatch>& differences);
};

}  // namespace tcgen05::io
