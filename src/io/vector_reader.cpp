#include <tcgen05/io/vectors.h>

#include <limits>
#include <set>
#include <utility>

#include "core/arithmetic/names.h"
#include "core/arithmetic/rules.h"
#include "core/mma/view_rules.h"
#include "core/support/text.h"
#include "io/datapath_json.h"
#include "io/hex_words.h"
#include "io/json_lines.h"
#include "io/stream_format.h"
#include "io/vector_format.h"

namespace tcgen05::io {
namespace {

constexpr int any_size = std::numeric_limits<int>::max();

VectorHeader read_header(JsonFields& fields) {
    const std::string format = lower_case(fields.text("format").value_or(""));
    if (format == stream_format_name) {
        fail(ErrorCode::file,
             "this is a stream of instructions, not a vector file: only `tcgen05 validate` replays "
             "one, without --results");
    }
    if (format != vector_format_name) {
        fail(ErrorCode::file, "not a vector file: its first line must be a header with ",
             R"("format": ")", vector_format_name, '"');
    }
    const std::optional<int> version = read_version(fields, vector_format_version);
    if (!version) fail(ErrorCode::file, R"(key "version" is missing)");
    VectorHeader header;
    header.origin = read_name(fields, "origin", parse_origin);
    std::string_view arch = fields.text("arch").value_or("");
    header.foreign = lower_case(arch) == foreign_arch ||
                     (arch.empty() && version > 1 && header.origin == Origin::hardware);
    if (header.foreign) arch = {};
    const std::string_view instruction = fields.text("instruction").value_or("");
    try {
        parse_target(arch);
    } catch (const Error& error) {
        fail(error.code(), R"(key "arch": )", error.what(),
             R"(. A device that is not NVIDIA's has "arch": "other")");
    }
    header.target = under_key("instruction", [&] { return parse_target(arch, instruction); });
    header.states_arch = !arch.empty();
    header.target.instruction_named = true;  // The format defines the default, for fp8 too.
    header.datapath = read_datapath_at(fields, "datapath");
    if (version == 1 && header.datapath) keep_version_1_steps(*header.datapath);
    header.device = fields.text("device").value_or("");
    header.source = fields.text("source").value_or("");
    return header;
}

Operation read_operation(JsonFields& fields, const VectorHeader& header) {
    Operation operation;
    operation.kind = read_name(fields, "kind", parse_kind);
    operation.a_type = read_name(fields, "a_type", parse_format);
    operation.b_type = read_name(fields, "b_type", parse_format);
    operation.d_type = read_name(fields, "d_type", parse_format);
    operation.scale_type = fields.parsed("scale_type", parse_format);
    operation.scale_vec = fields.integer("scale_vec", 0, any_size).value_or(0);
    operation.sparse = fields.text("metadata").has_value();
    operation.saturate = fields.boolean("saturate").value_or(false);
    require_legal(operation, header.target, header.datapath.has_value());
    return operation;
}

struct ArrayShape {
    std::size_t rows;
    std::size_t columns;
    std::string_view rule;
    bool transposed = false;  ///< The text gives the matrix's columns, one after the other.
};

/// Counts the words first, so that a short line cannot make us allocate much.
Matrix read_array(JsonFields& fields, std::string_view key, int bits, const ArrayShape& shape) {
    const std::string_view text = fields.required_text(key);
    const std::size_t count = count_words(text);
    const std::uint64_t needed = std::uint64_t{shape.rows} * shape.columns;
    if (count != needed) {
        fail(ErrorCode::shape, "key ", quote(key), " has ", count, " words, but needs ", needed,
             ": ", shape.rule, " is ", shape.rows, " x ", shape.columns);
    }
    const int container_bits = std::max(bits, 8);
    Matrix words = shape.transposed ? Matrix(container_bits, shape.columns, shape.rows)
                                    : Matrix(container_bits, shape.rows, shape.columns);
    const MutableView view = words;
    under_key(key, [&] { parse_words(text, bits, shape.transposed ? view.transposed() : view); });
    return words;
}

/// The logical K, which follows from the length of `a`.
std::size_t read_depth(JsonFields& fields, const Operation& operation, std::size_t m) {
    const std::size_t count = count_words(fields.required_text("a"));
    if (count == 0 || count % m != 0) {
        fail(ErrorCode::shape, R"(key "a" has )", count,
             " words, but needs a positive multiple of m, which is ", m);
    }
    const std::size_t k = count / m * (operation.sparse ? 2 : 1);
    if (operation.sparse) under_key("a", [&] { require_whole_chunks(operation, k); });
    return k;
}

void read_scales(JsonFields& fields, std::size_t k, VectorRecord& record) {
    const Operation& operation = record.operation;
    const auto read = [&](std::string_view key, std::size_t rows, std::string_view rule) {
        if (operation.scale_type) {
            const int bits = info(*operation.scale_type).bits;
            return read_array(fields, key, bits, {rows, scale_blocks(operation, k), rule});
        }
        if (count_words(fields.text(key).value_or("")) != 0) {
            fail(ErrorCode::shape, "key ", quote(key), " is given, but kind ", name(operation.kind),
                 " has no scales");
        }
        return Matrix();
    };
    record.scale_a = read("scale_a", record.a.rows(), "m x scale blocks");
    record.scale_b = read("scale_b", record.b.columns(), "n x scale blocks");
}

void read_arrays(JsonFields& fields, VectorRecord& record) {
    const Operation& operation = record.operation;
    const auto m = static_cast<std::size_t>(fields.integer("m", 1, any_size).value_or(1));
    const auto n = static_cast<std::size_t>(fields.integer("n", 1, any_size).value_or(1));
    require_record_size(m, n);
    const std::size_t k = read_depth(fields, operation, m);
    const int d_bits = info(operation.d_type).bits;

    record.a = read_array(fields, "a", info(operation.a_type).bits,
                          {m, stored_k(operation, k), "m x stored K"});
    record.b = read_array(fields, "b", info(operation.b_type).bits, {n, k, "n x K", true});
    record.d = read_array(fields, "d", d_bits, {m, n, "m x n"});
    record.c = fields.text("c") ? read_array(fields, "c", d_bits, {m, n, "m x n"})
                                : Matrix(operation.d_type, m, n);
    read_scales(fields, k, record);
    if (operation.sparse) {
        record.metadata = read_array(fields, "metadata", metadata_bits,
                                     {m, metadata_words(operation, k), "m x metadata words"});
    }
}

VectorRecord read_record(JsonFields& fields, const VectorHeader& header) {
    VectorRecord record;
    record.name = fields.text("name").value_or("");
    record.operation = read_operation(fields, header);
    record.target = header.target;
    if (header.datapath) {
        record.datapath = complete(*header.datapath, record.operation, header.target);
    }
    record.instruction_k =
        static_cast<std::size_t>(fields.integer("instruction_k", 0, any_size).value_or(0));
    record.c_shift = fields.integer("c_shift", 0, any_size).value_or(0);
    record.own_instruction = true;  // The format takes these two on any target.
    read_arrays(fields, record);
    return record;
}

/// Joined files would otherwise fail on a missing key, which does not name the cause.
void reject_header(const JsonFields& fields) {
    if (fields.contains("format") && !fields.contains("kind")) {
        fail(ErrorCode::file, "this is a second header: vector files cannot be concatenated");
    }
}

}  // namespace

struct VectorReader::State {
    State(JsonLines opened, WarningHandler handler)
        : lines(std::move(opened)), warn(std::move(handler)) {}

    void warn_once(const std::string& message, bool with_location) {
        constexpr std::size_t max_warnings = 1000;
        if (!warn || warned.size() == max_warnings || !warned.insert(message).second) return;
        warn(with_location ? concat(lines.location(), ": ", message) : message);
    }

    void warn_of_unknown_keys(const JsonFields& fields) {
        for (const std::string& key : fields.unknown_keys()) {
            warn_once(concat("unknown key ", quote(key), " is ignored"), true);
        }
    }

    void start() {
        JsonFields fields(lines.header());
        header = read_header(fields);
        warn_of_unknown_keys(fields);
    }

    std::optional<VectorRecord> next() {
        const std::optional<Json> json = lines.next(max_record_bytes);
        if (!json) {
            if (!has_records) fail(ErrorCode::file, "the file has a header but no records");
            return std::nullopt;
        }
        JsonFields fields(*json);
        reject_header(fields);
        VectorRecord record = read_record(fields, header);
        record.line = lines.line();
        warn_of_unknown_keys(fields);

        const Verdict verdict = check(record.request(record.d));
        if (!verdict.legal()) throw Error(verdict.code, verdict.reason);
        for (const std::string& warning : verdict.warnings) warn_once(warning, false);
        has_records = true;
        return record;
    }

    JsonLines lines;
    WarningHandler warn;
    std::set<std::string> warned;
    VectorHeader header;
    bool has_records = false;
};

VectorReader::VectorReader(const std::filesystem::path& path, WarningHandler warn)
    : VectorReader(JsonLines(path), std::move(warn)) {}

VectorReader::VectorReader(JsonLines&& lines, WarningHandler warn)
    : state_(std::make_unique<State>(std::move(lines), std::move(warn))) {
    state_->lines.located([&] { state_->start(); });
}

VectorReader::VectorReader(VectorReader&& other) noexcept = default;
VectorReader& VectorReader::operator=(VectorReader&& other) noexcept = default;
VectorReader::~VectorReader() = default;

const VectorHeader& VectorReader::header() const { return state_->header; }

std::optional<VectorRecord> VectorReader::next() {
    return state_->lines.located([&] { return state_->next(); });
}

std::uint64_t VectorReader::bytes_read() const { return state_->lines.bytes_read(); }

}  // namespace tcgen05::io
