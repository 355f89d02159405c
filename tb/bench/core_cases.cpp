// Measurements through the public `mma`, packing and checks included.
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <random>

#include <tcgen05/named_datapaths.h>
#include <tcgen05/quantise.h>

#include "bench/bench.h"
#include "support/random_operands.h"

namespace tcgen05::bench {
namespace {

using tb::Operands;

constexpr std::array samples{"tf32", "bf16", "f16.f16.f16.f16", "e4m3", "e3m2", "nvfp4", "s8"};

struct Case {
    Operation operation;
    std::size_t m = side;
    std::size_t n = side;
    std::size_t k = side;
    Target target{};
    HostOptions options{};
    std::function<void(Operands&)> change{};
    bool as_weights = false;  ///< B is stored N x K, and 4-bit elements two to a byte.
};

Matrix stored_as(const View& words, int container_bits) {
    Matrix result(container_bits, words.rows, words.columns);
    for (std::size_t row = 0; row < words.rows; ++row) {
        for (std::size_t column = 0; column < words.columns; ++column) {
            result.set(row, column, words.get(row, column));
        }
    }
    return result;
}

/// The exact kernel's speed depends on how the scales vary, so these come from the quantiser.
void quantise_normal_data(Operands& operands) {
    const Operation& operation = operands.operation;
    std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same data in every run.
    std::normal_distribution<float> normal;
    const auto quantised = [&](Format type, std::size_t lines, std::size_t k, std::size_t block) {
        std::vector<float> values(lines * k);
        for (float& value : values) value = normal(random);
        return quantise({type, operation.scale_type.value_or(Format::ue8m0), block},
                        array_of(values, Dtype::f32, lines, k));
    };
    const std::size_t block = scale_block_k(operation);
    Quantised a = quantised(operation.a_type, operands.a.rows(), operands.a.columns(),
                            operation.sparse ? block / 2 : block);
    Quantised b = quantised(operation.b_type, operands.b.columns(), operands.b.rows(), block);
    // C is normal too, in the accumulator's units, which lack the tensor scales.
    const float unit = a.tensor_scale.value_or(1) * b.tensor_scale.value_or(1);
    for (std::size_t row = 0; row < operands.c.rows(); ++row) {
        for (std::size_t column = 0; column < operands.c.columns(); ++column) {
            operands.c.set(row, column, encode(Format::f32, normal(random) / unit));
        }
    }
    operands.a = std::move(a.elements);
    operands.b = stored_as(b.elements.view().transposed(), 8);
    operands.scale_a = std::move(a.scales);
    operands.scale_b = std::move(b.scales);
}

Work work_of(const Case& each) {
    Operands operands = tb::random_operands(each.operation, each.m, each.n, each.k,
                                            tb::Data::normal, 1, each.target);
    if (each.operation.scale_type) quantise_normal_data(operands);
    if (each.change) each.change(operands);
    if (each.as_weights) {
        const int bits = info(each.operation.b_type).bits;
        operands.b = stored_as(operands.b.view().transposed(), bits == 6 ? 8 : bits);
    }
    return [operands = std::move(operands), each]() mutable {
        Request request = operands.request();
        if (each.as_weights) request.b = request.b.transposed();
        mma(request, each.options);
    };
}

Subject subject(const Case& each) {
    return {static_cast<double>(each.m * each.n * each.k), [each] { return work_of(each); }};
}

bool is_narrow(const Operation& operation) {
    return info(operation.a_type).bits <= 6 && info(operation.b_type).bits <= 6;
}

bool skips_no_zeros(const Operation& operation) {
    return operation.kind == Kind::i8 || (is_narrow(operation) && operation.d_type == Format::f32);
}

bool has_vnni() {
#ifdef __x86_64__
    Operands operands = tb::random_operands(parse_operation("s8"), 4, 4, 32, tb::Data::normal, 1);
    return mma(operands.request()) == "avx512" && __builtin_cpu_supports("avx512vnni");
#else
    return false;
#endif
}

void add_paths(Comparisons& all) {
    const std::map<std::string, double> goals{{"tf32", 0.22},
                                              {"f16, bf16", 0.30},
                                              {"any f16 D", 0.18},
                                              {"fp8", 0.30},
                                              {"pairs of fp6 and fp4", 1.0},
                                              {"NVFP4, MXFP4", 1.25},
                                              {"int8", has_vnni() ? 2.0 : 1.25}};
    for (const Operation& operation : operations()) {
        const std::string label = family(operation);
        Operation dense = operation;
        dense.sparse = false;
        if (operation.sparse) {
            all.push_back({{"Sparse, in logical MACs, over its dense twin", label,
                            skips_no_zeros(operation) ? 0.9 : 1.4},
                           "sparse/" + name(operation),
                           cube(operation),
                           cube(dense)});
        } else {
            all.push_back({{"Dense, over SGEMM", label, goals.at(label)},
                           "dense/" + name(operation),
                           cube(operation),
                           sgemm()});
        }
    }
}

void add_other_targets(Comparisons& all) {
    for (const Target target : distinct_targets()) {
        for (const char* text : {"tf32", "f16", "e4m3"}) {
            Case each{parse_operation(text)};
            each.target = target;
            if (target == Target{} || !check(each.operation, target).legal()) continue;
            all.push_back({{"Other targets (tf32, f16, e4m3), over SGEMM", name(target)},
                           "target/" + name(target) + "/" + text,
                           subject(each),
                           sgemm()});
        }
    }
}

void add_single_rows(Comparisons& all) {
    for (const std::string text : samples) {
        Case row{parse_operation(text), 1};
        Case by_reference = row;
        by_reference.options.engine = "reference";
        const Subject reference = subject(by_reference);
        all.push_back(
            {{"The reference, over SGEMM", text}, "reference/" + text, reference, sgemm()});
        const Row goal{"M = 1, over the reference", text, 3};
        all.push_back({goal, "row/" + text, subject(row), reference});
        row.as_weights = true;
        all.push_back({goal, "row/" + text + ", B stored N x K", subject(row), reference});
        const Case word{parse_operation(text), 1, 1, 1 << 20};
        by_reference = word;
        by_reference.options.engine = "reference";
        all.push_back({{"One word of D, over the reference", text, 0.95},
                       "word/" + text,
                       subject(word),
                       subject(by_reference)});
    }
}

/// Sets every `column_step`-th element of every `row_step`-th row.
void scatter(const MutableView& matrix, std::size_t row_step, std::size_t column_step,
             std::uint32_t word) {
    for (std::size_t row = row_step / 2; row < matrix.rows; row += row_step) {
        for (std::size_t column = 0; column < matrix.columns; column += column_step) {
            matrix.set(row, column, word);
        }
    }
}

void zero_half(const MutableView& matrix, Format format) {  // As a ReLU does.
    for (std::size_t row = 0; row < matrix.rows; ++row) {
        for (std::size_t column = 0; column < matrix.columns; ++column) {
            if (decode(format, matrix.get(row, column)) < 0) matrix.set(row, column, 0);
        }
    }
}

void add_awkward_data(Comparisons& all, const std::string& text) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const Operation operation = parse_operation(text);
    const auto add = [&](const std::string& label, std::function<void(Operands&)> change) {
        Case each{operation};
        each.change = std::move(change);
        all.push_back({{"Awkward data, over ordinary data", label, 0.5},
                       "data/" + label + "/" + text,
                       subject(each),
                       cube(operation)});
    };
    add("half zeros", [=](Operands& operands) {
        zero_half(operands.a, operation.a_type);
        zero_half(operands.b, operation.b_type);
    });
    if (operation.d_type == Format::s32) return;
    add("a causal mask in C", [=](Operands& operands) {
        for (std::size_t row = 0; row + 1 < side; ++row) {
            scatter(operands.c.view().block(row, row + 1, 1, side - row - 1), 1, 1,
                    encode(operation.d_type, -infinity));
        }
    });
    // An e2m1 has no special values, but its scales have.
    const Format type = operation.scale_type.value_or(operation.a_type);
    if (info(type).specials == Specials::none) return;
    const auto in_a = operation.scale_type ? &Operands::scale_a : &Operands::a;
    const auto in_b = operation.scale_type ? &Operands::scale_b : &Operands::b;
    const std::map<std::string, std::uint32_t> odd_words{
        {"NaN", encode(type, std::nan(""))},
        {"infinity", encode(type, infinity)},
        {"subnormals", 1U << info(type).dropped_bits}};
    for (const auto& [what, word] : odd_words) {
        const auto in = [word = word](Matrix Operands::*matrix) {
            return [=](Operands& operands) { scatter(operands.*matrix, 100, 2, word); };
        };
        add(what + " in 1% of A's rows", in(in_a));
        add(what + " in 1% of B's rows", in(in_b));
    }
}

/// Their goals are nine tenths of what the other fast kernels give alone.
void add_inexact_data(Comparisons& all) {
    for (const auto& [text, goal] : {std::pair{"e3m2", 0.27}, {"nvfp4", 0.55}}) {
        Case each{parse_operation(text)};
        each.change = [](Operands& operands) {
            scatter(operands.c, 1, 1, encode(Format::f32, 0x1p50));
        };
        all.push_back({{"A C so large that products are cut, over SGEMM", text, goal},
                       std::string("inexact/") + text,
                       subject(each),
                       sgemm()});
    }
}

void add_scaling(Comparisons& all, const std::string& text) {
    const Operation operation = parse_operation(text);
    const auto add = [&](const std::string& label, double goal, const Case& each) {
        all.push_back({{"Layout, threads and size, over 1024 cubed", label, goal},
                       "scaling/" + label + "/" + text,
                       subject(each),
                       cube(operation)});
    };
    Case weights{operation};
    weights.as_weights = true;
    add("B stored N x K", 0, weights);
    Case threaded{operation};
    threaded.options.threads = 2;
    add("two threads", 1.8, threaded);
    if (text != "bf16" && text != "nvfp4" && text != "s8") return;  // One for each fast kernel.
    for (const std::size_t size : {2048U, 4096U}) {
        add(std::to_string(size) + " cubed", 0.9, {operation, size, size, size});
    }
}

void add_own_datapaths(Comparisons& all, const std::string& text) {
    const Operation operation = parse_operation(text);
    const auto add = [&](const std::string& label, const ModelConfig& config) {
        const auto prepare = [=]() -> Work {
            return [=, operands = tb::random_operands(operation, side, side, side, tb::Data::normal,
                                                      1)]() mutable {
                DirectExecutor(config).run(operands.request());
            };
        };
        const Subject b200 = cube(operation);
        all.push_back({{"Your own datapath, over the B200's", label + ", " + text},
                       "datapath/" + label + "/" + text,
                       {b200.macs, prepare},
                       b200});
    };
    ModelConfig config;
    for (const int bits : {13, 22, 28}) {
        config.datapath.emplace().fraction_bits = bits;
        add("F = " + std::to_string(bits), config);
    }
    config.datapath.emplace().rounding = Rounding::nearest_even;
    add("result to nearest even", config);
}

/// The cost of a sweep's point without its error. Each call counts as 10^6 multiply-adds, so the
/// rates are in thousands of calls a second.
void add_gemm_timing(Comparisons& all) {
    const auto add = [&](const std::string& label, std::optional<GemmTile> tile) {
        const auto timed = [&](std::size_t size) {
            const GemmWorkload workload{parse_operation("bf16"), size, size, size, {}, tile};
            return Subject{1e6, [=] { return Work([=] { gemm_timing(workload); }); }};
        };
        all.push_back({{"Timing 65536 cubed, over 4096 cubed (1000 calls/s)", label, 0},
                       "gemm_timing/" + label + "/bf16",
                       timed(65536),
                       timed(4096)});
    };
    add("a given tile", GemmTile{});
    add("the best tile", std::nullopt);
    const GemmWorkload decoding{parse_operation("bf16"), 64, 14336, 4096, Format::bf16, {}};
    const GemmWorkload prefill{parse_operation("bf16"), 4096, 14336, 4096, Format::bf16, {}};
    const auto point = [](const GemmWorkload& workload) {
        return Subject{1e6, [=] { return Work([=] { gemm_timing(workload); }); }};
    };
    all.push_back(
        {{"Timing a prefill's GEMM, over decoding's (1000 calls/s)", "forecast and bound", 0},
         "gemm_timing/layer/bf16",
         point(prefill),
         point(decoding)});
}

}  // namespace

Subject cube(const Operation& operation) { return subject({operation}); }

std::string family(const Operation& operation) {
    if (operation.d_type == Format::f16) return "any f16 D";
    switch (operation.kind) {
    case Kind::tf32:
        return "tf32";
    case Kind::f16:
        return "f16, bf16";
    case Kind::f8f6f4:
    case Kind::mxf8f6f4:
        return is_narrow(operation) ? "pairs of fp6 and fp4" : "fp8";
    case Kind::i8:
        return "int8";
    default:
        return "NVFP4, MXFP4";
    }
}

void add_core_comparisons(Comparisons& all) {
    add_paths(all);
    add_other_targets(all);
    add_single_rows(all);
    add_inexact_data(all);
    for (const char* const text : {"bf16", "e4m3", "nvfp4"}) add_own_datapaths(all, text);
    add_gemm_timing(all);
    for (const char* text : samples) add_awkward_data(all, text);
    for (const char* text : samples) add_scaling(all, text);
}

}  // namespace tcgen05::bench
