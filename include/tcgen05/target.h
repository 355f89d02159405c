// The GPU architecture and instruction family whose arithmetic is modelled.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <tcgen05/operation.h>

namespace tcgen05 {

enum class Arch {
    sm_70 = 70,    ///< V100
    sm_75 = 75,    ///< Turing
    sm_80 = 80,    ///< A100
    sm_86 = 86,    ///< Other Ampere
    sm_89 = 89,    ///< Ada
    sm_90 = 90,    ///< H100, H200
    sm_100 = 100,  ///< B200
    sm_103 = 103,  ///< B300
    sm_110 = 110,  ///< Jetson Thor
    sm_120 = 120,  ///< GeForce RTX 50
    sm_121 = 121,  ///< GB10
};

enum class Instruction { tcgen05 = 0, mma = 1, wgmma = 2 };

/// The default is the B200's `tcgen05.mma`.
struct Target {
    Arch arch = Arch::sm_100;
    Instruction instruction = Instruction::tcgen05;
    /// False after `parse_target("sm_90")`. fp8 is then refused, because `mma` and `wgmma` give
    /// very different results for it. Comparisons ignore this.
    bool instruction_named = true;
};

bool operator==(Target left, Target right);
bool operator!=(Target left, Target right);

std::string_view name(Arch arch);
std::string_view name(Instruction instruction);
/// Such as `sm_90 wgmma`.
std::string name(Target target);
/// Ignores case and PTX's suffix (`sm_90a`). An empty `arch` is sm_100; an empty `instruction` is
/// tcgen05 there and mma elsewhere, except for fp8 on sm_90. Throws for a pair that is not
/// modelled.
Target parse_target(std::string_view arch, std::string_view instruction = {});

std::vector<Target> targets();
/// Every legal operation, the dense ones first: 182 for the default target.
std::vector<Operation> operations(Target target = {});

}  // namespace tcgen05
