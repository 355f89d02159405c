// The least platform for an `Accelerator`: a CPU's port that runs the C driver, and a memory.
#pragma once

#include <functional>

#include <tcgen05/models/accelerator.h>

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include "models/protocol_monitor.h"
#include "models/simulation.h"
#include "support/guest.h"
#include "support/random_operands.h"

namespace tcgen05::tb {

inline sc_core::sc_time nanoseconds(std::uint64_t count) {
    return {static_cast<double>(count), sc_core::SC_NS};
}

/// At 1 GHz, so that a cycle is a nanosecond.
inline models::AcceleratorConfig with_tile_bytes(std::size_t tile_bytes) {
    models::AcceleratorConfig config;
    config.timing.clock_hz = 1'000'000'000;
    config.tile_bytes = tile_bytes;
    return config;
}

inline models::AcceleratorConfig with_cores(std::size_t cores, std::size_t tile_bytes) {
    models::AcceleratorConfig config = with_tile_bytes(tile_bytes);
    config.cores = cores;
    return config;
}

inline tb::Operands operands_for(const char* operation, std::size_t m, std::size_t n,
                                 std::size_t k) {
    return tb::random_operands(parse_operation(operation), m, n, k, tb::Data::normal, m + n + k);
}

inline Operands without_c(const char* operation, std::size_t m, std::size_t n, std::size_t k) {
    Operands operands = operands_for(operation, m, n, k);
    operands.c = {};
    return operands;
}

/// The words of D by the direct call.
inline std::vector<std::uint32_t> expected_words(Request request) {
    Matrix d(request.operation.d_type, request.m(), request.n());
    request.d = d;
    mma(request);
    return tb::words_of(d);
}

/// What the driver takes as its `device`.
class Cpu {
public:
    virtual ~Cpu() = default;
    virtual tlm::tlm_fw_transport_if<>& bus() = 0;

    static void prepare(tlm::tlm_generic_payload& payload, tlm::tlm_command command,
                        std::uint64_t offset, void* data, unsigned length) {
        payload.set_command(command);
        payload.set_address(offset);
        payload.set_data_ptr(static_cast<unsigned char*>(data));
        payload.set_data_length(length);
        payload.set_streaming_width(length);
    }

    /// `change` can make the payload unusual.
    tlm::tlm_response_status access(
        tlm::tlm_command command, std::uint64_t offset, void* data, unsigned length,
        const std::function<void(tlm::tlm_generic_payload&)>& change = {}) {
        tlm::tlm_generic_payload payload;
        prepare(payload, command, offset, data, length);
        if (change) change(payload);
        sc_core::sc_time delay;
        bus().b_transport(payload, delay);
        sc_core::wait(delay);
        return payload.get_response_status();
    }

    std::uint32_t read(std::uint64_t offset) {
        std::uint32_t word = 0;
        EXPECT_EQ(access(tlm::TLM_READ_COMMAND, offset, &word, 4), tlm::TLM_OK_RESPONSE);
        return word;
    }
    void write(std::uint64_t offset, std::uint32_t word) {
        EXPECT_EQ(access(tlm::TLM_WRITE_COMMAND, offset, &word, 4), tlm::TLM_OK_RESPONSE);
    }
    /// With one 64-bit write, and none of the driver's care.
    void ring(std::uint64_t job) {
        EXPECT_EQ(access(tlm::TLM_WRITE_COMMAND, TCGEN05_DEV_REG_DOORBELL_LOW, &job, 8),
                  tlm::TLM_OK_RESPONSE);
    }
};

}  // namespace tcgen05::tb

#define TCGEN05_DEV_READ(device, offset) (static_cast<tcgen05::tb::Cpu*>(device)->read(offset))
#define TCGEN05_DEV_WRITE(device, offset, value) \
    (static_cast<tcgen05::tb::Cpu*>(device)->write(offset, value))
#include <tcgen05/device/driver.h>

namespace tcgen05::tb {

/// Like a cache, it refuses a burst that crosses a line. Like many memories, it ignores byte
/// enables.
template <unsigned Width>
struct Memory : sc_core::sc_module, Guest {
    tlm_utils::simple_target_socket<Memory, Width> socket{"socket"};

    std::size_t line_bytes = 64;
    sc_core::sc_time read_latency = nanoseconds(7);
    sc_core::sc_time write_latency = nanoseconds(11);
    bool latency_is_per_byte = false;
    bool waits = false;
    bool assigns_delay = false;  ///< A common mistake: it should add to it.
    std::size_t dmi_bytes = 0;   ///< The size of the pages that it grants; 0 for no DMI.
    bool dmi_writes = true;
    /// Sees each burst before it is served, and can refuse it.
    std::function<bool(const tlm::tlm_generic_payload&)> accepts;
    /// Sees each grant, and can change it.
    std::function<void(tlm::tlm_dmi&)> on_grant;

    std::size_t bursts = 0;
    std::size_t longest_burst = 0;
    std::size_t grants = 0;
    sc_core::sc_time last_write_ends;

    explicit Memory(const sc_core::sc_module_name& module_name)
        : sc_module(module_name), Guest(std::size_t{2} << 20) {
        socket.register_b_transport(this, &Memory::access);
        socket.register_get_direct_mem_ptr(this, &Memory::grant);
    }

    /// Moves the contents, and leaves garbage for whoever keeps a pointer.
    void relocate() {
        socket->invalidate_direct_mem_ptr(base, base + bytes.size() - 1);
        std::vector<std::uint8_t>& old = retired.emplace_back(bytes);
        old.swap(bytes);
        std::fill(old.begin(), old.end(), 0x77);
    }

    void access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
        const std::uint64_t address = payload.get_address();
        const std::size_t length = payload.get_data_length();
        const bool writes = payload.is_write();
        ++bursts;
        longest_burst = std::max(longest_burst, length);
        if (assigns_delay) delay = sc_core::SC_ZERO_TIME;
        delay += latency(writes) * static_cast<double>(latency_is_per_byte ? length : 1);
        if (waits) sc_core::wait(std::exchange(delay, sc_core::SC_ZERO_TIME));
        if (address % line_bytes + length > line_bytes) {
            return payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
        }
        if (address - base >= bytes.size() || (accepts && !accepts(payload))) {
            return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        }
        std::uint8_t* const data = payload.get_data_ptr();
        std::memcpy(writes ? at(address) : data, writes ? data : at(address), length);
        if (writes) last_write_ends = sc_core::sc_time_stamp() + delay;
        payload.set_dmi_allowed(dmi_bytes != 0);
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    bool grant(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
        if (payload.is_write() && !dmi_writes) return false;
        const std::size_t first = (payload.get_address() - base) / dmi_bytes * dmi_bytes;
        dmi.set_dmi_ptr(&bytes[first]);
        dmi.set_start_address(base + first);
        dmi.set_end_address(base + std::min(first + dmi_bytes, bytes.size()) - 1);
        dmi_writes ? dmi.allow_read_write() : dmi.allow_read();
        dmi.set_read_latency(read_latency);
        dmi.set_write_latency(write_latency);
        if (on_grant) on_grant(dmi);
        ++grants;
        return true;
    }

    sc_core::sc_time latency(bool writes) const { return writes ? write_latency : read_latency; }

    std::vector<std::vector<std::uint8_t>> retired;
};

/// `Device` has the ports of an `Accelerator`. A monitor watches both of its sockets.
template <unsigned Width = 32, unsigned DmaWidth = Width,
          typename Device = models::Accelerator<Width, DmaWidth>>
struct Platform : sc_core::sc_module, Cpu {
    Device device;
    Memory<DmaWidth> memory{"memory"};
    tlm_utils::simple_initiator_socket<Platform, Width> socket{"socket"};
    ProtocolMonitor<Width> register_monitor{"register_monitor"};
    ProtocolMonitor<DmaWidth> dma_monitor{"dma_monitor"};
    sc_core::sc_signal<bool> irq{"irq"};
    sc_core::sc_signal<bool> reset{"reset"};

    explicit Platform(const sc_core::sc_module_name& module_name,
                      const models::AcceleratorConfig& config = with_tile_bytes(4096))
        : sc_module(module_name), device("device", config) {
        register_monitor.connect(socket, device.registers);
        dma_monitor.connect(device.dma, memory.socket);
        device.irq.bind(irq);
        device.reset.bind(reset);
    }

    tlm::tlm_fw_transport_if<>& bus() override { return *socket.operator->(); }
    Cpu* cpu() { return this; }

    /// Returns the job's number.
    std::uint32_t submit(std::uint64_t job) {
        std::uint32_t number = 0;
        EXPECT_EQ(tcgen05_dev_submit(cpu(), &memory.job(job), job, &number), TCGEN05_DEV_OK);
        return number;
    }

    /// Sleeps until the interrupt, and returns the job's `tcgen05_dev_error`.
    int run(std::uint64_t job) {
        tcgen05_dev_acknowledge_irq(cpu());
        tcgen05_dev_enable_irq(cpu(), TCGEN05_DEV_IRQ_DONE);
        const std::uint32_t number = submit(job);
        if (!irq.read()) sc_core::wait(irq.posedge_event());
        return tcgen05_dev_wait(cpu(), &memory.job(job), number);
    }

    std::vector<std::uint32_t> words_of_d(std::uint64_t job) {
        return tb::words_of(memory.d_of(job));
    }

    /// The job gives the direct call's words. Returns its address.
    std::uint64_t expect_exact(const Request& request) {
        const std::uint64_t job = memory.place(request);
        EXPECT_EQ(run(job), TCGEN05_DEV_OK);
        EXPECT_TRUE(words_of_d(job) == expected_words(request)) << tcgen05::name(request.operation);
        return job;
    }

    void expect_next_job_works() {
        tb::Operands operands = operands_for("bf16", 5, 7, 20);
        expect_exact(operands.request());
    }
};

}  // namespace tcgen05::tb
