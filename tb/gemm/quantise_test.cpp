// The expected words are worked out by hand from the rules in docs/gemm.md.
#include <limits>

#include <tcgen05/quantise.h>

#include "core/arithmetic/expect_error.h"
#include "core/arithmetic/host_modes.h"
#include "support/random_operands.h"

namespace tcgen05::tb {
namespace {

using tb::words_of;
using WordList = std::vector<std::uint32_t>;
using ValueList = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr BlockFormat mx_pairs{Format::e2m1, Format::ue8m0, 2};
constexpr BlockFormat nv_pairs{Format::e2m1, Format::ue4m3, 2};

Quantised row_in(BlockFormat format, const ValueList& values,
                 std::optional<float> tensor_scale = {}) {
    format.accepts_losses = true;
    return quantise(format, array_of(values, Dtype::f64, 1, values.size()), tensor_scale);
}

TEST(Quantise, MxPutsTheLargestInTheTopBinadeAndClampsIt) {
    const std::vector<std::tuple<Format, unsigned, double>> types{{Format::e5m2, 15, 57344},
                                                                  {Format::e4m3, 8, 448},
                                                                  {Format::e3m2, 4, 28},
                                                                  {Format::e2m3, 2, 7.5},
                                                                  {Format::e2m1, 2, 6}};
    for (const auto& [type, emax, largest] : types) {
        const Quantised result = row_in({type, Format::ue8m0, 2}, {-1.999, 1, 2});
        const double top = 1U << emax;
        EXPECT_EQ(words_of(result.scales), (WordList{127 - emax, 128 - emax}));
        EXPECT_EQ(decode(type, result.elements), (ValueList{-largest, top, top}));
        EXPECT_FALSE(result.tensor_scale);
    }
}

TEST(Quantise, MxRoundsTiesToEven) {
    const Quantised result = row_in({Format::e2m1}, {5, 2.5, 3.5, 0.25, 0.75, 2.5000000001});
    EXPECT_EQ(decode(Format::e2m1, result.elements), (ValueList{4, 2, 4, 0, 1, 3}));
}

TEST(Quantise, MxAtTheEndsOfTheRange) {
    const Quantised result =
        row_in(mx_pairs, {0, -0.0, 1, nan, -infinity, 1, 0x1p-128, 0, 0x1p129, 0, 0x1p130, 0});
    EXPECT_EQ(words_of(result.scales), (WordList{0, 0xff, 0xff, 0, 0xfe, 0xff}));
    EXPECT_EQ(words_of(result.elements), (WordList{0, 8, 0, 0, 0, 0, 1, 0, 6, 0, 0, 0}));
}

TEST(Quantise, Nvfp4HasTwoLevels) {
    // The tensor scale is 672 / 2688. 10 / 1.5 rounds to 6.5, and 2.75 / 1.625 to 1.5.
    const Quantised result = row_in(nv_pairs, {672, -112, 10, 2.75, 0, 0, 1e-4, 0, 1.5});
    EXPECT_EQ(result.tensor_scale, 0.25F);
    EXPECT_EQ(decode(Format::ue4m3, result.scales), (ValueList{448, 6.5, 1, 0x1p-9, 1}));
    EXPECT_EQ(decode(Format::e2m1, result.elements), (ValueList{6, -1, 6, 1.5, 0, 0, 0, 0, 6}));
}

TEST(Quantise, Nvfp4KeepsABlockFarBelowTheLargest) {
    // The words are those of NVIDIA's Model Optimizer 0.49.
    const Quantised result = row_in(nv_pairs, {2688, 0, 0.005, -0.002});
    EXPECT_EQ(words_of(result.scales), (WordList{126, 1}));
    EXPECT_EQ(words_of(result.elements), (WordList{7, 0, 5, 10}));
}

TEST(Quantise, Nvfp4KeepsNanAndInfinityInTheirBlocks) {
    const Quantised result = row_in(nv_pairs, {infinity, 1, 1, nan, 2688, 0});
    EXPECT_EQ(result.tensor_scale, 1.0F);
    EXPECT_EQ(words_of(result.scales), (WordList{0x7f, 0x7f, 0x7e}));
    EXPECT_EQ(row_in(nv_pairs, {0, 0}).tensor_scale, 1.0F);
}

TEST(Quantise, AGivenTensorScaleMaySaturate) {
    const Quantised result = row_in(nv_pairs, {1e6, 896, 12, 2}, 2.0F);
    EXPECT_EQ(result.tensor_scale, 2.0F);
    EXPECT_EQ(decode(Format::ue4m3, result.scales), (ValueList{448, 1}));
    EXPECT_EQ(decode(Format::e2m1, result.elements), (ValueList{6, 1, 6, 1}));
}

TEST(Quantise, IgnoresTheHostsModes) {
    const std::vector<float> subnormal{0x1p-127F};
    const ValueList one{1};
    in_every_host_mode([&] {
        EXPECT_EQ(row_in(nv_pairs, one).tensor_scale, 0x1.861862p-12F);
        EXPECT_EQ(quantise(mx_pairs, array_of(subnormal, Dtype::f32, 1, 1)).elements.get(0, 0), 2U);
    });
}

TEST(Quantise, RefusesWhatHasNoRule) {
    expect_error(ErrorCode::operation, "element_type is bf16", [] { row_in({Format::bf16}, {1}); });
    expect_error(ErrorCode::operation, "scale_type is f32", [] {
        row_in({Format::e4m3, Format::f32}, {1});
    });
    expect_error(ErrorCode::value, "block_k is 0", [] {
        row_in({Format::e4m3, Format::ue8m0, 0}, {1});
    });
    expect_error(ErrorCode::operation, "only with NVFP4", [] { row_in(mx_pairs, {1}, 1.0F); });
    expect_error(ErrorCode::value, "positive and finite", [] { row_in(nv_pairs, {1}, 0.0F); });
    const ValueList three(3);
    expect_error(ErrorCode::buffer, "too short",
                 [&] { quantise({}, array_of(three, Dtype::f64, 2, 2)); });
}

}  // namespace
}  // namespace tcgen05::tb
