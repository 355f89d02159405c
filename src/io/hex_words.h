// Matrices as hexadecimal words in text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <tcgen05/matrix.h>

namespace tcgen05::io {

/// Words are separated by white space or commas.
std::size_t count_words(std::string_view text);

/// Removes the first word from `text` and returns it. Empty if there is none.
std::string_view take_word(std::string_view& text);
/// One word, as `parse_words` reads it. An error gives its `position`.
std::uint32_t parse_word(std::string_view word, int bits, std::size_t position);

/// Fills `words` row by row from a text with exactly that many. A word may have `0x`, either case
/// and any number of leading zeros. Throws for one that is not hexadecimal or exceeds `bits`.
void parse_words(std::string_view text, int bits, const MutableView& words);

/// The low `bits` of a word, in lower case and with as many digits as `bits` needs.
std::string format_word(std::uint32_t word, int bits);
/// Row by row, with spaces between.
std::string format_words(const View& words, int bits);

}  // namespace tcgen05::io
