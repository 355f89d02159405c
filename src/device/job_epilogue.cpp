#include "device/job_epilogue.h"

#include <cmath>
#include <cstring>

#include <tcgen05/device/detail/register_file.h>

#include "core/arithmetic/stored_type.h"
#include "core/support/text.h"
#include "gemm/blocks.h"
#include "gemm/restarts.h"

namespace tcgen05::detail {
namespace {

static_assert(sizeof(tcgen05_dev_epilogue) == 64);

float f32_from(std::uint32_t bits) {
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

EpilogueSteps steps_of(const tcgen05_dev_epilogue& record) {
    const float factor = f32_from(record.factor);
    // A zeroed record, or `factor = 1` in C, would otherwise succeed with a D of zeros.
    if (!std::isnormal(factor)) {
        fail(ErrorCode::value, "factor is ", factor,
             ", but must be the bits of a normal f32, such as 0x3f800000 for 1");
    }
    const auto bias_type = static_cast<Format>(record.bias_type);
    if (bias_type != Format::f32 && bias_type != Format::f16 && bias_type != Format::bf16) {
        fail(ErrorCode::operation, "bias_type is ", name(bias_type),
             ", but must be f32, f16 or bf16");
    }
    if (record.activation > TCGEN05_DEV_ACTIVATION_RELU) {
        fail(ErrorCode::value, "activation is ", int{record.activation}, ", but must be 0 or 1");
    }
    return {factor, bias_type, record.activation == TCGEN05_DEV_ACTIVATION_RELU};
}

JobEpilogue epilogue_of(const tcgen05_dev_epilogue& record) {
    const DefaultFloatMode mode;
    JobEpilogue epilogue{steps_of(record), {}, {}};
    const auto out_type = static_cast<Format>(record.out_type);
    const auto scale_type = static_cast<Format>(record.out_scale_type);
    const bool two_levels = scale_type == Format::ue4m3;
    if (record.out_scale_type == 0) {
        epilogue.steps.out_type = stored_type(out_type, Format::f32);
    } else {
        // A device saturates, whatever its tensor scale.
        epilogue.blocks = {out_type, scale_type, two_levels ? 16U : 32U, ScaleRounding::down, true};
        require_block_format(*epilogue.blocks);
    }
    const float scale = f32_from(record.tensor_scale);
    if (two_levels ? !std::isnormal(scale) || scale < 0 : record.tensor_scale != 0) {
        fail(ErrorCode::value, "tensor_scale is ", scale,
             ", but must be the bits of a positive, normal f32 with ue4m3 scales, and otherwise 0");
    }
    if (two_levels) epilogue.tensor_scale = scale;
    return epilogue;
}

void copy_words(const View& from, const MutableView& to) {
    for (std::size_t row = 0; row < to.rows; ++row) {
        for (std::size_t column = 0; column < to.columns; ++column) {
            to.set(row, column, from.get(row, column));
        }
    }
}

}  // namespace

JobEpilogue decode_epilogue(const tcgen05_dev_epilogue& record, std::uint64_t address) {
    try {
        return epilogue_of(record);
    } catch (const Error& error) {
        throw Fault{TCGEN05_DEV_ERROR_EPILOGUE, address, concat("in the epilogue, ", error.what())};
    }
}

void apply_epilogue(const JobEpilogue& epilogue, const View& accumulator, Format d_type,
                    const View& bias, const MutableView& out, const MutableView& scales) {
    const std::size_t elements = out.rows * out.columns;
    std::vector<float> sums = empty_sums(elements);
    add_piece(accumulator, d_type, sums);
    const Epilogue steps(epilogue.steps);
    if (!epilogue.blocks) {
        steps.apply(sums, bias, out);
        return;
    }
    steps.apply(sums, bias, view(sums, out.rows, out.columns));
    const Quantised result = quantise(
        *epilogue.blocks, array_of(sums, Dtype::f32, out.rows, out.columns), epilogue.tensor_scale);
    // Packed lines of odd length end in a spare nibble, which must not show an earlier job's data.
    std::memset(out.data, 0, out.size_bytes);
    copy_words(result.elements, out);
    copy_words(result.scales, scales);
}

}  // namespace tcgen05::detail
