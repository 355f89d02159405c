// Vector files: MMAs with their expected results, as JSON Lines. See docs/cli.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tcgen05/config.h>
#include <tcgen05/executor.h>
#include <tcgen05/test_vector.h>

namespace tcgen05::io {

/// The newest. A file without a datapath or a foreign device is still written as version 1.
inline constexpr int vector_format_version = 2;

/// Where a file's results come from.
enum class Origin {
    hardware,    ///< Measured on a device.
    peer_model,  ///< Computed by another project's model.
    model,       ///< Computed by this one.
    simulation,  ///< Computed by a user's design.
};

std::string_view name(Origin origin);
Origin parse_origin(std::string_view text);

struct VectorHeader {
    Origin origin = Origin::model;
    Target target;
    std::optional<PartialDatapath> datapath;
    std::string device;
    std::string source;
    bool states_arch = true;  ///< False if the file has no `arch`, so that sm_100 is only assumed.
    /// The device is not NVIDIA's: `"arch": "other"`. `target` then only says which operations
    /// exist.
    bool foreign = false;

    /// The words are those of someone else's design, so they say nothing about NVIDIA's.
    bool is_design() const { return foreign || origin == Origin::simulation; }
};

/// C is zeros if the file has none.
struct VectorRecord : TestVector {
    std::string name;
    std::size_t line = 0;  ///< In its file, from 1.
};

class JsonLines;

/// Reads one record at a time. Errors and warnings about the file start with `FILE:LINE: `.
class VectorReader {
public:
    /// Called once for each unknown key, and once for each warning of `check`.
    using WarningHandler = std::function<void(const std::string&)>;

    /// Reads the header.
    explicit VectorReader(const std::filesystem::path& path, WarningHandler warn = {});
    VectorReader(JsonLines&& lines, WarningHandler warn);
    VectorReader(VectorReader&& other) noexcept;
    VectorReader& operator=(VectorReader&& other) noexcept;
    ~VectorReader();

    const VectorHeader& header() const;
    /// The next record, which `mma` accepts, or nothing at the end. A file without any is an error.
    std::optional<VectorRecord> next();
    std::uint64_t bytes_read() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Writes one record at a time. The file appears at `commit`, or not at all.
class VectorWriter {
public:
    VectorWriter(const std::filesystem::path& path, VectorHeader header);
    VectorWriter(VectorWriter&& other) noexcept;
    VectorWriter& operator=(VectorWriter&& other) noexcept;
    ~VectorWriter();

    /// Takes the words in `request.d` as the expected result. The request must be legal, and have
    /// the header's target and datapath; if it is refused, nothing is written.
    void write(const Request& request, std::string_view name = {});
    /// Throws if there is no record, since no reader would accept the file.
    void commit();

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// The `.jsonl` files in and below a folder, sorted and without hidden ones; or the file itself.
/// Throws for a folder that has none.
std::vector<std::filesystem::path> vector_files(const std::filesystem::path& file_or_folder);

using tcgen05::Mismatch;

/// Runs the record and compares every word of D, bit for bit.
std::vector<Mismatch> replay(const VectorRecord& record, Executor& executor);

}  // namespace tcgen05::io
