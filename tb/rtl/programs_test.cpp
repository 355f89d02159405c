// The two programs around the reference unit: rtl_golden, and dot_testbench.sv through DPI.
#include <cstdio>
#include <string>

#include <gmock/gmock.h>

#include "core/support/text.h"
#include "support/golden.h"
#include "support/scratch.h"

namespace tcgen05::tb {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

/// What the program prints. Its exit status must be zero just if it `passes`.
std::string output_of(const char* program, const std::string& arguments, bool passes) {
    // $fatal aborts, which must not leave a core file.
    const std::string command = concat("ulimit -c 0; '", program, "' ", arguments, " 2>&1");
    std::FILE* const pipe = popen(command.c_str(), "r");
    if (pipe == nullptr) return "cannot run " + command;
    std::string output;
    for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) output += static_cast<char>(c);
    EXPECT_EQ(pclose(pipe) == 0, passes) << output;
    return output;
}

std::string rtl_golden_on(const std::filesystem::path& file, bool passes) {
    return output_of(TCGEN05_RTL_GOLDEN, '\'' + file.string() + '\'', passes);
}

/// The counts are those of golden/README.md.
TEST(CosimGolden, MatchesEveryWord) {
    EXPECT_THAT(output_of(TCGEN05_RTL_GOLDEN, "", true),
                EndsWith("\n1449 words were measured on a B200, and 1593 computed by a model\n"
                         "3042 words checked, 0 mismatches\n"));
}

TEST(CosimGolden, ComparesWithTheFilesWords) {
    const Scratch scratch;
    const Matrix one = encode(Format::f16, {1}, 1, 1);
    Matrix d = encode(Format::f32, {2}, 1, 1);
    io::VectorWriter writer(scratch / "wrong.jsonl", {});
    writer.write({parse_operation("f16"), one, one, {}, d});
    writer.commit();
    const std::string output = rtl_golden_on(scratch / "wrong.jsonl", false);
    EXPECT_THAT(output, HasSubstr("expected 0x40000000, got 0x3f800000"));
    EXPECT_THAT(output, EndsWith("\n1 words checked, 1 mismatches\n"));
}

TEST(CosimGolden, FailsIfNothingWasChecked) {
    EXPECT_THAT(rtl_golden_on(golden_folder() / "a100-tensor-mirror.jsonl", false),
                EndsWith("\n0 words checked, 0 mismatches\n"));
    EXPECT_THAT(rtl_golden_on(golden_folder() / "missing", false), HasSubstr("missing"));
}

void expect_testbench_to_pass(int count) {
    EXPECT_THAT(output_of(TCGEN05_DOT_TESTBENCH, concat("+count=", count), true),
                HasSubstr(concat("182 operations, ", count, " words checked, 0 mismatches")));
}

TEST(CosimDpi, MatchesGeneratedVectors) { expect_testbench_to_pass(182 * 12); }
TEST(SlowCosimDpi, MatchesGeneratedVectors) { expect_testbench_to_pass(182 * 200); }

TEST(CosimDpi, CatchesThePlantedBug) {
    EXPECT_THAT(output_of(TCGEN05_DOT_TESTBENCH, "+planted +count=500", false),
                HasSubstr(", but expected "));
}

TEST(CosimDpi, FailsIfNothingWasChecked) {
    EXPECT_THAT(output_of(TCGEN05_DOT_TESTBENCH, "", false), HasSubstr(" 0 words checked"));
}

}  // namespace
}  // namespace tcgen05::tb
