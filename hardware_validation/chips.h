// The GPUs that the harness accepts, and the modelled architecture that each is compared with.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <tcgen05/target.h>

namespace tcgen05::hw {

struct Chip {
    int sm = 100;              ///< The device's own compute capability, such as 103.
    Arch arch = Arch::sm_100;  ///< Whose arithmetic it is expected to have.

    bool is_its_own_arch() const { return sm == static_cast<int>(arch); }
    /// sm_103 lacks `tcgen05.mma.kind::i8`.
    bool has_tcgen05(Kind kind) const {
        return arch == Arch::sm_100 && !(sm == 103 && kind == Kind::i8);
    }
    /// sm_110 lacks `scale-input-d`.
    bool has_c_shift(int c_shift) const { return c_shift == 0 || sm != 110; }
};

/// Empty for a GPU that the harness does not accept.
std::optional<Chip> find_chip(int sm);
/// Takes what `parse_target` takes as an architecture, except sm_75.
Chip parse_chip(std::string_view text);
std::string name(Chip chip);

}  // namespace tcgen05::hw
