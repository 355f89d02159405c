// The verdicts on all the tensor-core instructions in a text, as `tcgen05 ptx` shows them.
#pragma once

#include <optional>

#include <tcgen05/isa/ptx.h>

namespace tcgen05::ptx {

/// The limit on pasted text. A module may be much longer.
inline constexpr std::size_t max_text_bytes = std::size_t{1} << 16;

/// The most bytes that a text which starts so may have.
std::size_t limit_on(std::string_view start);

struct Listed {
    Instruction instruction;
    std::size_t line = 0;
    Verdict verdict;

    /// False also for an instruction whose rules are not known here, such as `wgmma`.
    bool is_legal() const;
};

struct Listing {
    bool is_module = false;
    std::optional<Target> target;
    std::vector<Listed> instructions;
};

/// A text that starts with `.version` must be a whole module. Any other is pasted text: if that has
/// one MMA and all else is legal, only the MMA is listed, and if it has no instruction it is
/// refused. Without a `target` the text's `.target` counts, and without that, any that has the
/// instruction.
Listing check_text(std::string_view text, const std::string& name, std::optional<Target> target);

/// What pasted text holds, without verdicts.
struct Pasted {
    std::string target;
    std::vector<Listed> instructions;
};

Pasted read_pasted(std::string_view text);

}  // namespace tcgen05::ptx
