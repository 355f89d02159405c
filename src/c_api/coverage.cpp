// Coverage, for C and for SystemVerilog.
#include "c_api/coverage.h"

#include <deque>
#include <memory>

#include <tcgen05/io/coverage.h>

#include "c_api/boundary.h"
#include "c_api/dpi_model.h"
#include "verify/name_list.h"

struct tcgen05_coverage {
    explicit tcgen05_coverage(std::size_t words_per_tile) : counted(words_per_tile) {}

    tcgen05::Coverage counted;
    // The rest is for SystemVerilog.
    tcgen05_error error{};
    std::string text;       ///< The last string, which the simulator copies after the call.
    tcgen05::Request last;  ///< Of the last vector, only for its operation, target and datapath.
    tcgen05::CornerCoverage::Counts last_counts;
};

namespace tcgen05::c_api {
namespace {

/// The base of this object is what C gets, and the rest is what that points to.
struct OwnedCoverageReport : tcgen05_coverage_report {
    CoverageReport found;
    std::deque<std::string> names;
    std::deque<tcgen05_bin> own_bins;
    std::vector<const tcgen05_bin*> pointers;
};

void list_bins(OwnedCoverageReport& report) {
    for (const CoverageReport::OfOperation& row : report.found.operations) {
        const char* operation = report.names.emplace_back(name(row.coverage.operation())).c_str();
        const char* arithmetic = report.names.emplace_back(row.coverage.arithmetic()).c_str();
        for (const CornerCoverage::Bin& bin : row.bins) {
            report.own_bins.push_back({operation, arithmetic, bin.name.c_str(), bin.words});
            report.pointers.push_back(&report.own_bins.back());
        }
    }
    report.bin_count = report.pointers.size();
    report.bins = report.pointers.data();
}

Coverage& coverage_in(tcgen05_coverage* coverage) { return required(coverage, "coverage").counted; }

const Coverage& coverage_in(const tcgen05_coverage* coverage) {
    return required(coverage, "coverage").counted;
}

CoverageReport report_of(const tcgen05_coverage* coverage, const char* waive, const char* require) {
    return coverage_in(coverage).report(
        {std::string(text_or_empty(waive)), std::string(text_or_empty(require))});
}

#ifndef TCGEN05_HAS_IO
[[noreturn]] void refuse_files() {
    fail(ErrorCode::file, "this library was built without TCGEN05_IO, so it has no file formats");
}
#endif

const CornerCoverage& last_part(const tcgen05_coverage* coverage) {
    const Coverage& counted = coverage_in(coverage);
    if (coverage->last_counts.vectors == 0) fail(ErrorCode::value, "no vector has been added");
    return *counted.find(coverage->last);
}

tcgen05_error* error_of(tcgen05_coverage* coverage) {
    return coverage != nullptr ? &coverage->error : nullptr;
}

}  // namespace

extern "C" {

tcgen05_status tcgen05_corner_bins(const tcgen05_request* request, size_t row, size_t column,
                                   char* names, size_t capacity, tcgen05_error* error) {
    return guarded(error, [&] {
        const std::string list = name_list(corner_bins(from_c(request), row, column));
        required(names, "names");
        if (list.size() >= capacity) {
            fail(ErrorCode::buffer, "capacity is ", capacity, ", but the names need ",
                 list.size() + 1, " bytes");
        }
        names[list.copy(names, list.size())] = '\0';
    });
}

tcgen05_status tcgen05_new_coverage(size_t words_per_tile, tcgen05_coverage** coverage,
                                    tcgen05_error* error) {
    return guarded(error, [&] {
        tcgen05_coverage*& made = required(coverage, "coverage");
        made = std::make_unique<tcgen05_coverage>(words_per_tile).release();
    });
}

void tcgen05_free_coverage(tcgen05_coverage* coverage) { delete coverage; }

tcgen05_status tcgen05_add_coverage(tcgen05_coverage* coverage, const tcgen05_request* request,
                                    tcgen05_error* error) {
    return guarded(error, [&] { coverage_in(coverage).add(from_c(request)); });
}

tcgen05_status tcgen05_merge_coverage(tcgen05_coverage* coverage, const tcgen05_coverage* other,
                                      tcgen05_error* error) {
    return guarded(error, [&] { coverage_in(coverage).merge(required(other, "other").counted); });
}

tcgen05_status tcgen05_save_coverage([[maybe_unused]] const tcgen05_coverage* coverage,
                                     [[maybe_unused]] const char* path, tcgen05_error* error) {
#ifdef TCGEN05_HAS_IO
    return guarded(error,
                   [&] { io::save_coverage(&required(path, "path"), coverage_in(coverage)); });
#else
    return guarded(error, refuse_files);
#endif
}

tcgen05_status tcgen05_load_coverage([[maybe_unused]] tcgen05_coverage* coverage,
                                     [[maybe_unused]] const char* path, tcgen05_error* error) {
#ifdef TCGEN05_HAS_IO
    return guarded(error,
                   [&] { io::load_coverage(&required(path, "path"), coverage_in(coverage)); });
#else
    return guarded(error, refuse_files);
#endif
}

tcgen05_status tcgen05_report_coverage(const tcgen05_coverage* coverage, const char* waive,
                                       const char* require, const tcgen05_coverage_report** report,
                                       tcgen05_error* error) {
    return guarded(error, [&] {
        const tcgen05_coverage_report*& given = required(report, "report");
        auto made = std::make_unique<OwnedCoverageReport>();
        made->found = report_of(coverage, waive, require);
        made->text = made->found.text.c_str();
        made->passed = static_cast<int>(made->found.passed);
        list_bins(*made);
        given = made.release();
    });
}

void tcgen05_free_coverage_report(const tcgen05_coverage_report* report) {
    delete static_cast<const OwnedCoverageReport*>(report);
}

int tcgen05_dpi_corner_bins(DpiModel* model, unsigned row, unsigned column, const char** names) {
    return give_text(model, names, [&](const Request& request) {
        return name_list(corner_bins(request, row, column));
    });
}

tcgen05_coverage* tcgen05_dpi_coverage_new(unsigned words_per_tile) {
    return new (std::nothrow) tcgen05_coverage(words_per_tile);
}

void tcgen05_dpi_coverage_delete(tcgen05_coverage* coverage) { delete coverage; }

const char* tcgen05_dpi_coverage_message(tcgen05_coverage* coverage) {
    return coverage != nullptr ? std::data(coverage->error.message) : "the coverage is closed";
}

int tcgen05_dpi_coverage_add(tcgen05_coverage* coverage, DpiModel* model) {
    return guarded(error_of(coverage), [&] {
        Coverage& counted = coverage_in(coverage);
        const Request request = request_in(model);
        coverage->last_counts = counted.add(request);
        coverage->last = request;
    });
}

int tcgen05_dpi_coverage_merge(tcgen05_coverage* coverage, tcgen05_coverage* other) {
    return tcgen05_merge_coverage(coverage, other, error_of(coverage));
}

int tcgen05_dpi_coverage_save(tcgen05_coverage* coverage, const char* path) {
    return tcgen05_save_coverage(coverage, path, error_of(coverage));
}

int tcgen05_dpi_coverage_load(tcgen05_coverage* coverage, const char* path) {
    return tcgen05_load_coverage(coverage, path, error_of(coverage));
}

int tcgen05_dpi_coverage_report(tcgen05_coverage* coverage, const char* waive, const char* require,
                                const char** text, int* passed) {
    if (text != nullptr) *text = "";  // The simulator reads both even after a failure.
    if (passed != nullptr) *passed = 0;
    return guarded(error_of(coverage), [&] {
        const CoverageReport report = report_of(coverage, waive, require);
        coverage->text = report.text;
        required(text, "text") = coverage->text.c_str();
        required(passed, "passed") = static_cast<int>(report.passed);
    });
}

const char* tcgen05_dpi_coverage_last_name(tcgen05_coverage* coverage) {
    const int status = guarded(error_of(coverage), [&] {
        const CornerCoverage& part = last_part(coverage);
        coverage->text = name(part.operation()) + " on " + part.arithmetic();
    });
    return status == TCGEN05_OK ? coverage->text.c_str() : "";
}

int tcgen05_dpi_coverage_last_bin(tcgen05_coverage* coverage, unsigned bin, int* possible,
                                  std::uint64_t* words) {
    return guarded(error_of(coverage), [&] {
        const CornerCoverage::Bin& row =
            row_of(last_part(coverage).bins(), bin, ErrorCode::value, "bin");
        required(possible, "possible") = static_cast<int>(row.possible);
        required(words, "words") = coverage->last_counts.bins[bin];
    });
}

}  // extern "C"
}  // namespace tcgen05::c_api
