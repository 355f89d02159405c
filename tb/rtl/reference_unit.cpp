#include "rtl/reference_unit.h"

#include <memory>

#include <Vdot_unit.h>

namespace tcgen05::tb {

UnitCycle reference_unit(int bug) {
    const auto unit = std::make_shared<Vdot_unit>();
    unit->bug = static_cast<std::uint8_t>(bug);
    return [unit, cycle = dot_unit_ports(*unit)](const UnitInputs& in) { return cycle(in); };
}

}  // namespace tcgen05::tb
