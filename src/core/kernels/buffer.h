// The kernels' memory. A copy of a kernel serves another thread: it shares the original's packed B,
// and has the rest to itself.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <new>
#include <thread>

namespace tcgen05::kernels {

enum class Owner { one_thread, all_threads };

/// Items aligned for any vector; numbers are uninitialised. They are on the heap because a SystemC
/// thread has a small stack.
template <typename Item>
class Buffer {
public:
    explicit Buffer(std::size_t count, Owner owner = Owner::one_thread)
        : count_(count), owner_(owner), items_(allocate()) {}
    /// Borrows the items of a buffer for all threads, which must outlive it. Others start anew.
    Buffer(const Buffer& first)
        : count_(first.count_),
          owner_(first.owner_),
          items_(owner_ == Owner::all_threads ? first.items_ : allocate()) {}
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer() = default;

    std::size_t size() const { return count_; }
    Item* at(std::size_t index = 0) const { return items_ + index; }
    Item& operator[](std::size_t index) const { return *at(index); }
    Item* begin() const { return items_; }
    Item* end() const { return items_ + count_; }

private:
    static constexpr std::align_val_t alignment{64};
    struct Release {
        void operator()(Item* items) const { ::operator delete(items, alignment); }
    };

    Item* allocate() {
        memory_.reset(static_cast<Item*>(::operator new(count_ * sizeof(Item), alignment)));
        std::uninitialized_default_construct_n(memory_.get(), count_);
        return memory_.get();
    }

    std::size_t count_;
    Owner owner_;
    std::unique_ptr<Item, Release> memory_;
    Item* items_;
};

/// The result of packing something, which the first thread that needs it does.
template <typename Value>
class Once {
public:
    /// True for one caller, who must then `set` the value.
    bool claim() {
        State expected = State::unknown;
        return state_.load(std::memory_order_relaxed) == expected &&
               state_.compare_exchange_strong(expected, State::claimed);
    }
    void set(Value value) {
        value_ = value;
        state_.store(State::known, std::memory_order_release);
    }
    /// Waits for the thread that has claimed it.
    Value get() const {
        while (state_.load(std::memory_order_acquire) != State::known) std::this_thread::yield();
        return value_;
    }
    /// No other thread may be using it.
    void forget() { state_.store(State::unknown, std::memory_order_relaxed); }

private:
    enum class State : unsigned char { unknown, claimed, known };

    std::atomic<State> state_{State::unknown};
    Value value_{};
};

}  // namespace tcgen05::kernels
