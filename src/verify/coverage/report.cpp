// Holds a coverage against a goal, and describes the outcome.
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <tcgen05/coverage.h>

#include "core/support/parsing.h"
#include "verify/coverage/bins.h"
#include "verify/name_list.h"

namespace tcgen05 {
namespace {

using NameSet = std::set<std::string>;

struct CheckedGoal {
    explicit CheckedGoal(const CoverageGoal& goal) {
        for (const std::string& bin : listed_names(lower_case(goal.waive))) {
            within("waive", [&] { return generate::bin_index(bin); });
            waived.insert(bin);
        }
        for (const std::string& operation : listed_names(lower_case(goal.require))) {
            if (operation == "all") {
                requires_all = true;
            } else {
                required.insert(
                    name(within("require", [&] { return parse_operation(operation); })));
            }
        }
    }

    NameSet waived;
    NameSet required;
    bool requires_all = false;
};

CoverageReport::OfOperation judge_part(const CornerCoverage& part, const CheckedGoal& goal) {
    CoverageReport::OfOperation row{part, {}, {}, {}};
    for (const CornerCoverage::Bin& bin : part.bins()) {
        if (bin.possible || bin.words > 0) row.bins.push_back(bin);
        if (!bin.missed()) continue;
        (goal.waived.count(bin.name) != 0 ? row.waived : row.missed).push_back(bin.name);
    }
    return row;
}

CoverageReport::OfTarget judge_target(Target target, const std::vector<CornerCoverage>& parts,
                                      const CheckedGoal& goal) {
    NameSet exercised;
    NameSet with_its_datapath;
    for (const CornerCoverage& part : parts) {
        if (part.target() != target) continue;
        exercised.insert(name(part.operation()));
        if (!part.datapath()) with_its_datapath.insert(name(part.operation()));
    }
    CoverageReport::OfTarget row{target, 0, 0, {}, {}};
    NameSet required = goal.required;
    for (const Operation& operation : operations(target)) {
        const std::string text = name(operation);
        ++row.operations;
        if (goal.requires_all) required.insert(text);
        if (exercised.count(text) == 0) {
            row.unexercised.push_back(text);
        } else if (with_its_datapath.count(text) == 0) {
            ++row.only_own_datapath;
        }
    }
    for (const std::string& operation : required) {
        if (exercised.count(operation) == 0) row.missing.push_back(operation);
    }
    return row;
}

std::string amount(std::uint64_t count, std::string_view noun) {
    return concat(count, ' ', noun, count == 1 ? "" : "s");
}

/// A label and its names, on indented lines. Empty without names.
std::string name_lines(std::string_view label, const std::vector<std::string>& names) {
    constexpr std::size_t width = 100;
    if (names.empty()) return "";
    std::string text;
    std::string line = concat("  ", label, ':');
    for (const std::string& each : names) {
        if (line.size() + each.size() + 2 > width) text += std::exchange(line, "   ") + '\n';
        line += concat(' ', each, &each == &names.back() ? "" : ",");
    }
    return text + line + '\n';
}

std::string part_text(const CoverageReport::OfOperation& row) {
    const CornerCoverage::Counts& counts = row.coverage.counts();
    const std::size_t reached = row.bins.size() - row.missed.size() - row.waived.size();
    const std::string words =
        counts.measured_words < counts.words
            ? concat("a sample of ", counts.measured_words, " of their ", counts.words, " words")
            : amount(counts.words, "word");
    return concat(name(row.coverage.operation()), " on ", row.coverage.arithmetic(), "\n  ",
                  reached, " of ", row.bins.size(), " bins reached by ",
                  amount(counts.vectors, "vector"), " with K up to ", counts.largest_k, ", in ",
                  words, '\n', name_lines("missed", row.missed), name_lines("waived", row.waived));
}

std::string target_text(const CoverageReport::OfTarget& row) {
    std::string text = concat(name(row.target), ": ", row.unexercised.size(), " of its ",
                              row.operations, " operations never exercised");
    if (row.only_own_datapath > 0) {
        text += concat(", and ", row.only_own_datapath, " only with an own datapath");
    }
    return text + '\n' + name_lines("required", row.missing);
}

/// Sets `passed` and `text`.
void conclude(CoverageReport& report) {
    if (report.operations.empty()) {
        report.text = "Failed: nothing was measured\n";
        return;
    }
    std::size_t bins = 0;
    std::size_t missed = 0;
    std::size_t waived = 0;
    std::size_t missing = 0;
    for (const CoverageReport::OfOperation& row : report.operations) {
        report.text += part_text(row);
        bins += row.bins.size();
        missed += row.missed.size();
        waived += row.waived.size();
    }
    report.text += '\n';
    for (const CoverageReport::OfTarget& row : report.targets) {
        report.text += target_text(row);
        missing += row.missing.size();
    }
    report.passed = missed == 0 && missing == 0;
    report.text += concat(report.passed ? "Passed: " : "Failed: ", bins - missed - waived, " of ",
                          bins, " bins reached in the operations that were exercised");
    if (waived > 0) report.text += concat(", ", waived, " waived");
    if (missing > 0) report.text += concat(", ", amount(missing, "required operation"), " missing");
    report.text += '\n';
}

}  // namespace

CoverageReport Coverage::report(const CoverageGoal& goal) const {
    const CheckedGoal checked(goal);
    // Sorted, so that the order in which runs were merged does not show.
    std::map<std::tuple<std::string, std::string, std::string>, const CornerCoverage*> sorted;
    for (const CornerCoverage& part : parts_) {
        sorted[{name(part.target()), name(part.operation()), part.arithmetic()}] = &part;
    }
    CoverageReport report;
    for (const auto& [key, part] : sorted) {
        report.operations.push_back(judge_part(*part, checked));
        if (report.targets.empty() || report.targets.back().target != part->target()) {
            report.targets.push_back(judge_target(part->target(), parts_, checked));
        }
    }
    conclude(report);
    return report;
}

}  // namespace tcgen05
