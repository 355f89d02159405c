// The PCI configuration space of the accelerator: its identity, one memory BAR and one MSI.
#pragma once

#include <linux/pci_regs.h>

#include <array>
#include <cstdint>

#include "guest/tcgen05_pci.h"

class PciConfig {
public:
    PciConfig() {
        define(PCI_VENDOR_ID, TCGEN05_PCI_VENDOR | TCGEN05_PCI_DEVICE << 16, 0);
        define(PCI_COMMAND, PCI_STATUS_CAP_LIST << 16,
               PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_INTX_DISABLE);
        define(PCI_CLASS_REVISION, 0x12000000, 0);  // A processing accelerator.
        define(PCI_BASE_ADDRESS_0, 0, ~std::uint32_t{TCGEN05_DEV_WINDOW - 1});
        define(PCI_CAPABILITY_LIST, msi, 0);
        define(msi, PCI_CAP_ID_MSI, PCI_MSI_FLAGS_ENABLE << 16);
        define(msi + PCI_MSI_ADDRESS_LO, 0, ~3U);
        define(msi + PCI_MSI_DATA_32, 0, 0xffff);
    }

    /// An access lies within one aligned word.
    std::uint32_t read(std::uint32_t offset, std::uint32_t size) const {
        return (words_.at(offset / 4).value & lanes(offset, size)) >> shift(offset);
    }
    void write(std::uint32_t offset, std::uint32_t size, std::uint32_t value) {
        Word& word = words_.at(offset / 4);
        const std::uint32_t changed = word.writable & lanes(offset, size);
        word.value = (word.value & ~changed) | (value << shift(offset) & changed);
    }

    bool bus_master() const { return (read(PCI_COMMAND, 2) & PCI_COMMAND_MASTER) != 0; }
    bool msi_enabled() const { return (read(msi + PCI_MSI_FLAGS, 2) & PCI_MSI_FLAGS_ENABLE) != 0; }
    std::uint32_t msi_address() const { return read(msi + PCI_MSI_ADDRESS_LO, 4); }
    std::uint32_t msi_data() const { return read(msi + PCI_MSI_DATA_32, 2); }

private:
    struct Word {
        std::uint32_t value;
        std::uint32_t writable;
    };
    static constexpr std::uint32_t msi = PCI_STD_HEADER_SIZEOF;  ///< Where that capability is.

    static std::uint32_t shift(std::uint32_t offset) { return offset % 4 * 8; }
    static std::uint32_t lanes(std::uint32_t offset, std::uint32_t size) {
        return (size < 4 ? (1U << size * 8) - 1 : ~0U) << shift(offset);
    }
    void define(std::uint32_t offset, std::uint32_t value, std::uint32_t writable) {
        words_.at(offset / 4) = {value, writable};
    }

    std::array<Word, PCI_CFG_SPACE_SIZE / 4> words_{};
};
