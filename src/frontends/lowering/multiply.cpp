// Sends the requests of a plan, and puts their results together.
#include <algorithm>

#include "core/arithmetic/rules.h"
#include "core/mma/parts.h"
#include "core/mma/view_rules.h"
#include "core/support/float_mode.h"
#include "core/support/text.h"
#include "frontends/lowering/limbs.h"
#include "frontends/lowering/planner.h"
#include "gemm/restarts.h"

namespace tcgen05::lowering {
namespace {

/// 255 x 255 times this many is still below 2^31.
constexpr std::size_t longest_integer_chain = 32768;

struct LimbPair {
    const Limb* a;
    const Limb* b;
};

class LoweredProduct {
public:
    LoweredProduct(const Operand& a, const Operand& b, Format out, Executor& executor)
        : execution{plan(a.type, b.type, out)},
          m(a.words.rows),
          n(b.words.rows),
          k(a.words.columns),
          executor_(executor) {
        if (b.words.columns != k) {
            fail(ErrorCode::shape, "K is ", k, " in ", a.name, " and ", b.words.columns, " in ",
                 b.name);
        }
        require_size(m, n, k);
        const DefaultFloatMode mode;
        a_ = lower(a, execution.plan, execution.plan.operation.a_type, b.type.element);
        b_ = lower(b, execution.plan, execution.plan.operation.b_type, a.type.element);
    }

    /// The smallest products come first, since a large accumulator would cut them.
    std::vector<LimbPair> pairs() const {
        std::vector<LimbPair> all;
        for (std::size_t rank = a_.limbs.size() + b_.limbs.size() - 1; rank-- > 0;) {
            for (std::size_t i = 0; i < a_.limbs.size() && i <= rank; ++i) {
                if (rank - i < b_.limbs.size()) all.push_back({&a_.limbs[i], &b_.limbs[rank - i]});
            }
        }
        return all;
    }

    void send(const LimbPair& pair, std::size_t first_k, std::size_t depth, const View& c,
              const MutableView& d) {
        Request whole(execution.plan.operation, pair.a->words.view, pair.b->words.view.transposed(),
                      c, d);
        whole.operation.a_type = pair.a->format;
        whole.operation.b_type = pair.b->format;
        whole.scale_a = a_.scales.view;
        whole.scale_b = b_.scales.view;
        const Request part = part_of(whole, {0, 0, m, n}, first_k, std::min(depth, k - first_k));
        // A request that accumulates in place follows one that has passed the check.
        const bool in_place = c.data == d.data;
        execution.cycles += in_place ? executor_.run(part) : run_and_require_d(executor_, part);
        ++execution.requests;
    }

    Execution execution;
    std::size_t m, n, k;

private:
    Executor& executor_;
    LoweredOperand a_, b_;
};

}  // namespace

FloatProduct multiply_floats(const Operand& a, const Operand& b, const View& c, Format out,
                             std::size_t restart_k, Executor& executor) {
    if (is_integer(a.type.element)) fail(ErrorCode::operation, a.name, " holds integers");
    LoweredProduct product(a, b, out, executor);
    require_restart(product.execution.plan.operation, restart_k);
    const Format accumulator = product.execution.plan.operation.d_type;
    if (accumulator == Format::f32 && restart_k != 0 && restart_k < product.k) {
        Request settings;
        settings.operation = product.execution.plan.operation;
        require_restart(executor.as_run(settings), restart_k);
    }
    if (is_given(c)) {
        if (accumulator != Format::f32) fail(ErrorCode::operation, "C needs an f32 accumulator");
        require_shape("C", c, product.m, product.n, "M x N");
    }
    const auto multiply = [&](std::size_t first_k, std::size_t depth, View start,
                              const MutableView& piece) {
        for (const LimbPair& pair : product.pairs()) {
            product.send(pair, first_k, depth, start, piece);
            start = piece;
        }
    };
    // Adding pieces in f32 would widen an f16 accumulator, which the instruction set has asked for.
    const std::vector<float> sums =
        sum_of_pieces(accumulator, product.m, product.n, product.k,
                      accumulator == Format::f32 ? restart_k : 0, c, multiply);
    const DefaultFloatMode mode;
    return {encode(out, array_of(sums, Dtype::f32, product.m, product.n)), product.execution};
}

IntegerProduct multiply_integers(const Operand& a, const Operand& b, Executor& executor) {
    if (!is_integer(a.type.element)) fail(ErrorCode::operation, a.name, " holds floats");
    LoweredProduct product(a, b, Format::s32, executor);
    Matrix piece(Format::s32, product.m, product.n);
    std::vector<std::int64_t> total(product.m * product.n);
    for (std::size_t first = 0; first < product.k; first += longest_integer_chain) {
        for (const LimbPair& pair : product.pairs()) {
            product.send(pair, first, longest_integer_chain, {}, piece);
            const std::int64_t weight = std::int64_t{pair.a->weight} * pair.b->weight;
            for (std::size_t i = 0; i < total.size(); ++i) {
                total[i] +=
                    weight * static_cast<std::int32_t>(piece.get(i / product.n, i % product.n));
            }
        }
    }
    return {std::move(total), product.execution};
}

}  // namespace tcgen05::lowering
