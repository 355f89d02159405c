tcgen05_add_tests(kernel_tests SOURCES conventions_test.cpp exact_test.cpp kernels_test.cpp
    LIBRARIES tcgen05_random_operands GTest::gtest_main)
