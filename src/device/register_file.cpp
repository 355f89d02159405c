#include <algorithm>

#include <tcgen05/device/detail/register_file.h>

#include "core/support/integers.h"
#include "core/support/text.h"
#include "device/page_table.h"

namespace tcgen05::detail {
namespace {

constexpr std::uint32_t every_irq = TCGEN05_DEV_IRQ_DONE | TCGEN05_DEV_IRQ_FAULT;
constexpr std::uint32_t every_kind = (2U << TCGEN05_DEV_KIND_I4) - 1;

/// The half of a 64-bit value that the register at `offset` shows.
std::uint32_t half(std::uint64_t value, std::uint64_t offset) {
    return static_cast<std::uint32_t>(value >> (offset % 8 * 8));
}

std::uint32_t saturated(std::uint64_t value) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(value, low_bits(32)));
}

std::uint32_t features_of(const ModelConfig& config) {
    std::uint32_t features =
        TCGEN05_DEV_FEATURE_EPILOGUE | TCGEN05_DEV_FEATURE_BATCHES | TCGEN05_DEV_FEATURE_PAGE_TABLE;
    if (config.datapath) features |= TCGEN05_DEV_FEATURE_OWN_DATAPATH;
    if (config.timing_only) features |= TCGEN05_DEV_FEATURE_TIMING_ONLY;
    return features;
}

}  // namespace

std::uint32_t JobResult::status() const {
    const std::uint32_t code = fault.code;
    return code != TCGEN05_DEV_OK && began_d ? code | TCGEN05_DEV_PARTIAL : code;
}

RegisterFile::RegisterFile(const ModelConfig& config)
    : job_queue_depth_(config.job_queue_depth),
      clock_khz_(saturated(config.timing.clock_hz / 1000)),
      features_(features_of(config)),
      cores_(saturated(config.cores)),
      tile_bytes_(saturated(config.tile_bytes)) {}

std::optional<std::uint32_t> RegisterFile::read(std::uint64_t offset) const {
    switch (offset) {
    case TCGEN05_DEV_REG_ID:
        return TCGEN05_DEV_ID;
    case TCGEN05_DEV_REG_VERSION:
        return TCGEN05_DEV_VERSION;
    case TCGEN05_DEV_REG_JOB_QUEUE_DEPTH:
        return static_cast<std::uint32_t>(job_queue_depth_);
    case TCGEN05_DEV_REG_CLOCK_KHZ:
        return clock_khz_;
    case TCGEN05_DEV_REG_CONTROL:
        return 0;
    case TCGEN05_DEV_REG_STATUS:
        return (busy() ? TCGEN05_DEV_STATUS_BUSY : 0) | (full() ? TCGEN05_DEV_STATUS_FULL : 0);
    case TCGEN05_DEV_REG_IRQ_ENABLE:
        return state_.irq_enable;
    case TCGEN05_DEV_REG_IRQ_PENDING:
        return state_.irq_pending;
    case TCGEN05_DEV_REG_DOORBELL_LOW:
        return state_.doorbell_low;
    case TCGEN05_DEV_REG_DOORBELL_HIGH:
        return state_.doorbell_high;
    case TCGEN05_DEV_REG_SUBMITTED:
        return state_.submitted;
    case TCGEN05_DEV_REG_COMPLETED:
        return state_.completed;
    case TCGEN05_DEV_REG_FAULT_STATUS:
        return state_.fault_status;
    case TCGEN05_DEV_REG_FAULT_JOB:
        return state_.fault_job;
    case TCGEN05_DEV_REG_FAULT_ADDRESS_LOW:
    case TCGEN05_DEV_REG_FAULT_ADDRESS_HIGH:
        return half(state_.fault_address, offset);
    case TCGEN05_DEV_REG_CYCLES_LOW:
    case TCGEN05_DEV_REG_CYCLES_HIGH:
        return half(state_.cycles, offset);
    case TCGEN05_DEV_REG_MACS_LOW:
    case TCGEN05_DEV_REG_MACS_HIGH:
        return half(state_.macs, offset);
    case TCGEN05_DEV_REG_FEATURES:
        return features_;
    case TCGEN05_DEV_REG_KINDS:
        return every_kind;
    case TCGEN05_DEV_REG_CORES:
        return cores_;
    case TCGEN05_DEV_REG_TILE_BYTES:
        return tile_bytes_;
    case TCGEN05_DEV_REG_MAX_PAGES:
        return max_pages;
    case TCGEN05_DEV_REG_NEXT_TAG:
        return next_tag_;
    case TCGEN05_DEV_REG_COMPLETED_TAG:
        return state_.completed_tag;
    case TCGEN05_DEV_REG_FAULT_TAG:
        return state_.fault_tag;
    case TCGEN05_DEV_REG_HALTED:
        return state_.halted_by ? 1 : 0;
    default:
        return std::nullopt;
    }
}

const char* RegisterFile::writable_name(std::uint64_t offset) {
    switch (offset) {
    case TCGEN05_DEV_REG_CONTROL:
        return "CONTROL";
    case TCGEN05_DEV_REG_IRQ_ENABLE:
        return "IRQ_ENABLE";
    case TCGEN05_DEV_REG_IRQ_PENDING:
        return "IRQ_PENDING";
    case TCGEN05_DEV_REG_DOORBELL_LOW:
        return "DOORBELL_LOW";
    case TCGEN05_DEV_REG_DOORBELL_HIGH:
        return "DOORBELL_HIGH";
    case TCGEN05_DEV_REG_HALTED:
        return "HALTED";
    default:
        return nullptr;
    }
}

std::optional<Fault> RegisterFile::write(std::uint64_t offset, std::uint32_t value, Cycles now) {
    switch (offset) {
    case TCGEN05_DEV_REG_CONTROL:
        if ((value & TCGEN05_DEV_CONTROL_RESET) != 0) reset();
        if ((value & TCGEN05_DEV_CONTROL_ABORT) != 0) {
            for (QueuedJob& job : state_.queue) job.aborted = true;
        }
        break;
    case TCGEN05_DEV_REG_IRQ_ENABLE:
        state_.irq_enable = value & every_irq;
        break;
    case TCGEN05_DEV_REG_IRQ_PENDING:
        state_.irq_pending &= ~value;
        break;
    case TCGEN05_DEV_REG_DOORBELL_LOW:
        state_.doorbell_low = value;
        break;
    case TCGEN05_DEV_REG_DOORBELL_HIGH:
        state_.doorbell_high = value;
        return ring(now);
    case TCGEN05_DEV_REG_HALTED:
        resume(value);
        break;
    default:
        break;
    }
    return std::nullopt;
}

void RegisterFile::reset() { state_ = {}; }

QueuedJob RegisterFile::start() {
    running_ = state_.head_is_running = true;
    return state_.queue.front();
}

Stop RegisterFile::stop() const {
    if (!state_.head_is_running) return Stop::reset;
    return state_.queue.front().aborted ? Stop::abort : Stop::none;
}

void RegisterFile::finish(const JobResult& result) {
    running_ = false;
    if (!state_.head_is_running) return;
    state_.head_is_running = false;
    state_.completed = state_.queue.front().number;
    state_.completed_tag = result.own_tag != 0 ? result.own_tag : state_.queue.front().tag;
    state_.queue.pop_front();
    state_.cycles += result.cycles;
    state_.macs += result.macs;
    const bool succeeded = result.fault.code == TCGEN05_DEV_OK;
    if (!succeeded || !result.no_irq) state_.irq_pending |= TCGEN05_DEV_IRQ_DONE;
    // After a cancelled job, the fault registers go on showing the cause.
    if (succeeded || result.fault.code == TCGEN05_DEV_ERROR_CANCELLED) return;
    record(result.status(), state_.completed, state_.completed_tag, result.fault.address);
    halt();
}

void RegisterFile::halt() {
    state_.halted_by = state_.completed;
    for (QueuedJob& job : state_.queue) job.follows_failure = true;
}

/// Only a job from the failed one to the last that ended counts. Numbers wrap around.
void RegisterFile::resume(std::uint32_t seen_job) {
    if (!state_.halted_by) return;
    const std::uint32_t failed = *state_.halted_by;
    if (seen_job - failed <= state_.completed - failed) state_.halted_by.reset();
}

std::optional<Fault> RegisterFile::ring(Cycles now) {
    const std::uint64_t address = std::uint64_t{state_.doorbell_high} << 32 | state_.doorbell_low;
    if (full()) {
        record(TCGEN05_DEV_ERROR_QUEUE_FULL, 0, 0, address);
        return Fault{TCGEN05_DEV_ERROR_QUEUE_FULL, address,
                     concat("the job at ", hex(address), " was dropped: the queue already holds ",
                            job_queue_depth_)};
    }
    QueuedJob job{address, ++state_.submitted, now};
    job.follows_failure = state_.halted_by.has_value();
    job.tag = next_tag_;
    state_.queue.push_back(job);
    next_tag_ = (next_tag_ + 1) | TCGEN05_DEV_AUTOMATIC_TAG;
    return std::nullopt;
}

void RegisterFile::record(std::uint32_t status, std::uint32_t job, std::uint32_t tag,
                          std::uint64_t address) {
    state_.fault_status = status;
    state_.fault_job = job;
    state_.fault_tag = tag;
    state_.fault_address = address;
    state_.irq_pending |= TCGEN05_DEV_IRQ_FAULT;
}

}  // namespace tcgen05::detail
