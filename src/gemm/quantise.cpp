#include <tcgen05/quantise.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>

#include "core/support/text.h"
#include "gemm/blocks.h"

namespace tcgen05 {
namespace {

struct BlockScale {
    std::uint32_t word;
    double divisor;  ///< 0 if the elements are to be zeros.
};

/// The MX rules. Dividing by their power of two is exact.
class MxRule {
public:
    using Real = double;

    explicit MxRule(const BlockFormat& format)
        : largest_(largest_finite(format.element_type)),
          rounds_up_(format.scale_rounding == ScaleRounding::up) {}

    BlockScale scale(double amax) const {
        constexpr int bias = 127;
        int exponent = amax == 0 ? -bias : std::max(std::ilogb(amax) - std::ilogb(largest_), -bias);
        if (rounds_up_ && amax > std::ldexp(largest_, exponent)) ++exponent;
        if (exponent > bias) return {0xff, 0};
        return {static_cast<std::uint32_t>(exponent + bias), std::ldexp(1.0, exponent)};
    }

private:
    double largest_;
    bool rounds_up_;
};

/// NVFP4's block level, in f32 and in the order of NVIDIA's Model Optimizer.
class TwoLevelRule {
public:
    using Real = float;

    TwoLevelRule(Format element_type, float tensor_scale)
        : tensor_scale_(tensor_scale),
          unit_(static_cast<float>(largest_finite(element_type)) * tensor_scale) {}

    BlockScale scale(float amax) const {
        constexpr float smallest = 0x1p-9F;
        const float wanted = amax / unit_;
        const std::uint32_t word =
            encode(Format::ue4m3, wanted == 0 ? 1 : std::max(wanted, smallest), Overflow::saturate);
        return {word, static_cast<float>(decode(Format::ue4m3, word)) * tensor_scale_};
    }

private:
    float tensor_scale_;
    float unit_;
};

/// The scale that makes the largest finite magnitude `top`.
float tensor_scale_for(double top, const Grid& grid, const Workers& workers) {
    const Grid lines = grid.items.column_stride > grid.items.row_stride ? grid.transposed() : grid;
    const Values values(lines);
    std::mutex mutex;
    float amax = 0;
    workers.run_rows(lines.rows(), lines.columns(), [&](std::size_t first, std::size_t end) {
        float largest = 0;
        for (std::size_t row = first; row < end; ++row) {
            for (std::size_t column = 0; column < lines.columns(); ++column) {
                const float magnitude = std::abs(static_cast<float>(values(row, column)));
                if (std::isfinite(magnitude)) largest = std::max(largest, magnitude);
            }
        }
        const std::lock_guard<std::mutex> lock(mutex);
        amax = std::max(amax, largest);
    });
    const float scale = amax / static_cast<float>(top);
    return scale > 0 ? scale : 1;
}

/// Writes the block's elements into `words`, a row of zeros, and returns its scale.
template <typename Rule>
std::uint32_t quantise_block(const Rule& rule, const BlockFormat& format,
                             const std::vector<typename Rule::Real>& block,
                             const MutableView& words) {
    using Real = typename Rule::Real;
    Real amax = 0;
    for (const Real value : block) {
        if (!std::isfinite(value)) {
            return encode(format.scale_type, std::numeric_limits<double>::quiet_NaN());
        }
        amax = std::max(amax, std::abs(value));
    }
    const BlockScale scale = rule.scale(amax);
    if (scale.divisor == 0) return scale.word;
    for (std::size_t i = 0; i < block.size(); ++i) {
        const Real scaled = block[i] / static_cast<Real>(scale.divisor);
        words.set(0, i, encode(format.element_type, scaled, Overflow::saturate));
    }
    return scale.word;
}

template <typename Rule>
Quantised quantise_by(const Rule& rule, const BlockFormat& format, const Grid& grid,
                      const Workers& workers) {
    Quantised result{
        Matrix(format.element_type, grid.rows(), grid.columns()),
        Matrix(format.scale_type, grid.rows(), ceil_div(grid.columns(), format.block_k)),
        {},
        format.element_type,
        format.scale_type,
        1,
        format.block_k};
    const Values values(grid);
    const MutableView elements = result.elements;
    workers.run_rows(grid.rows(), grid.columns(), [&](std::size_t first, std::size_t end) {
        std::vector<typename Rule::Real> block;
        // Rows are the inner loop, because those of a K x N matrix share their cache lines.
        for (std::size_t index = 0; index < result.scales.columns(); ++index) {
            const std::size_t start = index * format.block_k;
            block.resize(std::min(format.block_k, grid.columns() - start));
            for (std::size_t row = first; row < end; ++row) {
                for (std::size_t i = 0; i < block.size(); ++i) {
                    block[i] = static_cast<typename Rule::Real>(values(row, start + i));
                }
                const MutableView words = elements.block(row, start, 1, block.size());
                result.scales.set(row, index, quantise_block(rule, format, block, words));
            }
        }
    });
    return result;
}

}  // namespace

void require_block_format(const BlockFormat& format) {
    const FormatInfo& element = info(format.element_type);
    if (element.is_integer() || !element.is_signed || element.bits > 8) {
        fail(ErrorCode::operation, "element_type is ", element.name,
             ", but must be an fp8, fp6 or fp4 type");
    }
    if (format.scale_type != Format::ue8m0 && format.scale_type != Format::ue4m3) {
        fail(ErrorCode::operation, "scale_type is ", name(format.scale_type),
             ", but must be ue8m0 or ue4m3");
    }
    if (format.block_k == 0) fail(ErrorCode::value, "block_k is 0, but must be positive");
    if (format.scale_type != Format::ue8m0 && format.scale_rounding != ScaleRounding::down) {
        fail(ErrorCode::operation, "scale_rounding is up, which is allowed only with ue8m0 scales");
    }
}

void require_floats(const Grid& grid) {
    if (grid.holds_floats()) return;
    fail(ErrorCode::value, grid.name, " holds raw words and has no scales", grid.values_advice());
}

void require_tensor_scale(const Grid& grid, bool has_use, float tensor_scale) {
    if (!has_use) {
        fail(ErrorCode::operation, grid.name,
             " has a tensor scale, which is allowed only with NVFP4's ue4m3 block scales, ",
             R"(or with gemm's recipe="per_tensor")");
    }
    if (!std::isfinite(tensor_scale) || tensor_scale <= 0) {
        fail(ErrorCode::value, "the tensor scale of ", grid.name, " is ", tensor_scale,
             ", but must be positive and finite");
    }
}

float default_tensor_scale(Format element_type, const Grid& grid, const Workers& workers) {
    return tensor_scale_for(largest_finite(element_type) * largest_finite(Format::ue4m3), grid,
                            workers);
}

Quantised quantise(const BlockFormat& format, const Grid& grid, std::optional<float> tensor_scale,
                   const Workers& workers) {
    require_block_format(format);
    require_floats(grid);
    if (tensor_scale) require_tensor_scale(grid, format.scale_type == Format::ue4m3, *tensor_scale);
    if (format.scale_type == Format::ue8m0) {
        Quantised result = quantise_by(MxRule(format), format, grid, workers);
        result.scale_rounding = format.scale_rounding;
        return result;
    }
    if (!tensor_scale) tensor_scale = default_tensor_scale(format.element_type, grid, workers);
    Quantised result =
        quantise_by(TwoLevelRule(format.element_type, *tensor_scale), format, grid, workers);
    result.tensor_scale = tensor_scale;
    return result;
}

Quantised quantise_per_tensor(Format element_type, const Grid& grid,
                              std::optional<float> tensor_scale, const Workers& workers) {
    const float scale = tensor_scale
                            ? *tensor_scale
                            : tensor_scale_for(largest_finite(element_type), grid, workers);
    const bool has_nan = info(element_type).specials != Specials::none;
    const auto word_of = [&](float value) {
        if (std::isfinite(value)) return encode(element_type, value / scale, Overflow::saturate);
        if (!has_nan)
            fail(ErrorCode::value, grid.name, " holds ", value, ", which ", name(element_type),
                 " cannot represent");
        return encode(element_type, value);
    };
    Quantised result{Matrix(element_type, grid.rows(), grid.columns()), {}, scale, element_type};
    result.recipe = Recipe::per_tensor;
    const Values values(grid);
    workers.run_rows(grid.rows(), grid.columns(), [&](std::size_t first, std::size_t end) {
        constexpr std::size_t step = 32;  // Keeps the cache lines of a K x N matrix in use.
        for (std::size_t start = 0; start < grid.columns(); start += step) {
            for (std::size_t row = first; row < end; ++row) {
                for (std::size_t at = start; at < std::min(start + step, grid.columns()); ++at) {
                    result.elements.set(row, at, word_of(static_cast<float>(values(row, at))));
                }
            }
        }
    });
    return result;
}

Quantised quantise(const BlockFormat& format, const Array& values,
                   std::optional<float> tensor_scale, unsigned threads) {
    const DefaultFloatMode mode;
    return quantise(format, Grid(values, "the input"), tensor_scale, Workers{threads, {}});
}

}  // namespace tcgen05
