// The accelerator's logic, without SystemC.
#include <array>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include <tcgen05/device/detail/worker.h>
#include <tcgen05/device/driver.h>
#include <tcgen05/named_datapaths.h>

#include "support/guest.h"
#include "support/random_operands.h"

namespace tcgen05::tb {
namespace {

using detail::Direction;

/// A memory without latency, and a core that takes no time.
struct Bench final : detail::DevicePorts {
    Guest guest{std::size_t{1} << 19};
    ModelConfig config;
    detail::TileBuffers buffers;
    std::size_t bytes_written = 0;
    std::size_t moves = 0;
    std::size_t most_moves = SIZE_MAX;  ///< After which the job is aborted.
    Cycles time = 0;

    Bench() { config.tile_bytes = 4096; }

    detail::JobResult run(std::uint64_t job) {
        bytes_written = moves = 0;
        return run_job({job, 1, 0}, config, buffers, *this);
    }

    bool holds(std::uint64_t address, std::uint64_t size) const {
        return size <= guest.bytes.size() && address - Guest::base <= guest.bytes.size() - size;
    }
    std::size_t move(Direction direction, std::uint64_t address, std::uint8_t* data,
                     std::size_t size) override {
        ++moves;
        if (!holds(address, size)) return 0;
        if (direction == Direction::write) {
            std::memcpy(guest.at(address), data, size);
            bytes_written += size;
        } else {
            std::memcpy(data, guest.at(address), size);
        }
        return size;
    }
    detail::TileResult compute(const Request& request, std::size_t /*core*/) override {
        DirectExecutor(config).run(request);
        return {time};
    }
    Cycles now() override { return time; }
    void advance_to(Cycles cycle) override { time = cycle; }
    void catch_up() override {}
    detail::Stop stop() const override {
        return moves > most_moves ? detail::Stop::abort : detail::Stop::none;
    }
};

TEST(DeviceInterface, HasTheDocumentedLayoutAndTheLibrarysNumbers) {
    EXPECT_EQ(offsetof(tcgen05_dev_job, m), 0x10U);
    EXPECT_EQ(offsetof(tcgen05_dev_job, a), 0x20U);
    EXPECT_EQ(offsetof(tcgen05_dev_job, metadata), 0xb0U);
    EXPECT_EQ(offsetof(tcgen05_dev_job, completion.status), 0xfcU);
    EXPECT_TRUE(std::has_unique_object_representations_v<tcgen05_dev_job>);
    const auto names = [](auto type, std::initializer_list<int> numbers) {
        std::string text;
        for (const int number : numbers) {
            text.append(name(static_cast<decltype(type)>(number))).append(" ");
        }
        return text;
    };
    EXPECT_EQ(
        names(Format{}, {TCGEN05_DEV_F32, TCGEN05_DEV_TF32, TCGEN05_DEV_BF16, TCGEN05_DEV_F16,
                         TCGEN05_DEV_E5M2, TCGEN05_DEV_E4M3, TCGEN05_DEV_E3M2, TCGEN05_DEV_E2M3,
                         TCGEN05_DEV_E2M1, TCGEN05_DEV_UE4M3, TCGEN05_DEV_UE8M0, TCGEN05_DEV_U8,
                         TCGEN05_DEV_S8, TCGEN05_DEV_U4, TCGEN05_DEV_S4, TCGEN05_DEV_S32}),
        "f32 tf32 bf16 f16 e5m2 e4m3 e3m2 e2m3 e2m1 ue4m3 ue8m0 u8 s8 u4 s4 s32 ");
    EXPECT_EQ(names(Kind{}, {TCGEN05_DEV_KIND_TF32, TCGEN05_DEV_KIND_F16, TCGEN05_DEV_KIND_F8F6F4,
                             TCGEN05_DEV_KIND_I8, TCGEN05_DEV_KIND_MXF8F6F4, TCGEN05_DEV_KIND_MXF4,
                             TCGEN05_DEV_KIND_MXF4NVF4, TCGEN05_DEV_KIND_I4}),
              "tf32 f16 f8f6f4 i8 mxf8f6f4 mxf4 mxf4nvf4 i4 ");
    EXPECT_EQ(names(Instruction{}, {TCGEN05_DEV_INSTRUCTION_TCGEN05, TCGEN05_DEV_INSTRUCTION_MMA,
                                    TCGEN05_DEV_INSTRUCTION_WGMMA}),
              "tcgen05 mma wgmma ");
}

TEST(DeviceInterface, TheDriverTakesALaterDevice) {
    std::array<std::uint32_t, 2> registers{TCGEN05_DEV_ID, TCGEN05_DEV_VERSION + 1};
    EXPECT_TRUE(tcgen05_dev_probe(registers.data()));
    registers[1] = 0;
    EXPECT_FALSE(tcgen05_dev_probe(registers.data()));
}

TEST(Bursts, AreThoseOfAByteByByteWalk) {
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 3000; ++trial) {
        const detail::BurstRule rule{1 + random() % 100, std::size_t{1} << random() % 9 >> 1};
        const std::size_t size = 1 + random() % 700;
        const std::uint64_t address = trial % 10 == 0 ? 0 - size : random() >> 1;
        std::vector<std::size_t> lengths{1};
        for (std::size_t i = 1; i < size; ++i) {
            const bool at_boundary = rule.boundary != 0 && (address + i) % rule.boundary == 0;
            if (at_boundary || lengths.back() == rule.max_bytes) lengths.push_back(0);
            ++lengths.back();
        }
        std::size_t done = 0;
        for (const std::size_t length : lengths) {
            ASSERT_EQ(rule.first(address + done, size - done), length);
            done += length;
        }
    }
}

/// The same words in a random container, orientation, padding and spacing.
MutableView scatter(const View& words, int least_bits, std::vector<std::uint8_t>& bytes,
                    std::mt19937_64& random) {
    if (words.empty()) return {};
    int bits = 4;
    while (bits < 32 && (bits < least_bits || random() % 4 == 0)) bits *= 2;
    const bool by_columns = random() % 2 == 0;
    const View lines = by_columns ? words.transposed() : words;
    const std::size_t step = bits != 4 && random() % 4 == 0 ? 3 : 1;
    std::size_t pitch = lines.columns * step + random() % 2 * 5;
    if (bits == 4) pitch += pitch % 2;
    bytes.assign(lines.rows * pitch * static_cast<std::size_t>(bits) / 8, 0x5a);
    MutableView view{bytes.data(), bytes.size(), bits, lines.rows, lines.columns, pitch, step};
    if (by_columns) view = view.transposed();
    for (std::size_t row = 0; row < words.rows; ++row) {
        for (std::size_t column = 0; column < words.columns; ++column) {
            view.set(row, column, words.get(row, column));
        }
    }
    return view;
}

void expect_exact_in_a_random_layout(Bench& bench, const Operation& operation, Target target,
                                     std::mt19937_64& random) {
    const auto side = [&] { return random() % 6 == 0 ? 1 : 1 + random() % 37; };
    const std::size_t m = side();
    const std::size_t n = side();
    const std::size_t k = random() % 34 * 8 + (operation.sparse ? 8 : 1 + m % 7);
    tb::Operands operands =
        tb::random_operands(operation, m, n, k, tb::Data::normal, random(), target);
    std::array<std::vector<std::uint8_t>, 7> bytes;
    const int d_bits = info(operation.d_type).bits;
    Request request = operands.request();
    request.a = scatter(request.a, info(operation.a_type).bits, bytes[0], random);
    request.b = scatter(request.b, info(operation.b_type).bits, bytes[1], random);
    request.d = scatter(request.c, d_bits, bytes[2], random);
    const std::array<View, 3> ways{{{}, request.d, scatter(request.c, d_bits, bytes[3], random)}};
    request.c = ways[random() % 3];
    request.scale_a = scatter(request.scale_a, 8, bytes[4], random);
    request.scale_b = scatter(request.scale_b, 8, bytes[5], random);
    request.metadata = scatter(request.metadata, 32, bytes[6], random);
    if (request.b.column_stride == 1 && random() % 4 == 0) request.b.row_stride = 0;
    if (operation.kind == Kind::f16 && random() % 2 == 0) {
        request.instruction_k = 8;
        request.c_shift = 1;
        request.own_instruction = true;  // A descriptor takes these on any target.
    }

    bench.guest.used = 0;
    const std::uint64_t job = bench.guest.place(request);
    Guest expected = bench.guest;
    mma(request);
    std::memcpy(expected.at(expected.job(job).d.address), bytes[2].data(), bytes[2].size());
    EXPECT_EQ(bench.run(job).fault.reason, "") << name(operation);
    expected.job(job).completion = bench.guest.job(job).completion;
    EXPECT_TRUE(bench.guest.bytes == expected.bytes) << name(operation);
}

TEST(DeviceJobs, EveryOperationInAnyLayoutWritesTheDirectCallsBytesAndNoOthers) {
    std::mt19937_64 random(2);
    Bench bench;
    for (const Target target : distinct_targets()) {
        for (const Operation& operation : operations(target)) {
            expect_exact_in_a_random_layout(bench, operation, target, random);
        }
    }
}

TEST(DeviceJobs, TilesKeepALongStepWholeOrTheJobIsRefused) {
    Bench bench;
    const auto fault = [&](const char* operation, int step_length) {
        PartialDatapath& own = bench.config.datapath.emplace();
        own.step_length = step_length;
        own.fraction_bits = 9;  // So that a step that is cut gives other words.
        tb::Operands operands =
            tb::random_operands(parse_operation(operation), 5, 6, 2400, tb::Data::normal, 1);
        bench.guest.used = 0;
        const std::uint64_t job = bench.guest.place(operands.request());
        std::string reason = bench.run(job).fault.reason;
        DirectExecutor(bench.config).run(operands.request());
        EXPECT_EQ(words_of(bench.guest.d_of(job)) == words_of(operands.d), reason.empty());
        return reason;
    };
    for (const char* operation : {"tf32", "bf16.sp", "f16.f16.f16.bf16", "mxfp8", "nvfp4.sp"}) {
        for (const int step_length : {48, 96, 128}) {
            EXPECT_EQ(fault(operation, step_length), "") << operation << ' ' << step_length;
        }
    }
    EXPECT_NE(fault("bf16", 127).find("accelerator.tile_bytes is 4096"), std::string::npos);
    EXPECT_EQ(bench.bytes_written, sizeof(tcgen05_dev_job::completion));
}

std::uint64_t place_nvfp4(Bench& bench) {
    tb::Operands operands =
        tb::random_operands(parse_operation("nvfp4.sp"), 6, 10, 136, tb::Data::normal, 1);
    bench.guest.used = 0;
    return bench.guest.place(operands.request());
}

TEST(DeviceJobs, ABadDescriptorGetsItsCodeAndAReasonAndWritesAtMostItsCompletion) {
    struct Case {
        tcgen05_dev_error code;
        const char* reason;
        void (*damage)(tcgen05_dev_job&);
    };
    using Job = tcgen05_dev_job&;
    const std::vector<Case> cases{
        {TCGEN05_DEV_ERROR_VERSION, "version is 0", [](Job job) { job.version = 0; }},
        {TCGEN05_DEV_ERROR_RESERVED, "flags is 0x40", [](Job job) { job.flags |= 0x40; }},
        {TCGEN05_DEV_ERROR_RESERVED, "of scale_b",
         [](Job job) { job.version = job.scale_b.batch_stride = 1; }},
        {TCGEN05_DEV_ERROR_RESERVED, "descriptor", [](Job job) { job.version = job.batches = 1; }},
        {TCGEN05_DEV_ERROR_OPERATION, "200", [](Job job) { job.kind = 200; }},
        {TCGEN05_DEV_ERROR_OPERATION, "bf16", [](Job job) { job.a_type = TCGEN05_DEV_BF16; }},
        {TCGEN05_DEV_ERROR_OPERATION, "instruction_k", [](Job job) { job.instruction_k = 3; }},
        {TCGEN05_DEV_ERROR_OPERATION, "c_shift", [](Job job) { job.c_shift = 16; }},
        {TCGEN05_DEV_ERROR_TARGET, "7", [](Job job) { job.arch = 7; }},
        {TCGEN05_DEV_ERROR_SHAPE, "none may be 0", [](Job job) { job.n = 0; }},
        {TCGEN05_DEV_ERROR_SHAPE, "multiple of 8", [](Job job) { job.k = 132; }},
        {TCGEN05_DEV_ERROR_SHAPE, "scale_a is missing", [](Job job) { job.scale_a = {}; }},
        {TCGEN05_DEV_ERROR_SHAPE, "metadata is given", [](Job job) { job.flags = 0; }},
        {TCGEN05_DEV_ERROR_LIMIT, "exceed", [](Job job) { job.m = ~0U; }},
        {TCGEN05_DEV_ERROR_LIMIT, "product", [](Job job) { job.m = job.n = 1U << 28; }},
        {TCGEN05_DEV_ERROR_BUFFER, "C has container_bits 0",
         [](Job job) { job.c.container_bits = 0; }},
        {TCGEN05_DEV_ERROR_BUFFER, "at least 32", [](Job job) { job.d.container_bits = 16; }},
        {TCGEN05_DEV_ERROR_BUFFER, "other even",
         [](Job job) {
             job.b = {job.b.address, 11, 1, 4, 0};
         }},
        {TCGEN05_DEV_ERROR_BUFFER, "address space", [](Job job) { job.a.address = ~0ULL - 9; }},
        {TCGEN05_DEV_ERROR_BUFFER, "address space", [](Job job) { job.d.address = ~0ULL - 238; }},
        {TCGEN05_DEV_ERROR_OVERLAP, "itself", [](Job job) { job.d.row_stride = 9; }},
        {TCGEN05_DEV_ERROR_OVERLAP, "overlaps C",
         [](Job job) { job.c.address = job.d.address + 4; }},
        {TCGEN05_DEV_ERROR_OVERLAP, "overlaps B",
         [](Job job) { job.b.address = job.d.address + 239; }},
        {TCGEN05_DEV_ERROR_OVERLAP, "overlaps A", [](Job job) { job.a.row_stride = ~0U - 1; }},
        {TCGEN05_DEV_ERROR_OVERLAP, "descriptor", [](Job job) { job.d.address = Guest::base; }}};
    Bench bench;
    for (const Case& each : cases) {
        const std::uint64_t job = place_nvfp4(bench);
        each.damage(bench.guest.job(job));
        const detail::JobResult result = bench.run(job);
        EXPECT_EQ(result.status(), each.code) << each.reason << ": " << result.fault.reason;
        EXPECT_NE(result.fault.reason.find(each.reason), std::string::npos) << result.fault.reason;
        EXPECT_EQ(result.fault.address, job);
        const bool is_old = bench.guest.job(job).version == 1;
        EXPECT_EQ(bench.bytes_written, is_old ? 0 : sizeof(tcgen05_dev_completion)) << each.reason;
    }
}

TEST(DeviceJobs, RandomDamageEndsInAStatusWithBoundedMemory) {
    std::mt19937_64 random(3);
    Bench bench;
    bench.most_moves = 2000;
    const std::uint64_t job = place_nvfp4(bench);
    const std::vector<std::uint8_t> intact(bench.guest.at(Guest::base),
                                           bench.guest.at(Guest::base + bench.guest.used));
    std::set<int> codes;
    for (int trial = 0; trial < 10'000; ++trial) {
        std::copy(intact.begin(), intact.end(), bench.guest.bytes.begin());
        for (std::uint64_t left = 1 + random() % 3; left > 0; --left) {
            const std::uint64_t at = random() % (trial % 3 == 0 ? 32 : sizeof(tcgen05_dev_job));
            *bench.guest.at(job + at) = static_cast<std::uint8_t>(random() >> (56 + trial % 7));
        }
        const detail::JobResult result = bench.run(job);
        codes.insert(result.fault.code);
        ASSERT_TRUE(result.began_d || bench.bytes_written <= sizeof(tcgen05_dev_completion));
    }
    for (const auto& buffer : bench.buffers) EXPECT_LE(buffer.capacity(), bench.config.tile_bytes);
    codes.erase(TCGEN05_DEV_ERROR_ABORTED);
    // These need the flags to ask for an epilogue or a page table, which few trials manage.
    codes.erase(TCGEN05_DEV_ERROR_FETCH);
    codes.erase(TCGEN05_DEV_ERROR_PAGE);
    EXPECT_EQ(codes, (std::set<int>{0, 1, 2, 4, 5, 6, 7, 8, 16, 17, 19, 20}));
}

}  // namespace
}  // namespace tcgen05::tb
