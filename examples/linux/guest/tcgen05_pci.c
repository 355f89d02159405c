// A Linux driver for the accelerator on PCI. /dev/tcgen05 runs one job at a time, on the caller's
// own memory. Every job goes through a page table that holds only the pages pinned for it, so the
// driver need not understand shapes and strides: the device refuses what lies outside.
#include <linux/delay.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/uaccess.h>

#include <tcgen05/device/driver.h>

#include "tcgen05_pci.h"

#define JOB_TIME_LIMIT (120 * HZ)
#define STOP_TIME_LIMIT (20 * HZ)
// Other flags are refused, since a later device's might bring bus addresses with them.
#define USER_FLAGS (TCGEN05_DEV_FLAG_SPARSE | TCGEN05_DEV_FLAG_SATURATE | TCGEN05_DEV_FLAG_EPILOGUE)
// An entry without permissions follows each buffer, so that an overrun is a fault.
#define MAX_ENTRIES (TCGEN05_PCI_MAX_PAGES + TCGEN05_PCI_MAX_BUFFERS)

/// What the device reads at bus addresses. No user can map it.
struct records {
    struct tcgen05_dev_job job;
    struct tcgen05_dev_epilogue epilogue;
    struct tcgen05_dev_page_table table;
    u64 entries[MAX_ENTRIES];
};

// Static, so that it outlives the device's removal while a file is open.
static struct {
    struct pci_dev* pci;
    bool usable;
    void* registers;
    struct records* records;
    dma_addr_t records_address;
    struct page* pages[MAX_ENTRIES];  ///< The page that is pinned for each entry, or null.
} card;
static DEFINE_MUTEX(card_lock);
static DECLARE_WAIT_QUEUE_HEAD(job_ended);

#define BUS_ADDRESS(member) (card.records_address + offsetof(struct records, member))

static enum dma_data_direction direction(bool writable) {
    return writable ? DMA_BIDIRECTIONAL : DMA_TO_DEVICE;
}

/// Adds one page of the calling process to the table.
static int pin_page(unsigned long address, bool writable) {
    struct records* records = card.records;
    const u32 index = records->table.page_count;
    struct page* page;
    dma_addr_t bus_address;

    if (pin_user_pages_fast(address, 1, writable ? FOLL_WRITE : 0, &page) != 1) return -EFAULT;
    bus_address = dma_map_page(&card.pci->dev, page, 0, PAGE_SIZE, direction(writable));
    if (dma_mapping_error(&card.pci->dev, bus_address)) {
        unpin_user_page(page);
        return -ENOMEM;
    }
    card.pages[index] = page;
    records->entries[index] =
        bus_address | TCGEN05_DEV_PAGE_READ | (writable ? TCGEN05_DEV_PAGE_WRITE : 0);
    records->table.page_count = index + 1;
    return 0;
}

/// Adds the buffer to the table, and gives the address at which a job sees it.
static int pin_buffer(const struct tcgen05_pci_buffer* buffer, u64* job_address) {
    struct tcgen05_dev_page_table* table = &card.records->table;
    const u64 offset = offset_in_page(buffer->address);
    const u64 count = buffer->size ? DIV_ROUND_UP(offset + buffer->size, PAGE_SIZE) : 0;

    if (table->page_count + count >= MAX_ENTRIES) return -E2BIG;
    *job_address = (u64)table->page_count * PAGE_SIZE + offset;
    for (u64 i = 0; i < count; ++i) {
        const int error = pin_page(buffer->address - offset + i * PAGE_SIZE, buffer->writable);
        if (error) return error;
    }
    card.pages[table->page_count] = NULL;
    card.records->entries[table->page_count++] = 0;
    return 0;
}

static void unpin_all(void) {
    for (u32 i = 0; i < card.records->table.page_count; ++i) {
        const u64 entry = card.records->entries[i];
        const bool writable = entry & TCGEN05_DEV_PAGE_WRITE;

        if (!card.pages[i]) continue;
        dma_unmap_page(&card.pci->dev, entry & PAGE_MASK, PAGE_SIZE, direction(writable));
        unpin_user_pages_dirty_lock(&card.pages[i], 1, writable);
    }
}

/// Turns the user's pointer into an address in the page table.
static int translate(struct tcgen05_dev_operand* operand, const struct tcgen05_pci_buffer* buffers,
                     const u64* job_addresses) {
    if (operand->container_bits == 0) return 0;
    for (int i = 0; i < TCGEN05_PCI_MAX_BUFFERS; ++i) {
        const u64 offset = operand->address - buffers[i].address;

        if (offset >= buffers[i].size) continue;
        operand->address = job_addresses[i] + offset;
        return 0;
    }
    return -EFAULT;
}

/// Pins the buffers and writes the records. Call `unpin_all` later, even after an error.
static int prepare(const struct tcgen05_pci_run* run) {
    struct tcgen05_dev_job* job = &card.records->job;
    struct tcgen05_dev_epilogue* epilogue = &card.records->epilogue;
    struct tcgen05_dev_operand* const operands[] = {
        &job->a,       &job->b,        &job->c,         &job->d,           &job->scale_a,
        &job->scale_b, &job->metadata, &epilogue->bias, &epilogue->scale_d};
    u64 job_addresses[TCGEN05_PCI_MAX_BUFFERS];
    int error = 0;

    *job = run->job;
    job->tag = 0;
    job->epilogue = 0;
    memset(&job->completion, 0, sizeof job->completion);
    memset(epilogue, 0, sizeof *epilogue);
    if (job->flags & TCGEN05_DEV_FLAG_EPILOGUE) {
        *epilogue = run->epilogue;
        tcgen05_dev_set_epilogue(job, BUS_ADDRESS(epilogue));
    }
    // One user's failure must not cancel the next user's job.
    job->flags |= TCGEN05_DEV_FLAG_INDEPENDENT;
    tcgen05_dev_set_page_table(job, BUS_ADDRESS(table));
    card.records->table = (struct tcgen05_dev_page_table){.page_bits = PAGE_SHIFT};

    for (int i = 0; i < TCGEN05_PCI_MAX_BUFFERS && !error; ++i) {
        error = pin_buffer(&run->buffers[i], &job_addresses[i]);
    }
    for (int i = 0; i < ARRAY_SIZE(operands) && !error; ++i) {
        error = translate(operands[i], run->buffers, job_addresses);
    }
    return error;
}

/// Whether the device has let go of all memory.
static bool stop(u32 command) {
    const unsigned long deadline = jiffies + STOP_TIME_LIMIT;

    while (tcgen05_dev_stop_timeout(card.registers, command, 1) != TCGEN05_DEV_OK) {
        if (time_after(jiffies, deadline)) return false;
        msleep(1);
    }
    return true;
}

/// When this returns, the job has ended, or else the card is no longer usable.
static int submit_and_wait(void) {
    struct tcgen05_dev_job* job = &card.records->job;
    u32 number;
    long left;

    if (tcgen05_dev_submit(card.registers, job, BUS_ADDRESS(job), &number)) return -EBUSY;
    left = wait_event_interruptible_timeout(job_ended, tcgen05_dev_ended(card.registers, number),
                                            JOB_TIME_LIMIT);
    if (left > 0) return tcgen05_dev_result(card.registers, job, number);
    if (stop(TCGEN05_DEV_CONTROL_ABORT)) return left == 0 ? -ETIMEDOUT : -EINTR;

    dev_err(&card.pci->dev, "the device does not stop, so its pages stay pinned\n");
    pci_clear_master(card.pci);
    card.usable = false;
    return -ENODEV;
}

static int run_job(struct tcgen05_pci_run* run) {
    const struct tcgen05_dev_completion* completion = &card.records->job.completion;
    int result = prepare(run);

    if (result == 0) result = submit_and_wait();
    if (card.usable) unpin_all();
    // The rest of the completion would show bus addresses.
    run->job.completion =
        (struct tcgen05_dev_completion){.cycles = completion->cycles, .status = completion->status};
    return result;
}

static long card_ioctl(struct file* file, unsigned command, unsigned long argument) {
    struct tcgen05_pci_run __user* user = (void __user*)argument;
    struct tcgen05_pci_run run;
    int result;

    if (command != TCGEN05_PCI_RUN) return -ENOTTY;
    if (copy_from_user(&run, user, sizeof run)) return -EFAULT;
    // Version 1 has no page table.
    if (run.job.version != 2 || (run.job.flags & ~USER_FLAGS)) return -EINVAL;

    if (mutex_lock_interruptible(&card_lock)) return -EINTR;
    result = card.usable ? run_job(&run) : -ENODEV;
    mutex_unlock(&card_lock);

    if (result < 0) return result;
    if (copy_to_user(&user->job.completion, &run.job.completion, sizeof run.job.completion)) {
        return -EFAULT;
    }
    return result;
}

static irqreturn_t card_interrupt(int irq, void* registers) {
    if (!tcgen05_dev_acknowledge_irq(registers)) return IRQ_NONE;
    wake_up(&job_ended);
    return IRQ_HANDLED;
}

static const struct file_operations card_operations = {
    .owner = THIS_MODULE,
    .unlocked_ioctl = card_ioctl,
};

static struct miscdevice card_file = {
    .minor = MISC_DYNAMIC_MINOR,
    .name = "tcgen05",
    .fops = &card_operations,
    .mode = 0666,
};

/// The kernel releases all but the character device by itself.
static int set_up(struct pci_dev* pci) {
    int error = pcim_enable_device(pci);

    if (!error) error = dma_set_mask_and_coherent(&pci->dev, DMA_BIT_MASK(64));
    if (error) return error;
    card.registers = (__force void*)pcim_iomap(pci, 0, TCGEN05_DEV_WINDOW);
    card.records =
        dmam_alloc_coherent(&pci->dev, sizeof *card.records, &card.records_address, GFP_KERNEL);
    if (!card.registers || !card.records) return -ENOMEM;
    if (!tcgen05_dev_probe(card.registers) ||
        !(TCGEN05_DEV_READ(card.registers, TCGEN05_DEV_REG_FEATURES) &
          TCGEN05_DEV_FEATURE_PAGE_TABLE) ||
        !stop(TCGEN05_DEV_CONTROL_RESET)) {
        return -ENODEV;
    }

    pci_set_master(pci);
    error = pci_alloc_irq_vectors(pci, 1, 1, PCI_IRQ_MSI);
    if (error < 0) return error;
    error = devm_request_irq(&pci->dev, pci_irq_vector(pci, 0), card_interrupt, 0, "tcgen05",
                             card.registers);
    if (error) return error;
    tcgen05_dev_enable_irq(card.registers, TCGEN05_DEV_IRQ_DONE);
    return misc_register(&card_file);
}

static int card_probe(struct pci_dev* pci, const struct pci_device_id* id) {
    int error;

    mutex_lock(&card_lock);
    error = card.pci ? -EBUSY : set_up(pci);
    if (!error) {
        card.pci = pci;
        card.usable = true;
    }
    mutex_unlock(&card_lock);
    return error;
}

static void card_remove(struct pci_dev* pci) {
    misc_deregister(&card_file);
    mutex_lock(&card_lock);
    tcgen05_dev_enable_irq(card.registers, 0);
    card.pci = NULL;
    card.usable = false;
    mutex_unlock(&card_lock);
}

static const struct pci_device_id card_ids[] = {
    {PCI_DEVICE(TCGEN05_PCI_VENDOR, TCGEN05_PCI_DEVICE)}, {}};
MODULE_DEVICE_TABLE(pci, card_ids);

static struct pci_driver card_driver = {
    .name = "tcgen05",
    .id_table = card_ids,
    .probe = card_probe,
    .remove = card_remove,
};
module_pci_driver(card_driver);

MODULE_DESCRIPTION("The tcgen05 accelerator");
MODULE_LICENSE("Dual MIT/GPL");
