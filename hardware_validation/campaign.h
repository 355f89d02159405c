// One run of the program: shares the paths among the devices, prints, and keeps the files current.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "report.h"

namespace tcgen05::hw {

using Devices = std::vector<std::unique_ptr<Device>>;

class Campaign {
public:
    /// Throws at once for a file or folder that cannot be written.
    Campaign(Devices devices, Report report, std::optional<std::filesystem::path> report_file,
             std::optional<std::filesystem::path> save_folder);

    void check(const std::vector<Path>& paths);
    // These two use the first device.
    void probe(const std::vector<Path>& paths);
    void time();
    /// Prints the last line.
    const Report& finish();

private:
    void work_on(Device& device);
    void record(std::size_t index, PathResult result, const DeviceInfo& device);
    void add_error(const std::string& message);
    void write_report() const;

    Devices devices_;
    Report report_;
    std::optional<std::filesystem::path> report_file_;
    /// Takes the unfinished reports, if they would replace an earlier run's.
    std::optional<std::filesystem::path> partial_file_;
    std::optional<std::filesystem::path> save_folder_;
    std::mutex mutex_;  ///< For the report, the files and the terminal.
    std::size_t started_ = 0;
    std::size_t finished_ = 0;
};

}  // namespace tcgen05::hw
