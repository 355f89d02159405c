// The lines of a sweep's results.
#pragma once

#include <optional>
#include <string>

#include "sweep/accuracy.h"

namespace tcgen05::cli {

/// What is known of a point's error.
struct ErrorOutcome {
    std::optional<Accuracy> accuracy;
    std::string note;
};

/// Why the point's values do not go together. Empty if they do.
std::string objection_to(const SweepPoint& point);
ErrorOutcome error_outcome(const Sweep& sweep, std::size_t index, unsigned threads);

std::string sweep_header(const Sweep& sweep);
std::string sweep_row(const Sweep& sweep, std::size_t index, const ErrorOutcome& outcome,
                      const std::string& id);
bool has_note(const std::string& row);

}  // namespace tcgen05::cli
