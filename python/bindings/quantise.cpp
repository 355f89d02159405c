// `quantise` and `dequantise`. A `Quantised` stays in C++, so `gemm` reads it without a copy.
#include <tcgen05/quantise.h>

#include "conversions.h"
#include "core/arithmetic/names.h"
#include "core/support/text.h"
#include "gemm/recipe.h"

namespace tcgen05::python {
namespace {

/// The element type, the scale type and `block_k`.
using GivenBlockFormat = std::tuple<Name, Name, std::size_t>;

Quantised in_blocks(BlockFormat format, const GemmRequest& settings, const Array& values,
                    std::optional<float> tensor_scale, unsigned threads) {
    if (settings.recipe && settings.recipe != Recipe::cast) {
        fail(ErrorCode::operation, "recipe is ", name(*settings.recipe),
             ", but the format has block scales of its own");
    }
    if (settings.scale_rounding && format.scale_type != Format::ue8m0) {
        fail(ErrorCode::operation, "scale_rounding is for ue8m0 scales, but these are ",
             name(format.scale_type));
    }
    format.scale_rounding = settings.scale_rounding.value_or(format.scale_rounding);
    format.accepts_losses = settings.recipe == Recipe::cast;
    return quantise(format, values, tensor_scale, threads);
}

/// An operand of `request.operation`, as `gemm` would make it.
Quantised for_operation(const GemmRequest& request, const Array& values, bool is_b,
                        std::optional<float> tensor_scale, unsigned threads) {
    const Operation& operation = request.operation;
    const Format type = is_b ? operation.b_type : operation.a_type;
    require_recipe(request);
    if (operation.scale_type) {
        return in_blocks({type, *operation.scale_type, scale_block_k(operation)}, request, values,
                         tensor_scale, threads);
    }
    return quantise(request.recipe, type, values, is_b, tensor_scale, threads);
}

Quantised quantise_items(OptionalName operation, const std::optional<GivenBlockFormat>& blocks,
                         const Items& items, OptionalName recipe, bool is_b,
                         OptionalName scale_rounding, std::optional<float> tensor_scale,
                         unsigned threads) {
    GemmRequest request;
    if (operation) request.operation = parse_operation(*operation);
    if (recipe) request.recipe = parse_recipe(*recipe);
    if (scale_rounding) request.scale_rounding = parse_scale_rounding(*scale_rounding);
    const Array values = to_array(items);
    return interruptibly([&] {
        if (!blocks) return for_operation(request, values, is_b, tensor_scale, threads);
        const auto& [element_type, scale_type, block_k] = *blocks;
        return in_blocks({parse_format(element_type), parse_format(scale_type), block_k}, request,
                         values, tensor_scale, threads);
    });
}

/// The members of `Quantised` after its two matrices.
using Description = std::tuple<std::optional<float>, Name, Name, std::size_t, std::size_t,
                               OptionalName, OptionalName>;
using MatrixShape = std::pair<std::size_t, std::size_t>;

Description describe(const Quantised& held) {
    return {held.tensor_scale,
            name(held.element_type),
            name(held.scale_type),
            held.block_rows,
            held.block_k,
            optional_name(held.recipe),
            optional_name(held.scale_rounding)};
}

/// With matrices of zeros, which the caller fills.
Quantised blank_quantised(MatrixShape elements, std::optional<MatrixShape> scales,
                          const Description& description) {
    const auto& [tensor_scale, element_type, scale_type, block_rows, block_k, recipe, rounding] =
        description;
    Quantised result;
    result.tensor_scale = tensor_scale;
    result.element_type = parse_format(element_type);
    result.scale_type = parse_format(scale_type);
    result.block_rows = block_rows;
    result.block_k = block_k;
    if (recipe) result.recipe = parse_recipe(*recipe);
    if (rounding) result.scale_rounding = parse_scale_rounding(*rounding);
    result.elements = Matrix(result.element_type, elements.first, elements.second);
    if (scales) result.scales = Matrix(result.scale_type, scales->first, scales->second);
    return result;
}

}  // namespace

void bind_quantise(nb::module_& module) {
    using nb::literals::operator""_a;
    nb::class_<Quantised>(module, "Quantised")
        .def("description", describe)
        .def("elements", [](Quantised& held) { return to_numpy(held.elements, nb::find(held)); })
        .def("scales", [](Quantised& held) { return to_numpy(held.scales, nb::find(held)); });
    module.def("blank_quantised", blank_quantised, "elements"_a, "scales"_a, "description"_a);
    module.def("quantise", quantise_items, "operation"_a.none(), "blocks"_a, "values"_a,
               "recipe"_a.none(), "is_b"_a, "scale_rounding"_a.none(), "tensor_scale"_a,
               "threads"_a);
    module.def("dequantise", [](const Quantised& held, unsigned threads) {
        return to_numpy(interruptibly([&] { return dequantise(held, threads); }));
    });
}

}  // namespace tcgen05::python
