#include "verify/explain/differences.h"

#include <array>

#include "core/arithmetic/sums.h"
#include "verify/explain/wording.h"

namespace tcgen05 {
namespace {

using ValuePhrases = std::array<std::string_view, 6>;

/// A number reads "`subject` 24 `unit`", and a choice "`subject` `phrases[value]`". A number that
/// is "none" reads as the first phrase.
struct FieldWords {
    std::string_view name;
    std::string_view subject;
    ValuePhrases phrases{};
    std::string_view unit{};
};

constexpr ValuePhrases rounding_phrases{"toward zero", "to nearest even",
                                        "down",        "up",
                                        "to odd",      "to nearest with ties away from zero"};
constexpr ValuePhrases flush_phrases{"kept", "flushed to a zero of the same sign", "flushed to +0"};

// clang-format off
constexpr std::array<FieldWords, 30> field_words{{
    {"step_length", "the number of products in a step is"},
    {"fraction_bits", "a term keeps", {}, "bits below the largest exponent"},
    {"min_exponent", "the floor under the largest exponent is", {"absent"}},
    {"group_size", "products are added exactly in groups of"},
    {"alignment", "terms are cut", rounding_phrases},
    {"rounding", "sums are rounded", rounding_phrases},
    {"result_bits", "a result keeps", {}, "fraction bits"},
    {"schedule", "an instruction is", {"one chain of steps", "two halves with C added last"}},
    {"within_instruction", "a long step ends", {"at its own length", "with NVIDIA's instruction"}},
    {"summation", "terms are added",
     {"in one window", "exactly", "one at a time with each sum rounded",
      "in a tree of rounded additions"}},
    {"order", "products are taken",
     {"in ascending order", "in descending order", "even ones first",
      "in pairs of i and i + n/2"}},
    {"products", "products are",
     {"exact", "infinite beyond the range of D", "rounded to the format of D"}},
    {"pre_add", "products are first added", {}, "at a time"},
    {"pre_add_bits", "pre-added products keep", {}, "bits below their largest exponent"},
    {"c_entry", "C is added",
     {"with the products", "after their sum is rounded", "last in a window of its own"}},
    {"late_sum_bits", "the products' sum keeps", {}, "bits when C joins it"},
    {"late_c_bits", "C keeps", {}, "bits when it joins the products' sum"},
    {"late_alignment", "C and the products' sum are cut", rounding_phrases},
    {"guard_bits", "rounding sees", {"all"}, "bits past a result's last"},
    {"normalise", "alignment normalises",
     {"nothing", "subnormal inputs", "subnormal inputs and products"}},
    {"zero_terms", "a zero product is", {"left out", "aligned like any other"}},
    {"tf32_rounding", "operands are rounded to tf32", rounding_phrases},
    {"sticky", "what the window cuts is", {"lost", "remembered in a sticky bit"}},
    {"accumulator_bits", "the sum has", {"enough"}, "bits before it wraps"},
    {"flush_operands", "subnormal operands are", flush_phrases},
    {"flush_c", "a subnormal C is", flush_phrases},
    {"underflow", "a tiny result is",
     {"kept as a subnormal", "flushed if its word is subnormal",
      "flushed if it is subnormal when rounded to full precision",
      "flushed if it is subnormal before rounding"}},
    {"overflow", "an overflow gives",
     {"infinity", "the largest number if the rounding goes that way", "the largest number"}},
    {"zero_sign", "a zero result is",
     {"always +0", "-0 after a negative underflow", "signed as in IEEE 754"}},
    {"nan_word", "NaN is"},
}};
// clang-format on

const FieldWords& words_of_field(const DatapathField& field) {
    return *find_by_name(field_words, field.name, ErrorCode::datapath, "datapath field");
}

std::string value_in_words(const DatapathField& field, const Datapath& path, Format d_type) {
    if (field.name == "nan_word") return wording::word_digits(d_type, nan_word(path, info(d_type)));
    const ValuePhrases& phrases = words_of_field(field).phrases;
    const FieldValue value = field.get(path);
    if (value && phrases[1].empty()) return concat(*value);
    return std::string(phrases.at(static_cast<std::size_t>(value.value_or(0))));
}

}  // namespace

std::string spelled_value(const DatapathField& field, const Datapath& path) {
    if (field.name == "nan_word") return hex(path.nan_word);
    const FieldValue value = field.get(path);
    if (!value) return "none";
    if (field.name_of != nullptr) return std::string(field.name_of(*value));
    if (field.lowest == 0 && field.highest == 1) return *value != 0 ? "true" : "false";
    return concat(*value);
}

std::string field_in_words(const DatapathField& field, const Datapath& path, Format d_type) {
    if (field.name == "accumulator_bits" && !path.accumulator_bits) return "the sum never wraps";
    const FieldWords& words = words_of_field(field);
    return concat(words.subject, ' ', value_in_words(field, path, d_type),
                  words.unit.empty() ? "" : " ", words.unit);
}

std::string difference_in_words(const DatapathField& field, const Datapath& path,
                                const Datapath& base, Format d_type) {
    std::string text = field_in_words(field, path, d_type);
    if (field.name == "accumulator_bits" && !base.accumulator_bits) return text;
    return concat(text, ", not ", value_in_words(field, base, d_type));
}

std::string_view rounding_in_words(Rounding rounding) {
    return rounding_phrases.at(static_cast<std::size_t>(rounding));
}

}  // namespace tcgen05
