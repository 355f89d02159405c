# Every C++ block of the README and of docs/ is a test. snippets.cmake has the rules.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cpp)
add_custom_command(OUTPUT snippets.cpp
    COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" "-DEXAMPLES=${examples}" -DOUTPUT=snippets.cpp
            -P ${CMAKE_CURRENT_SOURCE_DIR}/snippets.cmake
    DEPENDS snippets.cmake ${pages} ${examples}
    VERBATIM)

tcgen05_add_tests(docs_tests SOURCES snippets.cpp LIBRARIES tb_simulation tcgen05::io)
# Docs may be terse, so neither warnings nor clang-tidy apply.
target_compile_options(docs_tests PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-w>)
set_target_properties(docs_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# The other blocks, the commands and the links. test_manual.py has the rules.
if(TARGET tcgen05_python AND TARGET tcgen05_cli AND TCGEN05_INSTALL)
    get_target_property(python tcgen05_python INTERPRETER)
    set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python TCGEN05_BUILD=${PROJECT_BINARY_DIR})
    foreach(test Manual SlowManual)
        add_test(NAME ${test}.Pytest COMMAND ${python} -m pytest -q tb/python/test_manual.py
                 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
        set_tests_properties(${test}.Pytest PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")
    endforeach()
    set_property(TEST SlowManual.Pytest APPEND PROPERTY ENVIRONMENT TCGEN05_SLOW=1)
endif()
