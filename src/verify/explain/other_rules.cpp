#include "verify/explain/other_rules.h"

#include <limits>

#include <tcgen05/matrix.h>
#include <tcgen05/mma.h>

#include "core/arithmetic/adder.h"
#include "core/arithmetic/problem.h"
#include "core/arithmetic/sparsity.h"
#include "verify/explain/wording.h"

namespace tcgen05 {
namespace {

/// A scale whose exponent field is 0 counts as zero: ue8m0's 2^-127, or a subnormal of ue4m3.
std::uint32_t word_with_smallest_scales_as_zero(TestVector operands, const FormatInfo& scale) {
    const std::size_t block = stored_k(operands.operation, scale_block_k(operands.operation));
    const auto is_small = [&](const Matrix& scales, std::size_t k) {
        return (scales.get(0, k / block) & nan_magnitude(scale)) >> scale.fraction_bits == 0;
    };
    for (std::size_t k = 0; k < operands.a.columns(); ++k) {
        if (!unpack(info(operands.operation.a_type), operands.a.get(0, k)).is_finite()) continue;
        if (is_small(operands.scale_a, k) || is_small(operands.scale_b, k)) operands.a.set(0, k, 0);
    }
    return dot(operands.request());
}

/// The halves of each chunk of A change places, as they do if a nibble's two indices do.
std::uint32_t word_with_indices_swapped(TestVector operands) {
    const std::size_t half = chunk_k(operands.operation) / 4;
    const Matrix a = operands.a;
    for (std::size_t k = 0; k < a.columns(); ++k) operands.a.set(0, k, a.get(0, k ^ half));
    return dot(operands.request());
}

Format with_other_signedness(Format format) {
    if (info(format).bits == 4) return format == Format::u4 ? Format::s4 : Format::u4;
    return format == Format::u8 ? Format::s8 : Format::u8;
}

std::uint32_t word_saturated_at_each_product(const Explanation& own, std::uint32_t c) {
    using Limits = std::numeric_limits<std::int32_t>;
    std::int64_t sum = unpack_integer(info(Format::s32), c);
    for (const Step& step : own.steps) {
        for (const Term& term : step.terms) {
            if (wording::is_addend(term.source)) continue;
            sum = std::clamp<std::int64_t>(sum + static_cast<std::int64_t>(term.value.to_double()),
                                           Limits::min(), Limits::max());
        }
    }
    return static_cast<std::uint32_t>(sum);
}

class MistakeSearch {
public:
    MistakeSearch(std::uint32_t got, const TestVector& operands)
        : got_(got),
          operands_(operands),
          request_(operands.request()),
          own_(explain(request_)),
          format_(info(operands.operation.d_type)),
          c_(request_.c.empty() ? 0 : request_.c.get(0, 0)) {}

    std::vector<std::string> run() {
        Request without_c = request_;
        without_c.c = {};
        const std::uint32_t products = dot(without_c);
        if (own_.datapath) {
            try_floats(*own_.datapath, products);
        } else {
            try_integers();
        }
        if (own_.operation.sparse && own_.operation.kind != Kind::tf32) {
            attempt("the two indices of each metadata nibble swapped",
                    word_with_indices_swapped(operands_));
        }
        attempt("C left out", products);
        attempt("the exact sum, rounded once", own_.exact_word);
        return found_;
    }

private:
    void attempt(std::string_view description, std::uint32_t word) {
        if (word == got_) found_.emplace_back(description);
    }

    void try_floats(const Datapath& path, std::uint32_t products) {
        if (const std::optional<Format> scale = own_.operation.scale_type) {
            attempt(scale == Format::ue8m0 ? "the scale 00 read as zero, not as 2^-127"
                                           : "subnormal scales flushed to zero",
                    word_with_smallest_scales_as_zero(operands_, info(*scale)));
        }
        if (own_.c_shift != 0 || path.schedule != Schedule::chain) return;
        // Unlike `CEntry::after_rounding`, once for all of K and with a rounding of its own.
        attempt("C added afterwards, to nearest even",
                StepAdder(ieee_addition(format_), format_, nullptr)
                    .addition({unpack(format_, products)}, {unpack(format_, c_)}));
    }

    /// Every target with an integer operation has all its signs and both kinds of overflow.
    void try_integers() {
        Request other = request_;
        other.operation.saturate = !other.operation.saturate;
        attempt(other.operation.saturate ? "saturation" : "wrapping", dot(other));
        attempt("saturation after each product", word_saturated_at_each_product(own_, c_));
        for (const std::string_view wrong : {"A", "B", "A and B"}) {
            other = request_;
            if (wrong != "B")
                other.operation.a_type = with_other_signedness(other.operation.a_type);
            if (wrong != "A")
                other.operation.b_type = with_other_signedness(other.operation.b_type);
            attempt(concat(wrong, " read with the other signedness"), dot(other));
        }
    }

    std::uint32_t got_;
    const TestVector& operands_;
    Request request_;
    Explanation own_;
    const FormatInfo& format_;
    std::uint32_t c_;
    std::vector<std::string> found_;
};

}  // namespace

std::vector<std::string> mistakes_giving(std::uint32_t got, const TestVector& operands) {
    return MistakeSearch(got, operands).run();
}

}  // namespace tcgen05
