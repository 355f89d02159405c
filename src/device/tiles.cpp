#include "device/tiles.h"

#include <algorithm>
#include <numeric>

#include "core/arithmetic/sparsity.h"
#include "core/support/integers.h"
#include "core/support/text.h"

namespace tcgen05::detail {

bool c_shares_d(const Job& job) {
    return job.operands[c].container_bits == job.operands[d].container_bits &&
           job.operands[c].by_columns == job.operands[d].by_columns;
}

MutableView buffer_layout(const Job& job, Role role, const Extent& size) {
    const Operand& operand = job.operands[role];
    if (!operand.present()) return {};
    const Shape lines = operand.as_lines(shape_of(role, job.request.operation, size));
    const std::size_t pitch = round_up(lines.columns, operand.container_bits == 4 ? 2 : 1);
    const MutableView view{nullptr,
                           operand.bytes(lines.rows * pitch),
                           operand.container_bits,
                           lines.rows,
                           lines.columns,
                           pitch};
    return operand.by_columns ? view.transposed() : view;
}

std::size_t tile_bytes(const Job& job, const Extent& size) {
    std::size_t bytes = 0;
    for (const Role role : {a, b, c, d, scale_a, scale_b, metadata}) {
        if (role != c || !c_shares_d(job)) bytes += buffer_layout(job, role, size).size_bytes;
    }
    return bytes;
}

Extent tile_size(const Job& job, std::size_t buffer_bytes) {
    const std::size_t least_k =
        std::lcm(job.k_granule, chunk_k(job.request.operation) * nibbles_per_word);
    // Halving the longest side keeps tiles near to cubes, which move the least data for their work.
    // No side shrinks to 1, so that a tile of packed 4-bit elements always starts on a whole byte.
    Extent size = job.size;
    while (tile_bytes(job, size) > buffer_bytes) {
        std::size_t* longest = &size.n;
        if (size.k > least_k && size.k > *longest) longest = &size.k;
        if (size.m > *longest) longest = &size.m;
        if (*longest <= 2) {  // Only with a long step that is no power of two.
            fail(ErrorCode::limit, "accelerator.tile_bytes is ", buffer_bytes, ", but needs to be ",
                 tile_bytes(job, size), ": the datapath's steps let K be cut only every ", least_k);
        }
        const std::size_t unit = longest == &size.k ? least_k : 1;
        *longest = unit << top_bit((*longest - 1) / unit);
    }
    return size;
}

std::optional<Tile> tile_after(const Tile& tile, const Extent& whole, const Extent& size) {
    Tile next = tile;
    for (std::size_t Extent::*side : {&Extent::k, &Extent::n, &Extent::m}) {
        const std::size_t end = tile.first.*side + tile.size.*side;
        next.first.*side = end < whole.*side ? end : 0;
        next.size.*side = std::min(size.*side, whole.*side - next.first.*side);
        if (next.first.*side != 0) return next;
    }
    return std::nullopt;
}

}  // namespace tcgen05::detail
