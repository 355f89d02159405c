add_library(tcgen05_golden STATIC ../support/golden.cpp)
tcgen05_own_target(tcgen05_golden)
target_include_directories(tcgen05_golden PRIVATE ${PROJECT_SOURCE_DIR}/tb ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(tcgen05_golden PRIVATE TCGEN05_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(tcgen05_golden PUBLIC tcgen05::io)

tcgen05_add_tests(io_tests
    SOURCES config_test.cpp datapath_json_test.cpp presets_test.cpp golden_test.cpp npy_test.cpp
            statistics_test.cpp stream_file_test.cpp vector_reader_test.cpp writing_test.cpp
    LIBRARIES tcgen05_golden GTest::gtest_main)

if(TCGEN05_APPS AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING)
    foreach(test Limits.Json Limits.Mlir Limits.Others SlowLimits.Counts SlowLimits.Endless)
        string(REGEX REPLACE ".*\\." "" group ${test})
        add_test(NAME ${test} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/limits_test.sh
                 $<TARGET_FILE:tcgen05_cli> ${group} ${TCGEN05_SANITIZE})
        # Only so that input which is never refused fails the test. They take a few seconds.
        set_tests_properties(${test} PROPERTIES TIMEOUT 600)
    endforeach()
    foreach(group ClosedStreams FullDisk Inputs Interrupt Streams)
        add_test(NAME Outputs.${group} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/outputs_test.sh
                 $<TARGET_FILE:tcgen05_cli> ${PROJECT_SOURCE_DIR}/tb/fuzz/seeds ${group})
    endforeach()
endif()
