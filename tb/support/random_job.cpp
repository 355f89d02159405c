#include "support/random_job.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <tcgen05/quantise.h>

#include "support/random_operands.h"

namespace tcgen05::tb {
namespace {

constexpr std::uint32_t page_bits = 12;
constexpr std::size_t page_bytes = std::size_t{1} << page_bits;

template <typename Items>
auto pick(std::mt19937& random, const Items& items) {
    return items[random() % items.size()];
}

float float_of(std::uint32_t bits) {
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

/// An operand of the job, and its words in each batch. One matrix serves all batches.
struct Part {
    tcgen05_dev_operand* field;
    std::vector<Matrix> batches;
    int bits;
};

/// Chooses the strides, and takes room at the end of `bytes`.
void lay_out(std::mt19937& random, const Part& part, std::vector<std::uint8_t>& bytes,
             bool may_pack) {
    const View shape = part.batches[0];
    const std::uint32_t bits = part.bits <= 4 && may_pack ? 4
                               : part.bits <= 8           ? 8
                               : part.bits <= 16          ? 16
                                                          : 32;
    const bool by_rows = bits == 4 || random() % 4 != 0;
    const std::size_t items = by_rows ? shape.columns : shape.rows;
    const auto line = static_cast<std::uint32_t>(items + items % 2 + random() % 2 * 2);
    const auto batch = static_cast<std::uint32_t>(line * (by_rows ? shape.rows : shape.columns) +
                                                  random() % 2 * 6);
    *part.field = {bytes.size() + random() % 8, by_rows ? line : 1, by_rows ? 1 : line, bits,
                   part.batches.size() > 1 ? batch : 0};
    bytes.resize(part.field->address + part.batches.size() * batch * bits / 8, 0x5a);
}

void copy_words(const Part& part, std::vector<std::uint8_t>& bytes) {
    const tcgen05_dev_operand& field = *part.field;
    for (std::size_t batch = 0; batch < part.batches.size(); ++batch) {
        const View from = part.batches[batch];
        const std::size_t first =
            field.address + batch * field.batch_stride * field.container_bits / 8;
        const MutableView to{
            &bytes[first],      bytes.size() - first, static_cast<int>(field.container_bits),
            from.rows,          from.columns,         field.row_stride,
            field.column_stride};
        for (std::size_t row = 0; row < from.rows; ++row) {
            for (std::size_t column = 0; column < from.columns; ++column) {
                to.set(row, column, from.get(row, column));
            }
        }
    }
}

tcgen05_dev_epilogue random_epilogue(std::mt19937& random) {
    constexpr std::array<std::array<std::uint8_t, 2>, 8> outputs{
        {{TCGEN05_DEV_F32, 0},
         {TCGEN05_DEV_F16, 0},
         {TCGEN05_DEV_BF16, 0},
         {TCGEN05_DEV_E4M3, 0},
         {TCGEN05_DEV_E5M2, TCGEN05_DEV_UE8M0},
         {TCGEN05_DEV_E2M3, TCGEN05_DEV_UE8M0},
         {TCGEN05_DEV_E2M1, TCGEN05_DEV_UE8M0},
         {TCGEN05_DEV_E2M1, TCGEN05_DEV_UE4M3}}};
    const auto [type, scale_type] = pick(random, outputs);
    tcgen05_dev_epilogue epilogue{};
    epilogue.tensor_scale = scale_type == TCGEN05_DEV_UE4M3 ? 0x3e000000 : 0;  // 1/8.
    epilogue.activation = static_cast<std::uint8_t>(random() % 2);
    epilogue.out_type = type;
    epilogue.out_scale_type = scale_type;
    return epilogue;
}

/// A power of two that brings every sum below 64, so that no output type overflows.
std::uint32_t fitting_factor(const std::vector<Matrix>& sums) {
    float largest = 1;
    for (const Matrix& batch : sums) {
        for (const std::uint32_t word : words_of(batch)) {
            largest = std::max(largest, std::abs(float_of(word)));
        }
    }
    return encode(Format::f32, std::ldexp(1.0, 5 - std::ilogb(largest)));
}

/// The epilogue in the host's own floats.
Quantised finished(const tcgen05_dev_epilogue& epilogue, const Matrix& sums, const Matrix& bias) {
    const std::size_t m = View(sums).rows;
    const std::size_t n = View(sums).columns;
    const auto type = static_cast<Format>(epilogue.out_type);
    std::vector<float> values;
    Quantised result{Matrix(type, m, n), {}, {}};
    for (std::size_t i = 0; i < m * n; ++i) {
        float value = float_of(epilogue.factor) * float_of(sums.get(i / n, i % n)) +
                      float_of(bias.get(i / n, i % n));
        if (epilogue.activation == TCGEN05_DEV_ACTIVATION_RELU && value <= 0) value = 0;
        values.push_back(value);
        result.elements.set(i / n, i % n, encode(type, value));
    }
    if (epilogue.out_scale_type == 0) return result;
    const Array array = array_of(values, Dtype::f32, m, n);
    if (epilogue.out_scale_type == TCGEN05_DEV_UE8M0) {
        return quantise({type, Format::ue8m0, 32}, array);
    }
    return quantise({type, Format::ue4m3, 16, ScaleRounding::down, true}, array,
                    float_of(epilogue.tensor_scale));
}

/// Puts the epilogue's results in place of the sums, and adds its operands.
void add_epilogue(std::mt19937& random, tcgen05_dev_epilogue& epilogue, std::vector<Part>& inputs,
                  std::vector<Part>& outputs) {
    epilogue = random_epilogue(random);
    epilogue.factor = fitting_factor(outputs[0].batches);
    const View shape = outputs[0].batches[0];
    Matrix bias(Format::f32, shape.rows, shape.columns);
    for (std::size_t i = 0; i < shape.rows * shape.columns; ++i) {
        const double value = static_cast<double>(random() % 1000) / 100 - 4.995;
        bias.set(i / shape.columns, i % shape.columns, encode(Format::f32, value));
    }
    inputs.push_back({&epilogue.bias, {bias}, 32});
    Part scales{&epilogue.scale_d, {}, 8};
    for (Matrix& d : outputs[0].batches) {
        Quantised result = finished(epilogue, d, bias);
        d = std::move(result.elements);
        scales.batches.push_back(std::move(result.scales));
    }
    outputs[0].bits = info(static_cast<Format>(epilogue.out_type)).bits;
    if (epilogue.out_scale_type != 0) outputs.push_back(std::move(scales));
}

/// Computes random products, and sorts their matrices by operand.
void add_products(std::mt19937& random, const Operation& operation, tcgen05_dev_job& job,
                  std::vector<Part>& inputs, std::vector<Part>& outputs) {
    inputs = {{&job.a, {}, info(operation.a_type).bits},
              {&job.b, {}, info(operation.b_type).bits},
              {&job.c, {}, info(operation.d_type).bits},
              {&job.scale_a, {}, 8},
              {&job.scale_b, {}, 8},
              {&job.metadata, {}, 32}};
    outputs = {{&job.d, {}, info(operation.d_type).bits}};
    const Data data = (job.flags & TCGEN05_DEV_FLAG_EPILOGUE) != 0 ? Data::normal : Data::bits;
    const bool shares_b = random() % 2 == 0;
    for (std::uint32_t batch = 0; batch < std::max(job.batches, 1U); ++batch) {
        Operands each = random_operands(operation, job.m, job.n, job.k, data, random());
        if (shares_b && batch > 0) each.b = inputs[1].batches[0];
        mma(each.request());
        auto part = inputs.begin();
        for (Matrix* matrix :
             {&each.a, &each.b, &each.c, &each.scale_a, &each.scale_b, &each.metadata}) {
            if (!View(*matrix).empty()) part->batches.push_back(std::move(*matrix));
            ++part;
        }
        outputs[0].batches.push_back(std::move(each.d));
    }
    if (shares_b) inputs[1].batches.resize(1);
    const auto is_absent = [](const Part& part) { return part.batches.empty(); };
    inputs.erase(std::remove_if(inputs.begin(), inputs.end(), is_absent), inputs.end());
}

tcgen05_dev_job random_descriptor(std::mt19937& random, const Operation& operation,
                                  std::size_t longest_side) {
    const auto byte = [](auto value) { return static_cast<std::uint8_t>(value); };
    const auto up_to = [&](std::size_t most) {
        return static_cast<std::uint32_t>(1 + random() % most);
    };
    tcgen05_dev_job job{};
    job.version = up_to(8) == 1 ? 1 : 2;
    if (operation.sparse) job.flags |= TCGEN05_DEV_FLAG_SPARSE;
    if (operation.saturate) job.flags |= TCGEN05_DEV_FLAG_SATURATE;
    job.kind = byte(operation.kind);
    job.a_type = byte(operation.a_type);
    job.b_type = byte(operation.b_type);
    job.d_type = byte(operation.d_type);
    job.scale_type = operation.scale_type ? byte(*operation.scale_type) : byte(0);
    job.scale_vec = byte(operation.scale_vec);
    job.m = up_to(longest_side);
    job.n = up_to(longest_side);
    job.k = 8 * up_to(longest_side);
    if (job.version == 1) return job;
    job.batches = up_to(4) - 1;
    if (up_to(2) == 1) job.tag = up_to(1U << 30);
    if (up_to(2) == 1) job.flags |= TCGEN05_DEV_FLAG_NO_IRQ;
    if (up_to(4) == 1) job.flags |= TCGEN05_DEV_FLAG_INDEPENDENT;
    if (up_to(2) == 1) job.flags |= TCGEN05_DEV_FLAG_PAGE_TABLE;
    if (up_to(2) == 1 && operation.d_type == Format::f32) {
        job.flags |= TCGEN05_DEV_FLAG_EPILOGUE;
        job.n = 2 * job.n;  // Whole bytes of fp4, and more than one block of scales.
    }
    return job;
}

}  // namespace

RandomJob::RandomJob(Guest& guest, std::mt19937& random, std::size_t longest_side)
    : guest_(&guest), address_(guest.allocate(sizeof(tcgen05_dev_job), 0)) {
    static const std::vector<Operation> all = operations();
    const Operation operation = pick(random, all);
    tcgen05_dev_job& job = descriptor() = random_descriptor(random, operation, longest_side);
    std::vector<Part> inputs;
    std::vector<Part> outputs;
    add_products(random, operation, job, inputs, outputs);
    if ((job.flags & TCGEN05_DEV_FLAG_EPILOGUE) != 0) {
        job.epilogue = guest.allocate(sizeof(tcgen05_dev_epilogue), 0);
        add_epilogue(random, *reinterpret_cast<tcgen05_dev_epilogue*>(guest.at(job.epilogue)),
                     inputs, outputs);
    }

    for (const Part& part : inputs) {
        lay_out(random, part, before_, random() % 4 != 0);
        copy_words(part, before_);
    }
    const std::size_t first_output = before_.size();
    for (const Part& part : outputs) lay_out(random, part, before_, true);
    after_ = before_;
    for (const Part& part : outputs) copy_words(part, after_);

    const std::uint64_t origin = map(random, first_output);
    for (const Part& part : inputs) part.field->address += origin;
    for (const Part& part : outputs) part.field->address += origin;
}

std::uint64_t RandomJob::map(std::mt19937& random, std::size_t first_output) {
    tcgen05_dev_job& job = descriptor();
    const bool paged = (job.flags & TCGEN05_DEV_FLAG_PAGE_TABLE) != 0;
    const std::size_t count = (before_.size() + page_bytes - 1) / page_bytes;
    if (paged) job.page_table = guest_->allocate(sizeof(tcgen05_dev_page_table) + 8 * count, 0);
    if (paged) guest_->used = (guest_->used + page_bytes - 1) / page_bytes * page_bytes;
    const std::uint64_t first = guest_->allocate(paged ? count * page_bytes : before_.size(), 0);
    for (std::size_t page = 0; page < count; ++page) pages_.push_back(first + page * page_bytes);
    if (paged) std::shuffle(pages_.begin(), pages_.end(), random);
    for (std::size_t offset = 0; offset < before_.size(); offset += page_bytes) {
        std::memcpy(guest_->at(pages_[offset / page_bytes]), &before_[offset],
                    std::min(page_bytes, before_.size() - offset));
    }
    if (!paged) return first;

    const tcgen05_dev_page_table table{static_cast<std::uint32_t>(count), page_bits};
    std::memcpy(guest_->at(job.page_table), &table, sizeof table);
    for (std::size_t page = 0; page < count; ++page) {
        std::uint64_t entry = pages_[page];
        if (page * page_bytes < first_output) entry |= TCGEN05_DEV_PAGE_READ;
        if ((page + 1) * page_bytes > first_output) entry |= TCGEN05_DEV_PAGE_WRITE;
        std::memcpy(guest_->at(job.page_table + sizeof table + 8 * page), &entry, sizeof entry);
    }
    return 0;
}

std::vector<std::uint8_t> RandomJob::operand_bytes() const {
    std::vector<std::uint8_t> bytes(before_.size());
    for (std::size_t offset = 0; offset < bytes.size(); offset += page_bytes) {
        std::memcpy(&bytes[offset], guest_->at(pages_[offset / page_bytes]),
                    std::min(page_bytes, bytes.size() - offset));
    }
    return bytes;
}

tcgen05_dev_error RandomJob::damage(std::mt19937& random) {
    tcgen05_dev_job& job = descriptor();
    const bool paged = job.page_table != 0;
    constexpr std::uint64_t unmapped = std::uint64_t{1} << 50;
    const auto choice = random() % 8;
    if (choice == 0) {
        job.version = 0;
        return TCGEN05_DEV_ERROR_VERSION;
    }
    if (choice == 1) {
        job.kind = 99;
        return TCGEN05_DEV_ERROR_OPERATION;
    }
    if (choice == 2) {
        job.d.address = job.a.address;
        return TCGEN05_DEV_ERROR_OVERLAP;
    }
    if (choice == 3 && job.epilogue != 0) {
        *guest_->at(job.epilogue + offsetof(tcgen05_dev_epilogue, activation)) = 99;
        return TCGEN05_DEV_ERROR_EPILOGUE;
    }
    if (choice == 4 && paged) {
        // A is in the first page.
        *guest_->at(job.page_table + sizeof(tcgen05_dev_page_table)) = TCGEN05_DEV_PAGE_WRITE;
        return TCGEN05_DEV_ERROR_PAGE;
    }
    (choice % 2 == 0 ? job.b : job.d).address = unmapped;
    if (paged) return TCGEN05_DEV_ERROR_PAGE;
    return choice % 2 == 0 ? TCGEN05_DEV_ERROR_READ : TCGEN05_DEV_ERROR_WRITE;
}

void RandomJob::scramble(std::mt19937& random) {
    const tcgen05_dev_job job = descriptor();
    const std::array<std::pair<std::uint64_t, std::size_t>, 3> records{
        {{address_, offsetof(tcgen05_dev_job, completion)},
         {job.epilogue, sizeof(tcgen05_dev_epilogue)},
         {job.page_table, sizeof(tcgen05_dev_page_table) + 8 * pages_.size()}}};
    for (auto flips = 1 + random() % 3; flips > 0;) {
        const auto [first, size] = pick(random, records);
        if (first == 0) continue;
        std::uint8_t& byte = *guest_->at(first + random() % size);
        byte = static_cast<std::uint8_t>(byte ^ 1U << random() % 8);
        --flips;
    }
}

}  // namespace tcgen05::tb
