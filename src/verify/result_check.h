// Compares the words that a simulator wrote with those that vector files expect.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "verify/memh.h"
#include "verify/validation.h"
#include "verify/vector_folder.h"

namespace tcgen05::io {

/// `written` has the simulator's word for each of the record's D, row by row.
using ResultVisitor = std::function<void(const std::filesystem::path& file, const VectorHeader&,
                                         VectorRecord& record, const MemhWord* written)>;

/// Reads the vector files in order, and pairs each record with its words in `results_file`. At the
/// end it throws unless there was exactly one for each word of D.
void for_each_result(const std::vector<std::filesystem::path>& files,
                     const std::string& results_file, const Warn& warn, const ResultVisitor& visit);

struct WrongResult {
    LocatedMismatch place;
    MemhWord written;

    std::string expected() const;
    /// With an x for each unknown digit, and in full if it is too wide for D.
    std::string got() const;
    bool is_a_word() const {
        return written.unknown == 0 && std::uint64_t{written.value} >> bits() == 0;
    }
    int bits() const { return info(place.operation.d_type).bits; }
};

struct ResultCheck {
    /// With a `machine`, its words are expected. Throws unless there is one result for each word.
    ResultCheck(const FoundFiles& vectors, const std::string& results_file,
                const std::optional<ModelConfig>& machine, const ComparisonPolicy& policy,
                const Warn& warn);

    std::uint64_t records = 0;
    Judge judge;
    std::vector<std::filesystem::path> skipped_files;
    std::vector<WrongResult> first_wrong;

private:
    void add(const std::filesystem::path& file, const VectorRecord& record,
             const MemhWord* results);
};

}  // namespace tcgen05::io
