#include "gemm/recipe.h"

#include <array>
#include <cmath>

#include "core/support/text.h"
#include "gemm/blocks.h"
#include "gemm/f32_scales.h"

namespace tcgen05 {
namespace {

// In the order of the enum.
constexpr std::array<std::string_view, 4> recipe_names{"cast", "per_tensor", "per_row",
                                                       "per_block"};
constexpr std::array<std::string_view, 2> scale_rounding_names{"down", "up"};

/// Why a recipe's scales cannot serve the type, or null if they can.
const char* scaling_obstacle(Format type) {
    if (type == Format::ue8m0 || type == Format::ue4m3) return "is a type of scales";
    if (type == Format::s32) return "is a type of sums";
    return info(type).exponent_bits == 8 ? "has the range of f32 already" : nullptr;
}

const char* scaling_obstacle(const Operation& operation) {
    if (operation.scale_type) return "has block scales of its own";
    if (operation.d_type == Format::f16)
        return "has an f16 accumulator, which scaled operands overflow";
    return scaling_obstacle(operation.a_type);
}

/// `subject` is an operation or a type.
template <typename Subject>
void require_scalable(std::optional<Recipe> recipe, const Subject& subject) {
    if (!recipe || recipe == Recipe::cast) return;
    const std::string_view recipe_name = name(*recipe);
    if (const char* obstacle = scaling_obstacle(subject)) {
        fail(ErrorCode::operation, "recipe is ", recipe_name, ", but ", name(subject), ' ',
             obstacle);
    }
}

template <typename Subject>
std::string advice_on_cast(const Subject& subject) {
    if (scaling_obstacle(subject) != nullptr) return concat(". Rescale it, or use ", or_cast);
    return concat(R"(. Use gemm's recipe="per_tensor" (--recipe per_tensor) to scale it, or )",
                  or_cast);
}

/// No block scale is NaN, or the smallest that its format has.
bool are_in_range(const ScaledWords& words) {
    const View& scales = words.scales.view;
    const Decoder scale(words.scale_type, scales.rows * scales.columns);
    const double smallest = smallest_scale(words.scale_type);
    for (std::size_t line = 0; line < scales.rows; ++line) {
        for (std::size_t block = 0; block < scales.columns; ++block) {
            if (!(scale(scales.get(line, block)) > smallest)) return false;
        }
    }
    return true;
}

/// f32 words as PTX's cvt.rna.tf32.f32 rounds them.
Words to_tf32_ties_away(const View& floats, const Workers& workers) {
    constexpr std::uint32_t dropped = 0x1fff;
    constexpr std::uint32_t infinity = 0x7f800000;
    const std::uint32_t nan = encode(Format::tf32, std::nan(""));
    Matrix result(Format::tf32, floats.rows, floats.columns);
    const MutableView words = result;
    workers.run_rows(words.rows, words.columns, [&](std::size_t first, std::size_t end) {
        for (std::size_t row = first; row < end; ++row) {
            for (std::size_t column = 0; column < words.columns; ++column) {
                const std::uint32_t word = floats.get(row, column);
                const bool is_nan = (word & low_bits(31)) > infinity;
                words.set(row, column, is_nan ? nan : (word + (dropped + 1) / 2) & ~dropped);
            }
        }
    });
    return Words(std::move(result));
}

bool is_same_value(double left, double right) {
    return left == right || (std::isnan(left) && std::isnan(right));
}

/// Every float is a value of the format, and so went into `words` as it is. A `used` that is not
/// empty has a zero for each float that is only padding, in row-major order of any shape.
void require_exact(const Grid& floats, const View& words, Format format, std::string_view advice,
                   const Workers& workers, const View& used = {}) {
    const Values values(floats);
    const Decoder stored(format, floats.rows() * floats.columns());
    workers.run_rows(floats.rows(), floats.columns(), [&](std::size_t first, std::size_t end) {
        for (std::size_t row = first; row < end; ++row) {
            for (std::size_t column = 0; column < floats.columns(); ++column) {
                const double value = values(row, column);
                if (is_same_value(value, stored(words.get(row, column)))) continue;
                const std::size_t at = row * floats.columns() + column;
                if (!used.empty() && used.get(at / used.columns, at % used.columns) == 0) continue;
                fail_at(floats, row, column,
                        Error(ErrorCode::value,
                              concat(value, " is not a value of ", name(format), advice)));
            }
        }
    });
}

}  // namespace

std::string_view name(Recipe recipe) {
    return row_of(recipe_names, recipe, ErrorCode::value, "recipe");
}

Recipe parse_recipe(std::string_view text) {
    return parse_enum<Recipe>(recipe_names, text, ErrorCode::value, "recipe");
}

std::string_view name(ScaleRounding rounding) {
    return row_of(scale_rounding_names, rounding, ErrorCode::value, "scale_rounding");
}

ScaleRounding parse_scale_rounding(std::string_view text) {
    return parse_enum<ScaleRounding>(scale_rounding_names, text, ErrorCode::value,
                                     "scale_rounding");
}

void require_recipe(std::optional<Recipe> recipe, Format element_type) {
    require_scalable(recipe, element_type);
}

void require_faithful_cast(const Grid& floats, const ScaledWords& words, const Workers& workers) {
    const ConversionLoss loss = measure_loss(floats, words, workers);
    const std::string advice = advice_on_cast(words.type);
    require_no_clipping(loss, floats, words.type, advice);
    require_little_underflow(loss, floats, words, advice);
}

void require_recipe(const GemmRequest& request) {
    require_scalable(request.recipe, request.operation);
    if (request.scale_rounding && request.operation.scale_type != Format::ue8m0) {
        fail(ErrorCode::operation, "scale_rounding is ", name(*request.scale_rounding), ", but ",
             name(request.operation), " has no ue8m0 scales to round");
    }
    const Rounding rounding = request.tf32_rounding;
    if (rounding != Rounding::toward_zero && rounding != Rounding::nearest_even &&
        rounding != Rounding::nearest_away) {
        fail(ErrorCode::value, "tf32_rounding is ", name(rounding),
             ", but must be toward_zero, nearest_even or nearest_away");
    }
}

void Converter::judge(const std::function<void()>& rules) const {
    if (accepts_losses()) return;
    try {
        rules();
    } catch (const Error& error) {
        if (!options_.report_losses) throw;
        warnings_.emplace_back(error.what());
    }
}

Converted Converter::cast(const Grid& grid, Format type, bool is_b) const {
    require_numbers(grid, type);
    Converted result;
    result.words.type = type;
    const Rounding rounding = type == Format::tf32 && grid.holds_floats() ? request_.tf32_rounding
                                                                          : Rounding::nearest_even;
    // A kernel hands the tensor core f32 words, and the tensor core cuts them.
    const bool is_cut = rounding == Rounding::toward_zero;
    Words words = to_words(grid, rounding == Rounding::nearest_even ? type : Format::f32, workers_);
    if (rounding == Rounding::nearest_away) words = to_tf32_ties_away(words.view, workers_);
    result.words.elements = is_b ? words.transposed() : words;
    if (grid.holds_floats() && grid.format != type) {
        result.conversion = is_cut ? Conversion::cut : Conversion::rounded;
        result.floats = is_b ? grid.transposed() : grid;
    }
    return result;
}

ConversionLoss Converter::account_for_cast(Converted& converted) const {
    const Grid& floats = *converted.floats;
    const Format type = converted.words.type;
    const ConversionLoss loss = measure_loss(floats, converted.words, workers_);
    converted.losses = loss.counts;
    if (accepts_losses() && loss.counts.clipped > 0) {
        const Specials specials = info(type).specials;
        const char* special = specials == Specials::ieee ? "infinite" : "NaN";
        warnings_.push_back(
            concat(floats.name, ": ", loss.counts.clipped, " of its values lay outside ",
                   name(type), "'s range, ", -largest_finite(type), " to ", largest_finite(type),
                   ", and became ", specials == Specials::none ? "the nearest limit" : special));
    }
    if (loss.rounded_integers) {
        warnings_.push_back(concat(floats.name, " holds values that ", name(type),
                                   " cannot represent. They were rounded, not rescaled"));
    }
    return loss;
}

Converted Converter::scale(const Grid& lines, Format type, bool is_b, std::size_t block,
                           std::optional<float> tensor_scale) const {
    const bool is_native = request_.operation.scale_type.has_value();
    const Format scale_type = request_.operation.scale_type.value_or(Format::f32);
    Quantised quantised;
    if (is_native) {
        const ScaleRounding rounding = request_.scale_rounding.value_or(ScaleRounding::down);
        quantised = quantise({type, scale_type, block, rounding}, lines, tensor_scale, workers_);
    } else if (request_.recipe && has_f32_scales(request_.recipe)) {
        quantised = quantise_f32_blocks(*request_.recipe, type, lines, is_b, block, workers_);
    } else {
        quantised = quantise_per_tensor(type, lines, tensor_scale, workers_);
    }
    const Words scales = quantised.block_rows == 1
                             ? Words(std::move(quantised.scales))
                             : scales_by_line(quantised.scales, lines.rows(), quantised.block_rows);
    const Words elements(std::move(quantised.elements));
    Converted result{{lines.is_column_major() ? elements.transposed() : elements, type, scales,
                      scale_type, block, quantised.tensor_scale},
                     Conversion::quantised,
                     lines,
                     {}};
    // There is no loss to check if we chose the block scales and they stayed in range.
    if (is_native && !tensor_scale && !options_.measure_error && are_in_range(result.words)) {
        return result;
    }
    const ConversionLoss loss = measure_loss(lines, result.words, workers_);
    result.losses = loss.counts;
    if (!tensor_scale && loss.flushed_lines > 0) {
        // A GPU gives the same result with this recipe, so it is not an error.
        warnings_.push_back(concat(lines.name, ": its largest value makes the scale so large that ",
                                   loss.flushed_lines, " of its ", lines.rows(),
                                   " vectors along K become zero"));
    }
    judge([&] {
        const std::string way_on = is_native ? concat(", or use ", or_cast) : "";
        if (tensor_scale) {
            require_suitable_tensor_scale(loss, lines, result.words);
        } else if (!info(type).is_signed) {
            require_little_clipping(loss, lines,
                                    concat(". ", name(type), " has no negative values"));
        }
        require_reachable(loss, lines, concat(". Rescale it", way_on));
    });
    return result;
}

Converted Converter::operand(const Grid& grid, Format type, bool is_b, std::size_t block,
                             std::optional<float> tensor_scale) const {
    const bool holds_elements = grid.holds_elements(type);
    const bool by_recipe = request_.recipe && has_f32_scales(request_.recipe);
    if (holds_elements && (by_recipe || (block != 0 && !accepts_losses()))) {
        fail(ErrorCode::value, grid.name, " holds ready ", name(type), " elements, so ",
             by_recipe ? concat(name(*request_.recipe)) : name(request_.operation),
             " needs their scales in ", is_b ? "scale_b" : "scale_a",
             ". To have them quantised, give them as float32 values");
    }
    if (block != 0 || (request_.recipe == Recipe::per_tensor && !holds_elements)) {
        return scale(is_b ? grid.transposed() : grid, type, is_b, block, tensor_scale);
    }
    Converted result = cast(grid, type, is_b);
    if (result.floats) {
        const ConversionLoss loss = account_for_cast(result);
        judge([&] {
            const std::string advice = advice_on_cast(request_.operation);
            require_no_clipping(loss, grid, type, advice);
            require_little_underflow(loss, *result.floats, result.words, advice);
        });
    }
    result.words.tensor_scale = tensor_scale;
    return result;
}

Converted Converter::elements(const Grid& grid, Format type, bool is_b) const {
    Converted result = cast(grid, type, is_b);
    if (!result.floats) return result;
    if (accepts_losses()) {
        account_for_cast(result);
        return result;
    }
    const View words = result.words.elements.view;
    require_exact(
        grid, is_b ? words.transposed() : words, type,
        concat(". With block scales, the elements must already be quantised. ",
               "To have these values quantised, leave the scales out",
               has_f32_scales(request_.recipe) ? "" : concat(". Otherwise use ", or_cast)),
        workers_);
    return result;
}

Words Converter::scales(const Grid& grid, Format type, const View& used) const {
    require_numbers(grid, type);
    Words words = to_words(grid, type, workers_);
    if (grid.holds_floats() && grid.format != type && !accepts_losses()) {
        require_exact(
            grid, words.view, type,
            concat(". Give the scales that the elements were quantised with, or use ", or_cast),
            workers_, used);
    }
    return words;
}

void Converter::require_both_levels(const Grid& grid, const ScaledWords& words, bool is_b) const {
    if (words.tensor_scale || words.scale_type != Format::ue4m3) return;
    // A tensor scale from amax takes the largest block scale to the top of its range. Without one,
    // only values above 2,500 would.
    const std::uint32_t top = encode(Format::ue4m3, largest_finite(Format::ue4m3));
    const View& scales = words.scales.view;
    judge([&] {
        for (std::size_t line = 0; line < scales.rows; ++line) {
            for (std::size_t block = 0; block < scales.columns; ++block) {
                if (scales.get(line, block) != top) continue;
                fail(ErrorCode::value, grid.name, " has a block scale of 448, so it was probably ",
                     "quantised with a tensor scale. Give that in tensor_scale_", is_b ? 'b' : 'a',
                     ", or 1 if it has none");
            }
        }
    });
}

Converted Converter::c(const Grid& grid, Format type) const {
    Converted result = cast(grid, type, false);
    if (!result.floats) return result;
    // Underflow is not refused: a C far below the products is lost in the sum anyway.
    const ConversionLoss loss = account_for_cast(result);
    judge([&] { require_no_clipping(loss, grid, type, concat(". Rescale it, or use ", or_cast)); });
    return result;
}

}  // namespace tcgen05
