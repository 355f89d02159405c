# The packages tcgen05 and tcgen05_model, which share the extension tcgen05._core.

# TCGEN05_PYTHON=AUTO goes on without what is missing, and ON stops.
macro(tcgen05_without_python reason)
    if(NOT TCGEN05_PYTHON STREQUAL "AUTO")
        message(FATAL_ERROR "TCGEN05_PYTHON is on, but ${reason}.")
    endif()
    tcgen05_summary("Python packages" "off, ${reason}")
    return()
endmacro()

if(NOT TARGET tcgen05::io)
    tcgen05_without_python("tcgen05::io is not built (TCGEN05_IO)")
endif()
if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_BINARY_DIR}/venv/bin/python)
    set(Python_EXECUTABLE ${PROJECT_BINARY_DIR}/venv/bin/python)
endif()
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
    tcgen05_without_python(
        "Python 3.10 or newer was not found with its headers (Debian and Ubuntu: python3-dev)")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
unset(nanobind_DIR CACHE)  # It follows the interpreter.
find_package(nanobind CONFIG QUIET PATHS ${nanobind_folder} NO_DEFAULT_PATH)
if(NOT nanobind_FOUND)
    tcgen05_without_python("${Python_EXECUTABLE} lacks nanobind (`make venv` provides it)")
endif()

tcgen05_require(nlohmann_json TCGEN05_PYTHON)
nanobind_add_module(tcgen05_extension NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE
    bindings/sequences.cpp
    bindings/arrays.cpp
    bindings/checker.cpp
    bindings/coverage.cpp
    bindings/diagnose.cpp
    bindings/generate.cpp
    bindings/launch.cpp
    bindings/lockstep.cpp
    bindings/products.cpp
    bindings/pto.cpp
    bindings/quantise.cpp
    bindings/timing.cpp
    bindings/tosa.cpp
    bindings/module.cpp)
tcgen05_own_target(tcgen05_extension)
target_link_libraries(tcgen05_extension PRIVATE tcgen05::core tcgen05::io nlohmann_json::nlohmann_json)
target_include_directories(tcgen05_extension PRIVATE ${PROJECT_SOURCE_DIR}/src)
set(package ${CMAKE_CURRENT_BINARY_DIR}/tcgen05)
set_target_properties(tcgen05_extension PROPERTIES
    OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY $<1:${package}>)
# nanobind's own sources are not for clang-tidy, which reads the compile database.
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

nanobind_add_stub(tcgen05_python
    MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package} DEPENDS tcgen05_extension)

if(SKBUILD)
    if(TCGEN05_SIMD)
        include(highway.cmake)
    endif()
    install(TARGETS tcgen05_extension DESTINATION tcgen05 COMPONENT python)
    install(FILES ${package}/_core.pyi DESTINATION tcgen05 COMPONENT python)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/golden DESTINATION tcgen05_model COMPONENT python)
    return()
endif()

# Links make this folder of the build a PYTHONPATH that follows edits.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py py.typed)
file(GLOB_RECURSE old_links ${CMAKE_CURRENT_BINARY_DIR}/*.py)
file(REMOVE ${old_links} ${CMAKE_CURRENT_BINARY_DIR}/tcgen05_model/golden)
file(MAKE_DIRECTORY ${package} ${CMAKE_CURRENT_BINARY_DIR}/tcgen05_model)
foreach(file IN LISTS sources)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${CMAKE_CURRENT_BINARY_DIR}/${file} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/golden ${CMAKE_CURRENT_BINARY_DIR}/tcgen05_model/golden
     SYMBOLIC)
set_property(TARGET tcgen05_python PROPERTY INTERPRETER ${Python_EXECUTABLE})
tcgen05_summary("Python packages" "on, for ${Python_EXECUTABLE}")

# `cmake --build build --target python_rate` sets tcgen05.mma against the C++ mma.
add_library(tcgen05_python_baseline MODULE EXCLUDE_FROM_ALL ../tb/bench/python_baseline.cpp)
tcgen05_own_target(tcgen05_python_baseline)
target_link_libraries(tcgen05_python_baseline PRIVATE tcgen05::core)
add_custom_target(python_rate USES_TERMINAL
    COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR} ${Python_EXECUTABLE}
            ${PROJECT_SOURCE_DIR}/tb/bench/python_rate.py $<TARGET_FILE:tcgen05_python_baseline>
    DEPENDS tcgen05_python tcgen05_python_baseline)
