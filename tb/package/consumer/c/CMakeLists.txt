# Someone else's project, which has no C++ compiler.
cmake_minimum_required(VERSION 3.21)
project(c_consumer LANGUAGES C)

find_package(tcgen05 REQUIRED COMPONENTS c)
foreach(package "${tcgen05_SV_PACKAGE}" "${tcgen05_SV_LOCKSTEP_PACKAGE}")
    if(NOT EXISTS "${package}")
        message(FATAL_ERROR "There is no SystemVerilog package at '${package}'.")
    endif()
endforeach()

add_executable(uses_c uses_c.c)
target_link_libraries(uses_c PRIVATE tcgen05::c)
