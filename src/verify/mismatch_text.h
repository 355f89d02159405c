// What a checker says about a design's wrong word.
#pragma once

#include <string>

#include <tcgen05/explain.h>
#include <tcgen05/judge.h>

#include "core/support/integers.h"
#include "core/support/text.h"
#include "verify/explain/nearby_rules.h"
#include "verify/explain/operands.h"

namespace tcgen05 {

/// How the model computes the word, and the rules that would give the design's.
inline std::string explain_mismatch(const Request& request, const Mismatch& word) {
    const Format d_type = request.operation.d_type;
    if (word.actual > low_bits(info(d_type).bits)) {
        return concat("The bits above the ", info(d_type).bits, " of an ", name(d_type),
                      " word must be zero.\n");
    }
    if (request.k() > max_explained_k) return "K is too large to explain.\n";
    const Explanation explanation = explain(request, word.row, word.column);
    const auto rules = design_rules_giving(word.actual, request, word.row, word.column);
    return concat('\n', format_explanation(explanation), '\n',
                  format_rules(explanation, word.actual, rules));
}

/// The verdict's end for a testbench, which has no file to name. Empty without a mismatch.
inline std::string causes_and_advice(const Judge& judge) {
    if (judge.mismatches() == 0) return "";
    return concat('\n', judge.causes_text(),
                  judge.may_be_the_datapath()
                      ? "\nIf the design is meant to add differently, `tcgen05 diagnose` finds its "
                        "datapath from a file of its results."
                      : "");
}

}  // namespace tcgen05
