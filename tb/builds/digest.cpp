// Prints a digest of what each part of the core computes, for compare.sh to set beside another
// build's. It fails by itself if an engine departs from the golden set or from the reference.
#include <cfenv>
#include <cstdint>
#include <cstring>
#include <future>
#include <iostream>
#include <random>
#include <vector>

#include <tcgen05/isa/lay_out.h>
#include <tcgen05/isa/pto.h>
#include <tcgen05/isa/tosa.h>
#include <tcgen05/tcgen05.h>

#include "core/support/text.h"
#include "support/golden.h"
#include "support/random_operands.h"

namespace tcgen05::tb {
namespace {

constexpr unsigned threads = 4;

/// FNV-1a on whole words, with the top half folded down so that two flipped signs do not cancel.
class Digest {
public:
    void add_word(std::uint64_t word) {
        value_ = (value_ ^ word) * 0x100000001b3;
        value_ ^= value_ >> 32;
    }
    void add_number(double number) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &number, sizeof bits);
        add_word(bits);
    }
    void add_matrix(const View& matrix) {
        for (const std::uint32_t word : words_of(matrix)) add_word(word);
    }
    void add_text(std::string_view text) {
        for (const char letter : text) add_word(static_cast<unsigned char>(letter));
    }
    std::uint64_t value() const { return value_; }

private:
    std::uint64_t value_ = 0xcbf29ce484222325;
};

/// From -4 to 4, and exact, so that every platform starts from the same numbers.
std::vector<double> numbers(std::size_t count, std::uint32_t seed) {
    std::mt19937 random(seed);
    std::vector<double> values(count);
    for (double& value : values) value = static_cast<double>(random()) * 0x1p-29 - 4;
    return values;
}

/// Adds the reference's D, which every engine must give too.
void add_product(Digest& digest, Request request) {
    Matrix d(request.operation.d_type, request.m(), request.n());
    request.d = d;
    mma(request, {"reference", threads});
    const std::vector<std::uint32_t> expected = words_of(d);
    digest.add_matrix(d);
    for (const std::string_view engine : engines()) {
        if (engine == "reference") continue;
        Matrix other(request.operation.d_type, request.m(), request.n());
        request.d = other;
        mma(request, {std::string(engine), threads});
        if (words_of(other) != expected) {
            fail(ErrorCode::value, engine, " differs from the reference on ",
                 name(request.operation), " of ", name(request.target));
        }
    }
}

void golden(Digest& digest) {
    // The mode must not matter, and only here does another processor's get changed.
    std::fesetround(FE_UPWARD);
    for (const std::string_view engine : engines()) {
        DirectExecutor executor({}, {std::string(engine)});
        const Replayed replayed = replay_all(golden_folder(), executor);
        std::cerr << engine << ": " << replayed.words << " golden words, " << replayed.mismatches
                  << " mismatches\n";
        if (replayed.mismatches != 0) fail(ErrorCode::value, replayed.report);
        if (engine == "reference") digest.add_word(replayed.words);
    }
    if (std::fegetround() != FE_UPWARD) fail(ErrorCode::value, "the rounding mode was changed");
    std::fesetround(FE_TONEAREST);
}

void every_operation(Digest& digest) {
    std::uint64_t seed = 0;
    for (const Target target : distinct_targets()) {
        for (const Operation& operation : operations(target)) {
            for (int data = 0; data <= static_cast<int>(Data::carries); ++data) {
                Operands operands = random_operands(operation, 2, 19, 2 * instruction_k(operation),
                                                    static_cast<Data>(data), ++seed, target);
                add_product(digest, operands.request());
            }
        }
    }
}

void stimulus(Digest& digest) {
    for (const Operation& operation : operations()) {
        GeneratorConfig config;
        config.operation = operation;
        Generator generator(config);
        for (int count = 0; count < 20; ++count) {
            const TestVector vector = generator.next();
            add_product(digest, vector.request());
            digest.add_text(format_explanation(explain(vector.request())));
        }
    }
}

/// Several callers at once, each with products large enough for threads of its own.
void threaded(Digest& digest) {
    std::vector<std::future<std::uint64_t>> callers;
    for (const char* operation : {"bf16", "e4m3.sp", "nvfp4", "s8.sat"}) {
        callers.push_back(std::async(std::launch::async, [operation] {
            Operands operands =
                random_operands(parse_operation(operation), 160, 208, 256, Data::normal, 1);
            Digest own;
            add_product(own, operands.request());
            return own.value();
        }));
    }
    for (std::future<std::uint64_t>& caller : callers) digest.add_word(caller.get());
}

/// Large enough for two threads to share the packed B, with two blocks of k. The reference would be
/// too slow here, so one thread gives the words to expect.
void shared_b(Digest& digest) {
    const std::string engine(engines().front());
    for (const char* operation : {"mxfp4", "s8"}) {
        Operands operands =
            random_operands(parse_operation(operation), 256, 256, 1088, Data::normal, 1);
        // So that the threads also pack for the second kernel as they go.
        for (std::size_t row = 0; row < operands.scale_a.rows(); row += 32) {
            operands.scale_a.set(row, 0, encode(Format::ue8m0, 0x1p-20));
        }
        mma(operands.request(), {engine, 1});
        const std::vector<std::uint32_t> expected = words_of(operands.d);
        Matrix d(operands.operation.d_type, operands.d.rows(), operands.d.columns());
        Request request = operands.request();
        request.d = d;
        mma(request, {engine, 2});
        if (words_of(d) != expected) fail(ErrorCode::value, "sharing B changes ", operation);
        digest.add_matrix(d);
    }
}

void quantised_gemms(Digest& digest) {
    constexpr std::size_t m = 384;
    constexpr std::size_t n = 32;
    constexpr std::size_t k = 1024;
    const std::vector<double> a = numbers(m * k, 1);
    const std::vector<double> b = numbers(k * n, 2);
    for (const char* operation : {"f16", "mxfp8", "mxfp4", "nvfp4"}) {
        GemmRequest request;
        request.operation = parse_operation(operation);
        request.a.elements = array_of(a, Dtype::f64, m, k);
        request.b.elements = array_of(b, Dtype::f64, k, n);
        request.restart_k = 512;
        request.alpha = 0.3F;
        GemmOptions options;
        options.host.threads = threads;
        options.measure_error = true;
        const GemmResult result = gemm(request, options);
        digest.add_matrix(result.d);
        digest.add_number(result.error.value_or(GemmError{}).mean);
    }
}

void times(Digest& digest) {
    for (const Operation& operation : operations()) {
        digest.add_word(mma_timing(operation, 300, 500, 1024).latency);
        GemmWorkload workload;
        workload.operation = operation;
        workload.m = 3000;
        workload.n = 5000;
        workload.k = 7168;
        digest.add_number(gemm_timing(workload).tflops);
    }
}

void front_ends(Digest& digest) {
    Operands operands = random_operands(parse_operation("nvfp4.sp"), 128, 16, 256, Data::normal, 1);
    isa::Program program = isa::lay_out(operands.request());
    isa::execute(program);
    isa::read_d(program, operands.d);
    digest.add_matrix(operands.d);

    constexpr std::size_t side = 16;
    constexpr std::size_t depth = 64;
    const std::vector<double> a = numbers(side * depth, 3);
    const std::vector<double> b = numbers(side * depth, 4);
    DirectExecutor executor;
    const pto::Tile left = make_tile(pto::Type::fp32, pto::Layout::cube_m16, a, side, depth);
    const pto::Tile right = make_tile(pto::Type::fp32, pto::Layout::cube_n8, b, depth, side);
    pto::Instruction instruction;
    instruction.a = &left;
    instruction.b = &right;
    pto::Tile d = make_destination(instruction);
    execute(instruction, d, executor);
    for (const double value : values(d)) digest.add_number(value);

    const tosa::TensorType input{tosa::Type::bs32_fp6e3m2};
    const tosa::Result result = execute(tosa::MatmulT{input, input, {tosa::Type::fp32}},
                                        {tosa::tensor_of(a, Dtype::f64, 1, side, depth)},
                                        {tosa::tensor_of(b, Dtype::f64, 1, side, depth)}, executor);
    for (const double value : result.values()) digest.add_number(value);
}

struct Part {
    const char* name;
    void (*compute)(Digest&);
};

void print_digests() {
    for (const Part part :
         {Part{"golden", golden}, Part{"operations", every_operation}, Part{"stimulus", stimulus},
          Part{"threads", threaded}, Part{"shared-b", shared_b}, Part{"gemm", quantised_gemms},
          Part{"timing", times}, Part{"front-ends", front_ends}}) {
        Digest digest;
        part.compute(digest);
        std::cout << std::hex << digest.value() << ' ' << part.name << '\n';
    }
}

}  // namespace
}  // namespace tcgen05::tb

int main() {
    try {
        tcgen05::tb::print_digests();
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
    return 0;
}
