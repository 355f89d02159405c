#include <tcgen05/operation.h>

#include <array>
#include <tuple>

#include "core/arithmetic/names.h"
#include "core/arithmetic/rules.h"
#include "core/arithmetic/sparsity.h"
#include "core/support/integers.h"
#include "core/support/text.h"

namespace tcgen05 {
namespace {

using F = Format;

struct KindRow {
    std::string_view name;
    SmallSet<Format> inputs;
    SmallSet<Format> outputs;
    std::size_t stored_k;  ///< Of the largest instruction.
    std::size_t chunk_k;
};

constexpr SmallSet<Format> narrow_floats{F::e5m2, F::e4m3, F::e3m2, F::e2m3, F::e2m1};

// In the order of the enum.
constexpr std::array<KindRow, 8> kind_table{{
    {"tf32", {F::tf32}, {F::f32}, 8, 2},
    {"f16", {F::f16, F::bf16}, {F::f32, F::f16}, 16, 4},
    {"f8f6f4", narrow_floats, {F::f32, F::f16}, 32, 4},
    {"i8", {F::u8, F::s8}, {F::s32}, 32, 4},
    {"mxf8f6f4", narrow_floats, {F::f32}, 32, 4},
    {"mxf4", {F::e2m1}, {F::f32}, 64, 8},
    {"mxf4nvf4", {F::e2m1}, {F::f32}, 64, 8},
    {"i4", {F::u4, F::s4}, {F::s32}, 64, 8},
}};

struct Scaling {
    Kind kind;
    std::optional<Format> type;
    int vec;
};

// The first row that fits is the default.
constexpr std::array<Scaling, 10> scaling_table{{
    {Kind::tf32, {}, 0},
    {Kind::f16, {}, 0},
    {Kind::f8f6f4, {}, 0},
    {Kind::i8, {}, 0},
    {Kind::i4, {}, 0},
    {Kind::mxf8f6f4, F::ue8m0, 1},
    {Kind::mxf4, F::ue8m0, 2},
    {Kind::mxf4nvf4, F::ue4m3, 4},
    {Kind::mxf4nvf4, F::ue8m0, 2},
    {Kind::mxf4nvf4, F::ue8m0, 4},
}};

const KindRow& row(Kind kind) { return row_of(kind_table, kind, ErrorCode::operation, "kind"); }

bool inputs_pair_up(const Operation& op) { return op.kind != Kind::f16 || op.a_type == op.b_type; }
bool result_fits_inputs(const Operation& op) { return op.a_type != F::bf16 || op.d_type != F::f16; }
bool saturation_fits(const Operation& op) { return !op.saturate || op.d_type == F::s32; }

void require_type(Kind kind, std::string_view field, Format type, SmallSet<Format> legal) {
    if (legal.contains(type)) return;
    fail(ErrorCode::operation, field, " is ", name(type), ", but kind ", name(kind), " takes ",
         alternatives(legal.items(), [](Format each) { return name(each); }));
}

std::string describe(const Scaling& scaling) {
    if (!scaling.type && scaling.vec == 0) return "no scales";
    return concat("scale_type ", scaling.type ? name(*scaling.type) : "none",
                  scaling.vec != 0 ? concat(" with scale_vec ", scaling.vec) : "");
}

void require_scaling(const Operation& op) {
    for (const Scaling& each : scaling_table) {
        if (each.kind == op.kind && each.type == op.scale_type && each.vec == op.scale_vec) return;
    }
    std::vector<Scaling> legal;
    std::copy_if(scaling_table.begin(), scaling_table.end(), std::back_inserter(legal),
                 [&](const Scaling& each) { return each.kind == op.kind; });
    fail(ErrorCode::operation, "the operation has ",
         describe({op.kind, op.scale_type, op.scale_vec}), ", but kind ", name(op.kind), " takes ",
         alternatives(legal, describe));
}

/// The kind and scaling that a partial operation means, if any does.
const Scaling* default_scaling(const PartialOperation& partial) {
    const auto fits = [&](const Scaling& each) {
        const auto takes = [&](const std::optional<Format>& type) {
            return !type || row(each.kind).inputs.contains(*type);
        };
        return (partial.kind ? each.kind == *partial.kind
                             : takes(partial.a_type) && takes(partial.b_type)) &&
               (!partial.scale_type || each.type == partial.scale_type) &&
               (!partial.scale_vec || each.vec == partial.scale_vec);
    };
    // e2m1 with ue8m0 scales fits two kinds. MXFP4 is what people mean, and twice as fast.
    const Scaling* found = nullptr;
    for (const Scaling& each : scaling_table) {
        const bool is_mxfp4 = each.kind == Kind::mxf4 && partial.scale_type;
        if (fits(each) && (found == nullptr || is_mxfp4)) found = &each;
    }
    return found;
}

/// The kind whose rules best explain why an operation is illegal.
Kind nearest_kind(const Operation& op) {
    if (op.scale_type || op.scale_vec != 0) {
        if (op.a_type == F::e2m1 && op.b_type == F::e2m1) return Kind::mxf4nvf4;
        if (narrow_floats.contains(op.a_type)) return Kind::mxf8f6f4;
    }
    for (std::size_t index = 0; index < kind_table.size(); ++index) {
        if (kind_table[index].inputs.contains(op.a_type)) return static_cast<Kind>(index);
    }
    fail(ErrorCode::operation, "a_type is ", name(op.a_type),
         ", which is not an input type of any kind",
         op.a_type == F::f32 ? ": use tf32 for f32 inputs" : "");
}

void append_operations(const Scaling& scaling, bool sparse, std::vector<Operation>& all) {
    const KindRow& kind = row(scaling.kind);
    for (const Format a : kind.inputs.items()) {
        for (const Format b : kind.inputs.items()) {
            for (const Format d : kind.outputs.items()) {
                for (const bool saturate : {false, true}) {
                    const Operation op{scaling.kind, a,           b,      d,
                                       scaling.type, scaling.vec, sparse, saturate};
                    if (inputs_pair_up(op) && result_fits_inputs(op) && saturation_fits(op)) {
                        all.push_back(op);
                    }
                }
            }
        }
    }
}

auto fields(const Operation& op) {
    return std::tie(op.kind, op.a_type, op.b_type, op.d_type, op.scale_type, op.scale_vec,
                    op.sparse, op.saturate);
}

}  // namespace

std::string_view name(Kind kind) { return row(kind).name; }

Kind parse_kind(std::string_view text) {
    return parse_enum<Kind>(kind_table, text, ErrorCode::operation, "kind");
}

bool operator==(const Operation& left, const Operation& right) {
    return fields(left) == fields(right);
}

bool operator!=(const Operation& left, const Operation& right) { return !(left == right); }

void require_legal(const Operation& operation) {
    const KindRow& kind = row(operation.kind);
    require_type(operation.kind, "a_type", operation.a_type, kind.inputs);
    require_type(operation.kind, "b_type", operation.b_type, kind.inputs);
    if (!needs_own_datapath(operation) || !kind.outputs.contains(F::f32)) {
        require_type(operation.kind, "d_type", operation.d_type, kind.outputs);
    }
    if (!inputs_pair_up(operation)) {
        fail(ErrorCode::operation, "a_type is ", name(operation.a_type), " and b_type is ",
             name(operation.b_type), ", but kind f16 takes the same type for both");
    }
    if (!result_fits_inputs(operation)) {
        fail(ErrorCode::operation, "d_type is ", name(operation.d_type),
             ", but bf16 inputs accumulate in f32 only, or in bf16 with a datapath of your own");
    }
    if (!saturation_fits(operation)) {
        fail(ErrorCode::operation, "saturate is set, but only integers saturate, not kind ",
             kind.name);
    }
    require_scaling(operation);
}

bool needs_own_datapath(const Operation& operation) { return operation.d_type == F::bf16; }

void require_nvidias(const Operation& operation) {
    require_legal(operation);
    if (!needs_own_datapath(operation)) return;
    fail(ErrorCode::operation, "d_type is bf16, but no NVIDIA instruction accumulates in bf16");
}

std::vector<Operation> every_operation() {
    std::vector<Operation> all;
    for (const bool sparse : {false, true}) {
        for (const Scaling& scaling : scaling_table) append_operations(scaling, sparse, all);
    }
    return all;
}

Operation complete(const PartialOperation& partial) {
    if (!partial.a_type && (!partial.kind || row(*partial.kind).inputs.items().size() > 1)) {
        fail(ErrorCode::operation, "a_type is missing");
    }
    Operation op;
    op.a_type = partial.a_type ? *partial.a_type : row(*partial.kind).inputs.items().front();
    op.b_type = partial.b_type.value_or(op.a_type);
    op.d_type = partial.d_type.value_or(info(op.a_type).is_integer() ? F::s32 : F::f32);
    op.sparse = partial.sparse;
    op.saturate = partial.saturate;
    if (const Scaling* scaling = default_scaling(partial)) {
        op.kind = scaling->kind;
        op.scale_type = scaling->type;
        op.scale_vec = scaling->vec;
    } else {  // Illegal: keep what was given, for the message.
        op.scale_type = partial.scale_type;
        op.scale_vec = partial.scale_vec.value_or(0);
        op.kind = partial.kind ? *partial.kind : nearest_kind(op);
    }
    require_legal(op);
    return op;
}

bool is_plain_fp8(const Operation& operation) {
    constexpr SmallSet<Format> fp8{F::e4m3, F::e5m2};
    return operation.kind == Kind::f8f6f4 && fp8.contains(operation.a_type) &&
           fp8.contains(operation.b_type);
}

std::size_t instruction_k(const Operation& operation) {
    return row(operation.kind).stored_k * (operation.sparse ? 2 : 1);
}

std::size_t stored_k(const Operation& operation, std::size_t k) {
    return operation.sparse ? k / 2 : k;
}

std::size_t scale_block_k(const Operation& operation) {
    if (operation.scale_vec <= 0) return 0;
    return instruction_k(operation) / static_cast<std::size_t>(operation.scale_vec);
}

std::size_t scale_blocks(const Operation& operation, std::size_t k) {
    const std::size_t block = scale_block_k(operation);
    return block == 0 ? 0 : ceil_div(k, block);
}

std::size_t chunk_k(const Operation& operation) { return row(operation.kind).chunk_k; }

std::size_t metadata_words(const Operation& operation, std::size_t k) {
    return operation.sparse ? ceil_div(k, chunk_k(operation) * nibbles_per_word) : 0;
}

}  // namespace tcgen05
