#include <tcgen05/config.h>

#include "core/arithmetic/rules.h"
#include "machine/own_datapath.h"

namespace tcgen05 {

Request configured(Request request, const ModelConfig& config) {
    if (!request.datapath) {
        request.datapath = datapath_of(config, request.operation, request.target);
    }
    return request;
}

std::optional<Datapath> datapath_of(const ModelConfig& config, const Operation& operation,
                                    Target target) {
    return config.datapath ? complete(*config.datapath, operation, target) : std::nullopt;
}

bool is_own_datapath(const std::optional<Datapath>& datapath, const Operation& operation,
                     Target target) {
    return datapath &&
           (needs_own_datapath(operation) || *datapath != tcgen05::datapath(operation, target));
}

bool is_own_datapath(const ModelConfig& config, const Operation& operation) {
    return is_own_datapath(datapath_of(config, operation), operation);
}

std::string arithmetic_label(const std::optional<Datapath>& datapath, const Operation& operation,
                             Target target) {
    return is_own_datapath(datapath, operation, target) ? detail::own_datapath_label : name(target);
}

}  // namespace tcgen05
