// A diagnosis, from arrays of raw words to its text and JSON.
#include <tcgen05/diagnose.h>

#include <array>

#include "conversions.h"
#include "verify/diagnosis_json.h"

namespace tcgen05::python {
namespace {

using RawWords = std::optional<nb::ndarray<const std::uint32_t, nb::ndim<2>, nb::device::cpu>>;
/// In the order of the package's `Vector`.
using RawVector = std::vector<RawWords>;

TestVector to_test_vector(const RawVector& raw, const Operation& operation, Target target) {
    TestVector vector;
    vector.operation = operation;
    vector.target = target;
    const std::array matrices{&vector.a,       &vector.b,       &vector.c,       &vector.d,
                              &vector.scale_a, &vector.scale_b, &vector.metadata};
    for (std::size_t i = 0; i < matrices.size(); ++i) {
        const RawWords& words = raw.at(i);
        if (!words) continue;
        Matrix& matrix = *matrices.at(i) = Matrix(32, words->shape(0), words->shape(1));
        for (std::size_t row = 0; row < matrix.rows(); ++row) {
            for (std::size_t column = 0; column < matrix.columns(); ++column) {
                matrix.set(row, column, (*words)(row, column));
            }
        }
    }
    return vector;
}

auto diagnose_words(Name operation, const TargetNames& target, const std::vector<RawVector>& raw) {
    std::vector<TestVector> vectors;
    vectors.reserve(raw.size());
    for (const RawVector& each : raw) {
        vectors.push_back(to_test_vector(each, parse_operation(operation), to_target(target)));
    }
    Diagnosis found = without_gil([&] { return diagnose(vectors); });
    const std::string json = io::diagnosis_json(found).one_line();
    std::vector<VectorArrays> deciding;
    for (TestVector& vector : found.operations.front().deciding_vectors) {
        deciding.push_back(to_arrays(std::move(vector)));
    }
    return std::tuple(format_diagnosis(found), json,
                      found.fits() ? std::optional(io::diagnosis_config(found)) : std::nullopt,
                      deciding);
}

}  // namespace

void bind_diagnose(nb::module_& module) { module.def("diagnose", diagnose_words); }

}  // namespace tcgen05::python
