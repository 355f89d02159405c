#include "device/job_memory.h"

#include <algorithm>

#include "core/support/text.h"

namespace tcgen05::detail {

void JobMemory::fetch(const char* what, std::uint64_t address, void* data, std::size_t size) {
    read_record(what, TCGEN05_DEV_ERROR_FETCH, address, data, size);
}

void JobMemory::use_page_table(std::uint64_t address) {
    pages_.emplace(address, [&](std::uint64_t from, void* data, std::size_t size) {
        read_record("page table", TCGEN05_DEV_ERROR_PAGE, from, data, size);
    });
}

void JobMemory::read_record(const char* what, tcgen05_dev_error failure, std::uint64_t address,
                            void* data, std::size_t size) {
    finish_transfers();
    begin_span(what);
    read_failure_ = failure;
    move(Direction::read, address, data, size);
    finish_transfers();
    read_failure_ = TCGEN05_DEV_ERROR_READ;
}

void JobMemory::load(const char* what, const Operand& operand, Shape first,
                     const MutableView& buffer) {
    transfer(what, Direction::read, operand, first, buffer);
}

void JobMemory::store(const char* what, const Operand& operand, Shape first,
                      const MutableView& buffer) {
    result_.began_d = true;
    transfer(what, config_.timing_only ? Direction::timed_write : Direction::write, operand, first,
             buffer);
}

/// Moves the longest runs that are contiguous in memory.
void JobMemory::transfer(const char* what, Direction direction, const Operand& operand, Shape first,
                         const MutableView& buffer) {
    const std::uint64_t address = operand.address_of(first);
    const std::uint64_t line_step = operand.bytes(operand.line_stride);
    Shape runs = operand.as_lines({buffer.rows, buffer.columns});
    if (operand.item_stride == 1) {
        runs.columns = 1;
        if (line_step == buffer.size_bytes / runs.rows) runs.rows = 1;
    }
    const std::size_t run_bytes = buffer.size_bytes / (runs.rows * runs.columns);
    begin_span(what);
    auto* data = static_cast<std::uint8_t*>(buffer.data);
    for (std::size_t line = 0; line < runs.rows; ++line) {
        for (std::size_t item = 0; item < runs.columns; ++item, data += run_bytes) {
            move_run(direction,
                     address + line * line_step + operand.bytes(item * operand.item_stride), data,
                     run_bytes);
        }
    }
}

void JobMemory::move_run(Direction direction, std::uint64_t address, std::uint8_t* data,
                         std::size_t size) {
    for (std::size_t done = 0; done < size;) {
        PageTable::Piece piece{address + done, size - done};
        if (pages_) {
            // As in `move`, before a fault.
            if (!pages_->allows(direction, piece.address)) finish_transfers();
            piece = pages_->translate(direction, piece.address, piece.size);
        }
        move(direction, piece.address, data + done, piece.size);
        done += piece.size;
    }
}

/// The status goes in a burst of its own, so that whoever sees it sees the rest.
void JobMemory::write_completion(const tcgen05_dev_completion& completion) {
    tcgen05_dev_completion bytes = completion;
    const std::uint64_t address = queued_.address + offsetof(tcgen05_dev_job, completion);
    constexpr std::size_t before_status = offsetof(tcgen05_dev_completion, status);
    begin_span("completion");
    move(Direction::write, address, &bytes, before_status);
    if (const auto error = ports_.finish_moves()) throw_bus_error(*error);
    move(Direction::write, address + before_status, &bytes.status, sizeof bytes.status);
    finish_transfers();
}

void JobMemory::move(Direction direction, std::uint64_t address, void* data, std::size_t size) {
    for (std::size_t done = 0; done < size;) {
        // No read may be in flight once the fault has freed its buffer.
        if (stopped()) finish_transfers();
        require_not_stopped();
        const std::size_t moved = ports_.move(direction, address + done,
                                              static_cast<std::uint8_t*>(data) + done, size - done);
        if (moved == 0) {
            finish_transfers();
            throw_bus_error({direction, address + done, "it was refused"});
        }
        done += moved;
        (direction == Direction::read ? result_.bytes_read : result_.bytes_written) += moved;
    }
}

void JobMemory::finish_transfers() {
    const std::optional<BusError> error = ports_.finish_moves();
    ports_.advance_to(ports_.now());  // To a whole cycle.
    begin_span(nullptr);
    if (error) throw_bus_error(*error);
}

void JobMemory::throw_bus_error(const BusError& error) const {
    const bool reads = error.direction == Direction::read;
    throw Fault{reads ? read_failure_ : TCGEN05_DEV_ERROR_WRITE, error.address,
                concat("a bus error on ", reads ? "a read of " : "a write to ", hex(error.address),
                       ": ", error.reason)};
}

bool JobMemory::stopped() const {
    const Stop stop = ports_.stop();
    return stop == Stop::reset || (stop == Stop::abort && abortable_);
}

void JobMemory::require_not_stopped() const {
    if (stopped()) throw Fault{TCGEN05_DEV_ERROR_ABORTED, queued_.address, "it was aborted"};
}

void JobMemory::begin_span(const char* what) {
    const Cycles now = ports_.now();
    if (span_ != nullptr) ports_.transferred(span_, span_start_, now);
    span_ = what;
    span_start_ = now;
}

void JobMemory::wait_for(Cycles cycle) {
    begin_span(nullptr);
    ports_.advance_to(std::max(cycle, ports_.now()));
    ports_.catch_up();
}

}  // namespace tcgen05::detail
