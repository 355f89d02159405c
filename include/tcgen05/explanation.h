// The steps that compute one word of D, as the reference records them. See docs/verification.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <tcgen05/datapath.h>

namespace tcgen05 {

/// A number, exactly: magnitude x 2^unit.
struct ExactValue {
    enum class Category { finite = 0, infinite = 1, nan = 2 };

    Category category = Category::finite;
    bool negative = false;
    std::uint64_t magnitude = 0;
    int unit = 0;

    double to_double() const;
};

struct Explanation {
    struct Term {
        enum class Source {
            product = 0,
            group = 1,    ///< A group of FP4 products, added exactly and scaled.
            c = 2,        ///< The request's C.
            carried = 3,  ///< The result of an earlier step.
        };

        Source source = Source::product;
        std::size_t k = 0;       ///< The logical k (a group's first), or the step it comes from.
        std::size_t last_k = 0;  ///< The logical k of a group's last product.
        std::uint32_t a = 0;     ///< The words that a product multiplies.
        std::uint32_t b = 0;
        std::uint32_t scale_a = 0;  ///< The scales' words, for a product or group that has scales.
        std::uint32_t scale_b = 0;
        ExactValue value;
        int exponent = 0;     ///< Used for alignment. The top bit can be above or below it.
        bool sets_e = false;  ///< Its exponent is the step's E.
        ExactValue kept;      ///< `value` as a multiple of 2^(E-F).
        double lost = 0;      ///< `value` less `kept`.
        int lost_bits = 0;    ///< How many of its set bits lie below 2^(E-F).
    };

    /// One sum, or one integer instruction. Additions that only pass a term on are left out.
    struct Step {
        enum class Role {
            fused = 0,
            final_addition = 1,  ///< The IEEE addition of C that ends `Schedule::split_then_add`.
            integer = 2,         ///< Exact, and then wrapped or saturated. E and F have no meaning.
            exact = 3,           ///< Added exactly, and rounded once. E and F have no meaning.
            partial = 4,         ///< A window whose sum goes on unrounded, so that it has no word.
            late_c = 5,          ///< The window of `CEntry::own_window`. C has an F of its own.
        };

        Role role = Role::fused;
        std::size_t instruction = 0;  ///< Counted from 0.
        std::vector<Term> terms;      ///< Zero products are not terms, and are left out.
        /// A window's E, unless it has no term or a special one. If no term sets it, Emin did.
        std::optional<int> e;
        int fraction_bits = 0;  ///< F.
        ExactValue sum;         ///< Of the terms' `kept` values, after any wrap.
        Rounding rounding = Rounding::toward_zero;
        int result_bits = 0;
        std::uint32_t word = 0;
        double rounding_error = 0;  ///< The word's value less `sum`.
    };

    /// An operand or a C that the unit reads as another number: a tf32, or a flushed subnormal.
    struct DroppedBits {
        char operand = 'a';
        std::size_t k = 0;
        std::uint32_t word = 0;
        std::uint32_t used = 0;
    };

    Operation operation;
    Target target;
    std::optional<Datapath> datapath;  ///< The one in use. Integer operations have none.
    std::size_t k = 0;
    int c_shift = 0;
    std::vector<DroppedBits> dropped;
    std::vector<Step> steps;
    std::uint32_t word = 0;  ///< What `dot` returns.

    /// All the products and C added exactly: as the nearest double, and rounded once to D's format,
    /// to nearest even. An integer sum is wrapped or saturated once.
    double exact = 0;
    std::uint32_t exact_word = 0;
    /// The steps from `exact_word` up to `word`. None for a NaN, or floats of opposite signs.
    std::optional<std::int64_t> ulps;
};

}  // namespace tcgen05
