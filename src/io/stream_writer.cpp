#include <tcgen05/io/streams.h>

#include <utility>

#include "io/config_json.h"
#include "io/hex_words.h"
#include "io/json.h"
#include "io/limits.h"
#include "io/output_file.h"
#include "io/stream_format.h"

namespace tcgen05::io {
namespace {

void append_word(std::string& text, std::string_view mark, std::uint32_t word) {
    if (!text.empty()) text += ' ';
    text.append(mark).append(format_word(word, 32));
}

std::string registers_text(const isa::Registers& registers) {
    std::string text;
    for (const std::uint32_t word : registers) append_word(text, "", word);
    return text;
}

std::string cells_text(const std::vector<isa::TmemCell>& cells) {
    std::string text;
    std::optional<std::uint32_t> follows;
    for (const isa::TmemCell& cell : cells) {
        const std::uint32_t address = cell_address(cell);
        if (follows != address || cell.column == 0) append_word(text, "@", address);
        append_word(text, "", cell.word);
        follows = address + 1;
    }
    return text;
}

Json line_json(const isa::SmemLoad& load) {
    std::string bytes;
    for (const std::uint8_t byte : load.bytes) bytes += format_word(byte, 8);
    Json json = Json::object({{"op", smem_load_op}});
    if (load.sm != 0) json.set("sm", load.sm);
    json.set("address", load.address);
    json.set("bytes", bytes);
    return json;
}

Json line_json(const isa::TmemLoad& load) {
    return Json::object({{"op", tmem_load_op}, {"cells", cells_text(load.cells)}});
}

/// Those at their defaults are left out. Words are strings, which keep all 64 bits in any tool.
void add_instruction_fields(const isa::AnyInstruction& instruction, Json& json) {
    using Type = isa::InstructionField::Type;
    const isa::Opcode opcode = isa::opcode_of(instruction);
    isa::AnyInstruction read_back = isa::make_instruction(opcode);
    for (const isa::InstructionField& field : isa::fields_of(opcode)) {
        const std::uint64_t value = field.get(instruction);
        if (value == field.get(read_back)) continue;
        isa::set_field(read_back, field.name, value);  // Throws for a number outside its enum.
        if (field.type == Type::flag) {
            json.set(field.name, value != 0);
        } else if (field.type == Type::number) {
            json.set(field.name, value);
        } else {
            json.set(field.name, isa::field_text(instruction, field.name));
        }
    }
}

void add_outcome(const isa::StatedOutcome& outcome, isa::Opcode opcode, Json& json) {
    if (outcome.legal) json.set("legal", *outcome.legal);
    if (!outcome.reason.empty()) json.set("reason", outcome.reason);
    if (!outcome.warnings.empty()) {
        Json warnings = Json::array();
        for (const std::string& warning : outcome.warnings) warnings.append(warning);
        json.set("warnings", std::move(warnings));
    }
    if (outcome.interval) json.set("interval", *outcome.interval);
    if (outcome.latency) json.set("latency", *outcome.latency);
    if (outcome.writes_crc) json.set("writes_crc", "0x" + format_word(*outcome.writes_crc, 32));
    if (outcome.writes) json.set("writes", cells_text(*outcome.writes));
    if (!outcome.registers) return;
    if (opcode == isa::Opcode::ld) {
        json.set("registers", registers_text(*outcome.registers));
    } else if (!outcome.registers->empty()) {
        fail(ErrorCode::value, "the outcome of ", name(opcode),
             " has registers, but only ld's can");
    }
}

Json line_json(const isa::StreamStep& step) {
    const isa::Opcode opcode = isa::opcode_of(step.instruction);
    Json json = Json::object({{"op", name(opcode)}});
    if (step.sm != 0) json.set("sm", step.sm);
    add_instruction_fields(step.instruction, json);
    if (const auto* const store = std::get_if<isa::Store>(&step.instruction)) {
        json.set("registers", registers_text(store->registers));
    }
    add_outcome(step.outcome, opcode, json);
    return json;
}

}  // namespace

struct StreamWriter::State {
    State(const std::filesystem::path& path, Origin given_origin, std::string given_source)
        : origin(name(given_origin)), source(std::move(given_source)), file(path) {}

    void write_line(const Json& json) {
        const std::string line = json.one_line();
        if (line.size() > max_stream_line_bytes) {
            fail(ErrorCode::limit, "the line would be longer than ", max_stream_line_bytes,
                 " bytes");
        }
        file.write(line + '\n');
    }

    std::string_view origin;
    std::string source;
    OutputFile file;
    std::optional<isa::Lockstep> scratch;  ///< From `begin` on.
    std::uint64_t instructions = 0;
};

StreamWriter::StreamWriter(const std::filesystem::path& path, Origin origin, std::string source)
    : state_(std::make_unique<State>(path, origin, std::move(source))) {}

StreamWriter::~StreamWriter() = default;

void StreamWriter::begin(const ModelConfig& config, unsigned sms) {
    if (state_->scratch) fail(ErrorCode::value, "the stream has begun already");
    isa::Lockstep scratch(config, sms);
    Json json = Json::object({{"format", stream_format_name},
                              {"version", stream_format_version},
                              {"origin", state_->origin}});
    if (!state_->source.empty()) json.set("source", state_->source);
    json.set("sms", sms);
    // Every setting, so that the cycles still hold when a later release has other defaults.
    json.set("config", Json::parse(format_config(config)));
    state_->write_line(json);
    state_->scratch = std::move(scratch);
}

void StreamWriter::write(const isa::StreamRecord& record) {
    if (!state_->scratch) fail(ErrorCode::value, "the stream has not begun");
    require_playable(record, *state_->scratch);
    state_->write_line(std::visit([](const auto& each) { return line_json(each); }, record));
    if (std::holds_alternative<isa::StreamStep>(record)) ++state_->instructions;
}

void StreamWriter::commit() {
    if (state_->instructions == 0) fail(ErrorCode::value, "the stream has no instructions");
    state_->write_line(Json::object({{"op", end_op}, {"instructions", state_->instructions}}));
    state_->file.commit();
}

}  // namespace tcgen05::io
