// The tile-level rules of the twelve operations.
//
// Formats, layouts and post-processing follow PTO-ISA 0.58.3, and scales and CScale 0.58.4. Where
// the specification is unclear:
// - hif4x2 is accepted in all MX forms, as in PTO's decision record and test, though its check of D
//   literally rejects it.
// - An undefined scale in cube_m32 is rejected.
// - A word with a must-be-zero bit set (tf32, hf32, fp6) passes the check, but execution refuses
//   it.
// - CScale and the bias round to nearest even. The rounding mode affects only post-processing.
#include "core/support/integers.h"
#include "core/support/verdict.h"
#include "frontends/pto/internal.h"

namespace tcgen05::pto {
namespace {

/// What a rule asks of a tile.
struct TileRole {
    std::string_view rule;
    std::string_view what;
    Type type;
    Layout layout;
    std::size_t rows;
    std::size_t columns;
};

void require_role(const TileRole& role, const Tile& tile) {
    require_legal(role.what, tile);
    const Descriptor& given = tile.descriptor;
    if (given.type != role.type) {
        reject(ErrorCode::operation, role.rule, role.what, " is ", name(given.type),
               ", but must be ", name(role.type));
    }
    if (given.layout != role.layout) {
        reject(ErrorCode::operation, role.rule, role.what, " is in ", name(given.layout),
               ", but must be in ", name(role.layout));
    }
    if (given.rows != role.rows || given.columns != role.columns) {
        reject(ErrorCode::shape, role.rule, role.what, " is ", given.rows, " x ", given.columns,
               ", but must be ", role.rows, " x ", role.columns);
    }
}

void require_source(const TileRole& role, const Tile& tile) {
    require_role(role, tile);
    if (!tile.defined) reject(ErrorCode::value, "defined", role.what, " has unwritten elements");
}

void require_presence(Opcode opcode, std::string_view what, const Tile* tile, bool wanted) {
    if ((tile != nullptr) == wanted) return;
    reject(ErrorCode::operation, "operands", name(opcode), wanted ? " needs " : " does not take ",
           what);
}

void require_dimensions(std::size_t m, std::size_t n, std::size_t k, bool shared) {
    if (std::min({m, n, k}) < 1 || std::max({m, n, k}) > 65535) {
        reject(ErrorCode::shape, "dimensions", "M, N and K are ", m, ", ", n, " and ", k,
               ", but each must be 1 to 65535");
    }
    if (shared && (m > 128 || (n & (n - 1)) != 0 || (k & (k - 1)) != 0)) {
        reject(ErrorCode::shape, "dimensions", "M, N and K are ", m, ", ", n, " and ", k,
               ", but with a Shared operand M is at most 128, and N and K are powers of two");
    }
}

/// `side` is A or B.
void require_scale(Opcode opcode, const Tile& side, const Tile* scale, bool is_a) {
    const std::string_view what = is_a ? "the scale of A" : "the scale of B";
    const Descriptor& elements = side.descriptor;
    if (info(opcode).mx && info(elements.type).mx == MxUse::unscaled) return;
    require_presence(opcode, what, scale, info(opcode).mx);
    if (scale == nullptr) return;
    const bool is_hif4 = elements.type == Type::hif4x2;
    TileRole role{"scale",
                  what,
                  is_hif4 ? Type::u32 : Type::e8m0,
                  Layout::cube_m32,
                  is_a ? elements.rows : elements.columns,
                  ceil_div(is_a ? elements.columns : elements.rows, is_hif4 ? 64 : 32)};
    if (!is_cube(scale->descriptor.layout)) {
        role.layout = Layout::row_major;
        if (!is_a) std::swap(role.rows, role.columns);
    }
    require_source(role, *scale);
    if (role.layout == Layout::row_major && scale->descriptor.location != Location::any) {
        reject(ErrorCode::operation, "scale", what,
               " is in row_major, so its location must be any");
    }
}

/// Returns the accumulator's type.
Type require_factors(const Instruction& instruction) {
    const Opcode opcode = instruction.opcode;
    if (instruction.a == nullptr || instruction.b == nullptr) {
        reject(ErrorCode::operation, "operands", name(opcode), " needs A and B");
    }
    const Descriptor& a = instruction.a->descriptor;
    const Descriptor& b = instruction.b->descriptor;
    const Type a_type = instruction.a_type.value_or(a.type);
    const Type b_type = instruction.b_type.value_or(b.type);
    const Type accumulator = accumulator_type(opcode, a_type, b_type);
    require_dimensions(a.rows, b.columns, a.columns, false);
    if (a.rows > 32) reject(ErrorCode::shape, "left-tile", "M is ", a.rows, ", but at most 32 fit");
    const Layout layout =
        a.layout == Layout::cube_m32 || a.rows > 16 ? Layout::cube_m32 : Layout::cube_m16;
    require_source({"left-tile", "A", a_type, layout, a.rows, a.columns}, *instruction.a);
    require_source({"right-tile", "B", b_type, Layout::cube_n8, a.columns, b.columns},
                   *instruction.b);
    if (a.rows * b.columns > 32768) {
        reject(ErrorCode::limit, "result-size", "M x N is ", a.rows * b.columns, ", above 32768");
    }
    if (info(opcode).gemv && a.rows != 1) {
        reject(ErrorCode::shape, "gemv-rows", "M is ", a.rows, ", but ", name(opcode), " needs 1");
    }
    require_scale(opcode, *instruction.a, instruction.scale_a, true);
    require_scale(opcode, *instruction.b, instruction.scale_b, false);
    return accumulator;
}

/// Returns what D must be.
TileRole require_sources(const Instruction& instruction, Type accumulator) {
    const OpcodeInfo& form = info(instruction.opcode);
    const Layout layout = instruction.a->descriptor.layout;
    const std::size_t m = instruction.a->descriptor.rows;
    const std::size_t n = instruction.b->descriptor.columns;
    require_presence(form.value, "a bias", instruction.bias,
                     form.addend == OpcodeInfo::Addend::bias);
    require_presence(form.value, "C", instruction.c, form.addend == OpcodeInfo::Addend::c);
    if (instruction.bias != nullptr) {
        require_source({"bias", "the bias", accumulator, Layout::row_major, 1, n},
                       *instruction.bias);
    }
    if (instruction.c != nullptr) {
        require_source({"accumulator", "C", accumulator, layout, m, n}, *instruction.c);
    }
    if (instruction.scale_c != nullptr) {
        if (instruction.c == nullptr || form.gemv || accumulator != Type::fp32) {
            reject(ErrorCode::operation, "c-scale",
                   "only tmatmul_acc and tmatmul_mx_acc of floats take a CScale");
        }
        require_source({"c-scale", "CScale", Type::u8, Layout::cube_m32, m, 1},
                       *instruction.scale_c);
    }
    return {"destination", "D", require_legal(instruction.post, accumulator, n), layout, m, n};
}

}  // namespace

Type accumulator_type(Opcode opcode, Type a, Type b) {
    const auto accumulator_of = [&](Type type) {
        const TypeInfo& row = info(type);
        const bool taken =
            info(opcode).mx ? row.mx != MxUse::never : row.element && type != Type::hif4x2;
        if (!taken)
            reject(ErrorCode::operation, "types", name(opcode), " does not take ", row.name);
        if (is_float(type)) return Type::fp32;
        return is_signed_integer(type) ? Type::s32 : Type::u32;
    };
    const Type accumulator = accumulator_of(a);
    if (accumulator != accumulator_of(b)) {
        reject(ErrorCode::operation, "types", name(a), " and ", name(b),
               " must both be floats, both signed or both unsigned");
    }
    return accumulator;
}

Verdict check_dimensions(std::size_t m, std::size_t n, std::size_t k, bool shared) {
    return verdict_of([&] {
        require_dimensions(m, n, k, shared);
        return std::vector<std::string>();
    });
}

Type require_legal(const Instruction& instruction, const Tile& d) {
    const Type accumulator = require_factors(instruction);
    const TileRole destination = require_sources(instruction, accumulator);
    if (instruction.c == &d || instruction.scale_c == &d) {
        reject(ErrorCode::overlap, "alias", instruction.c == &d ? "C" : "CScale",
               " and D must be different tiles");
    }
    require_role(destination, d);
    if (instruction.c != nullptr && instruction.post.mode == 0 &&
        instruction.c->descriptor.capacity != d.descriptor.capacity) {
        reject(ErrorCode::shape, "capacities", "C has ", instruction.c->descriptor.capacity,
               " bytes and D ", d.descriptor.capacity, ", but they must be equal in mode 0");
    }
    return accumulator;
}

Tile make_destination(const Instruction& instruction) {
    const TileRole role = require_sources(instruction, require_factors(instruction));
    const bool like_c = instruction.c != nullptr && instruction.post.mode == 0;
    Tile d(make_descriptor(role.type, role.layout, role.rows, role.columns,
                           like_c ? instruction.c->descriptor.capacity : 0));
    require_legal("D", d);
    d.defined = false;
    return d;
}

Verdict check(const Instruction& instruction, const Tile& d) {
    return verdict_of([&] {
        require_legal(instruction, d);
        const Type a = instruction.a->descriptor.type;
        const Type b = instruction.b->descriptor.type;
        return tcgen05::check(plan(instruction.opcode, a, b).operation).warnings;
    });
}

}  // namespace tcgen05::pto
