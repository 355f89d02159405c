// Coverage of the user's operands. A `Coverage` is used only under the GIL, which is its lock.
#include <tcgen05/coverage.h>

#include "gemm/operands.h"
#include "request.h"
#include "verify/coverage/saved_run.h"

namespace tcgen05::python {
namespace {

using Names = std::vector<std::string>;

/// Returns the warnings.
Names add_to_coverage(Coverage& coverage, const GemmRequest& request) {
    const DefaultFloatMode mode;
    const GemmInputs inputs = prepare_inputs(request, {});
    coverage.add(whole_request(request, inputs));
    return inputs.warnings;
}

/// With the warnings.
std::pair<Names, Names> bins_of_word(const GemmRequest& request, std::size_t row,
                                     std::size_t column) {
    const DefaultFloatMode mode;
    const GemmInputs inputs = prepare_inputs(request, {});
    return {corner_bins(whole_request(request, inputs), row, column), inputs.warnings};
}

/// Returns the warnings.
Names load_into(Coverage& coverage, const std::string& path) {
    Names warnings;
    io::load_coverage(
        path, coverage, [&](const std::string& warning) { warnings.push_back(warning); },
        [](std::uint64_t) {
            if (PyErr_CheckSignals() != 0) throw nb::python_error();
        });
    return warnings;
}

/// The text and the JSON.
auto report_on(const Coverage& coverage, const std::string& waive, const std::string& require) {
    const CoverageReport report = coverage.report({waive, require});
    return std::pair(report.text, io::to_json(report).one_line());
}

}  // namespace

void bind_coverage(nb::module_& module) {
    using nb::literals::operator""_a;
    // It points into the arrays, which the caller keeps alive.
    const nb::class_<GemmRequest> request(module, "Request");
    module.def("request", to_request, "a"_a, "b"_a, "c"_a, "metadata"_a, "operation"_a, "target"_a,
               "datapath"_a, "interleaved"_a, "instruction_k"_a, "c_shift"_a, "recipe"_a.none());
    module.def("corner_bins", bins_of_word);
    module.attr("default_words_per_tile") = default_words_per_tile;
    nb::class_<Coverage>(module, "Coverage")
        .def(nb::init<std::size_t>())
        .def("add", add_to_coverage)
        .def("merge", &Coverage::merge)
        .def("save", [](const Coverage& coverage,
                        const std::string& path) { io::save_coverage(path, coverage); })
        .def("load", load_into)
        .def("report", report_on);
}

}  // namespace tcgen05::python
