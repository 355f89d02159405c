// Checks that bad requests are refused, and that a process can be killed in the middle of a job.
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tcgen05/device/driver.h>

#include "tcgen05_pci.h"

enum { page = 4096, small = 32, large = 4096, deep = 1 << 16 };

static void require(int condition, const char* claim) {
    if (!condition) errx(1, "not true: %s", claim);
    printf("ok: %s\n", claim);
}

/// Zeros, which a child process shares.
static void* allocate(size_t size, int protection) {
    void* memory = mmap(NULL, size, protection, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) err(1, "mmap");
    return memory;
}

/// A square D whose every word becomes `k`.
static struct tcgen05_pci_run sum_of_ones(uint32_t* d, uint32_t size, uint32_t k) {
    static uint8_t ones[deep];
    memset(ones, 1, k);
    struct tcgen05_pci_run run = {
        .buffers = {{(uintptr_t)ones, k, 0}, {(uintptr_t)d, size * size * 4, 1}}};
    tcgen05_dev_init_job(&run.job, size, size, k);
    run.job.kind = TCGEN05_DEV_KIND_I8;
    run.job.a_type = run.job.b_type = TCGEN05_DEV_U8;
    run.job.d_type = TCGEN05_DEV_S32;
    tcgen05_dev_set_operand(&run.job.a, (uintptr_t)ones, 8, 0, 1);
    tcgen05_dev_set_operand(&run.job.b, (uintptr_t)ones, 8, 1, 0);
    tcgen05_dev_set_operand(&run.job.d, (uintptr_t)d, 32, size, 1);
    return run;
}

/// The job's error, or minus the driver's.
static int submit(int device, struct tcgen05_pci_run run) {
    const int result = ioctl(device, TCGEN05_PCI_RUN, &run);
    return result < 0 ? -errno : result;
}

static size_t count_words(const volatile uint32_t* words, size_t size, uint32_t value) {
    size_t count = 0;
    for (size_t i = 0; i < size; ++i) count += words[i] == value;
    return count;
}

/// In the whole system, by the kernel's own count, which lags by up to 125.
static long pinned_pages(void) {
    FILE* file = fopen("/proc/vmstat", "r");
    if (!file) err(1, "/proc/vmstat");
    char name[64];
    long count = 0;
    long pinned = 0;
    while (fscanf(file, "%63s %ld", name, &count) == 2) {
        if (strcmp(name, "nr_foll_pin_acquired") == 0) pinned += count;
        if (strcmp(name, "nr_foll_pin_released") == 0) pinned -= count;
    }
    fclose(file);
    return pinned;
}

static void check_bad_requests(int device) {
    // D fills the first of two pages.
    uint32_t* d = allocate(2 * page, PROT_READ | PROT_WRITE);
    const struct tcgen05_pci_run good = sum_of_ones(d, small, small);
    struct tcgen05_pci_run run = good;
    run.job.a_type = TCGEN05_DEV_BF16;
    require(submit(device, run) == TCGEN05_DEV_ERROR_OPERATION, "an illegal operation fails");

    run = good;
    run.job.version = 1;
    require(submit(device, run) == -EINVAL, "version 1, which has no page table, is refused");

    run = good;
    tcgen05_dev_set_page_table(&run.job, page);
    require(submit(device, run) == -EINVAL, "a user's own page table is refused");

    run = good;
    run.job.a.address = 0x1000000;
    require(submit(device, run) == -EFAULT, "an operand outside the buffers is refused");

    run.buffers[2] = (struct tcgen05_pci_buffer){0xffffffff81000000, page, 0};
    run.job.a.address = run.buffers[2].address;
    require(submit(device, run) == -EFAULT, "the kernel's memory is refused");

    run = sum_of_ones(allocate(page, PROT_READ), small, small);
    require(submit(device, run) == -EFAULT, "read-only memory is refused as a writable buffer");

    run = good;
    run.buffers[1].size = ~0U;
    require(submit(device, run) == -E2BIG, "a buffer of 4 GiB is refused");

    run = good;
    run.buffers[1].writable = 0;
    require(submit(device, run) == TCGEN05_DEV_ERROR_PAGE && d[0] == 0,
            "a job cannot write to an input buffer");

    run = good;
    run.job.d.row_stride = 2 * small;
    require(submit(device, run) == TCGEN05_DEV_ERROR_PAGE && d[page / 4] == 0,
            "a job cannot write past its buffer");

    memset(d, 0, page);
    require(submit(device, good) == 0 && count_words(d, page / 4, small) == page / 4,
            "a good job then runs");
}

static void check_kill(int device) {
    const size_t words = (size_t)large * large;
    uint32_t* d = allocate(words * 4, PROT_READ | PROT_WRITE);
    const pid_t child = fork();
    if (child < 0) err(1, "fork");
    if (child == 0) _exit(submit(device, sum_of_ones(d, large, deep)));

    for (int i = 0; i < 6000 && count_words(d, 1, deep) == 0; ++i) usleep(10000);
    require(pinned_pages() > (long)(words * 4 / page / 2), "a running job's pages are pinned");
    int status = 0;
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
    const size_t written = count_words(d, words, deep);
    printf("the job had written %zu of %zu words\n", written, words);
    require(WIFSIGNALED(status) && written > 0 && written < words,
            "a process is killed with part of D written");

    // Jobs run in order, so this one would wait for the rest of the killed one.
    uint32_t* next = allocate(page, PROT_READ | PROT_WRITE);
    require(submit(device, sum_of_ones(next, small, small)) == 0 && next[0] == small,
            "the next job runs");
    require(count_words(d, words, deep) == written, "the killed job wrote nothing more");
}

int main(void) {
    const int device = open("/dev/tcgen05", O_RDWR);
    if (device < 0) err(1, "/dev/tcgen05");
    check_bad_requests(device);
    check_kill(device);
    return 0;
}
