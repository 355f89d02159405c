// The named datapaths against the words of the units that they describe.
#include <cmath>
#include <iostream>

#include <gtest/gtest.h>

#include <tcgen05/tcgen05.h>

namespace tcgen05 {
namespace {

struct DesignWords {
    std::size_t all = 0;
    std::size_t left = 0;       ///< Those that the datapath does not give.
    std::size_t left_nans = 0;  ///< Of those, the ones where both words are NaNs.
};

DesignWords replay_on(const std::string& unit, const std::string& inputs) {
    DesignWords words;
    io::VectorReader reader(TCGEN05_EXTRA_DATA "/designs/" + unit + '-' + inputs + ".jsonl");
    while (std::optional<io::VectorRecord> record = reader.next()) {
        record->datapath = named_datapath(unit, record->operation);
        const std::uint32_t ours = dot(record->request());
        const std::uint32_t theirs = record->d.get(0, 0);
        ++words.all;
        if (ours == theirs) continue;
        ++words.left;
        if (std::isnan(decode(Format::f32, ours)) && std::isnan(decode(Format::f32, theirs))) {
            ++words.left_nans;
        }
    }
    std::cout << unit << ' ' << inputs << ": " << words.left << " of " << words.all << " left\n";
    return words;
}

// Each limit is the share of 2,000 words that the design's bugs changed, as found with a separate
// model of its rule. The files have 500 words each.
TEST(OutsideData, NamedDatapathsLeaveOnlyTheShareOfTheDesignsBugs) {
    struct Limit {
        const char* unit;
        const char* inputs;
        double share;
    };
    for (const auto& [unit, inputs, share] : {Limit{"cvfpu", "f16", 0},
                                              {"cvfpu", "bf16", 0.003},
                                              {"tenfour", "f16", 0.05},
                                              {"tenfour", "bf16", 0.05},
                                              {"tenfour", "tf32", 0.05},
                                              {"tenfour", "e4m3", 0.05},
                                              {"ventus", "bf16", 0.19}}) {
        const DesignWords words = replay_on(unit, inputs);
        EXPECT_EQ(words.all, 500U);
        EXPECT_LE(static_cast<double>(words.left), 500 * share) << unit << ' ' << inputs;
    }
}

TEST(OutsideData, TheDatapathX86LeavesOnlyNanPayloads) {
    const DesignWords words = replay_on("x86", "bf16");
    EXPECT_EQ(words.all, 500U);
    EXPECT_EQ(words.left, words.left_nans);
    EXPECT_LE(words.left, 35U);  // 7%
}

}  // namespace
}  // namespace tcgen05
