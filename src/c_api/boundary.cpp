#include "c_api/boundary.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <functional>
#include <iterator>

#include "core/arithmetic/datapath_field.h"

namespace tcgen05::c_api {
namespace {

constexpr std::size_t first_member = offsetof(tcgen05_datapath, step_length);
constexpr std::size_t member_bytes = offsetof(tcgen05_datapath, reserved) - first_member;
constexpr std::ptrdiff_t member_words = member_bytes / sizeof(std::int32_t);

/// What a datapath of zeros means. `others` holds each word's exclusive or with these.
const std::vector<std::int32_t>& words_of_zeros() {
    static const std::vector<std::int32_t> words = [] {
        Datapath path;
        path.within_instruction = true;
        return datapath_words(path);
    }();
    return words;
}

static_assert(sizeof(Datapath) <= sizeof(tcgen05_datapath::others), "`others` may be too short");

/// C leaves an operand out with zeros, which is not the default of the C++ view.
template <typename To, typename From>
To operand(const From& view) {
    const bool left_out = view.data == nullptr && view.container_bits == 0 && view.rows == 0;
    if (left_out && view.columns == 0) return To{};
    To result = view_as<To>(view);
    const int item_type = view.container_bits & ~0xff;
    if (item_type != TCGEN05_DETAIL_FLOAT && item_type != TCGEN05_DETAIL_SIGNED) return result;
    result.container_bits -= item_type;
    result.holds_signed = item_type == TCGEN05_DETAIL_SIGNED;
    if (item_type == TCGEN05_DETAIL_FLOAT) result.format = Format::f32;
    return result;
}

Words words_in(const View& matrix) {
    Words words;
    words.reserve(matrix.rows * matrix.columns);
    for (std::size_t row = 0; row < matrix.rows; ++row) {
        for (std::size_t column = 0; column < matrix.columns; ++column) {
            words.push_back(matrix.get(row, column));
        }
    }
    return words;
}

}  // namespace

tcgen05_status report(tcgen05_error* error, tcgen05_status status, const char* message) noexcept {
    if (error != nullptr) {
        char* const text = std::data(error->message);
        text[std::string_view(message).copy(text, sizeof error->message - 1)] = '\0';
    }
    return status;
}

void require(const Verdict& verdict) {
    if (!verdict.legal()) throw Error(verdict.code, verdict.reason);
}

std::array<Words, 7> operand_words(const TestVector& vector) {
    return {words_in(vector.a),       words_in(vector.b),       words_in(vector.c),
            words_in(vector.d),       words_in(vector.scale_a), words_in(vector.scale_b),
            words_in(vector.metadata)};
}

std::vector<std::int32_t> datapath_words(const Datapath& datapath) {
    std::vector<std::int32_t> words;
    for (const DatapathField& field : datapath_fields()) {
        const FieldValue value = field.get(datapath);
        if (field.may_be_none) words.push_back(value ? 1 : 0);
        words.push_back(value.value_or(0));
    }
    return words;
}

Datapath with_words(Datapath datapath, const std::int32_t* words, std::size_t count) {
    const std::int32_t* const end = words + count;
    for (const DatapathField& field : datapath_fields()) {
        if (words == end) break;
        const bool has_value = !field.may_be_none || *words++ != 0;
        const std::int32_t value = *words++;
        field.set(datapath, has_value ? FieldValue(value) : std::nullopt);
    }
    return datapath;
}

Operation from_c(const tcgen05_operation& operation) {
    Operation result;
    result.kind = static_cast<Kind>(operation.kind);
    result.a_type = static_cast<Format>(operation.a_type);
    result.b_type = static_cast<Format>(operation.b_type);
    result.d_type = static_cast<Format>(operation.d_type);
    if (operation.scale_type != 0) result.scale_type = static_cast<Format>(operation.scale_type);
    result.scale_vec = operation.scale_vec;
    result.sparse = operation.sparse != 0;
    result.saturate = operation.saturate != 0;
    return result;
}

Target from_c(tcgen05_target target) {
    const Arch arch = target.arch == 0 ? Arch::sm_100 : static_cast<Arch>(target.arch);
    if (target.instruction == TCGEN05_INSTRUCTION_UNNAMED) return parse_target(name(arch));
    return {arch, static_cast<Instruction>(target.instruction)};
}

std::size_t datapath_size(const tcgen05_datapath* datapath) {
    if (datapath == nullptr || datapath->size == short_datapath_size) return short_datapath_size;
    return sized(datapath, "datapath").size;
}

Datapath from_c(const tcgen05_datapath* datapath) {
    tcgen05_datapath path{};
    std::memcpy(&path, &required(datapath, "datapath"), datapath_size(datapath));
    if (path.reserved != 0) {
        fail(ErrorCode::datapath, "datapath->reserved is ", path.reserved, ", but must be 0");
    }
    std::vector<std::int32_t> words = words_of_zeros();
    std::memcpy(words.data(), reinterpret_cast<const char*>(&path) + first_member, member_bytes);
    const auto others = words.begin() + member_words;
    std::transform(others, words.end(), std::begin(path.others), others, std::bit_xor<>());
    return with_words({}, words.data(), words.size());
}

Request from_c(const tcgen05_request* request) {
    const tcgen05_request& given = sized(request, "request");
    Request result(from_c(given.operation), operand<View>(given.a), operand<View>(given.b),
                   operand<View>(given.c), operand<MutableView>(given.d));
    result.scale_a = operand<View>(given.scale_a);
    result.scale_b = operand<View>(given.scale_b);
    result.metadata = operand<View>(given.metadata);
    result.target = from_c(given.target);
    if (given.datapath != nullptr) result.datapath = from_c(given.datapath);
    result.instruction_k = given.instruction_k;
    result.c_shift = given.c_shift;
    return result;
}

tcgen05_operation to_c(const Operation& operation) {
    return {static_cast<int>(operation.kind),
            static_cast<int>(operation.a_type),
            static_cast<int>(operation.b_type),
            static_cast<int>(operation.d_type),
            operation.scale_type ? static_cast<int>(*operation.scale_type) : 0,
            operation.scale_vec,
            static_cast<int>(operation.sparse),
            static_cast<int>(operation.saturate)};
}

tcgen05_target to_c(Target target) {
    return {static_cast<int>(target.arch), target.instruction_named
                                               ? static_cast<int>(target.instruction)
                                               : int{TCGEN05_INSTRUCTION_UNNAMED}};
}

tcgen05_datapath to_c(const Datapath& datapath, std::size_t size) {
    tcgen05_datapath path{};
    path.size = size;
    const std::vector<std::int32_t> words = datapath_words(datapath);
    std::memcpy(reinterpret_cast<char*>(&path) + first_member, words.data(), member_bytes);
    std::transform(words.begin() + member_words, words.end(),
                   words_of_zeros().begin() + member_words, std::begin(path.others),
                   std::bit_xor<>());
    return path;
}

}  // namespace tcgen05::c_api
