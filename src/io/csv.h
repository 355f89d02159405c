// Writing CSV for spreadsheets and data frames.
#pragma once

#include <string>
#include <string_view>

namespace tcgen05::io {

/// A text as one field, quoted as RFC 4180 says. If a spreadsheet or pandas would take it for a
/// formula, a number, a date, a truth value or a missing value, it gets an apostrophe in front. So
/// does one that starts with an apostrophe: removing one always gives the text back.
std::string csv_text(std::string_view field);
/// The text of a field that has been read, without an apostrophe that `csv_text` put there.
std::string_view without_apostrophe(std::string_view field);

}  // namespace tcgen05::io
