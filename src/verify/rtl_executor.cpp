#include <algorithm>
#include <deque>
#include <utility>

#include <tcgen05/rtl.h>

#include "core/arithmetic/datapath_field.h"
#include "core/arithmetic/problem.h"
#include "core/mma/check.h"
#include "core/support/integers.h"
#include "core/support/text.h"
#include "machine/own_datapath.h"
#include "machine/parameters.h"

namespace tcgen05 {
namespace {

/// Another target's request is welcome if it has the unit's operation, nibbles and datapath.
void require_units_arithmetic(const Request& request, const ModelConfig& config) {
    const Operation& operation = request.operation;
    const bool by_target = request.target != Target{};
    if (by_target) {
        Request here = request;
        here.target = {};
        here.own_instruction = true;
        if (const Verdict verdict = check(here); !verdict.legal()) {
            fail(verdict.code, "the unit is not ", name(request.target), ": ", verdict.reason);
        }
    }
    const Problem problem(request);
    if (problem.is_integer()) return;
    const std::optional<Datapath> own = datapath_of(config, operation);
    const Datapath units = own ? *own : datapath(operation);
    for (const DatapathField& field : datapath_fields()) {
        if (field.get(problem.path) == field.get(units)) continue;
        fail(by_target ? ErrorCode::target : ErrorCode::datapath, name(operation),
             by_target ? " on " + name(request.target) : " with the request's datapath", " needs ",
             field.name, '=', field.text(field.get(problem.path)), ", but the unit has ",
             field.text(field.get(units)));
    }
}

/// A request as the unit's dot products. Every k and length here counts stored elements.
class UnitSteps {
public:
    explicit UnitSteps(const Request& request)
        : request_(request),
          operation_(request.operation),
          problem_(request),
          spread_(operation_.sparse ? 2 : 1),
          chunk_(problem_.logical_chunk / 2),
          length_(problem_.is_integer() ? stored_k(operation_, instruction_k(operation_))
                                        : static_cast<std::size_t>(problem_.path.step_length)) {
        if (problem_.path.schedule != Schedule::chain) {
            fail(ErrorCode::datapath, "the datapath's schedule is ", name(problem_.path.schedule),
                 ", but a unit's dot products can only be chained");
        }
        const std::size_t block = problem_.scale_block;
        if ((operation_.sparse && length_ % chunk_ != 0) ||
            (block != 0 && length_ % block != 0 && block % length_ != 0)) {
            fail(ErrorCode::datapath, "the datapath's step_length is ", length_, ", but a unit's ",
                 "step cannot end inside a sparse chunk or a scale block of ", name(operation_));
        }
    }

    const Request& request() const { return request_; }
    std::size_t depth() const { return problem_.depth; }

    /// Where the step that starts at `k` ends.
    std::size_t end_of_step(std::size_t k) const {
        return std::min({k + length_, round_up(k + 1, problem_.instruction_depth), depth()});
    }

    /// Sets all but C.
    void load(UnitInputs& in, std::size_t row, std::size_t column, std::size_t k) const {
        const std::size_t end = end_of_step(k);
        in.operation = operation_;
        in.c_shift = k % problem_.instruction_depth == 0 ? request_.c_shift : 0;
        in.a.assign(length_, 0);
        copy(in.a, request_.a, row, k, end, operation_.a_type);
        in.b.assign(length_ * spread_, 0);
        copy(in.b, request_.b.transposed(), column, k * spread_, end * spread_, operation_.b_type);

        constexpr std::uint32_t always_legal = 4;
        in.nibbles.assign(operation_.sparse ? length_ / chunk_ : 0, always_legal);
        for (std::size_t i = 0; i < in.nibbles.size() && k + i * chunk_ < end; ++i) {
            in.nibbles[i] = nibble_at(request_.metadata, row, k / chunk_ + i);
        }
        load_scales(in.scale_a, request_.scale_a, row, k, end);
        load_scales(in.scale_b, request_.scale_b, column, k, end);
    }

    /// A container's bits above the format are no part of the word.
    static std::uint32_t word_at(const View& view, std::size_t row, std::size_t column,
                                 Format format) {
        return view.get(row, column) & low_bits(info(format).bits);
    }

private:
    static void copy(std::vector<std::uint32_t>& words, const View& view, std::size_t row,
                     std::size_t begin, std::size_t end, Format format) {
        for (std::size_t i = begin; i < end; ++i) words[i - begin] = word_at(view, row, i, format);
    }

    void load_scales(std::vector<std::uint32_t>& words, const View& scales, std::size_t row,
                     std::size_t k, std::size_t end) const {
        if (!operation_.scale_type) return words.clear();
        const std::size_t block = problem_.scale_block;
        words.assign(ceil_div(length_, block), encode(*operation_.scale_type, 1));
        copy(words, scales, row, k / block, ceil_div(end, block), *operation_.scale_type);
    }

    const Request& request_;
    const Operation& operation_;
    Problem problem_;
    std::size_t spread_;  ///< Elements of B for each of A.
    std::size_t chunk_;   ///< Elements of a sparse A for each nibble.
    std::size_t length_;
};

/// A word of D that has been summed up to `k`.
struct UnfinishedWord {
    std::size_t request, row, column, k;
    std::uint32_t sum;
};

/// The words take turns, so the pipeline is full whenever there are as many as it has stages.
class UnitFeeder {
public:
    explicit UnitFeeder(const std::vector<Request>& requests)
        : steps_(requests.begin(), requests.end()) {
        for (std::size_t index = 0; index < requests.size(); ++index) {
            const Request& request = requests[index];
            const Format format = request.operation.d_type;
            run_.d.emplace_back(format, request.m(), request.n());
            for (std::size_t i = 0; i < request.m() * request.n(); ++i) {
                const std::size_t row = i / request.n();
                const std::size_t column = i % request.n();
                const std::uint32_t c =
                    request.c.empty() ? 0 : UnitSteps::word_at(request.c, row, column, format);
                ready_.push_back({index, row, column, 0, c});
            }
        }
    }

    RtlExecutor::Run run(const UnitCycle& unit) && {
        UnitInputs in;
        for (Cycles silent = 0; !ready_.empty() || !in_unit_.empty(); ++run_.cycles) {
            offer(in);
            const UnitOutputs out = unit(in);
            const bool taken = in.valid && out.took_input;
            if (taken) {
                in_unit_.push_back(ready_.front());
                ready_.pop_front();
                ++run_.dot_products;
            }
            if (out.valid) receive(out.d);
            silent = taken || out.valid ? 0 : silent + 1;
            if (silent == RtlExecutor::patience) {
                fail(ErrorCode::limit, "the unit has ",
                     in_unit_.empty() ? "taken no input" : "given no result", " for ", silent,
                     " cycles, after answering ", run_.dot_products - in_unit_.size(), " of ",
                     run_.dot_products, " dot products");
            }
        }
        return std::move(run_);
    }

private:
    void offer(UnitInputs& in) const {
        in.valid = !ready_.empty();
        if (!in.valid) return;
        const UnfinishedWord& word = ready_.front();
        steps_[word.request].load(in, word.row, word.column, word.k);
        in.c = word.sum;
    }

    void receive(std::uint32_t d) {
        if (in_unit_.empty()) {
            fail(ErrorCode::value, "the unit gave the result ", hex(d), " in cycle ", run_.cycles,
                 ", when no dot product was waiting for one");
        }
        UnfinishedWord word = in_unit_.front();
        in_unit_.pop_front();
        const UnitSteps& steps = steps_[word.request];
        const FormatInfo& format = info(steps.request().operation.d_type);
        // A narrow container would hide them.
        if (std::uint64_t{d} >> format.bits != 0) {
            fail(ErrorCode::value, "the unit gave ", hex(d), " for row ", word.row, ", column ",
                 word.column, ", which has bits above an ", format.name);
        }
        word.k = steps.end_of_step(word.k);
        word.sum = d;
        if (word.k < steps.depth()) return ready_.push_back(word);
        run_.d[word.request].set(word.row, word.column, d);
    }

    std::vector<UnitSteps> steps_;
    std::deque<UnfinishedWord> ready_;
    std::deque<UnfinishedWord> in_unit_;
    RtlExecutor::Run run_;
};

}  // namespace

RtlExecutor::RtlExecutor(UnitCycle unit, ModelConfig config)
    : unit_(std::move(unit)), config_(std::move(config)) {
    require_legal(config_);
    if (!unit_) fail(ErrorCode::value, "the function that clocks the unit is empty");
    if (config_.timing_only) {
        fail(ErrorCode::value, "timing_only is set, but RTL has no time without computing");
    }
}

Request RtlExecutor::as_run(const Request& request) { return configured(request, config_); }

RtlExecutor::Run RtlExecutor::simulate(const std::vector<Request>& requests) {
    std::vector<Request> own;
    own.reserve(requests.size());
    for (const Request& request : requests) {
        require_legal(own.emplace_back(as_run(request)));
        require_units_arithmetic(own.back(), config_);
    }
    UnitFeeder feeder(own);
    // It stays set if anything below throws, since words may then be left in the unit.
    if (std::exchange(needs_reset_, true)) {
        UnitInputs in;
        in.reset = true;
        unit_(in);
    }
    Run run = std::move(feeder).run(unit_);
    needs_reset_ = false;
    return run;
}

Cycles RtlExecutor::run(const Request& request) {
    const Run run = simulate({request});
    run.write(0, request.d);
    return run.cycles;
}

void RtlExecutor::Run::write(std::size_t index, const MutableView& to) const {
    const View from = d[index];
    for (std::size_t row = 0; row < from.rows; ++row) {
        for (std::size_t column = 0; column < from.columns; ++column) {
            to.set(row, column, from.get(row, column));
        }
    }
}

}  // namespace tcgen05
