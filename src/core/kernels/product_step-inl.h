// One fused sum of single products, on packed operands. Pass 1 finds E on bytes. Pass 2 takes
// each product in f32, where it is exact, scales it by 2^(F-E) and truncates it to an integer.
#if defined(TCGEN05_KERNELS_PRODUCT_STEP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TCGEN05_KERNELS_PRODUCT_STEP_INL_H
#undef TCGEN05_KERNELS_PRODUCT_STEP_INL_H
#else
#define TCGEN05_KERNELS_PRODUCT_STEP_INL_H
#endif

#include "core/kernels/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tcgen05::kernels::HWY_NAMESPACE {

/// Elements from 2^-48 to 2^48 have exact products that cannot make a result overflow or underflow,
/// and exponents that add up within a byte.
constexpr int product_exponent_limit = 48;

/// A packed row of B: the values of each strip, then one vector of exponents, with a byte for each
/// strip in every lane.
constexpr std::uint32_t packed_b_row = panel_width + lanes;

/// One instruction of a tile's rows. Each member is `tile_rows` x `depth`.
struct PackedA {
    std::uint32_t* values;
    /// In all four bytes. Minus B's byte it is the product's exponent, biased as in an f32, or 0.
    std::uint32_t* exponents;
    std::uint32_t* b_offsets;  ///< Only if the kernel gathers.
    std::size_t depth;
};

enum class Result {
    plain_f32,  ///< All 23 bits, on top of sums that are `is_plain`.
    any_f32,
    f16,
};

/// Zero, or finite and no smaller than a product can be. Such a sum stays harmless through every
/// fast step: what cancellation leaves of it is too coarse to be cut again.
HWY_INLINE IntMask is_plain(Ints sum) {
    const Ints magnitude = sum & ints(0x7fffffff);
    return hn::Or(magnitude == ints(0),
                  hn::And(magnitude > ints(power_bits(-2 * product_exponent_limit)),
                          magnitude < ints(f32_exponent_mask)));
}

template <bool Gathers, Result Kind>
class ProductStep {
public:
    /// Returns the rows that it left alone because their sums may not fit in 32 bits.
    static HWY_NOINLINE RowSet run(const PackedA& a, const std::uint32_t* b, const Datapath& path,
                                   const TileStep& work) {
        const auto [step, rows, skipped, tile, plain] = work;
        const ProductStep self(a, b, step, path);
        // All of pass 1 comes first, so that pass 2 never waits for it.
        Vectors<Ints, tile_rows> exponents;
        for (RowSet left = rows; left != 0; left &= left - 1) {
            exponents[first_row(left)] = self.largest_exponents(first_row(left));
        }
        RowSet overflowed = 0;
        for (RowSet left = rows; left != 0; left &= left - 1) {
            const std::size_t row = first_row(left);
            if (HWY_UNLIKELY(
                    !self.add_products(row, exponents[row], skipped, tile + row * panel_width))) {
                overflowed |= RowSet{1} << row;
            }
        }
        return overflowed;
    }

private:
    static constexpr int lowest = -2 * product_exponent_limit;
    /// So many products, on top of a sum below 2^30, cannot wrap around to below 2^30 again.
    static constexpr std::size_t run_length = 16;

    ProductStep(const PackedA& a, const std::uint32_t* b, const Step& step, const Datapath& path)
        : a_{a.values + step.first, a.exponents + step.first, a.b_offsets + step.first, a.depth},
          b_(Gathers ? b : b + step.first * packed_b_row),
          count_(step.count),
          fraction_bits_(path.fraction_bits),
          result_bits_(path.result_bits),
          min_exponent_(std::max(path.min_exponent.value_or(lowest), lowest)) {}

    HWY_INLINE const std::uint32_t* b_row(std::size_t row, std::size_t k) const {
        return b_ + (Gathers ? a_.b_offsets[row * a_.depth + k] : k * packed_b_row);
    }

    HWY_INLINE Bytes exponents(std::size_t row, std::size_t k) const {
        return hn::SaturatedSub(hn::BitCast(u8, broadcast(a_.exponents + row * a_.depth + k)),
                                hn::BitCast(u8, load(b_row(row, k) + panel_width)));
    }

    /// Pass 1, on every strip at once. `align` needs to see where there is no product at all.
    HWY_INLINE Ints largest_exponents(std::size_t row) const {
        const int floor = Kind == Result::any_f32 ? 0 : min_exponent_ + f32_bias;
        Bytes largest = hn::Set(u8, static_cast<std::uint8_t>(floor));
        for (std::size_t k = 0; k < count_; k += 4) {
            largest =
                hn::Max(largest, hn::Max(hn::Max(exponents(row, k), exponents(row, k + 1)),
                                         hn::Max(exponents(row, k + 2), exponents(row, k + 3))));
        }
        return hn::BitCast(i32, largest);
    }

    /// Pass 2. False if a sum may have overflowed.
    HWY_INLINE bool add_products(std::size_t row, Ints exponents, StripSet skipped,
                                 std::uint32_t* out) const {
        const Vectors<Ints, panel_strips> powers{
            hn::ShiftRight<1>(exponents), hn::ShiftLeft<7>(exponents), hn::ShiftLeft<15>(exponents),
            hn::ShiftLeft<23>(exponents)};
        Vectors<Floats, panel_strips> scale;
        Vectors<Ints, panel_strips> sum;
        TCGEN05_UNROLL
        for (std::size_t strip = 0; strip < panel_strips; ++strip) {
            const Ints c = load(out + strip * lanes);
            const Ints largest = hn::Max(powers[strip] & ints(f32_exponent_mask), c_power(c));
            const Floats plain = reciprocal(as_floats(largest), fraction_bits_);
            const Alignment alignment = Kind == Result::plain_f32
                                            ? Alignment{plain, as_floats(c) * plain}
                                            : align(largest, c, lowest, fraction_bits_);
            scale[strip] = alignment.scale;
            sum[strip] = truncate(alignment.c);
        }

        const bool can_overflow = (4 * count_ + 2) << fraction_bits_ > 1U << 31;
        for (std::size_t quad = 0; quad < count_;) {
            TCGEN05_UNROLL
            for (std::size_t i = 0; i < 4; ++i) {
                const Floats a = as_floats(broadcast(a_.values + row * a_.depth + quad + i));
                const std::uint32_t* b = b_row(row, quad + i);
                TCGEN05_UNROLL
                for (std::size_t strip = 0; strip < panel_strips; ++strip) {
                    const Floats product = a * as_floats(load(b + strip * lanes));
                    sum[strip] = accumulate(sum[strip], truncate(product * scale[strip]));
                }
            }
            quad += 4;
            if (can_overflow && (quad % run_length == 0 || quad == count_)) {
                const Ints highest = hn::Max(hn::Max(sum[0], sum[1]), hn::Max(sum[2], sum[3]));
                const Ints least = hn::Min(hn::Min(sum[0], sum[1]), hn::Min(sum[2], sum[3]));
                if (HWY_UNLIKELY(any(hn::Max(highest, hn::Not(least)) > ints((1 << 30) - 1))))
                    return false;
            }
        }

        TCGEN05_UNROLL
        for (std::size_t strip = 0; strip < panel_strips; ++strip) {
            if (HWY_UNLIKELY((skipped >> strip & 1) != 0)) continue;
            store(result(sum[strip], scale[strip], load(out + strip * lanes)), out + strip * lanes);
        }
        return true;
    }

    /// 2^exponent of C. An f32 that is zero or subnormal is cut to nothing beside any product.
    static HWY_INLINE Ints c_power(Ints c) {
        const Ints power = c & ints(f32_exponent_mask);
        if constexpr (Kind != Result::f16) return power;
        return hn::IfThenZeroElse(power == ints(0), hn::Max(power, ints(power_bits(-14))));
    }

    HWY_INLINE Ints result(Ints sum, Floats scale, Ints c) const {
        const Floats rounded = hn::ConvertTo(f32, sum);  // Toward zero, as the tensor core does.
        Ints value = bits_of(rounded * reciprocal(scale));
        if constexpr (Kind == Result::plain_f32) {
            return value;
        } else if constexpr (Kind == Result::any_f32) {
            value &= keeping(result_bits_);
            c &= keeping(std::min(result_bits_, fraction_bits_));
        } else {
            const Ints sticky = hn::IfThenZeroElse(truncate(rounded) == sum, ints(1));
            value = nearest_f16(value | sticky);
        }
        return unless_unchanged(scale, value, c);
    }

    static HWY_INLINE Ints keeping(int fraction_bits) {
        return splat(~low_bits(f32_fraction_bits - fraction_bits));
    }

    HWY_INLINE Ints nearest_f16(Ints value) const {
        const Ints power = hn::Max(value & ints(f32_exponent_mask), ints(power_bits(-14)));
        const Floats unit = as_floats(power - ints(result_bits_ << f32_fraction_bits));
        const Floats rounded = hn::Round(as_floats(value) * reciprocal(unit)) * unit;
        const Floats infinity = hn::CopySignToAbs(as_floats(ints(f32_exponent_mask)), rounded);
        return bits_of(
            hn::IfThenElse(hn::Abs(rounded) >= hn::Set(f32, 0x1p16F), infinity, rounded));
    }

    PackedA a_;
    const std::uint32_t* b_;
    std::size_t count_;
    int fraction_bits_;
    int result_bits_;
    int min_exponent_;
};

}  // namespace tcgen05::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
