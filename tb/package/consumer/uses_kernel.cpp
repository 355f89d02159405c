// Squares a matrix of small integers, with `gemm` and with the Triton kernel gemm_pointer.ptx.
#include <fstream>
#include <iostream>
#include <iterator>

#include <tcgen05/gpu/launch.h>
#include <tcgen05/tcgen05.h>

using namespace tcgen05;

namespace {

constexpr std::uint32_t size = 32;

Matrix square_by_gemm(const std::vector<double>& values) {
    GemmRequest request;
    request.operation = parse_operation("bf16");
    request.a.elements = request.b.elements = array_of(values, Dtype::f64, size, size);
    return gemm(request).d;
}

Matrix square_by_kernel(const std::vector<double>& values, const char* path) {
    std::ifstream file(path);
    const gpu::Program program(std::string(std::istreambuf_iterator<char>(file), {}), path);
    const Matrix a = encode(Format::bf16, values, size, size);
    Matrix d(Format::f32, size, size);
    gpu::HostMemory memory;
    const gpu::Argument input = gpu::argument(memory.add(a.view().data, a.view().size_bytes));
    const gpu::Argument output = gpu::argument(memory.add(d.view().data, d.view().size_bytes));
    const gpu::Argument side = gpu::argument(size);
    const gpu::Argument no_scratch = gpu::argument<std::uint64_t>(0);
    gpu::Launch launch;
    launch.block = {128};
    launch.shared_bytes = 73744;
    launch.arguments = {input, input, output, side, side, side, no_scratch, no_scratch};
    gpu::launch(program, launch, memory);
    return d;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    std::vector<double> a(size * size);
    for (std::size_t i = 0; i < a.size(); ++i) a[i] = static_cast<double>(i % 7);
    std::vector<double> square(a.size());
    for (std::size_t i = 0; i < a.size(); ++i) {
        for (std::size_t k = 0; k < size; ++k) {
            square[i] += a[i / size * size + k] * a[k * size + i % size];
        }
    }
    const auto verdict = [&](const Matrix& d) {
        return decode(Format::f32, d) == square ? "right" : "wrong";
    };
    std::cout << "gemm is " << verdict(square_by_gemm(a)) << ", and the kernel is "
              << verdict(square_by_kernel(a, argv[1])) << '\n';
}
