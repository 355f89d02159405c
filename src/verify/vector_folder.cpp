#include "verify/vector_folder.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <system_error>

#include <tcgen05/io/vectors.h>

#include "core/support/text.h"

namespace tcgen05::io {
namespace {

namespace fs = std::filesystem;

bool lies_in(const fs::path& path, const fs::path& folder) {
    return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
           folder.end();
}

FoundFiles files_below(const fs::path& folder) {
    FoundFiles found;
    const fs::path top = fs::canonical(folder);
    // Following such a link would bring in the folder's neighbours.
    const auto leads_upwards = [&](const fs::path& path) {
        const fs::path real = fs::canonical(path);
        return lies_in(top, real) || lies_in(fs::canonical(path.parent_path()), real);
    };
    std::set<fs::path> entered;  // Links may lead in a circle.
    constexpr auto follow = fs::directory_options::follow_directory_symlink;
    for (fs::recursive_directory_iterator entry(folder, follow), end; entry != end; ++entry) {
        const fs::path& path = entry->path();
        const bool is_hidden = path.filename().string().front() == '.';
        std::error_code ignored;  // A broken link matters only if it is read.
        const bool is_folder = entry->is_directory(ignored);
        const bool is_wanted =
            !is_hidden &&
            (is_folder ? !leads_upwards(path) : lower_case(path.extension().string()) == ".jsonl");
        if (!is_wanted) {
            found.skipped.push_back(path);
        } else if (!is_folder) {
            found.files.push_back(path);
        }
        if (!is_wanted || !is_folder || !entered.insert(fs::canonical(path)).second) {
            entry.disable_recursion_pending();
        }
    }
    std::sort(found.files.begin(), found.files.end());
    std::sort(found.skipped.begin(), found.skipped.end());
    return found;
}

}  // namespace

FoundFiles find_vector_files(const fs::path& file_or_folder) {
    FoundFiles found;
    try {
        if (!fs::is_directory(file_or_folder)) return {{file_or_folder}, {}};
        found = files_below(file_or_folder);
    } catch (const fs::filesystem_error& error) {
        fail(ErrorCode::file, "cannot read ", file_or_folder.string(), ": ",
             error.code().message());
    }
    if (found.files.empty()) {
        fail(ErrorCode::file, file_or_folder.string(), ": the folder has no .jsonl files");
    }
    return found;
}

FoundFiles find_vector_files(const std::vector<std::string>& paths,
                             const std::vector<fs::path>& others) {
    std::set<fs::path> seen;
    const auto is_new = [&](const fs::path& file) {
        std::error_code error;
        const fs::path real = fs::canonical(file, error);
        return error || seen.insert(real).second;
    };
    FoundFiles all;
    std::vector<fs::path> skipped;
    for (const std::string& path : paths) {
        const FoundFiles found = find_vector_files(path);
        std::copy_if(found.files.begin(), found.files.end(), std::back_inserter(all.files), is_new);
        skipped.insert(skipped.end(), found.skipped.begin(), found.skipped.end());
    }
    for (const std::string& path : paths) is_new(path);
    for (const fs::path& path : others) is_new(path);
    std::copy_if(skipped.begin(), skipped.end(), std::back_inserter(all.skipped), is_new);
    return all;
}

std::vector<fs::path> vector_files(const fs::path& file_or_folder) {
    return find_vector_files(file_or_folder).files;
}

}  // namespace tcgen05::io
