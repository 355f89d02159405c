#include <tcgen05/io/vectors.h>

#include <algorithm>
#include <array>
#include <set>

#include "support/text.h"

namespace tcgen05::io {
namespace {

namespace fs = std::filesystem;

struct OriginRow {
    std::string_view name;
};

// In the order of the enum.
constexpr std::array<OriginRow, 4> origin_table{
    {{"hardware"}, {"peer-model"}, {"model"}, {"simulation"}}};

std::vector<fs::path> files_below(const fs::path& folder) {
    std::vector<fs::path> files;
    std::set<fs::path> entered{fs::canonical(folder)};  // Links may lead in a circle.
    constexpr auto follow = fs::directory_options::follow_directory_symlink;
    for (fs::recursive_directory_iterator entry(folder, follow), end; entry != end; ++entry) {
        const fs::path& path = entry->path();
        if (path.filename().string().front() == '.' ||
            (entry->is_directory() && !entered.insert(fs::canonical(path)).second)) {
            entry.disable_recursion_pending();
        } else if (lower_case(path.extension().string()) == ".jsonl" && !entry->is_directory()) {
            files.push_back(path);
        }
    }
    std::sort(files.begin(), files.end());
    return files;
}

}  // namespace

std::string_view name(Origin origin) {
    return row_of(origin_table, origin, ErrorCode::value, "origin").name;
}

Origin parse_origin(std::string_view text) {
    return static_cast<Origin>(find_by_name(origin_table, text, ErrorCode::value, "origin") -
                               origin_table.begin());
}

std::vector<fs::path> vector_files(const fs::path& file_or_folder) {
    std::vector<fs::path> files;
    try {
        if (!fs::is_directory(file_or_folder)) return {file_or_folder};
        files = files_below(file_or_folder);
    } catch (const fs::filesystem_error& error) {
        fail(ErrorCode::file, "cannot read ", file_or_folder.string(), ": ",
             error.code().message());
    }
    if (files.empty()) {
        fail(ErrorCode::file, file_or_folder.string(), ": the folder has no .jsonl files");
    }
    return files;
}

std::vector<Mismatch> replay(const VectorRecord& record, Executor& executor) {
    const View expected = record.d;
    Matrix actual = record.d;
    // Start from wrong words, so that one which the executor leaves unwritten cannot pass.
    for (std::size_t row = 0; row < expected.rows; ++row) {
        for (std::size_t column = 0; column < expected.columns; ++column) {
            actual.set(row, column, ~expected.get(row, column));
        }
    }
    executor.run(record.request(actual));

    std::vector<Mismatch> mismatches;
    for (std::size_t row = 0; row < expected.rows; ++row) {
        for (std::size_t column = 0; column < expected.columns; ++column) {
            const Mismatch word{row, column, expected.get(row, column), actual.get(row, column)};
            if (word.expected != word.actual) mismatches.push_back(word);
        }
    }
    return mismatches;
}

}  // namespace tcgen05::io
