// A random job of the accelerator in a guest's memory, and what it must leave there.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "support/guest.h"

namespace tcgen05::tb {

/// Any operation, with gaps between rows and batches. One in eight has version 1, and the others
/// may have batches, an epilogue, a page table and a tag. It allocates less than 128 KiB.
class RandomJob {
public:
    RandomJob(Guest& guest, std::mt19937& random, std::size_t longest_side = 20);

    std::uint64_t address() const { return address_; }
    tcgen05_dev_job& descriptor() const { return guest_->job(address_); }

    /// Whether all the operands' memory holds what the direct calls give.
    bool has_results() const { return operand_bytes() == after_; }
    bool is_untouched() const { return operand_bytes() == before_; }

    /// Breaks the job in a random way, and returns the error that it must get.
    tcgen05_dev_error damage(std::mt19937& random);
    /// Flips bits anywhere in the descriptor, the epilogue and the page table.
    void scramble(std::mt19937& random);

private:
    /// Copies the operands to the guest, and returns the address of their first byte.
    std::uint64_t map(std::mt19937& random, std::size_t first_output);
    std::vector<std::uint8_t> operand_bytes() const;

    Guest* guest_;
    std::uint64_t address_;
    // The operands, as one stretch of the job's own addresses.
    std::vector<std::uint8_t> before_;
    std::vector<std::uint8_t> after_;
    std::vector<std::uint64_t> pages_;  ///< The bus address of each 4 KiB of that.
};

}  // namespace tcgen05::tb
