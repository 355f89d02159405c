// Which forms exist, and on which targets. The tables follow ptxas 13.4 (PTX 9.4).
#include "gpu/ptx/legality.h"

#include <array>

#include "core/arithmetic/names.h"
#include "core/arithmetic/rules.h"
#include "core/support/parsing.h"
#include "core/support/verdict.h"
#include "gpu/ptx/qualifiers.h"
#include "gpu/warp/form.h"

namespace tcgen05::ptx {
namespace {

using Suffix = Target::Suffix;

constexpr TargetRange nowhere{};
constexpr TargetRange from_80{80, newest_sm};
constexpr TargetRange from_89{89, newest_sm};
constexpr TargetRange from_100f{100, newest_sm, Suffix::f};
constexpr TargetRange sm_120f{120, 121, Suffix::f};
constexpr TargetRange sm_120a{120, 121, Suffix::a};
constexpr TargetRange sm_107f{107, 107, Suffix::f};
constexpr TargetRange tcgen05_i8{100, 110, Suffix::a, {103, 107}};

enum class Types { wide_or_integer, fp8_into_f32, fp8_into_f16, narrow_in_bytes, packed_fp4 };

struct WarpRow {
    Types types;
    bool has_kind;
    std::string_view description;
    TargetRange dense;
    TargetRange sp;
    TargetRange ordered;
};

// clang-format off
constexpr std::array<WarpRow, 7> warp_table{{
    //                       .kind                                  dense      .sp      ordered
    {Types::wide_or_integer, false, "mma",                          from_80,   from_80, from_80},
    {Types::fp8_into_f32,    false, "fp8",                          from_89,   from_89, from_89},
    {Types::fp8_into_f16,    false, "fp8 into f16",                 from_89,   nowhere, sm_120f},
    {Types::fp8_into_f32,    true,  "fp8 with a .kind",             from_100f, nowhere, from_100f},
    {Types::fp8_into_f16,    true,  "fp8 into f16 with a .kind",    from_100f, nowhere, sm_120f},
    {Types::narrow_in_bytes, true,  "fp6, fp4 or MX input",         sm_120f,   nowhere, sm_120f},
    {Types::packed_fp4,      true,  "block-scaled fp4",             sm_120f,   nowhere, sm_120a},
}};
// clang-format on

void require_lower_case_opcode(const Instruction& instruction) {
    const std::string lower = lower_case(instruction.opcode);
    if (!is_mma(instruction)) {
        fail(ErrorCode::operation, "the opcode is ", shortened(instruction.opcode),
             ": use mma, tcgen05.mma or tcgen05.mma.ws");
    }
    if (lower == instruction.opcode) return;
    fail(ErrorCode::operation, "PTX is case-sensitive, so write ", lower);
}

Types types_of(const Operation& operation) {
    if (is_plain_fp8(operation)) {
        return operation.d_type == Format::f32 ? Types::fp8_into_f32 : Types::fp8_into_f16;
    }
    if (warp::has_byte_containers(operation.kind)) return Types::narrow_in_bytes;
    return operation.scale_type ? Types::packed_fp4 : Types::wide_or_integer;
}

std::size_t read_depth(const Qualifiers& qualifiers) {
    qualifiers.require(Role::shape);
    constexpr std::string_view prefix = "m16n8k";
    const std::string shape = qualifiers.text(Role::shape);
    const std::optional<unsigned> k = to_number<unsigned>(shape.substr(shape.find('k') + 1));
    if (!k || shape != concat(prefix, *k)) {
        fail(ErrorCode::shape, "there is no shape .", shortened(shape), ": use .m16n8kK");
    }
    return *k;
}

/// ptxas takes .kind::mxf8f6f4 on fp8 without scales, and assembles the unscaled instruction.
bool scales_are_left_out(const Qualifiers& qualifiers) {
    const std::vector<std::string>& types = qualifiers.all(Role::type);
    return qualifiers.value(Role::kind) == "mxf8f6f4" && !qualifiers.has(Role::block_scale) &&
           !qualifiers.has(Role::scale_vec) && types.size() == 4 &&
           info(parse_format(types[1])).bits == 8 && info(parse_format(types[2])).bits == 8;
}

void require_scale_type(const Operation& operation) {
    if (!operation.scale_type) return;
    const bool has_choice = operation.scale_vec == 4;
    if (*operation.scale_type == Format::ue8m0) return;
    if (has_choice && *operation.scale_type == Format::ue4m3) return;
    fail(ErrorCode::operation, "the scale type is .", name(*operation.scale_type),
         ", but .kind::", name(operation.kind), " with .scale_vec::", operation.scale_vec,
         "X takes ", has_choice ? ".ue4m3 or " : "", ".ue8m0");
}

Operation read_operation(const Qualifiers& qualifiers) {
    const std::vector<std::string>& types = qualifiers.all(Role::type);
    const bool has_scales = qualifiers.has(Role::block_scale);
    if (types.size() != (has_scales ? 5U : 4U)) {
        fail(ErrorCode::operation, "the instruction names ", types.size(),
             " types, but needs those of D, A, B and C",
             has_scales ? ", and then of the scales" : ", and a fifth only with .block_scale");
    }
    Operation operation;
    operation.d_type = parse_format(types[0]);
    operation.a_type = parse_format(types[1]);
    operation.b_type = parse_format(types[2]);
    operation.sparse = qualifiers.has(Role::sparsity);
    operation.saturate = qualifiers.has(Role::satfinite);
    if (scales_are_left_out(qualifiers)) {
        operation.kind = Kind::f8f6f4;
    } else if (qualifiers.has(Role::kind)) {
        operation.kind = parse_kind(qualifiers.value(Role::kind));
    } else {
        PartialOperation partial;
        partial.a_type = operation.a_type;
        operation.kind = complete(partial).kind;
    }
    operation.scale_vec = qualifiers.scale_vec(operation.kind);
    if (operation.scale_vec != 0) operation.scale_type = parse_format(types.back());
    require_scale_type(operation);
    require_nvidias(operation);
    if (types[0] != types[3]) {
        fail(ErrorCode::operation, "D is .", types[0], " and C is .", types[3],
             ", but they must have the same type");
    }
    return operation;
}

std::pair<warp::Form, Needs> read_warp(const Instruction& instruction) {
    require_lower_case_opcode(instruction);
    const Qualifiers qualifiers(instruction);
    qualifiers.require(Role::sync);
    qualifiers.require(Role::aligned);
    const std::size_t k = read_depth(qualifiers);
    if (qualifiers.all(Role::layout) != std::vector<std::string>{"row", "col"}) {
        fail(ErrorCode::operation, "the m16n8 shapes need the layout .row.col, and have no other");
    }
    const warp::Form form{read_operation(qualifiers), k, !qualifiers.value(Role::sparsity).empty()};
    for (const WarpRow& row : warp_table) {
        if (row.types != types_of(form.operation) || row.has_kind != qualifiers.has(Role::kind)) {
            continue;
        }
        warp::require_legal(form);
        const bool is_recent =
            form.operation.scale_vec == 4 && form.operation.scale_type == Format::ue8m0;
        const std::string feature(is_recent ? ".scale_vec::4X with .ue8m0" : row.description);
        const int version = is_recent ? 91 : 0;
        if (!form.operation.sparse) return {form, {row.dense, feature, version}};
        if (!form.ordered_metadata && row.sp.empty()) {
            fail(ErrorCode::operation, feature, " needs .sp::ordered_metadata in place of .sp");
        }
        return {form, {form.ordered_metadata ? row.ordered : row.sp, "sparse " + feature, version}};
    }
    fail(ErrorCode::operation, "6-bit and 4-bit floats need a kind: add .kind::f8f6f4, or a ",
         "block-scaled one");
}

void require_modifiers(const Tcgen05Form& form) {
    const bool collects_a = form.collector.rfind("a::", 0) == 0;
    const bool collects_b = !form.collector.empty() && !collects_a;
    const bool keeps_a = form.collector == "a::fill" || form.collector == "a::use";
    const bool ws = form.ws;
    const bool scaled = form.scale_vec != 0;
    const std::array<std::pair<bool, std::string_view>, 7> conflicts{{
        {ws && form.cta_group != 1, ".ws needs .cta_group::1"},
        {ws && scaled, ".ws has no block scaling: use .kind::tf32, f16, f8f6f4 or i8"},
        {ws && collects_a, ".ws keeps B, not A: use .collector::b0 to b3"},
        {!ws && collects_b, ".collector::b0 to b3 need tcgen05.mma.ws: use .collector::a"},
        {form.ashift && ws, ".ashift does not go with .ws"},
        {form.ashift && scaled, ".ashift does not go with .block_scale"},
        {form.ashift && keeps_a, ".ashift takes only .collector::a::lastuse or discard"},
    }};
    for (const auto& [broken, rule] : conflicts) {
        if (broken) fail(ErrorCode::operation, rule);
    }
}

std::pair<Tcgen05Form, Needs> read_tcgen05(const Instruction& instruction) {
    require_lower_case_opcode(instruction);
    const Qualifiers qualifiers(instruction);
    qualifiers.require(Role::cta_group);
    qualifiers.require(Role::kind);
    Tcgen05Form form;
    form.kind = parse_kind(qualifiers.value(Role::kind));
    form.cta_group = qualifiers.value(Role::cta_group) == "1" ? 1 : 2;
    form.ws = instruction.opcode == "tcgen05.mma.ws";
    form.sparse = qualifiers.has(Role::sparsity);
    form.scale_vec = qualifiers.scale_vec(form.kind);
    form.ashift = qualifiers.has(Role::ashift);
    form.collector = qualifiers.value(Role::collector);
    require_modifiers(form);
    if (form.kind == Kind::i8) return {form, {tcgen05_i8, "tcgen05.mma with .kind::i8"}};
    const std::string scaling = qualifiers.text(Role::scale_vec);
    const int version = scaling.rfind("block", 0) == 0 ? 88 : 0;
    if (form.sparse && form.scale_vec > 1) {
        return {form, {tcgen05_a, concat("tcgen05.mma.sp with .kind::", name(form.kind)), version}};
    }
    if (!qualifiers.value(Role::scale_vec).empty()) {
        return {form, {tcgen05_a, "tcgen05.mma with .scale_vec in place of .block16 or .block32"}};
    }
    return {form,
            {tcgen05_f, version == 0 ? "tcgen05.mma" : "tcgen05.mma with ." + scaling, version}};
}

void require_target(const Needs& needs, Target target, int version, bool warp_level) {
    if (version < needs.version) {
        fail(ErrorCode::target, needs.feature, " needs .version ", needs.version / 10, '.',
             needs.version % 10, " or later");
    }
    if (needs.targets.contains(target)) return;
    std::string hint;
    const Target with_suffix{target.sm, Suffix::a};
    if (needs.targets.contains(with_suffix)) {
        hint = concat(". The GPU has it: build for ", name(with_suffix));
    } else if (warp_level && tcgen05_a.contains(with_suffix)) {
        hint = concat(". ", name(with_suffix), " has these types in tcgen05.mma");
    } else if (!warp_level && sm_120a.contains(with_suffix)) {
        hint = concat(". ", name(target), " has no tensor memory: use mma.sync");
    }
    fail(ErrorCode::target, needs.feature, " needs ", describe(needs.targets), hint);
}

/// Where ptxas assembles what the PTX manual does not have.
std::vector<std::string> departures(const Instruction& instruction, const warp::Form& form,
                                    Target target) {
    const Qualifiers qualifiers(instruction);
    if (!qualifiers.has(Role::kind)) return {};
    std::string rule;
    if (scales_are_left_out(qualifiers)) {
        rule = "needs .block_scale with .kind::mxf8f6f4, and nothing is scaled here";
    } else if (form.k != instruction_k(form.operation)) {
        rule = "has .kind::f8f6f4 only at m16n8k32";
    } else if (!sm_120f.contains(target)) {
        rule = concat("does not have .kind::f8f6f4 on ", name(target));
    } else {
        return {};
    }
    return {concat("ptxas accepts this, but the PTX manual ", rule, ": it runs as ",
                   name(spell(form)))};
}

/// The first qualifier that only sm_107 has, or else nothing.
std::string sm_107_qualifier(const Instruction& instruction) {
    constexpr std::array<std::string_view, 6> starts{
        "kind::ti16", "collector::b::",          "decompress::lut::b",
        "spcompress", "multicast::cluster::32b", "sync_restrict::shared::read::mma::a"};
    if (instruction.opcode.rfind("tcgen05.", 0) != 0) return "";
    for (const std::string& word : instruction.qualifiers) {
        for (const std::string_view start : starts) {
            if (word.rfind(start, 0) == 0) return '.' + shortened(word);
        }
    }
    return "";
}

/// Throws for what is illegal, and returns the warnings.
std::vector<std::string> apply_rules(const Instruction& instruction, Target target, int version,
                                     const GivenOperands* operands) {
    parse_target(name(target));  // Refuses one that does not exist, such as sm_80a.
    if (const std::string gap = why_not_modelled(instruction); !gap.empty()) {
        return {gap + ", so it is not checked"};
    }
    if (const std::string word = sm_107_qualifier(instruction); !word.empty()) {
        require_target({sm_107f, word, 94}, target, version, false);
        return {word + " is not modelled, so only its target is checked"};
    }
    if (!is_mma(instruction)) {
        require_target(read_tcgen05_other(instruction, operands), target, version, false);
        return {};
    }
    if (!instruction.is_warp_level()) {
        const auto [form, needs] = read_tcgen05(instruction);
        require_target(needs, target, version, false);
        if (operands == nullptr) return {};
        return check_operands(form, target, *operands);
    }
    const auto [form, needs] = read_warp(instruction);
    require_target(needs, target, version, true);
    std::vector<std::string> warnings = departures(instruction, form, target);
    if (operands == nullptr) return warnings;
    for (std::string& each : check_operands(form, *operands)) warnings.push_back(std::move(each));
    return warnings;
}

}  // namespace

std::string why_not_modelled(const Instruction& instruction) {
    if (instruction.opcode == "wmma" || instruction.opcode == "wgmma") {
        return instruction.opcode + " is not modelled";
    }
    if (!instruction.is_warp_level()) return "";
    for (const std::string& word : instruction.qualifiers) {
        if (word == "f64" || word == "b1" || word.rfind("m8n8k", 0) == 0) {
            return concat("mma with .", shortened(word),
                          " is not modelled: only the m16n8 shapes are, without f64 and b1");
        }
    }
    return "";
}

bool is_checked(const Instruction& instruction) {
    return why_not_modelled(instruction).empty() && sm_107_qualifier(instruction).empty();
}

bool has_form(const Instruction& instruction) {
    return is_mma(instruction) && is_checked(instruction);
}

Verdict check(const Instruction& instruction, Target target, int version,
              const GivenOperands* operands) {
    return verdict_of([&] { return apply_rules(instruction, target, version, operands); });
}

Verdict check(const Instruction& instruction, Target target) {
    const std::optional<std::vector<Operand>> operands = pasted_operands(instruction);
    if (!operands) return check(instruction, target, newest_version, nullptr);
    const GivenOperands given{*operands};
    return check(instruction, target, newest_version, &given);
}

std::vector<Target> targets(const Instruction& instruction) {
    std::vector<Target> legal;
    for (const Target target : targets()) {
        if (check(instruction, target).legal()) legal.push_back(target);
    }
    return legal;
}

warp::Form warp_form(const Instruction& instruction) {
    if (!instruction.is_warp_level()) {
        fail(ErrorCode::operation, instruction.opcode, " is not a warp-level instruction");
    }
    const std::string gap = why_not_modelled(instruction);
    if (!gap.empty()) fail(ErrorCode::value, gap);
    return read_warp(instruction).first;
}

Tcgen05Form tcgen05_form(const Instruction& instruction) {
    if (instruction.is_warp_level()) fail(ErrorCode::operation, "mma is not a tcgen05 instruction");
    return read_tcgen05(instruction).first;
}

}  // namespace tcgen05::ptx
