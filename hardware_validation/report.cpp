#include "report.h"

#include <algorithm>
#include <array>

#include <tcgen05/mma.h>

#include "core/support/text.h"
#include "io/hex_words.h"
#include "io/output_file.h"

namespace tcgen05::hw {
namespace {

using io::Json;

template <typename Items, typename ToJson>
Json json_list(const Items& items, ToJson item_json) {
    Json list = Json::array();
    for (const auto& item : items) list.append(item_json(item));
    return list;
}

std::string d_text(const TestVector& vector, std::uint32_t word) {
    return io::format_word(word, info(vector.operation.d_type).bits);
}

Json device_json(const DeviceInfo& device) {
    return Json::object({{"index", device.index},
                         {"name", device.name},
                         {"arch", name(device.chip)},
                         {"compared_with", name(device.chip.arch)},
                         {"driver", device.is_hardware ? Json(device.driver) : Json()}});
}

Json setup_json(const SetupResult& setup) {
    return Json::object({{"description", setup.description},
                         {"device", setup.device},
                         {"seed", setup.seed},
                         {"tiles", setup.tiles},
                         {"words", setup.words},
                         {"mismatches", setup.mismatches},
                         {"error", setup.error.empty() ? Json() : Json(setup.error)}});
}

Json mismatch_json(const io::VectorRecord& record) {
    return Json::object({{"where", record.name},
                         {"model", d_text(record, dot(record.request()))},
                         {"device", d_text(record, record.d.get(0, 0))}});
}

Json path_json(const PathResult& result) {
    constexpr std::size_t listed = 3;
    const bool ran = !result.setups.empty();
    Json json = Json::object({{"path", name(result.path)},
                              {"status", name(result.status())},
                              {"device", ran ? Json(result.setups.front().device) : Json()},
                              {"words", result.words},
                              {"mismatches", result.mismatches},
                              {"error", result.error.empty() ? Json() : Json(result.error)}});
    json.set("setups", json_list(result.setups, setup_json));
    Json mismatches = Json::array();
    const std::vector<io::VectorRecord>& first = result.records.first_mismatches;
    for (std::size_t i = 0; i < std::min(listed, first.size()); ++i) {
        mismatches.append(mismatch_json(first[i]));
    }
    json.set("first_mismatches", std::move(mismatches));
    return json;
}

Json probe_json(const ProbeResult& result) {
    const auto answer_json = [&](const ProbeAnswer& answer) {
        return Json::object({{"rule", answer.rule}, {"word", d_text(result.record, answer.word)}});
    };
    return Json::object({{"question", result.probe.name},
                         {"path", name(Path{result.record.operation, result.record.target})},
                         {"word", d_text(result.record, result.word())},
                         {"answer", result.answer()},
                         {"modelled", answer_json(result.probe.modelled)},
                         {"alternative", answer_json(result.probe.alternative)}});
}

Json timing_point_json(const TimingPoint& point) {
    return Json::object({{"operation", name(point.operation)},
                         {"m", point.shape.m},
                         {"n", point.shape.n},
                         {"cta_group", point.shape.cta_group},
                         {"a_from", name(point.shape.a_from)},
                         {"ws", point.shape.ws},
                         {"interval", point.interval},
                         {"latency", point.latency},
                         {"modelled_interval", point.modelled.interval},
                         {"modelled_latency", point.modelled.latency},
                         {"extrapolated", !point.modelled.measured}});
}

}  // namespace

io::Origin Report::origin() const {
    return devices.at(0).is_hardware ? io::Origin::hardware : io::Origin::model;
}

bool Report::complete() const {
    return ended && errors.empty() &&
           std::all_of(paths.begin(), paths.end(), [](const PathResult& each) {
               return each.setups.size() == each.planned_setups;
           });
}

bool Report::passed() const {
    return complete() &&
           std::all_of(paths.begin(), paths.end(),
                       [](const PathResult& each) { return each.mismatches == 0; }) &&
           std::all_of(probes.begin(), probes.end(),
                       [](const ProbeResult& each) { return each.agrees(); });
}

std::string_view name(PathResult::Status status) {
    constexpr std::array<std::string_view, 5> names{"not_run", "matched", "mismatched", "error",
                                                    "partial"};
    return names.at(static_cast<std::size_t>(status));
}

Json to_json(const Report& report) {
    Json json = Json::object({{"format", "tcgen05-hw-report"},
                              {"version", 1},
                              {"origin", name(report.origin())},
                              {"passed", report.passed()},
                              {"complete", report.complete()},
                              {"commit", source_commit()},
                              {"toolkit", report.toolkit},
                              {"seed", report.options.seed},
                              {"cases_per_path", report.options.cases},
                              {"plain", report.options.plain},
                              {"corrupted", report.options.corrupt}});
    json.set("devices", json_list(report.devices, device_json));
    json.set("errors",
             json_list(report.errors, [](const std::string& error) { return Json(error); }));
    json.set("paths", json_list(report.paths, path_json));
    json.set("probes", json_list(report.probes, probe_json));
    json.set("timing", json_list(report.timing, timing_point_json));
    return json;
}

void prepare_folder(const std::filesystem::path& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) fail(ErrorCode::file, "cannot create ", folder.string(), ": ", error.message());
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        if (entry.path().extension() != ".jsonl") continue;
        fail(ErrorCode::file, folder.string(),
             " already holds vector files, so choose a new folder");
    }
    const io::OutputFile trial(folder / "trial");
}

void save_records(const std::filesystem::path& file, const std::vector<io::VectorRecord>& records,
                  const Report& report, const DeviceInfo& device) {
    if (records.empty()) return;
    const std::string source = concat(
        "tcgen05-hw at commit ", source_commit(), ", seed ", report.options.seed, ", CUDA Toolkit ",
        report.toolkit, device.is_hardware ? ", driver for CUDA " + device.driver : "");
    // The device's own architecture, not the one whose kernels it ran.
    const auto arch = static_cast<Arch>(device.chip.sm);
    const Target target{arch, records.front().target.instruction};
    io::VectorWriter writer(file, {report.origin(), target, {}, device.name, source});
    for (const io::VectorRecord& record : records) {
        Matrix d = record.d;
        Request request = record.request(d);
        request.target.arch = arch;
        writer.write(request, record.name);
    }
    writer.commit();
}

}  // namespace tcgen05::hw
