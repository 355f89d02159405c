#include <tcgen05/io/streams.h>

#include <utility>

#include <tcgen05/io/config.h>

#include "io/config_json.h"
#include "io/hex_words.h"
#include "io/json_lines.h"
#include "io/limits.h"
#include "io/stream_format.h"

namespace tcgen05::io {
namespace {

/// The text of a number. It refuses the two spellings that would be misread without a sign of it:
/// a simulator's `%h` looks decimal, and many JSON tools round a long number.
std::optional<std::string> number_text(JsonFields& fields, std::string_view key, bool is_word) {
    std::optional<std::string> text = fields.as_text(key);
    if (!text || !is_word) return text;
    constexpr double exact_in_a_double = 0x1p53;
    const bool is_safe = fields.is_text(key)
                             ? lower_case(text->substr(0, 2)) == "0x"
                             : to_number<double>(*text).value_or(0) < exact_in_a_double;
    if (is_safe) return text;
    fail(ErrorCode::file, "key ", quote(key), " is ", quote(*text),
         ", but must be a string of hexadecimal digits after 0x, or a number below 2^53");
}

std::optional<std::uint32_t> read_u32(JsonFields& fields, std::string_view key) {
    const std::optional<std::string> text = number_text(fields, key, true);
    if (!text) return std::nullopt;
    const std::optional<std::uint32_t> word = fields.is_text(key)
                                                  ? to_number<std::uint32_t>(text->substr(2), 16)
                                                  : to_number<std::uint32_t>(*text);
    if (!word)
        fail(ErrorCode::file, "key ", quote(key), " is ", quote(*text),
             ", but must be a word of 32 bits");
    return word;
}

std::optional<std::uint64_t> read_count(JsonFields& fields, std::string_view key) {
    const std::optional<std::string> text = fields.as_text(key);
    if (!text) return std::nullopt;
    const std::optional<std::uint64_t> count = to_number<std::uint64_t>(*text);
    if (!count)
        fail(ErrorCode::file, "key ", quote(key), " is ", quote(*text),
             ", but must be a whole number");
    return count;
}

unsigned read_sm(JsonFields& fields) {
    return static_cast<unsigned>(fields.integer("sm", 0, 1).value_or(0));
}

std::vector<std::uint8_t> parse_bytes(std::string_view text) {
    std::vector<std::uint8_t> bytes;
    for (std::string_view run = take_word(text); !run.empty(); run = take_word(text)) {
        for (; !run.empty(); run.remove_prefix(2)) {
            const auto byte = to_number<std::uint8_t>(run.substr(0, 2), 16);
            if (!byte || run.size() < 2) {
                fail(ErrorCode::file, "byte ", bytes.size() + 1, " is ", quote(run.substr(0, 2)),
                     ", but must be two hexadecimal digits");
            }
            bytes.push_back(*byte);
        }
    }
    return bytes;
}

isa::Registers parse_registers(std::string_view text) {
    isa::Registers registers;
    for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
        registers.push_back(parse_word(word, 32, registers.size() + 1));
    }
    return registers;
}

/// As for `$readmemh`: `@` and an address, and then the words of consecutive columns.
std::vector<isa::TmemCell> parse_cells(std::string_view text) {
    std::vector<isa::TmemCell> cells;
    std::optional<isa::TmemCell> next;
    std::size_t position = 0;
    for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
        ++position;
        if (word.size() > 1 && word.front() == '@') {
            next = cell_at_address(parse_word(word.substr(1), 32, position));
            continue;
        }
        if (!next) fail(ErrorCode::file, "it must start with an address, such as @00050020");
        cell_address(*next);  // Throws for a cell that has none.
        next->word = parse_word(word, 32, position);
        cells.push_back(*next);
        ++next->column;
    }
    return cells;
}

/// As `JsonFields::parsed`, with the key named as in the other errors.
template <typename Parse>
auto read_if_given(JsonFields& fields, std::string_view key, Parse parse) {
    return fields.text(key) ? std::optional(read_name(fields, key, parse)) : std::nullopt;
}

isa::StatedOutcome read_outcome(JsonFields& fields, isa::Opcode opcode) {
    isa::StatedOutcome outcome;
    if (const std::optional<std::string> legal = fields.as_text("legal")) {
        // A simulator prints a bit as a digit.
        outcome.legal = *legal == "1" || (*legal != "0" && fields.boolean("legal").value_or(false));
    }
    outcome.writes = read_if_given(fields, "writes", parse_cells);
    outcome.writes_crc = read_u32(fields, "writes_crc");
    if (opcode == isa::Opcode::ld) {
        outcome.registers = read_if_given(fields, "registers", parse_registers);
    }
    outcome.interval = read_count(fields, "interval");
    outcome.latency = read_count(fields, "latency");
    outcome.reason = fields.text("reason").value_or("");
    if (const std::optional<std::vector<Json>> warnings = fields.list("warnings")) {
        for (const Json& warning : *warnings) outcome.warnings.push_back(warning.text());
    }
    return outcome;
}

isa::StreamStep read_step(JsonFields& fields, isa::Opcode opcode) {
    isa::StreamStep step{isa::make_instruction(opcode), read_sm(fields), {}};
    for (const isa::InstructionField& field : isa::fields_of(opcode)) {
        const bool is_word = field.type == isa::InstructionField::Type::word;
        if (const std::optional<std::string> text = number_text(fields, field.name, is_word)) {
            isa::parse_field(step.instruction, field.name, *text);
        }
    }
    if (auto* const store = std::get_if<isa::Store>(&step.instruction)) {
        store->registers = read_name(fields, "registers", parse_registers);
    }
    step.outcome = read_outcome(fields, opcode);
    return step;
}

isa::StreamRecord read_stream_record(JsonFields& fields, const std::string& op) {
    if (op == smem_load_op) {
        const std::optional<std::uint32_t> address = read_u32(fields, "address");
        if (!address) fail(ErrorCode::file, R"(key "address" is missing)");
        return isa::SmemLoad{read_sm(fields), *address, read_name(fields, "bytes", parse_bytes)};
    }
    if (op == tmem_load_op) return isa::TmemLoad{read_name(fields, "cells", parse_cells)};
    isa::Opcode opcode{};
    try {
        opcode = isa::parse_opcode(op);
    } catch (const Error& error) {
        fail(ErrorCode::file, R"(key "op": )", error.what(), ". Other lines have ", smem_load_op,
             ", ", tmem_load_op, " or ", end_op);
    }
    return read_step(fields, opcode);
}

StreamHeader read_stream_header(const JsonLines& lines) {
    if (lines.format() != stream_format_name) {
        fail(ErrorCode::file, "not a stream: its first line must be a header with ",
             R"("format": ")", stream_format_name, '"');
    }
    JsonFields fields(lines.header());
    read_preamble(fields, stream_format_name, stream_format_version);
    if (!fields.contains("version") || fields.is_null("version")) {
        fail(ErrorCode::file, R"(key "version" is missing)");
    }
    StreamHeader header;
    header.origin = read_name(fields, "origin", parse_origin);
    header.source = fields.text("source").value_or("");
    header.sms = static_cast<unsigned>(fields.integer("sms", 1, 2).value_or(1));
    if (std::optional<JsonFields> config = fields.object("config")) {
        header.config =
            under_key("config", [&] { return read_config(*config, config_format_version); });
    }
    fields.reject_unknown_keys();
    return header;
}

}  // namespace

struct StreamReader::State {
    explicit State(JsonLines opened)
        : lines(std::move(opened)),
          header(lines.located([&] { return read_stream_header(lines); })),
          scratch(lines.located([&] { return isa::Lockstep(header.config, header.sms); })) {}

    std::optional<isa::StreamRecord> next() {
        if (has_ended) return std::nullopt;
        const std::optional<Json> json = lines.next(max_stream_line_bytes);
        if (!json) {
            fail(ErrorCode::file, R"(the stream is cut short: its last line must be {"op":"end"})");
        }
        JsonFields fields(*json);
        if (fields.contains("format")) {
            fail(ErrorCode::file, "this is a second header: streams cannot be concatenated");
        }
        const std::string op = lower_case(fields.required_text("op"));
        fields.text("comment");
        if (op == end_op) {
            read_end(fields);
            return std::nullopt;
        }
        isa::StreamRecord record = read_stream_record(fields, op);
        // A misspelt key would change the instruction, or leave its outcome unchecked.
        fields.reject_unknown_keys();
        require_playable(record, scratch);
        if (std::holds_alternative<isa::StreamStep>(record)) ++instructions;
        return record;
    }

    void read_end(JsonFields& fields) {
        const std::uint64_t count = read_count(fields, "instructions").value_or(instructions);
        fields.reject_unknown_keys();
        if (count != instructions) {
            fail(ErrorCode::file, R"(key "instructions" is )", count, ", but the stream has ",
                 instructions);
        }
        if (instructions == 0) fail(ErrorCode::file, "the stream has no instructions");
        if (lines.next(max_stream_line_bytes)) {
            fail(ErrorCode::file, "this line follows the end: streams cannot be concatenated");
        }
        has_ended = true;
    }

    JsonLines lines;
    StreamHeader header;
    isa::Lockstep scratch;
    std::uint64_t instructions = 0;
    bool has_ended = false;
};

StreamReader::StreamReader(const std::filesystem::path& path) : StreamReader(JsonLines(path)) {}
StreamReader::StreamReader(JsonLines&& lines) : state_(std::make_unique<State>(std::move(lines))) {}
StreamReader::StreamReader(StreamReader&& other) noexcept = default;
StreamReader& StreamReader::operator=(StreamReader&& other) noexcept = default;
StreamReader::~StreamReader() = default;

const StreamHeader& StreamReader::header() const { return state_->header; }

std::optional<isa::StreamRecord> StreamReader::next() {
    return state_->lines.located([&] { return state_->next(); });
}

std::size_t StreamReader::line() const { return state_->lines.line(); }
std::uint64_t StreamReader::bytes_read() const { return state_->lines.bytes_read(); }

}  // namespace tcgen05::io
