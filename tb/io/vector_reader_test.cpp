#include <gtest/gtest.h>

#include <tcgen05/io/vectors.h>

#include "io/samples.h"
#include "support/golden.h"
#include "support/scratch.h"

namespace tcgen05::tb {
namespace {

using Strings = std::vector<std::string>;

class VectorReader : public testing::Test {
protected:
    struct Case {
        std::string line;
        std::string message;
    };

    std::vector<io::VectorRecord> read(const std::string& text) {
        io::VectorReader reader(scratch_.write("v.jsonl", text),
                                [&](const std::string& message) { warnings_.push_back(message); });
        header_ = reader.header();
        std::vector<io::VectorRecord> records;
        while (auto record = reader.next()) records.push_back(std::move(*record));
        return records;
    }

    io::VectorRecord read_one(const std::string& header, const std::string& record) {
        return read(header + '\n' + record).at(0);
    }

    Datapath datapath_of(const std::string& members, const std::string& record) {
        const std::string header = with(sample_header, R"("datapath":{)" + members + '}');
        return read_one(header, record).datapath.value();  // NOLINT(*-optional-access): it throws.
    }

    void expect_error(const std::string& text, const std::string& line, const std::string& part) {
        const std::string message = error_of([&] { read(text); });
        EXPECT_EQ(message.rfind(file() + line + ": ", 0), 0U) << message;
        EXPECT_TRUE(contains(message, part)) << message << "\nlacks: " << part;
        EXPECT_LT(message.size(), 400U);
    }

    void expect_record_errors(const std::vector<Case>& cases) {
        const std::string start = sample_header + "\n\n" + sample_dot + '\n';
        for (const Case& each : cases) expect_error(start + each.line, ":4", each.message);
    }

    std::string file() const { return scratch_ / "v.jsonl"; }

    Scratch scratch_;
    io::VectorHeader header_;
    Strings warnings_;
    DirectExecutor executor_;
};

TEST_F(VectorReader, GivesOperandsTheShapesOfARequest) {
    const auto records = read(sample_header + '\n' + sample_tile + "\n\n" + sample_sparse + '\n');
    ASSERT_EQ(records.size(), 2U);
    const io::VectorRecord& tile = records[0];
    EXPECT_EQ(tile.name, "tile");
    EXPECT_EQ(tile.line, 2U);
    EXPECT_EQ(decode(Format::f16, tile.a), (std::vector<double>{1, 2, 3, 0}));
    EXPECT_EQ(decode(Format::f16, tile.b), (std::vector<double>{1, 0.5, 0, 2, 1, 1}));
    EXPECT_EQ(records[1].line, 4U);
    EXPECT_EQ(name(records[1].operation), "mxf8f6f4.e2m1.e3m2.f32.ue8m0.1x.sp");
    for (const auto& record : records) EXPECT_TRUE(io::replay(record, executor_).empty());
    EXPECT_EQ(warnings_, Strings{});
}

TEST_F(VectorReader, FillsInTheTarget) {
    EXPECT_EQ(read_one(sample_header, sample_dot).target, Target{});
    const std::string header = with(sample_header, R"("arch":"SM_90a","device":"H","source":"S")");
    EXPECT_EQ(name(read_one(header, sample_dot).target), "sm_90 mma");
    EXPECT_EQ(header_.origin, io::Origin::simulation);
    EXPECT_EQ(header_.device + header_.source, "HS");
}

TEST_F(VectorReader, TakesFilesAsPeopleSaveThem) {
    const std::string clean = sample_header + '\n' + sample_tile + '\n';
    const std::string a = "3c00 4000 4200 0000";
    const Strings forms{
        sample_header + "\r\n" + sample_tile + "\r\n",
        "\xef\xbb\xbf" + clean,
        "\xef\xbb\xbf\r\n \t\n" + sample_header + "\n\r\n\n" + sample_tile + "\n\n ",
        sample_header + '\n' + sample_tile,
        replaced(clean, a, "3C00 4000 4200 0000"),
        replaced(clean, a, "0x3c00 0X4000 0x4200 0x0"),
        replaced(clean, a, "00003c00 4000 4200 0"),
        replaced(clean, a, "3c00,4000, 4200 ,0000,"),
        replaced(clean, a, R"(  3c00\t4000\r\n4200   0000\n)"),
        replaced(clean, a, a + std::string(200'000, ' ')),
        replaced(clean, R"("f16","a_type":"f16")", R"("F16" , "a_type" : "F16")"),
        replaced(clean, R"(tcgen05-vectors")", R"(TCGEN05-VECTORS")"),
        replaced(clean, "simulation", "Simulation"),
        replaced(clean, "\n", "\r"),
        replaced(clean, R"("c":)", R"("C":)"),
        replaced(clean, R"("m":2)", R"("m":2.0)"),
        replaced(clean, R"("m":2)", R"("m":"2")"),
        replaced(clean, R"(:"f16")", R"(:"  f16 ")"),
        replaced(clean, R"("m":2)", R"("m":2,"metadata":null,"scale_type":null,"scale_a":null)"),
    };
    for (const std::string& form : forms) {
        SCOPED_TRACE(form.substr(0, 400));
        const io::VectorRecord record = read(form).at(0);
        EXPECT_EQ(decode(Format::f16, record.a), (std::vector<double>{1, 2, 3, 0}));
        EXPECT_TRUE(io::replay(record, executor_).empty());
    }
    EXPECT_EQ(warnings_, Strings{});
}

TEST_F(VectorReader, FindsLineEndsAtTheEdgesOfItsBuffer) {
    for (std::size_t length = 65'533; length <= 65'538; ++length) {
        std::string line = sample_dot;
        line.insert(1, length - line.size(), ' ');
        std::string text = sample_header;
        text.append("\n").append(line).append("\n").append(line);
        EXPECT_EQ(read(text).at(1).line, 3U) << length;
    }
}

TEST_F(VectorReader, WarnsOnceForEachUnknownKeyAndUnconfirmedRule) {
    const std::string line = with(sample_dot, R"("saturat":true,"c_shift":1,"own":[{"x":1}])");
    read(with(sample_header, R"("devise":"x")") + '\n' + line + '\n' + line);
    ASSERT_EQ(warnings_.size(), 4U);
    EXPECT_EQ(warnings_[0], file() + R"(:1: unknown key "devise" is ignored)");
    EXPECT_EQ(warnings_[1], file() + R"(:2: unknown key "saturat" is ignored)");
    EXPECT_EQ(warnings_[2], file() + R"(:2: unknown key "own" is ignored)");
    EXPECT_TRUE(contains(warnings_[3], "c_shift"));
}

TEST_F(VectorReader, RefusesAFileWithoutRecords) {
    expect_error("", "", "the file is empty");
    expect_error("\xef\xbb\xbf\r\n", "", "the file is empty");
    expect_error(sample_header + "\n\n", "", "no records");
    EXPECT_TRUE(contains(error_of([&] { io::VectorReader(scratch_ / "x"); }), "x: No such file"));
    EXPECT_TRUE(contains(error_of([&] { io::VectorReader(scratch_ / ""); }), "Is a directory"));
}

TEST_F(VectorReader, NamesWhatIsWrongWithAHeader) {
    const std::string& good = sample_header;
    const std::vector<Case> cases{
        {sample_dot, "not a vector file"},
        {replaced(good, ":1", ":3"),
         R"("version" is 3, but this release reads only up to version 2)"},
        {replaced(good, ":1", ":0"), R"(key "version" is 0)"},
        {replaced(good, "version", "v"), R"(key "version" is missing)"},
        {replaced(good, "origin", "o"), R"(key "origin" is missing)"},
        {replaced(good, "simulation", "gpu"), R"(key "origin": unknown origin 'gpu')"},
        {with(good, R"("arch":"sm_72")"), R"(key "arch": unknown architecture 'sm_72')"},
        {with(good, R"("instruction":"wgmma")"), R"(key "instruction": the target sm_100 wgmma)"},
        {with(good, R"("datapath":3)"), R"(key "datapath" is 3, but must be an object)"},
        {with(good, R"("datapath":{"f":3})"), R"(key "datapath": unknown key "f": use like, st)"},
        {with(good, R"("datapath":{"fraction_bits":49})"), R"("fraction_bits" is 49, but must)"},
        {with(good, R"("datapath":{"rounding":"even"})"), "rounding is 'even', but must be"},
    };
    for (const Case& each : cases) expect_error(each.line + '\n' + sample_dot, ":1", each.message);
}

TEST_F(VectorReader, NamesTheKeyOfABadRecord) {
    const std::string& tile = sample_tile;
    const std::string& sparse = sample_sparse;
    expect_record_errors({
        {tile.substr(0, 100), "not JSON at byte 101"},
        {tile + std::string(1, '\0') + tile, "is zero"},
        {with(tile, R"("x":1e999)"), "number overflow"},
        {"[1]", "each line must be one JSON object"},
        {"# note", R"(but this one is "# note")"},
        {with(tile, R"("x":NaN)"), "NaN}"},
        {sample_header, "a second header"},
        {with(tile, R"("D":"0")"), R"(key "D" is given twice)"},
        {replaced(tile, R"("d":)", R"("e":)"), R"(key "d" is missing)"},
        {replaced(tile, "b_type", "btype"), R"(key "b_type" is missing)"},
        {replaced(tile, R"(:"f16")", R"(:"f17")"), R"(key "kind": unknown kind 'f17')"},
        {replaced(sample_dot, "f32", "f16"), "d_type is f16, but bf16"},
        {replaced(tile, R"("m":2)", R"("m":"2x")"), R"(key "m" is "2x", but must be a whole)"},
        {replaced(tile, R"("m":2)", R"("m":2.5)"), R"(key "m" is 2.5)"},
        {replaced(tile, R"("m":2)", R"("m":0)"), R"(key "m" is 0)"},
        {replaced(tile, R"("m":2)", R"("m":3)"), R"(key "a" has 4 words, but needs a positive)"},
        {replaced(tile, R"("n":3)", R"("n":2)"), R"(key "b" has 6 words, but needs 4)"},
        {replaced(tile, "4500 ", ""), R"(key "d" has 5 words, but needs 6)"},
        {with(sample_dot, R"("c":"")"), R"(key "c" has 0 words, but needs 1)"},
        {with(sample_dot, R"("c":[0])"), R"(key "c" is an array, but must be a string)"},
        {replaced(tile, "4200", "1.5"), R"(key "a": word 3 is "1.5", which is not hexadecimal)"},
        {replaced(tile, "4200", "-1"), "not hexadecimal"},
        {replaced(tile, "4200", "0x"), "not hexadecimal"},
        {replaced(tile, "4200", "14200"), R"(key "a": word 3 is "14200", which is wider than 16)"},
        {replaced(sample_dot, "3f800800", "13f800800"), "wider than 32 bits"},
        {replaced(sample_dot, "3f800800", std::string(9000, 'f')), "wider than 32 bits"},
        {replaced(sparse, "0c", "40"), R"(key "b": word 1 is "40", which is wider than 6 bits)"},
        {replaced(sparse, "2 4", "2 4 2"), R"(key "a": K is 6)"},
        {replaced(sparse, R"("80")", R"("80 80")"), R"(key "scale_a" has 2 words, but needs 1)"},
        {replaced(sparse, "scale_b", "sb"), R"(key "scale_b" is missing)"},
        {replaced(sparse, R"(vec":1)", R"(vec":2)"), "scale_vec 2"},
        {replaced(sparse, "0000000d", "d d"), R"(key "metadata" has 2 words, but needs 1)"},
        {replaced(sparse, "0000000d", "5"), "metadata nibble of row 0, chunk 0 is 0x5"},
        {with(tile, R"("scale_a":"7f 7f")"), R"(key "scale_a" is given, but kind f16)"},
        {with(tile, R"("saturate":1)"), R"(key "saturate" is 1, but must be true or false)"},
        {with(tile, R"("instruction_k":5)"), "instruction_k is 5"},
        {with(tile, R"("c_shift":16)"), "c_shift is 16"},
    });
}

TEST_F(VectorReader, RefusesWhatIsPastItsLimits) {
    const auto nested = [](std::size_t depth) {
        return with(sample_dot, R"("x":)" + std::string(depth, '[') + std::string(depth, ']'));
    };
    std::string objects = R"("x":[{})";
    for (int count = 0; count < 1 << 14; ++count) objects += ",{}";
    EXPECT_EQ(read_one(sample_header, nested(31)).line, 2U);
    expect_record_errors({
        {nested(32), "more than 32 levels of nesting"},
        {nested(1'000'000), "more than 32 levels of nesting"},
        {with(sample_dot, objects + ']'), "more than 16384 keys and objects"},
        {with(sample_dot, R"("m":4096,"n":4097)"), "a record holds 1 to 16777216 words"},
        {with(sample_dot, R"("m":4294967297)"), R"(key "m" is 4294967297)"},
    });
}

TEST_F(VectorReader, AnOwnDatapathChangesTheResult) {
    const auto record =
        read_one(with(sample_header, R"("datapath":{"fraction_bits":11})"), sample_dot);
    const std::vector<io::Mismatch> mismatches = io::replay(record, executor_);
    ASSERT_EQ(mismatches.size(), 1U);
    EXPECT_EQ(mismatches[0].actual, 0x3f800000U);
}

TEST_F(VectorReader, AnOwnDatapathKeepsTheTargetsOtherFields) {
    Datapath expected{32, 11, -133};
    EXPECT_EQ(datapath_of(R"("fraction_bits":11)", sample_sparse), expected);
    expected = {16, 11, -21, 1, Rounding::toward_zero, Rounding::nearest_even, 10};
    EXPECT_EQ(datapath_of(R"("fraction_bits":11)", sample_tile), expected);
    expected = {8, 25, std::nullopt, 1, Rounding::down, Rounding::up, 13};
    EXPECT_EQ(datapath_of(R"("step_length":8,"min_exponent":null,"alignment":"down",)"
                          R"("rounding":"UP","result_bits":13)",
                          sample_dot),
              expected);
}

TEST_F(VectorReader, KeepsTheDefaultsAndShapesThatARequestMustNotAssume) {
    const std::string header = with(sample_header, R"("arch":"sm_90")");
    const std::string fp8 = R"({"kind":"f8f6f4","a_type":"e4m3","b_type":"e4m3","d_type":"f32",)"
                            R"("a":"7e 08","b":"38 38","d":"43e00200","instruction_k":4})";
    const io::VectorRecord record = read_one(header, fp8);
    EXPECT_EQ(dot(record.request()), 0x43e00200U);  // As `mma`, where `wgmma` loses the 2^-6.
}

TEST(PartialDatapath, AFieldActsOnlyWhereItHasAMeaning) {
    PartialDatapath partial;
    partial.group_size = 4;
    partial.result_bits = 13;
    partial.schedule = Schedule::split_then_add;
    const auto path = [&](std::string_view operation) {
        return complete(partial, parse_operation(operation));
    };
    const auto zero = Rounding::toward_zero;
    EXPECT_EQ(path("nvfp4"), (Datapath{64, 35, -139, 4, zero, zero, 13}));
    EXPECT_EQ(path("e4m3"), (Datapath{32, 25, -133, 1, zero, zero, 13, Schedule::split_then_add}));
    EXPECT_EQ(path("f16.f16.f16.f16"), datapath(parse_operation("f16.f16.f16.f16")));
    EXPECT_EQ(path("s8"), std::nullopt);
}

TEST_F(VectorReader, ReplayCountsWordsThatWereNotWritten) {
    struct Idle final : Executor {
        Cycles run(const Request& /*request*/) override { return 0; }
    } idle;
    const auto zeros = replaced(sample_tile, "4500 4100 4000 4200 3e00 3c00", "0 0 0 0 0 0");
    EXPECT_EQ(io::replay(read_one(sample_header, zeros), idle).size(), 6U);
}

TEST_F(VectorReader, TheTestbenchesSeeAWrongWord) {
    read_one(sample_header, replaced(sample_tile, "3e00", "3e01"));
    const Replayed replayed = replay_all(file(), executor_);
    EXPECT_EQ(replayed.mismatches, 1U);
    EXPECT_TRUE(contains(replayed.report, "row 1, column 1: expected 0x3e01, got 0x3e00"));
}

TEST(VectorFiles, AreSortedAndLeaveOutHiddenAndOtherFiles) {
    const Scratch scratch;
    for (const char* name : {"README.md", "._a.jsonl", ".git/a.jsonl"}) scratch.write(name, "");
    EXPECT_TRUE(contains(error_of([&] { io::vector_files(scratch.folder()); }), "no .jsonl files"));
    const std::vector expected{scratch.write("a.JSONL", ""), scratch.write("b/a.jsonl", ""),
                               scratch.write("c.jsonl", "")};
    EXPECT_EQ(io::vector_files(scratch.folder()), expected);
}

TEST(VectorFiles, AreFoundThroughLinksOnce) {
    const Scratch scratch;
    const auto own = scratch.write("run/a.jsonl", "");
    scratch.write("elsewhere/b.jsonl", "");
    std::filesystem::create_directory_symlink("../elsewhere", scratch / "run/linked");
    std::filesystem::create_directory_symlink("../run", scratch / "elsewhere/back");
    scratch.write("neighbour/c.jsonl", "");
    std::filesystem::create_directory_symlink("..", scratch / "run/up");
    std::filesystem::create_symlink("loop", scratch / "run/loop");
    EXPECT_EQ(io::vector_files(scratch / "run"),
              (std::vector{own, scratch / "run/linked/b.jsonl"}));
}

}  // namespace
}  // namespace tcgen05::tb
