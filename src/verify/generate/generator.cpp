#include <tcgen05/generate.h>

#include <algorithm>
#include <vector>

#include <tcgen05/explain.h>
#include <tcgen05/mma.h>

#include "core/arithmetic/rules.h"
#include "core/arithmetic/sparsity.h"
#include "core/mma/view_rules.h"
#include "core/support/text.h"
#include "verify/explain/operands.h"
#include "verify/generate/floats.h"
#include "verify/generate/words.h"

namespace tcgen05 {
namespace {

constexpr std::size_t max_generated_words = std::size_t{1} << 24;

using generate::Random;

/// With more, fewer words of D would have their row and column from the same test case.
constexpr std::size_t cases_per_tile = 4;

TestVector vector_of_zeros(const GeneratorConfig& config) {
    const Operation& operation = config.operation;
    TestVector vector;
    vector.operation = operation;
    vector.target = config.target;
    vector.datapath = config.datapath;
    vector.a = Matrix(operation.a_type, config.m, stored_k(operation, config.k));
    vector.b = Matrix(operation.b_type, config.k, config.n);
    vector.c = Matrix(operation.d_type, config.m, config.n);
    vector.d = vector.c;
    if (operation.scale_type) {
        vector.scale_a = Matrix(*operation.scale_type, config.m, scale_blocks(operation, config.k));
        vector.scale_b = Matrix(*operation.scale_type, config.n, scale_blocks(operation, config.k));
    }
    if (operation.sparse)
        vector.metadata = Matrix(32, config.m, metadata_words(operation, config.k));
    return vector;
}

/// Most rows after the first `patterns` repeat one of those.
void fill_metadata(Random& random, TestVector& vector, std::size_t patterns) {
    const std::vector<unsigned> legal = legal_nibbles(vector.operation, vector.target).items();
    Matrix& metadata = vector.metadata;
    for (std::size_t row = 0; row < metadata.rows(); ++row) {
        const bool repeats = row >= patterns && !random.one_in(4);
        for (std::size_t column = 0; column < metadata.columns(); ++column) {
            std::uint32_t word = 0;
            for (std::size_t i = 0; i < nibbles_per_word; ++i) {
                word = word << 4 | legal[random.below(legal.size())];
            }
            metadata.set(row, column, repeats ? metadata.get(row % patterns, column) : word);
        }
    }
}

void fill_uniformly(Random& random, Format format, const MutableView& words) {
    // Bit 7 of a ue4m3 is no part of its value, and PTX wants it clear.
    const std::uint32_t mask = low_bits(format == Format::ue4m3 ? 7 : info(format).bits);
    for (std::size_t row = 0; row < words.rows; ++row) {
        for (std::size_t column = 0; column < words.columns; ++column) {
            words.set(row, column, random.word() & mask);
        }
    }
}

/// Each row is uniform, one extreme throughout, or a mixture of extremes.
void fill_integer_rows(Random& random, Format format, const MutableView& words) {
    const std::uint32_t all = low_bits(info(format).bits);
    const auto extreme = [&] { return random.one_of({0U, 1U, all / 2, all / 2 + 1, all, all}); };
    fill_uniformly(random, format, words);
    for (std::size_t row = 0; row < words.rows; ++row) {
        if (random.one_in(3)) continue;
        const bool mixed = random.coin();
        const std::uint32_t first = extreme();
        for (std::size_t k = 0; k < words.columns; ++k)
            words.set(row, k, mixed ? extreme() : first);
    }
}

/// C, or the final sum, is at or near zero or a limit of s32.
void fill_integers(Random& random, TestVector& vector) {
    fill_integer_rows(random, vector.operation.a_type, vector.a);
    fill_integer_rows(random, vector.operation.b_type, vector.b.view().transposed());
    mma(vector.request(vector.d));
    for (std::size_t row = 0; row < vector.c.rows(); ++row) {
        for (std::size_t column = 0; column < vector.c.columns(); ++column) {
            std::uint32_t c =
                random.one_of({0x7fffffffU, 0x7fffffffU, 0x80000000U, 0x80000000U, 0U});
            if (random.coin()) c -= vector.d.get(row, column);
            const int reach = random.one_of({0, 1, 1, 1 << 8, 1 << 16, 1 << 29});
            vector.c.set(row, column,
                         c + static_cast<std::uint32_t>(random.between(-reach, reach)));
        }
    }
}

}  // namespace

Generator::Generator(const GeneratorConfig& config) : config_(config) {
    const Operation& operation = config.operation;
    require_legal(operation, config.target, config.datapath.has_value());
    if (config.datapath) require_legal(operation, *config.datapath);
    if (config.stimulus != Stimulus::corners && config.stimulus != Stimulus::uniform) {
        fail(ErrorCode::value, "unknown stimulus number ", static_cast<int>(config.stimulus));
    }
    if (config.k == 0) config_.k = instruction_k(operation);
    const std::size_t m = config.m;
    const std::size_t n = config.n;
    const std::size_t k = config_.k;
    if (m == 0 || n == 0)
        fail(ErrorCode::shape, "M x N is ", m, " x ", n, ", but neither may be 0");
    if (std::max(m, n) > max_generated_words / k || m > max_generated_words / n) {
        fail(ErrorCode::limit, "M x N x K is ", m, " x ", n, " x ", k,
             ", but no matrix of a generated vector may exceed ", max_generated_words, " words");
    }
    if (k > max_explained_k)
        fail(ErrorCode::limit, "K is ", k, ", but the limit is ", max_explained_k);
    if (operation.sparse) require_whole_chunks(operation, k);
}

TestVector Generator::at(std::uint64_t index) const {
    const Operation& operation = config_.operation;
    Random random(config_.seed, index);
    TestVector vector = vector_of_zeros(config_);
    const bool uniform = config_.stimulus == Stimulus::uniform;
    const bool integer = operation.d_type == Format::s32;
    const std::size_t cases = std::min({cases_per_tile, config_.m, config_.n});
    if (operation.sparse) fill_metadata(random, vector, uniform || integer ? config_.m : cases);
    if (uniform) {
        fill_uniformly(random, operation.a_type, vector.a);
        fill_uniformly(random, operation.b_type, vector.b);
        fill_uniformly(random, operation.d_type, vector.c);
        if (operation.scale_type) {
            fill_uniformly(random, *operation.scale_type, vector.scale_a);
            fill_uniformly(random, *operation.scale_type, vector.scale_b);
        }
    } else if (integer) {
        fill_integers(random, vector);
    } else {
        generate::fill_floats(random, vector, cases);
    }
    mma(vector.request(vector.d));
    return vector;
}

}  // namespace tcgen05
