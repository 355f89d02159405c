// Works a floating-point tile instruction by instruction: with a fast kernel where that can take
// the data, and with the general one for the other rows and strips.
#if defined(TCGEN05_KERNELS_FLOAT_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TCGEN05_KERNELS_FLOAT_TILES_INL_H
#undef TCGEN05_KERNELS_FLOAT_TILES_INL_H
#else
#define TCGEN05_KERNELS_FLOAT_TILES_INL_H
#endif

#include <optional>
#include <vector>

#include "core/kernels/general-inl.h"
#include "core/kernels/kernels.h"
#include "core/kernels/product_step-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tcgen05::kernels::HWY_NAMESPACE {

/// In place of a fast kernel, for a datapath that has none.
struct NoFastKernel {
    static constexpr BlockSize block_size{1024, 1024};

    NoFastKernel(const Problem& /*problem*/, std::size_t /*a_slots*/, std::size_t /*b_slots*/) {}
    static RowSet pack_a(std::size_t /*slot*/, Span /*rows*/, Span /*instruction*/) { return ~0U; }
    static StripSet pack_b(std::size_t /*slot*/, Span /*instruction*/, Span /*panel*/) {
        return ~0U;
    }
    static RowSet step(std::size_t /*a_slot*/, std::size_t /*b_slot*/, const TileStep& work) {
        return work.rows;
    }
};

template <typename FastKernel>
class FloatTiles {
public:
    static constexpr BlockSize block_size = FastKernel::block_size;

    FloatTiles(const Problem& problem, BlockSize block)
        : problem_(problem),
          instructions_(block.depth / problem.instruction_depth),
          steps_(steps_of_an_instruction(problem)),
          irregular_rows_(instructions_),
          irregular_strips_(instructions_ * block.columns / panel_width),
          partial_(tile_rows * panel_width),
          fast_(problem, irregular_rows_.size(), irregular_strips_.size()),
          general_(problem),
          minds_small_sums_(problem.path.flush_c != Flush::none ||
                            problem.path.underflow != Underflow::gradual ||
                            problem.path.zero_sign != ZeroSign::positive) {}

    void pack_a(Span rows, Span depth) {
        for (const Span instruction : Pieces(depth, problem_.instruction_depth)) {
            irregular_rows_[instruction.index] = fast_.pack_a(instruction.index, rows, instruction);
        }
    }

    void pack_b(Span depth, Span columns) {
        for (const Span instruction : Pieces(depth, problem_.instruction_depth)) {
            for (const Span panel : Pieces(columns, panel_width)) {
                const std::size_t slot = b_slot(instruction, panel);
                irregular_strips_[slot] = fast_.pack_b(slot, instruction, panel);
            }
        }
    }

    /// The tile holds C's words before, and D's after.
    void multiply(Span rows, Span depth, Span panel, std::uint32_t* tile) {
        const std::size_t count = rows.size * panel_width;
        const bool is_f32 = problem_.request.operation.d_type == Format::f32;
        const Decoder decoder(problem_.d_format);
        IntMask plain = hn::FirstN(i32, lanes);
        for (std::size_t i = 0; i < count; i += lanes) {
            if (!is_f32) store(decoder.value(load(tile + i)), tile + i);
            plain = hn::And(plain, is_plain(load(tile + i)));
        }
        plain_ = hn::AllTrue(i32, plain);
        // A NaN needs a full payload to survive a result with fewer bits.
        for (std::size_t i = 0; !plain_ && i < count; i += lanes) {
            const Ints c = load(tile + i);
            store(hn::IfThenElse(is_nan(c), ints(0x7fffffff), c), tile + i);
        }

        for (const Span instruction : Pieces(depth, problem_.instruction_depth)) {
            if (problem_.path.schedule == Schedule::chain) {
                run_steps(rows, instruction, panel, tile);
            } else {
                std::fill_n(partial_.at(), count, 0);
                run_steps(rows, instruction, panel, partial_.at());
                add_partial_sums(problem_, partial_.at(), tile, count);
            }
        }
        const Encoder encoder(problem_);
        for (std::size_t i = 0; i < count; i += lanes)
            store(encoder.word(load(tile + i)), tile + i);
    }

    Counts counts() const { return counts_; }

private:
    std::size_t b_slot(Span instruction, Span panel) const {
        return panel.index * instructions_ + instruction.index;
    }

    /// Those of `rows` that hold a subnormal sum or -0. A fast kernel's own f32 results are never
    /// tiny or too large, so it needs to know no convention for the other rows.
    HWY_NOINLINE RowSet with_small_sums(RowSet rows, const std::uint32_t* tile) const {
        const Ints min_normal = ints(power_bits(problem_.d_format.min_exponent()));
        RowSet found = 0;
        for (; rows != 0; rows &= rows - 1) {
            Ints small = ints(0);
            for (std::size_t i = 0; i < panel_width; i += lanes) {
                const Ints sum = load(tile + first_row(rows) * panel_width + i);
                small |= hn::IfThenElseZero((sum & ints(0x7fffffff)) < min_normal, sum);
            }
            if (!hn::AllTrue(i32, small == ints(0))) found |= RowSet{1} << first_row(rows);
        }
        return found;
    }

    void run_steps(Span rows, Span instruction, Span panel, std::uint32_t* tile) {
        const RowSet all_rows = low_bits(static_cast<int>(rows.size));
        const StripSet all_strips = low_bits(static_cast<int>(ceil_div(panel.size, lanes)));
        const std::size_t slot = b_slot(instruction, panel);
        const StripSet irregular = irregular_strips_[slot] & all_strips;
        const RowSet regular_rows =
            irregular == all_strips ? 0 : all_rows & ~irregular_rows_[instruction.index];

        for (const Step& step : steps_) {
            if (step.lowest_k >= instruction.size) break;
            RowSet offered = regular_rows;
            if (HWY_UNLIKELY(minds_small_sums_)) offered &= ~with_small_sums(offered, tile);
            const RowSet done = offered & ~fast_.step(instruction.index, slot,
                                                      {step, offered, irregular, tile, plain_});
            counts_.fast_steps += hwy::PopCount(done);
            if (HWY_LIKELY(done == all_rows && irregular == 0)) continue;
            plain_ = false;
            for (std::size_t row = 0; row < rows.size; ++row) {
                const StripSet left = (done >> row & 1) != 0 ? irregular : all_strips;
                if (left == 0) continue;
                general_.step(rows.begin + row, instruction, step, panel, left,
                              tile + row * panel_width);
                ++counts_.general_steps;
            }
        }
    }

    const Problem& problem_;
    std::size_t instructions_;  ///< In a block.
    std::vector<Step> steps_;
    std::vector<RowSet> irregular_rows_;
    std::vector<StripSet> irregular_strips_;
    Buffer<std::uint32_t> partial_;
    FastKernel fast_;
    GeneralKernel general_;
    bool minds_small_sums_;
    bool plain_ = false;  ///< As in `TileStep`, for the tile in hand.
    Counts counts_;
};

}  // namespace tcgen05::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
