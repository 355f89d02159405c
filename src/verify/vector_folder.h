// Finding the vector files of a folder.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tcgen05::io {

struct FoundFiles {
    std::vector<std::filesystem::path> files;
    /// The other files, and the folders that were not entered: hidden ones, and links upwards.
    std::vector<std::filesystem::path> skipped;
};

/// As `vector_files`, but it also lists what it skipped. Both lists are sorted.
FoundFiles find_vector_files(const std::filesystem::path& file_or_folder);
/// The same for several paths. A file that is named twice, or also lies in a named folder, comes
/// once. `others` are read in another way, and so are not listed as skipped.
FoundFiles find_vector_files(const std::vector<std::string>& paths,
                             const std::vector<std::filesystem::path>& others);

}  // namespace tcgen05::io
