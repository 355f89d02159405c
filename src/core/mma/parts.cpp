#include "core/mma/parts.h"

#include <algorithm>
#include <numeric>

#include "core/arithmetic/problem.h"
#include "core/arithmetic/rules.h"
#include "core/support/integers.h"
#include "core/support/text.h"
#include "core/support/threads.h"

namespace tcgen05 {

std::size_t k_granule(const Request& request) {
    const Operation& operation = request.operation;
    const std::size_t nvidias = instruction_k(operation);
    if (!request.datapath || request.instruction_k != 0) return nvidias;
    require_legal(operation, *request.datapath);
    return std::lcm(nvidias, Problem(request).instruction_depth * (operation.sparse ? 2 : 1));
}

void require_step_within_instruction(const Operation& operation, const Datapath& path,
                                     std::string_view what) {
    const std::size_t depth = stored_k(operation, instruction_k(operation));
    if (path.within_instruction || static_cast<std::size_t>(path.step_length) <= depth) return;
    fail(ErrorCode::datapath, "the datapath's step_length is ", path.step_length, ", but ", what,
         " ends a step with NVIDIA's instruction, after ", depth, " products of ", name(operation),
         ": shorten the step, or set within_instruction to accept that");
}

Request part_of(const Request& whole, const Tile& tile, std::size_t k, std::size_t depth) {
    const Operation& operation = whole.operation;
    const auto cut = [&](const View& matrix, std::size_t line, std::size_t lines, auto length) {
        if (matrix.empty()) return matrix;
        return matrix.block(line, length(operation, k), lines, length(operation, depth));
    };
    Request part = whole;
    part.a = cut(whole.a, tile.row, tile.height, stored_k);
    part.b = whole.b.block(k, tile.column, depth, tile.width);
    part.scale_a = cut(whole.scale_a, tile.row, tile.height, scale_blocks);
    part.scale_b = cut(whole.scale_b, tile.column, tile.width, scale_blocks);
    part.metadata = cut(whole.metadata, tile.row, tile.height, metadata_words);
    if (!whole.c.empty()) part.c = whole.c.block(tile.row, tile.column, tile.height, tile.width);
    part.d = whole.d.block(tile.row, tile.column, tile.height, tile.width);
    return part;
}

Request transposed(const Request& request) {
    Request result = request;
    std::swap(result.operation.a_type, result.operation.b_type);
    std::swap(result.scale_a, result.scale_b);
    result.a = request.b.transposed();
    result.b = request.a.transposed();
    result.c = request.c.transposed();
    result.d = request.d.transposed();
    return result;
}

std::vector<Request> parts_for_threads(const Request& request, unsigned threads) {
    constexpr std::uint64_t macs_worth_a_thread = 1 << 21;
    constexpr std::size_t granule = 64;  // Whole tiles and whole cache lines.

    const std::uint64_t macs = std::uint64_t{request.m()} * request.n() * request.k();
    const auto parts = std::min<std::uint64_t>(thread_count(threads), macs / macs_worth_a_thread);
    if (parts <= 1) return {};

    const bool by_rows = request.m() >= request.n();
    const std::size_t length = by_rows ? request.m() : request.n();
    const std::size_t share =
        round_up(ceil_div(length, parts), length >= parts * granule ? granule : 1);
    std::vector<Request> requests;
    for (std::size_t first = 0; first < length; first += share) {
        const std::size_t size = std::min(share, length - first);
        const Tile tile =
            by_rows ? Tile{first, 0, size, request.n()} : Tile{0, first, request.m(), size};
        requests.push_back(part_of(request, tile, 0, request.k()));
    }
    return requests;
}

}  // namespace tcgen05
