// What the reader and the writer of vector files agree on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <tcgen05/io/vectors.h>

#include "core/support/text.h"
#include "io/limits.h"

namespace tcgen05::io {

inline constexpr std::string_view vector_format_name = "tcgen05-vectors";
inline constexpr std::string_view foreign_arch = "other";
inline constexpr int metadata_bits = 32;

inline void require_record_size(std::size_t m, std::size_t n) {
    const std::uint64_t words = std::uint64_t{m} * n;
    if (words >= 1 && words <= max_record_words) return;
    fail(ErrorCode::limit, "m x n is ", m, " x ", n, ", but a record holds 1 to ", max_record_words,
         " words of D");
}

}  // namespace tcgen05::io
