// `mma.sync` in a kernel is held to `warp::execute`, which is held to hardware vectors.
#include "gpu/scalar/scalar.h"

#include <random>

#include <gtest/gtest.h>

#include <tcgen05/isa/ptx.h>

#include "core/arithmetic/expect_error.h"
#include "core/support/text.h"
#include "gpu/warp/form.h"
#include "support/random_operands.h"

namespace tcgen05::gpu {
namespace {

Scalar decode_mma_text(const std::string& text, const std::string& target) {
    const ptx::Module module =
        ptx::parse_module(concat(".version 9.0\n.target ", target,
                                 "\n.entry k() {\n.reg .b32 %r;\n.reg .b16 %h;\n", text, ";\n}"),
                          "test");
    const ptx::Function& kernel = module.functions.at(0);
    return decode_scalar(kernel.statements.at(0), kernel, module).value();
}

/// An instruction with random registers, and selectors that are registers too.
struct KernelMma {
    KernelMma(const warp::Form& given, Arch arch, std::uint64_t seed = 1) : form(given) {
        std::mt19937 random(static_cast<unsigned>(seed));
        const auto below = [&](std::size_t end) { return static_cast<unsigned>(random() % end); };
        const Operation& operation = form.operation;
        warp::Selectors selectors;
        if (operation.sparse) {
            selectors.sparsity = below(16 / warp::Layout(form, warp::Operand::metadata).columns());
        }
        if (operation.scale_type) {
            const auto size = static_cast<unsigned>(scale_blocks(operation, form.k));
            selectors = {selectors.sparsity, below(4 / size) * size, below(2),
                         below(4 / size) * size, below(4)};
        }
        const Target target{arch, Instruction::mma};
        auto operands =
            tb::random_operands(operation, 16, 8, form.k, tb::Data::normal, seed, target);
        registers = warp::pack(form, operands.request(), selectors);
        scalar = decode_mma_text(text(), arch == Arch::sm_120 ? "sm_120a" : "sm_100a");
    }

    std::string text() const {
        const auto list = [](const warp::Fragment& fragment) {
            std::string items = "{%r";
            for (std::size_t more = 1; more < fragment.size(); ++more) items += ", %r";
            return items + "}";
        };
        return concat(name(ptx::spell(form)), ' ', list(registers.c), ", ", list(registers.a), ", ",
                      list(registers.b), ", ", list(registers.c),
                      form.operation.sparse ? ", %r, 0" : "",
                      form.operation.scale_type ? ", %r, {%h, %h}, %r, {%h, %h}" : "");
    }

    /// With other bits above each value, which a reader must ignore.
    std::vector<Lanes> sources() const {
        std::vector<Lanes> all;
        constexpr std::uint64_t stale = 0xabcdULL << 32;
        const auto add = [&](const warp::Fragment& fragment,
                             const std::vector<unsigned>& selectors = {}) {
            for (const auto& words : fragment) {
                Lanes& lanes = all.emplace_back();
                for (unsigned lane = 0; lane < warp_size; ++lane) lanes[lane] = stale | words[lane];
                for (const unsigned selector : selectors) all.emplace_back().fill(stale | selector);
            }
        };
        const warp::Selectors& selectors = registers.selectors;
        add(registers.a);
        add(registers.b);
        add(registers.c);
        add(registers.metadata, {selectors.sparsity});
        add(registers.scale_a, {selectors.byte_id_a, selectors.thread_id_a});
        add(registers.scale_b, {selectors.byte_id_b, selectors.thread_id_b});
        return all;
    }

    /// D takes the registers of C, as it does in a kernel's loop.
    warp::Fragment run(std::vector<Lanes> values, const ModelConfig& config = {},
                       LaneMask active = all_lanes) const {
        EXPECT_EQ(values.size(), scalar.source_types.size());
        std::vector<Lanes*> pointers;
        pointers.reserve(values.size());
        for (Lanes& value : values) pointers.push_back(&value);
        Lanes* const* const results = &pointers[registers.a.size() + registers.b.size()];
        scalar.run({results, pointers.data(), active, config, {}});
        warp::Fragment d(registers.c.size());
        for (std::size_t index = 0; index < d.size() * warp_size; ++index) {
            const std::uint64_t value = (*results[index / warp_size])[index % warp_size];
            d[index / warp_size][index % warp_size] = static_cast<std::uint32_t>(value);
        }
        return d;
    }

    warp::Form form;
    warp::Registers registers;
    Scalar scalar;
};

void expect_equal_to_warp_level(const warp::Form& form, Arch arch, std::uint64_t seed) {
    SCOPED_TRACE(name(ptx::spell(form)));
    KernelMma mma(form, arch, seed);
    if (form.ordered_metadata && form.operation.kind != Kind::tf32) {  // Makes every nibble ascend.
        for (std::uint32_t& word : mma.registers.metadata[0])
            word = (word & 0x55555555) | 0x88888888;
    }
    mma.registers.a[0][5] |= 0xc3;  // Padding, where the type has any.
    EXPECT_EQ(mma.run(mma.sources()), warp::execute(form, arch, mma.registers));
    EXPECT_EQ(mma.scalar.macs, form.k * 16 * 8);
}

TEST(KernelMma, EqualsTheWarpLevelModelInEveryForm) {
    std::uint64_t seed = 0;
    for (const Arch arch : {Arch::sm_100, Arch::sm_120}) {
        for (const Operation& operation : operations({arch, Instruction::mma})) {
            for (const std::size_t k : warp::depths(operation)) {
                const warp::Form form{operation, k, operation.sparse};
                const ptx::Target target{arch == Arch::sm_120 ? 120 : 100};
                if (!ptx::check(ptx::spell(form), target).legal()) continue;
                expect_equal_to_warp_level(form, arch, ++seed);
            }
        }
    }
    EXPECT_GT(seed, 200U);
}

TEST(KernelMma, HasAB200sArithmeticUnlessTheModuleIsForSm120) {
    KernelMma mma({parse_operation("bf16"), 16}, Arch::sm_100);
    mma.scalar = decode_mma_text(mma.text(), "sm_80");
    EXPECT_EQ(mma.run(mma.sources()), warp::execute(mma.form, Arch::sm_100, mma.registers));
    EXPECT_NE(mma.run(mma.sources()), warp::execute(mma.form, Arch::sm_80, mma.registers));
    EXPECT_TRUE(mma.scalar.warnings.empty());
    EXPECT_EQ(mma.scalar.needs, Scalar::Needs::whole_warp);
    EXPECT_EQ(mma.scalar.source_types.back(), "f32");
    const auto warnings = [&](const char* target) {
        return testing::PrintToString(decode_mma_text(mma.text(), target).warnings);
    };
    EXPECT_NE(warnings("sm_121").find("arithmetic of sm_120"), std::string::npos);
    EXPECT_NE(warnings("sm_103a").find("confirmed the words of sm_103 mma"), std::string::npos);
}

TEST(KernelMma, TakesAnOwnDatapathOrOnlyTimes) {
    const KernelMma mma({parse_operation("bf16"), 16}, Arch::sm_100);
    ModelConfig ampere;
    ampere.datapath.emplace().step_length = 8;
    ampere.datapath->fraction_bits = 24;
    EXPECT_EQ(mma.run(mma.sources(), ampere), warp::execute(mma.form, Arch::sm_80, mma.registers));
    ModelConfig timing;
    timing.timing_only = true;
    EXPECT_EQ(mma.run(mma.sources(), timing), mma.registers.c);
}

TEST(KernelMma, RefusesWhatADeviceLeavesUndefined) {
    KernelMma mma({parse_operation("f16.sp"), 32, true}, Arch::sm_100);
    mma.registers.metadata[0].fill(0x44444444);
    tb::expect_error(ErrorCode::operation, "all 32 lanes",
                     [&] { mma.run(mma.sources(), {}, 0xffff); });
    std::vector<Lanes> sources = mma.sources();
    sources.back()[7] ^= 1;
    tb::expect_error(ErrorCode::value, "in lane 7", [&] { mma.run(sources); });
    sources.back().fill(2);
    tb::expect_error(ErrorCode::value, "selector is 2", [&] { mma.run(sources); });
    mma.registers.metadata[0].fill(0x44444441);
    tb::expect_error(ErrorCode::metadata, "ordered_metadata", [&] { mma.run(mma.sources()); });

    const KernelMma nvfp4({parse_operation("nvfp4"), 64}, Arch::sm_120);
    tb::expect_error(ErrorCode::target, "needs", [&] { decode_mma_text(nvfp4.text(), "sm_100a"); });
    tb::expect_error(ErrorCode::operation, "7 operands",
                     [&] { decode_mma_text(mma.text() + ", 0", "sm_100"); });
    mma.registers.b.pop_back();
    tb::expect_error(ErrorCode::operation, "this form takes 4",
                     [&] { decode_mma_text(mma.text(), "sm_100"); });
}

}  // namespace
}  // namespace tcgen05::gpu
