#include "verify/generate/mutants.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include <tcgen05/mma.h>

#include "core/arithmetic/datapath_field.h"
#include "verify/generate/wrong_model.h"

namespace tcgen05::tb {
namespace {

/// The paths that have the part which a mutant gets wrong. `wide` has floats of 8 bits or more and
/// an f32 D: narrower products often lack the range to tell one wide adder from another.
enum class Part { any, floats, products, wide, groups, scales, tf32, integers, saturation, sparse };

/// What it takes for a mutant to differ on such a path.
// clang-format off
enum class Need {
    nothing, a_flaw, bits_below_floor, bits_below_subnormal_c, wide_sum, overflow, tiny_product,
    huge_product, inexact_product, infinity, nan_in_b, ue4m3, block_of_32, negative_product,
    unordered_nibble,
};
// clang-format on

/// It has a flaw, or else its datapath is a design's with some settings changed. The design is the
/// B200 with settings of its own, and the stimulus knows of neither.
struct Mutant {
    std::string_view name;
    Part part;
    Need need;
    /// Such as "sticky=1 fraction_bits+=-1".
    std::string_view settings;
    std::string_view design{};
    Flaw flaw = Flaw::none;
};

constexpr std::string_view nearest = "rounding=nearest_even";
constexpr std::string_view cutting = "rounding=toward_zero";
constexpr std::string_view signed_zeros =
    "zero_sign=ieee flush_operands=keep_sign flush_c=keep_sign";
constexpr std::string_view flushing = "rounding=nearest_even underflow=flush_after_rounding";
constexpr std::string_view exact_pairs = "rounding=nearest_even summation=exact step_length=2";
constexpr std::string_view chain = "rounding=nearest_even summation=serial";
constexpr std::string_view tree = "rounding=nearest_even summation=tree";
constexpr std::string_view pairs = "pre_add=2 pre_add_bits=12";
constexpr std::string_view late_c = "rounding=nearest_even c_entry=own_window late_sum_bits=28";
constexpr std::string_view guarded = "rounding=nearest_even c_entry=own_window guard_bits=4";

// clang-format off
const std::vector<Mutant> mutants{
    {"no flaw", Part::any, Need::a_flaw, ""},
    {"F one less", Part::floats, Need::nothing, "fraction_bits+=-1"},
    {"F one more", Part::floats, Need::nothing, "fraction_bits+=1"},
    {"alignment toward minus infinity", Part::floats, Need::nothing, "alignment=down"},
    {"alignment to nearest", Part::floats, Need::nothing, "alignment=nearest_even"},
    {"alignment to odd", Part::floats, Need::nothing, "alignment=odd"},
    {"alignment with ties away", Part::floats, Need::nothing, "alignment=nearest_away",
     "alignment=nearest_even"},
    {"result to nearest even", Part::floats, Need::nothing, nearest, cutting},
    {"result toward minus infinity", Part::floats, Need::nothing, "rounding=down"},
    {"result to odd", Part::floats, Need::nothing, "rounding=odd", cutting},
    {"ties away from zero", Part::floats, Need::nothing, "rounding=nearest_away", nearest},
    {"no Emin", Part::floats, Need::bits_below_floor, "min_exponent=none"},
    {"Emin one less", Part::floats, Need::bits_below_floor, "min_exponent+=-1"},
    {"Emin one more", Part::floats, Need::bits_below_floor, "min_exponent+=1"},
    {"steps of half the length", Part::floats, Need::nothing, "step_length/=2"},
    {"no groups", Part::groups, Need::nothing, "group_size=1"},
    {"groups of 8", Part::groups, Need::nothing, "group_size=8"},
    {"groups as long as a scale block", Part::groups, Need::block_of_32, "group_size=32"},
    {"normalised subnormal inputs", Part::products, Need::nothing, "normalise=operands"},
    {"normalised products or groups", Part::floats, Need::nothing, "normalise=products",
     "normalise=operands"},
    {"zero products or groups set E", Part::floats, Need::nothing, "zero_terms=1"},
    {"tf32 rounded, not cut", Part::tf32, Need::nothing, "tf32_rounding=nearest_even"},
    {"tf32 with ties away", Part::tf32, Need::nothing, "tf32_rounding=nearest_away",
     "tf32_rounding=nearest_even"},
    {"a sticky bit", Part::wide, Need::nothing, "sticky=1", nearest},
    {"a sticky bit in each term", Part::floats, Need::nothing, "sticky=0 alignment=odd",
     "rounding=nearest_even sticky=1"},
    {"a 32-bit sum", Part::products, Need::wide_sum, "accumulator_bits=32"},
    {"a 40-bit sum", Part::groups, Need::nothing, "accumulator_bits=40"},
    {"a 31-bit sum", Part::products, Need::nothing, "accumulator_bits=31", "accumulator_bits=32"},
    {"a 29-bit sum", Part::products, Need::nothing, "accumulator_bits=29", "accumulator_bits=30"},

    {"another NaN", Part::floats, Need::nothing, "nan_word=2143289344"},
    {"-0 kept", Part::floats, Need::nothing, "zero_sign=ieee", "zero_sign=underflow"},
    {"an underflow keeps its sign", Part::floats, Need::tiny_product, "zero_sign=underflow"},
    {"subnormal operands flushed", Part::floats, Need::nothing, "flush_operands=keep_sign"},
    {"operands flushed to +0", Part::floats, Need::nothing, "flush_operands=positive",
     signed_zeros},
    {"a subnormal C flushed", Part::floats, Need::nothing, "flush_c=keep_sign"},
    {"C flushed to +0", Part::floats, Need::nothing, "flush_c=positive", signed_zeros},
    {"subnormal results flushed", Part::floats, Need::nothing, "underflow=flush_word"},
    {"flushed by the word", Part::floats, Need::tiny_product, "underflow=flush_word", flushing},
    {"flushed before rounding", Part::wide, Need::tiny_product, "underflow=flush_before_rounding",
     flushing},
    {"overflow to the largest number", Part::floats, Need::overflow, "overflow=largest"},
    {"overflow as the rounding goes", Part::floats, Need::overflow, "overflow=ieee",
     "rounding=down overflow=largest"},

    {"an exact sum, not a window of 40 bits", Part::wide, Need::nothing, "summation=exact",
     "fraction_bits=40 min_exponent=none"},
    {"a window of 30 bits for two products", Part::wide, Need::nothing,
     "summation=window fraction_bits=30", exact_pairs},
    {"four products added exactly, not two", Part::products, Need::nothing, "step_length=4",
     exact_pairs},
    {"a chain, not exact pairs", Part::products, Need::nothing, "summation=serial", exact_pairs},
    {"a chain from the other end", Part::products, Need::nothing, "order=descending", chain},
    {"a chain with each pair swapped", Part::products, Need::nothing,
     "order=descending step_length=2", chain},
    {"a chain with the even products first", Part::products, Need::nothing, "order=even_then_odd",
     chain},
    {"a tree, not a chain", Part::products, Need::nothing, "summation=tree", chain},
    {"a tree of halves", Part::wide, Need::nothing, "order=halves", tree},
    {"a tree of evens and odds", Part::wide, Need::nothing, "order=even_then_odd", tree},
    {"products rounded", Part::products, Need::inexact_product, "products=rounded", tree},
    {"products that overflow", Part::products, Need::huge_product, "products=overflowing"},
    {"products added in pairs", Part::wide, Need::nothing, "pre_add=2"},
    {"products added in fours", Part::wide, Need::nothing, "pre_add=4", pairs},
    {"pairs with a bit more", Part::wide, Need::nothing, "pre_add_bits=23",
     "pre_add=2 pre_add_bits=22"},
    {"C added afterwards", Part::floats, Need::nothing, "c_entry=after_rounding"},
    {"C in a window of its own", Part::floats, Need::nothing, "c_entry=own_window"},
    {"a late sum with a bit more", Part::wide, Need::nothing, "late_sum_bits+=1", late_c},
    {"a late C with a bit more", Part::products, Need::nothing, "late_c_bits+=1", late_c},
    {"a late C cut toward zero", Part::products, Need::nothing, "late_alignment=toward_zero",
     late_c},
    {"a guard bit more", Part::products, Need::nothing, "guard_bits+=1", guarded},
    {"8 guard bits, not all", Part::wide, Need::nothing, "guard_bits=8",
     "rounding=nearest_even c_entry=own_window"},

    {"normalised subnormal scales", Part::scales, Need::ue4m3, "", "", Flaw::normalised_scales},
    {"normalised subnormal C", Part::floats, Need::bits_below_subnormal_c, "", "",
     Flaw::normalised_c},
    {"infinity times zero is zero", Part::floats, Need::infinity, "", "",
     Flaw::infinity_times_zero},
    {"opposite infinities give infinity", Part::floats, Need::infinity, "", "",
     Flaw::plus_infinity_wins},
    {"a cancelled group is no term", Part::groups, Need::nothing, "", "",
     Flaw::cancelled_group_dropped},
    {"a zero scale makes a term", Part::groups, Need::ue4m3, "", "", Flaw::zero_scale_kept},
    {"a NaN scale on zeros is ignored", Part::scales, Need::nothing, "", "",
     Flaw::nan_scale_skipped},
    {"saturation per product", Part::saturation, Need::negative_product, "", "",
     Flaw::saturation_per_product},
    {"saturation at -(2^31 - 1)", Part::saturation, Need::nothing, "", "",
     Flaw::symmetric_saturation},
    {"wrapping and saturation swapped", Part::integers, Need::nothing, "", "",
     Flaw::saturation_swapped},
    {"B's signedness swapped", Part::integers, Need::nothing, "", "", Flaw::signedness_of_b},
    {"metadata indices sorted", Part::sparse, Need::unordered_nibble, "", "", Flaw::sorted_indices},
    {"an unselected NaN spreads", Part::sparse, Need::nan_in_b, "", "", Flaw::unselected_nan},
};
// clang-format on

bool has_part(const Operation& operation, Part part) {
    const bool integer = operation.kind == Kind::i8;
    const bool groups = operation.kind == Kind::mxf4 || operation.kind == Kind::mxf4nvf4;
    switch (part) {
    case Part::floats:
        return !integer;
    case Part::products:
        return !integer && !groups;
    case Part::wide:
        return operation.d_type == Format::f32 && info(operation.a_type).bits >= 8 &&
               info(operation.b_type).bits >= 8;
    case Part::groups:
        return groups;
    case Part::scales:
        return operation.scale_type.has_value();
    case Part::tf32:
        return operation.kind == Kind::tf32;
    case Part::integers:
        return integer;
    case Part::saturation:
        return operation.saturate;
    case Part::sparse:
        return operation.sparse;
    default:
        return true;
    }
}

/// The product of `of(format)` over a term's operands and scales.
template <typename Of>
double term_of(const Operation& operation, Of of) {
    const double scale = operation.scale_type ? of(*operation.scale_type) : 1;
    return of(operation.a_type) * of(operation.b_type) * scale * scale;
}

double smallest_positive(Format format) {
    return std::ldexp(1, info(format).min_exponent() - info(format).fraction_bits);
}

bool has_bits_below_window(const Operation& operation, int e) {
    return term_of(operation, smallest_positive) <
           std::ldexp(1, e - datapath(operation).fraction_bits);
}

std::string_view why_not(const Operation& operation, Need need) {
    const auto unless = [](bool met, std::string_view reason) { return met ? "" : reason; };
    const FormatInfo& a = info(operation.a_type);
    const FormatInfo& b = info(operation.b_type);
    const bool tiny = term_of(operation, smallest_positive) < smallest_positive(operation.d_type);
    const bool huge = term_of(operation, largest_finite) > largest_finite(operation.d_type);
    switch (need) {
    case Need::a_flaw:
        return "it is the right model, written a second time";
    case Need::bits_below_floor:
        return unless(
            has_bits_below_window(operation, datapath(operation).min_exponent.value_or(0) + 1),
            "no product has a bit as low as the window that Emin sets");
    case Need::bits_below_subnormal_c:
        return unless(has_bits_below_window(operation, info(operation.d_type).min_exponent()),
                      "no product has a bit below the window that a subnormal C sets");
    case Need::wide_sum:
        return unless(operation.kind != Kind::tf32, "8 products and C stay below 2^31 units");
    case Need::overflow:
        return unless(
            operation.d_type == Format::f16 || 64 * term_of(operation, largest_finite) >= 0x1p104,
            "all the products together are below the last place of the largest C");
    case Need::tiny_product:
        return unless(tiny, "every product is a multiple of the smallest D");
    case Need::huge_product:
        return unless(huge, "every product is within the range of D");
    case Need::inexact_product:
        return unless(tiny || huge, "D holds every product");
    case Need::infinity:
        return unless(a.specials == Specials::ieee || b.specials == Specials::ieee,
                      "neither A nor B has an infinity");
    case Need::nan_in_b:
        return unless(b.specials != Specials::none, "B has no NaN");
    case Need::ue4m3:
        return unless(operation.scale_type == Format::ue4m3, "ue8m0 has no zero and no subnormals");
    case Need::block_of_32:
        return unless(operation.scale_vec == 2, "a scale block is one group");
    case Need::negative_product:
        return unless(a.is_signed || b.is_signed, "the sum only grows");
    case Need::unordered_nibble:
        return unless(operation.kind != Kind::tf32, "both of tf32's nibbles are in order");
    default:
        return {};
    }
}

Datapath with_settings(Datapath path, std::string_view settings) {
    std::istringstream words{std::string(settings)};
    for (std::string word; words >> word;) {
        const std::size_t end = word.find_first_of("+/=");
        const DatapathField& field = datapath_field(word.substr(0, end));
        const std::string text = word.substr(word.find('=') + 1);
        FieldValue value;
        if (field.parse != nullptr) {
            value = field.parse(text);
        } else if (text != "none") {
            const int number = std::stoi(text);
            const int old = field.get(path).value_or(0);
            value = word[end] == '/' ? old / number : number + (word[end] == '+' ? old : 0);
        }
        field.set(path, value);
    }
    return path;
}

/// A mutant on one path.
class Prey {
public:
    Prey(const Mutant& mutant, const Operation& operation) : mutant_(&mutant) {
        if (mutant.settings.empty()) return;
        design_ = with_settings(datapath(operation), mutant.design);
        wrong_ = with_settings(design_, mutant.settings);
        if (operation.scale_vec == 4) wrong_.group_size = std::min(wrong_.group_size, 16);
    }

    bool is_exposed_by(const TestVector& vector) const {
        const std::uint32_t b200 = vector.d.get(0, 0);
        if (mutant_->settings.empty()) return wrong_word(vector, mutant_->flaw) != b200;
        const auto word_of = [&](const Datapath& path) {
            Request request = vector.request();
            request.datapath = path;
            return dot(request);
        };
        return word_of(wrong_) != (mutant_->design.empty() ? b200 : word_of(design_));
    }

private:
    const Mutant* mutant_;
    Datapath design_;
    Datapath wrong_;
};

}  // namespace

std::vector<MutantScore> hunt_mutants(const GeneratorConfig& config, const Hunt& hunt) {
    std::vector<Prey> hunted;
    std::vector<MutantScore> scores;
    for (const Mutant& mutant : mutants) {
        if (!has_part(config.operation, mutant.part)) continue;
        hunted.emplace_back(mutant, config.operation);
        scores.push_back({mutant.name, why_not(config.operation, mutant.need)});
    }
    Generator generator(config);
    bool busy = true;
    for (std::size_t index = 0; busy && index < hunt.vectors; ++index) {
        const TestVector vector = generator.next();
        busy = false;
        for (std::size_t i = 0; i < scores.size(); ++i) {
            MutantScore& score = scores[i];
            const bool done = score.why_not.empty()
                                  ? hunt.stop_at_first && score.exposing_vectors > 0
                                  : index >= hunt.vectors_for_equivalents;
            if (done) continue;
            busy = true;
            if (hunted[i].is_exposed_by(vector)) ++score.exposing_vectors;
        }
    }
    return scores;
}

std::vector<std::string_view> mutant_names() {
    std::vector<std::string_view> names;
    names.reserve(mutants.size());
    for (const Mutant& mutant : mutants) names.push_back(mutant.name);
    return names;
}

}  // namespace tcgen05::tb
