tcgen05_require(nlohmann_json TCGEN05_TESTS)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
tcgen05_add_tests(hardware_tests SOURCES ${sources} LIBRARIES tcgen05_hw_host GTest::gtest_main)

if(TARGET tcgen05_hw_program)
    add_executable(tcgen05_hw_on_fake_cuda fake_cuda.cpp)
    tcgen05_own_target(tcgen05_hw_on_fake_cuda)
    target_link_libraries(tcgen05_hw_on_fake_cuda PRIVATE tcgen05_hw_program)
    set_target_properties(tcgen05_hw_on_fake_cuda PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tb/bin)

    add_test(NAME Outputs.Harness COMMAND sh ${PROJECT_SOURCE_DIR}/tb/io/outputs_test.sh
             $<TARGET_FILE:tcgen05_hw_on_fake_cuda> - Harness)
    tcgen05_add_tests(harness_tests SOURCES harness.cpp
        LIBRARIES GTest::gtest_main tcgen05_golden nlohmann_json::nlohmann_json)
    target_compile_definitions(harness_tests PRIVATE
        TCGEN05_PROGRAM="$<TARGET_FILE:tcgen05_hw_on_fake_cuda>")
    add_dependencies(harness_tests tcgen05_hw_on_fake_cuda)
    if(TARGET tcgen05_hw)
        target_compile_definitions(harness_tests PRIVATE TCGEN05_HW="$<TARGET_FILE:tcgen05_hw>")
        add_dependencies(harness_tests tcgen05_hw)
    endif()
endif()
