// Any tensor-core instruction, and its fields by name. Streams, C, DPI and Python all reach an
// instruction through this table. See docs/signoff.md.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <tcgen05/isa/detail/scheduler.h>

namespace tcgen05::isa {

/// An `MmaInstruction`, `CopyInstruction`, `ShiftInstruction`, `TmemAccess` (an `ld`), `Store` or
/// `CommitInstruction`.
using detail::AnyInstruction;
/// An `st`: an `access`, and the warp's `registers`, which are not a field.
using detail::Store;

/// In the order of `AnyInstruction`.
enum class Opcode { mma = 0, cp = 1, shift = 2, ld = 3, st = 4, commit = 5 };

std::string_view name(Opcode opcode);
Opcode parse_opcode(std::string_view text);
inline Opcode opcode_of(const AnyInstruction& instruction) {
    return static_cast<Opcode>(instruction.index());
}
/// With the default of every field.
AnyInstruction make_instruction(Opcode opcode);

/// A member of an instruction's struct, under the same name. The words of `disable_output_lane`
/// are `disable_output_lane0` to `disable_output_lane7`.
struct InstructionField {
    enum class Type {
        flag,    ///< 0 or 1.
        number,  ///< Written in decimal.
        word,    ///< Written in hexadecimal.
        choice,  ///< An enum, written by name.
    };

    std::string_view name;
    Type type;
    std::uint64_t largest;
    std::vector<std::string_view> choices;  ///< By number.
    std::uint64_t (*get)(const AnyInstruction& instruction);
    void (*set)(AnyInstruction& instruction, std::uint64_t value);  ///< Checks nothing.
};

const std::vector<InstructionField>& fields_of(Opcode opcode);

// These throw for a field that the instruction lacks, and for a value that the field cannot hold.
// Whether the instruction is legal is decided only when it runs.

std::uint64_t get_field(const AnyInstruction& instruction, std::string_view field);
void set_field(AnyInstruction& instruction, std::string_view field, std::uint64_t value);
/// Such as `true`, `2`, `0x4000404000010000` or `mxf4`.
std::string field_text(const AnyInstruction& instruction, std::string_view field);
/// Takes what `field_text` gives. Any field takes a number: decimal, or hexadecimal after `0x`.
void parse_field(AnyInstruction& instruction, std::string_view field, std::string_view text);

/// The opcode and the fields that are not at their defaults: `shift address=0x00000020`.
std::string describe(const AnyInstruction& instruction);

}  // namespace tcgen05::isa
