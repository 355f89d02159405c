# The reference unit is Verilated twice: as a C++ class, and inside the DPI testbench.
set(rtl ${PROJECT_SOURCE_DIR}/examples/rtl)
set(design INCLUDE_DIRS ${rtl} VERILATOR_ARGS --unroll-count 1
           SOURCES ${rtl}/dot_pkg.sv ${rtl}/dot_unit.sv)

add_library(dot_unit_verilated STATIC)
tcgen05_verilate(dot_unit_verilated ${design}
    TOP_MODULE dot_unit PREFIX Vdot_unit VERILATOR_ARGS -GPLANT_BUGS=1'b1)
target_compile_options(dot_unit_verilated PRIVATE -O1)
# So that our warnings and clang-tidy pass over Verilator's headers.
set_property(TARGET dot_unit_verilated PROPERTY INTERFACE_SYSTEM_INCLUDE_DIRECTORIES
             $<TARGET_PROPERTY:dot_unit_verilated,INTERFACE_INCLUDE_DIRECTORIES>)

add_library(tb_reference_unit STATIC reference_unit.cpp)
tcgen05_own_target(tb_reference_unit)
target_include_directories(tb_reference_unit
    PUBLIC ${PROJECT_SOURCE_DIR}/tb ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tb_reference_unit PUBLIC tcgen05::core PRIVATE dot_unit_verilated)

add_executable(rtl_golden rtl_golden.cpp)
tcgen05_own_target(rtl_golden)
tcgen05_unoptimised(rtl_golden)
target_link_libraries(rtl_golden PRIVATE tb_reference_unit tcgen05_golden)

add_executable(dot_testbench)
tcgen05_verilate(dot_testbench ${design} dot_testbench.sv
    TOP_MODULE dot_testbench PREFIX Vdot_testbench VERILATOR_ARGS --main --timing)
tcgen05_unoptimised(dot_testbench)

set_target_properties(rtl_golden dot_testbench PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tb/bin)

tcgen05_add_tests(tb_cosim
                  SOURCES planted_bugs_test.cpp programs_test.cpp socket_test.cpp unit_test.cpp
                  LIBRARIES tb_reference_unit tb_simulation tcgen05_golden tcgen05_random_operands)
target_compile_definitions(tb_cosim PRIVATE TCGEN05_RTL_GOLDEN="$<TARGET_FILE:rtl_golden>"
                           TCGEN05_DOT_TESTBENCH="$<TARGET_FILE:dot_testbench>")
add_dependencies(tb_cosim dot_testbench rtl_golden)

# Other parameters need another build, which only the slow tests pay for.
add_test(NAME SlowCosimDpi.MatchesOtherWindows COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/other_windows.sh
         ${VERILATOR_BIN} ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR} $<TARGET_FILE_DIR:tcgen05_c>)
set_tests_properties(SlowCosimDpi.MatchesOtherWindows PROPERTIES TIMEOUT 600)
