// A QEMU process with one PCI device outside it, joined to this process by two socket pairs.
// The messages are those of QEMU's include/hw/remote/mpqemu-link.h.
#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// Owns a file descriptor.
class File {
public:
    explicit File(int descriptor = -1) : descriptor_(descriptor) {}
    File(File&& other) noexcept { *this = std::move(other); }
    File& operator=(File&& other) noexcept {
        std::swap(descriptor_, other.descriptor_);
        return *this;
    }
    ~File();
    int get() const { return descriptor_; }

private:
    int descriptor_ = -1;
};

struct Message {
    enum class Command : std::int32_t {
        memory_map,
        reply,
        config_write,
        config_read,
        bar_write,
        bar_read,
        irq_files,
        reset
    };
    struct Header {
        Command command;
        std::uint64_t size;
    };
    static constexpr std::size_t most_files = 8;
    /// One region of the guest's RAM for each file.
    struct MemoryMap {
        std::array<std::uint64_t, most_files> address, size, file_offset;
    };
    struct ConfigAccess {
        std::uint32_t offset, value, size;
    };
    struct BarAccess {
        std::uint64_t address, value;
        std::uint32_t size;
    };

    Header header{};
    union {
        MemoryMap memory{};
        ConfigAccess config;
        BarAccess bar;
    };
    std::vector<File> files;
};

/// QEMU ends with this object, and with this process even if it is killed. Every call throws once
/// the time limit has passed.
class Qemu {
public:
    Qemu(const std::string& kernel, const std::string& initramfs, std::chrono::seconds time_limit);
    Qemu(const Qemu&) = delete;
    Qemu& operator=(const Qemu&) = delete;
    ~Qemu();

    /// The next message, if one is there or comes within `patience`.
    std::optional<Message> receive(std::chrono::milliseconds patience);
    void reply(std::uint64_t value);
    /// Writes a word on the guest's bus, which is how an MSI is sent.
    void write_word(std::uint64_t address, std::uint32_t value);
    /// Empty while QEMU runs.
    std::optional<int> exit_status() const { return exit_status_; }

private:
    void check_time() const;
    void wait_for_exit();

    File device_;  ///< For the messages.
    File qtest_;   ///< For `write_word`. QEMU's own interrupt line for such a device needs KVM.
    pid_t process_ = 0;
    std::chrono::steady_clock::time_point deadline_;
    std::optional<int> exit_status_;
};
