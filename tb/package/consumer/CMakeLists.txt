# Someone else's project. It has no version and no build type, and must not acquire ours.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
enable_testing()

if(OWN_SYSTEMC)
    add_library(systemc SHARED IMPORTED)
    set_target_properties(systemc PROPERTIES
        IMPORTED_LOCATION ${OWN_SYSTEMC}/lib-linux64/libsystemc.so
        INTERFACE_INCLUDE_DIRECTORIES ${OWN_SYSTEMC}/include)
endif()

if(WAY STREQUAL find_package)
    find_package(tcgen05 ${FIND_ARGUMENTS} REQUIRED)
    # As a second library's CMakeLists.txt would.
    find_package(tcgen05 ${FIND_ARGUMENTS} REQUIRED QUIET)
elseif(WAY STREQUAL add_subdirectory)
    add_subdirectory(${SOURCE} tcgen05)
elseif(WAY STREQUAL FetchContent)
    include(FetchContent)
    FetchContent_Declare(tcgen05 GIT_REPOSITORY file://${SOURCE} GIT_TAG release)
    FetchContent_MakeAvailable(tcgen05)
else()
    return()
endif()

set(CMAKE_UNITY_BUILD OFF)  # The tests turn it on for tcgen05 alone.
add_compile_options(-Wall -Wextra -Werror)

foreach(program uses_core uses_kernel)
    add_executable(${program} ${program}.cpp)
    target_link_libraries(${program} PRIVATE tcgen05::core)
endforeach()

if(USE_IO)
    add_executable(uses_io uses_io.cpp)
    target_link_libraries(uses_io PRIVATE tcgen05::io)
endif()

if(USE_TLM)
    add_library(device SHARED device.cpp)
    add_library(host STATIC host.cpp)
    add_executable(uses_tlm uses_tlm.cpp)
    target_link_libraries(device PUBLIC tcgen05::tlm)
    target_link_libraries(host PUBLIC tcgen05::tlm)
    target_link_libraries(uses_tlm PRIVATE device host)
endif()

if(TCGEN05_INSTALL)
    install(TARGETS host EXPORT consumer)
    install(EXPORT consumer DESTINATION cmake)
endif()
