// Compares the words that a simulator wrote with those that vector files expect.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "verify/memh.h"
#include "verify/validation.h"

namespace tcgen05::io {

/// A simulator's file, and the vector files whose words it has, in order.
struct ResultsFile {
    std::string path;
    std::vector<std::filesystem::path> vectors;
};

/// Either one of `results` covers `all_vectors`, or each covers one of the `paths` that named them.
std::vector<ResultsFile> pair_results(const std::vector<std::string>& results,
                                      const std::vector<std::string>& paths,
                                      const std::vector<std::filesystem::path>& all_vectors);

/// `written` has the simulator's word for each of the record's D, row by row.
using ResultVisitor = std::function<void(const std::filesystem::path& file, VectorRecord& record,
                                         const MemhWord* written)>;

/// Reads the vector files in order, and pairs each record with its words. At the end it throws
/// unless there was exactly one for each word of D.
void for_each_result(const ResultsFile& results, const Warn& warn, const ResultVisitor& visit);

struct WrongResult {
    LocatedMismatch place;
    std::string results_file;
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
    ResultCheck(const std::vector<ResultsFile>& results, const std::optional<ModelConfig>& machine,
                const ComparisonPolicy& policy, const Warn& warn);

    std::uint64_t records = 0;
    Judge judge;
    std::vector<WrongResult> first_wrong;

private:
    void add(const std::filesystem::path& file, const VectorRecord& record,
             const std::string& results_file, const MemhWord* results);
};

}  // namespace tcgen05::io
