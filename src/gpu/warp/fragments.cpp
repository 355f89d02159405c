// Between matrices and registers, and running an instruction on the registers.
#include <tuple>

#include "core/arithmetic/rules.h"
#include "core/arithmetic/sparsity.h"
#include "core/mma/view_rules.h"
#include "core/support/integers.h"
#include "core/support/text.h"
#include "gpu/warp/form.h"

namespace tcgen05::warp {
namespace {

struct Input {
    Operand operand;
    Fragment Registers::*fragment;
    View Request::*view;
};

constexpr std::array<Input, 6> inputs{{
    {Operand::a, &Registers::a, &Request::a},
    {Operand::b, &Registers::b, &Request::b},
    {Operand::c, &Registers::c, &Request::c},
    {Operand::metadata, &Registers::metadata, &Request::metadata},
    {Operand::scale_a, &Registers::scale_a, &Request::scale_a},
    {Operand::scale_b, &Registers::scale_b, &Request::scale_b},
}};

bool has(const Form& form, Operand operand) {
    const std::vector<Operand> present = operands(form);
    return std::find(present.begin(), present.end(), operand) != present.end();
}

/// The elements in one word of a request's view.
std::size_t elements_per_word(Operand operand) {
    return operand == Operand::metadata ? nibbles_per_word : 1;
}

/// Nothing for the metadata.
std::optional<Format> type_of(const Operation& operation, Operand operand) {
    switch (operand) {
    case Operand::a:
        return operation.a_type;
    case Operand::b:
        return operation.b_type;
    case Operand::c:
        return operation.d_type;
    case Operand::metadata:
        return std::nullopt;
    default:
        return operation.scale_type;
    }
}

int first_bit(const Layout& layout, const Position& position) {
    return static_cast<int>(position.slot) * layout.slot_bits() + layout.element_offset();
}

/// The first nibble whose two indices do not ascend, described.
std::optional<std::string> unordered_nibble(const Form& form, const Registers& registers) {
    const Layout layout(form, Operand::metadata, registers.selectors);
    for (std::size_t row = 0; row < layout.rows(); ++row) {
        for (std::size_t chunk = 0; chunk < layout.columns(); ++chunk) {
            const Position at = layout.position(row, chunk);
            const std::uint32_t nibble = registers.metadata[0][at.lane] >> (4 * at.slot) & 0xf;
            if ((nibble & 3) < nibble >> 2) continue;
            return concat("the metadata nibble of row ", row, ", chunk ", chunk, " (lane ", at.lane,
                          ", nibble ", at.slot, ") is ", hex(nibble));
        }
    }
    return std::nullopt;
}

/// The request that the registers stand for, and the matrices behind its views.
class Gathered {
public:
    Gathered(const Form& form, Arch arch, const Registers& registers) {
        require_legal(form);
        request_.target = {arch, Instruction::mma};
        const bool is_turings = arch == Arch::sm_75 && form.operation.kind == Kind::f16;
        if (arch < Arch::sm_80 && !is_turings) {
            fail(ErrorCode::target, name(arch), " has no m16n8 forms of ", name(form.operation),
                 ": use sm_80 or later");
        }
        tcgen05::require_legal(form.operation, request_.target);
        const Form read = as_read(form);
        request_.operation = read.operation;
        request_.instruction_k = form.k;
        for (std::size_t index = 0; index < inputs.size(); ++index) {
            const Input& input = inputs[index];
            const Fragment& fragment = registers.*input.fragment;
            if (fragment.empty() && !has(form, input.operand)) continue;
            matrices_[index] = unpack(read, input.operand, fragment, registers.selectors);
        }
        const auto& [a, b, c, metadata, scale_a, scale_b] = matrices_;
        std::tie(request_.a, request_.b, request_.c) = std::tie(a, b, c);
        std::tie(request_.metadata, request_.scale_a, request_.scale_b) =
            std::tie(metadata, scale_a, scale_b);
        d_ = Matrix(form.operation.d_type, tile_m, tile_n);
        request_.d = d_;
        require_ordered_metadata(form, registers);
    }
    Gathered(const Gathered&) = delete;
    Gathered& operator=(const Gathered&) = delete;

    const Request& request() const { return request_; }

private:
    std::array<Matrix, inputs.size()> matrices_;
    Matrix d_;
    Request request_;
};

void warn_of_padding(const Form& form, Operand operand, const Fragment& fragment,
                     std::vector<std::string>& warnings) {
    const Matrix elements = unpack(form, operand, fragment);
    if (pack(form, operand, elements) == fragment) return;
    const Layout layout(form, operand);
    warnings.push_back(concat("operand ", name(operand), " has bits set outside bits ",
                              layout.element_offset() + layout.element_bits() - 1, "..",
                              layout.element_offset(),
                              " of a byte, where its elements belong: the model reads bits 5..0"));
}

void warn_of_registers(const Form& form, Arch arch, const Registers& registers,
                       std::vector<std::string>& warnings) {
    const Operation& operation = form.operation;
    warn_of_padding(form, Operand::a, registers.a, warnings);
    warn_of_padding(form, Operand::b, registers.b, warnings);
    if (operation.sparse && operation.a_type == Format::bf16 && arch >= Arch::sm_100) {
        if (const auto nibble = unordered_nibble(form, registers)) {
            warnings.push_back(concat(*nibble, ": for ", name(arch),
                                      " ptxas sorts such nibbles for f16 but not for bf16, so a "
                                      "device may differ"));
        }
    }
}

}  // namespace

Form as_read(Form form) {
    if (!has_byte_containers(form.operation.kind)) return form;
    for (Format* type : {&form.operation.a_type, &form.operation.b_type}) {
        if (*type == Format::e2m1) *type = Format::e2m3;
    }
    return form;
}

void require_ordered_metadata(const Form& form, const Registers& registers) {
    if (!form.ordered_metadata || form.operation.kind == Kind::tf32) return;
    if (const auto nibble = unordered_nibble(form, registers)) {
        fail(ErrorCode::metadata, *nibble,
             ", but .sp::ordered_metadata takes 0x4, 0x8, 0x9, 0xc, 0xd or 0xe");
    }
}

Fragment pack(const Form& form, Operand operand, const View& matrix, const Selectors& selectors) {
    const Layout layout(form, operand, selectors);
    const std::size_t per_word = elements_per_word(operand);
    const int bits = layout.element_bits();
    require_shape(name(operand), matrix, layout.rows(), ceil_div(layout.columns(), per_word),
                  "one instruction's");
    if (const std::optional<Format> type = type_of(form.operation, operand)) {
        require_inside(name(operand), matrix, *type);
        require_in_range(name(operand), matrix, *type);
    } else {
        require_inside(name(operand), matrix, 32);
    }
    Fragment fragment(layout.registers());
    for (std::size_t row = 0; row < layout.rows(); ++row) {
        for (std::size_t column = 0; column < layout.columns(); ++column) {
            const Position at = layout.position(row, column);
            const std::uint32_t word = matrix.get(row, column / per_word);
            const std::uint32_t element = word >> (4 * (column % per_word)) & low_bits(bits);
            fragment[at.reg][at.lane] |= element << first_bit(layout, at);
        }
    }
    return fragment;
}

Registers pack(const Form& form, const Request& tile, const Selectors& selectors) {
    Registers registers;
    registers.selectors = selectors;
    for (const Input& input : inputs) {
        const View& matrix = tile.*input.view;
        if (input.operand == Operand::c && !is_given(matrix)) {
            registers.c.resize(Layout(form, Operand::c).registers());
        } else if (has(form, input.operand) || !matrix.empty()) {
            registers.*input.fragment = pack(form, input.operand, matrix, selectors);
        }
    }
    return registers;
}

Matrix unpack(const Form& form, Operand operand, const Fragment& fragment,
              const Selectors& selectors) {
    const Layout layout(form, operand, selectors);
    if (fragment.size() != layout.registers()) {
        fail(ErrorCode::shape, "operand ", name(operand), " has ", fragment.size(),
             " registers, but this form takes ", layout.registers());
    }
    const std::size_t per_word = elements_per_word(operand);
    Matrix matrix(std::max(8, layout.slot_bits() * static_cast<int>(per_word)), layout.rows(),
                  ceil_div(layout.columns(), per_word));
    for (std::size_t row = 0; row < layout.rows(); ++row) {
        for (std::size_t column = 0; column < layout.columns(); ++column) {
            const Position at = layout.position(row, column);
            const std::uint32_t element = fragment[at.reg][at.lane] >> first_bit(layout, at) &
                                          low_bits(layout.element_bits());
            const std::size_t word = column / per_word;
            matrix.set(row, word, matrix.get(row, word) | element << (4 * (column % per_word)));
        }
    }
    return matrix;
}

Verdict check(const Form& form, Arch arch, const Registers& registers) {
    try {
        const Gathered gathered(form, arch, registers);
        Verdict verdict = tcgen05::check(gathered.request());
        if (verdict.legal()) warn_of_registers(form, arch, registers, verdict.warnings);
        return verdict;
    } catch (const Error& error) {
        return {error.code(), error.what(), {}};
    }
}

Fragment execute(const Form& form, Arch arch, const Registers& registers) {
    const Gathered gathered(form, arch, registers);
    mma(gathered.request());
    return pack(form, Operand::c, gathered.request().d);
}

Fragment execute(const Form& form, Arch arch, const Registers& registers, Executor& executor) {
    const Gathered gathered(form, arch, registers);
    executor.run(gathered.request());
    return pack(form, Operand::c, gathered.request().d);
}

}  // namespace tcgen05::warp
