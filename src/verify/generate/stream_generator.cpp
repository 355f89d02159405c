#include <tcgen05/generate_stream.h>

#include "gpu/tcgen05/stream_loads.h"
#include "verify/generate/stream_cases.h"

namespace tcgen05 {

struct StreamGenerator::State {
    explicit State(const StreamGeneratorConfig& given)
        : config(given), model(given.config, given.sms), cases(given) {}

    /// Runs the next case on the model.
    void refill() {
        const generate::StreamCase made = cases.next();
        records.clear();
        taken = 0;
        case_rule = made.broken_rule;
        for (const generate::StreamCase::Input& input : made.inputs)
            append_loads(input.region, input.memories, model.memories(input.sm), input.sm, records);
        for (const isa::AnyInstruction& instruction : made.instructions) {
            records.emplace_back(
                isa::StreamStep{instruction, made.sm,
                                stated(model.step(instruction, made.sm), config.most_listed)});
        }
    }

    StreamGeneratorConfig config;
    isa::Lockstep model;
    generate::StreamCases cases;
    std::vector<isa::StreamRecord> records;  ///< Of the current case.
    std::size_t taken = 0;
    std::string_view case_rule, last_rule;
};

StreamGenerator::StreamGenerator(const StreamGeneratorConfig& config)
    : state_(std::make_unique<State>(config)) {}
StreamGenerator::StreamGenerator(StreamGenerator&& other) noexcept = default;
StreamGenerator& StreamGenerator::operator=(StreamGenerator&& other) noexcept = default;
StreamGenerator::~StreamGenerator() = default;

const StreamGeneratorConfig& StreamGenerator::config() const { return state_->config; }

isa::StreamRecord StreamGenerator::next() {
    if (state_->taken == state_->records.size()) state_->refill();
    isa::StreamRecord& record = state_->records[state_->taken++];
    if (std::holds_alternative<isa::StreamStep>(record)) state_->last_rule = state_->case_rule;
    return std::move(record);
}

std::string_view StreamGenerator::broken_rule() const { return state_->last_rule; }

}  // namespace tcgen05
