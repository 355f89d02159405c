set(targets files.cpp instructions.cpp kernels.cpp machines.cpp)

if(TCGEN05_SANITIZE MATCHES fuzzer)
    add_executable(tcgen05_fuzz main.cpp ${targets})
    tcgen05_own_target(tcgen05_fuzz)
    target_include_directories(tcgen05_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tb)
    target_link_libraries(tcgen05_fuzz PRIVATE tcgen05_random_operands tcgen05_sweep)
    target_link_options(tcgen05_fuzz PRIVATE -fsanitize=fuzzer)
endif()

# They join the other tests of files, which saves a translation unit.
target_sources(io_tests PRIVATE seeds_test.cpp ${targets})
target_link_libraries(io_tests PRIVATE tcgen05_random_operands tcgen05_sweep)
