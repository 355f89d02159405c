// Seeded operands of several flavours, for property tests and benchmarks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <tcgen05/tcgen05.h>

namespace tcgen05::tb {

enum class Data {
    normal,      ///< Normally distributed, filling the format's range as a quantiser would.
    bits,        ///< Uniform words: huge, tiny and special values alike.
    window,      ///< Exponents spread over one alignment window, somewhere in the range.
    tiny,        ///< Subnormal operands and results.
    huge,        ///< Results at the edge of overflow.
    zeros,       ///< Mostly zeros of either sign, beside a C of any size.
    cancelling,  ///< Products that cancel in pairs, so that only the low bits are left.
    specials,    ///< Normal, with a few NaNs and infinities.
    carries,     ///< The largest significands and one sign, so that sums outgrow 32 bits.
};

struct Operands {
    Operation operation;
    Target target;
    Matrix a, b, c, d, scale_a, scale_b, metadata;

    Request request();
};

Operands random_operands(const Operation& operation, std::size_t m, std::size_t n, std::size_t k,
                         Data data, std::uint64_t seed, Target target = {});

/// Row-major.
std::vector<std::uint32_t> words_of(const View& matrix);

}  // namespace tcgen05::tb
