// The fast kernel for kinds whose terms are single products: what it can take, and how it packs.
#if defined(TCGEN05_KERNELS_PRODUCTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TCGEN05_KERNELS_PRODUCTS_INL_H
#undef TCGEN05_KERNELS_PRODUCTS_INL_H
#else
#define TCGEN05_KERNELS_PRODUCTS_INL_H
#endif

#include "core/kernels/product_step-inl.h"
#include "core/kernels/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tcgen05::kernels::HWY_NAMESPACE {

class ProductKernel {
public:
    static constexpr BlockSize block_size{512, 512};

    static bool serves(const Problem& problem) {
        const Datapath& path = problem.path;
        const bool rounds_to_f16 =
            problem.request.operation.d_type == Format::f16 &&
            path.alignment == Rounding::toward_zero && path.rounding == Rounding::nearest_even &&
            path.min_exponent.value_or(0) <= 0 && !path.sticky &&
            path.underflow == Underflow::gradual && path.overflow != OnOverflow::largest;
        // A product is below 4 x 2^E, and C below 2 x 2^E.
        const int sum_bits = path.fraction_bits + top_bit(4 * problem.instruction_depth) + 2;
        const bool whole_quads = path.schedule == Schedule::chain
                                     ? path.step_length % 4 == 0
                                     : problem.instruction_depth % 8 == 0;
        return (truncates_to_f32(problem) || rounds_to_f16) && whole_quads &&
               path.fraction_bits <= 25 && problem.request.c_shift == 0 &&
               path.accumulator_bits.value_or(sum_bits) >= sum_bits &&
               (problem.scale_format == nullptr ||
                (problem.request.operation.kind == Kind::mxf8f6f4 &&
                 problem.instruction_depth == problem.scale_block));
    }

    /// It has room for `a_slots` instructions of a tile's rows, and `b_slots` of a panel.
    ProductKernel(const Problem& problem, std::size_t a_slots, std::size_t b_slots)
        : problem_(problem),
          a_decoder_(operand_decoder(problem, problem.a_format)),
          b_decoder_(operand_decoder(problem, problem.b_format)),
          depth_(problem.instruction_depth),
          b_depth_(logical_instruction_depth(problem)),
          gathers_(problem.is_sparse() || problem.path.schedule != Schedule::chain),
          words_(b_depth_ * std::max(panel_width, tile_rows)),
          scales_(std::max(panel_width, tile_rows * depth_)),
          a_(a_slots * 3 * tile_rows * depth_),
          b_(b_slots * b_depth_ * packed_b_row, Owner::all_threads) {}

    /// Returns the rows that hold something that this kernel cannot take.
    RowSet pack_a(std::size_t slot, Span rows, Span instruction) {
        const PackedA a = packed_a(slot);
        const std::size_t padded_rows = round_up(rows.size, lanes / 4);
        load_words(part(problem_.request.a, rows, instruction), words_.at(), padded_rows, depth_);
        for (std::size_t row = 0; gathers_ && row < rows.size; ++row) {
            std::uint32_t* offsets = a.b_offsets + row * depth_;
            pair_with_b(problem_, rows.begin + row, instruction, words_.at(row * depth_), offsets);
            for (std::size_t k = 0; k < depth_; ++k) offsets[k] *= packed_b_row;
        }
        const bool scaled = problem_.scale_format != nullptr;
        if (scaled) {  // Once for each element of its row.
            View scales = part(problem_.request.scale_a, rows, {instruction.begin / depth_, 1});
            for (std::size_t row = 0; row < padded_rows; ++row) {
                std::fill_n(scales_.at(row * depth_), depth_,
                            row < rows.size ? scales.get(row, 0) : 0);
            }
        }

        const Decoder decoder = a_decoder_;
        RowSet irregular = 0;
        for (std::size_t i = 0; i < padded_rows * depth_; i += lanes) {
            const Elements each = decode(decoder, words_.at(i), scaled ? scales_.at(i) : nullptr);
            const Ints byte =
                hn::IfThenZeroElse(each.absent, each.field + ints(product_exponent_limit));
            const Ints two_bytes = byte | hn::ShiftLeft<8>(byte);
            store(each.value, a.values + i);
            store(two_bytes | hn::ShiftLeft<16>(two_bytes), a.exponents + i);
            if (HWY_LIKELY(!any(each.irregular))) continue;
            store(hn::VecFromMask(i32, each.irregular), words_.at(i));
            for (std::size_t j = i; j < i + lanes; ++j)
                irregular |= (words_[j] & 1) << (j / depth_);
        }
        return irregular;
    }

    /// Returns the strips that hold something that this kernel cannot take.
    StripSet pack_b(std::size_t slot, Span instruction, Span panel) {
        load_words(part(problem_.request.b, logical(problem_, instruction), panel), words_.at(),
                   b_depth_, panel_width);
        const bool scaled = problem_.scale_format != nullptr;
        if (scaled) {
            const View scales =
                part(problem_.request.scale_b, panel, {instruction.begin / depth_, 1});
            load_words(scales, scales_.at(), panel_width, 1);
        }

        const Decoder decoder = b_decoder_;
        StripSet irregular = 0;
        std::uint32_t* out = b_.at(slot * b_depth_ * packed_b_row);
        for (std::size_t k = 0; k < b_depth_; ++k, out += packed_b_row) {
            Ints bytes = ints(0);
            for (std::size_t strip = 0; strip < panel_strips; ++strip) {
                const Elements each = decode(decoder, words_.at(k * panel_width + strip * lanes),
                                             scaled ? scales_.at(strip * lanes) : nullptr);
                const Ints byte = hn::IfThenElse(
                    each.absent, ints(0xff), ints(f32_bias + product_exponent_limit) - each.field);
                store(each.value, out + strip * lanes);
                bytes = hn::ShiftLeft<8>(bytes) | byte;
                if (any(each.irregular)) irregular |= 1U << strip;
            }
            store(bytes, out + panel_width);
        }
        return irregular;
    }

    /// Returns the rows that it left alone because their sums may not fit in 32 bits.
    RowSet step(std::size_t a_slot, std::size_t b_slot, const TileStep& work) const {
        const StepFunction run =
            gathers_ ? step_function<true>(work.plain) : step_function<false>(work.plain);
        return run(packed_a(a_slot), b_.at(b_slot * b_depth_ * packed_b_row), problem_.path, work);
    }

private:
    using StepFunction = decltype(&ProductStep<false, Result::f16>::run);

    struct Elements {
        Ints value;
        Ints field;      ///< The exponent, biased as in an f32.
        IntMask absent;  ///< Zero, or irregular and replaced by zero.
        IntMask irregular;
    };

    PackedA packed_a(std::size_t slot) const {
        const std::size_t size = tile_rows * depth_;
        return {a_.at(3 * slot * size), a_.at((3 * slot + 1) * size), a_.at((3 * slot + 2) * size),
                depth_};
    }

    static HWY_INLINE Elements decode(const Decoder& decoder, const std::uint32_t* words,
                                      const std::uint32_t* ue8m0_scales) {
        Ints value = decoder.value(load(words));
        Ints field = hn::ShiftRight<f32_fraction_bits>(decoder.power(value));
        const IntMask zero = field == ints(0);
        IntMask nan_or_infinite = field == ints(0xff);
        if (ue8m0_scales != nullptr) {
            const Ints scale = load(ue8m0_scales) & ints(0xff);
            nan_or_infinite = hn::Or(nan_or_infinite, scale == ints(0xff));
            field += scale - ints(f32_bias);
            value += hn::ShiftLeft<f32_fraction_bits>(scale - ints(f32_bias));
        }
        const IntMask out_of_range = hn::Abs(field - ints(f32_bias)) > ints(product_exponent_limit);
        const IntMask irregular = hn::Or(nan_or_infinite, hn::AndNot(zero, out_of_range));
        const IntMask absent = hn::Or(zero, irregular);
        return {hn::IfThenZeroElse(absent, value), field, absent, irregular};
    }

    template <bool Gathers>
    StepFunction step_function(bool plain) const {
        if (problem_.request.operation.d_type == Format::f16)
            return ProductStep<Gathers, Result::f16>::run;
        const int kept_bits = std::min(problem_.path.fraction_bits, problem_.path.result_bits);
        return plain && kept_bits == f32_fraction_bits
                   ? ProductStep<Gathers, Result::plain_f32>::run
                   : ProductStep<Gathers, Result::any_f32>::run;
    }

    const Problem& problem_;
    Decoder a_decoder_;
    Decoder b_decoder_;
    std::size_t depth_;
    std::size_t b_depth_;
    bool gathers_;
    Buffer<std::uint32_t> words_;
    Buffer<std::uint32_t> scales_;
    Buffer<std::uint32_t> a_;
    Buffer<std::uint32_t> b_;
};

}  // namespace tcgen05::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
