#include "device/job_memory.h"

#include <algorithm>

#include "core/support/integers.h"
#include "core/support/text.h"

namespace tcgen05::detail {

void JobMemory::fetch(const char* what, std::uint64_t address, void* data, std::size_t size) {
    const Cycles start = ports_.now();
    move(Direction::read, TCGEN05_DEV_ERROR_FETCH, address, data, size);
    end_transfer(what, start, size);
}

void JobMemory::use_page_table(std::uint64_t address) {
    pages_.emplace(address, [&](std::uint64_t from, void* data, std::size_t size) {
        const Cycles start = ports_.now();
        move(Direction::read, TCGEN05_DEV_ERROR_PAGE, from, data, size);
        end_transfer("page table", start, size);
    });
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
    const Cycles start = ports_.now();
    auto* data = static_cast<std::uint8_t*>(buffer.data);
    for (std::size_t line = 0; line < runs.rows; ++line) {
        for (std::size_t item = 0; item < runs.columns; ++item, data += run_bytes) {
            move_run(direction,
                     address + line * line_step + operand.bytes(item * operand.item_stride), data,
                     run_bytes);
        }
    }
    end_transfer(what, start, buffer.size_bytes);
}

void JobMemory::move_run(Direction direction, std::uint64_t address, std::uint8_t* data,
                         std::size_t size) {
    const auto failure =
        direction == Direction::read ? TCGEN05_DEV_ERROR_READ : TCGEN05_DEV_ERROR_WRITE;
    for (std::size_t done = 0; done < size;) {
        PageTable::Piece piece{address + done, size - done};
        if (pages_) piece = pages_->translate(direction, piece.address, piece.size);
        move(direction, failure, piece.address, data + done, piece.size);
        done += piece.size;
    }
}

/// The status goes in a burst of its own, so that whoever sees it sees the rest.
void JobMemory::write_completion(const tcgen05_dev_completion& completion) {
    tcgen05_dev_completion bytes = completion;
    const Cycles start = ports_.now();
    const std::uint64_t address = queued_.address + offsetof(tcgen05_dev_job, completion);
    constexpr std::size_t before_status = offsetof(tcgen05_dev_completion, status);
    move(Direction::write, TCGEN05_DEV_ERROR_WRITE, address, &bytes, before_status);
    move(Direction::write, TCGEN05_DEV_ERROR_WRITE, address + before_status, &bytes.status,
         sizeof bytes.status);
    end_transfer("completion", start, sizeof bytes);
}

void JobMemory::move(Direction direction, tcgen05_dev_error failure, std::uint64_t address,
                     void* data, std::size_t size) {
    const bool writes = direction != Direction::read;
    for (std::size_t done = 0; done < size;) {
        require_not_stopped();
        const std::size_t moved = ports_.move(direction, address + done,
                                              static_cast<std::uint8_t*>(data) + done, size - done);
        if (moved == 0) {
            throw Fault{failure, address + done,
                        concat("a bus error on ", writes ? "a write to " : "a read of ",
                               hex(address + done), ": ", ports_.refusal())};
        }
        done += moved;
        (writes ? result_.bytes_written : result_.bytes_read) += moved;
    }
}

void JobMemory::require_not_stopped() const {
    const Stop stop = ports_.stop();
    if (stop == Stop::none || (stop == Stop::abort && !abortable_)) return;
    throw Fault{TCGEN05_DEV_ERROR_ABORTED, queued_.address, "it was aborted"};
}

/// A transfer's bytes take their cycles on top of the memory's latencies.
void JobMemory::end_transfer(const char* what, Cycles start, std::size_t bytes) {
    ports_.advance_to(ports_.now() + ceil_div(bytes, config_.dma.bytes_per_cycle));
    ports_.transferred(what, start, ports_.now());
}

void JobMemory::wait_for(Cycles cycle) {
    ports_.advance_to(std::max(cycle, ports_.now()));
    ports_.catch_up();
}

}  // namespace tcgen05::detail
