tcgen05_add_tests(tb_device SOURCES device_test.cpp
                  LIBRARIES tcgen05_random_operands GTest::gtest_main)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    add_test(NAME Driver.IsC99AndNeedsNoLibrary
             COMMAND ${CMAKE_CXX_COMPILER} -x c -std=c99 -pedantic -Wall -Wextra -Wconversion -Werror
                     -O2 -ffreestanding -fkeep-inline-functions -fPIC -shared -nostdlib
                     -Wl,--no-undefined -I${PROJECT_SOURCE_DIR}/include
                     -include tcgen05/device/driver.h /dev/null -o driver.so)
else()
    tcgen05_leave_out("the freestanding build of the driver" "GCC on Linux")
endif()

if(TARGET tcgen05_python AND NOT TCGEN05_SANITIZE)
    add_executable(print_registers print_registers.cpp)
    tcgen05_own_target(print_registers)
    set_target_properties(print_registers PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tb/bin)
    target_link_libraries(print_registers PRIVATE tcgen05::core)
    get_target_property(python tcgen05_python INTERPRETER)
    add_test(NAME Registers.AreThoseOfTheSystemRdl
             COMMAND ${python} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_registers.py)
    set_tests_properties(Registers.AreThoseOfTheSystemRdl PROPERTIES TIMEOUT 600 ENVIRONMENT
        "TCGEN05_CXX=${CMAKE_CXX_COMPILER};TCGEN05_PRINT_REGISTERS=$<TARGET_FILE:print_registers>")
endif()
