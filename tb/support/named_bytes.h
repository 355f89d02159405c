// The bytes that a job of the accelerator names, worked out from docs/platform.md without any of
// the device's code.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <tcgen05/device/interface.h>

namespace tcgen05::tb {

class NamedBytes {
public:
    /// Reads the job's records, however wrong they are, from a memory that starts at `base`.
    NamedBytes(const std::vector<std::uint8_t>& memory, std::uint64_t base, std::uint64_t job);

    /// Whether the access keeps to the descriptor, the epilogue and the page table, of which only
    /// the completion may be written.
    bool in_records(bool writes, std::uint64_t address, std::uint64_t size) const;
    /// Whether it keeps to those and to the operands' elements. Gaps between rows are not named.
    bool allows(bool writes, std::uint64_t address, std::uint64_t size) const;

    struct Axis {
        std::uint64_t count;
        std::uint64_t stride;
    };

private:
    struct Record {
        bool written;
        std::uint64_t address;
        std::uint64_t size;
    };
    struct Operand {
        bool written;
        std::uint64_t address;
        std::uint64_t container_bits;
        std::array<Axis, 3> axes;  ///< The longest stride first.

        std::uint64_t run_from(std::uint64_t byte) const;
    };

    void add_product(const tcgen05_dev_job& descriptor);
    void add(bool written, const tcgen05_dev_operand& field, std::uint64_t rows,
             std::uint64_t columns);
    // Each gives a count of bytes from the address that are named: 0 only if the first is not.
    std::uint64_t record_run(bool writes, std::uint64_t address) const;
    std::uint64_t operand_run(bool writes, std::uint64_t address) const;
    std::uint64_t paged_run(bool writes, std::uint64_t bus_address) const;

    std::uint64_t batches_ = 1;
    std::vector<Record> records_;
    std::vector<Operand> operands_;
    bool paged_ = false;
    std::uint64_t page_bytes_ = 0;
    std::vector<std::uint64_t> pages_;
};

/// The address of the first byte that has changed though none of the jobs may write it.
std::optional<std::uint64_t> first_unnamed_change(const std::vector<NamedBytes>& jobs,
                                                  const std::vector<std::uint8_t>& before,
                                                  const std::vector<std::uint8_t>& after,
                                                  std::uint64_t base);

}  // namespace tcgen05::tb
