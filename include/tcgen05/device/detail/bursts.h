// Cutting a run of bytes into bursts. Nothing in this folder is public interface.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tcgen05::detail {

/// A timed write stands for a write in a timing-only run, and changes no memory.
enum class Direction { read, write, timed_write };

/// Each burst is as long as the two limits allow.
struct BurstRule {
    std::size_t max_bytes;
    std::size_t boundary;  ///< No burst crosses a multiple of it. 0 for none.

    /// The length of the run's first burst.
    std::size_t first(std::uint64_t address, std::size_t size) const;
    std::size_t count(std::uint64_t address, std::size_t size) const;
};

}  // namespace tcgen05::detail
