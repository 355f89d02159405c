#include "device/tiles.h"

#include <algorithm>
#include <numeric>

#include "core/arithmetic/sparsity.h"
#include "core/support/integers.h"
#include "core/support/text.h"

namespace tcgen05::detail {
namespace {

/// Halving the longest side keeps tiles near to cubes, which move the least data for their work.
Extent size_that_fits(const Job& job, std::size_t buffer_bytes) {
    // M and N stay even, so that a tile of packed 4-bit elements always starts on a whole byte.
    const Extent unit{2, job.epilogue && job.epilogue->blocks ? job.epilogue->blocks->block_k : 2,
                      std::lcm(job.k_granule, chunk_k(job.request.operation) * nibbles_per_word)};
    Extent size = job.size;
    while (tile_bytes(job, size) > buffer_bytes) {
        std::size_t Extent::*longest = nullptr;
        for (std::size_t Extent::*side : {&Extent::n, &Extent::k, &Extent::m}) {
            if (size.*side <= unit.*side) continue;
            if (longest == nullptr || size.*side > size.*longest) longest = side;
        }
        if (longest == nullptr) {
            fail(ErrorCode::limit, "accelerator.tile_bytes is ", buffer_bytes, ", but needs to be ",
                 tile_bytes(job, size), ": K can be cut only every ", unit.k, ", and N every ",
                 unit.n);
        }
        size.*longest = unit.*longest << top_bit((size.*longest - 1) / unit.*longest);
    }
    return size;
}

/// Tries up to `cores` - 1 more cuts of M and of N, for the least work on the busiest core.
Extent size_to_share(const Job& job, const Extent& fits, std::size_t cores) {
    constexpr std::size_t rows_unit = 128;    // An instruction of fewer rows is no faster.
    constexpr std::size_t columns_unit = 32;  // Whole scale blocks.
    constexpr std::size_t margin = 32;        // Stands for a tile's loads, against needless cuts.
    const auto cut = [](std::size_t whole, std::size_t most, std::size_t more, std::size_t unit) {
        return std::min(most, round_up(ceil_div(whole, ceil_div(whole, most) + more), unit));
    };
    const auto work = [&](const Extent& size) {
        const std::size_t parts =
            job.batches * ceil_div(job.size.m, size.m) * ceil_div(job.size.n, size.n);
        return ceil_div(parts, cores) * (size.m + margin) * (size.n + margin);
    };
    Extent best = fits;
    for (std::size_t more_m = 0; more_m < cores; ++more_m) {
        for (std::size_t more_n = 0; more_n < cores; ++more_n) {
            const Extent size{cut(job.size.m, fits.m, more_m, rows_unit),
                              cut(job.size.n, fits.n, more_n, columns_unit), fits.k};
            if (work(size) < work(best)) best = size;
        }
    }
    return best;
}

}  // namespace

bool c_shares_d(const Job& job) {
    return !job.epilogue && job.operands[c].container_bits == job.operands[d].container_bits &&
           job.operands[c].by_columns == job.operands[d].by_columns;
}

MutableView buffer_layout(const Job& job, Role role, const Extent& size) {
    Operand operand = job.operands[role];
    if (!operand.present()) {
        if (role != accumulator_role(job)) return {};
        operand.container_bits = info(job.request.operation.d_type).bits;
    }
    Shape lines = operand.as_lines(shape_of(role, job, size));
    if (role == bias && operand.line_stride == 0) lines.rows = 1;
    if (role == bias && operand.item_stride == 0) lines.columns = 1;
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
    for (const Role role : all_roles) {
        if (role != c || !c_shares_d(job)) bytes += buffer_layout(job, role, size).size_bytes;
    }
    return bytes;
}

Extent tile_size(const Job& job, const ModelConfig& config) {
    const Extent fits = size_that_fits(job, config.tile_bytes);
    return config.cores == 1 ? fits : size_to_share(job, fits, config.cores);
}

std::optional<Tile> part_after(const Tile& tile, const Job& job, const Extent& size) {
    Tile next = tile;
    for (std::size_t Extent::*side : {&Extent::n, &Extent::m}) {
        const std::size_t end = tile.first.*side + tile.size.*side;
        next.first.*side = end < job.size.*side ? end : 0;
        next.size.*side = std::min(size.*side, job.size.*side - next.first.*side);
        if (next.first.*side != 0) return next;
    }
    if (++next.batch < job.batches) return next;
    return std::nullopt;
}

}  // namespace tcgen05::detail
