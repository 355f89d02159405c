// Where a path leads that is to be written.
#pragma once

#include <filesystem>
#include <optional>

namespace tcgen05::io {

/// Absolute and with its links followed, also one to a file that is yet to be made.
std::filesystem::path destination_of(const std::filesystem::path& path);
/// The open descriptor that a path such as /dev/stdout or /dev/fd/3 stands for.
std::optional<int> descriptor_of(const std::filesystem::path& path);
/// Such a descriptor, a pipe or a device. It cannot be replaced, and nothing can lie beside it.
bool is_stream(const std::filesystem::path& path);

}  // namespace tcgen05::io
