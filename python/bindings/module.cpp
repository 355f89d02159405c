#include <exception>

#include <nanobind/stl/string.h>

#include <tcgen05/error.h>
#include <tcgen05/version.h>

#include "bindings.h"
#include "core/support/row_error.h"
#include "gemm/infer.h"

// NOLINTNEXTLINE: the macro's names and globals are Python's.
NB_MODULE(_core, module) {
    module.doc() = "The C++ library under the packages tcgen05 and tcgen05_model. Private.";
    module.attr("version") = TCGEN05_VERSION;
    // Triton keeps its driver, and so the reports, until after this module is gone.
    nanobind::set_leak_warnings(false);

    nanobind::register_exception_translator([](const std::exception_ptr& thrown, void*) {
        try {
            std::rethrow_exception(thrown);
        } catch (const tcgen05::UnnamedFormat& error) {
            PyErr_SetString(PyExc_TypeError, error.what());
        } catch (const tcgen05::RowError& error) {
            const auto& [operand, before, row, after] = error.place();
            const nanobind::object raised = nanobind::handle(PyExc_ValueError)(error.what());
            raised.attr("_place") = nanobind::make_tuple(operand, before, row, after);
            PyErr_SetObject(PyExc_ValueError, raised.ptr());
        } catch (const tcgen05::Error& error) {
            PyErr_SetString(PyExc_ValueError, error.what());
        }
    });
    tcgen05::python::bind_sequences(module);
    tcgen05::python::bind_arrays(module);
    tcgen05::python::bind_checker(module);
    tcgen05::python::bind_diagnose(module);
    tcgen05::python::bind_generator(module);
    tcgen05::python::bind_launch(module);
    tcgen05::python::bind_lockstep(module);
    tcgen05::python::bind_quantise(module);
    tcgen05::python::bind_products(module);
    tcgen05::python::bind_coverage(module);
    tcgen05::python::bind_pto(module);
    tcgen05::python::bind_timing(module);
    tcgen05::python::bind_tosa(module);
}
