#include "io/csv.h"

#include "core/support/text.h"

namespace tcgen05::io {
namespace {

// Each has a space before and after every word.
constexpr std::string_view whole_values = " true false na n/a <na> nan null none inf infinity ";
constexpr std::string_view words_after_digits = " e t z a p am pm ";
constexpr std::string_view month_names =
    " jan january feb february mar march apr april may jun june jul july aug august sep sept"
    " september oct october nov november dec december ";

bool is_listed(std::string_view word, std::string_view list) {
    return list.find(concat(' ', word, ' ')) != std::string_view::npos;
}

/// Such as 007, 1e5, 1-2, 5%, 3pm or dec1, but not 7b or fc1.
bool is_number_or_date(const std::string& text) {
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz_";
    const std::size_t digit = text.find_first_of("0123456789");
    if (digit == std::string::npos) return false;
    for (std::size_t start = text.find_first_of(letters); start != std::string::npos;) {
        const std::size_t end = text.find_first_not_of(letters, start);
        const std::string word = text.substr(start, end - start);
        if (!is_listed(word, month_names) &&
            (start < digit || !is_listed(word, words_after_digits))) {
            return false;
        }
        start = text.find_first_of(letters, end);
    }
    return true;
}

bool needs_apostrophe(std::string_view field) {
    const std::size_t first = field.find_first_not_of(' ');
    if (first == std::string_view::npos) return false;
    if (std::string_view("=+-@#'\t\r\n").find(field[first]) != std::string_view::npos) return true;
    const std::string text =
        lower_case(field.substr(first, field.find_last_not_of(' ') + 1 - first));
    return is_listed(text, whole_values) || is_number_or_date(text);
}

}  // namespace

std::string csv_text(std::string_view field) {
    std::string text = needs_apostrophe(field) ? "'" : "";
    for (const char letter : field) text.append(letter == '"' ? 2 : 1, letter);
    // Some spreadsheets split at semicolons and tabs too.
    return field.find_first_of(",;\t\"\r\n") == std::string_view::npos ? text : '"' + text + '"';
}

std::string_view without_apostrophe(std::string_view field) {
    const bool has_one = field.substr(0, 1) == "'" && needs_apostrophe(field.substr(1));
    return field.substr(has_one ? 1 : 0);
}

}  // namespace tcgen05::io
