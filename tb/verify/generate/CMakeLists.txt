add_library(tb_mutants STATIC mutants.cpp wrong_model.cpp)
tcgen05_own_target(tb_mutants)
set_target_properties(tb_mutants PROPERTIES UNITY_BUILD ON)
target_include_directories(tb_mutants PUBLIC ${PROJECT_SOURCE_DIR}/tb PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tb_mutants PUBLIC tcgen05::core)

tcgen05_add_tests(tb_generate SOURCES generate_test.cpp stream_generator_test.cpp
    ../coverage/coverage_test.cpp LIBRARIES tb_mutants tcgen05::io GTest::gtest_main)
