// What the reference writes down about its own steps, if it is asked to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <tcgen05/explanation.h>

#include "core/arithmetic/number.h"

namespace tcgen05 {

using Term = Explanation::Term;
using Step = Explanation::Step;

/// Where a term comes from. Here k counts stored elements, or recorded sums if it is carried.
struct TermOrigin {
    Term::Source source = Term::Source::product;
    std::size_t k = 0;
    std::size_t last_k = k;
};

/// One term of a sum.
struct Addend {
    Number value;
    TermOrigin origin{};
    bool aligns = !value.is_zero();  ///< It has a say in E.
    Number kept{};                   ///< What the sum used of it.
};

/// One sum.
struct RecordedStep {
    Step::Role role = Step::Role::fused;
    std::size_t instruction = 0;
    std::vector<Addend> terms;  ///< Zeros included.
    std::optional<int> e;
    int fraction_bits = 0;
    Number sum;
    Rounding rounding = Rounding::toward_zero;
    int result_bits = 0;
    std::optional<std::uint32_t> word;  ///< None if the sum goes on unrounded.
};

/// The origin of a term that the latest sum gave.
inline TermOrigin latest_sum(const std::vector<RecordedStep>* record) {
    return {Term::Source::carried, record != nullptr && !record->empty() ? record->size() - 1 : 0};
}

}  // namespace tcgen05
