// Works a floating-point tile instruction by instruction. Each row takes the first kernel that can
// take its data: the exact one, a fast one, or the general one.
#if defined(TCGEN05_KERNELS_FLOAT_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TCGEN05_KERNELS_FLOAT_TILES_INL_H
#undef TCGEN05_KERNELS_FLOAT_TILES_INL_H
#else
#define TCGEN05_KERNELS_FLOAT_TILES_INL_H
#endif

#include <optional>
#include <vector>

#include "core/kernels/exact-inl.h"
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
    static BlockSize block_size(const Problem& problem) {
        return ExactKernel::serves(problem) ? ExactKernel::block_size : FastKernel::block_size;
    }

    FloatTiles(const Problem& problem, BlockSize block)
        : problem_(problem),
          instructions_(block.depth / problem.instruction_depth),
          steps_(steps_of_an_instruction(problem)),
          a_slots_(instructions_),
          b_slots_(instructions_ * block.columns / panel_width, Owner::all_threads),
          partial_(tile_rows * panel_width),
          fast_(problem, a_slots_.size(), b_slots_.size()),
          general_(problem),
          minds_small_sums_(problem.path.flush_c != Flush::none ||
                            problem.path.underflow != Underflow::gradual ||
                            problem.path.zero_sign != ZeroSign::positive) {
        if (ExactKernel::serves(problem)) exact_.emplace(problem, a_slots_.size(), b_slots_.size());
    }

    /// A is packed when a step first needs it.
    void pack_a(Span /*rows*/, Span /*depth*/) {
        std::fill(a_slots_.begin(), a_slots_.end(), ASlot{});
    }

    void forget_b() {
        for (BSlot& slot : b_slots_) {
            slot.exact.forget();
            slot.irregular.forget();
        }
    }

    /// Packs what no other thread has taken, for the first kernel. The next one's waits for a need.
    void pack_b(Span depth, Span columns) {
        for (const Span instruction : Pieces(depth, problem_.instruction_depth)) {
            for (const Span panel : Pieces(columns, panel_width)) {
                const std::size_t slot = b_slot(instruction, panel);
                if (!exact_) {
                    pack_fast_b(slot, instruction, panel);
                } else if (b_slots_[slot].exact.claim()) {
                    b_slots_[slot].exact.set(exact_->pack_b(slot, instruction, panel));
                }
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

        exact_misses_ = 0;
        exact_rows_ = 0;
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
    /// What each kernel found in one instruction of an operand. Empty until it has packed that.
    struct ASlot {
        std::optional<RowSet> inexact, irregular;
    };
    struct BSlot {
        Once<bool> exact;
        Once<StripSet> irregular;
    };

    /// After so many steps in a row without a row for the exact kernel, a tile stops trying it.
    static constexpr int most_exact_misses = 4;

    RowSet irregular_rows(Span rows, Span instruction) {
        std::optional<RowSet>& found = a_slots_[instruction.index].irregular;
        if (!found) found = fast_.pack_a(instruction.index, rows, instruction);
        return *found;
    }

    void pack_fast_b(std::size_t slot, Span instruction, Span panel) {
        Once<StripSet>& irregular = b_slots_[slot].irregular;
        if (irregular.claim()) irregular.set(fast_.pack_b(slot, instruction, panel));
    }

    /// Returns the rows that the exact kernel has done.
    RowSet run_exact(Span rows, Span instruction, Span panel, RowSet offered, std::uint32_t* tile) {
        if (!exact_ || exact_misses_ == most_exact_misses) return 0;
        ++exact_misses_;
        std::optional<RowSet>& inexact = a_slots_[instruction.index].inexact;
        if (!inexact) inexact = exact_->pack_a(instruction.index, rows, instruction);
        offered &= ~*inexact;
        if (offered == 0) return 0;
        const std::size_t slot = b_slot(instruction, panel);
        if (!b_slots_[slot].exact.get()) return 0;
        if (HWY_UNLIKELY(minds_small_sums_)) offered &= ~with_small_sums(offered, tile);
        const RowSet done = exact_->step(instruction.index, slot, offered, exact_rows_, tile);
        if (done != 0) exact_misses_ = 0;
        counts_.exact_steps += hwy::PopCount(done);
        return done;
    }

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
        RowSet all_rows = low_bits(static_cast<int>(rows.size));
        exact_rows_ = run_exact(rows, instruction, panel, all_rows, tile);
        all_rows &= ~exact_rows_;
        if (all_rows == 0) return;
        const StripSet all_strips = low_bits(static_cast<int>(ceil_div(panel.size, lanes)));
        const std::size_t slot = b_slot(instruction, panel);
        pack_fast_b(slot, instruction, panel);
        const StripSet irregular = b_slots_[slot].irregular.get() & all_strips;
        const RowSet regular_rows =
            irregular == all_strips ? 0 : all_rows & ~irregular_rows(rows, instruction);

        for (const Step& step : steps_) {
            if (step.lowest_k >= instruction.size) break;
            RowSet offered = regular_rows;
            if (HWY_UNLIKELY(minds_small_sums_)) offered &= ~with_small_sums(offered, tile);
            const RowSet done = offered & ~fast_.step(instruction.index, slot,
                                                      {step, offered, irregular, tile, plain_});
            counts_.fast_steps += hwy::PopCount(done);
            if (HWY_LIKELY(done == all_rows && irregular == 0)) continue;
            plain_ = false;
            for (RowSet rest = all_rows; rest != 0; rest &= rest - 1) {
                const std::size_t row = first_row(rest);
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
    std::vector<ASlot> a_slots_;
    Buffer<BSlot> b_slots_;
    Buffer<std::uint32_t> partial_;
    std::optional<ExactKernel> exact_;
    FastKernel fast_;
    GeneralKernel general_;
    bool minds_small_sums_;
    bool plain_ = false;  ///< As in `TileStep`, for the tile in hand.
    int exact_misses_ = 0;
    RowSet exact_rows_ = 0;  ///< Those that the exact kernel did in the latest step.
    Counts counts_;
};

}  // namespace tcgen05::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
