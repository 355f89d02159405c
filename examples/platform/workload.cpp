#include "workload.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include <tcgen05/tcgen05.h>

using namespace tcgen05;

namespace {

double largest_magnitude(const double* values, std::size_t count) {
    const auto [least, most] = std::minmax_element(values, values + count);
    return std::max(-*least, *most);
}

/// NVFP4 has a ue4m3 scale for each block of a row, and one more for the tensor, which is returned.
double quantise_nvfp4(const std::vector<double>& values, const MutableView& elements,
                      const MutableView& scales) {
    const double top = largest_finite(Format::e2m1);
    const double tensor_scale =
        largest_magnitude(values.data(), values.size()) / top / largest_finite(Format::ue4m3);
    for (std::size_t row = 0; row < scales.rows; ++row) {
        for (std::size_t block = 0; block < scales.columns; ++block) {
            const std::size_t first = block * nvfp4_block;
            const double* const part = &values[row * elements.columns + first];
            const double ideal = largest_magnitude(part, nvfp4_block) / top / tensor_scale;
            scales.set(row, block, encode(Format::ue4m3, ideal));
            const double step = decode(Format::ue4m3, scales.get(row, block)) * tensor_scale;
            for (std::size_t i = 0; i < nvfp4_block; ++i) {
                elements.set(row, first + i, encode(Format::e2m1, part[i] / step));
            }
        }
    }
    return tensor_scale;
}

constexpr std::size_t blocks = input_size / nvfp4_block;

std::uint16_t to_bf16(double value) {
    return static_cast<std::uint16_t>(encode(Format::bf16, value));
}

}  // namespace

void fill(Network& net) {
    std::mt19937 random(1);
    std::normal_distribution<double> normal;
    const auto draw = [&](std::size_t count, double deviation) {
        std::vector<double> values(count);
        for (double& value : values) value = deviation * normal(random);
        return values;
    };
    const double input_scale = quantise_nvfp4(draw(batch_size * input_size, 1),
                                              packed_view(net.input, batch_size, input_size),
                                              view(net.input_scales, batch_size, blocks));
    const double weight_scale =
        quantise_nvfp4(draw(hidden_size * input_size, 1 / std::sqrt(double{input_size})),
                       packed_view(net.weights1, hidden_size, input_size),
                       view(net.weights1_scales, hidden_size, blocks));
    net.tensor_scale = encode(Format::f32, input_scale * weight_scale);
    for (auto& weight : net.weights2)
        weight = to_bf16(normal(random) / std::sqrt(double{hidden_size}));
    for (float& bias : net.bias) bias = static_cast<float>(normal(random));
}

void compute_directly(Network& net) {
    std::vector<float> sums(std::size(net.hidden));
    Request layer1(parse_operation("nvfp4"), packed_view(net.input, batch_size, input_size),
                   packed_view(net.weights1, hidden_size, input_size).transposed(), {},
                   view(sums, batch_size, hidden_size));
    layer1.scale_a = view(net.input_scales, batch_size, blocks);
    layer1.scale_b = view(net.weights1_scales, hidden_size, blocks);
    mma(layer1);

    // The device's epilogue, in the host's own floats.
    const auto tensor_scale = static_cast<float>(decode(Format::f32, net.tensor_scale));
    for (std::size_t i = 0; i < sums.size(); ++i) {
        net.hidden[i] = to_bf16(std::max(0.0F, tensor_scale * sums[i]));
    }

    View bias = view(net.bias, batch_size, output_size);
    bias.row_stride = 0;
    mma({parse_operation("bf16"), view(net.hidden, batch_size, hidden_size),
         view(net.weights2, output_size, hidden_size).transposed(), bias,
         view(net.output, batch_size, output_size)});
}

WordCount compare_results(const Network& actual, const Network& expected) {
    WordCount result;
    const auto compare = [&](const auto& left, const auto& right) {
        const std::size_t count = std::size(left);
        for (std::size_t i = 0; i < count; ++i) {
            if (view(left, 1, count).get(0, i) != view(right, 1, count).get(0, i)) {
                ++result.mismatches;
            }
        }
        result.words += count;
    };
    compare(actual.hidden, expected.hidden);
    compare(actual.output, expected.output);
    return result;
}
