#include <tcgen05/generate.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <set>
#include <string>

#include <gtest/gtest.h>

#include <tcgen05/coverage.h>
#include <tcgen05/mma.h>
#include <tcgen05/named_datapaths.h>

#include "verify/generate/mutants.h"

namespace tcgen05::tb {
namespace {

GeneratorConfig config_of(const Operation& operation, std::size_t m = 1, std::size_t n = 1,
                          std::size_t k = 0) {
    GeneratorConfig config;
    config.operation = operation;
    config.m = m;
    config.n = n;
    config.k = k;
    return config;
}

/// FNV-1a over the words.
std::uint64_t hashed(const TestVector& v, std::uint64_t hash = 0xcbf29ce484222325) {
    for (const Matrix* matrix : {&v.a, &v.b, &v.c, &v.d, &v.scale_a, &v.scale_b, &v.metadata}) {
        const View words = *matrix;
        for (std::size_t i = 0; i < words.rows * words.columns; ++i) {
            hash = (hash ^ words.get(i / words.columns, i % words.columns)) * 0x100000001b3;
        }
    }
    return hash;
}

// The figure is this generator's own. It pins the sequence across compilers and libraries, and a
// deliberate change of the stimulus changes it.
TEST(Generate, IsTheSameEverywhere) {
    std::uint64_t hash = 0;
    for (const char* operation :
         {"tf32", "f16.f16.f16.f16", "bf16.sp", "mxfp8", "mxfp4.sp", "nvfp4", "s8.sat.sp"}) {
        for (const Stimulus stimulus : {Stimulus::corners, Stimulus::uniform}) {
            GeneratorConfig config = config_of(parse_operation(operation), 5, 3, 72);
            config.stimulus = stimulus;
            Generator generator(config);
            for (int i = 0; i < (stimulus == Stimulus::corners ? 20 : 1); ++i) {
                hash = hashed(generator.next(), hash);
            }
        }
    }
    EXPECT_EQ(hash, 5013181671798961303U);
}

TEST(Generate, AVectorDependsOnItsSeedAndNumberAlone) {
    GeneratorConfig config = config_of(parse_operation("nvfp4.sp"));
    Generator running(config);
    std::set<std::uint64_t> distinct;
    for (std::uint64_t i = 0; i < 20; ++i) {
        config.seed = 1;
        const std::uint64_t hash = hashed(running.next());
        EXPECT_EQ(hash, hashed(Generator(config).at(i)));
        config.seed = 2;
        distinct.insert({hash, hashed(Generator(config).at(i))});
    }
    EXPECT_EQ(distinct.size(), 40U);
}

TEST(Generate, ServesEveryTargetAtARaggedDepth) {
    for (const Target target : distinct_targets()) {
        for (const Operation& operation : operations(target)) {
            GeneratorConfig config = config_of(operation, 2, 3, instruction_k(operation) + 8);
            config.target = target;
            const TestVector vector = Generator(config).next();
            EXPECT_EQ(dot(vector.request(), 1, 2), vector.d.get(1, 2)) << name(operation);
        }
    }
}

TEST(Generate, RefusesWhatIsNoMma) {
    const Operation sparse = parse_operation("f16.sp");
    EXPECT_THROW(Generator(config_of(sparse, 0, 1)), Error);
    EXPECT_THROW(Generator(config_of(sparse, 1, 1, 6)), Error);
    EXPECT_THROW(Generator(config_of(sparse, 8192, 8192)), Error);
    EXPECT_THROW(Generator(config_of(sparse, 1, 1, SIZE_MAX - 3)), Error);
    GeneratorConfig config = config_of(sparse);
    config.target = parse_target("sm_70");
    EXPECT_THROW(Generator{config}, Error);
}

/// The possible bins that were missed, and the impossible ones that were reached.
std::string coverage_faults(const GeneratorConfig& config, int vectors, bool stop_when_full) {
    Generator generator(config);
    CornerCoverage coverage(generator);
    const std::vector<CornerCoverage::Bin>& bins = coverage.bins();
    for (int i = 1; i <= vectors; ++i) {
        const TestVector vector = generator.next();
        for (std::size_t word = 0; word < config.m * config.n; ++word) {
            coverage.add(vector, word / config.n, word % config.n);
        }
        if (stop_when_full && i % 50 == 0 &&
            std::none_of(bins.begin(), bins.end(), [](const auto& bin) { return bin.missed(); })) {
            break;
        }
    }
    std::string faults;
    for (const CornerCoverage::Bin& bin : bins) {
        if (bin.possible != (bin.words > 0)) faults += (bin.possible ? " -" : " +") + bin.name;
    }
    return faults;
}

TEST(Coverage, IsFullForEachKind) {
    for (const char* operation : {"tf32.sp", "f16.f16.f16.f16", "bf16", "e5m2.sp", "e2m1", "mxfp8",
                                  "mxfp4", "nvfp4.sp", "u8", "s8.sat.sp"}) {
        EXPECT_EQ(coverage_faults(config_of(parse_operation(operation)), 2000, true), "")
            << operation;
    }
}

TEST(Coverage, FollowsAnOwnDatapath) {
    GeneratorConfig config = config_of(parse_operation("bf16"));
    config.datapath = Datapath{4, 40, -140};
    EXPECT_EQ(coverage_faults(config, 2000, true), "");
}

TEST(Coverage, FollowsEveryNamedDatapath) {
    for (const NamedDatapath& unit : named_datapaths()) {
        GeneratorConfig config = config_of(parse_operation("bf16"));
        config.datapath = named_datapath(unit.name, config.operation);
        EXPECT_EQ(coverage_faults(config, 2000, true), "") << unit.name;
    }
}

TEST(Coverage, CountsWhatAWordDoes) {
    const Generator generator(config_of(parse_operation("bf16"), 1, 1, 3));
    const auto bins_of = [&](const std::vector<double>& a, double c) {
        TestVector vector = generator.at(0);
        vector.a = encode(Format::bf16, a, 1, 3);
        vector.b = encode(Format::bf16, {1, 1, 1}, 3, 1);
        vector.c = encode(Format::f32, {c}, 1, 1);
        CornerCoverage coverage(generator);
        coverage.add(vector);
        std::string names;
        for (const CornerCoverage::Bin& bin : coverage.bins())
            names += bin.words > 0 ? bin.name + ' ' : "";
        return names;
    };
    EXPECT_EQ(bins_of({1, 0, 0}, 0), "");
    EXPECT_EQ(bins_of({1, 0x1p-25, 0}, 0), "edge_kept ");
    EXPECT_EQ(bins_of({1, 0x1p-26, 0}, 0x1p-24), "edge_lost tie ");
    EXPECT_EQ(bins_of({1, -1, 0x1.8p-25}, 0), "edge_kept partly_cut nearly_cancelled ");
    EXPECT_EQ(bins_of({1, 1, -0.0}, -2), "cancelled minus_zero_product ");
    EXPECT_EQ(bins_of({0x1p127, 0, 0}, 0x1p127), "carry overflow ");
}

TEST(Coverage, TellsMissedFromImpossible) {
    GeneratorConfig config = config_of(parse_operation("tf32"));
    config.stimulus = Stimulus::uniform;
    const std::string faults = coverage_faults(config, 100, false);
    EXPECT_NE(faults.find("-cancelled"), std::string::npos);
    EXPECT_EQ(faults.find("wide_sum"), std::string::npos);
}

TEST(SlowCoverage, IsFullOnEveryPathOfEveryTarget) {
    for (const Target target : distinct_targets()) {
        for (const Operation& operation : operations(target)) {
            GeneratorConfig config = config_of(operation);
            config.target = target;
            EXPECT_EQ(coverage_faults(config, 2000, false), "")
                << name(target) << ' ' << name(operation);
        }
    }
}

std::vector<MutantScore> expect_exposure(const Operation& operation, const Hunt& hunt) {
    std::vector<MutantScore> scores = hunt_mutants(config_of(operation), hunt);
    for (const MutantScore& score : scores) {
        EXPECT_EQ(score.exposing_vectors > 0, score.why_not.empty())
            << name(operation) << ", " << score.mutant << ": " << score.why_not;
    }
    return scores;
}

TEST(Mutation, EveryPathExposesEveryMutantThatCanDiffer) {
    for (const Operation& operation : operations()) expect_exposure(operation, {2000, true, 10});
}

// `diagnose` is meant to find a datapath from so few words.
TEST(Mutation, FiveHundredVectorsTellTheFieldsApart) {
    for (const char* operation : {"f16", "bf16", "tf32"}) {
        expect_exposure(parse_operation(operation), {500, true, 10});
    }
}

// Prints, for each mutant: its paths, those where it cannot differ, the least and the median count
// of exposing corner vectors, the median of uniform ones, and the paths where those find none.
TEST(SlowMutation, CountsTheExposingVectors) {
    struct Row {
        std::vector<std::size_t> corners, uniform;
        int equivalent_paths = 0;
    };
    std::map<std::string_view, Row> rows;
    for (const Operation& operation : operations()) {
        GeneratorConfig config = config_of(operation);
        config.stimulus = Stimulus::uniform;
        const std::vector<MutantScore> uniform = hunt_mutants(config, {});
        const std::vector<MutantScore> corners = expect_exposure(operation, {});
        for (std::size_t i = 0; i < corners.size(); ++i) {
            Row& row = rows[corners[i].mutant];
            if (corners[i].why_not.empty()) {
                row.corners.push_back(corners[i].exposing_vectors);
                row.uniform.push_back(uniform[i].exposing_vectors);
            } else {
                EXPECT_EQ(uniform[i].exposing_vectors, 0U) << name(operation) << corners[i].mutant;
                ++row.equivalent_paths;
            }
        }
    }
    for (const std::string_view mutant : mutant_names()) {
        auto& [corners, uniform, equivalent_paths] = rows[mutant];
        if (corners.empty()) continue;
        std::sort(corners.begin(), corners.end());
        std::sort(uniform.begin(), uniform.end());
        std::printf("| %s | %zu | %d | %zu | %zu | %zu | %td |\n", std::string(mutant).c_str(),
                    corners.size(), equivalent_paths, corners[0], corners[corners.size() / 2],
                    uniform[uniform.size() / 2], std::count(uniform.begin(), uniform.end(), 0U));
    }
}

}  // namespace
}  // namespace tcgen05::tb
