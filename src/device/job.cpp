#include "device/job.h"

#include <utility>

#include <tcgen05/device/detail/register_file.h>

#include "core/arithmetic/rules.h"
#include "core/mma/check.h"
#include "core/mma/parts.h"
#include "core/mma/view_rules.h"
#include "core/support/text.h"
#include "machine/own_datapath.h"

namespace tcgen05::detail {
namespace {

// Descriptors and operands are copied without swapping bytes.
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the device needs a little-endian host");
static_assert(sizeof(tcgen05_dev_job) == 256);

struct RoleInfo {
    std::string_view name;
    tcgen05_dev_operand tcgen05_dev_job::*field;
};

constexpr std::array<RoleInfo, role_count> roles{{{"A", &tcgen05_dev_job::a},
                                                  {"B", &tcgen05_dev_job::b},
                                                  {"C", &tcgen05_dev_job::c},
                                                  {"D", &tcgen05_dev_job::d},
                                                  {"scale_a", &tcgen05_dev_job::scale_a},
                                                  {"scale_b", &tcgen05_dev_job::scale_b},
                                                  {"metadata", &tcgen05_dev_job::metadata}}};

/// Both ends are included, so that a range can end at the top of the address space.
struct Range {
    std::uint64_t first;
    std::uint64_t last;

    bool overlaps(const Range& other) const { return first <= other.last && other.first <= last; }
};

void require_known_layout(const tcgen05_dev_job& descriptor, std::uint64_t address) {
    if (descriptor.version == 0 || descriptor.version > TCGEN05_DEV_VERSION) {
        throw Fault{TCGEN05_DEV_ERROR_VERSION, address,
                    concat("the version is ", descriptor.version, ", but must be 1 to ",
                           int{TCGEN05_DEV_VERSION})};
    }
    const auto require_zero = [&](std::uint64_t value, std::string_view what) {
        if (value == 0) return;
        throw Fault{TCGEN05_DEV_ERROR_RESERVED, address,
                    concat("the reserved part of ", what, " is ", hex(value), ", but must be 0")};
    };
    // Each version's flags end below the first of the next.
    const std::uint32_t first_unknown_flag =
        descriptor.version == 1 ? TCGEN05_DEV_FLAG_NO_IRQ : 2 * TCGEN05_DEV_FLAG_PAGE_TABLE;
    require_zero(descriptor.flags & ~(first_unknown_flag - 1), "the flags");
    if (descriptor.version > 1) return;
    for (const RoleInfo& role : roles)
        require_zero((descriptor.*role.field).batch_stride, role.name);
    require_zero(descriptor.epilogue | descriptor.page_table | descriptor.tag | descriptor.batches,
                 "the descriptor");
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
    Request empty = configured(job.request, config);
    empty.a.columns = stored_k(operation, k);
    empty.b.rows = k;
    empty.scale_a.columns = empty.scale_b.columns = scale_blocks(operation, k);
    empty.metadata.columns = metadata_words(operation, k);
    require_legal(empty);
}

int word_bits(Role role, const Operation& operation) {
    switch (role) {
    case a:
        return info(operation.a_type).bits;
    case b:
        return info(operation.b_type).bits;
    case c:
    case d:
        return info(operation.d_type).bits;
    case metadata:
        return 32;
    default:
        return operation.scale_type ? info(*operation.scale_type).bits : 0;
    }
}

Operand operand_of(const tcgen05_dev_operand& field, Role role, const Job& job) {
    const std::string_view what = roles[role].name;
    const Operation& operation = job.request.operation;
    const Shape shape = shape_of(role, operation, job.size);
    const bool given =
        (field.address | field.row_stride | field.column_stride | field.container_bits) != 0;
    if (!given && (role == c || shape.columns == 0)) return {};
    if (!given) fail(ErrorCode::shape, what, " is missing");
    if (shape.columns == 0) {
        fail(ErrorCode::shape, what, " is given, but ", name(operation), " takes none");
    }

    const auto bits = static_cast<int>(field.container_bits);
    require_container(what, bits);
    if (bits < word_bits(role, operation)) {
        fail(ErrorCode::buffer, what, " has container_bits ", bits, ", but needs at least ",
             word_bits(role, operation));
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
    return operand;
}

/// The limits on sizes and strides keep an operand's length below 2^63 bytes.
Range range_of(Role role, const Job& job) {
    const Operand& operand = job.operands[role];
    const Shape shape = shape_of(role, job.request.operation, job.size);
    const std::uint64_t last = operand.address + operand.span(shape) - 1;
    if (last < operand.address) {
        fail(ErrorCode::buffer, roles[role].name, " starts at ", hex(operand.address),
             " and runs past the end of the address space");
    }
    return {operand.address, last};
}

/// Where the elements lie, without a buffer.
View layout_of(const tcgen05_dev_operand& field, const Extent& size) {
    return {nullptr,
            0,
            static_cast<int>(field.container_bits),
            size.m,
            size.n,
            field.row_stride,
            field.column_stride};
}

void require_separate_d(const tcgen05_dev_job& descriptor, std::uint64_t address, const Job& job) {
    const View layout = layout_of(descriptor.d, job.size);
    require_distinct_elements(layout);
    const bool in_place = descriptor.c.address == descriptor.d.address &&
                          same_elements(layout, layout_of(descriptor.c, job.size));
    const Range output = range_of(d, job);
    for (const Role role : {a, b, c, scale_a, scale_b, metadata}) {
        if (!job.operands[role].present() || (role == c && in_place)) continue;
        if (output.overlaps(range_of(role, job))) {
            fail(ErrorCode::overlap, "D overlaps ", roles[role].name,
                 ": it may share memory only with a C that has its address and layout");
        }
    }
    const bool on_the_bus = (descriptor.flags & TCGEN05_DEV_FLAG_PAGE_TABLE) == 0;
    if (on_the_bus && output.overlaps({address, address + sizeof descriptor - 1})) {
        fail(ErrorCode::overlap, "D overlaps the descriptor");
    }
}

}  // namespace

Shape shape_of(Role role, const Operation& operation, const Extent& extent) {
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
    default:
        return {extent.m, extent.n};
    }
}

Job decode(const tcgen05_dev_job& descriptor, std::uint64_t address, const ModelConfig& config) {
    require_known_layout(descriptor, address);
    Job job{request_of(descriptor), {descriptor.m, descriptor.n, descriptor.k}, {}};
    require_computable(job, config);
    job.k_granule = k_granule(configured(job.request, config));
    for (const Role role : {a, b, c, d, scale_a, scale_b, metadata}) {
        job.operands[role] = operand_of(descriptor.*roles[role].field, role, job);
    }
    require_separate_d(descriptor, address, job);
    return job;
}

}  // namespace tcgen05::detail
