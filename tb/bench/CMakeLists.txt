find_package(benchmark CONFIG QUIET)
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
    pkg_check_modules(OpenBLAS QUIET IMPORTED_TARGET openblas)
endif()
if(NOT benchmark_FOUND OR NOT OpenBLAS_FOUND OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    tcgen05_leave_out("the benchmark" "Linux, libbenchmark-dev and libopenblas-dev (`make bench`)")
    return()
endif()
tcgen05_summary("Benchmark" "on")
tcgen05_require(fmt TCGEN05_TESTS)

add_executable(tcgen05_bench core_cases.cpp gemm_cases.cpp heap.cpp kernel_cases.cpp sgemm.cpp)
tcgen05_own_target(tcgen05_bench)
# File by file by default, so that what is inlined into one case does not depend on the others.
set_target_properties(tcgen05_bench PROPERTIES
    OUTPUT_NAME tcgen05-bench UNITY_BUILD "${CMAKE_UNITY_BUILD}")
target_compile_definitions(tcgen05_bench PRIVATE TCGEN05_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(tcgen05_bench PRIVATE
    tcgen05_random_operands benchmark::benchmark PkgConfig::OpenBLAS fmt::fmt)
if(TARGET tcgen05::tlm)
    target_sources(tcgen05_bench PRIVATE accelerator_cases.cpp tlm_cases.cpp)
    target_compile_definitions(tcgen05_bench PRIVATE TCGEN05_BENCH_TLM)
    target_link_libraries(tcgen05_bench PRIVATE tcgen05::tlm)
endif()
# Last in a unity batch, or clang-tidy calls SystemC's declaration of sc_main redundant.
target_sources(tcgen05_bench PRIVATE main.cpp)
