// `validate` under a comparison policy, and its causes. The words are worked by hand.
#include <nlohmann/json.hpp>

#include "apps/program.h"

namespace tcgen05::tb {
namespace {

/// One f16 product and C in each line. The model gives 7fff, 0000, 3c00, 0001 and 4000.
class ValidatePolicy : public Program {
protected:
    void write_vectors(const std::string& origin, const std::vector<std::string>& d) const {
        const std::vector<std::string> operands{
            R"("a":"7e00","b":"3c00","c":"0")", R"("a":"3c00","b":"3c00","c":"bc00")",
            R"("a":"3c00","b":"3c00","c":"0")", R"("a":"0","b":"3c00","c":"0001")",
            R"("a":"3c00","b":"4000","c":"0")"};
        std::string text = R"({"format":"tcgen05-vectors","version":1,"origin":")" + origin + "\"}";
        for (std::size_t i = 0; i < operands.size(); ++i) {
            text += "\n{" + operands[i] + R"(,"d":")" + d.at(i) +
                    R"(","kind":"f16","a_type":"f16","b_type":"f16","d_type":"f16"})";
        }
        scratch_.write("v.jsonl", text);
    }

    /// The same design, as a vector file of its own or as results for the model's.
    Finished validate(bool as_results, std::vector<std::string> options) const {
        options.insert(options.begin(), {"validate", "v.jsonl"});
        if (!as_results) {
            write_vectors("simulation", {"7e00", "8000", "3c02", "0400", "4000"});
            return run(options);
        }
        write_vectors("model", {"7fff", "0000", "3c00", "0001", "4000"});
        scratch_.write("r.hex", "7e00 8000 3c02 0400 4000");
        options.insert(options.end(), {"--results", "r.hex"});
        return run(options);
    }

    static void expect_text(const Finished& finished, const std::string& part) {
        EXPECT_NE(finished.out.find(part), std::string::npos) << finished.out << "lacks: " << part;
    }
};

TEST_F(ValidatePolicy, IsBitExactByDefaultAndEndsWithTheCauses) {
    for (const bool as_results : {false, true}) {
        const Finished finished = validate(as_results, {});
        EXPECT_EQ(finished.status, 1);
        expect_text(finished, "  1 with another NaN than the expected one (nan_word)\n");
        expect_text(finished, "  1 with the other sign of zero (zero_sign)\n");
        expect_text(finished, "  1 of 1 with a subnormal C (subnormal_c)\n");
        expect_text(finished, "  1 of 2 with no special value (other), within 2 ulps\n");
        expect_text(finished, as_results ? "  tcgen05 diagnose v.jsonl --results r.hex\n"
                                         : "  tcgen05 diagnose v.jsonl\n");
        EXPECT_EQ(finished.last_line(), "5 words checked, 4 mismatches\n");
    }
}

TEST_F(ValidatePolicy, CountsWhatEachRuleLetsThrough) {
    for (const bool as_results : {false, true}) {
        EXPECT_EQ(
            validate(as_results, {"--any-nan", "--ulps", "1"}).last_line(),
            "5 words checked, 3 mismatches, 1 let through (1 as any NaN, 0 within the ulps)\n");
        const Finished finished =
            validate(as_results, {"--any-nan", "--either-zero", "--ulps", "2", "--waive",
                                  "overflow,subnormal_c", "--json"});
        EXPECT_EQ(finished.status, 0);
        const auto report = nlohmann::json::parse(finished.out);
        EXPECT_EQ(report["let_through"],
                  nlohmann::json::parse(
                      R"({"any_nan": 1, "either_zero": 1, "ulps": 1, "waived": 1, "total": 4})"));
        EXPECT_TRUE(report["causes"].empty());
    }
}

TEST_F(ValidatePolicy, CallsTheModelExpectedAndTheDesignActual) {
    for (const bool as_results : {false, true}) {
        const auto first =
            nlohmann::json::parse(validate(as_results, {"--json"}).out)["first_mismatches"][0];
        EXPECT_EQ(first["expected"], "7fff");
        EXPECT_EQ(first["actual"], "7e00");
        EXPECT_EQ(first["explain"], "tcgen05 explain v.jsonl --line 2 --got 7e00");
    }
}

TEST_F(ValidatePolicy, NeverLetsThroughUnknownOrStrayBitsNorTakesACauseFromTheDesign) {
    write_vectors("model", {"7fff", "0000", "3c00", "0001", "4000"});
    scratch_.write("r.hex", "17fff 000x 3c00 xxxx 0002");
    const Finished finished =
        run({"validate", "v.jsonl", "--results", "r.hex", "--any-nan", "--either-zero", "--waive",
             "nan_operand", "--waive", "subnormal_c,subnormal_result"});
    expect_text(finished, "  3 with unknown bits");
    expect_text(finished, "5 words checked, 4 mismatches, 0 let through");
}

TEST_F(ValidatePolicy, RefusesWhatItCannotApply) {
    expect_refusal({"validate", "--waive", "denormals"}, "subnormal_c");
    expect_refusal({"validate", "--ulps", "-1"}, "--ulps");
    expect_refusal({"validate", "--coverage", "--any-nan"}, "only bit-exact evidence");
}

}  // namespace
}  // namespace tcgen05::tb
