# Each test is a function of package_test.sh, with its arguments. They make the other kinds of
# SystemC installation out of the one that pkg-config knows.
if(TARGET tcgen05::systemc)
    get_target_property(origin tcgen05::systemc TCGEN05_ORIGIN)
endif()
find_package(Git QUIET)
if(NOT (origin MATCHES "^pkg-config" AND Git_FOUND AND TCGEN05_INSTALL AND TCGEN05_APPS))
    tcgen05_leave_out("every test of the CMake package"
                      "git, SystemC from pkg-config, TCGEN05_INSTALL and TCGEN05_APPS")
    return()
endif()

function(add_package_test name)
    add_test(NAME ${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh ${ARGN})
    set(environment BUILD=${PROJECT_BINARY_DIR} LIBDIR=${CMAKE_INSTALL_LIBDIR}
        VERSION=${PROJECT_VERSION} CMAKE=${CMAKE_COMMAND} CXX=${CMAKE_CXX_COMPILER}
        CC=${CMAKE_C_COMPILER})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "${environment}")
endfunction()

add_package_test(Package.IsCompleteAndRelocatable relocatable)
add_package_test(Package.ChecksVersionsAndComponents versions_and_components)
add_package_test(Package.SearchesForSystemcInOrder search_order)
add_package_test(Package.ServesC99 c99)
add_package_test(Package.DoesWithoutAnOldHighway old_highway)

# These compile the core again, or SystemC's headers several times.
add_package_test(SlowPackage.ServesAPlainCompilerCommand plain_compiler)
add_package_test(SlowPackage.FetchedCoreNeedsOnlyACompiler bare_core)
add_package_test(SlowPackage.EachHeaderCompilesAlone headers_alone)
add_package_test(SlowPackage.InstallsWithOnlyACompiler bare_install)
add_package_test(SlowPackage.BuildsKernelsAndIoInASubdirectory everything_from_source)
add_package_test(SlowPackage.CarriesItsOwnCxxLibrary static_runtime)
if(verilator_FOUND)
    add_package_test(SlowPackage.ServesAVerilatorCommand verilator_command)
endif()
foreach(row "find_package 17 pkg-config" "find_package 20 pkg-config" "find_package 17 target"
            "find_package 20 package" "find_package 20 home" "add_subdirectory 17 package"
            "add_subdirectory 20 target" "FetchContent 17 home" "FetchContent 20 pkg-config")
    string(REGEX REPLACE " (.*) " ".Cxx\\1." name ${row})
    separate_arguments(row)
    add_package_test(SlowPackage.${name} outside_project ${row})
endforeach()
