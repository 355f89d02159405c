// The functions of <tcgen05/c_lockstep.h>.
#include <algorithm>
#include <memory>
#include <set>

#include <tcgen05/c_lockstep.h>

#include "c_api/boundary.h"
#include "c_api/files.h"
#include "verify/lockstep_driver.h"

// NOLINTNEXTLINE(readability-identifier-naming): the header's name for it.
struct tcgen05_lockstep : tcgen05::LockstepDriver {
    using LockstepDriver::LockstepDriver;
};

namespace tcgen05::c_api {
namespace {

// Each C result is the base of the object that owns what it points to.

struct OwnedOutcome : tcgen05_outcome {
    isa::Outcome own;
    std::string own_description;
    std::string own_warnings;
    std::vector<tcgen05_cell> own_writes;
};

struct OwnedDifferences : tcgen05_differences {
    std::string own_text;
};

struct OwnedRecord : tcgen05_record {
    PlayedRecord own;
    std::string own_op;
    std::vector<tcgen05_cell> own_cells;
    std::vector<std::string> field_names;
    std::vector<tcgen05_field> own_fields;
    isa::Registers own_registers;
    tcgen05_sm_instruction own_instruction;
    std::unique_ptr<OwnedOutcome> own_outcome;
};

/// A caller's array, which may be null if it is empty.
template <typename Item>
Item* array_of(Item* items, std::size_t count, std::string_view what) {
    if (items == nullptr && count != 0) fail(ErrorCode::buffer, what, " is null");
    return items;
}

template <typename Item>
std::vector<Item> copy_of(const Item* items, std::size_t count, std::string_view what) {
    const Item* const first = array_of(items, count, what);
    return {first, first + count};
}

template <typename To, typename From>
std::vector<To> cells_as(const std::vector<From>& cells) {
    std::vector<To> result;
    result.reserve(cells.size());
    for (const From& cell : cells) result.push_back({cell.sm, cell.lane, cell.column, cell.word});
    return result;
}

std::vector<isa::TmemCell> cells_from_c(const tcgen05_cell* cells, std::size_t count,
                                        std::string_view what) {
    return cells_as<isa::TmemCell>(copy_of(cells, count, what));
}

void require_zero(std::int32_t reserved, std::string_view what) {
    if (reserved != 0) fail(ErrorCode::value, what, "->reserved is ", reserved, ", but must be 0");
}

isa::AnyInstruction instruction_from_c(const tcgen05_sm_instruction* pointer) {
    const tcgen05_sm_instruction& given = sized(pointer, "instruction");
    isa::AnyInstruction instruction =
        isa::make_instruction(isa::parse_opcode(&required(given.op, "instruction->op")));
    std::set<std::string> seen;
    for (const tcgen05_field& field :
         copy_of(given.fields, given.field_count, "instruction->fields")) {
        const std::string_view field_name = &required(field.name, "a field's name");
        if (field.text == nullptr) {
            isa::set_field(instruction, field_name, field.value);
        } else {
            isa::parse_field(instruction, field_name, field.text);
        }
        if (!seen.insert(lower_case(field_name)).second ||
            (field.text != nullptr && field.value != 0)) {
            fail(ErrorCode::value, field_name, " is given twice");
        }
    }
    set_registers(instruction,
                  copy_of(given.registers, given.register_count, "instruction->registers"));
    return instruction;
}

isa::Outcome outcome_from_c(const tcgen05_outcome& given) {
    isa::Outcome outcome;
    if (given.legal == 0) outcome.verdict.code = ErrorCode::operation;
    outcome.verdict.reason = text_or_empty(given.reason);
    outcome.writes = cells_from_c(given.writes, given.write_count, "expected->writes");
    outcome.registers = copy_of(given.registers, given.register_count, "expected->registers");
    if (given.d_type >= 0) outcome.d_type = static_cast<Format>(given.d_type);
    outcome.interval = given.interval;
    outcome.latency = given.latency;
    outcome.timing_measured = given.timing_measured != 0;
    return outcome;
}

std::unique_ptr<OwnedOutcome> new_outcome(const isa::AnyInstruction& instruction,
                                          isa::Outcome outcome) {
    auto result = std::make_unique<OwnedOutcome>();
    const isa::Outcome& own = result->own = std::move(outcome);
    result->own_description = isa::describe(instruction);
    for (const std::string& warning : own.verdict.warnings) result->own_warnings += warning + '\n';
    result->own_writes = cells_as<tcgen05_cell>(own.writes);

    result->name = own.name.c_str();
    result->description = result->own_description.c_str();
    result->legal = static_cast<int>(own.verdict.legal());
    result->reason = own.verdict.reason.c_str();
    result->warnings = result->own_warnings.c_str();
    result->writes = result->own_writes.data();
    result->write_count = result->own_writes.size();
    result->registers = own.registers.data();
    result->register_count = own.registers.size();
    result->d_type = own.d_type ? static_cast<int>(*own.d_type) : -1;
    result->timing_measured = static_cast<int>(own.timing_measured);
    result->interval = own.interval;
    result->latency = own.latency;
    return result;
}

void fill(OwnedRecord& record, const isa::SmemLoad& load) {
    record.op = "load_smem";
    record.sm = load.sm;
    record.address = load.address;
    record.bytes = load.bytes.data();
    record.byte_count = load.bytes.size();
}

void fill(OwnedRecord& record, const isa::TmemLoad& load) {
    record.op = "load_tmem";
    record.own_cells = cells_as<tcgen05_cell>(load.cells);
    record.cells = record.own_cells.data();
    record.cell_count = record.own_cells.size();
}

void fill(OwnedRecord& record, const isa::StreamStep& step) {
    const isa::Opcode opcode = isa::opcode_of(step.instruction);
    record.own_op = name(opcode);
    record.op = record.own_op.c_str();
    record.sm = step.sm;
    record.field_names.reserve(isa::fields_of(opcode).size());  // So that the names never move.
    for (const isa::InstructionField& field : isa::fields_of(opcode)) {
        record.own_fields.push_back({record.field_names.emplace_back(field.name).c_str(),
                                     field.get(step.instruction), nullptr});
    }
    record.own_registers = registers_of(step.instruction);
    record.own_instruction = {sizeof record.own_instruction, record.op,
                              record.own_fields.data(),      record.own_fields.size(),
                              record.own_registers.data(),   record.own_registers.size()};
    record.instruction = &record.own_instruction;
    record.own_outcome =
        new_outcome(step.instruction, std::move(record.own.outcome).value_or(isa::Outcome{}));
    record.outcome = record.own_outcome.get();
}

const tcgen05_record* new_record(PlayedRecord played) {
    auto record = std::make_unique<OwnedRecord>();
    record->own = std::move(played);
    record->differences = record->own.differences.c_str();
    std::visit([&](const auto& each) { fill(*record, each); }, record->own.record);
    return record.release();
}

}  // namespace

extern "C" {

tcgen05_status tcgen05_new_lockstep(uint32_t sms, const char* config, tcgen05_lockstep** lockstep,
                                    tcgen05_error* error) {
    return guarded(error, [&] {
        auto& result = required(lockstep, "lockstep");
        result = new tcgen05_lockstep(read_optional_config(text_or_empty(config)), sms);
    });
}

void tcgen05_free_lockstep(tcgen05_lockstep* lockstep) { delete lockstep; }

tcgen05_status tcgen05_load_smem(tcgen05_lockstep* lockstep, uint32_t sm, size_t address,
                                 const void* bytes, size_t count, tcgen05_error* error) {
    return guarded(error, [&] {
        const auto* source = array_of(static_cast<const std::uint8_t*>(bytes), count, "bytes");
        required(lockstep, "lockstep").model().load_smem(address, source, count, sm);
    });
}

tcgen05_status tcgen05_read_smem(const tcgen05_lockstep* lockstep, uint32_t sm, size_t address,
                                 void* bytes, size_t count, tcgen05_error* error) {
    return guarded(error, [&] {
        const isa::SharedMemory& smem = required(lockstep, "lockstep").model().memories(sm).smem;
        std::copy_n(smem.at(address, count), count,
                    array_of(static_cast<std::uint8_t*>(bytes), count, "bytes"));
    });
}

tcgen05_status tcgen05_load_tmem(tcgen05_lockstep* lockstep, const tcgen05_cell* cells,
                                 size_t count, tcgen05_error* error) {
    return guarded(error, [&] {
        required(lockstep, "lockstep").model().load_tmem(cells_from_c(cells, count, "cells"));
    });
}

tcgen05_status tcgen05_read_tmem(const tcgen05_lockstep* lockstep, tcgen05_cell* cells,
                                 size_t count, tcgen05_error* error) {
    return guarded(error, [&] {
        const isa::Lockstep& model = required(lockstep, "lockstep").model();
        std::vector<tcgen05_cell> read = copy_of(cells, count, "cells");
        for (tcgen05_cell& cell : read) {
            cell.word = model.memories(cell.sm).tmem.at(cell.lane, cell.column);
        }
        std::copy(read.begin(), read.end(), cells);
    });
}

tcgen05_status tcgen05_arrivals(const tcgen05_lockstep* lockstep, uint32_t sm, uint32_t barrier,
                                uint64_t* count, tcgen05_error* error) {
    return guarded(error, [&] {
        required(count, "count") = required(lockstep, "lockstep").model().arrivals(barrier, sm);
    });
}

tcgen05_status tcgen05_get_field(const tcgen05_sm_instruction* instruction, const char* name,
                                 uint64_t* value, tcgen05_error* error) {
    return guarded(error, [&] {
        required(value, "value") =
            isa::get_field(instruction_from_c(instruction), &required(name, "name"));
    });
}

tcgen05_status tcgen05_step_instruction(tcgen05_lockstep* lockstep, uint32_t sm,
                                        const tcgen05_sm_instruction* instruction,
                                        const tcgen05_outcome** outcome, tcgen05_error* error) {
    return guarded(error, [&] {
        auto& result = required(outcome, "outcome");
        const isa::AnyInstruction given = instruction_from_c(instruction);
        result =
            new_outcome(given, required(lockstep, "lockstep").model().step(given, sm)).release();
    });
}

void tcgen05_free_outcome(const tcgen05_outcome* outcome) {
    delete static_cast<const OwnedOutcome*>(outcome);
}

tcgen05_status tcgen05_compare_outcome(const tcgen05_outcome* expected,
                                       const tcgen05_observed* observed,
                                       const tcgen05_differences** differences,
                                       tcgen05_error* error) {
    return guarded(error, [&] {
        auto& result = required(differences, "differences");
        const tcgen05_observed& seen = sized(observed, "observed");
        require_zero(seen.reserved, "observed");
        isa::OutcomeDifferences found = isa::compare(
            outcome_from_c(required(expected, "expected")),
            observed_outcome(seen.refused == 0,
                             cells_from_c(seen.writes, seen.write_count, "observed->writes"),
                             copy_of(seen.registers, seen.register_count, "observed->registers"),
                             seen.interval, seen.latency));
        auto owned = std::make_unique<OwnedDifferences>();
        owned->any = static_cast<int>(found.any());
        owned->own_text = std::move(found.message);
        owned->text = owned->own_text.c_str();
        owned->verdict = static_cast<int>(found.verdict);
        owned->cycles = static_cast<int>(found.cycles);
        owned->missing = found.missing.size();
        owned->extra = found.extra.size();
        owned->wrong = found.wrong.size();
        owned->registers = found.registers.size();
        result = owned.release();
    });
}

void tcgen05_free_differences(const tcgen05_differences* differences) {
    delete static_cast<const OwnedDifferences*>(differences);
}

tcgen05_status tcgen05_open_stream(tcgen05_lockstep* lockstep, const char* path,
                                   tcgen05_error* error) {
    return guarded(
        error, [&] { open_stream_file(required(lockstep, "lockstep"), &required(path, "path")); });
}

tcgen05_status tcgen05_start_stream_generator(tcgen05_lockstep* lockstep,
                                              const tcgen05_stream_generator_config* generator,
                                              tcgen05_error* error) {
    return guarded(error, [&] {
        const tcgen05_stream_generator_config& given = sized(generator, "generator");
        require_zero(given.reserved, "generator");
        required(lockstep, "lockstep")
            .start_generator(given.seed, given.count, given.illegal_percent,
                             text_or_empty(given.operation));
    });
}

tcgen05_status tcgen05_next_record(tcgen05_lockstep* lockstep, const tcgen05_record** record,
                                   tcgen05_error* error) {
    return guarded(error, [&] {
        auto& result = required(record, "record");
        std::optional<PlayedRecord> played = required(lockstep, "lockstep").next();
        result = played ? new_record(std::move(*played)) : nullptr;
    });
}

void tcgen05_free_record(const tcgen05_record* record) {
    delete static_cast<const OwnedRecord*>(record);
}

}  // extern "C"
}  // namespace tcgen05::c_api
