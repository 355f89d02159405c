// tcgen05 decode: the fields of an instruction descriptor or a shared-memory descriptor.
#include <array>

#include <fmt/format.h>

#include <tcgen05/isa/descriptors.h>

#include "console.h"
#include "options.h"

namespace tcgen05::cli {
namespace {

using io::Json;
using isa::Field;

/// A word as a debugger, a C header or PTX shows it: hexadecimal after `0x`, or else decimal.
/// Compilers print PTX's immediates as signed, so a word with its top bit set comes with a minus.
template <typename Word>
Word parse_word(std::string_view text) {
    const std::string lower = lower_case(text);
    const bool is_hex = lower.rfind("0x", 0) == 0;
    const bool negative = lower.rfind('-', 0) == 0;
    const std::string digits = lower.substr(is_hex ? 2 : std::size_t{negative});
    Word word{};
    const auto [stop, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), word, is_hex ? 16 : 10);
    constexpr std::size_t bits = 8 * sizeof word;
    if (error == std::errc::result_out_of_range || (negative && word > Word{1} << (bits - 1))) {
        fail(ErrorCode::value, io::quote(text), " does not fit in ", bits, " bits");
    }
    // Sixteen hexadecimal digits without their 0x can look like a decimal number.
    const bool ambiguous = !is_hex && digits.size() > 1 && digits.front() == '0';
    if (error != std::errc() || ambiguous ||
        std::string_view(stop).find_first_not_of("ul") != std::string::npos) {
        fail(ErrorCode::value, io::quote(text),
             " is neither hexadecimal after 0x, nor decimal without leading zeros");
    }
    return negative ? Word{0} - word : word;
}

/// `f16`, or as the instruction has it, `.kind::f16`.
Kind parse_tcgen05_kind(std::string_view text) {
    constexpr std::array kinds{Kind::tf32,     Kind::f16,  Kind::f8f6f4,  Kind::i8,
                               Kind::mxf8f6f4, Kind::mxf4, Kind::mxf4nvf4};
    const std::string lower = lower_case(text);
    for (const Kind kind : kinds) {
        for (const char* prefix : {"", "kind::", ".kind::"}) {
            if (lower == concat(prefix, name(kind))) return kind;
        }
    }
    fail(ErrorCode::value, "unknown kind ", io::quote(text), ": use ",
         alternatives(kinds, [](Kind kind) { return name(kind); }));
}

/// `4`, or as the instruction has it, `4X`.
int parse_scale_vec(std::string_view text) {
    const std::string lower = lower_case(text);
    for (const int count : {1, 2, 4}) {
        if (lower == concat(count) || lower == concat(count, 'x')) return count;
    }
    fail(ErrorCode::value, io::quote(text), " is not 1, 2 or 4");
}

struct DecodeArguments {
    std::optional<std::uint32_t> idesc;
    std::optional<Kind> kind;
    std::optional<int> cta_group;
    bool ws = false;
    std::optional<int> scale_vec;
    std::optional<std::uint64_t> smem_desc;
    bool json = false;

    void bind(CLI::App& app) {
        CLI::Option* word = option(app, "--idesc", idesc, parse_word<std::uint32_t>, "WORD",
                                   "A 32-bit instruction descriptor, such as 0x08104490");
        option(app, "--kind", kind, parse_tcgen05_kind, "KIND",
               "The instruction's kind, such as f16 or mxf4nvf4");
        option(app, "--cta-group", cta_group, parse_number<int>, "1|2", "Either by default")
            ->needs(word);
        flag(app, "--ws", ws, "The instruction has .ws")->needs(word);
        option(app, "--scale-vec", scale_vec, parse_scale_vec, "1|2|4", "Any by default")
            ->needs(word);
        option(app, "--smem-desc", smem_desc, parse_word<std::uint64_t>, "WORD",
               "A 64-bit shared-memory descriptor");
        json_flag(app, json);
    }
};

struct Decoded {
    Json json;  ///< What was asked.
    std::vector<Field> fields;
    Verdict verdict;
};

Decoded instruction_descriptor(const DecodeArguments& given, std::uint32_t word) {
    const std::optional<Kind> kind = given.kind;
    if (!kind) {
        fail(ErrorCode::value,
             "--idesc needs the instruction's --kind, such as f16, which decides what the bits "
             "mean");
    }
    isa::IdescContext context;
    context.cta_group = given.cta_group;
    if (context.cta_group && *context.cta_group != 1 && *context.cta_group != 2) {
        fail(ErrorCode::value, "--cta-group is ", *context.cta_group, ", but must be 1 or 2");
    }
    context.scale_vec = given.scale_vec;
    // Whoever names the group has the instruction at hand, so a missing --ws then means no .ws.
    if (given.ws || context.cta_group) context.ws = given.ws;
    return {Json::object({{"idesc", fmt::format("{:#010x}", word)}, {"kind", name(*kind)}}),
            isa::idesc_fields(*kind, word), isa::check_idesc(*kind, word, context)};
}

Decoded smem_descriptor(std::uint64_t word) {
    return {Json::object({{"smem_desc", fmt::format("{:#018x}", word)}}),
            isa::smem_desc_fields(word), isa::check_smem_desc(word)};
}

std::string bits_of(const Field& field) {
    if (field.bits == 1) return std::to_string(field.low_bit);
    return fmt::format("{}-{}", field.low_bit, field.low_bit + field.bits - 1);
}

Json value_of(const Field& field) {
    if (field.type == Field::Type::number) return field.number;
    if (field.type == Field::Type::flag) return field.number != 0;
    return field.type == Field::Type::text ? Json(field.text) : Json();
}

void print_fields_as_json(Decoded& decoded) {
    Json reserved = Json::array();
    for (const Field& field : decoded.fields) {
        if (field.name != "reserved") {
            decoded.json.set(field.name, value_of(field));
            continue;
        }
        for (int bit = 0; bit < field.bits; ++bit) {
            if ((field.code >> bit & 1U) != 0) reserved.append(field.low_bit + bit);
        }
    }
    Json warnings = Json::array();
    for (const std::string& warning : decoded.verdict.warnings) warnings.append(warning);
    decoded.json.set("reserved_bits", std::move(reserved));
    decoded.json.set("legal", decoded.verdict.legal());
    decoded.json.set("reason", decoded.verdict.legal() ? Json() : Json(decoded.verdict.reason));
    decoded.json.set("warnings", std::move(warnings));
    print_json(decoded.json);
}

void print_fields(const Decoded& decoded) {
    std::vector<std::vector<std::string>> rows{{"bits", "field", "value", "code"}};
    for (const Field& field : decoded.fields) {
        rows.push_back({bits_of(field), std::string(field.name), field.text, hex(field.code)});
    }
    print_table(rows, 3);
    Console console;
    for (const std::string& warning : decoded.verdict.warnings) console.warn(warning);
    fmt::print("\n{}\n", decoded.verdict.legal() ? "legal" : "illegal: " + decoded.verdict.reason);
}

Status decode(const DecodeArguments& given) {
    if (given.idesc.has_value() == given.smem_desc.has_value()) {
        fail(ErrorCode::value, "give either --idesc with --kind, or --smem-desc");
    }
    Decoded decoded = given.idesc ? instruction_descriptor(given, *given.idesc)
                                  : smem_descriptor(given.smem_desc.value_or(0));
    if (given.json) {
        print_fields_as_json(decoded);
    } else {
        print_fields(decoded);
    }
    return decoded.verdict.legal() ? Status::success : Status::negative;
}

}  // namespace

Command decode_command() {
    return {"decode", "Print a tcgen05 descriptor's fields, and say whether it is legal", decode};
}

}  // namespace tcgen05::cli
