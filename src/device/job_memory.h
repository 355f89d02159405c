// A job's accesses to the guest's memory, and the time that they take.
#pragma once

#include <optional>

#include <tcgen05/device/detail/worker.h>

#include "device/job.h"
#include "device/page_table.h"

namespace tcgen05::detail {

/// Throws `Fault` for a bus error, and once the job should stop.
class JobMemory {
public:
    /// The arguments must outlive it. It counts its bytes in `result`.
    JobMemory(const QueuedJob& queued, const ModelConfig& config, DevicePorts& ports,
              JobResult& result)
        : queued_(queued), config_(config), ports_(ports), result_(result) {}

    /// Reads the descriptor, or a record that it points to, at a bus address.
    void fetch(const char* what, std::uint64_t address, void* data, std::size_t size);
    /// From now on, operands' addresses go through the table at this bus address.
    void use_page_table(std::uint64_t address);
    /// Start to move the block of an operand that starts at `first`, and has the shape of a dense
    /// buffer. A load's buffer must be left alone until `finish_transfers`; a store's need not.
    void load(const char* what, const Operand& operand, Shape first, const MutableView& buffer);
    void store(const char* what, const Operand& operand, Shape first, const MutableView& buffer);
    /// Waits for the bursts in flight.
    void finish_transfers();
    void write_completion(const tcgen05_dev_completion& completion);

    /// An abort stops nothing until this is set, though a reset does.
    void set_abortable(bool abortable) { abortable_ = abortable; }
    void require_not_stopped() const;
    void wait_for(Cycles cycle);

private:
    void transfer(const char* what, Direction direction, const Operand& operand, Shape first,
                  const MutableView& buffer);
    void move_run(Direction direction, std::uint64_t address, std::uint8_t* data, std::size_t size);
    void move(Direction direction, std::uint64_t address, void* data, std::size_t size);
    /// `failure` is the fault that a bus error would be.
    void read_record(const char* what, tcgen05_dev_error failure, std::uint64_t address, void* data,
                     std::size_t size);
    bool stopped() const;
    [[noreturn]] void throw_bus_error(const BusError& error) const;
    /// Ends the timeline's span of the last transfer, and begins another unless `what` is null.
    void begin_span(const char* what);

    const QueuedJob& queued_;
    const ModelConfig& config_;
    DevicePorts& ports_;
    JobResult& result_;
    std::optional<PageTable> pages_;
    tcgen05_dev_error read_failure_ = TCGEN05_DEV_ERROR_READ;
    const char* span_ = nullptr;
    Cycles span_start_ = 0;
    bool abortable_ = false;
};

}  // namespace tcgen05::detail
