// Firmware that reaches the registers through the driver's own macros. models_accelerator.cpp
// calls it.
#include <tcgen05/device/driver.h>

uint32_t firmware_unmask_and_read_status(void* device) {
    TCGEN05_DEV_WRITE(device, TCGEN05_DEV_REG_IRQ_ENABLE, TCGEN05_DEV_IRQ_FAULT);
    TCGEN05_DEV_FENCE();
    return TCGEN05_DEV_READ(device, TCGEN05_DEV_REG_STATUS);
}
