// tcgen05 explain: how one D word arises, from a vector file or from typed operands.
#include <fmt/format.h>

#include "console.h"
#include "explain_operands.h"
#include "machine/own_datapath.h"
#include "options.h"
#include "verify/word_report.h"

namespace tcgen05::cli {
namespace {

/// The record on that line, or the file's only one.
io::VectorRecord record_on_line(const std::string& path, std::optional<std::size_t> line) {
    io::VectorReader reader(path);
    while (std::optional<io::VectorRecord> record = reader.next()) {
        if (!line && reader.next()) {
            fail(ErrorCode::value, path, " has several records, so choose one with --line");
        }
        if (!line || record->line == *line) return std::move(*record);
        if (record->line > *line) {
            fail(ErrorCode::value, path, " has no record on line ", *line, ": the next is on line ",
                 record->line);
        }
    }
    fail(ErrorCode::value, path, " ends before line ", line.value_or(0));
}

struct ExplainArguments {
    Text file;
    std::optional<std::size_t> line;
    std::size_t row = 0;
    std::size_t column = 0;
    Text got;
    std::size_t max_steps = 8;
    TypedOperands typed;
    TargetOptions target;
    ConfigOptions config;
    bool json = false;

    void bind(CLI::App& app) {
        const auto count = parse_number<std::size_t>;
        CLI::Option* path = option(app, "file", file, "FILE", "A vector file; or give --a and --b");
        option(app, "--line", line, count, "N",
               "The record's line in the file, as `validate` prints it")
            ->needs(path);
        option(app, "--row", row, count, "I", "Of D, from 0");
        option(app, "--column,--col", column, count, "J", "Of D, from 0");
        option(app, "--got", got, "WORD",
               "Your word, such as 3f800000 or 32'h3f800000. By default the file's");
        option(app, "--max-steps", max_steps, count, "N",
               "Draw at most this many steps; 8 by default");
        bind_apart_from(app, path, [&] { typed.bind(app); });
        target.bind(app);
        config.bind(app);
        json_flag(app, json);
    }
};

io::VectorRecord chosen_record(const ExplainArguments& given, Console& console) {
    if (given.file) return record_on_line(*given.file, given.line);
    if (!given.typed.a || !given.typed.b) {
        fail(ErrorCode::value, "give a vector file, or operands with --a and --b");
    }
    return typed_record(given.typed, console);
}

std::size_t checked_index(const char* option, std::size_t index, std::size_t size) {
    if (index >= size)
        fail(ErrorCode::value, option, " is ", index, ", but must be 0 to ", size - 1);
    return index;
}

Status run_explain(const ExplainArguments& given) {
    Console console;
    const io::VectorRecord record = chosen_record(given, console);
    Request request = record.request({});
    const std::optional<ModelConfig> machine = given.config.replacing();
    const Preset preset = (machine ? *machine : given.config.with_any_settings()).timing.preset;
    if (given.config.preset || preset != Preset::b200) {
        request.target = given.target.chosen(preset);
        request.datapath.reset();
    } else if (given.target.arch || given.target.instruction) {
        request.target =
            parse_target(given.target.arch.value_or(std::string(name(request.target.arch))),
                         given.target.instruction.value_or(""));
        request.datapath.reset();
    }
    if (machine) {
        request.datapath = datapath_of(*machine, request.operation, request.target);
    }
    const std::size_t row = checked_index("--row", given.row, request.m());
    const std::size_t column = checked_index("--column", given.column, request.n());
    std::optional<std::uint32_t> got;
    if (given.got) {
        got = within("--got", [&] { return typed_word(*given.got, request.operation.d_type); });
    } else if (given.file && record.d.get(row, column) != dot(request, row, column)) {
        got = record.d.get(row, column);
    }

    const io::WordReport report(request, row, column, got);
    for (const std::string& warning : warnings(request)) console.warn(warning);
    if (given.json) {
        print_json(report.json());
    } else {
        fmt::print("{}", report.text(given.max_steps));
    }
    return got && *got != report.explanation.word ? Status::negative : Status::success;
}

}  // namespace

Command explain_command() {
    return {"explain", "Show how one word of D arises, and which rule would give another",
            run_explain};
}

}  // namespace tcgen05::cli
