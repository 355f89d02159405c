#include <algorithm>
#include <array>
#include <limits>

#include "core/arithmetic/sums.h"

namespace tcgen05 {
namespace {

constexpr int limb_bits = 32;

/// Zeros at first, with the lowest first. They are on the stack, because `dot` allocates nothing.
class Limbs {
public:
    explicit Limbs(std::size_t size) : size_(size) { std::fill(begin(), &limbs_.at(size), 0); }

    std::size_t size() const { return size_; }
    std::int64_t* begin() { return limbs_.data(); }
    std::int64_t* end() { return begin() + size_; }
    std::int64_t& operator[](std::size_t at) { return limbs_[at]; }
    std::int64_t operator[](std::size_t at) const { return limbs_[at]; }

private:
    std::array<std::int64_t, 128> limbs_;  ///< Nearly twice the range of a double.
    std::size_t size_;
};

/// Leaves 32 bits in each limb, and returns what is carried out: -1 for a negative number.
std::int64_t propagate_carries(Limbs& limbs) {
    std::int64_t carry = 0;
    for (std::int64_t& limb : limbs) {
        const std::int64_t total = limb + carry;
        limb = total & low_bits(limb_bits);
        carry = (total - limb) / (std::int64_t{1} << limb_bits);
    }
    return carry;
}

/// `more` says that bits below these are set.
Number leading_bits(__uint128_t bits, bool more, int unit, bool negative) {
    if (bits == 0) return {};
    const auto high = static_cast<std::uint64_t>(bits >> 64);
    const int top = high != 0 ? 64 + top_bit(high) : top_bit(static_cast<std::uint64_t>(bits));
    const int shift = std::max(top + 1 - max_significand_bits, 0);
    more |= bits >> shift << shift != bits;
    return {Number::Class::finite, negative,
            static_cast<std::uint64_t>(bits >> shift) | (more ? 1 : 0), unit + top, top - shift};
}

Number leading_bits(const Limbs& limbs, int unit, bool negative) {
    __uint128_t bits = 0;
    bool more = false;
    std::size_t lowest = 0;
    for (std::size_t at = limbs.size(); at-- > 0;) {
        if (bits >> 64 != 0) {
            more |= limbs[at] != 0;
        } else {
            bits = bits << limb_bits | static_cast<std::uint64_t>(limbs[at]);
            lowest = at;
        }
    }
    return leading_bits(bits, more, unit + static_cast<int>(lowest) * limb_bits, negative);
}

/// Terms whose units are this close fit in 128 bits, with a sign and the carries of 256 terms.
constexpr int narrow_range = 127 - 8 - max_significand_bits;

Number narrow_sum(Addends terms, int unit) {
    __int128_t total = 0;
    for (const Addend& term : terms) {
        if (term.value.is_zero()) continue;
        const __int128_t units = __int128_t{term.value.significand} << (term.value.unit() - unit);
        total += term.value.negative ? -units : units;
    }
    return leading_bits(static_cast<__uint128_t>(total < 0 ? -total : total), false, unit,
                        total < 0);
}

}  // namespace

Number exact_sum(Addends terms) {
    int lowest = std::numeric_limits<int>::max();
    int highest = std::numeric_limits<int>::min();
    for (Addend& term : terms) {
        term.kept = term.value;
        if (term.value.is_zero()) continue;
        lowest = std::min(lowest, term.value.unit());
        highest = std::max(highest, term.value.unit());
    }
    if (lowest > highest) return {};
    if (highest - lowest <= narrow_range) return narrow_sum(terms, lowest);

    // Three limbs hold a shifted significand, and a fourth the carries.
    Limbs limbs(static_cast<std::size_t>(highest - lowest) / limb_bits + 4);
    for (const Addend& term : terms) {
        if (term.value.is_zero()) continue;
        const auto offset = static_cast<std::size_t>(term.value.unit() - lowest);
        __uint128_t rest = __uint128_t{term.value.significand} << offset % limb_bits;
        for (std::size_t at = offset / limb_bits; rest != 0; ++at, rest >>= limb_bits) {
            const std::int64_t part = static_cast<std::uint32_t>(rest);
            limbs[at] += term.value.negative ? -part : part;
        }
    }
    const bool negative = propagate_carries(limbs) != 0;
    if (negative) {
        for (std::int64_t& limb : limbs) limb = -limb;
        propagate_carries(limbs);
    }
    return leading_bits(limbs, lowest, negative);
}

}  // namespace tcgen05
