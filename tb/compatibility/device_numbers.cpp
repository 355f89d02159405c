// The numbers that firmware built against <tcgen05/device/interface.h> holds.
#include <cstddef>

#include <tcgen05/device/interface.h>

static_assert(TCGEN05_DEV_ID == 0x35304354);
static_assert(TCGEN05_DEV_VERSION >= 1);
static_assert(TCGEN05_DEV_WINDOW == 0x1000);

static_assert(TCGEN05_DEV_REG_ID == 0x00);
static_assert(TCGEN05_DEV_REG_VERSION == 0x04);
static_assert(TCGEN05_DEV_REG_JOB_QUEUE_DEPTH == 0x08);
static_assert(TCGEN05_DEV_REG_CLOCK_KHZ == 0x0c);
static_assert(TCGEN05_DEV_REG_CONTROL == 0x10);
static_assert(TCGEN05_DEV_REG_STATUS == 0x14);
static_assert(TCGEN05_DEV_REG_IRQ_ENABLE == 0x18);
static_assert(TCGEN05_DEV_REG_IRQ_PENDING == 0x1c);
static_assert(TCGEN05_DEV_REG_DOORBELL_LOW == 0x20);
static_assert(TCGEN05_DEV_REG_DOORBELL_HIGH == 0x24);
static_assert(TCGEN05_DEV_REG_SUBMITTED == 0x28);
static_assert(TCGEN05_DEV_REG_COMPLETED == 0x2c);
static_assert(TCGEN05_DEV_REG_FAULT_STATUS == 0x30);
static_assert(TCGEN05_DEV_REG_FAULT_JOB == 0x34);
static_assert(TCGEN05_DEV_REG_FAULT_ADDRESS_LOW == 0x38);
static_assert(TCGEN05_DEV_REG_FAULT_ADDRESS_HIGH == 0x3c);
static_assert(TCGEN05_DEV_REG_CYCLES_LOW == 0x40);
static_assert(TCGEN05_DEV_REG_CYCLES_HIGH == 0x44);
static_assert(TCGEN05_DEV_REG_MACS_LOW == 0x48);
static_assert(TCGEN05_DEV_REG_MACS_HIGH == 0x4c);

static_assert(TCGEN05_DEV_CONTROL_ABORT == 1);
static_assert(TCGEN05_DEV_CONTROL_RESET == 2);

static_assert(TCGEN05_DEV_STATUS_BUSY == 1);
static_assert(TCGEN05_DEV_STATUS_FULL == 2);

static_assert(TCGEN05_DEV_IRQ_DONE == 1);
static_assert(TCGEN05_DEV_IRQ_FAULT == 2);

static_assert(TCGEN05_DEV_OK == 0);
static_assert(TCGEN05_DEV_ERROR_OPERATION == 1);
static_assert(TCGEN05_DEV_ERROR_TARGET == 2);
static_assert(TCGEN05_DEV_ERROR_SHAPE == 4);
static_assert(TCGEN05_DEV_ERROR_BUFFER == 5);
static_assert(TCGEN05_DEV_ERROR_OVERLAP == 6);
static_assert(TCGEN05_DEV_ERROR_METADATA == 7);
static_assert(TCGEN05_DEV_ERROR_LIMIT == 8);
static_assert(TCGEN05_DEV_ERROR_VERSION == 16);
static_assert(TCGEN05_DEV_ERROR_RESERVED == 17);
static_assert(TCGEN05_DEV_ERROR_FETCH == 18);
static_assert(TCGEN05_DEV_ERROR_READ == 19);
static_assert(TCGEN05_DEV_ERROR_WRITE == 20);
static_assert(TCGEN05_DEV_ERROR_ABORTED == 21);
static_assert(TCGEN05_DEV_ERROR_QUEUE_FULL == 22);
static_assert(TCGEN05_DEV_ERROR_UNKNOWN == 255);

static_assert(TCGEN05_DEV_ERROR_MASK == 0xff);
static_assert(TCGEN05_DEV_PARTIAL == 0x100);
static_assert(TCGEN05_DEV_DONE == 0x200);
static_assert(TCGEN05_DEV_OWN_DATAPATH == 0x400);
static_assert(TCGEN05_DEV_TIMING_ONLY == 0x800);

static_assert(TCGEN05_DEV_KIND_TF32 == 0);
static_assert(TCGEN05_DEV_KIND_F16 == 1);
static_assert(TCGEN05_DEV_KIND_F8F6F4 == 2);
static_assert(TCGEN05_DEV_KIND_I8 == 3);
static_assert(TCGEN05_DEV_KIND_MXF8F6F4 == 4);
static_assert(TCGEN05_DEV_KIND_MXF4 == 5);
static_assert(TCGEN05_DEV_KIND_MXF4NVF4 == 6);
static_assert(TCGEN05_DEV_KIND_I4 == 7);

static_assert(TCGEN05_DEV_F32 == 0);
static_assert(TCGEN05_DEV_TF32 == 1);
static_assert(TCGEN05_DEV_BF16 == 2);
static_assert(TCGEN05_DEV_F16 == 3);
static_assert(TCGEN05_DEV_E5M2 == 4);
static_assert(TCGEN05_DEV_E4M3 == 5);
static_assert(TCGEN05_DEV_E3M2 == 6);
static_assert(TCGEN05_DEV_E2M3 == 7);
static_assert(TCGEN05_DEV_E2M1 == 8);
static_assert(TCGEN05_DEV_UE4M3 == 9);
static_assert(TCGEN05_DEV_UE8M0 == 10);
static_assert(TCGEN05_DEV_U8 == 11);
static_assert(TCGEN05_DEV_S8 == 12);
static_assert(TCGEN05_DEV_U4 == 13);
static_assert(TCGEN05_DEV_S4 == 14);
static_assert(TCGEN05_DEV_S32 == 15);

static_assert(TCGEN05_DEV_INSTRUCTION_TCGEN05 == 0);
static_assert(TCGEN05_DEV_INSTRUCTION_MMA == 1);
static_assert(TCGEN05_DEV_INSTRUCTION_WGMMA == 2);

static_assert(TCGEN05_DEV_FLAG_SPARSE == 1);
static_assert(TCGEN05_DEV_FLAG_SATURATE == 2);

static_assert(sizeof(tcgen05_dev_operand) == 24);
static_assert(offsetof(tcgen05_dev_operand, address) == 0x00);
static_assert(offsetof(tcgen05_dev_operand, row_stride) == 0x08);
static_assert(offsetof(tcgen05_dev_operand, column_stride) == 0x0c);
static_assert(offsetof(tcgen05_dev_operand, container_bits) == 0x10);
static_assert(offsetof(tcgen05_dev_operand, batch_stride) == 0x14);

static_assert(sizeof(tcgen05_dev_completion) == 32);
static_assert(offsetof(tcgen05_dev_completion, cycles) == 0x00);
static_assert(offsetof(tcgen05_dev_completion, fault_address) == 0x08);
static_assert(offsetof(tcgen05_dev_completion, fault_row) == 0x10);
static_assert(offsetof(tcgen05_dev_completion, fault_chunk) == 0x14);
static_assert(offsetof(tcgen05_dev_completion, job) == 0x18);
static_assert(offsetof(tcgen05_dev_completion, status) == 0x1c);

static_assert(sizeof(tcgen05_dev_job) == 256);
static_assert(offsetof(tcgen05_dev_job, version) == 0x00);
static_assert(offsetof(tcgen05_dev_job, flags) == 0x04);
static_assert(offsetof(tcgen05_dev_job, kind) == 0x08);
static_assert(offsetof(tcgen05_dev_job, a_type) == 0x09);
static_assert(offsetof(tcgen05_dev_job, b_type) == 0x0a);
static_assert(offsetof(tcgen05_dev_job, d_type) == 0x0b);
static_assert(offsetof(tcgen05_dev_job, scale_type) == 0x0c);
static_assert(offsetof(tcgen05_dev_job, scale_vec) == 0x0d);
static_assert(offsetof(tcgen05_dev_job, arch) == 0x0e);
static_assert(offsetof(tcgen05_dev_job, instruction) == 0x0f);
static_assert(offsetof(tcgen05_dev_job, m) == 0x10);
static_assert(offsetof(tcgen05_dev_job, n) == 0x14);
static_assert(offsetof(tcgen05_dev_job, k) == 0x18);
static_assert(offsetof(tcgen05_dev_job, instruction_k) == 0x1c);
static_assert(offsetof(tcgen05_dev_job, c_shift) == 0x1e);
static_assert(offsetof(tcgen05_dev_job, a) == 0x20);
static_assert(offsetof(tcgen05_dev_job, b) == 0x38);
static_assert(offsetof(tcgen05_dev_job, c) == 0x50);
static_assert(offsetof(tcgen05_dev_job, d) == 0x68);
static_assert(offsetof(tcgen05_dev_job, scale_a) == 0x80);
static_assert(offsetof(tcgen05_dev_job, scale_b) == 0x98);
static_assert(offsetof(tcgen05_dev_job, metadata) == 0xb0);
static_assert(offsetof(tcgen05_dev_job, epilogue) == 0xc8);
static_assert(offsetof(tcgen05_dev_job, completion) == 0xe0);

// From version 2 of the device.
static_assert(TCGEN05_DEV_REG_FEATURES == 0x50);
static_assert(TCGEN05_DEV_REG_KINDS == 0x54);
static_assert(TCGEN05_DEV_REG_CORES == 0x58);
static_assert(TCGEN05_DEV_REG_TILE_BYTES == 0x5c);
static_assert(TCGEN05_DEV_REG_MAX_PAGES == 0x60);
static_assert(TCGEN05_DEV_REG_NEXT_TAG == 0x64);
static_assert(TCGEN05_DEV_REG_COMPLETED_TAG == 0x68);
static_assert(TCGEN05_DEV_REG_FAULT_TAG == 0x6c);
static_assert(TCGEN05_DEV_REG_HALTED == 0x70);

static_assert(TCGEN05_DEV_FEATURE_EPILOGUE == 1);
static_assert(TCGEN05_DEV_FEATURE_BATCHES == 2);
static_assert(TCGEN05_DEV_FEATURE_PAGE_TABLE == 4);
static_assert(TCGEN05_DEV_FEATURE_OWN_DATAPATH == 8);
static_assert(TCGEN05_DEV_FEATURE_TIMING_ONLY == 16);

static_assert(TCGEN05_DEV_ERROR_CANCELLED == 23);
static_assert(TCGEN05_DEV_ERROR_PAGE == 24);
static_assert(TCGEN05_DEV_ERROR_EPILOGUE == 25);
static_assert(TCGEN05_DEV_ERROR_TIMEOUT == 254);

static_assert(TCGEN05_DEV_FLAG_NO_IRQ == 4);
static_assert(TCGEN05_DEV_FLAG_INDEPENDENT == 8);
static_assert(TCGEN05_DEV_FLAG_EPILOGUE == 16);
static_assert(TCGEN05_DEV_FLAG_PAGE_TABLE == 32);

static_assert(TCGEN05_DEV_ACTIVATION_NONE == 0);
static_assert(TCGEN05_DEV_ACTIVATION_RELU == 1);

static_assert(TCGEN05_DEV_PAGE_READ == 1);
static_assert(TCGEN05_DEV_PAGE_WRITE == 2);
static_assert(TCGEN05_DEV_AUTOMATIC_TAG == 0x80000000);

static_assert(offsetof(tcgen05_dev_job, page_table) == 0xd0);
static_assert(offsetof(tcgen05_dev_job, tag) == 0xd8);
static_assert(offsetof(tcgen05_dev_job, batches) == 0xdc);

static_assert(sizeof(tcgen05_dev_epilogue) == 64);
static_assert(offsetof(tcgen05_dev_epilogue, factor) == 0x00);
static_assert(offsetof(tcgen05_dev_epilogue, tensor_scale) == 0x04);
static_assert(offsetof(tcgen05_dev_epilogue, bias_type) == 0x08);
static_assert(offsetof(tcgen05_dev_epilogue, activation) == 0x09);
static_assert(offsetof(tcgen05_dev_epilogue, out_type) == 0x0a);
static_assert(offsetof(tcgen05_dev_epilogue, out_scale_type) == 0x0b);
static_assert(offsetof(tcgen05_dev_epilogue, bias) == 0x10);
static_assert(offsetof(tcgen05_dev_epilogue, scale_d) == 0x28);

static_assert(sizeof(tcgen05_dev_page_table) == 8);
static_assert(offsetof(tcgen05_dev_page_table, page_count) == 0x00);
static_assert(offsetof(tcgen05_dev_page_table, page_bits) == 0x04);
