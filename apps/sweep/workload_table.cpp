#include "sweep/workload_table.h"

#include <map>

#include "core/arithmetic/names.h"
#include "io/csv.h"
#include "io/input_file.h"
#include "io/limits.h"
#include "machine/timing_text.h"
#include "sweep/cell_values.h"
#include "sweep/csv_reader.h"
#include "sweep/headings.h"

namespace tcgen05::cli {
namespace {

using Cells = std::vector<std::string>;

bool names_a_total(std::string_view name) {
    const std::string word = lower_case(name);
    return word.find("total") != std::string::npos || word == "sum";
}

bool names_a_type(std::string_view heading) {
    const std::string word = lower_case(heading);
    return word == "dtype" || word == "datatype" || word == "data type" || word == "data_type" ||
           word == "precision";
}

void set_property(Workload& workload, Heading heading, std::string_view key,
                  std::string_view text) {
    if (text.empty()) return;
    within(key, [&] {
        if (heading == Heading::operation) workload.operation = parse_operation(text);
        if (heading == Heading::weights) workload.weights = parse_weights(text);
        if (heading == Heading::quantise_a) workload.quantise_a = parse_truth(text);
        if (heading == Heading::out_type) workload.out_type = parse_format(text);
    });
}

class WorkloadTable {
public:
    /// Finds the header, and with it the separator. What is above it is a title, or Excel's `sep=`.
    WorkloadTable(std::string_view text, const ExtraColumn* extra)
        : body_(text, ','), extra_(extra) {
        for (const char separator : {',', ';', '\t', '|'}) {
            body_ = CsvReader(text, separator);
            if (find_header()) return;
        }
        fail(ErrorCode::file, "no header has the columns M, N and K, as in: name,M,N,K");
    }

    WorkloadFile read(int version) {
        WorkloadFile file;
        if (extra_ != nullptr) find_extra_column();
        assign_columns(version, file.warnings);
        file.note = note_on_columns();
        std::vector<Workload>& found = file.workloads;
        std::vector<std::string>& warnings = file.warnings;
        if (!file.note.empty()) warnings.push_back(file.note);
        Sizes sums{};
        for_each_row([&](const Cells& cells, std::size_t line) {
            const auto is_blank = [&](std::size_t column) { return cell(cells, column).empty(); };
            if (std::all_of(size_columns_.begin(), size_columns_.end(), is_blank)) {
                warnings.push_back(concat("line ", line, " has no M, N or K, and is left out"));
                return;
            }
            Sizes sizes{};
            for (std::size_t i = 0; i < sizes.size(); ++i) {
                sizes[i] = read_size(header_[size_columns_[i]], cell(cells, size_columns_[i]));
            }
            const std::string_view text = name_column_ ? cell(cells, *name_column_) : "";
            const std::string name(is_version_2_ ? io::without_apostrophe(text) : text);
            if (sizes == sums && names_a_total(name)) {
                warnings.push_back(
                    concat("line ", line, " is the columns' total, and is left out"));
                return;
            }
            if (sizes == sums && found.size() > 1) {
                warnings.push_back(concat("line ", line, " is run, though it equals the columns' ",
                                          "total. Name it Total to leave it out"));
            }
            Workload& workload = found.emplace_back(checked_workload(name, sizes));
            workload.batch = read_repeat(batch_columns_, cells, 1, workload.note);
            workload.count = read_repeat(count_columns_, cells, 0, workload.note);
            for (const auto& [heading, column] : property_columns_) {
                set_property(workload, heading, header_[column], cell(cells, column));
            }
            if (extra_column_)
                extra_->read(workload, header_[*extra_column_], cell(cells, *extra_column_), line);
            for (std::size_t i = 0; i < sizes.size(); ++i) sums[i] += sizes[i];
        });
        return file;
    }

private:
    static Cells trimmed(Cells cells) {
        while (!cells.empty() && cells.back().empty()) cells.pop_back();
        return cells;
    }

    static std::string_view cell(const Cells& cells, std::size_t column) {
        return column < cells.size() ? cells[column] : std::string_view();
    }

    /// The header's size if there is none.
    std::size_t column_of(std::string_view name, std::size_t from = 0) const {
        while (from < header_.size() && lower_case(header_[from]) != name) ++from;
        return from;
    }

    bool find_header() {
        for (std::size_t row = 0; row <= io::max_csv_title_rows && !body_.at_end(); ++row) {
            try {
                header_ = trimmed(body_.next());
            } catch (const Error& error) {
                if (error.code() == ErrorCode::limit) throw;
                continue;  // A title need not be CSV, and the separator may be another.
            }
            for (std::size_t i = 0; i < size_names.size(); ++i) {
                size_columns_[i] = column_of(size_names[i]);
            }
            if (std::count(size_columns_.begin(), size_columns_.end(), header_.size()) > 0)
                continue;
            for (const std::string_view size : size_names) {
                if (column_of(size, column_of(size) + 1) < header_.size()) {
                    fail(ErrorCode::file, "the header has the column ", size, " twice");
                }
            }
            return true;
        }
        return false;
    }

    void find_extra_column() {
        for (std::size_t column = 0; column < header_.size(); ++column) {
            if (!extra_->is_named(header_[column])) continue;
            if (extra_column_) {
                fail(ErrorCode::file, "both ", io::quote(header_[*extra_column_]), " and ",
                     io::quote(header_[column]), " may hold ", extra_->holds, ". Keep one");
            }
            extra_column_ = column;
        }
        if (!extra_column_) fail(ErrorCode::file, "no column holds ", extra_->holds);
    }

    void assign_columns(int version, std::vector<std::string>& warnings) {
        for (const char* name : {"name", "layer name", "layer_name", "workload", "layer"}) {
            if (!name_column_ && column_of(name) < header_.size()) name_column_ = column_of(name);
        }
        // Beside a column A, a column B describes the operand.
        const bool has_operands = column_of("a") < header_.size();
        // A version 1 table may hold names under Operation, or counts under Weights. One that has
        // quantise_a, as those of `tcgen05 workloads` do, cannot be that old.
        is_version_2_ =
            version > 1 || std::any_of(header_.begin(), header_.end(), [](const std::string& text) {
                return heading_named(text) == Heading::quantise_a;
            });
        for (std::size_t column = 0; column < header_.size(); ++column) {
            const bool is_size = std::count(size_columns_.begin(), size_columns_.end(), column) > 0;
            if (is_size || column == name_column_ || column == extra_column_) continue;
            std::optional<Heading> heading = heading_named(header_[column]);
            if (has_operands && lower_case(header_[column]) == "b") heading.reset();
            if (!is_version_2_ && heading >= Heading::groups) {
                warnings.push_back(concat("the column ", io::quote(header_[column]),
                                          R"( takes effect only in a sweep with "version": 2)"));
                heading.reset();
            }
            if (heading) {
                assign_column(*heading, column);
            } else if (!name_column_ && !header_[column].empty()) {
                name_column_ = column;
                name_is_guessed_ = true;
            } else {
                unused_columns_.push_back(column);
            }
        }
    }

    void assign_column(Heading heading, std::size_t column) {
        if (heading <= Heading::groups) {
            (heading == Heading::count ? count_columns_ : batch_columns_).push_back(column);
        } else if (!property_columns_.emplace(heading, column).second) {
            fail(ErrorCode::file, "the header has the column ", header_[column], " twice");
        }
    }

    std::string note_on_columns() const {
        constexpr std::size_t longest_list = 2000;
        std::vector<bool> has_values(header_.size());
        bool names_are_numbers = name_is_guessed_;
        for_each_row([&](const Cells& cells, std::size_t) {
            for (std::size_t column = 0; column < cells.size(); ++column) {
                if (cells[column].empty()) continue;
                has_values[column] = true;
                if (column == name_column_ && !is_whole_number(cells[column]) &&
                    !names_a_total(cells[column])) {
                    names_are_numbers = false;
                }
            }
        });
        std::string list;
        std::size_t unlisted = 0;
        for (const std::size_t column : unused_columns_) {
            if (header_[column].empty() && !has_values[column]) continue;
            if (list.size() > longest_list) {
                ++unlisted;
                continue;
            }
            list += list.empty() ? "columns left out: " : ", ";
            list += header_[column].empty() ? concat("column ", column + 1, " (no heading)")
                                            : io::quote(header_[column]);
        }
        if (unlisted > 0) list += concat(" and ", unlisted, " more");
        // Numbers under a heading such as Heads may have been meant as a factor, and a dtype as the
        // operation.
        if (name_is_guessed_ && has_values[*name_column_] &&
            (names_are_numbers || names_a_type(header_[*name_column_]))) {
            add_note(list, concat("the column ", io::quote(header_[*name_column_]),
                                  " gives only the name"));
        }
        return list;
    }

    /// A row's batch or count, which is 1 if its cells are blank. A bad cell costs only the row's
    /// total, because tables that have other things under these headings must still open.
    std::optional<std::uint64_t> read_repeat(const std::vector<std::size_t>& columns,
                                             const Cells& cells, int lowest,
                                             std::string& note) const {
        std::optional<std::size_t> first;
        std::uint64_t value = 1;
        try {
            for (const std::size_t column : columns) {
                if (cell(cells, column).empty()) continue;
                const std::string heading = io::quote(header_[column]);
                const std::uint64_t given = read_size(heading, cells[column], lowest);
                if (first && given != value) {
                    fail(ErrorCode::value, io::quote(header_[*first]), " is ", value, " and ",
                         heading, " is ", given, ": keep one of these columns");
                }
                first = column;
                value = given;
            }
        } catch (const Error& error) {
            add_note(note, concat("there is no total, since ", error.what()));
            return std::nullopt;
        }
        return value;
    }

    template <typename Action>
    void for_each_row(Action action) const {
        CsvReader reader = body_;
        try {
            for (std::size_t rows = 0; !reader.at_end();) {
                const Cells cells = trimmed(reader.next());
                if (cells.empty() || cells == header_) continue;
                if (cells.size() == 1 && cells.front().front() == '#') continue;
                if (cells.size() > header_.size()) {
                    fail(ErrorCode::file, "it has ", cells.size(), " cells, but the header has ",
                         header_.size(), ": put quotes around a cell that holds the separator");
                }
                if (++rows > io::max_csv_rows) {
                    fail(ErrorCode::limit, "there are more than ", io::max_csv_rows, " rows");
                }
                action(cells, reader.line_number());
            }
        } catch (const Error& error) {
            fail(error.code(), "line ", reader.line_number(), ": ", error.what());
        }
    }

    CsvReader body_;
    const ExtraColumn* extra_;
    std::optional<std::size_t> extra_column_;
    Cells header_;
    Sizes size_columns_{};
    std::optional<std::size_t> name_column_;
    bool name_is_guessed_ = false;
    bool is_version_2_ = false;
    std::vector<std::size_t> batch_columns_;
    std::vector<std::size_t> count_columns_;
    std::map<Heading, std::size_t> property_columns_;
    std::vector<std::size_t> unused_columns_;
};

WorkloadFile read_table(const std::filesystem::path& csv, int version, const ExtraColumn* extra) {
    const std::string text = io::read_text(csv, io::max_csv_bytes);
    WorkloadFile file =
        within(csv.string(), [&] { return WorkloadTable(text, extra).read(version); });
    for (std::string& warning : file.warnings) warning.insert(0, csv.string() + ": ");
    return file;
}

}  // namespace

WorkloadFile read_workloads(const std::filesystem::path& csv, int version) {
    return read_table(csv, version, nullptr);
}

WorkloadFile read_workloads(const std::filesystem::path& csv, const ExtraColumn& extra) {
    return read_table(csv, 2, &extra);  // No such table is older than version 2.
}

}  // namespace tcgen05::cli
