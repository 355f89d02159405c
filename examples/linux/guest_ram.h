// The guest's RAM, shared with QEMU, as a target with DMI. Every access takes 100 ns.
#pragma once

#include <sys/mman.h>

#include <cstring>
#include <memory>

#include <tlm_utils/simple_target_socket.h>

#include "qemu.h"

class GuestRam : public sc_core::sc_module {
public:
    tlm_utils::simple_target_socket<GuestRam> socket{"socket"};

    explicit GuestRam(const sc_core::sc_module_name& module_name) : sc_module(module_name) {
        socket.register_b_transport(this, &GuestRam::b_transport);
        socket.register_get_direct_mem_ptr(this, &GuestRam::get_direct_mem_ptr);
    }

    /// Replaces the regions with those of a `memory_map` message.
    void map(const Message& message) {
        socket->invalidate_direct_mem_ptr(0, ~0ULL);
        regions_.clear();
        for (std::size_t i = 0; i < message.files.size(); ++i) {
            const std::size_t size = message.memory.size[i];
            void* const bytes =
                mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, message.files[i].get(),
                     static_cast<off_t>(message.memory.file_offset[i]));
            if (bytes == MAP_FAILED) throw std::runtime_error("cannot map the guest's RAM");
            const auto unmap = [size](unsigned char* start) { munmap(start, size); };
            regions_.push_back(
                {message.memory.address[i], size, {static_cast<unsigned char*>(bytes), unmap}});
        }
    }

    /// PCI's bus master bit: without it every access fails.
    void allow_access(bool allowed) {
        if (!allowed) socket->invalidate_direct_mem_ptr(0, ~0ULL);
        allowed_ = allowed;
    }

private:
    struct Region {
        std::uint64_t address;
        std::uint64_t size;
        std::shared_ptr<unsigned char> bytes;
    };

    const Region* region_of(std::uint64_t address, std::uint64_t size) const {
        if (!allowed_) return nullptr;
        for (const Region& region : regions_) {
            const std::uint64_t offset = address - region.address;
            if (offset < region.size && size <= region.size - offset) return &region;
        }
        return nullptr;
    }

    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
        delay += latency_;
        const unsigned size = payload.get_data_length();
        const Region* const region = region_of(payload.get_address(), size);
        if (region == nullptr) return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        unsigned char* const bytes =
            region->bytes.get() + (payload.get_address() - region->address);
        if (payload.is_read()) std::memcpy(payload.get_data_ptr(), bytes, size);
        if (payload.is_write()) std::memcpy(bytes, payload.get_data_ptr(), size);
        payload.set_dmi_allowed(true);
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
        const Region* const region = region_of(payload.get_address(), 1);
        if (region == nullptr) return false;
        dmi.set_dmi_ptr(region->bytes.get());
        dmi.set_start_address(region->address);
        dmi.set_end_address(region->address + region->size - 1);
        dmi.set_read_latency(latency_);
        dmi.set_write_latency(latency_);
        dmi.allow_read_write();
        return true;
    }

    std::vector<Region> regions_;
    bool allowed_ = false;
    sc_core::sc_time latency_{100, sc_core::SC_NS};
};
