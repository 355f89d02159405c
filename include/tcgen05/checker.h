// Checks a design's results against the model, without SystemC. See docs/verification.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include <tcgen05/config.h>
#include <tcgen05/mma.h>
#include <tcgen05/test_vector.h>

namespace tcgen05 {

struct CheckerConfig : ModelConfig {
    /// Not explicit, so that a checker takes what `io::read_config` returns.
    CheckerConfig(const ModelConfig& model = {}, HostOptions options = {})
        : ModelConfig(model), host(std::move(options)) {}

    HostOptions host;
    /// So many failures get a message. Later ones are only counted.
    std::uint64_t max_reports = 10;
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
    };

    /// Throws `Error` for a configuration that cannot work, or that is timing-only.
    explicit Checker(CheckerConfig config = {});

    /// The design has taken this request. Its buffers are free once the call returns. D may be left
    /// out, and is never written. If the model refuses the request, so must the design.
    void expect(const Request& request, Tag tag = 0);

    // The design's answer. Both return the message of a failure, until `max_reports` is reached.

    /// The message explains the first wrong word, and names the nearby rules that would give it.
    std::optional<std::string> observe(const View& d, Tag tag = 0);
    std::optional<std::string> observe_refusal(const std::string& reason, Tag tag = 0);

    /// Forgets the waiting requests, for a reset that drops the design's work.
    void flush();

    const Counts& counts() const { return counts_; }
    /// Some word was checked, nothing failed and no request is waiting.
    bool passed() const;
    /// One line, which says why if it has not passed.
    std::string summary() const;

private:
    struct Expected {
        std::uint64_t index = 0;
        std::optional<std::string> refusal;
        TestVector vector;
    };

    std::optional<Expected> take(Tag tag);
    template <typename Describe>
    std::optional<std::string> failure(const std::optional<Expected>& expected, Tag tag,
                                       const Describe& describe);

    CheckerConfig config_;
    Counts counts_;
    std::multimap<Tag, Expected> waiting_;  ///< Equal tags keep their order.
};

}  // namespace tcgen05
