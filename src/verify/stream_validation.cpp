#include "verify/stream_validation.h"

#include <optional>
#include <utility>

#include "core/mma/tolerance.h"
#include "core/support/text.h"

namespace tcgen05::io {
namespace {

/// Undoes the model's writes and makes the stream's, so that a wrong accumulator is reported once,
/// and not again by every instruction that reads it.
void adopt_writes(const std::vector<isa::TmemCell>& writes,
                  const std::vector<isa::TensorMemory>& before, isa::Lockstep& model) {
    for (unsigned sm = 0; sm < model.sms(); ++sm) model.memories(sm).tmem = before[sm];
    for (const isa::TmemCell& cell : writes) {
        if (cell.sm >= model.sms() || cell.column >= isa::TensorMemory::columns) continue;
        model.memories(cell.sm).tmem.at(cell.lane, cell.column) = cell.word;
    }
}

bool has_wrong_writes(const isa::OutcomeDifferences& found) {
    return found.crc || !found.missing.empty() || !found.extra.empty() || !found.wrong.empty();
}

/// The result that a stream leaves out, if any. The result of an illegal instruction is its
/// refusal.
std::string_view missing_result(const isa::Outcome& expected, const isa::StatedOutcome& stated) {
    if (!expected.verdict.legal()) return stated.legal ? "" : "legal";
    if (!expected.writes.empty() && !stated.writes && !stated.writes_crc) return "writes";
    return !expected.registers.empty() && !stated.registers ? "registers" : "";
}

}  // namespace

void StreamValidation::add_file(const std::filesystem::path& file, StreamReader& reader,
                                isa::Lockstep& model, const std::function<void()>& after_record) {
    const std::uint64_t earlier = checked;
    while (std::optional<isa::StreamRecord> record = reader.next()) {
        if (auto* const step = std::get_if<isa::StreamStep>(&*record)) {
            add_step(file, reader.line(), *step, model);
        } else {
            isa::play(*record, model);
        }
        after_record();
    }
    if (checked == earlier) {
        fail(ErrorCode::file, file.string(),
             ": nothing was checked, because no instruction states its verdict, its writes",
             ignore_cycles ? " or its registers" : ", its registers or its cycles");
    }
    ++streams;
    if (reader.header().origin == Origin::model) self_check += checked - earlier;
}

void StreamValidation::add_step(const std::filesystem::path& file, std::size_t line,
                                isa::StreamStep& step, isa::Lockstep& model) {
    isa::StatedOutcome& stated = step.outcome;
    if (ignore_cycles) stated.interval = stated.latency = std::nullopt;
    const bool writes_are_known = stated.writes || stated.legal == false;
    std::vector<isa::TensorMemory> before;
    for (unsigned sm = 0; writes_are_known && sm < model.sms(); ++sm) {
        before.push_back(model.memories(sm).tmem);
    }
    isa::Outcome expected = model.step(step.instruction, step.sm);
    ++instructions;
    if (!expected.verdict.legal()) ++refused;

    isa::OutcomeDifferences found;
    if (!stated.empty()) found = isa::compare(expected, stated);
    const std::string_view missing = missing_result(expected, stated);
    if (!partial && !found.verdict && !missing.empty()) {
        fail(ErrorCode::file, file.string(), ':', line, ": this ",
             name(isa::opcode_of(step.instruction)), " has no key \"", missing,
             "\", so its result cannot be checked. If that is intended, add --partial");
    }
    if (writes_are_known && (found.verdict || has_wrong_writes(found))) {
        adopt_writes(stated.writes.value_or(std::vector<isa::TmemCell>()), before, model);
    }
    if (apply_policy(found, expected)) found = isa::compare(expected, stated);
    count_parts(expected, stated, found);
    if (!found.any()) return;
    ++mismatches;
    if (first_mismatches.size() == kept_mismatches) return;
    first_mismatches.push_back({file, line, isa::describe(step.instruction), std::move(found),
                                std::move(expected.verdict.warnings)});
}

bool StreamValidation::apply_policy(const isa::OutcomeDifferences& found, isa::Outcome& expected) {
    if (!expected.d_type) return false;
    const std::uint64_t earlier = let_through.total();
    // Both lists are in the same order.
    auto wrong = found.wrong.begin();
    for (auto cell = expected.writes.begin(); wrong != found.wrong.end(); ++cell) {
        if (!(*cell == wrong->expected)) continue;
        const WordDifference difference(info(*expected.d_type), cell->word, wrong->actual);
        if (tolerate(policy, difference, let_through)) cell->word = wrong->actual;
        ++wrong;
    }
    return let_through.total() > earlier;
}

void StreamValidation::count_parts(const isa::Outcome& expected, const isa::StatedOutcome& stated,
                                   const isa::OutcomeDifferences& found) {
    // That an `ld` writes nothing is compared too, but must not pass for a check of writes.
    bool is_checked = false;
    const auto count = [&](OutcomePart& part, bool has_it, bool is_stated, bool differs) {
        if (differs || (has_it && is_stated)) {
            ++part.checked;
            if (!std::exchange(is_checked, true)) ++checked;
        } else if (has_it) {
            ++part.unstated;
        }
        if (differs) ++part.mismatches;
    };
    auto& [of_verdict, of_writes, of_registers, of_cycles] = parts;
    count(of_verdict, true, stated.legal.has_value(), found.verdict);
    if (found.verdict) return;
    count(of_writes, !expected.writes.empty(), stated.writes || stated.writes_crc,
          has_wrong_writes(found));
    count(of_registers, !expected.registers.empty(), stated.registers.has_value(),
          !found.registers.empty());
    if (!ignore_cycles) {
        count(of_cycles, expected.latency > 0, stated.interval || stated.latency, found.cycles);
    }
    if (stated.writes || stated.writes_crc) {
        (stated.writes ? listed_cells : crc_cells) += expected.writes.size();
    }
    if (stated.registers) registers += expected.registers.size();
}

}  // namespace tcgen05::io
