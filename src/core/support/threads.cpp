#include "core/support/threads.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace tcgen05 {

std::size_t thread_count(unsigned option) {
    constexpr unsigned most = 1024;
    return std::clamp(option != 0 ? option : std::thread::hardware_concurrency(), 1U, most);
}

const std::function<void()>*& between_tasks() {
    static thread_local const std::function<void()>* check = nullptr;
    return check;
}

void run_tasks(std::size_t tasks, std::size_t threads,
               const std::function<void(std::size_t, bool)>& task) {
    std::atomic<std::size_t> next = 0;
    std::mutex mutex;
    std::exception_ptr error;
    std::size_t failed_task = tasks;
    const auto work = [&](bool on_calling_thread) {
        for (std::size_t index = next++; index < tasks; index = next++) {
            try {
                task(index, on_calling_thread);
            } catch (...) {
                next = tasks;  // Every earlier task has been taken, and will finish.
                const std::lock_guard<std::mutex> lock(mutex);
                if (index < failed_task) error = std::current_exception();
                failed_task = std::min(failed_task, index);
            }
        }
    };
    // With this policy nothing is lost if the system has no thread to give.
    std::vector<std::future<void>> others;
    try {
        if (threads > 1) others.reserve(std::min(threads, tasks));
        for (std::size_t other = 1; other < std::min(threads, tasks); ++other) {
            others.push_back(std::async(std::launch::async | std::launch::deferred, work, false));
        }
    } catch (const std::bad_alloc&) {
        // Tasks may be running already, so the threads that exist must finish them all.
    }
    work(true);
    for (std::future<void>& other : others) other.get();
    if (error) std::rethrow_exception(error);
}

}  // namespace tcgen05
