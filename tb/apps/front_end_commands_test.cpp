// `pto` and `tosa`, briefly, so that the sanitizers see their readers. tb/python has the rest.
#include "apps/program.h"
#include "support/npy_bytes.h"

namespace tcgen05::tb {
namespace {

using PtoCommand = Program;

TEST_F(PtoCommand, RunsALegalJobAndLeavesDAloneOtherwise) {
    scratch_.write("a.npy", npy<float>("<f4", "(2, 2)", {1, 2, 3, 4}));
    scratch_.write("b.npy", npy<float>("<f4", "(2, 2)", {5, 6, 7, 8}));
    const auto run_job = [&](const std::string& rest) {
        scratch_.write("job.json", R"({"a": "a.npy", "b": "b.npy", "d": "d.npy", )" + rest + "}");
        return run({"pto", "job.json"}).status;
    };
    EXPECT_EQ(run_job(R"("opcode": "tmatmul", "a_type": "hif8", "b_type": "bf16")"), 0);
    EXPECT_EQ(run_job(R"("opcode": "tgemv", "a_type": "fp16")"), 1);
    EXPECT_EQ(run_job(R"("opcode": "tmatmul", "a_type": "e2m1x2")"), 2);
    expect_refusal({"pto", "job.json"}, "b.npy");  // e2m1 has no 5.
    const std::string d = read_file(scratch_ / "d.npy");
    EXPECT_EQ(d.substr(d.size() - 16), bytes_of<float>({19, 22, 43, 50}));
}

using FrontEndCommands = Program;

TEST_F(FrontEndCommands, SayWhenTheArithmeticIsAWhatIf) {
    scratch_.write("a.npy", npy<float>("<f4", "(1, 1, 1)", {1}));
    scratch_.write("b.npy", npy<float>("<f4", "(1, 1)", {1}));
    scratch_.write("job.json", R"({"opcode":"tmatmul","a_type":"fp16","a":"b.npy","b":"b.npy"})");
    scratch_.write("f.mlir", R"(!t = tensor<1x1x1xf32> !z = tensor<1xf32>
%z = "tosa.const"() <{values = dense<0.0> : !z}> : () -> !z
%y = tosa.matmul_t %a, %a, %z, %z : (!t, !t, !z, !z) -> !t)");
    for (const std::vector<std::string>& command :
         {std::vector<std::string>{"pto", "job.json"},
          {"tosa", "f.mlir", "--a", "a.npy", "--b", "a.npy"}}) {
        const auto says = [&](const char* part, std::vector<std::string> options) {
            options.insert(options.begin(), command.begin(), command.end());
            options.insert(options.end(), {"--out", "d.npy"});
            return run(options).out.find(part) != std::string::npos;
        };
        EXPECT_TRUE(says("not Blackwell", {"--set", "datapath.fraction_bits=13"}));
        EXPECT_FALSE(says("not Blackwell", {"--set", "datapath.fraction_bits=25"}));
        EXPECT_TRUE(says(R"("own_datapath": true)", {"--json", "--set", "datapath.rounding=up"}));
        EXPECT_TRUE(says(R"("own_datapath": false)", {"--json"}));
        EXPECT_TRUE(says(R"("b200_timing": false)", {"--json", "--set", "timing.array_scale=2"}));
    }
}

using TosaCommand = Program;

TEST_F(TosaCommand, RunsAFileAndSurvivesItsTruncations) {
    const std::string text = R"(!in = tensor<?x1x2xi8>  // A comment.
func.func @f(%a: !in, %b: !in) -> tensor<?x1x1xi32> {
  %z = "tosa.const"() <{values = dense<-1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.matmul_t %a, %b, %z, %z : (!in, !in, tensor<1xi8>, tensor<1xi8>) -> tensor<?x1x1xi32>
})";
    scratch_.write("f.mlir", text);
    scratch_.write("a.npy", npy<std::int8_t>("|i1", "(1, 1, 2)", {127, -3}));
    EXPECT_EQ(run({"tosa", "f.mlir", "--a", "a.npy", "--b", "a.npy", "--out", "d.npy"}).status, 0);
    const std::string d = read_file(scratch_ / "d.npy");
    EXPECT_EQ(d.substr(d.size() - 4), bytes_of<std::int32_t>({128 * 128 + 4}));

    for (std::size_t length = 0; length < text.size() - 3; length += 13) {
        scratch_.write("f.mlir", text.substr(0, length));
        EXPECT_EQ(run({"tosa", "--check", "f.mlir"}).status, 2) << length;
    }
}

}  // namespace
}  // namespace tcgen05::tb
