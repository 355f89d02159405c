# Programs and files as a user of a release would write them. Add to them, and never edit them.

# The core and tcgen05::io. They see only the installed headers, whose structs may gain fields.
tcgen05_add_tests(promised_core_tests
    SOURCES core_names.cpp core_products.cpp core_timing.cpp core_verification.cpp io_files.cpp
    LIBRARIES tcgen05::io GTest::gtest_main)
set_target_properties(promised_core_tests PROPERTIES INCLUDE_DIRECTORIES "")
target_compile_options(promised_core_tests PRIVATE
    $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-Wno-missing-field-initializers>)

# The instruction front ends, the accelerator, the modules and the C interface.
include(${CMAKE_CURRENT_SOURCE_DIR}/front_ends.cmake)

if(TCGEN05_APPS AND TARGET tcgen05::tlm AND TARGET tcgen05_python)
    get_target_property(python tcgen05_python INTERPRETER)
    add_test(NAME Promised.CommandLine
             COMMAND ${python} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR} --every-option)
    set_tests_properties(Promised.CommandLine PROPERTIES
        TIMEOUT 600 ENVIRONMENT TCGEN05_PROGRAM=$<TARGET_FILE:tcgen05_cli>)
endif()
