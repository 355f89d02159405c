#include "libraries.h"

std::unique_ptr<tcgen05::models::TensorCore<>> make_core(const char* name,
                                                         const tcgen05::HostOptions& options) {
    tcgen05::models::TensorCoreConfig config;
    config.host = options;
    return std::make_unique<tcgen05::models::TensorCore<>>(name, config);
}
