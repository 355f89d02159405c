// The plain forms in which the package tcgen05 hands things to the library, and gets them back.
#pragma once

#include <chrono>

#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <tcgen05/array.h>
#include <tcgen05/datapath.h>
#include <tcgen05/matrix.h>
#include <tcgen05/test_vector.h>

#include "bindings.h"
#include "gemm/tasks.h"

namespace tcgen05::python {

using Name = std::string_view;
using OptionalName = std::optional<Name>;
using Shape = std::vector<std::size_t>;
/// An array without negative strides, the name of the `Dtype` of its items, and a name for
/// messages.
using Items = std::tuple<nb::ndarray<nb::ro, nb::device::cpu>, std::string, std::string>;
using NumpyArray = nb::ndarray<nb::numpy>;
/// An architecture and an instruction. Either may be empty.
using TargetNames = std::pair<std::string, std::string>;
/// As the JSON of a configuration's "datapath", and whether that is a whole datapath.
using GivenDatapath = std::optional<std::pair<std::string, bool>>;

template <typename Action>
auto without_gil(Action action) {
    const nb::gil_scoped_release release;
    return action();
}

/// The same, letting Ctrl-C in between the tasks of `Workers`. Seldom, because waiting for the GIL
/// can take milliseconds.
template <typename Action>
auto interruptibly(Action action) {
    using Clock = std::chrono::steady_clock;
    const BetweenTasks check([last = Clock::now()]() mutable {
        if (Clock::now() - last < std::chrono::milliseconds(100)) return;
        const nb::gil_scoped_acquire acquire;
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
        last = Clock::now();
    });
    return without_gil(action);
}

template <typename Value>
OptionalName optional_name(const std::optional<Value>& value) {
    return value ? OptionalName(name(*value)) : std::nullopt;
}

/// The array is valid for as long as the items are.
Array to_array(const Items& items);
/// Unsigned words that take over the matrix's memory.
NumpyArray to_numpy(Matrix matrix);
/// The same over memory that `owner` keeps alive.
NumpyArray to_numpy(const MutableView& words, nb::handle owner);
/// The members of the package's `Vector`.
using VectorArrays = std::vector<std::optional<NumpyArray>>;
VectorArrays to_arrays(TestVector vector);
Target to_target(const TargetNames& names);
std::optional<Datapath> to_datapath(const GivenDatapath& given, const Operation& operation,
                                    Target target);

}  // namespace tcgen05::python
