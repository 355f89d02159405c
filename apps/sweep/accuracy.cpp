#include "sweep/accuracy.h"

#include <cstring>
#include <random>

#include "core/arithmetic/sparsity.h"
#include "core/mma/parts.h"
#include "core/support/integers.h"
#include "core/support/text.h"
#include "gemm/blocks.h"

namespace tcgen05::cli {
namespace {

constexpr std::size_t max_sample_elements = std::size_t{1} << 26;

/// The standard fixes the bits of `mt19937_64`, but not its distributions. These use only integer
/// sums and exact scalings, so every platform draws the same values.
float draw_value(std::mt19937_64& random, Distribution distribution) {
    if (distribution == Distribution::uniform) return static_cast<float>(random() >> 40) * 0x1p-24F;
    // Twelve uniform values sum to nearly a standard normal one, within 6 of zero.
    std::int32_t sum = -6 * 0xfffff;
    for (int i = 0; i < 4; ++i) {
        const std::uint64_t bits = random();
        for (const int shift : {0, 20, 40})
            sum += static_cast<std::int32_t>(bits >> shift & 0xfffff);
    }
    return static_cast<float>(sum) * 0x1p-20F;
}

std::vector<float> draw_values(std::size_t count, std::uint64_t seed, Distribution distribution) {
    std::mt19937_64 random(seed);
    std::vector<float> values(count);
    for (float& value : values) value = draw_value(random, distribution);
    return values;
}

/// Zeroes the second half of each chunk, which every sparse operation can compress.
void prune_rows(std::vector<float>& values, std::size_t k, std::size_t chunk) {
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (i % k % chunk >= chunk / 2) values[i] = 0;
    }
}

/// Copies `count` rows, spaced as evenly as whole rows allow, into `storage`.
Array sampled_rows(const Array& array, std::size_t count, std::vector<char>& storage) {
    const Grid grid(array, "the operand");
    const auto item_bytes = static_cast<std::size_t>(grid.items.container_bits / 8);
    storage.resize(count * grid.columns() * item_bytes);
    for (std::size_t row = 0; row < count; ++row) {
        for (std::size_t column = 0; column < grid.columns(); ++column) {
            const std::size_t from = grid.items.index(row * grid.rows() / count, column);
            std::memcpy(&storage[(row * grid.columns() + column) * item_bytes],
                        static_cast<const char*>(grid.items.data) + from * item_bytes, item_bytes);
        }
    }
    Array sample = array_of(storage, array.dtype, count, grid.columns());
    sample.was_void = array.was_void;
    return sample;
}

/// NVFP4's, from the whole operand: an outlier outside the sample coarsens the sample's scales too.
std::optional<float> tensor_scale_of(const Array& whole, const Operation& operation,
                                     unsigned threads) {
    const Grid grid(whole, "the operand");
    if (operation.scale_type != Format::ue4m3 || !grid.holds_floats()) return std::nullopt;
    return default_tensor_scale(operation.a_type, grid, {threads, {}});
}

std::optional<double> total_error_of(const GemmRequest& request, const ErrorStatistics& total) {
    const bool has_values = Grid(request.a.elements, "A").holds_floats() &&
                            Grid(request.b.elements, "B").holds_floats();
    if (!has_values || total.not_finite > 0 || total.mean_magnitude == 0) return std::nullopt;
    return total.mean / total.mean_magnitude;
}

}  // namespace

std::size_t chain_k(const SweepPoint& point) {
    const std::size_t k = point.workload->k;
    const std::size_t step = k_granule(point.settings());
    const std::size_t parts = point.tile ? std::max<std::size_t>(point.tile->split_k, 1) : 1;
    const std::size_t part_k = ceil_div(ceil_div(k, step), parts) * step;
    return std::min({k, part_k, point.restart_k != 0 ? point.restart_k : k});
}

Accuracy measure_accuracy(const SweepPoint& point, std::size_t sample, unsigned threads) {
    const Workload& work = *point.workload;
    // Only the instruction's A can be sparse, so weights in B are pruned by computing D transposed.
    const bool transposed = point.operation.sparse && work.weights == Weights::b;
    const std::size_t m = std::min(transposed ? work.n : work.m, sample);
    const std::size_t n = std::min(transposed ? work.m : work.n, sample);
    if (std::max({m * work.k, work.k * n, m * n}) > max_sample_elements) {
        fail(ErrorCode::limit, "a matrix of the sample would have more than ", max_sample_elements,
             " elements: lower error_sample");
    }
    GemmRequest request;
    request.operation = point.operation;
    if (transposed) std::swap(request.operation.a_type, request.operation.b_type);
    request.target = point.target;
    request.datapath = point.datapath();
    request.restart_k = chain_k(point) < work.k ? chain_k(point) : 0;
    request.out_type = point.out_type;
    std::vector<float> a;
    std::vector<float> b;
    std::vector<char> a_sample;
    std::vector<char> b_sample;
    if (work.data) {
        const Array whole_a = transposed ? work.data->b.transposed() : work.data->a;
        const Array whole_b = transposed ? work.data->a.transposed() : work.data->b;
        request.a.elements = sampled_rows(whole_a, m, a_sample);
        request.b.elements = sampled_rows(whole_b.transposed(), n, b_sample).transposed();
        request.a.elements.name = whole_a.name;
        request.b.elements.name = whole_b.name;
        request.a.tensor_scale = tensor_scale_of(whole_a, point.operation, threads);
        request.b.tensor_scale = tensor_scale_of(whole_b, point.operation, threads);
    } else {
        a = draw_values(m * work.k, point.seed, point.distribution);
        b = draw_values(work.k * n, ~point.seed, point.distribution);
        if (point.operation.sparse) prune_rows(a, work.k, chunk_k(point.operation));
        request.a.elements = array_of(a, Dtype::f32, m, work.k);
        request.b.elements = array_of(b, Dtype::f32, work.k, n);
    }
    GemmOptions options;
    options.host.threads = threads;
    options.measure_error = true;
    options.report_losses = true;
    const GemmResult result = gemm(request, options);
    const GemmError error = result.error.value_or(GemmError{});
    Accuracy accuracy{
        transposed ? n : m, transposed ? m : n, error, total_error_of(request, error.total), {}};
    for (const std::string& warning : result.warnings) {
        // Only the first sentence: the advice that follows is about `gemm`'s options.
        accuracy.warnings.push_back(warning.substr(0, warning.find(". ")));
    }
    return accuracy;
}

}  // namespace tcgen05::cli
