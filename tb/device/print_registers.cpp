// Prints how each register of the model behaves, for test_registers.py. A line has its offset, its
// value at power-on, whether it takes writes, and what it reads after a write of all ones.
#include <cstdint>
#include <iostream>

#include <tcgen05/device/detail/register_file.h>

int main() {
    using tcgen05::detail::RegisterFile;
    for (std::uint64_t offset = 0; offset < TCGEN05_DEV_WINDOW; ++offset) {
        RegisterFile file{tcgen05::ModelConfig{}};
        const auto at_power_on = file.read(offset);
        if (!at_power_on) continue;
        const bool writable = RegisterFile::writable_name(offset) != nullptr;
        if (writable) file.write(offset, ~std::uint32_t{0}, 0);
        std::cout << offset << ' ' << *at_power_on << ' ' << writable << ' '
                  << file.read(offset).value_or(0) << '\n';
    }
}
