#include <cmath>
#include <cstring>
#include <map>
#include <set>
#include <string>

#include <gmock/gmock.h>

#include <tcgen05/generate_stream.h>
#include <tcgen05/isa/lay_out.h>

#include "gpu/tcgen05/stream_loads.h"
#include "verify/generate/broken_rules.h"
#include "verify/generate/stream_cases.h"
#include "verify/generate/stream_coverage.h"

namespace tcgen05::generate {
namespace {

using testing::HasSubstr;

StreamGeneratorConfig stream_config(unsigned sms, unsigned illegal_percent,
                                    std::uint64_t seed = 1) {
    StreamGeneratorConfig config;
    config.sms = sms;
    config.illegal_percent = illegal_percent;
    config.seed = seed;
    config.most_listed = 0;
    return config;
}

/// Calls `visit(step, broken rule)` for the first `count` instructions.
template <typename Visit>
void for_each_step(const StreamGeneratorConfig& config, int count, const Visit& visit) {
    StreamGenerator generator(config);
    while (count > 0) {
        const isa::StreamRecord record = generator.next();
        const auto* step = std::get_if<isa::StreamStep>(&record);
        if (step == nullptr) continue;
        visit(*step, std::string(generator.broken_rule()));
        --count;
    }
}

TEST(StreamGenerator, AThousandLegalInstructionsReachEveryForm) {
    StreamCoverage coverage;
    std::set<unsigned> issuers;
    for_each_step(stream_config(2, 0), 1000,
                  [&](const isa::StreamStep& step, const std::string& rule) {
                      ASSERT_EQ(rule, "");
                      ASSERT_EQ(step.outcome.legal, true) << step.outcome.reason;
                      coverage.add(step.instruction);
                      issuers.insert(step.sm);
                  });
    EXPECT_EQ(coverage.operations().size(), 182U);
    EXPECT_EQ(issuers.size(), 2U);
    // How many values each feature has in docs/instructions.md.
    const std::map<std::string, std::size_t> values{
        {"all", 6},           {"mma kind", 7},     {"mma cta_group", 2},   {"mma m", 6},
        {"mma a", 10},        {"mma b", 9},        {"mma options", 13},    {"cp shape", 6},
        {"cp decompress", 3}, {"cp cta_group", 2}, {"shift cta_group", 2}, {"commit multicast", 2},
        {"ld shape", 5},      {"ld repeat", 8},    {"ld packed", 2},       {"st shape", 5},
        {"st repeat", 8},     {"st packed", 2}};
    for (const auto& [feature, count] : values)
        EXPECT_EQ(coverage.features().at(feature).size(), count) << feature;
    for (const auto& [kind, count] : coverage.features().at("mma kind"))
        EXPECT_GE(count, 24U) << kind;
    EXPECT_EQ(coverage.features().at("mma n").count("256"), 1U);
}

TEST(StreamGenerator, DrawsEveryShapeAndEachFitsTheLeastMemory) {
    Random random(1, 0);
    std::set<std::tuple<int, bool, std::size_t, std::size_t>> shapes;
    for (int i = 0; i < 12000; ++i) {
        const Operation operation = parse_operation(i % 4 == 0 ? "tf32.sp" : "f16");
        const isa::MmaInstruction mma =
            draw_mmas(random, operation, {most_operand_bytes, 2}).back();
        const InstructionShape shape = inspect(mma, most_operand_bytes).shape;
        shapes.emplace(mma.cta_group, mma.ws, shape.m, shape.n);
    }
    EXPECT_EQ(shapes.size(), 2 * 32 + 2 * 16 + 3 * 3U);
}

struct Tally {
    std::size_t words = 0;
    std::size_t ordinary = 0;  ///< Finite and not zero.
};

/// The memories keep what earlier cases left, so this also shows that each case loads all it needs.
Tally check_results(const StreamGeneratorConfig& config, int count) {
    StreamCases cases(config);
    isa::Lockstep model(config.config, config.sms);
    Tally tally;
    while (count > 0) {
        const StreamCase made = cases.next();
        std::vector<isa::StreamRecord> unused;
        for (const StreamCase::Input& input : made.inputs)
            append_loads(input.region, input.memories, model.memories(input.sm), input.sm, unused);
        for (const isa::AnyInstruction& each : made.instructions) model.step(each, made.sm);
        if (made.d.rows() == 0) continue;
        --count;

        const auto& mma = std::get<isa::MmaInstruction>(made.instructions[0]);
        isa::Program program{{}, {mma}};
        for (const StreamCase::Input& input : made.inputs)
            program.sms.push_back(model.memories(input.sm));
        const Format type = inspect(mma).operation.d_type;
        Matrix d(type, made.d.rows(), made.d.columns());
        read_d(program, d);
        EXPECT_EQ(std::memcmp(d.view().data, made.d.view().data, d.view().size_bytes), 0)
            << isa::describe(mma);
        for (const double value : decode(type, d)) tally.ordinary += std::isnormal(value) ? 1U : 0U;
        tally.words += d.rows() * d.columns();
    }
    return tally;
}

TEST(StreamGenerator, MmasGiveTheResultOfThePlainMatrices) {
    const Tally tally = check_results(stream_config(2, 10, 2), 2 * 182);
    EXPECT_GT(tally.ordinary, tally.words * 2 / 3);
}

TEST(StreamGenerator, FollowsAnOwnDatapathAndOneOperation) {
    StreamGeneratorConfig config = stream_config(1, 0);
    config.operation = parse_operation("bf16");
    config.config.datapath.emplace().fraction_bits = 12;
    check_results(config, 20);
    config.illegal_percent = 30;
    int illegal = 0;
    for_each_step(config, 100, [&](const isa::StreamStep& step, const std::string& rule) {
        EXPECT_EQ(step.outcome.legal, rule.empty());
        illegal += rule.empty() ? 0 : 1;
        const auto* mma = std::get_if<isa::MmaInstruction>(&step.instruction);
        if (mma == nullptr || !rule.empty()) return;
        EXPECT_EQ(name(inspect(*mma).operation), "f16.bf16.bf16.f32");
    });
    EXPECT_NEAR(illegal, 30, 2);
}

TEST(StreamGenerator, AvoidsUnconfirmedRulesInStrictMode) {
    StreamGeneratorConfig config = stream_config(2, 0);
    config.config.strict = true;
    for_each_step(config, 300, [](const isa::StreamStep& step, const std::string&) {
        EXPECT_EQ(step.outcome.legal, true) << step.outcome.reason;
    });
}

TEST(StreamGenerator, EachIllegalInstructionIsRefusedForItsRule) {
    // By the rule's name, without its opcode.
    const std::map<std::string, std::string> reasons{
        {"idesc_reserved_bit", "is reserved in the idesc"},
        {"undefined_a_type", "a_type \\(bits"},
        {"undefined_b_type", "b_type \\(bits"},
        {"undefined_d_type", "d_type \\(bits"},
        {"undefined_m", "m \\(bits"},
        {"wrong_d_type", "d_type"},
        {"f16_with_bf16", "bf16"},
        {"wrong_scale_type", "ue4m3"},
        {"saturated_floats", "saturate"},
        {"negated_integers", "cannot negate"},
        {"illegal_m", "^m is"},
        {"illegal_n", "^n is"},
        {"illegal_n_for_mn_major", "with an MN-major B"},
        {"n_above_256", "^n is 2"},
        {"sp_without_sparse_bit", "must be 1 with .sp"},
        {"sparse_bit_without_sp", "must be 0 without .sp"},
        {"sparsity_selector", "sparsity_selector is"},
        {"scale_a_id", "scale_a_id is"},
        {"scale_b_id", "scale_b_id is"},
        {"k96", "k96"},
        {"mn_major_a_in_tmem", "must be K-major"},
        {"no_scale_vec", "scale_vec is not given"},
        {"wrong_scale_vec", "scale_vec"},
        {"ws_on_pair", ".ws takes only 1"},
        {"ws_with_scales", ".ws takes tf32"},
        {"scale_input_d_for_other_kind", "only kinds tf32 and f16"},
        {"scale_input_d_with_ws", "not with .ws"},
        {"scale_input_d_above_15", "must be 0 to 15"},
        {"lane_mask_with_ws", "no such mask"},
        {"lane_mask_with_scales", "no such mask"},
        {"lane_mask_for_absent_cta", "only words 0 to 3"},
        {"zero_columns_without_ws", "only .ws takes one"},
        {"zero_columns_reserved_bit", "reserved in zero_column_desc"},
        {"column_shift_above_max_shift", "the shift of zero_column_desc"},
        {"column_shift_above_16", "is 17, but may exceed neither 16"},
        {"undefined_metadata", "metadata nibble"},
        {"lane_of_d", "the lane of d is"},
        {"lane_of_input", "must be that of d"},
        {"odd_metadata_column", "only an even one"},
        {"d_past_tmem", "^d takes columns .* tensor memory has 512"},
        {"input_past_tmem", "takes columns 51.* tensor memory has 512"},
        {"input_in_d", "must stay clear of d"},
        {"desc_reserved_bit", "reserved in a shared-memory descriptor"},
        {"desc_version", "version \\(bits"},
        {"undefined_swizzle", "swizzle \\(bits"},
        {"absolute_lbo", "absolute_leading"},
        {"needless_32_byte_atoms", "is for MN-major tf32"},
        {"no_32_byte_atoms", "takes only 128B_atom32B"},
        {"past_smem", "but shared memory has|barrier is at 233472"},
        {"lane", "the address has lane"},
        {"past_tmem", "but the last is 511"},
        {"repeat_no_power_of_two", "the repeat is .x[0-9]*[13579],"},
        {"repeat_too_large", "the repeat is .x(64|128|256),"},
        {"warp_above_31", "warps 0 to 31"},
        {"half_split_for_other_shape", "only 16x32bx2 has one"},
        {"halves_overlap", "two threads store to one cell"},
        {"misaligned", "multiple of 8"}};
    std::map<std::string, int> seen;
    const auto rounds = 5;
    for_each_step(stream_config(2, 100), rounds * static_cast<int>(broken_rules().size()),
                  [&](const isa::StreamStep& step, const std::string& rule) {
                      ++seen[rule];
                      EXPECT_EQ(step.outcome.legal, false) << isa::describe(step.instruction);
                      EXPECT_THAT(
                          step.outcome.reason,
                          testing::ContainsRegex(reasons.at(rule.substr(rule.find('.') + 1))))
                          << rule;
                  });
    for (const BrokenRule& rule : broken_rules()) EXPECT_EQ(seen[rule.name], rounds) << rule.name;
}

/// FNV-1a, of the instructions and their writes.
std::uint64_t stream_fingerprint(std::uint64_t seed) {
    std::uint64_t hash = 0xcbf29ce484222325;
    for_each_step(stream_config(2, 25, seed), 200,
                  [&](const isa::StreamStep& step, const std::string&) {
                      const std::string text = isa::describe(step.instruction) +
                                               std::to_string(step.outcome.writes_crc.value_or(0));
                      for (const char letter : text)
                          hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
                  });
    return hash;
}

TEST(StreamGenerator, IsTheSameOnEveryPlatform) {
    EXPECT_EQ(stream_fingerprint(1), 7932105955444720025U);
    EXPECT_NE(stream_fingerprint(2), stream_fingerprint(1));
}

TEST(StreamGenerator, RefusesWhatCannotWork) {
    const auto refusal = [](const StreamGeneratorConfig& config) -> std::string {
        try {
            const StreamGenerator generator(config);
            return "";
        } catch (const Error& error) {
            return error.what();
        }
    };
    EXPECT_THAT(refusal(stream_config(1, 101)), HasSubstr("must be 0 to 100"));
    EXPECT_THAT(refusal(stream_config(3, 0)), HasSubstr("3"));
    StreamGeneratorConfig config;
    config.operation = parse_operation("s4");
    EXPECT_THAT(refusal(config), HasSubstr("i4"));
    config = {};
    config.config.timing.smem_bytes = 65536;
    EXPECT_THAT(refusal(config), HasSubstr("a generated stream needs 131072"));
}

}  // namespace
}  // namespace tcgen05::generate
