// tcgen05 ptx: whether instructions assemble, and where their operands' elements live.
#include <cstdio>
#include <filesystem>
#include <map>
#include <tuple>

#include <fmt/format.h>

#include <tcgen05/isa/ptx.h>

#include "commands/ptx_layout.h"
#include "console.h"
#include "gpu/ptx/legality.h"
#include "gpu/ptx/listing.h"
#include "gpu/ptx/tokens.h"
#include "gpu/warp/form.h"
#include "io/input_file.h"
#include "options.h"

namespace tcgen05::cli {
namespace {

using io::Json;
using warp::Operand;

constexpr std::string_view tcgen05_layouts =
    "tcgen05.mma has no register fragments: its operands lie in shared and tensor memory, as its "
    "descriptors say. docs/instructions.md has those layouts, and `tcgen05 decode` reads a "
    "descriptor.";

struct PtxArguments {
    std::string instruction;
    std::optional<ptx::Target> target;
    std::optional<Operand> layout;
    std::optional<unsigned> selector, byte_id, thread_id;
    bool json = false;

    void bind(CLI::App& app) {
        const auto number = parse_number<unsigned>;
        option(app, "instruction", instruction, "TEXT",
               "A PTX file, a mnemonic, a line of PTX or an asm statement; - for stdin")
            ->required();
        option(app, "--target", target, ptx::parse_target, "TARGET",
               "Such as sm_100a or sm_120a; by default the text's .target, or any");
        option(app, "--layout", layout, warp::parse_operand, "OPERAND",
               "Draw a, b, c, metadata, scale_a or scale_b");
        option(app, "--selector", selector, number, "N", "The sparsity selector of the drawing");
        option(app, "--byte-id", byte_id, number, "N", "The byte id of a drawing of scales");
        option(app, "--thread-id", thread_id, number, "N", "The thread id of a drawing of scales");
        json_flag(app, json);
    }
};

struct PtxReport {
    std::string source;
    ptx::Listing listing;
    // The rest is about one instruction: the first illegal one, unchecked one or MMA.
    ptx::Instruction instruction;
    std::vector<ptx::Target> legal_on;
    Verdict verdict;
    bool has_form = false;
    std::optional<Operand> layout;
    warp::Selectors selectors;
};

/// The text, and what messages call it.
std::pair<std::string, std::string> read_input(const std::string& argument) {
    std::error_code ignored;
    if (argument == "-") {
        std::string text;
        std::string chunk(ptx::max_text_bytes, '\0');
        while (text.size() <= ptx::limit_on(text) && std::feof(stdin) == 0) {
            text.append(chunk, 0, std::fread(chunk.data(), 1, chunk.size(), stdin));
            if (std::ferror(stdin) != 0) fail(ErrorCode::file, "cannot read stdin");
        }
        return {std::move(text), "stdin"};
    }
    const std::filesystem::path path = argument;
    if (path.extension() == ".ptx" || std::filesystem::exists(path, ignored)) {
        return {io::read_text(path, ptx::max_module_bytes), argument};
    }
    return {argument, "text"};
}

void choose_instruction(PtxReport& report) {
    const std::vector<ptx::Listed>& all = report.listing.instructions;
    const auto rank = [](const ptx::Listed& each) {
        return std::tuple(each.verdict.legal(), each.is_legal(),
                          each.is_legal() && !has_form(each.instruction));
    };
    const auto first = std::min_element(
        all.begin(), all.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
    if (first != all.end()) {
        report.instruction = first->instruction;
        report.verdict = first->verdict;
        if (is_checked(first->instruction)) report.legal_on = ptx::targets(first->instruction);
        report.has_form = first->verdict.legal() && has_form(first->instruction);
    }
    if (!report.layout || !report.verdict.legal()) return;
    const bool has_another = std::any_of(all.begin(), all.end(), [&](const ptx::Listed& each) {
        return is_mma(each.instruction) && name(each.instruction) != name(report.instruction);
    });
    if (has_another || !report.has_form) {
        fail(ErrorCode::value, "--layout needs a text with one form of MMA");
    }
}

/// The option's value, or else the instruction's own.
void choose_selectors(const PtxArguments& given, PtxReport& report) {
    if (report.has_form && report.instruction.is_warp_level()) {
        report.selectors = ptx::selectors(report.instruction);
    }
    const auto choose = [](const char* option, std::optional<unsigned> typed, bool applies,
                           std::string_view layouts, unsigned& value) {
        value = typed.value_or(value);
        if (typed && !applies) {
            fail(ErrorCode::value, option, " needs --layout ", layouts);
        }
    };
    warp::Selectors& selectors = report.selectors;
    const bool is_a = report.layout == Operand::scale_a;
    const bool is_scale = is_a || report.layout == Operand::scale_b;
    choose("--selector", given.selector, report.layout == Operand::metadata, "metadata",
           selectors.sparsity);
    choose("--byte-id", given.byte_id, is_scale, "scale_a or scale_b",
           is_a ? selectors.byte_id_a : selectors.byte_id_b);
    choose("--thread-id", given.thread_id, is_scale, "scale_a or scale_b",
           is_a ? selectors.thread_id_a : selectors.thread_id_b);
}

PtxReport judge(const PtxArguments& given) {
    PtxReport report;
    report.layout = given.layout;
    const auto [text, source] = read_input(given.instruction);
    report.source = source;
    report.listing = ptx::check_text(text, source, given.target);
    choose_instruction(report);
    choose_selectors(given, report);
    if (report.has_form && report.layout && report.instruction.is_warp_level()) {
        // A layout that cannot be drawn throws here, before anything is printed.
        const warp::Layout layout(ptx::warp_form(report.instruction), *report.layout,
                                  report.selectors);
    }
    return report;
}

std::string operand_list(const warp::Form& form) {
    const auto vector = [&](char letter, Operand operand) {
        const std::size_t last = warp::Layout(form, operand).registers() - 1;
        return last == 0 ? fmt::format("{{{}0}}", letter)
                         : fmt::format("{{{0}0..{0}{1}}}", letter, last);
    };
    return fmt::format(
        "{}, {}, {}, {}{}{}", vector('d', Operand::c), vector('a', Operand::a),
        vector('b', Operand::b), vector('c', Operand::c),
        form.operation.sparse ? ", e, selector" : "",
        form.operation.scale_type ? ", sa, {byte-id, thread-id}, sb, {byte-id, thread-id}" : "");
}

std::string operand_list(const ptx::Tcgen05Form& form) {
    std::string text =
        fmt::format("[d], {}, b-desc, {}idesc, ", form.ashift ? "[a]" : "a-desc or [a]",
                    form.sparse ? "[metadata], " : "");
    if (form.scale_vec != 0) return text + "[scale-a], [scale-b], enable-input-d";
    if (form.ws) return text + "enable-input-d, zero-column-desc (optional)";
    text += fmt::format("{{{} lane masks}} (optional), enable-input-d", 4 * form.cta_group);
    const bool shifts_d = form.kind == Kind::tf32 || form.kind == Kind::f16;
    return shifts_d ? text + ", scale-input-d (optional)" : text;
}

Json form_json(const warp::Form& form) {
    Json registers = Json::object();
    for (const Operand operand : warp::operands(form)) {
        registers.set(name(operand), warp::Layout(form, operand).registers());
    }
    return Json::object({{"operation", name(form.operation)},
                         {"m", warp::tile_m},
                         {"n", warp::tile_n},
                         {"k", form.k},
                         {"ordered_metadata", form.ordered_metadata},
                         {"registers", std::move(registers)},
                         {"operands", operand_list(form)}});
}

Json form_json(const ptx::Tcgen05Form& form) {
    return Json::object({{"kind", name(form.kind)},
                         {"cta_group", form.cta_group},
                         {"ws", form.ws},
                         {"sparse", form.sparse},
                         {"scale_vec", form.scale_vec},
                         {"ashift", form.ashift},
                         {"collector", form.collector.empty() ? Json() : Json(form.collector)},
                         {"operands", operand_list(form)}});
}

Json verdict_json(const ptx::Instruction& instruction, const Verdict& verdict) {
    Json warnings = Json::array();
    for (const std::string& warning : verdict.warnings) warnings.append(warning);
    const bool is_unchecked = verdict.legal() && !is_checked(instruction);
    return Json::object(
        {{"instruction", instruction.opcode.empty() ? Json() : Json(name(instruction))},
         {"legal", is_unchecked ? Json() : Json(verdict.legal())},
         {"reason", verdict.legal() ? Json() : Json(verdict.reason)},
         {"warnings", std::move(warnings)}});
}

Json to_json(const PtxReport& report) {
    Json targets = Json::array();
    for (const ptx::Target target : report.legal_on) targets.append(name(target));
    Json form;
    Json layout;
    if (report.has_form && report.instruction.is_warp_level()) {
        const warp::Form warp_form = ptx::warp_form(report.instruction);
        form = form_json(warp_form);
        if (report.layout) layout = layout_json(warp_form, *report.layout, report.selectors);
    } else if (report.has_form) {
        form = form_json(ptx::tcgen05_form(report.instruction));
        if (report.layout) layout = Json::object({{"note", tcgen05_layouts}});
    }
    Json all = Json::array();
    for (const ptx::Listed& each : report.listing.instructions) {
        Json item = verdict_json(each.instruction, each.verdict);
        item.set("line", each.line);
        all.append(std::move(item));
    }
    Json json = verdict_json(report.instruction, report.verdict);
    json.set("target", report.listing.target ? Json(name(*report.listing.target)) : Json());
    json.set("targets", std::move(targets));
    json.set("form", std::move(form));
    json.set("layout", std::move(layout));
    json.set("instructions", std::move(all));
    return json;
}

bool is_list(const ptx::Listing& listing) {
    return listing.is_module || listing.instructions.size() > 1;
}

/// How often each legal instruction occurs, then each illegal one, and the totals.
void print_list(const PtxReport& report, const std::string& where) {
    const std::vector<ptx::Listed>& all = report.listing.instructions;
    std::map<std::string, std::size_t> counts;
    std::vector<std::string> faults;
    std::size_t unchecked = 0;
    for (const ptx::Listed& each : all) {
        if (!each.verdict.legal()) {
            faults.push_back(fmt::format("{}:{}: {}: illegal{}: {}", report.source, each.line,
                                         name(each.instruction), where, each.verdict.reason));
        } else if (each.is_legal()) {
            ++counts[name(each.instruction)];
        } else {
            ++unchecked;
        }
    }
    for (const auto& [mnemonic, count] : counts) fmt::print("{:5}  {}\n", count, mnemonic);
    for (const std::string& fault : faults) fmt::print("{}\n", printable(fault));
    fmt::print("tensor-core instructions{}: {} legal, {} illegal{}\n", where,
               all.size() - faults.size() - unchecked, faults.size(),
               unchecked == 0 ? "" : fmt::format(", {} not checked", unchecked));
}

void print_one(const PtxReport& report, const std::string& where) {
    fmt::print("{}\n", name(report.instruction));
    if (!report.verdict.legal()) {
        fmt::print("illegal{}: {}\n", where, report.verdict.reason);
        return;
    }
    if (!is_checked(report.instruction)) {
        fmt::print("not checked\n");
        return;
    }
    std::string all;
    for (const ptx::Target target : report.legal_on) all += ' ' + name(target);
    fmt::print("legal{}\n", where.empty() ? " on" + all : where);
    if (!report.has_form) return;
    if (!report.instruction.is_warp_level()) {
        fmt::print("operands: {}\n", operand_list(ptx::tcgen05_form(report.instruction)));
        return;
    }
    const warp::Form form = ptx::warp_form(report.instruction);
    fmt::print("operation: {}\noperands: {}\n", name(form.operation), operand_list(form));
}

void print(const PtxReport& report) {
    const std::string where = report.listing.target ? " on " + name(*report.listing.target) : "";
    if (is_list(report.listing)) {
        print_list(report, where);
    } else {
        print_one(report, where);
    }
    if (!report.layout || !report.has_form) return;
    if (report.instruction.is_warp_level()) {
        fmt::print("\n");
        draw_layout(ptx::warp_form(report.instruction), *report.layout, report.selectors);
    } else {
        fmt::print("\n{}\n", tcgen05_layouts);
    }
}

Status run(const PtxArguments& given) {
    const PtxReport report = judge(given);
    Console console;
    std::set<std::string> warned;
    for (const ptx::Listed& each : report.listing.instructions) {
        const std::string place =
            is_list(report.listing) ? fmt::format("{}:{}: ", report.source, each.line) : "";
        for (const std::string& warning : each.verdict.warnings) {
            if (warned.insert(warning).second) console.warn(place + warning);
        }
    }
    if (given.json) {
        print_json(to_json(report));
    } else {
        print(report);
    }
    if (!report.verdict.legal()) return Status::negative;
    if (!is_checked(report.instruction)) {
        fail(ErrorCode::value, "there is no verdict, since ",
             ptx::shortened(name(report.instruction)), " is not checked");
    }
    return Status::success;
}

}  // namespace

Command ptx_command() {
    return {"ptx",
            "Check the tensor-core instructions of a PTX file or line, and draw an MMA's layouts",
            run};
}

}  // namespace tcgen05::cli
