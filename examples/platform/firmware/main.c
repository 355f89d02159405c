// Runs the network: it queues one job for each layer, and sleeps until both have ended.
#include <tcgen05/device/driver.h>

#include "memory_map.h"
#include "network.h"

// NOLINTBEGIN(performance-no-int-to-ptr): fixed addresses
#define ACCELERATOR ((void*)accelerator_base)
#define NETWORK ((struct Network*)network_base)

static void write_console(uintptr_t offset, uint32_t value) {
    *(volatile uint32_t*)(console_base + offset) = value;
}
// NOLINTEND(performance-no-int-to-ptr)

static void sleep(void) { __asm__ volatile("wfi" ::: "memory"); }

/// start.S calls this with the result of main.
void halt(int status) {
    write_console(console_exit, (uint32_t)status);
    for (;;) sleep();
}

static void print(const char* text) {
    while (*text) write_console(console_put, (uint8_t)*text++);
}

static void print_number(uint64_t number) {
    if (number >= 10) print_number(number / 10);
    write_console(console_put, (uint32_t)('0' + number % 10));
}

/// Prints how a job has ended, and returns its error code.
static int report(const char* name, const struct tcgen05_dev_job* job, uint32_t number) {
    const int error = tcgen05_dev_result(ACCELERATOR, job, number);
    print(name);
    print(error ? ": error " : ": accelerator cycles ");
    print_number(error ? (uint64_t)error : job->completion.cycles);
    print("\n");
    return error;
}

static void by_rows(struct tcgen05_dev_operand* operand, const void* data, uint32_t bits,
                    uint32_t stride) {
    tcgen05_dev_set_operand(operand, (uintptr_t)data, bits, stride, 1);
}

static void by_columns(struct tcgen05_dev_operand* operand, const void* data, uint32_t bits,
                       uint32_t stride) {
    tcgen05_dev_set_operand(operand, (uintptr_t)data, bits, 1, stride);
}

static void describe_layer1(struct tcgen05_dev_job* job, struct tcgen05_dev_epilogue* epilogue,
                            struct Network* net) {
    tcgen05_dev_init_job(job, batch_size, hidden_size, input_size);
    job->flags = TCGEN05_DEV_FLAG_NO_IRQ;
    job->kind = TCGEN05_DEV_KIND_MXF4NVF4;
    job->a_type = job->b_type = TCGEN05_DEV_E2M1;
    job->d_type = TCGEN05_DEV_F32;
    job->scale_type = TCGEN05_DEV_UE4M3;
    job->scale_vec = 4;
    by_rows(&job->a, net->input, 4, input_size);
    by_rows(&job->scale_a, net->input_scales, 8, input_size / nvfp4_block);
    by_columns(&job->b, net->weights1, 4, input_size);
    by_rows(&job->scale_b, net->weights1_scales, 8, input_size / nvfp4_block);
    by_rows(&job->d, net->hidden, 16, hidden_size);

    tcgen05_dev_init_epilogue(epilogue, TCGEN05_DEV_BF16);
    epilogue->factor = net->tensor_scale;
    epilogue->activation = TCGEN05_DEV_ACTIVATION_RELU;
    tcgen05_dev_set_epilogue(job, (uintptr_t)epilogue);
}

static void describe_layer2(struct tcgen05_dev_job* job, struct Network* net) {
    tcgen05_dev_init_job(job, batch_size, output_size, hidden_size);
    job->kind = TCGEN05_DEV_KIND_F16;
    job->a_type = job->b_type = TCGEN05_DEV_BF16;
    job->d_type = TCGEN05_DEV_F32;
    by_rows(&job->a, net->hidden, 16, hidden_size);
    by_columns(&job->b, net->weights2, 16, hidden_size);
    by_rows(&job->c, net->bias, 32, 0);  // A stride of 0 gives every row the same bias.
    by_rows(&job->d, net->output, 32, output_size);
}

int main(void) {
    if (!tcgen05_dev_probe(ACCELERATOR)) {
        print("no accelerator\n");
        return 1;
    }
    tcgen05_dev_enable_irq(ACCELERATOR, TCGEN05_DEV_IRQ_DONE);

    struct tcgen05_dev_job jobs[2];
    struct tcgen05_dev_epilogue epilogue;
    uint32_t numbers[2];
    describe_layer1(&jobs[0], &epilogue, NETWORK);
    describe_layer2(&jobs[1], NETWORK);
    // If the first layer fails, the device cancels the second.
    for (int i = 0; i < 2; ++i) {
        if (tcgen05_dev_submit(ACCELERATOR, &jobs[i], (uintptr_t)&jobs[i], &numbers[i])) {
            print("the queue is full\n");
            return 1;
        }
    }
    // The line is level-sensitive, so it cannot be missed between the test and the sleep.
    do {
        sleep();
        tcgen05_dev_acknowledge_irq(ACCELERATOR);
    } while (!tcgen05_dev_ended(ACCELERATOR, numbers[1]));
    const int error = report("layer 1, NVFP4", &jobs[0], numbers[0]);
    return error ? error : report("layer 2, bf16", &jobs[1], numbers[1]);
}
