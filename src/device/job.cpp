#include "device/job.h"

#include <algorithm>
#include <utility>

#include <tcgen05/device/detail/register_file.h>

#include "core/arithmetic/rules.h"
#include "core/mma/check.h"
#include "core/mma/parts.h"
#include "core/mma/view_rules.h"
#include "core/support/integers.h"
#include "core/support/text.h"
#include "machine/own_datapath.h"

namespace tcgen05::detail {
namespace {

// Descriptors and operands are copied without swapping bytes.
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the device needs a little-endian host");
static_assert(sizeof(tcgen05_dev_job) == 256);

constexpr std::array<std::string_view, role_count> role_names{
    "A", "B", "C", "D", "scale_a", "scale_b", "metadata", "the bias", "scale_d"};

using Fields = std::array<tcgen05_dev_operand, role_count>;

Fields fields_of(const tcgen05_dev_job& job, const tcgen05_dev_epilogue& epilogue) {
    return {job.a,       job.b,        job.c,         job.d,           job.scale_a,
            job.scale_b, job.metadata, epilogue.bias, epilogue.scale_d};
}

/// Both ends are included, so that a range can end at the top of the address space.
struct Range {
    std::uint64_t first;
    std::uint64_t last;

    bool overlaps(const Range& other) const { return first <= other.last && other.first <= last; }
};

void require_zero(std::uint64_t value, std::string_view what, std::uint64_t descriptor_address) {
    if (value == 0) return;
    throw Fault{TCGEN05_DEV_ERROR_RESERVED, descriptor_address,
                concat("the reserved part of ", what, " is ", hex(value), ", but must be 0")};
}

void require_known_layout(const tcgen05_dev_job& descriptor, std::uint64_t address) {
    if (descriptor.version == 0 || descriptor.version > TCGEN05_DEV_VERSION) {
        throw Fault{TCGEN05_DEV_ERROR_VERSION, address,
                    concat("the version is ", descriptor.version, ", but must be 1 to ",
                           int{TCGEN05_DEV_VERSION})};
    }
    // Each version's flags end below the first of the next.
    const std::uint32_t first_unknown_flag =
        descriptor.version == 1 ? TCGEN05_DEV_FLAG_NO_IRQ : 2 * TCGEN05_DEV_FLAG_PAGE_TABLE;
    require_zero(descriptor.flags & ~(first_unknown_flag - 1), "the flags", address);
    // A record without its flag would be ignored in silence.
    if ((descriptor.flags & TCGEN05_DEV_FLAG_EPILOGUE) == 0) {
        require_zero(descriptor.epilogue, "the descriptor without FLAG_EPILOGUE", address);
    }
    if ((descriptor.flags & TCGEN05_DEV_FLAG_PAGE_TABLE) == 0) {
        require_zero(descriptor.page_table, "the descriptor without FLAG_PAGE_TABLE", address);
    }
    // So would all batches but the first, if their number were forgotten.
    if (descriptor.batches == 0) {
        require_zero(descriptor.d.batch_stride, "D without batches", address);
    }
    if (descriptor.version > 1) return;
    const Fields fields = fields_of(descriptor, {});
    for (const Role role : all_roles)
        require_zero(fields[role].batch_stride, role_names[role], address);
    require_zero(descriptor.tag | descriptor.batches, "the descriptor", address);
}

tcgen05_dev_epilogue fetch_epilogue(std::uint64_t at, std::uint64_t descriptor_address,
                                    const FetchRecord& fetch) {
    tcgen05_dev_epilogue record{};
    if (at % 8 != 0 || at + (sizeof record - 1) < at) {
        throw Fault{TCGEN05_DEV_ERROR_FETCH, at,
                    concat("the epilogue is at ", hex(at),
                           ", but must be at a multiple of 8, and end within the address space")};
    }
    fetch("epilogue record", at, &record, sizeof record);
    require_zero(record.reserved, "the epilogue", descriptor_address);
    return record;
}

Request request_of(const tcgen05_dev_job& descriptor) {
    Request request;
    Operation& operation = request.operation;
    operation.kind = static_cast<Kind>(descriptor.kind);
    operation.a_type = static_cast<Format>(descriptor.a_type);
    operation.b_type = static_cast<Format>(descriptor.b_type);
    operation.d_type = static_cast<Format>(descriptor.d_type);
    if (descriptor.scale_type != 0) {
        operation.scale_type = static_cast<Format>(descriptor.scale_type);
    }
    operation.scale_vec = descriptor.scale_vec;
    operation.sparse = (descriptor.flags & TCGEN05_DEV_FLAG_SPARSE) != 0;
    operation.saturate = (descriptor.flags & TCGEN05_DEV_FLAG_SATURATE) != 0;
    if (descriptor.arch != 0) request.target.arch = static_cast<Arch>(descriptor.arch);
    request.target.instruction = static_cast<Instruction>(descriptor.instruction);
    request.instruction_k = descriptor.instruction_k;
    request.c_shift = descriptor.c_shift;
    request.own_instruction = true;  // Version 1 descriptors take these two on any target.
    return request;
}

/// Checking an empty request applies every rule but those about memory.
void require_computable(const Job& job, const ModelConfig& config) {
    const auto [m, n, k] = job.size;
    const Operation& operation = job.request.operation;
    require_legal(operation, job.request.target, config.datapath.has_value());
    if (m == 0 || n == 0 || k == 0) {
        fail(ErrorCode::shape, "M x N x K is ", m, " x ", n, " x ", k, ", but none may be 0");
    }
    require_size(m, n, k);
    if (job.batches > std::min(std::uint64_t{1} << 28, (std::uint64_t{1} << 48) / (m * n * k))) {
        fail(ErrorCode::limit, "there are ", job.batches,
             " batches, but at most 2^28 are allowed, and 2^48 products in all");
    }
    Request empty = configured(job.request, config);
    empty.a.columns = stored_k(operation, k);
    empty.b.rows = k;
    empty.scale_a.columns = empty.scale_b.columns = scale_blocks(operation, k);
    empty.metadata.columns = metadata_words(operation, k);
    require_legal(empty);
}

int word_bits(Role role, const Job& job) {
    const Operation& operation = job.request.operation;
    switch (role) {
    case a:
        return info(operation.a_type).bits;
    case b:
        return info(operation.b_type).bits;
    case c:
        return info(operation.d_type).bits;
    case d:
        return info(job.epilogue ? job.epilogue->out_type() : operation.d_type).bits;
    case bias:
        return job.epilogue ? info(job.epilogue->steps.c_type).bits : 0;
    case scale_d:
        return 8;
    case metadata:
        return 32;
    default:
        return operation.scale_type ? info(*operation.scale_type).bits : 0;
    }
}

Operand operand_of(const tcgen05_dev_operand& field, Role role, const Job& job) {
    const std::string_view what = role_names[role];
    const Shape shape = shape_of(role, job, job.size);
    const bool given = (field.address | field.row_stride | field.column_stride |
                        field.container_bits | field.batch_stride) != 0;
    if (!given && (role == c || role == bias || shape.columns == 0)) return {};
    if (!given) fail(ErrorCode::shape, what, " is missing");
    if (shape.columns == 0) {
        fail(ErrorCode::shape, what, " is given, but ",
             role == scale_d ? "an epilogue without out_scale_type" : name(job.request.operation),
             " takes none");
    }

    const auto bits = static_cast<int>(field.container_bits);
    require_container(what, bits);
    if (bits < word_bits(role, job)) {
        fail(ErrorCode::buffer, what, " has container_bits ", bits, ", but needs at least ",
             word_bits(role, job));
    }
    const bool by_columns =
        field.row_stride == 1 && (field.column_stride != 1 || shape.columns == 1);
    Operand operand{field.address, bits, by_columns, field.row_stride, field.column_stride};
    if (by_columns) std::swap(operand.line_stride, operand.item_stride);
    // The stride of a dimension of length 1 is never used, so any value must work.
    const Shape lines = operand.as_lines(shape);
    if (lines.rows == 1) operand.line_stride = 0;
    if (lines.columns == 1) operand.item_stride = 1;
    if (bits == 4 && (operand.item_stride != 1 || operand.line_stride % 2 != 0)) {
        fail(ErrorCode::buffer, what, " is packed with strides ", field.row_stride, " and ",
             field.column_stride, ", but one must be 1 and the other even");
    }
    if (job.batches > 1) operand.batch_stride = field.batch_stride;
    if (bits == 4 && operand.batch_stride % 2 != 0) {
        fail(ErrorCode::buffer, what, " is packed with batch_stride ", field.batch_stride,
             ", but it must be even");
    }
    return operand;
}

/// Of all batches. The limits on sizes and strides keep its length below 2^64 bytes.
Range range_of(Role role, const Job& job) {
    const Operand& operand = job.operands[role];
    const std::uint64_t last =
        operand.in_batch(job.batches - 1).address + operand.span(shape_of(role, job, job.size)) - 1;
    if (last < operand.address) {
        fail(ErrorCode::buffer, role_names[role], " starts at ", hex(operand.address),
             " and runs past the end of the address space");
    }
    return {operand.address, last};
}

/// Each stride must step over all that the smaller ones cover, so batches may interleave.
void require_distinct(Role role, const tcgen05_dev_operand& field, const Job& job) {
    const Shape shape = shape_of(role, job, job.size);
    std::array<std::pair<std::uint64_t, std::uint64_t>, 3> sides{
        {{field.row_stride, shape.rows},
         {field.column_stride, shape.columns},
         {field.batch_stride, job.batches}}};
    std::sort(sides.begin(), sides.end());
    std::uint64_t covered = 1;
    for (const auto& [stride, count] : sides) {
        if (count > 1 && stride < covered) {
            fail(ErrorCode::overlap, role_names[role], " overlaps itself: it is ", job.batches,
                 " x ", shape.rows, " x ", shape.columns, " with batch_stride ", field.batch_stride,
                 ", row_stride ", field.row_stride, " and column_stride ", field.column_stride);
        }
        covered += stride * (count - 1);
    }
}

bool c_is_d(const Job& job) {
    const Operand& in = job.operands[c];
    const Operand& out = job.operands[d];
    // The steps to the next row and column, where there is one.
    const Shape down{job.size.m > 1 ? 1U : 0U, 0};
    const Shape across{0, job.size.n > 1 ? 1U : 0U};
    return in.address == out.address && in.container_bits == out.container_bits &&
           in.batch_stride == out.batch_stride && in.address_of(down) == out.address_of(down) &&
           in.address_of(across) == out.address_of(across);
}

void require_separate(Role output, const tcgen05_dev_job& descriptor, std::uint64_t address,
                      const Job& job) {
    const std::string_view what = role_names[output];
    const Range range = range_of(output, job);
    for (const Role role : all_roles) {
        if (role == output || !job.operands[role].present()) continue;
        if (output == d && role == c && c_is_d(job)) continue;
        if (range.overlaps(range_of(role, job))) {
            fail(ErrorCode::overlap, what, " overlaps ", role_names[role],
                 ": only D and a C that has its address and layout may share memory");
        }
    }
    // Behind a page table, operands' addresses are not the bus's.
    if ((descriptor.flags & TCGEN05_DEV_FLAG_PAGE_TABLE) != 0) return;
    if (range.overlaps({address, address + sizeof descriptor - 1})) {
        fail(ErrorCode::overlap, what, " overlaps the descriptor");
    }
    if (job.epilogue && range.overlaps({descriptor.epilogue,
                                        descriptor.epilogue + sizeof(tcgen05_dev_epilogue) - 1})) {
        fail(ErrorCode::overlap, what, " overlaps the epilogue's record");
    }
}

}  // namespace

Shape shape_of(Role role, const Job& job, const Extent& extent) {
    const Operation& operation = job.request.operation;
    switch (role) {
    case a:
        return {extent.m, stored_k(operation, extent.k)};
    case b:
        return {extent.k, extent.n};
    case scale_a:
        return {extent.m, scale_blocks(operation, extent.k)};
    case scale_b:
        return {extent.n, scale_blocks(operation, extent.k)};
    case metadata:
        return {extent.m, metadata_words(operation, extent.k)};
    case scale_d:
        if (!job.epilogue || !job.epilogue->blocks) return {extent.m, 0};
        return {extent.m, ceil_div(extent.n, job.epilogue->blocks->block_k)};
    default:
        return {extent.m, extent.n};
    }
}

Job decode(const tcgen05_dev_job& descriptor, std::uint64_t address, const ModelConfig& config,
           const FetchRecord& fetch) {
    require_known_layout(descriptor, address);
    Job job{request_of(descriptor), {descriptor.m, descriptor.n, descriptor.k}, {}};
    job.batches = std::max(descriptor.batches, 1U);
    require_computable(job, config);
    job.k_granule = k_granule(configured(job.request, config));
    tcgen05_dev_epilogue record{};
    if ((descriptor.flags & TCGEN05_DEV_FLAG_EPILOGUE) != 0) {
        record = fetch_epilogue(descriptor.epilogue, address, fetch);
        job.epilogue = decode_epilogue(record, address);
    }
    const Fields fields = fields_of(descriptor, record);
    for (const Role role : all_roles) job.operands[role] = operand_of(fields[role], role, job);
    for (const Role output : {d, scale_d}) {
        if (!job.operands[output].present()) continue;
        require_distinct(output, fields[output], job);
        require_separate(output, descriptor, address, job);
    }
    return job;
}

}  // namespace tcgen05::detail
