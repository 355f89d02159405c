// A PTX module as it was written, with every name resolved. Nothing here knows what an instruction
// does.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tcgen05::ptx {

// `parse_module` refuses more than these with `ErrorCode::limit`.
/// Of the text, and of all initial values together.
inline constexpr std::size_t max_module_bytes = std::size_t{1} << 27;
/// Names, qualifiers and operands. A module of this many takes up to 3 GB of memory.
inline constexpr std::size_t max_module_items = std::size_t{1} << 24;
inline constexpr std::size_t max_variable_bytes = std::size_t{1} << 32;
/// Of scopes, of an expression, and of an array's dimensions.
inline constexpr std::size_t max_nesting = 128;

struct Operand {
    enum class Kind {
        reg,       ///< `index` is in `Function::registers`.
        special,   ///< `name` is the whole of it, such as `%tid.x`.
        integer,   ///< `bits`, in two's complement. Constant expressions and `WARP_SZ` are folded.
        f32,       ///< A `0f` literal: `bits` is the word.
        f64,       ///< A `0d` or decimal literal: `bits` is the word.
        variable,  ///< `index` is in `Module::variables`.
        function,  ///< `index` is in `Module::functions`.
        label,     ///< `index` is in `Function::statements`, or just past them.
        sink,      ///< `_`, and the name of a call prototype or of a list of call targets.
        vector,    ///< `{a, b}`, and the labels that the name of a `.branchtargets` stands for.
        address,   ///< `[a + 4]`, or `[map, {x, y}]` with two items.
        list,      ///< `(a, b)` of a call.
        pair,      ///< `a|b`.
    };

    Kind kind = Kind::sink;
    std::size_t index = 0;
    std::uint64_t bits = 0;
    std::int64_t offset = 0;  ///< What is added to a register or a variable, as in `[%r1 + 4]`.
    bool negated = false;     ///< `!%p1`.
    std::string name;         ///< Of a `special`, or a video instruction's selector, such as `b0`.
    std::vector<Operand> items;
};

struct SourceLine {
    std::size_t file = 0;  ///< In `Module::files`.
    std::size_t line = 0;  ///< 0 if it is not known.
    /// The call that its function was inlined at, if any.
    std::size_t caller_file = 0;
    std::size_t caller_line = 0;
};

/// One instruction.
struct Statement {
    std::vector<std::string> words;  ///< The opcode and its qualifiers, split at the dots.
    std::vector<Operand> operands;
    std::optional<Operand> guard;  ///< `@%p1` or `@!%p1`.
    std::size_t line = 0;          ///< In the PTX text, from 1.
    SourceLine source;             ///< From the last `.loc`.
};

/// The words joined by dots.
std::string name(const Statement& statement);

/// The bits of a type such as `u8`, `f16x2` or `b128`; 1 for `pred`, and 0 for any other word.
int type_bits(std::string_view type);

struct Register {
    std::string name;
    std::string type;
};

struct Variable {
    enum class Space { global, constant, shared, local, param };

    /// Eight bytes of the initial value that are the address of a variable or a function.
    struct Pointer {
        std::size_t at = 0;
        Operand target;
        bool is_generic = false;  ///< `generic(x)`. Otherwise the address is in the target's space.
    };

    std::string name;
    Space space = Space::global;
    std::string type;
    std::size_t bytes = 0;  ///< 0 for `name[]`.
    std::size_t alignment = 1;
    bool is_extern = false;
    bool is_pointer = false;              ///< A parameter that is marked `.ptr`.
    std::optional<std::size_t> function;  ///< Where it is declared, unless at module scope.
    std::vector<std::uint8_t> initial;    ///< May be shorter than `bytes`; the rest is zeros.
    std::vector<Pointer> pointers;
    std::size_t line = 0;
};

struct Function {
    using Extent = std::array<std::uint32_t, 3>;

    std::string name;
    bool is_entry = false;
    bool is_defined = false;  ///< A declaration and a later definition are one `Function`.
    /// Each is a `variable` in the `.param` space, or a `reg`.
    std::vector<Operand> parameters, results;
    /// Only those in use. An inner scope's register is another one, even with the same name, and
    /// so is each element of a vector register.
    std::vector<Register> registers;
    std::vector<Statement> statements;
    std::optional<Extent> reqntid, maxntid, reqnctapercluster;
    bool explicitcluster = false;
    bool blocksareclusters = false;
    std::size_t line = 0;
};

struct Module {
    std::string name;     ///< For messages.
    std::string version;  ///< Such as `8.8`.
    std::string target;   ///< Such as `sm_100a`.
    int address_size = 32;
    std::vector<std::string> files;
    std::vector<Variable> variables;  ///< Of every scope.
    std::vector<Function> functions;
};

/// Throws `Error`, with `name` and the line, for text that is not a PTX module.
Module parse_module(std::string_view text, std::string name);

}  // namespace tcgen05::ptx
