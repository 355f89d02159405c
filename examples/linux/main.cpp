// The accelerator as a PCI device of a Linux guest in QEMU. See README.md.
#include <iostream>

#include <tcgen05/models/accelerator.h>
#include <tlm_utils/simple_initiator_socket.h>

#include "guest_ram.h"
#include "pci_config.h"
#include "qemu.h"

using sc_core::sc_time;

namespace {

constexpr std::chrono::seconds guest_time_limit{300};
/// QEMU's exit status from guest/report_success.c.
constexpr int guest_passed = 33;

class PciCard : public sc_core::sc_module {
public:
    SC_HAS_PROCESS(PciCard);

    PciCard(const sc_core::sc_module_name& module_name, Qemu& qemu)
        : sc_module(module_name), qemu_(qemu) {
        bar_.bind(accelerator_.registers);
        accelerator_.dma.bind(ram_.socket);
        accelerator_.on_irq([this](bool level) {
            if (level && config_.msi_enabled() && config_.bus_master()) {
                qemu_.write_word(config_.msi_address(), config_.msi_data());
            }
        });
        SC_THREAD(run);
    }

private:
    /// The guest's time is not tied to SystemC's, which passes only while the device has work.
    void run() {
        while (!qemu_.exit_status()) {
            const bool busy = accelerator_.busy();
            if (const auto message = qemu_.receive(std::chrono::milliseconds(busy ? 0 : 100))) {
                serve(*message);
            } else if (busy) {
                wait(10, sc_core::SC_US);
            }
        }
        sc_core::sc_pause();
    }

    void serve(const Message& message) {
        using Command = Message::Command;
        switch (message.header.command) {
        case Command::memory_map:
            return ram_.map(message);
        case Command::irq_files:
            return;
        case Command::config_read:
            return qemu_.reply(config_.read(message.config.offset, message.config.size));
        case Command::config_write:
            config_.write(message.config.offset, message.config.size, message.config.value);
            ram_.allow_access(config_.bus_master());
            return qemu_.reply(0);
        case Command::bar_read:
            return qemu_.reply(access(tlm::TLM_READ_COMMAND, message.bar));
        case Command::bar_write:
            access(tlm::TLM_WRITE_COMMAND, message.bar);
            return qemu_.reply(0);
        case Command::reset:
            config_ = {};
            ram_.allow_access(false);
            accelerator_.reset_now();
            return qemu_.reply(0);
        default:
            throw std::runtime_error("QEMU sent an unknown command");
        }
    }

    /// As on PCI, a read that is refused gives all ones.
    std::uint64_t access(tlm::tlm_command command, Message::BarAccess bar) {
        tlm::tlm_generic_payload payload;
        payload.set_command(command);
        payload.set_address(bar.address % TCGEN05_DEV_WINDOW);
        payload.set_data_ptr(reinterpret_cast<unsigned char*>(&bar.value));
        payload.set_data_length(bar.size);
        payload.set_streaming_width(bar.size);
        sc_time delay;
        bar_->b_transport(payload, delay);
        wait(delay);
        return payload.is_response_ok() ? bar.value : ~0ULL;
    }

    Qemu& qemu_;
    PciConfig config_;
    GuestRam ram_{"ram"};
    tlm_utils::simple_initiator_socket<PciCard> bar_{"bar"};
    tcgen05::models::Accelerator<> accelerator_{"accelerator"};
};

}  // namespace

int sc_main(int argc, char** argv) {
    try {
        if (argc != 3) throw std::runtime_error("usage: example_linux KERNEL INITRAMFS");
        Qemu qemu(argv[1], argv[2], guest_time_limit);
        PciCard card("card", qemu);
        sc_core::sc_start();
        const int status = qemu.exit_status().value_or(-1);
        if (status != guest_passed) {
            std::cerr << "the guest did not pass, and QEMU ended with status " << status << '\n';
            return 1;
        }
        std::cout << "the guest passed\n";
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
}
