// The Python dictionary at the start of a .npy file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <tcgen05/view.h>

namespace tcgen05::io {

struct NpyHeader {
    std::string descr;  ///< Such as "<f4".
    bool fortran_order = false;
    std::vector<std::size_t> shape;
};

NpyHeader parse_npy_header(std::string_view text);
std::string to_text(const NpyHeader& header);
/// As Python prints a tuple.
std::string shape_text(const std::vector<std::size_t>& shape);

/// `write_npy` for a type that is no `Format`. `kind` is the letter of its descr: f, i, u or V.
void write_npy_words(const std::filesystem::path& path, char kind, int word_bits, const View& words,
                     const std::vector<std::size_t>& shape);
/// `write_npy` for int64.
void write_npy(const std::filesystem::path& path, const std::vector<std::int64_t>& items,
               const std::vector<std::size_t>& shape);

}  // namespace tcgen05::io
