// A RISC-V CPU, RAM, a console and the accelerator on one bus. See README.md.
#include <chrono>
#include <fstream>
#include <iomanip>
#include <string_view>

#include <tcgen05/models/accelerator.h>

#include "bus.h"
#include "console.h"
#include "cpu.h"
#include "firmware/memory_map.h"
#include "ram.h"
#include "workload.h"

using sc_core::sc_time;

namespace {

constexpr std::size_t network_offset = network_base - ram_base;
static_assert(network_offset + sizeof(Network) <= ram_size);

struct Platform : sc_core::sc_module {
    Cpu cpu{"cpu", ram_base, sc_time(1, sc_core::SC_NS)};
    Bus bus{"bus"};
    Ram ram{"ram", ram_size, sc_time(100, sc_core::SC_NS)};
    Console console{"console"};
    tcgen05::models::Accelerator<> accelerator{"accelerator"};
    sc_core::sc_signal<bool> irq{"irq"};

    explicit Platform(const sc_core::sc_module_name& module_name) : sc_module(module_name) {
        cpu.socket.bind(bus.in);
        accelerator.dma.bind(bus.in);
        bus.map(ram.socket, ram_base, ram_size);
        bus.map(console.socket, console_base, console_size);
        bus.map(accelerator.registers, accelerator_base, TCGEN05_DEV_WINDOW);
        accelerator.irq.bind(irq);
        cpu.irq.bind(irq);
    }
};

std::vector<char> read_image(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    std::vector<char> image(network_offset);
    file.read(image.data(), static_cast<std::streamsize>(image.size()));
    if (file.gcount() == 0) throw std::runtime_error("cannot read firmware from " + path);
    if (!file.eof()) throw std::runtime_error(path + " does not fit below the network");
    if (std::string_view(image.data(), 4) == "\177ELF") {
        throw std::runtime_error(path + " is an ELF file: convert it with objcopy -O binary");
    }
    return image;
}

void simulate(const Platform& platform) {
    const Cpu& cpu = platform.cpu;
    const auto start = std::chrono::steady_clock::now();
    // Firmware ends by going to sleep for good. The limit is for one that never does.
    sc_core::sc_start(sc_time(100, sc_core::SC_MS), sc_core::SC_EXIT_ON_STARVATION);
    const std::chrono::duration<double> host = std::chrono::steady_clock::now() - start;
    const double simulated = sc_core::sc_time_stamp().to_seconds();
    const tcgen05::Statistics device = platform.accelerator.statistics();
    const double in_jobs = static_cast<double>(device.cycles() - device.idle) /
                           static_cast<double>(platform.accelerator.config().timing.clock_hz);
    std::cout << "simulated time:   " << simulated * 1e6 << " us, " << cpu.instructions()
              << " instructions, " << cpu.wake_ups() << " wake-ups\n"
              << "outside the jobs: " << 100 * (1 - in_jobs / simulated) << "% of it\n"
              << "simulation speed: " << host.count() * 1e3 << " ms on the host, "
              << host.count() / simulated << " times slower than real time, "
              << static_cast<double>(cpu.instructions()) / host.count() / 1e6 << " MIPS\n";
}

/// Whether the firmware computes what the library does.
bool run(const std::string& firmware_path) {
    const std::vector<char> firmware = read_image(firmware_path);
    const auto net = std::make_unique<Network>();
    fill(*net);

    tlm_utils::tlm_quantumkeeper::set_global_quantum(sc_time(10, sc_core::SC_US));
    Platform platform("platform");
    platform.ram.write(0, firmware.data(), firmware.size());
    platform.ram.write(network_offset, net.get(), sizeof(Network));
    simulate(platform);

    const auto status = platform.console.exit_status();
    if (status != 0U) {
        std::cerr << (status ? "the firmware failed\n" : "the firmware did not finish\n");
        return false;
    }
    const auto actual = std::make_unique<Network>();
    platform.ram.read(network_offset, actual.get(), sizeof(Network));
    compute_directly(*net);
    const WordCount result = compare_results(*actual, *net);
    std::cout << result.words << " words compared with direct calls, " << result.mismatches
              << " mismatches\n";
    return result.mismatches == 0;
}

}  // namespace

int sc_main(int argc, char** argv) {
    std::cout << std::fixed << std::setprecision(1);
    try {
        if (argc != 2) throw std::runtime_error("usage: example_platform FIRMWARE.bin");
        return run(argv[1]) ? 0 : 1;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
}
