// What a program needs to use /dev/tcgen05.
#pragma once

#include <linux/ioctl.h>

#include <tcgen05/device/interface.h>

// NOLINTBEGIN(modernize-avoid-c-arrays,readability-identifier-naming): C

enum {
    // QEMU's own range of experimental IDs, which is not for products.
    TCGEN05_PCI_VENDOR = 0x1af4,
    TCGEN05_PCI_DEVICE = 0x10f5,
    TCGEN05_PCI_MAX_BUFFERS = 9,     ///< One for each operand.
    TCGEN05_PCI_MAX_PAGES = 1 << 17  ///< Of a job's buffers together: 512 MiB.
};

/// The job can reach the pages that hold these bytes. A size of 0 leaves the entry unused.
struct tcgen05_pci_buffer {
    uint64_t address;
    uint32_t size;
    uint32_t writable;
};

struct tcgen05_pci_run {
    /// Operands' addresses are your pointers, each into one of `buffers`. The driver sets
    /// `epilogue`, `page_table` and `tag`, and gives back the completion's `status` and `cycles`.
    struct tcgen05_dev_job job;
    struct tcgen05_dev_epilogue epilogue;  ///< Used with TCGEN05_DEV_FLAG_EPILOGUE.
    struct tcgen05_pci_buffer buffers[TCGEN05_PCI_MAX_BUFFERS];
};

/// Runs the job, and returns its `tcgen05_dev_error`. Or it returns -1, with errno:
/// - EINVAL: the job is not of version 2, or has a flag that is the driver's to set;
/// - EFAULT: a buffer is not yours to use so, or an operand starts in none;
/// - E2BIG: the buffers have too many pages;
/// - EINTR, ETIMEDOUT: the job was aborted, for a signal or after two minutes;
/// - ENODEV: the device is gone, or has failed to stop.
#define TCGEN05_PCI_RUN _IOWR(0xc5, 0x01, struct tcgen05_pci_run)

// NOLINTEND(modernize-avoid-c-arrays,readability-identifier-naming)
