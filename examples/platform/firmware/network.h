// The network as it lies in RAM, little-endian:
//
//     hidden = bf16(relu(tensor_scale * (input x weights1)))    NVFP4
//     output = hidden x weights2 + bias                         bf16
#pragma once

// NOLINTBEGIN(modernize-*): C
#include <stdint.h>

enum { batch_size = 128, input_size = 1024, hidden_size = 512, output_size = 10, nvfp4_block = 16 };

// Matrices are row-major, but weights are transposed, with a row for each neuron.
struct Network {
    // Loaded before the CPU starts.
    uint8_t input[batch_size * input_size / 2];                   // e2m1, two to a byte.
    uint8_t input_scales[batch_size * input_size / nvfp4_block];  // ue4m3.
    uint8_t weights1[hidden_size * input_size / 2];
    uint8_t weights1_scales[hidden_size * input_size / nvfp4_block];
    uint32_t tensor_scale;  // The bits of an f32: that of the input times that of weights1.
    uint16_t weights2[output_size * hidden_size];
    float bias[output_size];

    // Results.
    uint16_t hidden[batch_size * hidden_size];
    float output[batch_size * output_size];
};
// NOLINTEND(modernize-*)
