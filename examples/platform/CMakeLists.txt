if(TCGEN05_SANITIZE)
    return()
endif()
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
    pkg_check_modules(Unicorn QUIET IMPORTED_TARGET unicorn>=2)
endif()
find_program(TCGEN05_RISCV_GCC riscv64-unknown-elf-gcc)
find_program(TCGEN05_RISCV_OBJCOPY riscv64-unknown-elf-objcopy)
if(NOT (Unicorn_FOUND AND TCGEN05_RISCV_GCC AND TCGEN05_RISCV_OBJCOPY))
    tcgen05_leave_out("the RISC-V platform"
                      "libunicorn-dev and gcc-riscv64-unknown-elf (`make platform`)")
    return()
endif()
tcgen05_summary("RISC-V platform" "on, and this one program links Unicorn, which is GPL")

set(firmware ${CMAKE_CURRENT_SOURCE_DIR}/firmware)
file(GLOB firmware_inputs ${firmware}/* ${PROJECT_SOURCE_DIR}/include/tcgen05/device/*.h)
add_custom_command(OUTPUT firmware.bin firmware.elf
    COMMAND ${TCGEN05_RISCV_GCC} -march=rv64gc -mabi=lp64d -mcmodel=medany -ffreestanding -nostdlib
            -std=c99 -O2 -g -Wall -Wextra -Wpedantic -Wconversion
            $<$<BOOL:${TCGEN05_WERROR}>:-Werror> -I${PROJECT_SOURCE_DIR}/include
            -T ${firmware}/link.ld ${firmware}/start.S ${firmware}/main.c -o firmware.elf
    COMMAND ${TCGEN05_RISCV_OBJCOPY} -O binary firmware.elf firmware.bin
    DEPENDS ${firmware_inputs}
    VERBATIM COMMAND_EXPAND_LISTS)

add_executable(example_platform main.cpp workload.cpp firmware.bin)
tcgen05_own_target(example_platform)
target_compile_definitions(example_platform PRIVATE SC_INCLUDE_DYNAMIC_PROCESSES)
target_link_libraries(example_platform PRIVATE tcgen05::tlm PkgConfig::Unicorn)

add_test(NAME Example.platform COMMAND example_platform firmware.bin)
set_tests_properties(Example.platform PROPERTIES TIMEOUT 600)
