#include <tcgen05/io/vectors.h>

#include <algorithm>
#include <array>
#include <set>
#include <system_error>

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

bool lies_in(const fs::path& path, const fs::path& folder) {
    return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
           folder.end();
}

std::vector<fs::path> files_below(const fs::path& folder) {
    std::vector<fs::path> files;
    const fs::path top = fs::canonical(folder);
    std::set<fs::path> entered;
    // A link upwards would bring in the neighbours, and links may lead in a circle.
    const auto is_new_folder = [&](const fs::path& path) {
        const fs::path real = fs::canonical(path);
        return !lies_in(top, real) && !lies_in(fs::canonical(path.parent_path()), real) &&
               entered.insert(real).second;
    };
    constexpr auto follow = fs::directory_options::follow_directory_symlink;
    for (fs::recursive_directory_iterator entry(folder, follow), end; entry != end; ++entry) {
        const fs::path& path = entry->path();
        const bool is_hidden = path.filename().string().front() == '.';
        std::error_code ignored;  // A broken link matters only if it is read.
        const bool is_folder = entry->is_directory(ignored);
        if (!is_hidden && !is_folder && lower_case(path.extension().string()) == ".jsonl") {
            files.push_back(path);
        }
        if (is_hidden || !is_folder || !is_new_folder(path)) entry.disable_recursion_pending();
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
