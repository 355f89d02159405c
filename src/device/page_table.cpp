#include "device/page_table.h"

#include <algorithm>

#include <tcgen05/device/detail/register_file.h>

#include "core/support/text.h"

namespace tcgen05::detail {
namespace {

constexpr std::uint64_t permissions = TCGEN05_DEV_PAGE_READ | TCGEN05_DEV_PAGE_WRITE;
constexpr std::uint32_t least_page_bits = 12;
constexpr std::uint32_t most_page_bits = 30;

template <typename... Parts>
[[noreturn]] void page_fault(std::uint64_t address, const Parts&... parts) {
    throw Fault{TCGEN05_DEV_ERROR_PAGE, address, concat(parts...)};
}

}  // namespace

PageTable::PageTable(std::uint64_t address, const Read& read) {
    if (address % 8 != 0) {
        page_fault(address, "the page table is at ", hex(address), ", not at a multiple of 8");
    }
    tcgen05_dev_page_table head{};
    read(address, &head, sizeof head);
    if (head.page_bits < least_page_bits || head.page_bits > most_page_bits) {
        page_fault(address, "page_bits is ", head.page_bits, ", but must be ", least_page_bits,
                   " to ", most_page_bits);
    }
    if (head.page_count == 0 || head.page_count > max_pages) {
        page_fault(address, "page_count is ", head.page_count, ", but must be 1 to ", max_pages);
    }
    const std::size_t bytes = head.page_count * sizeof(std::uint64_t);
    if (address + bytes < address) {
        page_fault(address, "the page table runs past the end of the address space");
    }
    page_bits_ = head.page_bits;
    entries_.resize(head.page_count);
    const std::uint64_t first = address + sizeof head;
    read(first, entries_.data(), bytes);
    for (std::size_t page = 0; page < entries_.size(); ++page) {
        if ((entries_[page] & ~permissions) % page_bytes() == 0) continue;
        page_fault(first + page * sizeof(std::uint64_t), "the entry of page ", page, " is ",
                   hex(entries_[page]), ", but must be a multiple of ", page_bytes(),
                   " with permissions in its two lowest bits");
    }
}

bool PageTable::allows(Direction direction, std::uint64_t address) const {
    const std::uint64_t page = address >> page_bits_;
    const std::uint64_t needed =
        direction == Direction::read ? TCGEN05_DEV_PAGE_READ : TCGEN05_DEV_PAGE_WRITE;
    return page < entries_.size() && (entries_[page] & needed) != 0;
}

PageTable::Piece PageTable::translate(Direction direction, std::uint64_t address,
                                      std::size_t size) const {
    const std::uint64_t page = address >> page_bits_;
    if (page >= entries_.size()) {
        page_fault(address, hex(address), " is in page ", page, ", but page_count is ",
                   entries_.size());
    }
    if (!allows(direction, address)) {
        page_fault(address, hex(address), " is in page ", page, ", which may not be ",
                   direction == Direction::read ? "read" : "written");
    }
    const std::uint64_t offset = address & (page_bytes() - 1);
    return {(entries_[page] & ~permissions) + offset,
            std::min<std::size_t>(size, page_bytes() - offset)};
}

}  // namespace tcgen05::detail
