#include "gemm/infer.h"

#include <cmath>

#include "core/arithmetic/rules.h"
#include "core/support/integers.h"
#include "core/support/text.h"
#include "gemm/operands.h"

namespace tcgen05 {
namespace {

using Items = ArrayType::Items;

bool holds_integers(const ArrayType& array) {
    return array.items == Items::signed_integers || array.items == Items::unsigned_integers;
}

/// The size of the dimension that has `after` others after it, or 1 if there is none.
std::size_t extent(const ArrayType& array, std::size_t after) {
    return after < array.shape.size() ? array.shape[array.shape.size() - 1 - after] : 1;
}

/// The operations that have all the parts which are named.
std::vector<Operation> matching(const PartialOperation& named) {
    const auto fits = [](const auto& wanted, const auto& part) {
        return !wanted || wanted == part;
    };
    static const std::vector<Operation> all = every_operation();
    std::vector<Operation> found;
    for (Operation each : all) {
        // No target has a bf16 D, but a datapath of one's own has it wherever there is an f32 D.
        if (named.d_type == Format::bf16 && each.d_type == Format::f32) each.d_type = Format::bf16;
        if (fits(named.kind, each.kind) && fits(named.a_type, each.a_type) &&
            fits(named.b_type, each.b_type) && fits(named.d_type, each.d_type) &&
            fits(named.scale_type, each.scale_type) && fits(named.scale_vec, each.scale_vec) &&
            named.sparse == each.sparse && named.saturate == each.saturate) {
            found.push_back(each);
        }
    }
    return found;
}

/// The input format of a kind that has only one.
std::optional<Format> only_input_type(Kind kind) {
    PartialOperation named;
    named.kind = kind;
    const std::vector<Operation> all = matching(named);
    const auto differs = [&](const Operation& each) { return each.a_type != all.front().a_type; };
    if (std::any_of(all.begin(), all.end(), differs)) return std::nullopt;
    return all.front().a_type;
}

/// The dtype's format, if a tensor core could take the array as it is. Bytes that are packed or
/// have scales are raw words, not u8 or s8.
std::optional<Format> own_format(const ArrayType& array, bool is_packed_or_scaled) {
    constexpr SmallSet<Format> never_inputs{Format::f32, Format::s32, Format::ue8m0};
    if (holds_integers(array) && is_packed_or_scaled) return std::nullopt;
    return array.format && !never_inputs.contains(*array.format) ? array.format : std::nullopt;
}

void require_format(std::optional<Format> format, char operand, const ArrayType& array) {
    if (format) return;
    const bool is_signed = array.items == Items::signed_integers;
    const char* integers = is_signed ? "numbers" : "raw words";
    const char* example = is_signed ? "'s8'" : "'bf16'";
    throw UnnamedFormat(
        concat(operand, " holds ", array.dtype, ' ',
               holds_integers(array) ? integers : "values, which are not rounded automatically",
               ": name their format, as in op=", example, " or ", operand, "_type=", example));
}

void infer_input_types(PartialOperation& named, const ProductTypes& types) {
    if (!named.a_type && named.kind) named.a_type = only_input_type(*named.kind);
    if (!named.b_type) {
        named.b_type = own_format(types.b, types.packed || (types.scale_b && !types.f32_scales));
        // B takes a named a_type, unless its own format goes with that.
        if (named.a_type && (!named.b_type || matching(named).empty())) named.b_type = named.a_type;
    }
    if (!named.a_type)
        named.a_type = own_format(types.a, types.packed || (types.scale_a && !types.f32_scales));
    require_format(named.a_type, 'a', types.a);
    require_format(named.b_type, 'b', types.b);
}

/// Whether A's scales, or else B's, have the size that the operation needs.
bool scales_fit(const Operation& operation, const ProductTypes& types) {
    const bool b_is_vector = types.b.shape.size() == 1;
    const bool is_packed =
        types.b.items == Items::e2m1_pairs ||
        (types.packed && holds_integers(types.b) && info(operation.b_type).bits == 4);
    const std::size_t k = extent(types.b, b_is_vector ? 0 : 1) * (is_packed ? 2 : 1);
    const std::size_t n = b_is_vector ? 1 : extent(types.b, 0);
    const ArrayType& scales = types.scale_a ? *types.scale_a : *types.scale_b;
    const std::size_t blocks = scale_blocks(operation, k);
    if (!types.interleaved) return extent(scales, 0) == blocks;
    const std::size_t lines = types.scale_a ? extent(types.a, 1) : n;
    return extent(scales, 0) * extent(scales, 1) == round_up(lines, 128) * round_up(blocks, 4);
}

Operation only_one(const std::vector<Operation>& fitting) {
    if (fitting.size() == 1) return fitting.front();
    std::string names;
    for (const Operation& each : fitting) names += (names.empty() ? "" : " and ") + name(each);
    const bool same_kind = fitting.front().kind == fitting.back().kind;
    const char* part = fitting.front().scale_type ? "scale_vec" : "d_type";
    fail(ErrorCode::operation, "the arrays fit ", names, ": pass ", same_kind ? part : "kind",
         " or op");
}

/// The one operation that takes scales of this dtype and shape.
Operation infer_from_scales(PartialOperation named, const ProductTypes& types) {
    const ArrayType& scales = types.scale_a ? *types.scale_a : *types.scale_b;
    if (!named.scale_type && scales.format == Format::ue8m0) named.scale_type = Format::ue8m0;
    if (!named.scale_type && scales.format == Format::e4m3) named.scale_type = Format::ue4m3;
    std::vector<Operation> scaled;
    std::vector<Operation> fitting;
    for (const Operation& each : matching(named)) {
        if (!each.scale_type) continue;
        scaled.push_back(each);
        if (scales_fit(each, types)) fitting.push_back(each);
    }
    // Where nothing fits, `complete` or the check of the shapes says what is wrong.
    if (scaled.empty()) return complete(named);
    if (!named.scale_type && (!named.kind || scaled.size() > 1)) {
        throw UnnamedFormat(concat(types.scale_a ? "scale_a" : "scale_b", " holds ", scales.dtype,
                                   ", which does not say what its format is: pass "
                                   "scale_type='ue8m0' or 'ue4m3', or op. For one factor on the "
                                   "whole product, use gemm's alpha, and for f32 scales its "
                                   "recipe='per_row' or 'per_block'"));
    }
    return fitting.empty() ? scaled.front() : only_one(fitting);
}

/// Fills in the parts that a `Quantised` settles. The other operand keeps its own format if that
/// goes with them, and otherwise takes the one that the `Quantised` was made to meet.
void take_parts_of_quantised(PartialOperation& named, const ProductTypes& types) {
    const bool is_a = types.a.quantised.has_value();
    const ArrayType& own = is_a ? types.a : types.b;
    const ArrayType& other = is_a ? types.b : types.a;
    const ArrayType::Origin origin = own.quantised.value_or(ArrayType::Origin());
    if (!named.scale_type && origin.scale_type != Format::f32) named.scale_type = origin.scale_type;
    if (origin.made_for) {
        named.sparse = named.sparse || origin.made_for->sparse;
        named.saturate = named.saturate || origin.made_for->saturate;
    }
    std::optional<Format>& own_type = is_a ? named.a_type : named.b_type;
    std::optional<Format>& other_type = is_a ? named.b_type : named.a_type;
    if (!own_type) own_type = own.format;
    if (other_type) return;
    other_type =
        other.quantised ? other.format : own_format(other, types.packed || named.scale_type);
    if (other.quantised || (other_type && !matching(named).empty())) return;
    other_type = own_type;
    if (origin.made_for && own_type == (is_a ? origin.made_for->a_type : origin.made_for->b_type)) {
        other_type = is_a ? origin.made_for->b_type : origin.made_for->a_type;
    }
}

/// The operation that a `Quantised` was made for, if the rest allows it, or else the one that fits.
Operation infer_from_quantised(PartialOperation named, const ProductTypes& types) {
    take_parts_of_quantised(named, types);
    const ArrayType::Origin a = types.a.quantised.value_or(ArrayType::Origin());
    const ArrayType::Origin b = types.b.quantised.value_or(ArrayType::Origin());
    const std::size_t block_k = named.scale_type ? (types.a.quantised ? a : b).block_k : 0;
    std::vector<Operation> fitting;
    std::vector<Operation> intended;
    for (const Operation& each : matching(named)) {
        if (scale_block_k(each) != block_k) continue;
        fitting.push_back(each);
        if (each == a.made_for || each == b.made_for) intended.push_back(each);
    }
    if (!intended.empty()) return only_one(intended);
    // Where nothing fits, `complete` or `gemm` says what is wrong.
    return block_k == 0 || fitting.empty() ? complete(named) : only_one(fitting);
}

bool is_value_of(Format format, double value) {
    const bool is_integer = info(format).is_integer();
    if (std::isnan(value)) return !is_integer;
    const Overflow overflow = is_integer ? Overflow::saturate : Overflow::special;
    return decode(format, encode(format, value, overflow)) == value;
}

void require_exact_c(const Operation& operation, const ProductTypes& types) {
    const DefaultFloatMode mode;
    const ArrayType& c = *types.c;
    const Format format = c_value_type(operation, types.scaled_in_f32);
    const bool widens = format == Format::f32 && c.format;
    if (holds_integers(c) || c.format == format || widens) return;
    if (types.c_value && is_value_of(format, *types.c_value)) return;
    throw UnnamedFormat(concat("c holds ", c.dtype,
                               " values, which are not rounded automatically: convert it, or pass "
                               "d_type='",
                               name(operation.d_type), "'"));
}

}  // namespace

Operation infer_operation(PartialOperation named, const ProductTypes& types) {
    if (!named.d_type && types.c_is_accumulator && types.c && types.c->format == Format::f16) {
        named.d_type = Format::f16;
    }
    if (types.a.quantised || types.b.quantised) return infer_from_quantised(named, types);
    infer_input_types(named, types);
    const Operation operation = (types.scale_a || types.scale_b) && !types.f32_scales
                                    ? infer_from_scales(named, types)
                                    : complete(named);
    if (types.c && !named.d_type) require_exact_c(operation, types);
    return operation;
}

}  // namespace tcgen05
