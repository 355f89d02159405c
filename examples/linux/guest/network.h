// The layout of network.bin, which the host writes and the guest reads. C and C++.
#pragma once

#include <tcgen05/device/interface.h>

// NOLINTBEGIN(modernize-avoid-c-arrays): C

enum {
    layer_count = 3,
    batch_size = 64,
    weight_bytes = 9 << 20,
    most_row_bytes = 4608  ///< Of a layer's input or output.
};

/// The values that go into a layer, whose weights have the same format, or that leave the last.
struct Shape {
    uint32_t width;
    uint8_t type, bits;
    uint8_t scale_type, block;  ///< 0 without scales.
    uint8_t kind, scale_vec;    ///< Of the layer.
};

static const struct Shape shapes[layer_count + 1] = {
    {2048, TCGEN05_DEV_E4M3, 8, TCGEN05_DEV_UE8M0, 32, TCGEN05_DEV_KIND_MXF8F6F4, 1},
    {4608, TCGEN05_DEV_E2M1, 4, TCGEN05_DEV_UE4M3, 16, TCGEN05_DEV_KIND_MXF4NVF4, 4},
    {4096, TCGEN05_DEV_E4M3, 8, TCGEN05_DEV_UE8M0, 32, TCGEN05_DEV_KIND_MXF8F6F4, 1},
    {2304, TCGEN05_DEV_BF16, 16, 0, 0, 0, 0}};

/// A row for each sample of the batch, without padding.
struct Activations {
    uint8_t elements[batch_size * most_row_bytes];
    uint8_t scales[batch_size * most_row_bytes / 8];
};

struct Layer {
    uint8_t weights[weight_bytes];  ///< N x K.
    uint8_t weight_scales[weight_bytes / 8];
    float bias[most_row_bytes];
    uint32_t factor, tensor_scale;  ///< As in the epilogue.
    struct Activations expected;    ///< What the host computed.
};

struct Network {
    struct Activations input;
    struct Layer layers[layer_count];
};

// NOLINTEND(modernize-avoid-c-arrays)
