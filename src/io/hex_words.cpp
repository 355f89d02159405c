#include "io/hex_words.h"

#include <algorithm>
#include <charconv>

#include "core/support/integers.h"
#include "core/support/text.h"
#include "io/json.h"

namespace tcgen05::io {
namespace {

bool is_separator(char c) { return c == ' ' || c == ',' || (c >= '\t' && c <= '\r'); }

}  // namespace

std::string_view take_word(std::string_view& text) {
    while (!text.empty() && is_separator(text.front())) text.remove_prefix(1);
    std::size_t length = 0;
    while (length < text.size() && !is_separator(text[length])) ++length;
    const std::string_view word = text.substr(0, length);
    text.remove_prefix(length);
    return word;
}

std::uint32_t parse_word(std::string_view word, int bits, std::size_t position) {
    const bool has_prefix = word.size() > 2 && word[0] == '0' && (word[1] == 'x' || word[1] == 'X');
    const char* end = word.data() + word.size();
    std::uint32_t value = 0;
    const auto result = std::from_chars(word.data() + (has_prefix ? 2 : 0), end, value, 16);
    if (result.ptr != end) {
        fail(ErrorCode::file, "word ", position, " is ", quote(word), ", which is not hexadecimal");
    }
    if (result.ec != std::errc() || value > low_bits(bits)) {
        fail(ErrorCode::file, "word ", position, " is ", quote(word), ", which is wider than ",
             bits, " bits");
    }
    return value;
}

std::size_t count_words(std::string_view text) {
    std::size_t count = 0;
    while (!take_word(text).empty()) ++count;
    return count;
}

void parse_words(std::string_view text, int bits, const MutableView& words) {
    std::size_t position = 0;
    for (std::size_t row = 0; row < words.rows; ++row) {
        for (std::size_t column = 0; column < words.columns; ++column) {
            words.set(row, column, parse_word(take_word(text), bits, ++position));
        }
    }
}

std::string format_word(std::uint32_t word, int bits) {
    constexpr std::string_view digits = "0123456789abcdef";
    word &= low_bits(bits);
    std::string text;
    for (int shift = (bits - 1) / 4 * 4; shift >= 0; shift -= 4)
        text += digits[word >> shift & 0xf];
    return text;
}

std::string format_words(const View& words, int bits) {
    std::string text;
    for (std::size_t row = 0; row < words.rows; ++row) {
        for (std::size_t column = 0; column < words.columns; ++column) {
            if (!text.empty()) text += ' ';
            text += format_word(words.get(row, column), bits);
        }
    }
    return text;
}

}  // namespace tcgen05::io
