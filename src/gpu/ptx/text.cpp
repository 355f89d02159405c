// Finding an instruction in what a user pastes, and printing one.
#include "core/support/text.h"
#include "core/arithmetic/rules.h"
#include "gpu/ptx/legality.h"
#include "gpu/ptx/listing.h"
#include "gpu/ptx/qualifiers.h"
#include "gpu/warp/form.h"

namespace tcgen05::ptx {
namespace {

/// Several times what a legal instruction has.
constexpr std::size_t max_qualifiers = 64;

bool touches(const Token& first, const Token& second) {
    return first.text.data() + first.text.size() == second.text.data();
}

/// C's `\n` becomes a carriage return, which ends a comment but not a line. Its other escapes
/// become spaces, and a backslash at the end of a line goes with the line break.
std::string without_escapes(std::string_view text) {
    std::string result;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] != '\\') {
            result += text[at];
            continue;
        }
        const std::string_view next = text.substr(at + 1, 1);
        if (next == "n" || next == "t" || next == "r") {
            result += next == "n" ? '\r' : ' ';
            ++at;
        } else if (next == "\n" || next == "\r") {
            at += text.substr(at + 1, 2) == "\r\n" ? 2U : 1U;
        }
    }
    return result;
}

/// Joins neighbouring string literals, as C does. Any other quote ends a statement, and one that
/// a macro follows leaves it unfinished. Tokens stay on their lines, unless that would split them.
std::string without_quotes(std::string_view text) {
    std::string result;
    std::size_t line = 1;
    Tokens tokens(text);
    for (Token last = tokens.peek(); !tokens.at(Token::Kind::end) && !tokens.at("/*");) {
        const Token token = tokens.take();
        if (!touches(last, token)) result += ' ';
        if (result.empty() || result.back() == ' ' || result.back() == ';') {
            for (; line < token.line; ++line) result += '\n';
        }
        last = token;
        if (token.text != "\"") {
            result += token.text;
        } else if (tokens.at("\"")) {
            last = tokens.take();
        } else {
            result += tokens.at(Token::Kind::name) || tokens.at("#") ? "...;" : ";";
        }
    }
    return result;
}

/// Takes `word.word.word`. A stray dot gives an empty word.
std::vector<std::string> take_dotted_words(Tokens& tokens) {
    Token last = tokens.take();
    std::vector<std::string> words{std::string(last.text)};
    while (tokens.at(Token::Kind::dotted) ||
           (tokens.at(".") && touches(last, tokens.peek()) && tokens.peek_second().text != ".")) {
        last = tokens.take();
        words.emplace_back(last.text.substr(1));
    }
    return words;
}

/// Splits the rest of the statement at the commas outside brackets. It leaves the tokens, since
/// a list of mnemonics has no semicolons.
std::vector<std::string> split_operands(Tokens tokens) {
    std::vector<std::string> operands;
    int depth = 0;
    while (!tokens.at(Token::Kind::end) && !tokens.at(";")) {
        if (is_tensor_opcode(tokens.peek().text)) {
            if (tokens.peek_second().kind == Token::Kind::dotted) break;
        }
        const std::string_view text = tokens.take().text;
        depth += static_cast<int>(text == "{" || text == "[");
        depth -= static_cast<int>(text == "}" || text == "]");
        if (operands.empty()) operands.emplace_back();
        if (text == "," && depth == 0) {
            operands.emplace_back();
        } else {
            operands.back() += text;
        }
    }
    return operands;
}

/// How many of the words are the opcode.
std::size_t opcode_words(const std::vector<std::string>& words) {
    const auto is = [&](std::size_t index, std::string_view word) {
        return index < words.size() && lower_case(words[index]) == word;
    };
    if (!is(0, "tcgen05")) return 1;
    return (is(1, "mma") && is(2, "ws")) || (is(1, "ld") && is(2, "red")) ? 3 : 2;
}

}  // namespace

bool Instruction::is_warp_level() const { return lower_case(opcode) == "mma"; }

bool is_mma(const Instruction& instruction) {
    const std::string opcode = lower_case(instruction.opcode);
    return opcode == "mma" || opcode == "tcgen05.mma" || opcode == "tcgen05.mma.ws";
}

Instruction make_instruction(const std::vector<std::string>& words,
                             std::vector<std::string> operands) {
    Instruction instruction{words.front(), {}, std::move(operands)};
    const std::size_t in_opcode = opcode_words(words);
    for (std::size_t index = 1; index < words.size(); ++index) {
        if (index < in_opcode) {
            instruction.opcode += '.' + words[index];
        } else {
            instruction.qualifiers.push_back(words[index]);
        }
    }
    if (!is_mma(instruction) || words.size() > max_qualifiers) return instruction;
    // Stable, because types and layouts get their meaning from their order.
    const bool warp_level = instruction.is_warp_level();
    std::stable_sort(instruction.qualifiers.begin(), instruction.qualifiers.end(),
                     [&](const std::string& left, const std::string& right) {
                         return role_of(left, warp_level) < role_of(right, warp_level);
                     });
    return instruction;
}

Pasted read_pasted(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) {
        fail(ErrorCode::value, "the text has a zero byte: save it as UTF-8");
    }
    if (text.size() > max_text_bytes) {
        fail(ErrorCode::limit, "the text is longer than ", max_text_bytes,
             " bytes, which only a module that starts with .version may be");
    }
    const std::string code = without_quotes(without_escapes(text));
    Pasted pasted;
    for (Tokens tokens(code); !tokens.at(Token::Kind::end);) {
        const std::size_t line = tokens.peek().line;
        const std::string first = lower_case(tokens.peek().text);
        if (!is_tensor_opcode(first)) {
            tokens.take();
            if (first == ".target" && tokens.peek().text.substr(0, 3) == "sm_") {
                pasted.target = tokens.peek().text;
            }
            continue;
        }
        const std::vector<std::string> words = take_dotted_words(tokens);
        if (words.size() == 1 || words[1] == "h" || words[1] == "cuh") continue;  // As in <mma.h>.
        if (words.size() > max_qualifiers) {
            fail(ErrorCode::limit, "the instruction has more than ", max_qualifiers, " qualifiers");
        }
        pasted.instructions.push_back({make_instruction(words, split_operands(tokens)), line, {}});
    }
    return pasted;
}

Instruction parse(std::string_view text) {
    std::optional<Instruction> found;
    for (Listed& each : read_pasted(text).instructions) {
        if (!is_mma(each.instruction)) continue;
        if (found) fail(ErrorCode::value, "the text has more than one MMA: give one at a time");
        found = std::move(each.instruction);
    }
    if (!found) {
        fail(ErrorCode::value, "the text has no mma, mma.sp or tcgen05.mma instruction, such as ",
             "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32");
    }
    const std::string gap = why_not_modelled(*found);
    if (!gap.empty()) fail(ErrorCode::value, gap);
    return *found;
}

Instruction spell(const warp::Form& form) {
    warp::require_legal(form);
    const Operation& operation = form.operation;
    std::string text = "mma";
    if (operation.sparse) text += form.ordered_metadata ? ".sp::ordered_metadata" : ".sp";
    text += concat(".sync.aligned.m16n8k", form.k, ".row.col");
    if (operation.saturate) text += ".satfinite";
    if (operation.scale_type || (operation.kind == Kind::f8f6f4 && !is_plain_fp8(operation))) {
        text += concat(".kind::", name(operation.kind));
    }
    if (operation.scale_type) text += concat(".block_scale.scale_vec::", operation.scale_vec, 'X');
    for (const Format type :
         {operation.d_type, operation.a_type, operation.b_type, operation.d_type}) {
        text += concat('.', name(type));
    }
    if (operation.scale_type) text += concat('.', name(*operation.scale_type));
    return parse(text);
}

std::string name(const Instruction& instruction) {
    std::string text = instruction.opcode;
    for (const std::string& word : instruction.qualifiers) text += '.' + word;
    return text;
}

}  // namespace tcgen05::ptx
