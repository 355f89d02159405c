#include "commands/generate_stream.h"

#include <fmt/format.h>

#include <tcgen05/io/streams.h>

#include "console.h"
#include "outputs.h"
#include "verify/generate/broken_rules.h"
#include "verify/generate/stream_coverage.h"

namespace tcgen05::cli {
namespace {

using generate::StreamCoverage;

/// Enough for most of the MMAs, while the few wide ones would be half of the file.
constexpr std::size_t default_most_listed = 2048;

std::string stream_title(const StreamGeneratorConfig& config, std::uint64_t count) {
    return fmt::format("{} instruction{} for {}, {}, {}% illegal, seed {}", count,
                       count == 1 ? "" : "s", config.sms == 1 ? "one SM" : "a pair",
                       config.operation ? name(*config.operation) : "all operations",
                       config.illegal_percent, config.seed);
}

void print_counts(std::string_view feature, const StreamCoverage::Counts& counts) {
    constexpr std::size_t width = 100;
    std::string line = fmt::format("{:<16}", feature);
    for (const auto& [value, count] : counts) {
        const std::string item = fmt::format("  {}: {}", value, count);
        if (line.size() + item.size() > width)
            fmt::print("{}\n", std::exchange(line, fmt::format("{:<16}", "")));
        line += item;
    }
    fmt::print("{}\n", line);
}

void print_stream_text(const StreamGeneratorConfig& config, std::uint64_t count,
                       const StreamCoverage& coverage) {
    fmt::print("{}\n\n", stream_title(config, count));
    for (const auto& [feature, counts] : coverage.features()) print_counts(feature, counts);
    if (!coverage.rules().empty()) print_counts("illegal", coverage.rules());
    fmt::print("\n{} of {} operations reached, and {} of {} rules broken\n",
               coverage.operations().size(), operations().size(), coverage.rules().size(),
               generate::broken_rules().size());
}

io::Json counts_json(const StreamCoverage::Counts& counts) {
    io::Json json = io::Json::object();
    for (const auto& [value, count] : counts) json.set(value, count);
    return json;
}

void print_stream_json(const StreamGeneratorConfig& config, std::uint64_t count,
                       const StreamCoverage& coverage) {
    io::Json features = io::Json::object();
    for (const auto& [feature, counts] : coverage.features())
        features.set(feature, counts_json(counts));
    io::Json json =
        io::Json::object({{"seed", config.seed}, {"count", count}, {"sms", config.sms}});
    json.set("features", std::move(features));
    json.set("operations", counts_json(coverage.operations()));
    json.set("broken_rules", counts_json(coverage.rules()));
    print_json(json);
}

}  // namespace

CLI::Option* StreamOptions::bind(CLI::App& app) {
    generator.most_listed = default_most_listed;
    CLI::Option* instructions =
        flag(app, "--instructions", wanted,
             "Write a stream of tcgen05 instructions, of all operations unless one is chosen");
    option(app, "--illegal", generator.illegal_percent, parse_number<unsigned>, "PERCENT",
           "The share of instructions that break a rule; 0 by default")
        ->needs(instructions);
    option(app, "--sms", generator.sms, parse_number<unsigned>, "1|2",
           "One SM, the default, or a pair")
        ->needs(instructions);
    option(app, "--most-listed", generator.most_listed, parse_number<std::size_t>, "N",
           fmt::format("Give the CRC of an instruction's writes if there are more; {} by default",
                       default_most_listed))
        ->needs(instructions);
    return instructions;
}

void generate_stream(const StreamGeneratorConfig& config, std::uint64_t count, const Text& out,
                     bool json) {
    StreamGenerator generator(config);
    std::optional<io::StreamWriter> file;
    if (out) {
        file.emplace(*out, io::Origin::model,
                     program_version() + ": " + stream_title(config, count));
        file->begin(config.config, config.sms);
    }
    StreamCoverage coverage;
    {
        Console console;
        for (std::uint64_t done = 0; done < count;) {
            const isa::StreamRecord record = generator.next();
            if (file) file->write(record);
            const auto* step = std::get_if<isa::StreamStep>(&record);
            if (step == nullptr) continue;
            const std::string_view rule = generator.broken_rule();
            rule.empty() ? coverage.add(step->instruction) : coverage.add_illegal(rule);
            console.progress(static_cast<double>(++done) / static_cast<double>(count),
                             "instructions");
        }
    }
    if (file) file->commit();
    if (out) keep_report_out_of(*out);
    (json ? print_stream_json : print_stream_text)(config, count, coverage);
}

}  // namespace tcgen05::cli
