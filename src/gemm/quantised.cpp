#include "gemm/quantised.h"

#include <cstring>

#include "core/mma/view_rules.h"
#include "core/support/text.h"
#include "gemm/blocks.h"
#include "gemm/f32_scales.h"
#include "gemm/recipe.h"

namespace tcgen05 {
namespace {

template <typename Setting>
void adopt(std::optional<Setting>& setting, std::optional<Setting> brought, std::string_view label,
           char operand) {
    if (!brought) return;
    if (setting && setting != brought) {
        fail(ErrorCode::operation, operand, " was quantised with the ", label, ' ', name(*brought),
             ", but the call or the other operand has ", name(*setting));
    }
    setting = brought;
}

std::string describe_scales(Format type, std::size_t block) {
    return block == 0 ? "no block scales" : concat(name(type), " scales for blocks of ", block);
}

void judge_tensor_scale(const Grid& floats, const Quantised& quantised, const Workers& workers) {
    const ScaledWords words = borrowed_words(quantised, floats.name);
    require_suitable_tensor_scale(measure_loss(floats, words, workers), floats, words);
}

}  // namespace

GemmRequest with_quantised_settings(GemmRequest request) {
    for (const GemmOperand* operand : {&request.a, &request.b}) {
        if (operand->quantised == nullptr) continue;
        const char letter = operand == &request.a ? 'A' : 'B';
        if (operand->scales || operand->tensor_scale || !operand->elements.shape.empty()) {
            fail(ErrorCode::value, letter,
                 " is a Quantised, which brings its own elements and scales, but has others too");
        }
        adopt(request.recipe, operand->quantised->recipe, "recipe", letter);
        // `require_suits` has the better message for an operation without such scales.
        if (request.operation.scale_type != Format::ue8m0) continue;
        adopt(request.scale_rounding, operand->quantised->scale_rounding, "scale_rounding", letter);
    }
    return request;
}

ScaledWords borrowed_words(const Quantised& quantised, std::string_view role) {
    ScaledWords words;
    words.elements = Words(quantised.elements.view());
    words.type = quantised.element_type;
    words.tensor_scale = quantised.tensor_scale;
    require_inside(role, words.elements.view, words.type);
    const View scales = quantised.scales;
    if (quantised.block_k == 0 && scales.empty()) return words;
    const std::size_t rows = quantised.block_rows;
    if (quantised.block_k == 0 ||
        (rows != 1 && (rows != recipe_block || quantised.scale_type != Format::f32))) {
        fail(ErrorCode::shape, role, " has ", name(quantised.scale_type), " scales for blocks of ",
             rows, " x ", quantised.block_k, ", which no recipe has");
    }
    const std::size_t lines = quantised.elements.rows();
    const std::size_t depth = quantised.elements.columns();
    const std::size_t least = quantised.recipe == Recipe::per_row ? 1 : 0;
    const std::string label = concat("the matrix of scales of ", role);
    require_shape(label, scales, ceil_div(lines, rows),
                  std::max(ceil_div(depth, quantised.block_k), least),
                  concat("one for each block of ", rows, " x ", quantised.block_k));
    require_inside(label, scales, quantised.scale_type);
    words.scales = rows == 1 ? Words(scales) : scales_by_line(scales, lines, rows);
    words.scale_type = quantised.scale_type;
    words.block = quantised.block_k;
    return words;
}

void require_suits(const Quantised& quantised, const GemmRequest& request, bool is_b,
                   std::size_t block) {
    const Operation& operation = request.operation;
    const char letter = is_b ? 'B' : 'A';
    const Format type = is_b ? operation.b_type : operation.a_type;
    if (quantised.element_type != type) {
        fail(ErrorCode::operation, letter, " was quantised to ", name(quantised.element_type),
             ", but ", name(operation), " takes ", name(type));
    }
    if (type == Format::tf32 && request.tf32_rounding != Rounding::toward_zero) {
        fail(ErrorCode::operation, letter, " is a Quantised, which is cut to tf32, but ",
             "tf32_rounding is ", name(request.tf32_rounding), ": pass its floats");
    }
    if (!quantised.recipe && request.recipe && request.recipe != Recipe::cast) {
        fail(ErrorCode::operation, letter, " was quantised without a recipe, but the call or the ",
             "other operand has ", name(*request.recipe));
    }
    const Format scale_type = operation.scale_type.value_or(Format::f32);
    if (quantised.block_k != block || (block != 0 && quantised.scale_type != scale_type)) {
        fail(ErrorCode::operation, letter, " was quantised with ",
             describe_scales(quantised.scale_type, quantised.block_k), ", but ", name(operation),
             " needs ", describe_scales(scale_type, block), " here");
    }
    if (quantised.recipe == Recipe::per_tensor && !quantised.tensor_scale) {
        fail(ErrorCode::value, letter, " was quantised per_tensor, but has lost its tensor scale");
    }
}

Quantised quantise(const BlockFormat& format, const Array& values,
                   std::optional<float> tensor_scale, unsigned threads) {
    const DefaultFloatMode mode;
    const Grid grid(values, "the input");
    const Workers workers{threads, {}};
    Quantised result = quantise(format, grid, tensor_scale, workers);
    result.elements = to_row_major(std::move(result.elements), grid, workers);
    if (tensor_scale && !format.accepts_losses) judge_tensor_scale(grid, result, workers);
    return result;
}

Quantised quantise(std::optional<Recipe> recipe, Format element_type, const Array& values,
                   bool is_b, std::optional<float> tensor_scale, unsigned threads) {
    const DefaultFloatMode mode;
    const Grid grid(values, "the input");
    const Workers workers{threads, {}};
    require_floats(grid);
    require_recipe(recipe, element_type);
    if (tensor_scale) require_tensor_scale(grid, recipe == Recipe::per_tensor, *tensor_scale);
    Quantised result;
    if (recipe && has_f32_scales(recipe)) {
        result = quantise_f32_blocks(*recipe, element_type, grid, is_b,
                                     f32_block_k(*recipe, grid.columns()), workers);
    } else if (recipe == Recipe::per_tensor) {
        result = quantise_per_tensor(element_type, grid, tensor_scale, workers);
    } else {
        // As in `gemm`, the tensor core cuts f32 words to tf32.
        const Format stored = element_type == Format::tf32 ? Format::f32 : element_type;
        result.elements = encode(stored, Grid(values, "values"), Overflow::special, workers);
    }
    if (recipe && recipe != Recipe::cast) {
        result.elements = to_row_major(std::move(result.elements), grid, workers);
    }
    result.element_type = element_type;
    result.recipe = recipe;
    if (tensor_scale) judge_tensor_scale(grid, result, workers);
    if (!recipe) require_faithful_cast(grid, borrowed_words(result, grid.name), workers);
    if (recipe && recipe != Recipe::cast && !info(element_type).is_signed) {
        require_little_clipping(measure_loss(grid, borrowed_words(result, grid.name), workers),
                                grid, concat(". ", name(element_type), " has no negative values"));
    }
    return result;
}

Matrix dequantise(const Quantised& quantised, unsigned threads) {
    const DefaultFloatMode mode;
    const ScaledWords words = borrowed_words(quantised, "the Quantised");
    const ScaledValues values(words);
    Matrix result(Format::f32, quantised.elements.rows(), quantised.elements.columns());
    const MutableView out = result;
    const std::size_t step = words.block != 0 ? words.block : out.columns;
    const auto write_row = [&](std::size_t row) {
        for (std::size_t start = 0; start < out.columns; start += step) {
            const double scale = values.scale(row, start);
            for (std::size_t at = start; at < std::min(start + step, out.columns); ++at) {
                // The product is exact in a double, so it is rounded once.
                const auto value = static_cast<float>(values.element(row, at) * scale);
                std::uint32_t word = 0;
                std::memcpy(&word, &value, sizeof word);
                out.set(row, at, word);
            }
        }
    };
    Workers{threads, {}}.run_rows(out.rows, out.columns, [&](std::size_t first, std::size_t end) {
        for (std::size_t row = first; row < end; ++row) write_row(row);
    });
    return result;
}

}  // namespace tcgen05
