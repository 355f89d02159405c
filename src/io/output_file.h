// A file that appears whole or not at all.
#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

namespace tcgen05::io {

/// Writes a file without a name in the folder of `path`, so that nothing is left however the
/// process ends. Until `commit`, and after any failure, what was at `path` is untouched. A stream
/// (see `is_stream`) is written directly. Every failure throws an `Error` that names the path and
/// the cause.
class OutputFile {
public:
    explicit OutputFile(std::filesystem::path path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    /// Discards what was not committed.
    ~OutputFile();

    void write(std::string_view bytes);
    /// Finds out now whether the disk has room, before another file of a set is committed.
    void flush();
    void commit();

private:
    void open_nameless();
    void adopt(int descriptor);
    void replace_destination();
    void require_open() const;
    void discard() noexcept;
    [[noreturn]] void give_up(int error_number);

    std::filesystem::path path_;
    /// `path_` with its links followed. Empty when writing directly.
    std::filesystem::path destination_;
    std::FILE* file_ = nullptr;
};

}  // namespace tcgen05::io
