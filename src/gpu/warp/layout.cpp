// The shapes, and which lane, register and slot holds each element. See docs/instructions.md.
#include "core/arithmetic/rules.h"
#include "core/arithmetic/sparsity.h"
#include "core/support/integers.h"
#include "core/support/text.h"
#include "gpu/warp/form.h"

namespace tcgen05::warp {
namespace {

constexpr std::size_t register_bits = 32;
/// Four neighbouring lanes share a row of A and C, and a column of B.
constexpr std::size_t quad = 4;

// In the order of the enum.
constexpr std::array<std::string_view, 6> operand_names{"a",        "b",       "c",
                                                        "metadata", "scale_a", "scale_b"};

/// `value` is one of 0, `step`, 2 `step` and so on below `end`.
void require_selector(std::string_view what, unsigned value, std::size_t end,
                      std::size_t step = 1) {
    if (value < end && value % step == 0) return;
    std::vector<std::size_t> legal;
    for (std::size_t each = 0; each < end; each += step) legal.push_back(each);
    fail(ErrorCode::value, what, " is ", value, ", but this form takes ",
         alternatives(legal, [](std::size_t each) { return each; }));
}

}  // namespace

std::string_view name(Operand operand) {
    return row_of(operand_names, operand, ErrorCode::value, "operand");
}

Operand parse_operand(std::string_view text) {
    const std::string wanted = lower_case(text);
    if (wanted == "d") return Operand::c;
    if (wanted == "scale-a") return Operand::scale_a;
    if (wanted == "scale-b") return Operand::scale_b;
    return parse_enum<Operand>(operand_names, text, ErrorCode::value, "operand");
}

std::vector<std::size_t> depths(const Operation& operation) {
    const std::size_t largest = instruction_k(operation);
    const std::size_t smallest =
        smallest_instruction_k(operation, {Arch::sm_120, Instruction::mma});
    if (smallest < largest) return {smallest, largest};
    return {largest};
}

std::vector<Operand> operands(const Form& form) {
    std::vector<Operand> all{Operand::a, Operand::b, Operand::c};
    if (form.operation.sparse) all.push_back(Operand::metadata);
    if (form.operation.scale_type) {
        all.push_back(Operand::scale_a);
        all.push_back(Operand::scale_b);
    }
    return all;
}

void require_legal(const Form& form) {
    const Operation& operation = form.operation;
    require_nvidias(operation);
    const std::vector<std::size_t> legal = depths(operation);
    if (std::find(legal.begin(), legal.end(), form.k) == legal.end()) {
        fail(ErrorCode::shape, "the shape is m16n8k", form.k, ", but ",
             operation.sparse ? "sparse " : "dense ", name(operation.a_type), " x ",
             name(operation.b_type), " of kind ", name(operation.kind), " takes ",
             alternatives(legal, [](std::size_t k) { return concat("m16n8k", k); }));
    }
    if (form.ordered_metadata && !operation.sparse) {
        fail(ErrorCode::operation, "ordered_metadata is set, but ", name(operation), " is dense");
    }
}

Layout::Layout(const Form& form, Operand operand, const Selectors& selectors)
    : operand_(operand), selectors_(selectors) {
    require_legal(form);
    const std::vector<Operand> present = operands(form);
    if (std::find(present.begin(), present.end(), operand) == present.end()) {
        fail(ErrorCode::operation, "this form has no ", name(operand), " operand: use ",
             alternatives(present, [](Operand each) { return name(each); }));
    }
    const Operation& operation = form.operation;
    const auto hold_input = [&](Format type) {
        const bool in_bytes = has_byte_containers(operation.kind);
        element_bits_ = info(type).bits;
        slot_bits_ = in_bytes ? 8 : element_bits_;
        element_offset_ = in_bytes && type == Format::e2m1 ? 2 : 0;
    };
    const auto hold_scales = [&](std::string_view byte_id_name, unsigned byte_id) {
        columns_ = scale_blocks(operation, form.k);
        slot_bits_ = element_bits_ = 8;
        require_selector(byte_id_name, byte_id, 4, columns_);
    };
    switch (operand) {
    case Operand::a:
        columns_ = stored_k(operation, form.k);
        hold_input(operation.a_type);
        break;
    case Operand::b:
        rows_ = form.k;
        hold_input(operation.b_type);
        break;
    case Operand::c:
        slot_bits_ = element_bits_ = info(operation.d_type).bits;
        break;
    case Operand::metadata:
        columns_ = form.k / chunk_k(operation);
        slot_bits_ = element_bits_ = 4;
        two_rows_per_metadata_word_ = info(operation.a_type).bits >= 16;
        require_selector("the sparsity selector", selectors.sparsity, 16 / columns_);
        break;
    case Operand::scale_a:
        hold_scales("byte-id-a", selectors.byte_id_a);
        require_selector("thread-id-a", selectors.thread_id_a, 2);
        break;
    case Operand::scale_b:
        rows_ = tile_n;
        hold_scales("byte-id-b", selectors.byte_id_b);
        require_selector("thread-id-b", selectors.thread_id_b, quad);
        break;
    }
}

std::size_t Layout::registers() const {
    return ceil_div(rows_ * columns_ * static_cast<std::size_t>(slot_bits_), lanes * register_bits);
}

Position Layout::position(std::size_t row, std::size_t column) const {
    if (row >= rows_ || column >= columns_) {
        fail(ErrorCode::shape, "row ", row, ", column ", column, " is outside operand ",
             name(operand_), ", which is ", rows_, " x ", columns_);
    }
    const std::size_t slots = register_bits / static_cast<std::size_t>(slot_bits_);
    const std::size_t first_lane = quad * (row % 8);
    const std::size_t half = row / 8;
    switch (operand_) {
    case Operand::a: {
        const std::size_t word = column / slots;
        return {first_lane + word % quad, 2 * (word / quad) + half, column % slots};
    }
    case Operand::b: {
        const std::size_t word = row / slots;
        return {quad * column + word % quad, word / quad, row % slots};
    }
    case Operand::c: {
        const std::size_t index = 2 * half + column % 2;
        return {first_lane + column / 2, index / slots, index % slots};
    }
    case Operand::metadata: {
        const std::size_t selected = first_lane + selectors_.sparsity * (columns_ / 4);
        if (two_rows_per_metadata_word_) return {selected + column / 4, 0, 4 * half + column % 4};
        return {selected + 2 * (column / 8) + half, 0, column % 8};
    }
    case Operand::scale_a:
        return {first_lane + 2 * selectors_.thread_id_a + half, 0, selectors_.byte_id_a + column};
    default:
        return {first_lane + selectors_.thread_id_b, 0, selectors_.byte_id_b + column};
    }
}

}  // namespace tcgen05::warp
