#include <exception>

#include <tcgen05/error.h>
#include <tcgen05/version.h>

#include "bindings.h"

// NOLINTNEXTLINE: the macro's names and globals are Python's.
NB_MODULE(_core, module) {
    module.doc() = "The C++ library under the packages tcgen05 and tcgen05_model. Private.";
    module.attr("version") = TCGEN05_VERSION;

    nanobind::register_exception_translator([](const std::exception_ptr& thrown, void*) {
        try {
            std::rethrow_exception(thrown);
        } catch (const tcgen05::Error& error) {
            PyErr_SetString(PyExc_ValueError, error.what());
        }
    });
    tcgen05::python::bind_sequences(module);
    tcgen05::python::bind_arrays(module);
    tcgen05::python::bind_generator(module);
    tcgen05::python::bind_pto(module);
    tcgen05::python::bind_timing(module);
    tcgen05::python::bind_tosa(module);
}
