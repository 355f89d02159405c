// `RtlExecutor` on units made of software, which can be slow, broken or of any datapath.
// tb/rtl runs it on the reference RTL.
#include <deque>
#include <optional>

#include <tcgen05/rtl.h>

#include "core/arithmetic/expect_error.h"
#include "support/random_operands.h"

namespace tcgen05::tb {
namespace {

/// One step from the ports alone.
std::uint32_t step_from_ports(const UnitInputs& in, const ModelConfig& config) {
    std::vector<std::uint32_t> metadata(metadata_words(in.operation, in.b.size()));
    for (std::size_t i = 0; i < in.nibbles.size(); ++i) {
        metadata[i / 8] |= in.nibbles[i] << (i % 8 * 4);
    }
    const auto row = [](const std::vector<std::uint32_t>& words) {
        return words.empty() ? View{} : view(words, 1, words.size());
    };
    const std::vector<std::uint32_t> c{in.c};
    Request step(in.operation, row(in.a), row(in.b).transposed(), row(c), {});
    step.scale_a = row(in.scale_a);
    step.scale_b = row(in.scale_b);
    step.metadata = row(metadata);
    step.c_shift = in.c_shift;
    step.own_instruction = true;
    if (config.datapath) step.datapath = complete(*config.datapath, in.operation);
    return dot(step);
}

struct SoftwareUnit {
    ModelConfig config{};
    std::size_t stages = 4;
    std::uint64_t takes_every = 1;  ///< Cycles.
    std::uint64_t cycles = 0;
    int resets = 0;
    std::deque<std::optional<std::uint32_t>> pipeline{};

    UnitOutputs operator()(const UnitInputs& in) {
        if (in.reset) {
            ++resets;
            pipeline.assign(stages - 1, std::nullopt);
            return {};
        }
        const bool takes = cycles++ % takes_every == 0;
        pipeline.emplace_back();
        if (in.valid && takes) pipeline.back() = step_from_ports(in, config);
        const std::optional<std::uint32_t> d = pipeline.front();
        pipeline.pop_front();
        return {d.has_value(), d.value_or(0), takes};
    }
};

Operands operands_of(const char* operation, std::size_t m, std::size_t n, std::size_t k,
                     Target target = {}) {
    return random_operands(parse_operation(operation), m, n, k, Data::window, 1, target);
}

void expect_the_models_words(RtlExecutor& executor, const Request& request) {
    Matrix expected(request.operation.d_type, request.m(), request.n());
    Request reference = executor.as_run(request);
    reference.d = expected;
    mma(reference);
    executor.run(request);
    EXPECT_EQ(words_of(request.d), words_of(expected))
        << name(request.operation) << ", K = " << request.k();
}

TEST(RtlExecutor, SplitsEveryOperationWithARaggedK) {
    RtlExecutor executor{SoftwareUnit{}};
    for (const Operation& operation : operations()) {
        const std::size_t k = 2 * instruction_k(operation) + (operation.sparse ? 8 : 3);
        Operands operands = random_operands(operation, 2, 3, k, Data::window, 2);
        expect_the_models_words(executor, operands.request());
    }
}

TEST(RtlExecutor, FollowsTheUnitsStepAndTheRequestsInstructions) {
    for (const int step_length : {4, 6, 16, 32}) {
        SoftwareUnit unit;
        unit.config.datapath.emplace().step_length = step_length;
        RtlExecutor executor(unit, unit.config);
        for (const char* operation : {"bf16", "f16.sp", "tf32.sp"}) {
            Operands operands = operands_of(operation, 3, 2, 76);
            Request request = operands.request();
            request.c_shift = 3;
            expect_the_models_words(executor, request);
            request.instruction_k = 8;
            expect_the_models_words(executor, request);
        }
    }
}

TEST(RtlExecutor, GivesAShortStepItsOwnScale) {
    SoftwareUnit unit;
    unit.config.datapath.emplace().step_length = 16;
    RtlExecutor executor(unit, unit.config);
    for (const char* operation : {"mxfp8", "mxfp4.sp", "nvfp4"}) {
        Operands operands = operands_of(operation, 2, 2, 152);
        expect_the_models_words(executor, operands.request());
    }
}

TEST(RtlExecutor, TakesSignedContainersAndDInPlaceOfCOrNoC) {
    const std::vector<std::int32_t> a{-1, -128, 127};
    const std::vector<std::int32_t> b{5, 2, -3};
    std::vector<std::int32_t> d{1000};
    RtlExecutor executor([unit = SoftwareUnit{}](const UnitInputs& in) mutable {
        std::array<std::uint32_t, 8> port{};
        pack(port, in.a, 8);  // It throws for a sign extension.
        return unit(in);
    });
    Request request(parse_operation("s8"), view(a, 1, 3), view(b, 3, 1), view(d, 1, 1),
                    view(d, 1, 1));
    executor.run(request);
    EXPECT_EQ(d[0], 1000 - 5 - 256 - 381);
    request.c = {};
    executor.run(request);
    EXPECT_EQ(d[0], -5 - 256 - 381);
}

TEST(RtlExecutor, KeepsThePipelineFullAndCountsItsCycles) {
    SoftwareUnit unit;
    RtlExecutor executor(std::ref(unit));
    // Five words of three steps, and three more cycles for the last to come out.
    EXPECT_EQ(executor.run(operands_of("f16", 1, 5, 48).request()), 5 * 3 + 3U);
    // One word must wait for each of its steps.
    EXPECT_EQ(executor.run(operands_of("f16", 1, 1, 48).request()), 3 * 4U);
    EXPECT_EQ(executor.run(operands_of("f16", 0, 1, 48).request()), 0U);
    EXPECT_EQ(unit.cycles, 30U);
    EXPECT_EQ(unit.resets, 1);
}

TEST(RtlExecutor, ServesAUnitThatStallsOrAnswersAtOnce) {
    for (const std::size_t stages : {1U, 9U}) {
        SoftwareUnit unit;
        unit.stages = stages;
        unit.takes_every = 3;
        RtlExecutor executor(unit);
        Operands operands = operands_of("e4m3", 2, 2, 100);
        expect_the_models_words(executor, operands.request());
    }
}

TEST(RtlExecutor, SharesThePipelineAmongRequestsAndLeavesTheirD) {
    RtlExecutor executor{SoftwareUnit{}};
    Operands first = operands_of("nvfp4", 1, 3, 64);
    Operands second = operands_of("tf32", 2, 2, 16);
    const std::vector<std::uint32_t> before = words_of(second.d);
    const RtlExecutor::Run run = executor.simulate({first.request(), second.request()});
    EXPECT_EQ(words_of(second.d), before);
    EXPECT_EQ(run.dot_products, 3 + 4 * 2U);
    EXPECT_EQ(run.cycles, run.dot_products + 3);
    mma(first.request());
    mma(second.request());
    EXPECT_EQ(words_of(run.d.at(0)), words_of(first.d));
    EXPECT_EQ(words_of(run.d.at(1)), words_of(second.d));
}

TEST(RtlExecutor, RefusesOtherArithmeticWithoutClockingTheUnit) {
    SoftwareUnit unit;
    RtlExecutor executor(std::ref(unit));
    const auto expect_refusal = [&](ErrorCode code, const char* text, const Request& request) {
        expect_error(code, text, [&] { executor.run(request); });
    };
    expect_refusal(ErrorCode::target, "on sm_80 mma needs step_length=8, but the unit has 16",
                   operands_of("f16", 1, 1, 16, parse_target("sm_80")).request());
    expect_refusal(ErrorCode::target, "the unit is not sm_80 mma",
                   operands_of("s4", 1, 1, 64, parse_target("sm_80")).request());
    Operands operands = operands_of("f16", 1, 1, 16);
    Request request = operands.request();
    request.datapath = datapath(request.operation);
    request.datapath->fraction_bits = 24;
    expect_refusal(ErrorCode::datapath, "needs fraction_bits=24, but the unit has 25", request);
    request = operands.request();
    request.d = {};
    expect_refusal(ErrorCode::shape, "D is", request);
    EXPECT_EQ(unit.cycles, 0U);

    // The RTX 50 series has the B200's adder.
    Operands same = operands_of("f16", 2, 2, 32, parse_target("sm_120"));
    expect_the_models_words(executor, same.request());
}

TEST(RtlExecutor, RefusesWhatNoUnitCouldDo) {
    const auto run = [](const ModelConfig& config, const char* operation) {
        RtlExecutor(SoftwareUnit{}, config).run(operands_of(operation, 1, 1, 64).request());
    };
    ModelConfig config;
    config.datapath.emplace().step_length = 5;
    expect_error(ErrorCode::datapath, "inside a sparse chunk", [&] { run(config, "f16.sp"); });
    expect_error(ErrorCode::datapath, "or a scale block", [&] { run(config, "mxfp8"); });
    config.datapath.emplace().schedule = Schedule::split_then_add;
    expect_error(ErrorCode::datapath, "can only be chained", [&] { run(config, "e4m3"); });
    config.timing_only = true;
    expect_error(ErrorCode::value, "timing_only", [&] { run(config, "f16"); });
    expect_error(ErrorCode::value, "is empty", [] { RtlExecutor executor({}); });
}

TEST(RtlExecutor, GivesUpOnABrokenUnitLeavesDAndThenResetsIt) {
    struct Fault {
        ErrorCode code;
        const char* text;
        UnitCycle answer;
    };
    const auto always = [](UnitOutputs out) { return [out](const UnitInputs&) { return out; }; };
    const std::vector<Fault> faults{
        {ErrorCode::limit, "given no result for 10000 cycles, after answering 0 of 2", always({})},
        {ErrorCode::limit, "taken no input", always({false, 0, false})},
        {ErrorCode::value, "no dot product was waiting", always({true, 0, false})},
        {ErrorCode::value, "bits above an f16", always({true, 0x10000})},
        {ErrorCode::operation, "no f16 here",
         [](const UnitInputs&) -> UnitOutputs {
             throw Error(ErrorCode::operation, "no f16 here");
         }},
    };
    for (const Fault& fault : faults) {
        SoftwareUnit unit;
        bool broken = true;
        RtlExecutor executor([&](const UnitInputs& in) {
            const UnitOutputs out = unit(in);
            return broken && !in.reset ? fault.answer(in) : out;
        });
        Operands operands = operands_of("f16.f16.f16.f16", 1, 2, 32);
        const std::vector<std::uint32_t> before = words_of(operands.d);
        expect_error(fault.code, fault.text, [&] { executor.run(operands.request()); });
        EXPECT_EQ(words_of(operands.d), before);
        broken = false;
        expect_the_models_words(executor, operands.request());
        EXPECT_EQ(unit.resets, 2);
    }
}

TEST(Pack, PutsTheFirstWordLowestAndClearsTheRest) {
    std::uint64_t narrow = ~std::uint64_t{0};
    pack(narrow, {0x1234, 0x5678, 0x9abc}, 16);
    EXPECT_EQ(narrow, 0x9abc'5678'1234U);
    std::array<std::uint32_t, 3> wide{1, 1, 1};
    pack(wide, {0x7ffff, 0x40001}, 19);
    EXPECT_EQ(wide, (std::array<std::uint32_t, 3>{0x000f'ffff, 0x20, 0}));
    expect_error(ErrorCode::limit, "3 words of 32 bits cannot go on a port of 64", [&] {
        pack(narrow, {1, 2, 3}, 32);
    });
    expect_error(ErrorCode::value, "word 1 has more than 4 bits", [&] {
        pack(narrow, {1, 16}, 4);
    });
}

}  // namespace
}  // namespace tcgen05::tb
