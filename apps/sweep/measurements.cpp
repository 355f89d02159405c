#include "sweep/measurements.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/support/parsing.h"
#include "parse_number.h"
#include "sweep/workload_table.h"

namespace tcgen05::cli {
namespace {

struct TimeUnit {
    std::string_view spellings;  ///< With a space before and after each.
    double per_second;
};

// The micro sign and the Greek mu look the same.
constexpr std::array<TimeUnit, 4> time_units{{
    {" s sec secs second seconds ", 1},
    {" ms msec msecs millisecond milliseconds ", 1e3},
    {" us \xc2\xb5s \xce\xbcs usec usecs microsecond microseconds ", 1e6},
    {" ns nsec nsecs nanosecond nanoseconds ", 1e9},
}};
constexpr std::string_view time_words =
    " time latency duration elapsed runtime measured mean median avg average ";

bool is_among(std::string_view word, std::string_view list) {
    return list.find(concat(' ', word, ' ')) != std::string_view::npos;
}

std::optional<double> unit_named(std::string_view word) {
    for (const TimeUnit& unit : time_units) {
        if (is_among(lower_case(word), unit.spellings)) return unit.per_second;
    }
    return std::nullopt;
}

/// "Time (ms)", "time_ms" and "timeMs" all give time and ms.
std::vector<std::string> heading_words(std::string_view heading) {
    std::vector<std::string> words;
    char before = ' ';
    const auto is_gap = [](char c) {
        return std::string_view(" _-.,()[]").find(c) != std::string_view::npos;
    };
    for (const char letter : heading) {
        const bool is_hump = before >= 'a' && before <= 'z' && letter >= 'A' && letter <= 'Z';
        if (!is_gap(letter)) {
            if (is_gap(before) || is_hump) words.emplace_back();
            words.back() += lower_case(std::string(1, letter));
        }
        before = letter;
    }
    return words;
}

std::optional<double> unit_of_heading(std::string_view heading) {
    const std::vector<std::string> words = heading_words(heading);
    return words.empty() ? std::nullopt : unit_named(words.back());
}

/// A unit alone, a word such as Latency alone, or such a word among others before a unit.
bool names_a_time(std::string_view heading) {
    const std::vector<std::string> words = heading_words(heading);
    const bool has_word = std::any_of(words.begin(), words.end(), [](const std::string& word) {
        return is_among(word, time_words);
    });
    const bool has_unit = unit_of_heading(heading).has_value();
    return words.size() == 1 ? has_word || has_unit : has_word && has_unit;
}

/// 12.5, 12,5, 1,234.5 or 1.234,5, as `parse_number` takes it.
std::string with_decimal_point(std::string_view text) {
    const std::size_t point = text.find_last_of(".,");
    if (point == std::string_view::npos) return std::string(text);
    std::string whole(text.substr(0, point));
    const std::string_view fraction = text.substr(point + 1);
    const char grouping = text[point] == ',' ? '.' : ',';
    for (std::size_t digits = 3;
         whole.size() > digits + 1 && whole[whole.size() - digits - 1] == grouping; digits += 3) {
        whole.erase(whole.size() - digits - 1, 1);
    }
    if (text[point] == ',' && point > 0 && point <= 3 && fraction.size() == 3 &&
        text.front() != '0') {
        fail(ErrorCode::value, io::quote(text), " may mean ", whole, '.', fraction, " or ", whole,
             fraction, ": write one of those");
    }
    return concat(whole, '.', fraction);
}

double read_seconds(std::string_view heading, std::string_view cell) {
    const std::size_t end = cell.find_last_of("0123456789") + 1;
    const std::string_view suffix =
        cell.substr(std::min(cell.find_first_not_of(' ', end), cell.size()));
    const std::optional<double> own_unit = unit_named(suffix);
    if (end == 0 || (!suffix.empty() && !own_unit))
        fail(ErrorCode::value, io::quote(cell), " is not a time");
    const std::optional<double> unit = own_unit ? own_unit : unit_of_heading(heading);
    if (!unit) {
        fail(ErrorCode::value, io::quote(cell),
             " has no unit. Put s, ms, us or ns in the heading, as in time_us");
    }
    const double seconds = parse_number<double>(with_decimal_point(cell.substr(0, end))) / *unit;
    if (!std::isnormal(seconds) || seconds < 0)
        fail(ErrorCode::value, io::quote(cell), " is not a time above 0");
    return seconds;
}

}  // namespace

MeasurementFile read_measurements(const std::filesystem::path& csv,
                                  const MeasurementDefaults& defaults) {
    MeasurementFile file;
    bool lacks_out_type = false;
    const auto add = [&](const Workload& row, std::string_view heading, std::string_view cell,
                         std::size_t line) {
        if (!row.batch) fail(ErrorCode::value, "the batch cannot be read (", row.note, ")");
        const std::optional<Operation> operation =
            row.operation ? row.operation : defaults.operation;
        if (!operation) {
            fail(ErrorCode::value,
                 "the row has no operation: give one such as bf16, in a column named operation or "
                 "with --op");
        }
        if (operation->sparse && !row.weights) {
            fail(ErrorCode::value,
                 "the operation is sparse: say which operand was pruned, as A or B in a column "
                 "named weights");
        }
        const std::optional<Format> out_type = row.out_type ? row.out_type : defaults.out_type;
        lacks_out_type |= !out_type;
        file.rows.push_back({{*operation,
                              row.m,
                              row.n,
                              row.k,
                              out_type,
                              {},
                              *row.batch,
                              row.weights,
                              row.quantise_a},
                             within(heading, [&] { return read_seconds(heading, cell); }),
                             line});
    };
    file.warnings = read_workloads(csv, ExtraColumn{"the time, such as time_us or Latency (ms)",
                                                    names_a_time, add})
                        .warnings;
    if (lacks_out_type) {
        file.warnings.emplace_back(
            "D is taken to be stored in the accumulator's type. If it was not, give --out-type or "
            "a column out_type");
    }
    return file;
}

}  // namespace tcgen05::cli
