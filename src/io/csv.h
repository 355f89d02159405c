// CSV for spreadsheets and data frames.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tcgen05::io {

/// A text as one field, quoted as RFC 4180 says. If a spreadsheet or pandas would take it for a
/// formula, a number, a date, a truth value or a missing value, it gets an apostrophe in front. So
/// does one that starts with an apostrophe: removing one always gives the text back.
std::string csv_text(std::string_view field);

/// Splits a text into records. Quoted fields may hold separators, quotes and line breaks.
class CsvReader {
public:
    /// The text has LF between lines, as from `read_text`, and must outlive the reader.
    CsvReader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

    bool at_end() const { return rest_.empty(); }
    /// The fields, without the spaces around them. Throws for a quote that is never closed.
    std::vector<std::string> next();
    /// On which the last record began.
    std::size_t line_number() const { return record_line_; }

private:
    std::string quoted_part();

    std::string_view rest_;
    char separator_;
    std::size_t line_ = 1;
    std::size_t record_line_ = 1;
};

}  // namespace tcgen05::io
