tcgen05_add_tests(tb_rtl_executor SOURCES rtl_executor_test.cpp
                  LIBRARIES tcgen05_random_operands GTest::gtest_main)
