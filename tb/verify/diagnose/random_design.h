// Designs with random datapaths, for `diagnose` to find.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include <tcgen05/generate.h>
#include <tcgen05/mma.h>

#include "core/arithmetic/datapath_field.h"
#include "core/arithmetic/rules.h"
#include "verify/generate/random.h"

namespace tcgen05::tb {

struct Design {
    Operation operation;
    Datapath path;

    /// The stimulus is the B200's, since a user does not know the datapath yet.
    std::vector<TestVector> run(std::size_t count, std::uint64_t seed) const {
        Generator generator({operation, {}, {}, seed});
        std::vector<TestVector> vectors;
        while (vectors.size() < count) answer(vectors.emplace_back(generator.next()));
        return vectors;
    }

    void answer(TestVector& vector) const {
        Request request = vector.request(vector.d);
        request.datapath = path;
        mma(request);
    }
};

inline std::size_t count_wrong(const std::vector<TestVector>& vectors, const Datapath& path) {
    std::size_t wrong = 0;
    for (const TestVector& vector : vectors) {
        Request request = vector.request();
        request.datapath = path;
        if (dot(request) != vector.d.get(0, 0)) ++wrong;
    }
    return wrong;
}

/// A choice takes any of its values, and a number one that an adder might be built with.
inline FieldValue random_value(const DatapathField& field, const Design& design,
                               generate::Random& random) {
    const FormatInfo& d = info(design.operation.d_type);
    const Datapath& path = design.path;
    if (field.may_be_none && random.one_in(4)) return std::nullopt;
    if (field.name == "step_length") return 1 << random.between(0, 5);
    if (field.name == "pre_add") return std::min(1 << random.between(1, 3), path.step_length);
    if (field.name == "nan_word") return static_cast<int>(random.word() | 0x7fc00000U);
    const std::map<std::string_view, std::pair<int, int>> ranges{
        {"fraction_bits", {12, 36}},
        {"min_exponent", {d.min_exponent() - 12, d.min_exponent()}},
        {"group_size", {1, 1}},
        {"result_bits", {d.fraction_bits / 2, d.fraction_bits}},
        {"pre_add_bits", {12, 30}},
        {"late_sum_bits", {20, 36}},
        {"late_c_bits", {20, 36}},
        {"guard_bits", {0, 8}},
        {"accumulator_bits", {path.fraction_bits + 5, path.fraction_bits + 9}}};
    const auto range = ranges.find(field.name);
    return range == ranges.end() ? random.between(field.lowest, field.highest)
                                 : random.between(range->second.first, range->second.second);
}

/// The step, F, the summation and the rounding are always drawn. Every other field of the table is
/// drawn with a chance of one in four, and otherwise keeps the B200's value.
inline Design random_design(std::uint64_t seed) {
    generate::Random random(seed, 0);
    Design design{parse_operation(random.one_of(
                      {"f16", "bf16", "tf32", "e4m3", "e5m2", "f16.f16.f16.f16", "mxfp8"})),
                  {}};
    design.path = datapath(design.operation);
    for (const DatapathField& field : datapath_fields()) {
        const bool always = field.name == "step_length" || field.name == "fraction_bits" ||
                            field.name == "summation" || field.name == "rounding";
        if (always || random.one_in(4)) field.set(design.path, random_value(field, design, random));
    }
    if (!is_plain_fp8(design.operation)) design.path.schedule = Schedule::chain;
    return design;
}

}  // namespace tcgen05::tb
