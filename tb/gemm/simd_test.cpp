// The SIMD conversions against the scalar rules, on every engine and in every layout.
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <random>

#include <tcgen05/gemm.h>
#include <tcgen05/quantise.h>

#include "core/arithmetic/host_modes.h"
#include "gemm/losses.h"
#include "support/random_operands.h"

namespace tcgen05::tb {
namespace {

constexpr std::array signed_floats{Format::f32,  Format::tf32, Format::bf16,
                                   Format::f16,  Format::e5m2, Format::e4m3,
                                   Format::e3m2, Format::e2m3, Format::e2m1};

std::vector<std::uint32_t> held_words(const Matrix& matrix) { return words_of(matrix); }

void on_every_engine(const std::function<void()>& body) {
    const char* given = std::getenv("TCGEN05_ENGINE");
    const std::string before = given != nullptr ? given : "";
    for (const std::string_view engine : engines()) {
        SCOPED_TRACE(engine);
        setenv("TCGEN05_ENGINE", std::string(engine).c_str(), 1);
        body();
    }
    setenv("TCGEN05_ENGINE", before.c_str(), 1);
}

/// Words of f32, bf16 or f16 at an odd address, and their values as f64, which takes no SIMD.
class Sample {
public:
    Sample(Format format, const std::vector<std::uint32_t>& words, std::size_t rows,
           bool by_columns)
        : bytes_(1 + 4 * words.size()) {
        const std::size_t columns = words.size() / rows;
        const std::size_t down = by_columns ? 1 : columns;
        const std::size_t across = by_columns ? rows : 1;
        const MutableView view{
            &bytes_[1], bytes_.size() - 1, info(format).bits, rows, columns, down, across};
        for (std::size_t i = 0; i < words.size(); ++i) {
            view.set(i / columns, i % columns, words[i]);
            values.push_back(decode(format, words[i]));
        }
        const Dtype narrow = format == Format::bf16 ? Dtype::bf16 : Dtype::f16;
        array = {view.data,       view.size_bytes, format == Format::f32 ? Dtype::f32 : narrow,
                 {rows, columns}, {down, across},  {}};
        doubles = array_of(values, Dtype::f64, rows, columns);
    }

    std::vector<double> values;
    Array array, doubles;

private:
    std::vector<std::uint8_t> bytes_;
};

void expect_scalar_words(Format source, std::vector<std::uint32_t> words, Format format,
                         Overflow overflow) {
    for (std::uint32_t& word : words) {
        if (info(format).specials == Specials::none && std::isnan(decode(source, word))) word = 0;
    }
    const Sample sample(source, words, 16, overflow == Overflow::saturate);
    for (std::size_t i = 0; i < words.size(); ++i)
        words[i] = encode(format, sample.values[i], overflow);
    on_every_engine([&] {
        EXPECT_TRUE(held_words(encode(format, sample.array, overflow)) == words)
            << name(source) << " to " << name(format);
    });
}

TEST(SimdRounding, EveryBf16AndF16GivesTheScalarWord) {
    std::vector<std::uint32_t> all(1 << 16);
    for (std::uint32_t word = 0; word < all.size(); ++word) all[word] = word;
    for (const Format format : signed_floats) {
        expect_scalar_words(Format::bf16, all, format, Overflow::special);
        expect_scalar_words(Format::f16, all, format, Overflow::saturate);
    }
}

/// In every binade, f32 words at and beside the ties of every precision.
std::vector<std::uint32_t> near_ties() {
    std::mt19937 random(22);
    std::vector<std::uint32_t> words;
    for (std::uint32_t exponent = 0; exponent < 256; ++exponent) {
        for (int bit = 11; bit < 24; ++bit) {
            const auto any = static_cast<std::uint32_t>(random());
            for (const std::uint32_t fraction : {any, any ^ (2U << bit), 0x7fffffU}) {
                const std::uint32_t tie = ((fraction >> bit | 1) << bit & 0x7fffff) | exponent
                                                                                          << 23;
                for (const std::uint32_t word : {tie - 1, tie, tie + 1})
                    words.push_back(word ^ (any & 1) << 31);
            }
        }
    }
    return words;
}

TEST(SimdRounding, F32AtAndBesideTiesGivesTheScalarWord) {
    const std::vector<std::uint32_t> words = near_ties();
    for (const Format format : signed_floats) {
        for (const Overflow overflow : {Overflow::special, Overflow::saturate}) {
            expect_scalar_words(Format::f32, words, format, overflow);
        }
    }
}

TEST(SimdRounding, HostModesChangeNoBit) {
    const Sample sample(Format::f32, near_ties(), 16, false);
    const auto convert_all = [&] {
        return std::tuple(
            held_words(encode(Format::bf16, sample.array)),
            held_words(quantise({Format::e2m1, Format::ue4m3, 16}, sample.array).elements),
            held_words(quantise(BlockFormat{}, sample.array).elements));
    };
    const auto expected = convert_all();
    in_every_host_mode([&] { EXPECT_TRUE(convert_all() == expected); });
}

TEST(SimdRounding, AnErrorNamesTheFirstBadValue) {
    std::vector<std::uint32_t> words(std::size_t{32} * 64);
    words[3 * 64 + 37] = words[20 * 64 + 2] = 0x7fc00000;
    for (const bool by_columns : {false, true}) {
        try {
            encode(Format::e2m1, Sample(Format::f32, words, 32, by_columns).array);
            ADD_FAILURE();
        } catch (const Error& error) {
            EXPECT_STREQ(error.what(), "values, row 3, column 37: e2m1 cannot hold a NaN");
        }
    }
}

/// Normal values, with stretches that are zero, tiny, huge and, if asked, not finite.
std::vector<std::uint32_t> uneven_words(Format format, std::size_t count, bool all_finite) {
    std::mt19937 random(23);
    std::normal_distribution<double> normal;
    const std::array<double, 8> sizes{1, 1,       0.01,     30,
                                      0, 0x1p-20, 0x1p-130, all_finite ? 1 : 0x1p120};
    std::vector<std::uint32_t> words(count);
    double size = 1;
    for (std::size_t i = 0; i < count; ++i) {
        if (i % 96 == 0) size = sizes.at(random() % sizes.size());
        const double odd = i % 2 == 0 ? std::nan("") : -HUGE_VAL;
        words[i] = encode(format, !all_finite && i % 1511 == 700 ? odd : size * normal(random));
    }
    return words;
}

void for_uneven_samples(const std::function<void(const Sample&)>& body) {
    // Each crosses a run's end in its order of memory, and ends in part of a block.
    body(Sample(Format::f32, uneven_words(Format::f32, std::size_t{17} * 1061, false), 17, false));
    body(Sample(Format::f32, uneven_words(Format::f32, std::size_t{1061} * 35, true), 1061, true));
    body(
        Sample(Format::bf16, uneven_words(Format::bf16, std::size_t{131} * 133, false), 131, true));
    body(Sample(Format::f16, uneven_words(Format::f16, std::size_t{131} * 133, true), 131, false));
}

TEST(SimdQuantise, EveryEngineAndLayoutGivesTheWordsOfScalarRows) {
    using Quantiser = std::function<Quantised(const Array&)>;
    const auto blocks = [](BlockFormat format, std::optional<float> scale = {}) -> Quantiser {
        return [=](const Array& values) {
            BlockFormat lossy = format;
            lossy.accepts_losses = true;
            return quantise(lossy, values, scale, 2);
        };
    };
    const auto under = [](Recipe recipe, Format type) -> Quantiser {
        return [=](const Array& values) { return quantise(recipe, type, values, true, {}, 2); };
    };
    const std::vector<Quantiser> quantisers{
        blocks({}),
        blocks({Format::e2m3, Format::ue8m0, 24, ScaleRounding::up}),
        blocks({Format::e2m1, Format::ue4m3, 16}),
        blocks({Format::e2m1, Format::ue4m3, 16}, 0x1p-143F),
        under(Recipe::per_tensor, Format::e4m3),
        under(Recipe::per_row, Format::e5m2),
        under(Recipe::per_block, Format::e4m3)};
    const auto parts = [](const Quantised& result) {
        return std::tuple(words_of(result.elements), words_of(result.scales), result.tensor_scale);
    };
    for_uneven_samples([&](const Sample& sample) {
        for (std::size_t i = 0; i < quantisers.size(); ++i) {
            std::vector<decltype(parts({}))> results;
            on_every_engine([&] {
                // The reference comes last, and gives the scalar rules' words.
                results.push_back(parts(quantisers[i](sample.array)));
            });
            EXPECT_TRUE(results.back() == parts(quantisers[i](sample.doubles))) << i;
            for (const auto& result : results) EXPECT_TRUE(result == results.back()) << i;
        }
    });
}

void expect_scalar_losses(const Sample& sample, const ScaledWords& words) {
    const auto counts = [](const ConversionLoss& loss) {
        return std::tuple(loss.counts.flushed, loss.counts.clipped, loss.nonzero, loss.overflowed,
                          std::abs(loss.largest_clipped), loss.lines, loss.underflowed_lines,
                          loss.flushed_lines);
    };
    const ConversionLoss expected = measure_loss({sample.doubles, "A"}, words, {});
    on_every_engine([&] {
        const ConversionLoss loss = measure_loss({sample.array, "A"}, words, {2, {}});
        EXPECT_EQ(counts(loss), counts(expected));
        EXPECT_NEAR(loss.squares, expected.squares, 1e-12 * expected.squares);
        EXPECT_NEAR(loss.underflow_squares, expected.underflow_squares,
                    1e-12 * expected.underflow_squares);
    });
}

TEST(SimdLosses, EveryEngineAndLayoutCountsAsTheScalarRule) {
    for_uneven_samples([](const Sample& sample) {
        ScaledWords cast;
        cast.type = Format::e4m3;
        cast.elements = to_words({sample.array, "A"}, cast.type, {});
        expect_scalar_losses(sample, cast);
        Quantised blocks = quantise({Format::e2m1, Format::ue4m3, 16, ScaleRounding::down, true},
                                    sample.array, 0.01F);
        expect_scalar_losses(sample, {Words(std::move(blocks.elements)), Format::e2m1,
                                      Words(std::move(blocks.scales)), Format::ue4m3, 16, 0.01F});
    });
}

TEST(SimdEpilogue, EveryEngineStoresAndWarnsAsTheReference) {
    const Sample a(Format::f32, uneven_words(Format::f32, std::size_t{40} * 96, true), 40, false);
    const Sample c(Format::f32, uneven_words(Format::f32, std::size_t{40} * 40, false), 40, false);
    GemmRequest request;
    request.operation = parse_operation("bf16");
    request.a.elements = a.array;
    request.b.elements = a.array.transposed();
    request.c = c.array;
    request.alpha = 0.3F;
    request.recipe = Recipe::cast;
    for (const Format type : {Format::f32, Format::bf16, Format::f16, Format::e4m3}) {
        request.out_type = type;
        std::vector<GemmResult> results;
        on_every_engine([&] { results.push_back(gemm(request)); });
        for (const GemmResult& result : results) {
            EXPECT_EQ(words_of(result.d), words_of(results.back().d));
            EXPECT_EQ(result.warnings, results.back().warnings);
        }
    }
}

TEST(Workers, ACheckBetweenTasksStopsEveryConversion) {
    const std::vector<float> row(std::size_t{1} << 20);
    const Array values = array_of(row, Dtype::f32, 1, row.size());
    int calls = 0;
    {
        const BetweenTasks check([&] {
            if (++calls % 2 == 0) throw std::runtime_error("stop");
        });
        EXPECT_THROW(encode(Format::bf16, values), std::runtime_error);
        EXPECT_THROW(quantise(BlockFormat{}, values), std::runtime_error);
    }
    encode(Format::bf16, values);
    EXPECT_EQ(calls, 4);
}

}  // namespace
}  // namespace tcgen05::tb
