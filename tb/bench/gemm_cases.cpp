// What rounding, quantising and the loss checks add to a product.
#include <random>

#include <tcgen05/gemm.h>
#include <tcgen05/quantise.h>

#include "bench/bench.h"

namespace tcgen05::bench {
namespace {

struct FloatProduct {
    Operation operation;
    std::optional<Recipe> recipe;
    std::size_t m, n, k;
    bool as_weights;  ///< B is stored N x K.

    double macs() const { return static_cast<double>(m * n * k); }
};

std::vector<float> normal_floats(std::size_t count) {
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    std::vector<float> values(count);
    for (float& value : values) value = normal(random);
    return values;
}

Array b_array(const FloatProduct& each, const std::vector<float>& values) {
    return each.as_weights ? array_of(values, Dtype::f32, each.n, each.k).transposed()
                           : array_of(values, Dtype::f32, each.k, each.n);
}

Quantised prepared(const Operation& operation, const Array& lines) {
    if (!operation.scale_type) return quantise(Recipe::cast, operation.a_type, lines);
    return quantise({operation.a_type, *operation.scale_type, scale_block_k(operation)}, lines);
}

/// With `ready_b`, B is quantised beforehand, as a model's weights are.
Work gemm_from_floats(const FloatProduct& each, bool ready_b) {
    const std::vector<float> b = normal_floats(each.k * each.n);
    const Quantised weights =
        ready_b ? prepared(each.operation, b_array(each, b).transposed()) : Quantised{};
    return [=, a = normal_floats(each.m * each.k)] {
        GemmRequest request;
        request.operation = each.operation;
        request.recipe = each.recipe;
        request.a.elements = array_of(a, Dtype::f32, each.m, each.k);
        if (ready_b) {
            request.b.quantised = &weights;
        } else {
            request.b.elements = b_array(each, b);
        }
        gemm(request);
    };
}

/// The same values as words, with B in the same layout.
Work mma_on_words(const FloatProduct& each) {
    const std::vector<float> a_values = normal_floats(each.m * each.k);
    const std::vector<float> b_values = normal_floats(each.k * each.n);
    const Quantised a = prepared(each.operation, array_of(a_values, Dtype::f32, each.m, each.k));
    const Quantised b = prepared(each.operation, b_array(each, b_values).transposed());
    Matrix by_k(each.operation.b_type, each.k, each.n);
    for (std::size_t i = 0; i < each.k * each.n; ++i) {
        by_k.set(i / each.n, i % each.n, b.elements.get(i % each.n, i / each.n));
    }
    return [=, d = Matrix(each.operation.d_type, each.m, each.n)]() mutable {
        const View b_words = each.as_weights ? b.elements.view().transposed() : View(by_k);
        Request request(each.operation, a.elements, b_words, {}, d);
        request.scale_a = a.scales;
        request.scale_b = b.scales;
        mma(request);
    };
}

}  // namespace

void add_gemm_comparisons(Comparisons& all) {
    const auto add = [&](const Row& row, const std::string& name, const FloatProduct& each,
                         bool ready_b) {
        all.push_back({row,
                       "gemm/" + name,
                       {each.macs(), [=] { return gemm_from_floats(each, ready_b); }},
                       {each.macs(), [=] { return mma_on_words(each); }}});
    };
    const auto add_large = [&](const std::string& text, std::optional<Recipe> recipe) {
        const std::string label = recipe ? text + ", " + std::string(name(*recipe)) : text;
        const Row row{"gemm from float32, 128 x 4096 x 4096, over mma", label, recipe ? 0 : 0.5,
                      true};
        const Operation operation = parse_operation(text);
        add(row, label + "/B stored K x N", {operation, recipe, 128, 4096, 4096, false}, false);
        add(row, label + "/B stored N x K", {operation, recipe, 128, 4096, 4096, true}, false);
    };
    for (const std::string text : {"bf16", "e4m3", "mxfp8", "nvfp4"}) {
        add_large(text, {});
        add({"gemm with B quantised, 128 x 576 x 576, over mma", text}, "small/" + text,
            {parse_operation(text), {}, 128, 576, 576, true}, true);
    }
    for (const Recipe recipe : {Recipe::per_tensor, Recipe::per_row, Recipe::per_block}) {
        add_large("e4m3", recipe);
    }
}

}  // namespace tcgen05::bench
