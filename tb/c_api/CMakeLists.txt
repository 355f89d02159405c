tcgen05_add_tests(c_api_tests SOURCES c_test.cpp coverage_test.cpp datapath_test.cpp dpi_test.cpp
    lockstep_dpi_test.cpp
    LIBRARIES tcgen05::c tcgen05_golden tcgen05_random_operands GTest::gtest_main)

add_executable(c_lockstep_test lockstep_test.c)
target_link_libraries(c_lockstep_test PRIVATE tcgen05::c)
target_compile_options(c_lockstep_test PRIVATE -std=c99 -pedantic-errors -Wall -Wextra
                       $<$<BOOL:${TCGEN05_WERROR}>:-Werror>)
set_target_properties(c_lockstep_test PROPERTIES
    EXPORT_COMPILE_COMMANDS OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tb/bin)
add_test(NAME CLockstep.FromC99 COMMAND c_lockstep_test)

if(TCGEN05_SANITIZE OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    return()
endif()

add_test(NAME CLibrary.ExportsOnlyItsInterface
         COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/exports_test.sh $<TARGET_FILE:tcgen05_c>)

tcgen05_find_new_tool(new_verilator verilator "the covergroup's test, with lockstep's second run")
if(new_verilator)
    add_test(NAME SlowSvPackage.Covergroup COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/covergroup_test.sh
             ${new_verilator} $<TARGET_FILE:tcgen05_c> ${CMAKE_CXX_COMPILER})
    # SvPackage.UnderVerilator runs the same file with the system's Verilator.
    add_test(NAME SlowSvPackage.LockstepUnderANewerVerilator
             COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/lockstep_test.sh ${new_verilator}
                     $<TARGET_FILE_DIR:tcgen05_c> ${CMAKE_CXX_COMPILER})
endif()
