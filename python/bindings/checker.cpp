// The checker under tcgen05.cocotb's scoreboard, which hands it matrices of raw words.
#include <tcgen05/checker.h>

#include <array>

#include <nanobind/stl/array.h>

#include "conversions.h"

namespace tcgen05::python {
namespace {

using WordMatrix = nb::ndarray<const std::uint32_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

View view_of_words(const WordMatrix& words) {
    return {words.data(), words.nbytes(), 32, words.shape(0), words.shape(1), words.shape(1)};
}

Checker make_checker(const std::tuple<bool, bool, std::uint32_t>& policy, Name waive,
                     std::uint64_t max_reports, bool allow_refusals, bool allow_flushes) {
    const auto [any_nan, either_zero, ulps] = policy;
    CheckerConfig config;
    config.policy = {any_nan, either_zero, ulps, parse_causes(waive)};
    config.max_reports = max_reports;
    config.allow_refusals = allow_refusals;
    config.allow_flushes = allow_flushes;
    return Checker(config);
}

/// An operand that is left out has no rows.
void expect_words(Checker& checker, Name operation, const TargetNames& target,
                  const GivenDatapath& path, const std::array<WordMatrix, 6>& operands, int c_shift,
                  Checker::Tag tag) {
    const auto operand = [&](std::size_t i) {
        return operands.at(i).size() == 0 ? View() : view_of_words(operands.at(i));
    };
    Request request(parse_operation(operation), operand(0), operand(1), operand(2), {});
    request.scale_a = operand(3);
    request.scale_b = operand(4);
    request.metadata = operand(5);
    request.target = to_target(target);
    request.datapath = to_datapath(path, request.operation, request.target);
    request.c_shift = c_shift;
    checker.expect(request, tag);
}

std::optional<std::string> observe_words(Checker& checker, const WordMatrix& d, Checker::Tag tag,
                                         const WordMatrix& unknown) {
    return checker.observe(view_of_words(d), tag, view_of_words(unknown));
}

/// The fields of the package's `Counts`.
auto checker_counts(const Checker& checker) {
    const Checker::Counts& all = checker.counts();
    const LetThrough& let = all.let_through;
    return std::pair(std::tuple(all.requests, all.words, all.mismatches, all.refusals, all.failures,
                                all.unanswered, all.flushed),
                     std::tuple(let.any_nan, let.either_zero, let.ulps, let.waived));
}

auto checker_causes(const Checker& checker) {
    std::vector<std::pair<Name, std::uint64_t>> causes;
    for (const CauseCount& cause : checker.causes()) {
        causes.emplace_back(cause.name, cause.mismatches);
    }
    return causes;
}

}  // namespace

void bind_checker(nb::module_& module) {
    using nb::literals::operator""_a;
    nb::class_<Checker>(module, "Checker")
        .def("expect", expect_words, "operation"_a, "target"_a, "datapath"_a.none(), "operands"_a,
             "c_shift"_a, "tag"_a)
        .def("observe", observe_words)
        .def("observe_refusal", &Checker::observe_refusal)
        .def("flush", &Checker::flush)
        .def("counts", checker_counts)
        .def("causes", checker_causes)
        .def("passed", &Checker::passed)
        .def("summary", &Checker::summary);
    module.def("checker", make_checker);
}

}  // namespace tcgen05::python
