// Reading a file or a pipe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace tcgen05::io {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

class InputFile {
public:
    /// Its error names the path. Those of `read` leave that to the caller.
    explicit InputFile(const std::filesystem::path& path);
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile();

    /// A pipe has none.
    std::optional<std::uint64_t> size() const { return size_; }
    /// Waits for at least one byte, and returns how many came: 0 only at the end.
    std::size_t read(char* bytes, std::size_t most) const;
    /// The text that can be had at once, or nothing at the end. Valid until the next call.
    std::string_view next_chunk();
    /// Throws if the file's size, or what `next_chunk` has returned so far, is more.
    void require_at_most(std::uint64_t max_bytes) const;

private:
    int descriptor_;
    std::optional<std::uint64_t> size_;
    std::string chunk_;
    std::uint64_t taken_ = 0;
};

/// A whole text, with LF for every kind of line end and without byte-order marks. Errors name the
/// path.
std::string read_text(const std::filesystem::path& path, std::size_t max_bytes);

}  // namespace tcgen05::io
