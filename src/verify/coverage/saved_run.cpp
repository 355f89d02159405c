// A saved run names its bins once, and each operation's counts follow that order. So a later
// release can add bins, and a run of every operation stays within the limit on JSON keys.
#include "verify/coverage/saved_run.h"

#include <algorithm>
#include <utility>

#include "io/datapath_json.h"
#include "io/input_file.h"
#include "io/output_file.h"
#include "io/vector_format.h"
#include "verify/coverage/bins.h"

namespace tcgen05::io {
namespace {

constexpr std::string_view coverage_format_name = "tcgen05-coverage";
constexpr int coverage_format_version = 1;

template <typename Values>
Json json_list(const Values& values) {
    Json list = Json::array();
    for (const auto& value : values) list.append(value);
    return list;
}

/// What a saved run and a report both say of an operation.
Json part_json(const CornerCoverage& part) {
    const CornerCoverage::Counts& counts = part.counts();
    Json json = Json::object({{"operation", name(part.operation())},
                              {"arch", name(part.target().arch)},
                              {"instruction", name(part.target().instruction)},
                              {"vectors", counts.vectors},
                              {"words", counts.words},
                              {"measured_words", counts.measured_words},
                              {"largest_k", counts.largest_k}});
    if (part.datapath()) json.set("datapath", to_json(as_partial(*part.datapath())));
    return json;
}

/// With a line for each operation.
std::string saved_run_text(const Coverage& coverage) {
    Json names = Json::array();
    for (const CornerCoverage::Bin& bin : generate::bin_table()) names.append(bin.name);
    std::string text =
        concat(R"({"format":")", coverage_format_name, R"(","version":)", coverage_format_version,
               ",\n\"bins\":", names.one_line(), ",\n\"operations\":[");
    for (const CornerCoverage& part : coverage.parts()) {
        Json json = part_json(part);
        json.set("largest_c_shift", part.counts().largest_c_shift);
        json.set("counts", json_list(part.counts().bins));
        text += (&part == coverage.parts().data() ? "\n" : ",\n") + json.one_line();
    }
    return text + "\n]}\n";
}

template <typename Value>
Value present(std::optional<Value> value, std::string_view key) {
    if (!value) fail(ErrorCode::file, "key ", quote(key), " is missing");
    return std::move(*value);
}

std::uint64_t parse_count(const std::string& text, std::string_view key) {
    if (const auto count = to_number<std::uint64_t>(text)) return *count;
    fail(ErrorCode::file, "key ", quote(key), " has ", quote(text),
         ", but a count is a whole number from 0 to 2^64 - 1");
}

/// For each of the file's bins, its place among ours.
std::vector<std::size_t> read_bin_places(JsonFields& fields) {
    std::vector<std::size_t> places;
    for (const Json& bin : present(fields.list("bins"), "bins")) {
        try {
            places.push_back(generate::bin_index(bin.text()));
        } catch (const Error&) {  // Leaving it out could hide a missed bin.
            fail(ErrorCode::file, "unknown bin ", quote(bin.text()),
                 ": if a later release saved this run, use a newer tcgen05");
        }
        if (std::count(places.begin(), places.end(), places.back()) > 1) {
            fail(ErrorCode::file, "bin ", quote(bin.text()), " is listed twice");
        }
    }
    return places;
}

CornerCoverage::Counts read_counts(JsonFields& fields, const std::vector<std::size_t>& places) {
    const auto count = [&](std::string_view key) {
        return parse_count(present(fields.as_text(key), key), key);
    };
    const auto integer = [&](std::string_view key, int lowest, int highest) {
        return present(fields.integer(key, lowest, highest), key);
    };
    CornerCoverage::Counts counts;
    counts.vectors = count("vectors");
    counts.words = count("words");
    counts.measured_words = count("measured_words");
    counts.largest_k = static_cast<std::size_t>(integer("largest_k", 1, int{max_dimension}));
    counts.largest_c_shift = integer("largest_c_shift", 0, 15);
    const std::vector<Json> listed = present(fields.list("counts"), "counts");
    if (listed.size() != places.size()) {
        fail(ErrorCode::file, R"(key "counts" has )", listed.size(), R"( items, but "bins" has )",
             places.size());
    }
    counts.bins.resize(generate::bin_count);
    for (std::size_t i = 0; i < places.size(); ++i) {
        counts.bins[places[i]] = parse_count(listed[i].text(), "counts");
    }
    return counts;
}

CornerCoverage read_part(JsonFields& fields, const std::vector<std::size_t>& places) {
    const Operation operation = parse_operation(fields.required_text("operation"));
    const std::string_view arch = fields.required_text("arch");
    const Target target = parse_target(arch, fields.required_text("instruction"));
    const std::optional<PartialDatapath> own = read_datapath_at(fields, "datapath");
    CornerCoverage part(operation, target, own ? complete(*own, operation, target) : std::nullopt);
    part.add(read_counts(fields, places));
    fields.reject_unknown_keys();
    return part;
}

void add_saved_run(std::string_view text, Coverage& coverage) {
    const Json json = Json::parse(text);
    JsonFields fields(json);
    if (!fields.contains("format")) {
        fail(ErrorCode::file, R"(neither a saved run nor a vector file: key "format" is missing)");
    }
    read_preamble(fields, coverage_format_name, coverage_format_version);
    const std::vector<std::size_t> places = read_bin_places(fields);
    if (!fields.contains("operations")) fail(ErrorCode::file, R"(key "operations" is missing)");
    std::size_t number = 0;
    for (JsonFields& part : fields.objects("operations")) {
        within(concat("operation number ", ++number),
               [&] { coverage.add(read_part(part, places)); });
    }
    fields.reject_unknown_keys();
}

/// By its first line, or else by its name. A pipe cannot be read twice, so it is taken for one.
bool is_vector_file(const std::filesystem::path& path) {
    if (is_stream(path)) return true;
    InputFile file(path);
    std::string line;
    within(path.string(), [&] {
        while (file.getline(line, max_coverage_bytes) &&
               line.find_first_not_of(" \t") == std::string::npos) {
        }
    });
    line = lower_case(line);
    if (line.find(vector_format_name) != std::string::npos) return true;
    return line.find(coverage_format_name) == std::string::npos &&
           lower_case(path.extension().string()) == ".jsonl";
}

}  // namespace

void save_coverage(const std::filesystem::path& path, const Coverage& coverage) {
    const std::string text = saved_run_text(coverage);
    within(concat("cannot write ", path.string(), ", since it could not be read back"),
           [&] { Json::parse(text); });
    OutputFile file(path);
    file.write(text);
    file.commit();
}

void load_coverage(const std::filesystem::path& path, Coverage& coverage,
                   const VectorReader::WarningHandler& warn,
                   const std::function<void(std::uint64_t)>& progress) {
    Coverage loaded(coverage.words_per_tile());
    if (is_vector_file(path)) {
        VectorReader reader(path, warn);
        while (const std::optional<VectorRecord> record = reader.next()) {
            loaded.add(record->request());
            progress(reader.bytes_read());
        }
    } else {
        const std::string text = read_text(path, max_coverage_bytes);
        within(path.string(), [&] { add_saved_run(text, loaded); });
    }
    within(path.string(), [&] { coverage.merge(loaded); });
}

void load_coverage(const std::filesystem::path& path, Coverage& coverage) {
    load_coverage(path, coverage, {}, [](std::uint64_t) {});
}

Json to_json(const CoverageReport& report) {
    Json operations = Json::array();
    for (const CoverageReport::OfOperation& row : report.operations) {
        Json bins = Json::object();
        for (const CornerCoverage::Bin& bin : row.bins) bins.set(bin.name, bin.words);
        Json json = part_json(row.coverage);
        json.set("arithmetic", row.coverage.arithmetic());
        json.set("missed", json_list(row.missed));
        json.set("waived", json_list(row.waived));
        json.set("bins", std::move(bins));
        operations.append(std::move(json));
    }
    Json targets = Json::array();
    for (const CoverageReport::OfTarget& row : report.targets) {
        targets.append(Json::object({{"arch", name(row.target.arch)},
                                     {"instruction", name(row.target.instruction)},
                                     {"operations", row.operations},
                                     {"only_own_datapath", row.only_own_datapath},
                                     {"unexercised", json_list(row.unexercised)},
                                     {"missing", json_list(row.missing)}}));
    }
    Json json = Json::object({{"passed", report.passed}});
    json.set("operations", std::move(operations));
    json.set("targets", std::move(targets));
    return json;
}

}  // namespace tcgen05::io
