// Lays out a kernel's variables and functions, and decodes its statements.
#include <algorithm>
#include <array>

#include "core/support/integers.h"
#include "core/support/text.h"
#include "gpu/kernel/decoder.h"
#include "gpu/kernel/step.h"
#include "gpu/ptx/tensor_statement.h"
#include "gpu/scalar/warp_mma.h"

namespace tcgen05::gpu {
namespace {

using Home = ptx::Variable::Space;

/// As on a GPU.
constexpr std::size_t max_local_bytes = std::size_t{512} << 10;
constexpr std::size_t max_parameter_bytes = 32764;
/// More than any form of `mma.sync` has.
constexpr std::size_t max_scalar_operands = 48;

const std::map<std::string_view, InstructionRow>& instruction_rows() {
    static const auto rows = [] {
        std::map<std::string_view, InstructionRow> all;
        for (const auto table :
             {control_instructions, memory_instructions, barrier_instructions,
              mbarrier_instructions, cp_async_instructions, bulk_copy_instructions,
              launch_control_instructions, tensor_map_instructions, tensor_core_instructions,
              allocation_instructions}) {
            for (const InstructionRow& row : table()) all.emplace(row.opcode, row);
        }
        return all;
    }();
    return rows;
}

Action scalar_action(Decoder& decoder, Scalar scalar) {
    Op& op = decoder.op();
    decoder.take_all_qualifiers();
    decoder.results(decoder.next());
    const auto add_source = [&](const ptx::Operand& operand) {
        const bool has_type = op.sources.size() < scalar.source_types.size();
        decoder.sources(operand, has_type ? scalar.source_types[op.sources.size()] : "b64");
    };
    while (decoder.has_operand()) {
        const ptx::Operand& operand = decoder.next();
        if (operand.kind != ptx::Operand::Kind::vector) add_source(operand);
        std::for_each(operand.items.begin(), operand.items.end(), add_source);
    }
    if (scalar.reads_carry) op.sources.push_back(decoder.named_slot("carry"));
    if (scalar.writes_carry) op.results.push_back(decoder.named_slot("carry"));
    if (std::max(op.sources.size(), op.results.size()) > max_scalar_operands) {
        fail(ErrorCode::operation, "it has too many operands");
    }
    op.needs = scalar.needs;
    op.is_approximate = scalar.is_approximate;
    op.is_free = op.statement->words.front() == "mov";
    op.macs = scalar.macs;
    op.warnings = std::move(scalar.warnings);
    return [run = std::move(scalar.run)](Step& step) {
        std::array<Lanes*, max_scalar_operands> results;
        std::array<const Lanes*, max_scalar_operands> sources;
        for (std::size_t i = 0; i < step.op.results.size(); ++i) results[i] = &step.result(i);
        for (std::size_t i = 0; i < step.op.sources.size(); ++i) sources[i] = &step.source(i);
        run({results.data(), sources.data(), step.active, step.grid.config,
             step.grid.options.host});
    };
}

void decode(Symbols& symbols, std::size_t function, Op& op) {
    const ptx::Statement& statement = *op.statement;
    const ptx::Module& module = symbols.loaded.module;
    if (ptx::is_tensor_opcode(statement.words.front())) {
        const Verdict verdict =
            ptx::check(statement, module.functions[function], running_target(module));
        if (!verdict.legal()) stop(Fault::illegal, verdict.reason);
    }
    const InstructionRow* row = nullptr;
    std::size_t used_words = 1;
    std::string opcode;
    for (std::size_t count = 1; count <= statement.words.size(); ++count) {
        opcode += (count > 1 ? "." : "") + statement.words[count - 1];
        if (const auto found = instruction_rows().find(opcode); found != instruction_rows().end()) {
            row = &found->second;
            used_words = count;
        }
    }
    Decoder decoder(symbols, function, op, used_words);
    if (row != nullptr) {
        op.is_timed = row->is_timed;
        op.run = row->decode(decoder);
    } else if (auto scalar = decode_scalar(statement, decoder.function(), decoder.module())) {
        op.run = scalar_action(decoder, std::move(*scalar));
    } else {
        fail(ErrorCode::operation, "the model does not have this instruction");
    }
    decoder.finish();
}

std::size_t append(std::size_t& size, const ptx::Variable& variable) {
    const std::size_t offset = round_up(size, variable.alignment);
    size = offset + variable.bytes;
    return offset;
}

void place_variables(Symbols& symbols, const Reach& reach) {
    Code& code = symbols.code;
    const ptx::Module& module = *code.module;
    symbols.addresses = symbols.loaded.data_offsets;
    code.dynamic_shared_address = place_shared(module, reach, symbols.addresses);
    for (const ptx::Operand& parameter : code.entry->parameters) {
        const std::size_t offset = append(code.parameter_bytes, module.variables[parameter.index]);
        code.parameter_offsets.push_back(offset);
        symbols.addresses[parameter.index] = offset;
    }
    for (const std::size_t index : reach.variables) {
        const ptx::Variable& variable = module.variables[index];
        if (variable.space != Home::local && variable.space != Home::param) continue;
        if (symbols.addresses.count(index) != 0) continue;
        symbols.addresses[index] = first_local_address + append(code.local_bytes, variable);
    }
    if (code.local_bytes > max_local_bytes || code.parameter_bytes > max_parameter_bytes) {
        fail(ErrorCode::limit, code.entry->name, " has ", code.local_bytes,
             " bytes of local memory and ", code.parameter_bytes,
             " of parameters, but the limits are ", max_local_bytes, " and ", max_parameter_bytes);
    }
}

/// Gives each function its operations and registers. Each ends with a `ret`, which PTX implies.
void place_functions(Symbols& symbols, const Reach& reach) {
    static const ptx::Statement implied_return{{"ret"}, {}, std::nullopt, 0, {}};
    Code& code = symbols.code;
    for (const std::size_t index : reach.functions) {
        const ptx::Function& function = code.module->functions[index];
        code.start = code.routines[index].start = code.ops.size();
        for (const ptx::Statement& statement : function.statements) {
            code.ops.emplace_back().statement = &statement;
        }
        code.ops.emplace_back().statement = &implied_return;
        symbols.first_slots[index] = static_cast<Slot>(symbols.is_pinned.size());
        symbols.is_pinned.resize(symbols.is_pinned.size() + 2 * function.registers.size());
    }
    symbols.starts_block.resize(code.ops.size() + 1);
}

void decode_function(Symbols& symbols, std::size_t index) {
    Code& code = symbols.code;
    const ptx::Function& function = code.module->functions[index];
    Routine& routine = code.routines[index];
    symbols.starts_block[routine.start] = true;
    const std::size_t last = routine.start + function.statements.size();
    for (std::size_t place = routine.start; place <= last; ++place) {
        const ptx::Statement& statement = *code.ops[place].statement;
        if (statement.words.front() == "call") symbols.starts_block[place + 1] = true;
        try {
            decode(symbols, index, code.ops[place]);
        } catch (const Stop& stopped) {
            throw fault_at(stopped.fault, *code.module, statement, site_of(*code.module, statement),
                           stopped.what());
        } catch (const Error& error) {
            throw fault_at(Fault::not_modelled, *code.module, statement,
                           site_of(*code.module, statement), error.what());
        }
    }
    if (&function == code.entry) return;
    Decoder decoder(symbols, index, code.ops[last], 1);
    routine.parameters = decoder.call_values(function.parameters);
    routine.results = decoder.call_values(function.results);
}

}  // namespace

const Code& code_of(LoadedModule& loaded, const std::string& entry) {
    const std::lock_guard lock(loaded.mutex);
    std::unique_ptr<const Code>& compiled = loaded.compiled[entry];
    if (compiled) return *compiled;

    const std::vector<ptx::Function>& functions = loaded.module.functions;
    const auto kernel = std::find_if(functions.begin(), functions.end(),
                                     [&](const ptx::Function& each) { return each.name == entry; });
    const Reach reach =
        reach_of(loaded.module, static_cast<std::size_t>(kernel - functions.begin()));
    auto code = std::make_unique<Code>();
    code->module = &loaded.module;
    code->entry = &*kernel;
    Symbols symbols{loaded, *code};
    place_variables(symbols, reach);
    place_functions(symbols, reach);
    for (const std::size_t function : reach.functions) decode_function(symbols, function);
    code->uses_scratch = symbols.named_slots.count(std::string(scratch_register)) != 0;
    allocate_registers(*code, symbols.starts_block, std::move(symbols.is_pinned));
    compiled = std::move(code);
    return *compiled;
}

}  // namespace tcgen05::gpu
