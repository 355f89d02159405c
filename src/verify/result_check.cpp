#include "verify/result_check.h"

#include <tcgen05/mma.h>

#include "core/support/text.h"
#include "io/hex_words.h"

namespace tcgen05::io {

std::vector<ResultsFile> pair_results(const std::vector<std::string>& results,
                                      const std::vector<std::string>& paths,
                                      const std::vector<std::filesystem::path>& all_vectors) {
    if (results.size() == 1) return {{results.front(), all_vectors}};
    if (results.size() != paths.size()) {
        fail(ErrorCode::value, "--results is given ", results.size(), " times for ", paths.size(),
             " vector files or folders: give it once, or once for each");
    }
    std::vector<ResultsFile> pairs(paths.size());
    for (std::size_t i = 0; i < paths.size(); ++i) pairs[i] = {results[i], vector_files(paths[i])};
    return pairs;
}

void for_each_result(const ResultsFile& results, const Warn& warn, const ResultVisitor& visit) {
    const std::vector<MemhWord> written = read_memh(results.path);
    std::size_t words = 0;
    for (const std::filesystem::path& file : results.vectors) {
        VectorReader reader(file, warn);
        while (std::optional<VectorRecord> record = reader.next()) {
            const std::size_t first = words;
            words += record->d.rows() * record->d.columns();
            if (words <= written.size()) visit(file, *record, &written[first]);
        }
    }
    if (written.size() != words) {
        fail(ErrorCode::file, results.path, " has ", written.size(),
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

ResultCheck::ResultCheck(const std::vector<ResultsFile>& results,
                         const std::optional<ModelConfig>& machine, const ComparisonPolicy& policy,
                         const Warn& warn)
    : judge(policy, Judge::CausesOf::all_words) {
    for (const ResultsFile& each : results) {
        for_each_result(each, warn, [&](const auto& file, VectorRecord& record, auto written) {
            // The file's words may be a device's, so keep them unless the arithmetic changes.
            if (machine && replace_datapath(record, *machine, warn)) mma(record.request(record.d));
            add(file, record, each.path, written);
        });
    }
}

void ResultCheck::add(const std::filesystem::path& file, const VectorRecord& record,
                      const std::string& results_file, const MemhWord* results) {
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
             results_file,
             results[word.row * n + word.column]});
    };
    judge.compare(record.request(), record.d, actual, keep, unknown);
}

}  // namespace tcgen05::io
