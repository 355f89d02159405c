// The legality rules behind `check`. Each throws `Error`, and allocates nothing if all is well.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include <tcgen05/datapath.h>
#include <tcgen05/operation.h>
#include <tcgen05/request.h>
#include <tcgen05/target.h>

namespace tcgen05 {

/// A set of the values 0 to 31 of an enum or an integer type.
template <typename Item>
class SmallSet {
public:
    constexpr SmallSet(std::initializer_list<Item> items) {
        for (const Item item : items) bits_ |= 1U << static_cast<unsigned>(item);
    }

    constexpr bool contains(Item item) const {
        const auto index = static_cast<unsigned>(item);
        return index < capacity && (bits_ >> index & 1) != 0;
    }

    std::vector<Item> items() const {
        std::vector<Item> all;
        for (unsigned index = 0; index < capacity; ++index) {
            if (contains(static_cast<Item>(index))) all.push_back(static_cast<Item>(index));
        }
        return all;
    }

private:
    static constexpr unsigned capacity = 32;
    std::uint32_t bits_ = 0;
};

/// Each field's highest value, such as `highest_in_datapath::step_length`.
namespace highest_in_datapath {
// NOLINTNEXTLINE(cppcoreguidelines-macro-usage)
#define TCGEN05_ROW(type, name, initial, lowest, highest) inline constexpr int name = highest;
TCGEN05_DATAPATH_FIELDS(TCGEN05_ROW)
#undef TCGEN05_ROW
}  // namespace highest_in_datapath

inline constexpr int max_step_length = highest_in_datapath::step_length;
inline constexpr int max_fraction_bits = highest_in_datapath::fraction_bits;

/// The operations that exist on at least one target, the dense ones first.
std::vector<Operation> every_operation();
/// No target has it, but other people's units do: its D is bf16.
bool needs_own_datapath(const Operation& operation);
/// The operation exists on at least one target, or with a datapath of one's own.
void require_legal(const Operation& operation);
/// The operation exists on at least one target.
void require_nvidias(const Operation& operation);
/// With a datapath, it is enough that the target takes the inputs.
void require_legal(const Operation& operation, Target target, bool has_datapath = false);
void require_legal(const Operation& operation, const Datapath& datapath);
void require_restart(const Operation& operation, std::size_t restart_k);
/// M, N and K are within the limits, and K is not 0.
void require_size(std::size_t m, std::size_t n, std::size_t k, std::uint64_t most_macs = max_macs);

SmallSet<unsigned> legal_nibbles(const Operation& operation, Target target);
/// The depth of the target's shallowest modelled instruction. None lies between it and the largest.
std::size_t smallest_instruction_k(const Operation& operation, Target target);

/// Both inputs are e4m3 or e5m2, without scales: all that the older architectures have of f8f6f4.
bool is_plain_fp8(const Operation& operation);

}  // namespace tcgen05
