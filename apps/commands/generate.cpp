// tcgen05 generate: writes seeded vectors, and reports which corners they reach.
#include <tcgen05/generate.h>

#include <fmt/format.h>

#include <tcgen05/coverage.h>
#include <tcgen05/io/vectors.h>

#include "commands/generate_stream.h"
#include "console.h"
#include "io/output_file.h"
#include "machine/own_datapath.h"
#include "options.h"
#include "outputs.h"
#include "verify/memh.h"

namespace tcgen05::cli {
namespace {

struct Batch {
    Generator generator;
    std::optional<PartialDatapath> own_datapath;
    std::uint64_t first;
    std::uint64_t count;

    const GeneratorConfig& config() const { return generator.config(); }
    const char* stimulus() const {
        return config().stimulus == Stimulus::uniform ? "uniform" : "corners";
    }
    std::string arithmetic() const {
        return arithmetic_label(config().datapath, config().operation, config().target);
    }
    std::string title() const {
        return fmt::format("{} vector{} from number {} of {}, {} x {} x {}, {}, seed {} ({})",
                           count, count == 1 ? "" : "s", first, name(config().operation),
                           config().m, config().n, config().k, stimulus(), config().seed,
                           arithmetic());
    }
};

std::uint64_t positive_count(std::string_view text) {
    const auto value = parse_number<std::uint64_t>(text);
    if (value == 0) fail(ErrorCode::value, "it must be at least 1");
    return value;
}

struct GenerateArguments {
    OperationOptions operation;
    TargetOptions target;
    GeneratorConfig generator;  ///< Only the seed and the sizes.
    std::optional<std::uint64_t> count;
    std::uint64_t first = 0;
    bool uniform = false;
    Text out, hex;
    ConfigOptions config;
    StreamOptions stream;
    bool json = false;

    void bind(CLI::App& app) {
        operation.bind(app);
        target.bind(app);
        option(app, "--count", count, positive_count, "N",
               "How many; by default 2000 vectors, or 1000 instructions");
        option(app, "--seed", generator.seed, parse_number<std::uint64_t>, "S", "1 by default");
        option(app, "--first", first, parse_number<std::uint64_t>, "I",
               "The number of the first vector, for shards; 0 by default");
        option(app, "--m", generator.m, positive_count, "M", "Rows of D; 1 by default");
        option(app, "--n", generator.n, positive_count, "N", "Columns of D; 1 by default");
        option(app, "--k", generator.k, positive_count, "K",
               "The logical depth; one instruction by default");
        flag(app, "--uniform", uniform, "Uniform random words, in place of corners");
        option(app, "--out", out, "FILE.jsonl", "Write a vector file or a stream");
        option(app, "--hex", hex, "FILE.hex", "Write a file for $readmemh");
        CLI::Option* instructions = stream.bind(app);
        for (const char* only_for_vectors :
             {"--arch", "--instruction", "--first", "--m", "--n", "--k", "--uniform", "--hex"}) {
            instructions->excludes(only_for_vectors);
        }
        config.bind(app);
        json_flag(app, json);
    }
};

std::uint64_t chosen_count(const GenerateArguments& given) {
    constexpr std::uint64_t max_count = 1'000'000'000;
    const std::uint64_t count = given.count.value_or(given.stream.wanted ? 1000 : 2000);
    if (count > max_count)
        fail(ErrorCode::limit, "--count is ", count, ", but the limit is ", max_count);
    return count;
}

Batch chosen_batch(const GenerateArguments& given) {
    GeneratorConfig config = given.generator;
    config.operation = given.operation.chosen();
    const ModelConfig machine = given.config.computing();
    config.target = given.target.chosen(machine.timing.preset);
    std::optional<PartialDatapath> own = machine.datapath;
    if (own) config.datapath = complete(*own, config.operation, config.target);
    if (!is_own_datapath(config.datapath, config.operation, config.target)) own.reset();
    if (given.uniform) config.stimulus = Stimulus::uniform;
    const std::uint64_t count = chosen_count(given);
    if (given.first + (count - 1) < given.first) {
        fail(ErrorCode::limit, "--first and --count reach beyond the last vector, number 2^64 - 1");
    }
    return {Generator(config), own, given.first, count};
}

void print_coverage_text(const Batch& batch, const CornerCoverage& coverage) {
    fmt::print("{}\n\n", batch.title());
    std::vector<std::vector<std::string>> rows{{"bin", "meaning", "words"}};
    std::string impossible;
    std::size_t missed = 0;
    for (const CornerCoverage::Bin& bin : coverage.bins()) {
        if (bin.possible) {
            rows.push_back(
                {bin.name, bin.meaning, bin.missed() ? "missed" : std::to_string(bin.words)});
            if (bin.missed()) ++missed;
        } else if (bin.name.rfind("nibble", 0) != 0) {
            impossible += (impossible.empty() ? "" : ", ") + bin.name;
        }
    }
    const std::size_t possible = rows.size() - 1;
    print_table(std::move(rows), 2);
    fmt::print("\nCannot occur here: {}.\n\n{} of {} bins reached, in {} words measured\n",
               impossible, possible - missed, possible, coverage.words());
}

void print_coverage_json(const Batch& batch, const CornerCoverage& coverage) {
    io::Json bins = io::Json::array();
    std::size_t missed = 0;
    for (const CornerCoverage::Bin& bin : coverage.bins()) {
        bins.append(io::Json::object({{"name", bin.name},
                                      {"meaning", bin.meaning},
                                      {"possible", bin.possible},
                                      {"words", bin.words}}));
        if (bin.missed()) ++missed;
    }
    const GeneratorConfig& config = batch.config();
    io::Json json = io::Json::object({{"operation", name(config.operation)},
                                      {"arithmetic", batch.arithmetic()},
                                      {"stimulus", batch.stimulus()},
                                      {"seed", config.seed},
                                      {"first", batch.first},
                                      {"count", batch.count},
                                      {"m", config.m},
                                      {"n", config.n},
                                      {"k", config.k},
                                      {"measured_words", coverage.words()},
                                      {"missed_bins", missed}});
    json.set("bins", std::move(bins));
    print_json(json);
}

Status generate_vectors(const GenerateArguments& given) {
    const Batch batch = chosen_batch(given);
    const GeneratorConfig& config = batch.config();
    const Paths inputs = given_paths({given.config.file});
    const Text out = given.out ? checked_output(*given.out, inputs) : Text();
    const Text hex_out = given.hex ? checked_output(*given.hex, inputs) : Text();
    if (out && hex_out && is_one_file(*out, *hex_out)) {
        fail(ErrorCode::value, "--out and --hex name the same file");
    }
    std::optional<io::VectorWriter> vectors;
    std::optional<io::MemhWriter> memory;
    if (out) {
        vectors.emplace(*out, io::VectorHeader{io::Origin::model, config.target, batch.own_datapath,
                                               "", program_version() + ": " + batch.title()});
    }
    if (hex_out) memory.emplace(*hex_out, batch.title(), batch.first);

    CornerCoverage coverage(batch.generator);
    {
        Console console;
        for (const std::string& warning : check(config.operation, config.target).warnings) {
            console.warn(warning);
        }
        for (std::uint64_t i = 0; i < batch.count; ++i) {
            const std::uint64_t index = batch.first + i;
            TestVector vector = batch.generator.at(index);
            if (vectors)
                vectors->write(vector.request(vector.d), "vector " + std::to_string(index));
            if (memory) memory->write(vector);
            coverage.add(coverage.measure(vector.request(), default_words_per_tile, index));
            console.progress(static_cast<double>(i + 1) / static_cast<double>(batch.count),
                             "vectors");
        }
    }
    if (memory) memory->flush();  // So that a full disk keeps both of the old files.
    if (vectors) vectors->commit();
    if (memory) memory->commit();
    if (out) keep_report_out_of(*out);
    if (hex_out) keep_report_out_of(*hex_out);
    (given.json ? print_coverage_json : print_coverage_text)(batch, coverage);
    return Status::success;
}

Status generate_instructions(const GenerateArguments& given) {
    StreamGeneratorConfig config = given.stream.generator;
    config.config = given.config.launching();
    config.seed = given.generator.seed;
    if (given.operation.is_given()) config.operation = given.operation.chosen();
    const Text out =
        given.out ? checked_output(*given.out, given_paths({given.config.file})) : Text();
    generate_stream(config, chosen_count(given), out, given.json);
    return Status::success;
}

Status generate_either(const GenerateArguments& given) {
    return given.stream.wanted ? generate_instructions(given) : generate_vectors(given);
}

}  // namespace

Command generate_command() {
    return {"generate", "Write seeded corner-case vectors, or a stream of instructions",
            generate_either};
}

}  // namespace tcgen05::cli
