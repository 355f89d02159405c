#include "gemm/tasks.h"

#include <algorithm>
#include <utility>

#include "core/support/integers.h"
#include "core/support/threads.h"

namespace tcgen05 {
namespace {

constexpr std::size_t items_per_task = 1 << 18;

}  // namespace

BetweenTasks::BetweenTasks(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(between_tasks(), &check_)) {}

BetweenTasks::~BetweenTasks() { between_tasks() = outer_; }

std::size_t Workers::count() const { return thread_count(threads); }

void Workers::run(std::size_t tasks, const std::function<void(std::size_t)>& task) const {
    run_tasks(tasks, count(), [&](std::size_t index, bool on_calling_thread) {
        const DefaultFloatMode mode;
        if (const auto* check = between_tasks()) (*check)();
        if (on_calling_thread && progress)
            progress(static_cast<double>(index) / static_cast<double>(tasks));
        task(index);
    });
}

void Workers::run_rows(std::size_t rows, std::size_t columns,
                       const std::function<void(std::size_t, std::size_t)>& task) const {
    if (columns == 0) return;
    const std::size_t share = ceil_div(items_per_task, columns);
    run(ceil_div(rows, share),
        [&](std::size_t index) { task(index * share, std::min(rows, (index + 1) * share)); });
}

void Workers::run_tiles(std::size_t rows, std::size_t columns, std::size_t height,
                        std::size_t width, const std::function<void(const Tile&)>& task) const {
    constexpr std::size_t narrowest = 1024;  // Shorter pieces of a row are slow to fetch.
    if (columns == 0) return;
    const std::size_t wide =
        std::min(columns, round_up(std::max(items_per_task / height, narrowest), width));
    const std::size_t high = round_up(ceil_div(items_per_task, wide), height);
    const std::size_t across = ceil_div(columns, wide);
    run(ceil_div(rows, high) * across, [&](std::size_t index) {
        const std::size_t row = index / across * high;
        const std::size_t column = index % across * wide;
        task({row, column, std::min(high, rows - row), std::min(wide, columns - column)});
    });
}

std::size_t Tiling::size() const { return ceil_div(m, edge) * ceil_div(n, edge); }

Tile Tiling::operator[](std::size_t index) const {
    const std::size_t across = ceil_div(n, edge);
    const std::size_t row = index / across * edge;
    const std::size_t column = index % across * edge;
    return {row, column, std::min(edge, m - row), std::min(edge, n - column)};
}

}  // namespace tcgen05
