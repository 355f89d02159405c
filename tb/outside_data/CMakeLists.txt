# The optional suite on other people's data. See "Outside data" in CONTRIBUTING.md.
file(REAL_PATH $ENV{TCGEN05_EXTRA_DATA} data)
tcgen05_summary("Tests on outside data" "on, from ${data}")

tcgen05_add_tests(outside_data_tests
    SOURCES designs_test.cpp main_loops_test.cpp pto_test.cpp timing_test.cpp tosa_test.cpp
            vectors_test.cpp
    LIBRARIES tb_tosa_accuracy tcgen05_golden GTest::gtest_main)
target_compile_definitions(outside_data_tests PRIVATE TCGEN05_EXTRA_DATA="${data}")

if(TARGET tcgen05_cli AND TARGET tcgen05::tlm)
    add_test(NAME OutsideData.EveryWordMatchesThroughTlm
             COMMAND tcgen05_cli validate --via tlm ${data}/vectors)
    set_tests_properties(OutsideData.EveryWordMatchesThroughTlm PROPERTIES
        PASS_REGULAR_EXPRESSION "\n199,?295 words checked, 0 mismatches"
        ENVIRONMENT ASAN_OPTIONS=detect_stack_use_after_return=0)
endif()
