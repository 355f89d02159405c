tcgen05_add_tests(c_api_tests SOURCES c_test.cpp coverage_test.cpp datapath_test.cpp dpi_test.cpp
    LIBRARIES tcgen05::c tcgen05_golden tcgen05_random_operands GTest::gtest_main)
if(TCGEN05_SANITIZE OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    return()
endif()

add_test(NAME CLibrary.ExportsOnlyItsInterface
         COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/exports_test.sh $<TARGET_FILE:tcgen05_c>)

tcgen05_find_new_tool(new_verilator verilator "The test of the covergroup")
if(new_verilator)
    add_test(NAME SlowSvPackage.Covergroup COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/covergroup_test.sh
             ${new_verilator} $<TARGET_FILE:tcgen05_c> ${CMAKE_CXX_COMPILER})
endif()
