// The parameters of a matrix unit's floating-point adder. See docs/arithmetic.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tcgen05/datapath_fields.h>
#include <tcgen05/operation.h>
#include <tcgen05/target.h>

namespace tcgen05 {

enum class Rounding {
    toward_zero = 0,
    nearest_even = 1,
    down = 2,
    up = 3,
    odd = 4,           ///< Toward zero, with the last bit set if anything was lost.
    nearest_away = 5,  ///< Ties go away from zero.
};

enum class Schedule {
    chain = 0,  ///< Each step's result is the next step's C.
    /// Warp-level fp8 on sm_90 and sm_100. Each instruction widens its operands to f16, chains the
    /// products with k mod 4 < 2 and then the rest from +0, and adds C last, to nearest even.
    split_then_add = 1,
};

/// How a step adds its terms.
enum class Summation {
    window = 0,  ///< Cut to F bits below the largest exponent, added, and rounded once.
    exact = 1,   ///< Added exactly, and rounded once.
    serial = 2,  ///< One at a time, each addition rounded: a chain of fused multiply-adds.
    tree = 3,    ///< Neighbours in pairs, then the pairs in pairs, each addition rounded.
};

/// The order of a step's products, here for L = 8.
enum class Order {
    ascending = 0,
    descending = 1,
    even_then_odd = 2,  ///< 0 2 4 6 1 3 5 7
    halves = 3,         ///< 0 4 2 6 1 5 3 7, so that each level of a tree pairs i with i + n/2.
};

enum class Products {
    exact = 0,
    overflowing = 1,  ///< Exact, but infinite beyond the range of D.
    rounded = 2,      ///< Each becomes a word of D's format first.
};

/// Where C joins the products.
enum class CEntry {
    with_products = 0,   ///< As one more term: the first of a chain, and the last of a tree.
    after_rounding = 1,  ///< Their sum becomes a word, and a rounded addition adds C.
    own_window = 2,      ///< Their unrounded sum and C are aligned in a second window.
};

/// What has the exponent of its leading bit when E is found.
enum class Normalise {
    none = 0,
    operands = 1,  ///< Subnormal operands, and a subnormal C.
    products = 2,  ///< Those, and each product or group.
};

/// What becomes of a subnormal input.
enum class Flush {
    none = 0,
    keep_sign = 1,
    positive = 2,  ///< It becomes +0, and so does -0.
};

/// When a tiny result becomes zero.
enum class Underflow {
    gradual = 0,
    flush_word = 1,             ///< If its word is subnormal.
    flush_after_rounding = 2,   ///< If it is subnormal when rounded to full precision, as on x86.
    flush_before_rounding = 3,  ///< If the unrounded sum is.
};

/// What a finite sum gives if it is too large for D.
enum class OnOverflow {
    infinity = 0,
    ieee = 1,  ///< Infinity, or the largest number if the rounding goes that way.
    largest = 2,
};

enum class ZeroSign {
    positive = 0,
    underflow = 1,  ///< An underflow keeps its sign. An exact zero is +0.
    ieee = 2,       ///< Also, -0 + -0 is -0, and x - x is -0 when rounding down.
};

std::string_view name(Rounding rounding);
std::string_view name(Schedule schedule);

// NOLINTBEGIN(cppcoreguidelines-macro-usage,bugprone-macro-parentheses)

/// The fields are in <tcgen05/datapath_fields.h>. For a what-if, start from `datapath(operation)`
/// and change one.
struct Datapath {
    using OptionalInt = std::optional<int>;
    using Word = std::uint32_t;
#define TCGEN05_DETAIL_ROW(type, name, initial, lowest, highest) type name = initial;
    TCGEN05_DATAPATH_FIELDS(TCGEN05_DETAIL_ROW)
#undef TCGEN05_DETAIL_ROW
};

struct OperationDatapath {
    Operation operation;
    Datapath datapath;
};

/// The same fields, each optional, for all of a machine's operations. One that is left out keeps
/// the value of the operation's base: its entry in `operations`, or else the datapath named by
/// `like`, or else the target's. A `min_exponent` that is given but empty means no floor.
struct PartialDatapath {
#define TCGEN05_DETAIL_ROW(type, name, initial, lowest, highest) \
    std::optional<decltype(Datapath::name)> name;
    TCGEN05_DATAPATH_FIELDS(TCGEN05_DETAIL_ROW)
#undef TCGEN05_DETAIL_ROW
    std::string like{};
    std::vector<OperationDatapath> operations{};
};

// NOLINTEND(cppcoreguidelines-macro-usage,bugprone-macro-parentheses)

bool operator==(const Datapath& left, const Datapath& right);
bool operator!=(const Datapath& left, const Datapath& right);

/// The target's datapath for a floating-point operation. Integer sums are exact and have none.
Datapath datapath(const Operation& operation, Target target = {});

/// The target's datapath for the operation, with the given fields changed. One description serves
/// all of a machine's operations, so a field acts only where it has a meaning: `group_size` on mxf4
/// and mxf4nvf4, `schedule` on unscaled e4m3 and e5m2, and `result_bits` up to what an f16 D holds.
/// Integer operations are exact and get no datapath.
std::optional<Datapath> complete(const PartialDatapath& partial, const Operation& operation,
                                 Target target = {});

}  // namespace tcgen05
