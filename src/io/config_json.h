// A configuration as a part of other JSON.
#pragma once

#include <string>
#include <vector>

#include <tcgen05/config.h>

#include "io/json.h"

namespace tcgen05::io {

/// Every key that `set` takes.
std::vector<std::string> setting_keys();
/// Such as `"timing": {}` or `"instruction": null`, which say nothing.
bool is_empty_group(const JsonFields::Leaf& leaf);
/// Takes every key that has not been asked for as a setting, and checks the result. Without a
/// "version" of their own, the fields have the assumed one.
ModelConfig read_config(JsonFields& fields, int assumed_version = 1);
/// Every setting, as a file that `read_config` takes.
std::string format_config(const ModelConfig& config);

}  // namespace tcgen05::io
