// Which target has which operations, and with which datapath. docs/arithmetic.md has the sources.
#include <tcgen05/target.h>

#include <algorithm>
#include <array>

#include <tcgen05/named_datapaths.h>

#include "core/arithmetic/rules.h"
#include "core/support/text.h"

namespace tcgen05 {
namespace {

struct ArchRow {
    Arch value;
    std::string_view name;
    std::string_view gpus;
};

constexpr std::array<ArchRow, 11> arch_table{{
    {Arch::sm_70, "sm_70", "V100"},
    {Arch::sm_75, "sm_75", "Turing"},
    {Arch::sm_80, "sm_80", "A100"},
    {Arch::sm_86, "sm_86", "other Ampere"},
    {Arch::sm_89, "sm_89", "Ada"},
    {Arch::sm_90, "sm_90", "H100, H200"},
    {Arch::sm_100, "sm_100", "B200"},
    {Arch::sm_103, "sm_103", "B300"},
    {Arch::sm_110, "sm_110", "Jetson Thor"},
    {Arch::sm_120, "sm_120", "RTX 50"},
    {Arch::sm_121, "sm_121", "GB10"},
}};

const ArchRow& arch_row(Arch arch) {
    for (const ArchRow& each : arch_table) {
        if (each.value == arch) return each;
    }
    fail(ErrorCode::target, "the architecture sm_", static_cast<int>(arch), " is not modelled");
}

// In the order of the enum.
constexpr std::array<std::string_view, 3> instruction_names{"tcgen05", "mma", "wgmma"};

/// A datapath before the type of D is known.
struct Adder {
    int step_length;
    int fraction_bits;
    std::optional<int> min_exponent_f32;
    std::optional<int> min_exponent_f16;
    int result_bits_f32 = 23;
    int group_size = 1;
    Schedule schedule = Schedule::chain;
};

constexpr Adder volta_f16{4, 23, {}, -19};
constexpr Adder ampere_tf32{4, 24, -132, {}};
constexpr Adder ampere_f16{8, 24, -132, -20};
constexpr Adder ada_fp8{16, 13, {}, {}, 13};
constexpr Adder hopper_tf32{8, 25, -133, {}};
constexpr Adder hopper_f16{16, 25, -133, -21};
constexpr Adder hopper_fp8{32, 13, {}, {}, 13};
constexpr Adder fp8_as_f16{16, 25, -133, -21, 23, 1, Schedule::split_then_add};
constexpr Adder blackwell_fp8{32, 25, -133, -21};
constexpr Adder blackwell_fp4{64, 35, -139, {}, 23, 16};

/// The classes of input that share a datapath, and then the integers, which need none.
enum class Inputs { tf32, f16, bf16, fp8, f8f6f4, fp4_groups, i8, i4 };

struct Basis {
    Standing standing;
    std::string_view source;
};

constexpr Basis golden_set{Standing::measured, "the golden set"};
constexpr Basis captures{Standing::measured, "Khattak and Mikaitis's captures"};
constexpr Basis mma_sim{Standing::other_model, "MMA-Sim 2.1.1"};
constexpr Basis as_sm_100{Standing::assumed, "sm_100's arithmetic"};
constexpr Basis as_sm_120{Standing::assumed, "sm_120's arithmetic"};

struct TargetRow {
    Target target;
    std::array<const Adder*, 6> adders;  ///< By `Inputs`; null where the target lacks them.
    bool has_i8;
    bool has_i4;
    bool has_sparse;
    bool has_sparse_fp8_into_f16;
    Basis basis;
};

constexpr const Adder* none = nullptr;
constexpr std::array volta{none, &volta_f16, none, none, none, none};
constexpr std::array turing{none, &ampere_f16, none, none, none, none};
constexpr std::array ampere{&ampere_tf32, &ampere_f16, &ampere_f16, none, none, none};
constexpr std::array ada{&ampere_tf32, &ampere_f16, &ampere_f16, &ada_fp8, none, none};
constexpr std::array hopper_warp{&hopper_tf32, &hopper_f16, &hopper_f16, &fp8_as_f16, none, none};
constexpr std::array hopper{&hopper_tf32, &hopper_f16, &hopper_f16, &hopper_fp8, none, none};
constexpr std::array blackwell{&hopper_tf32,   &hopper_f16,    &hopper_f16,
                               &blackwell_fp8, &blackwell_fp8, &blackwell_fp4};

// clang-format off
constexpr std::array<TargetRow, 15> target_table{{
    //                                                  i8     i4     sparse ...fp8 into f16
    {{Arch::sm_100, Instruction::tcgen05}, blackwell,   true,  false, true,  true,  golden_set},
    {{Arch::sm_120, Instruction::mma},     blackwell,   true,  true,  true,  true,  golden_set},
    {{Arch::sm_100, Instruction::mma},     hopper_warp, true,  true,  true,  false, captures},
    {{Arch::sm_90,  Instruction::wgmma},   hopper,      true,  false, true,  true,  golden_set},
    {{Arch::sm_90,  Instruction::mma},     hopper_warp, true,  true,  true,  false, captures},
    {{Arch::sm_89,  Instruction::mma},     ada,         true,  true,  true,  false, captures},
    {{Arch::sm_86,  Instruction::mma},     ampere,      true,  true,  true,  false, mma_sim},
    {{Arch::sm_80,  Instruction::mma},     ampere,      true,  true,  true,  false, golden_set},
    {{Arch::sm_75,  Instruction::mma},     turing,      true,  true,  false, false, mma_sim},
    {{Arch::sm_70,  Instruction::mma},     volta,       false, false, false, false, captures},
    {{Arch::sm_103, Instruction::tcgen05}, blackwell,   false, false, true,  true,  as_sm_100},
    {{Arch::sm_103, Instruction::mma},     hopper_warp, true,  true,  true,  false, as_sm_100},
    {{Arch::sm_110, Instruction::tcgen05}, blackwell,   true,  false, true,  true,  as_sm_100},
    {{Arch::sm_110, Instruction::mma},     hopper_warp, true,  true,  true,  false, as_sm_100},
    {{Arch::sm_121, Instruction::mma},     blackwell,   true,  true,  true,  true,  as_sm_120},
}};
// clang-format on

const TargetRow* find_row(Target target) {
    for (const TargetRow& each : target_table) {
        if (each.target == target) return &each;
    }
    return nullptr;
}

const TargetRow& row(Target target) {
    if (const TargetRow* found = find_row(target)) return *found;
    fail(ErrorCode::target, "the target ", name(target), " is not modelled: use ",
         alternatives(targets(), [](Target each) { return name(each); }));
}

Arch parse_arch(std::string_view text) {
    const std::string wanted = lower_case(text);
    for (const auto& each : arch_table) {
        for (const char* suffix : {"", "a", "f"}) {
            if (wanted == std::string(each.name) + suffix) return each.value;
        }
    }
    fail(ErrorCode::target, "unknown architecture '", text.substr(0, longest_quote), "': use ",
         alternatives(arch_table,
                      [](const auto& each) { return concat(each.name, " (", each.gpus, ')'); }));
}

Inputs inputs_of(const Operation& operation) {
    switch (operation.kind) {
    case Kind::tf32:
        return Inputs::tf32;
    case Kind::f16:
        return operation.a_type == Format::f16 ? Inputs::f16 : Inputs::bf16;
    case Kind::f8f6f4:
    case Kind::mxf8f6f4:
        return is_plain_fp8(operation) ? Inputs::fp8 : Inputs::f8f6f4;
    case Kind::mxf4:
    case Kind::mxf4nvf4:
        return Inputs::fp4_groups;
    case Kind::i8:
        return Inputs::i8;
    default:
        return Inputs::i4;
    }
}

bool has(const TargetRow& target, const Operation& operation) {
    const Inputs inputs = inputs_of(operation);
    if (operation.sparse) {
        const bool fp8_into_f16 = inputs == Inputs::fp8 && operation.d_type == Format::f16;
        if (!(fp8_into_f16 ? target.has_sparse_fp8_into_f16 : target.has_sparse)) return false;
    }
    if (inputs == Inputs::i8) return target.has_i8;
    if (inputs == Inputs::i4) return target.has_i4;
    return target.adders[static_cast<std::size_t>(inputs)] != nullptr;
}

}  // namespace

bool operator==(Target left, Target right) {
    return left.arch == right.arch && left.instruction == right.instruction;
}

bool operator!=(Target left, Target right) { return !(left == right); }

std::string_view name(Arch arch) { return arch_row(arch).name; }

std::string_view name(Instruction instruction) {
    return row_of(instruction_names, instruction, ErrorCode::target, "instruction");
}

std::string name(Target target) { return concat(name(target.arch), ' ', name(target.instruction)); }

Target parse_target(std::string_view arch, std::string_view instruction) {
    Target target;
    if (!arch.empty()) target.arch = parse_arch(arch);
    if (!instruction.empty()) {
        target.instruction = parse_enum<Instruction>(instruction_names, instruction,
                                                     ErrorCode::target, "instruction");
    } else if (find_row(target) == nullptr) {
        target.instruction = Instruction::mma;
    }
    target = row(target).target;
    target.instruction_named = !instruction.empty() || target.arch != Arch::sm_90;
    return target;
}

std::vector<Target> targets() {
    std::vector<Target> all;
    all.reserve(target_table.size());
    for (const TargetRow& each : target_table) all.push_back(each.target);
    return all;
}

std::vector<Target> distinct_targets() {
    std::vector<Target> some;
    for (const TargetRow& each : target_table) {
        if (each.basis.standing != Standing::assumed) some.push_back(each.target);
    }
    return some;
}

TargetStanding standing(Target target) {
    const Basis& basis = row(target).basis;
    return {arch_row(target.arch).gpus, basis.standing, basis.source};
}

std::vector<Operation> operations(Target target) {
    std::vector<Operation> legal;
    for (const Operation& operation : every_operation()) {
        if (has(row(target), operation)) legal.push_back(operation);
    }
    return legal;
}

void require_legal(const Operation& operation, Target target, bool has_datapath) {
    require_legal(operation);
    if (needs_own_datapath(operation) && !has_datapath) {
        fail(ErrorCode::target, "no NVIDIA target has ", name(operation),
             ": a bf16 accumulator needs a datapath of your own, in the request or the "
             "configuration, such as --set datapath.rounding=nearest_even. To store an f32 sum as "
             "bf16, use gemm's out_type");
    }
    if (!target.instruction_named && is_plain_fp8(operation)) {
        fail(ErrorCode::target, "fp8 on ", name(target.arch),
             " needs its instruction named: wgmma, ",
             "which GEMM libraries use and which keeps 13 fraction bits, or mma, which keeps 25");
    }
    if (has(row(target), operation)) return;
    std::vector<Target> others;
    for (const TargetRow& each : target_table) {
        const bool is_worth_naming =
            each.basis.standing != Standing::assumed || each.target.arch == target.arch;
        if (is_worth_naming && has(each, operation)) others.push_back(each.target);
    }
    fail(ErrorCode::target, "the target ", name(target), " does not have ", name(operation),
         ": use ", alternatives(others, [](Target each) { return name(each); }));
}

SmallSet<unsigned> legal_nibbles(const Operation& operation, Target target) {
    if (operation.kind == Kind::tf32) return {0x4, 0xe};
    if (target.instruction == Instruction::tcgen05) return {0x4, 0x6, 0x8, 0x9, 0xc, 0xd, 0xe};
    if (operation.kind == Kind::f16 || operation.d_type == Format::s32) {
        return {0x1, 0x2, 0x3, 0x4, 0x6, 0x7, 0x8, 0x9, 0xb, 0xc, 0xd, 0xe};
    }
    return {0x4, 0x8, 0x9, 0xc, 0xd, 0xe};
}

std::size_t smallest_instruction_k(const Operation& operation, Target target) {
    const std::size_t largest = instruction_k(operation);
    if (target.instruction != Instruction::mma) return largest;
    // Later architectures still take m8n8k4, but run it as f32 additions, outside the tensor core.
    if (target.arch == Arch::sm_70) return 4;
    const bool has_half = is_plain_fp8(operation)
                              ? !operation.sparse
                              : operation.kind != Kind::f8f6f4 && !operation.scale_type;
    return has_half ? largest / 2 : largest;
}

Datapath datapath(const Operation& operation, Target target) {
    require_legal(operation, target, true);
    if (operation.d_type == Format::s32) {
        fail(ErrorCode::datapath, name(operation), " is exact and has no datapath");
    }
    const Adder& adder = *row(target).adders[static_cast<std::size_t>(inputs_of(operation))];
    const bool half = operation.d_type == Format::f16;
    Datapath path;
    path.step_length = adder.step_length;
    path.fraction_bits = adder.fraction_bits;
    path.min_exponent = half ? adder.min_exponent_f16 : adder.min_exponent_f32;
    path.group_size = adder.group_size;
    path.rounding =
        operation.d_type == Format::f32 ? Rounding::toward_zero : Rounding::nearest_even;
    path.result_bits = std::min(adder.result_bits_f32, info(operation.d_type).fraction_bits);
    path.schedule = adder.schedule;
    return path;
}

}  // namespace tcgen05
