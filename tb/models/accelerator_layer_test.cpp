// The accelerator's epilogue and batches.
#include <cmath>
#include <random>
#include <set>

#include "core/support/integers.h"
#include "models/accelerator_platform.h"
#include "support/slices.h"

namespace tcgen05::tb {
namespace {

using AcceleratorLayers = Simulation;
using Words = std::vector<std::uint32_t>;

std::uint32_t f32_word(double value) { return encode(Format::f32, value); }

Array words_as_array(const View& words) {
    const Dtype wide = words.container_bits == 16 ? Dtype::u16 : Dtype::u32;
    return {words.data,
            words.size_bytes,
            words.container_bits == 8 ? Dtype::u8 : wide,
            {words.rows, words.columns},
            {words.row_stride, words.column_stride},
            {}};
}

Array floats_as_array(const View& words, Format type = Format::f32) {
    Array array = words_as_array(words);
    const Dtype narrow = type == Format::f16 ? Dtype::f16 : Dtype::bf16;
    array.dtype = type == Format::f32 ? Dtype::f32 : narrow;
    return array;
}

Matrix random_values(Format type, std::size_t rows, std::size_t columns, std::mt19937_64& random) {
    std::vector<double> values(rows * columns);
    for (double& value : values) value = static_cast<double>(random() % 4001) / 1000 - 2;
    return encode(type, values, rows, columns);
}

View view_in(Guest& guest, const tcgen05_dev_operand& operand, std::size_t rows,
             std::size_t columns, std::size_t batch = 0) {
    return {guest.at(operand.address),
            guest.bytes.size() - (operand.address - Guest::base),
            static_cast<int>(operand.container_bits),
            rows,
            columns,
            operand.row_stride,
            operand.column_stride,
            batch * operand.batch_stride};
}

/// Room for a matrix, with a gap after each line.
tcgen05_dev_operand room_for(Guest& guest, int bits, std::size_t rows, std::size_t columns,
                             bool by_columns = false) {
    const Matrix room(bits, by_columns ? columns : rows, (by_columns ? rows : columns) + 2);
    return guest.place(by_columns ? room.view().transposed() : room.view());
}

/// The settings of an epilogue, and the same steps by `gemm` and `quantise`.
struct Layer {
    Format out_type = Format::f32;
    std::optional<Format> scale_type{};
    float factor = 1;
    bool relu = false;
    Format bias_type = Format::f32;
    Matrix bias{};  ///< M or 1 rows, and N or 1 columns.

    static constexpr float tensor_scale = 0.03F;
    bool two_levels() const { return scale_type == Format::ue4m3; }
    std::size_t block() const { return two_levels() ? 16 : 32; }

    /// Gives a placed job this epilogue, and a D to suit it.
    tcgen05_dev_epilogue& add_to(Guest& guest, std::uint64_t address,
                                 bool by_columns = false) const {
        tcgen05_dev_job& job = guest.job(address);
        job.flags |= TCGEN05_DEV_FLAG_EPILOGUE;
        job.epilogue = guest.allocate(sizeof(tcgen05_dev_epilogue), 8);
        auto& record = *reinterpret_cast<tcgen05_dev_epilogue*>(guest.at(job.epilogue)) = {};
        record.factor = f32_word(factor);
        record.activation = relu ? TCGEN05_DEV_ACTIVATION_RELU : TCGEN05_DEV_ACTIVATION_NONE;
        record.out_type = static_cast<std::uint8_t>(out_type);
        record.bias_type = static_cast<std::uint8_t>(bias_type);
        record.bias = guest.place(bias.view());
        if (bias.rows() == 1) record.bias.row_stride = 0;
        if (bias.columns() == 1) record.bias.column_stride = 0;
        const int bits = info(out_type).bits;
        job.d = room_for(guest, bits == 6 ? 8 : bits, job.m, job.n, by_columns);
        if (!scale_type) return record;
        record.out_scale_type = static_cast<std::uint8_t>(*scale_type);
        record.tensor_scale = two_levels() ? f32_word(tensor_scale) : 0;
        record.scale_d = room_for(guest, 8, job.m, ceil_div(job.n, block()), by_columns);
        return record;
    }

    Quantised expected(const Request& product) const {
        GemmRequest request;
        request.operation = product.operation;
        request.a.elements = words_as_array(product.a);
        request.b.elements = words_as_array(product.b);
        if (product.operation.scale_type) {
            request.a.scales = words_as_array(product.scale_a);
            request.b.scales = words_as_array(product.scale_b);
        }
        if (product.operation.sparse) request.metadata = words_as_array(product.metadata);
        if (bias.rows() != 0) request.c = floats_as_array(bias, bias_type);
        request.alpha = factor;
        request.relu = relu;
        request.out_type = scale_type ? Format::f32 : out_type;
        const GemmResult result = gemm(request);
        if (!scale_type) return {result.d, {}, {}};
        return quantise({out_type, *scale_type, block(), ScaleRounding::down, true},
                        floats_as_array(result.d),
                        two_levels() ? std::optional(tensor_scale) : std::nullopt);
    }
};

void write_into(Guest& guest, const tcgen05_dev_operand& operand, const Matrix& words) {
    if (words.rows() == 0) return;
    const MutableView view{guest.at(operand.address),
                           0,
                           static_cast<int>(operand.container_bits),
                           words.rows(),
                           words.columns(),
                           operand.row_stride,
                           operand.column_stride};
    for (std::size_t row = 0; row < view.rows; ++row) {
        for (std::size_t column = 0; column < view.columns; ++column) {
            view.set(row, column, words.get(row, column));
        }
    }
}

void expect_gemms_bytes(Platform<>& platform, const char* operation, Layer layer,
                        std::mt19937_64& random) {
    const std::size_t m = 1 + random() % 40;
    const std::size_t n = 1 + random() % 100;
    Operands operands = without_c(operation, m, n, 8 + random() % 20 * 8);
    // Sums of about 1, so that the bias counts and few results saturate.
    mma(operands.request());
    layer.factor = static_cast<float>(
        1.7 / (0.01 + std::abs(decode(operands.operation.d_type, operands.d.get(0, 0)))));
    layer.relu = random() % 2 == 0;
    layer.bias_type = std::array{Format::f32, Format::f16, Format::bf16}[random() % 3];
    if (random() % 5 != 0) {
        const std::size_t rows = random() % 2 == 0 ? 1 : m;
        layer.bias = random_values(layer.bias_type, rows, random() % 3 == 0 ? 1 : n, random);
    }
    Guest& guest = platform.memory;
    guest.used = 0;
    const std::uint64_t job = guest.place(operands.request());
    const tcgen05_dev_epilogue record = layer.add_to(guest, job, random() % 3 == 0);
    Guest expected = guest;
    const Quantised words = layer.expected(operands.request());
    write_into(expected, guest.job(job).d, words.elements);
    write_into(expected, record.scale_d, words.scales);
    EXPECT_EQ(platform.run(job), TCGEN05_DEV_OK);
    expected.job(job) = guest.job(job);
    EXPECT_TRUE(guest.bytes == expected.bytes) << operation << " to " << name(layer.out_type);
}

TEST_F(AcceleratorLayers, WriteTheBytesOfGemmAndQuantiseAndNoOthersHoweverTheyAreTiled) {
    Platform<> whole("whole", with_cores(1, 1 << 20));
    Platform<> tiled("tiled", with_cores(1, 6000));
    Platform<> shared("shared", with_cores(3, 6000));
    const std::vector<Layer> layers{{Format::f32},
                                    {Format::f16},
                                    {Format::bf16},
                                    {Format::e5m2},
                                    {Format::e4m3},
                                    {Format::e4m3, Format::ue8m0},
                                    {Format::e2m3, Format::ue8m0},
                                    {Format::e2m1, Format::ue8m0},
                                    {Format::e2m1, Format::ue4m3}};
    std::mt19937_64 random(1);
    simulate([&] {
        for (Platform<>* platform : {&whole, &tiled, &shared}) {
            for (const char* operation : {"bf16", "f16.f16.f16.f16", "s8", "e4m3.sp", "nvfp4"}) {
                for (const Layer& layer : layers)
                    expect_gemms_bytes(*platform, operation, layer, random);
            }
        }
    });
}

/// A job whose one row of sums is `values`, half of each from C.
std::uint64_t place_sums(Guest& guest, std::vector<double> values) {
    for (double& value : values) value /= 2;
    Operands operands = operands_for("tf32", 1, values.size(), 1);
    operands.a = encode(Format::tf32, {1}, 1, 1);
    operands.b = operands.c = encode(Format::f32, values, 1, values.size());
    return guest.place(operands.request());
}

TEST_F(AcceleratorLayers, GiveWordsThatWereWorkedByHand) {
    Platform<> platform("top");
    Guest& guest = platform.memory;
    const auto expect = [&](const Layer& layer, const std::vector<double>& sums, const Words& d,
                            const Words& scales) {
        const std::uint64_t job = place_sums(guest, sums);
        const tcgen05_dev_epilogue record = layer.add_to(guest, job);
        EXPECT_EQ(platform.run(job), TCGEN05_DEV_OK);
        EXPECT_EQ(platform.words_of_d(job), d);
        if (scales.empty()) return;
        EXPECT_EQ(words_of(view_in(guest, record.scale_d, 1, 1)), scales);
    };
    simulate([&] {
        // 4, -2 and 257, which is a tie in bf16.
        expect({Format::bf16, {}, 0.5F, true, Format::f32, encode(Format::f32, {1}, 1, 1)},
               {6, -6, 512}, {0x4080, 0, 0x4380}, {});
        expect({Format::e4m3, {}, -1}, {1000, -1.5}, {0xfe, 0x3c}, {});
        // 24 has the exponent 4 and e2m1's largest has 2, so the scale is 4: 6, -1 and 0.5.
        expect({Format::e2m1, Format::ue8m0}, {24, -4, 2}, {7, 0xa, 1}, {129});
        expect({Format::e4m3, Format::ue8m0, 1, true}, {1, NAN}, {0, 0}, {0xff});
        // 0.36 / 6 / 0.03 is 2: 6, -3 and 1.
        expect({Format::e2m1, Format::ue4m3, 0.03F}, {12, -6, 2}, {7, 0xd, 2}, {0x40});

        // In place, where C is an accumulator and D has another type.
        const std::uint64_t job = place_sums(guest, {6, -6});
        Layer{Format::f16, {}, 2}.add_to(guest, job);
        guest.job(job).d = guest.job(job).c;
        EXPECT_EQ(platform.run(job), TCGEN05_DEV_OK);
        EXPECT_EQ(platform.words_of_d(job), (Words{0x4a00, 0xca00}));
    });
}

TEST_F(AcceleratorLayers, FeedEachOtherWithoutTheCpu) {
    Platform<> platform("top", with_cores(2, 8192));
    Guest& guest = platform.memory;
    std::mt19937_64 random(2);
    std::array operands{without_c("bf16", 33, 75, 50), without_c("nvfp4", 33, 90, 75),
                        without_c("mxfp8", 33, 10, 90)};
    std::array<Layer, 3> layers{{{Format::e2m1, Format::ue4m3, 0.5F, true},
                                 {Format::e4m3, Format::ue8m0, Layer::tensor_scale, true},
                                 {Format::bf16}}};
    std::vector<std::uint64_t> jobs;
    Quantised expected;
    tcgen05_dev_operand scales{};
    for (std::size_t i = 0; i < layers.size(); ++i) {
        layers[i].bias = random_values(Format::f32, 1, operands[i].b.columns(), random);
        Request request = operands[i].request();
        jobs.push_back(guest.place(request));
        if (i > 0) {
            guest.job(jobs[i]).a = guest.job(jobs[i - 1]).d;
            guest.job(jobs[i]).scale_a = scales;
            request.a = expected.elements;
            request.scale_a = expected.scales;
        }
        scales = layers[i].add_to(guest, jobs[i]).scale_d;
        expected = layers[i].expected(request);
    }
    simulate([&] {
        for (const std::uint64_t job : jobs) platform.submit(job);
    });
    const Words words = platform.words_of_d(jobs.back());
    EXPECT_EQ(words, words_of(expected.elements));
    EXPECT_GT(std::set(words.begin(), words.end()).size(), 200U);
}

TEST_F(AcceleratorLayers, ABadEpilogueOrBatchGetsItsCodeAndWritesOnlyTheCompletion) {
    using Job = tcgen05_dev_job&;
    using Record = tcgen05_dev_epilogue&;
    struct Case {
        tcgen05_dev_error code;
        const char* reason;
        void (*damage)(Job, Record);
    };
    constexpr auto epilogue = TCGEN05_DEV_ERROR_EPILOGUE;
    constexpr auto overlap = TCGEN05_DEV_ERROR_OVERLAP;
    // clang-format off
    const std::vector<Case> cases{
        {epilogue, "factor is inf", [](Job, Record r) { r.factor = 0x7f800000; }},
        {epilogue, "factor is 0,", [](Job, Record r) { r = {}; }},
        {epilogue, "bits of a normal f32", [](Job, Record r) { r.factor = 1; }},
        {epilogue, "bias_type is s8", [](Job, Record r) { r.bias_type = TCGEN05_DEV_S8; }},
        {epilogue, "200", [](Job, Record r) { r.bias_type = 200; }},
        {epilogue, "activation is 2", [](Job, Record r) { r.activation = 2; }},
        {epilogue, "out_type is e2m1", [](Job, Record r) { r.out_scale_type = 0; }},
        {epilogue, "type is bf16", [](Job, Record r) { r.out_type = TCGEN05_DEV_BF16; }},
        {epilogue, "201", [](Job, Record r) { r.out_type = 201; }},
        {epilogue, "scale_type is f16", [](Job, Record r) { r.out_scale_type = TCGEN05_DEV_F16; }},
        {epilogue, "tensor_scale is 0", [](Job, Record r) { r.tensor_scale = 0; }},
        {epilogue, "tensor_scale", [](Job, Record r) { r.out_scale_type = TCGEN05_DEV_UE8M0; }},
        {TCGEN05_DEV_ERROR_RESERVED, "epilogue", [](Job, Record r) { r.reserved = 1; }},
        {TCGEN05_DEV_ERROR_RESERVED, "FLAG_EPILOGUE", [](Job j, Record) { j.flags = 0; }},
        {TCGEN05_DEV_ERROR_RESERVED, "D without batches", [](Job j, Record) { j.d.batch_stride = 200; }},
        {TCGEN05_DEV_ERROR_FETCH, "multiple of 8", [](Job j, Record) { j.epilogue += 4; }},
        {TCGEN05_DEV_ERROR_FETCH, "address space", [](Job j, Record) { j.epilogue = ~7ULL; }},
        {TCGEN05_DEV_ERROR_FETCH, "bus error", [](Job j, Record) { j.epilogue = 0; }},
        {TCGEN05_DEV_ERROR_READ, "bus error", [](Job, Record r) { r.bias.address = 64; }},
        {TCGEN05_DEV_ERROR_SHAPE, "scale_d is missing", [](Job, Record r) { r.scale_d = {}; }},
        {TCGEN05_DEV_ERROR_SHAPE, "scale_d is given", [](Job j, Record r) {
             r.out_type = TCGEN05_DEV_E4M3;
             r.tensor_scale = r.out_scale_type = 0;
             j.d.container_bits = 8; }},
        {TCGEN05_DEV_ERROR_BUFFER, "at least 32", [](Job, Record r) { r.bias.container_bits = 16; }},
        {TCGEN05_DEV_ERROR_BUFFER, "at least 6", [](Job, Record r) { r.out_type = TCGEN05_DEV_E3M2; }},
        {TCGEN05_DEV_ERROR_BUFFER, "batch_stride 999",
         [](Job j, Record) { j.batches = 2; j.d.batch_stride = 999; }},
        {TCGEN05_DEV_ERROR_BUFFER, "address space",
         [](Job j, Record) { j.batches = 2; j.d.batch_stride = 4000; j.d.address = ~0ULL - 999; }},
        {TCGEN05_DEV_ERROR_LIMIT, "batches", [](Job j, Record) { j.batches = ~0U; }},
        {TCGEN05_DEV_ERROR_LIMIT, "batches", [](Job j, Record) { j.batches = j.m = 1U << 24; }},
        {overlap, "D overlaps itself", [](Job j, Record) { j.batches = 2; }},
        {overlap, "D overlaps itself", [](Job j, Record) { j.batches = 2; j.d.batch_stride = 38; }},
        {overlap, "D overlaps scale_d", [](Job j, Record) { j.batches = 2; j.d.batch_stride = 999998; }},
        {overlap, "scale_d overlaps itself", [](Job, Record r) { r.scale_d.row_stride = 2; }},
        {overlap, "scale_d overlaps A", [](Job j, Record r) { r.scale_d.address = j.a.address; }},
        {overlap, "D overlaps the bias", [](Job j, Record r) { r.bias.address = j.d.address; }},
        {overlap, "record", [](Job j, Record r) { r.scale_d.address = j.epilogue; }}};
    // clang-format on
    Platform<> platform("top");
    Guest& guest = platform.memory;
    Operands operands = without_c("bf16", 3, 40, 16);
    const Layer layer{Format::e2m1, Format::ue4m3, 1,
                      false,        Format::f32,   Matrix(Format::f32, 1, 40)};
    simulate([&] {
        for (const Case& each : cases) {
            const std::uint64_t job = guest.place(operands.request());
            each.damage(guest.job(job), layer.add_to(guest, job));
            Guest before = guest;
            EXPECT_EQ(platform.run(job), each.code) << each.reason;
            const std::vector<std::string> reports = take_reports(models::report_job_fault);
            ASSERT_EQ(reports.size(), 1U) << each.reason;
            EXPECT_NE(reports[0].find(each.reason), std::string::npos) << reports[0];
            before.job(job) = guest.job(job);
            EXPECT_TRUE(guest.bytes == before.bytes) << each.reason;
        }
        const std::uint64_t job = guest.place(operands.request());
        layer.add_to(guest, job).scale_d.address = 64;
        EXPECT_EQ(platform.run(job), TCGEN05_DEV_ERROR_WRITE);
        EXPECT_NE(guest.job(job).completion.status & TCGEN05_DEV_PARTIAL, 0U);
        EXPECT_EQ(take_reports(models::report_job_fault).size(), 1U);
    });
}

TEST_F(AcceleratorLayers, AnEpilogueTakesItsTimeBeforeTheStoreAndReadsARowOfBiasOnce) {
    Platform<> platform("top", with_tile_bytes(1 << 20));
    Slices slices;
    platform.device.record_to(&slices);
    Operands operands = without_c("bf16", 128, 256, 16);
    const std::uint64_t job = platform.memory.place(operands.request());
    Layer{Format::bf16, {}, 1, false, Format::f32, Matrix(Format::f32, 1, 256)}.add_to(
        platform.memory, job);
    simulate([&] { EXPECT_EQ(platform.run(job), TCGEN05_DEV_OK); });
    const Cycles done = spans_of(slices, "tensor core latency").at(0).second;
    EXPECT_EQ(spans_of(slices, "/epilogue").at(0), std::pair(done, done + 256));
    EXPECT_EQ(spans_of(slices, "store D").at(0).first, done + 256);
    EXPECT_EQ(platform.device.statistics().bytes_read, 224U + 64 + 4096 + 8192 + 1024);
}

/// Three heads lie side by side in A, B, D, the bias and the scales, as in attention.
void expect_heads(Platform<>& platform, bool share_b) {
    constexpr std::uint32_t m = 21;
    constexpr std::uint32_t n = 48;
    constexpr std::uint32_t k = 64;
    constexpr std::uint32_t heads = 3;
    Guest& guest = platform.memory;
    std::mt19937_64 random(3);
    Operands all = without_c("bf16", m, std::size_t{heads} * n, std::size_t{heads} * k);
    Layer layer{Format::e2m1, Format::ue4m3, 0.1F};
    const Matrix bias = layer.bias = random_values(Format::f32, 1, all.b.columns(), random);
    const std::uint64_t address = guest.place(all.request());
    tcgen05_dev_epilogue& record = layer.add_to(guest, address);
    tcgen05_dev_job& job = guest.job(address);
    job.n = job.d.batch_stride = record.bias.batch_stride = n;
    job.k = job.a.batch_stride = k;
    job.b.batch_stride = share_b ? 0 : n * job.b.column_stride;
    record.scale_d.batch_stride = n / 16;
    job.batches = heads;
    EXPECT_EQ(platform.run(address), TCGEN05_DEV_OK);
    for (std::size_t head = 0; head < heads; ++head) {
        Request one = all.request();
        one.a = one.a.block(0, head * k, m, k);
        one.b = one.b.block(0, share_b ? 0 : head * n, k, n);
        const Matrix a = encode(Format::bf16, decode(Format::bf16, one.a), m, k);
        const Matrix b = encode(Format::bf16, decode(Format::bf16, one.b), k, n);
        one.a = a;
        one.b = b;
        layer.bias =
            encode(Format::f32, decode(Format::f32, bias.view().block(0, head * n, 1, n)), 1, n);
        const Quantised expected = layer.expected(one);
        EXPECT_EQ(words_of(view_in(guest, job.d, m, n, head)), words_of(expected.elements));
        EXPECT_EQ(words_of(view_in(guest, record.scale_d, m, n / 16, head)),
                  words_of(expected.scales));
    }
}

TEST_F(AcceleratorLayers, BatchesMayInterleaveAndShareAnInput) {
    Platform<> whole("whole", with_cores(1, 1 << 20));
    Platform<> shared("shared", with_cores(4, 4096));
    simulate([&] {
        expect_heads(whole, true);
        // The records, three of A and of the bias, and one of B.
        EXPECT_EQ(whole.device.statistics().bytes_read,
                  288U + 3 * (21 * 64 * 2 + 48 * 4) + 64 * 48 * 2);
        EXPECT_EQ(whole.device.statistics().macs, 3U * 21 * 48 * 64);
        expect_heads(whole, false);
        expect_heads(shared, true);
        expect_heads(shared, false);
    });
}

TEST_F(AcceleratorLayers, BatchesOfRowsAreOneProductAndABadNibbleIsFoundInItsBatch) {
    Platform<> platform("top", with_cores(2, 4096));
    Operands operands = operands_for("mxfp8.sp", 60, 30, 256);
    const std::uint64_t address = platform.memory.place(operands.request());
    tcgen05_dev_job& job = platform.memory.job(address);
    job.d = job.c;
    job.m = 12;
    job.batches = 5;
    for (tcgen05_dev_operand* each : {&job.a, &job.c, &job.d, &job.scale_a, &job.metadata}) {
        each->batch_stride = job.m * each->row_stride;
    }
    simulate([&] {
        EXPECT_EQ(platform.run(address), TCGEN05_DEV_OK);
        EXPECT_EQ(words_of(view_in(platform.memory, job.d, 60, 30)),
                  expected_words(operands.request()));
        const std::uint64_t word =
            job.metadata.address + std::uint64_t{job.metadata.row_stride} * 4 * 38;
        *platform.memory.at(word) = 0;
        EXPECT_EQ(platform.run(address), TCGEN05_DEV_ERROR_METADATA);
        EXPECT_EQ(std::pair(job.completion.fault_address, job.completion.fault_row),
                  std::pair(word, 2U));
        job.c.batch_stride = 0;
        EXPECT_EQ(platform.run(address), TCGEN05_DEV_ERROR_OVERLAP);
    });
    EXPECT_EQ(take_reports(models::report_job_fault).size(), 2U);
}

}  // namespace
}  // namespace tcgen05::tb
