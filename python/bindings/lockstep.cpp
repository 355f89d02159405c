// Instruction lockstep. Cells cross as rows of four words, and an instruction's fields by name.
#include <variant>

#include <nanobind/stl/variant.h>

#include <tcgen05/io/config.h>
#include <tcgen05/io/streams.h>

#include "conversions.h"
#include "core/arithmetic/names.h"
#include "verify/lockstep_driver.h"

namespace tcgen05::python {
namespace {

template <typename Item, typename Dimensions>
using PlainArray = nb::ndarray<const Item, Dimensions, nb::c_contig, nb::device::cpu>;
using ByteArray = PlainArray<std::uint8_t, nb::ndim<1>>;
using RegisterArray = PlainArray<std::uint32_t, nb::ndim<1>>;
using CellArray = PlainArray<std::uint32_t, nb::shape<-1, 4>>;
using GivenFields = std::map<std::string, std::variant<std::uint64_t, std::string>>;

/// Bytes cannot be changed, so neither can the array that the package puts over them.
template <typename Item>
nb::bytes bytes_of(const Item* items, std::size_t count) {
    return nb::bytes(static_cast<const void*>(items), count * sizeof(Item));
}

template <typename Item>
nb::bytes bytes_of(const std::vector<Item>& items) {
    return bytes_of(items.data(), items.size());
}

static_assert(sizeof(isa::TmemCell) == 4 * sizeof(std::uint32_t));

std::vector<isa::TmemCell> to_cells(const CellArray& rows) {
    std::vector<isa::TmemCell> cells;
    for (std::size_t row = 0; row < rows.shape(0); ++row) {
        cells.push_back({rows(row, 0), rows(row, 1), rows(row, 2), rows(row, 3)});
    }
    return cells;
}

isa::Registers to_registers(const RegisterArray& words) {
    return {words.data(), words.data() + words.size()};
}

nb::dict outcome_members(const isa::AnyInstruction& instruction, const isa::Outcome& outcome) {
    nb::dict members;
    members["name"] = outcome.name;
    members["description"] = isa::describe(instruction);
    members["legal"] = outcome.verdict.legal();
    members["reason"] = outcome.verdict.reason;
    members["warnings"] = outcome.verdict.warnings;
    members["writes"] = bytes_of(outcome.writes);
    members["registers"] = bytes_of(outcome.registers);
    members["d_type"] = optional_name(outcome.d_type);
    members["interval"] = outcome.interval;
    members["latency"] = outcome.latency;
    members["timing_measured"] = outcome.timing_measured;
    return members;
}

nb::dict step_instruction(LockstepDriver& driver, Name op, const GivenFields& fields,
                          const RegisterArray& registers, unsigned sm) {
    isa::AnyInstruction instruction = isa::make_instruction(isa::parse_opcode(op));
    for (const auto& [field, value] : fields) {
        if (const auto* text = std::get_if<std::string>(&value)) {
            isa::parse_field(instruction, field, *text);
        } else {
            isa::set_field(instruction, field, std::get<std::uint64_t>(value));
        }
    }
    set_registers(instruction, to_registers(registers));
    return outcome_members(instruction, driver.model().step(instruction, sm));
}

nb::dict field_values(const isa::AnyInstruction& instruction) {
    using Type = isa::InstructionField::Type;
    nb::dict values;
    for (const isa::InstructionField& field : isa::fields_of(isa::opcode_of(instruction))) {
        const std::uint64_t value = field.get(instruction);
        const nb::object key = nb::cast(field.name);
        if (field.type == Type::choice) {
            values[key] = isa::field_text(instruction, field.name);
        } else {
            values[key] = field.type == Type::flag ? nb::cast(value != 0) : nb::cast(value);
        }
    }
    return values;
}

std::optional<nb::dict> next_record(LockstepDriver& driver) {
    const std::optional<PlayedRecord> played = driver.next();
    if (!played) return std::nullopt;
    nb::dict members;
    if (const auto* smem = std::get_if<isa::SmemLoad>(&played->record)) {
        members["op"] = "load_smem";
        members["sm"] = smem->sm;
        members["address"] = smem->address;
        members["bytes"] = bytes_of(smem->bytes);
    } else if (const auto* tmem = std::get_if<isa::TmemLoad>(&played->record)) {
        members["op"] = "load_tmem";
        members["cells"] = bytes_of(tmem->cells);
    } else if (played->outcome) {
        const auto& step = std::get<isa::StreamStep>(played->record);
        members["op"] = name(isa::opcode_of(step.instruction));
        members["sm"] = step.sm;
        members["fields"] = field_values(step.instruction);
        members["registers"] = bytes_of(registers_of(step.instruction));
        members["outcome"] = outcome_members(step.instruction, *played->outcome);
        members["differences"] = played->differences;
    }
    return members;
}

/// Whether it is legal, the writes, the registers, the interval and the latency.
using Effects = std::tuple<bool, CellArray, RegisterArray, Cycles, Cycles>;

std::string outcome_differences(Name reason, OptionalName d_type, bool timing_measured,
                                const Effects& model, const Effects& design) {
    isa::Outcome expected;
    expected.timing_measured = timing_measured;
    if (!std::get<0>(model)) expected.verdict.code = ErrorCode::operation;
    expected.verdict.reason = reason;
    expected.writes = to_cells(std::get<1>(model));
    expected.registers = to_registers(std::get<2>(model));
    if (d_type) expected.d_type = parse_format(*d_type);
    expected.interval = std::get<3>(model);
    expected.latency = std::get<4>(model);
    const auto& [legal, writes, registers, interval, latency] = design;
    return isa::compare(expected, observed_outcome(legal, to_cells(writes), to_registers(registers),
                                                   interval, latency))
        .message;
}

}  // namespace

void bind_lockstep(nb::module_& module) {
    using nb::literals::operator""_a;
    // The methods keep the GIL, so that two threads cannot be in one model.
    nb::class_<LockstepDriver>(module, "Lockstep")
        .def(
            "__init__",
            [](LockstepDriver* self, OptionalName config, unsigned sms) {
                new (self) LockstepDriver(
                    config ? std::optional(io::parse_config(*config)) : std::nullopt, sms);
            },
            "config"_a.none(), "sms"_a)
        .def("sms", [](const LockstepDriver& self) { return self.model().sms(); })
        .def("smem",
             [](const LockstepDriver& self, unsigned sm) {
                 const isa::SharedMemory& smem = self.model().memories(sm).smem;
                 return bytes_of(smem.data(), smem.size());
             })
        .def("tmem",
             [](const LockstepDriver& self, unsigned sm) {
                 using Tmem = isa::TensorMemory;
                 return std::pair(
                     bytes_of(self.model().memories(sm).tmem.data(), Tmem::lanes * Tmem::columns),
                     Tmem::lanes);
             })
        .def("load_smem",
             [](LockstepDriver& self, std::size_t address, const ByteArray& bytes, unsigned sm) {
                 self.model().load_smem(address, bytes.data(), bytes.size(), sm);
             })
        .def("load_tmem", [](LockstepDriver& self,
                             const CellArray& cells) { self.model().load_tmem(to_cells(cells)); })
        .def("arrivals", [](const LockstepDriver& self, std::uint32_t barrier,
                            unsigned sm) { return self.model().arrivals(barrier, sm); })
        .def("step", step_instruction)
        .def("open_stream",
             [](LockstepDriver& self, const std::string& path) {
                 self.open_stream(std::make_shared<io::StreamReader>(path));
             })
        .def("start_generator", &LockstepDriver::start_generator)
        .def("next_record", next_record);
    module.def("outcome_differences", outcome_differences, "reason"_a, "d_type"_a.none(),
               "timing_measured"_a, "model"_a, "design"_a);
}

}  // namespace tcgen05::python
