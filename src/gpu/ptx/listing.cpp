#include "gpu/ptx/listing.h"

#include <cmath>
#include <iterator>

#include "core/support/parsing.h"
#include "gpu/ptx/legality.h"
#include "gpu/ptx/qualifiers.h"

namespace tcgen05::ptx {
namespace {

bool is_module(std::string_view text) { return Tokens(text).at(".version"); }

/// PTX 9.0 renamed sm_101 to sm_110.
Target written_target(std::string text, const std::string& name) {
    if (text.rfind("sm_101", 0) == 0) text.replace(0, 6, "sm_110");
    return within(name + ": .target", [&] { return parse_target(text); });
}

void list_function(const Function& function, Target target, int version, std::vector<Listed>& all) {
    std::string first_group;
    std::size_t first_line = 0;
    for (const Statement& statement : function.statements) {
        if (!is_tensor_opcode(statement.words.front())) continue;
        all.push_back({instruction_of(statement, function), statement.line,
                       check(statement, function, target, version)});
        for (const std::string& word : statement.words) {
            if (!all.back().verdict.legal() || word.rfind("cta_group::", 0) != 0) continue;
            if (first_group.empty()) {
                first_group = word;
                first_line = statement.line;
            } else if (word != first_group) {
                all.back().verdict.code = ErrorCode::operation;
                all.back().verdict.reason = concat("line ", first_line, " has .", first_group,
                                                   ", and a function cannot mix the two");
            }
        }
    }
}

Listing list_module(const Module& module, std::optional<Target> chosen) {
    const Target target = chosen ? *chosen : written_target(module.target, module.name);
    const double version = std::min(to_number<double>(module.version).value_or(0), 1000.0);
    Listing listing{true, target, {}};
    for (const Function& function : module.functions) {
        list_function(function, target, static_cast<int>(std::lround(10 * version)),
                      listing.instructions);
    }
    std::stable_sort(listing.instructions.begin(), listing.instructions.end(),
                     [](const Listed& a, const Listed& b) { return a.line < b.line; });
    return listing;
}

}  // namespace

bool Listed::is_legal() const { return verdict.legal() && is_checked(instruction); }

std::size_t limit_on(std::string_view start) {
    return is_module(start) ? max_module_bytes : max_text_bytes;
}

Listing check_text(std::string_view text, const std::string& name, std::optional<Target> target) {
    if (is_module(text)) return list_module(parse_module(text, name), target);
    Pasted pasted = read_pasted(text);
    if (!target && !pasted.target.empty()) target = written_target(pasted.target, name);
    std::vector<Listed>& all = pasted.instructions;
    if (all.empty()) parse(text);  // Throws, and says what it looks for.
    for (Listed& each : all) {
        const std::vector<Target> legal = target ? std::vector{*target} : targets(each.instruction);
        // The newest target has the fewest reasons of its own to warn. For one that is legal
        // nowhere, say what is wrong with it on a target that has its mnemonic.
        const std::vector<Target> near =
            legal.empty() ? targets({each.instruction.opcode, each.instruction.qualifiers, {}})
                          : std::vector{legal.back()};
        each.verdict = check(each.instruction, near.empty() ? Target{} : near.front());
    }
    const auto is_an_mma = [](const Listed& each) { return is_mma(each.instruction); };
    const auto is_legal_context = [&](const Listed& each) {
        return !is_an_mma(each) && each.is_legal();
    };
    if (std::count_if(all.begin(), all.end(), is_an_mma) == 1) {
        std::vector<Listed> rest;
        std::remove_copy_if(all.begin(), all.end(), std::back_inserter(rest), is_legal_context);
        if (rest.size() == 1) all = std::move(rest);
    }
    return {false, target, std::move(all)};
}

}  // namespace tcgen05::ptx
