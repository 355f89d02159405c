// A module's directives and functions.
#include <utility>

#include "core/support/float_mode.h"
#include "core/support/parsing.h"
#include "gpu/ptx/parser.h"

namespace tcgen05::ptx {
namespace {

Function::Extent read_extent(Tokens& tokens) {
    Function::Extent extent{1, 1, 1};
    for (std::size_t axis = 0; axis == 0 || (axis < extent.size() && tokens.accept(",")); ++axis) {
        const std::uint64_t value = read_integer(tokens);
        if (value == 0 || value >> 32 != 0) tokens.refuse("an extent must be 1 to 2^32 - 1");
        extent[axis] = static_cast<std::uint32_t>(value);
    }
    return extent;
}

}  // namespace

Parser::Parser(std::string_view text, std::string name) : tokens_(text, name) {
    module_.name = std::move(name);
    tokens_.limit(text.size(), max_module_bytes, "bytes of text");
}

Module Parser::read_module() {
    read_header();
    while (!tokens_.at(Token::Kind::end)) {
        if (read_annotation()) continue;
        if (tokens_.accept(".alias")) {
            read_alias();
            continue;
        }
        const bool is_extern = tokens_.at(".extern");
        if (is_extern || tokens_.at(".visible") || tokens_.at(".weak") || tokens_.at(".common")) {
            tokens_.take();
        }
        if (tokens_.at(".entry") || tokens_.at(".func")) {
            read_function();
        } else if (at_declaration()) {
            read_variables(is_extern);
        } else {
            tokens_.unexpected("a function, a variable or a directive");
        }
    }
    apply_aliases();
    return std::move(module_);
}

void Parser::read_header() {
    if (!tokens_.accept(".version")) tokens_.unexpected("the .version that starts a PTX module");
    module_.version = tokens_.expect(Token::Kind::number, "a version such as 8.8");
    const std::size_t point = module_.version.find('.');
    if (point == std::string::npos || !to_number<unsigned>(module_.version.substr(0, point)) ||
        !to_number<unsigned>(module_.version.substr(point + 1))) {
        tokens_.refuse(".version needs a number such as 8.8");
    }
    tokens_.expect(".target");
    do {
        const std::string_view word = tokens_.expect(Token::Kind::name, "a target");
        if (word.substr(0, 3) == "sm_") module_.target = word;
        if (word.substr(0, 8) == "compute_") module_.target = concat("sm_", word.substr(8));
    } while (tokens_.accept(","));
    if (module_.target.empty()) tokens_.refuse(".target needs an architecture, such as sm_100a");
    if (!tokens_.accept(".address_size")) return;
    const std::uint64_t size = read_integer(tokens_);
    if (size != 32 && size != 64) tokens_.refuse(".address_size must be 32 or 64");
    module_.address_size = static_cast<int>(size);
}

/// The directives that may stand anywhere, and do not change what a program computes.
bool Parser::read_annotation() {
    if (!tokens_.at(Token::Kind::dotted)) return false;
    if (tokens_.accept(".loc")) {
        read_location();
    } else if (tokens_.accept(".file")) {
        const std::size_t file = read_file_number();
        module_.files[file] = tokens_.expect_string();
        if (tokens_.at("\"")) module_.files[file] += '/' + tokens_.expect_string();
        while (tokens_.accept(",")) read_integer(tokens_);  // Its time and size.
    } else if (tokens_.accept(".pragma")) {
        skip_past(";");
    } else if (tokens_.accept(".loc_intermediate")) {
        for (int field = 0; field < 3; ++field) read_integer(tokens_);
    } else if (tokens_.accept(".section") || tokens_.accept(".nv_intermediate_source_section")) {
        skip_past("}");
    } else {
        return false;
    }
    return true;
}

void Parser::read_location() {
    source_ = {};
    source_.file = read_file_number();
    source_.line = read_integer(tokens_);
    read_integer(tokens_);
    while (tokens_.accept(",")) {
        if (tokens_.accept("inlined_at")) {
            source_.caller_file = read_file_number();
            source_.caller_line = read_integer(tokens_);
            read_integer(tokens_);
            continue;
        }
        tokens_.expect("function_name");
        tokens_.take();
        if (tokens_.accept("+")) read_integer(tokens_);
    }
}

std::size_t Parser::read_file_number() {
    const auto [file, is_new] = files_.try_emplace(read_integer(tokens_), files_.size());
    if (is_new) module_.files.push_back(concat("file ", file->first));
    return file->second;
}

void Parser::read_function() {
    function_ = {};
    function_.line = tokens_.peek().line;
    function_.is_entry = tokens_.take().text == ".entry";
    source_ = {};
    const std::size_t first_variable = module_.variables.size();
    open_scope();
    if (tokens_.accept(".attribute")) skip_past(")");
    if (!function_.is_entry) function_.results = read_parameters();
    const std::size_t index = declare_function(tokens_.expect(Token::Kind::name, "a name"));
    function_.parameters = read_parameters();
    read_function_directives();
    function_.is_defined = tokens_.accept("{");
    const bool was_defined = module_.functions[index].is_defined;
    if (function_.is_defined) {
        if (was_defined) tokens_.refuse(shortened(function_.name), " is defined twice");
        read_block(0);
        resolve_labels();
    } else {
        tokens_.accept(";");
    }
    for (std::size_t at = first_variable; at < module_.variables.size(); ++at) {
        module_.variables[at].function = index;
    }
    if (!was_defined) module_.functions[index] = std::move(function_);
    scopes_.resize(1);
    scope_ = 0;
}

std::size_t Parser::declare_function(std::string_view name) {
    function_.name = name;
    count_items(4);
    const auto [entry, is_new] = scopes_.front().names.try_emplace(
        name, Symbol{Operand::Kind::function, module_.functions.size(), {}});
    if (is_new) module_.functions.emplace_back();
    if (entry->second.kind != Operand::Kind::function) {
        tokens_.refuse(shortened(name), " is declared twice");
    }
    return use(name, entry->second).index;
}

std::vector<Operand> Parser::read_parameters() {
    std::vector<Operand> parameters;
    if (!tokens_.accept("(") || tokens_.accept(")")) return parameters;
    do {
        if (!tokens_.at(".param") && (function_.is_entry || !tokens_.at(".reg"))) {
            tokens_.unexpected("a parameter");
        }
        const std::string_view name = read_declarator(read_declaration());
        const auto symbol = scopes_[scope_].names.find(name);
        if (symbol == scopes_[scope_].names.end()) tokens_.refuse("a parameter cannot have <N>");
        Operand parameter = use(name, symbol->second);
        if (parameter.items.empty()) {
            parameters.push_back(std::move(parameter));
        } else {
            parameters.insert(parameters.end(), parameter.items.begin(), parameter.items.end());
        }
    } while (tokens_.accept(","));
    tokens_.expect(")");
    return parameters;
}

void Parser::read_function_directives() {
    constexpr std::array<std::string_view, 7> hints{
        ".minperctamemory", ".maxnreg",      ".minnctapersm",        ".maxnctapersm",
        ".maxclusterrank",  ".abi_preserve", ".abi_preserve_control"};
    for (;;) {
        if (tokens_.accept(".reqntid")) {
            function_.reqntid = read_extent(tokens_);
        } else if (tokens_.accept(".maxntid")) {
            function_.maxntid = read_extent(tokens_);
        } else if (tokens_.accept(".reqnctapercluster")) {
            function_.reqnctapercluster = read_extent(tokens_);
        } else if (tokens_.accept(".explicitcluster")) {
            function_.explicitcluster = true;
        } else if (tokens_.accept(".blocksareclusters")) {
            function_.blocksareclusters = true;
        } else if (std::find(hints.begin(), hints.end(), tokens_.peek().text) != hints.end()) {
            tokens_.take();
            read_integer(tokens_);
        } else if (tokens_.accept(".pragma")) {
            skip_past(";");
        } else if (tokens_.accept(".language")) {
            do {
                tokens_.skip();
            } while (tokens_.accept(","));
        } else if (!tokens_.accept(".noreturn")) {
            break;
        }
    }
    if (!tokens_.at("{") && !tokens_.at(";")) tokens_.unexpected("'{' or ';'");
}

void Parser::read_alias() {
    const auto function = [&] {
        const Operand named = read_named("", 1);
        if (named.kind != Operand::Kind::function) tokens_.refuse(".alias takes two functions");
        return named.index;
    };
    const std::size_t alias = function();
    tokens_.expect(",");
    aliases_[alias] = function();
    tokens_.expect(";");
    if (module_.functions[alias].is_defined) tokens_.refuse("an alias cannot have a body");
}

void Parser::apply_aliases() {
    if (aliases_.empty()) return;
    const auto apply = [&](Operand& operand) {
        const auto alias = aliases_.find(operand.index);
        if (operand.kind == Operand::Kind::function && alias != aliases_.end()) {
            operand.index = alias->second;
        }
    };
    for (Variable& variable : module_.variables) {
        for (Variable::Pointer& pointer : variable.pointers) apply(pointer.target);
    }
    for (Function& function : module_.functions) {
        for (Statement& statement : function.statements) {
            for (Operand& operand : statement.operands) apply(operand);
        }
    }
}

void Parser::skip_past(std::string_view closing) {
    for (std::ptrdiff_t open = 0;;) {
        if (tokens_.at(Token::Kind::end)) tokens_.expect(closing);
        const std::string_view text = tokens_.peek().text;
        tokens_.skip();
        open += static_cast<int>(text == "(" || text == "{");
        open -= static_cast<int>(text == ")" || text == "}");
        if (text == closing && open <= 0) return;
    }
}

void Parser::count_items(std::size_t count) {
    items_ += count;
    tokens_.limit(items_, max_module_items, "names, qualifiers and operands");
}

Module parse_module(std::string_view text, std::string name) {
    const DefaultFloatMode mode;
    return Parser(text, std::move(name)).read_module();
}

std::string name(const Statement& statement) {
    std::string text;
    for (const std::string& word : statement.words) text += text.empty() ? word : '.' + word;
    return text;
}

int type_bits(std::string_view type) {
    constexpr std::array<std::pair<int, std::string_view>, 8> table{{
        {1, " pred "},
        {4, " u4 s4 e2m1 "},
        {6, " e2m3 e3m2 "},
        {8, " b8 u8 s8 e4m3 e5m2 ue8m0 ue4m3 e2m1x2 "},
        {16, " b16 u16 s16 f16 bf16 e4m3x2 e5m2x2 e2m3x2 e3m2x2 ue8m0x2 e2m1x4 "},
        {32,
         " b32 u32 s32 f32 tf32 f16x2 bf16x2 u16x2 s16x2 u8x4 s8x4 e4m3x4 e5m2x4 e2m3x4 e3m2x4 "},
        {64, " b64 u64 s64 f64 f32x2 "},
        {128, " b128 "},
    }};
    const std::string word = ' ' + std::string(type) + ' ';
    for (const auto& [bits, types] : table) {
        if (types.find(word) != std::string_view::npos) return bits;
    }
    return 0;
}

}  // namespace tcgen05::ptx
