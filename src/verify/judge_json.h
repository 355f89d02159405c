// A judge's counts, as the command line and Python report them.
#pragma once

#include <tcgen05/judge.h>

#include "io/json.h"

namespace tcgen05::io {

inline Json to_json(const LetThrough& counts) {
    return Json::object({{"any_nan", counts.any_nan},
                         {"either_zero", counts.either_zero},
                         {"ulps", counts.ulps},
                         {"waived", counts.waived},
                         {"total", counts.total()}});
}

/// Adds `let_through` and `causes` to a report.
inline void add_judgement(Json& report, const Judge& judge) {
    report.set("let_through", to_json(judge.let_through()));
    Json causes = Json::array();
    for (const CauseCount& group : judge.causes()) {
        causes.append(Json::object({{"name", group.name},
                                    {"mismatches", group.mismatches},
                                    {"words", group.words > 0 ? Json(group.words) : Json()},
                                    {"ulps", group.ulps}}));
    }
    report.set("causes", std::move(causes));
}

}  // namespace tcgen05::io
