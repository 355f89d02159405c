// Arrays in and out, and the library's functions on one array. Operations and formats cross as
// their names.
#include <array>
#include <memory>

#include <tcgen05/config.h>
#include <tcgen05/named_datapaths.h>
#include <tcgen05/tcgen05.h>

#include "conversions.h"
#include "core/arithmetic/datapath_field.h"
#include "core/arithmetic/names.h"
#include "core/support/parsing.h"
#include "core/support/text.h"
#include "gemm/compare.h"
#include "gemm/operands.h"
#include "io/datapath_json.h"
#include "machine/own_datapath.h"

namespace tcgen05::python {
namespace {

struct NamedDtype {
    Name name;
    Dtype dtype;
};

// clang-format off
constexpr std::array<NamedDtype, 18> named_dtypes{{
    {"u8", Dtype::u8}, {"u16", Dtype::u16}, {"u32", Dtype::u32}, {"u64", Dtype::u64},
    {"s8", Dtype::s8}, {"s16", Dtype::s16}, {"s32", Dtype::s32}, {"s64", Dtype::s64},
    {"f16", Dtype::f16}, {"bf16", Dtype::bf16}, {"f32", Dtype::f32}, {"f64", Dtype::f64},
    {"e5m2", Dtype::e5m2}, {"e4m3", Dtype::e4m3}, {"e3m2", Dtype::e3m2}, {"e2m3", Dtype::e2m3},
    {"e2m1", Dtype::e2m1}, {"ue8m0", Dtype::ue8m0},
}};
// clang-format on

/// A Python object that deletes `value` when it goes.
template <typename Value>
nb::capsule owner_of(std::unique_ptr<Value> value) {
    return {value.release(), [](void* held) noexcept { delete static_cast<Value*>(held); }};
}

Grid to_grid(const Items& items) {
    Array array = to_array(items);
    const std::string role = std::exchange(array.name, {});
    return {array, role};
}

/// For an argument that can only be words, so that signed integers will do.
Words words_of(const Items& items, Format format) {
    const Grid grid = to_grid(items);
    return interruptibly([&] { return to_words(grid, format, {}); });
}

/// Checks or rounds the items, as `gemm` does an A.
Words elements_of(const Items& items, const Operation& operation,
                  std::vector<std::string>& warnings) {
    const Grid grid = to_grid(items);
    GemmRequest request;
    request.operation = operation;
    return without_gil([&] {
        const DefaultFloatMode mode;
        return Converter(request, {}, {}, warnings)
            .operand(grid, operation.a_type, false, 0, {})
            .words.elements;
    });
}

/// The owner, address, shape, strides, DLPack code, bits and lanes, and whether it may be written.
using Tensor = std::tuple<nb::object, std::uintptr_t, Shape, std::vector<std::int64_t>,
                          std::tuple<int, int, int>, bool>;

template <typename Imported>
std::optional<Tensor> try_import(nb::handle capsule) {
    auto held = std::make_unique<Imported>();
    if (!nb::try_cast(capsule, *held, /*convert=*/false)) return std::nullopt;
    const Imported& tensor = *held;
    const nb::dlpack::dtype type = tensor.dtype();
    return Tensor(owner_of(std::move(held)), reinterpret_cast<std::uintptr_t>(tensor.data()),
                  Shape(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim()),
                  {tensor.stride_ptr(), tensor.stride_ptr() + tensor.ndim()},
                  {type.code, type.bits, type.lanes}, !Imported::ReadOnly);
}

std::optional<Tensor> import_dlpack(nb::handle capsule) {
    std::optional<Tensor> writable = try_import<nb::ndarray<>>(capsule);
    return writable ? writable : try_import<nb::ndarray<nb::ro>>(capsule);
}

auto operation_fields(Name text) {
    const Operation op = parse_operation(text);
    return std::tuple(name(op.kind), name(op.a_type), name(op.b_type), name(op.d_type),
                      optional_name(op.scale_type), op.scale_vec, op.sparse, op.saturate);
}

std::map<std::string, std::size_t> sizes(Name text, std::size_t k) {
    const Operation op = parse_operation(text);
    return {{"instruction_k", instruction_k(op)},
            {"scale_block_k", scale_block_k(op)},
            {"stored_k", stored_k(op, k)},
            {"scale_blocks", scale_blocks(op, k)},
            {"metadata_words", metadata_words(op, k)}};
}

std::string datapath_json(Name operation, const TargetNames& target, OptionalName like) {
    const Operation parsed = parse_operation(operation);
    const Datapath path =
        like ? named_datapath(*like, parsed) : datapath(parsed, to_target(target));
    return io::to_json(as_partial(path)).one_line();
}

/// As JSON, every field in the table's order, with its default.
std::string datapath_defaults() {
    PartialDatapath all;
    for (const DatapathField& field : datapath_fields()) field.give(all, field.get(Datapath{}));
    return io::to_json(all).one_line();
}

NumpyArray encode_items(Name format, const Items& values, bool saturate) {
    const Overflow overflow = saturate ? Overflow::saturate : Overflow::special;
    const Array array = to_array(values);
    return to_numpy(interruptibly([&] { return encode(parse_format(format), array, overflow); }));
}

void decode_items(Name text, const Items& items,
                  const nb::ndarray<double, nb::c_contig, nb::device::cpu>& values) {
    const Format format = parse_format(text);
    const Words words = words_of(items, format);
    if (values.size() != words.view.rows * words.view.columns) {
        fail(ErrorCode::shape, "there must be one value for each word");
    }
    without_gil([&] { decode(format, words.view, values.data()); });
}

NumpyArray mask_items(Name operation, const Items& values) {
    const Array array = to_array(values);
    return to_numpy(without_gil([&] { return prune_mask(parse_operation(operation), array); }));
}

auto compress_items(Name text, const Items& a) {
    std::vector<std::string> warnings;
    const Operation operation = parse_operation(text);
    const Words full = elements_of(a, operation, warnings);
    SparseMatrix half = without_gil([&] { return compress(operation, full.view); });
    return std::tuple(to_numpy(std::move(half.elements)), to_numpy(std::move(half.metadata)),
                      warnings);
}

auto expand_items(Name text, const Items& a, const Items& metadata, const TargetNames& target) {
    std::vector<std::string> warnings;
    const Operation operation = parse_operation(text);
    const Words half = elements_of(a, operation, warnings);
    const Words nibbles = words_of(metadata, Format::s32);
    Matrix full =
        without_gil([&] { return expand(operation, half.view, nibbles.view, to_target(target)); });
    return std::tuple(to_numpy(std::move(full)), warnings);
}

/// With a shape, it goes back to row-major.
NumpyArray rearrange_scales(const Items& scales,
                            std::optional<std::pair<std::size_t, std::size_t>> shape) {
    const Words bytes = words_of(scales, Format::u8);
    return to_numpy(shape ? deinterleave_scales(bytes.view, shape->first, shape->second)
                          : interleave_scales(bytes.view));
}

auto compare_items(Name format, const Items& expected, const Items& actual,
                   const std::tuple<bool, bool, std::uint32_t>& given) {
    const ComparisonPolicy policy{std::get<0>(given), std::get<1>(given), std::get<2>(given)};
    LetThrough counts;
    const Array left = to_array(expected);
    const Array right = to_array(actual);
    const Comparison found =
        without_gil([&] { return compare(parse_format(format), left, right, policy, counts); });
    return std::tuple(found.mismatches, found.nan_mismatches, found.largest_ulps, found.mean_ulps,
                      found.row, found.column,
                      std::tuple(counts.any_nan, counts.either_zero, counts.ulps));
}

auto describe_named_datapaths() {
    std::vector<std::tuple<Name, Name, Name, Name, std::vector<Name>>> all;
    for (const NamedDatapath& unit : named_datapaths()) {
        std::vector<Name> inputs;
        inputs.reserve(unit.inputs.size());
        for (const Format format : unit.inputs) inputs.push_back(name(format));
        all.emplace_back(unit.name, unit.unit, name(unit.standing), unit.source, inputs);
    }
    return all;
}

}  // namespace

Array to_array(const Items& items) {
    const auto& [source, dtype, label] = items;
    Array array;
    array.data = source.data();
    array.dtype = find_by_name(named_dtypes, dtype, ErrorCode::value, "dtype")->dtype;
    array.name = label;
    std::size_t last = 0;
    for (std::size_t axis = 0; axis < source.ndim(); ++axis) {
        const bool steps = source.size() != 0 && source.shape(axis) > 1;
        if (steps && source.stride(axis) < 0) fail(ErrorCode::buffer, "a stride is negative");
        array.shape.push_back(source.shape(axis));
        array.strides.push_back(steps ? static_cast<std::size_t>(source.stride(axis)) : 1);
        last += (array.shape.back() - 1) * array.strides.back();
    }
    array.size_bytes = source.size() == 0 ? 0 : (last + 1) * source.itemsize();
    return array;
}

NumpyArray to_numpy(Matrix matrix) {
    auto held = std::make_unique<Matrix>(std::move(matrix));
    const MutableView words = held->view();
    return to_numpy(words, owner_of(std::move(held)));
}

NumpyArray to_numpy(const MutableView& words, nb::handle owner) {
    nb::dlpack::dtype type = nb::dtype<std::uint8_t>();
    type.bits = static_cast<std::uint8_t>(words.container_bits);
    return {words.data, {words.rows, words.columns}, owner, {}, type};
}

Target to_target(const TargetNames& names) { return parse_target(names.first, names.second); }

std::optional<Datapath> to_datapath(const GivenDatapath& given, const Operation& operation,
                                    Target target) {
    if (!given) return std::nullopt;
    const io::Json json = io::Json::parse(given->first);
    io::JsonFields fields(json);
    const PartialDatapath partial = within("datapath", [&] { return io::read_datapath(fields); });
    // A whole datapath is taken as it is, so that a field which does not fit is refused.
    return given->second ? overridden({}, partial) : complete(partial, operation, target);
}

void bind_arrays(nb::module_& module) {
    using nb::literals::operator""_a;
    module.def("import_dlpack", import_dlpack);
    module.def("engines", engines);
    module.def("targets", [] {
        std::vector<std::pair<Name, Name>> names;
        for (const Target each : targets())
            names.emplace_back(name(each.arch), name(each.instruction));
        return names;
    });
    module.def("standing", [](const TargetNames& target) {
        const TargetStanding known = standing(to_target(target));
        return std::make_tuple(known.gpus, name(known.standing), known.source);
    });
    module.def("named_datapaths", describe_named_datapaths);
    module.def("operation_names", [](const TargetNames& target) {
        std::vector<std::string> names;
        for (const Operation& each : operations(to_target(target))) names.push_back(name(each));
        return names;
    });
    module.def("operation_fields", operation_fields);
    module.def("sizes", sizes);
    module.def("datapath_json", datapath_json, "operation"_a, "target"_a, "like"_a.none());
    module.def("datapath_defaults", datapath_defaults);
    module.def(
        "arithmetic_label",
        [](const GivenDatapath& given, Name operation, const TargetNames& names) {
            const Operation parsed = parse_operation(operation);
            const Target target = to_target(names);
            return arithmetic_label(to_datapath(given, parsed, target), parsed, target);
        },
        "datapath"_a, "operation"_a, "target"_a);
    module.def("encode_items", encode_items);
    module.def("decode_items", decode_items, "format"_a, "words"_a, "values"_a.noconvert());
    module.def("prune_mask", mask_items);
    module.def("compress", compress_items);
    module.def("expand", expand_items);
    module.def("rearrange_scales", rearrange_scales, "scales"_a, "shape"_a);
    module.def("compare", compare_items);
}

}  // namespace tcgen05::python
