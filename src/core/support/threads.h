// Independent tasks on several threads.
#pragma once

#include <cstddef>
#include <functional>

namespace tcgen05 {

/// The threads that an option asks for, where 0 means one per core.
std::size_t thread_count(unsigned option);

/// Runs `task(index, on_calling_thread)` for every index below `tasks`. Of several errors, the
/// first task's is thrown. Once a task has started, nothing else throws.
void run_tasks(std::size_t tasks, std::size_t threads,
               const std::function<void(std::size_t, bool)>& task);

/// What this thread calls between pieces of long work, or null. It may throw, to stop the work.
const std::function<void()>*& between_tasks();

}  // namespace tcgen05
