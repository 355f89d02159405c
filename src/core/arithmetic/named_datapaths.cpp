// Other people's matrix units. docs/arithmetic.md says where each departs from its datapath.
#include <tcgen05/named_datapaths.h>

#include <algorithm>
#include <array>

#include "core/arithmetic/rules.h"
#include "core/support/text.h"

namespace tcgen05 {
namespace {

// In the order of the enum.
constexpr std::array<std::string_view, 4> standing_names{"measured", "simulated",
                                                         "from another model", "assumed"};

/// Where they all start: IEEE's default rounding, overflow and zeros, and its usual NaN.
Datapath ieee_unit(Summation summation, int step_length) {
    Datapath path;
    path.summation = summation;
    path.step_length = step_length;
    path.min_exponent.reset();
    path.rounding = Rounding::nearest_even;
    path.overflow = OnOverflow::ieee;
    path.zero_sign = ZeroSign::ieee;
    path.nan_word = 0x7fc00000;
    return path;
}

/// Two fused multiply-adds, the odd element first.
Datapath x86_path(Format /*input*/) {
    Datapath path = ieee_unit(Summation::serial, 2);
    path.order = Order::descending;
    path.flush_operands = Flush::keep_sign;
    path.flush_c = Flush::keep_sign;
    path.underflow = Underflow::flush_after_rounding;
    path.nan_word = 0xffc00000;
    return path;
}

Datapath cvfpu_path(Format /*input*/) { return ieee_unit(Summation::exact, 2); }

Datapath ten_four_path(Format input) {
    const bool fp8 = input == Format::e4m3;
    Datapath path = ieee_unit(Summation::window, input == Format::tf32 ? 8 : fp8 ? 32 : 16);
    path.fraction_bits = 24;
    path.sticky = true;
    path.accumulator_bits = 31;
    path.underflow = Underflow::flush_word;
    if (fp8) {
        path.fraction_bits = 23;  // The unit counts a pair's exponent one higher.
        path.pre_add = 2;
        path.pre_add_bits = 22;
    }
    return path;
}

Datapath ventus_path(Format /*input*/) {
    Datapath path = ieee_unit(Summation::tree, 8);
    path.products = Products::rounded;
    path.order = Order::halves;
    return path;
}

Datapath cdna1_path(Format input) {
    Datapath path = ieee_unit(Summation::exact, input == Format::f16 ? 4 : 2);
    path.zero_sign = ZeroSign::underflow;
    return path;
}

Datapath cdna2_path(Format /*input*/) {
    Datapath path = ieee_unit(Summation::tree, 4);
    path.products = Products::rounded;
    path.flush_operands = Flush::positive;
    path.flush_c = Flush::positive;
    path.underflow = Underflow::flush_word;
    return path;
}

/// C joins the products' sum late, rounded down.
Datapath cdna3_path(Format /*input*/) {
    Datapath path = ieee_unit(Summation::window, 8);
    path.fraction_bits = 24;
    path.products = Products::overflowing;
    path.c_entry = CEntry::own_window;
    path.late_sum_bits = 32;
    path.late_c_bits = 24;
    path.late_alignment = Rounding::down;
    path.guard_bits = 8;
    path.zero_sign = ZeroSign::underflow;
    path.nan_word = 0x7fffffff;
    return path;
}

struct UnitRow {
    std::string_view name;
    std::string_view unit;
    Standing standing;
    std::string_view source;
    SmallSet<Format> inputs;
    Datapath (*path)(Format input);
};

constexpr SmallSet<Format> f16_and_bf16{Format::f16, Format::bf16};

// clang-format off
constexpr std::array<UnitRow, 7> unit_table{{
    {"x86",     "x86 VDPBF16PS",             Standing::measured,    "an AMD Zen 4",
     {Format::bf16}, x86_path},
    {"cvfpu",   "PULP CVFPU SDOTP",          Standing::simulated,   "pulp-platform/cvfpu e5aa6a01",
     f16_and_bf16, cvfpu_path},
    {"tenfour", "Vortex Ten-Four",           Standing::simulated,   "vortexgpgpu/vortex 9e350e2e",
     {Format::tf32, Format::f16, Format::bf16, Format::e4m3}, ten_four_path},
    {"ventus",  "Ventus, as intended",       Standing::simulated,
     "THU-DSP-LAB/ventus-gpgpu-verilog 192d1e05", {Format::bf16}, ventus_path},
    {"cdna1",   "AMD CDNA1 (MI100) MFMA",    Standing::other_model, "MMA-Sim 2.1.1",
     f16_and_bf16, cdna1_path},
    {"cdna2",   "AMD CDNA2 (MI200) MFMA",    Standing::other_model, "MMA-Sim 2.1.1",
     f16_and_bf16, cdna2_path},
    {"cdna3",   "AMD CDNA3 (MI300) MFMA",    Standing::other_model, "MMA-Sim 2.1.1",
     f16_and_bf16, cdna3_path},
}};
// clang-format on

const UnitRow& unit_row(std::string_view name) {
    return *find_by_name(unit_table, name, ErrorCode::datapath, "named datapath");
}

NamedDatapath described(const UnitRow& row) {
    return {row.name, row.unit, row.standing, row.source, row.inputs.items()};
}

bool is_plain_into_f32(const Operation& operation) {
    return operation.a_type == operation.b_type && operation.d_type == Format::f32 &&
           !operation.scale_type;
}

}  // namespace

std::string_view name(Standing standing) {
    return row_of(standing_names, standing, ErrorCode::value, "standing");
}

std::vector<NamedDatapath> named_datapaths() {
    std::vector<NamedDatapath> all(unit_table.size());
    std::transform(unit_table.begin(), unit_table.end(), all.begin(), described);
    return all;
}

NamedDatapath named_datapath(std::string_view name) { return described(unit_row(name)); }

bool has_operation(const NamedDatapath& unit, const Operation& operation) {
    return is_plain_into_f32(operation) &&
           std::find(unit.inputs.begin(), unit.inputs.end(), operation.a_type) != unit.inputs.end();
}

Datapath named_datapath(std::string_view name, const Operation& operation) {
    const UnitRow& row = unit_row(name);
    if (!is_plain_into_f32(operation) || !row.inputs.contains(operation.a_type)) {
        fail(ErrorCode::datapath, "the datapath ", row.name, " does not have ",
             tcgen05::name(operation), ": it takes ",
             alternatives(row.inputs.items(), [](Format each) { return tcgen05::name(each); }),
             " without scales, into f32");
    }
    return row.path(operation.a_type);
}

}  // namespace tcgen05
