// The generator, whose vectors cross as arrays of raw words.
#include <tcgen05/generate.h>

#include <utility>

#include "conversions.h"

namespace tcgen05::python {
namespace {

Generator make_generator(std::string_view operation, const TargetNames& target,
                         const GivenDatapath& datapath, std::uint64_t seed, std::size_t m,
                         std::size_t n, std::size_t k, bool uniform) {
    GeneratorConfig config;
    config.operation = parse_operation(operation);
    config.target = to_target(target);
    config.datapath = to_datapath(datapath, config.operation, config.target);
    config.seed = seed;
    config.m = m;
    config.n = n;
    config.k = k;
    config.stimulus = uniform ? Stimulus::uniform : Stimulus::corners;
    return Generator(config);
}

VectorArrays vector_at(const Generator& generator, std::uint64_t index) {
    return to_arrays(generator.at(index));
}

}  // namespace

VectorArrays to_arrays(TestVector vector) {
    VectorArrays arrays;
    for (Matrix* matrix : {&vector.a, &vector.b, &vector.c, &vector.d, &vector.scale_a,
                           &vector.scale_b, &vector.metadata}) {
        arrays.emplace_back();
        if (matrix->rows() > 0) arrays.back() = to_numpy(std::move(*matrix));
    }
    return arrays;
}

void bind_generator(nb::module_& module) {
    using nb::literals::operator""_a;
    nb::class_<Generator>(module, "Generator").def("at", vector_at);
    module.def("generator", make_generator, "operation"_a, "target"_a, "datapath"_a.none(),
               "seed"_a, "m"_a, "n"_a, "k"_a, "uniform"_a);
}

}  // namespace tcgen05::python
