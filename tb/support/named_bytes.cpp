#include "support/named_bytes.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace tcgen05::tb {
namespace {

using Axes = std::array<NamedBytes::Axis, 3>;

std::uint64_t started_parts(std::uint64_t length, std::uint64_t part) {
    return part == 0 ? 0 : (length + part - 1) / part;
}

/// A count of consecutive containers from `index` that hold elements: 0 if that one holds none.
/// It searches for the element's coordinates, because a job can be too large to list.
std::uint64_t elements_from(const Axes& axes, std::size_t first_axis, std::uint64_t index) {
    if (first_axis == axes.size() || axes[first_axis].stride == 0) return index == 0 ? 1 : 0;
    const auto [count, stride] = axes[first_axis];
    if (stride == 1 && index < count) return count - index;
    std::uint64_t divisor = stride;
    std::uint64_t reach = 0;  // Of the later axes.
    for (std::size_t later = first_axis + 1; later < axes.size(); ++later) {
        divisor = std::gcd(divisor, axes[later].stride);
        reach += std::min((axes[later].count - 1) * axes[later].stride, index);
    }
    if (index % divisor != 0) return 0;
    const std::uint64_t least = started_parts(index - std::min(index, reach), stride);
    for (std::uint64_t i = least; i < count && i <= index / stride; ++i) {
        const std::uint64_t run = elements_from(axes, first_axis + 1, index - i * stride);
        if (run != 0) return run;
    }
    return 0;
}

template <typename Run>
bool is_covered(std::uint64_t address, std::uint64_t size, const Run& run_from) {
    if (size != 0 && address + (size - 1) < address) return false;
    for (std::uint64_t done = 0; done < size;) {
        const std::uint64_t run = run_from(address + done);
        if (run == 0) return false;
        done += std::min(run, size - done);
    }
    return true;
}

struct KindDepths {
    std::uint64_t instruction;  ///< Dense.
    std::uint64_t chunk;        ///< Of one metadata nibble.
};

/// By `tcgen05_dev_kind`, from the PTX ISA.
constexpr std::array<KindDepths, 8> kind_depths{
    {{8, 2}, {16, 4}, {32, 4}, {32, 4}, {32, 4}, {64, 8}, {64, 8}, {64, 8}}};

}  // namespace

NamedBytes::NamedBytes(const std::vector<std::uint8_t>& memory, std::uint64_t base,
                       std::uint64_t job) {
    const auto read = [&](std::uint64_t address, void* data, std::uint64_t size) {
        const std::uint64_t offset = address - base;
        if (offset >= memory.size() || size > memory.size() - offset) return false;
        std::memcpy(data, &memory[offset], size);
        return true;
    };
    const auto read_record = [&](std::uint64_t address, void* data, std::uint64_t size) {
        if (address % 8 != 0) return false;
        records_.push_back({false, address, size});
        return read(address, data, size);
    };

    tcgen05_dev_job descriptor{};
    constexpr std::size_t completion = offsetof(tcgen05_dev_job, completion);
    if (!read_record(job, &descriptor, completion)) return;
    records_.push_back({true, job + completion, sizeof descriptor.completion});
    if (descriptor.version != 1 && descriptor.version != 2) return;
    const auto has = [&](std::uint32_t flag) {
        return descriptor.version == 2 && (descriptor.flags & flag) != 0;
    };
    if (descriptor.version == 2) batches_ = std::max(descriptor.batches, 1U);

    const std::uint64_t m = descriptor.m;
    const std::uint64_t n = descriptor.n;
    tcgen05_dev_epilogue epilogue{};
    if (has(TCGEN05_DEV_FLAG_EPILOGUE) &&
        read_record(descriptor.epilogue, &epilogue, sizeof epilogue)) {
        add(false, epilogue.bias, m, n);
        const std::uint64_t block = epilogue.out_scale_type == TCGEN05_DEV_UE4M3 ? 16 : 32;
        if (epilogue.out_scale_type != 0) add(true, epilogue.scale_d, m, started_parts(n, block));
    }

    paged_ = has(TCGEN05_DEV_FLAG_PAGE_TABLE);
    tcgen05_dev_page_table table{};
    if (paged_ && read_record(descriptor.page_table, &table, sizeof table) &&
        table.page_bits >= 12 && table.page_bits <= 30) {
        const std::uint64_t entries = descriptor.page_table + sizeof table;
        const std::uint64_t bytes = table.page_count * sizeof(std::uint64_t);
        records_.push_back({false, entries, bytes});
        page_bytes_ = std::uint64_t{1} << table.page_bits;
        if (bytes != 0 && bytes <= memory.size()) {
            pages_.resize(table.page_count);
            if (!read(entries, pages_.data(), bytes)) pages_.clear();
        }
    }

    add_product(descriptor);
}

void NamedBytes::add_product(const tcgen05_dev_job& descriptor) {
    if (descriptor.kind >= kind_depths.size()) return;
    const std::uint64_t m = descriptor.m;
    const std::uint64_t n = descriptor.n;
    const std::uint64_t k = descriptor.k;
    const KindDepths depths = kind_depths[descriptor.kind];
    const bool sparse = (descriptor.flags & TCGEN05_DEV_FLAG_SPARSE) != 0;
    const std::uint64_t stored = sparse ? k / 2 : k;
    add(false, descriptor.a, m, stored);
    add(false, descriptor.b, k, n);
    add(false, descriptor.c, m, n);
    add(true, descriptor.d, m, n);
    if (sparse) add(false, descriptor.metadata, m, started_parts(k, 8 * depths.chunk));
    if (descriptor.scale_vec == 0) return;
    const std::uint64_t blocks = started_parts(stored, depths.instruction / descriptor.scale_vec);
    add(false, descriptor.scale_a, m, blocks);
    add(false, descriptor.scale_b, n, blocks);
}

void NamedBytes::add(bool written, const tcgen05_dev_operand& field, std::uint64_t rows,
                     std::uint64_t columns) {
    const std::uint32_t bits = field.container_bits;
    if (rows == 0 || columns == 0 || (bits != 4 && bits != 8 && bits != 16 && bits != 32)) return;
    Axes axes{
        {{batches_, field.batch_stride}, {rows, field.row_stride}, {columns, field.column_stride}}};
    for (Axis& axis : axes) axis.stride = axis.count == 1 ? 0 : axis.stride;
    std::sort(axes.begin(), axes.end(),
              [](const Axis& left, const Axis& right) { return left.stride > right.stride; });
    operands_.push_back({written, field.address, bits, axes});
}

std::uint64_t NamedBytes::Operand::run_from(std::uint64_t byte) const {
    if (byte < address || byte - address >= std::uint64_t{1} << 62) return 0;
    const std::uint64_t offset = byte - address;
    if (container_bits == 4) {
        const std::uint64_t nibbles = elements_from(axes, 0, 2 * offset);
        if (nibbles != 0) return started_parts(nibbles, 2);
        return elements_from(axes, 0, 2 * offset + 1) != 0 ? 1 : 0;
    }
    const std::uint64_t bytes = container_bits / 8;
    const std::uint64_t containers = elements_from(axes, 0, offset / bytes);
    return containers == 0 ? 0 : containers * bytes - offset % bytes;
}

std::uint64_t NamedBytes::record_run(bool writes, std::uint64_t address) const {
    for (const Record& record : records_) {
        if (record.written != writes || address < record.address) continue;
        if (address - record.address < record.size) return record.size - (address - record.address);
    }
    return 0;
}

std::uint64_t NamedBytes::operand_run(bool writes, std::uint64_t address) const {
    for (const Operand& operand : operands_) {
        const std::uint64_t run = operand.written == writes ? operand.run_from(address) : 0;
        if (run != 0) return run;
    }
    return 0;
}

/// Several entries may lead to one page, and any of them can name the byte.
std::uint64_t NamedBytes::paged_run(bool writes, std::uint64_t bus_address) const {
    const std::uint64_t permission = writes ? TCGEN05_DEV_PAGE_WRITE : TCGEN05_DEV_PAGE_READ;
    for (std::size_t page = 0; page < pages_.size(); ++page) {
        const std::uint64_t offset = bus_address & (page_bytes_ - 1);
        if ((pages_[page] & permission) == 0 || pages_[page] >> 2 != (bus_address - offset) >> 2) {
            continue;
        }
        const std::uint64_t run = operand_run(writes, page * page_bytes_ + offset);
        if (run != 0) return std::min(run, page_bytes_ - offset);
    }
    return 0;
}

bool NamedBytes::in_records(bool writes, std::uint64_t address, std::uint64_t size) const {
    return is_covered(address, size, [&](std::uint64_t from) { return record_run(writes, from); });
}

bool NamedBytes::allows(bool writes, std::uint64_t address, std::uint64_t size) const {
    return is_covered(address, size, [&](std::uint64_t from) {
        const std::uint64_t run = record_run(writes, from);
        if (run != 0) return run;
        return paged_ ? paged_run(writes, from) : operand_run(writes, from);
    });
}

std::optional<std::uint64_t> first_unnamed_change(const std::vector<NamedBytes>& jobs,
                                                  const std::vector<std::uint8_t>& before,
                                                  const std::vector<std::uint8_t>& after,
                                                  std::uint64_t base) {
    constexpr std::size_t block = 256;  // Most are unchanged, and memcmp sees that quickly.
    for (std::size_t first = 0; first < before.size(); first += block) {
        const std::size_t size = std::min(block, before.size() - first);
        if (std::memcmp(&before[first], &after[first], size) == 0) continue;
        for (std::size_t i = first; i < first + size; ++i) {
            const auto may_write = [&](const auto& job) { return job.allows(true, base + i, 1); };
            if (before[i] != after[i] && std::none_of(jobs.begin(), jobs.end(), may_write)) {
                return base + i;
            }
        }
    }
    return std::nullopt;
}

}  // namespace tcgen05::tb
