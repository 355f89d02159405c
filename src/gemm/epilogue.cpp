#include "gemm/epilogue.h"

#include <cmath>

#include "core/support/float_mode.h"
#include "gemm/losses.h"

namespace tcgen05 {
namespace {

Decoder decoder_in_default_mode(Format format, std::size_t uses) {
    const DefaultFloatMode mode;
    return {format, uses};
}

}  // namespace

Epilogue::Epilogue(const EpilogueSteps& steps, std::size_t elements)
    : steps_(steps), c_value_(decoder_in_default_mode(steps.c_type, elements)) {}

template <typename ValueAt>
Losses Epilogue::store(const MutableView& out, ValueAt value_at) const {
    const DefaultFloatMode mode;
    const Format type = steps_.out_type;
    // PTX converts to fp8 only with .satfinite.
    const Overflow overflow = info(type).bits == 8 ? Overflow::saturate : Overflow::special;
    const double smallest = decode(type, 1);
    // The lowest s32 has a larger magnitude than the highest, and is in range too.
    const double reach = largest_finite(type) + (type == Format::s32 ? 1 : half_largest_step(type));
    Losses losses;
    for (std::size_t row = 0; row < out.rows; ++row) {
        for (std::size_t column = 0; column < out.columns; ++column) {
            double value = value_at(row, column);
            if (steps_.relu) value = relu(value);
            out.set(row, column, encode(type, value, overflow));
            const double magnitude = std::abs(value);
            if (magnitude > reach && (overflow == Overflow::saturate || std::isfinite(value)))
                ++losses.clipped;
            if (magnitude > 0 && magnitude <= smallest / 2) ++losses.flushed;
        }
    }
    return losses;
}

Losses Epilogue::apply(const std::vector<float>& sums, const View& c,
                       const MutableView& out) const {
    const std::optional<float> factor = steps_.factor;
    return store(out, [&](std::size_t row, std::size_t column) {
        const float sum = sums[row * out.columns + column];
        if (!factor) return sum;
        if (c.empty()) return *factor * sum;
        return std::fma(*factor, sum, static_cast<float>(c_value_(c.get(row, column))));
    });
}

Losses Epilogue::convert(const View& words, Format type, const MutableView& out) const {
    const Decoder value_of = decoder_in_default_mode(type, words.rows * words.columns);
    return store(out, [&](std::size_t row, std::size_t column) {
        return words.empty() ? 0 : value_of(words.get(row, column));
    });
}

}  // namespace tcgen05
