#include <tcgen05/io/streams.h>

#include <gmock/gmock.h>

#include "support/scratch.h"

namespace tcgen05::io {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view stream_header =
    R"({"format":"tcgen05-stream","version":1,"origin":"simulation"})"
    "\n";

std::vector<isa::StreamRecord> records_in(const std::filesystem::path& file) {
    StreamReader reader(file);
    std::vector<isa::StreamRecord> records;
    while (std::optional<isa::StreamRecord> record = reader.next()) records.push_back(*record);
    return records;
}

std::filesystem::path write_sample_stream(const tb::Scratch& scratch) {
    ModelConfig config;
    config.ld.latency = 7;
    StreamWriter writer(scratch / "sample.jsonl", Origin::hardware, "a \"quoted\"\nsource");
    writer.begin(config, 2);
    writer.write(isa::SmemLoad{1, 1024, {0x00, 0xfe}});
    writer.write(isa::TmemLoad{{{0, 5, 32, 1}, {0, 5, 33, 2}, {1, 0, 511, 0xffffffff}}});
    isa::MmaInstruction mma;
    mma.kind = Kind::mxf4;
    mma.b_desc = 0xfedcba9876543211;
    mma.enable_input_d = false;
    mma.scale_input_d = -1;
    writer.write(isa::StreamStep{mma, 1, {false, {}, 0xabc, {}, 3, 4, "why", {"careful"}}});
    writer.write(isa::StreamStep{isa::Store{{}, {1, 2}}, 0, {}});
    writer.write(isa::StreamStep{
        isa::TmemAccess{},
        0,
        {true, std::vector<isa::TmemCell>(), {}, isa::Registers{9}, {}, {}, "", {}}});
    writer.commit();
    return scratch / "sample.jsonl";
}

TEST(StreamFile, IsWrittenAsTheManualSaysAndReadsBack) {
    const tb::Scratch scratch;
    const std::string text = tb::read_file(write_sample_stream(scratch));
    EXPECT_EQ(text.substr(text.find('\n')),
              R"(
{"op":"load_smem","sm":1,"address":1024,"bytes":"00fe"}
{"op":"load_tmem","cells":"@00050020 00000001 00000002 @008001ff ffffffff"}
{"op":"mma","sm":1,"kind":"mxf4","b_desc":"0xfedcba9876543211","enable_input_d":false,)"
              R"("scale_input_d":4294967295,"legal":false,"reason":"why","warnings":["careful"],)"
              R"("interval":3,"latency":4,"writes_crc":"0x00000abc"}
{"op":"st","registers":"00000001 00000002"}
{"op":"ld","legal":true,"writes":"","registers":"00000009"}
{"op":"end","instructions":3}
)");
    StreamReader reader(scratch / "sample.jsonl");
    EXPECT_EQ(reader.header().config.ld.latency, 7);
    StreamWriter copy(scratch / "copy.jsonl", reader.header().origin, reader.header().source);
    copy.begin(reader.header().config, reader.header().sms);
    while (const std::optional<isa::StreamRecord> record = reader.next()) copy.write(*record);
    copy.commit();
    EXPECT_EQ(tb::read_file(scratch / "copy.jsonl"), text);
    EXPECT_FALSE(reader.next());
}

TEST(StreamFile, ACutAnywhereAfterTheHeaderIsNoticed) {
    const tb::Scratch scratch;
    const std::string text = tb::read_file(write_sample_stream(scratch));
    for (std::size_t size = text.find('\n'); size + 1 < text.size(); ++size) {
        if (size % 16 != 0 && text[size] != '\n' && text[size - 1] != '\n') continue;
        EXPECT_THROW(records_in(scratch.write("cut", text.substr(0, size))), Error) << size;
    }
}

TEST(StreamFile, TakesWhatASimulatorPrints) {
    const tb::Scratch scratch;
    const std::string text =
        "\xef\xbb\xbf" + std::string(stream_header) + "\r\n" +
        R"({"op":"  LD","Shape":"16x64b","packed":1,"warp":" 3","address":32,"legal":0,"registers":"A, 0xB","latency":" 12"})"
        "\r\n"
        R"({"op":"end"})";
    const auto step = std::get<isa::StreamStep>(records_in(scratch.write("file", text)).at(0));
    EXPECT_EQ(describe(step.instruction), "ld shape=16x64b warp=3 address=0x00000020 packed=true");
    EXPECT_EQ(step.outcome.legal, false);
    EXPECT_EQ(step.outcome.registers, (isa::Registers{10, 11}));
    EXPECT_EQ(step.outcome.latency, 12);
}

TEST(StreamFile, BadLinesAreRefusedWithTheirCause) {
    const tb::Scratch scratch;
    const std::vector<std::pair<std::string, std::string>> cases{
        {R"({"op":"mma","idesk":0})", R"(:2: unknown key "idesk": did you mean idesc?)"},
        {R"({"op":"mma","write":""})", "did you mean writes?"},
        {R"({"op":"cp","registers":"1"})", R"(unknown key "registers")"},
        {R"({"op":"mma","idesc":"10400010"})", "after 0x"},
        {R"({"op":"mma","a_desc":4611756662049473000})", "below 2^53"},
        {R"({"op":"mma","idesc":"0x100000000"})", "at most 0xffffffff"},
        {R"({"op":"mma","legal":"x"})", "true or false"},
        {R"({"op":"mma","writes":"1 2"})", "start with an address"},
        {R"({"op":"mma","writes":"@0 xxxxxxxx"})", "word 2"},
        {R"({"op":"mma","writes":"@01000000 0"})", "outside"},
        {R"({"op":"mma","writes_crc":"0x123456789"})", "32 bits"},
        {R"({"op":"mma","latency":-1})", "whole number"},
        {R"({"op":"mma","sm":1})", "only SM 0"},
        {R"({"op":"st"})", R"("registers" is missing)"},
        {R"({"op":"wgmma"})", "load_smem"},
        {R"({"op":"load_smem","bytes":"00"})", R"("address" is missing)"},
        {R"({"op":"load_smem","address":0,"bytes":"001"})", "byte 2"},
        {R"({"op":"load_smem","address":233471,"bytes":"0011"})", "outside the shared memory"},
        {R"({"op":"load_tmem","cells":"@000001ff 1 2"})", "column 512"},
        {"", "no instructions"},
        {"{\"op\":\"ld\"}\n{\"op\":\"end\",\"instructions\":2}", "is 2, but the stream has 1"},
        {"{\"op\":\"ld\"}\n{\"op\":\"end\"}", ":4: this line follows the end"},
        {std::string(stream_header), "second header"}};
    for (const auto& [line, cause] : cases) {
        const auto file =
            scratch.write("file", std::string(stream_header) + line + "\n{\"op\":\"end\"}");
        EXPECT_THAT([&] { records_in(file); }, ThrowsMessage<Error>(HasSubstr(cause))) << line;
    }
}

TEST(StreamFile, BadHeadersAreRefusedWithTheirCause) {
    const tb::Scratch scratch;
    const std::vector<std::pair<std::string, std::string>> cases{
        {R"("version":2,"origin":"model")", "use a newer tcgen05"},
        {R"("origin":"model")", R"("version" is missing)"},
        {R"("version":1)", R"("origin" is missing)"},
        {R"("version":1,"origin":"model","sms":3)", "from 1 to 2"},
        {R"("version":1,"origin":"model","config":{"timing_only":true})", ":1: timing_only"}};
    for (const auto& [keys, cause] : cases) {
        const auto file = scratch.write("file", R"({"format":"tcgen05-stream",)" + keys + '}');
        EXPECT_THAT([&] { records_in(file); }, ThrowsMessage<Error>(HasSubstr(cause))) << keys;
    }
}

TEST(StreamFile, AppearsWholeOrNotAtAll) {
    const tb::Scratch scratch;
    const std::filesystem::path file = scratch.write("file", "earlier");
    const isa::StreamStep commit{isa::CommitInstruction{}, 0, {}};
    {
        StreamWriter abandoned(file);
        EXPECT_THROW(abandoned.write(commit), Error);
        abandoned.begin({}, 1);
        EXPECT_THROW(abandoned.commit(), Error);
        abandoned.write(commit);
    }
    EXPECT_EQ(tb::read_file(file), "earlier");
    EXPECT_EQ(scratch.entries(), 1);

    StreamWriter writer(file);
    writer.begin({}, 1);
    EXPECT_THROW(writer.write(isa::TmemLoad{{{1, 0, 0, 0}}}), Error);
    EXPECT_THROW(
        writer.write(isa::StreamStep{isa::TmemAccess{static_cast<isa::AccessShape>(5)}, 0, {}}),
        Error);
    writer.write(commit);
    writer.commit();
    EXPECT_EQ(records_in(file).size(), 1);
}

}  // namespace
}  // namespace tcgen05::io
