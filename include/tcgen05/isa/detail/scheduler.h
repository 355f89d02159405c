// An `Sm` without SystemC: its memories, its queues, and what is due when. Not a stable interface.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include <tcgen05/detail/pipeline.h>
#include <tcgen05/detail/tally.h>
#include <tcgen05/isa/issue.h>
#include <tcgen05/statistics.h>

namespace tcgen05::isa::detail {

using tcgen05::detail::Clock;
using tcgen05::detail::Ticks;

struct Store {
    TmemAccess access;
    Registers registers;
};

/// A bare `TmemAccess` is a load.
using AnyInstruction =
    std::variant<MmaInstruction, CopyInstruction, TmemAccess, Store, CommitInstruction>;

class Scheduler {
public:
    /// An instruction that has just become complete.
    struct Ended {
        const Scheduler* issuer;
        Ticket ticket;
        const char* unit = nullptr;  ///< Where it ran. Null for a commit, and if it never did.
        bool on_pair = false;
    };

    /// Throws for a configuration that cannot work.
    explicit Scheduler(const SmConfig& config);
    Scheduler(const Scheduler&) = delete;
    Scheduler& operator=(const Scheduler&) = delete;

    /// Throws unless they are two idle SMs with one clock rate, and in no pair yet.
    static void pair(Scheduler& even, Scheduler& odd);

    const SmConfig& config() const { return config_; }
    Memories& memories() { return memories_; }
    const Memories& memories() const { return memories_; }
    /// Copies in place, because DMI pointers lead here.
    void preload(const Memories& image);
    std::uint64_t arrivals(std::uint32_t barrier) const;
    /// The tensor core's instructions that wait in the queue, and those under way.
    unsigned waiting() const { return core_.waiting; }
    unsigned running() const { return core_.running; }

    /// Of the instructions that are complete.
    const tcgen05::detail::Tally& tally() const { return tally_; }

    /// The instruction arrives `delay` after `now`. A refused one is complete at once.
    Ticket issue(const AnyInstruction& instruction, Ticks now, Ticks delay, const Clock& clock);
    /// Of this SM or its peer.
    std::optional<Ticks> next_due() const;
    /// Does what is due by `now`, up to and including the first completion.
    std::optional<Ended> advance(Ticks now);
    /// Going into reset drops every instruction that involves this SM, and returns those.
    std::vector<Ended> set_reset(bool on);

private:
    /// Serves its instructions in order.
    struct Unit {
        explicit Unit(std::size_t depth) : queue(depth) {}

        tcgen05::detail::RequestQueue queue;
        tcgen05::detail::Pipeline pipeline;
        Cycles last_done = 0;
        unsigned waiting = 0;
        unsigned running = 0;
    };

    struct Work {
        Scheduler* issuer = nullptr;
        Unit* unit = nullptr;  ///< None for a commit.
        bool on_pair = false;
        const char* unit_name = nullptr;
        Cycles arrival = 0;
        Timing timing;
        // Of each SM that it involves.
        std::uint64_t macs = 0;
        std::uint64_t bytes_read = 0;
        std::uint64_t bytes_written = 0;
        std::function<void()> at_start, at_completion;
        Receipt receipt;
    };

    enum class Phase { queued, start, done };

    struct Step {
        Ticks time;
        Phase phase;
        std::shared_ptr<Work> work;
    };

    /// Steps of one cycle keep the order of issue.
    using Agenda = std::multimap<Cycles, Step>;

    // Each checks an instruction, and says what it costs and does.
    void prepare(const MmaInstruction& instruction, Work& work);
    void prepare(const CopyInstruction& instruction, Work& work);
    void prepare(const TmemAccess& access, Work& work);
    void prepare(const Store& instruction, Work& work);
    void prepare(const CommitInstruction& instruction, Work& work);

    /// The shared memory that an instruction can count on. Throws if it needs a missing peer.
    std::size_t smem_bytes(bool on_pair) const;
    void schedule(const std::shared_ptr<Work>& work, Ticks time, const Clock& clock);
    /// Gives an `ld` or an `st` to its quarter.
    void assign(const TmemAccess& access, Work& work);
    static void count(const Step& step);
    /// Adds an instruction that has run to the statistics.
    static void account(const Work& work);
    static Ended end(const std::shared_ptr<Work>& work);

    SmConfig config_;
    ExecuteOptions options_{config_.strict, config_.host};
    tcgen05::detail::Tally tally_{config_};
    Memories memories_;
    Unit core_;
    std::vector<Unit> quarters_;
    std::map<std::uint32_t, std::uint64_t> arrivals_;
    std::shared_ptr<Agenda> agenda_ = std::make_shared<Agenda>();  ///< A pair shares one.
    Scheduler* peer_ = nullptr;
    bool is_odd_ = false;
    bool in_reset_ = false;
    std::uint64_t issued_ = 0;
};

}  // namespace tcgen05::isa::detail
