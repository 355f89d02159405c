#include "gemm/epilogue.h"

#include <cmath>
#include <cstring>

#include "core/support/float_mode.h"
#include "gemm/losses.h"

namespace tcgen05 {
namespace {

Decoder decoder_in_default_mode(Format format, std::size_t uses) {
    const DefaultFloatMode mode;
    return {format, uses};
}

[[gnu::always_inline]] inline void fused_loop(const float* x, const float* y, float* sums,
                                              std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) sums[i] = std::fma(x[i], y[i], sums[i]);
}

#ifdef __x86_64__
/// The base instruction set has no FMA, so there the loop calls the C library for each element.
[[gnu::target("fma")]] void fused_loop_with_fma(const float* x, const float* y, float* sums,
                                                std::size_t count) {
    fused_loop(x, y, sums, count);
}
#endif

/// Writes one row. f32 holds every value, so nothing is lost.
void store_f32(const std::vector<float>& values, const MutableView& out) {
    std::memcpy(static_cast<char*>(out.data) + out.offset * sizeof(float), values.data(),
                values.size() * sizeof(float));
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (std::isnan(values[i])) out.set(0, i, encode(Format::f32, values[i]));
    }
}

}  // namespace

void add_products(const float* x, const float* y, float* sums, std::size_t count) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("fma")) {
        fused_loop_with_fma(x, y, sums, count);
        return;
    }
#endif
    fused_loop(x, y, sums, count);
}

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

Losses Epilogue::store_row(std::vector<float>& values, const MutableView& out) const {
    if (steps_.out_type != Format::f32 || out.column_stride != 1) {
        return store(out, [&](std::size_t, std::size_t column) { return values[column]; });
    }
    if (steps_.relu) {
        for (float& value : values) value = static_cast<float>(relu(value));
    }
    store_f32(values, out);
    return {};
}

Losses Epilogue::apply(const std::vector<float>& sums, const View& c,
                       const MutableView& out) const {
    if (out.empty()) return {};
    const DefaultFloatMode mode;
    const std::size_t width = out.columns;
    const bool adds_c = steps_.factor && !c.empty();
    const std::vector<float> factors(width, steps_.factor.value_or(1));
    std::vector<float> c_row(width, -0.0F);  // Adding -0 changes no value.
    std::vector<float> values;
    Losses losses;
    for (std::size_t row = 0; row < out.rows; ++row) {
        if (adds_c && (row == 0 || c.row_stride != 0)) {
            for (std::size_t i = 0; i < width; ++i)
                c_row[i] = static_cast<float>(c_value_(c.get(row, i)));
        }
        values = c_row;
        add_products(factors.data(), &sums[row * width], values.data(), width);
        const Losses part = store_row(values, out.block(row, 0, 1, width));
        losses.flushed += part.flushed;
        losses.clipped += part.clipped;
    }
    return losses;
}

Losses Epilogue::convert(const View& words, Format type, const MutableView& out) const {
    const Decoder value_of = decoder_in_default_mode(type, words.rows * words.columns);
    return store(out, [&](std::size_t row, std::size_t column) {
        return words.empty() ? 0 : value_of(words.get(row, column));
    });
}

}  // namespace tcgen05
