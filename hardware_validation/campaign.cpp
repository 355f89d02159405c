#include "campaign.h"

#include <algorithm>
#include <cstdio>
#include <future>
#include <map>

#include <fmt/format.h>

#include "console.h"
#include "core/support/text.h"
#include "io/hex_words.h"
#include "io/output_file.h"
#include "outputs.h"

namespace tcgen05::hw {
namespace {

std::string file_stem(const Path& path) {
    return concat(name(path.target.instruction), '-', name(path.operation));
}

std::string describe_device(const DeviceInfo& device) {
    if (!device.is_hardware) return "no hardware is involved";
    if (device.chip.is_its_own_arch()) return name(device.chip);
    return concat(name(device.chip), ", compared with the model of ", name(device.chip.arch));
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
                   describe_device(device));
    }
}

void Campaign::check(const std::vector<Path>& paths) {
    for (const Path& path : paths) {
        const std::size_t index = report_.paths.size();
        PathResult& result = report_.paths.emplace_back();
        result.path = path;
        for (PlannedSetup& planned :
             plan_setups(path, report_.devices.front().chip, report_.options)) {
            tasks_.push_back({result.planned_setups++, index, std::move(planned)});
        }
    }
    std::stable_sort(tasks_.begin(), tasks_.end(),
                     [](const Task& a, const Task& b) { return a.round < b.round; });
    write_report();
    std::vector<std::future<void>> workers;
    for (const auto& device : devices_) {
        workers.push_back(std::async(std::launch::async, [&] { work_on(*device); }));
    }
    for (std::future<void>& worker : workers) worker.get();
}

/// If the device is lost, the others take over the setups that have not begun.
void Campaign::work_on(Device& device) {
    std::unique_lock<std::mutex> lock(mutex_);
    while (started_ < tasks_.size()) {
        DriverOptions options = report_.options;
        options.corrupt &= started_ == 0;
        const Task& task = tasks_[started_++];
        const Path path = report_.paths[task.path].path;
        lock.unlock();
        SetupOutcome outcome = run_setup(device, path, task.planned, options);
        const bool failed = !outcome.counts.error.empty();
        lock.lock();
        record(task, std::move(outcome), device.info());
        if (!failed) continue;
        lock.unlock();
        if (!recover(device)) return;
        lock.lock();
    }
}

void Campaign::record(const Task& task, SetupOutcome outcome, const DeviceInfo& device) {
    PathResult& result = report_.paths[task.path];
    const bool has_new_records = result.add(std::move(outcome));
    const SetupResult& setup = result.setups.back();
    const bool matched = setup.error.empty() && setup.mismatches == 0;
    if (!setup.error.empty()) {
        add_error(concat("device ", device.index, ", ", name(result.path), ", ", setup.description,
                         ": ", setup.error));
    }
    // The whole report takes longer to write than a setup to run.
    const bool is_due = std::chrono::steady_clock::now() - last_written_ > std::chrono::seconds(1);
    if (!matched || is_due) write_report();
    if (save_folder_ && has_new_records) {
        const std::string stem = file_stem(result.path);
        save_records(*save_folder_ / (stem + ".jsonl"), result.records.captures, report_, device);
        save_records(*save_folder_ / ("mismatches-" + stem + ".jsonl"),
                     result.records.first_mismatches, report_, device);
    }
    fmt::print("[{:4}/{}] {:<44} {:>7} words, {}: {}\n", ++finished_, tasks_.size(),
               name(result.path), setup.words,
               setup.error.empty() ? concat(setup.mismatches, " mismatches") : "an error",
               setup.description);
    static_cast<void>(std::fflush(stdout));
}

bool Campaign::recover(Device& device) {
    try {
        device.recover();
        return true;
    } catch (const Error& error) {
        const std::lock_guard<std::mutex> lock(mutex_);
        add_error(error.what());
        return false;
    }
}

void Campaign::attempt(const std::string& what, const std::function<void()>& work) {
    if (first_device_lost_) return;
    try {
        work();
    } catch (const Error& error) {
        add_error(concat(what, ": ", error.what()));
        first_device_lost_ = !recover(*devices_.front());
    }
    write_report();
}

void Campaign::probe(const std::vector<Path>& paths) {
    for (const Path& path : paths) {
        for (const Probe& probe : probes_of(path, report_.devices.front().chip)) {
            attempt(concat(probe.name, ", on ", name(path)),
                    [&] { report_.probes.push_back(run_probe(*devices_.front(), path, probe)); });
        }
    }
    if (report_.probes.empty() && report_.errors.empty()) {
        add_error("none of these paths has a probe");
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
    Device& device = *devices_.front();
    for (const TimedInstruction& each : timed_instructions(device.info().chip)) {
        attempt(concat("timing ", name(each.operation), ", ", describe_shape(each.shape)),
                [&] { report_.timing.push_back(time_instruction(device, each)); });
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
        matched += each.status() == PathResult::Status::matched ? 1 : 0;
        words += each.words;
        mismatches += each.mismatches;
        for (const SetupResult& setup : each.setups) {
            if (setup.mismatches == 0) continue;
            fmt::print("{}: {} mismatches with {}\n", name(each.path), setup.mismatches,
                       setup.description);
        }
    }
    fmt::print("{}: {} of {} paths matched, {} words checked, {} mismatches\n", whose, matched,
               report_.paths.size(), words, mismatches);
    return report_;
}

void Campaign::add_error(const std::string& message) {
    report_.errors.push_back(message);
    fmt::print(stderr, "error: {}\n", message);
}

void Campaign::write_report() {
    // A stream cannot be written over, so it gets the final report alone.
    if (!report_file_ || (io::is_stream(*report_file_) && !report_.ended)) return;
    io::OutputFile file(partial_file_ && !report_.ended ? *partial_file_ : *report_file_);
    file.write(to_json(report_).indented() + '\n');
    file.commit();
    if (std::error_code ignored; partial_file_ && report_.ended) remove(*partial_file_, ignored);
    last_written_ = std::chrono::steady_clock::now();
}

}  // namespace tcgen05::hw
