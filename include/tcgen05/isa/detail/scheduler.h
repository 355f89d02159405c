// An `Sm` without SystemC: its memories, its queues, and what is due when. Not a stable interface.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <tcgen05/detail/tensor_pipe.h>
#include <tcgen05/isa/issue.h>
#include <tcgen05/statistics.h>

namespace tcgen05::isa {
struct Footprint;
}  // namespace tcgen05::isa

namespace tcgen05::isa::detail {

using tcgen05::detail::Clock;
using tcgen05::detail::Passage;
using tcgen05::detail::Pipeline;
using tcgen05::detail::Ticks;

struct Store {
    TmemAccess access;
    Registers registers;
};

/// A bare `TmemAccess` is a load.
using AnyInstruction = std::variant<MmaInstruction, CopyInstruction, ShiftInstruction, TmemAccess,
                                    Store, CommitInstruction>;

enum class Memory { shared, tensor };

class RaceDetector;

class Scheduler {
public:
    /// An instruction that has just become complete.
    struct Ended {
        const Scheduler* issuer;
        Ticket ticket;
        const char* unit = nullptr;  ///< Where it ran. Null for a commit, and if it never did.
        bool on_pair = false;
    };

    /// Who finds races: the scheduler, from when each instruction runs, or a caller that knows how
    /// the program synchronised.
    enum class Races { by_timing, by_caller };

    /// Throws for a configuration that cannot work.
    Scheduler(const ModelConfig& config, const HostOptions& host, Races races = Races::by_timing);
    ~Scheduler();
    Scheduler(const Scheduler&) = delete;
    Scheduler& operator=(const Scheduler&) = delete;

    /// Throws unless they are two idle SMs with one clock rate, and in no pair yet.
    static void pair(Scheduler& even, Scheduler& odd);

    Memories& memories() { return memories_; }
    const Memories& memories() const { return memories_; }
    /// Copies in place, because DMI pointers lead here. It also clears an earlier failure.
    void preload(const Memories& image);
    /// Call it after writing to `memories()`. A change that is not reported is still found, unless
    /// it is undone before the instruction that it affects completes.
    void note_write(Memory memory, std::size_t address, std::size_t count);
    /// Names an instruction under way that writes any of these bytes. Empty if there is none.
    std::string why_unreadable(Memory memory, std::size_t address, std::size_t count) const;
    std::uint64_t arrivals(std::uint32_t barrier) const;
    /// The commits that did not arrive there, because a write before them was refused.
    std::uint64_t failed_commits(std::uint32_t barrier) const;
    /// The tensor core's instructions that wait in the queue, and those under way.
    unsigned waiting() const { return waiting_; }
    unsigned running() const { return running_; }

    /// Of the instructions that are complete.
    Statistics statistics(const char* module) const { return pipe_.statistics(module); }

    /// The instruction arrives `delay` after `now`. A refused one is complete at once.
    Ticket issue(const AnyInstruction& instruction, Ticks now, Ticks delay, const Clock& clock);
    /// The bytes that an instruction uses in the issuer (`sm` 0) or its peer (1). It is valid from
    /// a legal issue until `advance` or `set_reset` returns the instruction. A commit's is empty.
    static const Footprint& footprint(const Ticket& ticket, std::size_t sm);
    /// The time of the next step of this SM or its peer, if there is one.
    std::optional<Ticks> next_due() const;
    /// Does what is due by `now`, up to and including the first completion.
    std::optional<Ended> advance(Ticks now);
    /// Going into reset drops every instruction that involves this SM, and returns those.
    std::vector<Ended> set_reset(bool on);

private:
    struct Work;

    enum class Phase { queued, start, done };

    struct Step {
        Ticks time;
        Phase phase;
        std::shared_ptr<Work> work;
    };

    struct Barrier {
        std::uint64_t arrivals = 0;
        std::uint64_t failed_commits = 0;
    };

    struct Agenda {
        std::multimap<Cycles, Step> steps;  ///< Those of one cycle keep the order of issue.
        std::uint64_t issued = 0;
    };

    // Each checks an instruction, and says what it costs and does.
    void prepare(const MmaInstruction& instruction, Work& work);
    void prepare(const CopyInstruction& instruction, Work& work);
    void prepare(const ShiftInstruction& instruction, Work& work);
    void prepare(const TmemAccess& access, Work& work);
    void prepare(const Store& instruction, Work& work);
    void prepare(const CommitInstruction& instruction, Work& work);

    const ModelConfig& config() const { return pipe_.config(); }
    /// The shared memory that an instruction can count on. Throws if it needs a missing peer.
    std::size_t smem_bytes(bool on_pair) const;
    void schedule(const std::shared_ptr<Work>& work, Ticks time, const Clock& clock);
    /// Gives a `cp` or a `shift` to the tensor pipe.
    void assign(TransferSummary summary, const std::shared_ptr<const Footprint>& bytes, Work& work);
    /// Gives an `ld` or an `st` to its quarter.
    void assign(const TmemAccess& access, Work& work);
    /// Gives the work's footprint to the race detector of each SM that it involves, or of none.
    static void claim(Work& work);
    /// After a refused write, tensor memory is not what the program meant. This refuses the
    /// commits and loads behind it.
    void record_failure(const Work& failed);
    static void complete(Work& work);
    /// Keeps `waiting` and `running` up to date.
    static void track(const Step& step);
    /// Adds an instruction that has run to the statistics.
    static void count(const Work& work);
    static Ended end(const std::shared_ptr<Work>& work);

    tcgen05::detail::TensorPipe pipe_;  ///< For `mma`, `cp` and `shift`.
    std::vector<Pipeline> quarters_;    ///< For `ld` and `st`.
    ExecuteOptions options_;
    Memories memories_;
    unsigned waiting_ = 0;
    unsigned running_ = 0;
    std::unique_ptr<RaceDetector> races_;  ///< None if the caller finds races.
    std::map<std::uint32_t, Barrier> barriers_;
    std::string failure_;  ///< Why commits and loads are refused. Empty if they are not.
    std::shared_ptr<Agenda> agenda_ = std::make_shared<Agenda>();  ///< A pair shares one.
    Scheduler* peer_ = nullptr;
    bool is_odd_ = false;
    bool in_reset_ = false;
    std::uint64_t issued_ = 0;
};

}  // namespace tcgen05::isa::detail
