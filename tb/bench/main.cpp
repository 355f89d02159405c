// Runs the comparisons under Google Benchmark, and prints the table of ratios.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "bench/bench.h"

namespace tcgen05::bench {
namespace {

/// Calls per second, over at least `seconds`.
double call_rate(const Work& work, double seconds) {
    const auto start = std::chrono::steady_clock::now();
    for (int calls = 1;; ++calls) {
        work();
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        if (elapsed.count() >= seconds) return calls / elapsed.count();
    }
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

/// A machine's speed drifts, so the two sides take short turns, and each turn gives a ratio.
void compare(benchmark::State& state, const Comparison& comparison) {
    constexpr double turn_seconds = 0.02;
    const int turns = comparison.subject.macs > 0x1p34 ? 3 : 7;
    const Work subject = comparison.subject.prepare();
    const Work baseline = comparison.baseline.prepare();
    state.counters["heap_bytes"] = static_cast<double>(peak_heap_bytes(subject));
    baseline();

    std::vector<double> rates;
    std::vector<double> baseline_rates;
    std::vector<double> ratios;
    while (state.KeepRunning()) {
        for (int turn = 0; turn < turns; ++turn) {
            rates.push_back(comparison.subject.macs * call_rate(subject, turn_seconds));
            const double seconds = std::max(turn_seconds, comparison.subject.macs / rates.back());
            baseline_rates.push_back(comparison.baseline.macs * call_rate(baseline, seconds));
            ratios.push_back(rates.back() / baseline_rates.back());
        }
        state.SetIterationTime(comparison.subject.macs / median(rates));
    }
    state.counters["macs_per_second"] = median(rates);
    state.counters["baseline_macs_per_second"] = median(baseline_rates);
    state.counters["ratio"] = median(ratios);
    state.counters["goal"] = comparison.row.goal;
}

/// Shows progress, and keeps the lowest result of each row.
class Table : public benchmark::BenchmarkReporter {
public:
    explicit Table(const Comparisons& all) {
        for (const Comparison& each : all) rows_.emplace(each.name, each.row);
    }

    bool ReportContext(const Context& /*context*/) override { return true; }

    void ReportRuns(const std::vector<Run>& runs) override {
        for (const Run& run : runs) {
            if (run.run_type == Run::RT_Iteration) add(run);
        }
    }

    void print() const {
        for (const std::string& section : sections_) {
            fmt::print("\n{:<56}{:>8}{:>9}{:>8}{:>6}  slowest case\n", section, "GMAC/s",
                       "baseline", "ratio", "goal");
            for (const Result& each : lowest_) {
                if (each.row.section != section) continue;
                fmt::print("  {:<54}{:8.2f}{:9.2f}{:8.3f}{:>6}  {}{}{}\n", each.row.label,
                           each.rate / 1e9, each.baseline_rate / 1e9, each.ratio,
                           each.row.goal > 0 ? fmt::format("{:.2f}", each.row.goal) : "",
                           each.name.substr(each.name.rfind('/') + 1),
                           each.row.shows_heap
                               ? fmt::format(", {:.1f} MiB of heap", each.heap_bytes / 0x1p20)
                               : "",
                           each.ratio < each.row.goal ? "  MISSED" : "");
            }
        }
        if (heap_bytes_ == 0) return;
        fmt::print("\nThe most extra heap that a thread held: {:.1f} MiB\n", heap_bytes_ / 0x1p20);
    }

private:
    struct Result {
        Row row;
        std::string name;
        double rate;
        double baseline_rate;
        double ratio;
        double heap_bytes;
    };

    void add(const Run& run) {
        const std::string& name = run.run_name.function_name;
        const Result result{rows_.at(name),
                            name,
                            run.counters.at("macs_per_second"),
                            run.counters.at("baseline_macs_per_second"),
                            run.counters.at("ratio"),
                            run.counters.at("heap_bytes")};
        fmt::print(stderr, "{:<64}{:8.2f} GMAC/s{:8.3f}\n", name, result.rate / 1e9, result.ratio);
        if (!result.row.shows_heap) heap_bytes_ = std::max(heap_bytes_, result.heap_bytes);
        if (std::count(sections_.begin(), sections_.end(), result.row.section) == 0) {
            sections_.push_back(result.row.section);
        }
        const auto same_row = std::find_if(lowest_.begin(), lowest_.end(), [&](const Result& each) {
            return each.row.section == result.row.section && each.row.label == result.row.label;
        });
        if (same_row == lowest_.end()) {
            lowest_.push_back(result);
        } else if (result.ratio < same_row->ratio) {
            *same_row = result;
        }
    }

    std::map<std::string, Row> rows_;
    std::vector<std::string> sections_;
    std::vector<Result> lowest_;
    double heap_bytes_ = 0;
};

int run(int argc, char** argv) {
    Matrix d(Format::f32, 8, 8);  // For a few words, the engine would be the reference.
    const Matrix zeros(Format::f16, 8, 8);
    const std::string engine(mma({{}, zeros, zeros, {}, d}));
    match_blas_to_engine(engine, argv);

    benchmark::Initialize(&argc, argv);
    if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
    benchmark::AddCustomContext("engine", engine);
    benchmark::AddCustomContext("baseline", blas_description());

    Comparisons all;
    add_core_comparisons(all);
    add_gemm_comparisons(all);
    add_kernel_comparisons(all);
#ifdef TCGEN05_BENCH_TLM
    add_accelerator_comparisons(all);
    add_tlm_comparisons(all);
#endif
    for (const Comparison& each : all) {
        benchmark::RegisterBenchmark(each.name.c_str(), compare, each)
            ->Iterations(1)
            ->UseManualTime();
    }
    Table table(all);
    benchmark::RunSpecifiedBenchmarks(&table);
    fmt::print("\nEngine {}; SGEMM is {} on one thread.\n", engine, blas_description());
    table.print();
    return 0;
}

}  // namespace
}  // namespace tcgen05::bench

#ifdef TCGEN05_BENCH_TLM
extern "C" int sc_main(int argc, char** argv) { return tcgen05::bench::run(argc, argv); }
#else
int main(int argc, char** argv) { return tcgen05::bench::run(argc, argv); }
#endif
