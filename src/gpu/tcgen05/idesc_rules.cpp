#include "gpu/tcgen05/idesc_rules.h"

#include "core/arithmetic/rules.h"
#include "core/support/text.h"
#include "core/support/verdict.h"
#include "machine/shapes.h"

namespace tcgen05::isa {
namespace {

using Sizes = std::vector<std::size_t>;

template <typename Predicate>
Sizes sizes_where(Predicate is_legal) {
    Sizes sizes;
    for (std::size_t size = 8; size <= largest_n; size += 8) {
        if (is_legal(size)) sizes.push_back(size);
    }
    return sizes;
}

bool contains(const Sizes& sizes, std::size_t size) {
    return std::find(sizes.begin(), sizes.end(), size) != sizes.end();
}

/// "8, 16, 24 or 32 to 256 in steps of 16": an evenly spaced tail is given as a range.
std::string describe(const Sizes& sizes) {
    std::size_t tail = sizes.size();
    std::size_t step = 0;
    if (sizes.size() > 4) {
        step = sizes[tail - 1] - sizes[tail - 2];
        for (--tail; tail > 0 && sizes[tail] - sizes[tail - 1] == step;) --tail;
    }
    std::vector<std::string> parts;
    for (std::size_t index = 0; index < tail; ++index) parts.push_back(concat(sizes[index]));
    if (step != 0)
        parts.push_back(concat(sizes[tail], " to ", sizes.back(), " in steps of ", step));
    return alternatives(parts, [](const std::string& part) { return part; });
}

std::string describe(Form form) { return form.ws ? ".ws" : concat("cta_group ", form.cta_group); }

/// The forms that the context leaves open.
std::vector<Form> open_forms(const Operation& operation, const IdescContext& context) {
    const Form plainest{context.cta_group.value_or(1), context.ws.value_or(false)};
    require_form(operation, plainest);
    std::vector<Form> forms{plainest};
    if (!context.cta_group && !plainest.ws) forms.push_back({2, false});
    if (!context.ws && plainest.cta_group == 1 && !operation.scale_type) forms.push_back({1, true});
    return forms;
}

/// Keeps the forms in which a size is legal, and throws if there is none.
template <typename Legal>
std::vector<Form> forms_with(const InstructionDescriptor& idesc, const std::vector<Form>& forms,
                             std::string_view field, std::size_t size, std::string_view condition,
                             Legal legal) {
    std::vector<Form> kept;
    std::copy_if(forms.begin(), forms.end(), std::back_inserter(kept),
                 [&](Form form) { return contains(legal(form), size); });
    if (!kept.empty()) return kept;
    std::string allowed;
    for (const Form form : forms) {
        allowed +=
            concat(allowed.empty() ? "" : "; ", describe(legal(form)), " with ", describe(form));
    }
    fail(ErrorCode::shape, field, " is ", size, ", but ", idesc.sparse ? "sparse " : "", "kind ",
         name(idesc.kind), condition, " takes ", allowed);
}

Operation operation_of(const InstructionDescriptor& idesc, std::optional<int> scale_vec) {
    Operation operation{idesc.kind, idesc.a_type, idesc.b_type,  idesc.d_type, idesc.scale_type,
                        0,          idesc.sparse, idesc.saturate};
    if (idesc.scale_type) operation.scale_vec = idesc.kind == Kind::mxf8f6f4 ? 1 : 2;
    if (idesc.kind == Kind::mxf4nvf4 && idesc.scale_type == Format::ue4m3) operation.scale_vec = 4;
    operation.scale_vec = scale_vec.value_or(operation.scale_vec);
    require_nvidias(operation);
    return operation;
}

void require_scale_id(std::string_view field, unsigned id, int scale_vec) {
    if (scale_vec == 0 || id % static_cast<unsigned>(scale_vec) == 0) return;
    fail(ErrorCode::value, field, " is ", id, ", but with scale_vec ", scale_vec, " it must be ",
         scale_vec == 2 ? "0 or 2" : "0");
}

void require_options(const InstructionDescriptor& idesc, int scale_vec) {
    if (idesc.k96) {
        fail(ErrorCode::target,
             "k96 (bit 31) is set, but a B200 takes only 0: K = 96 needs sm_103a");
    }
    if (idesc.kind == Kind::i8 && (idesc.negate_a || idesc.negate_b)) {
        fail(ErrorCode::operation, idesc.negate_a ? "negate_a" : "negate_b",
             " is set, but kind i8 cannot negate");
    }
    const bool selects = has_selector(idesc.kind);
    if (idesc.sparsity_selector > (selects ? 1U : 0U)) {
        fail(ErrorCode::value, "sparsity_selector is ", idesc.sparsity_selector, ", but kind ",
             name(idesc.kind), selects ? " has a known layout only for 0 or 1" : " takes only 0");
    }
    require_scale_id("scale_a_id", idesc.scale_a_id, scale_vec);
    require_scale_id("scale_b_id", idesc.scale_b_id, scale_vec);
}

/// `forms` are those that the instruction may have, the plainest first and `.ws` last.
void add_warnings(const InstructionDescriptor& idesc, const std::vector<Form>& forms,
                  Warnings& warnings) {
    const Form form = forms.front();
    if (idesc.max_shift != 0 && !forms.back().ws) {
        warn(warnings,
             "no device has confirmed a max_shift on an instruction without .ws: the model "
             "ignores it");
    }
    if (idesc.sparsity_selector != 0 && !idesc.sparse) {
        warn(warnings,
             "no device has confirmed a sparsity_selector on a dense instruction: the model "
             "ignores it");
    }
    if ((idesc.a_major == Major::mn && info(idesc.a_type).bits < 8) ||
        (idesc.b_major == Major::mn && info(idesc.b_type).bits < 8)) {
        warn(warnings,
             "no device has confirmed MN-major 6-bit and 4-bit elements, which CUTLASS uses and "
             "the PTX manual forbids: the model runs each group of 16 along M or N");
    }
    if (idesc.sparse && form.cta_group == 2 && idesc.m == 128) {
        warn(warnings,
             "no device has confirmed the layout of a sparse M = 128 on a CTA pair: the model "
             "gives each CTA the layout of M = 64");
    }
    if ((idesc.kind == Kind::i8 && idesc.n == 24) ||
        (idesc.kind == Kind::f8f6f4 && idesc.sparse && is_fine_n(idesc, form.cta_group))) {
        warn(warnings, disputed_n);
    }
}

}  // namespace

void warn(Warnings& warnings, std::string_view text) {
    if (std::find(warnings.begin(), warnings.end(), text) == warnings.end()) {
        warnings.emplace_back(text);
    }
}

void require_form(const Operation& operation, Form form) {
    require_cta_group(form.cta_group);
    if (form.ws && form.cta_group != 1) {
        fail(ErrorCode::shape, "cta_group is ", form.cta_group, ", but .ws takes only 1");
    }
    if (form.ws && operation.scale_type) {
        fail(ErrorCode::operation, "kind is ", name(operation.kind),
             ", but .ws takes tf32, f16, f8f6f4 or i8");
    }
}

Sizes legal_ms(const Operation& operation, Form form) {
    if (form.ws) return {32, 64, 128};
    const auto group = static_cast<std::size_t>(form.cta_group);
    return sizes_where([&](std::size_t m) { return legal_m(operation, group, m) == m; });
}

Sizes legal_ns(const Operation& operation, Form form, Major b_major) {
    if (form.ws) return operation.sparse ? Sizes{64, 128} : Sizes{64, 128, 256};
    const auto group = static_cast<std::size_t>(form.cta_group);
    // Each CTA's share of an MN-major B is whole 16-byte units.
    const bool coarse = b_major == Major::mn && info(operation.b_type).bits <= 8;
    return sizes_where([&](std::size_t n) {
        return legal_n(operation, group, n) == n && (!coarse || n % (16 * group) == 0);
    });
}

bool is_fine_n(const InstructionDescriptor& idesc, int cta_group) {
    return cta_group == 2 ? idesc.n % 32 != 0 : idesc.m == 128 && idesc.n % 16 != 0;
}

Operation require_idesc(const InstructionDescriptor& idesc, const IdescContext& context,
                        Warnings& warnings) {
    const Operation operation = operation_of(idesc, context.scale_vec);
    require_options(idesc, operation.scale_vec);
    std::vector<Form> forms = open_forms(operation, context);
    forms = forms_with(idesc, forms, "m", idesc.m, "",
                       [&](Form form) { return legal_ms(operation, form); });
    forms = forms_with(idesc, forms, "n", idesc.n,
                       idesc.b_major == Major::mn ? " with an MN-major B" : "",
                       [&](Form form) { return legal_ns(operation, form, idesc.b_major); });
    add_warnings(idesc, forms, warnings);
    return operation;
}

Verdict check_idesc(Kind kind, std::uint32_t word, const IdescContext& context) {
    return verdict_of([&] {
        Warnings warnings;
        require_idesc(decode_idesc(kind, word), context, warnings);
        return warnings;
    });
}

}  // namespace tcgen05::isa
