// A descriptor, decoded and checked.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include <tcgen05/config.h>
#include <tcgen05/device/interface.h>
#include <tcgen05/request.h>

#include "device/job_epilogue.h"

namespace tcgen05::detail {

/// In the order of the descriptor, and then of the epilogue's record.
enum Role : std::size_t { a, b, c, d, scale_a, scale_b, metadata, bias, scale_d, role_count };
constexpr std::array<Role, role_count> all_roles{a,       b,        c,    d,      scale_a,
                                                 scale_b, metadata, bias, scale_d};

/// Sizes or positions along M, N and the logical K.
struct Extent {
    std::size_t m = 0;
    std::size_t n = 0;
    std::size_t k = 0;
};

struct Shape {
    std::size_t rows = 0;
    std::size_t columns = 0;

    bool operator==(const Shape& other) const {
        return rows == other.rows && columns == other.columns;
    }
};

/// A matrix in the guest's memory, as lines: rows, or columns if that is what is contiguous.
struct Operand {
    std::uint64_t address = 0;
    int container_bits = 0;  ///< 0 if it is absent.
    bool by_columns = false;
    std::uint64_t line_stride = 0;  ///< In containers.
    std::uint64_t item_stride = 0;  ///< Along a line.
    std::uint64_t batch_stride = 0;

    bool present() const { return container_bits != 0; }
    /// The shape with the lines as rows.
    Shape as_lines(Shape shape) const {
        return by_columns ? Shape{shape.columns, shape.rows} : shape;
    }
    /// The whole bytes in so many containers.
    std::uint64_t bytes(std::uint64_t containers) const {
        const auto bits = static_cast<std::uint64_t>(container_bits);
        return bits == 4 ? containers / 2 : containers * (bits / 8);
    }
    Operand in_batch(std::size_t batch) const {
        Operand moved = *this;
        moved.address += bytes(batch * batch_stride);
        return moved;
    }
    std::uint64_t address_of(Shape position) const {
        const Shape at = as_lines(position);
        return address + bytes(at.rows * line_stride + at.columns * item_stride);
    }
    /// The bytes from the first element of a block of this shape to the end of its last.
    std::uint64_t span(Shape shape) const {
        return address_of({shape.rows - 1, shape.columns - 1}) - address +
               (container_bits == 4 ? 1 : bytes(1));
    }
};

struct Job {
    Request request;  ///< All but the views.
    Extent size;
    std::array<Operand, role_count> operands;
    std::size_t k_granule = 0;  ///< With the device's datapath.
    std::size_t batches = 1;
    std::optional<JobEpilogue> epilogue{};
};

/// The rows and columns of an operand that go with an extent.
Shape shape_of(Role role, const Job& job, const Extent& extent);

/// Reads a record at a bus address.
using FetchRecord =
    std::function<void(const char* what, std::uint64_t address, void* data, std::size_t size)>;

/// Throws `Fault` or `Error` for a descriptor that breaks a rule. `address` is its own.
Job decode(const tcgen05_dev_job& descriptor, std::uint64_t address, const ModelConfig& config,
           const FetchRecord& fetch);

}  // namespace tcgen05::detail
