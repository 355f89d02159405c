// The parts of the extension tcgen05._core. Each has a file of its own.
#pragma once

#include <nanobind/nanobind.h>

namespace tcgen05::python {

namespace nb = nanobind;

void bind_sequences(nb::module_& module);  ///< For tcgen05_model.
void bind_arrays(nb::module_& module);     ///< For tcgen05.
void bind_checker(nb::module_& module);
void bind_coverage(nb::module_& module);
void bind_diagnose(nb::module_& module);
void bind_generator(nb::module_& module);
void bind_launch(nb::module_& module);
void bind_lockstep(nb::module_& module);
void bind_products(nb::module_& module);
void bind_pto(nb::module_& module);
void bind_quantise(nb::module_& module);
void bind_timing(nb::module_& module);
void bind_tosa(nb::module_& module);

}  // namespace tcgen05::python
