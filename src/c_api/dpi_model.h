// What other imports may do with the operands that a DPI model holds.
#pragma once

#include <functional>
#include <string>

#include <tcgen05/request.h>

#include "c_api/dpi.h"

namespace tcgen05::c_api {

/// Of the last dot, MMA or generated vector. Throws for a model that is null or not configured.
Request request_in(DpiModel* model);
/// Gives the simulator the text that `describe` makes of that request, and returns a status.
int give_text(DpiModel* model, const char** text,
              const std::function<std::string(const Request&)>& describe);

}  // namespace tcgen05::c_api
