tcgen05_add_tests(arithmetic_tests
    SOURCES datapath_test.cpp format_test.cpp fused_sum_test.cpp named_datapaths_test.cpp
            operation_test.cpp structures_test.cpp target_test.cpp x86_test.cpp
    LIBRARIES GTest::gtest_main)
