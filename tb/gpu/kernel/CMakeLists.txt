tcgen05_add_tests(tb_kernel LIBRARIES tcgen05_random_operands GTest::gtest_main
    SOURCES control_test.cpp launch_test.cpp memory_test.cpp ordering_test.cpp stream_recorder_test.cpp
            tensor_core_test.cpp timing_test.cpp)
