# The C++, C and SystemVerilog blocks of the manual are tests. extract_blocks.py has the rules.
find_package(Python3 3.8 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND)
    tcgen05_leave_out("every test of the manual" "Python 3.8 or newer")
    return()
endif()

# Verilator reads its sources while CMake configures, so the blocks are extracted then.
file(GLOB inputs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md
     ${PROJECT_SOURCE_DIR}/examples/*.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS extract_blocks.py ${inputs})
set(blocks ${CMAKE_CURRENT_BINARY_DIR}/blocks)
execute_process(COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/extract_blocks.py
                ${blocks} ${inputs} COMMAND_ERROR_IS_FATAL ANY)

if(TARGET tcgen05::tlm)
    tcgen05_add_tests(docs_tests SOURCES ${blocks}.cpp LIBRARIES tb_simulation tcgen05::io)
    # Docs may be terse, so neither warnings nor clang-tidy apply.
    target_compile_options(docs_tests PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-w>)
    set_target_properties(docs_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
if(TCGEN05_SANITIZE)
    return()
endif()

add_executable(c_docs ${blocks}.c)
target_link_libraries(c_docs PRIVATE tcgen05::c)
target_compile_options(c_docs PRIVATE -std=c99 -pedantic-errors -Wall -Wextra -UNDEBUG
                       $<$<BOOL:${TCGEN05_WERROR}>:-Werror>)
set_target_properties(c_docs PROPERTIES
    EXPORT_COMPILE_COMMANDS OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tb/bin)
add_test(NAME Docs.c_program COMMAND c_docs)

if(verilator_FOUND AND TARGET tcgen05_cli AND CMAKE_SYSTEM_NAME STREQUAL Linux)
    set(c_api ${PROJECT_SOURCE_DIR}/tb/c_api)
    add_executable(sv_package_test)
    tcgen05_verilate(sv_package_test TOP_MODULE both_packages PREFIX Vpackage_test
        SOURCES ${PROJECT_SOURCE_DIR}/include/tcgen05/tcgen05_lockstep_pkg.sv ${blocks}.sv
                ${c_api}/coverage_test.sv ${c_api}/lockstep_test.sv ${c_api}/package_test.sv
                ${c_api}/both_packages.sv
        VERILATOR_ARGS --main --assert)
    tcgen05_unoptimised(sv_package_test)
    set_target_properties(sv_package_test PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tb/bin)
    add_test(NAME SvPackage.UnderVerilator COMMAND sh ${c_api}/simulate.sh
             $<TARGET_FILE:tcgen05_cli> $<TARGET_FILE:sv_package_test>)
    set_tests_properties(SvPackage.UnderVerilator PROPERTIES TIMEOUT 60
        PASS_REGULAR_EXPRESSION "All checks passed.*100 words checked, 0 mismatches"
        FAIL_REGULAR_EXPRESSION "%Error")
endif()

# The other blocks, the commands and the links. test_manual.py has the rules.
if(TARGET tcgen05::tlm AND TARGET tcgen05_python AND TARGET tcgen05_cli AND TCGEN05_INSTALL)
    get_target_property(python tcgen05_python INTERPRETER)
    set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python TCGEN05_BUILD=${PROJECT_BINARY_DIR})
    foreach(test Manual SlowManual)
        add_test(NAME ${test}.Pytest COMMAND ${python} -m pytest -q tb/python/test_manual.py
                 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
        set_tests_properties(${test}.Pytest PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")
    endforeach()
    set_property(TEST SlowManual.Pytest APPEND PROPERTY ENVIRONMENT TCGEN05_SLOW=1)
else()
    tcgen05_leave_out("the test of the manual's commands and links"
                      "SystemC, the Python packages, TCGEN05_APPS and TCGEN05_INSTALL")
endif()
