tcgen05_require(nlohmann_json TCGEN05_TESTS)

# gtest_main comes before SystemC, whose library has a `main` too.
tcgen05_add_tests(apps_tests
    SOURCES command_line_test.cpp decode_command_test.cpp gemm_command_test.cpp ptx_command_test.cpp
            diagnose_command_test.cpp generate_command_test.cpp timing_command_test.cpp explain_command_test.cpp
            sweep_command_test.cpp workloads_command_test.cpp front_end_commands_test.cpp
            calibrate_command_test.cpp sweep_error_test.cpp sweep_workloads_test.cpp
            coverage_command_test.cpp policy_command_test.cpp
            validate_stream_test.cpp
            $<$<TARGET_EXISTS:tcgen05::tlm>:simulation_test.cpp>
    LIBRARIES GTest::gtest_main tcgen05_golden tcgen05_simulation tcgen05_sweep
              nlohmann_json::nlohmann_json)
target_compile_definitions(apps_tests PRIVATE
    TCGEN05_PROGRAM="$<TARGET_FILE:tcgen05_cli>" CMAKE_PROJECT_VERSION="${PROJECT_VERSION}")
add_dependencies(apps_tests tcgen05_cli)
