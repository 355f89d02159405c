// Two libraries that both use the modules. Every file includes them all, so a definition that is
// not inline fails the link.
#pragma once

#include <memory>

#include <tcgen05/models/accelerator.h>
#include <tcgen05/models/initiator.h>
#include <tcgen05/models/tensor_core.h>

/// In the shared library.
std::unique_ptr<tcgen05::models::TensorCore<>> make_core(const char* name,
                                                         const tcgen05::HostOptions& options);

/// In the static library: simulates one product on the core, and returns D.
std::vector<double> square_on(tcgen05::models::TensorCore<>& core);
