// The C side of the coverage imports of tcgen05_pkg.sv, which describes each function.
#pragma once

#include <cstdint>

#include <tcgen05/c.h>

#include "c_api/dpi.h"

namespace tcgen05::c_api {
extern "C" {

int tcgen05_dpi_corner_bins(DpiModel* model, unsigned row, unsigned column, const char** names);

tcgen05_coverage* tcgen05_dpi_coverage_new(unsigned words_per_tile);
void tcgen05_dpi_coverage_delete(tcgen05_coverage* coverage);
const char* tcgen05_dpi_coverage_message(tcgen05_coverage* coverage);
int tcgen05_dpi_coverage_add(tcgen05_coverage* coverage, DpiModel* model);
int tcgen05_dpi_coverage_merge(tcgen05_coverage* coverage, tcgen05_coverage* other);
int tcgen05_dpi_coverage_save(tcgen05_coverage* coverage, const char* path);
int tcgen05_dpi_coverage_load(tcgen05_coverage* coverage, const char* path);
int tcgen05_dpi_coverage_report(tcgen05_coverage* coverage, const char* waive, const char* require,
                                const char** text, int* passed);
const char* tcgen05_dpi_coverage_last_name(tcgen05_coverage* coverage);
int tcgen05_dpi_coverage_last_bin(tcgen05_coverage* coverage, unsigned bin, int* possible,
                                  std::uint64_t* words);

}  // extern "C"
}  // namespace tcgen05::c_api
