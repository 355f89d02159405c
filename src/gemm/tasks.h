// Host arithmetic that gives the same bits on any number of threads and in any caller's modes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

#include "core/mma/parts.h"
#include "core/support/float_mode.h"

namespace tcgen05 {

struct Workers {
    unsigned threads = 1;  ///< 0 for one per core.
    std::function<void(double)> progress;

    std::size_t count() const;
    /// Runs tasks 0 to `tasks` - 1 in the default mode. Of several errors, the first task's is
    /// thrown.
    void run(std::size_t tasks, const std::function<void(std::size_t)>& task) const;
    /// Cuts `rows` rows of `columns` items into tasks, and gives each its first row and its end.
    void run_rows(std::size_t rows, std::size_t columns,
                  const std::function<void(std::size_t, std::size_t)>& task) const;
    /// Cuts them both ways, between blocks of `height` x `width`. With a height of 1, the tasks
    /// come in row-major order.
    void run_tiles(std::size_t rows, std::size_t columns, std::size_t height, std::size_t width,
                   const std::function<void(const Tile&)>& task) const;
};

/// While it lives, this thread calls `check` before each task of any `Workers`. It may throw.
class BetweenTasks {
public:
    explicit BetweenTasks(std::function<void()> check);
    BetweenTasks(const BetweenTasks&) = delete;
    BetweenTasks& operator=(const BetweenTasks&) = delete;
    ~BetweenTasks();

private:
    std::function<void()> check_;
    const std::function<void()>* outer_;
};

/// Visits a tile in parts of at most `height` x `width`, row by row.
template <typename Visit>
void for_each_part(const Tile& tile, std::size_t height, std::size_t width, Visit visit) {
    for (std::size_t down = 0; down < tile.height; down += height) {
        for (std::size_t across = 0; across < tile.width; across += width) {
            visit(Tile{tile.row + down, tile.column + across, std::min(height, tile.height - down),
                       std::min(width, tile.width - across)});
        }
    }
}

/// Cuts D into squares, numbered row by row.
struct Tiling {
    std::size_t m, n, edge;

    std::size_t size() const;
    Tile operator[](std::size_t index) const;
};

}  // namespace tcgen05
