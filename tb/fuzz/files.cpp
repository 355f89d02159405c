// The targets for data files, and the table of all.
#include <array>

#include <tcgen05/gemm.h>
#include <tcgen05/io/config.h>
#include <tcgen05/io/coverage.h>
#include <tcgen05/io/streams.h>
#include <tcgen05/io/vectors.h>

#include "fuzz/common.h"
#include "io/config_json.h"
#include "io/csv.h"
#include "support/npy_bytes.h"
#include "sweep/csv_reader.h"
#include "sweep/measurements.h"
#include "sweep/rows.h"
#include "sweep/transformer_gemms.h"
#include "sweep/workload_table.h"
#include "verify/memh.h"
#include "verify/stream_validation.h"

namespace tcgen05::fuzz {
namespace {

using tb::Scratch;

/// Returns the words that mismatch.
std::size_t replay_and_copy(const std::filesystem::path& from, const std::filesystem::path& to) {
    io::VectorReader reader(from, [](const std::string&) {});
    io::VectorWriter writer = surely([&] { return io::VectorWriter(to, reader.header()); });
    DirectExecutor executor;
    std::size_t mismatches = 0;
    while (std::optional<io::VectorRecord> record = reader.next()) {
        surely([&] {
            mismatches += io::replay(*record, executor).size();
            writer.write(record->request(record->d), record->name);
        });
    }
    writer.commit();
    return mismatches;
}

bool run_vectors(std::string_view input, const Scratch& scratch) {
    const std::size_t mismatches = replay_and_copy(scratch.write("input", input), scratch / "one");
    insist(surely([&] { return replay_and_copy(scratch / "one", scratch / "two"); }) == mismatches,
           "a copy has the same mismatches");
    return mismatches == 0;
}

void copy_stream(const std::filesystem::path& from, const std::filesystem::path& to) {
    io::StreamReader reader(from);
    const io::StreamHeader& header = reader.header();
    io::StreamWriter writer(to, header.origin, header.source);
    surely([&] { writer.begin(header.config, header.sms); });
    while (const std::optional<isa::StreamRecord> record = reader.next()) {
        surely([&] { writer.write(*record); });
    }
    surely([&] { writer.commit(); });
}

std::uint64_t stream_mismatches(const std::filesystem::path& file) {
    io::StreamReader reader(file);
    isa::Lockstep model(reader.header().config, reader.header().sms, {"", 1});
    io::StreamValidation validation;
    validation.policy.ulps = 1;
    validation.partial = true;
    validation.add_file(file, reader, model, [] {});
    return validation.mismatches;
}

bool run_stream(std::string_view input, const Scratch& scratch) {
    copy_stream(scratch.write("input", input), scratch / "one");
    surely([&] { copy_stream(scratch / "one", scratch / "two"); });
    insist(tb::read_file(scratch / "one") == tb::read_file(scratch / "two"),
           "a copy of a copy is the same");
    const std::uint64_t mismatches = stream_mismatches(scratch / "input");
    insist(surely([&] { return stream_mismatches(scratch / "one"); }) == mismatches,
           "a copy has the same mismatches");
    return mismatches == 0;
}

bool run_memh(std::string_view input, const Scratch& scratch) {
    const std::vector<io::MemhWord> words = io::read_memh(scratch.write("input", input));
    std::string text;
    for (const io::MemhWord& word : words) text += concat(std::hex, word.value, '\n');
    const auto again = surely([&] { return io::read_memh(scratch.write("one", text)); });
    for (std::size_t i = 0; i < words.size(); ++i) {
        insist(words[i].address == i && (words[i].value & words[i].unknown) == 0 &&
                   again.at(i).value == words[i].value,
               "the words are in order, and read back");
    }
    return !words.empty();
}

/// The file's last byte also chooses the operation.
bool run_npy(std::string_view input, const Scratch& scratch) {
    const io::NpyFile file(scratch.write("input", input));
    GemmRequest request;
    request.a.elements = file.array();
    request.b.elements = file.array().transposed();
    const std::vector<std::size_t>& shape = request.a.elements.shape;
    if (shape.size() == 2 && !is_small(shape[0], shape[0], shape[1])) return false;
    const std::array names{"bf16", "e4m3", "tf32", "mxfp8", "nvfp4", "s8", "f16.sp", "u8"};
    request.operation =
        parse_operation(names[static_cast<std::uint8_t>(input.back()) % names.size()]);
    GemmOptions options;
    options.measure_error = true;
    const GemmResult result = gemm(request, options);
    surely([&] {
        io::write_npy(scratch / "one", result.out_type, result.d, result.shape);
        const io::NpyFile written(scratch / "one");
        const Array d = written.array();
        insist(
            d.shape == result.shape && d.size_bytes == result.d.view().size_bytes &&
                (d.size_bytes == 0 || std::memcmp(d.data, result.d.view().data, d.size_bytes) == 0),
            "D reads back");
    });
    return true;
}

bool run_config(std::string_view input, const Scratch& scratch) {
    const ModelConfig config = io::read_config(scratch.write("input", input));
    const std::string text = io::format_config(config);
    insist(io::format_config(surely([&] { return io::parse_config(text); })) == text,
           "a configuration reads back");
    const Matrix a = encode(Format::bf16, {1, -3, 0x1p-20, 0x1p100}, 2, 2);
    Matrix d(Format::f32, 2, 2);
    DirectExecutor(config).run({parse_operation("bf16"), a, a, {}, d});
    return gemm_timing({parse_operation("nvfp4"), 4096, 300, 1024, {}, {}}, config.timing).cycles >
           0;
}

bool run_coverage(std::string_view input, const Scratch& scratch) {
    Coverage coverage;
    io::load_coverage(scratch.write("input", input), coverage);
    io::save_coverage(scratch / "one", coverage);
    surely([&] {
        Coverage again;
        io::load_coverage(scratch / "one", again);
        insist(again.report().text == coverage.report().text, "a saved run reads back");
    });
    return !coverage.parts().empty();
}

bool run_sweep(std::string_view input, const Scratch& scratch) {
    // A path in the input must stay in the scratch folder.
    if (input.find('/') != std::string_view::npos || input.find("\\u") != std::string_view::npos) {
        return false;
    }
    const cli::Sweep sweep = cli::read_sweep(scratch.write("input", input));
    surely([&] {
        const std::size_t columns = cli::CsvReader(cli::sweep_header(sweep), ',').next().size();
        for (const std::size_t index : {std::size_t{0}, sweep.size() - 1}) {
            const cli::SweepPoint point = sweep.point(index);
            cli::ErrorOutcome outcome;
            if (sweep.error_sample > 0 && cli::objection_to(point).empty() &&
                is_small(sweep.error_sample, sweep.error_sample, point.workload->k)) {
                outcome = cli::error_outcome(sweep, index, 1);
            }
            const std::string row = cli::sweep_row(sweep, index, outcome, sweep.id());
            cli::CsvReader reader(row, ',');
            insist(reader.next().size() == columns && reader.at_end(), "a row fits its header");
        }
    });
    return true;
}

bool run_measurements(std::string_view input, const Scratch& scratch) {
    const auto rows = cli::read_measurements(scratch.write("input", input), {}).rows;
    for (const Measurement& row : rows) insist(row.seconds > 0, "a time is above 0");
    if (rows.size() > 40) return false;
    insist(check(calibrate(rows, {}).config).legal(), "the fitted settings are within bounds");
    return true;
}

bool run_workloads(std::string_view input, const Scratch& scratch) {
    const auto workloads = cli::read_workloads(scratch.write("input", input), 2).workloads;
    for (const cli::Workload& each : workloads) {
        const std::string row = concat(io::csv_text(each.name), ',', each.k, '\n');
        cli::CsvReader reader(row, ',');
        const std::vector<std::string> cells = surely([&] { return reader.next(); });
        insist(cells.size() == 2 && reader.at_end() &&
                   (cells[0] == each.name || cells[0] == '\'' + each.name ||
                    each.name.front() == ' ' || each.name.back() == ' '),
               "a name is written as one cell");
        insist(each.m > 0 && each.n > 0 && each.k > 0, "no size is 0");
    }
    return !workloads.empty();
}

bool run_transformer(std::string_view input, const Scratch& scratch) {
    const cli::Transformer model = cli::read_transformer(scratch.write("input", input));
    for (const cli::ForwardPass& pass : {cli::ForwardPass{1, 1, 1}, {300, 7, 2}}) {
        const auto path = scratch.write("one", cli::workloads_csv(model, pass));
        const cli::WorkloadFile file = surely([&] { return cli::read_workloads(path, 1); });
        for (const cli::Workload& each : file.workloads) {
            insist(each.batch && each.count && file.note.empty(), "a sweep reads every cell");
        }
    }
    return true;
}

}  // namespace

std::vector<FuzzTarget> fuzz_targets() {
    return {{"config", run_config},
            {"coverage", run_coverage},
            {"descriptors", run_descriptors},
            {"device", run_device},
            {"measurements", run_measurements},
            {"memh", run_memh},
            {"mlir", run_mlir},
            {"module", run_module},
            {"npy", run_npy},
            {"pto", run_pto},
            {"ptx", run_ptx},
            {"stream", run_stream},
            {"sweep", run_sweep},
            {"transformer", run_transformer},
            {"vectors", run_vectors},
            {"workloads", run_workloads}};
}

void prepare(const Scratch& scratch) {
    scratch.write("workloads.csv", "name,M,N,K\nlayer,4096,6144,4096\nsmall,3,5,40\n");
    scratch.write("2x32", tb::npy("<f4", "(2, 32)", std::vector<float>(64, 0.3F)));
}

}  // namespace tcgen05::fuzz
