// Runs the network in /network.bin on /dev/tcgen05, and compares each layer's words with the
// host's. The epilogue makes each layer's output the next one's input, so the CPU computes nothing.
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <tcgen05/device/driver.h>

#include "network.h"
#include "tcgen05_pci.h"

/// A row-major matrix.
static void set_rows(struct tcgen05_dev_operand* operand, const void* data, uint32_t bits,
                     uint32_t columns) {
    tcgen05_dev_set_operand(operand, (uintptr_t)data, bits, columns, 1);
}

/// Returns the device's cycles.
static uint64_t run_layer(int device, const struct Layer* layer, const struct Shape* in,
                          const struct Activations* input, const struct Shape* out,
                          struct Activations* output) {
    struct tcgen05_pci_run run = {.buffers = {{(uintptr_t)layer, sizeof *layer, 0},
                                              {(uintptr_t)input, sizeof *input, 0},
                                              {(uintptr_t)output, sizeof *output, 1}}};
    struct tcgen05_dev_job* job = &run.job;
    tcgen05_dev_init_job(job, batch_size, out->width, in->width);
    job->flags = TCGEN05_DEV_FLAG_EPILOGUE;
    job->kind = in->kind;
    job->a_type = job->b_type = in->type;
    job->d_type = TCGEN05_DEV_F32;
    job->scale_type = in->scale_type;
    job->scale_vec = in->scale_vec;
    set_rows(&job->a, input->elements, in->bits, in->width);
    set_rows(&job->scale_a, input->scales, 8, in->width / in->block);
    tcgen05_dev_set_operand(&job->b, (uintptr_t)layer->weights, in->bits, 1, in->width);
    set_rows(&job->scale_b, layer->weight_scales, 8, in->width / in->block);
    set_rows(&job->d, output->elements, out->bits, out->width);

    struct tcgen05_dev_epilogue* epilogue = &run.epilogue;
    tcgen05_dev_init_epilogue(epilogue, out->type);
    epilogue->factor = layer->factor;
    epilogue->bias_type = TCGEN05_DEV_F32;
    tcgen05_dev_set_operand(&epilogue->bias, (uintptr_t)layer->bias, 32, 0, 1);
    if (out->block != 0) {
        epilogue->activation = TCGEN05_DEV_ACTIVATION_RELU;
        epilogue->out_scale_type = out->scale_type;
        epilogue->tensor_scale = layer->tensor_scale;
        set_rows(&epilogue->scale_d, output->scales, 8, out->width / out->block);
    }

    const int result = ioctl(device, TCGEN05_PCI_RUN, &run);
    if (result < 0) err(1, "the driver refused a layer");
    if (result > 0) errx(1, "a layer failed with error %d", result);
    return job->completion.cycles;
}

static size_t count_differences(const uint8_t* actual, const uint8_t* expected, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i < size; ++i) count += actual[i] != expected[i];
    return count;
}

int main(void) {
    static struct Network network;
    static struct Activations outputs[layer_count];
    const int file = open("/network.bin", O_RDONLY);
    if (read(file, &network, sizeof network) != sizeof network) errx(1, "cannot read the network");
    const int device = open("/dev/tcgen05", O_RDWR);
    if (device < 0) err(1, "/dev/tcgen05");

    int status = 0;
    for (int i = 0; i < layer_count; ++i) {
        const struct Layer* layer = &network.layers[i];
        const struct Shape* out = &shapes[i + 1];
        const unsigned long cycles = run_layer(
            device, layer, &shapes[i], i == 0 ? &network.input : &outputs[i - 1], out, &outputs[i]);

        const size_t bytes = batch_size * out->width * out->bits / 8;
        const size_t scales = out->block == 0 ? 0 : batch_size * out->width / out->block;
        const size_t wrong =
            count_differences(outputs[i].elements, layer->expected.elements, bytes) +
            count_differences(outputs[i].scales, layer->expected.scales, scales);
        printf("layer %d: %lu cycles, %zu of %zu bytes differ from gemm's\n", i + 1, cycles, wrong,
               bytes + scales);
        if (wrong != 0) status = 1;
    }
    return status;
}
