// Finds a design's datapath from its results. See docs/verification.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <tcgen05/datapath.h>
#include <tcgen05/test_vector.h>

namespace tcgen05 {

/// A word of D in one of the vectors.
struct WordPlace {
    std::size_t vector = 0;
    std::size_t row = 0;
    std::size_t column = 0;
};

struct DiagnoseOptions {
    /// Fill `undecided`, `deciding_vectors` and `named`.
    bool look_for_undecided = true;
    /// The words that had an x or a z.
    std::vector<WordPlace> unknown{};
};

struct ExampleWord {
    WordPlace place;
    std::uint32_t expected = 0;
    std::uint32_t actual = 0;  ///< The design's.
    std::size_t terms = 0;     ///< Its nonzero products, and C unless that is zero.
    std::string sum;           ///< Those terms as words, such as `3c00 x 4000 + 3f800000`.
};

/// A field in which the design differs from the reference.
struct FieldDifference {
    std::string field;
    std::string value;
    std::string description;
    std::uint64_t words = 0;  ///< The explained words that the reference's value would get wrong.
    ExampleWord example;      ///< The smallest of them. `expected` is with the reference's value.
};

/// A field with other values that explain the same words.
struct UndecidedField {
    std::string field;
    std::string values;      ///< All of them, such as `30 to 48`.
    bool decidable = false;  ///< Some of `deciding_vectors` tell them apart.
};

/// Unexplained words that share a cause. Each is in one group.
struct UnexplainedGroup {
    std::string cause;        ///< As a waiver names it; or `unknown_bits`, or `other`.
    std::string description;  ///< It completes "words with".
    std::uint64_t words = 0;
    /// Of the words that have the cause, estimated from a sample. None for the last two.
    std::optional<int> failing_percent;
    std::vector<ExampleWord> examples;  ///< A few, the smallest first.
};

struct OperationDiagnosis {
    Operation operation;
    std::string reference;  ///< What the differences are from, such as `the B200`.
    std::uint64_t words = 0;
    std::uint64_t mismatches = 0;   ///< With the reference.
    std::uint64_t unexplained = 0;  ///< With `datapath`, or else with the reference.
    /// How many of the unexplained words lie within 1% of the expected word, of those that should
    /// be finite floats and not zero. None if there is no such word.
    std::optional<int> near_percent;
    /// If not, no rule explains most of the ordinary words, and the lists below are empty, but for
    /// the group `unknown_bits`.
    bool fits = false;
    std::optional<Datapath> datapath;  ///< None for integers, or if nothing fits.
    std::vector<std::string> named;    ///< The named datapaths that give the same words.
    std::vector<FieldDifference> differences;
    std::vector<UndecidedField> undecided;
    /// Of the design's shape, with the words of `datapath` in D.
    std::vector<TestVector> deciding_vectors;
    std::vector<UnexplainedGroup> groups;
};

struct Diagnosis {
    std::vector<OperationDiagnosis> operations;  ///< In the order of their first vectors.

    /// Whether a rule fits every operation.
    bool fits() const;
    std::uint64_t unexplained() const;
    /// For `ModelConfig::datapath`, with an entry for each datapath that was found.
    PartialDatapath datapath() const;
};

/// Each vector's `d` holds the design's words. The same vectors always give the same diagnosis.
/// Throws if there is none, or for one that `mma` would refuse.
Diagnosis diagnose(const std::vector<TestVector>& vectors, const DiagnoseOptions& options = {});

/// A line that leads the reader to a word of an unexplained group, such as a command.
using WordPointer = std::function<std::string(const ExampleWord&)>;

/// Text for people. Without a `pointer`, it gives each word's vector, row and column.
std::string format_diagnosis(const Diagnosis& diagnosis, const WordPointer& pointer = {});

}  // namespace tcgen05
