// tcgen05 sweep: every workload on every machine of a product of lists, as one CSV.
#include <map>
#include <mutex>

#include <fmt/format.h>

#include "console.h"
#include "core/support/threads.h"
#include "io/output_file.h"
#include "options.h"
#include "outputs.h"
#include "sweep/journal.h"
#include "sweep/rows.h"
#include "sweep/summary.h"

namespace tcgen05::cli {
namespace {

struct Shard {
    std::size_t number = 1;
    std::size_t count = 1;
};

Shard parse_shard(std::string_view text) {
    constexpr std::size_t most_shards = 1'000'000;
    const std::size_t slash = text.find('/');
    if (slash == std::string_view::npos) fail(ErrorCode::value, io::quote(text), " is not I/N");
    const Shard shard{parse_number<std::size_t>(text.substr(0, slash)),
                      parse_number<std::size_t>(text.substr(slash + 1))};
    if (shard.number == 0 || shard.number > shard.count || shard.count > most_shards) {
        fail(ErrorCode::value, io::quote(text), " must be I/N, with I from 1 to N and N at most ",
             most_shards);
    }
    return shard;
}

struct SweepArguments {
    std::string file, out;
    Text workloads;
    ConfigOptions config;
    Shard shard;
    bool resume = false;
    unsigned threads = 0;

    void bind(CLI::App& app) {
        option(app, "sweep", file, "SWEEP.json", "The workloads, and what to vary")->required();
        option(app, "--out", out, "RESULTS.csv",
               "Finished rows are in RESULTS.csv.partial until the end")
            ->required();
        option(app, "--workloads", workloads, "FILE.csv", "In place of the sweep's own");
        option(app, "--preset", config.preset, parse_preset, "GPU",
               "The GPU that the base configuration starts from");
        option(app, "--config", config.file, "FILE.json",
               "The base configuration, in place of the sweep's own");
        option(app, "--set", config.settings, "KEY=VALUE",
               "Change a setting of the base configuration. Repeatable");
        option(app, "--shard", shard, parse_shard, "I/N", "Run only the Ith of N parts, from 1");
        flag(app, "--resume", resume, "Keep the rows in RESULTS.csv.partial, if there is one");
        option(app, "--threads", threads, parse_number<unsigned>, "N",
               "0, the default, is one per core. It never changes a byte");
    }
};

/// Computes the rows of one shard: consecutive points, so that shards merge by concatenation.
class SweepRun {
public:
    SweepRun(const Sweep& sweep, Shard shard, Console& console)
        : sweep_(sweep),
          id_(sweep.id()),
          first_(sweep.size() * (shard.number - 1) / shard.count),
          rows_(sweep.size() * shard.number / shard.count - first_),
          console_(console) {}

    /// Checks each point, and groups those that have the same error.
    void plan() {
        std::size_t illegal = 0;
        std::string reason;
        for (std::size_t index = first_; index < first_ + rows_.size(); ++index) {
            const SweepPoint point = sweep_.point(index);
            const std::string objection = objection_to(point);
            if (!objection.empty() && illegal++ == 0) reason = concat(index + 1, ": ", objection);
            const bool measures = objection.empty() && sweep_.error_sample > 0;
            groups_[measures ? error_key(point, index) : ErrorKey()].points.push_back(index);
            console_.progress(fraction(index - first_), "checking the points");
        }
        if (illegal == sweep_.size()) fail(ErrorCode::value, "no point can be run. Point ", reason);
        if (illegal > 0) {
            console_.warn(concat(illegal, " of ", rows_.size(), " points cannot be run. Point ",
                                 printable(reason)));
        }
    }

    void keep_journal(const std::filesystem::path& path, bool resume) {
        for (std::string& row :
             journal_.emplace(path, sweep_header(sweep_), id_, resume).take_rows()) {
            const std::size_t at =
                parse_number<std::size_t>(row.substr(0, row.find(','))) - 1 - first_;
            if (at >= rows_.size()) {
                fail(ErrorCode::file, path.string(), " is from another shard: delete or rename it");
            }
            if (rows_[at].empty()) ++resumed_;
            rows_[at] = std::move(row);
        }
        done_ = resumed_;
    }

    void compute(std::size_t threads) {
        // A group's first task measures its error. Those come first, so no thread waits for one.
        constexpr std::size_t points_per_task = 256;
        std::vector<std::pair<std::size_t, Groups::value_type*>> tasks;
        for (auto& entry : groups_) {
            std::vector<std::size_t>& points = entry.second.points;
            const auto is_done = [&](std::size_t index) { return !rows_[index - first_].empty(); };
            points.erase(std::remove_if(points.begin(), points.end(), is_done), points.end());
            for (std::size_t at = 0; at < points.size(); at += points_per_task) {
                tasks.emplace_back(at, &entry);
            }
            if (!points.empty() && !entry.first.empty()) ++measured_;
        }
        std::stable_sort(tasks.begin(), tasks.end(),
                         [](const auto& a, const auto& b) { return a.first < b.first; });
        const auto threads_each = static_cast<unsigned>(
            std::max<std::size_t>(threads / std::max<std::size_t>(measured_, 1), 1));
        run_tasks(tasks.size(), threads, [&](std::size_t task, bool) {
            const std::size_t start = tasks[task].first;
            Group& group = tasks[task].second->second;
            if (!tasks[task].second->first.empty()) {
                std::call_once(group.once, [&] {
                    group.outcome = error_outcome(sweep_, group.points.front(), threads_each);
                });
            }
            const std::size_t end = std::min(start + points_per_task, group.points.size());
            for (std::size_t at = start; at < end; ++at) {
                finish(group.points[at], sweep_row(sweep_, group.points[at], group.outcome, id_));
            }
        });
    }

    void write(const std::filesystem::path& path) {
        io::OutputFile file(path);
        file.write(sweep_header(sweep_));
        for (const std::string& row : rows_) file.write(row);
        file.commit();
        const auto noted = std::count_if(rows_.begin(), rows_.end(), has_note);
        if (noted > 0) console_.warn(concat("see the column \"note\" in ", noted, " of the rows"));
        if (journal_) journal_->remove();
    }

    std::vector<std::string> take_rows() { return std::move(rows_); }

    std::string summary() const {
        return concat("rows: ", rows_.size(), " of ", sweep_.size(), ", resumed: ", resumed_,
                      ", error measurements: ", measured_);
    }

private:
    using ErrorKey = std::vector<std::size_t>;  ///< Empty where no error is measured.
    struct Group {
        std::vector<std::size_t> points;
        std::once_flag once;
        ErrorOutcome outcome;
    };
    using Groups = std::map<ErrorKey, Group>;

    /// Seeded data depends on the sample's shape alone, so layers of one depth share their error.
    ErrorKey error_key(const SweepPoint& point, std::size_t index) {
        const Workload& work = *point.workload;
        ErrorKey key{work.data ? 1 + static_cast<std::size_t>(&work - sweep_.workloads.data()) : 0,
                     work.k, chain_k(point), std::min(work.m, sweep_.error_sample),
                     std::min(work.n, sweep_.error_sample)};
        // A workload's own operation, weights and type of D change the error too.
        key.push_back(number_of(concat(name(point.operation), ' ',
                                       point.operation.sparse && work.weights == Weights::b, ' ',
                                       name(point.out_type.value_or(point.operation.d_type)))));
        const std::vector<std::size_t> choices = sweep_.choices(index);
        for (std::size_t axis = 0; axis < choices.size(); ++axis) {
            if (sweep_.axes[axis].changes_error()) key.push_back(choices[axis]);
        }
        return key;
    }

    std::size_t number_of(const std::string& text) {
        return numbers_.emplace(text, numbers_.size()).first->second;
    }

    double fraction(std::size_t rows) const {
        return static_cast<double>(rows) / static_cast<double>(rows_.size());
    }

    void finish(std::size_t index, std::string row) {
        const std::lock_guard<std::mutex> lock(mutex_);
        if (journal_) journal_->append(row);
        rows_[index - first_] = std::move(row);
        ++done_;
        console_.progress(fraction(done_), fmt::format("{} of {} points", done_, rows_.size()));
    }

    const Sweep& sweep_;
    std::string id_;
    std::size_t first_;
    std::vector<std::string> rows_;
    Groups groups_;
    std::map<std::string, std::size_t> numbers_;
    std::size_t resumed_ = 0;
    std::size_t measured_ = 0;

    std::mutex mutex_;  ///< For all below.
    Console& console_;
    std::optional<Journal> journal_;
    std::size_t done_ = 0;
};

void warn_of_varied_settings(const ConfigOptions& config, Sweep& sweep) {
    for (const SweepAxis& axis : sweep.axes) {
        const std::string group = axis.key.substr(0, axis.key.find('.'));
        if (axis.key == "preset" && config.preset) {
            sweep.warnings.emplace_back(R"(--preset changes nothing: "vary" has it)");
        } else if (config.sets(axis.key + '=')) {
            sweep.warnings.push_back(
                concat("--set ", axis.key, R"( changes nothing: "vary" has it)"));
        } else if (config.sets(group + '=')) {
            sweep.warnings.push_back(
                concat("--set ", group, " does not reach ", axis.key, R"(: "vary" has it)"));
        }
    }
}

Status run_sweep(const SweepArguments& given) {
    namespace fs = std::filesystem;
    Sweep sweep = read_sweep(given.file, given.workloads);
    if (given.config.file) sweep.inputs.emplace_back(*given.config.file);
    sweep.base = given.config.chosen(sweep.base);
    warn_of_varied_settings(given.config, sweep);
    if (sweep.base.timing_only) sweep.error_sample = 0;

    const fs::path out = checked_output(given.out, sweep.inputs);
    const bool is_file = !io::is_stream(out);
    if (given.resume && !is_file) {
        fail(ErrorCode::value, "--resume needs --out to be a file, not a stream");
    }

    std::string summary;
    std::vector<std::string> rows;
    {
        Console console;
        for (const std::string& warning : sweep.warnings) console.warn(printable(warning));
        SweepRun run(sweep, given.shard, console);
        run.plan();
        if (is_file) {
            const fs::path place = fs::is_symlink(out) ? io::destination_of(out) : out;
            run.keep_journal(place.string() + ".partial", given.resume);
        }
        run.compute(thread_count(given.threads));
        run.write(out);
        summary = run.summary();
        rows = run.take_rows();
    }
    keep_report_out_of(out.string());
    fmt::print("{}: {}\n", printable(out.string()), summary);
    if (rows.size() == sweep.size()) print_summary(sweep, rows);
    return Status::success;
}

}  // namespace

Command sweep_command() {
    return {"sweep", "Time many GEMMs on many machines, with their errors, into one CSV",
            run_sweep};
}

}  // namespace tcgen05::cli
