#include "verify/generate/stream_coverage.h"

#include <array>

#include "core/support/text.h"
#include "gpu/tcgen05/plan.h"

namespace tcgen05::generate {
namespace {

std::string layout_name(const isa::SmemMatrix& matrix) {
    return concat(name(matrix.major), '/', name(matrix.descriptor.swizzle));
}

}  // namespace

bool StreamCoverage::ValueOrder::operator()(const std::string& left,
                                            const std::string& right) const {
    const auto key = [](const std::string& text) {
        const bool is_number = text.find_first_not_of("0123456789") == std::string::npos;
        return std::pair<std::size_t, std::string_view>(is_number ? text.size() : SIZE_MAX, text);
    };
    return key(left) < key(right);
}

void StreamCoverage::add_mma(const isa::MmaInstruction& mma) {
    const isa::Plan plan(mma, isa::SharedMemory::max_bytes);
    const isa::InstructionDescriptor& idesc = plan.idesc;
    ++operations_[name(plan.operation)];
    ++features_["mma m"][concat(mma.ws ? "ws/" : "", idesc.m)];
    ++features_["mma n"][concat(idesc.n)];
    ++features_["mma a"][plan.a ? layout_name(*plan.a) : "tmem"];
    ++features_["mma b"][layout_name(plan.b)];
    const std::array<std::pair<const char*, bool>, 13> options{{
        {"sparse", mma.sparse},
        {"no_input_d", !mma.enable_input_d},
        {"negate_a", idesc.negate_a},
        {"negate_b", idesc.negate_b},
        {"scale_input_d", mma.scale_input_d != 0},
        {"disable_output_lane",
         mma.disable_output_lane != isa::MmaInstruction().disable_output_lane},
        {"lane_16", isa::tmem_lane(mma.d) != 0},
        {"base_offset", plan.b.descriptor.base_offset != 0},
        {"sparsity_selector", idesc.sparsity_selector != 0},
        {"scale_a_id", idesc.scale_a_id != 0},
        {"scale_b_id", idesc.scale_b_id != 0},
        {"zero_columns", (mma.zero_column_desc >> 39 & 1) != 0},
        {"column_shift", plan.zero_columns.shift() != 0},
    }};
    for (const auto& [option, is_used] : options) {
        if (is_used) ++features_["mma options"][option];
    }
}

void StreamCoverage::add(const isa::AnyInstruction& instruction) {
    constexpr std::array<std::string_view, 7> counted{
        "kind", "cta_group", "shape", "decompress", "repeat", "packed", "multicast"};
    const isa::Opcode opcode = isa::opcode_of(instruction);
    ++features_["all"][std::string(name(opcode))];
    for (const isa::InstructionField& field : fields_of(opcode)) {
        if (std::find(counted.begin(), counted.end(), field.name) == counted.end()) continue;
        ++features_[concat(name(opcode), ' ', field.name)]
                   [isa::field_text(instruction, field.name)];
    }
    if (const auto* mma = std::get_if<isa::MmaInstruction>(&instruction)) add_mma(*mma);
}

}  // namespace tcgen05::generate
