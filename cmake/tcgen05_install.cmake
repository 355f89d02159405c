# The installed package. Its files refer to each other by relative paths, so it can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(staging ${PROJECT_BINARY_DIR}/package)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tcgen05)

# Installs NAME.pc. `requires` and `libs` are its fields of those names.
function(tcgen05_install_pc name description requires libs)
    file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/tcgen05.pc.in ${staging}/${name}.pc @ONLY)
    install(FILES ${staging}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# Installs the target tcgen05_NAME as tcgen05::NAME, in the file EXPORT.cmake.
function(tcgen05_install_library name export)
    set_target_properties(tcgen05_${name} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS tcgen05_${name} EXPORT ${export}
            INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()

# The C++ libraries are static, so their users link what they link.
get_target_property(core_links tcgen05_core LINK_LIBRARIES)
set(highway "")
if(hwy::hwy IN_LIST core_links)
    set(highway libhwy)
endif()
tcgen05_install_library(core tcgen05-targets)
tcgen05_install_pc(tcgen05 "${PROJECT_DESCRIPTION}" "${highway}" "-ltcgen05_core -pthread")

tcgen05_install_library(c tcgen05-targets)
tcgen05_install_pc(tcgen05-c "C and DPI interface of tcgen05" "" -ltcgen05_c)

if(TARGET tcgen05_io)
    tcgen05_install_library(io tcgen05-targets)
    tcgen05_install_pc(tcgen05-io "File formats of tcgen05" tcgen05 -ltcgen05_io)
else()
    set(headers_left_out PATTERN io EXCLUDE)
endif()
install(DIRECTORY include/tcgen05 TYPE INCLUDE ${headers_left_out})

# The modules meet SystemC in the user's build, so it does not matter whether this one has it.
if(NOT TARGET tcgen05_tlm)
    add_library(tcgen05_tlm INTERFACE)
    target_link_libraries(tcgen05_tlm INTERFACE tcgen05::core)
endif()
tcgen05_install_library(tlm tcgen05-tlm-targets)
install(DIRECTORY models/tcgen05 TYPE INCLUDE)
tcgen05_install_pc(tcgen05-tlm "SystemC modules of tcgen05" "tcgen05 systemc" "")

foreach(export tcgen05-targets tcgen05-tlm-targets)
    install(EXPORT ${export} NAMESPACE tcgen05:: DESTINATION ${package_folder})
endforeach()
configure_file(cmake/tcgen05-config.cmake.in ${staging}/tcgen05-config.cmake @ONLY)
# A project that was written against one release keeps working with the later ones.
write_basic_package_version_file(${staging}/tcgen05-config-version.cmake
                                 VERSION ${PROJECT_VERSION} COMPATIBILITY AnyNewerVersion)
install(FILES ${staging}/tcgen05-config.cmake ${staging}/tcgen05-config-version.cmake
              cmake/tcgen05_systemc.cmake
        DESTINATION ${package_folder})

# The program looks for the golden set relative to itself, so these two places are fixed.
if(TARGET tcgen05_cli)
    install(TARGETS tcgen05_cli DESTINATION bin)
endif()
install(DIRECTORY golden DESTINATION share/tcgen05)
install(FILES LICENSE DESTINATION share/tcgen05)
