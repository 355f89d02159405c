// The files that the C library reads. A build without tcgen05::io refuses them.
#pragma once

#include <optional>
#include <string_view>

#include "verify/lockstep_driver.h"

namespace tcgen05::c_api {

/// Nothing for an empty path.
std::optional<ModelConfig> read_optional_config(std::string_view path);
void open_stream_file(LockstepDriver& driver, std::string_view path);

}  // namespace tcgen05::c_api
