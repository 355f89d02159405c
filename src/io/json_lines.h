// Reading JSON Lines with a header, which vector files and streams both are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "io/input_file.h"
#include "io/json.h"

namespace tcgen05::io {

/// A pipe can be opened only once, so a caller that takes several formats opens this, looks at
/// `format`, and hands it to that format's reader.
class JsonLines {
public:
    /// Reads the header.
    explicit JsonLines(const std::filesystem::path& path);

    const Json& header() const { return header_; }
    /// The header's `format`, in lower case. Empty if it has none.
    const std::string& format() const { return format_; }
    /// The object on the next line that is not blank, or nothing at the end.
    std::optional<Json> next(std::size_t max_bytes);

    std::size_t line() const { return line_; }
    std::uint64_t bytes_read() const { return file_.bytes_read(); }
    /// `FILE:LINE`, or at the end `FILE`.
    std::string location() const;

    /// Runs `work`, and puts the location in front of any error.
    template <typename Work>
    auto located(const Work& work) const {
        try {
            return work();
        } catch (const Error& error) {
            fail(error.code(), location(), ": ", error.what());
        }
    }

private:
    std::string file_name_;
    InputFile file_;
    std::string text_;
    std::size_t line_ = 0;
    bool at_end_ = false;
    Json header_;
    std::string format_;
};

/// As `within`, but it spends no time on the message unless there is an error.
template <typename Work>
auto under_key(std::string_view key, const Work& work) {
    try {
        return work();
    } catch (const Error& error) {
        fail(error.code(), "key ", quote(key), ": ", error.what());
    }
}

/// A text that must be there, as `parse` reads it.
template <typename Parse>
auto read_name(JsonFields& fields, std::string_view key, Parse parse) {
    const std::string_view text = fields.required_text(key);
    return under_key(key, [&] { return parse(text); });
}

}  // namespace tcgen05::io
