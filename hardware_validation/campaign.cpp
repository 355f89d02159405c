#include "campaign.h"

#include <algorithm>
#include <cstdio>
#include <future>
#include <map>

#include <fmt/core.h>

#include "console.h"
#include "io/hex_words.h"
#include "io/output_file.h"
#include "io/output_path.h"
#include "outputs.h"
#include "support/text.h"

namespace tcgen05::hw {
namespace {

std::string file_stem(const Path& path) {
    return concat(name(path.target.instruction), '-', name(path.operation));
}

void print_path(const PathResult& result, std::size_t number, std::size_t count) {
    fmt::print("[{:3}/{}] {:<48} {:>9} words, {}\n", number, count, name(result.path), result.words,
               result.status == PathResult::Status::error
                   ? "stopped by an error"
                   : concat(result.mismatches, " mismatches"));
    for (const SetupResult& setup : result.setups) {
        if (setup.mismatches > 0)
            fmt::print("    {} with {}\n", setup.mismatches, setup.description);
    }
    static_cast<void>(std::fflush(stdout));
}

}  // namespace

Campaign::Campaign(Devices devices, Report report, std::optional<std::filesystem::path> report_file,
                   std::optional<std::filesystem::path> save_folder)
    : devices_(std::move(devices)),
      report_(std::move(report)),
      report_file_(std::move(report_file)),
      save_folder_(std::move(save_folder)) {
    for (const auto& device : devices_) report_.devices.push_back(device->info());
    if (save_folder_) prepare_folder(*save_folder_);
    if (report_file_) {
        report_file_ = cli::keep_report_out_of(cli::checked_output(report_file_->string(), {}));
        std::error_code ignored;
        if (!io::is_stream(*report_file_) && is_regular_file(*report_file_, ignored)) {
            partial_file_ = report_file_->string() + ".partial";
        }
    }
    write_report();
    for (const DeviceInfo& device : report_.devices) {
        fmt::print("Device {}: {} ({})\n", device.index, cli::printable(device.name),
                   device.is_hardware ? name(device.arch) : "no hardware is involved");
    }
}

void Campaign::check(const std::vector<Path>& paths) {
    for (const Path& path : paths) report_.paths.emplace_back().path = path;
    write_report();
    std::vector<std::future<void>> workers;
    for (const auto& device : devices_) {
        workers.push_back(std::async(std::launch::async, [&] { work_on(*device); }));
    }
    for (std::future<void>& worker : workers) worker.get();
}

/// A device that fails stops, and the others take over the paths that have not begun.
void Campaign::work_on(Device& device) {
    std::unique_lock<std::mutex> lock(mutex_);
    while (started_ < report_.paths.size()) {
        const std::size_t index = started_++;
        const Path path = report_.paths[index].path;
        DriverOptions options = report_.options;
        options.corrupt &= index == 0;
        lock.unlock();
        PathResult result = run_path(device, path, options);
        lock.lock();
        const bool failed = result.status == PathResult::Status::error;
        record(index, std::move(result), device.info());
        if (failed) return;
    }
}

void Campaign::record(std::size_t index, PathResult result, const DeviceInfo& device) {
    print_path(result, ++finished_, report_.paths.size());
    const std::vector<io::VectorRecord> captures = std::move(result.captures);
    const PathResult& kept = report_.paths[index] = std::move(result);
    if (kept.status == PathResult::Status::error) {
        add_error(concat("device ", device.index, ", ", name(kept.path), ", ", kept.error,
                         kept.setups.size() > 1 ? ". --plain runs only the plainest setup" : ""));
    }
    write_report();
    if (!save_folder_) return;
    const std::string stem = file_stem(kept.path);
    save_records(*save_folder_ / (stem + ".jsonl"), captures, report_, device);
    save_records(*save_folder_ / ("mismatches-" + stem + ".jsonl"), kept.first_mismatches, report_,
                 device);
}

void Campaign::probe(const std::vector<Path>& paths) {
    try {
        for (const Path& path : paths) {
            for (ProbeResult& result : run_probes(*devices_.front(), path)) {
                report_.probes.push_back(std::move(result));
            }
        }
        if (report_.probes.empty()) add_error("none of these paths has a probe");
    } catch (const Error& error) {
        add_error(error.what());
    }
    std::map<Instruction, std::vector<io::VectorRecord>> records;
    for (const ProbeResult& each : report_.probes) {
        const io::VectorRecord& record = each.record;
        records[record.target.instruction].push_back(record);
        fmt::print("{}, on {}: {} ({}), {}\n", each.probe.name, name(record.target), each.answer(),
                   io::format_word(each.word(), info(record.operation.d_type).bits),
                   each.agrees() ? "as modelled" : "NOT as modelled");
    }
    write_report();
    if (!save_folder_) return;
    for (const auto& [instruction, list] : records) {
        save_records(*save_folder_ / concat("probes-", name(instruction), ".jsonl"), list, report_,
                     report_.devices.front());
    }
}

void Campaign::time() {
    if (!report_.errors.empty()) return;
    try {
        measure_timing(*devices_.front(), report_.timing);
    } catch (const Error& error) {
        add_error(error.what());
    }
    if (report_.timing.empty()) return;
    std::vector<std::vector<std::string>> rows{
        {"operation", "instruction", "standing", "interval", "modelled", "latency", "modelled"}};
    for (const TimingPoint& point : report_.timing) {
        rows.push_back({name(point.operation), describe_shape(point.shape),
                        point.modelled.measured ? "control" : "extrapolated",
                        fmt::format("{:.1f}", point.interval), concat(point.modelled.interval),
                        fmt::format("{:.1f}", point.latency), concat(point.modelled.latency)});
    }
    cli::print_table(std::move(rows), 3);
}

const Report& Campaign::finish() {
    report_.ended = true;
    write_report();
    const char* whose = report_.origin() == io::Origin::hardware ? "hardware" : "model backend";
    if (report_.paths.empty()) {
        const auto agreeing = std::count_if(report_.probes.begin(), report_.probes.end(),
                                            [](const ProbeResult& each) { return each.agrees(); });
        fmt::print("{}: {} of {} probes as modelled, {} instructions timed\n", whose, agreeing,
                   report_.probes.size(), report_.timing.size());
        return report_;
    }
    std::uint64_t matched = 0;
    std::uint64_t words = 0;
    std::uint64_t mismatches = 0;
    for (const PathResult& each : report_.paths) {
        matched += each.status == PathResult::Status::matched ? 1 : 0;
        words += each.words;
        mismatches += each.mismatches;
    }
    fmt::print("{}: {} of {} paths matched, {} words checked, {} mismatches\n", whose, matched,
               report_.paths.size(), words, mismatches);
    return report_;
}

void Campaign::add_error(const std::string& message) {
    report_.errors.push_back(message);
    fmt::print(stderr, "error: {}\n", message);
}

void Campaign::write_report() const {
    // A stream cannot be written over, so it gets the final report alone.
    if (!report_file_ || (io::is_stream(*report_file_) && !report_.ended)) return;
    io::OutputFile file(partial_file_ && !report_.ended ? *partial_file_ : *report_file_);
    file.write(to_json(report_).indented() + '\n');
    file.commit();
    if (std::error_code ignored; partial_file_ && report_.ended) remove(*partial_file_, ignored);
}

}  // namespace tcgen05::hw
