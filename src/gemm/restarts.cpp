#include "gemm/restarts.h"

#include <algorithm>

#include <tcgen05/matrix.h>

#include "core/arithmetic/rules.h"
#include "core/mma/parts.h"
#include "core/support/float_mode.h"
#include "core/support/integers.h"
#include "core/support/text.h"
#include "gemm/decoder.h"

namespace tcgen05 {

void add_piece(const View& words, Format format, std::vector<float>& sums) {
    const DefaultFloatMode mode;
    if (format == Format::f32 && words.column_stride == 1 && words.row_stride == words.columns) {
        // The usual case, in a loop that the compiler vectorises.
        const auto* bytes = static_cast<const char*>(words.data) + words.offset * sizeof(float);
        for (float& sum : sums) {
            float value = 0;
            std::memcpy(&value, bytes, sizeof value);
            bytes += sizeof value;
            sum += value;
        }
        return;
    }
    const Decoder value_of(format, sums.size());
    for (std::size_t row = 0; row < words.rows; ++row) {
        for (std::size_t column = 0; column < words.columns; ++column) {
            sums[row * words.columns + column] +=
                static_cast<float>(value_of(words.get(row, column)));
        }
    }
}

void require_restart(const Operation& operation, std::size_t restart_k) {
    if (restart_k == 0) return;
    if (operation.d_type == Format::s32) {
        fail(ErrorCode::operation, "restart_k is ", restart_k, ", but ", name(operation),
             " sums integers exactly, so it needs no restarts");
    }
    if (restart_k % instruction_k(operation) != 0) {
        fail(ErrorCode::value, "restart_k is ", restart_k, ", but must be a multiple of ",
             instruction_k(operation), ", the depth of one instruction of ", name(operation));
    }
}

void require_restart(const Request& settings, std::size_t restart_k) {
    require_restart(settings.operation, restart_k);
    if (restart_k == 0 || restart_k % k_granule(settings) == 0) return;
    fail(ErrorCode::value, "restart_k is ", restart_k, ", but must be a multiple of ",
         k_granule(settings), ", or it would cut the datapath's steps of ",
         settings.datapath->step_length, " products");
}

std::vector<float> sum_of_pieces(Format accumulator, std::size_t m, std::size_t n, std::size_t k,
                                 std::size_t restart_k, const View& c,
                                 const MultiplyPiece& multiply) {
    const std::size_t depth = restart_k != 0 ? std::min(restart_k, k) : k;
    Matrix piece(accumulator, m, n);
    std::vector<float> sums = empty_sums(m * n);
    for (std::size_t first = 0; first < k; first += depth) {
        multiply(first, std::min(depth, k - first), first == 0 ? c : View(), piece);
        add_piece(piece, accumulator, sums);
    }
    return sums;
}

Cycles run_and_require_d(Executor& executor, const Request& request) {
    const Format type = request.operation.d_type;
    // A word that cannot be the result: a wrong integer, or an unlikely NaN in every format.
    const std::uint32_t marker =
        type == Format::s32 ? ~dot(request) : 0xffa5ffa5 & low_bits(info(type).bits);
    request.d.set(0, 0, marker);
    const Cycles cycles = executor.run(request);
    if (request.d.get(0, 0) == marker) {
        fail(ErrorCode::value,
             "the executor did not write D. If it is timing_only, turn that off, or use "
             "mma_timing or gemm_timing for the cycles alone");
    }
    return cycles;
}

}  // namespace tcgen05
