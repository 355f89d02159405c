configure_file(.clang-tidy . COPYONLY)  # For the unity batches, which are in the build folder.

# Builds NAME.cpp, and tests that it prints NAME.txt. A third argument goes to the program.
function(tcgen05_add_example name library)
    set(target example_${name})
    add_executable(${target} ${name}.cpp)
    tcgen05_own_target(${target})
    target_link_libraries(${target} PRIVATE ${library})
    add_test(NAME Example.${name}
        COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${target}> -DARGUMENT=${ARGN}
                -DEXPECTED=${CMAKE_CURRENT_SOURCE_DIR}/${name}.txt
                -P ${CMAKE_CURRENT_SOURCE_DIR}/check_output.cmake)
    # SystemC 2.3.4's coroutines crash under this check.
    set_tests_properties(Example.${name} PROPERTIES
        TIMEOUT 600 ENVIRONMENT ASAN_OPTIONS=detect_stack_use_after_return=0)
endfunction()

if(TARGET tcgen05::tlm)
    tcgen05_add_example(first_mma tcgen05::tlm)
    tcgen05_add_example(pipelined tcgen05::tlm)
    tcgen05_add_example(four_phase tcgen05::tlm)
    tcgen05_add_example(nvfp4_kernel tcgen05::tlm)
    tcgen05_add_example(triton_kernel tcgen05::tlm ${PROJECT_SOURCE_DIR}/tb/kernels/gemm_tma.ptx)
    add_subdirectory(linux)
    add_subdirectory(platform)
endif()
