// Measurements, and the ratios between them that the project aims for.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <tcgen05/tcgen05.h>

namespace tcgen05::bench {

/// One call of the code under measurement, which owns its operands.
using Work = std::function<void()>;

struct Subject {
    double macs;  ///< In one call.
    std::function<Work()> prepare;
};

/// A row of the table. It shows the lowest ratio of the comparisons that name it.
struct Row {
    std::string section;
    std::string label;
    double goal = 0;          ///< 0 for a row that only informs.
    bool shows_heap = false;  ///< Its heap is shown beside it, and not counted in the last line.
};

struct Comparison {
    Row row;
    std::string name;  ///< For `--benchmark_filter`. Its last part is shown in the table.
    Subject subject;
    Subject baseline;
};

using Comparisons = std::vector<Comparison>;

inline constexpr std::size_t side = 1024;

/// `mma` on `side` cubed.
Subject cube(const Operation& operation);
/// The label of the row that an operation belongs to.
std::string family(const Operation& operation);

void add_core_comparisons(Comparisons& all);
void add_gemm_comparisons(Comparisons& all);
void add_kernel_comparisons(Comparisons& all);
/// Builds modules, so it comes before `add_tlm_comparisons`.
void add_accelerator_comparisons(Comparisons& all);
/// Ends the elaboration.
void add_tlm_comparisons(Comparisons& all);

/// Starts the program again if OpenBLAS has to be told which kernels to use.
void match_blas_to_engine(std::string_view engine, char** argv);
std::string blas_description();
Subject sgemm();

/// The bytes that `work` holds on the heap at its peak.
std::size_t peak_heap_bytes(const Work& work);

}  // namespace tcgen05::bench
