// `decode`, for many words.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <vector>

#include <tcgen05/format.h>

#include "core/support/integers.h"

namespace tcgen05 {

/// Needs a `DefaultFloatMode`.
class Decoder {
public:
    /// `uses` is the expected number of calls, which decides whether to use a lookup table.
    Decoder(Format format, std::size_t uses)
        : format_(format),
          is_float_(format == Format::f32 || format == Format::tf32),
          mask_(low_bits(info(format).bits) & ~low_bits(info(format).dropped_bits)) {
        if (info(format).bits <= 16 && uses > mask_) table_ = table_of(format);
    }

    double operator()(std::uint32_t word) const {
        word &= mask_;
        if (!is_float_) return table_ == nullptr ? decode(format_, word) : table_[word];
        float value = 0;
        std::memcpy(&value, &word, sizeof value);
        return value;
    }

    /// The value of each word of up to 16 bits. Built once, because that takes longer than a small
    /// product.
    static const double* table_of(Format format) {
        struct Table {
            std::once_flag once;
            std::vector<double> values;
        };
        static std::array<Table, static_cast<std::size_t>(Format::s32)> tables;
        Table& table = tables.at(static_cast<std::size_t>(format));
        std::call_once(table.once, [&] {
            table.values.resize(std::size_t{1} << info(format).bits);
            for (std::uint32_t word = 0; word < table.values.size(); ++word) {
                table.values[word] = decode(format, word);
            }
        });
        return table.values.data();
    }

private:
    Format format_;
    bool is_float_;
    std::uint32_t mask_;
    const double* table_ = nullptr;
};

}  // namespace tcgen05
