// A configuration as a part of other JSON.
#pragma once

#include <tcgen05/config.h>

#include "io/json.h"

namespace tcgen05::io {

/// Such as `"timing": {}` or `"instruction": null`, which say nothing.
bool is_empty_group(const JsonFields::Leaf& leaf);
/// Takes every key that has not been asked for as a setting, and checks the result.
ModelConfig read_config(JsonFields& fields);
Json to_json(const ModelConfig& config);

}  // namespace tcgen05::io
