// The accelerator's registers and its queue of jobs, without time.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include <tcgen05/config.h>
#include <tcgen05/device/interface.h>
#include <tcgen05/timing.h>

namespace tcgen05::detail {

struct Fault {
    tcgen05_dev_error code = TCGEN05_DEV_OK;
    std::uint64_t address = 0;
    std::string reason;
    std::uint32_t row = 0;  ///< With `chunk`, the place of an illegal nibble.
    std::uint32_t chunk = 0;
};

struct JobResult {
    Fault fault;
    bool began_d = false;
    Cycles cycles = 0;
    std::uint64_t macs = 0;
    bool own_datapath = false;
    Cycles start = 0;
    Cycles end = 0;  ///< Unlike `cycles`, it includes the writing of the completion.
    std::uint64_t bytes_read = 0;
    std::uint64_t bytes_written = 0;
    std::uint32_t own_tag = 0;  ///< The descriptor's, if it has one.
    bool no_irq = false;

    /// The code, and TCGEN05_DEV_PARTIAL where it applies.
    std::uint32_t status() const;
};

struct QueuedJob {
    std::uint64_t address = 0;
    std::uint32_t number = 0;
    Cycles arrival = 0;
    bool aborted = false;
    bool follows_failure = false;  ///< The queue was halted at some time while it waited.
    std::uint32_t tag = 0;         ///< Unless the descriptor has its own.
};

/// Why the running job should stop.
enum class Stop { none, abort, reset };

class RegisterFile {
public:
    explicit RegisterFile(const ModelConfig& config);

    /// Nothing if no register starts at the offset.
    std::optional<std::uint32_t> read(std::uint64_t offset) const;
    /// The name of the writable register at the offset, or null if there is none.
    static const char* writable_name(std::uint64_t offset);
    /// Takes a writable register. Returns the fault of a doorbell that finds the queue full.
    std::optional<Fault> write(std::uint64_t offset, std::uint32_t value, Cycles now);
    void reset();

    bool irq() const { return (state_.irq_pending & state_.irq_enable) != 0; }
    /// A job that a reset dropped keeps the device busy until it has stopped.
    bool busy() const { return running_ || !state_.queue.empty(); }
    std::size_t queued() const { return state_.queue.size(); }

    // The worker's side. The running job stays at the head of the queue until `finish`.
    QueuedJob start();
    Stop stop() const;
    void finish(const JobResult& result);

private:
    std::optional<Fault> ring(Cycles now);
    void record(std::uint32_t status, std::uint32_t job, std::uint32_t tag, std::uint64_t address);
    void halt();
    void resume(std::uint32_t seen_job);
    bool full() const { return queued() >= job_queue_depth_; }

    /// All that a reset clears.
    struct State {
        std::deque<QueuedJob> queue;
        bool head_is_running = false;
        std::uint32_t irq_enable = 0;
        std::uint32_t irq_pending = 0;
        std::uint32_t doorbell_low = 0;
        std::uint32_t doorbell_high = 0;
        std::uint32_t submitted = 0;
        std::uint32_t completed = 0;
        std::uint32_t completed_tag = 0;
        std::optional<std::uint32_t> halted_by;  ///< The number of the last job that failed.
        std::uint32_t fault_status = 0;
        std::uint32_t fault_job = 0;
        std::uint32_t fault_tag = 0;
        std::uint64_t fault_address = 0;
        Cycles cycles = 0;
        std::uint64_t macs = 0;
    };

    std::size_t job_queue_depth_;
    std::uint32_t clock_khz_;
    std::uint32_t features_;
    std::uint32_t cores_;
    std::uint32_t tile_bytes_;
    std::uint32_t next_tag_ = TCGEN05_DEV_AUTOMATIC_TAG;
    bool running_ = false;
    State state_;
};

}  // namespace tcgen05::detail
