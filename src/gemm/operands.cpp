#include "gemm/operands.h"

#include <tcgen05/sparse.h>

#include "core/arithmetic/rules.h"
#include "core/arithmetic/sparsity.h"
#include "core/mma/view_rules.h"
#include "core/support/row_error.h"
#include "gemm/blocks.h"
#include "gemm/f32_scales.h"
#include "gemm/quantised.h"

namespace tcgen05 {
namespace {

std::optional<Grid> optional_grid(const std::optional<Array>& array, std::string_view role) {
    return array ? std::optional(Grid(*array, role)) : std::nullopt;
}

/// A grid over words that are not an `Array`. They may be packed.
Grid grid_over(const View& words, Dtype dtype, std::string_view role) {
    Grid grid(Array{nullptr, 0, dtype, {0, 0}, {0, 1}, {}}, role);
    grid.items = words;
    return grid;
}

Grid grid_of(const GemmOperand& operand, bool is_b) {
    if (operand.quantised == nullptr) return {operand.elements, is_b ? "B" : "A"};
    const View lines = operand.quantised->elements;
    return is_b ? grid_over(lines.transposed(), Dtype::u32, "B")
                : grid_over(lines, Dtype::u32, "A");
}

/// A or B, as the caller gave it.
struct Given {
    Given(const GemmOperand& operand, Format element_type, bool is_operand_b)
        : is_b(is_operand_b),
          type(element_type),
          quantised(operand.quantised),
          grid(grid_of(operand, is_b)),
          scales(optional_grid(operand.scales, is_b ? "scale_b" : "scale_a")),
          interleaved(operand.scale_layout == ScaleLayout::interleaved),
          tensor_scale(quantised != nullptr ? quantised->tensor_scale : operand.tensor_scale),
          packed(operand.packed && may_be_packed()) {
        if (quantised != nullptr) return;
        if (operand.elements.shape.empty()) {
            fail(ErrorCode::shape, grid.name, " is a scalar, but must be a matrix or a vector");
        }
        if (is_b && operand.elements.shape.size() == 1) grid = grid.transposed();
    }

    /// M or N.
    std::size_t lines() const { return is_b ? grid.columns() : grid.rows(); }
    bool may_be_packed() const {
        return quantised == nullptr && info(type).bits == 4 && !grid.holds_floats();
    }
    std::size_t depth() const { return (is_b ? grid.rows() : grid.columns()) * (packed ? 2 : 1); }
    std::string describe() const { return grid.describe() + (packed ? " (packed along K)" : ""); }

    bool is_b;
    Format type;
    const Quantised* quantised;
    Grid grid;
    std::optional<Grid> scales;
    bool interleaved;
    std::optional<float> tensor_scale;
    bool packed;
};

/// The likely reason why A is not as deep as B.
const char* depth_hint(const Given& a, std::size_t a_depth, const Given& b) {
    if (a_depth == b.lines() * (b.packed ? 2 : 1)) return ". Is B transposed?";
    const Given& shallow = a_depth < b.depth() ? a : b;
    const Given& deep = a_depth < b.depth() ? b : a;
    if (a_depth != 2 * b.depth() && 2 * a_depth != b.depth()) return "";
    if (deep.packed) return ". Are the 4-bit words one to a byte?";
    return shallow.may_be_packed() && !shallow.packed ? ". Are the 4-bit words packed?" : "";
}

void require_depths(const Given& a, const Given& b, bool has_metadata) {
    const std::size_t a_depth = a.depth() * (has_metadata ? 2 : 1);
    if (a_depth == b.depth()) return;
    fail(ErrorCode::shape, a.describe(), " and ", b.describe(), ", but A must be M x ",
         has_metadata ? "K/2 when metadata is given" : "K", " and B K x N: K is ", a_depth,
         " in A and ", b.depth(), " in B", depth_hint(a, a_depth, b));
}

void require_scales(const GemmRequest& request, const Given& given, std::size_t k,
                    std::size_t block) {
    const Operation& operation = request.operation;
    if (given.quantised != nullptr) require_suits(*given.quantised, request, given.is_b, block);
    if (given.tensor_scale) {
        const bool has_use =
            operation.scale_type == Format::ue4m3 || request.recipe == Recipe::per_tensor;
        require_tensor_scale(given.grid, has_use, *given.tensor_scale);
    } else if (request.recipe == Recipe::per_tensor && given.grid.holds_elements(given.type)) {
        fail(ErrorCode::value, given.grid.name, " holds ready ", name(given.type),
             " elements, so per_tensor needs their scale in tensor_scale_", given.is_b ? 'b' : 'a',
             ", or 1 if they have none. To have them quantised, give them as float32 values");
    }
    if (!given.scales) return;
    if (request.recipe && has_f32_scales(request.recipe)) {
        if (given.interleaved) {
            fail(ErrorCode::value, "scale_layout is interleaved, but the scales of ",
                 name(*request.recipe), " are always row_major");
        }
        shaped_f32_scales(*request.recipe, *given.scales, given.is_b, given.lines(), k);
        return;
    }
    if (!operation.scale_type) {
        fail(ErrorCode::shape, given.scales->name, " is given, but ", name(operation),
             " takes no scales",
             given.scales->holds_floats()
                 ? R"(. For f32 scales, use gemm's recipe="per_row" or "per_block")"
                 : "");
    }
    if (given.interleaved) return;  // Any shape will do, and `deinterleave_scales` counts them.
    require_shape(given.scales->name, given.scales->items, given.lines(),
                  scale_blocks(operation, k),
                  concat(given.is_b ? 'N' : 'M', " x blocks of ", scale_block_k(operation)));
}

void require_metadata_shape(const Operation& operation, const Grid& metadata, std::size_t m,
                            std::size_t k) {
    if (metadata.holds_floats()) {
        fail(ErrorCode::value, metadata.name, " holds floats, but must hold 32-bit words");
    }
    require_shape(metadata.name, metadata.items, m, metadata_words(operation, k),
                  concat("M x 32-bit words, each for ", 8 * chunk_k(operation), " of K"));
}

/// C, turned so that it broadcasts to M x N.
std::optional<Grid> c_grid(const GemmRequest& request, std::size_t m, std::size_t n) {
    if (!request.c) return std::nullopt;
    Grid c(*request.c, "C");
    if (request.c->shape.size() == 1 && request.b.elements.shape.size() == 1) c = c.transposed();
    if ((c.rows() != m && c.rows() != 1) || (c.columns() != n && c.columns() != 1)) {
        fail(ErrorCode::shape, c.describe(), ", but must be ", m, " x ", n,
             " (M x N), or one row or column of that");
    }
    return c;
}

Words broadcast(Words words, std::size_t m, std::size_t n) {
    if (words.view.rows != m) words.view.row_stride = 0;
    if (words.view.columns != n) words.view.column_stride = 0;
    words.view.rows = m;
    words.view.columns = n;
    return words;
}

/// Puts the array's name before an error from a layer that does not know it.
template <typename Action>
void naming(const std::string& name, Action action) {
    const auto named = [&](const std::string& text) {
        return text.rfind(name + ' ', 0) == 0 ? text : concat(name, ": ", text);
    };
    try {
        action();
    } catch (const RowError& error) {
        RowError::Place place = error.place();
        place.before = named(place.before);
        throw RowError(error.code(), place);
    } catch (const Error& error) {
        throw Error(error.code(), named(error.what()));
    }
}

Converted take_quantised(const Given& given, const GemmRequest& request) {
    Converted result;
    result.words = borrowed_words(*given.quantised, given.grid.name);
    if (has_f32_scales(request.recipe)) {
        const std::string role = concat("the scales of ", given.grid.name);
        attach_f32_scales(grid_over(given.quantised->scales, Dtype::f32, role), result.words);
    }
    return result;
}

/// `block` counts the elements of the array that share a scale.
Converted convert(const Given& given, const GemmRequest& request, std::size_t block, std::size_t k,
                  const GemmOptions& options, std::vector<std::string>& warnings) {
    if (given.quantised != nullptr) return take_quantised(given, request);
    const Workers workers = workers_for(options, given.is_b ? "converting B" : "converting A");
    const Converter converter(request, options, workers, warnings);
    if (!given.scales && (!given.packed || has_f32_scales(request.recipe))) {
        return converter.operand(given.grid, given.type, given.is_b, block, given.tensor_scale);
    }
    Converted result;
    ScaledWords& words = result.words;
    if (given.packed) {
        const Words bytes = to_words(given.grid, Format::u8, workers);
        words.elements = to_nibbles(given.is_b ? bytes.transposed() : bytes);
        words.type = given.type;
    } else {
        result = converter.elements(given.grid, given.type, given.is_b);
    }
    words.tensor_scale = given.tensor_scale;
    if (!given.scales) return result;
    words.block = block;
    if (request.recipe && has_f32_scales(request.recipe)) {
        attach_f32_scales(
            shaped_f32_scales(*request.recipe, *given.scales, given.is_b, given.lines(), k), words);
        return result;
    }
    words.scale_type = *request.operation.scale_type;
    if (!given.interleaved) {
        words.scales = converter.scales(*given.scales, words.scale_type, {});
        return result;
    }
    const std::size_t blocks = ceil_div(given.depth(), block);
    const std::uint8_t one = 1;
    const Matrix used = interleave_scales({&one, 1, 8, given.lines(), blocks, 0, 0});
    // `deinterleave_scales` refuses a wrong count.
    const bool fits =
        used.rows() * used.columns() == given.scales->rows() * given.scales->columns();
    const Words padded =
        converter.scales(*given.scales, words.scale_type, fits ? used.view() : View());
    naming(given.scales->name,
           [&] { words.scales = Words(deinterleave_scales(padded.view, given.lines(), blocks)); });
    return result;
}

}  // namespace

Request whole_request(const GemmRequest& request, const GemmInputs& inputs) {
    Request whole(request.operation, inputs.stored_a.elements.view,
                  inputs.b.words.elements.view.transposed(), inputs.c.words.elements.view, {});
    if (request.operation.scale_type) {
        whole.scale_a = inputs.stored_a.scales.view;
        whole.scale_b = inputs.b.words.scales.view;
    }
    whole.metadata = inputs.metadata.view;
    whole.target = request.target;
    whole.datapath = request.datapath;
    whole.instruction_k = request.instruction_k;
    whole.c_shift = request.c_shift;
    return whole;
}

GemmInputs prepare_inputs(const GemmRequest& request, const GemmOptions& options) {
    const Operation& operation = request.operation;
    require_recipe(request);
    const Given a(request.a, operation.a_type, false);
    const Given b(request.b, operation.b_type, true);
    const std::optional<Grid> metadata = optional_grid(request.metadata, "metadata");
    const std::size_t m = a.lines();
    const std::size_t n = b.lines();
    const std::size_t k = b.depth();

    if ((request.a.packed || request.b.packed) && !a.packed && !b.packed) {
        fail(ErrorCode::value, "packed is set, but neither ", a.grid.name, " nor ", b.grid.name,
             " holds raw words of a 4-bit type");
    }
    if (metadata && !operation.sparse) {
        fail(ErrorCode::shape, metadata->name, " is given, but ", name(operation), " is dense");
    }
    for (const Given* given : {&a, &b}) {
        // Before the shapes, which mislead if bfloat16 values were taken for packed words.
        if (operation.scale_type && !given->scales && given->quantised == nullptr)
            require_floats(given->grid);
    }
    require_depths(a, b, metadata.has_value());
    naming(concat(a.grid.name, " times ", b.grid.name), [&] {
        require_size(m, n, std::max<std::size_t>(k, 1));  // `gemm` takes K = 0.
        if (operation.sparse) require_whole_chunks(operation, k);
    });
    const std::size_t block = request.recipe && has_f32_scales(request.recipe)
                                  ? f32_block_k(*request.recipe, k)
                                  : scale_block_k(operation);
    const std::size_t a_block = metadata ? ceil_div(block, 2) : block;
    require_scales(request, a, k, a_block);
    require_scales(request, b, k, block);
    if (metadata) require_metadata_shape(operation, *metadata, m, k);
    const std::optional<Grid> c = c_grid(request, m, n);

    GemmInputs inputs;
    std::vector<std::string>& warnings = inputs.warnings;
    inputs.a = convert(a, request, a_block, k, options, warnings);
    inputs.stored_a = inputs.a.words;
    if (metadata) {
        inputs.metadata = to_words(*metadata, Format::s32, workers_for(options, "converting A"));
        naming(metadata->name, [&] {
            require_metadata(operation, request.target, inputs.metadata.view, m, k, 0, m);
        });
    } else if (operation.sparse) {
        naming(a.grid.name, [&] {
            SparseMatrix half = compress(operation, inputs.a.words.elements.view);
            inputs.stored_a.elements = Words(std::move(half.elements));
            inputs.stored_a.block /= 2;
            inputs.metadata = Words(std::move(half.metadata));
        });
    }
    inputs.b = convert(b, request, block, k, options, warnings);
    const Workers for_c = workers_for(options, "converting C");
    const Converter converter(request, options, for_c, warnings);
    if (inputs.b.words.tensor_scale) converter.require_both_levels(a.grid, inputs.a.words, false);
    if (inputs.a.words.tensor_scale) converter.require_both_levels(b.grid, inputs.b.words, true);
    if (c) {
        const Format type = c->holds_floats() ? c_value_type(operation, is_scaled_in_f32(request))
                                              : operation.d_type;
        inputs.c = converter.c(*c, type);
        inputs.c.words.elements = broadcast(inputs.c.words.elements, m, n);
    }
    return inputs;
}

}  // namespace tcgen05
