// The accelerator's registers and job descriptor, for the model and for firmware. C99 and C++.
// Everything is little-endian. See docs/platform.md.
#pragma once

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdint.h>  // NOLINT(modernize-deprecated-headers): C
#endif

// NOLINTBEGIN(modernize-avoid-c-arrays,readability-identifier-naming): C

enum {
    TCGEN05_DEV_ID = 0x35304354,  ///< "TC05".
    /// Of the registers and the descriptor. A later device only adds to them, and takes the
    /// descriptors of every version up to its own.
    TCGEN05_DEV_VERSION = 2,
    TCGEN05_DEV_WINDOW = 0x1000  ///< The bytes of address space to give the registers.
};

/// Offsets of the 32-bit registers. They are read-only unless the comment says otherwise.
enum tcgen05_dev_register {
    TCGEN05_DEV_REG_ID = 0x00,
    TCGEN05_DEV_REG_VERSION = 0x04,
    TCGEN05_DEV_REG_JOB_QUEUE_DEPTH = 0x08,  ///< Unfinished jobs that fit.
    TCGEN05_DEV_REG_CLOCK_KHZ = 0x0c,
    TCGEN05_DEV_REG_CONTROL = 0x10,  ///< Write a command. Reads 0.
    TCGEN05_DEV_REG_STATUS = 0x14,
    TCGEN05_DEV_REG_IRQ_ENABLE = 0x18,     ///< Read and write.
    TCGEN05_DEV_REG_IRQ_PENDING = 0x1c,    ///< Write 1 to clear a bit.
    TCGEN05_DEV_REG_DOORBELL_LOW = 0x20,   ///< Read and write: the address of a job.
    TCGEN05_DEV_REG_DOORBELL_HIGH = 0x24,  ///< Read and write. A write queues the job.
    TCGEN05_DEV_REG_SUBMITTED = 0x28,      ///< Jobs accepted, and so the number of the last one.
    TCGEN05_DEV_REG_COMPLETED = 0x2c,      ///< Jobs that have ended, well or not. In order.
    TCGEN05_DEV_REG_FAULT_STATUS = 0x30,   ///< Of the latest: its code and TCGEN05_DEV_PARTIAL.
    TCGEN05_DEV_REG_FAULT_JOB = 0x34,
    TCGEN05_DEV_REG_FAULT_ADDRESS_LOW = 0x38,
    TCGEN05_DEV_REG_FAULT_ADDRESS_HIGH = 0x3c,
    TCGEN05_DEV_REG_CYCLES_LOW = 0x40,  ///< The cycles of all jobs that have ended.
    TCGEN05_DEV_REG_CYCLES_HIGH = 0x44,
    TCGEN05_DEV_REG_MACS_LOW = 0x48,  ///< M x N x K of all tiles computed.
    TCGEN05_DEV_REG_MACS_HIGH = 0x4c,
    // From version 2.
    TCGEN05_DEV_REG_FEATURES = 0x50,  ///< A set of `tcgen05_dev_feature`.
    TCGEN05_DEV_REG_KINDS = 0x54,     ///< Bit n is set if `tcgen05_dev_kind` n is known.
    TCGEN05_DEV_REG_CORES = 0x58,
    TCGEN05_DEV_REG_TILE_BYTES = 0x5c,
    TCGEN05_DEV_REG_MAX_PAGES = 0x60,  ///< Of a page table.
    /// The tag of the next job, unless it brings its own. Bit 31 is set, and a reset keeps it.
    TCGEN05_DEV_REG_NEXT_TAG = 0x64,
    TCGEN05_DEV_REG_COMPLETED_TAG = 0x68,  ///< Of the job that ended last.
    TCGEN05_DEV_REG_FAULT_TAG = 0x6c,
    /// Reads 1 while a failure halts the queue. Write the number of a job whose error you have
    /// seen: unless a later one has failed too, jobs that are submitted from then on run.
    TCGEN05_DEV_REG_HALTED = 0x70
};

/// The bit that is set in every tag that the device hands out.
#define TCGEN05_DEV_AUTOMATIC_TAG 0x80000000U

enum tcgen05_dev_feature {
    TCGEN05_DEV_FEATURE_EPILOGUE = 1,
    TCGEN05_DEV_FEATURE_BATCHES = 2,
    TCGEN05_DEV_FEATURE_PAGE_TABLE = 4,
    TCGEN05_DEV_FEATURE_OWN_DATAPATH = 8,  ///< The arithmetic is not NVIDIA's.
    TCGEN05_DEV_FEATURE_TIMING_ONLY = 16   ///< The model only times, and leaves D alone.
};

enum tcgen05_dev_control {
    TCGEN05_DEV_CONTROL_ABORT = 1,  ///< Ends every unfinished job with TCGEN05_DEV_ERROR_ABORTED.
    TCGEN05_DEV_CONTROL_RESET = 2   ///< Does what the reset input does.
};

enum tcgen05_dev_status { TCGEN05_DEV_STATUS_BUSY = 1, TCGEN05_DEV_STATUS_FULL = 2 };

enum tcgen05_dev_irq {
    TCGEN05_DEV_IRQ_DONE = 1,  ///< A job has failed, or has ended without FLAG_NO_IRQ.
    TCGEN05_DEV_IRQ_FAULT = 2  ///< The fault registers have changed.
};

/// A fault's code. 1 to 15 are the numbers of `tcgen05::ErrorCode`.
enum tcgen05_dev_error {
    TCGEN05_DEV_OK = 0,
    TCGEN05_DEV_ERROR_OPERATION = 1,  ///< An illegal mix of kind, types, scaling or options.
    TCGEN05_DEV_ERROR_TARGET = 2,     ///< An unknown target, or one that lacks the operation.
    TCGEN05_DEV_ERROR_SHAPE = 4,      ///< A size of 0, or an operand too many or too few.
    TCGEN05_DEV_ERROR_BUFFER = 5,     ///< A bad container, or an operand that passes 2^64.
    TCGEN05_DEV_ERROR_OVERLAP = 6,    ///< D overlaps itself, an input or the descriptor.
    TCGEN05_DEV_ERROR_METADATA = 7,   ///< An illegal sparsity nibble.
    TCGEN05_DEV_ERROR_LIMIT = 8,      ///< The job is too large.
    TCGEN05_DEV_ERROR_VERSION = 16,
    TCGEN05_DEV_ERROR_RESERVED = 17,  ///< A reserved field or flag is not 0.
    TCGEN05_DEV_ERROR_FETCH = 18,     ///< The descriptor is misaligned or cannot be read.
    TCGEN05_DEV_ERROR_READ = 19,      ///< A bus error on an operand.
    TCGEN05_DEV_ERROR_WRITE = 20,     ///< A bus error on D or on the completion.
    TCGEN05_DEV_ERROR_ABORTED = 21,
    TCGEN05_DEV_ERROR_QUEUE_FULL = 22,
    TCGEN05_DEV_ERROR_CANCELLED = 23,  ///< An earlier job failed, so this one did not run.
    TCGEN05_DEV_ERROR_PAGE = 24,       ///< A bad page table, or a page that it does not allow.
    TCGEN05_DEV_ERROR_EPILOGUE = 25,   ///< An illegal type, factor or activation there.
    TCGEN05_DEV_ERROR_TIMEOUT = 254,   ///< From the driver only: the job has not ended yet.
    /// From the driver only: the job left no completion, and the latest fault is not its own.
    TCGEN05_DEV_ERROR_UNKNOWN = 255
};

/// The parts of `tcgen05_dev_completion.status` and of TCGEN05_DEV_REG_FAULT_STATUS.
enum {
    TCGEN05_DEV_ERROR_MASK = 0xff,
    TCGEN05_DEV_PARTIAL = 0x100,       ///< The job failed after it had begun to write D.
    TCGEN05_DEV_DONE = 0x200,          ///< Set in every completion.
    TCGEN05_DEV_OWN_DATAPATH = 0x400,  ///< In a completion: the arithmetic was not Blackwell's.
    TCGEN05_DEV_TIMING_ONLY = 0x800    ///< In a completion: the model only times, and left D alone.
};

/// The numbers of `tcgen05::Kind`.
enum tcgen05_dev_kind {
    TCGEN05_DEV_KIND_TF32 = 0,
    TCGEN05_DEV_KIND_F16 = 1,
    TCGEN05_DEV_KIND_F8F6F4 = 2,
    TCGEN05_DEV_KIND_I8 = 3,
    TCGEN05_DEV_KIND_MXF8F6F4 = 4,
    TCGEN05_DEV_KIND_MXF4 = 5,
    TCGEN05_DEV_KIND_MXF4NVF4 = 6,
    TCGEN05_DEV_KIND_I4 = 7
};

/// The numbers of `tcgen05::Format`.
enum tcgen05_dev_format {
    TCGEN05_DEV_F32 = 0,
    TCGEN05_DEV_TF32 = 1,
    TCGEN05_DEV_BF16 = 2,
    TCGEN05_DEV_F16 = 3,
    TCGEN05_DEV_E5M2 = 4,
    TCGEN05_DEV_E4M3 = 5,
    TCGEN05_DEV_E3M2 = 6,
    TCGEN05_DEV_E2M3 = 7,
    TCGEN05_DEV_E2M1 = 8,
    TCGEN05_DEV_UE4M3 = 9,
    TCGEN05_DEV_UE8M0 = 10,
    TCGEN05_DEV_U8 = 11,
    TCGEN05_DEV_S8 = 12,
    TCGEN05_DEV_U4 = 13,
    TCGEN05_DEV_S4 = 14,
    TCGEN05_DEV_S32 = 15
};

/// The numbers of `tcgen05::Instruction`.
enum tcgen05_dev_instruction {
    TCGEN05_DEV_INSTRUCTION_TCGEN05 = 0,
    TCGEN05_DEV_INSTRUCTION_MMA = 1,
    TCGEN05_DEV_INSTRUCTION_WGMMA = 2
};

enum tcgen05_dev_flag {
    TCGEN05_DEV_FLAG_SPARSE = 1,
    TCGEN05_DEV_FLAG_SATURATE = 2,
    // From version 2.
    TCGEN05_DEV_FLAG_NO_IRQ = 4,       ///< If the job succeeds, it raises no interrupt.
    TCGEN05_DEV_FLAG_INDEPENDENT = 8,  ///< It runs even if an earlier job has failed.
    TCGEN05_DEV_FLAG_EPILOGUE = 16,    ///< `epilogue` is in use.
    TCGEN05_DEV_FLAG_PAGE_TABLE = 32   ///< `page_table` is in use.
};

/// Element (row, column) is container number `row * row_stride + column * column_stride` from
/// `address`, which needs no alignment. An operand that is all zero is absent.
struct tcgen05_dev_operand {
    uint64_t address;
    uint32_t row_stride;
    uint32_t column_stride;
    uint32_t container_bits;  ///< 8, 16, 32, or 4 for two to a byte, low nibble first.
    uint32_t batch_stride;    ///< In containers; 0 shares an input. Reserved in version 1.
};

enum tcgen05_dev_activation { TCGEN05_DEV_ACTIVATION_NONE = 0, TCGEN05_DEV_ACTIVATION_RELU = 1 };

/// D = activation(factor x (A x B + C) + bias), as `out_type`. 64 bytes, at a multiple of 8.
struct tcgen05_dev_epilogue {
    uint32_t factor;        ///< The bits of a normal f32, so not 0.
    uint32_t tensor_scale;  ///< The bits of the output's f32 scale, with ue4m3 scales; else 0.
    uint8_t bias_type;      ///< f32, f16 or bf16.
    uint8_t activation;
    uint8_t out_type;        ///< f32, f16, bf16 or fp8; with scales, fp8, fp6 or fp4.
    uint8_t out_scale_type;  ///< 0; ue8m0 for MX, in blocks of 32; or ue4m3 for NVFP4, of 16.
    uint32_t reserved;
    struct tcgen05_dev_operand bias;     ///< M x N, usually with a row stride of 0. May be absent.
    struct tcgen05_dev_operand scale_d;  ///< M x blocks along N, as the next job's `scale_a`.
};

enum tcgen05_dev_page { TCGEN05_DEV_PAGE_READ = 1, TCGEN05_DEV_PAGE_WRITE = 2 };

/// The head of a page table, at a multiple of 8. `page_count` entries of 64 bits follow: a page's
/// bus address, a multiple of its size, with a set of `tcgen05_dev_page` in the low bits. Entry i
/// serves the operand addresses from i << page_bits.
struct tcgen05_dev_page_table {
    uint32_t page_count;
    uint32_t page_bits;  ///< 12 to 30.
};

/// The device writes this, `status` last, and never reads it. Before that, the driver keeps the
/// job's automatic tag in `job`.
struct tcgen05_dev_completion {
    uint64_t cycles;         ///< From the fetch of the descriptor to the last write of D.
    uint64_t fault_address;  ///< As TCGEN05_DEV_REG_FAULT_ADDRESS.
    uint32_t fault_row;      ///< Of an illegal metadata nibble.
    uint32_t fault_chunk;
    uint32_t job;  ///< Its number.
    uint32_t status;
};

/// D = A x B + C. 256 bytes without padding, at a multiple of 8. Reserved fields must be 0.
struct tcgen05_dev_job {
    uint32_t version;
    uint32_t flags;
    uint8_t kind;
    uint8_t a_type;
    uint8_t b_type;
    uint8_t d_type;      ///< Of the accumulator and C, and without an epilogue of D.
    uint8_t scale_type;  ///< 0 without scales.
    uint8_t scale_vec;   ///< Scales per row and instruction; 0 without scales.
    uint8_t arch;        ///< Whose arithmetic: 90 for sm_90, and so on. 0 is 100, the B200.
    uint8_t instruction;
    uint32_t m;
    uint32_t n;
    uint32_t k;              ///< The logical depth.
    uint16_t instruction_k;  ///< The depth of one instruction; 0 for the largest.
    uint16_t c_shift;        ///< Every instruction takes C x 2^-c_shift.

    struct tcgen05_dev_operand a;         ///< M x K, or M x K/2 when sparse.
    struct tcgen05_dev_operand b;         ///< K x N.
    struct tcgen05_dev_operand c;         ///< M x N. Absent for zero; equal to `d` for in place.
    struct tcgen05_dev_operand d;         ///< M x N.
    struct tcgen05_dev_operand scale_a;   ///< M x scale blocks.
    struct tcgen05_dev_operand scale_b;   ///< N x scale blocks.
    struct tcgen05_dev_operand metadata;  ///< M x words of eight nibbles, in 32-bit containers.

    // These are reserved in version 1.
    uint64_t epilogue;    ///< The bus address of a `tcgen05_dev_epilogue`.
    uint64_t page_table;  ///< That of a `tcgen05_dev_page_table`, for all operands' addresses.
    uint32_t tag;         ///< Yours to choose, below 2^31. 0 takes TCGEN05_DEV_REG_NEXT_TAG.
    uint32_t batches;     ///< Products of this shape, `batch_stride` apart. 0 means 1.

    struct tcgen05_dev_completion completion;
};

// NOLINTEND(modernize-avoid-c-arrays,readability-identifier-naming)
