// Stream files: memory loads, and instructions with their outcomes, as JSON Lines. See
// docs/signoff.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include <tcgen05/io/vectors.h>
#include <tcgen05/isa/stream.h>

namespace tcgen05::io {

inline constexpr int stream_format_version = 1;

struct StreamHeader {
    Origin origin = Origin::model;
    std::string source;  ///< Free text, such as the command that made the file.
    ModelConfig config;
    unsigned sms = 1;
};

/// Reads one record at a time. Errors about the file start with `FILE:LINE: `.
class StreamReader {
public:
    /// Reads the header.
    explicit StreamReader(const std::filesystem::path& path);
    explicit StreamReader(JsonLines&& lines);
    StreamReader(StreamReader&& other) noexcept;
    StreamReader& operator=(StreamReader&& other) noexcept;
    ~StreamReader();

    const StreamHeader& header() const;
    /// The next record, which `isa::play` accepts on the header's machine, or nothing at the end.
    /// A file that is cut short, or has no instruction, is an error.
    std::optional<isa::StreamRecord> next();
    /// Of the last record, from 1.
    std::size_t line() const;
    std::uint64_t bytes_read() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Writes one record at a time. The file appears at `commit`, or not at all.
class StreamWriter : public isa::StreamSink {
public:
    explicit StreamWriter(const std::filesystem::path& path, Origin origin = Origin::model,
                          std::string source = {});
    ~StreamWriter() override;

    void begin(const ModelConfig& config, unsigned sms) override;
    /// Throws, and writes nothing, for a record that the reader would refuse.
    void write(const isa::StreamRecord& record) override;
    /// Throws if there is no instruction, since no reader would accept the file.
    void commit();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tcgen05::io
