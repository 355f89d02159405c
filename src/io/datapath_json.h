// The `datapath` object of vector headers and configurations. Its keys are `Datapath`'s fields.
#pragma once

#include "core/arithmetic/datapath_field.h"
#include "io/json.h"

namespace tcgen05::io {

/// Throws for a value out of bounds, and for an unknown key: a misspelt one would change results.
/// What is not given keeps its value in `partial`.
PartialDatapath read_datapath(JsonFields& fields, PartialDatapath partial = {});
/// The member `key`, if there is one: such an object, or just the name for its `like`.
std::optional<PartialDatapath> read_datapath_at(JsonFields& parent, std::string_view key);
Json to_json(const PartialDatapath& partial);

/// Whether version 1 of the formats can say it, with the same meaning.
bool fits_version_1(const PartialDatapath& partial);
/// For a datapath from version 1 of any format, in which a step ended with the instruction. Throws
/// if it has later fields too, since it may then mean either.
void keep_version_1_steps(PartialDatapath& partial);

}  // namespace tcgen05::io
