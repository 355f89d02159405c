tcgen05_require(CLI11 TCGEN05_APPS)
tcgen05_require(fmt TCGEN05_APPS)
tcgen05_require(nlohmann_json TCGEN05_APPS)
tcgen05_require(libcsv TCGEN05_APPS)
if(NOT TARGET libcsv::libcsv)  # It was fetched, and has no CMake build of its own.
    enable_language(C)
    add_library(libcsv STATIC ${libcsv_SOURCE_DIR}/libcsv.c)
    target_include_directories(libcsv SYSTEM PUBLIC ${libcsv_SOURCE_DIR})
    add_library(libcsv::libcsv ALIAS libcsv)
endif()

# A library of its own, so that the tests can replay through the same simulation.
add_library(tcgen05_simulation OBJECT)
tcgen05_own_target(tcgen05_simulation)
target_include_directories(tcgen05_simulation PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(tcgen05_simulation PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tcgen05_simulation PUBLIC tcgen05::core)
if(TARGET tcgen05::tlm)
    target_sources(tcgen05_simulation PRIVATE simulation.cpp)
    target_link_libraries(tcgen05_simulation PRIVATE tcgen05::tlm)
else()
    target_sources(tcgen05_simulation PRIVATE no_simulation.cpp)
endif()

# What tcgen05-hw shares. None of it is hot, and CLI11 takes long to optimise.
add_library(tcgen05_cli_support STATIC command_line.cpp console.cpp options.cpp outputs.cpp)
tcgen05_own_target(tcgen05_cli_support)
tcgen05_unoptimised(tcgen05_cli_support)
target_include_directories(tcgen05_cli_support
    PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tcgen05_cli_support
    PUBLIC tcgen05::io fmt::fmt nlohmann_json::nlohmann_json CLI11::CLI11)

# A library of its own, for the fuzz targets.
add_library(tcgen05_sweep STATIC
    sweep/accuracy.cpp sweep/cell_values.cpp sweep/csv_reader.cpp sweep/headings.cpp
    sweep/journal.cpp
    sweep/measurements.cpp sweep/rows.cpp sweep/summary.cpp sweep/sweep_file.cpp sweep/transformer.cpp
    sweep/transformer_gemms.cpp sweep/workload_table.cpp sweep/workloads.cpp)
tcgen05_own_target(tcgen05_sweep)
if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(tcgen05_sweep PROPERTIES UNITY_BUILD ON)
endif()
target_link_libraries(tcgen05_sweep PUBLIC tcgen05_cli_support PRIVATE libcsv::libcsv)
# A sweep's errors must be the same on every platform.
target_compile_options(tcgen05_sweep PRIVATE -ffp-contract=off)

file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
add_executable(tcgen05_cli
    ${commands}
    golden_folder.cpp
    main.cpp
    simulator_results.cpp
    stream_report.cpp
    validation_report.cpp)
tcgen05_own_target(tcgen05_cli)
set_target_properties(tcgen05_cli PROPERTIES OUTPUT_NAME tcgen05 INSTALL_RPATH_USE_LINK_PATH ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_include_directories(tcgen05_cli PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tcgen05_cli PRIVATE tcgen05_simulation tcgen05_sweep)

set(golden ${PROJECT_SOURCE_DIR}/golden)
file(RELATIVE_PATH golden_from_program ${PROJECT_BINARY_DIR}/bin ${golden})
set_source_files_properties(golden_folder.cpp PROPERTIES COMPILE_DEFINITIONS
    "TCGEN05_GOLDEN=\"${golden}\";TCGEN05_GOLDEN_FROM_PROGRAM=\"${golden_from_program}\"")

# A sanitizer's runtime must be loaded first, so such a library cannot be preloaded.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT TCGEN05_SANITIZE)
    add_subdirectory(cudart)
endif()
