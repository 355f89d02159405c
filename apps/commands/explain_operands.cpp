#include "explain_operands.h"

#include <cmath>
#include <sstream>

#include <fmt/format.h>

#include <tcgen05/explain.h>
#include <tcgen05/sparse.h>

#include "gemm/losses.h"
#include "io/hex_words.h"
#include "verify/explain/operands.h"

namespace tcgen05::cli {
namespace {

using TypedWords = std::vector<std::uint32_t>;

double typed_value(std::string_view text) {
    if (!text.empty() && text.front() == '+') text.remove_prefix(1);
    for (const auto& [prefix, sign] : {std::pair<std::string_view, double>{"2^", 1}, {"-2^", -1}}) {
        if (text.substr(0, prefix.size()) != prefix) continue;
        const double power = std::ldexp(sign, parse_number<int>(text.substr(prefix.size())));
        if (std::isnormal(power)) return power;
        fail(ErrorCode::value, io::quote(text), " is beyond the range of every format");
    }
    try {
        return parse_number<double>(text);
    } catch (const Error& error) {
        fail(error.code(), error.what(),
             ". For a hexadecimal word, write 0x before it or add --hex");
    }
}

class OperandParser {
public:
    OperandParser(bool hex, Console& console) : hex_(hex), console_(console) {}

    /// Empty if the option is not given.
    TypedWords words(const std::string& option, const Text& given, Format format,
                     bool always_hex = false) const {
        const auto parse = [&](std::string text) {
            const auto separates = [](char c) {
                return std::string_view(",[]()").find(c) != std::string_view::npos;
            };
            std::replace_if(text.begin(), text.end(), separates, ' ');
            std::istringstream items(text);
            TypedWords all;
            for (std::string item; items >> item;) {
                const bool is_word = always_hex || hex_ || lower_case(item).rfind("0x", 0) == 0;
                all.push_back(is_word ? typed_word(item, format) : rounded(option, item, format));
            }
            if (all.empty()) fail(ErrorCode::value, "no number is given");
            return all;
        };
        return given ? within(option, [&] { return parse(*given); }) : TypedWords();
    }

private:
    std::uint32_t rounded(const std::string& option, const std::string& item, Format format) const {
        // A kernel hands the tensor core an f32, and it does the cutting.
        if (format == Format::tf32) format = Format::f32;
        const double value = typed_value(item);
        const std::uint32_t word = encode(format, value);
        const double stored = decode(format, word);
        if (std::isfinite(value) && !(std::abs(stored - value) <= half_largest_step(format))) {
            fail(ErrorCode::value, item, " is outside the range of ", name(format),
                 ", whose largest value is ", largest_finite(format));
        }
        if (stored != value && !std::isnan(value)) {
            console_.warn(fmt::format("{}: {} is {} in {}", option, item, stored, name(format)));
        }
        return word;
    }

    bool hex_;
    Console& console_;
};

/// The words `times` over, as a row or as a column.
Matrix typed_matrix(const TypedWords& words, std::size_t times = 1, bool is_column = false) {
    if (words.empty()) return {};
    const std::size_t count = words.size() * times;
    Matrix matrix(32, is_column ? count : 1, is_column ? 1 : count);
    for (std::size_t i = 0; i < count; ++i) {
        matrix.set(is_column ? i : 0, is_column ? 0 : i, words[i % words.size()]);
    }
    return matrix;
}

}  // namespace

void TypedOperands::bind(CLI::App& app) {
    option(app, "--a", a, "LIST",
           "A row of A: decimals, inf, nan, powers such as 2^-6, or 0x words");
    option(app, "--b", b, "LIST", "A column of B");
    option(app, "--c", c, "VALUE", "Zero by default");
    option(app, "--scale-a", scale_a, "LIST", "One for each block; all 1 by default");
    option(app, "--scale-b", scale_b, "LIST", "The same for B");
    option(app, "--metadata", metadata, "WORDS",
           "For an --a that is the stored half. With --sparse alone, --a is a full pruned row");
    flag(app, "--hex", hex, "The operands are hexadecimal words, with or without 0x");
    option(app, "--repeat", repeat, parse_number<std::size_t>, "N",
           "Repeat --a and --b this many times");
    operation.bind(app);
}

std::uint32_t typed_word(std::string_view text, Format format) {
    // As SystemVerilog prints it, such as 32'h3f800000.
    if (const std::size_t base = text.find("'h"); base != std::string_view::npos)
        text.remove_prefix(base + 2);
    if (io::count_words(text) != 1) fail(ErrorCode::value, io::quote(text), " is not one word");
    Matrix word(32, 1, 1);
    io::parse_words(text, info(format).bits, word);
    return word.get(0, 0);
}

io::VectorRecord typed_record(const TypedOperands& given, Console& console) {
    const OperandParser parser(given.hex, console);
    io::VectorRecord record;
    Operation& operation = record.operation = given.operation.chosen();
    operation.sparse |= given.metadata.has_value();
    const TypedWords a = parser.words("--a", given.a, operation.a_type);
    const TypedWords b = parser.words("--b", given.b, operation.b_type);
    if (a.size() * (given.metadata ? 2 : 1) != b.size()) {
        fail(ErrorCode::shape, "--a has ", a.size(), " numbers and --b ", b.size(),
             ", but --a must have ", given.metadata ? "half " : "", "as many");
    }
    const std::size_t times = given.repeat;
    if (times == 0 || times > max_explained_k / b.size()) {
        fail(ErrorCode::limit, "--repeat is ", times, ", but must be 1 to ",
             max_explained_k / b.size());
    }
    record.a = typed_matrix(a, times);
    record.b = typed_matrix(b, times, true);
    const TypedWords c = parser.words("--c", given.c, operation.d_type);
    if (c.size() > 1) fail(ErrorCode::shape, "--c has ", c.size(), " numbers, but takes one");
    record.c = typed_matrix(c);
    record.metadata = typed_matrix(parser.words("--metadata", given.metadata, Format::s32, true));
    if (operation.sparse && !given.metadata) {
        SparseMatrix half = compress(operation, record.a);
        record.a = std::move(half.elements);
        record.metadata = std::move(half.metadata);
    }
    if (!operation.scale_type) {
        if (given.scale_a || given.scale_b) {
            fail(ErrorCode::value, given.scale_a ? "--scale-a" : "--scale-b",
                 " needs an operation with scales");
        }
        return record;
    }
    const auto scales = [&](const std::string& option, const Text& text) {
        if (text) return typed_matrix(parser.words(option, text, *operation.scale_type));
        return typed_matrix({encode(*operation.scale_type, 1)},
                            scale_blocks(operation, record.b.rows()));
    };
    record.scale_a = scales("--scale-a", given.scale_a);
    record.scale_b = scales("--scale-b", given.scale_b);
    return record;
}

}  // namespace tcgen05::cli
