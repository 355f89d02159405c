// The named datapaths against the words of the units that they describe.
#include <cmath>
#include <iostream>

#include <gtest/gtest.h>

#include <tcgen05/io/vectors.h>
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

// Each share is that of 2,000 words which the design's bugs changed. The files have 500 words, and
// the limit is rounded up to a whole one.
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
                                              {"ventus", "bf16", 0.19}}) {
        const DesignWords words = replay_on(unit, inputs);
        EXPECT_EQ(words.all, 500U);
        EXPECT_LE(static_cast<double>(words.left), std::ceil(500 * share)) << unit << ' ' << inputs;
    }
}

// No field says that the unit counts a pair's exponent one higher, so this leaves a little more
// than the 5% of its bugs.
TEST(OutsideData, TheDatapathTenFourIsCloseInFp8) {
    EXPECT_LE(replay_on("tenfour", "e4m3").left, 30U);
}

TEST(OutsideData, TheDatapathX86LeavesOnlyNanPayloads) {
    const DesignWords words = replay_on("x86", "bf16");
    EXPECT_EQ(words.all, 500U);
    EXPECT_EQ(words.left, words.left_nans);
    EXPECT_LE(words.left, 35U);  // 7%
}

/// Each fifth of a file is predicted from the rest, so every word is one that was not seen.
std::size_t left_when_unseen(const std::string& file) {
    constexpr std::size_t parts = 5;
    DiagnoseOptions options;
    options.look_for_undecided = false;
    std::size_t left = 0;
    for (std::size_t part = 0; part < parts; ++part) {
        std::vector<TestVector> seen;
        std::vector<TestVector> unseen;
        io::VectorReader reader(TCGEN05_EXTRA_DATA "/designs/" + file + ".jsonl");
        while (std::optional<io::VectorRecord> record = reader.next()) {
            (record->line % parts == part ? unseen : seen).push_back(std::move(*record));
        }
        const std::optional<Datapath> path = diagnose(seen, options).operations.at(0).datapath;
        for (TestVector& vector : unseen) {
            vector.datapath = path;
            if (dot(vector.request()) != vector.d.get(0, 0)) ++left;
        }
    }
    std::cout << file << ": " << left << " of 500 left\n";
    return left;
}

// The same shares. The search does not start from the named datapaths.
TEST(SlowOutsideData, DiagnoseLeavesOnlyTheShareOfTheDesignsBugs) {
    for (const auto& [file, share] : {std::pair{"cvfpu-f16", 0.0},
                                      {"cvfpu-bf16", 0.003},
                                      {"tenfour-f16", 0.05},
                                      {"tenfour-bf16", 0.05},
                                      {"tenfour-tf32", 0.05},
                                      {"ventus-bf16", 0.19},
                                      {"x86-bf16", 0.07}}) {
        EXPECT_LE(static_cast<double>(left_when_unseen(file)), std::ceil(500 * share)) << file;
    }
}

}  // namespace
}  // namespace tcgen05
