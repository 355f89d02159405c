tcgen05_add_tests(c_api_tests SOURCES c_test.cpp dpi_test.cpp
    LIBRARIES tcgen05::c tcgen05_golden tcgen05_random_operands GTest::gtest_main)
if(TCGEN05_SANITIZE OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    return()
endif()

add_test(NAME CLibrary.ExportsOnlyItsInterface
         COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/exports_test.sh $<TARGET_FILE:tcgen05_c>)

# Joins the blocks of the pages that are fenced as `language` into one file.
function(join_blocks language file)
    foreach(page IN LISTS ARGN)
        set(page ${PROJECT_SOURCE_DIR}/docs/${page})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
        file(READ ${page} rest)
        while(rest MATCHES "```${language}\n([^`]*)```(.*)")
            string(APPEND code "${CMAKE_MATCH_1}")
            set(rest "${CMAKE_MATCH_2}")
        endwhile()
    endforeach()
    file(CONFIGURE OUTPUT ${file} CONTENT "@code@" @ONLY)
endfunction()

join_blocks(c docs.c c.md)
add_executable(c_docs ${CMAKE_CURRENT_BINARY_DIR}/docs.c)
target_link_libraries(c_docs PRIVATE tcgen05::c)
target_compile_options(c_docs PRIVATE -std=c99 -pedantic-errors -Wall -Wextra -UNDEBUG
                       $<$<BOOL:${TCGEN05_WERROR}>:-Werror>)
set_target_properties(c_docs PROPERTIES
    EXPORT_COMPILE_COMMANDS OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tb/bin)
add_test(NAME Docs.c_program COMMAND c_docs)

if(verilator_FOUND AND TARGET tcgen05_cli)
    join_blocks(systemverilog docs.sv c.md generate.md)
    add_executable(sv_package_test)
    tcgen05_verilate(sv_package_test TOP_MODULE package_test PREFIX Vpackage_test
        SOURCES ${CMAKE_CURRENT_BINARY_DIR}/docs.sv package_test.sv VERILATOR_ARGS --main --assert)
    tcgen05_unoptimised(sv_package_test)
    set_target_properties(sv_package_test PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tb/bin)
    add_test(NAME SvPackage.UnderVerilator
             COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/simulate.sh $<TARGET_FILE:tcgen05_cli>
                     $<TARGET_FILE:sv_package_test>)
    set_tests_properties(SvPackage.UnderVerilator PROPERTIES
        TIMEOUT 60 PASS_REGULAR_EXPRESSION "All checks passed.*100 words checked, 0 mismatches" FAIL_REGULAR_EXPRESSION "%Error")
endif()
