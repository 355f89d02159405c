#include "io/json_lines.h"

#include <utility>

#include "io/limits.h"

namespace tcgen05::io {

JsonLines::JsonLines(const std::filesystem::path& path) : file_name_(path.string()), file_(path) {
    located([&] {
        std::optional<Json> first = next(max_record_bytes);
        if (!first) fail(ErrorCode::file, "the file is empty");
        header_ = std::move(*first);
        format_ = lower_case(JsonFields(header_).text("format").value_or(""));
    });
}

std::optional<Json> JsonLines::next(std::size_t max_bytes) {
    std::size_t first = std::string::npos;
    while (first == std::string::npos) {
        ++line_;
        at_end_ = at_end_ || !file_.getline(text_, max_bytes);
        if (at_end_) return std::nullopt;
        first = text_.find_first_not_of(" \t");
    }
    if (text_[first] != '{') {
        fail(ErrorCode::file, "each line must be one JSON object in UTF-8, but this one is ",
             quote(text_));
    }
    return Json::parse(text_);
}

std::string JsonLines::location() const {
    return at_end_ ? file_name_ : concat(file_name_, ':', line_);
}

}  // namespace tcgen05::io
