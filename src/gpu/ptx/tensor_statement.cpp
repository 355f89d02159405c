#include "gpu/ptx/tensor_statement.h"

#include "core/support/text.h"
#include "gpu/ptx/legality.h"

namespace tcgen05::ptx {
namespace {

/// As `parse` would give it. Names that only the module knows become `_`.
std::string text_of(const Operand& operand, const Function& function) {
    std::string items;
    for (const Operand& item : operand.items) {
        if (!items.empty()) items += operand.kind == Operand::Kind::pair ? '|' : ',';
        items += text_of(item, function);
    }
    switch (operand.kind) {
    case Operand::Kind::reg:
        return (operand.negated ? "!" : "") + function.registers[operand.index].name +
               (operand.offset == 0 ? "" : '+' + std::to_string(operand.offset));
    case Operand::Kind::special:
        return operand.name;
    case Operand::Kind::integer:
        return std::to_string(static_cast<std::int64_t>(operand.bits));
    case Operand::Kind::f32:
        return "0f" + hex(operand.bits | std::uint64_t{1} << 32).substr(3);
    case Operand::Kind::vector:
        return '{' + items + '}';
    case Operand::Kind::address:
        return '[' + items + ']';
    default:
        return items.empty() ? "_" : items;
    }
}

}  // namespace

bool is_tensor_opcode(std::string_view first_word) {
    const std::string opcode = lower_case(first_word);
    return opcode == "mma" || opcode == "tcgen05" || opcode == "wmma" || opcode == "wgmma";
}

Instruction instruction_of(const Statement& statement, const Function& function) {
    std::vector<std::string> operands;
    operands.reserve(statement.operands.size());
    for (const Operand& operand : statement.operands) {
        operands.push_back(text_of(operand, function));
    }
    return make_instruction(statement.words, std::move(operands));
}

Verdict check(const Statement& statement, const Function& function, Target target, int version) {
    if (!is_tensor_opcode(statement.words.front())) return {};
    const GivenOperands operands{statement.operands, &function};
    return check(make_instruction(statement.words, {}), target, version, &operands);
}

}  // namespace tcgen05::ptx
