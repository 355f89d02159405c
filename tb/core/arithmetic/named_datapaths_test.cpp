// One worked sum for the mark of each named datapath. x86_test.cpp, tb/peers and tb/outside_data
// compare them with their sources.
#include "expect_error.h"
#include "probe.h"

namespace tcgen05::tb {
namespace {

constexpr std::uint32_t c_of_one = 0x3f800000;

Probe on(std::string_view unit, std::string_view operation = "bf16") {
    return Probe(operation).with(named_datapath(unit, parse_operation(operation)));
}

TEST(NamedDatapaths, EachTakesItsInputsAndNoOthers) {
    for (const NamedDatapath& unit : named_datapaths()) {
        std::size_t count = 0;
        for (const Operation& operation : operations()) {
            if (!has_operation(unit, operation)) {
                EXPECT_THROW(named_datapath(unit.name, operation), Error) << name(operation);
            } else if (!operation.sparse) {
                ++count;
                EXPECT_EQ(on(unit.name, name(operation)).product(2, 3).c(c_of_one).value(), 7);
            }
        }
        EXPECT_EQ(count, unit.inputs.size()) << unit.name;
    }
    EXPECT_EQ(named_datapath("CDNA3").standing, Standing::other_model);
    expect_error(ErrorCode::datapath, "unknown named datapath 'tpu': use x86, cvfpu",
                 [] { named_datapath("tpu"); });
    expect_error(ErrorCode::datapath, "it takes bf16 or f16", [] { on("cvfpu", "tf32"); });
}

// Half an ULP of C is a tie, which goes to even. Two of them count only if they meet first.
TEST(NamedDatapaths, DifferInWhichProductsMeetBeforeARounding) {
    const auto meet = [](std::string_view unit, std::string_view operation, std::size_t k) {
        Probe probe = on(unit, operation);
        return probe.product(0x1p-12, 0x1p-12).at(k).product(0x1p-12, 0x1p-12).c(c_of_one).d() !=
               c_of_one;
    };
    struct Step {
        std::string_view unit, operation;
        std::size_t length;
    };
    for (const auto& [unit, operation, length] : {Step{"x86", "bf16", 1},
                                                  {"cvfpu", "f16", 2},
                                                  {"cdna1", "bf16", 2},
                                                  {"cdna1", "f16", 4},
                                                  {"cdna2", "bf16", 4},
                                                  {"cdna3", "f16", 8},
                                                  {"ventus", "bf16", 8},
                                                  {"tenfour", "tf32", 8},
                                                  {"tenfour", "f16", 16}}) {
        EXPECT_TRUE(length == 1 || meet(unit, operation, length - 1)) << unit << ' ' << operation;
        EXPECT_FALSE(meet(unit, operation, length)) << unit << ' ' << operation;
    }
}

TEST(NamedDatapaths, TenFoursSumWraps) {
    // With E = 0 and F = 24, 31 bits reach from -64 to 64.
    Probe probe = on("tenfour");
    probe.words(Words(16, 0x3fff), Words(16, 0x3fff)).c(0x3fc00000);
    EXPECT_EQ(probe.value(), 16 * (255. / 128) * (255. / 128) + 1.5 - 128);
}

TEST(NamedDatapaths, VentusPairsProductsFourApart) {
    EXPECT_EQ(on("ventus").product(0x1p30).product(1).at(4).product(-0x1p30).value(), 1);
    EXPECT_EQ(on("ventus").product(0x1p30).product(-0x1p30).at(4).product(1).value(), 0);
}

TEST(NamedDatapaths, Cdna2FlushesAndCdna3RoundsCDown) {
    EXPECT_EQ(on("cdna2", "f16").product(0x1p-24, 1024).d(), 0U);
    // C = -2^-40 becomes -2^-24.
    EXPECT_EQ(on("cdna3").product(1).c(0xab800000).value(), 1 - 0x1p-24);
}

}  // namespace
}  // namespace tcgen05::tb
