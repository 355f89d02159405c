// The Verilated examples/rtl/dot_unit.sv. Link `tb_reference_unit`.
#pragma once

#include <tcgen05/rtl.h>

namespace tcgen05::tb {

inline constexpr Cycles reference_stages = 6;

/// A new unit, which the function owns. `bug` is a number of dot_pkg's `bug_e`.
UnitCycle reference_unit(int bug = 0);

}  // namespace tcgen05::tb
