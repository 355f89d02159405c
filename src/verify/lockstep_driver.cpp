#include "verify/lockstep_driver.h"

#include <exception>

#include "core/support/text.h"

namespace tcgen05 {

LockstepDriver::LockstepDriver(std::optional<ModelConfig> config, unsigned sms)
    : config_(std::move(config)), sms_(sms), model_(config_.value_or(ModelConfig{}), sms) {}

void LockstepDriver::start(const ModelConfig& config, unsigned sms, Source source) {
    model_ = isa::Lockstep(config, sms);
    source_ = std::move(source);
}

void LockstepDriver::start_generator(std::uint64_t seed, std::uint64_t count,
                                     unsigned illegal_percent, std::string_view operation) {
    if (count == 0) fail(ErrorCode::value, "count is 0, but a stream needs an instruction");
    StreamGeneratorConfig settings;
    settings.config = config_.value_or(ModelConfig{});
    settings.sms = sms_;
    if (!operation.empty()) settings.operation = parse_operation(operation);
    settings.seed = seed;
    settings.illegal_percent = illegal_percent;
    start(settings.config, sms_,
          [generator = std::make_shared<StreamGenerator>(settings),
           count]() mutable -> std::optional<isa::StreamRecord> {
              if (count == 0) return std::nullopt;
              isa::StreamRecord record = generator->next();
              if (std::holds_alternative<isa::StreamStep>(record)) --count;
              return record;
          });
}

std::optional<PlayedRecord> LockstepDriver::next() {
    if (!source_) fail(ErrorCode::value, "there is no stream: open one, or start the generator");
    try {
        std::optional<isa::StreamRecord> record = source_();
        if (!record) return std::nullopt;
        PlayedRecord played{std::move(*record), {}, {}};
        played.outcome = isa::play(played.record, model_);
        const auto* step = std::get_if<isa::StreamStep>(&played.record);
        if (played.outcome && step != nullptr && !step->outcome.empty()) {
            played.differences = isa::compare(*played.outcome, step->outcome).message;
        }
        return played;
    } catch (...) {
        source_ = [error = std::current_exception()]() -> std::optional<isa::StreamRecord> {
            std::rethrow_exception(error);
        };
        throw;
    }
}

void set_registers(isa::AnyInstruction& instruction, isa::Registers registers) {
    if (auto* store = std::get_if<isa::Store>(&instruction)) {
        store->registers = std::move(registers);
    } else if (!registers.empty()) {
        fail(ErrorCode::value, name(isa::opcode_of(instruction)),
             " is given registers, but only st takes them");
    }
}

isa::Registers registers_of(const isa::AnyInstruction& instruction) {
    const auto* store = std::get_if<isa::Store>(&instruction);
    return store != nullptr ? store->registers : isa::Registers{};
}

isa::StatedOutcome observed_outcome(bool legal, std::vector<isa::TmemCell> writes,
                                    isa::Registers registers, Cycles interval, Cycles latency) {
    isa::StatedOutcome outcome;
    outcome.legal = legal;
    outcome.writes = std::move(writes);
    outcome.registers = std::move(registers);
    if (interval != 0) outcome.interval = interval;
    if (latency != 0) outcome.latency = latency;
    return outcome;
}

}  // namespace tcgen05
