// `gemm`, `explain` and `check`, and the core's choice of a call's operation and output type.
#include <tcgen05/gemm.h>

#include "core/arithmetic/names.h"
#include "gemm/compare.h"
#include "gemm/f32_scales.h"
#include "gemm/infer.h"
#include "gemm/operands.h"
#include "gemm/overflow.h"
#include "request.h"
#include "verify/judge_json.h"
#include "verify/mismatch_text.h"
#include "verify/word_report.h"

namespace tcgen05::python {
namespace {

std::optional<Array> optional_array(const std::optional<Items>& items) {
    return items ? std::optional(to_array(*items)) : std::nullopt;
}

std::optional<Format> optional_format(OptionalName text) {
    return text ? std::optional(parse_format(*text)) : std::nullopt;
}

/// The fields of `PartialOperation`.
using OperationParts = std::tuple<OptionalName, OptionalName, OptionalName, OptionalName,
                                  OptionalName, std::optional<int>, bool, bool>;

PartialOperation to_partial(OptionalName kind, OptionalName a_type, OptionalName b_type,
                            OptionalName d_type, OptionalName scale_type,
                            std::optional<int> scale_vec, bool sparse, bool saturate) {
    return {kind ? std::optional(parse_kind(*kind)) : std::nullopt,
            optional_format(a_type),
            optional_format(b_type),
            optional_format(d_type),
            optional_format(scale_type),
            scale_vec,
            sparse,
            saturate};
}

std::string complete_name(const OperationParts& parts) {
    return name(complete(std::apply(to_partial, parts)));
}

/// A request with only the settings that put a factor on the product.
GemmRequest with_factor(std::optional<float> alpha, OptionalName recipe) {
    GemmRequest request;
    request.alpha = alpha;
    if (recipe) request.recipe = parse_recipe(*recipe);
    return request;
}

/// The fields of `ArrayType::Origin`, and of `ArrayType`.
using GivenOrigin = std::tuple<OptionalName, std::size_t, OptionalName>;
using GivenType = std::tuple<std::string, OptionalName, int, Shape, std::optional<GivenOrigin>>;

std::optional<ArrayType> to_type(const std::optional<GivenType>& given) {
    if (!given) return std::nullopt;
    const auto& [dtype, format, items, shape, origin] = *given;
    ArrayType type{dtype, optional_format(format), static_cast<ArrayType::Items>(items), shape};
    if (origin) {
        const auto& [scale_type, block_k, operation] = *origin;
        type.quantised = {optional_format(scale_type), block_k,
                          operation ? std::optional(parse_operation(*operation)) : std::nullopt};
    }
    return type;
}

std::string infer_name(const OperationParts& parts, const GivenType& a, const GivenType& b,
                       const std::optional<GivenType>& scale_a,
                       const std::optional<GivenType>& scale_b, const std::optional<GivenType>& c,
                       std::optional<double> c_value, bool packed, bool interleaved,
                       std::optional<float> alpha, OptionalName recipe, bool c_is_accumulator) {
    const GemmRequest settings = with_factor(alpha, recipe);
    return name(
        infer_operation(std::apply(to_partial, parts),
                        {*to_type(a), *to_type(b), to_type(scale_a), to_type(scale_b), to_type(c),
                         c_value, packed, interleaved, is_scaled_in_f32(settings),
                         has_f32_scales(settings.recipe), c_is_accumulator}));
}

Name output_type_name(Name operation, std::optional<float> alpha, OptionalName recipe,
                      OptionalName out_type) {
    GemmRequest request = with_factor(alpha, recipe);
    request.operation = parse_operation(operation);
    request.out_type = optional_format(out_type);
    return name(output_type(request));
}

GemmOperand to_operand(const GivenOperand& given, bool interleaved) {
    GemmOperand operand;
    if (const auto* whole = std::get_if<const Quantised*>(&given)) {
        operand.quantised = *whole;
        return operand;
    }
    const auto& [elements, scales, tensor_scale, packed] = std::get<OperandParts>(given);
    operand.elements = to_array(elements);
    operand.scales = optional_array(scales);
    operand.scale_layout = interleaved ? ScaleLayout::interleaved : ScaleLayout::row_major;
    operand.tensor_scale = tensor_scale;
    operand.packed = packed;
    return operand;
}

/// The text, the JSON and the warnings.
auto explain_word(const GivenOperand& a, const GivenOperand& b, const std::optional<Items>& c,
                  const std::optional<Items>& metadata, Name operation, const TargetNames& target,
                  const GivenDatapath& path, bool interleaved, std::size_t instruction_k,
                  int c_shift, OptionalName recipe, std::size_t row, std::size_t column,
                  std::optional<std::uint32_t> got, std::size_t max_steps) {
    const GemmRequest request = to_request(a, b, c, metadata, operation, target, path, interleaved,
                                           instruction_k, c_shift, recipe);
    return without_gil([&] {
        const DefaultFloatMode mode;
        const GemmInputs inputs = prepare_inputs(request, {});
        const io::WordReport report(whole_request(request, inputs), row, column, got);
        return std::tuple(report.text(max_steps), report.json().one_line(), inputs.warnings);
    });
}

/// The text, the JSON and the warnings.
auto check_design(const GivenOperand& a, const GivenOperand& b, const std::optional<Items>& c,
                  const std::optional<Items>& metadata, Name operation, const TargetNames& target,
                  const GivenDatapath& path, bool interleaved, std::size_t instruction_k,
                  int c_shift, OptionalName recipe, const Items& actual,
                  const std::tuple<bool, bool, std::uint32_t>& policy, Name waive) {
    const GemmRequest request = to_request(a, b, c, metadata, operation, target, path, interleaved,
                                           instruction_k, c_shift, recipe);
    const Array of_design = to_array(actual);
    const auto [any_nan, either_zero, ulps] = policy;
    Judge judge({any_nan, either_zero, ulps, parse_causes(waive)}, Judge::CausesOf::all_words);
    return without_gil([&] {
        const DefaultFloatMode mode;
        const GemmInputs inputs = prepare_inputs(request, {});
        const Words words = exact_words(Grid(of_design, "actual"), request.operation.d_type);
        judge.check(whole_request(request, inputs), words.view);
        io::Json json =
            io::Json::object({{"words", judge.words()}, {"mismatches", judge.mismatches()}});
        io::add_judgement(json, judge);
        return std::tuple(judge.verdict() + causes_and_advice(judge), json.one_line(),
                          inputs.warnings);
    });
}

auto fields_of(const ErrorStatistics& error) {
    return std::tuple(error.largest, error.row, error.column, error.mean, error.mean_magnitude,
                      error.not_finite);
}

auto fields_of(const Losses& losses) {
    return std::tuple(losses.flushed, losses.clipped, losses.not_finite);
}

auto run_gemm(const GivenOperand& a, const GivenOperand& b, const std::optional<Items>& c,
              const std::optional<Items>& metadata, Name operation, const TargetNames& target,
              const GivenDatapath& path, bool interleaved, std::size_t instruction_k, int c_shift,
              OptionalName recipe, OptionalName scale_rounding, Name tf32_rounding,
              std::size_t restart_k, std::optional<float> alpha, bool relu, OptionalName out_type,
              bool measure_error, bool is_mma, const std::string& engine, unsigned threads) {
    GemmRequest request = to_request(a, b, c, metadata, operation, target, path, interleaved,
                                     instruction_k, c_shift, recipe);
    if (scale_rounding) request.scale_rounding = parse_scale_rounding(*scale_rounding);
    request.tf32_rounding = parse_rounding(tf32_rounding);
    request.restart_k = restart_k;
    request.alpha = alpha;
    request.relu = relu;
    request.out_type = optional_format(out_type);
    const GemmOptions options{{engine, threads}, measure_error, {}, measure_error};
    GemmResult result = interruptibly(
        [&] { return is_mma ? gemm_ignoring_overflow(request, options) : gemm(request, options); });

    const GemmError error = result.error.value_or(GemmError());
    return std::tuple(
        to_numpy(std::move(result.d)), result.warnings,
        std::tuple(result.a.tensor_scale, result.b.tensor_scale, result.factor),
        std::tuple(fields_of(error), fields_of(error.total),
                   std::vector{fields_of(error.a), fields_of(error.b), fields_of(error.c),
                               fields_of(error.d)}),
        std::tuple(result.engine, optional_name(result.recipe),
                   optional_name(result.scale_rounding), optional_name(result.tf32_rounding),
                   result.restart_k, result.a.single_level, result.b.single_level));
}

}  // namespace

GemmRequest to_request(const GivenOperand& a, const GivenOperand& b, const std::optional<Items>& c,
                       const std::optional<Items>& metadata, Name operation,
                       const TargetNames& target, const GivenDatapath& path, bool interleaved,
                       std::size_t instruction_k, int c_shift, OptionalName recipe) {
    GemmRequest request;
    request.operation = parse_operation(operation);
    request.target = to_target(target);
    request.datapath = to_datapath(path, request.operation, request.target);
    request.a = to_operand(a, interleaved);
    request.b = to_operand(b, interleaved);
    request.c = optional_array(c);
    request.metadata = optional_array(metadata);
    request.instruction_k = instruction_k;
    request.c_shift = c_shift;
    if (recipe) request.recipe = parse_recipe(*recipe);
    return request;
}

void bind_products(nb::module_& module) {
    using nb::literals::operator""_a;
    module.def("complete_name", complete_name);
    module.def("infer_name", infer_name, "parts"_a, "a"_a, "b"_a, "scale_a"_a, "scale_b"_a, "c"_a,
               "c_value"_a, "packed"_a, "interleaved"_a, "alpha"_a, "recipe"_a.none(),
               "c_is_accumulator"_a);
    module.def("output_type", output_type_name, "operation"_a, "alpha"_a, "recipe"_a.none(),
               "out_type"_a.none());
    module.def("gemm", run_gemm, "a"_a, "b"_a, "c"_a, "metadata"_a, "operation"_a, "target"_a,
               "datapath"_a, "interleaved"_a = false, "instruction_k"_a = 0, "c_shift"_a = 0,
               "recipe"_a = nb::none(), "scale_rounding"_a = nb::none(),
               "tf32_rounding"_a = "toward_zero", "restart_k"_a = 0, "alpha"_a = nb::none(),
               "relu"_a = false, "out_type"_a = nb::none(), "measure_error"_a = false,
               "is_mma"_a = false, "engine"_a = "", "threads"_a = 1);
    module.def("check", check_design, "a"_a, "b"_a, "c"_a, "metadata"_a, "operation"_a, "target"_a,
               "datapath"_a, "interleaved"_a, "instruction_k"_a, "c_shift"_a, "recipe"_a.none(),
               "actual"_a, "policy"_a, "waive"_a);
    module.def("explain", explain_word, "a"_a, "b"_a, "c"_a, "metadata"_a, "operation"_a,
               "target"_a, "datapath"_a, "interleaved"_a, "instruction_k"_a, "c_shift"_a,
               "recipe"_a.none(), "row"_a, "column"_a, "got"_a, "max_steps"_a);
}

}  // namespace tcgen05::python
