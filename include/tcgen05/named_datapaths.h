// The adders of matrix units other than NVIDIA's, by name, and the evidence for each target.
#pragma once

#include <string_view>
#include <vector>

#include <tcgen05/datapath.h>

namespace tcgen05 {

/// What a datapath was compared with.
enum class Standing {
    measured = 0,     ///< Words from the device.
    simulated = 1,    ///< Words from its RTL.
    other_model = 2,  ///< Words from somebody else's model of it.
    assumed = 3,      ///< Nothing of its own: it has the datapath of a related device.
};

/// "measured", "simulated", "from another model" or "assumed".
std::string_view name(Standing standing);

struct TargetStanding {
    std::string_view gpus;  ///< Such as "H100, H200".
    Standing standing;
    std::string_view source;
};

TargetStanding standing(Target target);
/// `targets()` without the assumed ones, which only repeat the others' arithmetic.
std::vector<Target> distinct_targets();

struct NamedDatapath {
    std::string_view name;  ///< Such as `cdna3`.
    std::string_view unit;  ///< Such as "AMD CDNA3 (MI300) MFMA".
    Standing standing;
    std::string_view source;
    std::vector<Format> inputs;  ///< A and B have the same one of these types, and D is f32.
};

std::vector<NamedDatapath> named_datapaths();
/// Ignores case. Throws for an unknown name, and lists the known ones.
NamedDatapath named_datapath(std::string_view name);

/// Whether the unit has the operation's types, without scales. Sparsity makes no difference.
bool has_operation(const NamedDatapath& unit, const Operation& operation);
/// The unit's datapath for an operation. Throws if it has none, and lists its input types.
Datapath named_datapath(std::string_view name, const Operation& operation);

}  // namespace tcgen05
