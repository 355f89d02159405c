#include "verify/generate/stream_cases.h"

#include <map>
#include <numeric>

#include "core/arithmetic/rules.h"
#include "core/support/integers.h"
#include "core/support/text.h"
#include "gpu/tcgen05/plan.h"
#include "gpu/tcgen05/stream_loads.h"
#include "verify/generate/broken_rules.h"
#include "verify/generate/mma_data.h"

namespace tcgen05::generate {
namespace {

using isa::Opcode;
using ByteRanges = std::vector<isa::Region::Range>;

/// An illegal instruction leaves so much shared memory free, in case its fault makes it read more.
constexpr std::size_t spare_smem_bytes = std::size_t{32} << 10;
/// A rule that none of so many legal instructions can break does not apply to the stream.
constexpr int most_tries = 4000;

const StreamGeneratorConfig& checked(const StreamGeneratorConfig& config) {
    if (config.illegal_percent > 100) {
        fail(ErrorCode::value, "the share of illegal instructions is ", config.illegal_percent,
             " percent, but must be 0 to 100");
    }
    constexpr std::size_t least = most_operand_bytes + spare_smem_bytes;
    if (config.config.timing.smem_bytes < least) {
        fail(ErrorCode::value, "timing.smem_bytes is ", config.config.timing.smem_bytes,
             ", but a generated stream needs ", least);
    }
    if (config.operation) require_legal(*config.operation, Target{});
    return config;
}

/// Of the 182 operations, 150 are pairs of narrow types and only 8 are tf32 or 16-bit. So those of
/// a small kind are repeated.
std::vector<Operation> weighted_operations() {
    constexpr std::size_t least_of_a_kind = 24;
    const std::vector<Operation> all = operations();
    std::map<Kind, std::size_t> of_kind;
    for (const Operation& each : all) ++of_kind[each.kind];
    std::vector<Operation> weighted;
    for (const Operation& each : all)
        weighted.insert(weighted.end(), ceil_div(least_of_a_kind, of_kind[each.kind]), each);
    return weighted;
}

int cta_group_of(const isa::AnyInstruction& instruction) {
    const bool has_it = isa::opcode_of(instruction) <= Opcode::shift;
    return has_it ? static_cast<int>(isa::get_field(instruction, "cta_group")) : 1;
}

void add_ranges(ByteRanges& ranges, const isa::Region& region) {
    ranges.insert(ranges.end(), region.ranges().begin(), region.ranges().end());
}

/// What a `cp`, a `shift` or an `ld` reads.
isa::Region source_of(const isa::AnyInstruction& instruction) {
    if (const auto* copy = std::get_if<isa::CopyInstruction>(&instruction))
        return footprint(*copy).reads;
    if (const auto* access = std::get_if<isa::TmemAccess>(&instruction)) return cells(*access);
    ByteRanges ranges;
    if (const auto* shift = std::get_if<isa::ShiftInstruction>(&instruction)) {
        add_ranges(ranges, footprint(*shift).reads);
        add_ranges(ranges, footprint(*shift).writes);
    }
    return isa::Region(std::move(ranges));
}

/// D counts unless it is overwritten in every lane.
isa::Region source_of(const std::vector<isa::MmaInstruction>& chain, std::size_t smem_bytes) {
    ByteRanges ranges;
    for (const isa::MmaInstruction& each : chain)
        add_ranges(ranges, footprint(isa::Plan(each, smem_bytes), 0).reads);
    isa::MmaInstruction unmasked = chain.front();
    unmasked.disable_output_lane = {};
    if (unmasked.enable_input_d ||
        chain.front().disable_output_lane != unmasked.disable_output_lane)
        add_ranges(ranges, footprint(isa::Plan(unmasked, smem_bytes), 0).writes);
    return isa::Region(std::move(ranges));
}

/// Gives random bytes to the padding of 6-bit and 4-bit elements, and if asked, to the elements.
void randomise_smem(Random& random, StreamCase::Input& input, bool with_elements) {
    for (const auto [first, end] : input.region.ranges()) {
        if (first >= isa::tmem_base) break;
        for (std::size_t at = with_elements ? first : end; at < round_up(end, isa::unit_bytes);
             ++at)
            *input.memories.smem.at(at) = static_cast<std::uint8_t>(random.word());
    }
}

/// Legal metadata, so that it is not a second reason for a refusal. `bad_nibble` replaces one.
void fill_metadata(Random& random, const isa::Plan& plan, std::optional<unsigned> bad_nibble,
                   std::vector<StreamCase::Input>& inputs) {
    const auto [rows, chunks] = plan.shape(isa::Held::metadata);
    const std::vector<unsigned> legal = legal_nibbles(plan.operation, Target{}).items();
    Matrix nibbles(8, rows, chunks);
    for (std::size_t i = 0; i < rows * chunks; ++i)
        nibbles.set(i / chunks, i % chunks, draw_from(random, legal));
    if (bad_nibble) {
        const std::size_t i = random.below(rows * chunks);
        nibbles.set(i / chunks, i % chunks, *bad_nibble);
    }
    ByteRanges ranges;
    for (std::size_t lane = 0; lane < isa::TensorMemory::lanes; ++lane)
        ranges.push_back(isa::cells(lane, isa::tmem_column(plan.instruction.metadata), 2));
    for (StreamCase::Input& input : inputs) {
        input.region = isa::Region(ranges);
        for (std::size_t quarter = 0; quarter < isa::quarters; ++quarter)
            plan.write(input.memories.tmem, isa::Held::metadata, quarter, nibbles);
    }
}

void fill_registers(Random& random, isa::AnyInstruction& instruction) {
    auto* store = std::get_if<isa::Store>(&instruction);
    if (store == nullptr) return;
    store->registers.resize(registers_of(store->access));
    for (std::uint32_t& word : store->registers) word = random.word();
}

}  // namespace

std::size_t Deck::deal(Random& random) {
    if (left_.empty()) {
        left_.resize(count_);
        std::iota(left_.begin(), left_.end(), std::size_t{0});
    }
    std::swap(left_[random.below(left_.size())], left_.back());
    const std::size_t number = left_.back();
    left_.pop_back();
    return number;
}

StreamCases::StreamCases(const StreamGeneratorConfig& config)
    : config_(checked(config)),
      room_{config.config.timing.smem_bytes, config.sms},
      random_(config.seed, 0),
      operations_(config.operation ? std::vector{*config.operation} : weighted_operations()),
      operation_deck_(operations_.size()),
      rule_deck_(broken_rules().size()),
      is_unbreakable_(broken_rules().size()) {}

StreamCase StreamCases::next() {
    if (100 * (illegal_ + 1) <= config_.illegal_percent * (legal_ + illegal_ + 1)) {
        ++illegal_;
        return illegal_case();
    }
    StreamCase made = legal_case();
    legal_ += made.instructions.size();
    return made;
}

isa::AnyInstruction StreamCases::draw(Opcode opcode, Room room) {
    switch (opcode) {
    case Opcode::mma: {
        const Operation operation = draw_from(random_, operations_);
        return draw_mmas(random_, operation, room).back();
    }
    case Opcode::cp:
        return draw_copy(random_, room);
    case Opcode::shift:
        return draw_shift(random_, room);
    case Opcode::ld:
        return draw_access(random_, false);
    case Opcode::st:
        return isa::Store{draw_access(random_, true), {}};
    default:
        return draw_commit(random_, room);
    }
}

bool StreamCases::is_allowed(const isa::AnyInstruction& instruction) const {
    if (!config_.config.strict) return true;
    if (const auto* mma = std::get_if<isa::MmaInstruction>(&instruction))
        return inspect(*mma, room_.smem_bytes).warnings.empty();
    if (const auto* copy = std::get_if<isa::CopyInstruction>(&instruction))
        return inspect(*copy, room_.smem_bytes).warnings.empty();
    const auto* shift = std::get_if<isa::ShiftInstruction>(&instruction);
    return shift == nullptr || inspect(*shift).warnings.empty();
}

StreamCase StreamCases::case_of(const isa::AnyInstruction& instruction) {
    StreamCase made;
    made.instructions = {instruction};
    made.sm = static_cast<unsigned>(random_.below(room_.sms));
    for (unsigned sm = 0; sm < room_.sms; ++sm) {
        if (sm == made.sm || cta_group_of(instruction) == 2)
            made.inputs.push_back({sm, {isa::SharedMemory(room_.smem_bytes), {}}, {}});
    }
    return made;
}

StreamCase StreamCases::legal_case() {
    if (random_.coin()) return mma_case();
    isa::AnyInstruction instruction;
    do {
        const Opcode opcode =
            random_.one_of({Opcode::cp, Opcode::cp, Opcode::cp, Opcode::ld, Opcode::ld, Opcode::ld,
                            Opcode::st, Opcode::st, Opcode::st, Opcode::shift, Opcode::commit});
        instruction = draw(opcode, room_);
    } while (!is_allowed(instruction));
    fill_registers(random_, instruction);
    StreamCase made = case_of(instruction);
    for (StreamCase::Input& input : made.inputs) {
        input.region = source_of(instruction);
        randomise_smem(random_, input, true);
        isa::for_each_cell(input.region, [&](unsigned lane, unsigned column) {
            input.memories.tmem.at(lane, column) = random_.word();
        });
    }
    return made;
}

StreamCase StreamCases::mma_case() {
    const Operation& operation = operations_[operation_deck_.deal(random_)];
    isa::Program program;
    std::vector<isa::MmaInstruction>& chain = program.instructions;
    do {
        chain = draw_mmas(random_, operation, room_);
    } while (!is_allowed(chain.back()));

    StreamCase made = case_of(chain.front());
    made.instructions.assign(chain.begin(), chain.end());
    if (random_.one_in(4)) made.instructions.emplace_back(draw_commit(random_, room_));
    for (StreamCase::Input& input : made.inputs) program.sms.push_back(std::move(input.memories));
    made.d = fill_mma_data(random_, config_.config, program);
    for (std::size_t cta = 0; cta < program.sms.size(); ++cta) {
        StreamCase::Input& input = made.inputs[cta];
        input.memories = std::move(program.sms[cta]);
        input.region = source_of(chain, room_.smem_bytes);
        randomise_smem(random_, input, false);
    }
    return made;
}

StreamCase StreamCases::illegal_case() {
    const Room smaller{room_.smem_bytes - spare_smem_bytes, room_.sms};
    for (;;) {
        const std::size_t number = rule_deck_.deal(random_);
        const BrokenRule& rule = broken_rules()[number];
        for (int tries = 0; tries < most_tries && !is_unbreakable_[number]; ++tries) {
            const isa::AnyInstruction legal = draw(rule.opcode, smaller);
            Mutant mutant(random_, room_, legal);
            if (!rule.apply(mutant) || !is_allowed(legal)) continue;
            fill_registers(random_, mutant.instruction);
            StreamCase made = case_of(legal);
            made.instructions = {mutant.instruction};
            made.broken_rule = rule.name;
            if (mutant.operation.sparse) {
                const isa::Plan plan(std::get<isa::MmaInstruction>(legal), room_.smem_bytes);
                fill_metadata(random_, plan, mutant.bad_nibble, made.inputs);
            }
            return made;
        }
        is_unbreakable_[number] = true;
    }
}

}  // namespace tcgen05::generate
