// The scoreboard must catch each planted bug, and `diagnose` must say what it is, or that it
// cannot.
#include <cstdio>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include <tcgen05/diagnose.h>
#include <tcgen05/generate.h>

#include "models/simulation.h"
#include "rtl/socket_bench.h"

namespace tcgen05::tb {
namespace {

struct PlantedBug {
    const char* name;       ///< In dot_pkg.sv.
    const char* operation;  ///< One on which it shows.
    const char* rule;       ///< The one difference from the B200, or empty if no field has it.
    int c_shift = 0;
};

const std::vector<PlantedBug> planted_bugs{
    {"SWAPPED_INDICES", "e4m3.sp", ""},
    {"FLUSHED_OPERANDS", "f16", "flush_operands=keep_sign"},
    {"ZERO_SCALE", "mxfp8", ""},
    {"CANCELLED_GROUP", "nvfp4", ""},
    {"IGNORED_C_SHIFT", "tf32", "", 3},
    {"HIGH_EMIN", "bf16", "min_exponent=-126"},
    {"NARROW_WINDOW", "f16", "fraction_bits=24"},
    {"STUCK_BIT", "bf16", ""},
    {"NARROW_ADDER", "f16", "accumulator_bits=29"},
    {"F32_TO_NEAREST", "tf32", "rounding=nearest_even"},
    {"OTHER_NAN", "e5m2", "nan_word=0x7fc00000"},
    {"NO_LOWER_LIMIT", "s8.sat", ""},
};

/// The members of `bug_e`, whose lines start with "NAME = NUMBER".
std::map<std::string, int> bug_numbers() {
    std::ifstream file(TCGEN05_SOURCE_DIR "/examples/rtl/dot_pkg.sv");
    std::map<std::string, int> numbers;
    for (std::string line; std::getline(file, line) && line != "  } bug_e;";) {
        if (line.find("typedef") != std::string::npos) numbers.clear();
        std::istringstream words(line);
        std::string bug;
        std::string equals;
        int number = 0;
        if (words >> bug >> equals >> number && equals == "=") numbers[bug] = number;
    }
    return numbers;
}

class CosimSystemC : public Simulation {
public:
    /// Sends generated vectors to a unit with the bug, which the scoreboard must catch. They come
    /// back with the unit's words in D.
    std::vector<TestVector> expect_caught(const PlantedBug& bug) {
        SocketBench bench(reference_unit(bug_numbers().at(bug.name)));
        GeneratorConfig config;
        config.operation = parse_operation(bug.operation);
        Generator generator(config);
        std::vector<TestVector> vectors(500);
        simulate([&] {
            for (TestVector& vector : vectors) {
                vector = generator.next();
                vector.c_shift = bug.c_shift;
                bench.host.run(vector.request(vector.d));
            }
        });
        EXPECT_THROW(bench.scoreboard.finish(), sc_core::sc_report);
        EXPECT_EQ(take_reports(models::report_verdict).size(), 1U);
        take_reports(models::report_unconfirmed_rule);
        reports = take_reports(models::report_mismatch);
        mismatches = bench.scoreboard.counts().mismatches;
        EXPECT_GT(mismatches, 0U);
        return vectors;
    }

    std::vector<std::string> reports;
    std::uint64_t mismatches = 0;
};

TEST_F(CosimSystemC, CatchesThePlantedBug) {
    expect_caught({"NARROW_WINDOW", "f16", ""});
    ASSERT_FALSE(reports.empty());
    EXPECT_NE(reports.front().find("You got"), std::string::npos);
    std::puts(reports.front().c_str());
}

TEST(CosimPlantedBugs, AreAllInTheTable) {
    std::map<std::string, int> numbers = bug_numbers();
    for (const PlantedBug& bug : planted_bugs) EXPECT_EQ(numbers.erase(bug.name), 1U) << bug.name;
    EXPECT_EQ(numbers, (std::map<std::string, int>{{"NO_BUG", 0}}));
}

class CosimPlantedBug : public CosimSystemC, public testing::WithParamInterface<PlantedBug> {};

TEST_P(CosimPlantedBug, IsCaughtAndDiagnosed) {
    const std::string rule = GetParam().rule;
    DiagnoseOptions options;
    options.look_for_undecided = false;
    const Diagnosis diagnosis = diagnose(expect_caught(GetParam()), options);
    SCOPED_TRACE(format_diagnosis(diagnosis));
    const OperationDiagnosis& found = diagnosis.operations.at(0);
    EXPECT_EQ(found.mismatches, mismatches);
    if (rule.empty()) {
        EXPECT_GT(found.unexplained, 0U);
        return;
    }
    EXPECT_EQ(found.unexplained, 0U);
    ASSERT_EQ(found.differences.size(), 1U);
    EXPECT_EQ(found.differences[0].field + '=' + found.differences[0].value, rule);
}
INSTANTIATE_TEST_SUITE_P(, CosimPlantedBug, testing::ValuesIn(planted_bugs),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace tcgen05::tb
