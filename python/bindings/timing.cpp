// A configuration crosses as a handle, and a timing as JSON.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>

#include <tcgen05/io/config.h>

#include "bindings.h"
#include "core/arithmetic/names.h"
#include "io/config_json.h"
#include "io/csv.h"
#include "io/timing_json.h"
#include "machine/parameters.h"
#include "machine/presets.h"
#include "machine/timing_text.h"

namespace tcgen05::python {
namespace {

template <typename Result>
std::string timing_as_json(const Result& result) {
    io::Json json = io::Json::object();
    add_members(json, result);
    return json.one_line();
}

/// What is not given comes from the configuration's instruction.
std::string time_instruction(std::string_view operation, std::optional<std::size_t> m,
                             std::optional<std::size_t> n, std::optional<int> cta_group,
                             std::optional<std::string_view> a_from, bool ws,
                             const ModelConfig& config) {
    const auto& usual = config.timing.instruction;
    return timing_as_json(instruction_timing(
        parse_operation(operation),
        {m.value_or(usual.m), n.value_or(usual.n), cta_group.value_or(usual.cta_group),
         a_from ? parse_a_source(*a_from) : usual.a_from, ws},
        config.timing));
}

using TileParts = std::tuple<std::size_t, std::size_t, int, std::size_t, std::size_t, bool>;

std::string time_gemm(std::string_view operation, std::size_t m, std::size_t n, std::size_t k,
                      std::optional<std::string_view> out_type, std::optional<TileParts> tile,
                      std::uint64_t batch, std::optional<std::string_view> weights, bool quantise_a,
                      std::string_view arch, std::string_view instruction,
                      const ModelConfig& config) {
    GemmWorkload workload{parse_operation(operation), m, n, k, {}, {}, batch, {}, quantise_a};
    if (out_type) workload.out_type = parse_format(*out_type);
    if (tile) workload.tile = std::apply([](auto... parts) { return GemmTile{parts...}; }, *tile);
    if (weights) workload.weights = parse_weights(*weights);
    return timing_as_json(
        gemm_timing(workload, required_timing(config, workload.operation, arch, instruction)));
}

}  // namespace

void bind_timing(nb::module_& module) {
    using nb::literals::operator""_a;
    nb::class_<ModelConfig>(module, "Machine")
        .def(nb::init<>())
        .def_static("read", [](const std::string& path) { return io::read_config(path); })
        .def_static("parse",
                    [](std::string_view text) {
                        const io::Json json = io::Json::parse(text);
                        io::JsonFields fields(json);
                        // A dict is no stored file, so its datapath means what the keyword
                        // `datapath` does.
                        return io::read_config(fields, io::config_format_version);
                    })
        .def("set_preset", [](ModelConfig& self,
                              std::string_view preset) { set_preset(self, parse_preset(preset)); })
        .def("json", io::format_config)
        .def("target",
             [](const ModelConfig& self, std::string_view arch, std::string_view instruction) {
                 const Target target = target_on(self.timing.preset, arch, instruction);
                 return std::pair(name(target.arch),
                                  target.instruction_named ? name(target.instruction) : "");
             })
        .def("timing_label",
             [](const ModelConfig& self, std::string_view operation, std::string_view arch,
                std::string_view instruction) {
                 return timing_label(
                     required_timing(self, parse_operation(operation), arch, instruction));
             })
        .def("require_accumulator",
             [](const ModelConfig& self, std::string_view operation) {
                 require_accumulator(self, parse_operation(operation));
             })
        .def("module_key_warning", [](const ModelConfig& self, bool launch) {
            return module_key_warning(self, launch ? Runs::kernels : Runs::mmas);
        });
    module.def("csv_text", io::csv_text);
    module.def("parse_config",
               [](std::string_view json) { return io::format_config(io::parse_config(json)); });
    module.def("instruction_timing", time_instruction, "operation"_a, "m"_a, "n"_a, "cta_group"_a,
               "a_from"_a, "ws"_a, "config"_a);
    module.def("gemm_timing", time_gemm, "operation"_a, "m"_a, "n"_a, "k"_a, "out_type"_a, "tile"_a,
               "batch"_a, "weights"_a, "quantise_a"_a, "arch"_a, "instruction"_a, "config"_a);
}

}  // namespace tcgen05::python
