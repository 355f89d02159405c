// A guest's page table, which maps operands' addresses to the bus.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include <tcgen05/device/detail/bursts.h>

namespace tcgen05::detail {

inline constexpr std::uint32_t max_pages = 1U << 22;

/// Throws `Fault` for a table that breaks a rule, and for an access that it does not allow.
class PageTable {
public:
    using Read = std::function<void(std::uint64_t address, void* data, std::size_t size)>;

    struct Piece {
        std::uint64_t address;  ///< On the bus.
        std::size_t size;
    };

    /// Keeps a copy of the table at this bus address, so later changes to it have no effect.
    PageTable(std::uint64_t address, const Read& read);

    bool allows(Direction direction, std::uint64_t address) const;
    /// The start of a run of bytes, as far as the end of its first page.
    Piece translate(Direction direction, std::uint64_t address, std::size_t size) const;

private:
    std::uint64_t page_bytes() const { return std::uint64_t{1} << page_bits_; }

    std::uint32_t page_bits_ = 0;
    std::vector<std::uint64_t> entries_;
};

}  // namespace tcgen05::detail
