#include "c_api/lockstep_dpi.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "c_api/boundary.h"
#include "c_api/files.h"
#include "verify/lockstep_driver.h"

namespace tcgen05::c_api {

struct DpiLockstep {
    std::optional<LockstepDriver> driver;
    std::array<std::vector<LogicWord>, dpi_lists> lists;
    isa::AnyInstruction instruction;  ///< An `st` takes its registers from the list.
    isa::Outcome outcome;             ///< Without its writes and registers, likewise.
    // Strings, which the simulator copies after the call.
    std::string text;
    std::string op;
    std::string description;
    std::string warnings;
    tcgen05_error error{};
};

namespace {

using LogicWords = std::vector<LogicWord>;

constexpr std::array<std::string_view, dpi_lists> list_names{
    "bytes",      "cells",        "registers", "expected.writes", "expected.registers",
    "got.writes", "got.registers"};
constexpr std::array<std::string_view, 4> cell_members{"sm", "lane", "column", "word"};

template <typename Body>
int with_lockstep(DpiLockstep* model, const Body& body) {
    if (model == nullptr) return TCGEN05_ERROR_BUFFER;
    // The message of a failed construction stays, so a constructor need not report it.
    if (!model->driver) return TCGEN05_ERROR_OPERATION;
    return guarded(&model->error, [&] { body(*model->driver); });
}

LogicWords& list_of(DpiLockstep& model, int list) {
    row_of(list_names, list, ErrorCode::value, "list");
    return model.lists[static_cast<std::size_t>(list)];
}

std::string unknown_bits(std::string_view what, std::uint64_t bits) {
    return concat(what, " has X or Z in the bits ", hex(bits));
}

void require_known(std::string_view what, std::uint64_t unknown) {
    if (unknown == 0) return;
    fail(static_cast<ErrorCode>(TCGEN05_ERROR_X_OR_Z), unknown_bits(what, unknown));
}

std::uint32_t known_word(const LogicWord* word, std::string_view what) {
    require_known(what, required(word, what).unknown);
    return word->value;
}

/// Such as `cells[2].lane`.
std::string item_name(DpiList list, std::size_t index) {
    if (list != dpi_cells && list != dpi_writes && list != dpi_got_writes) {
        return concat(list_names.at(list), '[', index, ']');
    }
    return concat(list_names.at(list), '[', index / 4, "].", cell_members.at(index % 4));
}

/// The index of a list's first word with X or Z.
std::optional<std::size_t> first_unknown(const LogicWords& words) {
    const auto found =
        std::find_if(words.begin(), words.end(), [](LogicWord word) { return word.unknown != 0; });
    if (found == words.end()) return std::nullopt;
    return found - words.begin();
}

Words known_words(const DpiLockstep& model, DpiList list) {
    const LogicWords& words = model.lists.at(list);
    if (const auto index = first_unknown(words)) {
        require_known(item_name(list, *index), words[*index].unknown);
    }
    Words values;
    for (const LogicWord& word : words) values.push_back(word.value);
    return values;
}

std::vector<isa::TmemCell> known_cells(const DpiLockstep& model, DpiList list) {
    const Words words = known_words(model, list);
    if (words.size() % 4 != 0) fail(ErrorCode::shape, list_names.at(list), " ends within a cell");
    std::vector<isa::TmemCell> cells;
    for (std::size_t at = 0; at < words.size(); at += 4) {
        cells.push_back({words[at], words[at + 1], words[at + 2], words[at + 3]});
    }
    return cells;
}

template <typename Value>
void put_list(LogicWords& list, const std::vector<Value>& values) {
    list.clear();
    for (const Value value : values) list.push_back({value, 0});
}

void put_list(LogicWords& list, const std::vector<isa::TmemCell>& cells) {
    list.clear();
    for (const isa::TmemCell& cell : cells) {
        list.insert(list.end(), {{cell.sm, 0}, {cell.lane, 0}, {cell.column, 0}, {cell.word, 0}});
    }
}

void put_outcome(DpiLockstep& model, isa::Outcome outcome) {
    put_list(model.lists[dpi_writes], std::exchange(outcome.writes, {}));
    put_list(model.lists[dpi_loaded], std::exchange(outcome.registers, {}));
    model.description = isa::describe(model.instruction);
    model.warnings.clear();
    for (const std::string& warning : outcome.verdict.warnings) model.warnings += warning + '\n';
    model.outcome = std::move(outcome);
}

/// X or Z in what a design did is a mismatch, and not an error.
std::string design_differences(const DpiLockstep& model, LogicWord legal, LogicWord interval,
                               LogicWord latency) {
    std::string report;
    for (const auto& [word, what] :
         {std::pair(legal, "got.legal"), {interval, "got.interval"}, {latency, "got.latency"}}) {
        if (word.unknown != 0) report += unknown_bits(what, word.unknown) + '\n';
    }
    for (const DpiList list : {dpi_got_writes, dpi_got_loaded}) {
        const LogicWords& words = model.lists.at(list);
        if (const auto index = first_unknown(words)) {
            report += unknown_bits(item_name(list, *index), words[*index].unknown) + '\n';
        }
    }
    if (!report.empty()) return report.substr(0, report.size() - 1);  // Without the last newline.

    isa::Outcome expected = model.outcome;
    expected.writes = known_cells(model, dpi_writes);
    expected.registers = known_words(model, dpi_loaded);
    return isa::compare(
               expected,
               observed_outcome(legal.value != 0, known_cells(model, dpi_got_writes),
                                known_words(model, dpi_got_loaded), interval.value, latency.value))
        .message;
}

/// The simulator reads an output even after a failure.
template <typename Value>
void put_output(Value* output, const std::common_type_t<Value>& value) {
    if (output != nullptr) *output = value;
}

}  // namespace

DpiLockstep* tcgen05_dpi_sm_new(unsigned sms, const char* config) {
    DpiLockstep* model = nullptr;
    if (guarded(nullptr, [&] { model = new DpiLockstep; }) != TCGEN05_OK) return nullptr;
    guarded(&model->error,
            [&] { model->driver.emplace(read_optional_config(text_or_empty(config)), sms); });
    return model;
}

void tcgen05_dpi_sm_delete(DpiLockstep* model) { delete model; }

const char* tcgen05_dpi_sm_message(DpiLockstep* model) {
    return model != nullptr ? std::data(model->error.message) : "the lockstep is closed";
}

int tcgen05_dpi_sm_clear(DpiLockstep* model) {
    return with_lockstep(model, [&](LockstepDriver&) {
        for (LogicWords& list : model->lists) list.clear();
    });
}

int tcgen05_dpi_sm_append(DpiLockstep* model, int list, const LogicWord* word) {
    return with_lockstep(
        model, [&](LockstepDriver&) { list_of(*model, list).push_back(required(word, "word")); });
}

unsigned tcgen05_dpi_sm_count(DpiLockstep* model, int list) {
    std::size_t count = 0;
    with_lockstep(model, [&](LockstepDriver&) { count = list_of(*model, list).size(); });
    return static_cast<unsigned>(count);
}

unsigned tcgen05_dpi_sm_word(DpiLockstep* model, int list, unsigned index) {
    unsigned word = 0;
    with_lockstep(model, [&](LockstepDriver&) { word = list_of(*model, list).at(index).value; });
    return word;
}

int tcgen05_dpi_sm_load_smem(DpiLockstep* model, const LogicWord* sm, const LogicWord* address) {
    return with_lockstep(model, [&](LockstepDriver& driver) {
        const Words words = known_words(*model, dpi_bytes);
        const std::vector<std::uint8_t> bytes(words.begin(), words.end());
        driver.model().load_smem(known_word(address, "address"), bytes.data(), bytes.size(),
                                 known_word(sm, "sm"));
    });
}

int tcgen05_dpi_sm_read_smem(DpiLockstep* model, const LogicWord* sm, const LogicWord* address,
                             unsigned count) {
    return with_lockstep(model, [&](LockstepDriver& driver) {
        const isa::SharedMemory& smem = driver.model().memories(known_word(sm, "sm")).smem;
        const std::uint8_t* const first = smem.at(known_word(address, "address"), count);
        put_list(model->lists[dpi_bytes], std::vector<std::uint8_t>(first, first + count));
    });
}

int tcgen05_dpi_sm_load_tmem(DpiLockstep* model) {
    return with_lockstep(model, [&](LockstepDriver& driver) {
        driver.model().load_tmem(known_cells(*model, dpi_cells));
    });
}

int tcgen05_dpi_sm_read_tmem(DpiLockstep* model, const LogicWord* sm, const LogicWord* lane,
                             const LogicWord* column, LogicWord* word) {
    put_output(word, {~0U, ~0U});
    return with_lockstep(model, [&](LockstepDriver& driver) {
        const isa::TensorMemory& tmem = driver.model().memories(known_word(sm, "sm")).tmem;
        required(word, "word") = {tmem.at(known_word(lane, "lane"), known_word(column, "column")),
                                  0};
    });
}

int tcgen05_dpi_sm_arrivals(DpiLockstep* model, const LogicWord* sm, const LogicWord* barrier,
                            std::uint64_t* count) {
    put_output(count, 0);
    return with_lockstep(model, [&](LockstepDriver& driver) {
        required(count, "count") =
            driver.model().arrivals(known_word(barrier, "barrier"), known_word(sm, "sm"));
    });
}

int tcgen05_dpi_sm_set_op(DpiLockstep* model, const char* op) {
    return with_lockstep(model, [&](LockstepDriver&) {
        model->instruction = isa::make_instruction(isa::parse_opcode(text_or_empty(op)));
    });
}

int tcgen05_dpi_sm_set_field(DpiLockstep* model, const char* name, const LogicWord* value) {
    return with_lockstep(model, [&](LockstepDriver&) {
        const LogicWord low = required(value, "value");
        const LogicWord high = value[1];
        require_known(text_or_empty(name), std::uint64_t{high.unknown} << 32 | low.unknown);
        isa::set_field(model->instruction, text_or_empty(name),
                       std::uint64_t{high.value} << 32 | low.value);
    });
}

int tcgen05_dpi_sm_set_choice(DpiLockstep* model, const char* name, const char* text) {
    return with_lockstep(model, [&](LockstepDriver&) {
        isa::parse_field(model->instruction, text_or_empty(name), text_or_empty(text));
    });
}

int tcgen05_dpi_sm_get_field(DpiLockstep* model, const char* name, std::uint64_t* value) {
    put_output(value, 0);
    return with_lockstep(model, [&](LockstepDriver&) {
        required(value, "value") = isa::get_field(model->instruction, text_or_empty(name));
    });
}

const char* tcgen05_dpi_sm_field_name(DpiLockstep* model, unsigned index) {
    const int status = with_lockstep(model, [&](LockstepDriver&) {
        const auto& fields = isa::fields_of(isa::opcode_of(model->instruction));
        model->text = index < fields.size() ? fields[index].name : "";
    });
    return status == TCGEN05_OK ? model->text.c_str() : "";
}

int tcgen05_dpi_sm_step(DpiLockstep* model, const LogicWord* sm) {
    return with_lockstep(model, [&](LockstepDriver& driver) {
        isa::AnyInstruction instruction = model->instruction;
        set_registers(instruction, known_words(*model, dpi_registers));
        put_outcome(*model, driver.model().step(instruction, known_word(sm, "sm")));
    });
}

void tcgen05_dpi_sm_outcome(DpiLockstep* model, const char** name, const char** description,
                            int* legal, const char** reason, const char** warnings, int* d_type,
                            int* timing_measured, unsigned* interval, unsigned* latency) {
    static const DpiLockstep closed;
    const DpiLockstep& from = model != nullptr ? *model : closed;
    const isa::Outcome& outcome = from.outcome;
    put_output(name, outcome.name.c_str());
    put_output(description, from.description.c_str());
    put_output(legal, static_cast<int>(outcome.verdict.legal()));
    put_output(reason, outcome.verdict.reason.c_str());
    put_output(warnings, from.warnings.c_str());
    put_output(d_type, outcome.d_type ? static_cast<int>(*outcome.d_type) : -1);
    put_output(timing_measured, static_cast<int>(outcome.timing_measured));
    put_output(interval, static_cast<unsigned>(outcome.interval));
    put_output(latency, static_cast<unsigned>(outcome.latency));
}

int tcgen05_dpi_sm_expect(DpiLockstep* model, const char* name, const LogicWord* legal,
                          const char* reason, int d_type, int timing_measured,
                          const LogicWord* interval, const LogicWord* latency) {
    return with_lockstep(model, [&](LockstepDriver&) {
        isa::Outcome outcome;
        outcome.name = text_or_empty(name);
        // This catches swapped arguments, and an outcome that a failed step left empty.
        if (outcome.name.empty()) fail(ErrorCode::value, "expected is not an outcome of the model");
        if (known_word(legal, "expected.legal") == 0) outcome.verdict.code = ErrorCode::operation;
        outcome.verdict.reason = text_or_empty(reason);
        if (d_type >= 0) outcome.d_type = static_cast<Format>(d_type);
        outcome.timing_measured = timing_measured != 0;
        outcome.interval = known_word(interval, "expected.interval");
        outcome.latency = known_word(latency, "expected.latency");
        model->outcome = std::move(outcome);
    });
}

int tcgen05_dpi_sm_check(DpiLockstep* model, const LogicWord* legal, const LogicWord* interval,
                         const LogicWord* latency, const char** report) {
    put_output(report, "");
    return with_lockstep(model, [&](LockstepDriver&) {
        model->text =
            design_differences(*model, required(legal, "legal"), required(interval, "interval"),
                               required(latency, "latency"));
        required(report, "report") = model->text.c_str();
    });
}

int tcgen05_dpi_sm_open_stream(DpiLockstep* model, const char* path) {
    return with_lockstep(
        model, [&](LockstepDriver& driver) { open_stream_file(driver, text_or_empty(path)); });
}

int tcgen05_dpi_sm_start_generator(DpiLockstep* model, std::uint64_t seed, std::uint64_t count,
                                   unsigned illegal_percent, const char* operation) {
    return with_lockstep(model, [&](LockstepDriver& driver) {
        driver.start_generator(seed, count, illegal_percent, text_or_empty(operation));
    });
}

int tcgen05_dpi_sm_next_record(DpiLockstep* model, const char** op, unsigned* sm, unsigned* address,
                               const char** differences) {
    put_output(op, "");
    put_output(sm, 0);
    put_output(address, 0);
    put_output(differences, "");
    return with_lockstep(model, [&](LockstepDriver& driver) {
        const char*& record_op = required(op, "op");
        for (LogicWords& list : model->lists) list.clear();
        std::optional<PlayedRecord> played = driver.next();
        if (!played) {
            record_op = "end";
        } else if (const auto* smem = std::get_if<isa::SmemLoad>(&played->record)) {
            record_op = "load_smem";
            put_output(sm, smem->sm);
            put_output(address, smem->address);
            put_list(model->lists[dpi_bytes], smem->bytes);
        } else if (const auto* tmem = std::get_if<isa::TmemLoad>(&played->record)) {
            record_op = "load_tmem";
            put_list(model->lists[dpi_cells], tmem->cells);
        } else {
            const auto& step = std::get<isa::StreamStep>(played->record);
            model->instruction = step.instruction;
            model->op = name(isa::opcode_of(step.instruction));
            model->text = std::move(played->differences);
            put_list(model->lists[dpi_registers], registers_of(step.instruction));
            put_outcome(*model, std::move(played->outcome).value_or(isa::Outcome{}));
            record_op = model->op.c_str();
            put_output(sm, step.sm);
            put_output(differences, model->text.c_str());
        }
    });
}

}  // namespace tcgen05::c_api
