#include "verify/result_check.h"

#include <tcgen05/mma.h>

#include "core/support/text.h"
#include "io/hex_words.h"

namespace tcgen05::io {

void for_each_result(const std::vector<std::filesystem::path>& files,
                     const std::string& results_file, const Warn& warn,
                     const ResultVisitor& visit) {
    const std::vector<MemhWord> results = read_memh(results_file);
    std::size_t words = 0;
    for (const std::filesystem::path& file : files) {
        VectorReader reader(file, warn);
        while (std::optional<VectorRecord> record = reader.next()) {
            const std::size_t first = words;
            words += record->d.rows() * record->d.columns();
            if (words <= results.size()) visit(file, reader.header(), *record, &results[first]);
        }
    }
    if (results.size() != words) {
        fail(ErrorCode::file, results_file, " has ", results.size(),
             " words, but the vectors have ", words, " words of D");
    }
}

std::string WrongResult::expected() const { return format_word(place.word.expected, bits()); }

std::string WrongResult::got() const {
    const bool too_wide = std::uint64_t{written.value | written.unknown} >> bits() != 0;
    std::string text = format_word(written.value, too_wide ? 32 : bits());
    for (std::size_t i = 0; i < text.size(); ++i) {
        if ((written.unknown >> 4 * i & 1) != 0) text[text.size() - 1 - i] = 'x';
    }
    return text;
}

ResultCheck::ResultCheck(const FoundFiles& vectors, const std::string& results_file,
                         const std::optional<ModelConfig>& machine, const ComparisonPolicy& policy,
                         const Warn& warn)
    : judge(policy, Judge::CausesOf::all_words), skipped_files(vectors.skipped) {
    for_each_result(
        vectors.files, results_file, warn,
        [&](const auto& file, const VectorHeader&, VectorRecord& record, const MemhWord* written) {
            // The file's words may be a device's or a design's, so keep them unless the arithmetic
            // changes.
            if (machine && replace_datapath(record, *machine, warn)) mma(record.request(record.d));
            add(file, record, written);
        });
}

void ResultCheck::add(const std::filesystem::path& file, const VectorRecord& record,
                      const MemhWord* results) {
    ++records;
    const std::size_t n = record.d.columns();
    Matrix actual(32, record.d.rows(), n);
    Matrix unknown = actual;
    for (std::size_t i = 0; i < record.d.rows() * n; ++i) {
        actual.set(i / n, i % n, results[i].value);
        unknown.set(i / n, i % n, results[i].unknown);
    }
    const auto keep = [&](const Mismatch& word) {
        if (first_wrong.size() == Validation::kept_mismatches) return;
        first_wrong.push_back(
            {{file, record.line, record.name, record.operation, word, word.actual},
             results[word.row * n + word.column]});
    };
    judge.compare(record.request(), record.d, actual, keep, unknown);
}

}  // namespace tcgen05::io
