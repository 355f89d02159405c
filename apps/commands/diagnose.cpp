// tcgen05 diagnose: finds the datapath that gives a design's words, and groups those that remain.
#include <tcgen05/diagnose.h>

#include <algorithm>

#include <fmt/format.h>

#include "console.h"
#include "io/output_file.h"
#include "options.h"
#include "outputs.h"
#include "validation_report.h"
#include "verify/diagnosis_json.h"
#include "verify/explain/differences.h"
#include "verify/result_check.h"

namespace tcgen05::cli {
namespace {

struct DiagnoseArguments {
    std::vector<std::string> paths;
    std::vector<std::string> results;
    Text out, deciding, deciding_hex;
    bool json = false;

    void bind(CLI::App& app) {
        option(app, "vectors", paths, "VECTORS ...", "Vector files or folders")
            ->expected(1, -1)
            ->allow_extra_args()
            ->required();
        option(app, "--results", results, "FILE.hex",
               "The design's D words: one file for all VECTORS, or one for each");
        option(app, "--out", out, "FILE.json", "Write the datapath as a configuration");
        option(app, "--deciding", deciding, "FILE.jsonl",
               "Write the vectors that would decide the undecided fields");
        option(app, "--deciding-hex", deciding_hex, "FILE.hex", "The same, for $readmemh");
        json_flag(app, json);
    }
};

/// The vectors, with the design's words in D.
struct DesignRun {
    std::vector<TestVector> vectors;
    std::vector<std::pair<std::filesystem::path, std::size_t>> lines;  ///< Of each vector.
    std::vector<WordPlace> unknown;

    void add(const std::filesystem::path& file, io::VectorRecord& record) {
        // Some 1 GB, and far more than a diagnosis can use.
        constexpr std::size_t most_vectors = 1'000'000;
        if (vectors.size() == most_vectors) {
            fail(ErrorCode::limit, "diagnose takes at most ", most_vectors,
                 " vectors. Give it a part, and check the rest with validate --config");
        }
        lines.emplace_back(file, record.line);
        vectors.push_back(std::move(record));
    }

    /// False if it has an x or a z, or is too wide for D.
    bool is_a_word(const ExampleWord& example) const {
        const WordPlace& at = example.place;
        const int bits = info(vectors[at.vector].operation.d_type).bits;
        return std::uint64_t{example.actual} >> bits == 0 &&
               std::none_of(unknown.begin(), unknown.end(), [&](const WordPlace& each) {
                   return each.vector == at.vector && each.row == at.row &&
                          each.column == at.column;
               });
    }

    void add_own_words(const std::filesystem::path& file, const io::Warn& warn) {
        io::VectorReader reader(file, warn);
        if (reader.header().origin == io::Origin::model) {
            fail(ErrorCode::value, printable(file.string()),
                 " has the origin \"model\", so its words are this model's. Add --results FILE.hex "
                 "with the design's. If its D words are your design's, make its origin "
                 "\"simulation\"");
        }
        while (std::optional<io::VectorRecord> record = reader.next()) add(file, *record);
    }

    void add_results(const io::ResultsFile& results, const io::Warn& warn) {
        io::for_each_result(
            results, warn,
            [&](const auto& file, io::VectorRecord& record, const io::MemhWord* word) {
                record.d = Matrix(32, record.d.rows(), record.d.columns());
                for (std::size_t row = 0; row < record.d.rows(); ++row) {
                    for (std::size_t column = 0; column < record.d.columns(); ++column, ++word) {
                        record.d.set(row, column, word->value);
                        if (word->unknown != 0) unknown.push_back({vectors.size(), row, column});
                    }
                }
                add(file, record);
            });
    }
};

Paths files_in(const std::vector<std::string>& paths) {
    Paths files;
    for (const std::string& path : paths) {
        for (std::filesystem::path& file : io::vector_files(path)) files.push_back(std::move(file));
    }
    return files;
}

DesignRun read_run(const DiagnoseArguments& given) {
    Console console;
    const io::Warn warn = [&](const std::string& message) { console.warn(message); };
    DesignRun run;
    if (given.results.empty()) {
        for (const auto& file : files_in(given.paths)) run.add_own_words(file, warn);
    } else {
        for (const auto& each : io::pair_results(given.results, given.paths, files_in(given.paths)))
            run.add_results(each, warn);
    }
    return run;
}

/// The options with which `explain` computes the vector as `path` does.
std::vector<std::string> settings_for(const Datapath& path, const TestVector& vector) {
    const Datapath base = datapath(vector.operation, vector.target);
    std::vector<std::string> words;
    for (const DatapathField& field : datapath_fields()) {
        // It takes at least one setting to replace a file's own datapath.
        if (field.get(path) == field.get(base) && !(vector.datapath && words.empty())) continue;
        words.insert(words.end(), {"--set", fmt::format("datapath.{}={}", field.name,
                                                        spelled_value(field, path))});
    }
    return words;
}

std::string explain_example(const ExampleWord& example, const DesignRun& run,
                            const Diagnosis& diagnosis, const Text& config_file) {
    const TestVector& vector = run.vectors[example.place.vector];
    const auto& [file, line] = run.lines[example.place.vector];
    const std::optional<Datapath>& path =
        std::find_if(diagnosis.operations.begin(), diagnosis.operations.end(), [&](auto& each) {
            return each.operation == vector.operation;
        })->datapath;
    ReportOptions options;
    if (path && config_file) {
        options.machine = {"--config", *config_file};
    } else if (path) {
        options.machine = settings_for(*path, vector);
    }
    const Mismatch word{example.place.row, example.place.column, example.expected, example.actual};
    const std::uint32_t got = run.is_a_word(example) ? example.actual : example.expected;
    return explain_line({file, line, "", vector.operation, word, got}, options);
}

struct DiagnoseOutputs {
    Text config, vectors, hex;

    explicit DiagnoseOutputs(const DiagnoseArguments& given) {
        Paths inputs = files_in(given.paths);
        inputs.insert(inputs.end(), given.results.begin(), given.results.end());
        const auto checked = [&](const Text& path) {
            if (!path) return Text();
            std::string output = checked_output(*path, inputs);
            for (const Text& earlier : {config, vectors}) {
                if (earlier && is_one_file(*earlier, output))
                    fail(ErrorCode::value, "two options name the output ", printable(*path));
            }
            return Text(std::move(output));
        };
        config = checked(given.out);
        vectors = checked(given.deciding);
        hex = checked(given.deciding_hex);
    }

    /// Returns the report's last lines.
    std::string write(const Diagnosis& diagnosis) const {
        if (!diagnosis.fits()) return config || vectors || hex ? "No file was written.\n" : "";
        std::vector<TestVector> deciding;
        for (const OperationDiagnosis& each : diagnosis.operations) {
            deciding.insert(deciding.end(), each.deciding_vectors.begin(),
                            each.deciding_vectors.end());
        }
        std::optional<io::OutputFile> file;
        if (config) {
            file.emplace(*config).write(io::diagnosis_config(diagnosis));
            file->flush();
        }
        if (!deciding.empty()) write_deciding(deciding, diagnosis.datapath());
        if (file) file->commit();
        for (const Text& each : {config, vectors, hex}) {
            if (each) keep_report_out_of(*each);
        }
        if (deciding.empty()) {
            return vectors || hex ? "No vector would decide more, so none was written.\n" : "";
        }
        return fmt::format(vectors || hex ? "Wrote {} deciding vectors.\n"
                                          : "--deciding FILE.jsonl writes {} deciding vectors.\n",
                           deciding.size());
    }

private:
    void write_deciding(std::vector<TestVector>& deciding, const PartialDatapath& found) const {
        const std::string title = "the vectors that decide what a diagnosis left open";
        std::optional<io::VectorWriter> writer;
        std::optional<io::MemhWriter> memory;
        if (vectors) {
            writer.emplace(*vectors, io::VectorHeader{io::Origin::model, deciding.front().target,
                                                      found, "", program_version() + ": " + title});
        }
        if (hex) memory.emplace(*hex, title);
        for (TestVector& vector : deciding) {
            vector.target = deciding.front().target;  // The datapath alone sets the words.
            if (writer) writer->write(vector.request(vector.d));
            if (memory) memory->write(vector);
        }
        if (memory) memory->flush();
        if (writer) writer->commit();
        if (memory) memory->commit();
    }
};

Status run_diagnose(const DiagnoseArguments& given) {
    const DiagnoseOutputs outputs(given);
    const DesignRun run = read_run(given);
    DiagnoseOptions options;
    options.unknown = run.unknown;
    const Diagnosis diagnosis = diagnose(run.vectors, options);
    const std::string last_lines = outputs.write(diagnosis);

    const bool has_file = outputs.config && diagnosis.fits() && !io::is_stream(*outputs.config);
    const WordPointer pointer = [&](const ExampleWord& example) {
        return explain_example(example, run, diagnosis, has_file ? outputs.config : Text());
    };
    if (given.json) {
        print_json(io::diagnosis_json(diagnosis, pointer));
    } else {
        fmt::print("{}{}", format_diagnosis(diagnosis, pointer), last_lines);
    }
    return diagnosis.fits() && diagnosis.unexplained() == 0 ? Status::success : Status::negative;
}

}  // namespace

Command diagnose_command() {
    return {"diagnose", "Find the datapath that gives a design's words, and its likely bugs",
            run_diagnose};
}

}  // namespace tcgen05::cli
