// Writes network.bin: a seeded random network, and each layer's output as `gemm` computes it.
#include <cmath>
#include <cstring>
#include <fstream>
#include <iostream>
#include <memory>
#include <random>

#include <tcgen05/gemm.h>
#include <tcgen05/quantise.h>

#include "guest/network.h"

using namespace tcgen05;

namespace {

std::vector<float> draw(std::mt19937& random, std::size_t count, float largest) {
    std::uniform_real_distribution<float> uniform(-largest, largest);
    std::vector<float> values(count);
    for (float& value : values) value = uniform(random);
    return values;
}

Quantised quantise_rows(const Shape& shape, const std::vector<float>& values) {
    return quantise({Format{shape.type}, Format{shape.scale_type}, shape.block},
                    array_of(values, Dtype::f32, values.size() / shape.width, shape.width));
}

Array words_of(const Matrix& matrix) {
    const View words = matrix;
    const std::size_t columns = matrix.columns();
    return {words.data, words.size_bytes, Dtype::u8, {matrix.rows(), columns}, {columns, 1}, {}};
}

template <typename Bytes>
void store(const Matrix& matrix, int bits, Bytes& destination) {
    Matrix packed(bits, matrix.rows(), matrix.columns());
    for (std::size_t row = 0; row < matrix.rows(); ++row) {
        for (std::size_t column = 0; column < matrix.columns(); ++column) {
            packed.set(row, column, matrix.get(row, column));
        }
    }
    const View words = packed;
    if (words.size_bytes > sizeof destination) throw std::logic_error("network.h lacks room");
    std::memcpy(destination, words.data, words.size_bytes);
}

void store(const Quantised& values, const Shape& shape, Activations& destination) {
    store(values.elements, shape.bits, destination.elements);
    store(values.scales, 8, destination.scales);
}

std::uint32_t bits_of(float value) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

/// Fills in the layer, and returns the next one's input.
Quantised make_layer(std::mt19937& random, const Quantised& input, const Shape& in,
                     const Shape& out, Layer& layer) {
    const Quantised weights = quantise_rows(in, draw(random, out.width * in.width, 1));
    const std::vector<float> bias = draw(random, out.width, 0.5F);
    store(weights.elements, in.bits, layer.weights);
    store(weights.scales, 8, layer.weight_scales);
    std::copy(bias.begin(), bias.end(), layer.bias);

    const bool last = out.scale_type == 0;
    GemmRequest request;
    request.operation = parse_operation(in.bits == 4 ? "nvfp4" : "mxfp8");
    request.a = {words_of(input.elements), words_of(input.scales), input.tensor_scale};
    request.b = {words_of(weights.elements).transposed(), words_of(weights.scales),
                 weights.tensor_scale};
    request.c = array_of(bias, Dtype::f32, 1, out.width);
    request.alpha = std::sqrt(6.0F / static_cast<float>(in.width));
    request.out_type = last ? Format{out.type} : Format::f32;
    const GemmResult result = gemm(request);
    layer.factor = bits_of(result.factor.value_or(1));
    if (last) {
        store(result.d, out.bits, layer.expected.elements);
        return {};
    }

    std::vector<float> activated;
    for (const double sum : decode(Format::f32, result.d)) {
        activated.push_back(sum > 0 ? static_cast<float>(sum) : 0);
    }
    Quantised output = quantise_rows(out, activated);
    layer.tensor_scale = bits_of(output.tensor_scale.value_or(0));
    store(output, out, layer.expected);
    return output;
}

}  // namespace

int main(int argc, char** argv) {
    try {
        if (argc != 2) throw std::runtime_error("usage: example_linux_network OUTPUT.bin");
        const auto network = std::make_unique<Network>();
        std::mt19937 random(1);
        Quantised values = quantise_rows(shapes[0], draw(random, batch_size * shapes[0].width, 1));
        store(values, shapes[0], network->input);
        for (int i = 0; i < layer_count; ++i) {
            values = make_layer(random, values, shapes[i], shapes[i + 1], network->layers[i]);
        }
        std::ofstream file(argv[1], std::ios::binary);
        file.write(reinterpret_cast<const char*>(network.get()), sizeof(Network));
        if (!file.flush()) throw std::runtime_error(std::string("cannot write ") + argv[1]);
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
}
