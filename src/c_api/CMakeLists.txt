add_library(tcgen05_c SHARED arithmetic.cpp boundary.cpp coverage.cpp dpi.cpp files.cpp
            lockstep.cpp lockstep_dpi.cpp results.cpp)
add_library(tcgen05::c ALIAS tcgen05_c)
tcgen05_own_target(tcgen05_c)
target_include_directories(tcgen05_c
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tcgen05_c PRIVATE tcgen05::core $<TARGET_NAME_IF_EXISTS:tcgen05_io>)
# Without tcgen05::io, the functions that read or write files fail with a message.
target_compile_definitions(tcgen05_c PRIVATE $<$<TARGET_EXISTS:tcgen05_io>:TCGEN05_HAS_IO>)

# The soname never changes, since the interface only grows. Its users need no C++ compiler.
set_target_properties(tcgen05_c PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION 0 INTERFACE_COMPILE_FEATURES "")
if(PROJECT_IS_TOP_LEVEL)
    set_target_properties(tcgen05_c PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
elseif(NOT TCGEN05_INSTALL)
    set_target_properties(tcgen05_c PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(APPLE)
    target_link_options(tcgen05_c PRIVATE
        LINKER:-exported_symbol,_tcgen05_* LINKER:-undefined,dynamic_lookup)
else()
    set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
    target_link_options(tcgen05_c PRIVATE LINKER:--version-script=${exports})
    set_target_properties(tcgen05_c PROPERTIES LINK_DEPENDS ${exports})
endif()

set(runtime "the system's C++ library")
if(TCGEN05_C_STATIC_RUNTIME)
    target_link_options(tcgen05_c PRIVATE -static-libstdc++ -static-libgcc)
    set(runtime "a C++ library of its own")
    if(TCGEN05_SIMD)
        tcgen05_require(hwy TCGEN05_SIMD)
        get_target_property(highway_type hwy::hwy TYPE)
    endif()
    if(highway_type STREQUAL "SHARED_LIBRARY")
        string(APPEND runtime ", but the shared Highway still loads the system's (see docs/c.md)")
    endif()
endif()
tcgen05_summary("tcgen05::c" "on, with ${runtime}")
