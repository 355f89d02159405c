tcgen05_add_tests(gemm_tests
    SOURCES executor_test.cpp f32_scales_test.cpp gemm_test.cpp prepare_test.cpp
        quantise_test.cpp recipe_test.cpp
            simd_test.cpp
    LIBRARIES tcgen05_random_operands GTest::gtest_main)
