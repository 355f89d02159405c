// From real numbers to scaled operands, and back. docs/gemm.md gives the rules and their sources.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <tuple>

#include <tcgen05/array.h>
#include <tcgen05/format.h>
#include <tcgen05/matrix.h>

namespace tcgen05 {

/// How floats become elements. Without a recipe they are rounded, or quantised in blocks, and a
/// conversion that overflows or loses much to underflow is refused.
enum class Recipe {
    cast,        ///< The same conversions, but no loss is refused.
    per_tensor,  ///< One f32 scale for each operand: amax over the format's largest value.
    per_row,     ///< One for each row of A and each column of B.
    per_block,   ///< One for 1 x 128 of A and 128 x 128 of B. The accumulator restarts with them.
};

/// The edge of `Recipe::per_block`'s blocks.
inline constexpr std::size_t recipe_block = 128;

/// How an MX scale becomes a power of two.
enum class ScaleRounding {
    down,  ///< The OCP rule, which can clip a block's largest values.
    up,    ///< The least that clips nothing, as in NVIDIA's libraries.
};

std::string_view name(Recipe recipe);
Recipe parse_recipe(std::string_view text);
std::string_view name(ScaleRounding rounding);
ScaleRounding parse_scale_rounding(std::string_view text);

/// Block scales that the tensor core applies. The default is MXFP8. NVFP4 is
/// `{Format::e2m1, Format::ue4m3, 16}`.
struct BlockFormat {
    Format element_type = Format::e4m3;  ///< An fp8, fp6 or fp4 type.
    Format scale_type = Format::ue8m0;   ///< ue8m0 for the MX rule, ue4m3 for NVFP4's.
    std::size_t block_k = 32;            ///< The elements that share a scale: `scale_block_k`.
    ScaleRounding scale_rounding = ScaleRounding::down;  ///< Of ue8m0 scales.
    bool accepts_losses = false;  ///< As `Recipe::cast`: no tensor scale is refused for its loss.
};

/// Each value is element x scale x tensor scale. The rows run along K. It unpacks as its first
/// three members.
struct Quantised {
    Matrix elements;
    Matrix scales;  ///< One for each started block: f32 under a recipe, or empty if it has none.
    std::optional<float> tensor_scale;  ///< With ue4m3 scales, and under `per_tensor`.

    Format element_type = Format::e4m3;
    Format scale_type = Format::f32;
    std::size_t block_rows = 1;  ///< With `block_k`, the elements that share one of `scales`.
    std::size_t block_k = 0;
    std::optional<Recipe> recipe{};                 ///< None for block scales.
    std::optional<ScaleRounding> scale_rounding{};  ///< With ue8m0 scales only.

    template <std::size_t Index>
    auto& get() {
        return std::get<Index>(std::tie(elements, scales, tensor_scale));
    }
    template <std::size_t Index>
    const auto& get() const {
        return std::get<Index>(std::tie(elements, scales, tensor_scale));
    }
};

/// Quantises floats in blocks along each row, so B goes in as N x K. A block with a NaN or an
/// infinity gets a NaN scale. The tensor scale is worked out from the values unless it is given,
/// and then it is refused where `gemm` would refuse it.
/// Neither `threads` (0: one per core) nor the host's floating-point modes change a bit.
Quantised quantise(const BlockFormat& format, const Array& values,
                   std::optional<float> tensor_scale = {}, unsigned threads = 1);
/// The same under a recipe. `Recipe::cast` only rounds, and no recipe also refuses what `gemm`
/// would. `is_b` chooses `per_block`'s 128 x 128 blocks.
Quantised quantise(std::optional<Recipe> recipe, Format element_type, const Array& values,
                   bool is_b = false, std::optional<float> tensor_scale = {}, unsigned threads = 1);

/// The values, as f32 words in the shape of `elements`.
Matrix dequantise(const Quantised& quantised, unsigned threads = 1);

}  // namespace tcgen05

template <>
struct std::tuple_size<tcgen05::Quantised> : std::integral_constant<std::size_t, 3> {};
template <std::size_t Index>
struct std::tuple_element<Index, tcgen05::Quantised>
    : std::tuple_element<Index,
                         std::tuple<tcgen05::Matrix, tcgen05::Matrix, std::optional<float>>> {};
