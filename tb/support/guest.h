// A guest's memory, and jobs laid out in it. No SystemC.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <vector>

#include <tcgen05/device/interface.h>
#include <tcgen05/request.h>

namespace tcgen05::tb {

struct Guest {
    /// Above 4 GiB, so that the high half of every address counts.
    static constexpr std::uint64_t base = 0x12'0000'0000;

    explicit Guest(std::size_t size) : bytes(size, 0xa5) {}

    std::uint8_t* at(std::uint64_t address) { return &bytes.at(address - base); }
    tcgen05_dev_job& job(std::uint64_t address) {
        return *reinterpret_cast<tcgen05_dev_job*>(at(address));
    }

    /// `skew` is the distance from a multiple of 64.
    std::uint64_t allocate(std::size_t size, std::size_t skew) {
        const std::size_t first = (used + 63) / 64 * 64 + skew;
        used = first + size;
        if (used > bytes.size()) throw std::length_error("the guest's memory is full");
        return base + first;
    }

    /// Copies the view's whole buffer.
    tcgen05_dev_operand place(const View& view) {
        if (view.empty()) return {};
        const std::uint64_t address = allocate(view.size_bytes, operand_skew);
        std::memcpy(at(address), view.data, view.size_bytes);
        const auto bits = static_cast<std::uint32_t>(view.container_bits);
        return {address + view.offset * bits / 8, static_cast<std::uint32_t>(view.row_stride),
                static_cast<std::uint32_t>(view.column_stride), bits, 0};
    }

    /// Places the operands and a descriptor for them, and returns the descriptor's address.
    std::uint64_t place(const Request& request) {
        const auto byte = [](auto value) { return static_cast<std::uint8_t>(value); };
        const Operation& operation = request.operation;
        const std::uint64_t address = allocate(sizeof(tcgen05_dev_job), 8);
        tcgen05_dev_job& descriptor = job(address) = {};
        descriptor.version = TCGEN05_DEV_VERSION;
        if (operation.sparse) descriptor.flags |= TCGEN05_DEV_FLAG_SPARSE;
        if (operation.saturate) descriptor.flags |= TCGEN05_DEV_FLAG_SATURATE;
        descriptor.kind = byte(operation.kind);
        descriptor.a_type = byte(operation.a_type);
        descriptor.b_type = byte(operation.b_type);
        descriptor.d_type = byte(operation.d_type);
        descriptor.scale_type = operation.scale_type ? byte(*operation.scale_type) : byte(0);
        descriptor.scale_vec = byte(operation.scale_vec);
        descriptor.arch = byte(request.target.arch);
        descriptor.instruction = byte(request.target.instruction);
        descriptor.m = static_cast<std::uint32_t>(request.m());
        descriptor.n = static_cast<std::uint32_t>(request.n());
        descriptor.k = static_cast<std::uint32_t>(request.k());
        descriptor.instruction_k = static_cast<std::uint16_t>(request.instruction_k);
        descriptor.c_shift = static_cast<std::uint16_t>(request.c_shift);
        descriptor.a = place(request.a);
        descriptor.b = place(request.b);
        descriptor.d = place(View(request.d));
        descriptor.c = request.c.data == request.d.data ? descriptor.d : place(request.c);
        descriptor.scale_a = place(request.scale_a);
        descriptor.scale_b = place(request.scale_b);
        descriptor.metadata = place(request.metadata);
        return address;
    }

    /// The D of the job at this address.
    View d_of(std::uint64_t address) {
        const tcgen05_dev_job& descriptor = job(address);
        const tcgen05_dev_operand& d = descriptor.d;
        return {at(d.address),
                bytes.size() - (d.address - base),
                static_cast<int>(d.container_bits),
                descriptor.m,
                descriptor.n,
                d.row_stride,
                d.column_stride};
    }

    std::vector<std::uint8_t> bytes;
    std::size_t used = 0;
    std::size_t operand_skew = 3;
};

}  // namespace tcgen05::tb
