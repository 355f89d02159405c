tcgen05_add_tests(tb_diagnose SOURCES diagnose_test.cpp LIBRARIES GTest::gtest_main)
