// A diagnosis as text for people.
#include <tcgen05/diagnose.h>

#include <algorithm>

#include "core/support/text.h"
#include "verify/explain/wording.h"

namespace tcgen05 {
namespace diagnosis {
namespace {

/// With fewer words than this, a rule can fit by chance.
constexpr std::uint64_t few_words = 100;

std::string counted_words(std::uint64_t count) { return wording::counted(count, "word"); }

std::string example_text(const ExampleWord& example, const Operation& operation) {
    return concat(example.sum, " gives ", wording::word_digits(operation.d_type, example.actual),
                  ", not ", wording::word_digits(operation.d_type, example.expected));
}

std::string joined_names(const std::vector<std::string>& names) {
    std::string text;
    for (const std::string& each : names) text += (text.empty() ? "" : ", ") + each;
    return text;
}

std::string differences_text(const OperationDiagnosis& found) {
    std::string text;
    if (!found.differences.empty())
        text += concat("\nDifferences from ", found.reference, ", and the words that need each:\n");
    for (const FieldDifference& each : found.differences) {
        text += concat("- ", each.description, " (", each.field, '=', each.value,
                       "): ", counted_words(each.words), '\n');
        if (each.words != 0)
            text += concat("    ", example_text(each.example, found.operation), '\n');
    }
    if (!found.named.empty()) {
        text += concat("The named datapath", found.named.size() == 1 ? " " : "s ",
                       joined_names(found.named), found.named.size() == 1 ? " gives" : " give",
                       " these words too.\n");
    }
    return text;
}

std::string undecided_text(const OperationDiagnosis& found) {
    std::string text;
    std::vector<std::string> unreachable;
    for (const UndecidedField& each : found.undecided) {
        if (each.decidable) {
            text += concat("- ", each.field, ": ", each.values, '\n');
        } else {
            unreachable.push_back(each.field);
        }
    }
    if (!text.empty()) text = "\nUndecided, until the design runs more vectors:\n" + text;
    if (unreachable.empty()) return text;
    return concat(text, "\nUndecided, and no vector of this shape was found to decide them: ",
                  joined_names(unreachable), ".\n");
}

/// A bug usually has a trait or is rare. Otherwise the fit itself is in doubt.
bool many_have_no_trait(const OperationDiagnosis& found) {
    return std::any_of(found.groups.begin(), found.groups.end(), [&](const auto& group) {
        return group.cause == "other" &&
               group.words >= std::max<std::uint64_t>(found.words / 20, 5);
    });
}

/// A bug that no field expresses can often be mimicked by several, but for a few odd words.
bool may_mimic_a_bug(const OperationDiagnosis& found) {
    return !found.differences.empty() &&
           std::any_of(found.groups.begin(), found.groups.end(),
                       [](const auto& group) { return group.cause == "other"; });
}

/// Whether to suspect the adder or the testbench, when no datapath gives many of the words.
std::string misfit_text(const OperationDiagnosis& found) {
    // Sums that cancel are far apart on any two adders, and a large C hides a missing term.
    constexpr int related_percent = 40;
    constexpr const char* check =
        "Check that the results are in the order of the vectors, and that the design reads the "
        "same\noperands and types.\n";
    if (!found.near_percent) return check;
    const std::string share =
        concat("Of the unexplained words that should be finite and not zero, ", *found.near_percent,
               "% are within 1% of that value.\n");
    if (*found.near_percent < related_percent)
        return concat(share, "So they seem unrelated to their sums, or terms are missing.\n",
                      check);
    return share +
           "So the order and the types seem right. Suspect a bug that ordinary operands reach, "
           "as in one lane,\nor a structure that no datapath describes or that the search "
           "missed.\n";
}

std::string groups_text(const OperationDiagnosis& found, const WordPointer& pointer) {
    if (found.groups.empty()) return {};
    std::string text = many_have_no_trait(found) || may_mimic_a_bug(found)
                           ? "\nThe unexplained words:\n"
                           : "\nThe unexplained words, which are the likely bugs:\n";
    for (const UnexplainedGroup& group : found.groups) {
        text += concat("- ", counted_words(group.words), " with ", group.description);
        if (group.failing_percent) {
            text +=
                concat(" (", group.cause, "; ", *group.failing_percent, "% of such words fail)");
        }
        text += '\n';
        for (const ExampleWord& example : group.examples) {
            if (group.cause != "unknown_bits")
                text += concat("    ", example_text(example, found.operation), '\n');
            const WordPlace& at = example.place;
            text += concat(
                "      ",
                pointer ? pointer(example)
                        : concat("vector ", at.vector, ", row ", at.row, ", column ", at.column),
                '\n');
        }
    }
    return text;
}

std::string operation_text(const OperationDiagnosis& found, const WordPointer& pointer) {
    const std::string title = concat(
        name(found.operation), ": ", counted_words(found.words), ", of which ", found.mismatches,
        found.mismatches == 1 ? " differs" : " differ", " from ", found.reference, ".\n");
    if (!found.fits) {
        std::string text = title + "No rule fits: none explains most of the words.\n";
        for (const UnexplainedGroup& group : found.groups)
            text += concat("- ", counted_words(group.words), " with ", group.description, '\n');
        return text + misfit_text(found);
    }
    std::string doubts;
    if (many_have_no_trait(found)) {
        doubts =
            "Many words have no trait, so this may be only the nearest fit.\n" + misfit_text(found);
    } else if (may_mimic_a_bug(found)) {
        doubts =
            "Some words have no trait, so this may be only the nearest fit. If your specification\n"
            "lacks these differences, look for one bug behind all the words that differ.\n";
    }
    if (found.words < few_words && !found.differences.empty())
        doubts += "So few words can fit a rule by chance: confirm it on more.\n";
    return concat(title, differences_text(found), undecided_text(found),
                  groups_text(found, pointer), '\n', doubts,
                  counted_words(found.words - found.unexplained), " explained, ", found.unexplained,
                  " unexplained\n");
}

}  // namespace
}  // namespace diagnosis

std::string format_diagnosis(const Diagnosis& diagnosis, const WordPointer& pointer) {
    std::string text;
    for (const OperationDiagnosis& each : diagnosis.operations) {
        text += (text.empty() ? "" : "\n") + diagnosis::operation_text(each, pointer);
    }
    return text;
}

}  // namespace tcgen05
