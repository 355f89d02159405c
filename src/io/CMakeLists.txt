# A project that builds this one needs JSON, and compiles these files, only if it links tcgen05::io.
if(NOT (PROJECT_IS_TOP_LEVEL OR TCGEN05_APPS OR TCGEN05_TESTS OR TCGEN05_INSTALL))
    set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
    tcgen05_find(nlohmann_json problem)
    if(problem AND NOT TCGEN05_FETCH)
        tcgen05_summary("tcgen05::io" "off. ${problem}")
        return()
    endif()
endif()
tcgen05_require(nlohmann_json TCGEN05_IO)

add_library(tcgen05_io STATIC
    config.cpp
    csv.cpp
    datapath_json.cpp
    hex_words.cpp
    input_file.cpp
    json.cpp
    json_lines.cpp
    npy.cpp
    npy_header.cpp
    output_file.cpp
    statistics.cpp
    stream_reader.cpp
    stream_writer.cpp
    trace_file.cpp
    vector_reader.cpp
    vector_writer.cpp
    vectors.cpp
    # The readers and reports of the layers above, which tcgen05::core must do without.
    ../frontends/pto/job_file.cpp
    ../frontends/pto/job_post.cpp
    ../frontends/pto/job_tiles.cpp
    ../frontends/tosa/mlir.cpp
    ../frontends/tosa/mlir_scanner.cpp
    ../frontends/tosa/mlir_values.cpp
    ../frontends/tosa/report.cpp
    ../verify/coverage/saved_run.cpp
    ../verify/memh.cpp
    ../verify/result_check.cpp
    ../verify/stream_validation.cpp
    ../verify/validation.cpp
    ../verify/vector_folder.cpp
    ../verify/diagnosis_json.cpp
    ../verify/word_report.cpp)
add_library(tcgen05::io ALIAS tcgen05_io)
tcgen05_own_target(tcgen05_io)
set_target_properties(tcgen05_io PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(tcgen05_io PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tcgen05_io
    PUBLIC tcgen05::core PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
