#include "verify/generate/mma_data.h"

#include <tcgen05/generate.h>

#include "gpu/tcgen05/lay_out.h"
#include "gpu/tcgen05/plan.h"

namespace tcgen05::generate {
namespace {

/// The columns of B or C that count, after the shift of `.ws`.
View shifted_in(const Matrix& matrix, const isa::Plan& plan) {
    return matrix.view().block(0, plan.zero_columns.shift(), matrix.rows(), plan.idesc.n);
}

/// Disabled lanes keep C.
void restore_disabled_rows(const isa::Plan& plan, const View& c, Matrix& d) {
    const isa::Tiling& tiling = plan.tiling;
    for (std::size_t index = 0; index < d.rows() * tiling.parts; ++index) {
        const std::size_t cta = index / tiling.rows / isa::quarters;
        const std::size_t quarter = index / tiling.rows % isa::quarters;
        const std::size_t lane = plan.spot(isa::Held::d, quarter, index % tiling.rows, 0).lane;
        if (!plan.is_disabled(cta, lane)) continue;
        const std::size_t row =
            cta * tiling.cta_rows + tiling.first_row(quarter) + index % tiling.rows;
        const std::size_t first = tiling.first_column(quarter);
        for (std::size_t n = first; n < first + tiling.columns; ++n) d.set(row, n, c.get(row, n));
    }
}

/// `plan` is that of the first instruction.
Matrix expected_d(const isa::Plan& plan, TestVector vector) {
    for (std::size_t n = 0; n < plan.idesc.n; ++n) {
        if (!plan.zero_columns.is_zeroed(n / plan.tiling.columns, n % plan.tiling.columns))
            continue;
        for (std::size_t k = 0; k < vector.b.rows(); ++k)
            vector.b.set(k, n + plan.zero_columns.shift(), 0);
    }
    Matrix d(plan.operation.d_type, plan.idesc.m, plan.idesc.n);
    const View c = shifted_in(vector.c, plan);
    Request request = vector.request(d);
    request.b = shifted_in(vector.b, plan);
    request.c = plan.instruction.enable_input_d ? c : View();
    request.c_shift = plan.instruction.scale_input_d;
    mma(request);
    restore_disabled_rows(plan, c, d);
    return d;
}

void flip_signs(Format format, Matrix& words) {
    const std::uint32_t sign = 1U << (info(format).bits - 1);
    for (std::size_t index = 0; index < words.rows() * words.columns(); ++index) {
        const std::size_t row = index / words.columns();
        const std::size_t column = index % words.columns();
        words.set(row, column, words.get(row, column) ^ sign);
    }
}

}  // namespace

Matrix fill_mma_data(Random& random, const ModelConfig& config, isa::Program& program) {
    const isa::Plan plan(program.instructions.front(), config.timing.smem_bytes);
    const Operation& operation = plan.operation;
    const isa::Depth depth{program.instructions.size() * instruction_k(operation),
                           instruction_k(operation)};
    const Generator generator({operation, Target{}, isa::checked_datapath(config, operation),
                               random.word(), plan.idesc.m,
                               plan.idesc.n + plan.zero_columns.shift(), depth.total});
    TestVector vector = generator.at(random.word());
    Matrix d = expected_d(plan, vector);

    // The instruction flips the signs back, so the sums stay at their corners.
    if (plan.idesc.negate_a) flip_signs(operation.a_type, vector.a);
    if (plan.idesc.negate_b) flip_signs(operation.b_type, vector.b);
    Request request = vector.request();
    request.c = shifted_in(vector.c, plan);
    store_inputs(request, depth, program);
    return d;
}

}  // namespace tcgen05::generate
