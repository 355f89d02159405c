#include "chips.h"

#include <array>

#include "core/support/text.h"

namespace tcgen05::hw {
namespace {

/// These run another architecture's kernels, and the model assumes that they have its arithmetic.
constexpr std::array<Chip, 3> related_chips{{
    {103, Arch::sm_100},  // B300
    {110, Arch::sm_100},  // Jetson Thor
    {121, Arch::sm_120},  // DGX Spark
}};

}  // namespace

std::optional<Chip> find_chip(int sm) {
    for (const Chip chip : related_chips) {
        if (chip.sm == sm) return chip;
    }
    if (sm == static_cast<int>(Arch::sm_75)) return std::nullopt;  // It has no kernels here.
    for (const Target target : targets()) {
        if (static_cast<int>(target.arch) == sm) return Chip{sm, target.arch};
    }
    return std::nullopt;
}

Chip parse_chip(std::string_view text) {
    const Arch arch = parse_target(text).arch;
    if (const std::optional<Chip> chip = find_chip(static_cast<int>(arch))) return *chip;
    fail(ErrorCode::target, "there are no kernels for ", tcgen05::name(arch));
}

std::string name(Chip chip) { return concat("sm_", chip.sm); }

}  // namespace tcgen05::hw
