// Saving a launch as a stream. tb/python/test_kernel_streams.py has the Triton kernels.
#include <map>
#include <random>

#include <tcgen05/isa/stream.h>

#include "gpu/kernel/ladder_kernel.h"
#include "gpu/kernel/small_kernel.h"

namespace tcgen05::gpu {
namespace {

/// Checks each record against a `Lockstep` as it arrives.
class CheckingSink : public isa::StreamSink {
public:
    void begin(const ModelConfig& config, unsigned sms) override { model.emplace(config, sms); }
    void write(const isa::StreamRecord& record) override {
        EXPECT_FALSE(std::holds_alternative<isa::TmemLoad>(record));
        const std::optional<isa::Outcome> outcome = play(record, *model);
        if (!outcome) return;
        const auto& step = std::get<isa::StreamStep>(record);
        EXPECT_EQ(compare(*outcome, step.outcome).message, "");
        ++counts[{isa::opcode_of(step.instruction), step.sm}];
    }

    std::optional<isa::Lockstep> model;
    std::map<std::pair<isa::Opcode, unsigned>, int> counts;
};

TEST(KernelStream, OfEitherCtaOfAPairHasBothAndChangesNothing) {
    constexpr std::uint32_t m = 512;
    constexpr std::uint32_t n = 64;
    constexpr std::uint32_t k_bytes = 640;
    std::mt19937 random(24);
    std::vector<std::uint8_t> operands(std::size_t{m} * k_bytes);
    for (std::uint8_t& byte : operands) byte = static_cast<std::uint8_t>(random() & 0xbf);
    LadderKernel kernel{128, n, 128, 2};
    kernel.cta_group = 2;
    const auto run = [&] {
        std::vector<std::uint16_t> d(std::size_t{m} * n);
        const Report report =
            kernel.run(operands.data(), operands.data(), d.data(), m, n, k_bytes, {});
        return std::pair(report.cycles, d);
    };
    const auto plain = run();
    for (const std::uint32_t cta : {0U, 3U}) {
        CheckingSink sink;
        kernel.options.stream = &sink;
        kernel.options.stream_cta.x = cta;
        EXPECT_EQ(run(), plain);
        EXPECT_EQ((sink.counts[{isa::Opcode::mma, 0}]), k_bytes / 32);
        EXPECT_GT((sink.counts[{isa::Opcode::ld, 0}]), 0);
        EXPECT_EQ((sink.counts[{isa::Opcode::ld, 1}]), (sink.counts[{isa::Opcode::ld, 0}]));
        EXPECT_GT((sink.counts[{isa::Opcode::commit, 0}]), 0);
    }
}

TEST(KernelStream, IsRefusedWithoutInstructionsToSave) {
    const auto refusal = [](const std::string& body, bool timing_only = false) -> std::string {
        CheckingSink sink;
        SmallKernel kernel(32, 2);
        kernel.config.timing_only = timing_only;
        kernel.options.stream = &sink;
        try {
            return kernel.fault(body);
        } catch (const Error& error) {
            return error.what();
        }
    };
    const std::string fence = "tcgen05.fence::after_thread_sync;";
    EXPECT_THAT(refusal(""), testing::HasSubstr("small has no tcgen05 instruction"));
    EXPECT_THAT(refusal(fence), testing::HasSubstr("gave the tensor core no instruction"));
    EXPECT_THAT(refusal(fence, true), testing::HasSubstr("timing_only"));
}

}  // namespace
}  // namespace tcgen05::gpu
