# `sc_main` and the fixture of simulation.h. An object library, because only SystemC's own library
# refers to `sc_main`, and a linker would pass over it in an archive.
add_library(tb_simulation OBJECT simulation.cpp)
tcgen05_own_target(tb_simulation)
tcgen05_unoptimised(tb_simulation)
target_include_directories(tb_simulation PUBLIC ${PROJECT_SOURCE_DIR}/tb ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tb_simulation PUBLIC tcgen05::tlm GTest::gtest)

tcgen05_add_tests(tb_models SOURCES exploration_test.cpp four_phase_test.cpp platform_test.cpp
                          protocol_monitor_test.cpp scoreboard_test.cpp checker_policy_test.cpp tensor_core_test.cpp
                          gemm_test.cpp traffic_test.cpp
                  LIBRARIES tb_heap tb_simulation tcgen05_random_operands)

tcgen05_add_tests(tb_accelerator SOURCES accelerator_exploration_test.cpp
                          accelerator_fault_test.cpp accelerator_memory_test.cpp
                          accelerator_queue_test.cpp
                          accelerator_soak_test.cpp
                          accelerator_test.cpp gpu_test.cpp
                  LIBRARIES tb_simulation tcgen05_golden tcgen05_random_operands)

tcgen05_add_tests(tb_layers SOURCES accelerator_cores_test.cpp accelerator_layer_test.cpp
                  LIBRARIES tb_simulation tcgen05_random_operands)

tcgen05_add_tests(tb_sm SOURCES sm_memory_test.cpp sm_race_test.cpp sm_test.cpp
                  LIBRARIES tb_heap tb_simulation tcgen05::io tcgen05_random_operands)
