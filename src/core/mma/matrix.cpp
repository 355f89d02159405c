#include <tcgen05/matrix.h>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <memory>

#include "core/mma/view_rules.h"
#include "core/support/integers.h"
#include "core/support/threads.h"

namespace tcgen05 {
namespace {

/// The first touch of small pages can cost more than the work that fills them.
void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t size) {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    if (size >= 2 * huge_page && std::align(huge_page, huge_page, data, size) != nullptr) {
        madvise(data, size - size % huge_page, MADV_HUGEPAGE);
    }
#endif
}

}  // namespace

Matrix::Matrix(Format format, std::size_t rows, std::size_t columns)
    : Matrix(std::max(info(format).bits, 8), rows, columns) {
    layout_.format = format;
}

Matrix::Matrix(int container_bits, std::size_t rows, std::size_t columns) {
    require_container("the matrix", container_bits);
    require_room(rows, columns);
    layout_.container_bits = container_bits;
    layout_.rows = rows;
    layout_.columns = columns;
    layout_.row_stride = container_bits == 4 ? round_up(columns, 2) : columns;
    const std::size_t size =
        rows * layout_.row_stride * static_cast<std::size_t>(container_bits) / 8;
    bytes_.reserve(size);
    prefer_huge_pages(bytes_.data(), size);
    // The first touch of a large matrix can take seconds, so the caller may stop it.
    constexpr std::size_t step = std::size_t{8} << 20;
    for (std::size_t filled = step; filled < size; filled += step) {
        bytes_.resize(filled);
        if (const auto* check = between_tasks()) (*check)();
    }
    bytes_.resize(size);
}

}  // namespace tcgen05
