tcgen05_add_tests(tcgen05_mma_tests
    SOURCES descriptor_test.cpp execute_test.cpp footprint_test.cpp program_test.cpp
            lockstep_test.cpp scheduler_test.cpp
    LIBRARIES tb_heap tcgen05_golden tcgen05_random_operands GTest::gtest_main)
