#include "gemm/epilogue.h"

#include <cmath>
#include <limits>

#include "core/support/float_mode.h"
#include "gemm/losses.h"

namespace tcgen05 {
namespace {

/// ReLU and the rounding, a row at a time. Needs a `DefaultFloatMode`.
template <typename Real>
class RowStore {
public:
    RowStore(const EpilogueSteps& steps, const MutableView& out)
        : type_(steps.out_type),
          relu_(steps.relu),
          // PTX converts to fp8 only with .satfinite.
          overflow_(info(type_).bits == 8 ? Overflow::saturate : Overflow::special),
          writer_(out, type_, overflow_),
          half_smallest_(static_cast<Real>(decode(type_, 1) / 2)),
          // The lowest s32 has a larger magnitude than the highest, and is in range too.
          reach_(static_cast<Real>(std::min<double>(
              largest_finite(type_) + (type_ == Format::s32 ? 1 : half_largest_step(type_)),
              Limits::max()))),
          last_clipped_(overflow_ == Overflow::saturate ? Limits::infinity() : Limits::max()) {}

    /// It may change `values`.
    void store(std::size_t row, std::vector<Real>& values) {
        if (relu_) {
            for (Real& value : values) value = static_cast<Real>(relu(value));
        }
        writer_.write<Real>(row, 0, values.size(), values.data(), nullptr,
                            [&](std::size_t at) { return encode(type_, values[at], overflow_); });
        // Without branches, so that the compiler vectorises it.
        const auto count_between = [&](Real low, Real high) {
            std::uint32_t count = 0;
            for (const Real value : values) {
                count += static_cast<std::uint32_t>(std::abs(value) > low) &
                         static_cast<std::uint32_t>(std::abs(value) <= high);
            }
            return count;
        };
        if (reach_ < last_clipped_) losses_.clipped += count_between(reach_, last_clipped_);
        if (half_smallest_ > 0) losses_.flushed += count_between(0, half_smallest_);
    }

    Losses losses() const { return losses_; }

private:
    using Limits = std::numeric_limits<Real>;

    Format type_;
    bool relu_;
    Overflow overflow_;
    RunWriter writer_;
    Real half_smallest_, reach_, last_clipped_;
    Losses losses_;
};

template <typename Real>
Losses convert_as(const EpilogueSteps& steps, const View& words, Format type,
                  const MutableView& out) {
    const RunReader reader(words, type);
    RowStore<Real> rows(steps, out);
    std::vector<Real> values(out.columns);
    for (std::size_t row = 0; row < out.rows; ++row) {
        if (!words.empty()) reader.read(row, 0, out.columns, values.data());
        rows.store(row, values);
    }
    return rows.losses();
}

}  // namespace

void add_products(const float* x, const float* y, float* sums, std::size_t count) {
    const simd::Loops* loops = simd::loops();
    std::size_t at = loops != nullptr ? loops->multiply_add(x, y, count, sums) : 0;
    for (; at < count; ++at) sums[at] = std::fma(x[at], y[at], sums[at]);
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
    const RunReader c_reader(c, steps_.c_type);
    RowStore<float> rows(steps_, out);
    for (std::size_t row = 0; row < out.rows; ++row) {
        if (adds_c && (row == 0 || c.row_stride != 0)) c_reader.read(row, 0, width, c_row.data());
        values = c_row;
        add_products(factors.data(), &sums[row * width], values.data(), width);
        rows.store(row, values);
    }
    return rows.losses();
}

Losses Epilogue::convert(const View& words, Format type, const MutableView& out) const {
    if (out.empty()) return {};
    const DefaultFloatMode mode;
    // A float would round large integers.
    return type == Format::s32 ? convert_as<double>(steps_, words, type, out)
                               : convert_as<float>(steps_, words, type, out);
}

}  // namespace tcgen05
