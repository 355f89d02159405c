// Compares what a design says that an instruction did with what the model did.
#include <algorithm>
#include <array>
#include <iomanip>
#include <tuple>
#include <utility>

#include <tcgen05/isa/lockstep.h>

#include "core/support/text.h"

namespace tcgen05::isa {
namespace {

using TmemCells = std::vector<TmemCell>;

bool lies_before(const TmemCell& left, const TmemCell& right) {
    return std::tie(left.sm, left.lane, left.column) < std::tie(right.sm, right.lane, right.column);
}

/// Sorted, with only the last write to each cell.
TmemCells final_writes(TmemCells writes) {
    if (!std::is_sorted(writes.begin(), writes.end(), lies_before)) {
        std::stable_sort(writes.begin(), writes.end(), lies_before);
    }
    const auto kept = std::unique(writes.rbegin(), writes.rend(), [](auto& later, auto& earlier) {
        return !lies_before(earlier, later);
    });
    writes.erase(writes.begin(), kept.base());
    return writes;
}

/// Table i gives the CRC of a byte that i zeros follow, so a cell takes one round of look-ups.
constexpr auto crc_tables = [] {
    std::array<std::array<std::uint32_t, 256>, 8> tables{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
        std::uint32_t crc = byte;
        for (auto& table : tables) {
            for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1U) * 0xedb88320U;
            table[byte] = crc;
        }
    }
    return tables;
}();

void compare_cells(const TmemCells& expected, const TmemCells& actual, OutcomeDifferences& found) {
    auto theirs = actual.begin();
    for (const TmemCell& cell : expected) {
        while (theirs != actual.end() && lies_before(*theirs, cell))
            found.extra.push_back(*theirs++);
        if (theirs == actual.end() || lies_before(cell, *theirs)) {
            found.missing.push_back(cell);
            continue;
        }
        if (theirs->word != cell.word) found.wrong.push_back({cell, theirs->word});
        ++theirs;
    }
    found.extra.insert(found.extra.end(), theirs, actual.end());
}

std::string cell_word(std::uint32_t word, std::optional<Format> type = {}) {
    std::string text = concat("0x", std::hex, std::setfill('0'), std::setw(8), word);
    if (type) text += concat(" (", std::setprecision(10), decode(*type, word), ')');
    return text;
}

std::string cell_place(const TmemCell& cell) {
    return concat(cell.sm == 0 ? "" : concat("SM ", cell.sm, ", "), "lane ", cell.lane, ", column ",
                  cell.column);
}

/// The lines of `OutcomeDifferences::message`.
class DifferenceText {
public:
    DifferenceText(const Outcome& expected, OutcomeDifferences& found)
        : expected_(expected), found_(found) {}

    template <typename... Parts>
    void line(const Parts&... parts) {
        found_.message += concat(found_.message.empty() ? "" : "\n", parts...);
    }

    void cells() {
        const std::size_t all = expected_.writes.size();
        list(found_.wrong, concat("of ", all, " cells wrong"), [&](const auto& each) {
            return concat(cell_place(each.expected), " is ",
                          cell_word(each.actual, expected_.d_type), ", not ",
                          cell_word(each.expected.word, expected_.d_type));
        });
        list(found_.missing, concat("of ", all, " writes missing"), cell_place);
        list(found_.extra, found_.extra.size() == 1 ? "extra write" : "extra writes", cell_place);
    }

    void registers(const Registers& actual) {
        const Registers& wanted = expected_.registers;
        if (actual.size() != wanted.size()) {
            return line("there are ", actual.size(), " registers, not ", wanted.size());
        }
        const std::size_t per_thread = std::max<std::size_t>(wanted.size() / 32, 1);
        list(found_.registers, concat("of ", wanted.size(), " registers wrong"),
             [&](std::size_t i) {
                 return concat("thread ", i / per_thread, "'s register ", i % per_thread, " is ",
                               cell_word(actual[i]), ", not ", cell_word(wanted[i]));
             });
    }

    void cycles(std::string_view what, std::optional<Cycles> actual, Cycles wanted) {
        if (!actual || *actual == wanted) return;
        found_.cycles = true;
        line("the ", what, " is ", *actual, " cycles, not ", wanted,
             expected_.timing_measured ? "" : " (which no device has confirmed)");
    }

private:
    template <typename Items, typename ToText>
    void list(const Items& items, std::string_view what, const ToText& to_text) {
        constexpr std::size_t most_shown = 3;
        if (items.empty()) return;
        line(items.size(), ' ', what, ": ");
        for (std::size_t i = 0; i < std::min(items.size(), most_shown); ++i) {
            found_.message += (i == 0 ? "" : "; ") + to_text(items[i]);
        }
        if (items.size() > most_shown) found_.message += "; ...";
    }

    const Outcome& expected_;
    OutcomeDifferences& found_;
};

void compare_registers(const Registers& expected, const Registers& actual,
                       OutcomeDifferences& found) {
    for (std::size_t i = 0; i < std::max(expected.size(), actual.size()); ++i) {
        if (i >= std::min(expected.size(), actual.size()) || expected[i] != actual[i]) {
            found.registers.push_back(i);
        }
    }
}

}  // namespace

std::uint32_t crc_of(std::vector<TmemCell> writes) {
    std::uint32_t crc = UINT32_MAX;
    for (const TmemCell& cell : final_writes(std::move(writes))) {
        const std::uint32_t place = cell.sm | cell.lane << 8 | cell.column << 16;
        const std::uint64_t bytes = std::uint64_t{cell.word} << 32 | (place ^ crc);
        crc = 0;
        for (std::size_t i = 0; i < 8; ++i) crc ^= crc_tables[7 - i][bytes >> 8 * i & 0xffU];
    }
    return ~crc;
}

StatedOutcome stated(Outcome outcome, std::size_t most_listed) {
    StatedOutcome all;
    all.legal = outcome.verdict.legal();
    if (outcome.writes.size() > most_listed) {
        all.writes_crc = crc_of(std::move(outcome.writes));
    } else {
        all.writes = std::move(outcome.writes);
    }
    if (!outcome.registers.empty()) all.registers = std::move(outcome.registers);
    if (*all.legal) {
        all.interval = outcome.interval;
        all.latency = outcome.latency;
    }
    all.reason = std::move(outcome.verdict.reason);
    all.warnings = std::move(outcome.verdict.warnings);
    return all;
}

OutcomeDifferences compare(const Outcome& expected, const StatedOutcome& actual) {
    if (actual.empty()) fail(ErrorCode::value, "the outcome states nothing to compare");
    OutcomeDifferences found;
    DifferenceText text(expected, found);
    const Verdict& verdict = expected.verdict;
    // Results or cycles say that the design ran the instruction.
    const bool has_results = (actual.writes && !actual.writes->empty()) ||
                             (actual.registers && !actual.registers->empty()) ||
                             actual.latency.value_or(0) != 0 || actual.interval.value_or(0) != 0;
    if (actual.legal.value_or(verdict.legal() || has_results) != verdict.legal()) {
        found.verdict = true;
        text.line(verdict.legal() ? "it was refused, but is legal"
                                  : "it was accepted, but is illegal: " + verdict.reason);
        return found;
    }
    if (actual.writes) {
        compare_cells(expected.writes, final_writes(*actual.writes), found);
        text.cells();
    }
    if (actual.writes_crc && *actual.writes_crc != crc_of(expected.writes)) {
        found.crc = true;
        text.line("the CRC of the writes is ", cell_word(*actual.writes_crc), ", not ",
                  cell_word(crc_of(expected.writes)), ": list the writes to see which differ");
    }
    if (actual.registers) {
        compare_registers(expected.registers, *actual.registers, found);
        text.registers(*actual.registers);
    }
    if (verdict.legal()) {
        text.cycles("interval", actual.interval, expected.interval);
        text.cycles("latency", actual.latency, expected.latency);
    }
    return found;
}

OutcomeDifferences compare_writes(const Outcome& expected, std::vector<TmemCell> actual) {
    OutcomeDifferences found;
    DifferenceText text(expected, found);
    compare_cells(expected.writes, final_writes(std::move(actual)), found);
    text.cells();
    if (found.any() && !expected.verdict.legal()) {
        text.line("the instruction is illegal: ", expected.verdict.reason);
    }
    return found;
}

}  // namespace tcgen05::isa
