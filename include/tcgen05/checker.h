// Checks a design's results against the model, without SystemC. See docs/verification.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tcgen05/config.h>
#include <tcgen05/judge.h>
#include <tcgen05/mma.h>
#include <tcgen05/test_vector.h>

namespace tcgen05 {

struct CheckerConfig : ModelConfig {
    /// Not explicit, so that a checker takes what `io::read_config` returns.
    CheckerConfig(const ModelConfig& model = {}, HostOptions options = {})
        : ModelConfig(model), host(std::move(options)) {}

    HostOptions host;
    ComparisonPolicy policy;
    /// So many failures get a message. Later ones are only counted.
    std::uint64_t max_reports = 10;
    /// The testbench sends illegal requests on purpose. Without this, a refusal fails the run even
    /// if the model refuses too, because broken stimulus checks nothing.
    bool allow_refusals = false;
    /// The testbench drops waiting requests on purpose. Without this, a flushed one fails the run.
    bool allow_flushes = false;
};

/// A result answers the oldest waiting request that has its tag. So with one tag results must come
/// in order, and with a tag for each request they may come in any.
class Checker {
public:
    using Tag = std::uint64_t;

    struct Counts {
        std::uint64_t requests = 0;
        std::uint64_t words = 0;  ///< Compared with the model's.
        std::uint64_t mismatches = 0;
        std::uint64_t refusals = 0;  ///< Requests that both the design and the model refused.
        std::uint64_t failures = 0;  ///< Answers that were wrong, or that no request waited for.
        std::uint64_t unanswered = 0;
        std::uint64_t flushed = 0;  ///< Requests that were waiting at a `flush`.
        LetThrough let_through;     ///< Words that differed, but are no mismatches by the policy.
    };

    /// Throws `Error` for a configuration that cannot work, or that is timing-only.
    explicit Checker(CheckerConfig config = {});

    /// The design has taken this request. Its buffers are free once the call returns. D may be left
    /// out, and is never written. If the model refuses the request, so must the design.
    void expect(const Request& request, Tag tag = 0);
    /// As `expect`, just before the design gets a request whose D it must write. Words of D that
    /// already hold the result are inverted, so that a missing write is a mismatch. D is left as it
    /// is if it is also C, or shares its buffer with a waiting request.
    void expect_write(const Request& request, Tag tag = 0);

    // The design's answer. Both return the message of a failure, until `max_reports` is reached.

    /// The message explains the first wrong word, and names the nearby rules that would give it.
    /// `unknown`, if it is given, has the bits of D that are X or Z. Such a word is a mismatch.
    std::optional<std::string> observe(const View& d, Tag tag = 0, const View& unknown = {});
    std::optional<std::string> observe_refusal(const std::string& reason, Tag tag = 0);

    /// Forgets the waiting requests, for a reset that drops the design's work.
    void flush();

    const Counts& counts() const { return counts_; }
    /// All mismatches so far, the largest group first.
    std::vector<CauseCount> causes() const { return judge_.causes(); }
    /// Some word was checked, nothing failed, no request is waiting, and none was refused or
    /// flushed unless the configuration allows it. A run also fails if most of its results were
    /// already in `request.d` when they were expected.
    bool passed() const;
    /// One line, which says why if it has not passed. The causes of any mismatches follow it.
    std::string summary() const;

private:
    struct Expected {
        std::uint64_t index = 0;
        std::optional<std::string> refusal;
        TestVector vector;
        Request given;  ///< For its addresses only: the buffers may be gone.
        bool d_held_result = false;
    };

    void add(const Request& request, Tag tag, bool design_writes_d);
    bool is_in_use(const View& d) const;
    bool most_results_were_preset() const;
    std::optional<Expected> take(Tag tag);
    template <typename Describe>
    std::optional<std::string> failure(const std::optional<Expected>& expected, Tag tag,
                                       const Describe& describe);

    CheckerConfig config_;
    Judge judge_;
    Counts counts_;
    std::uint64_t results_ = 0;
    std::uint64_t preset_results_ = 0;  ///< They were in D before the design ran.
    std::uint64_t unchanged_c_ = 0;     ///< Those of them where D was also C.
    std::string first_refusal_;
    std::multimap<Tag, Expected> waiting_;  ///< Equal tags keep their order.
};

}  // namespace tcgen05
