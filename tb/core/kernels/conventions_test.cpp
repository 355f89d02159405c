// Other designs' conventions on the SIMD engines, and what the engines leave to the reference.
#include <set>

#include "core/arithmetic/datapath_field.h"
#include "core/arithmetic/number.h"
#include "core/kernels/engines.h"

namespace tcgen05::tb {
namespace {

constexpr std::array samples{"tf32",
                             "bf16",
                             "bf16.sp",
                             "f16",
                             "f16.f16.f16.f16",
                             "f8f6f4.e5m2.e4m3.f16.sp",
                             "e5m2",
                             "f8f6f4.e5m2.e5m2.f16",
                             "mxfp8",
                             "mxfp8.sp",
                             "mxfp4",
                             "nvfp4",
                             "nvfp4.sp"};

std::string text_of(const Datapath& path) {
    std::string text;
    for (const DatapathField& field : datapath_fields()) {
        const FieldValue value = field.get(path);
        if (value != field.get({}))
            text += concat(field.name, "=", value ? std::to_string(*value) : "none", " ");
    }
    return text;
}

class KernelConventions : public EngineTest {
protected:
    template <typename Enum>
    void sometimes(Enum& field, Enum last) {
        if (up_to(2) == 1) field = static_cast<Enum>(between(0, static_cast<int>(last)));
    }

    /// On the B200's window, which the fast kernels take, or on any other.
    Datapath with_conventions(const Operation& operation) {
        Datapath path = up_to(2) == 1 ? datapath(operation) : own_datapath(operation);
        sometimes(path.flush_operands, Flush::positive);
        sometimes(path.flush_c, Flush::positive);
        sometimes(path.underflow, Underflow::flush_before_rounding);
        sometimes(path.overflow, OnOverflow::largest);
        sometimes(path.zero_sign, ZeroSign::ieee);
        path.sticky = up_to(3) == 1;
        if (up_to(2) == 1) path.nan_word = 0x7f800000 | static_cast<std::uint32_t>(up_to(~0U));
        if (up_to(4) == 1) path.accumulator_bits = path.fraction_bits + between(2, 12);
        if (up_to(20) == 1) path.accumulator_bits = between(path.fraction_bits + 2, 62);
        if (operation.a_type == Format::e5m2 && !operation.sparse && up_to(2) == 1) {
            path.schedule = Schedule::split_then_add;
            path.step_length = 32;
        }
        if (up_to(3) == 1) path.within_instruction = true;
        return path;
    }

    /// Random data seldom has products of one sign, or a sum just under the smallest normal number.
    void plant_corners(Operands& operands) {
        const auto sign = [](Format format) { return 1U << (info(format).bits - 1); };
        const Operation& operation = operands.operation;
        const std::uint32_t zero = up_to(2) == 1 ? sign(operation.a_type) : 0;
        for (std::size_t k = 0; k < operands.a.columns(); ++k) {
            operands.a.set(0, k,
                           zero | (up_to(40) == 1 ? 1U << info(operation.a_type).dropped_bits : 0));
        }
        const FormatInfo& d = info(operation.d_type);
        for (std::size_t column = 0; column < operands.b.columns(); ++column) {
            for (std::size_t k = 0; column % 2 == 0 && k < operands.b.rows(); ++k) {
                operands.b.set(k, column, operands.b.get(k, column) & ~sign(operation.b_type));
            }
            operands.c.set(0, column, make_word(d, up_to(2) == 1, up_to(4) == 1 ? 1 : 0));
            if (operands.c.rows() == 1) continue;
            const auto edge = static_cast<std::uint32_t>((1 << d.fraction_bits) + between(-2, 1));
            operands.c.set(1, column, make_word(d, up_to(2) == 1, edge));
        }
    }

    /// Returns how many steps each kind of kernel took.
    kernels::Counts check(Operation operation, int rounds) {
        kernels::Counts total;
        const Operation nvidias = operation;
        for (int round = 0; round < rounds && !HasFailure(); ++round) {
            Datapath path = with_conventions(nvidias);
            operation.d_type = nvidias.d_type;
            if (operation.d_type == Format::f32 && up_to(6) == 1) {
                operation.d_type = Format::bf16;
                path.result_bits = std::min(path.result_bits, 7);
            }
            Operands operands = ragged(operation, flavours[up_to(flavours.size()) - 1]);
            if (up_to(2) == 1) plant_corners(operands);
            Request request = operands.request();
            request.datapath = path;
            if (path.schedule == Schedule::chain && up_to(6) == 1) request.c_shift = between(1, 15);
            EXPECT_TRUE(engines_match_reference(request))
                << text_of(path) << "c_shift=" << request.c_shift << ", round " << round;
            const kernels::Counts counts = counts_of(request);
            total.fast_steps += counts.exact_steps + counts.fast_steps;
            total.general_steps += counts.general_steps;
        }
        return total;
    }

    static kernels::Counts counts_of(const Request& request) {
        return kernels::engines().front().prepare(Problem(request), 1)->run();
    }
};

TEST_F(KernelConventions, MatchTheReferenceOnFastAndGeneralKernels) {
    for (const char* text : samples) {
        const kernels::Counts counts = check(parse_operation(text), 200);
        EXPECT_GT(counts.fast_steps, 0U) << text;
        EXPECT_GT(counts.general_steps, 0U) << text;
    }
}

using SlowKernelConventions = KernelConventions;

TEST_F(SlowKernelConventions, MatchTheReferenceOnManyMoreCases) {
    for (const char* text : samples) check(parse_operation(text), 10000);
}

TEST_F(KernelConventions, OnlyASmallCLeavesTheFastKernels) {
    for (const char* text : {"tf32", "bf16.sp", "mxfp8", "nvfp4"}) {
        Operands operands = random_operands(parse_operation(text), 8, 4, 256, Data::normal, 1);
        Request request = operands.request();
        const kernels::Counts before = counts_of(request);
        Datapath& path = request.datapath.emplace(datapath(request.operation));
        path.nan_word = 0xffc00000;
        path.zero_sign = ZeroSign::ieee;
        path.flush_c = Flush::keep_sign;
        path.underflow = Underflow::flush_after_rounding;
        path.overflow = OnOverflow::largest;
        path.sticky = true;
        if (path.group_size == 1) {
            path.flush_operands = Flush::keep_sign;
            path.accumulator_bits = 34;
        }
        operands.c.set(2, 1, 0x80000000);
        operands.c.set(5, 3, 0x00000001);
        const kernels::Counts after = counts_of(request);
        EXPECT_EQ(after.general_steps, before.general_steps + 2) << text;
        EXPECT_EQ(after.exact_steps + after.fast_steps, before.exact_steps + before.fast_steps - 2)
            << text;
    }
}

TEST_F(KernelConventions, LongStepsMatchTheReferenceAcrossBlocks) {
    for (const char* text : {"tf32", "f16.f16.f16.f16", "bf16.sp", "mxfp8", "mxfp8.sp", "nvfp4"}) {
        for (const int length : {32, 48, 80, 128}) {
            Operands operands =
                random_operands(parse_operation(text), 3, 66, 1096, Data::normal, up_to(99));
            Request request = operands.request();
            request.datapath = datapath(request.operation);
            request.datapath->step_length = length;
            EXPECT_TRUE(engines_match_reference(request)) << "L = " << length;
        }
    }
}

TEST_F(KernelConventions, ALongStepTakesTheReferenceIfItIsTooWideOrCutsASparseChunk) {
    Operands operands = ragged(parse_operation("bf16.sp"), Data::normal);
    Request request = operands.request();
    Datapath& path = request.datapath.emplace(datapath(request.operation));
    path.step_length = 33;
    EXPECT_EQ(mma(request), "reference");
    path.step_length = 66;
    path.fraction_bits = 39;
    EXPECT_TRUE(engines_match_reference(request));
    path.fraction_bits = 40;
    EXPECT_EQ(mma(request), "reference");
}

TEST_F(KernelConventions, EveryOtherFieldTakesTheReference) {
    const std::set<std::string_view> served{
        "step_length", "min_exponent",     "group_size",     "alignment",
        "rounding",    "result_bits",      "schedule",       "within_instruction",
        "sticky",      "accumulator_bits", "flush_operands", "flush_c",
        "underflow",   "overflow",         "zero_sign",      "nan_word"};
    Operands operands = ragged(parse_operation("tf32"), Data::normal);
    Request request = operands.request();
    for (const DatapathField& field : datapath_fields()) {
        if (served.count(field.name) != 0) continue;
        request.datapath = datapath(request.operation);
        field.set(*request.datapath, field.name == "fraction_bits" ? 41 : field.highest);
        EXPECT_EQ(mma(request), "reference") << field.name;
    }
}

}  // namespace
}  // namespace tcgen05::tb
