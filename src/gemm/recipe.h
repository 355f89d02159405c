// How the numbers in an array become an operand's words under each recipe, and what is refused.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <tcgen05/gemm.h>

#include "gemm/losses.h"

namespace tcgen05 {

/// A, B or C after its conversion.
struct Converted {
    ScaledWords words;
    Conversion conversion = Conversion::words;
    std::optional<Grid> floats;  ///< The caller's, one line in each row, unless they were words.
    Losses losses;               ///< Without `not_finite`.
};

/// Throws if the recipe does not suit the operation.
void require_recipe(const GemmRequest& request);
void require_recipe(std::optional<Recipe> recipe, Format element_type);
/// Throws if rounding `floats` to `words` lost more than `gemm` accepts without a recipe.
void require_faithful_cast(const Grid& floats, const ScaledWords& words, const Workers& workers);

/// Converts the arrays of one request. Its errors name the array.
class Converter {
public:
    /// The arguments must outlive it.
    Converter(const GemmRequest& request, const GemmOptions& options, const Workers& workers,
              std::vector<std::string>& warnings)
        : request_(request), options_(options), workers_(workers), warnings_(warnings) {}

    /// An operand that comes without block scales, with the lines in `grid`'s columns if `is_b`.
    /// `block` counts the elements that are to share a scale, or is 0.
    Converted operand(const Grid& grid, Format type, bool is_b, std::size_t block,
                      std::optional<float> tensor_scale) const;
    /// The elements of an operand that comes with its block scales.
    Converted elements(const Grid& grid, Format type, bool is_b) const;
    /// `used` marks the scales that are not padding, or is empty.
    Words scales(const Grid& grid, Format type, const View& used) const;
    Converted c(const Grid& grid, Format type) const;
    /// For an operand whose partner has a tensor scale: refuses NVFP4 that has lost its own.
    void require_both_levels(const Grid& grid, const ScaledWords& words, bool is_b) const;

private:
    bool accepts_losses() const { return request_.recipe == Recipe::cast; }
    /// Applies rules on overflow and underflow, unless the caller accepts or measures the loss.
    void judge(const std::function<void()>& rules) const;
    Converted cast(const Grid& grid, Format type, bool is_b) const;
    /// Measures what `cast` lost.
    ConversionLoss account_for_cast(Converted& converted) const;
    Converted scale(const Grid& lines, Format type, bool is_b, std::size_t block,
                    std::optional<float> tensor_scale) const;

    const GemmRequest& request_;
    const GemmOptions& options_;
    const Workers& workers_;
    std::vector<std::string>& warnings_;
};

}  // namespace tcgen05
