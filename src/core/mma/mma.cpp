#include <tcgen05/mma.h>

#include <array>
#include <cstdlib>
#include <deque>

#include "core/arithmetic/reference.h"
#include "core/kernels/kernels.h"
#include "core/mma/check.h"
#include "core/mma/parts.h"
#include "core/support/text.h"
#include "core/support/threads.h"

namespace tcgen05 {
namespace {

constexpr std::string_view reference_name = "reference";
constexpr const char* engine_variable = "TCGEN05_ENGINE";

/// The kernels work on a whole panel, so for fewer words of D the reference is the fastest.
constexpr std::size_t words_worth_a_kernel = 12;

/// Null for the reference.
const kernels::Engine* choose_engine(std::string_view option,
                                     std::size_t words = words_worth_a_kernel) {
    const char* from_environment = option.empty() ? std::getenv(engine_variable) : nullptr;
    const std::string wanted = lower_case(from_environment != nullptr ? from_environment : option);
    if (wanted.empty() && words < words_worth_a_kernel) return nullptr;
    for (const kernels::Engine& engine : kernels::engines()) {
        if (wanted.empty() || wanted == engine.name) return &engine;
    }
    if (wanted.empty() || wanted == reference_name) return nullptr;
    fail(ErrorCode::value, option.empty() ? engine_variable : "the engine", " is '", wanted,
         "', but this machine has ", alternatives(engines(), [](auto name) { return name; }));
}

void run_reference(const Problem& problem) {
    const Request& request = problem.request;
    for (std::size_t row = 0; row < request.m(); ++row) {
        for (std::size_t column = 0; column < request.n(); ++column) {
            request.d.set(row, column, reference_word(problem, row, column));
        }
    }
}

/// The kernels put columns across their lanes, so they would waste most of them on a narrow D.
bool is_better_transposed(const Request& request) {
    constexpr std::size_t narrow = 32;
    return !request.operation.sparse && request.n() < narrow && request.m() > 2 * request.n();
}

/// Threads that share the packed B take rows as they become free, and meet after each block. That
/// pays if each has several turns, and a block's work outweighs the meeting. If not, D is cut up.
bool is_worth_sharing(const Request& request, std::size_t threads) {
    constexpr std::size_t rows_each = 128;
    constexpr std::size_t columns = 256;
    return request.m() >= threads * rows_each && request.n() >= columns;
}

/// A request that is ready to run. Only the constructor allocates.
class Work {
public:
    Work(const Request& request, const kernels::Engine* engine, std::size_t threads = 1)
        : request_(engine != nullptr && is_better_transposed(request) ? transposed(request)
                                                                      : request),
          problem_(request_),
          prepared_(engine != nullptr ? engine->prepare(problem_, threads) : nullptr) {}

    void run() const {
        if (prepared_) {
            prepared_->run();
        } else {
            run_reference(problem_);
        }
    }

private:
    const Request request_;
    const Problem problem_;
    const std::unique_ptr<kernels::PreparedProblem> prepared_;
};

/// Every part gets its memory before any writes, so that running out of it leaves D as it was.
void run_on_threads(const std::vector<Request>& parts, const kernels::Engine* engine) {
    std::deque<Work> work;
    for (const Request& part : parts) work.emplace_back(part, engine);
    run_tasks(work.size(), work.size(),
              [&](std::size_t index, bool /*on_calling_thread*/) { work[index].run(); });
}

}  // namespace

std::vector<std::string_view> engines() {
    std::vector<std::string_view> names;
    for (const kernels::Engine& engine : kernels::engines()) names.push_back(engine.name);
    names.push_back(reference_name);
    return names;
}

void require_legal(const HostOptions& options) { choose_engine(options.engine); }

void require_legal(const Request& request, const HostOptions& options) {
    choose_engine(options.engine);
    require_legal(request);
}

std::string_view mma(const Request& request, const HostOptions& options) {
    const kernels::Engine* engine = choose_engine(options.engine, request.m() * request.n());
    require_legal(request);
    if (!kernels::can_serve(Problem(request))) engine = nullptr;
    const std::vector<Request> parts = parts_for_threads(request, options.threads);
    if (!parts.empty() && !(engine != nullptr && is_worth_sharing(request, parts.size()))) {
        run_on_threads(parts, engine);
    } else if (!request.d.empty()) {
        Work(request, engine, std::max<std::size_t>(parts.size(), 1)).run();
    }
    return engine != nullptr ? engine->name : reference_name;
}

std::uint32_t dot(const Request& request, std::size_t row, std::size_t column) {
    require_legal_word(request, row, column);
    return reference_word(Problem(request), row, column);
}

std::uint32_t dot(const Operation& operation, const std::vector<std::uint32_t>& a,
                  const std::vector<std::uint32_t>& b, std::uint32_t c, Target target) {
    const std::array<std::uint32_t, 1> c_words{c};
    Request request(operation, view(a, 1, a.size()), view(b, b.size(), 1), view(c_words, 1, 1), {});
    request.target = target;
    return dot(request);
}

}  // namespace tcgen05
