// Measurements of whole jobs on the accelerator.
#include <memory>
#include <stdexcept>

#include <tcgen05/models/accelerator.h>

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include "bench/bench.h"
#include "support/guest.h"
#include "support/random_operands.h"

namespace tcgen05::bench {
namespace {

constexpr std::size_t memory_bytes = std::size_t{16} << 20;

/// The device with its default settings, on a memory that grants DMI.
struct Machine : sc_core::sc_module {
    models::Accelerator<> device{"device"};
    tlm_utils::simple_initiator_socket<Machine> cpu{"cpu"};
    tlm_utils::simple_target_socket<Machine> memory{"memory"};
    tb::Guest guest{memory_bytes};
    const sc_core::sc_time latency{100, sc_core::SC_NS};
    std::size_t grant_bytes;

    Machine(const sc_core::sc_module_name& module_name, std::size_t a_grant_bytes)
        : sc_module(module_name), grant_bytes(a_grant_bytes) {
        guest.operand_skew = 0;
        cpu.bind(device.registers);
        device.dma.bind(memory);
        memory.register_b_transport(this, &Machine::access);
        memory.register_get_direct_mem_ptr(this, &Machine::grant);
    }

    void access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
        std::uint8_t* const cell = guest.at(payload.get_address());
        std::uint8_t* const data = payload.get_data_ptr();
        const bool writes = payload.is_write();
        std::memcpy(writes ? cell : data, writes ? data : cell, payload.get_data_length());
        delay += latency;
        payload.set_dmi_allowed(true);
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    bool grant(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
        const std::uint64_t first = payload.get_address() / grant_bytes * grant_bytes;
        dmi.set_dmi_ptr(guest.at(first));
        dmi.set_start_address(first);
        dmi.set_end_address(first + grant_bytes - 1);
        dmi.allow_read_write();
        dmi.set_read_latency(latency);
        dmi.set_write_latency(latency);
        return true;
    }

    /// Rings the doorbell, and simulates until the job has ended.
    void run(std::uint64_t job) {
        guest.job(job).completion.status = 0;
        tlm::tlm_generic_payload doorbell;
        doorbell.set_write();
        doorbell.set_address(TCGEN05_DEV_REG_DOORBELL_LOW);
        doorbell.set_data_ptr(reinterpret_cast<unsigned char*>(&job));
        doorbell.set_data_length(sizeof job);
        sc_core::sc_time delay;
        cpu->b_transport(doorbell, delay);
        sc_core::sc_start();
        if (guest.job(job).completion.status != TCGEN05_DEV_DONE) {
            throw std::runtime_error("the accelerator's job failed");
        }
    }
};

void add_jobs(Comparisons& all, const std::string& group, std::size_t grant_bytes,
              const char* section, double goal) {
    const auto machine = std::make_shared<Machine>(group.c_str(), grant_bytes);
    for (const char* const type : {"bf16", "nvfp4", "s8"}) {
        const Operation operation = parse_operation(type);
        const Subject direct = cube(operation);
        const auto prepare = [=]() -> Work {
            auto operands = tb::random_operands(operation, side, side, side, tb::Data::normal, 1);
            machine->guest.used = 0;
            const std::uint64_t job = machine->guest.place(operands.request());
            // The device allocates its buffers once, and keeps them.
            machine->run(job);
            return [=] { machine->run(job); };
        };
        const Row row{section, type, goal};
        all.push_back({row, group + "/" + name(operation), {direct.macs, prepare}, direct});
    }
}

}  // namespace

void add_accelerator_comparisons(Comparisons& all) {
    add_jobs(all, "accelerator", memory_bytes, "An accelerator job with DMI, over the direct call",
             1 / 1.10);
    add_jobs(all, "accelerator_pages", 4096, "The same with grants of 4 KiB", 1 / 2.0);
}

}  // namespace tcgen05::bench
