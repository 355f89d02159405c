# `tcgen05 run`, on programs that nvcc builds. They need no GPU.
if(NOT TARGET tcgen05_hw OR NOT TARGET tcgen05_cudart13)
    return()
endif()
find_package(CUDAToolkit REQUIRED QUIET)
tcgen05_require(nlohmann_json TCGEN05_TESTS)

# The other arguments are nvcc's. The RPATH leads to NVIDIA's runtime, and must lose.
function(tcgen05_cuda_program name source)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
        COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -Xcompiler=-fPIC ${ARGN} -MD -MF ${object}.d
                -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object} VERBATIM)
    add_executable(${name} EXCLUDE_FROM_ALL ${object})
    set_target_properties(${name} PROPERTIES
        LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tb/bin)
    target_link_libraries(${name} PRIVATE CUDA::cudart)
    target_link_options(${name} PRIVATE LINKER:--disable-new-dtags LINKER:-z,lazy)
endfunction()

set(only_ptx -gencode=arch=compute_100a,code=compute_100a)
if(TARGET CUDA::cuda_driver)  # NVIDIA's pip packages have no libcuda to link.
    tcgen05_cuda_program(cuda_calls calls.cu --no-compress ${only_ptx} -DLINKS_DRIVER)
    target_link_libraries(cuda_calls PRIVATE CUDA::cuda_driver)
else()
    tcgen05_leave_out("linking a CUDA program with -lcuda" "a Toolkit that has libcuda's stub")
    tcgen05_cuda_program(cuda_calls calls.cu --no-compress ${only_ptx})
endif()
tcgen05_cuda_program(cuda_compressed one_kernel.cu ${only_ptx})
tcgen05_cuda_program(cuda_without_ptx one_kernel.cu -gencode=arch=compute_100a,code=sm_100a)
add_executable(cuda_static ${CMAKE_CURRENT_BINARY_DIR}/cuda_compressed.o)
set_target_properties(cuda_static PROPERTIES
    LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tb/bin)
target_link_libraries(cuda_static PRIVATE CUDA::cudart_static)
add_dependencies(cuda_static cuda_compressed)

tcgen05_add_tests(run_tests SOURCES run_test.cpp LIBRARIES GTest::gtest_main nlohmann_json::nlohmann_json)
target_compile_definitions(run_tests PRIVATE
    TCGEN05_PROGRAM="$<TARGET_FILE:tcgen05_cli>" TCGEN05_CUDA_PROGRAMS="${PROJECT_BINARY_DIR}/tb/bin")
add_dependencies(run_tests tcgen05_cli cuda_calls cuda_static cuda_without_ptx)

# Only their own tests build these, since that downloads CUTLASS and takes a minute for each.
if(TARGET cutlass_headers)
    get_target_property(headers cutlass_headers HEADERS)
    foreach(gemm Bf16 Bf16Pair Nvfp4 Sparse)
        tcgen05_cuda_program(cutlass_${gemm} cutlass_gemm.cu --no-compress ${only_ptx} -DGEMM=${gemm}
            -DNDEBUG --expt-relaxed-constexpr -isystem ${headers} -I${PROJECT_SOURCE_DIR}/include)
        target_link_libraries(cutlass_${gemm} PRIVATE tcgen05::core)
        add_dependencies(cutlass_${gemm} cutlass_headers)
        set(program $<TARGET_FILE:cutlass_${gemm}>)
        add_test(NAME SlowCutlass.${gemm} COMMAND tcgen05_cli run -- ${program} 512 512 1024 0)
        # With few SMs, each takes further tiles by cluster launch control.
        add_test(NAME SlowCutlass.${gemm}Ragged
                 COMMAND tcgen05_cli run --set timing.sm_count=4 -- ${program} 777 520 1184 1)
        list(APPEND programs cutlass_${gemm})
        list(APPEND tests SlowCutlass.${gemm} SlowCutlass.${gemm}Ragged)
    endforeach()
    add_test(NAME SlowCutlass.Builds
             COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target ${programs})
    set_tests_properties(SlowCutlass.Builds PROPERTIES FIXTURES_SETUP cutlass RUN_SERIAL ON)
    set_tests_properties(${tests} PROPERTIES FIXTURES_REQUIRED cutlass)
endif()
