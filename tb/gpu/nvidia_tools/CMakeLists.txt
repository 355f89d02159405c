# Tests that take their expected values from NVIDIA's own tools. They need no GPU.
if(TCGEN05_CUDA)
    find_package(CUDAToolkit QUIET)
endif()
if(NOT CUDAToolkit_FOUND OR NOT UNIX)
    return()
endif()

# Other releases of ptxas accept other instructions.
if(CUDAToolkit_VERSION MATCHES "^13\\.([04])\\.")
    set(ptx_version 9.${CMAKE_MATCH_1})
    tcgen05_add_tests(ptxas_tests SOURCES ptxas_test.cpp LIBRARIES GTest::gtest_main)
    target_compile_definitions(ptxas_tests PRIVATE TCGEN05_PTXAS="${CUDAToolkit_BIN_DIR}/ptxas"
                                                   TCGEN05_PTX_VERSION="${ptx_version}")
else()
    tcgen05_leave_out("the comparison with ptxas" "CUDA Toolkit 13.0 or 13.4")
endif()

# Only its own test builds this program, since that downloads CUTLASS.
if(TARGET tcgen05_python)
    get_target_property(python tcgen05_python INTERPRETER)
    set(headers ${CMAKE_CURRENT_BINARY_DIR}/cutlass/cutlass_library/source/include)
    add_custom_command(OUTPUT ${headers}/cute/tensor.hpp
        COMMAND ${python} -m pip install --quiet --no-deps --upgrade --target cutlass
                nvidia-cutlass==4.2.0.0)
    add_custom_target(cutlass_headers DEPENDS ${headers}/cute/tensor.hpp)
    set_target_properties(cutlass_headers PROPERTIES HEADERS ${headers})
    add_executable(cute_tests EXCLUDE_FROM_ALL cute_test.cpp)
    add_dependencies(cute_tests cutlass_headers)
    tcgen05_own_target(cute_tests)
    tcgen05_unoptimised(cute_tests)
    target_include_directories(cute_tests SYSTEM PRIVATE ${headers} ${CUDAToolkit_INCLUDE_DIRS}
                               ${CUDAToolkit_BIN_DIR}/../include/cccl)
    target_link_libraries(cute_tests PRIVATE tcgen05::core GTest::gtest_main)
    set_target_properties(cute_tests PROPERTIES
        EXPORT_COMPILE_COMMANDS OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tb/bin)
    add_test(NAME SlowCute.Builds
             COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target cute_tests)
    add_test(NAME SlowCute.Agrees COMMAND cute_tests)
    set_tests_properties(SlowCute.Builds PROPERTIES FIXTURES_SETUP cute RUN_SERIAL ON)
    set_tests_properties(SlowCute.Agrees PROPERTIES FIXTURES_REQUIRED cute)
endif()
