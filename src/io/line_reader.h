// A text file, one line at a time, in bounded memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "io/input_file.h"

namespace tcgen05::io {

/// Errors of `next` give the cause; the caller adds `location()`.
class LineReader {
public:
    LineReader(std::filesystem::path path, std::size_t max_line_bytes,
               std::uint64_t max_file_bytes = UINT64_MAX);

    /// The next line that is not blank, without a byte-order mark or its LF, CRLF or CR. It is
    /// valid until the next call.
    std::optional<std::string_view> next();

    std::size_t line_number() const { return line_number_; }
    std::uint64_t bytes_read() const { return bytes_read_; }
    /// `FILE:LINE`, or `FILE` before the first line and after the last.
    std::string location() const;

private:
    bool read_line();
    bool has_more();
    void skip(std::size_t bytes);

    std::filesystem::path path_;
    std::size_t max_line_bytes_;
    std::uint64_t max_file_bytes_;
    InputFile file_;
    std::string_view rest_;  ///< Of the file's last chunk.
    std::string line_;
    std::size_t line_number_ = 0;
    std::uint64_t bytes_read_ = 0;
    bool after_cr_ = false;
    bool at_end_ = false;
};

}  // namespace tcgen05::io
