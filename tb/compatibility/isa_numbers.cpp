// The enums and constants of <tcgen05/isa/...> whose numbers 0.1.0 states.
#include <tcgen05/isa/lowering.h>
#include <tcgen05/isa/pto.h>
#include <tcgen05/isa/transfers.h>

namespace isa_numbers {

using namespace tcgen05;  // NOLINT(google-build-using-namespace)
using AccessShape = isa::AccessShape;
using CopyShape = isa::CopyShape;
using Decompress = isa::Decompress;
using Swizzle = isa::Swizzle;
using Opcode = pto::Opcode;
using Rounding = pto::Rounding;
using Type = pto::Type;
using Route = lowering::Route;

template <typename... Enums>
constexpr bool count_from(int number, Enums... values) {
    return ((static_cast<int>(values) == number++) && ...);
}

static_assert(count_from(0, isa::Major::k, isa::Major::mn));
static_assert(count_from(0, Swizzle::none, Swizzle::b128_atom32, Swizzle::b128));
static_assert(count_from(4, Swizzle::b64) && count_from(6, Swizzle::b32));
static_assert(count_from(0, CopyShape::s128x256b, CopyShape::s128x128b, CopyShape::s4x256b,
                         CopyShape::s64x128b_warpx2_02_13, CopyShape::s64x128b_warpx2_01_23,
                         CopyShape::s32x128b_warpx4));
static_assert(count_from(0, Decompress::none, Decompress::b6x16_p32, Decompress::b4x16_p64));
static_assert(count_from(0, AccessShape::s32x32b, AccessShape::s16x64b, AccessShape::s16x128b,
                         AccessShape::s16x256b, AccessShape::s16x32bx2));

static_assert(count_from(0, Route::direct, Route::widen, Route::unit_scale, Route::fold,
                         Route::limbs, Route::split));

static_assert(count_from(0, Type::fp64, Type::fp32, Type::tf32, Type::hf32, Type::fp16, Type::bf16,
                         Type::hif8, Type::e4m3, Type::e5m2, Type::e3m2, Type::e2m3, Type::e2m1x2,
                         Type::e1m2x2, Type::e8m0, Type::hif4x2));
static_assert(count_from(16, Type::s64, Type::s32, Type::s16, Type::s8, Type::s4x2));
static_assert(count_from(24, Type::u64, Type::u32, Type::u16, Type::u8, Type::u4x2));
static_assert(count_from(0, Opcode::tmatmul, Opcode::tmatmul_bias, Opcode::tmatmul_acc));
static_assert(count_from(4, Opcode::tmatmul_mx, Opcode::tmatmul_mx_bias, Opcode::tmatmul_mx_acc));
static_assert(count_from(16, Opcode::tgemv, Opcode::tgemv_bias, Opcode::tgemv_acc));
static_assert(count_from(20, Opcode::tgemv_mx, Opcode::tgemv_mx_bias, Opcode::tgemv_mx_acc));
static_assert(count_from(0, Rounding::standard, Rounding::nearest_even, Rounding::toward_zero,
                         Rounding::down, Rounding::up, Rounding::nearest_away, Rounding::odd,
                         Rounding::nearest_up));
static_assert(count_from(0, pto::Relu::none, pto::Relu::zero, pto::Relu::scalar,
                         pto::Relu::vector));
static_assert(pto::flag_invalid == 0x01 && pto::flag_overflow == 0x04);
static_assert(pto::flag_underflow == 0x08 && pto::flag_inexact == 0x10);

}  // namespace isa_numbers
