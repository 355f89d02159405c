// A driver for the accelerator: C99 or C++, for a little-endian CPU, with no library and no state.
// It also compiles in a Linux kernel module.
// `device` is where the registers are mapped. Give the device to one caller at a time, and keep
// jobs and operands in memory that is coherent with its DMA. See docs/platform.md.
#pragma once

#include <tcgen05/device/interface.h>

#ifdef __KERNEL__
#include <linux/io.h>
#ifndef TCGEN05_DEV_READ
#define TCGEN05_DEV_READ(device, offset) readl((__force char __iomem*)(device) + (offset))
#endif
#ifndef TCGEN05_DEV_WRITE
#define TCGEN05_DEV_WRITE(device, offset, value) \
    writel(value, (__force char __iomem*)(device) + (offset))
#endif
#ifndef TCGEN05_DEV_FENCE
#define TCGEN05_DEV_FENCE() mb()
#endif
#endif

// Define these before the include to reach the registers some other way. In a SystemC thread they
// must wait, or the polling loops below never end.
#ifndef TCGEN05_DEV_READ
#define TCGEN05_DEV_READ(device, offset) (((volatile uint32_t*)(device))[(offset) / 4])
#endif
#ifndef TCGEN05_DEV_WRITE
#define TCGEN05_DEV_WRITE(device, offset, value) \
    (((volatile uint32_t*)(device))[(offset) / 4] = (value))
#endif

// Orders accesses to memory against those to the registers.
#ifndef TCGEN05_DEV_FENCE
#if defined(__riscv)
#define TCGEN05_DEV_FENCE() __asm__ volatile("fence iorw, iorw" ::: "memory")
#elif defined(__aarch64__)
#define TCGEN05_DEV_FENCE() __asm__ volatile("dmb sy" ::: "memory")
#else
#define TCGEN05_DEV_FENCE() __sync_synchronize()
#endif
#endif

// NOLINTBEGIN(modernize-*,*-cstyle-cast,readability-implicit-bool-conversion): C

/// Whether an accelerator that this driver understands is there.
static inline int tcgen05_dev_probe(void* device) {
    return TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_ID) == TCGEN05_DEV_ID &&
           TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_VERSION) >= TCGEN05_DEV_VERSION;
}

/// Reads a pair of registers, given the low one, even while the device changes them.
static inline uint64_t tcgen05_dev_read64(void* device, uint32_t low_register) {
    for (;;) {
        const uint64_t high = TCGEN05_DEV_READ(device, low_register + 4);
        const uint64_t low = TCGEN05_DEV_READ(device, low_register);
        if (TCGEN05_DEV_READ(device, low_register + 4) == high) return high << 32 | low;
    }
}

static inline void tcgen05_dev_clear(void* record, unsigned size) {
    // Volatile, or the compiler would call memset.
    volatile unsigned char* bytes = (volatile unsigned char*)record;
    while (size > 0) bytes[--size] = 0;
}

/// Clears the job and sets its version and shape. Its operation and operands are left to you.
static inline void tcgen05_dev_init_job(struct tcgen05_dev_job* job, uint32_t m, uint32_t n,
                                        uint32_t k) {
    tcgen05_dev_clear(job, sizeof *job);
    job->version = TCGEN05_DEV_VERSION;
    job->m = m;
    job->n = n;
    job->k = k;
}

/// Strides count containers. Row-major is (columns, 1), and column-major (1, rows).
static inline void tcgen05_dev_set_operand(struct tcgen05_dev_operand* operand, uint64_t address,
                                           uint32_t container_bits, uint32_t row_stride,
                                           uint32_t column_stride) {
    operand->address = address;
    operand->row_stride = row_stride;
    operand->column_stride = column_stride;
    operand->container_bits = container_bits;
    operand->batch_stride = 0;
}

/// Sets a factor of 1, no bias, no activation and no scales. `out_type` is a `tcgen05_dev_format`.
static inline void tcgen05_dev_init_epilogue(struct tcgen05_dev_epilogue* epilogue,
                                             uint8_t out_type) {
    tcgen05_dev_clear(epilogue, sizeof *epilogue);
    epilogue->factor = 0x3f800000;
    epilogue->out_type = out_type;
}

static inline void tcgen05_dev_set_epilogue(struct tcgen05_dev_job* job, uint64_t bus_address) {
    job->flags |= TCGEN05_DEV_FLAG_EPILOGUE;
    job->epilogue = bus_address;
}

/// The operands' addresses are then offsets into the table's pages.
static inline void tcgen05_dev_set_page_table(struct tcgen05_dev_job* job, uint64_t bus_address) {
    job->flags |= TCGEN05_DEV_FLAG_PAGE_TABLE;
    job->page_table = bus_address;
}

/// Queues the job, which the device sees at `bus_address`, and gives its number. Returns
/// TCGEN05_DEV_OK or TCGEN05_DEV_ERROR_QUEUE_FULL. Leave the job alone until it has ended.
/// Unless it has a tag of your own, it gets a new one each time.
static inline int tcgen05_dev_submit(void* device, struct tcgen05_dev_job* job,
                                     uint64_t bus_address, uint32_t* number) {
    if (TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_STATUS) & TCGEN05_DEV_STATUS_FULL) {
        return TCGEN05_DEV_ERROR_QUEUE_FULL;
    }
    if (job->version != 1) {
        // The device reports this tag if it cannot read the job's own.
        job->completion.job = TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_NEXT_TAG);
        if (job->tag == 0 || job->tag >= TCGEN05_DEV_AUTOMATIC_TAG) job->tag = job->completion.job;
    }
    job->completion.status = 0;
    TCGEN05_DEV_FENCE();
    TCGEN05_DEV_WRITE(device, TCGEN05_DEV_REG_DOORBELL_LOW, (uint32_t)bus_address);
    TCGEN05_DEV_WRITE(device, TCGEN05_DEV_REG_DOORBELL_HIGH, (uint32_t)(bus_address >> 32));
    *number = TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_SUBMITTED);
    return TCGEN05_DEV_OK;
}

/// Whether the job has ended, well or not. One that a reset dropped has ended once all is idle.
static inline int tcgen05_dev_ended(void* device, uint32_t number) {
    // Numbers wrap around.
    return TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_COMPLETED) - number < 0x80000000U ||
           !(TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_STATUS) & TCGEN05_DEV_STATUS_BUSY);
}

/// Whether the fault registers describe this job. Its number alone cannot show that, because
/// numbers start again after a reset.
static inline int tcgen05_dev_is_latest_fault(void* device, const struct tcgen05_dev_job* job,
                                              uint32_t number) {
    uint32_t tag = 0;
    if (TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_FAULT_JOB) != number) return 0;
    if (job->version == 1 || job->tag == 0) return 1;
    tag = TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_FAULT_TAG);
    return tag == job->tag || (tag >= TCGEN05_DEV_AUTOMATIC_TAG && tag == job->completion.job);
}

/// Whether the tags show that no reset has come since the job was submitted. A tag of your own
/// shows it only for the job that ended last. A job without a tag always passes.
static inline int tcgen05_dev_is_since_reset(void* device, const struct tcgen05_dev_job* job,
                                             uint32_t number) {
    if (job->version == 1 || job->tag == 0) return 1;
    if (job->tag >= TCGEN05_DEV_AUTOMATIC_TAG) {
        // Every job takes one number and one automatic tag.
        const uint32_t jobs = TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_SUBMITTED) - number + 1;
        return ((job->tag + jobs) | TCGEN05_DEV_AUTOMATIC_TAG) ==
               TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_NEXT_TAG);
    }
    return TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_COMPLETED_TAG) == job->tag &&
           TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_COMPLETED) == number;
}

/// The `tcgen05_dev_error` of a job that has ended. If that is not OK, it also tells the device
/// that you have seen it, so that the jobs that you submit from now on can run. An error from
/// before a reset leaves a later halt in place.
static inline int tcgen05_dev_result(void* device, const struct tcgen05_dev_job* job,
                                     uint32_t number) {
    uint32_t status = 0;
    TCGEN05_DEV_FENCE();
    status = job->completion.status;
    if (!(status & TCGEN05_DEV_DONE)) {
        // Whose fault it is is read last, in case a later one comes in between.
        status = TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_FAULT_STATUS);
        if (status == 0 || !tcgen05_dev_is_latest_fault(device, job, number)) {
            return TCGEN05_DEV_ERROR_UNKNOWN;
        }
    }
    status &= TCGEN05_DEV_ERROR_MASK;
    if (status != TCGEN05_DEV_OK && (tcgen05_dev_is_latest_fault(device, job, number) ||
                                     tcgen05_dev_is_since_reset(device, job, number))) {
        TCGEN05_DEV_WRITE(device, TCGEN05_DEV_REG_HALTED, number);
    }
    return (int)status;
}

/// Polls until the job has ended, and returns its result. After an interrupt for the job it
/// returns at once.
static inline int tcgen05_dev_wait(void* device, const struct tcgen05_dev_job* job,
                                   uint32_t number) {
    while (!tcgen05_dev_ended(device, number)) {
    }
    return tcgen05_dev_result(device, job, number);
}

/// As `tcgen05_dev_wait`, but returns TCGEN05_DEV_ERROR_TIMEOUT after so many polls, and at least
/// one. The job then goes on. With a clock, call it with 1 in a loop of your own.
static inline int tcgen05_dev_wait_timeout(void* device, const struct tcgen05_dev_job* job,
                                           uint32_t number, uint32_t polls) {
    while (!tcgen05_dev_ended(device, number)) {
        if (polls-- <= 1) return TCGEN05_DEV_ERROR_TIMEOUT;
    }
    return tcgen05_dev_result(device, job, number);
}

/// `mask` is a set of `tcgen05_dev_irq`.
static inline void tcgen05_dev_enable_irq(void* device, uint32_t mask) {
    TCGEN05_DEV_WRITE(device, TCGEN05_DEV_REG_IRQ_ENABLE, mask);
}

/// Clears the pending interrupts and returns them. Look for ended jobs after this, not before.
static inline uint32_t tcgen05_dev_acknowledge_irq(void* device) {
    const uint32_t pending = TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_IRQ_PENDING);
    TCGEN05_DEV_WRITE(device, TCGEN05_DEV_REG_IRQ_PENDING, pending);
    return pending;
}

/// Gives a `tcgen05_dev_control` command, and polls so many times, and at least once. With
/// TCGEN05_DEV_OK the device has stopped using memory, and will run the next job. After
/// TCGEN05_DEV_ERROR_TIMEOUT it may still use memory: call again.
static inline int tcgen05_dev_stop_timeout(void* device, uint32_t command, uint32_t polls) {
    uint32_t last_job = 0;
    TCGEN05_DEV_WRITE(device, TCGEN05_DEV_REG_CONTROL, command);
    while (TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_STATUS) & TCGEN05_DEV_STATUS_BUSY) {
        if (polls-- <= 1) return TCGEN05_DEV_ERROR_TIMEOUT;
    }
    last_job = TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_COMPLETED);
    TCGEN05_DEV_WRITE(device, TCGEN05_DEV_REG_HALTED, last_job);
    TCGEN05_DEV_FENCE();
    return TCGEN05_DEV_OK;
}

/// As `tcgen05_dev_stop_timeout`, for as long as it takes.
static inline void tcgen05_dev_stop(void* device, uint32_t command) {
    while (tcgen05_dev_stop_timeout(device, command, ~0U) != TCGEN05_DEV_OK) {
    }
}

// NOLINTEND(modernize-*,*-cstyle-cast,readability-implicit-bool-conversion)
