#include <tcgen05/quantise.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <mutex>

#include "core/support/text.h"
#include "gemm/block_walk.h"
#include "gemm/blocks.h"
#include "gemm/f32_scales.h"

namespace tcgen05 {
namespace {

/// What the tensor core's block scales share. A divisor of 0 stands for a block of zero words.
template <typename Number>
struct BlockRule {
    using Real = Number;
    static constexpr Real not_finite = std::numeric_limits<Real>::infinity();

    std::uint32_t word(Real value, Real divisor) const {
        return divisor == 0 ? 0 : encode(element_type, value / divisor, Overflow::saturate);
    }

    Format element_type;
};

/// The MX rules. Dividing by their power of two is exact, but for quotients that become zero
/// anyway.
template <typename Real>
class MxRule : public BlockRule<Real> {
public:
    explicit MxRule(const BlockFormat& format)
        : BlockRule<Real>{format.element_type},
          largest_(largest_finite(format.element_type)),
          emax_(std::ilogb(largest_)),
          rounds_up_(format.scale_rounding == ScaleRounding::up) {}

    void choose(std::vector<Real>& blocks, std::vector<std::uint32_t>& words) const {
        constexpr int bias = 127;
        for (std::size_t i = 0; i < blocks.size(); ++i) {
            const double amax = blocks[i];
            int exponent = std::max(exponent_of(amax) - emax_, -bias);
            if (rounds_up_) exponent += amax > largest_ * power_of_two(exponent) ? 1 : 0;
            const bool is_nan = exponent > bias;
            words[i] = is_nan ? 0xff : static_cast<std::uint32_t>(exponent + bias);
            blocks[i] = is_nan ? 0 : static_cast<Real>(power_of_two(exponent));
        }
    }

private:
    // Calls of ilogb and ldexp would cost more than all the rest.
    static int exponent_of(double magnitude) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &magnitude, sizeof bits);
        return static_cast<int>(bits >> 52) - 1023;
    }
    static double power_of_two(int exponent) {
        const auto bits = static_cast<std::uint64_t>(exponent + 1023) << 52;
        double power = 0;
        std::memcpy(&power, &bits, sizeof power);
        return power;
    }

    double largest_;
    int emax_;
    bool rounds_up_;
};

/// NVFP4's block level, in f32 and in the order of NVIDIA's Model Optimizer.
class TwoLevelRule : public BlockRule<float> {
public:
    TwoLevelRule(Format type, float tensor_scale)
        : BlockRule{type},
          tensor_scale_(tensor_scale),
          unit_(static_cast<float>(largest_finite(type)) * tensor_scale) {}

    void choose(std::vector<float>& blocks, std::vector<std::uint32_t>& words) const {
        constexpr float smallest = 0x1p-9F;
        for (float& block : blocks) {
            const float wanted = block / unit_;
            const float clamped = wanted == 0 ? 1 : std::max(wanted, smallest);
            block = block == not_finite ? std::numeric_limits<float>::quiet_NaN() : clamped;
        }
        // A positive e4m3 has the word of its ue4m3.
        RunWriter(view(words, 1, words.size()), Format::e4m3, Overflow::saturate, loops_)
            .write<float>(0, 0, words.size(), blocks.data(), nullptr, [&](std::size_t at) {
                return encode(Format::ue4m3, blocks[at], Overflow::saturate);
            });
        for (std::size_t i = 0; i < blocks.size(); ++i) {
            blocks[i] =
                std::isnan(blocks[i]) ? 0 : static_cast<float>(values_[words[i]]) * tensor_scale_;
        }
    }

private:
    float tensor_scale_;
    float unit_;
    const double* values_ = Decoder::table_of(Format::ue4m3);
    const simd::Loops* loops_ = simd::loops();
};

/// One f32 scale for each block: the largest finite magnitude becomes the type's largest value.
class F32Rule {
public:
    using Real = float;
    static constexpr float not_finite = 0;

    F32Rule(Format type, const Grid& grid)
        : type_(type), top_(static_cast<float>(largest_finite(type))), name_(grid.name) {}

    void choose(std::vector<float>& blocks, std::vector<std::uint32_t>& words) const {
        for (float& block : blocks) block = scale_for(block, top_);
        std::memcpy(words.data(), blocks.data(), words.size() * sizeof(float));
    }

    std::uint32_t word(float value, float scale) const {
        if (std::isfinite(value)) return encode(type_, value / scale, Overflow::saturate);
        if (info(type_).specials == Specials::none) {
            fail(ErrorCode::value, name_, " holds ", value, ", which ", name(type_),
                 " cannot represent");
        }
        return encode(type_, value);
    }

    static float scale_for(float amax, float top) { return amax / top > 0 ? amax / top : 1; }

private:
    Format type_;
    float top_;
    std::string name_;
};

/// The scale that makes the largest finite magnitude `top`.
float tensor_scale_for(double top, const Grid& grid, const Workers& workers) {
    const Grid lines = in_memory_order(grid);
    const Values values(lines);
    std::mutex mutex;
    float amax = 0;
    workers.run_tiles(lines.rows(), lines.columns(), 1, 1, [&](const Tile& task) {
        ColumnPeaks<float> peaks(values, 0);
        std::vector<float> largest;
        for_each_part(task, task.height, 4 * run_length, [&](const Tile& part) {
            peaks.find(part);
            peaks.merge(part.width, largest);
            const std::lock_guard<std::mutex> lock(mutex);
            amax = std::max(amax, largest.front());
        });
    });
    return F32Rule::scale_for(amax, static_cast<float>(top));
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
    const Format type = format.element_type;
    Quantised result{
        {},
        Matrix(format.scale_type, grid.rows(), ceil_div(grid.columns(), format.block_k)),
        {},
        type,
        format.scale_type,
        1,
        format.block_k};
    const auto by = [&](const auto& rule) {
        return quantise_blocks(rule, type, grid, 1, format.block_k, result.scales, workers);
    };
    if (format.scale_type == Format::ue8m0) {
        result.scale_rounding = format.scale_rounding;
        result.elements = grid.format ? by(MxRule<float>(format)) : by(MxRule<double>(format));
        return result;
    }
    const float scale = tensor_scale ? *tensor_scale : default_tensor_scale(type, grid, workers);
    result.tensor_scale = scale;
    result.elements = by(TwoLevelRule(type, scale));
    return result;
}

Quantised quantise_per_tensor(Format element_type, const Grid& grid,
                              std::optional<float> tensor_scale, const Workers& workers) {
    const float scale = tensor_scale
                            ? *tensor_scale
                            : tensor_scale_for(largest_finite(element_type), grid, workers);
    const F32Rule rule(element_type, grid);
    const Grid lines = in_memory_order(grid);
    Quantised result{Matrix(element_type, lines.rows(), lines.columns()), {}, scale, element_type};
    result.recipe = Recipe::per_tensor;
    const Values reader(lines);
    const RunWriter writer(result.elements, element_type, Overflow::saturate);
    const std::vector<float> divisors(run_length, scale);
    workers.run_tiles(lines.rows(), lines.columns(), 1, 1, [&](const Tile& task) {
        std::vector<float> values(run_length);
        for_each_part(task, 1, run_length, [&](const Tile& run) {
            reader.read(run.row, run.column, run.width, values.data());
            writer.write(run.row, run.column, run.width, values.data(), divisors.data(),
                         [&](std::size_t at) { return rule.word(values[at], scale); });
        });
    });
    return result;
}

Quantised quantise_f32_blocks(Recipe recipe, Format element_type, const Grid& lines, bool is_b,
                              std::size_t block_k, const Workers& workers) {
    Quantised result;
    result.element_type = element_type;
    result.recipe = recipe;
    result.block_rows = recipe == Recipe::per_block && is_b ? recipe_block : 1;
    result.block_k = block_k;
    result.scales = Matrix(Format::f32, ceil_div(lines.rows(), result.block_rows),
                           f32_blocks(recipe, lines.columns(), block_k));
    // An empty row has a scale too.
    for (std::size_t row = 0;
         lines.columns() == 0 && result.scales.columns() != 0 && row < lines.rows(); ++row) {
        result.scales.set(row, 0, encode(Format::f32, 1));
    }
    result.elements = quantise_blocks(F32Rule(element_type, lines), element_type, lines,
                                      result.block_rows, block_k, result.scales, workers);
    return result;
}

}  // namespace tcgen05
